"""Revoked serials leave the public key once all their keys have expired."""

import shutil
from pathlib import Path

import pytest

from cli.harness import (
    cpabe,
    day,
    decrypt,
    inspect,
    opens,
    write,
)
from cli.key_files import edited, secret_of
from cli.ledgers import (
    PUBLIC,
    add_line,
    admitted,
    create,
    file_of,
    having,
    join,
    listed_and_retired,
    listing,
    machine,
    on,
    renew,
    replace_directory,
)

EXPIRY_PARTS = 18 * 48  # the last bytes of a key's secret


def forged(path, secret=None, **fields):
    """A key that says whatever it takes to pass every check in software."""
    return edited(path, "forged.key", secret, **fields)


def fails_in_the_mathematics(key, path):
    decrypt("--test", path, key=key, expect=4, says="header")


def test_a_serial_is_retired_the_day_after_its_last():
    create("ana", "bo", "cy")
    renew(30), on(40, "revoke", "bo"), on(90, "publish")
    assert listed_and_retired() == [[2], []] and admitted(90, "day30/bo.2.key") == []
    on(91, "publish", says="retired serial 2")
    assert listed_and_retired() == [[], [2]] and (having("revoked"), having("retired")) == (
        [2],
        [2],
    )
    assert renew(91) == ["ana.1.key", "cy.3.key"]
    # Even a writer whose clock is far behind dates the file by the public key.
    path = file_of(0)
    assert inspect(path)["stanzas"][0]["revoked"] == [] and not opens("day30/bo.2.key", path)
    assert opens("day91/ana.1.key", path)
    assert list(listing(91, "--can-open", path)) == [1, 3]


@pytest.mark.parametrize("fate", ["retired", "unrenewed"])
def test_a_key_that_lies_about_its_last_day_opens_no_new_file(fate):
    create("ana", "bo")
    on(0, "revoke", *(["--at-expiry"] if fate == "unrenewed" else []), "bo"), renew(61)
    path = file_of(61)
    assert inspect(path)["stanzas"][0]["revoked"] == []
    fails_in_the_mathematics(forged("bo.key", expires=day(121)), path)
    assert opens(forged("day61/ana.1.key", name="anyone"), path)


def test_two_renewals_of_one_serial_cannot_be_pooled():
    create("ana")
    renew(30)
    path, old, new = file_of(70), secret_of("ana.key"), secret_of("day30/ana.1.key")
    assert not {old[i : i + 48] for i in range(0, len(old), 48)} & {
        new[i : i + 48] for i in range(0, len(new), 48)
    }
    for cut in [48, 48 + 96, len(new) - EXPIRY_PARTS]:
        fails_in_the_mathematics(forged("day30/ana.1.key", old[:cut] + new[cut:]), path)
    assert opens(forged("ana.key", new, expires=day(90)), path)


def test_a_recipient_for_age_keeps_the_date_that_retirement_needs():
    create("ana", "bo")
    on(0, "revoke", "bo"), renew(61)
    recipient = cpabe("age-recipient", "-P", PUBLIC, "-p", "staff").stdout.decode().strip()
    facts = inspect(recipient)
    assert (facts["revoked"], facts["date"], facts["expiry"]) == ([], day(61), True)


def test_a_retired_serial_stays_listed_where_leaving_it_out_would_add_rows():
    create(*"abcdefgh")
    on(0, "revoke", "--serial", "5", "--serial", "2"), renew(30)
    on(30, "revoke", "--serial", "4", "--serial", "6..7"), on(61, "publish")
    assert listed_and_retired() == [[4, 5, 6, 7], [2, 5]]


def test_only_what_the_signed_ledger_issued_once_is_retired():
    create("ana", "bo", "cy")
    entry = {"name": "eve", "attributes": [], "issued": day(0), "expires": day(1)}
    add_line(event="issue", serial="3", **entry), add_line(event="issue", serial="9", **entry)
    on(0, "revoke", "--allow-unissued", "--serial", "2..3", "--serial", "9", "--serial", "20")
    on(61, "publish")
    assert listed_and_retired()[1] == [2]


def test_files_follow_a_retirement_without_complaint():
    create("ana", "bo", "cy")
    write("plan", "text")
    update = ["encrypt", "-uf", "--strict", "-P", PUBLIC, "-p", "staff", "plan"]
    early = file_of(0, name="early")
    on(1, "revoke", "bo"), cpabe(*update, faults={"days": 1})
    shutil.copy(PUBLIC, "listing.json")
    on(61, "publish")
    before = Path("plan.cpabe").read_bytes()
    cpabe(*update, faults={"days": 61})
    assert Path("plan.cpabe").read_bytes() == before  # it lists Bo, so it does not lag

    rewrap = ["rewrap", "--strict", "-k", "corp/master.json", "-P", PUBLIC, "plan.cpabe", early]
    assert opens("bo.key", early)
    cpabe(*rewrap)
    assert not opens("bo.key", early) and not opens("bo.key", "plan.cpabe")
    stanza = inspect("plan.cpabe")["stanzas"][0]
    assert (stanza["revoked"], stanza["date"]) == ([], day(61))
    cpabe(
        "rewrap",
        "-k",
        "corp/master.json",
        "-P",
        "listing.json",
        "plan.cpabe",
        expect=1,
        env=machine(),
    )
    # Of two public keys the stricter holds.
    cpabe(
        "encrypt",
        "-P",
        PUBLIC,
        "-P",
        "listing.json",
        "-p",
        "staff",
        "-o",
        "both",
        "plan",
        faults={"days": 61},
    )
    assert not opens("bo.key", "both") and inspect("both")["stanzas"][0]["date"] == day(61)


def test_an_update_does_not_take_a_file_that_a_retired_key_opens_for_current():
    create("ana", "bo")
    write("plan", "text")
    update = ["encrypt", "-uf", "--strict", "-P", PUBLIC, "-p", "staff", "plan"]
    cpabe(*update, faults={"days": 1})
    on(1, "revoke", "bo"), on(61, "publish")
    assert opens("bo.key", "plan.cpabe")
    cpabe(*update, faults={"days": 61})
    assert not opens("bo.key", "plan.cpabe")


def test_status_knows_which_files_a_retired_key_opens():
    create("ana", "bo", "cy")
    write(
        "tree/.cpabe.toml", f'public_key = "../{PUBLIC}"\n[[rule]]\npath = "*"\npolicy = "staff"\n'
    )

    def run(days, *arguments, **options):
        return cpabe(*arguments, cwd="tree", faults={"days": days}, **options)

    def add(days, name):
        write(f"tree/{name}", "text"), run(days, "encrypt", "--rm", name)

    add(0, "before-both"), on(1, "revoke", "bo"), renew(30), on(61, "publish")
    add(61, "between"), on(62, "revoke", "cy")
    add(62, "listing-cy"), on(91, "publish")
    add(91, "after-both")
    assert listed_and_retired() == [[], [2, 3]]
    report = run(91, "status", expect=1).stdout.decode()
    for name in ["before-both", "between", "listing-cy", "after-both"]:
        lags = any(opens(key, f"tree/{name}.cpabe") for key in ["bo.key", "day30/cy.3.key"])
        assert (name in report) == lags == name.startswith("be")


def test_a_restored_backup_retires_nothing_that_it_may_have_missed():
    create("ana", "bo")
    shutil.copytree("corp", "backup")
    renew(30), on(31, "revoke", "bo"), shutil.copytree("corp", "newest")
    replace_directory("corp", "backup"), shutil.copy("newest/public.json", PUBLIC)
    on(61, "publish", expect=4, says="lacks lines")
    assert admitted(62, "day30/ana.1.key", "day30/bo.2.key") == ["day30/ana.1.key"]
    renew(62, expect=4)
    join("newest"), on(91, "publish", "--strict")
    assert listed_and_retired() == [[], [2]]


@pytest.mark.parametrize("news", ["public key", "ledger"])
def test_a_second_issuers_renewal_ends_a_retirement(news):
    create("ana", "bo")
    shutil.copytree("corp", "second")
    on(1, "revoke", "bo"), on(61, "publish")
    assert listed_and_retired() == [[], [2]]
    for days in (30, 31, 32):
        renew(days, authority="second")
    if news == "ledger":
        join("second"), on(61, "publish", "--force", says="listed as revoked again")
    else:
        shutil.copy("second/public.json", PUBLIC), on(61, "publish", expect=4)
        on(61, "list", "--adopt", "--allow-missing", says="lacks the revocation of serial 2")
    assert listed_and_retired() == [[2], []]
    assert admitted(61, "day32/ana.1.key", "day32/bo.2.key") == ["day32/ana.1.key"]


@pytest.mark.parametrize("days", [3650, -3650])
def test_a_clock_that_is_ten_years_wrong_renews_and_retires_nothing(days):
    create("ana", "bo")
    on(0, "revoke", "bo")
    assert renew(days, expect=1, says="the clock says") == []
    on(days, "publish", expect=1, says="--trust-clock")
    on(days, "declare", "staff", says=f"keeps the date {day(0)}")
    assert listed_and_retired() == [[2], []]
    assert admitted(0, "ana.key", "bo.key") == ["ana.key"]
    on(days, "keygen", "-o", "new.key", "staff", expect=1, says="the clock says")
    assert not Path("new.key").exists()


def test_a_wrong_clock_that_was_trusted_is_recovered_from():
    create("ana", "bo")
    on(0, "revoke", "bo"), on(3650, "publish", "--trust-clock")
    assert listed_and_retired() == [[], [2]] and admitted(0, "bo.key") == []
    renew(3650), renew(1, expect=1, says="the clock says")
    on(1, "publish", expect=1, says="--trust-clock")
    on(1, "publish", "--trust-clock", says="listed as revoked again")
    assert admitted(1, "ana.key", "bo.key") == ["ana.key"]
    # Ana's key for ten years outlives the lifetime, so it is replaced, and not retired.
    assert renew(1) == ["ana.3.key"]
    on(1, "revoke", "--superseded"), on(100, "publish")
    assert listed_and_retired() == [[1], [2]] and admitted(100, "day3650/ana.1.key") == []


def test_a_merge_with_an_old_public_key_keeps_out_a_serial_that_is_no_longer_retired():
    create("ana", "bo")
    on(1, "revoke", "bo"), renew(61), shutil.copy(PUBLIC, "old.json")
    assert listed_and_retired("old.json") == [[], [2]]
    on(62, "revoke", "--undo", "bo", says="open for its next renewal"), renew(62)
    on(63, "revoke", "bo")
    sides = [file_of(63, name=name) for name in ["base", "ours", "theirs"]]
    cpabe("git", "merge", "-k", "day62/ana.1.key", "-P", "old.json", *sides, faults={"days": 63})
    assert opens("day62/ana.1.key", "ours.cpabe") and not opens("day62/bo.2.key", "ours.cpabe")


def test_an_audit_says_when_a_file_is_younger_than_the_day_asked_about():
    create("ana")
    on(70, "list", "--as-of", day(1), "--can-open", file_of(70), says=f"is dated {day(70)}")
