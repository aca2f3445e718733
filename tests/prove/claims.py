"""Ties a statement to the digits that a kernel reads and writes."""

from dataclasses import replace

from prove.polynomial import Polynomial
from prove.prover import Claim


class Call:
    """One call of a kernel, with the operands in `aliasing` at the address of the result."""

    def __init__(self, statement, aliasing=()):
        self.statement, self.aliasing = statement, aliasing
        self.inputs = []  # The distinct numbers that go in.
        self.numbers = []  # For each operand, the places of its numbers in that list.
        for position, operand in enumerate(statement.operands):
            if position in aliasing[1:]:
                self.numbers.append(self.numbers[aliasing[0]])
            else:
                self.numbers.append(range(len(self.inputs), len(self.inputs) + operand.numbers))
                self.inputs += [replace(operand, numbers=1)] * operand.numbers

    def __str__(self):
        return " = ".join(["out", *("abcd"[each] for each in self.aliasing)])

    def digit_names(self, position):
        """The names of an operand's digits, in the order in which they are stored."""
        count = self.statement.operands[position].count
        return [(number, digit) for number in self.numbers[position] for digit in range(count)]

    def symbolic_operands(self, builder):
        positions = range(len(self.numbers))
        return [[builder.input(name) for name in self.digit_names(each)] for each in positions]

    def claims(self, builder, outputs):
        """A claim for each number of the result, from the values of all its digits."""
        result = self.statement.result
        assert len(outputs) == result.digits
        unknowns = [[Polynomial.unknown(i + 1) for i in numbers] for numbers in self.numbers]
        formulas = self.statement.expected(unknowns)
        assert len(formulas) == result.numbers
        return [
            Claim(
                builder.extract(outputs[i * result.count : (i + 1) * result.count]),
                tuple(self.inputs),
                replace(result, numbers=1),
                frozenset(formula.terms.items()),
                self.statement.modulus,
            )
            for i, formula in enumerate(formulas)
        ]
