"""The constants of the two maps from a field to a curve in RFC 9380."""

from collections.abc import Mapping
from itertools import count, zip_longest

from algebra import Curve, Element, Field
from declarations import Isogeny

Polynomial = list[Element]  # lowest power first
Constants = Mapping[str, Element | Polynomial]


def _add(f: Polynomial, g: Polynomial) -> Polynomial:
    return [a + b for a, b in zip_longest(f, g, fillvalue=f[0].field(0))]


def _multiply(f: Polynomial, *others: Polynomial) -> Polynomial:
    for g in others:
        product = [f[0].field(0)] * (len(f) + len(g) - 1)
        for i, a in enumerate(f):
            for j, b in enumerate(g):
                product[i + j] += a * b
        f = product
    return f


def _derivative(f: Polynomial) -> Polynomial:
    return [c * i for i, c in enumerate(f)][1:]


def _kernel_xs(source: Curve, isogeny: Isogeny, order: int) -> list[Element]:
    if isogeny.kernel_x is not None:
        assert isogeny.degree == 3
        return [source.b.field(*isogeny.kernel_x)]
    while order % isogeny.degree == 0:
        order //= isogeny.degree
    point = next(filter(None, (source.multiply(s, order) for s in source.samples())))
    while multiple := source.multiply(point, isogeny.degree):
        point = multiple
    half = (source.multiply(point, i) for i in range(1, isogeny.degree // 2 + 1))
    return [x for x, _ in filter(None, half)]


def sswu(target: Curve, isogeny: Isogeny, order: int) -> Constants:
    """Section 6.6.3, with the isogeny as (x_numerator / kernel^2, y y_numerator / kernel^3)."""
    field = target.b.field
    source, z, one = Curve(field(*isogeny.a), field(*isogeny.b)), field(*isogeny.z), field(1)
    xs = _kernel_xs(source, isogeny, order)
    kernel = _multiply([one], *([-x, one] for x in xs))

    # Velu: X = x + sum(v / (x - x0) + u / (x - x0)^2), and Y = y dX/dx.
    numerator = _multiply([field(0), one], kernel, kernel)
    a, b = source.a, source.b
    for x0 in xs:
        v, u = x0 * x0 * 6 + source.a * 2, source.y_squared(x0) * 4
        others = _multiply([one], *([-x, one] for x in xs if x != x0))
        numerator = _add(numerator, _multiply([u - v * x0, v], others, others))
        a, b = a - v * 5, b - (u + x0 * v) * 7
    assert not a and b == target.b * isogeny.scale**6
    slope = _add(
        _multiply(_derivative(numerator), kernel),
        _multiply(numerator, _derivative(kernel), [field(-2)]),
    )
    return {
        "a": source.a,
        "b": source.b,
        "z": z,
        "minus_b_over_a": -source.b / source.a,
        "b_over_za": source.b / (z * source.a),
        "root_of_minus_norm_z": field(Field(field.p)(-z.norm()).sqrt().coefficients[0]),
        "kernel": [c * isogeny.scale for c in kernel],
        "x_numerator": numerator,
        "y_numerator": slope,
    }


def svdw(curve: Curve) -> dict[str, Element]:
    """Section 6.6.1, with the first z of 1, -1, 2, -2, ... that appendix H.1 accepts."""

    def rise(z: Element) -> Element:
        return z * z * 3 + curve.a * 4

    def suits(z: Element) -> bool:
        g = curve.y_squared(z)
        if not g or not rise(z) or not (-rise(z) / (g * 4)).is_square():
            return False
        return g.is_square() or curve.y_squared(-z / 2).is_square()

    z = next(filter(suits, (curve.b.field(sign * n) for n in count(1) for sign in (1, -1))))
    g = curve.y_squared(z)
    return {
        "z": z,
        "c1": g,
        "c2": -z / 2,
        "c3": (-g * rise(z)).sqrt(),
        "c4": -g * 4 / rise(z),
    }
