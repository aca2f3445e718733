"""A finite field as polynomials over the integers modulo p and modulo one monic polynomial."""

import functools


def remembered(function):
    """The tests ask the same of every backend. An element is known by its field and its text."""
    results = {}

    @functools.wraps(function)
    def lookup(first, *others):
        element = first[0] if isinstance(first, tuple) else first
        key = getattr(element, "field", None), repr(first), others
        if key not in results:
            results[key] = function(first, *others)
        return results[key]

    return lookup


class Field:
    def __init__(self, p, modulus):
        """`modulus` lists the lower coefficients of the monic polynomial, lowest first."""
        self.p, self.modulus, self.degree = p, modulus, len(modulus)
        self.order = p**self.degree
        self.curve_a = 0  # of y^2 = x^3 + a x + b, for points with their coordinates here

    def __call__(self, *coefficients):
        remainder = list(coefficients) + [0] * self.degree
        for i in reversed(range(self.degree, len(coefficients))):
            for j, m in enumerate(self.modulus):
                if m:
                    remainder[i - self.degree + j] -= remainder[i] * m
        return Element(self, [c % self.p for c in remainder[: self.degree]])

    def multiply(self, a, b):
        product = [0] * (2 * self.degree - 1)
        for j, y in enumerate(b):
            if y:
                for i, x in enumerate(a):
                    product[i + j] += x * y
        return self(*product)

    def random(self, rng):
        return self(*(rng.randrange(self.p) for _ in range(self.degree)))


class Quartic(Field):
    """With v^4 - 2 v^2 + 2 = 0 and u = v^2 - 1, but in the basis 1, u, v, u v."""

    def __init__(self, p):
        super().__init__(p, [2, 0, -2, 0])
        self.in_powers = Field(p, self.modulus)

    def multiply(self, a, b):
        powers = ([x[0] - x[1], x[2] - x[3], x[1], x[3]] for x in (a, b))
        c = self.in_powers.multiply(*powers).c
        return self(c[0] + c[2], c[2], c[1] + c[3], c[3])


class Quadratic(Field):
    """Pairs c0 + c1 w over another field, with w^2 = xi."""

    def __init__(self, xi):
        super().__init__(xi.field.p, [0] * 2 * xi.field.degree)
        self.xi = xi

    def multiply(self, a, b):
        base, half = self.xi.field, self.degree // 2
        (a0, a1), (b0, b1) = ((base(*x[:half]), base(*x[half:])) for x in (a, b))
        return self(*(a0 * b0 + a1 * b1 * self.xi).c, *(a0 * b1 + a1 * b0).c)


class Element:
    def __init__(self, field, coefficients):
        self.field, self.c = field, coefficients

    def __repr__(self):
        return repr([hex(c) for c in self.c])

    def like(self, other):
        return self.field(other) if isinstance(other, int) else other

    def __eq__(self, other):
        return self.c == self.like(other).c

    def __add__(self, other):
        pairs = zip(self.c, self.like(other).c, strict=True)
        return Element(self.field, [(a + b) % self.field.p for a, b in pairs])

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __mul__(self, other):
        if isinstance(other, int):
            return Element(self.field, [c * other % self.field.p for c in self.c])
        return self.field.multiply(self.c, other.c)

    def __truediv__(self, other):
        return self * self.like(other).inverse()

    @remembered
    def __pow__(self, exponent):
        result, square = self.field(1), self if exponent >= 0 else self.inverse()
        for i in range(abs(exponent).bit_length()):
            if abs(exponent) >> i & 1:
                result *= square
            square *= square
        return result

    def inverse(self):
        """Solves self * x = 1 as a linear system. Zero gives zero."""
        n, p = self.field.degree, self.field.p
        if self == 0:
            return self
        if n == 1:
            return self.field(pow(self.c[0], -1, p))
        columns = [(self * self.field(*[0] * j, 1)).c for j in range(n)]
        rows = [[column[i] for column in columns] + [int(i == 0)] for i in range(n)]
        for i in range(n):
            rows[i:] = sorted(rows[i:], key=lambda row: row[i] == 0)
            scale = pow(rows[i][i], -1, p)
            pivot = [entry * scale % p for entry in rows[i]]
            rows = [[(a - row[i] * b) % p for a, b in zip(row, pivot, strict=True)] for row in rows]
            rows[i] = pivot
        return self.field(*(row[n] for row in rows))

    def is_square(self):
        return self == 0 or self ** ((self.field.order - 1) // 2) == 1

    @remembered
    def sqrt(self):
        """One of the roots, by Cipolla's method; None if there is none."""
        if self == 0 or not self.is_square():
            return self if self == 0 else None
        t = self.field(*[1] * self.field.degree)
        while (t * t - self).is_square():
            t += 1
        d = t * t - self
        a, b = self.field(1), self.field(0)
        for bit in bin((self.field.order + 1) // 2)[2:]:
            a, b = a * a + b * b * d, a * b * 2
            if bit == "1":
                a, b = a * t + b * d, a + b * t
        return a

    def sgn0(self):
        return next((c & 1 for c in self.c if c != 0), 0)
