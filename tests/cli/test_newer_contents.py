"""An update never puts an older plaintext over contents that came from elsewhere."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from cli.harness import cpabe, environment, write
from cli.team import BY_HAND, contents, enter_tree, problems, revoke, secret

TICK = 0.012  # of the clock that dates files


@pytest.fixture(autouse=True)
def tree(acme, monkeypatch):
    enter_tree(monkeypatch)


@pytest.fixture(params=[[], [*BY_HAND, "-p", "staff"]], ids=["rules", "by-hand"])
def update(request):
    return lambda **options: cpabe("encrypt", "-uf", "a", *request.param, **options)


def write_in_place(text):
    write("a", text)


def save_as_new_file(text):
    time.sleep(TICK)
    os.rename(write("a.new", text), "a")


def check_out_again():
    """As Git does: the same bytes in a new file."""
    os.rename(shutil.copy("a.cpabe", "a.new"), "a.cpabe")


def written_here():
    cpabe("encrypt", write("a", "first"))


def decrypted_here():
    cpabe("encrypt", "--rm", write("a", "first")), cpabe("decrypt", "a.cpabe")


def by_edit():
    cpabe("edit", "a.cpabe", env={"VISUAL": "printf theirs >"})


def by_colleague():
    cpabe("encrypt", *BY_HAND, "-p", "staff", "-f", write("../clone/a", "theirs"))
    os.rename("../clone/a.cpabe", "a.cpabe")


def by_colleague_with_an_old_date():
    by_colleague(), os.utime("a.cpabe", (1, 1))


def by_colleague_and_rewrapped():
    by_colleague(), revoke("bo"), cpabe("rewrap", "--rekey", "a.cpabe")


@pytest.mark.parametrize("edit_since", [None, write_in_place, save_as_new_file])
@pytest.mark.parametrize("start", [written_here, decrypted_here])
@pytest.mark.parametrize(
    "arrive", [by_edit, by_colleague, by_colleague_with_an_old_date, by_colleague_and_rewrapped]
)
def test_it_stops_and_names_both(update, start, arrive, edit_since):
    start(), arrive()
    if edit_since:
        edit_since("mine, in ignorance of theirs")
    which = "and so has that" if edit_since else "which has not"
    update(expect=1, says=f"a.cpabe: has changed since it agreed with a, {which}\n")
    assert contents("a.cpabe") == "theirs"
    assert problems() == {"a.cpabe": ["encrypted-is-newer"]}


@pytest.mark.parametrize("save", [write_in_place, save_as_new_file])
@pytest.mark.parametrize("start", [written_here, decrypted_here])
def test_ordinary_work_is_never_stopped(update, start, save):
    start()
    check_out_again()
    update()
    assert problems() == {}
    for number in range(2):
        save(f"edit {number}")
        cpabe("rewrap", "--rekey", "a.cpabe")
        update()
        assert contents("a.cpabe") == f"edit {number}"
    save("edit 2"), check_out_again(), update()
    by_colleague()
    cpabe("decrypt", "-f", "a.cpabe")
    save("after theirs"), update()
    assert contents("a.cpabe") == "after theirs"


@pytest.mark.parametrize("form", [[], ["--compress"]], ids=str)
def test_a_decrypted_copy_is_current_unless_the_encrypted_one_is_cut(form):
    cpabe("encrypt", "--rm", write("a", "first"), *form), cpabe("decrypt", "a.cpabe")
    cpabe("rewrap", "--rekey", "a.cpabe")
    before = Path("a.cpabe").read_bytes()
    cpabe("encrypt", "-uf", "a", *form)
    assert Path("a.cpabe").read_bytes() == before
    write("a.cpabe", before[:-1])
    cpabe("encrypt", "-uf", "a", *form)
    assert contents("a.cpabe") == "first"


def test_an_edit_of_a_decrypted_copy_is_seen_although_it_restores_the_date(update):
    cpabe("encrypt", "--rm", write("a", "first"))
    cpabe("decrypt", "a.cpabe", faults={"days": -1})
    status = os.stat("a")
    os.utime(write("a", "other"), ns=(status.st_atime_ns, status.st_mtime_ns))
    update()
    assert contents("a.cpabe") == "other"


def test_under_rules_an_output_of_unknown_origin_stays():
    write("a", "old")
    time.sleep(TICK)
    cpabe("encrypt", "-o", "a.cpabe", stdin=b"through a pipe")
    cpabe("encrypt", "-uf", "a", expect=1, says="nothing shows")
    write("a.cpabe", "<<<<<<< a conflict")
    cpabe("encrypt", "-uf", "a", expect=1, says="nothing shows")


def test_the_hint_can_be_followed():
    written_here(), by_edit(), write_in_place("first, and more")
    hint = cpabe("encrypt", "-uf", "a", expect=1).message.split("compare them with: ")[1]
    shown = subprocess.run(hint.splitlines()[0], shell=True, env=environment(), capture_output=True)
    assert b"< theirs" in shown.stdout and b"> first" in shown.stdout


@pytest.mark.parametrize("start", [written_here, decrypted_here])
@pytest.mark.parametrize(
    "arrive", [by_edit, by_colleague_with_an_old_date, by_colleague_and_rewrapped]
)
def test_outside_a_tree_an_older_plaintext_is_stopped_too(start, arrive):
    start(), save_as_new_file("mine"), arrive()
    os.remove(".cpabe.toml")
    cpabe("encrypt", "-uf", "a", *BY_HAND, "-p", "staff", expect=1, says="and so has that")


def test_outside_a_tree_a_copied_pair_is_known_once_it_has_been_compared():
    os.remove(".cpabe.toml"), os.mkdir("copy")
    command = ["encrypt", "-uf", *BY_HAND, "-p", "staff"]
    cpabe(*command, write("a", "first"))
    shutil.copy("a", "copy"), shutil.copy("a.cpabe", "copy")
    cpabe(*command, "copy/a")
    cpabe(*command, write("copy/a", "second"))
    assert contents("copy/a.cpabe") == "second"


def test_a_revert_or_another_branch_is_not_overwritten(update):
    written_here()
    first = Path("a.cpabe").read_bytes()
    write("a", "second"), update()
    write("a.cpabe", first)
    update(expect=1, says="which has not")
    cpabe("decrypt", "-uf", "a.cpabe")
    assert Path("a").read_text() == "first" and problems() == {}


def test_an_old_plaintext_that_is_copied_into_a_new_clone(update):
    by_colleague(), time.sleep(TICK)
    os.utime(write("a", "from last year"), (1, 1))
    update(expect=1, says="nothing shows")


@pytest.mark.parametrize("save", [write_in_place, save_as_new_file])
@pytest.mark.parametrize("start", [written_here, decrypted_here])
@pytest.mark.parametrize("arrive", [by_colleague, check_out_again])
def test_decrypt_keeps_an_edit_that_was_never_encrypted(start, save, arrive):
    start(), save("my edit"), time.sleep(TICK), arrive()
    both = arrive is by_colleague
    cpabe("decrypt", "-uf", "a.cpabe", expect=int(both), says="so has" if both else "is kept")
    assert Path("a").read_text() == "my edit"


def test_a_plaintext_whose_copy_has_moved_is_not_encrypted_again_in_silence():
    written_here()
    os.renames("a.cpabe", "legal/a.cpabe")
    cpabe("encrypt", "-ufr", ".", expect=1, says="has been moved or removed")
    assert not os.path.exists("a.cpabe") and problems()["a"] == ["encrypted-copy-gone"]
    cpabe("encrypt", "a"), os.unlink("a.cpabe")
    cpabe("encrypt", "-ufr", ".", "--allow-wider")
    assert contents("a.cpabe") == "first"


@pytest.mark.parametrize("arrive", [by_edit, by_colleague, lambda: secret("a", "theirs")])
def test_a_line_appended_to_a_plaintext_that_was_never_decrypted_replaces_nothing(update, arrive):
    arrive(), time.sleep(TICK), write("a", "appended")
    update(expect=1, says="nothing shows")
    assert contents("a.cpabe") == "theirs" and problems() == {"a.cpabe": ["origin-unknown"]}
