"""Encrypted files. Failures say what they are, to help a test; a real reader's must look alike."""

import hmac
import json
import os

from second import payload, signing, stanzas
from second.encoding import (
    MAX_DOCUMENT,
    F,
    expect_fields,
    from_base64,
    parse_document,
    parse_number,
    require,
    to_base64,
    typed,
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


def binding_of(header, context):
    """The fields that version 3 adds to the payload's key and to the statement's digest."""
    if "holds" not in header and context is None:
        return ()
    return header.get("holds", "contents"), int(context is not None), context or b""


def context_tag(file_key, context):
    return None if context is None else to_base64(F("context-tag", file_key, context, size=16))


def payload_key(file_key, header, context=None):
    nonce = from_base64(header["nonce"], 16)
    form = [int(header.get(name, False)) for name in ("signed", "padded")]
    later = [*form, *binding_of(header, context)]
    return F(
        "payload", file_key, nonce, header["cipher"], header["compression"], *later * any(later)
    )


def _read_line(line):
    require(line.startswith(b"{"), "not an encrypted file")
    require(not line.endswith(b"\r"), "the line ends in CR LF")
    header = parse_document(line, "ciphertext")
    later = " signed padded" if header["cpabe"] >= 2 else ""
    latest = " holds context" if header["cpabe"] == 3 else ""
    expect_fields(
        header, "cpabe kind cipher compression nonce stanzas", "written ext" + later + latest
    )
    require(header.get("holds", "data-key") in ("data-key", "vault-part"), "unknown contents")
    for name in later.split():
        typed(header.get(name, False), bool)
    if "context" in header:
        from_base64(header["context"], 16)
    require(header["cipher"] == CIPHER, "unknown cipher")
    require(header["compression"] in ("none", "zstd"), "unknown compression")
    parse_number(header.get("written", "0"))
    return header


def open_header(key, data):
    """The first line, the stanzas' bodies, the file key and the payload.

    For the scheme joint, `key` is a list of keys.
    """
    data = _unarmor(data)
    line, marker, _ = data.partition(b"\n" + MARKER)
    require(marker and b"\n" not in line, "no marker follows the first line")
    header, at, found = _read_line(line), len(line + marker), []
    for stanza in typed(header["stanzas"], list):
        start, at = at, at + stanzas.body_length(stanza)
        found.append((stanza, data[start:at]))
    require(at + 64 <= MAX_DOCUMENT, "the header is too large")
    digest, mac, checksum = F("header", data[:at]), data[at : at + 32], data[at + 32 : at + 64]
    require(F("header-checksum", digest, mac) == checksum, "wrong header checksum")
    file_key = stanzas.unwrap_first(key, found, version=header["cpabe"])
    require(hmac.compare_digest(F("header-mac", file_key, digest), mac), "wrong header MAC")
    return header, data[len(line + marker) : at], file_key, data[at + 64 :]


def decrypt(key, data, trusted=None, context=None, holds="contents"):
    """With `trusted`, a public key, the file must have a valid signer of that authority."""
    return read(key, data, trusted, context, holds)[0]


def read(key, data, trusted=None, context=None, holds="contents"):
    """The contents, the first line, and the statement if there is one."""
    header, _, file_key, sealed = open_header(key, data)
    require(header.get("holds", "contents") == holds, "it holds something else")
    require(header.get("context") == context_tag(file_key, context), "another context")
    secret = stream_key = payload_key(file_key, header, context)
    statement = None
    is_signed, is_padded = header.get("signed", False), header.get("padded", False)
    require(is_signed or not trusted, "not signed")
    if is_signed:
        statement, sealed = signing.Statement.unseal(
            stream_key, sealed, binding_of(header, context)
        )
        statement.check(header, trusted)
        secret = statement.digest()
    chunks = payload.unseal_chunks(stream_key, sealed, 64 * is_signed + 4 * is_padded)
    if is_signed:
        chunks = statement.verified(chunks)
    stream = payload.unpad(chunks) if is_padded else b"".join(chunks)
    is_compressed = header["compression"] == "zstd"
    return payload.decompress(secret, stream) if is_compressed else stream, header, statement


def new_header(stanza_list):
    return {
        "cpabe": 1,
        "kind": "ciphertext",
        "cipher": CIPHER,
        "compression": "none",
        "nonce": to_base64(os.urandom(16)),
        "stanzas": stanza_list,
    }


def write_header(header, bodies, file_key):
    front = json.dumps(header).encode() + b"\n" + MARKER + bodies
    digest = F("header", front)
    mac = F("header-mac", file_key, digest)
    return front + mac + F("header-checksum", digest, mac)


def assemble(header, bodies, file_key, stream):
    """It checks nothing, so that a test can make an authentic file that is malformed."""
    sealed = payload.seal_stream(payload_key(file_key, header), stream)
    return write_header(header, bodies, file_key) + sealed


def encrypt(public, policy, contents):
    """The policy is in its stored form."""
    file_key = os.urandom(32)
    stanza, body = stanzas.wrap(public, policy, file_key)
    return write([(stanza, body)], file_key, contents)


def write(
    wrapped,
    file_key,
    contents,
    signer=None,
    padded=False,
    compressed=False,
    context=None,
    holds=None,
):
    """`wrapped` has each stanza and its body."""
    header = new_header([stanza for stanza, _ in wrapped])
    form = {name: True for name, wanted in [("signed", signer), ("padded", padded)] if wanted}
    header["cpabe"] = 2 if form else max(map(stanzas.version_of, header["stanzas"]))
    header |= form | {"compression": "zstd" if compressed else "none"}
    for name, value in [("holds", holds), ("context", context_tag(file_key, context))]:
        header |= {"cpabe": 3, name: value} if value else {}
    key = payload_key(file_key, header, context)
    statement = signer and signer.statement(header, binding_of(header, context))
    if compressed:
        contents = payload.compress(statement.digest() if signer else key, contents)
    chunks = payload.pad(contents) if padded else payload.split(contents)
    front = write_header(header, b"".join(body for _, body in wrapped), file_key)
    if signer:
        front, chunks = front + statement.seal(key), statement.signed(chunks, signer.key)
    return front + payload.seal_chunks(key, chunks)
