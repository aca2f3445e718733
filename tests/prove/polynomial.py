"""Polynomials of degree two at most, in unknowns that are numbered from 1."""

from fractions import Fraction

from prove import UnprovedError

# A monomial is an integer, because that is the fastest key of a dictionary: 0 for the constant
# term, i for an unknown, and i PRODUCT + j for the product of two, with i <= j.
PRODUCT = 1 << 24


class Polynomial:
    """`terms` maps monomials to coefficients that are not zero, and is never changed."""

    __slots__ = ("terms",)

    def __init__(self, terms):
        self.terms = terms

    @staticmethod
    def constant(value):
        return Polynomial({0: value} if value else {})

    @staticmethod
    def unknown(index):
        return Polynomial({index: 1})

    def is_constant(self):
        return len(self.terms) <= (0 in self.terms)

    def plus(self, other, factor):
        """self + factor other."""
        terms = self.terms.copy()
        for monomial, coefficient in other.terms.items():
            if total := terms.get(monomial, 0) + factor * coefficient:
                terms[monomial] = total
            else:
                terms.pop(monomial, None)
        return Polynomial(terms)

    def __add__(self, other):
        if isinstance(other, int):
            other = Polynomial.constant(other)
        longer, shorter = (self, other) if len(self.terms) > len(other.terms) else (other, self)
        return longer.plus(shorter, 1)

    def __sub__(self, other):
        return self + -other if isinstance(other, int) else self.plus(other, -1)

    def __mul__(self, other):
        if not isinstance(other, Polynomial):
            return Polynomial({m: c * other for m, c in self.terms.items()} if other else {})
        if other.is_constant():
            return self * other.terms.get(0, 0)
        if self.is_constant():
            return other * self.terms.get(0, 0)
        if max(self.terms) >= PRODUCT or max(other.terms) >= PRODUCT:
            raise UnprovedError("a product has a degree above two")
        terms = {}
        for i, first in self.terms.items():
            for j, second in other.terms.items():
                monomial = i * PRODUCT + j if i <= j else j * PRODUCT + i
                terms[monomial] = terms.get(monomial, 0) + first * second
        return Polynomial({m: c for m, c in terms.items() if c})

    def __truediv__(self, divisor):
        return self * Fraction(1, divisor)

    def factor_of(self, index):
        """What that unknown is multiplied by, in the terms that have it."""
        pairs = ((divmod(m, PRODUCT), c) for m, c in self.terms.items())
        return Polynomial({i + j - index: c for (i, j), c in pairs if index in (i, j)})

    def is_multiple_of(self, modulus):
        """Whether each coefficient is. A fraction is if its numerator is, in lowest terms."""
        if modulus == 0:
            return not self.terms
        return all(c.numerator % modulus == 0 for c in self.terms.values())

    def floor_each(self, bits):
        """Divides each coefficient by 2^bits, rounding down."""
        return Polynomial({m: shifted for m, c in self.terms.items() if (shifted := c >> bits)})

    def residues(self, bits):
        """The terms modulo 2^bits."""
        mask = (1 << bits) - 1
        return {m: residue for m, c in self.terms.items() if (residue := c & mask)}

    def at(self, values):
        """The value at a point. values[0] must be 1."""
        return sum(c * values[m // PRODUCT] * values[m % PRODUCT] for m, c in self.terms.items())
