"""G1, G2 and GT as they are stored. Whatever is decoded has been shown to lie in its group."""

from functools import cached_property, lru_cache

from second import hashing
from second.encoding import require
from second.generators import GENERATORS
from second.points import Point


def _store(curve, coefficients):
    return b"".join(c.to_bytes(curve.width, "big") for c in reversed(coefficients))


def _load(curve, data):
    starts = reversed(range(0, len(data), curve.width))
    coefficients = [int.from_bytes(data[i : i + curve.width], "big") for i in starts]
    require(max(coefficients) < curve.p, "a coefficient is not below p")
    return coefficients


class PointGroup:
    def __init__(self, curve, name, b, cofactor):
        """The cofactor is a polynomial in psi, from its constant term up."""
        self.curve, self.name, self.b, self.cofactor = curve, name, b, cofactor
        self.field = type(b)
        self.size = curve.width * b.degree
        self.zcash = curve.name == "bls12-381"
        self.decode = lru_cache(256)(self._decode)

    @cached_property
    def generator(self):
        if self.curve.name == "bls12-461":
            return hashing.hash_to_curve(self, "generator", b"generator")
        return self.decode(bytes.fromhex(GENERATORS[self.curve.name, self.name]))

    def y_squared(self, x):
        return x * x * x + self.b

    def clear_cofactor(self, point):
        total = Point()
        for coefficient in reversed(self.cofactor):
            total = self.curve.psi(total) + coefficient * point
        return total

    def _flags(self, y):
        if self.zcash:
            return 0xA0 if y.c[::-1] > (-y).c[::-1] else 0x80
        return 0x80 * y.sgn0()

    def encode(self, point):
        require(point, "the point at infinity")
        data = _store(self.curve, point.x.c)
        return bytes([data[0] | self._flags(point.y)]) + data[1:]

    def _decode(self, data):
        flags = data[0] & (0xE0 if self.zcash else 0x80)
        x = self.field(*_load(self.curve, bytes([data[0] ^ flags]) + data[1:]))
        require(self.y_squared(x).is_square(), "a point is not on the curve")
        y = self.y_squared(x).sqrt()
        point = Point(x, y if self._flags(y) == flags else -y)
        require(self._flags(point.y) == flags, "a point has wrong flags")
        require(not self.curve.r * point, "a point is not in its group")
        return point


class TargetGroup:
    ORDER = (0, 2, 4, 1, 3, 5)

    def __init__(self, curve):
        self.curve = curve
        self.size = curve.width * curve.target.degree
        self.decode = lru_cache(16)(self._decode)

    def encode(self, element):
        terms = element.split()
        return _store(self.curve, [c for i in self.ORDER for c in terms[i].c])

    def _decode(self, data):
        field, flat = self.curve.target, _load(self.curve, data)
        n = field.base.degree
        terms = {i: field.base(*flat[at * n : at * n + n]) for at, i in enumerate(self.ORDER)}
        element, one = field.join(terms), field.of(1)
        require(element != one and element**self.curve.r == one, "an element is not in GT")
        return element


class Elements:
    """Elements stored one after another, each decoded only when it is asked for."""

    def __init__(self, groups, data):
        require(len(data) == sum(group.size for group in groups), "elements of the wrong length")
        self.items, start = [], 0
        for group in groups:
            self.items.append((group, data[start : start + group.size]))
            start += group.size

    def __getitem__(self, index):
        group, data = self.items[index]
        return group.decode(data)
