"""G1 and G2 of a declared curve, with their endomorphisms and generator tables."""

from dataclasses import dataclass

import maps
from algebra import Curve, Element, Field, Point
from declarations import GENERATOR_DOMAIN, GENERATOR_LABEL, Declaration, Isogeny
from families import Parameters
from hashing import hash_to_curve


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

    def map_constants(self) -> maps.Constants:
        if self.isogeny is None:
            return maps.svdw(self.curve)
        return maps.sswu(self.curve, self.isogeny, self.curve_order)

    def comb_table(self, strands: int, teeth: int) -> list[Point]:
        """The generator's table for a comb of one column, as engine/curve/comb.hpp lays it out."""
        bases: list[Point] = []
        power: Point = self.generator
        for _ in range(strands):
            bases.append(power)
            for _ in range(self.dimensions - 1):
                bases.append(self.endomorphism(bases[-1]))
            power = self.curve.add(power, power)
        table: list[Point] = []
        for start in range(0, len(bases), teeth):
            *lower, top = bases[start : start + teeth]
            block = [top]
            for base in lower:
                signed = self.curve.multiply(base, -1), base
                block = [self.curve.add(entry, term) for term in signed for entry in block]
            table += block
        return table


def sixth_root_frobenius(numbers: Parameters) -> Element:
    """w^(p - 1), where w^6 = xi."""
    return numbers.xi ** ((numbers.p - 1) // 6)


def _generator(
    declared: Declaration, numbers: Parameters, name: str, curve: Curve, order: int
) -> tuple[Element, Element]:
    given = declared.g1 if name == "g1" else declared.g2
    if given.x and given.y:
        return curve.b.field(*given.x), curve.b.field(*given.y)
    domain = GENERATOR_DOMAIN.format(
        curve=f"{declared.family}-{numbers.p.bit_length()}", group=name
    )
    times, over = numbers.clearing[name]
    hashed = hash_to_curve(curve, GENERATOR_LABEL, domain.encode(), declared.security)
    point = curve.multiply(hashed, order // numbers.r * times // over)
    assert point is not None
    return point


def g1(declared: Declaration, numbers: Parameters) -> Group:
    fp, order = Field(numbers.p), numbers.p + 1 - numbers.trace
    curve = Curve(fp(0), fp(declared.b))
    generator = _generator(declared, numbers, "g1", curve, order)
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
        dimensions=2,
    )


def g2(declared: Declaration, numbers: Parameters) -> Group:
    gamma, fq = sixth_root_frobenius(numbers), numbers.xi.field
    if declared.twist == "m":
        b, gamma = numbers.xi * declared.b, gamma.inverse()
    else:
        b = fq(declared.b) / numbers.xi
    curve = Curve(fq(0), b)
    return Group(
        curve=curve,
        curve_order=numbers.twist_order,
        generator=_generator(declared, numbers, "g2", curve, numbers.twist_order),
        isogeny=declared.g2.isogeny,
        x_factor=gamma**2,
        y_factor=gamma**3,
        eigenvalue=numbers.p,
        dimensions=2 * fq.degree,  # Euler's phi of the embedding degree
    )
