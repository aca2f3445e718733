"""The ledger, revocation, expiry, declarations, delegation and passphrases."""

import json
import os
import shutil
import termios
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cli.harness import (
    MASTER,
    PUBLIC,
    Terminal,
    cpabe,
    day,
    decrypt,
    encrypt,
    inspect,
    keygen,
    mode,
    objects,
    opens,
    revoke,
    sealed,
    snapshot,
    write,
)

LEDGER = Path("acme/ledger.jsonl")


def listed(*arguments, field="serial"):
    return [key[field] for key in objects("list", "-a", "acme", *arguments)]


def test_the_ledger_has_each_key_and_no_secret():
    (issued,) = objects(
        "keygen", "-a", "acme", "-n", "Bo", "--expires", "1 March 2190", "-o", "bo.key", "x"
    )
    expected = {
        "serial": "2",
        "name": "Bo",
        "attributes": ["x"],
        "issued": day(0),
        "expires": "2190-03-01",
        "revoked": False,
    }
    assert expected.items() <= issued.items()
    assert expected.items() <= objects("list", "-a", "acme")[1].items()
    assert json.loads(Path("bo.key").read_text())["secret"][:12] not in LEDGER.read_text()
    assert b"2190-03-01  valid  x" in cpabe("list", "-a", "acme").stdout


def test_parallel_runs_share_no_serial_and_lose_no_entry():
    def work(i):
        keygen(f"p{i}", "x")
        if i % 2:
            revoke(f"p{i}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(40)))
    keys = objects("list", "-a", "acme")
    assert [key["serial"] for key in keys] == [str(n) for n in range(1, 42)]
    assert {key["name"] for key in keys if key["revoked"]} == {f"p{i}" for i in range(1, 40, 2)}
    assert all(inspect(f"{key['name']}.key")["serial"] == key["serial"] for key in keys[:6])


def test_a_torn_last_line_is_dropped_but_a_bad_line_is_named():
    sound = LEDGER.read_text()
    LEDGER.write_text(sound + '{"event":"issue","ser')
    keygen("bo", "x")
    assert listed() == ["1", "2"]
    LEDGER.write_text(sound.replace('"issue"', '"issue'))
    cpabe("keygen", "-a", "acme", "x", expect=4, says="ledger.jsonl, line 3")


def test_zeros_that_a_crash_left_at_the_end_are_dropped_too():
    sound = LEDGER.read_text()
    LEDGER.write_text(sound + '{"event":"deliver","serials":[]}' + "\0" * 99)
    keygen("bo", "x")
    assert listed() == ["1", "2"] and "\0" not in LEDGER.read_text()


def test_a_ledger_needs_its_heading():
    keygen("cpabe", "x")
    LEDGER.write_text(LEDGER.read_text().split("\n", 1)[1])
    cpabe("list", "-a", "acme", expect=4, says="line 1")


@pytest.mark.parametrize("blank_lines", [0, 1])
def test_a_cut_heading_is_not_taken_for_a_torn_last_line(blank_lines):
    cut = "\n" * blank_lines + LEDGER.read_text()[:40]
    LEDGER.write_text(cut)
    cpabe("keygen", "-a", "acme", "x", expect=4, says=f"line {blank_lines + 1}")
    assert LEDGER.read_text() == cut


def test_a_missing_ledger_is_reported_with_the_way_out():
    revoke("ana")
    LEDGER.unlink()
    for command in [["keygen", "x"], ["list"], ["revoke", "ana"]]:
        cpabe(*command, "-a", "acme", expect=1, says="keygen --serial N")
    keygen("bo", "x", "--serial", "0100")
    keygen("cy", "x")
    keygen("di", "x", "--serial", "101", expect=2, says="only move forward")
    assert listed() == ["100", "101"]
    assert not opens("ana.key", sealed("staff"))


def test_a_new_ledger_does_not_start_below_a_revoked_serial():
    keygen("bo", "x")
    revoke("bo")
    LEDGER.unlink()
    keygen("cy", "x", "--serial", "1", expect=2, says="have been issued")


def test_duplicate_serials_of_two_issuers_are_shown():
    shutil.copytree("acme", "second")
    keygen("bo", "x")
    keygen("cy", "x", authority="second")
    LEDGER.write_text(
        LEDGER.read_text() + "".join(Path("second/ledger.jsonl").read_text().splitlines(True)[-2:])
    )
    assert listed(field="duplicate") == [False, True, True]
    cpabe("list", "-a", "acme", says="duplicate serial 2")


def test_revocation_binds_new_files_and_delegates():
    keygen("bo", "staff")
    cpabe(
        "keygen",
        "-a",
        "acme",
        "-n",
        "ANA",
        "-o",
        "second.key",
        "staff",
        says="earlier keys are still valid",
    )
    cpabe("delegate", "-k", "ana.key", "-o", "laptop.key", "staff")
    old, before = sealed("staff", name="old"), snapshot("acme")
    revoke("ana", "--dry-run", says="would revoke serial 1, 3")
    assert snapshot("acme") == before
    message = revoke("Ana").message
    assert all(part in message for part in ["more rows", "hand out", "rewrap"])

    new = sealed("staff", name="new")
    for key in ["ana.key", "second.key", "laptop.key"]:
        decrypt("--test", new, key=key, expect=3, says="is revoked")
        assert opens(key, old)
    assert opens("bo.key", new) and opens(keygen("later", "staff"), new)
    assert (listed("--can-open", old), listed("--can-open", new)) == (
        ["1", "2", "3", "4"],
        ["2", "4"],
    )
    revoke("--undo", "--serial", "1")
    assert [opens(key, sealed("staff")) for key in ["ana.key", "second.key"]] == [True, False]


def test_revoking_checks_everything_first():
    before = snapshot("acme")
    revoke("ana", "anna", expect=2, says="did you mean 'ana'")
    for serial in ["0", "-1", "5..3", "x"]:
        revoke(f"--serial={serial}", expect=2)
    revoke("--serial", "1..2", expect=2, says="no key with serial 2")
    revoke(
        "--allow-unissued",
        *(f"--serial={n << 40}" for n in range(1, 600)),
        expect=2,
        says="at most 20,000",
    )
    assert snapshot("acme") == before


def test_a_revoked_serial_is_never_issued_and_the_cost_is_warned_of():
    revoke("--serial", "2..4", expect=2, says="--allow-unissued")
    revoke("--serial", "2..4", "--allow-unissued", "--strict"), revoke("--serial", "2..4")
    assert inspect(keygen("bo", "x"))["serial"] == "5"
    revoke("--allow-unissued", *(f"--serial={n << 40}" for n in range(1, 60)), says="plan a move")


def test_replace():
    cpabe("keygen", "-a", "acme", "-n", "ana", "--replace", "-o", "new.key", "staff", "manager")
    assert [opens(key, sealed("staff")) for key in ["ana.key", "new.key"]] == [False, True]


def test_expiry():
    assert inspect(sealed("staff"))["stanzas"][0]["date"] is None
    keygen("temp", "staff", "--expires", day(10), says="expiry is now on")
    cpabe("delegate", "-k", "temp.key", "-o", "copy.key", "staff")
    last, late = (sealed("staff", name=f"day{n}", faults={"days": n}) for n in (10, 11))
    for key in ["temp.key", "copy.key"]:
        decrypt("--test", last, key=key, faults={"days": 999})
        decrypt(late, key=key, expect=3, says="expired")
    assert opens("ana.key", late)
    assert listed("--can-open", late) == ["1"]
    # A clock that is behind the public key's date does not help.
    cpabe("publish", "-a", "acme", faults={"days": 11})
    assert not opens("temp.key", sealed("staff"))
    keygen("past", "staff", "--expires", "2001-01-01", expect=2, says="in the past")


def test_expired_serials_join_the_list_where_that_merges_ranges():
    for name, expires in [
        ("b", day(1)),
        ("c", "never"),
        ("d", "never"),
        ("e", day(1)),
        ("f", "never"),
    ]:
        keygen(name, "x", "--expires", expires)
    revoke("ana", "c", "f", faults={"days": 2}, says="expired serial 2 is listed as revoked too")
    assert inspect(PUBLIC)["revoked"] == [["1", "3"], ["6", "6"]]


def test_a_stale_public_key_is_refused():
    cpabe("publish", "-a", "acme", "--valid-for", "30")
    revoke("ana")
    encrypt("x", faults={"days": 30})
    encrypt("x", faults={"days": 31}, expect=4, says="stale")
    cpabe("publish", "-a", "acme", "--valid-for", "ever")
    encrypt("x", faults={"days": 31})


def test_declarations():
    cpabe("declare", "-a", "acme", "manager", "site = *", "grade = 3", says="also declared 3")
    keygen("bo", "staff", "manager", "dept = legal", "site = oslo", "level = 9")
    encrypt("manager and site in (a, b) and level >= 5 and grade <= 4")
    keygen("cy", "manger", expect=2, says="did you mean 'manager'")
    encrypt("staff or dept = lgal", expect=2, says="did you mean 'dept = legal'")
    encrypt("sitte = oslo", expect=2, says="did you mean 'site = oslo'")
    encrypt("grade > 3", expect=2, says="not declared")
    cpabe("declare", "-a", "acme", "grade in 1..5", expect=2, says="name = *")
    cpabe("declare", "-a", "acme", "--remove", "manager")
    encrypt("manager", expect=2)
    assert listed() == ["1", "2"]


def test_a_public_key_that_is_not_the_authoritys_own_or_newest_is_refused():
    cpabe("setup", "other")
    old = Path(PUBLIC).read_bytes()
    revoke("ana")
    for planted, says in [
        (Path("other/public.json").read_bytes(), "not this authority's own"),
        (old, "is revision 1"),
    ]:
        write(PUBLIC, planted)
        for command in [
            ["keygen", "x"],
            ["revoke", "ana"],
            ["declare", "x"],
            ["publish"],
            ["list"],
        ]:
            cpabe(*command, "-a", "acme", expect=4, says=says)
        cpabe("publish", "-a", "acme", "--force")
        assert not opens("ana.key", sealed("staff"))


def test_the_master_key_may_live_elsewhere():
    master = Path(MASTER).read_bytes()
    Path(MASTER).unlink()
    keygen("bo", "x", expect=1, says="--master-key")
    cpabe("setup", "acme", expect=1)
    assert opens(keygen("bo", "x", "--master-key", "-", stdin=master), sealed("x"))
    assert listed() == ["1", "2"]


def test_delegation():
    write("laptop.key", cpabe("delegate", "-k", "ana.key", "level", "Dept: Legal").stdout)
    facts = inspect("laptop.key")
    assert (facts["attributes"], facts["serial"], facts["delegated"]) == (
        ["level = 4", "dept = legal"],
        "1",
        True,
    )
    assert [opens("laptop.key", sealed(policy)) for policy in ["level > 3", "staff"]] == [
        True,
        False,
    ]
    cpabe("delegate", "-k", "laptop.key", "staff", expect=2, says="can delegate only what it holds")
    cpabe("delegate", "-k", "ana.key", "level = 3", expect=2, says="the key has 4")


def test_passphrases_from_files():
    (
        write("one", "caf\u00e9 noir\n"),
        write("same", "cafe\u0301 noir\r\n".encode("utf-16")),
        write("two", "other"),
    )
    path = sealed("staff")
    secret = json.loads(Path("ana.key").read_text())["secret"]
    cpabe("passphrase", "ana.key", "--new-passphrase-file", "one")
    assert secret[:12] not in Path("ana.key").read_text() and mode("ana.key") == 0o600
    assert (inspect("ana.key")["protected"], inspect("ana.key")["verified"]) == (True, False)
    decrypt("--test", path, expect=1, says="no terminal")
    decrypt("--test", path, "--passphrase-file", "two", expect=1, says="wrong passphrase")
    decrypt("--test", path, "--passphrase-file", "same")
    decrypt("--test", path, "-k", MASTER)
    decrypt(sealed("x", name="closed"), expect=3)

    text = Path("ana.key").read_text()
    costly = write("costly.key", text.replace('"memory_kib": 262144', '"memory_kib": 4000000000'))
    decrypt(path, key=costly, expect=4, says="past the limit")
    cpabe("passphrase", "ana.key", "--remove", "--passphrase-file", "one")
    assert json.loads(Path("ana.key").read_text())["secret"] == secret
    keygen("bo", "x", "--new-passphrase-file", write("none", "\n"), expect=2, says="is empty")


def test_passphrases_on_a_terminal():
    terminal = Terminal("setup", "vault", "--protect").answer("New passphrase:", "hunter2\n")
    assert (
        terminal.answer("Repeat the passphrase:", "hunter3\n").finish() == 1
        and not Path("vault").exists()
    )
    terminal = Terminal("setup", "vault", "--protect").answer("New passphrase:", "hunter2\n")
    assert (
        terminal.answer("Repeat the passphrase:", "hunter2\n").finish() == 0
        and b"hunter" not in terminal.screen
    )

    # One answer serves a whole roster.
    write("roster", "name,attributes\nbo,x\ncy,x\n")
    terminal = Terminal("keygen", "-a", "vault", "--roster", "roster", "-o", "keys")
    assert terminal.answer("Passphrase for vault/master.json:", "hunter2\n").finish() == 0
    assert sorted(os.listdir("keys")) == ["bo.key", "cy.key"]

    terminal = Terminal("passphrase", "vault/master.json").answer("Passphrase for", "\x03")
    assert terminal.finish() == -2
    assert termios.tcgetattr(terminal.descriptor)[3] & termios.ECHO
    terminal = Terminal("passphrase", "vault/master.json").answer("Passphrase for", "hunter2\n")
    assert (
        terminal.answer("empty for none", "\n").answer("Repeat the passphrase:", "\n").finish() == 0
    )
    assert inspect("vault/master.json")["verified"]
