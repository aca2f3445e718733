"""With -u, an output is current only if it is shown to come from its input as that is now."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from cli.harness import (
    cpabe,
    decrypt,
    elsewhere,
    encrypt,
    mode,
    objects,
    sealed,
    snapshot,
    with_linux_extras,
    write,
)
from cli.hints import follow

FUTURE = (time.time() + 10**8,) * 2
UPDATE = ["-ufr", "docs/", "--output-dir", "backup"]
OUTPUT = Path("backup/docs/a.cpabe")


def move_prepared_directory_into_place():
    os.rename("docs", "retired"), os.rename("prepared", "docs")


def retarget_link():
    os.rename("docs", "retired"), os.symlink("prepared", "docs")


def edit_then_copy_outputs():
    write("docs/a", "new"), os.rename("backup", "first")
    subprocess.run(["cp", "-r", "first", "backup"], check=True)


def edit_under_output_from_the_future():
    write("docs/a", "new"), os.utime(OUTPUT, FUTURE)


def edit_and_restore_the_date():
    status = os.stat("docs/a")
    os.utime(write("docs/a", "new"), ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("form", [[], ["--armor"], ["--compress"]], ids=str)
@pytest.mark.parametrize(
    "change",
    [
        move_prepared_directory_into_place,
        retarget_link,
        edit_then_copy_outputs,
        edit_under_output_from_the_future,
        edit_and_restore_the_date,
    ],
)
def test_a_changed_input_is_encrypted_again(change, form):
    write("prepared/a", "new"), write("docs/a", "old")
    encrypt("staff", *UPDATE, *form, says="encrypted 1 file")
    encrypt("staff", *UPDATE, *form, says="encrypted 0 files; 1 up to date")
    change()
    encrypt("staff", *UPDATE, *form, says="encrypted 1 file")
    assert decrypt("-c", OUTPUT).stdout == b"new"


def test_an_input_from_the_future_is_current_until_it_changes():
    os.utime(write("docs/a", "old"), FUTURE)
    encrypt("staff", *UPDATE)
    encrypt("staff", *UPDATE, says="1 up to date")
    write("docs/a", "new")
    encrypt("staff", *UPDATE)
    assert decrypt("-c", OUTPUT).stdout == b"new"


@pytest.mark.parametrize("form", [[], ["--armor"], ["--compress"]], ids=str)
@pytest.mark.parametrize("lost", [2, 50, 65536 + 16])
def test_an_output_that_was_cut_short_is_made_again(lost, form):
    contents = os.urandom(200_000)
    write("docs/a", contents)
    encrypt("staff", *UPDATE, *form)
    write(OUTPUT, OUTPUT.read_bytes()[:-lost])
    encrypt("staff", *UPDATE, *form)
    assert decrypt("-c", OUTPUT).stdout == contents


def test_an_output_without_a_record_is_not_called_current():
    write("a", "new"), sealed("staff", data=b"old", name="a")
    os.utime("a.cpabe", FUTURE)
    command = ["encrypt", "-P", "acme/public.json", "-p", "staff", "-u", "a"]
    cpabe(*command, expect=1, says="nothing shows")
    cpabe(*command, "-f", expect=1, says="nothing shows")
    assert decrypt("-c", "a.cpabe").stdout == b"old"
    encrypt("staff", "-f", "a")
    assert objects(*command)[0]["result"] == "up-to-date"


@with_linux_extras
def test_an_update_keeps_the_mode_and_the_acl():
    encrypt("staff", write("a", "old"))
    os.chmod("a.cpabe", 0o600)
    encrypt("staff", "-uf", write("a", "newer"))
    assert mode("a.cpabe") == 0o600
    subprocess.run(["setfacl", "-m", "u:1234:r", "a.cpabe"], check=True)
    before = subprocess.check_output(["getfacl", "a.cpabe"])
    encrypt("staff", "-uf", write("a", "newest"))
    assert subprocess.check_output(["getfacl", "a.cpabe"]) == before and b"1234" in before
    assert decrypt("-c", "a.cpabe").stdout == b"newest"


def test_newer_contents_from_elsewhere_are_not_replaced_by_what_was_decrypted():
    decrypt(sealed("staff", data=b"first"))
    sealed("staff", data=b"a colleague's")
    encrypt("staff", "-uf", "file", expect=1, says="nothing shows")
    assert decrypt("-c", "file.cpabe").stdout == b"a colleague's"


def test_a_newer_file_that_arrives_with_an_old_date_is_decrypted():
    os.utime(sealed("staff", data=b"new", name="other"), (1, 1))
    decrypt("-u", sealed("staff", data=b"old"))
    shutil.copy2("other.cpabe", "file.cpabe")
    decrypt("-uf", "file.cpabe")
    assert Path("file").read_bytes() == b"new"


@pytest.mark.parametrize("newer_arrives", [False, True])
def test_an_edit_is_not_replaced_by_an_update(newer_arrives):
    decrypt("-u", sealed("staff"))
    write("file", "my edit")
    if newer_arrives:
        os.utime(sealed("staff", data=b"theirs"), FUTURE)
    (result,) = objects("decrypt", "-k", "ana.key", "-uf", "file.cpabe", expect=int(newer_arrives))
    assert result["result"] == ("failed" if newer_arrives else "kept")
    assert Path("file").read_text() == "my edit"


def test_a_pair_that_was_never_noted_is_compared():
    decrypt(sealed("staff"))
    command = ["decrypt", "-k", "ana.key", "-uf", "file.cpabe"]
    assert objects(*command, "--dry-run")[0]["result"] == "up-to-date"
    assert os.listxattr("file") == []
    sealed("staff", data=b"SECRET")
    cpabe(*command, expect=1, says="nothing shows")
    assert Path("file").read_bytes() == b"secret"


def test_a_file_that_is_only_named_like_a_temporary_one_is_encrypted():
    write("docs/.cpabe-tmp-x", "mine")
    encrypt("staff", "-r", "--rm", "docs")
    assert decrypt("-c", "docs/.cpabe-tmp-x.cpabe").stdout == b"mine"


def test_a_dry_run_of_decrypt_tries_the_key_and_writes_nothing():
    paths = sealed("staff", name="open"), sealed("boss", name="closed")
    before = snapshot()
    results = objects("decrypt", "-k", "ana.key", "--dry-run", *paths, expect=3)
    assert [result["result"] for result in results] == ["decrypted", "failed"]
    assert snapshot() == before


def test_an_update_does_not_strip_padding():
    write("note", "x")
    encrypt("staff", "--pad", "note")
    padded = Path("note.cpabe").read_bytes()
    encrypt("staff", "-uf", "--strict", "note")
    assert Path("note.cpabe").read_bytes() == padded
    write("note", "other")
    encrypt("staff", "-uf", "note", expect=1, says="drop its padding")


def test_a_mirror_is_restored_whole():
    os.link(write("docs/a", "text"), "docs/link")
    encrypt("staff", "--armor", "-o", "docs/db.asc", stdin=b"first")
    encrypt("staff", *UPDATE)
    decrypt("-ufr", "backup/docs", "--output-dir", ".", says="3 up to date")
    decrypt("-r", "backup/docs", "--output-dir", "restored")
    assert {f"restored/{name}": data for name, data in snapshot("docs").items()} == snapshot(
        "restored"
    )

    encrypt("staff", "--armor", "-fo", "docs/db.asc", stdin=b"second")
    follow(encrypt("staff", *UPDATE, env=elsewhere(), expect=1, says="is no copy of"))
    encrypt("staff", *UPDATE, env=elsewhere())
    assert decrypt("-c", "backup/docs/db.asc").stdout == b"second"
