"""Each file of a tree gets the access of its rule, and a pull cannot widen it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.harness import SAVED_AS, cpabe, elsewhere, inspect, objects, opens, snapshot, write
from cli.team import (
    ADMIN,
    BY_HAND,
    RULES,
    contents,
    enter_tree,
    planted,
    policy_of,
    problems,
    publish,
    revoke,
    rules,
    secret,
    update,
)


@pytest.fixture(autouse=True)
def tree(acme, monkeypatch):
    enter_tree(monkeypatch)
    for name in ["a.txt", "legal/b.txt", "legal/c.tmp", "d.tmp", ".git/config"]:
        write(name, name)


def encrypted(directory="."):
    return sorted(path for path in snapshot(directory) if path.endswith(".cpabe"))


def other_authority():
    cpabe("setup", "../other", env=elsewhere())
    shutil.move("../other/master.json", "../other.master")
    return inspect("../other/public.json")["fingerprint"]


def test_each_file_gets_its_rule():
    update(says="encrypted 3 files")
    assert encrypted() == ["a.txt.cpabe", "legal/b.txt.cpabe", "legal/c.tmp.cpabe"]
    assert policy_of("a.txt.cpabe") == "staff" and not inspect("a.txt.cpabe")["armored"]
    assert inspect("legal/b.txt.cpabe")["armored"]
    assert opens("../bo.key", "a.txt.cpabe") and not opens("../bo.key", "legal/b.txt.cpabe")
    update(says="encrypted 0 files; 3 up to date")


def test_the_rules_are_sought_upwards(monkeypatch):
    monkeypatch.chdir("legal")
    cpabe("encrypt", "b.txt")
    assert policy_of("b.txt.cpabe") == "staff and dept = legal"


def test_with_a_key_and_a_policy_the_rules_choose_nothing():
    cpabe("encrypt", *BY_HAND, "-p", "staff and dept = legal and x", "-r", "--rm", ".")
    assert encrypted() == ["a.txt.cpabe", "d.tmp.cpabe", "legal/b.txt.cpabe", "legal/c.tmp.cpabe"]
    assert not inspect("legal/b.txt.cpabe")["armored"]


def test_the_command_line_may_give_one_half():
    cpabe("encrypt", "-p", "staff and boss", "a.txt")
    assert policy_of("a.txt.cpabe") == "staff and boss"
    cpabe("revoke", "-a", ADMIN, "bo")
    cpabe("encrypt", "-P", f"{ADMIN}/public.json", "legal/b.txt", says="lacks revocations")
    assert inspect("legal/b.txt.cpabe")["stanzas"][0]["revoked"] == [["2", "2"]]
    other_authority()
    cpabe("encrypt", "-P", "../other/public.json", "-f", "a.txt", expect=2, says="do not name")


PATHS = [
    "a",
    "a.env",
    "x/a.env",
    "x/y/a.env",
    "x.env/z",
    "prod/k",
    "x/prod/k",
    "prod",
    "x/y/z",
    ".env",
    "é/k",
    "[a]",
    "ab",
]
PATTERNS = [
    "*",
    "*.env",
    "/*.env",
    "prod/",
    "prod",
    "/prod",
    "prod/*",
    "x/*.env",
    "x/**/a.env",
    "**/prod/k",
    "x/**",
    "**/y",
    "?.env",
    "[a-b]",
    "[!x]b",
    "x/y",
    "x/*/",
    "*.env/",
    "é/",
    "\\[a\\]",
    "a**",
]


def test_patterns_match_as_in_git():
    subprocess.run(["git", "init", "-q", "../oracle"], check=True)
    for pattern in PATTERNS:
        write("../oracle/.gitignore", pattern + "\n")
        ignored = subprocess.run(
            ["git", "-C", "../oracle", "-c", "core.quotePath=false", "check-ignore", *PATHS],
            capture_output=True,
            text=True,
        ).stdout.split()
        rules(f"[[rule]]\npath = '{pattern}'\nskip = true")
        ours = [p for p in PATHS if cpabe("policy", "--path", p, expect=None).returncode == 0]
        assert ours == ignored != [], pattern


def test_a_name_matches_in_either_normal_form():
    rules('[[rule]]\npath = "caf\u00e9/"\npolicy = "x"\n' + RULES)
    cpabe("encrypt", write("cafe\u0301/menu", ""))
    assert policy_of("cafe\u0301/menu.cpabe") == "x"


def rule(path, rest='policy = "staff"'):
    return f"[[rule]]\npath = '{path}'\n{rest}\n"


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        (rule("a", 'polcy = "x"'), 5, "did you mean policy"),
        ("colour = 1\n" + rule("a"), 3, "no setting 'colour'"),
        (rule("a") + 'output_dir = "v"', 6, "above the first rule"),
        (rule("a", ""), 3, "needs a policy"),
        (rule("a", 'skip = true\npolicy = "x"'), 3, "only a path"),
        (rule("a", 'skip = "true"'), 5, "without quotes"),
        (rule("a", "policy = staff"), 5, "not valid TOML"),
        (rule("a", "policy = \u00f8konomi"), 5, "not valid TOML"),
        ("n\u00f8kkel = 1\n" + rule("a"), 3, "not valid TOML"),
        (rule("a", "policy = \u201cstaff\u201d"), 5, "curly"),
        (rule("a", 'policy = "staff and"'), 5, "staff and"),
        (rule("a", 'policy = ["x", "y"]'), 5, "one for each public key"),
        (rule("a", 'policy = "x"\ncompress = 40'), 6, "level from 1 to 19"),
        ('[rule]\npath = "a"', 3, "double brackets"),
        ('[[rule]]\npolicy = "x"', 3, "no path"),
        ("[!", 3, "not valid TOML"),
        ('fingerprint = "abc"\n' + rule("a"), 3, "not a fingerprint"),
        (rule("!a"), 4, "begins with '!'"),
        (rule("legal\\notes"), 4, "backslash"),
        (rule("legal\\*"), 4, "backslash"),
        (rule("*.{env,pem}"), 4, "several patterns"),
        (rule("../a"), 4, "'..'"),
        (rule(""), 4, "names nothing"),
        (rule("[a"), 4, "never closed"),
    ],
)
def test_an_error_names_its_line(body, line, message):
    rules(body)
    assert f".cpabe.toml, line {line}" in update(expect=2, says=message).message
    assert encrypted() == []


@pytest.mark.parametrize(
    ("first", "second", "hidden"),
    [
        ("*", "a", "a"),
        ("**", "x/", "x/y/a.env"),
        ("x/", "x/y/*.env", "x/y/a.env"),
        ("*.env", "prod/db*.env", "prod/db.env"),
        ("x", "x/", "x/y/a.env"),
    ],
)
def test_a_rule_that_never_applies_names_both_lines(first, second, hidden):
    write(hidden, "")
    rules(rule(first) + rule(second, 'policy = "boss"'))
    message = update(expect=2, says="never applies").message
    assert ".cpabe.toml, line 6" in message and "rule on line 3" in message
    assert not os.path.exists(f"{hidden}.cpabe")


@pytest.mark.parametrize(
    ("first", "second"),
    [("x/", "x"), ("/x", "x"), ("x/*.env", "*.env"), ("a*a", "a"), ("x/a", "x/**/a"), ("?", "*")],
)
def test_a_rule_that_can_apply_is_not_called_hidden(first, second):
    rules(rule(first) + rule(second))
    assert "never applies" not in cpabe("policy", "--path", "x", expect=None).message


def test_hostile_rules_are_refused():
    rules("a" + ".a" * 400_000 + " = 1")
    update(expect=2, says="dots")
    result = cpabe("status", "--rules", "../ana.key", expect=2, says="not a file of rules")
    assert "secret" not in result.message


@pytest.mark.parametrize("form", SAVED_AS)
def test_rules_read_however_they_were_saved(form):
    write(".cpabe.toml", SAVED_AS[form](rules().read_text()))
    update(says="encrypted 3 files")
    assert policy_of("legal/b.txt.cpabe") == "staff and dept = legal"


def test_a_file_without_a_rule_fails_alone():
    rules(rule("legal/"))
    update(expect=2, says="a.txt: no rule of .cpabe.toml matches it")
    assert encrypted() == ["legal/b.txt.cpabe", "legal/c.tmp.cpabe"]
    rules()
    cpabe("encrypt", "d.tmp", expect=2, says="says to skip it")
    cpabe("encrypt", write("../outside", ""), expect=2, says="lies outside")


def test_rules_that_others_could_write_are_refused():
    os.chmod(".cpabe.toml", 0o666)
    update(expect=1, says="can be written by all")
    if os.geteuid() == 0:
        os.chmod(".cpabe.toml", 0o644), os.chown(".cpabe.toml", 1234, 1234)
        update(expect=1, says="belongs to another user")
    cpabe("encrypt", "--rules", ".cpabe.toml", "a.txt")


def test_a_swapped_authority_is_refused_until_it_is_confirmed():
    update(says="first use")
    fingerprint = other_authority()
    shutil.copy("../other/public.json", "public.json")
    write("new", "secret")
    cpabe("encrypt", *BY_HAND, "-p", "staff", "-c", "new", expect=4, says="another authority")
    for command in [["encrypt", "new"], ["status"], ["rewrap", "-fr", "--allow-wider", "."]]:
        cpabe(*command, expect=4, says="not those that you have used here before")
    cpabe("encrypt", "new", "--fingerprint", "0" * 64, expect=4)
    cpabe("encrypt", "new", "--fingerprint", fingerprint, "--dry-run")
    cpabe("encrypt", "new", expect=4)
    cpabe("status", "--fingerprint", fingerprint, expect=1)
    cpabe("encrypt", "new")


@pytest.mark.parametrize("used_first", [".", "legal"])
def test_rules_that_a_pull_adds_or_moves_are_no_first_use(monkeypatch, used_first):
    other_authority()
    top, body = Path.cwd(), rule("*")
    os.remove(".cpabe.toml")
    monkeypatch.chdir("legal")
    ours = write(top / used_first / ".cpabe.toml", f'public_key = "{top}/public.json"\n{body}')
    cpabe("encrypt", "b.txt")
    ours.unlink()
    planted = top / ("legal" if used_first == "." else ".") / ".cpabe.toml"
    write(planted, f'public_key = "{top}/../other/public.json"\n{body}')
    cpabe("encrypt", write("new", ""), expect=4, says="not those that you have used")


def test_the_rules_may_pin_their_public_key():
    rules(top=f'fingerprint = "{inspect("public.json")["fingerprint"][:32]}"')
    update()
    rules(top=f'fingerprint = ["{"0" * 64}"]')
    update(expect=4, says="does not list the fingerprint")


def test_a_rolled_back_public_key_lets_nobody_back_in():
    old = Path("public.json").read_bytes()
    revoke("bo")
    update()
    write("public.json", old)
    cpabe("encrypt", write("new", ""), says="lacks revocations")
    assert not opens("../bo.key", "new.cpabe") and problems() == {}
    assert problems("a.txt", env=elsewhere()) == {"a.txt.cpabe": ["revokes-more"]}


def test_without_a_home_each_use_is_quiet():
    homeless = {"HOME": "", "XDG_STATE_HOME": ""}
    update(env=homeless | {"CPABE_STRICT": "1"})
    assert problems(env=homeless) == {}


@pytest.mark.parametrize(
    "command", ["encrypt -ufr .", "encrypt -fr .", "rewrap -r .", "rewrap -fr ."]
)
def test_rules_never_widen_a_file_or_let_a_revoked_key_in(command):
    old = Path("public.json").read_bytes()
    revoke("bo")
    update()
    before = Path("legal/b.txt.cpabe").read_bytes()
    rules(RULES.replace("staff and dept = legal", "staff"))
    cpabe(*command.split(), expect=1, says="perhaps widen its policy")
    assert Path("legal/b.txt.cpabe").read_bytes() == before
    cpabe(*command.split(), "--allow-wider")
    assert policy_of("legal/b.txt.cpabe") == "staff"
    write("public.json", old)
    cpabe(*command.split(), "--allow-wider", env=elsewhere(), expect=1, says="revoked keys back in")
    assert not opens("../bo.key", "a.txt.cpabe")


def test_forgetting_one_of_two_authorities_leaves_the_other_pinned():
    other = other_authority()
    both = 'public_key = ["public.json", "../other/public.json"]\n'
    write(".cpabe.toml", both + rule("*"))
    cpabe("encrypt", "a.txt")
    before = snapshot(os.environ["XDG_STATE_HOME"])
    cpabe("forget", "--dry-run", other)
    assert snapshot(os.environ["XDG_STATE_HOME"]) == before
    cpabe("forget", other)
    cpabe("setup", "../third", env=elsewhere())
    shutil.copy("../third/public.json", "third.json")
    write(".cpabe.toml", 'public_key = "third.json"\n' + rule("*"))
    cpabe("encrypt", write("new", ""), expect=4, says="not those that you have used")


def test_an_authority_is_dropped_only_when_that_is_allowed():
    fingerprints = ["--fingerprint", other_authority()]
    ours = ["--fingerprint", inspect("public.json")["fingerprint"]]
    both = 'public_key = ["public.json", "../other/public.json"]\n'
    write(".cpabe.toml", both + rule("*", 'policy = ["staff", "guest"]'))
    cpabe("encrypt", "a.txt", *ours, *fingerprints)
    assert policy_of("a.txt.cpabe") == "staff | guest"
    rules()
    cpabe("encrypt", "-f", "--allow-wider", "a.txt", *ours, expect=1, says="would drop")
    assert problems("a.txt") == {"a.txt.cpabe": ["authority-differs"]}
    cpabe("rewrap", "-f", "a.txt.cpabe", expect=1, says="would drop")
    cpabe("rewrap", "--allow-drop", "a.txt.cpabe")
    assert policy_of("a.txt.cpabe") == "staff"


@pytest.mark.parametrize("vault", ["vault", "../vault"])
def test_an_output_directory(vault, monkeypatch):
    rules(RULES.replace('"legal/"', '"/legal/"'), top=f'output_dir = "{vault}"')
    update()
    update(says="3 up to date")
    assert encrypted(vault) == [
        f"{vault}/{n}.cpabe" for n in ["a.txt", "legal/b.txt", "legal/c.tmp"]
    ]
    os.remove("legal/c.tmp")
    revoke("bo")
    assert len(problems()) == 3 and len(problems("legal")) == 2
    cpabe("rewrap", "-r", "legal", says="rewrapped 2 files")
    cpabe("rewrap", "-r", ".", says="rewrapped 1 file; 2 up to date")
    assert problems() == {} and policy_of(f"{vault}/legal/b.txt.cpabe") == "staff and dept = legal"
    write(f"{vault}/legal/b.txt", "put there by hand")
    assert problems() == {f"{vault}/legal/b.txt": ["plaintext-in-output-dir"]}
    os.remove(f"{vault}/legal/b.txt")
    update(says="encrypted 0 files")
    monkeypatch.chdir("legal")
    cpabe("encrypt", write("new", ""))
    assert os.path.exists(f"../{vault}/legal/new.cpabe")


def test_a_link_cannot_give_a_file_another_rule():
    os.symlink("legal/b.txt", "open"), os.symlink("legal", "wide")
    cpabe("encrypt", "open", expect=2, says="get different rules")
    cpabe("encrypt", "-r", "wide", expect=2, says="get different rules")
    assert encrypted() == []


def test_policy_says_which_rule_a_path_gets():
    shown = cpabe("policy", "--path", "legal/not/yet", "-k", "../bo.key", expect=3).stdout.decode()
    assert "rule on line 3 of .cpabe.toml (legal/)" in shown and "staff and dept = legal" in shown
    (facts,) = objects("policy", "--path", "x.cpabe")
    assert (facts["rule_line"], facts["policy"], facts["encrypted"]) == (12, "staff", "x.cpabe")
    assert objects("policy", "--path", "d.tmp")[0]["skip"]


def test_status_names_each_problem_and_needs_no_key(home):
    for name in ["edited", "lagging", "cut", "planted", "newer", "fine"]:
        write(name, name * 100)
    revoke("bo")
    update()
    cpabe("keygen", "-a", ADMIN, "-n", "cy", "-o", "../cy.key", "staff")
    revoke("cy")
    cpabe("rewrap", *(set(encrypted()) - {"lagging.cpabe"}))
    write("edited", "other"), write("new", ""), write("junk.cpabe", "in the clear")
    write("cut.cpabe", Path("cut.cpabe").read_bytes()[:-5])
    os.remove("planted"), planted("planted", "", "-p", "staff or guest")
    cpabe("encrypt", write("../theirs", "theirs"), *BY_HAND, "-p", "staff", "-fo", "newer.cpabe")
    shutil.rmtree(home / ".config")
    assert problems() == {
        "edited.cpabe": ["outdated"],
        "lagging.cpabe": ["lags-revocation"],
        "cut.cpabe": ["unreadable"],
        "junk.cpabe": ["unreadable"],
        "planted.cpabe": ["policy-differs"],
        "newer.cpabe": ["encrypted-is-newer"],
        "new": ["not-encrypted"],
    }
    assert problems("fine", "fine.cpabe", "legal", ".cpabe.toml", "d.tmp") == {}
    assert problems("edited.cpabe") == problems("edited") == {"edited.cpabe": ["outdated"]}
    assert problems("missing") == {"missing": ["unreadable"]}
    shown = cpabe("status", expect=1).stdout.decode()
    assert "  file: staff or guest\n  rule: staff\n" in shown


def test_status_minds_expiry_but_not_the_passing_of_days():
    update()
    cpabe("keygen", "-a", ADMIN, "-o", "../cy.key", "--expires", "2190-01-01", "staff")
    publish()
    assert problems("a.txt") == {"a.txt.cpabe": ["lags-expiry"]}
    cpabe("rewrap", "-r", ".")
    assert problems(faults={"days": 30}) == {}


def test_a_file_that_is_moved_to_another_rule_is_noticed():
    os.rename(secret("x", "text"), "legal/x.cpabe")
    assert problems("legal/x.cpabe") == {"legal/x.cpabe": ["policy-differs"]}
    cpabe("rewrap", "-r", ".")
    assert not opens("../bo.key", "legal/x.cpabe") and contents("legal/x.cpabe") == "text"


def test_status_says_when_a_restored_key_is_still_shut_out():
    revoke("bo"), update(), revoke("--undo", "bo")
    assert problems("a.txt") == {"a.txt.cpabe": ["revokes-more"]}
    cpabe("rewrap", "-r", ".")
    assert problems() == {} and opens("../bo.key", "a.txt.cpabe")


@pytest.mark.parametrize("name", [".cpabe.toml", ".gitattributes"])
def test_storage_cannot_plant_rules_through_decrypt(name):
    rules(top='output_dir = "store"')
    planted(f"store/legal/{name}", "", "-p", "staff")
    cpabe("decrypt", "-ufr", ".", expect=1, says="would govern")
    assert not os.path.exists(f"legal/{name}")


def test_a_reader_of_part_of_a_tree():
    update()
    results = objects("decrypt", "-k", "../bo.key", "--test", "-r", "--skip-denied", ".")
    assert [result["result"] for result in results] == ["verified", "denied", "denied"]
    write("broken.cpabe", Path("a.txt.cpabe").read_bytes()[:-1])
    result = cpabe("decrypt", "-k", "../bo.key", "--test", "-r", "--skip-denied", ".", expect=4)
    assert "2 denied; 1 failed" in result.message and "access denied" not in result.message
    assert [facts["file"] for facts in objects("inspect", "-r", "legal", "public.json")] == [
        "legal/b.txt.cpabe",
        "legal/c.tmp.cpabe",
        "public.json",
    ]


def test_status_reports_missing_padding():
    write("note", "x"), update()
    rules('[[rule]]\npath = "*"\npolicy = "staff"\npad = true\n')
    assert problems()["note.cpabe"] == ["not-padded"]
    cpabe("encrypt", "-uf", "note")
    assert "note.cpabe" not in problems()
