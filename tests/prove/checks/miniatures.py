"""Tests the prover on programs with digits of a few bits, where rare carries are common."""

from dataclasses import replace
from itertools import product

from prove import UnprovedError
from prove.checks import CheckerError
from prove.checks.mutants import judge_program_mutants
from prove.checks.samples import digits_by_name
from prove.claims import Call
from prove.program import Builder
from prove.prover import cases_of, prove
from prove.statements import Operand, table_statements

FIELDS = [(11, 2, 3), (13, 3, 2), (37, 3, 3)]  # p, and the width and number of its digits.
MUTANTS, RANDOM_PROGRAMS = 1500, 1000


class SmallField:
    """Montgomery's arithmetic in the manner of the kernels."""

    def __init__(self, p, bits, count):
        self.build, self.bits = Builder(), bits
        self.p = [self.build.constant(digit) for digit in Operand(p, bits, count).digits_of(p)]
        self.minus_inverse = self.build.constant(-pow(p, -1, 1 << bits) % (1 << bits))
        self.zero = self.build.constant(0)

    def chain(self, operation, xs, ys):
        digits, carry = [], self.zero
        for x, y in zip(xs, ys, strict=True):
            total = self.build.add(operation(x, y), carry)
            digits.append(self.build.low(total, self.bits))
            carry = self.build.shr(total, self.bits)
        return digits, carry

    def reduce_once(self, xs):
        less, borrow = self.chain(self.build.sub, xs, self.p)
        return [self.build.choose(borrow, x, y) for x, y in zip(xs, less, strict=True)]

    def add(self, xs, ys):
        return self.reduce_once(self.chain(self.build.add, xs, ys)[0])

    def sub(self, xs, ys):
        difference, mask = self.chain(self.build.sub, xs, ys)
        masked = [self.build.bit_and(mask, digit) for digit in self.p]
        return self.chain(self.build.add, difference, masked)[0]

    def mul(self, xs, ys):
        build, total = self.build, [self.zero] * len(xs)

        def plus_multiple(total, digits, factor):
            terms = [build.mul(digit, factor) for digit in digits]
            return self.chain(build.add, total, [*terms, self.zero])[0]

        for y in ys:
            total = plus_multiple([*total, self.zero], xs, y)
            clearing = build.low(build.mul(total[0], self.minus_inverse), self.bits)
            total = plus_multiple(total, self.p, clearing)[1:]
        return self.reduce_once(total)


def every_input(inputs):
    return product(*(range(each.below) for each in inputs))


def check_bound_is_sharp(claim):
    """Some result is p - 1, so a bound that is lower by one must fail."""
    try:
        prove(claim._replace(result=replace(claim.result, below=claim.result.below - 1)))
    except UnprovedError:
        return
    raise CheckerError("a bound was proved that is too low")


def check_small_fields(random):
    """A mutant that is accepted must be right for every one of its inputs."""
    claims = []
    for parameters, kernel in product(FIELDS, ("add", "sub", "mul")):
        field, call = SmallField(*parameters), Call(table_statements(*parameters)[kernel])
        outputs = getattr(field, kernel)(*call.symbolic_operands(field.build))
        claims += call.claims(field.build, outputs)
        prove(claims[-1])
        check_bound_is_sharp(claims[-1])
    return judge_program_mutants(claims, MUTANTS, random, lambda claim: every_input(claim.inputs))


def random_program(random, inputs):
    """It grows a step at a time, and keeps the steps that the prover can follow."""
    build = Builder()
    pool = [build.input(name) for name in digits_by_name(inputs, [0] * len(inputs))]
    program = None
    for _ in range(16):
        x, y, z = random.choice(pool[-3:]), random.choice(pool), random.choice(pool)
        bits, small = random.randint(1, 4), build.constant(random.randint(-9, 9))
        value = random.choice(
            [
                build.add(x, y),
                build.sub(x, y),
                build.add(x, small),
                build.mul(x, small),
                build.mul(y, z),
                build.mul(y, build.sub(build.constant(bits), y)),
                build.shl(x, bits),
                build.shr(x, bits),
                build.shr(y, bits),
                build.add(build.shr(y, bits), build.shr(build.sub(small, y), bits)),
                build.low(x, bits),
                build.signed_low(x, bits),
                build.bit_xor(x, build.constant((1 << bits) - 1)),
                build.bit_or(x, build.shl(y, bits)),
                build.bit_and(y, build.shr(x, 12)),
                build.choose(build.shr(x, bits), y, z),
                build.choose(build.low(x, 1), y, z),
            ]
        )
        longer = build.extract([*pool, value])
        try:
            program = longer, list(cases_of(longer, inputs))
        except UnprovedError:
            continue
        pool.append(value)
    return program


def audit(program, cases, inputs, numbers):
    """Everything that the prover derived must be true of the case that these inputs fall in."""
    named = digits_by_name(inputs, numbers) | dict(enumerate(numbers))
    actual = program.values(named)
    fitting = [c for c, _ in cases if all(actual[i] == value for i, value in c.assumed.items())]
    if len(fitting) != 1:
        return False
    ranges = next(ranges for case, ranges in cases if case is fitting[0])
    facts, point = fitting[0].facts, [1]
    for each in facts.unknowns[1:]:
        point.append(each.numerator.at(point) >> each.bits if each.bits else named[each.name])
    return (
        all(each.least <= x <= each.most for each, x in zip(facts.unknowns, point, strict=True))
        and all(zero.at(point) == 0 for zero in facts.identities)
        and all(
            value.exactly.at(point) == x and value.least <= x <= value.most and least <= x <= most
            for value, x, (least, most) in zip(fitting[0].values, actual, ranges, strict=True)
        )
    )


def check_random_programs(random):
    for _ in range(RANDOM_PROGRAMS):
        inputs = [Operand(random.randint(2, 16), 2, 2), Operand(random.randint(2, 8), 1, 3)]
        program, cases = random_program(random, inputs)
        cases = [(c, [c.facts.range_of(each.exactly, 2) for each in c.values]) for c in cases]
        for numbers in every_input(inputs):
            if not audit(program, cases, inputs, numbers):
                raise CheckerError(f"the prover is wrong about {program} at {numbers} of {inputs}")
    return f"all that was derived of {RANDOM_PROGRAMS} programs holds for all their inputs"
