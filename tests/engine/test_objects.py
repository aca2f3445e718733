"""What the compiler made of the units that are built for more than the baseline processor."""

import re
import subprocess

import pytest

from machines import AARCH64, ARMV7, BUILD, ON_X86, ROOT, WASM

# They are only read, so the processor need not be able to run them.
AVX512_UNITS = ["lanes_avx512", "lanes_ifma"]


def read(tool, build, source):
    (path,) = build.rglob(f"{source}.cpp.o")
    return subprocess.check_output([*tool, path], text=True)


@pytest.mark.parametrize(
    ("build", "unit"),
    [
        *[(BUILD, unit) for unit in ["lanes_avx2", *AVX512_UNITS] if ON_X86],
        (ARMV7.build, "digits"),
        (AARCH64.build, "two_way"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_no_wide_instruction_can_stand_in_for_baseline_code(build, unit, pytestconfig):
    """The linker keeps one copy of a weak symbol, which could be this unit's."""
    if pytestconfig.getoption("arm") == (build == BUILD):
        pytest.skip("that build is not the one under test")
    listing = read(["nm", "--demangle", "--defined-only"], build, unit)
    shared = re.findall(r"^\w+ [TW] (.*)", listing, re.M)
    assert shared
    assert [
        name for name in shared if not re.search(r"_lanes<|neon_kernels<|scan_digits", name)
    ] == []


@pytest.mark.skipif(not ON_X86, reason="they are built for x86-64 alone")
@pytest.mark.parametrize("unit", AVX512_UNITS)
def test_the_avx512_field_kernels_have_no_branch_and_no_computed_address(unit):
    """Valgrind cannot run them."""
    by_clang = "clang" in read(["readelf", "--string-dump=.comment"], BUILD, unit)
    listing = read(["objdump", "--disassemble", "--demangle", "--no-show-raw-insn"], BUILD, unit)
    functions = re.findall(r"^\w+ <(.*)>:\n((?:.+\n)*)", listing, re.M)
    loops = []
    for name, code in functions:
        code = re.sub(r".*\bnop.*\n", "", code)
        if by_clang and re.search(r"Columns<.*kss18_638.*::reduce\(", name):
            # Clang leaves this longest one a loop. Its plain registers hold counters and no data.
            scalar = re.findall(r"\t(?!v|lea)\w+ .*\(%(?!rsp|rip).*", code)
            assert scalar == [], name
        elif re.search(r"\tj(?!mp)\w+ |\(%\w*,%\w+", code):
            loops.append(name)
        # Nothing that is in a vector reaches a flag, an address or a plain register.
        exits = r"\t(v?ptest|vtestp\w|k\w*test\w*|vp?gather\w*|vp?scatter\w*|vpextr\w*) "
        exits += r"|\t(vmov[dq]|kmov\w) +%(k|xmm)\d+,%[er]"
        assert "zero_lanes" in name or not re.search(exits, code), name
        # A masked load or store need not touch what its mask leaves out.
        assert not re.search(r"\(%.*\{%k", code), name
    # These loop over vectors, entries, squarings or terms, whose numbers are public.
    assert [
        name for name in loops if not re.search("LaneMovesOf|square_repeatedly|::dot", name)
    ] == []
    assert 0 < len(loops) < len(functions) / 4


def test_the_wasm_kernels_have_no_branch_and_no_select(pytestconfig):
    """A runtime may compile `select` to a branch."""
    if not pytestconfig.getoption("wasm"):
        pytest.skip("that build is not the one under test")
    tool = [ROOT / "build/tools/emscripten/bin/llvm-objdump", "--disassemble", "--demangle"]
    functions = re.findall(
        r"^\w+ <(.*\))>:\n((?:(?!\w+ <).*\n)*)", read(tool, WASM.build, "digits"), re.M
    )
    choosing = [name for name, code in functions if re.search(r"\t(br_\w+|if|\w+\.select)\b", code)]
    assert len(functions) > 40
    # These loop over public counts, or test a constant size for zero.
    allowed = "square_repeatedly|scan_digits|::copy<"
    assert choosing and [name for name in choosing if not re.search(allowed, name)] == []
