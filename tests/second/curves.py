"""The curves with sextic twists, each derived from its seed."""

from functools import cache

from second.fields import Fp, Fp2, Fp3, Fp4
from second.groups import PointGroup, TargetGroup
from second.orders import sextic_twist_order
from second.points import Point
from second.small_curves import SMALL_CURVES, SmallCurve
from second.target import Target

# seed, b, twist, bytes of Fp
SEEDS = {
    "bls12-381": (-0xD201000000010000, 4, "M", 48),
    "bls12-461": (-0x1FFFFFFBFFFE00000000, 4, "M", 58),
    "bls24-509": (-0x800000FFFF801, 1, "D", 64),
    "kss18-638": (0x12FFFDFDFFFFFFFFFC000, 6, "M", 80),
    "bn254": (-0x4080000000000001, 2, "D", 32),
    "kss18-511": (0x15000000007004210, 2, "D", 64),
    "bls24-637": (0xE000000000058400, 6, "D", 80),
}
CURVES = [*SEEDS, *SMALL_CURVES]

# A family gives p, r, t, xi, m, h1, and h2 as a polynomial in psi.


def bls12(z, name):
    r = z**4 - z**2 + 1
    p = (z - 1) ** 2 * r // 3 + z
    return p, r, z + 1, Fp2.over(p)(1, 1), 3, 1 - z, [z * z - z - 1, z - 1, 2]


def bls24(z, name):
    r = z**8 - z**4 + 1
    p = (z - 1) ** 2 * r // 3 + z
    h2 = [(z - 1) * z**3 - 1, (z - 1) * z**2, (z - 1) * z, z - 1, 2]
    return p, r, z + 1, Fp4.over(p)(0, 0, 1, 0), 3, 1 - z, h2


def kss18(z, name):
    r = (z**6 + 37 * z**3 + 343) // 343
    p = sum(c * z**i for i, c in enumerate([2401, 1763, 343, 259, 188, 37, 7, 5, 1])) // 21
    h2 = [5 * z + 18, z**3 + 3 * z**2 + 1, -3 * z**2 - 8 * z, 3 * z + 1, -z * z - 2, z * z + 5 * z]
    xi = Fp3.over(p, cube=3)(8, 1, 0) if name == "kss18-638" else Fp3.over(p, cube=-2)(0, 1, 0)
    return p, r, (z**4 + 16 * z + 7) // 7, xi, 3 * z * z // 49, 49 * (z * z + 5 * z + 7), h2


def bn(z, name):
    p = 36 * z**4 + 36 * z**3 + 24 * z**2 + 6 * z + 1
    m = 2 * z * (6 * z * z + 3 * z + 1)
    return p, p - 6 * z * z, 6 * z * z + 1, Fp2.over(p)(1, 1), m, 1, [z, 3 * z, z, 1]


FAMILIES = {"bls12": bls12, "bls24": bls24, "kss18": kss18, "bn254": bn}


class Curve:
    def __init__(self, name):
        self.name = name
        self.z, b, self.twist, self.width = SEEDS[name]
        self.p, self.r, t, xi, self.m, h1, h2 = FAMILIES[name.split("-")[0]](self.z, name)
        self.wide = name.startswith(("bls24", "kss18"))
        self.wide_scalars = name in ("bls24-509", "bls24-637", "kss18-638")
        self.target = Target.above(xi)
        self.psi_factors = self.target.gamma[2:4]
        if self.twist == "M":
            self.psi_factors = [factor.inverse() for factor in self.psi_factors]
        twisted_b = (xi if self.twist == "M" else xi.inverse()).times(b)
        prime, twist_order = Fp.over(self.p), sextic_twist_order(self.p, t, xi.degree, self.r)
        self.g1 = PointGroup(self, "g1", prime(0), prime(b), [h1], (self.p + 1 - t) // self.r)
        self.g2 = PointGroup(self, "g2", xi.of(0), twisted_b, h2, twist_order // self.r)
        self.gt = TargetGroup(self)

    def psi(self, point):
        if not point:
            return point
        for_x, for_y = self.psi_factors
        return Point(point.x.frobenius() * for_x, point.y.frobenius() * for_y)


@cache
def curve_named(name):
    return Curve(name) if name in SEEDS else SmallCurve(name)
