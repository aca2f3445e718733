"""Requests, sealed keys and shares, read from the specification alone."""

import json
import struct
import subprocess
from pathlib import Path

import pytest
from nacl.public import PrivateKey, SealedBox
from nacl.signing import VerifyKey

from machines import BUILD
from second import bech32
from second.encoding import F, J, expect_fields, from_base64, parse_day, without
from second.keys import read_key

ORDER = 2**252 + 27742317777372353535851937790883648493  # of ristretto255, from RFC 9496
COLUMNS = [(0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)]
DIAGONALS = [(0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)]


def run(*arguments):
    return subprocess.run([BUILD / "cpabe", *arguments], check=True, capture_output=True).stdout


@pytest.fixture(autouse=True)
def acme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("setup", "acme")


def chacha20_block(key, counter):
    """RFC 8439, with a nonce of zeros."""
    start = struct.unpack("<16I", b"expand 32-byte k" + key + struct.pack("<I12x", counter))
    x = list(start)
    for a, b, c, d in (COLUMNS + DIAGONALS) * 10:
        for total, term, mixed, bits in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)]:
            x[total] = (x[total] + x[term]) % 2**32
            word = x[mixed] ^ x[total]
            x[mixed] = (word << bits | word >> 32 - bits) % 2**32
    return struct.pack("<16I", *((one + two) % 2**32 for one, two in zip(x, start, strict=True)))


def read_secret_document(path, fields):
    document = json.loads(Path(path).read_text())
    expect_fields(document, "cpabe kind protection secret checksum " + fields)
    secret = from_base64(document["secret"])
    clear = F("key-fields", *J(without(document, "secret", "checksum")))
    assert F("key-checksum", clear, secret) == from_base64(document["checksum"])
    return document, secret


def verify(document, label, *fields):
    signer = VerifyKey(from_base64(document["authority"]["signing_key"]))
    digest = F(label, F("authority", *J(document["authority"])), *fields)
    signer.verify(digest, from_base64(document["signature"]))


@pytest.mark.parametrize("expires", [None, "2150-01-31"])
def test_a_request_and_its_sealed_key(expires):
    made = json.loads(run("request", "--json"))
    document, scalar = read_secret_document(made["file"], "request")
    point = bech32.decode(document["request"], "cpabe-request")
    assert point == bytes(PrivateKey(scalar).public_key) and len(made["request"]) == 72
    digest = F("request-check", point)
    groups = [int.from_bytes(digest[6 * i : 6 * i + 6], "big") % 100_000 for i in range(5)]
    assert made["check_code"] == " ".join(f"{group:05}" for group in groups)

    options = ["--to", made["request"], "--expires", expires or "never"]
    sealed = json.loads(run("keygen", "-a", "acme", *options, "x"))
    expect_fields(sealed, "cpabe kind fingerprint authority serial expires request box signature")
    box = from_base64(sealed["box"])
    verify(sealed, "sealed-key", point, 1, parse_day(expires) if expires else 109572, box)
    key = read_key(SealedBox(PrivateKey(scalar)).decrypt(box)).document
    assert (key["attributes"], key["expires"]) == ([["flag", "x"]], expires)


def test_shares():
    run("split", "-a", "acme", "--threshold", "3", "--shares", "4", "-o", ".")
    fields = "number threshold set fingerprint authority hashes box signature"
    values = {}
    for i in (1, 3, 4):
        share, secret = read_secret_document(f"share-{i}.json", fields)
        set_id, box = bytes.fromhex(share["set"]), from_base64(share["box"])
        hashes = [from_base64(one) for one in share["hashes"]]
        verify(share, "share-set", set_id, 3, 4, *hashes, box)
        assert hashes[i - 1] == F("share", set_id, i, secret)
        values[i] = int.from_bytes(secret, "little")

    total = 0
    for i, term in values.items():
        for j in values.keys() - {i}:
            term *= j * pow(j - i, -1, ORDER)
        total += term
    shared = (total % ORDER).to_bytes(32, "little")
    assert box[-32:] == F("share", set_id, 0, shared)
    stream = b"".join(chacha20_block(F("share-key", set_id, shared), n) for n in range(4))
    secret = bytes(one ^ two for one, two in zip(box[:-32], stream, strict=False))
    assert secret == from_base64(json.loads(Path("acme/master.json").read_text())["secret"])
