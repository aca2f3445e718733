"""Proves that a program computes one number of a statement's result, for all inputs.

The program is run on polynomials. Where it selects by a bit, as in the last subtraction of p, the
proof goes on with each value of that bit. In every such case, the result minus the formula must
have only multiples of the modulus as its coefficients, and the result must be within its bound.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from prove import UnprovedError, values
from prove.facts import Facts
from prove.polynomial import Polynomial
from prove.program import Program
from prove.statements import Operand

MOST_CASES = 64  # A kernel needs eight at most, but a broken one could need a vast number.
# A carry that is dropped gets a closer look if its interval is no longer than this. A longer one
# means a deliberate truncation.
LONGEST_CARRY = 2


class Claim(NamedTuple):
    """The input (i, j) of the program is digit j of number i, which is the unknown i + 1."""

    program: Program
    inputs: tuple[Operand, ...]
    result: Operand
    expected: frozenset  # The terms of a polynomial.
    modulus: int


@dataclass
class Case:
    facts: Facts
    assumed: dict  # The value that this case gives to some of the nodes.
    values: list
    deciders: list  # For each node, a node of two values that alone determines it, or None.

    def given(self, index, number):
        assumed = self.assumed | {index: number}
        return Case(self.facts.copy(), assumed, self.values[:index], self.deciders[:index])


def digits_of_inputs(facts, inputs):
    """The lowest digit is what the others leave of the number, so sums of digits collapse to it."""
    numbers = [facts.new_unknown(0, each.below - 1, name=i) for i, each in enumerate(inputs)]
    digits = {}
    for i, (rest, each) in enumerate(zip(numbers, inputs, strict=True)):
        for j in reversed(range(each.count)):
            most = min((1 << each.bits) - 1, each.below - 1 >> each.bits * j)
            digit = facts.new_unknown(0, most, name=(i, j)) if most else Polynomial.constant(0)
            if j == 0:
                facts.assume_zero(rest - digit)
                digit = rest
            digits[i, j] = values.value(digit, 0, most)
            rest = rest.plus(digits[i, j].exactly, -1 << each.bits * j)
    return digits


def dropped_carries(program):
    """The shifts that serve only to define a `low`."""
    uses = Counter(operand for node in program.nodes for operand in node.operands)
    lows = (node.operands[1] for node in program.nodes if node.operation == "low")
    return {above for above in lows if uses[above] == 1}


def cases_of(program, inputs):
    """Yields cases, each with a value for every node, such that every input falls in one."""
    facts = Facts()
    digits = digits_of_inputs(facts, inputs)
    dropped = dropped_carries(program)
    pending = [Case(facts, {}, [], [])]
    for _ in range(2 * MOST_CASES):
        case = pending.pop()
        try:
            if advance(case, program, digits, dropped):
                yield case
        except values.NeedsCaseError:
            operands = program.nodes[len(case.values)].operands
            deciders = [case.deciders[each] for each in operands if case.deciders[each] is not None]
            if not deciders:
                raise
            bit = case.values[deciders[0]]
            pending += (case.given(deciders[0], number) for number in (bit.least, bit.most))
        if not pending:
            return
    raise UnprovedError("there are too many cases")


def advance(case, program, digits, dropped):
    """Finds the values that the case lacks. Returns False if no input falls in the case."""
    for index in range(len(case.values), len(program.nodes)):
        node = program.nodes[index]
        if node.operation == "input":
            value = digits[node.detail]
        else:
            value = values.apply(case.facts, node, [case.values[each] for each in node.operands])
        is_carry = index in dropped and 0 < value.most - value.least <= LONGEST_CARRY
        exactly = value.exactly
        if is_carry or index in case.assumed:
            value = values.narrowed(value, *case.facts.range_of(exactly))
        if index in case.assumed:
            number = case.assumed[index]
            case.facts.assume_zero(exactly - number)
            value = values.narrowed(value, number, number)
        if value.least > value.most:
            return False
        if value.known is not None and not exactly.is_constant():
            case.facts.identities.append(exactly - value.known)
        case.deciders.append(decider_of(case, node, value))
        case.values.append(value)
    return True


def decider_of(case, node, value):
    if value.known is not None:
        return None
    inherited = {case.deciders[each] for each in node.operands if case.values[each].known is None}
    if len(inherited) == 1 and None not in inherited:
        return inherited.pop()
    return len(case.values) if value.most - value.least == 1 else None


def check_result(claim, case):
    bits, facts = claim.result.bits, case.facts
    result = Polynomial.constant(0)
    for position, output in enumerate(claim.program.outputs):
        digit = case.values[output]
        if digit.least < 0 or digit.most >> bits:
            raise UnprovedError(f"digit {position} of the result may not fit {bits} bits")
        result = result.plus(digit.exactly, 1 << bits * position)
    error = result - Polynomial(dict(claim.expected))
    if not any(each.is_multiple_of(claim.modulus) for each in facts.rewritings(error)):
        raise UnprovedError("the result may differ from the formula")
    fits_anyway = claim.result.below >= 1 << bits * len(claim.program.outputs)
    bounds = (facts.range_of(result, assumptions)[1] for assumptions in (1, 2))
    if not fits_anyway and all(most >= claim.result.below for most in bounds):
        raise UnprovedError("the result may exceed its bound")


@cache
def prove(claim):
    """Returns the number of cases, or raises UnprovedError."""
    count = 0
    for case in cases_of(claim.program, claim.inputs):
        check_result(claim, case)
        count += 1
    assert count > 0, "the cases must cover the inputs"
    return count
