"""Patterns are judged by the files, and rules apply wherever their files are."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.harness import cpabe, objects, opens, write
from cli.hints import follow
from cli.team import (
    ADMIN,
    BY_HAND,
    contents,
    enter_tree,
    policy_of,
    problems,
    revoke,
    rules,
    secret,
    update,
)

STRICT, WIDE = "staff and dept = legal", "staff"


@pytest.fixture(autouse=True)
def tree(acme, monkeypatch):
    enter_tree(monkeypatch)


def listed(*pairs, more="", top=""):
    """The first rule gets `more`."""
    bodies = [f"[[rule]]\npath = '{path}'\npolicy = '{policy}'\n" for path, policy in pairs]
    rules(bodies[0] + more + "\n" + "".join(bodies[1:]), top)


def strict_then_wide(pattern, **options):
    listed((pattern, STRICT), ("*", WIDE), **options)


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "pattern, name, says",
    [
        ("live/.*", "live/db", "not regular expressions"),
        ("pw.cpabe", "pw", "leave out .cpabe"),
        ("/Live/", "live/db", "spelling"),
    ],
)
def test_a_pattern_that_matches_nothing_stops_wider_files(pattern, name, says):
    strict_then_wide(pattern)
    write(name, "x")
    update(expect=2, says=says)
    os.remove(name)
    cpabe("edit", f"{name}.cpabe", env={"VISUAL": "echo x >"}, expect=2, says=says)
    cpabe("encrypt", "-o", f"{name}.cpabe", stdin=b"x", expect=2, says=says)
    assert list(Path().rglob("*.cpabe")) == []
    cpabe("status", says="matches nothing yet")


@pytest.mark.parametrize("proof", ["mkdir", "file", "encrypted", "index", "earlier", "optional"])
@pytest.mark.parametrize("pattern", ["/legal/", "legal/**"])
def test_what_proves_a_pattern(pattern, proof):
    strict_then_wide(pattern)
    os.rmdir("legal")
    write("menu", "x")
    refusal = update(expect=2, says="mkdir -p 'legal'")
    if proof == "mkdir":
        follow(refusal)
    elif proof == "optional":
        strict_then_wide(pattern, more="optional = true")
    elif proof in ("encrypted", "earlier"):
        secret("legal/a", "x")
    else:
        write("legal/a", "x")
    if proof == "index":
        git("init", "-q")
        git("add", "legal")
    if proof in ("index", "earlier"):
        shutil.rmtree("legal")
    update(env={"CPABE_STRICT": "1"})
    assert policy_of("menu.cpabe") == WIDE


def test_an_unproven_pattern_stops_nothing_stricter():
    listed(("/public/", WIDE), ("*", STRICT))
    write("a", "x")
    update()


@pytest.mark.parametrize("more", ["", "optional = true"])
@pytest.mark.parametrize("first", ["*.env", "*.env*", "l*/**", "[k-m]ive/"])
def test_a_hidden_pattern_is_an_error(first, more):
    hidden = f"[[rule]]\npath = 'live/*.env'\npolicy = '{STRICT}'\n{more}"
    rules(f"[[rule]]\npath = '{first}'\npolicy = '{WIDE}'\n{hidden}")
    write("live/db.env", "x")
    update(expect=2, says="'live/*.env' never applies")
    cpabe("status", expect=2, says="never applies")
    assert not Path("live/db.env.cpabe").exists()


def test_patterns_that_only_overlap_are_not_hidden():
    write("legal/a.txt", "x")
    listed(("/legal/", STRICT), ("*.txt", WIDE))
    update()
    listed(("/legal/", WIDE), ("*.txt", STRICT))
    cpabe("status", expect=2, says="optional = true")
    write("b.txt", "x")
    assert problems() == {"b.txt": ["not-encrypted"], "legal/a.txt.cpabe": ["policy-differs"]}


@pytest.mark.parametrize(
    "variables",
    [{"LC_ALL": "C"}, {"LC_ALL": "C.UTF-8", "POSIXLY_CORRECT": "1"}],
    ids=["C", "posix"],
)
def test_patterns_match_letters(variables):
    cases = {
        "[Üü]ber*": ("Übersicht", "Uber"),
        "r?sum?": ("re\u0301sume\u0301", "resum"),
        "[^_]*.key": ("db.key", "_db.key"),
        "[!a-я]": ("A", "ж"),
        "[[:upper:]][[:digit:]]": ("É1", "é1"),
        "*a*b": ("xaxab", "xaxba"),
        "[]x]\\?": ("]?", "]a"),
    }
    for pattern, names in cases.items():
        strict_then_wide(pattern)
        found = [objects("policy", "--path", name, env=variables)[0]["policy"] for name in names]
        assert found == [STRICT, WIDE], pattern


def test_a_backup_is_no_wider_than_its_original():
    strict_then_wide("prod.env")
    names = [
        "prod.env~",
        "prod.env.bak",
        "prod.env.orig",
        ".prod.env.swp",
        "#prod.env#",
        "prod.env.~2~",
        "prod.env.bak~",
    ]
    for name in ["prod.env", "menu~", *names]:
        write(name, "x")
    update()
    assert [policy_of(f"{name}.cpabe") for name in [*names, "menu~"]] == [STRICT] * len(names) + [
        WIDE
    ]
    listed(("*.bak", WIDE), ("prod.env", STRICT), ("*", WIDE))
    cpabe("encrypt", write("d/prod.env.bak", "x"), expect=1, says="may be wider")


def test_many_deep_patterns_are_read_quickly():
    listed(*[("**/a/" * 90 + f"x{i}", WIDE) for i in range(2000)])
    cpabe("status", "-q")


@pytest.mark.parametrize(
    "way",
    [
        ["-o", "legal/a.cpabe"],
        ["--output-dir", "legal"],
        ["-o", "legal/a.cpabe", "-p", WIDE],
        ["-o", "legal/a.cpabe", *BY_HAND, "-p", WIDE],
    ],
    ids=str,
)
def test_no_file_is_written_under_a_stricter_rule(way):
    cpabe("encrypt", write("a", "x"), *way, expect=1, says="--allow-wider")
    assert os.listdir("legal") == []
    cpabe("encrypt", "a", *way, "--allow-wider")


def test_rules_apply_from_outside_the_tree(monkeypatch):
    secret("legal/planted", "x", "-p", WIDE, "--allow-wider")
    write("legal/a", "x")
    monkeypatch.chdir("..")
    variable = {"CPABE_PUBLIC_KEY": "acme/public.json", "VISUAL": "echo new >>"}
    cpabe("edit", "tree/legal/planted.cpabe", env=variable, expect=1, says="may be wider")
    cpabe("encrypt", "tree/legal/a", env=variable)
    cpabe("rewrap", "-P", "acme", "-r", "tree")
    assert {policy_of(path) for path in Path("tree/legal").glob("*.cpabe")} == {STRICT}
    cpabe("status", "tree", says="2 files in order")


def test_rules_above_an_output_choose_nothing(monkeypatch):
    monkeypatch.chdir("..")
    cpabe("encrypt", "-o", "tree/a.cpabe", stdin=b"x", expect=2, says="no public key")
    cpabe("encrypt", "-o", "tree/a.cpabe", write("a", "x"), expect=2, says="no public key")


@pytest.mark.parametrize("directory", ["vault", "../bucket"])
def test_rules_planted_in_the_output_directory_are_ignored(directory):
    listed(("*", STRICT), top=f"output_dir = '{directory}'")
    write("sub/a", "x")
    cpabe("encrypt", "-r", "--rm", ".")
    write(
        f"{directory}/sub/.cpabe.toml",
        f"public_key = '{os.path.abspath('public.json')}'\n[[rule]]\npath = '*'\npolicy = '{WIDE}'",
    )
    revoke("bo")
    cpabe("rewrap", "-r", ".", "--allow-wider", says="rewrapped 1 file")
    assert policy_of(f"{directory}/sub/a.cpabe") == STRICT


def test_a_nested_tree_is_done_by_its_own_rules():
    listed(("*", STRICT))
    write("sub/.cpabe.toml", f"public_key = '../{ADMIN}'\n[[rule]]\npath = '*'\npolicy = '{WIDE}'")
    write("a", "x")
    write("sub/b", "x")
    update(env={"CPABE_STRICT": "1"})
    assert (policy_of("a.cpabe"), policy_of("sub/b.cpabe")) == (STRICT, WIDE)
    revoke("bo")
    assert set(problems()) == {"a.cpabe", "sub/b.cpabe"}
    cpabe("rewrap", "-r", ".")
    assert not opens("../bo.key", "sub/b.cpabe") and problems() == {}


def test_a_plaintext_with_an_encrypted_name_fails():
    listed(("*", WIDE))
    write("prod.env.cpabe", "TOKEN=1")
    update(expect=2, says="although its name says so")


@pytest.mark.parametrize("form", ["", "compress = true", "armor = true"])
def test_rewrap_pads_what_a_rule_pads(form):
    text = os.urandom(100_000).hex()
    listed(("*", WIDE), more=form)
    secret("a", text)
    listed(("*", WIDE), more=f"{form}\npad = true")
    assert problems() == {"a.cpabe": ["not-padded"]}
    cpabe("rewrap", "-r", ".")
    assert problems() == {} and contents("a.cpabe") == text


def test_status_and_rewrap_agree_on_a_reworded_rule():
    listed(("*", "staff or audit"))
    write("a", "x")
    update()
    listed(("*", "audit or staff"))
    assert problems() == {}
    update(says="1 up to date")
    cpabe("rewrap", "-r", ".", says="1 up to date")


def test_edit_does_not_start_empty_beside_a_plaintext():
    listed(("*", WIDE))
    write("app.env", "DB=only-copy\n")
    editor = {"VISUAL": "echo NEW=1 >>"}
    follow(cpabe("edit", "app.env.cpabe", env=editor, expect=1))
    cpabe("edit", "app.env.cpabe", env=editor)
    assert contents("app.env.cpabe") == "DB=only-copy\nNEW=1\n"
    write("app.env", "work that is nowhere else")
    assert "remove it" not in cpabe("edit", "app.env.cpabe", env=editor, says="compare").message


class TestPlaintextStaysOutOfWhatIsShared:
    NAMES = ("prod.env", "d/a b", "[x]*", "#1", "!x", "end ", "two\nlines")

    @pytest.fixture(autouse=True)
    def one_rule(self, tree):
        listed(("*", WIDE))

    @pytest.mark.parametrize("top", [".", ".."])
    def test_git_does_not_stage_it(self, top):
        git("init", "-q", top)
        write(f"{top}/.git/info/exclude", "no-newline")
        for name in self.NAMES:
            secret(name, "x")
        for _ in range(2):
            cpabe("decrypt", "-ufr", ".")
        git("add", "-A", ".")
        assert set(git("ls-files", "-z").split("\0")) == {
            "",
            ".cpabe.toml",
            "public.json",
            *(f"{name}.cpabe" for name in self.NAMES),
        }
        # Each is listed once, with a second line that spares a directory of that name.
        lines = Path(top, ".git/info/exclude").read_text().splitlines()
        assert len(lines) == 1 + 2 * len(self.NAMES)

    def test_a_tracked_one_is_refused(self):
        git("init", "-q")
        secret("prod.env", "secret")
        git("add", write("prod.env", "template"))
        follow(cpabe("decrypt", "-f", "prod.env.cpabe", expect=1, says="tracked by Git"))
        cpabe("decrypt", "-f", "prod.env.cpabe")

    @pytest.mark.parametrize("directory", ["vault", "../bucket"])
    def test_none_goes_into_the_output_directory(self, directory):
        listed(("*", WIDE), top=f"output_dir = '{directory}'")
        write("d/a", "x")
        cpabe("encrypt", "-r", "--rm", ".")
        cpabe(
            "decrypt",
            "-o",
            f"{directory}/a",
            f"{directory}/d/a.cpabe",
            expect=1,
            says="holds no plaintext",
        )
        cpabe("decrypt", "-ufr", ".")
        assert Path("d/a").read_text() == "x" and problems() == {}
        assert [path.name for path in Path(directory).rglob("*")] == ["d", "a.cpabe"]
