"""What is installed does the main job, away from the checkout. `./run test-install` runs these."""

import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest

from library.test_c import compile_against, manual_example
from machines import BUILD, ROOT

DIST = BUILD / "dist"
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]
MAIN_JOB = """
set -e
test "$(command -v cpabe)" = "$1/bin/cpabe"
echo minutes > file
cpabe setup acme
cpabe keygen -a acme -o ana.key legal 'level = 4'
cpabe encrypt -P acme/public.json -p 'legal and level >= 3' file
cpabe decrypt -k ana.key -c file.cpabe
cpabe-dec -k -o copy acme/public.json ana.key file.cpabe
cat copy
cpabe age-identity -k ana.key -o ana.txt
age -r "$(cpabe age-recipient -P acme/public.json -p legal)" file | age -d -i ana.txt
"""


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def do_the_main_job(prefix, folder):
    work = folder / "work"
    work.mkdir()
    variables = {"PATH": f"{prefix}/bin:/usr/bin:/bin"}
    assert run("sh", "-c", MAIN_JOB, "sh", prefix, cwd=work, env=variables) == "minutes\n" * 3


def test_the_layout_under_destdir(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", "/opt/x", env={**os.environ, "DESTDIR": tmp_path})
    prefix = tmp_path / "opt/x"
    pages = [f"share/man/man{page.suffix[1]}/{page.name}" for page in (ROOT / "man").iterdir()]
    for path in [
        *pages,
        "share/man/man1/cpabe-enc.1",
        "share/bash-completion/completions/cpabe",
        "share/bash-completion/completions/cpabe-dec",
        "share/zsh/site-functions/_cpabe",
        "share/fish/vendor_completions.d/cpabe.fish",
        "share/doc/cpabe/README.md",
    ]:
        assert (prefix / path).is_file(), path
    assert os.listdir(tmp_path) == ["opt"] and os.readlink(prefix / "bin/cpabe-setup") == "cpabe"
    do_the_main_job(prefix, tmp_path)


@pytest.fixture
def unpacked(tmp_path):
    (path,) = DIST.glob("*.tar.gz")
    with tarfile.open(path) as archive:
        archive.extractall(tmp_path)
    return tmp_path / path.name.removesuffix(".tar.gz")


def test_the_tarball(unpacked, tmp_path):
    do_the_main_job(unpacked, tmp_path)


@pytest.mark.parametrize("binary", ["bin/cpabe", "lib*/libcpabe.so"])
def test_the_tarball_needs_only_glibc(unpacked, binary):
    dynamic = run("readelf", "--dynamic", "--version-info", *unpacked.glob(binary))
    needed = set(re.findall(r"Shared library: \[([a-z_0-9+]+)", dynamic))
    assert "libc" in needed and needed <= {"libc", "libm", "ld"}
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", dynamic))) <= 34


def test_the_tarball_in_a_root_with_nothing_but_glibc(unpacked, tmp_path):
    def inside(*command):
        command = [*AS_ROOT, "/usr/sbin/chroot", unpacked, *command]
        return subprocess.run(command, capture_output=True, text=True)

    (tmp_path / "example.c").write_text(manual_example())
    compile_against(unpacked, tmp_path / "example.c", unpacked / "example", "-Wl,-rpath,/lib")
    glibc = re.findall(r"/\S*/(?:ld-|libc\.|libm\.)\S*", run("ldd", BUILD / "cpabe"))
    run("cp", "--parents", *glibc, unpacked)
    (unpacked / "file").write_text("minutes\n")
    try:
        for line in [
            "setup acme",
            "keygen -a acme -o ana.key légal",
            "encrypt -P acme/public.json -p légal --compress file",
        ]:
            assert inside("/bin/cpabe", *line.split()).returncode == 0
        assert inside("/bin/cpabe", "decrypt", "-k", "ana.key", "-c", "file.cpabe").stdout == (
            "minutes\n"
        )
        assert inside("/example").stdout == "The merger is on.\n"
        # A failure unwinds the stack, which libgcc has to do.
        assert inside("/bin/cpabe", "decrypt", "-k", "ana.key", "file").returncode == 2
        again = inside("/example")
        assert again.returncode == 1 and "already" in again.stderr
    finally:
        run(*AS_ROOT, "chown", "-R", os.geteuid(), unpacked)


def test_the_licences_of_what_is_compiled_in_are_there(unpacked, tmp_path):
    (package,) = DIST.glob("cpabe_*.deb")
    run("dpkg-deb", "--extract", package, tmp_path / "deb")
    in_package = (tmp_path / "deb/usr/share/doc/cpabe/copyright").read_text()
    in_tarball = (unpacked / "share/doc/cpabe/copyright").read_text()
    for text in ["Henry Schreiner", "Redistribution and use", "Niels Lohmann", "hereby granted"]:
        assert text in in_package and text in in_tarball
    for text in [
        "Frank Denis",
        "Yann Collet",
        "Public Software Group",
        "RUNTIME LIBRARY EXCEPTION",
    ]:
        assert text in in_tarball
    assert (unpacked / "share/doc/cpabe/common-licenses/GPL-3").is_file()


def test_lintian_finds_nothing():
    packages = list(DIST.glob("*.deb"))
    assert len(packages) == 3
    assert run("lintian", "--fail-on", "error,warning,info", "--display-info", *packages) == ""


def test_the_package(tmp_path):
    if Path("/usr/bin/cpabe").exists():
        pytest.skip("a cpabe is installed already, and is left alone")
    (package,) = DIST.glob("cpabe_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(library in depends for library in ("libc6", "libsodium", "libzstd", "libutf8proc"))
    run(*AS_ROOT, "dpkg", "--install", package)
    try:
        do_the_main_job("/usr", tmp_path)
    finally:
        run(*AS_ROOT, "dpkg", "--purge", "cpabe")
    assert not os.path.lexists("/usr/bin/cpabe-enc")


def test_the_packages_of_the_library(tmp_path):
    if Path("/usr/include/cpabe.h").exists():
        pytest.skip("a libcpabe is installed already, and is left alone")
    (tmp_path / "example.c").write_text(manual_example())
    run(*AS_ROOT, "dpkg", "--install", *DIST.glob("libcpabe*.deb"))
    try:
        run("sh", "-c", "cc example.c $(pkg-config --cflags --libs cpabe)", cwd=tmp_path)
        assert run("./a.out", cwd=tmp_path) == "The merger is on.\n"
    finally:
        run(*AS_ROOT, "dpkg", "--purge", "libcpabe-dev", "libcpabe1")


@pytest.mark.skipif("CPABE_FROM_CLONE" not in os.environ, reason="./run test-toolchain builds it")
def test_what_a_clone_has_installed(tmp_path):
    do_the_main_job(os.environ["CPABE_FROM_CLONE"], tmp_path)
