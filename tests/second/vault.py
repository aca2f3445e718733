"""Vaults: reading one, and writing the pieces of one with no checks."""

import hashlib
import json
import os
import re
from collections import namedtuple
from pathlib import Path

from second import files, payload
from second.encoding import (
    Denied,
    F,
    Missing,
    Refused,
    expect_fields,
    parse_count,
    parse_json,
    require,
    typed,
)

FILE, COMPRESSED, DIRECTORY, LINK = 1, 2, 3, 4
ID = "[0-9a-f]{32}"
REVISION = rf"([1-9][0-9]{{0,11}})-{ID}"
MAX_REVISIONS = 1_000_000
MAX_OPENED = 2_000_000_000

# `data` is a file's contents, or a link's target. The time is in nanoseconds.
Entry = namedtuple("Entry", "type mode time data")


def G(label, data):
    field = f"cpabe/1/{label}".encode()
    return hashlib.blake2b(len(field).to_bytes(8, "big") + field + data, digest_size=32).digest()


def digest_of(contents):
    blocks = (contents[at : at + 65_536] for at in range(0, len(contents), 65_536))
    hashes = (hashlib.blake2b(block, digest_size=32).digest() for block in blocks)
    return G("vault-contents", b"".join(hashes))


def object_path(key):
    name = F("vault-object-name", key, size=16).hex()
    return f"data/{name[:2]}/{name}"


def _number_of(revision):
    found = re.fullmatch(REVISION, typed(revision, str))
    require(found, "not the name of a revision")
    return int(found[1])


def _stored(vault, name):
    path = Path(vault)
    for step in name.split("/"):
        path /= step
        require(not path.is_symlink(), "a link inside a vault")
    if not path.exists():
        raise Missing("it has not arrived")
    require(path.is_file(), "not a regular file")
    return path.read_bytes()


def _read_revision(vault, path):
    data = _stored(vault, f"revisions/{path.name}")
    require(len(data) <= 2 << 20, "the revision is too large")
    document = parse_json(data)
    expect_fields(document, "cpabe kind vault follows parts", "ext")
    version = parse_count(document["cpabe"])
    require((version, document["kind"]) == (3, "vault-revision"), "not a revision")
    require(re.fullmatch(ID, typed(document["vault"], str)), "not a vault's id")
    for earlier in typed(document["follows"], list):
        require(_number_of(earlier) < _number_of(path.stem), "it follows a later revision")
    for part in typed(document["parts"], list):
        expect_fields(part, "name digest")
        require(re.fullmatch(ID, typed(part["name"], str)), "not a part's name")
        require(re.fullmatch(ID * 2, typed(part["digest"], str)), "not a part's digest")
    names = {part["name"] for part in document["parts"]}
    require(len(names) == len(document["parts"]) <= 10_000, "a part twice, or too many")
    return document


def heads(vault):
    """Each by its name. One that is malformed is None."""
    revisions = {}
    for path in Path(vault, "revisions").glob("*.json"):
        if re.fullmatch(REVISION, path.stem):
            try:
                revisions[path.stem] = _read_revision(vault, path)
            except Refused:
                revisions[path.stem] = None
    require(len(revisions) <= MAX_REVISIONS, "too many revisions")
    followed = {name for one in revisions.values() if one for name in one["follows"]}
    return {name: one for name, one in revisions.items() if name not in followed}


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        require(self.at <= len(self.data), "the entries are cut short")
        return self.data[self.at - size : self.at]

    def number(self, size, most=None, signed=False):
        value = int.from_bytes(self.take(size), "big", signed=signed)
        require(most is None or value <= most, "a number is out of range")
        return value

    def text(self, most):
        text = self.take(self.number(2, most))
        require(text and b"\0" not in text, "an empty text, or one with a NUL")
        return text

    def entry(self):
        """All that follows a name. A file's data is its size, its key and its digest."""
        kind, mode = self.number(1), self.number(2, 0o777)
        require(FILE <= kind <= LINK, "an unknown type")
        time = self.number(8, signed=True) * 10**9 + self.number(4, 10**9 - 1)
        data = self.text(32_768) if kind == LINK else None
        if kind in (FILE, COMPRESSED):
            data = self.number(8, 2**62), self.take(32), self.take(32)
        return Entry(kind, mode, time, data)


def read_object(vault, kind, size, key, digest):
    secret = F("vault-object-key", key, int(kind == COMPRESSED))
    chunks = payload.unseal_chunks(secret, _stored(vault, object_path(key)), 4)
    stream, padded = payload.unpad(chunks), sum(len(chunk) - 4 for chunk in chunks)
    require(kind == COMPRESSED or padded == payload.padded_size(size), "an object's wrong size")
    contents = payload.decompress(secret, stream) if kind == COMPRESSED else stream
    require((len(contents), digest_of(contents)) == (size, digest), "other contents")
    return contents


def read_entries(plaintext, vault_id):
    """Each path and its entry, as the cursor gives it."""
    rest, names, in_directory = Cursor(plaintext), [], True
    require(rest.take(16).hex() == vault_id, "a part of another vault")
    for _ in range(rest.number(8, 10_000_000)):
        depth, name = rest.number(2, len(names) - (not in_directory)), rest.text(1024)
        require(b"/" not in name and name not in (b".", b".."), "an impossible name")
        require(depth == len(names) or name > names[depth], "the entries are out of order")
        names[depth:] = [name]
        path, entry = b"/".join(names), rest.entry()
        require(len(path) <= 32_768, "too long a path")
        in_directory = entry.type == DIRECTORY
        yield path, entry
    require(rest.at == len(plaintext), "something follows the entries")


def head(vault):
    revisions = list(heads(vault).values())
    require(revisions, "no revision")
    require(all(revisions), "a malformed head")
    require(len(revisions) == 1, "a conflict")
    require(revisions[0]["parts"], "no part is listed")
    return revisions[0]


def listed(key, vault, trusted=None):
    """Each path and its entry, from the parts that the key satisfies. It reads no object."""
    revision, found, opened = head(vault), {}, 0
    for part in revision["parts"]:
        data = _stored(vault, f"parts/{part['name']}.cpabe")
        require(G("vault-part", data).hex() == part["digest"], "not the listed part")
        try:
            plaintext, header, _ = files.read(key, data, trusted, holds="vault-part")
        except Denied:
            continue
        opened += len(data)
        require(opened <= MAX_OPENED, "the parts are too large")
        require(header["compression"] == "none", "a compressed part")
        for path, entry in read_entries(plaintext, revision["vault"]):
            shared = path not in found or found[path].type == entry.type == DIRECTORY
            require(shared, "two parts claim a path")
            found.setdefault(path, entry)
    if not opened:
        raise Denied("the key opens no part")
    return found


def with_contents(vault, entry):
    if entry.type not in (FILE, COMPRESSED):
        return entry
    return entry._replace(type=FILE, data=read_object(vault, entry.type, *entry.data))


def read(key, vault, trusted=None):
    return {path: with_contents(vault, one) for path, one in listed(key, vault, trusted).items()}


def write_object(vault, key, contents, compressed=False):
    secret = F("vault-object-key", key, int(compressed))
    stream = payload.compress(secret, contents) if compressed else contents
    path = Path(vault, object_path(key))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(payload.seal_chunks(secret, payload.pad(stream)))
    return path


def entry(depth, name, kind, tail=b"", mode=0o644, seconds=10**9, nanoseconds=0):
    start = depth.to_bytes(2, "big") + len(name).to_bytes(2, "big") + name + bytes([kind])
    time = seconds.to_bytes(8, "big", signed=True) + nanoseconds.to_bytes(4, "big")
    return start + mode.to_bytes(2, "big") + time + tail


def directory(depth, name):
    return entry(depth, name, DIRECTORY, mode=0o755)


def link(depth, name, target):
    return entry(depth, name, LINK, len(target).to_bytes(2, "big") + target)


def file(vault, depth, name, contents, key=None, claims=None, compressed=False, **attributes):
    """Writes its object. The entry is for the contents `claims`, if they are given."""
    key, claims = key or os.urandom(32), contents if claims is None else claims
    write_object(vault, key, contents, compressed)
    tail = len(claims).to_bytes(8, "big") + key + digest_of(claims)
    return entry(depth, name, COMPRESSED if compressed else FILE, tail, **attributes)


def plaintext_of(vault_id, entries, count=None):
    return bytes.fromhex(vault_id) + (count or len(entries)).to_bytes(8, "big") + b"".join(entries)


def write_part(vault, data):
    """Returns what a revision says of it."""
    name = os.urandom(16).hex()
    Path(vault, "parts").mkdir(parents=True, exist_ok=True)
    Path(vault, "parts", f"{name}.cpabe").write_bytes(data)
    return {"name": name, "digest": G("vault-part", data).hex()}


def write_revision(vault, vault_id, parts):
    follows = sorted(heads(vault))
    name = f"{max(map(_number_of, follows), default=0) + 1}-{os.urandom(16).hex()}"
    document = {"cpabe": 3, "kind": "vault-revision", "vault": vault_id}
    path = Path(vault, "revisions", f"{name}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document | {"follows": follows, "parts": parts}))
    return path
