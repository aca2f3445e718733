"""Which of a plaintext and its encrypted file has changed is known, or the update is refused."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.harness import PROGRAM, Terminal, cpabe, environment, opens, state, write
from cli.hints import follow
from cli.team import ADMIN, BY_HAND, contents, enter_tree, problems, rules, update

NO_KEYS = {"XDG_CONFIG_HOME": "/nonexistent"}


@pytest.fixture(autouse=True)
def tree(acme, monkeypatch):
    enter_tree(monkeypatch)


def save(name, text):
    """As most editors do."""
    os.replace(write("../saved", text), name)


def edit_elsewhere(name, line):
    elsewhere = {"XDG_STATE_HOME": os.path.abspath("../elsewhere"), "VISUAL": f"echo {line} >>"}
    cpabe("edit", *BY_HAND, name, env=elsewhere)


@pytest.mark.parametrize("in_tree", [True, False])
def test_the_table(in_tree):
    given = [] if in_tree else [*BY_HAND, "-p", "staff"]
    in_tree or os.remove(".cpabe.toml")
    write("a", "one\n")
    cpabe("encrypt", "-uf", "a", *given)
    save("a", "two\n")
    cpabe("decrypt", "-uf", "a.cpabe", "--strict", says="is kept")
    cpabe("encrypt", "-uf", "a", *given)
    edit_elsewhere("a.cpabe", "three")
    follow(cpabe("encrypt", "-uf", "a", *given, expect=1, says="which has not"))
    assert Path("a").read_text() == "two\nthree\n"
    edit_elsewhere("a.cpabe", "theirs")
    save("a", "mine\n")
    cpabe("encrypt", "-uf", "a", *given, expect=1, says="and so has that")
    cpabe("decrypt", "-uf", "a.cpabe", expect=1, says="and so has that")
    assert (Path("a").read_text(), contents("a.cpabe")) == ("mine\n", "two\nthree\ntheirs\n")


def test_only_a_key_settles_what_is_unknown():
    write("a", "x")
    update()
    shutil.copytree(".", "../copy")
    os.chdir("../copy")
    assert problems(env=NO_KEYS) == {"a.cpabe": ["origin-unknown"]}
    update(env=NO_KEYS, expect=1, says="nothing shows")
    update(says="1 up to date")
    assert problems(env=NO_KEYS) == {}


@pytest.mark.parametrize("how", ["--rm", "-u --rm", "by hand"])
@pytest.mark.parametrize("in_tree", [True, False])
def test_an_append_to_a_removed_plaintext_replaces_nothing(how, in_tree):
    given = [] if in_tree else [*BY_HAND, "-p", "staff"]
    in_tree or os.remove(".cpabe.toml")
    write("d/a", "all of it\n")
    write("d/b", "x")
    if how != "--rm":
        cpabe("encrypt", "-ufr", "d", *given)
    if how == "by hand":
        os.remove("d/a")
        cpabe("encrypt", "-ufr", "d", *given)
    else:
        cpabe("encrypt", *how.split(), "d/a", *given)
    write("d/a", "NEW=1\n")
    cpabe("encrypt", "-ufr", "d", *given, expect=1, says="nothing shows")
    assert contents("d/a.cpabe") == "all of it\n"


def test_a_note_that_was_lost_blames_nobody():
    write("a", "1")
    update()
    before = shutil.copytree(state(), "../before")
    write("a", "22")
    update()
    shutil.rmtree(state())
    shutil.move(before, state())
    write("a", "333")
    update(env=NO_KEYS)
    assert contents("a.cpabe") == "333"


def test_an_old_version_that_is_brought_back_is_not_replaced():
    write("a", "1")
    update()
    old = Path("a.cpabe").read_bytes()
    write("a", "22")
    update()
    write("a.cpabe", old)
    write("a", "333")
    update(expect=1, says="and so has that")


def test_a_torn_line_spoils_no_other():
    write("a", "1")
    update()
    (log,) = (state() / "pairs").iterdir()
    log.write_bytes(log.read_bytes() + log.read_bytes()[:-7])
    for text in ("22", "333"):
        save("a", text)
        update(env=NO_KEYS)


def test_the_log_stays_small():
    write("a", "1")
    update()
    (log,) = (state() / "pairs").iterdir()
    line = log.read_bytes()
    log.write_bytes(line * 5000)
    save("a", "22")
    update(env=NO_KEYS)
    assert len(log.read_bytes()) < 40 * len(line)


@pytest.mark.parametrize("renamed", ["tree", "directory"])
def test_a_renamed_directory_is_still_known(renamed):
    write("d/a", "1")
    cpabe("encrypt", "--rm", "d/a")
    cpabe("decrypt", "d/a.cpabe")
    os.rename(*(("../tree", "../other") if renamed == "tree" else ("d", "e")))
    (plaintext,) = Path().glob("*/a")
    save(plaintext, "22")
    update(env=NO_KEYS)
    assert contents(f"{plaintext}.cpabe") == "22"


def test_a_renamed_clone_knows_that_a_copy_has_moved():
    write("pay", "x")
    update()
    os.rename("pay.cpabe", "legal/pay.cpabe")
    os.rename("../tree", "../other")
    update(expect=1, says="moved or removed")
    assert not Path("pay.cpabe").exists()


@pytest.mark.parametrize("directory", [".", "../bucket"])
def test_a_plaintext_that_moves_under_a_stricter_rule_leaves_no_copy(directory):
    rules(top=f"output_dir = '{directory}'")
    write("ids", "x")
    write("menu", "x")
    update()
    os.rename("ids", "legal/ids")
    os.rename("menu", "lunch")
    update(expect=1, says="ids.cpabe: still opens")
    save("legal/ids", "edited")
    assert problems(env=NO_KEYS)[os.path.normpath(f"{directory}/ids.cpabe")] == ["left-behind"]
    follow(update(expect=1))
    update()
    assert problems() == {} and not opens("../bo.key", f"{directory}/legal/ids.cpabe")


def test_a_moved_plaintext_that_is_named_leaves_no_copy():
    rules()
    write("ids", "x")
    update()
    os.rename("ids", "legal/ids")
    follow(cpabe("encrypt", "legal/ids", expect=1, says="ids.cpabe: still opens"))
    assert problems() == {}


def test_parallel_updates_agree():
    for number in range(3):
        for i in range(30):
            save(f"f{i}", f"{number}")
        command = [PROGRAM, "encrypt", "-qufr", "."]
        runs = [
            subprocess.Popen(command, env=environment(**NO_KEYS), stderr=subprocess.PIPE)
            for _ in range(3)
        ]
        assert [(run.communicate()[1], run.returncode) for run in runs] == [(b"", 0)] * 3
    assert problems(env=NO_KEYS) == {} and contents("f7.cpabe") == "2"


def test_an_edit_during_the_prompt_is_not_overwritten():
    cpabe(
        "keygen",
        "-a",
        ADMIN,
        "-o",
        "../cy.key",
        "--new-passphrase-file",
        write("../pw", "correct horse"),
        "staff",
    )
    write("a", "one\n")
    update()
    edit_elsewhere("a.cpabe", "two")
    terminal = Terminal("decrypt", "-k", "../cy.key", "-ufr", ".").wait_for("assphrase")
    write("a", "my work\n")
    os.write(terminal.descriptor, b"correct horse\n")
    assert terminal.finish() == 1 and Path("a").read_text() == "my work\n"


@pytest.mark.parametrize("in_tree", [True, False])
def test_backup_disks_may_take_turns(in_tree):
    given = [] if in_tree else [*BY_HAND, "-p", "staff"]
    in_tree or os.remove(".cpabe.toml")
    os.mkdir("../A"), os.mkdir("../B")
    for disk, text in [
        ("A", "Monday"),
        ("B", "Tuesday"),
        ("A", None),
        ("B", None),
        ("A", "Friday"),
    ]:
        text and save("legal/a", text)
        os.rename(f"../{disk}", "../mnt")
        cpabe("encrypt", "-ufr", "legal", "--output-dir", "../mnt", *given, env=NO_KEYS)
        assert contents("../mnt/legal/a.cpabe") == Path("legal/a").read_text()
        os.rename("../mnt", f"../{disk}")


@pytest.mark.parametrize("in_tree", [True, False])
@pytest.mark.parametrize("part", ["--length", "--offset"])
def test_a_part_of_the_contents_is_no_edit(in_tree, part):
    given = [] if in_tree else [*BY_HAND, "-p", "staff"]
    in_tree or os.remove(".cpabe.toml")
    cpabe("encrypt", write("a", "all of it"), *given)
    os.remove("a")
    cpabe("decrypt", part, "3", "a.cpabe")
    cpabe("encrypt", "-uf", "a", *given, expect=1, says="nothing shows")
    assert contents("a.cpabe") == "all of it"


@pytest.mark.parametrize("directory", [".", "store", "../store"])
@pytest.mark.parametrize("witness", [update, problems])
def test_the_removal_of_the_last_plaintext_is_seen(directory, witness):
    rules(top=f"output_dir = '{directory}'")
    write("a", "all of it")
    update(), os.remove("a"), witness(), write("a", "more")
    update(expect=1, says="nothing shows")


def test_a_mirror_takes_a_name_that_comes_back():
    for text in ["first", None, "second"]:
        write("legal/log", text) if text else os.remove("legal/log")
        cpabe("encrypt", "-ufr", ".", "--output-dir", "../mirror")
    assert contents("../mirror/legal/log.cpabe") == "second"
