"""The operations of a program, on values that are known as a polynomial and an interval."""

from dataclasses import dataclass, replace

from prove import UnprovedError
from prove.polynomial import Polynomial
from prove.program import MEANINGS, is_mask


class NeedsCaseError(UnprovedError):
    """The operation can be followed only if one of its operands is a constant."""


@dataclass(frozen=True, slots=True)
class Value:
    exactly: Polynomial
    least: int
    most: int
    # How the value was cut from others or joined from them. A shift looks through this, so that
    # the same bits have the same name however they are reached.
    origin: tuple = ("whole",)

    @property
    def known(self):
        return self.least if self.exactly.is_constant() else None


def constant(number):
    return Value(Polynomial.constant(number), number, number)


def value(exactly, least, most, origin=("whole",)):
    """A digit keeps its polynomial even if its interval is a point, so that sums still collapse."""
    if exactly.is_constant():
        return constant(exactly.terms.get(0, 0))
    return Value(exactly, least, most, origin)


def fits_below(small, large):
    """Whether all the bits of one value lie below all those of another."""
    return small.least >= 0 and large.exactly.is_multiple_of(1 << small.most.bit_length())


def add(x, y):
    if 0 in (x.known, y.known):
        return y if x.known == 0 else x
    total = x.exactly + y.exactly
    for small, large in ((x, y), (y, x)):
        if fits_below(small, large):
            most = large.most - large.most % (1 << small.most.bit_length()) + small.most
            return value(total, x.least + y.least, most, ("joined", x, y))
    return value(total, x.least + y.least, x.most + y.most)


def sub(x, y):
    return value(x.exactly - y.exactly, x.least - y.most, x.most - y.least)


def mul(x, y):
    corners = [a * b for a in (x.least, x.most) for b in (y.least, y.most)]
    return value(x.exactly * y.exactly, min(corners), max(corners))


def shl(x, bits):
    return value(x.exactly * (1 << bits), x.least << bits, x.most << bits, ("raised", x, bits))


def shr(facts, x, bits):
    least, most = x.least >> bits, x.most >> bits
    if least == most:
        return constant(least)
    if bits == 0:
        return x
    if x.most - x.least == 1:
        return value(x.exactly + (least - x.least), least, most)
    match x.origin:
        case ("lowered", whole, by):
            exactly = shr(facts, whole, by + bits).exactly
        case ("raised", whole, by) if by <= bits:
            exactly = shr(facts, whole, bits - by).exactly
        case ("low", whole, above, kept):  # Here bits < kept, or the interval would be a point.
            exactly = shr(facts, whole, bits).exactly.plus(above.exactly, -1 << kept - bits)
        case ("joined", first, second):
            exactly = shr(facts, first, bits).exactly + shr(facts, second, bits).exactly
        case _:
            exactly = facts.quotient(x.exactly, bits, least, most)
    return value(exactly, least, most, ("lowered", x, bits))


def low(x, above, bits):
    least = max(0, x.least - (above.most << bits))
    most = min((1 << bits) - 1, x.most - (above.least << bits))
    if above.known == 0:
        return value(x.exactly, least, most, x.origin)
    return value(x.exactly.plus(above.exactly, -1 << bits), least, most, ("low", x, above, bits))


def bit_and(facts, x, y):
    for data, mask in ((x, y.known), (y, x.known)):
        if mask in (0, -1):
            return data if mask else constant(0)
        if mask is not None and is_mask(mask):
            return low(data, shr(facts, data, mask.bit_length()), mask.bit_length())
    raise NeedsCaseError("neither side of an AND is a known mask")


def bit_or(x, y):
    if not (fits_below(x, y) or fits_below(y, x)):
        raise NeedsCaseError("the sides of an OR may overlap")
    return add(x, y)


def bit_xor(x, y):
    if y.known is None or not is_mask(y.known) or x.least < 0 or x.most > y.known:
        raise NeedsCaseError("an XOR is not a complement")
    return sub(y, x)


def choose(condition, unless_zero, if_zero):
    if condition.known is None:
        raise NeedsCaseError("a condition is not known")
    return unless_zero if condition.known else if_zero


def within(x, least, most):
    if x.least < least or x.most > most:
        bits = (most - least).bit_length()
        raise UnprovedError(f"a lane of {bits} bits may overflow: {x.least:#x} to {x.most:#x}")
    return x


def narrowed(x, least, most):
    least, most = max(x.least, least), min(x.most, most)
    return constant(least) if least == most else replace(x, least=least, most=most)


def apply(facts, node, operands):
    operation, _, detail = node
    known = [operand.known for operand in operands]
    if None not in known and operation != "within":
        return constant(MEANINGS[operation](detail, *known))
    match operation:
        case "add":
            return add(*operands)
        case "sub":
            return sub(*operands)
        case "mul":
            return mul(*operands)
        case "and":
            return bit_and(facts, *operands)
        case "or":
            return bit_or(*operands)
        case "xor":
            return bit_xor(*operands)
        case "shl":
            return shl(*operands, detail)
        case "shr":
            return shr(facts, *operands, detail)
        case "low":
            return low(*operands, detail)
        case "if":
            return choose(*operands)
        case "within":
            return within(*operands, *detail)
    raise UnprovedError(f"{operation} is not an operation")
