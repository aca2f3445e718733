"""The functions F and J, and the spelling of values in JSON."""

import base64
import datetime
import hashlib
import json
import re

MAX_DOCUMENT = 16 << 20


class Refused(Exception):
    """The input is malformed, damaged, or not for this key."""


def require(condition, reason):
    if not condition:
        raise Refused(reason)


def F(label, *fields, size=32):
    state = hashlib.blake2b(digest_size=size)
    for field in ("cpabe/1/" + label, *fields):
        if isinstance(field, str):
            field = field.encode()
        elif isinstance(field, int):
            field = field.to_bytes(8, "big")
        state.update(len(field).to_bytes(8, "big") + field)
    return state.digest()


def J(value):
    if value is None or isinstance(value, bool):
        return [json.dumps(value)]
    if isinstance(value, str):
        return ["string", value]
    if isinstance(value, list):
        return ["array", len(value), *(field for item in value for field in J(item))]
    if isinstance(value, dict):
        names = sorted(value, key=str.encode)
        return ["object", len(value), *(f for name in names for f in (name, *J(value[name])))]
    require(isinstance(value, int) and 0 <= value < 2**32, "a number is out of range")
    return ["number", value]


def _object(pairs):
    require(len(dict(pairs)) == len(pairs) <= 512, "duplicate or too many fields")
    return dict(pairs)


def _depth(value):
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


def parse_document(text):
    require(len(text) <= MAX_DOCUMENT, "the document is too large")
    try:
        document = json.loads(text, object_pairs_hook=_object)
        require(_depth(document) <= 32, "too many levels")
    except (ValueError, RecursionError) as error:
        raise Refused("not JSON") from error
    require(isinstance(document, dict) and document.get("cpabe") == 1, "not format version 1")
    return document


def expect_fields(value, required, optional=""):
    names = set(value) - set(optional.split())
    require(names == set(required.split()), "missing or unknown fields")


def without(document, *names):
    return {name: value for name, value in document.items() if name not in names}


def to_base64(data):
    return base64.b64encode(data).decode()


def from_base64(text, size=None):
    try:
        data = base64.b64decode(text)
    except ValueError as error:
        raise Refused("not base64") from error
    require(to_base64(data) == text and size in (None, len(data)), "not the expected base64")
    return data


def parse_number(text):
    require(re.fullmatch("0|[1-9][0-9]{0,19}", text) and int(text) < 2**64, "not a 64-bit value")
    return int(text)


def parse_day(text):
    require(re.fullmatch("(19|20|21)[0-9]{2}-[0-9]{2}-[0-9]{2}", text), "not a date")
    return (datetime.date.fromisoformat(text) - datetime.date(1900, 1, 1)).days
