"""Policies and attributes that are valid, or nearly so, but do not say what was meant."""

import json
import re
from pathlib import Path

import pytest

from cli.harness import (
    PUBLIC,
    cpabe,
    encrypt,
    inspect,
    keygen,
    objects,
    opens,
    policies_of,
    sealed,
    snapshot,
    write,
)


def offered(result, meaning):
    """What the hint says to write for that meaning."""
    return re.search(f"{meaning}, write '(.*?)'(;|$)", result.message, re.MULTILINE)[1]


@pytest.mark.parametrize(
    ("argument", "stored"),
    [
        ("red|green", '"red|green"'),
        ("oslo, contractor", '"oslo, contractor"'),
        ("red and green", '"red and green"'),
        ("ou:legal title:clerk", 'ou = "legal title:clerk"'),
        ("clerk level = 4", '"clerk level" = 4'),
        ("dept = legal or audit", 'dept = "legal or audit"'),
        ("dept = legal,audit", 'dept = "legal,audit"'),
        ('"pay grade" = a;b', '"pay grade" = "a;b"'),
        ("DEPT::LAW", 'dept = ":law"'),
        ("level = 4.0", 'level = "4.0"'),
        ("level = -1", 'level = "-1"'),
        ("hired = 1-Mar-27", 'hired = "1-mar-27"'),
        ("dept = #N/A", 'dept = "#n/a"'),
        ("System.Object[]", '"system.object[]"'),
    ],
)
def test_a_doubtful_argument_gets_no_key_until_it_is_quoted(argument, stored):
    before = snapshot()
    refusal = cpabe("keygen", "-a", "acme", "-o", "bo.key", "staff", argument, expect=2)
    assert snapshot() == before
    cpabe("policy", "staff", "--has", argument, expect=2)
    assert offered(refusal, "(?:as it is|for one attribute)") == stored
    assert inspect(keygen("bo", "--strict", stored))["attributes"] == [stored]
    assert opens("bo.key", sealed(stored, "--strict"))
    cpabe("delegate", "-k", "bo.key", "-o", "less.key", "--strict", argument)
    cpabe("declare", "-a", "acme", argument)
    assert inspect(keygen("cy", "--strict", argument))["attributes"] == [stored]


def test_the_hint_for_a_fraction_of_zero_gives_a_number():
    refusal = cpabe("keygen", "-a", "acme", "-o", "bo.key", "level = 4.0", expect=2)
    assert opens(keygen("bo", offered(refusal, "for the number")), sealed("level >= 3"))


def test_ordinary_arguments_are_taken_silently():
    ordinary = ["night shift", "R&D", "dept = Research and Development", "host = 10.0.0.1"]
    keygen(
        "bo", "--strict", *ordinary, "v = text(3.5)", '"a = b,c"', "\uff2c\uff45\uff47\uff41\uff4c"
    )
    assert opens("bo.key", sealed("legal and host = 10.0.0.1", "--strict"))
    cpabe("declare", "-a", "acme", "pay grade = *")
    keygen("cy", "--strict", "pay grade = 4")
    keygen("di", "pay grade = 4.5", expect=2, says="is text")


@pytest.mark.parametrize(
    ("policy", "meanings"),
    [
        ("dept: legal or audit", {"several values": ["dept = audit"], "a flag": ["audit"]}),
        ("dept = legal|audit", {"several values": ["dept = audit"], "a flag": ["audit"]}),
        ("dept = R&D", {"one value": ["dept = R&D"], "a flag": ["dept = r", "d"]}),
        ("dept = a & b", {"one value": ["dept = a & b"], "a flag": ["dept = a", "b"]}),
        (
            "dept = Research and Development",
            {
                "one value": ["dept = research and development"],
                "a flag": ["dept = research", "development"],
            },
        ),
        ("level = 2-5", {"a range": ["level = 3"], "as it is": ['level = "2-5"']}),
        ("level = 2..5", {"a range": ["level = 3"], "as it is": ['level = "2..5"']}),
        ("level = 4.0", {"the number": ["level = 4"], "as it is": ['level = "4.0"']}),
    ],
)
def test_a_doubtful_policy_is_refused_with_a_spelling_for_each_meaning(policy, meanings):
    refusal = encrypt(policy, "-o", "out", expect=2)
    assert not Path("out").exists()
    cpabe("policy", policy, expect=2)
    keys = {meaning: keygen(f"k{n}", *meanings[meaning]) for n, meaning in enumerate(meanings)}
    for n, meaning in enumerate(meanings):
        file = sealed(offered(refusal, meaning), "--strict", name=f"f{n}")
        assert [one for one, key in keys.items() if opens(key, file)] == [meaning]
        assert policies_of(sealed(*policies_of(file), name=f"again{n}")) == policies_of(file)


def test_a_declaration_settles_a_doubt_and_a_stored_policy_is_in_none():
    policy = "dept = legal or audit or v = 3.5"
    cpabe("declare", "-a", "acme", "audit", "v = *")
    encrypt(policy, expect=2, says="'3.5' is text")
    cpabe("declare", "-a", "acme", "v = 3.5")
    file = sealed(policy, "--strict")
    cpabe("policy", policy, "-P", PUBLIC, "--strict")
    cpabe("declare", "-a", "acme", "--remove", *inspect(PUBLIC)["declared"])
    cpabe("revoke", "-a", "acme", Path(keygen("bo", "x")).stem)
    cpabe("rewrap", "-k", "ana.key", "-P", PUBLIC, "--strict", "--from", *policies_of(file), file)
    assert inspect(file)["stanzas"][0]["revoked"] == [["2", "2"]]


@pytest.mark.parametrize(
    "items", ["legal, finance, Legal", "'legal', x, 'legal'", "a|b, x, (a or b)"]
)
def test_a_repeat_in_a_threshold_is_refused(items):
    encrypt(f"2 of ({items})", expect=2, says="again( )")
    encrypt(f"1 of ({items})", "--strict")


def test_a_repeat_that_is_marked_counts_twice():
    file = sealed("2 of (boss, again(boss), legal, again)", "--strict")
    assert policies_of(file) == ["2 of (boss, again(boss), legal, again)"]
    assert opens(keygen("bo", "boss"), file) and not opens(keygen("cy", "legal"), file)


def test_a_doubt_is_refused_wherever_a_policy_is_read():
    policy, file = "2 of (staff, x, Staff)", sealed("staff")
    refused = {"expect": 2, "says": "is repeated"}
    write("note", "x")
    cpabe("rewrap", "-k", "ana.key", "-P", PUBLIC, "-p", policy, file, **refused)
    cpabe("decrypt", "-k", "ana.key", "-P", PUBLIC, "--signed-by", policy, "-c", file, **refused)
    cpabe("age-recipient", "-P", PUBLIC, "-p", policy, **refused)
    cpabe(PUBLIC, "note", policy, program="cpabe-enc", expect=1, says="is repeated")
    record = json.dumps({"text": "x", "policy": policy}).encode()
    cpabe("encrypt", "--records", "-P", PUBLIC, stdin=record, **refused)
    write(".cpabe.toml", f'public_key = "{PUBLIC}"\n[[rule]]\npath = "note"\npolicy = "{policy}"\n')
    assert ".cpabe.toml" in cpabe("encrypt", "note", **refused).message
    assert not Path("note.cpabe").exists()


@pytest.mark.parametrize(
    "policy",
    [
        "lang = C # and manager",
        "ward = ICU #B and doctor",
        "ward = ICU # 2 and doctor",
        "staff # two lines that were joined and manager",
        "staff # lawyers and level >= 3\n",
        "ward = ICU\n#B and doctor",
        "ward = ICU\n  #2 and doctor",
    ],
)
def test_a_comment_that_reads_as_more_policy_is_refused(policy):
    assert encrypt(policy, expect=2, says="a line of its own").stdout == b""


@pytest.mark.parametrize(
    "policy",
    [
        "# Who may read this\nstaff # everyone on the payroll\n",
        "staff # clerks and lawyers\n",
        "staff\n# and manager",
        "staff\n#or guest",
    ],
)
def test_prose_and_a_line_that_is_commented_out_are_comments(policy):
    assert policies_of(sealed(policy, "--strict")) == ["staff"]


def test_misspelt_values_are_not_made_negatable():
    for name, value in [("bo", "contractor"), ("cy", "contracter"), ("di", "employee")]:
        keygen(name, f"type = {value}")
    declare = ["declare", "-a", "acme", "--negatable"]
    cpabe(*declare, "type", expect=2, says="cpabe declare --negatable 'type = VALUE'")
    assert inspect(PUBLIC)["negatable"] == []
    cpabe(*declare, "type = contractor", "type = employee")
    cpabe("renew", "-a", "acme", "--plain", "-o", "new", expect=None)
    readers = objects("list", "-a", "acme", "--can-open", sealed("type != contractor"))
    assert [key["name"] for key in readers] == ["di"]


def test_a_name_is_not_made_negatable_beside_a_declared_misspelling():
    keygen("bo", "intern"), keygen("cy", "intren")
    declare = ["declare", "-a", "acme"]
    cpabe(*declare, "guest")  # which takes in what the keys hold
    cpabe(*declare, "--negatable", "intern", expect=2, says="cpabe declare --remove 'intren'")
    cpabe(*declare, "--remove", "intren")
    cpabe(*declare, "--negatable", "intern")
    keygen("di", "intren", expect=2)
    cpabe(*declare, "intren")
    assert opens(keygen("di", "intren"), sealed("not intern"))


@pytest.mark.parametrize(
    "policy",
    [
        "audit or dept = legal",
        "dept = 'legal' or audit",
        "dept = legal or 'audit'",
        "(dept = legal) or audit",
        "dept = legal or (audit)",
        "dept = legal && audit",
        "dept = legal and manager",
        "Dept = Legal AND Manager",
        "dept=legal&level>3",
        "level = 4 and audit",
        "2 of (dept = legal, audit)",
        "dept = legal and level >= 3 or audit",
    ],
)
def test_a_flag_that_is_plainly_one_is_in_no_doubt(policy):
    cpabe("policy", policy, "--strict")


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("A::B && C::D", "a = b and c = d"),
        ("floor in (2-5)", "floor in 2..5"),
        ("floor in (2 - 5)", "floor in 2..5"),
        ("day = June 3-9, 2027", "day in 2027-06-03..2027-06-09"),
        ("day = 3-9 June 2027", "day in 2027-06-03..2027-06-09"),
        ("red green blue 2of3", "2 of (red, green, blue)"),
        ("a b 2of2 c 1of2", "1 of (2 of (a, b), c)"),
        ("2of(a, b, c)", "2 of (a, b, c)"),
        ("role in {nurse, doctor}", "role = nurse or role = doctor"),
    ],
)
def test_another_tools_policy_gets_a_hint_with_our_spelling(theirs, ours):
    cpabe("policy", theirs, expect=2, says=ours)
    assert objects("policy", ours, "--strict")[0]["policy"] == ours


@pytest.mark.parametrize("start", ["", "\n", "\ufeff", "# who\n"])
def test_a_policy_file_may_begin_like_an_ssh_key(start):
    file = write("policy", start + "ssh-admins or x\n")
    assert objects("policy", "--policy-file", file)[0]["policy"] == "ssh-admins or x"


def test_an_ssh_key_is_no_policy():
    file = write("policy", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 bo\n")
    assert "AAAA" not in cpabe("policy", "--policy-file", file, expect=2).message


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1251", "\u043e\u0442\u0434\u0435\u043b"), ("gbk", "\u6cd5\u52a1"), ("utf-16be", "legal")],
)
def test_a_policy_file_in_another_encoding(encoding, word):
    options = ["--policy-file", write("policy", f"dept = {word}\n".encode(encoding))]
    cpabe("encrypt", "-P", PUBLIC, *options, "-o", "out", expect=2, says="--encoding")
    cpabe("encrypt", "-P", PUBLIC, *options, "-o", "out", "--encoding", encoding)
    assert opens(keygen("bo", f"dept = {word}"), "out")
    assert objects("policy", *options, "--encoding", encoding)[0]["policy"] == f"dept = {word}"
    encrypt("x", "--encoding", encoding, expect=2, says="goes with --policy-file")


@pytest.mark.parametrize("encoding", ["utf-16le", "utf-16be"])
def test_wide_text_without_a_mark_is_neither_shown_nor_made_a_passphrase(encoding):
    key = write("wide.key", Path("ana.key").read_text().encode(encoding))
    assert "kind" not in cpabe("policy", "--policy-file", key, expect=2, says="zero byte").message
    phrase = write("phrase", "correct horse battery".encode(encoding))
    cpabe("setup", "other", "--new-passphrase-file", phrase, expect=2, says="zero byte")
