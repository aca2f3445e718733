"""What is known about the unknowns in one case of a proof, and the bounds that follow from it.

An unknown is an input, or the quotient floor(numerator / 2^bits) of a polynomial in earlier
unknowns. So every carry and every upper word is named exactly, and nothing is approximated until a
bound is asked for.
"""

from fractions import Fraction
from functools import reduce
from heapq import nlargest
from operator import or_
from typing import NamedTuple

from prove.polynomial import PRODUCT, Polynomial

# How many ways to combine a polynomial with an assumption are tried. Any way gives a true bound.
MULTIPLIERS_TRIED = 3


class Unknown(NamedTuple):
    least: int
    most: int
    numerator: Polynomial | None = None
    bits: int = 0
    name: object = None  # Of an input.


class Facts:
    def __init__(self):
        self.unknowns = [Unknown(1, 1)]  # The first stands for the constant term.
        self.identities = []  # Polynomials that are zero, whether assumed or proved to be.
        self._flat_assumptions = []
        self._quotients = {}

    def copy(self):
        twin = Facts()
        vars(twin).update({name: value.copy() for name, value in vars(self).items()})
        return twin

    def new_unknown(self, *description, name=None):
        self.unknowns.append(Unknown(*description, name=name))
        assert len(self.unknowns) < PRODUCT
        return Polynomial.unknown(len(self.unknowns) - 1)

    def assume_zero(self, polynomial):
        self._flat_assumptions.append(self._flatten(polynomial)[0])

    def quotient(self, numerator, bits, least, most):
        """floor(numerator / 2^bits), which the caller knows to lie from `least` to `most`.

        Numerators that are congruent share one unknown. That is how the proof sees that a round of
        Montgomery's reduction clears its lowest limb, and what the limb carries.
        """
        residues = numerator.residues(bits)
        any_bits = reduce(or_, (c for monomial, c in residues.items() if monomial), 0)
        if any_bits == 0:
            return numerator.floor_each(bits)
        if zeros := (any_bits & -any_bits).bit_length() - 1:
            return self.quotient(numerator.floor_each(zeros), bits - zeros, least, most)
        key = bits, frozenset(residues.items())
        if key in self._quotients:
            return self._by_earlier(key, numerator)
        # floor(x / d) = -1 - floor((-1 - x) / d).
        complement = numerator * -1 - 1
        other_key = bits, frozenset(complement.residues(bits).items())
        if other_key in self._quotients:
            return self._by_earlier(other_key, complement) * -1 - 1
        self._quotients[key] = len(self.unknowns)
        return self.new_unknown(least, most, numerator, bits)

    def _by_earlier(self, key, numerator):
        index = self._quotients[key]
        earlier = self.unknowns[index]
        return (numerator - earlier.numerator).floor_each(earlier.bits) + Polynomial.unknown(index)

    def rewritings(self, polynomial):
        """Yields the polynomial, and then equal ones in which identities have removed quotients."""
        yield polynomial
        for zero in sorted(self.identities, key=self._latest_quotient, reverse=True):
            if index := self._latest_quotient(zero):
                polynomial -= polynomial.factor_of(index) * zero / zero.terms[index]
                yield polynomial

    def range_of(self, polynomial, assumptions=1):
        """Bounds on a polynomial with integer coefficients, from that many assumptions at a time.

        They cross only if no input falls in this case.
        """
        flat, scale = self._flatten(polynomial)
        least, most = self._range_of_flat(flat, assumptions)
        return -(-least >> scale), most >> scale

    def _range_of_flat(self, flat, assumptions):
        least, most = self._interval(flat)
        for zero in self._flat_assumptions if assumptions else ():
            for multiplier in self._multipliers(flat, zero):
                times = multiplier.denominator
                combined = (flat * times).plus(zero, -multiplier.numerator)
                low, high = self._range_of_flat(combined, assumptions - 1)
                least, most = max(least, -(-low // times)), min(most, high // times)
        return least, most

    def _multipliers(self, flat, zero):
        """The multiples of `zero` that cancel the terms of `flat` that vary the most."""

        def spread(monomial):
            least, most = self._monomial_range(monomial)
            return abs(flat.terms[monomial]) * (most - least)

        shared = (flat.terms.keys() & zero.terms.keys()) - {0}
        widest = nlargest(MULTIPLIERS_TRIED, sorted(shared), spread)
        return {Fraction(flat.terms[monomial], zero.terms[monomial]) for monomial in widest}

    def _latest_quotient(self, polynomial):
        """The last quotient that is a term by itself, or 0."""
        linear = (m for m in polynomial.terms if 0 < m < PRODUCT and self.unknowns[m].bits)
        return max(linear, default=0)

    def _flatten(self, polynomial):
        """2^scale times the polynomial, with each quotient as (numerator - remainder) / 2^bits.

        The carries of a chain then cancel, which leaves a statement about whole numbers. The
        monomial -i is the remainder of quotient i.
        """
        scale = 0
        while index := self._latest_quotient(polynomial):
            _, _, numerator, bits, _ = self.unknowns[index]
            if polynomial.terms[index] % (1 << bits):
                polynomial, scale = polynomial * (1 << bits), scale + bits
            zero = numerator + Polynomial({-index: -1, index: -1 << bits})
            polynomial = polynomial.plus(zero, polynomial.terms[index] >> bits)
        return polynomial, scale

    def _monomial_range(self, monomial):
        if monomial < 0:
            return 0, (1 << self.unknowns[-monomial].bits) - 1
        first, second = self.unknowns[monomial // PRODUCT], self.unknowns[monomial % PRODUCT]
        corners = [x * y for x in first[:2] for y in second[:2]]
        return min(corners), max(corners)

    def _interval(self, flat):
        """Bounds each term apart, except that x^2 goes together with x."""
        terms = flat.terms.copy()
        ranges = []
        for monomial in flat.terms:
            index = monomial % PRODUCT
            if monomial >= PRODUCT and monomial // PRODUCT == index:
                a, b = terms.pop(monomial), terms.pop(index, 0)
                least, most = self.unknowns[index][:2]
                vertex = -b // (2 * a)
                points = [x for x in (vertex, vertex + 1) if least < x < most] + [least, most]
                ranges.append([a * x * x + b * x for x in points])
        ranges += ([c * end for end in self._monomial_range(m)] for m, c in terms.items())
        return sum(map(min, ranges)), sum(map(max, ranges))
