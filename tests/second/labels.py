"""Labels, and the trees that turn numbers and dates into them."""

from second.encoding import Refused, parse_day, parse_number, require, typed

KINDS = {"flag": 1, "text": 2, "number": 3, "date": 4, "serial": 5, "expiry": 6, "not": 7}
LAST_DAY = 109572
LAST_NUMBER = 2**64 - 1
MAX_ATTRIBUTE = 1024
MAX_PARTS = 20_000
PARSERS = {"number": parse_number, "date": parse_day}


def check_words(*words):
    """A name, or a name and a text."""
    require(all(typed(word, str) for word in words), "an empty name or text")
    require(len("".join(words).encode()) <= MAX_ATTRIBUTE, "an attribute is too long")


def check_attribute(attribute):
    match attribute:
        case ["flag", _] | ["text", _, _]:
            check_words(*attribute[1:])
        case ["number" | "date" as kind, name, value]:
            check_words(name)
            PARSERS[kind](value)
        case _:
            raise Refused("a malformed attribute")


def check_declarations(declarations):
    for declaration in typed(declarations, list):
        match declaration:
            case ["any", name]:
                check_words(name)
            case ["not", *attribute]:
                check_attribute(attribute)
            case _:
                check_attribute(declaration)


def label(kind, name, value=""):
    fields = [name.encode(), value.encode() if isinstance(value, str) else value]
    return bytes([KINDS[kind]]) + b"".join(len(f).to_bytes(2, "big") + f for f in fields)


def negation(attribute):
    check_attribute(attribute)
    kind, name, *rest = attribute
    value = PARSERS[kind](*rest).to_bytes(8, "big") if kind in PARSERS else "".join(rest).encode()
    return label("not", name, bytes([KINDS[kind]]) + value)


def _span(kind, depth, value):
    """The lowest and highest possible values under the node at this depth above the value."""
    if kind in ("date", "expiry"):
        mask = (1 << (17 - depth)) - 1
        return value & ~mask, min(value | mask, LAST_DAY)
    length = value.bit_length()
    if depth <= 7:
        mask = (1 << (7 - depth)) - 1
        return (1 << (length & ~mask)) >> 1, (1 << min(length | mask, 64)) - 1
    mask = (1 << (length + 6 - depth)) - 1
    return value & ~mask, value | mask


def _nodes_above(kind, name, value):
    leaf = 17 if kind in ("date", "expiry") else 6 + max(value.bit_length(), 1)
    for depth in range(leaf + 1):
        low, high = _span(kind, depth, value)
        yield low, high, label(kind, name, bytes([depth]) + low.to_bytes(8, "big"))


def path(kind, name, value):
    return [node for _, _, node in _nodes_above(kind, name, value)]


def cover(kind, name, low, high):
    require(low <= high, "an empty range")
    nodes = []
    while low <= high:
        above = _nodes_above(kind, name, low)
        _, last, node = next(n for n in above if n[0] == low and n[1] <= high)
        nodes.append(node)
        low = last + 1
    return nodes


def key_parts(key):
    single_rows = key["authority"]["scheme"] == "bb1"
    parts = []
    for kind, name, *rest in key["attributes"]:
        if kind in PARSERS:
            value = PARSERS[kind](*rest)
            parts += cover(kind, name, value, value) if single_rows else path(kind, name, value)
        else:
            parts.append(label(kind, name, *rest))
    if not single_rows:
        parts += path("serial", "", parse_number(key["serial"]))
        parts += path("expiry", "", parse_day(key["expires"] or "2199-12-31"))
    parts += map(negation, key.get("lacks", []))
    require(len(set(parts)) <= MAX_PARTS, "too many parts")
    return list(dict.fromkeys(parts))
