"""Fp and the fields Fq of the twists. A field is a class, and `over` binds it to a prime."""

from functools import cache
from itertools import count


def power(base, exponent):
    """For an exponent of at least 1."""
    result = base
    for bit in bin(exponent)[3:]:
        result *= result
        if bit == "1":
            result *= base
    return result


class Element:
    __slots__ = ("c",)

    def __init__(self, *coefficients):
        p = self.p
        self.c = [c % p for c in coefficients]

    @classmethod
    def over(cls, p, **constants):
        return type(cls.__name__, (cls,), {"p": p, "__slots__": (), **constants})

    @classmethod
    def of(cls, *first):
        return cls(*first, *[0] * (cls.degree - len(first)))

    def __eq__(self, other):
        return self.c == other.c

    def __bool__(self):
        return any(self.c)

    def __add__(self, other):
        return type(self)(*map(int.__add__, self.c, other.c))

    def __sub__(self, other):
        return type(self)(*map(int.__sub__, self.c, other.c))

    def __neg__(self):
        return self.times(-1)

    def __truediv__(self, other):
        return self * other.inverse()

    def __pow__(self, exponent):
        return power(self, exponent) if exponent else self.of(1)

    def times(self, integer):
        return type(self)(*[c * integer for c in self.c])

    def inverse(self):
        """inv0 of RFC 9380: zero gives zero."""
        if not self:
            return self
        others = self.conjugates()
        return others.times(pow((self * others).c[0], -1, self.p))

    def is_square(self):
        norm = (self * self.conjugates()).c[0]
        return pow(norm, self.p // 2, self.p) <= 1

    def sgn0(self):
        return next((c & 1 for c in self.c if c), 0)

    def frobenius(self):
        images = _frobenius_of_basis(type(self))
        return sum(map(Element.times, images, self.c), self.of(0))

    def sqrt(self):
        """Tonelli and Shanks, for a square."""
        if not self:
            return self
        odd, order, unity = _two_part(type(self))
        half = self ** (odd // 2)
        root = half * self
        error, one = root * half, self.of(1)
        while error != one:
            steps = next(i for i in range(order) if error ** (1 << i) == one)
            factor = unity ** (1 << (order - steps - 1))
            order, unity = steps, factor * factor
            root, error = root * factor, error * unity
        return root


@cache
def _frobenius_of_basis(field):
    return [field.of(*[0] * i, 1) ** field.p for i in range(field.degree)]


@cache
def _two_part(field):
    size = field.p**field.degree - 1
    order = (size & -size).bit_length() - 1
    candidates = (field(n, *[1] * (field.degree - 1)) for n in count(1))
    nonsquare = next(x for x in candidates if not x.is_square())
    return size >> order, order, nonsquare ** (size >> order)


# `conjugates` is the product of an element's other conjugates: with the element, the norm.


class Fp(Element):
    degree = 1

    def __init__(self, a):
        self.c = [a % self.p]

    def __sub__(self, other):
        return type(self)(self.c[0] - other.c[0])

    def inverse(self):
        return type(self)(pow(self.c[0], -1, self.p)) if self else self

    def __mul__(self, other):
        return type(self)(self.c[0] * other.c[0])

    def conjugates(self):
        return type(self)(1)


class Fp2(Element):
    """u^2 = -1"""

    degree = 2

    def __init__(self, a, b):
        self.c = [a % self.p, b % self.p]

    def __sub__(self, other):
        (a, b), (c, d) = self.c, other.c
        return type(self)(a - c, b - d)

    def __mul__(self, other):
        (a, b), (c, d) = self.c, other.c
        return type(self)(a * c - b * d, a * d + b * c)

    def conjugates(self):
        return type(self)(self.c[0], -self.c[1])


class Fp3(Element):
    """u^3 = cube"""

    degree = 3

    def __mul__(self, other):
        (a, b, c), (d, e, f), n = self.c, other.c, self.cube
        return type(self)(
            a * d + n * (b * f + c * e), a * e + b * d + n * c * f, a * f + b * e + c * d
        )

    def conjugates(self):
        (a, b, c), n = self.c, self.cube
        return type(self)(a * a - n * b * c, n * c * c - a * b, b * b - a * c)


class Fp4(Element):
    """u^2 = -1 and v^2 = 1 + u, with the coefficients of 1, u, v, uv."""

    degree = 4

    def __mul__(self, other):
        (a, b, c, d), (e, f, g, h) = self.c, other.c
        real, imaginary = c * g - d * h, c * h + d * g
        return type(self)(
            a * e - b * f + real - imaginary,
            a * f + b * e + real + imaginary,
            a * g - b * h + c * e - d * f,
            a * h + b * g + c * f + d * e,
        )

    def conjugates(self):
        a, b, c, d = self.c
        mirror = type(self)(a, b, -c, -d)
        real, imaginary, _, _ = (self * mirror).c
        return mirror * self.of(real, -imaginary)
