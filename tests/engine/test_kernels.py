"""Each kernel against big integers, on operands that make long carries and borrows."""

import contextlib
import itertools

import pytest

from engine.probe import Refused
from machines import WITH_LANES


class Kernels:
    """Those of the lanes, where the backend has any: its scalar ones are another's."""

    def __init__(self, probe, rng):
        self.probe, self.rng, self.p = probe, rng, probe.curve.p
        self.kind, self.bits = ("lanes", 52) if probe.backend in WITH_LANES else ("kernel", 64)
        self.words = self.slots = -(-(self.p.bit_length() + 2) // self.bits)
        self.slot_bits, self.has_wide = 64, True
        with contextlib.suppress(Refused):
            self.bits, self.words = map(int, probe.ask("digits"))
            self.slots, self.slot_bits, self.has_wide = self.words + self.words % 2, 32, False
        self.radix = 1 << self.bits * self.words
        # Without wide values, a wide product is an ordinary one.
        self.wide_radix = self.radix**2 if self.has_wide else self.radix
        self.wide_bound = self.p * self.wide_radix // self.radix
        self.wide_factor = pow(self.radix, -1, self.p) if self.has_wide else 1
        # Where each word of four elements is stored.
        self.places = [
            (element * self.slots + i) * self.slot_bits
            for element in range(4)
            for i in range(self.words)
        ]

    def widened(self, product):
        return product if self.has_wide else product * pow(self.radix, -1, self.p) % self.p

    def run(self, name, a, b=0):
        (word,) = self.probe.ask(f"{self.kind} {name}", self.write(a), self.write(b))
        stored = int(word, 16)
        mask = (1 << self.bits) - 1
        value = sum((stored >> at & mask) << self.bits * i for i, at in enumerate(self.places))
        assert self.write(value).hex() == word, "a spare bit is set"
        return value

    def write(self, value):
        mask = (1 << self.bits) - 1
        stored = sum((value >> self.bits * i & mask) << at for i, at in enumerate(self.places))
        return stored.to_bytes(self.slots * self.slot_bits // 2, "big")

    def extremes(self, bound):
        bits = range(self.bits, bound.bit_length(), self.bits * (self.words // 5 + 1))
        near = [0, 1, 2, bound - 1, bound - 2, bound // 2, bound // 2 + 1]
        return (
            near + [(1 << n) - d for n in bits for d in (0, 1)] + [bound - (1 << n) for n in bits]
        )

    def jagged(self, bound):
        """Each word is an edge value, or sits beside the bound's own word."""
        base = 1 << self.bits
        while True:
            value = 0
            for shift in range(0, bound.bit_length(), self.bits):
                own = bound >> shift & base - 1
                edges = [0, 1, 2**32 - 1, 2**32, base // 2, base - 1, base - 1, own, own - 1, -own]
                value |= self.rng.choice([*edges, self.rng.getrandbits(64)]) % base << shift
            if value < bound:
                return value

    def pairs(self, bound):
        jagged = [(self.jagged(bound), self.jagged(bound)) for _ in range(400)]
        opposite = [(a, (d - a) % bound) for a, _ in jagged[:60] for d in (-1, 0, 1)]
        return [*itertools.product(self.extremes(bound), repeat=2), *jagged, *opposite]


@pytest.fixture
def k(probe, rng):
    return Kernels(probe, rng)


def test_narrow_kernels(k):
    p, over_radix = k.p, pow(k.radix, -1, k.p)
    for a, b in k.pairs(p):
        assert k.run("add", a, b) == (a + b) % p
        assert k.run("sub", a, b) == (a - b) % p
        assert k.run("half", a) == a * (p + 1) // 2 % p
        assert k.run("mul", a, b) == a * b * over_radix % p
        assert k.run("square", a) == a * a * over_radix % p
        assert k.run("mul_wide", a, b) == k.widened(a * b)
        assert k.run("square_wide", a) == k.widened(a * a)
        times = 1 + b % 7
        assert (
            k.run("square_repeatedly", a, times) == pow(a * over_radix, 2**times, p) * k.radix % p
        )


def test_wide_kernels(k):
    bound = k.wide_bound
    for a, b in k.pairs(bound):
        assert k.run("wide_add", a, b) == (a + b) % bound
        assert k.run("wide_sub", a, b) == (a - b) % bound
        assert k.run("reduce", a) == a * k.wide_factor % k.p


@pytest.mark.parametrize("wide", [False, True])
def test_linear_fp2_kernels(k, wide):
    prefix, step, bound = (
        ("fp2_wide", k.wide_radix, k.wide_bound) if wide else ("fp2", k.radix, k.p)
    )
    pairs = k.pairs(bound)
    for (a0, b0), (a1, b1) in zip(pairs, k.rng.sample(pairs, len(pairs)), strict=True):
        a, b = a0 + a1 * step, b0 + b1 * step
        assert divmod(k.run(f"{prefix}_add", a, b), step) == ((a1 + b1) % bound, (a0 + b0) % bound)
        assert divmod(k.run(f"{prefix}_sub", a, b), step) == ((a1 - b1) % bound, (a0 - b0) % bound)
        assert divmod(k.run(f"{prefix}_times_xi", a0 + b0 * step), step) == (
            (a0 + b0) % bound,
            (a0 - b0) % bound,
        )
        if not wide:
            for name, sign in [("fp2_triple_plus", 1), ("fp2_triple_minus", -1)]:
                expected = ((3 * a1 + 2 * sign * b1) % bound, (3 * a0 + 2 * sign * b0) % bound)
                assert divmod(k.run(name, a, b), step) == expected
        else:
            expected = tuple(c * k.wide_factor % k.p for c in (a1, a0))
            assert divmod(k.run("fp2_reduce", a), k.radix) == expected


def test_fp2_products(k):
    p, over_radix = k.p, pow(k.radix, -1, k.p)
    pairs = k.pairs(p)
    for (a0, a1), (b0, b1) in [
        *zip(pairs, k.rng.sample(pairs, len(pairs)), strict=True),
        ((p - 1, p - 1),) * 2,
    ]:
        a, b = a0 + a1 * k.radix, b0 + b1 * k.radix
        for name, exact in [
            ("mul", (a0 * b1 + a1 * b0, a0 * b0 - a1 * b1)),
            ("square", (2 * a0 * a1, a0 * a0 - a1 * a1)),
        ]:
            assert divmod(k.run(f"fp2_{name}", a, b), k.radix) == tuple(
                c * over_radix % p for c in exact
            )
            wide = divmod(k.run(f"fp2_{name}_wide", a, b), k.wide_radix)
            assert [c % p for c in wide] == [k.widened(c) % p for c in exact]
            assert max(wide) < k.wide_bound


def test_two_way_products(k):
    if k.probe.backend not in ("neon", "avx512-ifma"):
        with pytest.raises(Refused):
            k.run("mul_two", 0)
        return
    over_radix = pow(k.radix, -1, k.p)
    pairs = k.pairs(k.p)
    for (a, b), (c, d) in zip(pairs, k.rng.sample(pairs, len(pairs)), strict=True):
        left, right = a + c * k.radix, b + d * k.radix
        expected = c * d * over_radix % k.p, a * b * over_radix % k.p
        assert divmod(k.run("mul_two", left, right), k.radix) == expected
        if k.probe.backend == "neon":
            wide = divmod(k.run("mul_two_wide", left, right), k.wide_radix)
            assert wide == (k.widened(c * d), k.widened(a * b))
