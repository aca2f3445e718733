"""The packaged programs are hardened, and no object costs them their control-flow protection."""

import platform
import re
import shutil

import pytest

from install.test_install import run
from machines import BUILD, PAPERS_CURVES, ROOT


@pytest.mark.parametrize("program", ["cpabe", "cli/cpabe_portable"])
def test_the_program(program):
    listing = run("readelf", "--wide", "--segments", "--dynamic", "--dyn-syms", BUILD / program)
    for mark in ["GNU_RELRO", "BIND_NOW", " PIE", "__stack_chk_fail"]:
        assert mark in listing
    assert re.search(r"GNU_STACK .* RW  ", listing)
    assert re.search(r"__(?!stack)\w+_chk@GLIBC", listing)


@pytest.mark.parametrize("library", ["libcpabe.so", "src/api/portable/libcpabe.so"])
def test_the_library(library):
    listing = run("readelf", "--wide", "--segments", "--dynamic", "--dyn-syms", BUILD / library)
    assert all(mark in listing for mark in ["GNU_RELRO", "BIND_NOW", "__stack_chk_fail"])
    assert re.search(r"GNU_STACK .* RW  ", listing) and "TEXTREL" not in listing


def test_lintian_is_not_told_to_overlook_hardening():
    assert "hardening" not in (ROOT / "cli/package/lintian-overrides").read_text()


def test_every_object_is_marked():
    """The program itself is marked only where the C library's start-up files are too."""
    mark = {"x86_64": "IBT, SHSTK", "aarch64": "BTI, PAC"}.get(platform.machine())
    if not mark:
        pytest.skip("this processor has no such protection")
    objects = [path for part in ("cli", "policy", "src") for path in (BUILD / part).rglob("*.o")]
    assert any(path.name.endswith(".S.o") for path in objects)
    assert [path for path in objects if mark not in run("readelf", "--notes", path)] == []


@pytest.mark.parametrize(
    ("processor", "mark", "landing_pad"),
    [("x86_64", "IBT, SHSTK", "endbr64"), ("aarch64", "BTI, PAC", "bti")],
)
def test_every_kernel_has_a_landing_pad_whatever_the_flags(tmp_path, processor, mark, landing_pad):
    tools, out = f"{processor}-linux-gnu-", tmp_path / "kernels.o"
    if not shutil.which(tools + "gcc"):
        pytest.skip(f"there is no compiler for {processor}")
    sources = list((BUILD / "src/derived").glob("*_kernels.S"))
    if processor != "x86_64":
        without = tuple(name.replace("-", "_") for name in PAPERS_CURVES)
        sources = [source for source in sources if not source.name.startswith(without)]
    assert sources
    for source in sources:
        run(tools + "gcc", "-c", "-I", ROOT / "asm" / processor, source, "-o", out)
        assert mark in run("readelf", "--notes", out)
        code = run(tools + "objdump", "--disassemble", "--no-show-raw-insn", out)
        first = dict(re.findall(r"<(\w+)>:\n.*:\t(\w+)", code))
        exported = run(tools + "nm", "--extern-only", "--just-symbols", out).split()
        assert {first[name] for name in exported} == {landing_pad}
