"""Public, master and user keys."""

import unicodedata
from typing import NamedTuple

from nacl import bindings, pwhash
from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

from second.curves import CURVES, curve_named
from second.encoding import (
    F,
    J,
    Refused,
    expect_fields,
    from_base64,
    parse_document,
    require,
    without,
)
from second.labels import key_parts
from second.schemes import SCHEMES, Scheme

FIELDS = {
    "public-key": "revision date valid_until expiry revoked declared signature",
    "master-key": "protection secret checksum",
    "user-key": "protection secret checksum serial name attributes issued expires delegated",
}


class Key(NamedTuple):
    document: dict
    scheme: Scheme
    secret: bytes | None = None
    parts: list | None = None


def read_key(text, passphrase=None):
    document = parse_document(text)
    kind = document.get("kind")
    require(kind in FIELDS, "not a key")
    expect_fields(document, "cpabe kind authority fingerprint " + FIELDS[kind], "ext")
    authority = document["authority"]
    scheme = _read_authority(authority, document["fingerprint"])
    signer = VerifyKey(from_base64(authority["signing_key"], 32))
    if kind == "public-key":
        _check_signature(document, signer)
        return Key(document, scheme)
    secret = _read_secret(document, passphrase)
    if kind == "master-key":
        require(SigningKey(secret[-32:]).verify_key == signer, "the signing seed does not match")
        return Key(document, scheme, secret[:-32])
    return Key(document, scheme, secret, key_parts(document))


def _read_authority(authority, fingerprint):
    expect_fields(authority, "scheme curve case_sensitive parameters signing_key")
    require(F("authority", *J(authority)).hex() == fingerprint, "wrong fingerprint")
    name, curve = authority["scheme"], authority["curve"]
    require(name in SCHEMES and curve in CURVES, "unknown scheme or curve")
    return SCHEMES[name](name, curve_named(curve), from_base64(authority["parameters"]))


def _check_signature(document, signer):
    message = F("public-key", *J(without(document, "signature")))
    try:
        signer.verify(message, from_base64(document["signature"], 64))
    except CryptoError as error:
        raise Refused("wrong signature") from error


def _read_secret(document, passphrase):
    clear = F("key-fields", *J(without(document, "secret", "checksum")))
    stored = from_base64(document["secret"])
    checksum = from_base64(document["checksum"])
    require(F("key-checksum", clear, stored) == checksum, "wrong checksum")
    protection = document["protection"]
    if protection is None:
        return stored
    expect_fields(protection, "algorithm passes memory_kib salt nonce")
    passes, memory = protection["passes"], protection["memory_kib"]
    require(protection["algorithm"] == "argon2id-xchacha20-poly1305", "unknown protection")
    require(1 <= passes <= 8 and 8 <= memory <= 1 << 20, "Argon2id's costs are out of range")
    require(passphrase is not None, "the key needs a passphrase")
    password = unicodedata.normalize("NFC", passphrase).encode()
    salt, nonce = from_base64(protection["salt"], 16), from_base64(protection["nonce"], 24)
    key = pwhash.argon2id.kdf(32, password, salt, opslimit=passes, memlimit=memory * 1024)
    try:
        return bindings.crypto_aead_xchacha20poly1305_ietf_decrypt(stored, clear, nonce, key)
    except CryptoError as error:
        raise Refused("wrong passphrase") from error
