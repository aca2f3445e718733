"""Public, master and user keys."""

import unicodedata
from types import NoneType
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
    parse_count,
    parse_day,
    parse_day_or_null,
    parse_document,
    parse_lifetime,
    parse_number,
    require,
    typed,
    without,
)
from second.groups import Elements
from second.joint import check_label
from second.labels import MAX_PARTS, check_attribute, check_declarations, key_parts
from second.policy import has_negation
from second.schemes import SCHEMES, Joint, Scheme
from second.serials import parse_by_revision, parse_revoked, parse_serials

FIELDS = {
    "public-key": "revision date valid_until expiry revoked declared signature",
    "master-key": "protection secret checksum",
    "user-key": "protection secret checksum serial name attributes issued expires delegated",
}
LATER_FIELDS = {"public-key": "revoked_signers", "master-key": "", "user-key": "person lacks"}


class Key(NamedTuple):
    document: dict
    scheme: Scheme
    secret: Elements | None = None
    parts: list | None = None


def read_key(data, passphrase=None):
    document = parse_document(data, *FIELDS)
    kind = document["kind"]
    later = " lifetime retired" if (document["cpabe"], kind) == (2, "public-key") else ""
    optional = "ext " + (LATER_FIELDS[kind] if document["cpabe"] == 2 else "")
    expect_fields(document, "cpabe kind authority fingerprint " + FIELDS[kind] + later, optional)
    scheme = read_authority(document)
    if kind == "public-key":
        _check_signature(document, F("public-key", *J(without(document, "signature"))))
        check_publication(document)
        parse_revoked(document["revoked"])
        check_declarations(document["declared"])
        restored_by(document)
        if later:
            _check_retirement(document)
            parse_serials(document.get("revoked_signers", []))
        _check_version(document)
        return Key(document, scheme)
    secret = read_secret(document, passphrase)
    _check_version(document)
    if kind == "master-key":
        return master_key(document, secret)
    check_holder(document)
    require(("person" in document) == (scheme.name == "joint"), "a person goes with joint")
    typed(document["delegated"], bool)
    parts = key_parts(document)
    return Key(document, scheme, Elements(scheme.key_groups(len(parts)), secret), parts)


def restored_by(public):
    extension = public.get("ext")
    return parse_by_revision(extension.get("restored", []) if type(extension) is dict else [])


def master_key(document, secret):
    scheme = read_authority(document)
    elements, seed = Elements(scheme.master_groups(), secret[:-32]), secret[-32:]
    signer = from_base64(document["authority"]["signing_key"])
    require(bytes(SigningKey(seed).verify_key) == signer, "the signing seed does not match")
    return Key(document, scheme, elements)


def _check_version(document):
    is_later = (
        document["authority"]["scheme"] == "joint"
        or any(document.get(name) for name in ("lifetime", "revoked_signers", "lacks"))
        or has_negation(document.get("declared", []))
    )
    require(document["cpabe"] == 1 + is_later, "not the version that it needs")


def read_authority(document):
    authority = document["authority"]
    is_joint = typed(authority, dict).get("scheme") == "joint"
    expect_fields(
        authority, "scheme curve case_sensitive parameters signing_key" + " label" * is_joint
    )
    require(F("authority", *J(authority)).hex() == document["fingerprint"], "wrong fingerprint")
    name, curve = typed(authority["scheme"], str), typed(authority["curve"], str)
    require((name in SCHEMES or is_joint) and curve in CURVES, "unknown scheme or curve")
    typed(authority["case_sensitive"], bool)
    if is_joint:
        check_label(authority["label"])
    from_base64(authority["signing_key"], 32)
    groups = curve_named(curve)
    scheme = Joint(groups, document["fingerprint"]) if is_joint else SCHEMES[name](name, groups)
    return scheme.with_parameters(from_base64(authority["parameters"]))


def check_publication(fields):
    """What a public key shares with a recipient and with the ledger's `publish`."""
    parse_number(fields["revision"])
    parse_day(fields["date"])
    parse_day_or_null(fields["valid_until"])
    typed(fields["expiry"], bool)


def check_holder(fields):
    """What a user's key shares with the ledger's `issue`."""
    require(parse_number(fields["serial"]), "a serial of 0")
    typed(fields["name"], str, NoneType)
    require(len(typed(fields["attributes"], list)) <= MAX_PARTS, "too many attributes")
    for attribute in fields["attributes"] + typed(fields.get("lacks", []), list):
        check_attribute(attribute)
    require(fields.get("lacks") != [], "an empty list of what it lacks")
    if "person" in fields:
        require(1 <= len(typed(fields["person"], str).encode()) <= 200, "a malformed person")
    parse_day(fields["issued"])
    parse_day_or_null(fields["expires"])


def _check_retirement(document):
    days = []
    for group in typed(document["retired"], list):
        require(len(typed(group, list)) == 2, "a malformed group of retired serials")
        days.append(parse_day(group[0]))
        parse_serials(group[1])
    dates = [*days, parse_day(document["date"])]
    require(dates == sorted(set(dates)), "the last days are out of order, or too late")
    has_lifetime = parse_lifetime(document["lifetime"]) is not None
    require(document["expiry"] if has_lifetime else not days, "retirement without its conditions")


def check_signed(document, label, *fields):
    _check_signature(document, F(label, bytes.fromhex(document["fingerprint"]), *fields))


def _check_signature(document, message):
    signer = VerifyKey(from_base64(document["authority"]["signing_key"]))
    try:
        signer.verify(message, from_base64(document["signature"], 64))
    except CryptoError as error:
        raise Refused("wrong signature") from error


def read_secret(document, passphrase):
    clear = F("key-fields", *J(without(document, "secret", "checksum")))
    stored = from_base64(document["secret"])
    checksum = from_base64(document["checksum"])
    require(F("key-checksum", clear, stored) == checksum, "wrong checksum")
    protection = document["protection"]
    if protection is None:
        return stored
    expect_fields(protection, "algorithm passes memory_kib salt nonce")
    require(protection["algorithm"] == "argon2id-xchacha20-poly1305", "unknown protection")
    passes = parse_count(protection["passes"], 1, 8)
    memory = parse_count(protection["memory_kib"], 8, 1 << 20)
    require(len(stored) >= 16, "the secret is cut short")
    require(passphrase is not None, "the key needs a passphrase")
    password = unicodedata.normalize("NFC", passphrase).encode()
    salt, nonce = from_base64(protection["salt"], 16), from_base64(protection["nonce"], 24)
    key = pwhash.argon2id.kdf(32, password, salt, opslimit=passes, memlimit=memory * 1024)
    try:
        return bindings.crypto_aead_xchacha20poly1305_ietf_decrypt(stored, clear, nonce, key)
    except CryptoError as error:
        raise Refused("wrong passphrase") from error
