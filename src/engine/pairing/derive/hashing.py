"""RFC 9380's hash_to_curve by the Shallue-van de Woestijne map, but for clearing the cofactor."""

import hashlib

import maps
from algebra import Curve, Element, Point


def _expand(message: bytes, domain: bytes, size: int, security: int) -> bytes:
    """Section 5.3.1."""
    sha = hashlib.sha256 if security == 128 else hashlib.sha512
    suffix = domain + bytes([len(domain)])
    padded = bytes(sha().block_size) + message + size.to_bytes(2, "big") + bytes(1)
    first = sha(padded + suffix).digest()
    output, block = b"", bytes(len(first))
    while len(output) < size:
        chained = bytes(a ^ b for a, b in zip(first, block, strict=True))
        block = sha(chained + bytes([len(output) // len(first) + 1]) + suffix).digest()
        output += block
    return output[:size]


def _map(curve: Curve, u: Element) -> Point:
    """Section 6.6.1, for a u that is not exceptional."""
    k = maps.svdw(curve)
    t = u * u * k["c1"]
    offset = u * k["c3"] / (t + 1)
    candidates = k["c2"] - offset, k["c2"] + offset, ((t + 1) / (t - 1)) ** 2 * k["c4"] + k["z"]
    x = next(x for x in candidates if curve.y_squared(x).is_square())
    y = curve.y_squared(x).sqrt()
    return x, -y if u.sign() else y


def hash_to_curve(curve: Curve, message: bytes, domain: bytes, security: int) -> Point:
    field = curve.b.field
    size = -(-(field.p.bit_length() + security) // 8)
    uniform = _expand(message, domain, 2 * field.degree * size, security)
    numbers = [
        int.from_bytes(uniform[at : at + size], "big") for at in range(0, len(uniform), size)
    ]
    halves = numbers[: field.degree], numbers[field.degree :]
    return curve.add(*(_map(curve, field(*half)) for half in halves))
