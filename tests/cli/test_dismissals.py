"""Whoever was revoked or stopped stays out, whatever a roster says or is done to the ledger."""

import json
import shutil
from pathlib import Path

import pytest

from cli.harness import cpabe, day, inspect, keygen, opens, write
from cli.ledgers import (
    LEDGER,
    PUBLIC,
    admitted,
    create,
    file_of,
    having,
    line_with,
    lines,
    listing,
    machine,
    on,
    renew,
    set_lines,
)


@pytest.fixture(autouse=True)
def corp(acme):
    create()


def roster(days, rows, *arguments, heading="name,attributes", **options):
    """Into a new folder. Returns the names of the files."""
    shutil.rmtree("out", ignore_errors=True)
    write("roster.csv", "\n".join([heading, *rows, ""]))
    on(days, "keygen", "--roster", "roster.csv", "-o", "out", *arguments, **options)
    return sorted(path.name for path in Path("out").glob("*"))


def request(owner):
    result = cpabe("request", env={"XDG_CONFIG_HOME": str(Path(owner).resolve())})
    return result.stdout.decode().strip()


def test_an_edited_line_cannot_make_a_revocation_a_rosters():
    roster(0, ["mal,staff"]), on(0, "revoke", "mal")
    *start, last = lines()
    assert '"sync":false' in last
    set_lines([*start, last.replace('"sync":false', '"sync":true')])
    assert roster(0, ["mal,staff"], says="was revoked by hand") == []


def test_a_lapsed_key_does_not_bring_back_a_leaver():
    sync = {"heading": "name,attributes,expires"}
    options = ["--sync", "--at-expiry", "--allow-mass-revocation"]
    extended = [f"mal,staff,{day(400)}", "bo,staff,"]
    roster(0, [f"mal,staff,{day(5)}", "bo,staff,"], *options, **sync)
    assert roster(10, extended, *options, **sync) == ["mal.key"]
    roster(20, ["bo,staff,"], *options, **sync)
    assert roster(100, extended, *options, **sync, says="was stopped at expiry") == []


def test_an_inserted_entry_adds_no_serial_to_an_undo():
    for name in ["mal", "bo"]:
        keygen(name, "staff", authority="corp")
    on(0, "revoke", "mal", "bo")
    set_lines([*lines(), lines()[line_with('"name":"mal"')].replace('"mal"', '"bo"')])
    on(0, "revoke", "--undo", "bo", expect=1, says="only an unsigned line gives serial 1")
    on(0, "revoke", "--undo", "--serial", "2")
    assert admitted(0, "mal.key", "bo.key") == ["bo.key"]


def test_an_inserted_relative_is_not_resumed():
    for name in ["mal", "bo"]:
        keygen(name, "staff", authority="corp")
    on(0, "revoke", "--at-expiry", "mal", "bo")
    entry = json.loads(lines()[line_with('"name":"bo"')]) | {"supersedes": "1", "ext": {}}
    set_lines([*lines(), json.dumps(entry) + "\n"])
    on(0, "revoke", "--undo", "--serial", "2")
    assert having("stopped") == [1]


def test_replacing_bars_the_request_of_a_key_that_a_roster_revoked():
    options = ["--request-column", "request", "--sync", "--allow-mass-revocation"]
    heading = {"heading": "name,attributes,request"}
    rows = [f"ana,staff,{request('lost')}", f"bo,staff,{request('bo')}"]
    roster(0, rows, *options, **heading), roster(0, rows[1:], *options, **heading)
    keygen("ana", "--replace", "--to", request("new"), "staff", authority="corp")
    assert roster(0, rows, *options, **heading) == []
    assert having("revoked") == [1]
    keygen("ana", "--to", request("lost"), "staff", authority="corp", expect=1, says="revoked key")


def test_nobody_gets_a_key_while_a_revoked_entry_has_been_taken_out():
    keygen("mal", "--to", request("lost"), "staff", authority="corp")
    on(0, "revoke", "mal"), on(0, "publish")
    set_lines([line for line in lines() if '"name":"mal"' not in line])
    refused = {"expect": 4, "says": "lacks lines"}
    assert roster(0, ["mal,staff"], **refused) == []
    Path("mal.key").unlink()
    assert not Path(
        keygen("mal", "--to", request("lost"), "x", authority="corp", **refused)
    ).exists()


def test_an_older_public_key_cannot_call_a_renewed_serial_retired():
    keygen("mal", "staff", authority="corp")
    on(0, "revoke", "mal"), on(70, "publish")
    shutil.copy(PUBLIC, "old.json")
    assert inspect("old.json")["retired"] == [["1", "1"]]
    on(71, "revoke", "--undo", "mal"), renew(71), on(72, "revoke", "mal")
    path = file_of(72)
    arguments = ["rewrap", "-k", "corp/master.json", "-P", "old.json", path]
    cpabe(*arguments, faults={"days": 73}, env=machine(), expect=1, says="back in (serial 1)")
    cpabe(*arguments, faults={"days": 73})  # this machine remembers the newer key
    assert not opens("day71/mal.1.key", path)


def test_an_unsigned_undo_cannot_choose_an_early_revision():
    keygen("mal", "staff", authority="corp")
    shutil.copy(PUBLIC, "old.json")
    on(0, "revoke", "mal"), keygen("bo", "staff", authority="corp"), on(0, "publish")
    last = json.loads(lines()[-1])
    undo = last | {"revision": "1", "restore": [["1", "1"]], "ext": {"after": last["ext"]["after"]}}
    set_lines([*lines(), json.dumps(undo) + "\n"])
    shutil.copy("old.json", PUBLIC)
    on(0, "publish", "--force", expect=1, says="list --adopt")
    on(0, "list", "--adopt", "--force", env=machine())
    assert admitted(0, "mal.key", "bo.key") == ["bo.key"]


def test_the_order_of_lines_does_not_say_which_key_is_the_last():
    roster(0, ["mal,old"]), roster(0, ["mal,staff"], "--sync", "--allow-mass-revocation")
    on(0, "revoke", "--serial", "2")
    heading, *rest = lines()
    set_lines([heading, lines()[line_with('"event":"issue","serial":"2"')], *rest])
    assert roster(0, ["mal,staff"], says="was revoked by hand") == []


def test_renewal_knows_of_a_bar_that_only_the_public_key_shows():
    for attribute in ["staff", "other"]:
        keygen("ana", "--to", request("lost"), attribute, authority="corp")
    keygen("bo", "staff", authority="corp")
    on(0, "revoke", "--serial", "1")
    set_lines(lines()[:-1])
    assert renew(70, expect=1, says="its request also belongs to a revoked key") == ["bo.3.key"]


def test_confirming_a_rosters_revocation_is_published():
    (
        roster(0, ["mal,staff", "bo,staff"]),
        roster(0, ["bo,staff"], "--sync", "--allow-mass-revocation"),
    )
    backup = LEDGER.read_text()
    on(0, "revoke", "mal")
    write(LEDGER, backup)
    assert roster(0, ["mal,staff", "bo,staff"], "--strict", expect=4, says="lacks lines") == []


def test_an_inserted_entry_does_not_unseal_the_next_key():
    keygen("ana", "--to", request("ana"), "staff", authority="corp")
    entry = lines()[line_with('"name":"ana"')]
    set_lines([*lines(), entry.replace('"serial":"1"', '"serial":"9"').replace("staff", "other")])
    assert roster(0, ["ana,staff"]) == ["ana.key"]
    assert inspect("out/ana.key")["request"] == listing()[1]["request"]


def test_an_inserted_certificate_adds_no_signer_to_an_undo():
    for name in ["mal", "bo"]:
        keygen(name, "--signing", "staff", authority="corp")
    on(0, "revoke", "mal", "bo")
    set_lines([*lines(), lines()[line_with('"name":"mal"')].replace('"mal"', '"bo"')])
    on(0, "revoke", "--undo", "bo", expect=1, says="only an unsigned line gives serial 1")
    assert inspect(PUBLIC)["revoked_signers"] == [["1", "2"]]


def test_a_changed_row_revokes_the_signing_key_of_a_lapsed_key():
    heading = {"heading": "name,attributes,expires"}
    roster(0, [f"{name},manager,{day(5)}" for name in ["mal", "bo"]], **heading)
    for name in ["mal", "bo"]:
        keygen(name, "--signing", "manager", authority="corp")
    roster(30, ["mal,clerk,", "bo,manager,"], "--sync", "--allow-mass-revocation", **heading)
    assert inspect(PUBLIC)["revoked_signers"] == [["3", "3"]]
