"""The numbers that a family of pairing-friendly curves gives for a seed."""

from dataclasses import dataclass
from math import gcd, isqrt

Step = tuple[int, int]  # (0, 0) doubles; (sign, k) adds sign psi^k(Q)


@dataclass(frozen=True)
class Parameters:
    p: int
    r: int
    trace: int
    g1_eigenvalue: int  # of (x, y) -> (beta x, y)
    # Polynomials in the Frobenius map, lowest power first, that vanish on G2 and GT:
    ate: list[int]  # the one that the Miller loop walks (Vercauteren, "Optimal pairings")
    membership: list[int]  # the one that the group check evaluates

    @property
    def twist_order(self) -> int:
        """Of the sextic twist over Fp2 that holds G2, for both families."""
        trace2 = self.trace**2 - 2 * self.p
        v = _exact_sqrt((4 * self.p**2 - trace2**2) // 3)
        orders = (self.p**2 + 1 - (trace2 + sign * 3 * v) // 2 for sign in (1, -1))
        return next(order for order in orders if order % self.r == 0)

    def assert_checks_are_exact(self) -> None:
        """Nothing outside G2 or GT may satisfy the relations that stand for membership."""
        for relation in (self.ate, self.membership):
            # psi^2 = t psi - p turns the relation into a + b psi, whose kernel has this size.
            a, b = 0, 0
            for coefficient in reversed(relation):
                a, b = coefficient - b * self.p, a + b * self.trace
            kernel = a * a + a * b * self.trace + b * b * self.p
            assert gcd(kernel, self.twist_order) == self.r
        exponent = sum(c * self.p**i for i, c in enumerate(self.membership))
        assert gcd(exponent, self.p**4 - self.p**2 + 1) == self.r


def _exact_sqrt(square: int) -> int:
    root = isqrt(square)
    assert root * root == square
    return root


def bls12(x: int) -> Parameters:
    r = x**4 - x**2 + 1
    return Parameters((x - 1) ** 2 * r // 3 + x, r, x + 1, -(x**2), [x, -1], [x, -1])


def bn(x: int) -> Parameters:
    p = 36 * x**4 + 36 * x**3 + 24 * x**2 + 6 * x + 1
    return Parameters(
        p=p,
        r=p - 6 * x**2,
        trace=6 * x**2 + 1,
        g1_eigenvalue=36 * x**3 + 18 * x**2 + 6 * x + 1,
        ate=[6 * x + 2, 1, -1, 1],
        membership=[x + 1, x, x, -2 * x],
    )


FAMILIES = {"bls12": bls12, "bn": bn}


def signed_digits(value: int) -> list[int]:
    """Lowest first: the binary or the non-adjacent form, whichever has fewer nonzero digits."""
    binary = [int(bit) for bit in reversed(bin(abs(value))[2:])]
    non_adjacent, rest = [], abs(value)
    while rest:
        non_adjacent.append(2 - rest % 4 if rest % 2 else 0)
        rest = (rest - non_adjacent[-1]) // 2
    digits = min(binary, non_adjacent, key=lambda form: sum(map(abs, form)))
    return [-digit if value < 0 else digit for digit in digits]


def miller_walk(ate: list[int]) -> tuple[Step, list[Step], Step]:
    """Where the Miller loop starts, its steps, and where it ends if Q lies in G2."""
    first, *digits = reversed(signed_digits(ate[0]))
    steps: list[Step] = []
    for digit in digits:
        steps += [(0, 0), (digit, 0)] if digit else [(0, 0)]
    steps += [(sign, power) for power, sign in enumerate(ate[1:-1], start=1)]
    return (first, 0), steps, (-ate[-1], len(ate) - 1)
