"""libcpabe as a C program meets it: installed, and with the sanitizers of the build, if any."""

import os
import re
import subprocess

import pytest

from cli.harness import cpabe, write
from machines import BUILD, ROOT, SANITIZED

SANITIZERS = re.findall(
    r"-f(?:no-)?sanitize\S*",
    re.search(r"^CMAKE_CXX_FLAGS:.*", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)[0],
)
STRICT_C = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", *SANITIZERS]
FUNCTIONS = set(
    re.findall(r"^(?!typedef)\w.*? (cpabe_\w+)\(", (ROOT / "src/api/cpabe.h").read_text(), re.M)
)
RELEASED = """buffer_free check_policy declare decrypt decrypt_batch decrypt_stream decryptor_free
decryptor_new delegate encrypt encrypt_batch encrypt_stream encryptor_free encryptor_new error_free
error_message error_reason error_status inspect issue key_free key_load key_parse options_add
options_free options_new options_on_warning records_clear revoke rewrap setup version"""


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout


def manual_example():
    page = (ROOT / "man/cpabe.3").read_text()
    return re.search(r"^#include.*?^}\n", page, re.MULTILINE | re.DOTALL)[0].replace("\\e", "\\")


def compile_against(prefix, source, program, *flags):
    (directory,) = prefix.glob("lib*/**/pkgconfig")
    variables = {**os.environ, "PKG_CONFIG_PATH": str(directory)}
    found = run("pkg-config", "--cflags", "--libs", "cpabe", env=variables).split()
    run("cc", *STRICT_C, source, "-o", program, *found, f"-Wl,-rpath,{directory.parent}", *flags)
    return program


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It is moved after it has been installed, as a tarball's is."""
    top = tmp_path_factory.mktemp("installed")
    for component in ["library", "development"]:
        run("cmake", "--install", BUILD, "--component", component, "--prefix", top / "first")
    return (top / "first").rename(top / "moved")


def test_the_example_of_the_manual(prefix, tmp_path):
    (tmp_path / "example.c").write_text(manual_example())
    program = compile_against(prefix, tmp_path / "example.c", tmp_path / "example")
    assert run(program, cwd=tmp_path) == "The merger is on.\n"
    again = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)
    assert again.returncode == 1 and "already" in again.stderr


def test_cmake_finds_it(prefix, tmp_path):
    (tmp_path / "example.c").write_text(manual_example())
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(example C)\n"
        "find_package(cpabe 0.1 REQUIRED)\nadd_executable(example example.c)\n"
        "target_link_libraries(example cpabe::cpabe)\n"
    )
    flags = "-DCMAKE_C_FLAGS=" + " ".join(SANITIZERS)
    run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", flags, cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert run(tmp_path / "build/example", cwd=tmp_path) == "The merger is on.\n"


def test_every_function_on_small_stacks_and_several_threads(prefix, tmp_path):
    source = ROOT / "tests/library/exercise.c"
    assert set(re.findall(r"(cpabe_\w+)\(", source.read_text())) == FUNCTIONS
    program = compile_against(prefix, source, tmp_path / "exercise", "-pthread")
    write(tmp_path / "source/a/b", "hello")
    cpabe("setup", "other", cwd=tmp_path)
    cpabe("vault", "put", "source", "shared", "-P", "other", "-p", "staff", cwd=tmp_path)
    assert run(program, cwd=tmp_path, timeout=600) == ""


def test_only_the_functions_of_the_header_are_exported(prefix):
    (library,) = prefix.glob("lib*/**/libcpabe.so")
    symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    versioned = {f"{name}@@CPABE_{1 if name[6:] in RELEASED.split() else 2}" for name in FUNCTIONS}
    assert set(symbols) == versioned | {"CPABE_1", "CPABE_2"}
    assert "soname: [libcpabe.so.1]" in run("readelf", "--dynamic", library)


@pytest.mark.skipif(SANITIZED, reason="ASan lists every vtable, so the linker drops no unused code")
def test_it_has_no_way_to_exit_or_to_handle_a_signal(prefix):
    (library,) = prefix.glob("lib*/**/libcpabe.so")
    used = set(re.findall(r" U (\w+)", run("nm", "--dynamic", library)))
    assert "pthread_create" in used
    assert not used & {"exit", "_exit", "signal", "sigaction", "stdout", "printf", "puts"}


def test_the_manual_has_every_function_and_constant():
    header, page = (ROOT / "src/api/cpabe.h").read_text(), (ROOT / "man/cpabe.3").read_text()
    assert set(re.findall(r"Fn (cpabe_\w+)", page.split(".Sh DESCRIPTION")[1])) == FUNCTIONS
    assert set(re.findall(r"It Dv (CPABE_\w+)", page)) == set(
        re.findall(r"(CPABE_\w+) = \d+\b", header)
    )


def test_the_synopsis_has_the_types_of_the_header():
    header = re.sub(r"(?s)/\*.*?\*/", "", (ROOT / "src/api/cpabe.h").read_text())
    declared = set()
    for result, name, parameters in re.findall(
        r"(?m)^(\w[\w *]*?) (cpabe_\w+)\((.[^)]*)\);", header
    ):
        each = " ".join('"' + " ".join(one.split()) + '"' for one in parameters.split(","))
        declared.add(f".Ft {result}\n.Fn {name} {each}")
    assert len(declared) > len(FUNCTIONS)  # the callbacks too
    assert set(re.findall(r"(?m)^\.Ft .*\n.*", (ROOT / "man/cpabe.3").read_text())) == declared


def test_each_function_leads_to_the_manual(prefix):
    page = (ROOT / "man/cpabe.3").read_text()
    for name in FUNCTIONS:
        assert (prefix / f"share/man/man3/{name}.3").read_text() == page
