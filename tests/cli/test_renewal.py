"""Lifetimes, renewal, stopping and supersession."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from cli.harness import (
    Terminal,
    cpabe,
    day,
    decrypt,
    inspect,
    keygen,
    mode,
    objects,
    snapshot,
    write,
)
from cli.key_files import secret_of
from cli.ledgers import (
    PUBLIC,
    add_line,
    admitted,
    create,
    file_of,
    having,
    join,
    lines,
    listed_and_retired,
    listing,
    on,
    renew,
    set_lines,
)


def sync(days, rows, *arguments, **options):
    roster = write("roster", "name,attributes,expires\n" + "".join(f"{row}\n" for row in rows))
    return on(days, "keygen", "--roster", roster, "-o", "keys", *arguments, **options)


# Lifetimes and renewal


def test_no_way_of_issuing_passes_the_lifetime():
    create("ana")
    keygen("bo", "staff", "--expires", day(400), authority="corp")
    keygen("cy", "staff", "--expires", day(9), authority="corp")
    sync(0, ["di,staff,", f"ed,staff,{day(100)}"])
    keys = ["ana.key", "bo.key", "cy.key", "keys/di.key", "keys/ed.key"]
    assert [inspect(key)["expires"] for key in keys] == [day(n) for n in (60, 60, 9, 60, 60)]
    assert [key["end"] for key in listing().values()] == [None, day(400), day(9), None, day(100)]
    for master, given in [("corp/master.json", b""), ("/dev/stdin", Path("corp/master.json"))]:
        stdin = given and given.read_bytes()
        cpabe("-o", "old.key", PUBLIC, master, "staff", program="cpabe-keygen", stdin=stdin)
        assert inspect("old.key")["expires"] == day(60)
    sync(30, ["di,staff,", f"ed,staff,{day(100)}"], says="2 unchanged")


def test_a_lifetime_stays_until_it_is_changed():
    create()
    on(0, "publish"), on(0, "declare", "staff"), Path(PUBLIC).unlink(), on(0, "publish", "-f")
    assert inspect(PUBLIC)["lifetime"] == 60
    on(0, "publish", "--lifetime", "90"), on(0, "publish", "--strict")
    assert inspect(keygen("ana", "staff", authority="corp"))["expires"] == day(90)
    on(0, "publish", "--lifetime", "0")
    assert inspect(keygen("bo", "staff", authority="corp"))["expires"] is None
    for bad in ["0", "-1", "x", "999999"]:
        cpabe("setup", "other", f"--lifetime={bad}", expect=2)
    cpabe("setup", "other", "--scheme", "bb1", "--lifetime", "9", expect=2)


def test_a_copy_that_never_had_the_lifetime_does_not_remove_it():
    create(lifetime=None)
    shutil.copytree("corp", "copy")
    on(0, "publish", "--lifetime", "60")
    for _ in range(3):
        on(0, "publish", authority="copy")
    join("copy"), shutil.copy("copy/public.json", PUBLIC)
    key = keygen("ana", "staff", authority="corp", says="lifetime of 60 days")
    assert inspect(key)["expires"] == day(60) and inspect(PUBLIC)["lifetime"] == 60


def test_renewal():
    create("ana", "bo")
    before = snapshot()
    assert on(30, "renew", "-o", "new", "--plain", "--dry-run").stdout.decode().splitlines() == [
        f"key 1 (ana): until {day(90)}",
        f"key 2 (bo): until {day(90)}",
    ]
    on(30, "renew", "-o", "new", expect=2, says="--protect")
    assert snapshot() == before and not Path("new").exists()

    ana, _ = objects("renew", "-a", "corp", "-o", "new", "--plain", faults={"days": 30})
    expected = {"serial": "1", "attributes": ["staff"], "issued": day(30), "expires": day(90)}
    assert expected.items() <= ana.items() and expected.items() <= inspect(ana["file"]).items()
    assert (ana["file"], mode(ana["file"]), mode("new")) == ("new/ana.1.key", 0o600, 0o700)
    assert listing()[1]["expires"] == day(90) and inspect(PUBLIC)["date"] == day(30)
    keys = ["ana.key", "new/ana.1.key"]
    assert [admitted(days, *keys) for days in (60, 61, 91)] == [keys, keys[1:], []]

    done = snapshot()
    on(30, "renew", "-o", "new", "--plain", says="renewed 0 keys; 2 already there")
    assert snapshot() == done
    on(31, "renew", "-o", "new", "--plain", "BO", says="renewed 1 key")
    assert [inspect(f"new/{key}.key")["expires"] for key in ["ana.1", "bo.2"]] == [day(90), day(91)]


def test_a_persons_own_end_is_never_passed():
    create()
    for name, end in [("ana", 100), ("bo", 20)]:
        keygen(name, "staff", "--expires", day(end), authority="corp")
    assert renew(10) == ["ana.1.key"] and renew(50) == ["ana.1.key"]
    assert inspect("day50/ana.1.key")["expires"] == day(100)
    assert renew(60, says="2 at their own end") == []
    renew(60, "ana", expect=1, says="no key that can be renewed")


def test_a_key_that_has_lapsed_is_still_renewed_and_never_swept():
    create("ana", "bo", "cy", "di", "ed")
    on(0, "revoke", "--at-expiry", "di")
    (result,) = objects("revoke", "-a", "corp", "ana", "cy", "ed", faults={"days": 70})
    assert result["expired_too"] == [["4", "4"]]
    assert renew(70) == ["bo.2.key"] and admitted(70, "day70/bo.2.key")


def test_passphrases_and_awkward_names():
    create()
    for name in ["../up", "a/b", "two, words"]:
        on(0, "keygen", "-n", name, "-o", "key", "-f", "staff")
    on(0, "keygen", "-o", "key", "-f", "staff")
    on(30, "renew", "-o", "new", "--protect", says="new.passphrases.csv")
    files = ["_._up.1.key", "a_b.2.key", "two, words.3.key", "4.key"]
    assert sorted(files) == sorted(path.name for path in Path("new").iterdir())
    rows = list(csv.DictReader(Path("new.passphrases.csv").read_text().splitlines()))
    for name, row in zip(files, rows, strict=True):
        assert inspect(f"new/{name}")["protected"]
        phrase = write("phrase", row["passphrase"])
        decrypt("--test", file_of(80), "--passphrase-file", phrase, key=f"new/{name}")


def test_a_file_in_the_way_is_kept():
    create("ana")
    shutil.copytree("corp", "before")
    for contents in [b"notes", Path("acme/public.json").read_bytes()]:
        write("new/ana.1.key", contents)
        on(30, "renew", "-o", "new", "--plain", expect=1, says="already exists")
    assert lines() == lines("before/ledger.jsonl")
    on(30, "renew", "-o", "new", "--plain", "--force")


def test_a_key_whose_issue_was_not_finished_is_renewed_only_by_name():
    create("ana", "bo")
    set_lines(lines()[:-1])
    assert renew(30, expect=1, says="did not finish") == ["ana.1.key"]
    assert renew(31, "--serial", "2") == ["bo.2.key"]
    assert renew(32, "--strict") == ["ana.1.key", "bo.2.key"]


def test_renewal_on_a_terminal_and_on_several_threads():
    create()
    sync(0, [f"p{i},staff," for i in range(40)])
    assert Terminal("renew", "-a", "corp", "-o", "new", "--plain", "-j4").finish() == 0
    secrets = {secret_of(path)[:48] for path in Path("new").iterdir()}
    assert len(secrets) == 40


# Leavers


def test_a_leaver_who_is_stopped_costs_no_row():
    create("ana", "bo")
    on(10, "revoke", "--at-expiry", "bo", "--dry-run", says="would stop renewing serial 2")
    assert having("stopped") == []
    (result,) = objects("revoke", "-a", "corp", "--at-expiry", "bo", faults={"days": 10})
    assert (result["stopped"], result["revoked"], result["published"]) == ([["2", "2"]], [], True)
    assert renew(30) == ["ana.1.key"]
    assert [admitted(days, "bo.key") for days in (60, 61)] == [["bo.key"], []]
    renew(30, "bo", expect=1)
    sync(30, ["ana,staff,", "bo,other,"], says="stopped at expiry")
    assert len(listing()) == 2
    on(31, "revoke", "--undo", "bo", says="resumed renewing serial 2")
    assert renew(31) == ["ana.1.key", "bo.2.key"]


def test_a_key_that_never_expires_cannot_be_stopped():
    before = snapshot()
    cpabe("revoke", "-a", "acme", "--at-expiry", "ana", expect=2, says="never expires")
    cpabe(
        "revoke", "-a", "acme", "--at-expiry", "--serial", "9", expect=2, says="not in the ledger"
    )
    assert snapshot() == before


def test_nor_can_one_that_outlasts_the_lifetime():
    create(lifetime=None)
    keygen("ana", "staff", "--expires", day(900), authority="corp")
    on(0, "publish", "--lifetime", "60"), renew(0)
    on(0, "revoke", "--at-expiry", "ana", expect=2, says="longer than a lifetime")
    on(0, "revoke", "ana")
    assert admitted(0, "ana.key", "day0/ana.2.key") == []


def test_a_roster_stops_leavers_and_old_rows_but_revokes_what_would_last():
    create("old", lifetime=None)
    on(0, "publish", "--lifetime", "60", says="outlasted by 1 key")
    sync(0, ["ana,staff,", "bo,staff,", "cy,staff,"])
    rows, options = ["ana,staff,", "bo,staff;lead,"], ["--sync", "--at-expiry"]
    sync(70, rows, "--at-expiry", expect=2, says="--sync")
    sync(70, rows, *options, expect=1, says="more than a tenth")
    sync(70, rows, *options, "--allow-mass-revocation", says="serial 1 would not expire in time")
    assert (having("revoked"), having("stopped")) == ([1], [3, 4])
    assert renew(70) == ["ana.2.key", "bo.5.key"]
    done = snapshot()
    sync(70, rows, *options, "--strict")
    sync(70, [*rows, "cy,staff,"], *options, says="gets no key from a roster")
    assert snapshot("corp").items() <= done.items()


# Supersession


def test_keys_from_before_the_lifetime_get_new_serials():
    create("ana", "bo", "cy", lifetime=None)
    on(0, "publish", "--lifetime", "60"), on(0, "revoke", "bo")
    assert renew(1, says="revoke --superseded") == ["ana.4.key", "cy.5.key"]
    assert having("superseded") == [1, 3] and listing()[1]["superseded_by"] == "4"
    assert renew(30) == ["ana.4.key", "cy.5.key"] and admitted(30, "ana.key")
    sync(30, ["ana,staff,", "cy,staff,"], "--sync", "--strict", says="2 unchanged")
    assert having("revoked") == [2]
    on(30, "revoke", "--superseded", "ana", expect=2)
    on(30, "revoke", "--superseded", says="revoked serial 1, 3")
    assert admitted(30, "ana.key", "day30/ana.4.key") == ["day30/ana.4.key"]
    assert renew(60, "--strict") == ["ana.4.key", "cy.5.key"]
    assert listed_and_retired() == [[1, 2, 3], []]


@pytest.mark.parametrize("serial", ["1", "3"])
def test_revoking_either_serial_by_hand_revokes_both(serial):
    create("ana", "bo", lifetime=None)
    assert renew(0) == ["ana.3.key", "bo.4.key"] and renew(1) == []
    on(1, "revoke", "--serial", serial, says="same key")
    keys = ["ana.key", "day0/ana.3.key", "bo.key", "day0/bo.4.key"]
    assert admitted(1, *keys) == keys[2:]


def test_a_key_is_not_revoked_as_superseded_before_its_successor_is_written():
    create("ana", lifetime=None)
    renew(0), set_lines(lines()[:-1])
    on(0, "revoke", "--superseded", says="has not been written")
    sync(0, ["ana,staff,"], "--sync", says="1 unchanged")
    assert having("revoked") == [] and renew(0) == ["ana.2.key"]
    on(0, "revoke", "--superseded")
    assert having("revoked") == [1]


def test_a_copy_that_revokes_the_old_serial_stops_the_new_one_being_renewed():
    create("ana", "bo", lifetime=None)
    on(0, "publish", "--lifetime", "60"), shutil.copytree("corp", "copy")
    renew(0), on(0, "revoke", "ana", authority="copy")
    join("copy"), on(0, "publish", "--force")
    assert renew(30, says="1 stopped") == ["bo.4.key"]


# Requests


def person(name, *arguments, **options):
    return cpabe(*arguments, env={"XDG_CONFIG_HOME": str(Path(name).resolve())}, **options)


def issue_to_request(name, *arguments):
    request = person(name, "request").stdout.decode().strip()
    keygen(name, "staff", "--to", request, *arguments, authority="corp")
    return request


def test_a_renewal_is_sealed_to_the_request_in_the_signed_ledger():
    create(lifetime=None)
    issue_to_request("ana"), on(0, "publish", "--lifetime", "60"), issue_to_request("bo")
    on(30, "renew", "-o", "www"), on(30, "revoke", "--superseded")
    assert (mode("www"), mode("www/bo.2.key")) == (0o755, 0o644)
    on(30, "renew", "-o", "www", says="2 already there")
    on(50, "renew", "-o", "www", "--strict", says="renewed 2 keys")
    for name, key, other in [("ana", "ana.3", "bo.2"), ("bo", "bo.2", "ana.3")]:
        assert person(name, "import", f"www/{other}.key", expect=None).returncode != 0
        person(name, "import", f"www/{key}.key")
        person(name, "decrypt", "--test", file_of(100))


def test_no_line_redirects_a_renewal_to_a_thiefs_request():
    create()
    request, thief = issue_to_request("ana"), person("thief", "request").stdout.decode().strip()
    issue_to_request("bo")
    sound = lines()
    theirs = json.loads(sound[2].replace(request, thief))
    add_line(**theirs | {"serial": "9", "supersedes": "1"})
    add_line(event="deliver", serials=[["9", "9"]])
    on(0, "revoke", "--superseded"), on(0, "publish")
    assert renew(30, expect=1) == ["ana.1.key", "bo.2.key"] and having("revoked") == []
    assert inspect("day30/ana.1.key")["request"] == request
    set_lines(line.replace(request, thief) for line in lines())
    assert renew(31, expect=4) == []


def test_a_request_that_was_lost_with_one_key_gets_no_renewal_of_another():
    create("bo")
    issue_to_request("ana"), issue_to_request("ana")
    assert renew(10) == ["ana.2.key", "ana.3.key", "bo.1.key"]
    on(10, "revoke", "--serial", "2"), on(10, "revoke", "--undo", "--serial", "2")
    assert renew(30, expect=1, says="request also belongs to a revoked key") == ["bo.1.key"]
    person("ana", "request", "--new"), issue_to_request("ana", "--replace")
    assert renew(31) == ["ana.4.key", "bo.1.key"]


def test_a_run_that_died_before_recording_why_it_revoked_bars_no_request():
    create(lifetime=None)
    issue_to_request("ana"), on(0, "publish", "--lifetime", "60"), renew(0)
    on(0, "revoke", "--superseded"), set_lines(lines()[:-1])
    assert renew(30, "--strict") == ["ana.2.key"] and renew(31, "--strict") == ["ana.2.key"]
