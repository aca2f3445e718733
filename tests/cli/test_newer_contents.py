"""An update never puts an older plaintext over contents that came from elsewhere."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from cli.harness import cpabe, environment, write
from cli.team import BY_HAND, contents, enter_tree, problems, revoke

TICK = 0.012  # of the clock that dates files


@pytest.fixture(autouse=True)
def tree(acme, monkeypatch):
    enter_tree(monkeypatch)


@pytest.fixture(params=[[], [*BY_HAND, "-p", "staff"]], ids=["rules", "by-hand"])
def update(request):
    return lambda **options: cpabe("encrypt", "-uf", "a", *request.param, **options)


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


@pytest.mark.parametrize("edited_since", [False, True])
@pytest.mark.parametrize("start", [written_here, decrypted_here])
@pytest.mark.parametrize(
    "arrive", [by_edit, by_colleague, by_colleague_with_an_old_date, by_colleague_and_rewrapped]
)
def test_it_stops_and_names_both(update, start, arrive, edited_since):
    start(), arrive()
    if edited_since:
        write("a", "mine, in ignorance of theirs")
    update(expect=1, says="a.cpabe: came from elsewhere after a was made")
    assert contents("a.cpabe") == "theirs"
    assert problems() == {"a.cpabe": ["encrypted-is-newer"]}


@pytest.mark.parametrize("save", [lambda text: write("a", text), save_as_new_file])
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
    cpabe("encrypt", "-uf", "a", expect=1, says="may hold newer contents")
    write("a.cpabe", "<<<<<<< a conflict")
    cpabe("encrypt", "-uf", "a", expect=1, says="may hold newer contents")


def test_the_hint_can_be_followed():
    written_here(), by_edit()
    hint = cpabe("encrypt", "-uf", "a", expect=1).message.split("compare them with: ")[1]
    shown = subprocess.run(hint.splitlines()[0], shell=True, env=environment(), capture_output=True)
    assert b"< theirs" in shown.stdout and b"> first" in shown.stdout
