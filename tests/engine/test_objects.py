"""What the compiler made of the units that are built for more than the baseline processor."""

import re
import subprocess

import pytest

from machines import WITH_LANES

SOURCES = {
    "avx2": "lanes_avx2",
    "avx512": "lanes_avx512",
    "avx512-ifma": "lanes_ifma",
    "neon": "two_way",
}


def read(tool, build, source):
    (path,) = build.rglob(f"{source}.cpp.o")
    return subprocess.check_output([*tool, path], text=True)


def test_no_wide_instruction_can_stand_in_for_baseline_code(machine):
    """The linker keeps one copy of a weak symbol, which could be this unit's."""
    if machine.backend not in SOURCES:
        pytest.skip("this backend has no such unit")
    listing = read(["nm", "--demangle", "--defined-only"], machine.build, SOURCES[machine.backend])
    shared = re.findall(r"^\w+ [TW] (.*)", listing, re.M)
    assert shared
    assert [name for name in shared if not re.search(r"_lanes<|neon_kernels<", name)] == []


def test_the_avx512_field_kernels_have_no_branch_and_no_computed_address(machine):
    """Valgrind cannot run them."""
    if machine.backend not in WITH_LANES[1:]:
        pytest.skip("Valgrind or qemu runs this backend")
    tool = ["objdump", "--disassemble", "--demangle", "--no-show-raw-insn"]
    listing = read(tool, machine.build, SOURCES[machine.backend])
    functions = re.findall(r"^\w+ <(.*)>:\n((?:.+\n)*)", listing, re.M)
    loops = []
    for name, code in functions:
        code = re.sub(r".*\bnop.*\n", "", code)
        if re.search(r"Columns<.*kss18_638.*::reduce\(", name):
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
    # These loop over rows, entries or squarings, whose numbers are public.
    assert [name for name in loops if not re.search("LaneMovesOf|square_repeatedly", name)] == []
    assert 0 < len(loops) < len(functions) / 4
