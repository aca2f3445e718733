"""G1 and G2 of a declared curve, with their endomorphisms and generator tables."""

from dataclasses import dataclass
from itertools import count

import maps
from algebra import Curve, Element, Field, Point
from declarations import CURVES, GENERATOR_DOMAIN, GENERATOR_LABEL, Isogeny
from families import Parameters
from hashing import hash_to_curve

MOST_TEETH = 6  # as in engine/curve/comb.hpp


@dataclass(frozen=True)
class Group:
    curve: Curve
    curve_order: int
    generator: tuple[Element, Element]
    isogeny: Isogeny | None
    # The endomorphism is (x, y) -> (x^p x_factor, y^p y_factor).
    x_factor: Element
    y_factor: Element
    eigenvalue: int
    dimensions: int

    def endomorphism(self, point: Point) -> Point:
        assert point is not None
        return point[0].frobenius() * self.x_factor, point[1].frobenius() * self.y_factor

    def assert_consistent(self, r: int) -> None:
        x, y = self.generator
        assert y * y == self.curve.y_squared(x)
        assert self.curve.multiply(self.generator, r) is None
        image = self.curve.multiply(self.generator, self.eigenvalue % r)
        assert self.endomorphism(self.generator) == image
        if self.dimensions == 1:  # then no lattice keeps a comb's entries from being the identity
            for columns in range(1, r.bit_length()):
                sums = [0]
                for tooth in range(MOST_TEETH):
                    sums = [n + sign * 2 ** (tooth * columns) for n in sums for sign in (1, -1)]
                    assert all(n % r for n in sums)

    def map_constants(self) -> maps.Constants:
        if self.isogeny is None:
            return maps.svdw(self.curve)
        return maps.sswu(self.curve, self.isogeny, self.curve_order)

    def comb_table(self, strands: int, columns: int, teeth: int) -> list[Point]:
        """The generator's table for a comb, as engine/curve/comb.hpp lays it out."""
        bases: list[Point] = []
        power: Point = self.generator
        for _ in range(strands):
            bases.append(power)
            for _ in range(self.dimensions - 1):
                bases.append(self.endomorphism(bases[-1]))
            power = self.curve.multiply(power, 1 << columns)
        table: list[Point] = []
        for start in range(0, len(bases), teeth):
            *lower, top = bases[start : start + teeth]
            block = [top]
            for base in lower:
                signed = self.curve.multiply(base, -1), base
                block = [self.curve.add(entry, term) for term in signed for entry in block]
            table += block
        return table


def frobenius_factor(numbers: Parameters) -> Element:
    """w^(p - 1)."""
    return numbers.xi ** ((numbers.p - 1) // numbers.twist_degree)


def _first_point(curve: Curve, cofactor: int) -> tuple[Element, Element]:
    field = curve.b.field
    xs = (field(n, 1) if field.degree > 1 else field(n) for n in count(1))
    points = ((x, curve.y_squared(x).sqrt()) for x in xs if curve.y_squared(x).is_square())
    return next(filter(None, (curve.multiply(point, cofactor) for point in points)))


def _generator(curve_name: str, name: str, curve: Curve, order: int) -> tuple[Element, Element]:
    declared = CURVES[curve_name]
    given, numbers = declared.g1 if name == "g1" else declared.g2, declared.numbers
    if given.first_point:
        return _first_point(curve, order // numbers.r)
    if given.x and given.y:
        return curve.b.field(*given.x), curve.b.field(*given.y)
    domain = GENERATOR_DOMAIN.format(curve=curve_name.replace("_", "-"), group=name)
    times, over = numbers.clearing[name]
    hashed = hash_to_curve(curve, GENERATOR_LABEL, domain.encode(), declared.security)
    point = curve.multiply(hashed, order // numbers.r * times // over)
    assert point is not None
    return point


def g1(name: str) -> Group:
    declared = CURVES[name]
    numbers = declared.numbers
    fp, order = Field(numbers.p), numbers.p + 1 - numbers.trace
    curve = Curve(fp(declared.a), fp(declared.b))
    generator = _generator(name, "g1", curve, order)
    image = curve.multiply(generator, numbers.g1_eigenvalue)
    assert image is not None
    return Group(
        curve=curve,
        curve_order=order,
        generator=generator,
        isogeny=declared.g1.isogeny,
        x_factor=image[0] / generator[0],
        y_factor=fp(1),
        eigenvalue=numbers.g1_eigenvalue,
        dimensions=1 if numbers.g1_eigenvalue == 1 else 2,
    )


def g2(name: str) -> Group:
    declared = CURVES[name]
    numbers = declared.numbers
    gamma, xi, fq = frobenius_factor(numbers), numbers.xi, numbers.xi.field
    if declared.twist == "m":
        gamma = gamma.inverse()
    else:
        xi = xi.inverse()
    if numbers.twist_degree == 6:
        assert declared.a == 0
        curve = Curve(fq(0), xi * declared.b)
    else:
        assert declared.twist == "m"
        curve = Curve(xi**2 * declared.a, xi**3 * declared.b)
    # Euler's phi of the embedding degree.
    dimensions = {2: 1, 6: 2, 12: 4, 18: 6, 24: 8}[numbers.twist_degree * fq.degree]
    return Group(
        curve=curve,
        curve_order=numbers.twist_order,
        generator=_generator(name, "g2", curve, numbers.twist_order),
        isogeny=declared.g2.isogeny,
        x_factor=gamma**2,
        y_factor=gamma**3,
        eigenvalue=numbers.p,
        dimensions=dimensions,
    )
