"""G1, G2 and GT as they are stored. Whatever is decoded has been shown to lie in its group."""

from functools import cached_property, lru_cache
from itertools import count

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
    def __init__(self, curve, name, a, b, h, whole_cofactor):
        """h is a polynomial in psi, from its constant term up."""
        self.curve, self.name, self.a, self.b = curve, name, a, b
        self.h, self.whole_cofactor, self.field = h, whole_cofactor, type(b)
        self.flag_byte = bytes(curve.p.bit_length() == 8 * curve.width)
        self.size = len(self.flag_byte) + curve.width * b.degree
        self.zcash = curve.name == "bls12-381"
        self.decode = lru_cache(256)(self._decode)

    @cached_property
    def generator(self):
        if self.curve.name == "bls12-461":
            return hashing.hash_to_curve(self, "generator", b"generator")
        if stored := GENERATORS.get((self.curve.name, self.name)):
            return self.decode(bytes.fromhex(stored))
        return next(filter(None, (self.whole_cofactor * point for point in self._first_points())))

    def _first_points(self):
        for n in count(1):
            x = self.field.of(*[n, 1][: self.field.degree])
            if self.y_squared(x).is_square():
                y = self.y_squared(x).sqrt()
                yield Point(x, -y if y.sgn0() else y, self.a)

    def y_squared(self, x):
        return (x * x + self.a) * x + self.b

    def clear_cofactor(self, point):
        total = self.h[-1] * point
        for coefficient in reversed(self.h[:-1]):
            total = self.curve.psi(total) + coefficient * point
        return total

    def _flags(self, y):
        if self.zcash:
            return 0xA0 if y.c[::-1] > (-y).c[::-1] else 0x80
        return 0x80 * y.sgn0()

    def encode(self, point):
        require(point, "the point at infinity")
        data = self.flag_byte + _store(self.curve, point.x.c)
        return bytes([data[0] | self._flags(point.y)]) + data[1:]

    def _decode(self, data):
        flags = data[0] & (0xE0 if self.zcash else 0x80)
        bare = bytes([data[0] ^ flags]) + data[1:]
        require(bare.startswith(self.flag_byte), "a point has wrong flags")
        x = self.field(*_load(self.curve, bare[len(self.flag_byte) :]))
        require(self.y_squared(x).is_square(), "a point is not on the curve")
        y = self.y_squared(x).sqrt()
        point = Point(x, y if self._flags(y) == flags else -y, self.a)
        require(self._flags(point.y) == flags, "a point has wrong flags")
        require(not self.curve.r * point, "a point is not in its group")
        return point


class TargetGroup:
    def __init__(self, curve):
        self.curve = curve
        self.size = curve.width * curve.target.degree
        self.decode = lru_cache(16)(self._decode)

    def encode(self, element):
        terms = element.split()
        return _store(self.curve, [c for i in element.ORDER for c in terms[i].c])

    def _decode(self, data):
        field, flat = self.curve.target, _load(self.curve, data)
        n = field.base.degree
        terms = {i: field.base(*flat[at * n : at * n + n]) for at, i in enumerate(field.ORDER)}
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
