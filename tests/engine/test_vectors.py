"""Published test data: RFC 9380, the CFRG pairing draft, EIP-2537, ZCash's encoding and mcl's."""

import pytest

from engine.probe import Refused
from machines import PAPERS_CURVES
from reference import hashing

GROUPS = pytest.mark.parametrize("name", ["g1", "g2"])


def element(field, value):
    return field(*(int(c, 16) for c in (value.split(",") if isinstance(value, str) else value)))


def point(field, value):
    return element(field, value["x"]), element(field, value["y"])


def target(curve, coefficients):
    return curve.from_tower([int(c, 16) for c in coefficients])


def test_curve_parameters(probe, vectors):
    if probe.name in PAPERS_CURVES:
        check_a_curve_of_the_papers(probe, vectors("more_curves.json")["curves"][probe.name])
        return
    listed = {"bn254": "BN254-Nogami", "bls12-461": "BLS12-461-mcl"}.get(
        probe.name, probe.name.upper()
    )
    curve, known = probe.curve, vectors("curves.json")["curves"][listed]
    for name, field in [("g1", curve.fp), ("g2", curve.fq)]:
        if published := known.get(f"{name.upper()}_generator"):
            assert probe.generator(name) == point(field, published)
    ours = [curve.x, curve.p, curve.r, curve.g1.order // curve.r, curve.g2.order // curve.r]
    assert ours == [int(known[key], 16) for key in ("x", "p", "r", "h1", "h2")]
    assert curve.g2.b == element(curve.fq, known["twist_b"])


def test_bls12_381_pairing(bls, vectors):
    known, curve = vectors("pairing/bls12_381.json"), bls.curve
    p, q = point(curve.fp, known["P"]), point(curve.fq, known["Q"])
    assert (bls.generator("g1"), bls.generator("g2")) == (p, q)
    assert bls.ask("g1 encode", p) + bls.ask("g2 encode", q) == [
        known["P_compressed"],
        known["Q_compressed"],
    ]
    assert curve.exact_pairing(p, q) == target(curve, known["e"])
    assert bls.pair([(p, q)]) == target(curve, known["e_cubed"])


def test_bn254_pairing(bn, vectors):
    known, curve = vectors("pairing/bn254_nogami.json"), bn.curve
    p, q = point(curve.fp, known["P"]), point(curve.fq, known["Q"])
    assert (bn.generator("g1"), bn.generator("g2")) == (p, q)
    assert curve.exact_pairing(p, q) == target(curve, known["e_exact"])
    assert bn.pair([(p, q)]) == target(curve, known["e_published"])


@pytest.mark.parametrize("tag_size", [38, 256])
def test_expand_message(bls, vectors, tag_size):
    known = vectors(f"rfc9380/expand_message_xmd_SHA256_{tag_size}.json")
    assert len(known["tests"]) == 10
    for case in known["tests"]:
        message, tag, size = (
            case["msg"].encode(),
            known["DST"].encode(),
            int(case["len_in_bytes"], 16),
        )
        assert bls.ask(f"expand {size}", message, tag) == [case["uniform_bytes"]]
        assert hashing.expand_message_xmd(message, tag, size).hex() == case["uniform_bytes"]


@GROUPS
def test_hash_to_curve(bls, vectors, name):
    known = vectors(f"rfc9380/BLS12381{name.upper()}_XMD_SHA-256_SSWU_RO.json")
    field = getattr(bls.curve, name).field
    assert len(known["vectors"]) == 5
    for case in known["vectors"]:
        inputs = case["msg"].encode(), known["dst"].encode()
        u = tuple(element(field, value) for value in case["u"])
        assert bls(f"{name} hash_to_field", *inputs) == u
        assert bls(f"{name} map", u[0]) == point(field, case["Q0"])
        assert bls(f"{name} map", u[1]) == point(field, case["Q1"])
        assert bls(f"{name} hash", *inputs) == point(field, case["P"])


@GROUPS
def test_compressed_multiples(bls, vectors, name):
    infinity, *finite = vectors("encoding/compressed_multiples.json")[name.upper()]
    assert bls.ask(f"{name} encode", None) == [infinity]
    assert len(finite) == 99
    for k, encoded in enumerate(finite, start=1):
        multiple = bls(f"{name} generator", k)
        assert bls.ask(f"{name} encode", multiple) == [encoded]
        assert bls(f"{name} decode", encoded) == multiple


@GROUPS
def test_deserialization(bls, vectors, name):
    cases = vectors("encoding/deserialization.json")[name.upper()]
    assert len(cases) >= 16
    for case in cases:
        try:
            accepted = bls.generates(name, bls(f"{name} decode", case["hex"]))
        except Refused:
            accepted = False
        # No file of ours may hold the point at infinity.
        assert accepted == (case["valid"] and "infinity" not in case["name"]), case["name"]


class BadFraming(Exception):
    """A fault in EIP-2537's own padding and lengths, which never reach an engine."""


def eip_call(bls, operation, data):
    """The precompiled contract, with every check on a number or a point left to the engine."""
    layout = {"add_G1": ["g1"] * 2, "add_G2": ["g2"] * 2, "mul_G1": ["g1"], "mul_G2": ["g2"]}
    names = layout.get(operation) or ["g1", "g2"] * max(len(data) // 384, 1)
    scalar_size = 32 if operation.startswith("mul") else 0
    if len(data) != sum(128 * int(name[1]) for name in names) + scalar_size:
        raise BadFraming
    numbers = [
        int.from_bytes(data[i : i + 64], "big") for i in range(0, len(data) - scalar_size, 64)
    ]
    if any(n >> 384 for n in numbers):
        raise BadFraming
    points = []
    for name in names:
        text = " ".join(bls.hex([numbers.pop(0) for _ in range(int(name[1]))]) for _ in "xy")
        points.append(bls(f"{name} add", text if text.strip("0 ") else None, None))
        if points[-1] and not operation.startswith("add") and not bls.generates(name, points[-1]):
            raise Refused

    if operation == "pairing_check":
        pairs = [pair for pair in zip(points[::2], points[1::2], strict=True) if pair[1]]
        return int(bls.pair(pairs) == 1).to_bytes(32, "big")
    result = bls(f"{names[0]} {operation[:3]}", *points, *([data[-32:]] if scalar_size else []))
    if result is None:
        return bytes(128 * int(names[0][1]))
    return b"".join(c.to_bytes(64, "big") for coordinate in result for c in coordinate.c)


@pytest.mark.parametrize("operation", ["add_G1", "add_G2", "mul_G1", "mul_G2", "pairing_check"])
def test_eip_2537(bls, vectors, operation):
    good, bad = (vectors(f"eip2537/{prefix}{operation}_bls.json") for prefix in ("", "fail-"))
    assert good and bad
    for case in good:
        assert eip_call(bls, operation, bytes.fromhex(case["Input"])).hex() == case["Expected"], (
            case["Name"]
        )
    for case in bad:
        framing = "length" in case["ExpectedError"] or "top bytes" in case["ExpectedError"]
        with pytest.raises(BadFraming if framing else Refused):
            eip_call(bls, operation, bytes.fromhex(case["Input"]))


def check_a_curve_of_the_papers(probe, published):
    def numbers(value):
        return [int(n, 16) if isinstance(n, str) else n for n in value]

    curve = probe.curve
    assert [curve.p, curve.r] == numbers([published["p"], published["r"]])
    p, q = probe.generator("g1"), probe.generator("g2")
    for point, name in [(p, "g1"), (q, "g2" if "g2" in published else "g1")]:
        assert [c.c for c in point] == [numbers(c) for c in published[name]]
    if curve.k == 2:
        assert probe.pair([(p, q)]).c == numbers(published["pairing_of_generators"])
