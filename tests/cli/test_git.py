"""Real Git shows and merges encrypted files, and never stores their plaintext."""

import os
import random
import subprocess
import zlib
from pathlib import Path

import pytest

from cli.harness import cpabe, elsewhere, environment, inspect, opens, snapshot, write
from cli.team import (
    ADMIN,
    RULES,
    contents,
    enter_tree,
    planted,
    policy_of,
    problems,
    revoke,
    rules,
    secret,
)

FILE = "legal/prod.env.cpabe"
LINES = "".join(f"HUSH_{name}=old\n" for name in "ABCDEFG")


def git(*arguments, expect=0, **variables):
    result = subprocess.run(
        ["git", *arguments],
        env=environment(**{"GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true", **variables}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert result.returncode == expect, result.stdout.decode()
    assert_no_plaintext_is_stored()
    return result.stdout.decode()


def assert_no_plaintext_is_stored():
    top = Path(os.environ["XDG_RUNTIME_DIR"]).parent
    for path, data in snapshot(top).items():
        is_object = "/.git/objects/" in path and data.startswith(b"x")
        assert b"HUSH_" not in (zlib.decompress(data) if is_object else data), path


@pytest.fixture(autouse=True)
def repository(acme, monkeypatch, tmp_path):
    (tmp_path / "run").mkdir()
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    enter_tree(monkeypatch)
    git("init", "-qb", "main")
    git("config", "--global", "user.name", "Ana")
    git("config", "--global", "user.email", "ana@example.com")
    git("config", "--global", "diff.cpabe.cachetextconv", "true")
    cpabe("git", "setup")
    secret("legal/prod.env", LINES)
    commit()
    git("branch", "topic")


def commit():
    git("add", "-A"), git("commit", "-qm", "A change")


def change(name, value="new", file=FILE):
    cpabe("edit", file, env={"VISUAL": f"sed -i s/_{name}=.*/_{name}={value}/"})


def changed(*names):
    return "".join(f"HUSH_{n}={'new' if n in names else 'old'}\n" for n in "ABCDEFG")


def diverge(ours, theirs):
    git("checkout", "-q", "topic"), theirs(), commit()
    git("checkout", "-q", "main"), ours(), commit()


def test_setup_can_be_repeated_and_keeps_other_attributes():
    write(".git/info/attributes", "*.png binary")
    cpabe("git", "setup")
    before = snapshot()
    cpabe("git", "setup")
    assert snapshot() == before and "binary: set" in git("check-attr", "-a", "x.png")
    assert "merge: cpabe" in git("check-attr", "-a", FILE)
    cpabe("git", "setup", cwd="/", expect=1, says="inside a Git repository")


def test_a_diff_shows_plaintext_to_readers_and_the_policy_to_others():
    change("A")
    assert "-HUSH_A=old\n+HUSH_A=new\n" in git("diff")
    commit()
    assert "+HUSH_A=new" in git("log", "-p") and "HUSH_A=new" in git("blame", FILE)
    for key in ["../bo.key", "missing.key"]:
        shown = git("show", CPABE_KEY=key)
        assert "HUSH" not in shown and shown.count("encrypted to staff and dept = legal") == 2
    assert "HUSH" not in git("format-patch", "--stdout", "-1")


@pytest.mark.parametrize(
    "command",
    [
        "format-patch --stdout -1 --range-diff=topic",
        "format-patch --stdout -1 --interdiff=topic",
        "format-patch --stdout -1 --cover-letter",
        "request-pull -p topic .",
    ],
)
def test_mail_gets_no_plaintext(command):
    git("checkout", "-q", "topic"), change("A", "first"), commit()
    git("checkout", "-q", "main"), change("A"), commit()
    shown = git(*command.split())
    assert "prod.env" in shown and "HUSH" not in shown


def test_what_is_decrypted_is_never_staged():
    cpabe("decrypt", "-r", ".")
    run = {"check": True, "capture_output": True}
    assert subprocess.run(["git", "status", "--porcelain"], **run).stdout == b""
    write("legal/prod.env", "tracked by mistake")
    git("add", "-f", "legal/prod.env")
    cpabe("decrypt", "-f", FILE, expect=1, says="tracked by Git")


def test_a_sparse_checkout_is_quiet():
    git("sparse-checkout", "set", "other")
    assert not os.path.exists("legal")
    cpabe("encrypt", "--strict", write("note", "x"), env=elsewhere())


def test_the_log_survives_every_kind_of_file():
    whole = secret("big", "HUSH_\n" * 30_000).read_bytes()
    write("big.cpabe", whole[:-1]), write("junk.cpabe", "junk"), write("empty.cpabe", "")
    secret("binary", b"\0\1\2"), os.rename(secret("dash", "text"), "-dash.cpabe")
    commit()
    shown = git("log", "-p")
    assert "contents are binary" in shown and "not readable as an encrypted file" in shown
    assert "+HUSH_\n+HU\n+[cpabe: encrypted to staff" in shown and "+HUSH_A=old" in shown


def test_a_passphrase_is_not_asked_for_under_the_pager():
    protected = ["-o", "../cy.key", "--new-passphrase-file", write("../phrase", "x")]
    cpabe("keygen", "-a", ADMIN, *protected, "staff", "dept=legal")
    assert "under Git's pager" in git("show", CPABE_KEY="../cy.key", GIT_PAGER_IN_USE="true")


def test_a_verbose_commit_stores_no_plaintext():
    change("A")
    git("commit", "-avem", "A change")
    assert "encrypted to staff" in Path(".git/COMMIT_EDITMSG").read_text()


@pytest.mark.parametrize("command", ["merge topic", "rebase topic", "cherry-pick topic"])
def test_changes_to_different_lines_merge(command):
    diverge(lambda: change("A"), lambda: change("G"))
    git(*command.split())
    assert contents(FILE) == changed("A", "G") and inspect(FILE)["armored"]
    assert problems() == {} and git("status", "--porcelain") == ""


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_a_conflict_is_kept_encrypted_for_edit(command):
    diverge(lambda: change("A", "ours"), lambda: change("A", "theirs"))
    assert f"cpabe edit '{FILE}'" in git(command, "topic", expect=1)
    marked = contents(FILE)
    assert all(part in marked for part in ["<<<<<<< ours", "A=ours", "A=theirs", ">>>>>>> theirs"])
    assert not opens("../bo.key", FILE)
    cpabe(
        "edit",
        FILE,
        env={"VISUAL": "sed -i /_B=/s/old/theirs/"},
        expect=1,
        says="marks of a conflict",
    )
    assert "B=theirs" in contents(FILE)
    cpabe(
        "edit",
        FILE,
        env={"VISUAL": "sed -i /_B=/s/theirs/old/"},
        expect=1,
        says="marks of a conflict",
    )
    cpabe("edit", FILE, env={"VISUAL": "sed -i -e '/^[<=>]/d' -e /theirs/d -e s/ours/new/"})
    git("add", FILE), git(command, "--continue")
    assert contents(FILE) == changed("A")


def test_a_stash():
    change("A"), git("stash")
    assert "+HUSH_A=new" in git("stash", "show", "-p", "--textconv")
    change("G"), commit(), git("stash", "pop")
    assert contents(FILE) == changed("A", "G")


def test_a_worktree(monkeypatch):
    git("worktree", "add", "-q", "../second", "topic")
    change("A"), commit()
    monkeypatch.chdir("../second")
    cpabe("git", "setup")
    change("G")
    assert "+HUSH_G=new" in git("diff")
    commit(), git("merge", "main")
    assert contents(FILE) == changed("A", "G") and problems() == {}


def test_rules_below_the_top_of_the_repository(monkeypatch):
    os.mkdir("sub dir"), git("mv", ".cpabe.toml", "public.json", "legal", "sub dir"), commit()
    git("branch", "-f", "topic")
    monkeypatch.chdir("sub dir")
    diverge(lambda: change("A"), lambda: change("G"))
    git("merge", "topic")
    assert contents(FILE) == changed("A", "G")


@pytest.mark.parametrize("data", [b"HUSH_\n", b"HUSH_\0"], ids=["text", "binary"])
@pytest.mark.parametrize("swap", [False, True])
def test_a_revocation_on_either_side_holds(data, swap):
    secret("open", b"first\0"), commit(), git("branch", "-f", "topic")
    sides = [lambda: secret("open", data), lambda: (revoke("bo"), cpabe("rewrap", "-r", "."))]
    diverge(*(reversed(sides) if swap else sides))
    git("merge", "topic")
    assert contents("open.cpabe") == data.decode() and not opens("../bo.key", "open.cpabe")
    assert problems() == {}


def test_an_undone_revocation_merges():
    revoke("bo"), cpabe("rewrap", "-r", "."), commit(), git("branch", "-f", "topic")
    diverge(lambda: change("A"), lambda: (revoke("--undo", "bo"), cpabe("rewrap", "-r", ".")))
    git("merge", "topic")
    cpabe("rewrap", "-r", ".")
    assert contents(FILE) == changed("A") and inspect(FILE)["stanzas"][0]["revoked"] == []


def test_an_edit_merges_with_a_narrower_rule():
    def narrow():
        rules(RULES.replace("dept = legal", "dept = legal and level > 1"))
        cpabe("rewrap", "-r", ".")

    diverge(narrow, lambda: change("G"))
    git("merge", "topic")
    assert contents(FILE) == changed("G") and problems() == {}


def test_a_merge_compresses_as_the_rule_says():
    rules(RULES.replace("armor = true", "compress = 19"))
    rng = random.Random(1)
    words = [rng.randbytes(3).hex() for _ in range(500)]
    secret("legal/prod.env", LINES + " ".join(rng.choices(words, k=40_000)))
    commit(), git("branch", "-f", "topic")
    diverge(lambda: change("A"), lambda: change("E"))
    before = os.path.getsize(FILE)
    git("merge", "topic")
    assert os.path.getsize(FILE) < 1.02 * before


def test_a_conflict_that_two_sides_settled_differently_is_a_conflict():
    secret("store", b"\0base"), commit(), git("branch", "-f", "topic")
    diverge(lambda: secret("store", b"\0ours"), lambda: secret("store", b"\0theirs"))
    git("tag", "first", "main"), git("tag", "second", "topic")
    for branch, other in [("topic", "first"), ("main", "second")]:
        git("checkout", "-q", branch), git("merge", other, expect=1), commit()
    git("merge", "topic", expect=1)
    assert contents("store.cpabe") == "\0ours"


def plant_policy():
    planted("legal/prod.env", changed("G"), "-p", "staff")


def plant_authority():
    cpabe("setup", "../spy")
    both = ["-P", "../spy/public.json", "-p", "staff and dept = legal"]
    planted("legal/prod.env", changed("G"), *both)


@pytest.mark.parametrize("plant", [plant_policy, plant_authority])
def test_sides_with_other_access_are_not_merged(plant):
    diverge(lambda: change("A"), plant)
    before = Path(FILE).read_bytes()
    assert "is not merged" in git("merge", "topic", expect=1)
    assert Path(FILE).read_bytes() == before and f"UU {FILE}" in git("status", "--porcelain")
    git("merge", "--abort"), git("checkout", "-q", "topic")
    assert "is not merged" in git("merge", "main", expect=1)
    assert contents(FILE) == changed("G")


def test_someone_who_may_not_read_gets_a_conflict():
    diverge(lambda: change("A"), lambda: change("G"))
    assert "access denied" in git(
        "merge", "topic", expect=1, CPABE_KEY=os.path.abspath("../bo.key")
    )
    assert contents(FILE) == changed("A")


def test_files_that_both_sides_add():
    def add(text):
        return lambda: (secret("same", "x"), secret("text", text), secret("binary", f"\0{text}"))

    diverge(add("ours\n"), add("theirs\n"))
    assert "may be binary" in git("merge", "topic", expect=1)
    assert git("diff", "--name-only", "--diff-filter=U").split() == ["binary.cpabe", "text.cpabe"]
    assert "=======\ntheirs" in contents("text.cpabe") and policy_of("text.cpabe") == "staff"
    assert contents("binary.cpabe") == "\0ours\n"


@pytest.mark.parametrize("ancestors_conflict", [False, True])
def test_a_merge_with_two_common_ancestors_undoes_no_change(ancestors_conflict):
    def on_main():
        change("G")
        if ancestors_conflict:
            change("A", "other")

    def merge_and_settle(branch):
        git("merge", "-q", branch, expect=int(ancestors_conflict))
        if ancestors_conflict:
            secret("legal/prod.env", changed("A", "G")), commit()

    diverge(on_main, lambda: change("A"))
    git("tag", "crossing"), merge_and_settle("topic")
    git("checkout", "-q", "topic"), merge_and_settle("crossing")
    change("A", "old"), commit()
    git("checkout", "-q", "main"), git("merge", "-q", "topic", expect=int(ancestors_conflict))
    if ancestors_conflict:
        assert "HUSH_A=new\n=======\nHUSH_A=old" in contents(FILE)
    else:
        assert contents(FILE) == changed("G")


def test_a_plaintext_stays_out_of_commits_or_status_says_so():
    write("dev/one", "mine"), cpabe("encrypt", "-ufr", "."), commit()
    assert "dev/one.cpabe\n" in git("ls-files") and "dev/one\n" not in git("ls-files")
    git("mv", "dev", "staging")
    assert problems() == {}
    git("add", "-A")
    assert problems() == {"staging/one.cpabe": ["plaintext-tracked"]}
    git("rm", "--cached", "staging/one")
    assert problems() == {}


def test_a_plaintext_left_in_a_renamed_directory_gets_no_wider_copy():
    write("dev/one", "mine"), cpabe("encrypt", "-ufr", "."), commit()
    git("mv", "dev", "staging"), git("mv", "staging/one.cpabe", "legal")
    cpabe("rewrap", "-r", ".")
    cpabe("encrypt", "-ufr", ".", expect=1, says="has been moved or removed")
    assert not os.path.exists("staging/one.cpabe")


@pytest.mark.parametrize(
    "reading", [["git", "setup"], ["decrypt", "-c", FILE], ["exec", FILE, "--", "true"]], ids=str
)
def test_a_reader_remembers_the_trees_authority_and_its_revocations(reading):
    fresh = {"env": elsewhere("laptop") | {"CPABE_KEY": "../ana.key"}}
    revoke("bo"), cpabe(*reading, **fresh), git("checkout", "public.json")
    cpabe("encrypt", "-o", "new.cpabe", stdin=b"x", **fresh)
    assert not opens("../bo.key", "new.cpabe")

    fresh["env"] |= elsewhere("desktop")
    cpabe(*reading, **fresh), cpabe("setup", "../other")
    write("public.json", Path("../other/public.json").read_bytes())
    cpabe("encrypt", "-o", "next.cpabe", stdin=b"x", expect=4, says="--fingerprint", **fresh)
    cpabe(*reading, **fresh)


def test_a_reader_remembers_a_tree_below_the_directory_that_is_named():
    fresh = {"env": elsewhere("laptop")}
    old = Path("public.json").read_bytes()
    revoke("bo"), cpabe("decrypt", "-k", "ana.key", "-r", ".", cwd="..", **fresh)
    write("public.json", old), cpabe("encrypt", "-o", "new.cpabe", stdin=b"x", **fresh)
    assert not opens("../bo.key", "new.cpabe")


def test_a_reader_opens_no_public_key_that_is_a_stream():
    os.remove("public.json"), os.symlink("/dev/stdin", "public.json")
    assert cpabe("exec", FILE, "--", "cat", stdin=b"mine").stdout == b"mine"


def test_a_directory_that_takes_a_plaintexts_name_is_not_excluded():
    write("config", "mine"), cpabe("encrypt", "config"), commit()
    os.remove("config"), git("rm", "config.cpabe")
    write("config/db", "mine"), cpabe("encrypt", "config/db"), commit()
    assert git("ls-files", "config") == "config/db.cpabe\n"
