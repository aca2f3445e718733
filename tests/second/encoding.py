"""The functions F and J, and the spelling of values in JSON."""

import base64
import datetime
import hashlib
import json
import re
from itertools import chain

MAX_DOCUMENT = 16 << 20
MAX_VALUES = 2_000_000
MAX_LEVELS = 32
LATER_KINDS = (
    "public-key",
    "ledger",
    "ciphertext",
    "signing-key",
    "master-key",
    "user-key",
    "age-recipient",
)


class Refused(Exception):
    """The input is malformed, damaged, or not for this key."""


class Denied(Refused):
    """The input may well be sound, but the keys do not satisfy it."""


class Missing(Refused):
    """A file that is needed may be yet to arrive."""


class NotJson(Refused):
    pass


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
    return ["number", parse_count(value)]


def _object(pairs):
    require(len(dict(pairs)) == len(pairs) <= 512, "duplicate or too many fields")
    return dict(pairs)


def _integer(text):
    """Only digits make a count, so -0 is none."""
    return int(text) if text.isdigit() else float(text)


def _check_values(value):
    level, total = [value], 1
    for _ in range(MAX_LEVELS):
        lists = [v.values() if type(v) is dict else v for v in level if type(v) in (dict, list)]
        if not lists:
            return
        level = list(chain.from_iterable(lists))
        total += len(level)
        require(total <= MAX_VALUES, "too many values")
    require(not any(type(v) in (dict, list) for v in level), "too many levels")


def parse_json(data):
    require(len(data) <= MAX_DOCUMENT, "the document is too large")
    try:
        value = json.loads(data.decode(), object_pairs_hook=_object, parse_int=_integer)
        # Python's parser takes NaN, Infinity and lone surrogates; this does not.
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise NotJson("not JSON") from error
    _check_values(value)
    return value


def parse_document(data, *kinds):
    document = typed(parse_json(data), dict)
    version = parse_count(document.get("cpabe"))
    is_later = version == 2 and document.get("kind") in LATER_KINDS
    is_later |= version == 3 and document.get("kind") == "ciphertext"
    require(version == 1 or is_later, "not format version 1")
    require(document.get("kind") in kinds, "a document of the wrong kind")
    return document


def typed(value, *types):
    require(type(value) in types, "a value of the wrong type")
    return value


def expect_fields(value, required, optional=""):
    names = set(typed(value, dict)) - set(optional.split())
    require(names == set(required.split()), "missing or unknown fields")


def without(document, *names):
    return {name: value for name, value in document.items() if name not in names}


def to_base64(data):
    return base64.b64encode(data).decode()


def from_base64(text, size=None):
    try:
        data = base64.b64decode(typed(text, str))
    except ValueError as error:
        raise Refused("not base64") from error
    require(to_base64(data) == text and size in (None, len(data)), "not the expected base64")
    return data


def parse_fingerprint(text):
    require(re.fullmatch("[0-9a-f]{64}", typed(text, str)), "not a fingerprint")
    return bytes.fromhex(text)


def parse_count(value, low=0, high=2**32 - 1):
    require(low <= typed(value, int) <= high, "a number is out of range")
    return value


def parse_number(text):
    digits = re.fullmatch("0|[1-9][0-9]{0,19}", typed(text, str))
    require(digits and int(text) < 2**64, "not a 64-bit value")
    return int(text)


def parse_day(text):
    require(re.fullmatch("(19|20|21)[0-9]{2}-[0-9]{2}-[0-9]{2}", typed(text, str)), "not a date")
    try:
        return (datetime.date.fromisoformat(text) - datetime.date(1900, 1, 1)).days
    except ValueError as error:
        raise Refused("not a date") from error


def parse_lifetime(value):
    return None if value is None else parse_count(value, 1, 109572)


def parse_day_or_null(text):
    return None if text is None else parse_day(text)
