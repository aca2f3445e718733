"""An authority that is behind its public key, or what this machine has seen, signs nothing."""

import json
import shutil
from pathlib import Path

import pytest

from cli.harness import cpabe, day, inspect, keygen, opens, snapshot, write
from cli.ledgers import (
    LEDGER,
    PUBLIC,
    admitted,
    create,
    file_of,
    having,
    join,
    lines,
    machine,
    on,
    replace_directory,
    set_lines,
)

SIGNING = [
    ["keygen", "-o", "new.key", "staff"],
    ["keygen", "--signing", "-n", "cy", "-o", "new.key", "staff"],
    ["keygen", "--roster", "roster", "-o", "keys"],
    ["revoke", "ana"],
    ["revoke", "--dry-run", "ana"],
    ["renew", "--plain", "-o", "keys"],
    ["declare", "staff"],
    ["publish"],
    ["publish", "--force", "--allow-missing"],
    ["list", "--adopt", "--force"],
]


@pytest.fixture(autouse=True)
def corp(acme):
    create("ana")
    write("roster", "name,attributes\nana,staff\nbo,staff\n")
    shutil.copytree("corp", "backup")


def hire_and_dismiss():
    keygen("bo", "staff", authority="corp"), on(0, "revoke", "bo")
    shutil.copytree("corp", "newest")


def written_with(public):
    """On this machine, with all that it remembers."""
    return write("file.cpabe", cpabe("encrypt", "-P", public, "-p", "staff", stdin=b"x").stdout)


@pytest.mark.parametrize("restored", ["the ledger", "the directory"])
@pytest.mark.parametrize("way_out", ["join", "adopt"])
def test_a_backup_signs_nothing_until_it_is_joined_or_adopted(restored, way_out):
    hire_and_dismiss()
    if restored == "the ledger":
        shutil.copy("backup/ledger.jsonl", LEDGER)
    else:
        replace_directory("corp", "backup")
    says, before = "lacks lines" if restored == "the ledger" else "is behind", snapshot()
    for command in SIGNING:
        assert "--allow-missing" in on(0, *command, expect=4, says=says).message
    assert snapshot() == before
    for options in [[], ["--can-open", file_of(0)], ["--as-of", "today"]]:
        assert b"ana" in on(0, "list", *options, expect=4, says=says).stdout
    on(0, "list", "--verify", expect=4)

    if way_out == "join":
        join("newest"), shutil.copy("newest/public.json", PUBLIC)
    else:
        on(0, "list", "--adopt", "--allow-missing")
        assert int(inspect(PUBLIC)["revision"]) > int(inspect("newest/public.json")["revision"])
    on(0, "list", "--verify", "--strict"), keygen("cy", "staff", "--strict", authority="corp")
    assert admitted(0, "ana.key", "bo.key", "cy.key") == ["ana.key", "cy.key"]


def test_a_copy_that_has_reached_the_same_revision_is_behind_too():
    keygen("ana", "--signing", "staff", authority="corp"), on(0, "revoke", "--signing", "ana")
    for _ in range(2):
        on(0, "publish", authority="backup")
    replace_directory("corp", "backup")
    on(0, "publish", expect=4, says="is behind")
    on(0, "list", "--adopt", "--allow-missing")
    assert inspect(PUBLIC)["revoked_signers"] == [["2", "2"]]


def test_a_public_key_that_was_only_used_here_counts():
    on(0, "revoke", "ana", authority="backup"), written_with("backup/public.json")
    on(0, "keygen", "staff", expect=4, says="is behind")


@pytest.mark.parametrize("lost", [["ledger.jsonl"], ["ledger.jsonl", "public.json"]])
def test_a_new_ledger_keeps_the_revocations_that_are_remembered(lost):
    hire_and_dismiss(), replace_directory("corp", "backup")
    for name in lost:
        Path("corp", name).unlink()
    on(0, "publish", "--force", expect=1, says="keygen --serial N")
    if "public.json" in lost:
        on(0, "publish", "--allow-missing")
    keygen("cy", "staff", "--serial", "100", authority="corp"), on(0, "list", "--verify")
    assert admitted(0, "ana.key", "bo.key", "cy.key") == ["ana.key", "cy.key"]


def test_an_undo_is_named_in_every_later_public_key():
    on(0, "keygen", "--signing", "-n", "ana", "-o", "ana.sign", "staff")
    on(0, "revoke", "ana"), shutil.copy(PUBLIC, "revoking.json")
    on(0, "revoke", "--undo", "ana")
    named = json.loads(Path(PUBLIC).read_text())["ext"]["restored"]
    Path(PUBLIC).unlink(), on(0, "publish"), on(0, "declare", "staff")
    assert json.loads(Path(PUBLIC).read_text())["ext"]["restored"] == named

    # A machine that saw the revocation, and missed the public key that undid it.
    other = {"env": machine("other")}
    encrypt = ["encrypt", "-p", "staff", "-fo", "file.cpabe", "-P"]
    cpabe(*encrypt, "revoking.json", stdin=b"x", **other)
    assert not opens("ana.key", "file.cpabe")
    cpabe(*encrypt, PUBLIC, "--sign", "ana.sign", stdin=b"x", **other)
    cpabe("decrypt", "-k", "ana.key", "-P", PUBLIC, "--signer", "ana", "-c", "file.cpabe", **other)
    on(0, "publish", "--strict", **other)


def test_the_classic_command_refuses_an_old_public_key_even_without_a_ledger():
    on(0, "publish", "--lifetime", "9")
    classic = {"program": "cpabe-keygen", "stdin": Path("corp/master.json").read_bytes()}
    cpabe("backup/public.json", "/dev/stdin", "staff", **classic, expect=1, says="the newest")
    cpabe(PUBLIC, "/dev/stdin", "staff", **classic)
    assert inspect("priv_key")["expires"] == day(9)


def test_each_publication_is_remembered():
    on(0, "revoke", "ana")
    assert not opens("ana.key", written_with("backup/public.json"))


def test_a_run_that_died_before_its_last_line_is_not_taken_for_a_backup():
    on(0, "revoke", "ana"), set_lines(lines()[:-1])
    on(0, "list", "--strict"), on(0, "revoke", "--undo", "--strict", "ana")
    assert having("revoked") == []


def test_a_copys_public_key_does_not_drop_the_last_day_or_declarations():
    on(0, "publish", "--valid-for", "30"), on(0, "declare", "staff", "audit")
    for _ in range(3):
        on(0, "publish", authority="backup")
    join("backup"), shutil.copy("backup/public.json", PUBLIC)
    on(0, "list", expect=1, says="cpabe publish")
    on(0, "publish", says="declarations"), on(0, "list", "--strict")
    assert inspect(PUBLIC)["declared"] == ["audit", "staff"]


def test_a_later_revision_from_a_copy_restores_nobody():
    on(0, "revoke", "ana")
    for _ in range(2):
        on(0, "publish", authority="backup")
    join("backup"), shutil.copy("backup/public.json", PUBLIC)
    on(0, "keygen", "staff", env=machine(), expect=4, says="publish --force")
    on(0, "publish", "--force", env=machine()), keygen("bo", "staff", authority="corp")
    Path(PUBLIC).unlink(), on(0, "publish", env=machine())
    assert admitted(0, "ana.key", "bo.key") == ["bo.key"]


def test_joined_copies_keep_expiry():
    shutil.copytree("acme", "copy")
    on(0, "keygen", "-o", "bo.key", "--expires", day(1), "staff", authority="copy")
    cpabe("publish", "-a", "acme"), cpabe("publish", "-a", "acme")
    set_lines(lines("copy/ledger.jsonl") + lines("acme/ledger.jsonl"), "acme/ledger.jsonl")
    cpabe("publish", "-a", "acme", says="lacks expiry")
    assert admitted(2, "bo.key", public="acme/public.json") == []


def test_publishing_keeps_the_last_day_and_never_signs_a_stale_key():
    on(0, "publish", "--valid-for", "30"), on(1, "publish", "--strict", "--lifetime", "90")
    Path(PUBLIC).unlink(), on(2, "publish", "--strict")
    assert inspect(PUBLIC)["valid_until"] == day(30)
    on(31, "publish", expect=2, says="--valid-for ever")
    on(31, "revoke", "ana", says="is stale")
    on(31, "publish", "--strict", "--valid-for", "ever")
    assert inspect(PUBLIC)["valid_until"] is None
