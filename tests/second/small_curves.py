"""The three small curves, whose twists are quadratic."""

from second.fields import Element, Fp, Fp3
from second.groups import PointGroup, TargetGroup
from second.orders import trace_over

CP_P = int(
    "8d5006492b424c09d2febe717ee382a57ebe3a352fc383e1ac79f21ddb43706c"
    "fb192333a7e9cf644636332e83d90a1e56efbae8715aa07883483f8267e80ed3",
    16,
)
CP_B = int(
    "609993837367998001c95b87a6ba872135e26906db4c192d6e038486177a3edf"
    "6c50b9bb20df881f2bd05842f598f3e037b362dbf89f0a62e5871d41d951bf8e",
    16,
)
CP_T = 0x17C666113EE993E8ACB114FFD000000000005F19C7D1C7C8CD75DA95AD6169FFA
TYPE_A_P = int(
    "a7a73868e95fba886edef8ce96e7217e364bb946f5ed839628d1f80010940622"
    "a7afdaf9b049744a459e54dab7ba5be92539e8ff9b4f30a3cf6230c28e284d97",
    16,
)
MNT_Z = -0xD285DA0CFEF02F06F812
MNT_P = MNT_Z**2 + 1
MNT_B = 0x77479D33943B5B1F590B54258B72F316B3261D45

# Fq, xi, a, b, t, r
SMALL_CURVES = {
    "mnt-80": (Fp3.over(MNT_P, cube=3), 2, -3, MNT_B, MNT_Z + 1, MNT_P - MNT_Z),
    "cp-80": (Fp.over(CP_P), -1, -3, CP_B, CP_T, 2**159 + 2**17 + 1),
    "type-a": (Fp.over(TYPE_A_P), -1, 1, 0, 0, 2**159 + 2**107 + 1),
}


class Quadratic(Element):
    """Fq[w]/(w^2 - xi)"""

    ORDER = (0, 1)

    @classmethod
    def join(cls, terms):
        return cls(*terms[0].c, *terms[1].c)

    def split(self):
        half = self.base.degree
        return [self.base(*self.c[:half]), self.base(*self.c[half:])]

    def __mul__(self, other):
        (a, b), (c, d) = self.split(), other.split()
        return self.join([a * c + (b * d).times(self.xi), a * d + b * c])

    def mirror(self):
        """The power q."""
        a, b = self.split()
        return self.join([a, -b])

    def inverse(self):
        norm, zero = (self * self.mirror()).split()
        return self.mirror() * self.join([norm.inverse(), zero])


class SmallCurve:
    wide = wide_scalars = False
    twist = "quadratic"

    def __init__(self, name):
        field, xi, a, b, t, self.r = SMALL_CURVES[name]
        self.name, self.p, self.q = name, field.p, field.p**field.degree
        self.z = MNT_Z if name == "mnt-80" else None
        self.width = (self.p.bit_length() + 7) // 8
        self.target = Quadratic.over(self.p, base=field, xi=xi, degree=2 * field.degree)
        h1 = (self.p + 1 - t) // self.r
        h2 = (self.q + 1 + trace_over(self.p, t, field.degree)) // self.r
        prime = Fp.over(self.p)
        self.g1 = PointGroup(self, "g1", prime(a), prime(b), [h1], h1)
        self.g2 = PointGroup(self, "g2", field.of(a * xi**2), field.of(b * xi**3), [h2], h2)
        self.gt = TargetGroup(self)
