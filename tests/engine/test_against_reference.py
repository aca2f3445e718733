from itertools import cycle

import pytest

from engine.probe import Refused
from machines import WITH_LANES
from reference import hashing
from reference.curves import add, multiply, negate

GROUPS = pytest.mark.parametrize("name", ["g1", "g2"])


def edge_scalars(curve, rng):
    r, x = curve.r, abs(curve.x)
    near = [0, r, r // 2, x, x * x, x**3, 2**64, 2**128, curve.p]
    return [(n + d) % 2**512 for n in near for d in (-1, 0, 1)] + [
        rng.randrange(r) for _ in range(4)
    ]


@pytest.mark.parametrize("name", ["fp", "fq", "fk"])
def test_field(probe, rng, name):
    field = getattr(probe.curve, name)
    edges = [
        field(0),
        field(1),
        field(-1),
        field(*[-1] * field.degree),
        field(*[0] * (field.degree - 1), 2),
    ]
    for a in edges + [field.random(rng) for _ in range(30)]:
        b = field.random(rng)
        assert probe(f"{name} mul", a, b) == a * b
        assert probe(f"{name} square", a) == a * a
        assert probe(f"{name} inverse", a) == a.inverse()
        if name == "fk" and probe.curve.k >= 12:
            assert probe("fk chung_hasan", a) == a * a


def test_inversion_of_values_with_long_runs_of_bits(probe):
    fp = probe.curve.fp
    radix = fp(2) ** (-(-(5 * fp.p).bit_length() // 64) * 64)
    for bits in range(fp.p.bit_length()):
        for stored in (2**bits, 2**bits - 1, -(2**bits)):
            a = fp(stored) / radix
            assert probe("fp inverse", a) == a.inverse()


def test_frobenius(probe, rng):
    a = probe.curve.fk.random(rng)
    assert probe("fk frobenius", a) == a**probe.curve.p


@pytest.mark.parametrize("name", ["fp", "fq"])
def test_square_roots(probe, rng, name):
    field = getattr(probe.curve, name)
    on_an_axis = [field(n) for n in range(-4, 5)] + [
        field(*[0] * i, n) ** power
        for i in range(field.degree)
        for n in (1, 2, -3)
        for power in (1, 2)
    ]
    for a in on_an_axis + [field.random(rng) for _ in range(30)]:
        if a.is_square():
            assert probe(f"{name} sqrt", a) ** 2 == a
        else:
            with pytest.raises(Refused):
                probe(f"{name} sqrt", a)


@GROUPS
def test_addition_has_no_exceptional_input(probe, rng, name):
    group = getattr(probe.curve, name)
    p, q = group.random_point(rng), group.random_point(rng)
    while (root := (p[0] * p[0] * -3 - 4 * group.field.curve_a).sqrt()) is None:
        p = group.random_point(rng)
    other_x = (root - p[0]) / 2  # at which the curve has p's y too
    points = [None, p, negate(p), q, (other_x, p[1]), (other_x, -p[1])]
    if group.b == 0:
        points.append((group.field(0), group.field(0)))
    for a in points:
        for b in points:
            assert probe(f"{name} add", a, b) == add(a, b)


@GROUPS
def test_multiplication(probe, rng, name):
    generator = probe.generator(name)
    assert multiply(generator, probe.curve.r) is None
    factor = rng.randrange(probe.curve.r)
    base = multiply(generator, factor)
    for k in edge_scalars(probe.curve, rng):
        expected = multiply(base, k % probe.curve.r)
        assert probe(f"{name} mul", base, k) == expected
        assert probe(f"{name} generator", k * factor) == expected
        for uses in (5, 20, 500):
            assert probe(f"{name} comb", base, k, str(uses)) == expected
    assert probe(f"{name} mul", None, factor) is None


@GROUPS
def test_many_multiplications_that_share_their_inversions(probe, rng, name):
    r, generator = probe.curve.r, probe.generator(name)
    with probe.in_batches_of(203 if probe.backend in WITH_LANES else 14):
        for k in [0, 1, r - 1, rng.randrange(r)]:
            assert probe(f"{name} generator", k) == multiply(generator, k)
            assert probe(f"{name} comb", generator, k, "20") == multiply(generator, k)


@GROUPS
def test_short_multiplication_of_any_point(probe, rng, name):
    point = getattr(probe.curve, name).random_point(rng)
    for k in [0, 1, -1, 2, 3, -7, 2**18, 2**20 - 1, -(3**25), 2**63 - 1, -(2**63)]:
        assert probe(f"{name} short", point, str(k)) == multiply(point, k)


def test_powers_in_gt(probe, rng):
    base = probe.pair([(probe.generator("g1"), probe.generator("g2"))])
    for k in edge_scalars(probe.curve, rng):
        expected = base ** (k % probe.curve.r)
        assert probe("gt mul", base, k) == expected
        assert probe("gt comb", base, k, "40") == expected
    assert probe("gt short", base, "-1000001") == base**-1000001


def outsiders(probe, name, rng):
    group = getattr(probe.curve, name)
    if group.order == probe.curve.r:
        return []
    small = list(group.small_order_points(probe.curve.r, rng))
    # Those cofactors have no prime factor so small.
    assert small or (probe.name, name) in [("bls24-509", "g2")]
    beside = [add(point, probe.generator(name)) for point in small]
    return [
        *small,
        *beside,
        group.random_point(rng),
        multiply(group.random_point(rng), probe.curve.r),
    ]


@GROUPS
def test_group_check(probe, rng, name):
    assert probe.generates(name, probe(f"{name} generator", rng.randrange(probe.curve.r)))
    assert not probe.generates(name, None)
    for point in outsiders(probe, name, rng):
        assert not probe.generates(name, point)


def test_gt_check(probe, rng):
    curve = probe.curve
    member = probe.pair([(probe.generator("g1"), probe.generator("g2"))])
    unitary = curve.fk.random(rng) ** (curve.p ** (curve.k // 2) - 1)
    cyclotomic = unitary ** (curve.p ** (curve.k // 6) + 1)
    assert probe.generates("gt", member)
    for other in [
        curve.fk(0),
        curve.fk(1),
        -member,
        member * 2,
        unitary,
        unitary**curve.r,
        cyclotomic,
        cyclotomic**curve.r,
    ]:
        assert not probe.generates("gt", other)


def test_every_miller_loop_refuses_points_outside_g2(probe, rng):
    p, q = probe.generator("g1"), probe.generator("g2")
    points = [*outsiders(probe, "g2", rng), None]
    for point in points:
        # Projective, precomputed, in lanes, and affine.
        shapes = [
            ([(p, point)], 0),
            ([(p, point)], 1),
            ([(p, point), (p, q), (p, q)], 0),
            ([(p, q)] * 30 + [(p, point)], 0),
        ]
        # Affine in lanes, and in a second slice. Without lanes, these loops are the last one again.
        if probe.backend in WITH_LANES or point is points[0]:
            shapes += [([(p, q)] * before + [(p, point)], 0) for before in (126, 260)]
        for pairs, fixed in shapes:
            with pytest.raises(Refused):
                probe.pair(pairs, fixed)


def test_line_products(probe, rng):
    curve = probe.curve
    x, y = curve.g1.random_point(rng)
    first, second = (tuple(curve.fq.random(rng) for _ in range(3)) for _ in range(2))

    def dense(by_y, by_x, constant):
        t = curve.untwist_by
        value = (
            curve.embed(by_y * y.c[0])
            + curve.embed(by_x * x.c[0]) * t
            + curve.embed(constant) * t**3
        )
        return value if t == curve.w else value * curve.w**3

    expected = dense(*first) * dense(*second)
    assert probe("lines sparse", (x, y), first, second) == expected
    first_scale, second_scale = (curve.embed(line[0] * y.c[0]) for line in (first, second))
    assert probe("lines unit", (x, y), first, second) == expected / second_scale
    if curve.k >= 12:
        assert probe("lines sparser", (x, y), first, second) == expected
        assert probe("lines units", (x, y), first, second) == expected / first_scale / second_scale


def test_pairing(probe, rng):
    r = probe.curve.r
    p, q = probe("g1 generator", rng.randrange(r)), probe("g2 generator", rng.randrange(r))
    expected = probe.curve.pairing(p, q)
    assert expected != 1 and expected**r == 1
    assert probe.pair([(p, q)]) == expected
    assert probe.pair([(p, q)], fixed=1) == expected
    assert probe("merged lines", p, q) == expected


@pytest.mark.parametrize(
    ("count", "fixed"),
    [(0, 0), (2, 0), (3, 2), (7, 0), (9, 8), (20, 0), (33, 19), (67, 0), (300, 2)],
)
def test_products_of_pairings(probe, rng, count, fixed):
    r = probe.curve.r
    exponents = [(rng.randrange(r), rng.randrange(r)) for _ in range(count)]
    pairs = [(probe("g1 generator", a), probe("g2 generator", b)) for a, b in exponents]
    base = probe.pair([(probe.generator("g1"), probe.generator("g2"))])
    assert probe.pair(pairs, fixed) == base ** (sum(a * b for a, b in exponents) % r)


@pytest.mark.parametrize(("count", "fixed"), [(1, 0), (1, 1), (20, 0)])
def test_pairings_that_cancel_or_have_infinity_give_one(probe, count, fixed):
    p, q = probe.generator("g1"), probe.generator("g2")
    assert probe.pair([(None, q)] * count, fixed) == 1
    assert probe.pair([(p, q), (negate(p), q)] * count, fixed) == 1


def test_values_that_are_spread_over_the_lanes(probe, rng):
    """On every backend that has lanes, though only the fastest chooses them."""
    if probe.backend not in WITH_LANES or probe.curve.k != 12:
        pytest.skip("only Fp12 is spread, and only over lanes")
    r = probe.curve.r
    p, q = probe("g1 generator", rng.randrange(r)), probe("g2 generator", rng.randrange(r))
    expected = probe.curve.pairing(p, q)
    assert probe("spread pair", p, q) == expected
    assert probe("spread pair", p, q, None, q, p, q) == expected**2
    assert probe("spread pair", p, q, negate(p), q) == 1
    for exponent in [0, 1, 2, r - 1, rng.randrange(r), rng.randrange(r)]:
        assert probe("spread power", expected, exponent) == expected**exponent
    for point in outsiders(probe, "g2", rng):
        with pytest.raises(Refused):
            probe("spread pair", p, q, p, point)


@pytest.mark.parametrize("count", [3, 5, 8, 10, 13])
def test_a_spread_product_takes_each_lane_once_and_checks_it(probe, rng, count):
    if probe.backend not in WITH_LANES or probe.curve.k != 12:
        pytest.skip("only Fp12 is spread, and only over lanes")
    r = probe.curve.r
    exponents = [(rng.randrange(r), rng.randrange(r)) for _ in range(count)]
    points = [x for a, b in exponents for x in (probe("g1 generator", a), probe("g2 generator", b))]
    base = probe.pair([(probe.generator("g1"), probe.generator("g2"))])
    assert probe("spread pair", *points) == base ** (sum(a * b for a, b in exponents) % r)
    for place, point in zip(range(1, 2 * count, 2), cycle(outsiders(probe, "g2", rng))):
        with pytest.raises(Refused):
            probe("spread pair", *points[:place], point, *points[place + 1 :])


def check_hashing(probe, name, to_curve, exceptional, rng):
    group = getattr(probe.curve, name)
    for u in [
        group.field(0),
        group.field(1),
        *exceptional,
        *(group.field.random(rng) for _ in range(8)),
    ]:
        assert probe(f"{name} map", u) == to_curve(u)
    for message in [b"", rng.randbytes(200)]:
        point = probe(f"{name} hash", message, b"cpabe/test")
        security = probe.curve.security
        assert point == hashing.hash_to_group(group, to_curve, message, b"cpabe/test", security)
        assert probe.generates(name, point)


@GROUPS
def test_hashing_by_svdw(other, rng, name):
    group = getattr(other.curve, name)
    # Where u^2 g(z) = +-1, for the z that could be chosen.
    roots = (
        (group.field(sign) / group.y_squared(group.field(z))).sqrt()
        for sign in (1, -1)
        for z in (1, -1)
    )
    check_hashing(other, name, hashing.svdw(group), [u for u in roots if u is not None], rng)


@GROUPS
def test_hashing_by_sswu(bls, rng, vectors, name):
    field = getattr(bls.curve, name).field
    suite = vectors("rfc9380/suite_constants.json")[name.upper()]
    assert getattr(bls.curve, name).h_eff == suite["h_eff"]
    exceptional = [field(-11).inverse().sqrt()] if name == "g1" else []
    check_hashing(bls, name, hashing.sswu(field, suite), exceptional, rng)


def test_hashes_of_rfc_9380_appendix_j(bls):
    def hashed(name):
        return bls(
            f"{name} hash",
            b"",
            f"QUUX-V01-CS02-with-BLS12381{name.upper()}_XMD:SHA-256_SSWU_RO_".encode(),
        )

    assert hashed("g1")[0].c[0] >> 256 == 0x052926ADD2207B76CA4FA57A8734416C
    assert hashed("g2")[0].c[0] >> 256 == 0x0141EBFBDCA40EB85B87142E130AB689


@GROUPS
def test_parity_encoding(other, rng, name):
    flag_byte = "00" if other.curve.p.bit_length() % 8 == 0 else ""
    for _ in range(6):
        x, y = point = other(f"{name} generator", rng.randrange(other.curve.r))
        encoded = bytearray.fromhex(flag_byte + other.write(x))
        encoded[0] |= y.sgn0() << 7
        assert other.ask(f"{name} encode", point) == [encoded.hex()]
        assert other(f"{name} decode", bytes(encoded)) == point
        encoded[0] |= 0x7F
        with pytest.raises(Refused):
            other(f"{name} decode", bytes(encoded))
    group = getattr(other.curve, name)
    small_x = next(x for n in range(99) if group.y_squared(x := group.field(n + 1)).is_square())
    assert other(f"{name} decode", flag_byte + other.write(small_x))[0] == small_x
    for refused in [
        flag_byte + other.hex([small_x.c[0] + other.curve.p, *small_x.c[1:]]),
        *other.ask(f"{name} encode", None),
        *(["01" + other.write(x)] if flag_byte else []),
    ]:
        with pytest.raises(Refused):
            other(f"{name} decode", refused)


@GROUPS
def test_uncompressed_points(probe, rng, name):
    x, y = point = probe(f"{name} generator", rng.randrange(probe.curve.r))
    assert probe(f"{name} uncompressed", probe.write(x) + probe.write(y)) == point
    for refused in [probe.write(x) + probe.write(y + 1), probe.write(x)]:
        with pytest.raises(Refused):
            probe(f"{name} uncompressed", refused)


@GROUPS
def test_an_unpublished_generator_is_a_hash(probe, name):
    hashed = probe(f"{name} hash", b"generator", f"cpabe/1/generator/{probe.name}/{name}".encode())
    assert (hashed == probe.generator(name)) == (probe.name == "bls12-461")
