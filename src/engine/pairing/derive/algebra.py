"""Finite fields and elliptic curves on Python's integers, for deriving constants."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, product
from operator import mul

Product = tuple[int, int, int, int]  # basis[i] basis[j] holds basis[k] this many times


class Field:
    """Fp, or a tower over it. Coefficients come lowest power first and innermost field first."""

    def __init__(self, p: int, products: list[Product] | None = None) -> None:
        self.p, self.products = p, products or [(0, 0, 0, 1)]
        self.degree = 1 + max(i for i, _, _, _ in self.products)
        self.order: int = p**self.degree

    def extend(self, degree: int, *non_residue: int) -> Field:
        """self[t] / (t^degree - non_residue)."""
        products, size = [], self.degree
        for i, j in product(range(degree * size), repeat=2):
            wraps, power = divmod(i // size + j // size, degree)
            inner = self.basis[i % size] * self.basis[j % size] * self(*non_residue) ** wraps
            signed = (min(c, c - self.p, key=abs) for c in inner.coefficients)
            products += [(i, j, power * size + k, c) for k, c in enumerate(signed) if c]
        return Field(self.p, products)

    @cached_property
    def basis(self) -> list[Element]:
        return [self(*[0] * i, 1) for i in range(self.degree)]

    @cached_property
    def frobenius_of_basis(self) -> list[Element]:
        return [element**self.p for element in self.basis]

    def __call__(self, *coefficients: int) -> Element:
        padding = (0,) * (self.degree - len(coefficients))
        return Element(self, tuple(c % self.p for c in coefficients) + padding)

    def samples(self) -> Iterator[Element]:
        """An endless run of elements that lie in no subfield."""
        return (self(n, *[1] * (self.degree - 1)) for n in count(1))


@dataclass(frozen=True)
class Element:
    field: Field
    coefficients: tuple[int, ...]

    def _lift(self, other: Element | int) -> Element:
        return self.field(other) if isinstance(other, int) else other

    def __bool__(self) -> bool:
        return any(self.coefficients)

    def __neg__(self) -> Element:
        return self.field(*(-c for c in self.coefficients))

    def __add__(self, other: Element | int) -> Element:
        pairs = zip(self.coefficients, self._lift(other).coefficients, strict=True)
        return self.field(*(a + b for a, b in pairs))

    def __sub__(self, other: Element | int) -> Element:
        return self + -other

    def __mul__(self, other: Element | int) -> Element:
        a, b = self.coefficients, self._lift(other).coefficients
        sums = [0] * self.field.degree
        for i, j, k, factor in self.field.products:
            sums[k] += a[i] * b[j] * factor
        return self.field(*sums)

    def __truediv__(self, other: Element | int) -> Element:
        return self * self._lift(other).inverse()

    def __pow__(self, exponent: int) -> Element:
        result = self.field(1)
        for bit in bin(exponent)[2:]:
            result = result * result * self if bit == "1" else result * result
        return result

    def frobenius(self) -> Element:
        rows = zip(*(image.coefficients for image in self.field.frobenius_of_basis), strict=True)
        return self.field(*(sum(map(mul, row, self.coefficients)) for row in rows))

    def _other_conjugates(self) -> Element:
        others, conjugate = self.field(1), self
        for _ in range(self.field.degree - 1):
            conjugate = conjugate.frobenius()
            others *= conjugate
        return others

    def norm(self) -> int:
        return (self * self._other_conjugates()).coefficients[0]

    def inverse(self) -> Element:
        others = self._other_conjugates()
        return others * pow((self * others).coefficients[0], -1, self.field.p)

    def is_square(self) -> bool:
        return pow(self.norm(), (self.field.p - 1) // 2, self.field.p) <= 1

    def sign(self) -> int:
        """sgn0 of RFC 9380: the parity of the first coefficient that is not zero."""
        return next((c % 2 for c in self.coefficients if c), 0)

    def sqrt(self) -> Element:
        """The root of sign 0, by Tonelli and Shanks."""
        assert self and self.is_square()
        one, odd, twos = self.field(1), self.field.order - 1, 0
        while odd % 2 == 0:
            odd, twos = odd // 2, twos + 1
        unit = next(z for z in self.field.samples() if not z.is_square()) ** odd
        root, error = self ** ((odd + 1) // 2), self**odd
        for level in range(twos - 1, 0, -1):
            if error ** (1 << (level - 1)) != one:
                root, error = root * unit, error * unit * unit
            unit *= unit
        return -root if root.sign() else root


Point = tuple[Element, Element] | None  # None is the point at infinity


@dataclass(frozen=True)
class Curve:
    """y^2 = x^3 + a x + b."""

    a: Element
    b: Element

    def y_squared(self, x: Element) -> Element:
        return (x * x + self.a) * x + self.b

    def samples(self) -> Iterator[Point]:
        xs = (x for x in self.b.field.samples() if self.y_squared(x).is_square())
        return ((x, self.y_squared(x).sqrt()) for x in xs)

    def add(self, first: Point, second: Point) -> Point:
        if first is None or second is None:
            return first or second
        (x1, y1), (x2, y2) = first, second
        if x1 == x2 and not y1 + y2:
            return None
        slope = (x1 * x1 * 3 + self.a) / (y1 * 2) if x1 == x2 else (y2 - y1) / (x2 - x1)
        x3 = slope * slope - x1 - x2
        return x3, slope * (x1 - x3) - y1

    def multiply(self, point: Point, scalar: int) -> Point:
        if point is not None and scalar < 0:
            point = point[0], -point[1]
        result: Point = None
        for bit in bin(abs(scalar))[2:]:
            result = self.add(result, result)
            if bit == "1":
                result = self.add(result, point)
        return result
