"""Writes a curve's constants and tables as C++.

usage: generate.py CURVE (all | few) COLUMNS DIRECTORY
The second argument says whether the curve has SIMD and ARM kernels. The generators' tables shrink
by the factor COLUMNS, and a multiplication then takes one doubling fewer than that.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import groups
from algebra import Element, Field
from declarations import CURVES
from families import Step, miller_walk, signed_digits
from lattice import splitting

# A seventh tooth would save a seventh of the additions, but push the G2 table out of the cache.
GENERATOR_TEETH = 6
TEETH_FOR_LARGE_POINTS = 5  # over Fp3 and Fp4, where six would take a megabyte
BANNER = "// Written by src/engine/pairing/derive/generate.py."


def words_for(bits: int) -> int:
    return -(-bits // 64)


def words_for_modulus(p: int) -> int:
    """The kernels leave sums unreduced: up to 5p in asm/x86_64."""
    return words_for((5 * p).bit_length())


def digits_for(p: int) -> tuple[int, int]:
    """The width and number of the digits in neon/ and wasm/. Both need 6 p < R, and room in 63 bits
    for two and a half products for each digit."""
    counts = {width: -(-(6 * p).bit_length() // width) for width in (29, 28)}
    return next((w, n) for w, n in counts.items() if 5 * n < 1 << 64 - 2 * w)


def in_digits(value: Element) -> list[str]:
    """As engine/field/digits.hpp stores it."""
    p = value.field.p
    width, count = digits_for(p)
    numbers = [(c << width * count) % p for c in value.coefficients]
    shifts = range(0, width * (count + count % 2), width)
    return [", ".join(hex((number >> at) % 2**width) for at in shifts) for number in numbers]


def word_list(value: int, words: int) -> str:
    """Two's complement, lowest word first."""
    return ", ".join(f"CPABE_WORD({(value >> 64 * i) % 2**64:#x}ULL)" for i in range(words))


def braces(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"


def integer(value: int, words: int) -> str:
    return "{{" + word_list(value, words) + "}}"


def montgomery(value: Element, words: int = 0) -> list[str]:
    p = value.field.p
    words = words or words_for_modulus(p)
    return [word_list((c << 64 * words) % p, words) for c in value.coefficients]


def element(value: Element, prime_field: str = "Fp", words: int = 0) -> str:
    parts = [prime_field + "::constant({{" + limbs + "}})" for limbs in montgomery(value, words)]
    if len(parts) == 4:
        parts = [braces(parts[:2]), braces(parts[2:])]
    return parts[0] if len(parts) == 1 else braces(parts)


def constant(kind: str, name: str, initialiser: object) -> str:
    return f"static constexpr {kind} {name} = {initialiser};"


def array(kind: str, name: str, items: list[str]) -> str:
    return constant(f"std::array<{kind}, {len(items)}>", name, "{" + braces(items) + "}")


def struct(name: str, lines: list[str]) -> list[str]:
    return [f"struct {name} {{", *("  " + line for line in lines), "};"]


def modulus(name: str, p: int, words: int, more: Iterable[str] = ()) -> list[str]:
    radix = 1 << 64 * words
    values = {
        "value": p,
        "radix": radix % p,
        "radix_squared": radix**2 % p,
        "radix_cubed": radix**3 % p,
        "root_exponent": p // 4 if p % 4 == 3 else p // 8,
    }
    return struct(
        name,
        [
            constant("std::size_t", "bits", p.bit_length()),
            constant("unsigned", "residue_mod_8", p % 8),
            constant("std::uint64_t", "minus_inverse", f"{minus_inverse(p):#x}ULL"),
            *(constant(f"Words<{words}>", key, integer(v, words)) for key, v in values.items()),
            *more,
        ],
    )


def minus_inverse(p: int) -> int:
    return -pow(p, -1, 2**64) % (1 << 64)


def root_of_unity(r: int, words: int) -> list[str]:
    """One of order 2^16, which engine/field/convolution.hpp needs, if there is one."""
    exists = r % 2**16 == 1
    lines = [constant("bool", "has_root_of_unity", str(exists).lower())]
    if exists:
        non_square = next(g for g in range(2, r) if pow(g, r // 2, r) != 1)
        root = (pow(non_square, r >> 16, r) << 64 * words) % r
        lines.append(constant(f"Words<{words}>", "root_of_unity", integer(root, words)))
    return lines


def small(value: Element) -> list[str]:
    return [str(min(c, c - value.field.p, key=abs)) for c in value.coefficients]


def tower(xi: Element) -> list[str]:
    """The constants of the twist's field. Fp2 has none, and Fp4 has xi = v built in."""
    fq, words = xi.field, words_for_modulus(xi.field.p)
    lines = [array("int", "xi", small(xi)[:2])] if fq.degree % 2 else []
    if fq.degree == 3:
        lines.append(constant("int", "u_cubed", small(fq.basis[1] ** 3)[0]))
    if fq.degree >= 3:
        # What the Frobenius map multiplies by: u and u^2 in Fp3, and v in Fp4.
        images = [montgomery(image) for image in fq.frobenius_of_basis]
        factors = [images[1][1], images[2][2]] if fq.degree == 3 else images[2][2:]
        listed = ["{{" + factor + "}}" for factor in factors]
        lines.append(array(f"Words<{words}>", "twist_frobenius", listed))
    return lines


def limb_table(name: str, rows: Iterable[str]) -> str:
    return f"alignas(64) const Limb {name}[] = {{\n" + ",\n".join(rows) + "};"


def group_constants(
    name: str, field: str, group: groups.Group, r: int, columns: int
) -> tuple[list[str], str]:
    """The group's struct, and the definitions of its generator tables."""
    group.assert_consistent(r)
    rounding_words = words_for(r.bit_length()) + 1
    split = splitting(r, group.eigenvalue, group.dimensions, 64 * rounding_words)
    padding = 32  # room to pad a part to whole windows or columns
    part_words = words_for(split.bits + padding)
    ones = sum(group.eigenvalue**i for i in range(group.dimensions))
    lattice = [
        f"using Part = Words<{part_words}>;",
        constant("std::size_t", "dimensions", group.dimensions),
        constant("std::size_t", "bits", split.bits),
        constant("std::size_t", "padding", padding),
        constant(
            "Fr",
            "sum_of_eigenvalue_powers",
            element(Field(r)(ones), "Fr", words_for(r.bit_length())),
        ),
        array(
            f"Words<{rounding_words}>",
            "rounding",
            [integer(g, rounding_words) for g in split.rounding],
        ),
        array("Part", "basis", [integer(a, part_words) for row in split.basis for a in row]),
    ]
    hashing = [
        array(field, key, [element(c) for c in value])
        if isinstance(value, list)
        else constant(field, key, element(value))
        for key, value in group.map_constants().items()
    ]
    teeth = GENERATOR_TEETH if group.curve.b.field.degree <= 2 else TEETH_FOR_LARGE_POINTS
    comb = -(-split.bits // columns), columns, teeth
    assert columns <= padding
    table, digit_table = f"{name.lower()}_generator_table", f"{name.lower()}_generator_digits"
    elements = {
        "b": group.curve.b,
        "generator_x": group.generator[0],
        "generator_y": group.generator[1],
        "endomorphism_x": group.x_factor,
        "endomorphism_y": group.y_factor,
    }
    lines = [
        f"using Field = {field};",
        *(constant(field, key, element(value)) for key, value in elements.items()),
        constant("CombLayout", "generator_comb", braces(map(str, comb))),
        constant("const Limb*", "generator_table", table),
        constant("const Limb*", "generator_digits", digit_table),
        *struct("Lattice", lattice),
        *struct("Map", hashing),
    ]
    coordinates = [c for point in filter(None, group.comb_table(*comb)) for c in point]
    definitions = [
        limb_table(table, (limbs for c in coordinates for limbs in montgomery(c))),
        "#ifdef CPABE_HAS_DIGITS",
        limb_table(digit_table, (limbs for c in coordinates for limbs in in_digits(c))),
        "#endif",
    ]
    return struct(name, lines), "\n".join(definitions)


def step(value: Step) -> str:
    return braces(map(str, value))


def digit_list(name: str, value: int) -> str:
    """A cofactor is long and dense, so it repays a table of odd multiples."""
    digits = signed_digits(value, 4 if name.endswith("cofactor") else 2)
    return array("std::int8_t", name, [str(digit) for digit in digits])


def main(name: str, kernels: str, columns: int, directory: Path) -> None:
    declared = CURVES[name]
    numbers = declared.numbers
    numbers.assert_checks_are_exact()
    p, r = numbers.p, numbers.r
    words, scalar_words = words_for_modulus(p), words_for(r.bit_length())
    assert 2 * r < 1 << 64 * scalar_words  # the portable kernels need that
    twist = groups.g2(name)
    g1, g1_table = group_constants("G1", "Fp", groups.g1(name), r, columns)
    g2, g2_table = group_constants("G2", "Fq", twist, r, columns)
    start, steps, end = miller_walk(numbers.ate)
    gamma = groups.frobenius_factor(numbers)
    of_curve = [
        constant("bool", "has_all_kernels", str(kernels == "all").lower()),
        constant("std::size_t", "digit_bits", digits_for(p)[0]),
        constant("std::size_t", "digit_count", digits_for(p)[1]),
        constant("int", "a", declared.a),
        constant("int", "twist_a", small(twist.curve.a)[0]),
        *tower(numbers.xi),
    ]
    members = [
        "using Fp = typename Fq::Prime;",
        "using Fr = ScalarField;",
        constant("bool", "sextic_twist", str(numbers.twist_degree == 6).lower()),
        constant("bool", "m_twist", str(declared.twist == "m").lower()),
        constant("std::size_t", "hash_security", declared.security),
        *(digit_list(key, value) for key, value in numbers.multipliers.items()),
        array(
            "Fq", "frobenius_factors", [element(gamma**i) for i in range(1, numbers.twist_degree)]
        ),
        constant("MillerStep", "miller_start", step(start)),
        array("MillerStep", "miller_steps", [step(s) for s in steps]),
        constant("MillerStep", "miller_end", step(end)),
    ]
    moduli = [
        BANNER,
        "#pragma once",
        '#include "engine/field/limbs.hpp"',
        f"namespace cpabe::{name} {{",
        *modulus("BaseModulus", p, words, of_curve),
        *modulus("ScalarModulus", r, scalar_words, root_of_unity(r, scalar_words)),
        "}",
    ]
    header = [
        BANNER,
        "#pragma once",
        f'#include "{name}_moduli.hpp"',
        '#include "engine/curve/comb_layout.hpp"',
        '#include "engine/pairing/miller_step.hpp"',
        f"namespace cpabe::{name} {{",
        "extern const Limb g1_generator_table[], g2_generator_table[];",
        "extern const Limb g1_generator_digits[], g2_generator_digits[];",
        "template <class Fq, class ScalarField>",
        *struct("Constants", members + g1 + g2),
        "}",
    ]
    tables = [
        BANNER,
        f'#include "{name}_constants.hpp"',
        f"namespace cpabe::{name} {{",
        g1_table,
        g2_table,
        "}",
    ]
    assembly = [
        BANNER,
        f"#define FIELD {name}",
        f"#define WORDS {words}",
        "#define MODULUS_WORDS " + ", ".join(hex((p >> 64 * i) % 2**64) for i in range(words)),
        f"#define MINUS_INVERSE {minus_inverse(p):#x}",
        '#include "kernels.S"',
    ]
    directory.mkdir(parents=True, exist_ok=True)
    outputs = {
        "moduli.hpp": moduli,
        "constants.hpp": header,
        "tables.cpp": tables,
        "kernels.S": assembly,
    }
    for suffix, lines in outputs.items():
        (directory / f"{name}_{suffix}").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]))
