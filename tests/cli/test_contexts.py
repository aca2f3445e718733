"""A context binds a file to its place, and is not stored."""

import os
from pathlib import Path

import pytest

from cli.harness import (
    PUBLIC,
    cpabe,
    decrypt,
    encrypt,
    inspect,
    keygen,
    objects,
    opens,
    reheaded,
    sealed,
    write,
)

ROW = ["--context", "patients/7"]
REWRAP = ["rewrap", "-k", "ana.key", "-P", PUBLIC]


@pytest.mark.parametrize("form", ["", "--pad --compress --armor", "--sign pen.key"])
def test_only_the_same_context_opens_it(form):
    keygen("pen", "--signing", "staff")
    file = sealed("staff", *ROW, *form.split())
    assert decrypt("-c", *ROW, file).stdout == b"secret"
    assert b"patients" not in file.read_bytes()
    facts = inspect(file)
    assert (facts["format"], facts["holds"], facts["context"]) == (3, "contents", True)
    for given, says in [
        ([], "--context"),
        (["--context", "patients/8"], "another context"),
        (["--context", ""], "another context"),
        (["--context", "patients/8", "--salvage"], "another context"),
        (["--context", "patients/8", "--dry-run"], "another context"),
    ]:
        assert decrypt("-c", *given, file, expect=4, says=says).stdout == b""


def test_an_empty_context_differs_from_none():
    empty, none = sealed("staff", "--context", "", name="empty"), sealed("staff")
    assert decrypt("-c", "--context", "", empty).stdout == b"secret"
    decrypt("-c", empty, expect=4, says="none is given")
    decrypt("-c", "--context", "", none, expect=4, says="bound to no context")
    assert inspect(none)["format"] == 1


def test_it_cannot_be_taken_out_of_the_header():
    stripped = reheaded(sealed("staff", *ROW), lambda header: header.pop("context"))
    decrypt("-c", stripped, expect=4, says="forged")


def test_rewrapping_keeps_it_and_needs_it_only_for_the_contents():
    bo, file = keygen("bo", "staff"), sealed("staff", *ROW)
    cpabe("revoke", "-a", "acme", "bo")
    before = file.read_bytes()
    for doing in ["--rekey", "-c"]:
        assert cpabe(*REWRAP, doing, file, expect=4, says="--context").stdout == b""
    cpabe(*REWRAP, "--context", "other", file, expect=4, says="another context")
    assert file.read_bytes() == before
    cpabe(*REWRAP, file)
    assert not opens(bo, file)
    cpabe(*REWRAP, "--rekey", *ROW, file)
    assert decrypt(*ROW, stdin=cpabe(*REWRAP, "-c", *ROW, file).stdout).stdout == b"secret"
    decrypt("-c", file, expect=4)


def test_edit_and_exec_take_it():
    file = sealed("staff", *ROW, data=b"A=1\n")
    edit, editor = ["edit", "-k", "ana.key", "-P", PUBLIC, file], {"VISUAL": "sed -i s/1/2/"}
    cpabe(*edit, env=editor, expect=4, says="--context")
    cpabe(*edit, *ROW, env=editor)
    show = ["--", "printenv", "A"]
    assert cpabe("exec", "-k", "ana.key", *ROW, file, *show).stdout == b"2\n"
    assert cpabe("exec", "-k", "ana.key", file, *show, expect=4).stdout == b""


def test_a_replacement_does_not_drop_it_unasked():
    file = sealed("staff", *ROW)
    encrypt("staff", "-fo", file, stdin=b"new", expect=1, says="drop its context")
    encrypt("staff", "-fo", file, "--allow-drop", stdin=b"new")
    assert decrypt("-c", file).stdout == b"new"


def test_an_update_never_passes_over_another_context():
    write("note", "one")
    encrypt("staff", "-uf", *ROW, "note")
    encrypt("staff", "-uf", "--context", "other", "note")
    os.remove("note")
    decrypt("-u", "--context", "other", "note.cpabe")
    assert Path("note").read_text() == "one"
    decrypt("-u", *ROW, "note.cpabe", expect=4, says="another context")
    (answer,) = objects("decrypt", "-k", "ana.key", "-u", "--context", "other", "note.cpabe")
    assert answer["result"] == "up-to-date"
