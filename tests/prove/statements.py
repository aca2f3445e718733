"""What each kernel must compute. Every backend is held to these statements.

A statement reads: for all operands below their bounds, the result is below its own bound, and is
congruent to the formula. Division is in the integers modulo p, and R is the Montgomery radix.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

EXACTLY = 0  # As a modulus: numbers are congruent modulo zero only if they are equal.
MOST_DOT_TERMS = 6


@dataclass(frozen=True)
class Operand:
    """One number, or several in a row, each of `count` digits of `bits` bits, lowest first."""

    below: int
    bits: int
    count: int
    numbers: int = 1

    @property
    def digits(self):
        return self.count * self.numbers

    def digits_of(self, number):
        return [(number >> self.bits * i) % (1 << self.bits) for i in range(self.count)]


@dataclass(frozen=True)
class Statement:
    result: Operand
    operands: list[Operand]
    formula: Callable
    modulus: int
    in_place: bool = True  # The result may overwrite any operands of its own size.

    def aliasings(self):
        """Each set of operands that may be at the result's address.

        Operands that share an address only with each other need no case of their own, because no
        kernel writes to them or compares addresses.
        """
        fitting = [i for i, each in enumerate(self.operands) if each.digits == self.result.digits]
        most = len(fitting) if self.in_place else 0
        return [chosen for size in range(most + 1) for chosen in combinations(fitting, size)]

    def expected(self, operands):
        """The formula's numbers, from a list of numbers for each operand."""
        value = self.formula(*(Pair(*each) if len(each) == 2 else each[0] for each in operands))
        return [value.c0, value.c1] if isinstance(value, Pair) else [value]


@dataclass(frozen=True)
class Pair:
    """c0 + c1 u, where u^2 = -1."""

    c0: object
    c1: object

    def __add__(self, other):
        return Pair(self.c0 + other.c0, self.c1 + other.c1)

    def __sub__(self, other):
        return Pair(self.c0 - other.c0, self.c1 - other.c1)

    def __mul__(self, other):
        return Pair(
            self.c0 * other.c0 - self.c1 * other.c1, self.c0 * other.c1 + self.c1 * other.c0
        )

    def __rmul__(self, factor):
        return Pair(self.c0 * factor, self.c1 * factor)

    def __truediv__(self, divisor):
        return Pair(self.c0 / divisor, self.c1 / divisor)


XI = Pair(1, 1)


def two(operand):
    return replace(operand, numbers=2)


def table_statements(p, bits, count):
    """The table of engine/field/kernels.hpp, but for square_repeatedly."""
    R = 1 << bits * count
    fp, wide = Operand(p, bits, count), Operand(p * R, bits, 2 * count)
    fp2, wide2 = two(fp), two(wide)
    return {
        "add": Statement(fp, [fp, fp], lambda a, b: a + b, p),
        "sub": Statement(fp, [fp, fp], lambda a, b: a - b, p),
        "half": Statement(fp, [fp], lambda a: a / 2, p),
        "mul": Statement(fp, [fp, fp], lambda a, b: a * b / R, p),
        "square": Statement(fp, [fp], lambda a: a * a / R, p),
        "mul_wide": Statement(wide, [fp, fp], lambda a, b: a * b, EXACTLY),
        "square_wide": Statement(wide, [fp], lambda a: a * a, EXACTLY),
        "reduce": Statement(fp, [wide], lambda a: a / R, p),
        "wide_add": Statement(wide, [wide, wide], lambda a, b: a + b, p * R),
        "wide_sub": Statement(wide, [wide, wide], lambda a, b: a - b, p * R),
        "fp2_add": Statement(fp2, [fp2, fp2], lambda a, b: a + b, p),
        "fp2_sub": Statement(fp2, [fp2, fp2], lambda a, b: a - b, p),
        "fp2_triple_minus": Statement(fp2, [fp2, fp2], lambda a, b: 3 * a - 2 * b, p),
        "fp2_triple_plus": Statement(fp2, [fp2, fp2], lambda a, b: 3 * a + 2 * b, p),
        "fp2_times_xi": Statement(fp2, [fp2], lambda a: a * XI, p, in_place=False),
        "fp2_mul": Statement(fp2, [fp2, fp2], lambda a, b: a * b / R, p),
        "fp2_square": Statement(fp2, [fp2], lambda a: a * a / R, p),
        "fp2_mul_wide": Statement(wide2, [fp2, fp2], lambda a, b: a * b, p),
        "fp2_square_wide": Statement(wide2, [fp2], lambda a: a * a, p),
        "fp2_reduce": Statement(fp2, [wide2], lambda a: a / R, p),
        "fp2_wide_add": Statement(wide2, [wide2, wide2], lambda a, b: a + b, p * R),
        "fp2_wide_sub": Statement(wide2, [wide2, wide2], lambda a, b: a - b, p * R),
        "fp2_wide_times_xi": Statement(wide2, [wide2], lambda a: a * XI, p * R, in_place=False),
        "mul_two": Statement(fp2, [fp] * 4, lambda a, b, c, d: Pair(a * b, c * d) / R, p),
        "mul_two_wide": Statement(wide2, [fp] * 4, lambda a, b, c, d: Pair(a * b, c * d), EXACTLY),
    }


def squaring_loop_statements(p, words):
    """square_repeatedly on x86-64 is `step` as often as it is told, and then `end`."""
    R = 1 << 64 * words
    fp, loose = Operand(p, 64, words), Operand(2 * p, 64, words)
    return {
        "step": Statement(loose, [loose], lambda a: a * a / R, p),
        "end": Statement(fp, [loose], lambda a: a, p),
    }


def aarch64_statements(p, words):
    """The table's, and what engine/field/composition.hpp and neon/ ask of their parts."""
    R = 1 << 64 * words
    fp, loose = Operand(p, 64, words), Operand(2 * p, 64, words)
    wide, any_wide = Operand(p * R, 64, 2 * words), Operand(R * R, 64, 2 * words)
    return table_statements(p, 64, words) | {
        "mul_wide": Statement(wide, [loose, loose], lambda a, b: a * b, EXACTLY),
        "square_wide": Statement(wide, [loose], lambda a: a * a, EXACTLY),
        "reduce_once": Statement(fp, [loose], lambda a: a, p),
        "plain_add": Statement(loose, [fp, fp], lambda a, b: a + b, EXACTLY),
        "plain_wide_sub": Statement(any_wide, [any_wide, any_wide], lambda a, b: a - b, R * R),
    }


def dot_terms(count):
    """Numbers the terms of the sum of this length, after those of all shorter sums."""
    return range(sum(range(count)), sum(range(count + 1)))


def has_xi(term):
    """Whether the proofs take this term's second factor from xi b, the upper half of its pool."""
    return term // 8 % 2 == 1


def lane_statements(p, vectors, words):
    """The table's, and the rest of LaneKernels in engine/field/lanes.hpp, for each lane."""
    R, word_R = 1 << 52 * vectors, 1 << 64 * words
    fp, in_words = Operand(p, 52, vectors), Operand(p, 64, words)
    loose = Operand(2 * p, 52, vectors)

    def dot(*factors):
        pairs = zip(dot_terms(len(factors) // 2), factors[::2], factors[1::2], strict=True)
        products = [a * (b * XI if has_xi(term) else b) for term, a, b in pairs]
        return sum(products[1:], products[0]) / R

    return table_statements(p, 52, vectors) | {
        "from_words": Statement(fp, [in_words], lambda a: a * R / word_R, p, in_place=False),
        "to_words": Statement(in_words, [fp], lambda a: a * word_R / R, p, in_place=False),
        "square_loosely": Statement(loose, [loose], lambda a: a * a / R, p),
        "reduce_once": Statement(fp, [loose], lambda a: a, p),
        **{
            f"fp2_dot/{terms}": Statement(two(fp), [two(fp)] * 2 * terms, dot, p, in_place=False)
            for terms in range(1, MOST_DOT_TERMS + 1)
        },
    }


def digit_statements(p, bits, count):
    """engine/field/digits.hpp: a wide value is a reduced element, and a spare limb is zero."""
    fp = Operand(p, bits, count + count % 2)
    table = {
        name: replace(
            statement,
            result=replace(fp, numbers=statement.result.numbers),
            operands=[replace(fp, numbers=each.numbers) for each in statement.operands],
        )
        for name, statement in table_statements(p, bits, count).items()
    }
    for name in table:
        if "wide" in name:
            table[name] = table[name.replace("_wide", "").replace("wide_", "")]
    return table | {
        "reduce": Statement(fp, [fp], lambda a: a, EXACTLY),
        "fp2_reduce": Statement(two(fp), [two(fp)], lambda a: a, EXACTLY),
    }
