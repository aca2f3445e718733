"""What a walk takes, what it passes over, and inputs that change as they are read."""

import os
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    PROGRAM,
    PUBLIC,
    cpabe,
    decrypt,
    encrypt,
    environment,
    sealed,
    snapshot,
    write,
)


def make_secret(kind):
    if kind == "master":
        cpabe("setup", "d/office")
        return Path("d/office/master.json")
    if kind == "identity":
        cpabe("age-identity", "-k", "ana.key", "-o", "d/secret")
    elif kind == "passphrases":
        write("d/secret", "\ufeffname,serial,passphrase\r\nana,1,words\r\n")
    else:
        cpabe(
            "keygen",
            "-a",
            "acme",
            "-n",
            "bo",
            "-o",
            "d/secret",
            "staff",
            *["--signing"] * (kind == "signing"),
        )
    return Path("d/secret")


@pytest.mark.parametrize("kind", ["master", "user", "signing", "identity", "passphrases"])
def test_no_walk_takes_a_secret(kind):
    write("d/menu", "soup")
    secret = make_secret(kind)
    encrypt("staff", "-ufr", "d", expect=1, says="name it too")
    assert Path("d/menu.cpabe").exists() and not Path(f"{secret}.cpabe").exists()
    encrypt("staff", "-ufr", "d", secret)
    encrypt("staff", "-ufr", "d")
    assert decrypt("-c", f"{secret}.cpabe").stdout == secret.read_bytes()


def test_no_walk_takes_what_is_gits():
    for name in (".gitignore", ".gitattributes", ".gitmodules", ".git/config", "sub/.git", "a"):
        write(f"d/{name}", "x")
    write("d/.git/lfs/object", sealed("staff").read_bytes())
    before = snapshot("d")
    encrypt("staff", "-r", "--rm", "d", says="encrypted 1 file")
    cpabe("rewrap", "-k", "ana.key", "-P", PUBLIC, "--rekey", "-r", "d", says="rewrapped 1 file")
    decrypt("-r", "--rm", "d", says="decrypted 1 file")
    assert snapshot("d") == before


def test_links_and_special_files_are_no_failure():
    write("d/a", "x")
    os.symlink("a", "d/link")
    os.symlink("nowhere", "d/dangling")
    os.mkfifo("d/pipe")
    encrypt("staff", "--strict", "-ufr", "d", says="passed over 3 symbolic links or special files")
    assert encrypt("staff", "--strict", "-qufr", "d").message == ""


def test_a_mirror_has_the_encrypted_files_too():
    write("d/a", "x")
    tax = sealed("staff and level >= 3", name="d/tax")
    for said in ("encrypted 2 files", "2 up to date"):
        encrypt("staff", "-ufr", "d", "--output-dir", "d/mirror", says=said)
        assert Path("d/mirror/d/tax.cpabe").read_bytes() == tax.read_bytes()
    sealed("staff and level >= 3", name="d/tax", data=b"new")
    encrypt("staff", "d/a")
    encrypt("staff", "-ufr", "d", "--output-dir", "d/mirror", says="encrypted 1 file; 1 up to date")
    assert decrypt("-c", "d/mirror/d/tax.cpabe").stdout == b"new"


def overwrite(file):
    file.seek(3 << 20)
    file.write(b"b" * 100)


def append(file):
    file.seek(0, os.SEEK_END)
    file.write(b"b" * 100)


def rewrite_start(file):
    file.write(b"b")


@pytest.mark.parametrize("form", [[], ["--compress=1"], ["--pad"]], ids=str)
@pytest.mark.parametrize(
    "changes, fails",
    [
        ([append], False),
        ([rewrite_start], True),
        ([rewrite_start, append], True),
        ([rewrite_start, overwrite], True),
        ([lambda file: file.truncate(6 << 20)], True),
    ],
    ids=["grows", "rewritten", "both", "torn", "cut"],
)
def test_an_input_may_only_grow(form, changes, fails):
    data = b"a" + os.urandom(8 << 20)
    command = [
        PROGRAM,
        "encrypt",
        "-j1",
        "-P",
        PUBLIC,
        "-p",
        "staff",
        *form,
        "-c",
        write("log", data),
    ]
    with subprocess.Popen(
        command, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as run:
        start = b""
        while len(start) < 100_000:
            start += run.stdout.read(4096)
        with open("log", "r+b") as file:
            for change in changes:
                change(file)
        rest, message = run.communicate()
    assert (run.returncode, b"changed while it was read" in message) == (int(fails), fails)
    assert fails or (message == b"" and decrypt(stdin=start + rest).stdout == data)
