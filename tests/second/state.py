"""What a user's machine remembers."""

from collections import namedtuple

from second import serials
from second.encoding import (
    F,
    parse_day,
    parse_day_or_null,
    parse_fingerprint,
    parse_json,
    parse_number,
    require,
    typed,
)
from second.vault import COMPRESSED, Cursor

LISTING = b"cpabe vault listing 1\n"

ShutOut = namedtuple("ShutOut", "revision readers signers date")
Part = namedtuple("Part", "name payload entries signer header")
Listed = namedtuple("Listed", "entry part kept object_size")


def read_authority(data):
    fields = typed(parse_json(data), dict)
    parse_day(fields.get("last_published"))
    parse_day_or_null(fields.get("date", ""))
    serials.parse_serials(fields.get("unlisted"))
    typed(fields.get("created_here"), bool)
    serials.parse_by_revision(fields.get("restored_by"))
    *revoked, restored = (
        serials.parse_by_revision(fields.get(name)) for name in ("readers", "signers", "restored")
    )
    left = (serials.still_revoked(one, restored) for one in revoked)
    return ShutOut(parse_number(fields.get("revision")), *left, fields["date"])


def pin_name(path):
    return F("rules-path", path)[:16].hex() + ".json"


def read_pin(data):
    """Its path, and its fingerprints."""
    fields = typed(parse_json(data), dict)
    found = [typed(one, dict).get("fingerprint") for one in typed(fields.get("authorities"), list)]
    return typed(fields.get("path"), str), [parse_fingerprint(one).hex() for one in found]


def _blocks(data):
    rest, checksum = Cursor(data), bytes(32)
    require(rest.take(len(LISTING)) == LISTING, "not a listing")
    while True:
        block = rest.take(rest.number(4))
        checksum = F("vault-listing", checksum, block)
        require(rest.take(32) == checksum, "a block's wrong checksum")
        if not block:
            return
        yield Cursor(block)


def read_listing(data):
    """Its parts, and each path with what is listed of it."""
    first, *blocks = _blocks(data)
    count, found = first.number(4), {}
    parts = [
        Part(one.take(16).hex(), one.take(32), one.take(32), one.take(32), one.data[one.at :])
        for one in blocks[:count]
    ]
    for rest in blocks[count:]:
        while rest.at < len(rest.data):
            path, entry, _source = rest.text(32_768), rest.entry(), rest.take(24)
            part, kept = rest.number(2, count - 1), bool(rest.number(1, 3) & 1)
            size = rest.number(8) if entry.type == COMPRESSED else None
            found[path] = Listed(entry, part, kept, size)
    return parts, found
