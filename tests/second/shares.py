"""Shares of a master key."""

import re
from math import prod
from typing import NamedTuple

from second import chacha20
from second.encoding import (
    F,
    expect_fields,
    from_base64,
    parse_count,
    parse_document,
    require,
    typed,
)
from second.keys import check_signed, master_key, read_authority, read_secret

ORDER = 2**252 + 27742317777372353535851937790883648493  # of ristretto255, from RFC 9496
FIELDS = (
    "number threshold set hashes box signature fingerprint authority protection secret checksum"
)


class Share(NamedTuple):
    document: dict
    value: int


def read_share(data, passphrase=None):
    document = parse_document(data, "share")
    expect_fields(document, "cpabe kind " + FIELDS)
    read_authority(document)
    secret = read_secret(document, passphrase)
    require(re.fullmatch("[0-9a-f]{32}", typed(document["set"], str)), "a malformed set")
    set_id, box = bytes.fromhex(document["set"]), from_base64(document["box"])
    hashes = [from_base64(one, 32) for one in typed(document["hashes"], list)]
    n = parse_count(len(hashes), 2, 255)
    k, i = parse_count(document["threshold"], 2, n), parse_count(document["number"], 1, n)
    check_signed(document, "share-set", set_id, k, n, *hashes, box)
    require(F("share", set_id, i, secret) == hashes[i - 1], "a share's wrong hash")
    return Share(document, int.from_bytes(secret, "little"))


def combine(shares):
    """The master key."""
    first, values = shares[0].document, {one.document["number"]: one.value for one in shares}
    require(all(one.document["signature"] == first["signature"] for one in shares), "mixed sets")
    require(len(values) >= first["threshold"], "too few shares")
    total = sum(
        value * prod(j * pow(j - i, -1, ORDER) for j in values if j != i)
        for i, value in values.items()
    )
    shared = (total % ORDER).to_bytes(32, "little")
    set_id, box = bytes.fromhex(first["set"]), from_base64(first["box"])
    require(F("share", set_id, 0, shared) == box[-32:], "the shares do not fit together")
    key = master_key(first, chacha20.xor(F("share-key", set_id, shared), box[:-32]))
    key.scheme.check_master(key.secret)
    return key
