"""The scheme joint: policies that need one person's keys from several authorities."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    PUBLIC,
    cpabe,
    day,
    environment,
    inspect,
    keygen,
    need_curve,
    objects,
    policies_of,
    reheaded,
    write,
)
from cli.key_files import edited
from machines import NATIVE, curves_of

POLICY = "hospital::doctor and uni::(researcher and year >= 2)"
BOTH = ["-P", "h/public.json", "-P", "u/public.json"]
MASTERS = ["h/master.json", "u/master.json"]
ANA, BO = ["ana.h", "ana.u"], ["bo.h", "bo.u"]


def create(folder, label, *options, **others):
    cpabe("setup", "--scheme", "joint", "--label", label, *options, folder, **others)


def issue(person, authority, *arguments, **options):
    path = f"{person}.{authority}"
    whose = ["-n", person, "--person", f"{person}@example.org"]
    cpabe("keygen", "-a", authority, *whose, "-fo", path, *arguments, **options)
    return path


def federate(*options):
    create("h", "hospital", *options), create("u", "uni", *options)
    for person in ["ana", "bo"]:
        issue(person, "h", "doctor"), issue(person, "u", "researcher", "year = 3")


@pytest.fixture
def both(acme):
    federate()


def sealed(policy=POLICY, *arguments, public=BOTH, **options):
    Path("file.cpabe").unlink(missing_ok=True)
    cpabe("encrypt", *public, "-p", policy, "-o", "file.cpabe", *arguments, stdin=b"x", **options)
    return Path("file.cpabe")


def with_keys(command, keys, *arguments, **options):
    return cpabe(command, *(word for key in keys for word in ("-k", key)), *arguments, **options)


def opens(keys, path):
    result = with_keys("decrypt", keys, "-c", path, expect=None)
    assert (result.returncode, result.stdout) in [(0, b"x"), (3, b"")], result.message
    return result.returncode == 0


@pytest.mark.parametrize("curve", curves_of(NATIVE))
def test_one_person_needs_both_keys(curve):
    federate("--curve", curve, "--insecure")
    path = sealed(POLICY, "--insecure")
    assert inspect(path)["format"] == 2 and policies_of(path) == [POLICY]
    for keys in [ANA, BO[::-1], ["bo.h", "ana.key", *ANA], MASTERS, [MASTERS[0], "bo.u"]]:
        assert opens(keys, path)
    for keys, reason in [
        (["ana.h", "bo.u"], "the two keys are different people's"),
        (["ana.h"], "needs a key from uni too"),
        (MASTERS[1:], "needs a key from hospital too"),
        (["ana.h", issue("ana", "u", "researcher", "year = 1")], "for uni, needs year >= 2"),
        (["ana.key"], "another authority"),
    ]:
        with_keys("decrypt", keys, "-c", path, expect=3, says=reason)


def test_a_label_and_a_person_go_with_the_scheme(both):
    cpabe("setup", "--scheme", "joint", "x", expect=2, says="--label")
    cpabe("setup", "--label", "a", "x", expect=2, says="--scheme joint")
    for label in ["", "two words", "and", "1st", "h\u00f4pital"]:
        create("x", label, expect=2)
    assert not Path("x").exists()
    keygen("cy", "doctor", authority="h", expect=2, says="--person")
    keygen("cy", "--person", "cy", "staff", expect=2, says="only the scheme joint")
    keygen("cy", "--person", "NULL", "doctor", authority="h", expect=2, says="in place of an id")
    keygen("cy", "--person", " ", "doctor", authority="h", expect=2, says="1 to 200 bytes")
    anas = ["--person", "ANA@example.org", "x"]
    keygen("cy", *anas, authority="h", expect=2, says="is that of 'ana'")
    keygen("cy", *anas, "--same-person", authority="h")
    facts = inspect("cy.key")
    assert (facts["person"], facts["label"], facts["format"]) == ("ana@example.org", "hospital", 2)
    assert objects("list", "-a", "h")[0]["person"] == "ana@example.org"
    cpabe("revoke", "-a", "h", "ana", says="serial 3 has the same person's id")


def test_each_authority_reads_its_own_conditions(both):
    create("c", "Clinic", "--case-sensitive")
    cpabe("keygen", "-a", "c", "--person", "Ana@Example.org", "-o", "ana.c", "Nurse")
    public = [*BOTH[:2], "-P", "c/public.json"]
    assert opens(["ana.h", "ana.c"], sealed("HOSPITAL::Doctor and clinic::Nurse", public=public))
    assert not opens(
        ["ana.h", "ana.c"], sealed("hospital::doctor and clinic::nurse", public=public)
    )
    cpabe("declare", "-a", "u", "--negatable", "guest")
    sealed("not hospital::guest and uni::researcher", expect=2, says="h/public.json")
    path = sealed("hospital::doctor and not uni::guest")
    assert not opens(ANA, path) and opens(["ana.h", issue("ana", "u", "researcher")], path)
    # One id under two names is one person.
    keygen("other", "--person", "ana@example.org", "guest", authority="u", expect=2, says="gain")


def test_what_cannot_be_meant_is_refused(both):
    create("twin", "uni")
    sealed(public=[*BOTH, "-P", "twin/public.json"], expect=2, says="so has another authority")
    sealed(public=BOTH[:2], expect=2, says="none of the public keys has the label 'uni'")
    sealed("hospital:doctor and uni:dean", expect=2, says="write 'hospital::'")
    cpabe("policy", "hospital::doctor and uni::dean", expect=2, says="give that public key")
    sealed("hospital::doctor and researcher", expect=2, says="some do not")
    sealed(public=["-P", PUBLIC], expect=2, says="no public key of the scheme joint")
    sealed(POLICY, "--strict", public=[*BOTH, "-P", PUBLIC], expect=2, says="does not name")
    assert not Path("file.cpabe").exists()


def test_a_stanza_is_on_one_curve(both):
    need_curve("bn254")
    create("w", "weak", "--curve", "bn254")
    public = [*BOTH[:2], "-P", "w/public.json"]
    sealed("hospital::a and weak::b", public=public, expect=2, says="is on the curve")
    assert opens(["ana.h"], sealed("hospital::doctor or weak::b", public=public))


def test_alternatives_and_other_authorities(both):
    path = sealed("2 of (hospital::doctor, hospital::chief, uni::researcher)")
    assert sorted(policies_of(path)) == [
        "hospital::(doctor and chief)",
        "hospital::(doctor or chief) and uni::researcher",
    ]
    assert opens(BO, path) and opens([issue("cy", "h", "doctor", "chief")], path)
    assert not opens(["bo.h"], path)
    assert opens(["bo.h"], sealed("hospital::doctor or uni::doctor")) and sorted(
        policies_of(path)
    ) == [
        "hospital::doctor",
        "uni::doctor",
    ]
    path.unlink()
    path = sealed(POLICY, "-p", POLICY, "-p", "staff", "--strict", public=[*BOTH, "-P", PUBLIC])
    assert policies_of(path) == ["staff", POLICY] and opens(["ana.key"], path) and opens(BO, path)


def test_each_clause_has_its_own_revocations_and_date(both):
    path = sealed()
    cpabe("revoke", "-a", "h", "ana"), issue("bo", "u", "researcher", "year=3", "--expires", day(1))
    with_keys("rewrap", MASTERS[:1], *BOTH, path, expect=3, says="needs a key from uni too")
    with_keys("rewrap", BO, *BOTH[:2], "--force", path, expect=2, says="public key of 'uni' too")
    with_keys("rewrap", MASTERS, *BOTH, "--rekey", path)
    clauses = {one["label"]: one for one in inspect(path)["stanzas"][0]["clauses"]}
    assert (clauses["hospital"]["revoked"], clauses["hospital"]["date"]) == ([["1", "1"]], None)
    assert (clauses["uni"]["revoked"], clauses["uni"]["date"]) == ([], day(0))
    with_keys("decrypt", ANA, "-c", path, expect=3, says="for hospital, the key (serial 1) is")
    assert opens(BO, path) and not opens(BO, sealed(faults={"days": 2}))
    listed = objects("list", "-a", "h", "--can-open", path, says="the same person's key from uni")
    assert [key["name"] for key in listed] == ["bo"]
    assert (
        b"doctor  (with a key from uni)" in cpabe("list", "-a", "h", "-r", "--can-open", ".").stdout
    )


def test_dropping_a_clause_is_widening_and_adding_one_is_not(both):
    path = sealed("hospital::doctor", public=BOTH[:2])
    with_keys("rewrap", ANA, *BOTH, "--strict", "-p", POLICY, path)
    for wider in ["hospital::doctor", "doctor"]:
        arguments = [*BOTH[:2], "--strict", "-p", wider, path]
        with_keys("rewrap", ANA, *arguments, expect=1, says=f"widen its policy, from '{POLICY}'")
    with_keys("rewrap", ANA, *BOTH, "-P", PUBLIC, path, expect=2, says="several policies")
    narrower = f"{POLICY} and uni::dean"
    for only, expected in [("doctor", POLICY), ("hospital::doctor", POLICY), (POLICY, None)]:
        with_keys("rewrap", ANA, *BOTH, "--from", only, "-p", narrower, path)
        assert policies_of(path) == [
            expected or "hospital::doctor and uni::(researcher and year >= 2 and dean)"
        ]


def test_rules_edit_and_status(both, monkeypatch):
    cpabe("import", *ANA)
    rules = 'public_key = ["../h/public.json", "../u/public.json"]\n[[rule]]\npath = "*"\n'
    write("tree/.cpabe.toml", f'{rules}policy = "{POLICY}"\n')
    write("tree/note", "x")
    monkeypatch.chdir("tree")
    cpabe("encrypt", "-ufr", "--strict", "--rm", "."), cpabe("status")
    cpabe("edit", "note.cpabe", env={"VISUAL": "sed -i s/x/y/"})
    assert cpabe("decrypt", "-c", "note.cpabe").stdout == b"y" and policies_of("note.cpabe") == [
        POLICY
    ]
    assert objects("policy", "--path", "note")[0]["policy"] == POLICY
    cpabe("revoke", "-a", "../u", "bo")
    assert objects("status", expect=1)[0]["problems"] == ["lags-revocation"]
    cpabe("rewrap", "-r", "."), cpabe("status")
    write(".cpabe.toml", f'{rules}policy = "hospital::doctor"\n')
    assert objects("status", expect=1)[0]["problems"] == ["policy-differs"]
    cpabe("rewrap", "-r", ".", expect=1, says="perhaps widen")
    cpabe("rewrap", "-r", "--allow-wider", ".")
    assert policies_of("note.cpabe") == ["hospital::doctor"]


def test_edit_never_keeps_one_clause_alone(both):
    path = sealed()
    editor = {"VISUAL": "sed -i s/x/y/"}
    with_keys("edit", ANA, *BOTH[:2], path, env=editor, expect=2, says="public key of 'uni' too")
    assert opens(ANA, path) and not opens(["ana.h"], path)


def test_rosters_renewal_and_delegation_keep_the_person(both):
    def roster(*rows, column=("--person-column", "id"), **options):
        write("staff.csv", "\n".join(["name,id,attributes", *rows, ""]))
        cpabe("keygen", "-a", "h", "--roster", "staff.csv", "-o", "keys", *column, **options)

    roster("cy,c,doctor", column=(), expect=2, says="--person-column")
    roster("cy,,doctor", expect=2, says="needs one person's id")
    roster("cy,1.2E+15,doctor", expect=2, says="spreadsheet")
    roster("cy,c,doctor", "di,C,doctor", expect=2, says="the same id as row 2")
    roster("cy,typo,doctor"), roster("cy,CY@example.org,doctor", says="1 changed")
    roster("cy,cy@example.org,doctor", says="1 unchanged")
    cpabe("renew", "-a", "h", "-o", "renewed", "--plain")
    cpabe(
        "delegate",
        "-k",
        issue("cy", "u", "researcher", "year = 2", "x"),
        "-o",
        "less",
        "researcher",
        "year",
    )
    for key in ["keys/cy.key", max(Path("renewed").glob("cy.*"))]:
        assert opens([key, "less"], sealed())


def test_an_edited_person_or_header_opens_nothing(both):
    path = sealed()
    edited("bo.u", "bo.u", person="ana@example.org")
    with_keys("decrypt", ["ana.h", "bo.u"], "-c", path, expect=4, says="does not verify")
    assert opens(["ana.h", "bo.u", "ana.u"], path)

    def stanza(change):
        return lambda header: change(header["stanzas"][0])

    def relabel(one):
        first, second = one["clauses"]
        first["label"], second["label"] = second["label"], first["label"]

    for edit in [
        stanza(lambda one: one["clauses"].pop()),
        stanza(lambda one: one["clauses"].clear()),
        stanza(lambda one: one["clauses"].reverse()),
        stanza(lambda one: one["clauses"][0].update(label="\x1b[31m")),
        stanza(lambda one: one["clauses"][0].update(label=one["clauses"][1]["label"])),
        stanza(relabel),
        lambda header: header.update(cpabe=1),
    ]:
        for keys in [ANA, MASTERS]:
            with_keys("decrypt", keys, "-c", reheaded(path, edit), expect=4)


def test_a_joint_file_can_be_signed_and_padded(both):
    keygen("cy", "--signing", "--person", "cy", "clerk", authority="h", expect=2)
    path = sealed(POLICY, "--pad", "--sign", keygen("cy", "--signing", "clerk", authority="h"))
    with_keys("rewrap", ANA, *BOTH, "--rekey", path)
    demand = [*BOTH, "--strict", "-c", path, "--signed-by"]
    assert with_keys("decrypt", BO, *demand, "clerk").stdout == b"x"
    with_keys("decrypt", BO, *demand, "hospital::clerk", expect=2, says="cannot name authorities")
    with_keys("decrypt", BO, *demand, "not guest", expect=2, says="cannot have a negation")
    with_keys("rewrap", ANA, *BOTH[:2], "--allow-wider", "-p", "hospital::doctor", path)
    assert with_keys("decrypt", BO, *demand, "clerk", expect=1).stdout == b""


def test_salvage_takes_every_master_key(both):
    data = bytearray(sealed().read_bytes())
    row = data.index(b"\x1a\n") + 2 + 96
    data[row : row + 20] = bytes(20)
    path = write("damaged.cpabe", bytes(data))
    for keys, found in [(MASTERS, b"x"), (MASTERS[:1], b""), ([MASTERS[0], "ana.u"], b"")]:
        assert with_keys("decrypt", keys, "-c", "--salvage", path, expect=4).stdout == found


def test_policy_explains_each_clause(both):
    explain = ["policy", *BOTH, POLICY]
    (facts,) = objects(*explain, "--matrix")
    assert facts["header_bytes"] == inspect(sealed())["header_bytes"]
    assert sum(len(one["matrix"]) for one in facts["stanzas"][0]["clauses"]) == facts["rows"] == 8
    cpabe(*explain, "-k", "ana.h", "-k", "ana.u")
    (facts,) = objects(*explain, "-k", "ana.h", "-k", "bo.u", expect=3)
    assert "different people's" in facts["reason"]
    cpabe(*explain, "-k", "ana.u", "--has", "hospital::doctor")
    cpabe(*explain, "--has", "hospital::doctor", "--has", "uni::researcher", expect=3)
    cpabe(*explain, "--has", "doctor", expect=2, says="label")


@pytest.mark.skipif(not shutil.which("age"), reason="age is not installed")
def test_age_takes_one_authority_at_a_time(both):
    cpabe("age-recipient", *BOTH, "-p", POLICY, expect=2, says="needs several at once")
    cpabe("declare", "-a", "h", "--negatable", "guest")
    policy = "hospital::(doctor and not guest) or uni::dean"
    write("recipients", cpabe("age-recipient", *BOTH, "-p", policy).stdout)

    def age(*arguments, given):
        return subprocess.run(
            ["age", *arguments], input=given, env=environment(), capture_output=True
        )

    file = age("-R", "recipients", given=b"x").stdout
    assert file.count(b"-> cpabe 2\n") == 2
    for key, expected in [
        (issue("cy", "h", "doctor"), b"x"),
        ("ana.h", b""),
        (issue("di", "u", "dean"), b"x"),
    ]:
        cpabe("age-identity", "-k", os.path.abspath(key), "-fo", "identity")
        assert age("-d", "-i", "identity", given=file).stdout == expected


@pytest.mark.parametrize("how", [[], ["--at-expiry"]])
def test_a_roster_takes_no_leaver_back_under_another_spelling(tmp_path, monkeypatch, how):
    monkeypatch.chdir(tmp_path)
    create("h", "hospital", "--lifetime", "30")
    issue("di", "h", "doctor"), cpabe("revoke", "-a", "h", *how, "di")
    write("staff.csv", "name,id,attributes\nDi Dahl,di@example.org,doctor\n")
    roster = ["--roster", "staff.csv", "--person-column", "id", "-o", "keys"]
    cpabe("keygen", "-a", "h", *roster, says="gets no key from a roster")
    assert os.listdir("keys") == []


def test_replacing_notices_a_wrong_name_or_id(both):
    replace = ["keygen", "-a", "h", "--replace", "-o", "new.key", "doctor"]
    cpabe(*replace, "-n", "Bo Berg", "--person", "bo@example.org", expect=2, says="is that of 'bo'")
    cpabe(*replace, "-n", "bo", "--person", "b@example.org", expect=2, says="has another id")


@pytest.mark.parametrize("policies", [["doctor"], ["hospital::doctor", "uni::researcher"]])
def test_either_authority_does_not_suffice_by_a_slip(both, policies):
    options = [f"--policy={policy}" for policy in policies]
    cpabe("encrypt", *BOTH, *options, expect=2, says="alone would open the file")
    cpabe("encrypt", *BOTH, "-p", "hospital::doctor or uni::researcher", "--strict")


def test_checking_a_policy_refuses_that_slip_too(both):
    cpabe("policy", *BOTH, "doctor", expect=2, says="alone would open the file")
    cpabe("policy", *BOTH, "--strict", "hospital::doctor or uni::researcher")


def test_a_policy_for_each_may_say_or_beside_an_ordinary_authority(both):
    cpabe("setup", "plain")
    either = "--policy=hospital::doctor or uni::researcher"
    cpabe("encrypt", *BOTH, "-P", "plain/public.json", either, expect=2, says="one policy for each")
    cpabe("encrypt", *BOTH, "-P", "plain/public.json", either, either, "-p", "staff", "--strict")


def test_a_doubt_is_settled_by_the_declaration_of_its_own_authority(both):
    policy = "hospital::doctor and uni::(dept = law or dean)"
    cpabe("declare", "-a", "h", "dean")
    cpabe("encrypt", *BOTH, "-p", policy, expect=2, says="may be a flag of its own")
    cpabe("declare", "-a", "u", "dean", "dept = law")
    cpabe("encrypt", *BOTH, "-p", policy, "--strict")


def test_either_authority_does_not_suffice_by_a_slip_in_the_rules(both):
    rules = 'public_key = ["h/public.json", "u/public.json"]\n[[rule]]\npath = "note"\n'
    write("note", "x"), write(".cpabe.toml", f'{rules}policy = "doctor"\n')
    result = cpabe("encrypt", "note", expect=2, says="alone would open the file")
    assert ".cpabe.toml" in result.message and not os.path.exists("note.cpabe")
    for policy in ["hospital::doctor", "hospital::doctor or uni::researcher"]:
        write(".cpabe.toml", f'{rules}policy = "{policy}"\n')
        cpabe("encrypt", "--strict", "-c", "note")


def test_the_shares_of_both_authorities_open_a_file(both):
    for folder in "hu":
        cpabe("split", "-a", folder, "--threshold", "2", "--shares", "2", "-o", f"{folder}s")
    shares = [f"--share={folder}s/share-{n}.json" for n in (1, 2) for folder in "hu"]
    file = cpabe("encrypt", *BOTH, "-p", POLICY, stdin=b"secret").stdout
    assert cpabe("decrypt", *shares, stdin=file).stdout == b"secret"
    cpabe("decrypt", *shares[:3], stdin=file, expect=4, says="us/share-1.json: is a share of")
