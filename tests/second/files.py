"""Encrypted files. Failures say what they are, to help a test; a real reader's must look alike."""

import hmac
import json
import os

from second import payload, stanzas
from second.encoding import (
    F,
    Refused,
    expect_fields,
    from_base64,
    parse_document,
    require,
    to_base64,
)

MARKER = bytes.fromhex("89 63 70 00 0d 0a 1a 0a")
CIPHER = "chacha20-poly1305"
BEGIN = b"-----BEGIN CPABE ENCRYPTED FILE-----"
END = b"-----END CPABE ENCRYPTED FILE-----"


def _unarmor(data):
    text = data.strip()
    if not text.startswith(BEGIN):
        return data
    require(text.endswith(END), "the armor is cut short")
    return from_base64(b"".join(text[len(BEGIN) : -len(END)].split()).decode("latin-1"))


def _payload_key(file_key, header):
    nonce = from_base64(header["nonce"], 16)
    return F("payload", file_key, nonce, header["cipher"], header["compression"])


def _read_line(line):
    header = parse_document(line)
    expect_fields(header, "cpabe kind cipher compression nonce stanzas", "written ext")
    require(header["kind"] == "ciphertext" and header["cipher"] == CIPHER, "not a ciphertext")
    require(header["compression"] in ("none", "zstd"), "unknown compression")
    require(len(header["stanzas"]) <= 1000, "too many stanzas")
    return header


def _file_key(key, header, bodies):
    refusal = Refused("no stanza is of the key's authority")
    for stanza, body in zip(header["stanzas"], bodies, strict=True):
        if stanza["authority"] == key.document["fingerprint"]:
            try:
                return stanzas.unwrap(key, stanza, body)
            except Refused as error:
                refusal = error
    raise refusal


def decrypt(key, data):
    data = _unarmor(data)
    line, marker, _ = data.partition(b"\n" + MARKER)
    require(marker and b"\n" not in line, "no marker follows the first line")
    header, at, bodies = _read_line(line), len(line + marker), []
    for stanza in header["stanzas"]:
        bodies.append(data[at : at + stanza["length"]])
        at += stanza["length"]
    digest, mac, checksum = F("header", data[:at]), data[at : at + 32], data[at + 32 : at + 64]
    require(F("header-checksum", digest, mac) == checksum, "wrong header checksum")
    file_key = _file_key(key, header, bodies)
    require(hmac.compare_digest(F("header-mac", file_key, digest), mac), "wrong header MAC")
    payload_key = _payload_key(file_key, header)
    stream = payload.unseal_stream(payload_key, data[at + 64 :])
    return payload.decompress(payload_key, stream) if header["compression"] == "zstd" else stream


def encrypt(public, policy, contents, date=None, alter_capsule=bytes):
    """The policy is in its stored form."""
    file_key = os.urandom(32)
    stanza, body = stanzas.wrap(public, policy, date, file_key, alter_capsule)
    header = {
        "cpabe": 1,
        "kind": "ciphertext",
        "cipher": CIPHER,
        "compression": "none",
        "nonce": to_base64(os.urandom(16)),
        "stanzas": [stanza],
    }
    front = json.dumps(header).encode() + b"\n" + MARKER + body
    digest = F("header", front)
    mac = F("header-mac", file_key, digest)
    sealed = payload.seal_stream(_payload_key(file_key, header), contents)
    return front + mac + F("header-checksum", digest, mac) + sealed
