"""RFC 9380, as its prose describes it, with branches and inversions."""

import hashlib
import itertools

from .curves import add, multiply


def expand_message_xmd(message, tag, size, sha=hashlib.sha256):
    def h(data):
        return sha(data).digest()

    if len(tag) > 255:
        tag = h(b"H2C-OVERSIZE-DST-" + tag)
    tag += bytes([len(tag)])
    b0 = h(bytes(sha().block_size) + message + size.to_bytes(2, "big") + b"\0" + tag)
    blocks = [h(b0 + b"\1" + tag)]
    while len(b0) * len(blocks) < size:
        mixed = bytes(a ^ b for a, b in zip(b0, blocks[-1], strict=True))
        blocks.append(h(mixed + bytes([len(blocks) + 1]) + tag))
    return b"".join(blocks)[:size]


def hash_to_field(field, message, tag, security=128):
    size = -(-(field.p.bit_length() + security) // 8)
    sha = {128: hashlib.sha256, 192: hashlib.sha512}[security]
    uniform = expand_message_xmd(message, tag, 2 * field.degree * size, sha)
    numbers = [int.from_bytes(uniform[i : i + size], "big") for i in range(0, len(uniform), size)]
    return field(*numbers[: field.degree]), field(*numbers[field.degree :])


def first_on_curve(candidates, g, u):
    x = next(x for x in candidates if g(x).is_square())
    y = g(x).sqrt()
    return x, y if y.sgn0() == u.sgn0() else -y


def sswu(field, suite):
    """The map for a suite's published constants."""

    def number(value):
        return field(*value) if isinstance(value, list) else field(value)

    a, b, z = (number(suite[name]) for name in ("A_prime", "B_prime", "Z"))

    def to_curve(u):
        t = z * z * u**4 + z * u * u
        x1 = b / (z * a) if t == 0 else -b / a * (t.inverse() + 1)
        x, y = first_on_curve([x1, z * u * u * x1], lambda x: x**3 + a * x + b, u)

        def at(name):
            return sum((number(c) * x**i for i, c in enumerate(suite[name])), field(0))

        return at("x_num") / at("x_den"), y * at("y_num") / at("y_den")

    return to_curve


def svdw(group):
    g, a = group.y_squared, group.field.curve_a
    for z in (group.field(n * sign) for n in itertools.count(1) for sign in (1, -1)):
        rise = z * z * 3 + 4 * a
        h = -rise / (g(z) * 4)
        if h != 0 and h.is_square() and (g(z).is_square() or g(-z / 2).is_square()):
            break
    root = (-g(z) * rise).sqrt()
    root = -root if root.sgn0() else root

    def to_curve(u):
        plus, minus = u * u * g(z) + 1, -u * u * g(z) + 1
        inverse = (plus * minus).inverse()
        step = u * minus * inverse * root
        third = z - g(z) * 4 / rise * (plus * plus * inverse) ** 2
        return first_on_curve([-z / 2 - step, -z / 2 + step, third], g, u)

    return to_curve


def hash_to_group(group, to_curve, message, tag, security):
    u0, u1 = hash_to_field(group.field, message, tag, security)
    return multiply(add(to_curve(u0), to_curve(u1)), group.h_eff)
