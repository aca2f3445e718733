"""Recipients, identities, and the header of an age file as c2sp.org/age defines it."""

import hmac
import os
import re
from pathlib import Path

from second import bech32, stanzas
from second.encoding import (
    Refused,
    expect_fields,
    from_base64,
    parse_document,
    parse_json,
    require,
    typed,
)
from second.keys import Key, check_publication, read_authority, read_key
from second.policy import Tree, has_negation

RECIPIENT = "cpabe kind authority fingerprint revision date valid_until expiry revoked policy"
STANZA = rb"-> ([!-~]+(?: [!-~]+)*)\n((?:[A-Za-z0-9+/]{64}\n)*[A-Za-z0-9+/]{0,63}\n)"
HEADER = rb"(?P<covered>age-encryption\.org/v1\n(?:%b)+---) (?P<mac>[A-Za-z0-9+/]{43})\n" % STANZA


def _read_file(path):
    require(path.startswith(b"/"), "not an absolute path")
    try:
        return Path(os.fsdecode(path)).read_bytes()
    except (OSError, ValueError) as error:
        raise Refused("the key's file cannot be read") from error


def read_recipient(text):
    """A public key, whose document also has the policy."""
    document = parse_document(bech32.decode(text, "age1cpabe"), "age-recipient")
    is_joint = typed(document.get("authority", {}), dict).get("scheme") == "joint"
    if "follow" in document:
        expect_fields(document, "cpabe kind follow fingerprint policy", "ext")
        public = read_key(_read_file(typed(document["follow"], str).encode())).document
        require(public["kind"] == "public-key", "not a public key")
        require(public["fingerprint"] == document["fingerprint"], "another authority's public key")
        document = {name: (public | document)[name] for name in RECIPIENT.split()}
    expect_fields(document, RECIPIENT, "ext")
    check_publication(document)
    Tree(document | {"date": document["date"] if document["expiry"] else None})
    is_later = is_joint or has_negation(document["policy"])
    require(document["cpabe"] == 1 + is_later, "not the version that it needs")
    return Key(document, read_authority(document))


def read_identity(text, passphrase=None):
    """The key, or None if the identity is empty."""
    data = bech32.decode(text, "AGE-PLUGIN-CPABE-")
    if not data:
        return None
    return read_key(data if data.startswith(b"{") else _read_file(data), passphrase)


def _from_unpadded(data):
    text = data.replace(b"\n", b"").decode()
    return from_base64(text + "=" * (-len(text) % 4))


def _cpabe_stanzas(covered):
    for arguments, encoded in re.findall(STANZA, covered):
        if arguments.split()[:2] in ([b"cpabe", b"1"], [b"cpabe", b"2"]):
            require(len(arguments.split()) == 2, "too many arguments")
            line, _, body = _from_unpadded(encoded).partition(b"\n")
            yield int(arguments[-1:]), parse_json(line), body


def file_key(key, data):
    """The file key, once the header's MAC has confirmed it."""
    header = re.match(HEADER, data)
    require(header, "not an age file")
    listed = list(_cpabe_stanzas(header["covered"]))
    found = stanzas.unwrap_first(key, [(stanza, body) for _, stanza, body in listed], "age")
    for version, stanza, _ in listed:
        require(stanzas.version_of(stanza) in (version, None), "not the version that it needs")
    # HKDF-SHA-256 with no salt, for one block.
    mac_key = hmac.digest(hmac.digest(b"", found, "sha256"), b"header\x01", "sha256")
    mac = hmac.digest(mac_key, header["covered"], "sha256")
    require(hmac.compare_digest(mac, _from_unpadded(header["mac"])), "wrong header MAC")
    return found
