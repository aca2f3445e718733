"""hash_to_curve of RFC 9380."""

import hashlib
from functools import cache, lru_cache
from itertools import count

from second.isogenies import SUITES
from second.points import Point


def _expand_message_xmd(hash_function, message, tag, length):
    tag += bytes([len(tag)])
    padding = bytes(hash_function().block_size)
    first = hash_function(padding + message + length.to_bytes(2, "big") + b"\0" + tag).digest()
    output, block, index = b"", bytes(len(first)), 1
    while len(output) < length:
        mixed = bytes(a ^ b for a, b in zip(first, block, strict=True))
        block = hash_function(mixed + bytes([index]) + tag).digest()
        output, index = output + block, index + 1
    return output[:length]


def _hash_to_field(group, tag, message):
    hash_function, k = (hashlib.sha512, 192) if group.curve.wide else (hashlib.sha256, 128)
    size, degree = (group.curve.p.bit_length() + k + 7) // 8, group.field.degree
    data = _expand_message_xmd(hash_function, message, tag, 2 * degree * size)
    numbers = [int.from_bytes(data[i : i + size], "big") for i in range(0, len(data), size)]
    return group.field(*numbers[:degree]), group.field(*numbers[degree:])


def _first_point(candidates, g, u):
    x = next(x for x in candidates if g(x).is_square())
    y = g(x).sqrt()
    return x, y if y.sgn0() == u.sgn0() else -y


@cache
def _svdw_constants(group):
    g = group.y_squared
    for z in (group.field.of(sign * n) for n in count(1) for sign in (1, -1)):
        slope, middle = (z * z).times(3) + group.a.times(4), -z / z.of(2)
        radicand = -g(z) * slope
        if radicand and radicand.is_square() and (g(z).is_square() or g(middle).is_square()):
            break
    root = radicand.sqrt()
    return z, middle, -root if root.sgn0() else root, g(z).times(-4) / slope


def _shallue_van_de_woestijne(group, u):
    z, middle, root, factor = _svdw_constants(group)
    t = u * u * group.y_squared(z)
    plus, minus = u.of(1) + t, u.of(1) - t
    inverse = (plus * minus).inverse()
    offset = u * minus * inverse * root
    candidates = middle - offset, middle + offset, z + factor * (plus * plus * inverse) ** 2
    return Point(*_first_point(candidates, group.y_squared, u), group.a)


def _simplified_swu(group, u):
    suite = {
        name: [group.field(*(int(c, 16) for c in item.split(","))) for item in text.split(";")]
        for name, text in SUITES[group.name].items()
    }
    z, a, b = suite["Z, A, B"]
    t = z * u * u
    inverse = (t * t + t).inverse()
    first = -b / a * (u.of(1) + inverse) if inverse else b / (z * a)
    x, y = _first_point((first, t * first), lambda x: (x * x + a) * x + b, u)

    def at_x(name):
        total = u.of(0)
        for coefficient in reversed(suite[name]):
            total = total * x + coefficient
        return total

    if not at_x("x_den"):
        return Point()
    return Point(at_x("x_num") / at_x("x_den"), y * at_x("y_num") / at_x("y_den"))


@lru_cache(256)
def hash_to_curve(group, scheme, message, ending=None):
    tag = f"cpabe/1/{scheme}/{group.curve.name}/{ending or group.name}".encode()
    to_curve = _simplified_swu if group.curve.name == "bls12-381" else _shallue_van_de_woestijne
    first, second = (to_curve(group, u) for u in _hash_to_field(group, tag, message))
    return group.clear_cofactor(first + second)
