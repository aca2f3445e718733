"""Requests, and the keys that are sealed to them."""

from nacl.exceptions import CryptoError
from nacl.public import PrivateKey, SealedBox

from second import bech32
from second.encoding import (
    F,
    Refused,
    expect_fields,
    from_base64,
    parse_day,
    parse_document,
    parse_number,
    require,
    typed,
)
from second.keys import check_signed, read_authority, read_key, read_secret
from second.labels import LAST_DAY


def read_request(text):
    point = bech32.decode(typed(text, str), "cpabe-request")
    require(len(point) == 32 and int.from_bytes(point, "little") < 2**255 - 19, "not a request")
    return point


def check_code(point):
    digest = F("request-check", point)
    groups = (int.from_bytes(digest[6 * i : 6 * i + 6], "big") % 100_000 for i in range(5))
    return " ".join(f"{group:05}" for group in groups)


def read_request_key(data, passphrase=None):
    document = parse_document(data, "request-key")
    expect_fields(document, "cpabe kind request protection secret checksum")
    scalar = read_secret(document, passphrase)
    require(len(scalar) == 32, "a secret of the wrong length")
    key = PrivateKey(scalar)
    require(bytes(key.public_key) == read_request(document["request"]), "another request's secret")
    return key


def read_sealed(data):
    document = parse_document(data, "sealed-key")
    expect_fields(document, "cpabe kind fingerprint authority serial expires request box signature")
    read_authority(document)
    last_day = LAST_DAY if document["expires"] is None else parse_day(document["expires"])
    point, serial = read_request(document["request"]), parse_number(document["serial"])
    check_signed(document, "sealed-key", point, serial, last_day, from_base64(document["box"]))
    return document


def open_sealed(data, request_key):
    document = read_sealed(data)
    try:
        key = read_key(SealedBox(request_key).decrypt(from_base64(document["box"])))
    except CryptoError as error:
        raise Refused("sealed to another request") from error
    promised = {name: document[name] for name in ("authority", "serial", "expires")}
    require(promised.items() <= key.document.items(), "the box holds another key")
    return key
