"""Recipients, identities, and the header of an age file as c2sp.org/age defines it."""

import hmac
import os
import re
from pathlib import Path

from second import bech32, stanzas
from second.encoding import Refused, expect_fields, from_base64, parse_document, parse_json, require
from second.keys import Key, check_publication, read_authority, read_key
from second.policy import Tree

RECIPIENT = "cpabe kind authority fingerprint revision date valid_until expiry revoked policy"
STANZA = rb"-> ([!-~]+(?: [!-~]+)*)\n((?:[A-Za-z0-9+/]{64}\n)*[A-Za-z0-9+/]{0,63}\n)"
HEADER = rb"(?P<covered>age-encryption\.org/v1\n(?:%b)+---) (?P<mac>[A-Za-z0-9+/]{43})\n" % STANZA


def read_recipient(text):
    """A public key, whose document also has the policy."""
    document = parse_document(bech32.decode(text, "age1cpabe"), "age-recipient")
    expect_fields(document, RECIPIENT, "ext")
    check_publication(document)
    Tree(document | {"date": document["date"] if document["expiry"] else None})
    return Key(document, read_authority(document))


def read_identity(text, passphrase=None):
    """The key, or None if the identity is empty."""
    data = bech32.decode(text, "AGE-PLUGIN-CPABE-")
    if not data:
        return None
    if not data.startswith(b"{"):
        require(data.startswith(b"/"), "neither a key nor an absolute path")
        try:
            data = Path(os.fsdecode(data)).read_bytes()
        except (OSError, ValueError) as error:
            raise Refused("the identity's file cannot be read") from error
    return read_key(data, passphrase)


def _from_unpadded(data):
    text = data.replace(b"\n", b"").decode()
    return from_base64(text + "=" * (-len(text) % 4))


def _cpabe_stanzas(covered):
    for arguments, encoded in re.findall(STANZA, covered):
        if arguments.split()[:2] == [b"cpabe", b"1"]:
            require(arguments == b"cpabe 1", "too many arguments")
            line, _, body = _from_unpadded(encoded).partition(b"\n")
            yield parse_json(line), body


def file_key(key, data):
    """The file key, once the header's MAC has confirmed it."""
    header = re.match(HEADER, data)
    require(header, "not an age file")
    found = stanzas.unwrap_first(key, list(_cpabe_stanzas(header["covered"])), "age")
    # HKDF-SHA-256 with no salt, for one block.
    mac_key = hmac.digest(hmac.digest(b"", found, "sha256"), b"header\x01", "sha256")
    mac = hmac.digest(mac_key, header["covered"], "sha256")
    require(hmac.compare_digest(mac, _from_unpadded(header["mac"])), "wrong header MAC")
    return found
