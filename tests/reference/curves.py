"""Affine points, None at infinity, and the optimal ate pairing by its definition."""

from math import isqrt

from .fields import Field


def slope(p, q):
    """Of the line through two points of y^2 = x^3 + b; None if it is vertical."""
    if p[0] != q[0]:
        return (q[1] - p[1]) / (q[0] - p[0])
    return p[0] * p[0] * 3 / (p[1] * 2) if p[1] == q[1] and p[1] != 0 else None


def negate(p):
    return p and (p[0], -p[1])


def add(p, q):
    if p is None or q is None:
        return q if p is None else p
    m = slope(p, q)
    if m is None:
        return None
    x = m * m - p[0] - q[0]
    return x, m * (p[0] - x) - p[1]


def multiply(p, k):
    result, p = None, p if k >= 0 else negate(p)
    for i in range(abs(k).bit_length()):
        if abs(k) >> i & 1:
            result = add(result, p)
        p = add(p, p)
    return result


class Group:
    """The curve y^2 = x^3 + b that holds G1 or G2."""

    def __init__(self, b, order):
        self.field, self.b, self.order = b.field, b, order

    def random_point(self, rng):
        while True:
            x = self.field.random(rng)
            if (y := (x * x * x + self.b).sqrt()) is not None:
                return x, y


class Curve:
    """Embedding degree 12. With u^2 = -1 and w^6 = 1 + u, w is a root of w^12 - 2 w^6 + 2."""

    def __init__(self, x, p, r, b, twist, pairing_power):
        self.x, self.p, self.r, self.pairing_power = x, p, r, pairing_power
        self.fp, self.fq = Field(p, [0]), Field(p, [1, 0])
        self.fk = Field(p, [2, 0, 0, 0, 0, 0, -2, 0, 0, 0, 0, 0])
        self.w = self.fk(0, 1)
        self.untwist_by = self.w if twist == "D" else self.w.inverse()
        trace = self.trace()
        self.g1 = Group(self.fp(b), p + 1 - trace)
        t2 = trace * trace - 2 * p
        f = isqrt((4 * p * p - t2 * t2) // 3)
        (order,) = (n for s in (1, -1) if (n := p * p + 1 - (t2 + 3 * s * f) // 2) % r == 0)
        self.g2 = Group(self.fq(1, 1) ** (-1 if twist == "D" else 1) * b, order)

    def embed(self, a):
        return self.fk(a.c[0]) + (self.w**6 - 1) * (a.c[1] if len(a.c) == 2 else 0)

    def from_tower(self, coefficients):
        """Index 6 i + 2 j + k holds the coefficient of w^i v^j u^k, where v = w^2."""
        total = self.fk(0)
        for n in range(6):
            total += self.embed(self.fq(*coefficients[2 * n : 2 * n + 2])) * self.w ** (
                n // 3 + n % 3 * 2
            )
        return total

    def to_tower(self, a):
        powers = (n // 3 + n % 3 * 2 for n in range(6))
        return [c % self.p for i in powers for c in (a.c[i] + a.c[i + 6], a.c[i + 6])]

    def miller(self, n, q, p):
        """f_(n, q)(p) and [n]q. Vertical lines are left out: the final power kills them."""
        f, t = self.fk(1), q
        for bit in bin(abs(n))[3:]:
            f, t = f * f * line(t, t, p), add(t, t)
            if bit == "1":
                f, t = f * line(t, q, p), add(t, q)
        return (f, t) if n > 0 else (f.inverse(), negate(t))

    def exact_pairing(self, p, q):
        p = self.embed(p[0]), self.embed(p[1])
        q = self.embed(q[0]) * self.untwist_by**2, self.embed(q[1]) * self.untwist_by**3
        return self.ate(q, p) ** ((self.p**12 - 1) // self.r)

    def pairing(self, p, q):
        """The power of it that the format fixes."""
        return self.exact_pairing(p, q) ** self.pairing_power


def line(a, b, p):
    return p[1] - a[1] - slope(a, b) * (p[0] - a[0])


class Bls12(Curve):
    def __init__(self, x, b, twist):
        r = x**4 - x**2 + 1
        super().__init__(x, (x - 1) ** 2 * r // 3 + x, r, b, twist, 3)
        self.g1.h_eff = 1 - x
        self.g2.h_eff = self.g2.order // r * 3 * (x * x - 1)

    def trace(self):
        return self.x + 1

    def ate(self, q, p):
        return self.miller(self.x, q, p)[0]


class Bn(Curve):
    def __init__(self, x, b, twist):
        p = 36 * x**4 + 36 * x**3 + 24 * x**2 + 6 * x + 1
        r = 36 * x**4 + 36 * x**3 + 18 * x**2 + 6 * x + 1
        super().__init__(x, p, r, b, twist, 2 * x * (6 * x * x + 3 * x + 1))
        self.g1.h_eff = 1
        # The multiple of the cofactor that acts on G2 as x + 3 x p + x p^2 + p^3 does.
        cofactor = self.g2.order // r
        self.g2.h_eff = cofactor * ((x + 3 * x * p + x * p**2 + p**3) * pow(cofactor, -1, r) % r)

    def trace(self):
        return 6 * self.x**2 + 1

    def ate(self, q, p):
        f, t = self.miller(6 * self.x + 2, q, p)
        q1 = q[0] ** self.p, q[1] ** self.p
        q2 = q1[0] ** self.p, -(q1[1] ** self.p)
        return f * line(t, q1, p) * line(add(t, q1), q2, p)


CURVES = {
    "bls12-381": Bls12(-0xD201000000010000, 4, "M"),
    "bn254": Bn(-(2**62 + 2**55 + 1), 2, "D"),
}
