"""Numbers that make carries likely, and the test of a claim at one point."""

from prove import UnprovedError
from prove.polynomial import Polynomial


def awkward_digit(random, bits):
    top = (1 << bits) - 1
    return random.choice(
        [0, 1, top, top - 1, top >> 1, (top >> 1) + 1, *(random.randint(0, top),) * 2]
    )


def awkward_number(random, operand):
    limit = operand.digits_of(operand.below - 1)
    digits = [random.choice([own, *[awkward_digit(random, operand.bits)] * 3]) for own in limit]
    pieced = sum(digit << operand.bits * i for i, digit in enumerate(digits))
    near_an_end = random.choice([0, operand.below // 2, -1]) + random.randint(-1, 1)
    return random.choice([pieced, pieced, near_an_end]) % operand.below


def digits_by_name(inputs, numbers):
    pairs = enumerate(zip(inputs, numbers, strict=True))
    return {(i, j): digit for i, (each, n) in pairs for j, digit in enumerate(each.digits_of(n))}


def is_right(claim, numbers, digits):
    """Whether these digits are a result that the claim allows for these inputs."""
    bits = claim.result.bits
    result = sum(digit << bits * i for i, digit in enumerate(digits))
    error = result - Polynomial(dict(claim.expected)).at([1, *numbers])
    fits = all(0 <= digit < 1 << bits for digit in digits) and result < claim.result.below
    return fits and (error.numerator % claim.modulus if claim.modulus else error) == 0


def holds_at(claim, numbers):
    try:
        return is_right(claim, numbers, claim.program.run(digits_by_name(claim.inputs, numbers)))
    except UnprovedError:
        return False
