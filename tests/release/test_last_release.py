"""All that the last release stores works here. `./run test-release` builds that from history."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cli.harness import PROGRAM, cpabe, elsewhere, environment, inspect, objects, opens, write
from cli.ledgers import PUBLIC, admitted, lines, on, renew, set_lines
from frozen.recording import cases_in, includes, replay
from machines import NATIVE, ROOT, curves_of
from reference.curves import CURVES
from release.last import OLD

LEFT_OUT = set(CURVES) - set(curves_of(NATIVE))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def old(days, command, *arguments, authority="corp", **options):
    return on(days, command, *arguments, authority=authority, program=OLD / "cpabe", **options)


def old_authority(*names, options=()):
    cpabe("setup", "corp", *options, program=OLD / "cpabe")
    for name in names:
        old(0, "keygen", "-n", name, "-o", f"{name}.key", "staff")


def test_the_old_program_is_the_last_release():
    commands = cpabe("--help", program=OLD / "cpabe").stdout.decode()
    assert "renew" in commands and "forget" not in commands


@pytest.mark.parametrize("version", ["1", "2"])
def test_every_kind_of_file_that_it_writes_opens_here(version, tmp_path):
    """Under every scheme and curve."""
    samples = tmp_path / "samples"
    command = [sys.executable, "-m", f"frozen.freeze_{version}", samples]
    variables = {**os.environ, "CPABE_PROGRAM": str(OLD / "cpabe")}
    subprocess.run(command, cwd=ROOT / "tests", env=variables, check=True)
    cases = cases_in(samples)
    assert len(cases) > 100
    for case in cases:
        if not any(curve in case["command"] for curve in LEFT_OUT):
            replay(case, samples)
    variables = environment(PATH=f"{PROGRAM.parent}:{os.environ['PATH']}")
    command = ["age", "-d", "-i", "identity.txt", "file.age"]
    subprocess.run(command, cwd=samples / "age", env=variables, check=True)


def test_its_authority_carries_on():
    old_authority("ana", "bo", "cy", "di", options=["--lifetime", "60"])
    old(0, "declare", "staff"), old(0, "declare", "--negatable", "contractor")
    old(0, "keygen", "--signing", "-n", "bo", "-o", "bo.sign", "staff")
    old(1, "revoke", "bo"), old(2, "revoke", "--at-expiry", "cy")
    old(30, "renew", "--plain", "-o", "old"), old(30, "publish", "--valid-for", "90")
    arguments = ["list", "-a", "corp", "--strict"]
    assert includes(objects(*arguments), objects(*arguments, program=OLD / "cpabe"))

    before, written = inspect(PUBLIC), lines()
    on(31, "list", "--verify", "--strict")
    assert renew(31, "--strict") == ["ana.1.key", "di.4.key"]
    on(31, "keygen", "--strict", "-n", "ed", "-o", "ed.key", "staff"), on(31, "revoke", "di")
    keys = ["old/ana.1.key", "bo.key", "old/di.4.key", "ed.key"]
    assert admitted(31, *keys) == [keys[0], keys[3]] and lines()[: len(written)] == written
    for field in ["fingerprint", "declared", "valid_until", "lifetime", "revoked_signers"]:
        assert inspect(PUBLIC)[field] == before[field]


def test_what_it_has_undone_stays_undone_where_the_revocation_is_remembered():
    old_authority("ana", "bo")
    old(0, "keygen", "--signing", "-n", "ana", "-o", "ana.sign", "staff")
    old(0, "revoke", "ana", "bo"), shutil.copy(PUBLIC, "revoking.json")
    old(0, "revoke", "--undo", "ana")
    encrypt = ["encrypt", "-p", "staff", "-P"]
    cpabe(*encrypt, "revoking.json", "-o", "early.cpabe", stdin=b"x")
    on(0, "list", "--strict"), on(0, "publish", "--strict")
    cpabe(*encrypt, PUBLIC, "--sign", "ana.sign", "-o", "late.cpabe", stdin=b"x")
    cpabe("decrypt", "-k", "ana.key", "-P", PUBLIC, "--signer", "ana", "--test", "late.cpabe")
    assert not opens("bo.key", "late.cpabe") and not opens("ana.key", "early.cpabe")


def test_a_ledger_that_it_wrote_on_while_lines_were_missing_is_adopted():
    old_authority("ana", "bo")
    backup = lines()
    old(0, "revoke", "bo"), old(0, "publish"), set_lines(backup)
    old(0, "keygen", "-n", "cy", "-o", "cy.key", "staff"), old(0, "publish")
    assert "awaits" in "".join(lines())
    on(0, "keygen", "staff", expect=4, says="--allow-missing")
    on(0, "list", "--adopt", "--allow-missing"), on(0, "list", "--verify")
    assert admitted(0, "ana.key", "bo.key", "cy.key") == ["ana.key", "cy.key"]


@pytest.mark.parametrize("adopted", [False, True])
def test_a_ledger_that_it_took_over_unsigned_carries_on(adopted):
    shutil.copytree(ROOT / "tests" / "frozen" / "1" / "acme", "corp")
    unlock = ["--passphrase-file", "corp/phrase"]
    old(0, "publish", "--trust-clock", *unlock), old(0, "declare", "extra", *unlock)
    if adopted:
        old(0, "list", "--adopt", *unlock)
    before = inspect(PUBLIC)
    on(0, "keygen", "--strict", "-o", "new.key", "extra", *unlock)
    on(0, "list", "--adopt", *unlock), Path(PUBLIC).unlink(), on(0, "publish", *unlock)
    for field in ["revoked", "declared", "expiry"]:
        assert inspect(PUBLIC)[field] == before[field]


def test_what_it_remembered_of_a_tree_still_holds():
    old_authority("ana")
    cpabe("setup", "other", env=elsewhere())
    rules = 'public_key = "public.json"\n[[rule]]\npath = "*"\npolicy = "staff"\n'
    write("tree/.cpabe.toml", rules), shutil.copy(PUBLIC, "tree")
    names = ["same", "edited", "pulled"]
    released = {"program": OLD / "cpabe", "cwd": "tree"}
    for name in names:
        cpabe("encrypt", "-o", f"{name}.cpabe", stdin=b"first", **released)
    cpabe("decrypt", "-k", "../ana.key", "-r", ".", **released)
    os.replace(write("saved", "mine"), "tree/edited")
    cpabe("encrypt", "-fo", "pulled.cpabe", stdin=b"theirs", env=elsewhere(), **released)

    shutil.copy("other/public.json", "tree")
    cpabe("status", cwd="tree", expect=4, says="not those that you have used")
    shutil.copy(PUBLIC, "tree")
    found = {one["file"]: one["problems"] for one in objects("status", cwd="tree", expect=1)}
    assert found == {
        "same.cpabe": [],
        "edited.cpabe": ["outdated"],
        "pulled.cpabe": ["encrypted-is-newer"],
    }
