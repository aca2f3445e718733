"""The signed ledger: what shows when it is altered, and what an unsigned line can do."""

import json
import shutil
from pathlib import Path

import pytest

from cli.harness import SAVED_AS, cpabe, day, inspect, keygen, objects, snapshot, write
from cli.ledgers import (
    LEDGER,
    PUBLIC,
    add_line,
    admitted,
    create,
    having,
    join,
    line_with,
    lines,
    listing,
    on,
    renew,
    set_lines,
)

ALL = ["ana.1.key", "bo.2.key", "cy.3.key"]
NOTHING = {"valid_until": None, "expiry": True, "declare": [], "undeclare": [], "sync": False}


@pytest.fixture(autouse=True)
def corp(acme):
    create("ana", "bo", "cy")


def verify(**options):
    return on(0, "list", "--verify", **options)


def honest_run():
    """It writes to the ledger and publishes, and leaves nothing new to renew."""
    on(0, "declare", "staff", "other")


def add_key(serial, name, **others):
    entry = {"serial": str(serial), "name": name, "attributes": [["flag", "staff"]]}
    add_line(event="issue", **entry | {"issued": day(0), "expires": day(9), "end": None} | others)
    add_line(event="deliver", serials=[[str(serial)] * 2])


def add_publication(revision, revoke=(), restore=(), **others):
    serials = {"revoke": [[str(n)] * 2 for n in revoke], "restore": [[str(n)] * 2 for n in restore]}
    add_line(event="publish", revision=str(revision), date=day(0), **serials, **NOTHING | others)


def test_an_honest_ledger_verifies_without_the_master_key():
    on(0, "revoke", "bo"), on(0, "revoke", "--undo", "bo"), honest_run()
    assert renew(30) == ALL
    Path("corp/master.json").unlink()
    assert objects("list", "-a", "corp", "--verify", "--strict") == [
        {"verified": True, "events": len(lines()) - 1}
    ]


def test_only_a_public_key_that_needs_version_2_has_it():
    cpabe("revoke", "-a", "acme", "ana")
    assert [inspect(path)["format"] for path in ["acme/public.json", PUBLIC, "bo.key"]] == [1, 2, 1]
    cpabe("publish", "-a", "acme", "--lifetime", "9")
    assert inspect("acme/public.json")["format"] == 2
    cpabe("publish", "-a", "acme", "--lifetime", "0")
    assert inspect("acme/public.json")["format"] == 1


@pytest.mark.parametrize("form", SAVED_AS)
def test_an_editor_does_not_break_the_signatures(form):
    write(LEDGER, SAVED_AS[form](LEDGER.read_text()))
    verify(), honest_run(), verify()
    assert renew(30, "--strict") == ALL


def test_a_change_to_any_line_is_named():
    on(0, "revoke", "--at-expiry", "cy"), renew(30)
    sound = lines()
    for index in range(1, len(sound)):
        set_lines([*sound[:index], sound[index].replace('":', '": ', 1), *sound[index + 1 :]])
        verify(expect=4, says=f"line {index + 1}: is not signed")


def test_a_removed_line_is_noticed_up_to_the_last_publication():
    honest_run()
    sound = lines()
    for index in range(1, len(sound) - 2):
        set_lines(sound[:index] + sound[index + 1 :])
        verify(expect=4, says=f"line {index + 1}: follows a line that has been removed")
        set_lines(sound[:index])
        verify(expect=4, says=f"line {index}: is the last")


def test_an_added_key_is_not_vouched_for_by_an_honest_run():
    sound = len(lines())
    add_key(4, "eve")
    honest_run()
    verify(expect=4, says=f"line {sound + 1}: is not signed")
    assert renew(30, expect=1, says="serial 4 is not renewed") == ALL
    assert renew(30, "eve", expect=1, says="not signed") == []
    assert inspect(keygen("di", "staff", authority="corp"))["serial"] == "5"
    assert having("verified") == [1, 2, 3, 5]
    # Nothing follows those lines, so they can simply be taken out.
    set_lines(lines()[:sound] + lines()[sound + 2 :])
    verify()


def test_a_line_that_links_itself_in_with_a_copied_signature_is_still_unsigned():
    stolen = json.loads(lines()[line_with('"name":"cy"')]) | {"serial": "4", "name": "eve"}
    set_lines([*lines(), json.dumps(stolen, separators=(",", ":")) + "\n"])
    add_line(event="deliver", serials=[["4", "4"]])
    honest_run(), honest_run()
    assert renew(30, expect=1) == ALL and having("verified") == [1, 2, 3]


def test_another_authoritys_signed_lines_are_unsigned_here():
    keygen("eve", "staff", "--serial", "4", "--expires", day(9))
    set_lines(lines() + lines("acme/ledger.jsonl")[-2:])
    honest_run()
    assert having("verified") == [1, 2, 3] and len(listing()) == 4


def test_an_edited_key_stops_renewal_until_the_line_is_back():
    sound, index = lines(), line_with('"name":"bo"')
    set_lines([*sound[:index], sound[index].replace("staff", "admin"), *sound[index + 1 :]])
    assert renew(30, expect=4, says="lacks lines") == []
    set_lines([*lines()[:index], sound[index], *lines()[index + 1 :]])
    assert renew(30, "--strict") == ALL
    assert inspect("day30/bo.2.key")["attributes"] == ["staff"]


@pytest.mark.parametrize("cut", ["the line", "the tail", "the tail, and the public key"])
def test_a_stop_that_is_cut_out_is_missed(cut):
    on(0, "revoke", "--at-expiry", "bo")
    sound, index = lines(), line_with('"stop"')
    set_lines(sound[:index] + (sound[index + 1 :] if cut == "the line" else []))
    if "public key" in cut:
        Path(PUBLIC).unlink()
    on(0, "publish", "--force", expect=4, says="is behind" if "public" in cut else "lacks lines")
    assert renew(30, expect=None) == []
    set_lines(lines() + sound)
    on(0, "publish"), verify()
    assert renew(30) == ["ana.1.key", "cy.3.key"]


def test_a_repeated_line_counts_once():
    on(0, "revoke", "bo"), on(0, "revoke", "--undo", "bo")
    undo = lines()[-1]
    on(0, "revoke", "bo"), on(0, "revoke", "--at-expiry", "cy")
    on(0, "revoke", "--undo", "cy")
    resumption = lines()[line_with('"resume"')]
    on(0, "revoke", "--at-expiry", "cy")
    set_lines([*lines(), lines()[line_with('"name":"ana"')], undo, resumption])
    Path(PUBLIC).unlink()
    on(0, "publish", "--force", "--strict"), verify()
    assert having("revoked") == [2] and having("duplicate") == []
    assert renew(30, "--strict") == ["ana.1.key"]


@pytest.mark.parametrize("order", [1, -1])
def test_an_undo_cancels_only_the_revocations_that_it_knew_of(order):
    on(0, "revoke", "bo")
    shutil.copytree("corp", "copy")
    on(0, "revoke", "--undo", "bo", authority="copy"), on(0, "revoke", "bo", authority="copy")
    for _ in range(4):
        on(0, "publish")
    on(0, "revoke", "--undo", "bo")
    set_lines(sum([lines(), lines("copy/ledger.jsonl")][::order], []))
    on(0, "publish", "--force", says="lacks the revocation of serial 2"), verify()
    assert admitted(0, "ana.key", "bo.key") == ["ana.key"]
    on(0, "revoke", "--undo", "bo"), on(0, "publish", "--strict")
    assert admitted(0, "bo.key") == ["bo.key"]


def test_an_unsigned_line_restricts():
    add_publication(1, revoke=[2])
    add_line(event="stop", date=day(0), serials=[["3", "3"]])
    on(0, "publish", "--force")
    assert admitted(0, "ana.key", "bo.key") == ["ana.key"]
    assert renew(30) == ["ana.1.key"]
    on(30, "revoke", "--undo", "bo", "cy")
    assert renew(31) == ALL


@pytest.mark.parametrize("linked", [False, True])
def test_an_unsigned_line_lets_nobody_back_in(linked):
    on(0, "revoke", "bo"), on(0, "revoke", "--at-expiry", "cy")
    head = {"ext": {"after": json.loads(lines()[-1])["ext"]["after"]}} if linked else {}
    add_publication(3, restore=[2], lifetime=None, **head)
    add_line(event="resume", date=day(0), serials=[["3", "3"]], **head)
    on(0, "publish")
    assert "restored" not in json.loads(Path(PUBLIC).read_text())["ext"]
    newest = Path(PUBLIC).rename("newest.json")
    on(0, "publish", expect=1, says="publications that are not signed")
    newest.rename(PUBLIC)
    assert renew(30) == ["ana.1.key"] and inspect(PUBLIC)["lifetime"] == 60
    assert admitted(30, "bo.key") == []


def test_an_unsigned_entry_does_not_bring_a_leaver_back_by_a_roster():
    on(0, "revoke", "bo")
    add_key(4, "bo", attributes=[["flag", "old"]])
    roster = write("roster", "name,attributes\nbo,staff\ndi,staff\n")
    on(0, "keygen", "--roster", roster, "-o", "keys", says="revoked by hand")
    assert [path.name for path in Path("keys").iterdir()] == ["di.key"]


@pytest.mark.parametrize("event", ["stop", "renew"])
def test_an_unsigned_line_does_not_stand_in_for_the_authoritys_own(event):
    planted = len(lines())
    if event == "stop":
        add_line(event="stop", date=day(0), serials=[["2", "2"]])
        on(0, "revoke", "--at-expiry", "bo")
    else:
        add_line(event="renew", date=day(30), expires=day(90), serials=[["1", "4A=="]])
        renew(30)
    set_lines(lines()[:planted] + lines()[planted + 1 :])
    verify()
    bo = listing()[2]
    assert (bo["stopped"], bo["expires"]) == (
        (True, day(60)) if event == "stop" else (False, day(90))
    )


def test_adopting_shows_the_lines_and_then_signs_them():
    add_key(4, "di\x1b[2J")
    number, before = len(lines()) - 1, snapshot("corp")
    shown = on(0, "list", "--adopt", "--dry-run", says="would sign 2 lines").stdout.decode()
    assert shown.startswith(f'line {number}: {{"event": "issue"') and "\x1b" not in shown
    assert snapshot("corp") == before
    *adopted, result = objects("list", "-a", "corp", "--adopt")
    assert [one["line"] for one in adopted] == [number, number + 1] and result["adopted"] == 2
    verify()
    assert renew(30) == [*ALL, "di_[2J.4.key"]
    before = snapshot("corp")
    on(30, "list", "--adopt", says="signed already")
    assert snapshot("corp") == before
    set_lines([line.replace('"staff"]], "issued', '"admin"]], "issued') for line in lines()])
    verify(expect=4, says=f"line {number}: is not signed")


def test_adopting_an_undo_lets_nobody_in():
    on(0, "revoke", "bo"), on(0, "publish")
    add_publication(3, restore=[2])
    on(0, "list", "--adopt"), verify()
    Path(PUBLIC).unlink()
    on(0, "publish", "--force")
    assert admitted(0, "ana.key", "bo.key") == ["ana.key"]


def test_lost_lines_are_given_up_only_when_asked_and_hold_back_retirement():
    backup = lines()
    renew(30), on(31, "revoke", "bo")
    set_lines(backup)
    for options in [[], ["--force"], ["--dry-run"]]:
        on(32, "list", "--adopt", *options, expect=4, says="--allow-missing")
    assert lines() == backup
    on(32, "list", "--adopt", "--allow-missing", says="gave up"), verify()
    # The ledger has lost the renewal of Bo's key, which lasts until day 90.
    assert renew(70) == ["ana.1.key", "cy.3.key"] and having("retired") == []
    assert admitted(70, "day30/ana.1.key", "day30/bo.2.key") == ["day30/ana.1.key"]
    on(93, "publish")
    assert having("retired") == [2]


def test_joined_ledgers_of_two_issuers_verify():
    shutil.copytree("corp", "second")
    keygen("di", "staff", "--serial", "1000", authority="second")
    keygen("ed", "staff", authority="corp")
    join("second")
    verify()
    assert renew(30, "--strict") == [*ALL, "di.1000.key", "ed.4.key"]


def test_as_of():
    on(5, "keygen", "-n", "di", "-o", "di.key", "staff")
    on(10, "revoke", "bo"), on(12, "revoke", "--undo", "bo"), on(20, "revoke", "bo")
    on(25, "revoke", "--at-expiry", "cy"), renew(30), on(61, "publish")

    def states(days):
        table = on(99, "list", "--as-of", day(days), says="cannot know").stdout.decode()
        return [row.split()[4] for row in table.splitlines()[1:]]

    assert states(-1) == [] and states(4) == ["valid"] * 3 and states(9) == ["valid"] * 4
    assert [states(days)[1] for days in (10, 11, 12, 19, 20, 61)] == [
        *["revoked"] * 2,
        *["valid"] * 2,
        "revoked",
        "revoked,retired",
    ]
    assert [states(days)[2] for days in (24, 25, 61)] == [
        "valid",
        "valid,stopped",
        "expired,stopped",
    ]
    assert [listing(99, "--as-of", day(n))[1]["expires"] for n in (29, 30)] == [day(60), day(90)]
    assert [listing(99, "--as-of", day(n))[2]["revoked_on"] for n in (9, 11, 99)] == [
        None,
        day(10),
        day(20),
    ]
    on(0, "list", "--as-of", "03/04/2027", expect=2, says="2027-03-01")
    on(0, "list", "--as-of", "soon", expect=2, says="give a date")


def test_the_modes_of_list_do_not_mix():
    for arguments in [["--verify", "--adopt"], ["--verify", "--as-of", "today"], ["--force"]]:
        cpabe("list", "-a", "corp", *arguments, expect=2)
