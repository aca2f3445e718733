"""Negation, from the declaration to the denial. Ana's key is from before the declaration."""

import json
import shutil
from pathlib import Path

import pytest

from cli.harness import (
    MASTER,
    PUBLIC,
    cpabe,
    day,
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
from cli.key_files import edited

POLICY = "staff and not contractor and site != oslo"
NEGATABLE = ["contractor", "site = bergen", "site = oslo"]


def admin(command, *arguments, days=0, **options):
    return cpabe(command, "-a", "acme", *arguments, faults={"days": days}, **options)


@pytest.fixture(autouse=True)
def declared(acme):
    admin("declare", "--negatable", *NEGATABLE)


def roster(*rows, options=(), folder="keys", **others):
    write("roster.csv", "\n".join(["name,attributes", *rows, ""]))
    shutil.rmtree(folder, ignore_errors=True)
    admin("keygen", "--roster", "roster.csv", "-o", folder, *options, **others)
    return sorted(path.stem for path in Path(folder).glob("*"))


def having(field):
    return [int(key["serial"]) for key in objects("list", "-a", "acme") if key[field]]


def test_each_denial_says_why():
    path = sealed(POLICY)
    assert opens(keygen("bo", "staff", "site = bergen"), path) and opens(MASTER, path)
    for attributes, reason in [
        (["site = bergen", "contractor"], "needs not contractor; the key has contractor"),
        (["site = oslo"], "needs site != oslo; the key has site = oslo"),
        (["site = bergen", "site = oslo"], "the key has site = oslo"),
        ([], "the key has no site"),
    ]:
        cpabe("keygen", "-a", "acme", "-fo", "x.key", "staff", *attributes)
        decrypt("-c", path, key="x.key", expect=3, says=reason)
    decrypt("-c", sealed("not contractor"), expect=3, says="older than the declaration")
    assert [key["name"] for key in objects("list", "-a", "acme", "--can-open", sealed(POLICY))] == [
        "bo"
    ]


def test_only_what_uses_it_is_of_version_2():
    keygen("bo", "staff"), keygen("cy", "contractor")
    files = [PUBLIC, "acme/ledger.jsonl", "bo.key", sealed(POLICY, name="negating")]
    assert {inspect(path)["format"] for path in files} == {2}
    assert {inspect(path)["format"] for path in [MASTER, "cy.key", sealed("staff")]} == {1}
    assert inspect(PUBLIC)["negatable"] == NEGATABLE and inspect("bo.key")["lacks"] == [
        "contractor"
    ]
    assert inspect("negating.cpabe")["stanzas"][0]["rows"] == 3
    older = reheaded(Path("negating.cpabe"), lambda header: header.update(cpabe=1))
    decrypt("-c", older, key=MASTER, expect=4, says="version")
    admin("declare", "--negatable", "--remove", "contractor", "site")
    assert inspect(PUBLIC)["format"] == 1


@pytest.mark.parametrize("closed", [False, True])
def test_a_misspelling_is_refused_in_a_key_and_in_a_policy(closed):
    if closed:
        admin("declare", "guest")
    for wrong in ["site = olso", "site", "contracter", "contractor = yes"]:
        keygen("bo", wrong, expect=2, says="is not declared")
        encrypt(f"not {wrong}", "-c", expect=2, says="is not declared")
    assert roster("bo,site=olso", expect=2, says="row 2") == []
    encrypt("not staff", "-c", expect=2, says="has not declared 'staff' negatable")
    keygen("bo", "other", expect=2 * closed)
    admin("declare", "site = paris")
    assert inspect(keygen("cy", "site = paris"))["lacks"] == NEGATABLE
    keygen("di", "other", expect=2 * closed)


def test_a_negatable_name_takes_exact_values():
    for arguments, complaint in [
        (["site = *"], "cannot be negatable and take any value"),
        (["site"], "both as a flag and with values"),
        (["--negatable", "staf"], "did you mean 'staff'"),
        (["--negatable", "--remove", "staff"], "is not a negatable name"),
    ]:
        admin("declare", *arguments, expect=2, says=complaint)
    admin("declare", "guest")  # which takes in `level = *`
    admin("declare", "--negatable", "level", expect=2, says="name each of its values")
    admin("declare", "--negatable", "level = 4", "level = 5", "dept")
    assert "level = *" not in inspect(PUBLIC)["declared"]
    keygen("bo", "level = 5", "dept = legal"), keygen("cy", "level = 6", expect=2)
    assert opens("bo.key", sealed("not level = 4 and level > 4 and level != 4"))
    assert not opens("bo.key", sealed("dept != legal"))


def test_an_old_misspelling_earns_no_negative_part():
    keygen("bo", "staff", "intren"), keygen("cy", "office = paris"), keygen("di", "office = pairs")
    admin("declare", "--negatable", "--strict", "intern = x", expect=2, says="'intren' is spelled")
    admin("declare", "--negatable", "office", expect=2, says="pass the other's")
    keygen("eve", "intern")
    admin("declare", "--negatable", "intern", says="will not pass the negation")
    admin("declare", "guest")  # which takes in what the keys hold
    keygen("fay", "intren", expect=2, says="did you mean 'intern'")
    admin("declare", "--negatable", "office = paris", says="'office = pairs' is no longer declared")
    admin("renew", "-o", "renewed", "--plain")
    for policy, expected in [("not intern", ["ana", "cy", "di"]), ("office != paris", [])]:
        readers = objects("list", "-a", "acme", "--can-open", sealed(policy))
        assert [key["name"] for key in readers] == expected


def test_declare_counts_the_keys_that_need_a_new_part():
    keygen("bo", "intern"), keygen("cy", "staff"), keygen("di", "staff")
    admin("revoke", "di")
    (result,) = objects("declare", "-a", "acme", "--negatable", "intern", says="3 existing keys")
    assert (result["keys_without_parts"], result["will_pass"]) == (3, {"not intern": 2})


def test_bb1_has_no_negation():
    cpabe("setup", "--scheme", "bb1", "ibe")
    cpabe("declare", "-a", "ibe", "--negatable", "a", expect=2, says="has no negation")
    cpabe("encrypt", "-P", "ibe/public.json", "-p", "not a", "-c", expect=2)


def test_a_delegate_gets_a_negative_part_only_by_asking():
    keygen("bo", "staff", "site = bergen"), keygen("cy", "staff", "contractor", "site = bergen")
    path = sealed(POLICY)

    def delegate(parent, *arguments, **options):
        cpabe("delegate", "-k", parent, "-fo", "less.key", "staff", *arguments, **options)
        return "less.key"

    assert opens(delegate("bo.key", "--not", "contractor", "--not", "site"), path)
    assert not opens(delegate("bo.key", "--not", "site = oslo"), path)
    assert not opens(delegate("cy.key", "--not", "site = oslo"), path)
    delegate("cy.key", "--not", "contractor", expect=2, says="the key has contractor")
    shutil.copy("less.key", "first.key")
    delegate("first.key", "--not", "contractor", expect=2, says="only the parts that it has")


def test_an_edited_key_is_caught():
    keygen("bo", "staff", "contractor", "site = bergen")
    assert inspect("bo.key")["lacks"] == ["site = oslo"]
    edited("bo.key", "bo.key", lacks=[["flag", "contractor"]])
    decrypt("-c", sealed("staff and not contractor"), key="bo.key", expect=4)
    cpabe("inspect", "bo.key", expect=4, says="not a valid key")


def test_gaining_an_attribute_revokes_the_keys_that_deny_it():
    shutil.copy(keygen("bo", "staff"), "old.key")
    keygen("BO", "contractor", expect=2, says="key 2 of the same person would still open")
    # The parts are still out there when the declaration is gone.
    admin("declare", "--negatable", "--remove", "contractor")
    keygen("bo", "contractor", expect=2, says="--replace")
    admin("declare", "--negatable", "contractor")
    keygen("bo", "--replace", "staff", "contractor")
    path = sealed("staff and not contractor")
    assert not opens("old.key", path) and not opens("bo.key", path)
    for undone in [["bo"], ["--serial", "2"]]:
        admin("revoke", "--undo", *undone, expect=2, says="key 3 of the same person has")
    admin("revoke", "--serial", "3"), admin("revoke", "--undo", "--serial", "2")
    admin("revoke", "--undo", "--serial", "3", expect=2, says="key 2 would open")
    assert opens("old.key", sealed("staff and not contractor"))


def test_a_second_key_has_no_part_for_what_the_first_holds():
    keygen("bo", "contractor", "site = oslo", "site = bergen")
    keygen("bo", "staff", "site = bergen", says="will not open what needs 'not contractor'")
    assert "lacks" not in inspect("bo.key")
    assert opens(keygen("bo", "--replace", "staff", "site = bergen"), sealed(POLICY))


def test_a_roster_mends_old_keys_without_revoking_them():
    rows = ["bo,staff", "cy,staff;intern"]
    admin("revoke", "ana")
    assert roster(*rows, folder="old") == ["bo", "cy"]
    admin("declare", "--negatable", "intern")
    assert roster(*rows, options=["--sync"]) == ["bo"]
    assert opens("keys/bo.key", sealed("not intern")) and opens("old/bo.key", sealed("staff"))
    assert roster(*rows, options=["--sync", "--strict"]) == []
    assert (having("revoked"), having("superseded")) == ([1], [2])


@pytest.mark.parametrize("how", [[], ["--at-expiry"]])
def test_a_roster_revokes_at_once_what_a_row_contradicts(how):
    admin("revoke", "ana"), admin("publish", "--lifetime", "30")
    roster("bo,staff", "cy,staff;contractor", folder="old")
    rows = ["bo,staff;contractor", "cy,staff"]
    assert roster(*rows, expect=1, says="would revoke 2 of 2 keys") == []
    assert roster(*rows, options=["--sync", "--allow-mass-revocation", *how]) == ["bo", "cy"]
    path = sealed("staff and not contractor")
    assert not opens("old/bo.key", path) and not opens("keys/bo.key", path)
    # A key that is left to expire still says that Cy is a contractor.
    assert opens("keys/cy.key", path) == (not how)


@pytest.mark.parametrize("end", [[], ["--expires", day(20)]])
def test_renewal_mends_a_key_under_its_serial(end):
    admin("revoke", "ana"), admin("publish", "--lifetime", "30")
    request = cpabe("request").stdout.decode().strip()
    keygen("bo", "--to", request, "staff", *end)
    admin("renew", "-o", "renewed")
    admin("declare", "--negatable", "intern")
    admin("renew", "-o", "renewed", says="renewed 1 key")
    admin("renew", "-o", "renewed", says="renewed 0 keys")
    cpabe("import", "renewed/bo.2.key")
    assert cpabe("decrypt", "-c", sealed("staff and not intern")).stdout == b"secret"
    assert objects("list", "-a", "acme")[1]["lacks"] == ["contractor", "intern"]
    keygen("bo", "intern", expect=2, says="key 2 of the same person")
    admin("list", "--verify")


def test_dropping_a_negation_is_widening():
    path = sealed(POLICY)
    rewrap = ["rewrap", "-k", MASTER, "-P", PUBLIC, "--strict", path]
    cpabe(
        *rewrap, "-p", "staff and not contractor and site = bergen", expect=1, says="perhaps widen"
    )
    cpabe(*rewrap, "-p", f"{POLICY} and site != bergen")
    cpabe(*rewrap, "--rekey")
    assert inspect(path)["stanzas"][0]["policy"] == f"{POLICY} and site != bergen"


def test_policy_tries_attributes_as_a_new_key_would_hold_them():
    for public in [[], ["-P", PUBLIC]]:
        trial = ["policy", POLICY, *public, "--has", "staff"]
        cpabe(*trial, "--has", "site = bergen")
        cpabe(*trial, "--has", "site = bergen", "--has", "contractor", expect=3)
        assert objects(*trial, expect=3)[0]["missing"] == ["site != oslo"]
    keygen("bo", "staff", "site = bergen")
    cpabe("policy", POLICY, "-k", "bo.key")
    cpabe("policy", POLICY, "-k", "bo.key", "--has", "contractor", expect=3)


def test_an_unsigned_stop_earns_no_negative_part():
    admin("publish", "--lifetime", "30")
    admin("keygen", "-n", "bo", "-o", "first.key", "contractor")
    admin("keygen", "-n", "bo", "-o", "second.key", "staff")
    stop = {"event": "stop", "date": day(0), "serials": [["2", "2"]]}
    with open("acme/ledger.jsonl", "a") as ledger:
        print(json.dumps(stop), file=ledger)
    admin("renew", "-o", "renewed", "--plain", "--serial", "3", days=40)
    assert not opens("renewed/bo.3.key", sealed("not contractor", faults={"days": 40}))


def test_an_unsigned_stop_allows_no_undo_that_contradicts():
    admin("publish", "--lifetime", "30")
    admin("keygen", "-n", "bo", "-o", "first.key", "contractor"), admin("revoke", "bo")
    admin("publish", "--lifetime", "2")
    admin("keygen", "-n", "bo", "-o", "second.key", "staff")
    stop = {"event": "stop", "date": day(0), "serials": [["3", "3"]]}
    with open("acme/ledger.jsonl", "a") as ledger:
        print(json.dumps(stop), file=ledger)
    admin("revoke", "--undo", "--serial", "2", days=10, expect=2, says="key 3 would open")


def rebuilt_declarations(edit):
    ledger = Path("acme/ledger.jsonl")
    ledger.write_text("".join(edit(ledger.read_text().splitlines(True))))
    Path(PUBLIC).unlink(), admin("publish", "--force")
    return inspect(PUBLIC)["declared"]


def test_an_unsigned_line_declares_nothing():
    def planted(lines):
        event = json.loads(lines[-1].replace("typo", "planted"))
        del event["ext"]
        return [*lines, json.dumps(event | {"revision": "99"}) + "\n"]

    admin("declare", "typo")
    ledger = Path("acme/ledger.jsonl")
    ledger.write_text("".join(planted(ledger.read_text().splitlines(True))))
    before = Path(PUBLIC).read_bytes()
    admin("publish", "--force", expect=1, says="publications that are not signed")
    assert Path(PUBLIC).read_bytes() == before
    Path(PUBLIC).unlink()
    admin("publish", expect=1, says="publications that are not signed")
    assert not Path(PUBLIC).exists()


def test_swapping_signed_lines_brings_no_declaration_back():
    admin("declare", "typo"), admin("declare", "--remove", "typo")
    declared = rebuilt_declarations(lambda lines: [*lines[:-2], lines[-1], lines[-2]])
    assert "contractor" in declared and "typo" not in declared
