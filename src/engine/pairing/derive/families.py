"""The numbers that a family of pairing-friendly curves gives for a seed."""

from dataclasses import dataclass, field
from math import gcd, isqrt

from algebra import Element, Field

Step = tuple[int, int]  # (0, 0) doubles; (sign, k) adds sign psi^k(Q)


@dataclass(frozen=True)
class Parameters:
    r: int
    trace: int
    xi: Element  # of the twist's field Fq; the target field is Fq[w] / (w^twist_degree - xi)
    g1_eigenvalue: int  # of (x, y) -> (beta x, y), and 1 if the curve has no such map
    # Polynomials in the Frobenius map, lowest power first, that vanish on G2 and GT:
    ate: list[int]  # the one that the Miller loop walks (Vercauteren, "Optimal pairings")
    membership: list[int]  # the one that the group check evaluates
    multipliers: dict[str, int]  # the public scalars of the family's formulas, by name
    # RFC 9380's h_eff of each group, as a fraction of its cofactor, for hashing a generator.
    clearing: dict[str, tuple[int, int]] = field(default_factory=dict)
    twist_degree: int = 6

    @property
    def p(self) -> int:
        return self.xi.field.p

    @property
    def twist_order(self) -> int:
        """Of the twist over Fq that holds G2."""
        q, before, trace = self.xi.field.order, 2, self.trace
        for _ in range(self.xi.field.degree - 1):
            before, trace = trace, self.trace * trace - self.p * before
        if self.twist_degree == 2:
            return q + 1 + trace
        v = _exact_sqrt((4 * q - trace**2) // 3)
        orders = (q + 1 - (trace + sign * 3 * v) // 2 for sign in (1, -1))
        return next(order for order in orders if order % self.r == 0)

    def assert_checks_are_exact(self) -> None:
        """Nothing outside G2 or GT may satisfy the relations that stand for membership."""
        assert self.twist_order % self.r**2 != 0
        for relation in (self.ate, self.membership):
            # psi^2 = t psi - p turns the relation into a + b psi, whose kernel has this size.
            a, b = 0, 0
            for coefficient in reversed(relation):
                a, b = coefficient - b * self.p, a + b * self.trace
            kernel = a * a + a * b * self.trace + b * b * self.p
            assert gcd(kernel, self.twist_order) == self.r
        exponent = sum(c * self.p**i for i, c in enumerate(self.membership))
        q = self.xi.field.order
        assert gcd(exponent, q * q - q + 1 if self.twist_degree == 6 else q + 1) == self.r


def _exact_sqrt(square: int) -> int:
    root = isqrt(square)
    assert root * root == square
    return root


def _complex(p: int) -> Field:
    return Field(p).extend(2, -1)


def bls12(x: int) -> Parameters:
    r = x**4 - x**2 + 1
    return Parameters(
        r=r,
        trace=x + 1,
        xi=_complex((x - 1) ** 2 * r // 3 + x)(1, 1),
        g1_eigenvalue=-(x**2),
        ate=[x, -1],
        membership=[x, -1],
        multipliers={"seed": x},
        clearing={"g1": (3, 1 - x), "g2": (3 * (x * x - 1), 1)},
    )


def bls24(x: int) -> Parameters:
    r = x**8 - x**4 + 1
    return Parameters(
        r=r,
        trace=x + 1,
        xi=_complex((x - 1) ** 2 * r // 3 + x).extend(2, 1, 1)(0, 0, 1),
        g1_eigenvalue=-(x**4),
        ate=[x, -1],
        membership=[x, -1],
        multipliers={"seed": x},
    )


def bn(x: int) -> Parameters:
    p = 36 * x**4 + 36 * x**3 + 24 * x**2 + 6 * x + 1
    return Parameters(
        r=p - 6 * x**2,
        trace=6 * x**2 + 1,
        xi=_complex(p)(1, 1),
        g1_eigenvalue=36 * x**3 + 18 * x**2 + 6 * x + 1,
        ate=[6 * x + 2, 1, -1, 1],
        membership=[x + 1, x, x, -2 * x],
        multipliers={"seed": x},
    )


def kss18(x: int, u_cubed: int, xi: tuple[int, int]) -> Parameters:
    """Kachisa, Schaefer and Scott, Pairing 2008, example 4.3."""
    p = sum(c * x**i for i, c in enumerate([2401, 1763, 343, 259, 188, 37, 7, 5, 1])) // 21
    r, cube = (x**6 + 37 * x**3 + 343) // 343, (x // 7) ** 3
    # The check of G1 is that 19 cube + 1 + cube phi vanishes. Its degree is r, so it is exact.
    assert (19 * cube + 1) ** 2 - (19 * cube + 1) * cube + cube**2 == r
    return Parameters(
        r=r,
        trace=(x**4 + 16 * x + 7) // 7,
        xi=Field(p).extend(3, u_cubed)(*xi),
        g1_eigenvalue=-(19 * cube + 1) * pow(cube, -1, r) % r,
        ate=[x, 3, 0, 0, -1],
        membership=[x, 3, 0, 0, -1],
        multipliers={"seed": x, "seventh_of_seed": x // 7},
    )


def mnt6(x: int, u_cubed: int, xi: int) -> Parameters:
    p = x * x + 1
    r = p - x
    twist_order = p**3 + 1 + (x + 1) ** 3 - 3 * p * (x + 1)
    return Parameters(
        r=r,
        trace=x + 1,
        xi=Field(p).extend(3, u_cubed)(xi),
        g1_eigenvalue=1,
        ate=[x, -1],
        membership=[x, -1],
        multipliers={"seed": x, "g2_cofactor": twist_order // r},
        twist_degree=2,
    )


def tate(p: int, r: int, trace: int) -> Parameters:
    """Embedding degree 2, over Fp[i] / (i^2 + 1)."""
    assert (p + 1) % r == trace % r == 0
    orders = {"g1_cofactor": p + 1 - trace, "g2_cofactor": p + 1 + trace, "gt_cofactor": p + 1}
    return Parameters(
        r=r,
        trace=trace,
        xi=Field(p)(-1),
        g1_eigenvalue=1,
        ate=[r],
        membership=[r],
        multipliers={"r": r} | {name: order // r for name, order in orders.items()},
        twist_degree=2,
    )


def signed_digits(value: int, width: int = 2) -> list[int]:
    """Lowest first: the binary or the non-adjacent form, whichever has fewer nonzero digits."""
    binary = [int(bit) for bit in reversed(bin(abs(value))[2:])]
    non_adjacent, rest, largest = [], abs(value), 1 << (width - 1)
    while rest:
        non_adjacent.append((rest + largest) % (2 * largest) - largest if rest % 2 else 0)
        rest = (rest - non_adjacent[-1]) // 2
    digits = min(binary, non_adjacent, key=lambda form: len(form) - form.count(0))
    return [-digit if value < 0 else digit for digit in digits]


def miller_walk(ate: list[int]) -> tuple[Step, list[Step], Step]:
    """Where the Miller loop starts, its steps, and where it ends if Q lies in G2."""
    if len(ate) == 1:  # Tate's loop stops at -Q, because its last line would be vertical
        return (*miller_walk([ate[0] - 1, 1])[:2], (-1, 0))
    first, *digits = reversed(signed_digits(ate[0]))
    steps: list[Step] = []
    for digit in digits:
        steps += [(0, 0), (digit, 0)] if digit else [(0, 0)]
    for power, times in enumerate(ate[1:-1], start=1):
        steps += [(1 if times > 0 else -1, power)] * abs(times)
    return (first, 0), steps, (-ate[-1], len(ate) - 1)
