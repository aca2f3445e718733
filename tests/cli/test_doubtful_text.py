"""Policies and attributes that are valid, or nearly so, but do not say what was meant."""

from pathlib import Path

import pytest

from cli.harness import PUBLIC, cpabe, encrypt, keygen, objects, opens, write


@pytest.mark.parametrize(
    "argument",
    [
        "red|green",
        "red,green",
        "red and green",
        "ou:legal title:clerk",
        "clerk level = 4",
        "dept = legal or audit",
        "DEPT::LAW",
    ],
)
def test_an_argument_that_would_be_one_useless_attribute(argument):
    keygen("bo", argument, "--strict", expect=2)
    assert not Path("bo.key").exists()
    keygen("bo", argument, says="warning")


def test_quotes_or_a_declaration_say_that_it_is_meant():
    meant = ['"red and green"', '"pay grade" = 4', 'ou = "a b:c"']
    keygen("bo", "--strict", *meant, "night shift", "R&D", "dept = Research and Development")
    cpabe("declare", "-a", "acme", "pay grade = *", "red and green")
    keygen("bo", "--strict", "pay grade = 4", "red and green")


@pytest.mark.parametrize(
    ("policy", "flag", "advice"),
    [
        ("dept: legal or audit", "audit", "'dept in (legal, audit)'"),
        ("dept = Research and Development", "development", '"Research and Development"'),
        ("x or dept = sales & marketing", "marketing", '"sales & marketing"'),
    ],
)
def test_a_flag_after_a_value_gets_a_warning_unless_it_is_declared(policy, flag, advice):
    encrypt(policy, "-o", "out", "--strict", expect=2, says=advice)
    assert not Path("out").exists()
    cpabe("declare", "-a", "acme", "dept = *", "x", flag)
    encrypt(policy, "-o", "out", "--strict")
    cpabe("policy", policy, "-P", PUBLIC, "--strict")


@pytest.mark.parametrize(
    "policy",
    [
        "audit or dept = legal",
        "dept = 'legal' or audit",
        "dept = legal or 'audit'",
        "(dept = legal) or audit",
        "dept = legal or (audit)",
        "dept = legal && audit",
        "level = 4 and audit",
        "2 of (dept = legal, audit)",
        "dept = legal and level >= 3 or audit",
    ],
)
def test_a_flag_that_is_plainly_one_gets_none(policy):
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
    cpabe("policy", theirs, "--strict", expect=2, says=ours)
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
