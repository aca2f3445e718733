"""Affine points, None at infinity, and the pairings by their definitions."""

from math import isqrt

from .fields import Field, Quadratic, Quartic, remembered


def slope(p, q):
    """Of the line through two points of a curve; None if it is vertical."""
    if p[0] != q[0]:
        return (q[1] - p[1]) / (q[0] - p[0])
    if p[1] != q[1] or p[1] == 0:
        return None
    return (p[0] * p[0] * 3 + p[0].field.curve_a) / (p[1] * 2)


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


@remembered
def double(p):
    return add(p, p)


@remembered
def multiply(p, k):
    result, p = None, p if k >= 0 else negate(p)
    for i in range(abs(k).bit_length()):
        if abs(k) >> i & 1:
            result = add(result, p)
        p = double(p)
    return result


TOWER = [0, 2, 4, 1, 3, 5]


def in_sixth_powers(coefficients):
    return [n for c in coefficients for n in (c, 0, 0, 0, 0, 0)]


class Group:
    """The curve y^2 = x^3 + a x + b that holds G1 or G2."""

    def __init__(self, b, order):
        self.field, self.b, self.order = b.field, b, order

    def y_squared(self, x):
        return x * x * x + x * self.field.curve_a + self.b

    def random_point(self, rng):
        while True:
            x = self.field.random(rng)
            if (y := self.y_squared(x).sqrt()) is not None:
                return x, y

    def small_order_points(self, r, rng):
        """One of each prime order below 20,000 that the curve has."""
        cofactor = self.order // r
        for prime in range(2, 20_000):
            if cofactor % prime != 0:
                continue
            rest = self.order
            while cofactor % prime == 0:
                cofactor, rest = cofactor // prime, rest // prime
            point = None
            while point is None:
                point = multiply(self.random_point(rng), rest)
            while multiply(point, prime) is not None:
                point = multiply(point, prime)
            yield point


class Curve:
    """The target field is Fp[w], where w^6 = xi generates the twist's field Fq."""

    def __init__(self, x, p, r, b, twist, pairing_power, k=12, tower=None):
        self.x, self.p, self.r, self.pairing_power, self.k = x, p, r, pairing_power, k
        self.security = 128 if k == 12 else 192
        self.fp = Field(p, [0])
        # Fq, xi, the lower coefficients of xi's minimal polynomial, and Fq's basis in powers of xi.
        self.fq, xi, minimal, basis = (
            tower
            or {
                12: (Field(p, [1, 0]), [1, 1], [2, -2], [[1], [-1, 1]]),
                18: (Field(p, [-3, 0, 0]), [8, 1], [-515, 192, -24], [[1], [-8, 1], [64, -16, 1]]),
                24: (
                    Quartic(p),
                    [0, 0, 1],
                    [2, 0, -2, 0],
                    [[1], [-1, 0, 1], [0, 1], [0, -1, 0, 1]],
                ),
            }[k]
        )
        self.xi = self.fq(*xi)
        self.fk = Field(p, in_sixth_powers(minimal))
        self.basis = [self.fk(*in_sixth_powers(element)) for element in basis]
        self.w = self.fk(0, 1)
        self.untwist_by = self.w if twist == "D" else self.w.inverse()
        self.g1 = Group(self.fp(b), p + 1 - self.trace())
        traces, q = [2, self.trace()], self.fq.order
        while len(traces) <= self.fq.degree:
            traces.append(traces[1] * traces[-1] - p * traces[-2])
        f = isqrt((4 * q - traces[-1] ** 2) // 3)
        (order,) = (n for s in (1, -1) if (n := q + 1 - (traces[-1] + 3 * s * f) // 2) % r == 0)
        self.g2 = Group(self.xi ** (-1 if twist == "D" else 1) * b, order)

    def multiple_of_g2_cofactor(self, in_powers_of_p):
        """The one that acts on G2 as this polynomial in the Frobenius map does."""
        cofactor = self.g2.order // self.r
        factor = sum(c * self.p**i for i, c in enumerate(in_powers_of_p))
        return cofactor * (factor * pow(cofactor, -1, self.r) % self.r)

    def embed(self, a):
        return sum((element * c for element, c in zip(self.basis, a.c, strict=False)), self.fk(0))

    def from_tower(self, coefficients):
        """Six elements of Fq, for the powers of w in the order of TOWER."""
        size = self.fq.degree
        parts = (self.fq(*coefficients[size * n : size * (n + 1)]) for n in range(6))
        terms = (self.embed(part) * self.w**i for part, i in zip(parts, TOWER, strict=True))
        return sum(terms, self.fk(0))

    def to_tower(self, a):
        parts = (sum((self.xi**j * c for j, c in enumerate(a.c[i::6])), self.fq(0)) for i in TOWER)
        return [c for part in parts for c in part.c]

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
        return self.ate(q, p) ** ((self.p**self.k - 1) // self.r)

    def pairing(self, p, q):
        """The power of it that the format fixes."""
        return self.exact_pairing(p, q) ** self.pairing_power


def line(a, b, p):
    m = slope(a, b)
    return p[0] - a[0] if m is None else p[1] - a[1] - m * (p[0] - a[0])


class Bls(Curve):
    def __init__(self, x, b, twist, k=12):
        r = x ** (k // 3) - x ** (k // 6) + 1
        super().__init__(x, (x - 1) ** 2 * r // 3 + x, r, b, twist, 3, k)
        self.g1.h_eff = 1 - x
        if k == 12:
            self.g2.h_eff = self.g2.order // r * 3 * (x * x - 1)
        else:
            polynomial = [x**4 - x**3 - 1, x**3 - x * x, x * x - x, x - 1, 2]
            self.g2.h_eff = self.multiple_of_g2_cofactor(polynomial)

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
        self.g2.h_eff = self.multiple_of_g2_cofactor([x, 3 * x, x, 1])

    def trace(self):
        return 6 * self.x**2 + 1

    def ate(self, q, p):
        f, t = self.miller(6 * self.x + 2, q, p)
        q1 = q[0] ** self.p, q[1] ** self.p
        q2 = q1[0] ** self.p, -(q1[1] ** self.p)
        return f * line(t, q1, p) * line(add(t, q1), q2, p)


class Kss18(Curve):
    def __init__(self, x, b, twist, u_cubed=None):
        """With `u_cubed`, xi is u."""
        p = x**8 + 5 * x**7 + 7 * x**6 + 37 * x**5 + 188 * x**4 + 259 * x**3 + 343 * x * x
        p, r = (p + 1763 * x + 2401) // 21, (x**6 + 37 * x**3 + 343) // 343
        cubic = u_cubed and [-u_cubed, 0, 0]
        tower = cubic and (Field(p, cubic), [0, 1], cubic, [[1], [0, 1], [0, 0, 1]])
        super().__init__(x, p, r, b, twist, 3 * x * x // 49, 18, tower)
        self.g1.h_eff = self.g1.order // r * 3
        polynomial = [5 * x + 18, x**3 + 3 * x * x + 1, -3 * x * x - 8 * x, 3 * x + 1]
        self.g2.h_eff = self.multiple_of_g2_cofactor([*polynomial, -x * x - 2, x * x + 5 * x])

    def trace(self):
        return (self.x**4 + 16 * self.x + 7) // 7

    def ate(self, q, p):
        (f, xq), (g, three_q) = self.miller(self.x, q, p), self.miller(3, q, p)
        return f * g**self.p * line(xq, (three_q[0] ** self.p, three_q[1] ** self.p), p)


class WithQuadraticTwist(Curve):
    """The target field is Fq[w] / (w^2 - xi), for an integer xi."""

    def __init__(self, x, r, a, b, fq, xi, orders):
        self.x, self.p, self.r, self.k = x, fq.p, r, 2 * fq.degree
        self.pairing_power, self.security = 1, 128
        self.fp, self.fq, self.fk = Field(fq.p, [0]), fq, Quadratic(fq(xi))
        self.fp.curve_a, self.fq.curve_a, self.fk.curve_a = a, a * xi * xi, a
        self.w = self.fk(*[0] * fq.degree, 1)
        self.untwist_by = self.w.inverse()
        self.g1, self.g2 = Group(self.fp(b), orders[0]), Group(fq(b * xi**3), orders[1])
        self.g1.h_eff, self.g2.h_eff = (order // r for order in orders)

    def embed(self, a):
        return self.fk(*a.c)

    def from_tower(self, coefficients):
        return self.fk(*coefficients)

    def to_tower(self, a):
        return a.c


class Mnt6(WithQuadraticTwist):
    def __init__(self, x, a, b):
        p, trace = x * x + 1, x + 1
        orders = p - x, p**3 + 1 + trace**3 - 3 * p * trace
        super().__init__(x, p - x, a, b, Field(p, [-3, 0, 0]), 2, orders)

    def ate(self, q, p):
        return self.miller(self.x, q, p)[0]


class Tate(WithQuadraticTwist):
    def __init__(self, p, r, trace, a, b):
        super().__init__(isqrt(r), r, a, b, Field(p, [0]), -1, (p + 1 - trace, p + 1 + trace))

    def exact_pairing(self, p, q):
        """Walks over Q on the twist, whose a is that of the curve."""
        p, q = (-self.embed(p[0]), self.embed(p[1]) * self.w), tuple(map(self.embed, q))
        return self.miller(self.r, q, p)[0] ** ((self.p**2 - 1) // self.r)


CURVES = {
    "bls12-381": Bls(-0xD201000000010000, 4, "M"),
    "bls12-461": Bls(-0x1FFFFFFBFFFE00000000, 4, "M"),
    "bls24-509": Bls(-0x800000FFFF801, 1, "D", k=24),
    "kss18-638": Kss18(0x12FFFDFDFFFFFFFFFC000, 6, "M"),
    "bn254": Bn(-(2**62 + 2**55 + 1), 2, "D"),
    "kss18-511": Kss18(0x15000000007004210, 2, "D", u_cubed=-2),
    "bls24-637": Bls(0xE000000000058400, 6, "D", k=24),
    "cp-80": Tate(
        p=0x8D5006492B424C09D2FEBE717EE382A57EBE3A352FC383E1AC79F21DDB43706CFB192333A7E9CF644636332E83D90A1E56EFBAE8715AA07883483F8267E80ED3,
        r=2**159 + 2**17 + 1,
        trace=0x17C666113EE993E8ACB114FFD000000000005F19C7D1C7C8CD75DA95AD6169FFA,
        a=-3,
        b=0x609993837367998001C95B87A6BA872135E26906DB4C192D6E038486177A3EDF6C50B9BB20DF881F2BD05842F598F3E037B362DBF89F0A62E5871D41D951BF8E,
    ),
    "mnt-80": Mnt6(-0xD285DA0CFEF02F06F812, -3, 0x77479D33943B5B1F590B54258B72F316B3261D45),
    "type-a": Tate(
        p=0xA7A73868E95FBA886EDEF8CE96E7217E364BB946F5ED839628D1F80010940622A7AFDAF9B049744A459E54DAB7BA5BE92539E8FF9B4F30A3CF6230C28E284D97,
        r=2**159 + 2**107 + 1,
        trace=0,
        a=1,
        b=0,
    ),
}
