"""The pairings, with the Miller loop on the twist.

Vertical lines and factors in proper subfields are left out: the final exponent removes them.
"""


def _quadratic_line(curve, s, slope, p):
    """P is taken to the twist: to (x w^2, y w^3) for the ate pairing, to (-x, w y) for Tate's."""
    xi = curve.target.xi
    x, y = slope.of(xi * p.x.c[0]), slope.of(p.y.c[0] * (xi if curve.z else 1))
    return curve.target.join([slope * (s.x - x) - s.y, y])


def _line(curve, s, t, p):
    """l(S, T) at P, and S + T."""
    slope = s.slope(t)
    if curve.twist == "quadratic":
        return _quadratic_line(curve, s, slope, p), s.add_along(t, slope)
    terms = slope.of(p.y.c[0]), slope.times(-p.x.c[0]), slope * s.x - s.y
    powers = (0, 1, 3) if curve.twist == "D" else (3, 2, 0)
    return curve.target.join(dict(zip(powers, terms, strict=True))), s.add_along(t, slope)


def _miller_function(curve, n, p, q):
    """f(n) and [n]Q."""
    value, t, size = curve.target.of(1), q, abs(n)
    for i in reversed(range(1, (3 * size).bit_length() - 1)):
        line, t = _line(curve, t, t, p)
        value = value * value * line
        # The non-adjacent form: the seeds are sparse only with signed digits.
        if digit := (3 * size >> i & 1) - (size >> i & 1):
            line, t = _line(curve, t, q if digit == 1 else -q, p)
            value *= line
    return (value, t) if n > 0 else (value.mirror(), -t)


def _miller_value(curve, p, q):
    if not curve.z:
        # f(r) is f(r - 1) times a vertical line.
        return _miller_function(curve, curve.r - 1, p, q)[0]
    if curve.name.startswith("bn"):
        value, t = _miller_function(curve, 6 * curve.z + 2, p, q)
        first, t = _line(curve, t, curve.psi(q), p)
        second, _ = _line(curve, t, -curve.psi(curve.psi(q)), p)
        return value * first * second
    value, t = _miller_function(curve, curve.z, p, q)
    if curve.name.startswith("kss18"):
        three, triple = _miller_function(curve, 3, p, q)
        line, _ = _line(curve, t, curve.psi(triple), p)
        return value * three.frobenius() * line
    return value


def pairing_product(curve, pairs):
    value = curve.target.of(1)
    for p, q in pairs:
        if p and q:
            value *= _miller_value(curve, p, q)
    value = value.mirror() / value
    if curve.twist == "quadratic":
        return value ** ((curve.q + 1) // curve.r)
    # q^6 - 1 = (q^3 - 1)(q + 1)(q^2 - q + 1)
    degree = curve.target.base.degree
    value *= value.orbit(degree + 1)[-1]
    order = curve.p ** (2 * degree) - curve.p**degree + 1
    return value.long_power(curve.m * (order // curve.r) % order)
