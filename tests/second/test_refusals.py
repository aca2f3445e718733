"""At the page's limits, the program and the second implementation take and refuse the same."""

import copy
import functools
import json

import pytest
import zstandard

from second import age, files, payload, stanzas
from second.encoding import F, J, Refused, from_base64, to_base64, without
from second.keys import read_key
from second.ledger import Ledger
from second.samples import QUICK_CURVE, program, sample, sample_key

KEY = f"bb1/{QUICK_CURVE}/ana.key"  # the quickest scheme
FILE_KEY = bytes(32)
LEAF = ["flag", "legal"]
UNKNOWN = {"authority": "00" * 32, "scheme": "later", "curve": QUICK_CURVE, "length": 0}
MISFITS = [None, True, -1, 1.5, 2**32, "", "x", "2027-02-30", [], [[]], [None], {}]
DAMAGED = 4


@functools.cache
def honest_stanza():
    return stanzas.wrap(sample_key(f"bb1/{QUICK_CURVE}/public.json"), [LEAF], FILE_KEY)


def file_with(*others, **fields):
    stanza, body = honest_stanza()
    bodies = body + bytes(sum(other["length"] for other in others))
    return files.assemble(files.new_header([stanza, *others]) | fields, bodies, FILE_KEY, b"")


def foreign(policy, rows=1, **fields):
    """A stanza of another authority, with the length that so many rows take."""
    scheme = sample_key(KEY).scheme
    length = scheme.g2.size + rows * (scheme.g1.size + scheme.g2.size) + stanzas.TRAILERS["cpabe"]
    stanza = UNKNOWN | {"scheme": "waters", "length": length, "policy": policy}
    return stanza | {"revision": "1", "revoked": [], "date": None} | fields


def file_with_frames(*frames):
    stanza, body = honest_stanza()
    header = files.new_header([stanza]) | {"compression": "zstd"}
    marker = F("frame-marker", files.payload_key(FILE_KEY, header))[:8]
    stream = b"".join(
        marker + index.to_bytes(8, "big") + len(frame).to_bytes(4, "big") + frame
        for index, frame in enumerate(frames)
    )
    return files.assemble(header, body, FILE_KEY, stream)


def file_of_header_size(size):
    guess = size - 10_000
    found = len(file_with(UNKNOWN | {"length": guess})) - payload.TAG
    return file_with(UNKNOWN | {"length": guess + size - found})


def one_item_thresholds(spare):
    chain = [["of", 1, 1]]
    return file_with(foreign([["or", 2], *chain * 200, LEAF, *chain * (spare - 198), LEAF], 2))


def check_both_refuse(file, reason):
    with pytest.raises(Refused, match=reason):
        files.decrypt(sample_key(KEY), file)
    assert program("decrypt", "-k", KEY, given=file).returncode == DAMAGED


LIMITS = {
    "too many levels": (32, lambda n: file_with(ext=json.loads("[" * (n - 1) + "]" * (n - 1)))),
    "too many fields": (512, lambda n: file_with(ext=dict.fromkeys(map(str, range(n))))),
    "too many stanzas": (1000, lambda n: file_with(*[UNKNOWN] * (n - 1))),
    "too many rows": (
        20_000,
        lambda n: file_with(foreign([["or", n - 1], *[LEAF] * (n - 1)], n - 1)),
    ),
    "too many brackets": (
        256,
        lambda n: file_with(
            foreign([["or", 2], LEAF, ["and", 2], LEAF] * (n + 1) + [LEAF], 2 * n + 3)
        ),
    ),
    "too many thresholds": (256, one_item_thresholds),
    "attribute is too long": (1024, lambda n: file_with(foreign([["text", "é", "x" * (n - 2)]]))),
    "header is too large": (16 << 20, file_of_header_size),
    "frame of the wrong size": (1 << 20, lambda n: file_with_frames(zstandard.compress(bytes(n)))),
}

MALFORMED = {
    "too many values": lambda: file_with(ext=[None] * 2_000_000),
    "no or too many stanzas": lambda: files.assemble(files.new_header([]), b"", FILE_KEY, b""),
    "not JSON": lambda: file_with(ext="\ud800"),
    "not a 64-bit value": lambda: file_with(written="01"),
    "not a fingerprint": lambda: file_with(UNKNOWN | {"authority": "AB" * 32}),
    "does not fit its policy": lambda: file_with(foreign([LEAF], rows=2)),
    "an empty name": lambda: file_with(foreign([["flag", ""]])),
    "an empty range": lambda: file_with(foreign([["number", "n", "2", "1"]])),
    "nodes follow": lambda: file_with(foreign([LEAF, None])),
    "not a date": lambda: file_with(foreign([LEAF], date="2027-02-30")),
    "set of serials": lambda: file_with(foreign([LEAF], revoked=[["1", "2"], ["3", "4"]])),
    "bb1 takes one": lambda: file_with(
        honest_stanza()[0] | {"policy": [["number", "n", "4", "7"]]}
    ),
    "not one zstd frame": lambda: file_with_frames(zstandard.compress(b"a") + b"x"),
    "a short frame": lambda: file_with_frames(*[zstandard.compress(b"a")] * 2),
}


@pytest.mark.parametrize("reason", LIMITS)
def test_limit(reason):
    limit, make = LIMITS[reason]
    file = make(limit)
    result = program("decrypt", "-k", KEY, given=file)
    assert (result.returncode, result.stdout) == (0, files.decrypt(sample_key(KEY), file))
    check_both_refuse(make(limit + 1), reason)


@pytest.mark.parametrize("reason", MALFORMED)
def test_malformed_file(reason):
    check_both_refuse(MALFORMED[reason](), reason)


def variants(value):
    """The value with each of its parts in turn left out, or replaced by each misfit."""
    yield from MISFITS
    if isinstance(value, dict | list):
        for place in value if isinstance(value, dict) else range(len(value)):
            changed = copy.copy(value)
            del changed[place]
            yield changed
            for variant in variants(value[place]):
                changed = copy.copy(value)
                changed[place] = variant
                yield changed


def with_checksum(key):
    clear = F("key-fields", *J(without(key, "secret", "checksum")))
    return key | {"checksum": to_base64(F("key-checksum", clear, from_base64(key.get("secret"))))}


def read_edited_key(key):
    read_key(json.dumps(with_checksum(key) if isinstance(key, dict) else key).encode())


def read_edited_stanza(stanza):
    """With no stanza for the key, so that no pairing is spent on it."""
    stanzas.unwrap_first(sample_key(KEY), [(stanza, bytes(foreign([], 3)["length"]))])


def read_edited_ledger(lines):
    lines = lines if isinstance(lines, list) else [lines]
    Ledger("".join(json.dumps(line) + "\n" for line in lines).encode())


@pytest.mark.parametrize(
    ("read", "value"),
    [
        (read_edited_key, json.loads(sample("bb1/bn254/ana.key"))),
        (read_edited_key, json.loads(sample("acme/master.json"))),
        (
            read_edited_ledger,
            [json.loads(s) for s in sample("waters/bn254/ledger.jsonl").splitlines()[:4]],
        ),
        (
            read_edited_stanza,
            json.loads(sample("waters/bn254/rich.cpabe").split(b"\n")[0])["stanzas"][0],
        ),
    ],
    ids=["user", "protected master", "ledger", "stanza"],
)
def test_nothing_but_refused_is_raised(read, value):
    refused = 0
    for variant in variants(value):
        try:
            read(variant)
        except Refused:
            refused += 1
    assert refused > len(MISFITS)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda text: text[:20] + text[21:], "checksum"),
        (lambda text: text[:20] + text[20:].upper(), "not Bech32"),
        (lambda text: "x" + text, "prefix"),
    ],
)
def test_mistyped_recipient(change, reason):
    with pytest.raises(Refused, match=reason):
        age.read_recipient(change(sample("age/recipient.txt").decode().strip()))
