"""Histories in which a vault could lose its only copy of a file, or show one to too many."""

import functools
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.harness import MASTER, cpabe, elsewhere, environment, keygen, objects, snapshot, write
from cli.hints import follow
from cli.vaults import files_in, listed, object_of, put, read, rules, seen_by, stored, study

ADOPT = ["--adopt", "-k", MASTER]
SECRET = b"The merger is on."


@pytest.fixture(autouse=True)
def vault(acme):
    keygen("bo", "staff")
    study(), put()


def keep(name="only.txt", text="the only copy"):
    write(f"study/{name}", text), put()
    os.remove(f"study/{name}"), put("--keep")


def names_for(key):
    return read("ls", key=key).stdout.decode()


@pytest.mark.parametrize("were_kept", [True, False])
def test_a_new_file_stands_for_one_equal_file_that_has_gone_and_for_no_kept_one(were_kept):
    for name in ("p1", "p2", "p3"):
        write(f"study/{name}", "equal")
    put()
    os.rename("study/p2", "p9"), os.remove("study/p1"), os.remove("study/p3")
    if were_kept:
        put("--keep")
    os.rename("p9", "study/p9")
    put("--keep", says="3 kept" if were_kept else "1 moved; 2 kept")
    assert {"p1", "p3", "p9"} <= set(listed()) and ("p2" in listed()) == were_kept


def test_a_kept_file_still_counts_for_a_move_to_another_rule():
    keep("legal/old.txt", "strict"), keep("old.txt", "open")
    write("study/back.txt", "strict"), write("study/legal/back.txt", "open")
    put(expect=1, says="--allow-wider")
    assert listed("bo.key") == ["readme.txt", "visits/march.csv"] and "legal/old.txt" in listed()


@pytest.mark.skipif(not shutil.which("rclone"), reason="needs rclone")
@pytest.mark.parametrize("who", ["another writer", "this writer, before a restore"])
def test_the_manuals_upload_deletes_nothing_that_the_local_vault_does_not_know_of(who):
    page = Path(__file__).parents[2].joinpath("man/cpabe-vault.1").read_text()
    recipe = re.sub(r"(?m)^[$>] ", "", re.search(r"(?ms)^\$ store=.*?^> }$", page)[0])

    def upload(**variables):
        command = ["sh", "-c", recipe + "\nupload"]
        return subprocess.run(command, env=environment(**variables), capture_output=True).returncode

    assert upload() == 0
    shutil.copytree("shared", "older")
    other = elsewhere() if who == "another writer" else {}
    write("study/only.txt", "the only copy"), put(*ADOPT, env=other)
    os.remove("study/only.txt"), put("--keep", env=other)
    assert upload(**other) == 0
    shutil.rmtree("shared"), os.rename("older", "shared")
    assert upload() != 0
    assert read("cat", "only.txt", vault="bucket/study").stdout == b"the only copy"


def lose_revisions(how):
    if how == "missing":
        shutil.rmtree("shared/revisions")
        return
    revisions = sorted(Path("shared/revisions").iterdir())
    revisions[-1].write_text("{")
    for path in revisions[:-1] if how == "only one, torn" else []:
        path.unlink()


@pytest.mark.parametrize("how", ["missing", "only one, torn", "head torn"])
def test_without_a_revision_the_listing_still_guards(how):
    keep(), lose_revisions(how)
    os.rename("study/legal/merger.txt", "study/merger.txt")
    put(*["--resolve"] * (how != "missing"), expect=1, says="--allow-wider")
    assert seen_by("bo.key").keys() == {"only.txt", "readme.txt", "visits/march.csv"}
    assert len(stored("parts")) == 2


@pytest.mark.parametrize("how", ["missing", "only one, torn", "head torn"])
def test_without_a_revision_another_machine_adopts_the_parts(how):
    keep(), lose_revisions(how)
    before = snapshot("shared")
    put(env=elsewhere(), expect=1 if how == "missing" else 4)
    assert snapshot("shared") == before
    put(*ADOPT, "--keep", *["--resolve"] * (how != "missing"), env=elsewhere())
    assert seen_by("ana.key") == files_in("study") | {"only.txt": b"the only copy"}
    assert len(stored("parts")) == 2


def kill_after_a_part(vault="shared"):
    write("study/readme.txt", "changed")
    put(vault=vault, faults={"kill_named": "*.cpabe"}, expect=-9)


@pytest.mark.parametrize("name", ["shared", "new"])
def test_the_next_run_removes_the_part_of_a_killed_one(name):
    kill_after_a_part(name)
    cpabe("revoke", "-a", "acme", "bo")
    put(vault=name)
    assert len(stored("parts", name)) == 2


def test_an_unlisted_part_that_lags_a_revocation_is_a_failure():
    kill_after_a_part()
    read("check"), cpabe("status", "shared")
    cpabe("revoke", "-a", "acme", "bo")
    put(*ADOPT, env=elsewhere())
    assert objects("status", "shared", expect=1)[0]["problems"] == ["superseded-parts"]
    follow(read("check", expect=1, says="still opens"))
    read("check"), cpabe("status", "shared")


@pytest.mark.parametrize("way", ["rename", "rename and edit", "copy", "swap"])
@pytest.mark.parametrize("target", ["a.txt", "z.txt"])  # before and after its origin
def test_a_wider_move_needs_its_flag_although_the_old_name_is_used_again(way, target):
    origin, target = "study/legal/merger.txt", f"study/{target}"
    if way == "swap":
        write(target, "open"), put(), os.rename(target, "aside")
    (shutil.copy if way == "copy" else os.rename)(origin, target)
    if way == "rename and edit":
        with open(target, "ab") as file:
            file.write(b" More.")
    os.rename("aside", origin) if way == "swap" else write(origin, "new")
    for _ in range(2):
        put("--delete", expect=1, says="--allow-wider")
        assert not any(SECRET in data for data in seen_by("bo.key").values())
    put("--allow-wider")
    assert seen_by("ana.key") == files_in("study")


def test_a_copy_is_no_move_although_its_original_is_touched():
    shutil.copy("study/legal/merger.txt", "study/copy.txt"), os.utime("study/legal/merger.txt")
    put()
    assert seen_by("bo.key")["copy.txt"] == SECRET


@pytest.mark.parametrize("way", ["with files", "copied with files", "alone"])
def test_a_refused_move_shows_no_name_of_a_directory(way):
    os.mkdir("study/legal/Maria"), put()
    if way == "copied with files":
        shutil.copytree("study/legal", "study/Legal"), shutil.rmtree("study/legal")
    else:
        name = "/Maria" if way == "alone" else ""
        os.renames(f"study/legal{name}", f"study/Legal{name}")
    for _ in range(2):
        put(expect=1, says="--allow-wider")
        assert "Legal" not in names_for("bo.key")
    put("--allow-wider")
    assert "Legal/Maria/" in names_for("bo.key") and "legal/Maria" not in names_for("ana.key")


@pytest.mark.parametrize("name", ["only.txt", "readme.txt"])
def test_adopting_a_rolled_back_vault_loses_no_kept_file(name):
    for folder in ("revisions", "parts"):
        shutil.copytree(f"shared/{folder}", f"older/{folder}")
    keep(name)
    for folder in ("revisions", "parts"):
        shutil.rmtree(f"shared/{folder}"), os.rename(f"older/{folder}", f"shared/{folder}")
    put(*ADOPT, "--keep")
    assert seen_by("ana.key") == files_in("study") | {name: b"the only copy"}
    assert len(stored("parts")) == 2


@pytest.mark.parametrize("flags", [[], ["--keep"]])
@pytest.mark.parametrize("origin", ["visits/march.csv", "legal/merger.txt"])
def test_a_file_whose_new_name_is_blocked_stays_under_its_old_one(flags, origin):
    write("study/legal/old", "old"), put()
    before = seen_by("ana.key")
    os.remove("study/legal/old"), os.mkdir("study/legal/old")
    os.rename(f"study/{origin}", "study/legal/old/moved")
    put(*flags, expect=1, says="is in its way")
    assert seen_by("ana.key") == before and origin not in listed("bo.key")
    put("--delete")
    assert seen_by("ana.key") == files_in("study")


def test_a_kept_file_does_not_stay_unnoticed_with_those_whom_its_rule_shuts_out():
    keep()
    rules(("only.txt", "dept = legal"), ("/legal/", "staff and dept = legal"), ("*", "staff"))
    put(expect=1, says="--allow-wider"), put("--allow-wider")
    assert "only.txt" not in listed("bo.key") and "only.txt" in listed()


def test_no_hint_says_to_remove_a_revision_that_the_vault_needs():
    write("study/readme.txt", "changed"), put()
    shutil.copytree("shared", "usb")
    write("study/new.txt", "new"), put()
    assert "remove" not in put(vault="usb", expect=1, says="it is another copy").message
    put(*ADOPT, env=elsewhere())
    assert "remove" not in put(expect=1, says="did not write").message
    assert "remove" not in put("--adopt", "-k", "bo.key", expect=3).message
    put(*ADOPT, vault="usb")
    assert seen_by("ana.key", "usb") == files_in("study")


@pytest.mark.parametrize("is_lost", [True, False])
def test_another_machine_gets_past_a_lost_or_damaged_part(is_lost):
    part = next(Path("shared/parts").iterdir())
    part.unlink() if is_lost else part.write_bytes(part.read_bytes()[:-1])
    put(*ADOPT, env=elsewhere(), expect=1 if is_lost else 4, says="--resolve")
    put(*ADOPT, "--resolve", env=elsewhere(), says="is given up")
    assert seen_by("ana.key") == files_in("study")


def test_a_compressed_object_that_is_cut_short_is_made_anew():
    write("study/a.txt", "text " * 1000), write("study/b.txt", "text " * 1000), put("--compress")
    put(says="5 up to date")
    put(*ADOPT, env=elsewhere()), put(env=elsewhere(), says="5 up to date")
    object_of("a.txt").write_bytes(b"")
    put(env=elsewhere(), says="2 changed")
    assert seen_by("ana.key") == files_in("study")


def test_a_directory_with_nothing_but_a_control_file_is_stored_as_empty():
    write("study/logs/.gitignore", "*"), put()
    assert "logs/\n" in names_for("bo.key")


def test_a_file_that_is_moved_and_then_saved_anew_is_known_by_its_name():
    write("study/visits/merger.txt", SECRET + b" Or not."), os.remove("study/legal/merger.txt")
    for flags in [[], ["--delete"], ["--delete"]]:
        put(*flags, expect=1, says="was 'legal/merger.txt'")
        assert "merger" not in names_for("bo.key") and "legal/merger.txt" in listed()
    put("--delete", "--allow-wider")
    assert "visits/merger.txt" in listed("bo.key") and "legal/merger.txt" not in listed()


def test_another_file_of_that_name_gets_in_as_the_hint_says():
    write("study/visits/merger.txt", "Another."), os.remove("study/legal/merger.txt")
    put("--delete", expect=1, says="move it aside for one run")
    os.rename("study/visits/merger.txt", "aside"), put("--delete")
    os.rename("aside", "study/visits/merger.txt"), put()
    assert seen_by("bo.key")["visits/merger.txt"] == b"Another."


def test_a_name_shows_no_move_if_the_file_itself_is_found():
    os.renames("study/legal/merger.txt", "study/legal/z/merger.txt")
    write("study/docs/merger.txt", "Another."), put()
    assert seen_by("bo.key")["docs/merger.txt"] == b"Another."


def test_a_name_that_many_files_have_shows_no_move():
    write("study/legal/1/data.csv", "1"), write("study/legal/2/data.csv", "2"), put()
    shutil.rmtree("study/legal/1"), write("study/visits/data.csv", "3")
    put("--delete")
    assert "visits/data.csv" in listed("bo.key")


@pytest.mark.parametrize("change", ["renamed", "rule removed"])
def test_a_directory_whose_files_may_not_get_a_wider_rule_takes_no_new_ones(change):
    os.renames("study/legal/merger.txt", "study/legal/old/one.txt"), put()
    top = "Legal" if change == "renamed" else "legal"
    os.rename("study/legal", f"study/{top}")
    if change == "rule removed":
        rules(("*", "staff"))
    write(f"study/{top}/three.txt", "three")
    write(f"study/{top}/new/two.txt", "two"), write("study/visits/april.csv", "id,day\n")
    put(expect=1, says="--allow-wider")
    assert "egal" not in names_for("bo.key") and "visits/april.csv" in listed("bo.key")
    put("--allow-wider")
    assert f"{top}/new/two.txt" in listed("bo.key")


def test_a_directory_that_loses_its_last_file_shows_its_name_to_nobody_new():
    rules(
        ("/legal/", "staff and dept = legal"), ("*.dcm", "dept = legal and staff"), ("*", "staff")
    )
    write("study/scans/Maria/1.dcm", "scan"), put()
    os.remove("study/scans/Maria/1.dcm")
    for _ in range(2):
        put("--delete")
        assert "Maria" in names_for("ana.key") and "scans" not in names_for("bo.key")
    write("study/scans/Maria/notes.txt", "for all"), put()
    assert "scans/Maria/notes.txt" in listed("bo.key")


@pytest.mark.parametrize("is_kept", [False, True])
def test_a_file_whose_new_key_could_not_be_written_gets_it_in_the_next_run(is_kept):
    write("study/large", os.urandom(300_000)), put()
    if is_kept:
        os.remove("study/large"), put("--keep")
    before = object_of("large")
    rules(("*", "staff and dept = legal"))
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100_000, 100_000))
    put(expect=1, preexec_fn=limit)
    assert object_of("large") == before
    read("ls", key="bo.key", expect=3), put()
    assert not before.exists() and len(seen_by("ana.key")["large"]) == 300_000
    put(says="up to date")


def test_the_storage_cannot_pass_off_one_of_a_writers_vaults_as_another():
    rules(("*", "staff"), source="other"), write("other/extra", "of another study")
    cpabe("vault", "put", "other", "second")
    os.rename("shared", "aside"), shutil.copytree("second", "shared")
    put("--keep", expect=1, says="is another vault")
    cpabe("vault", "put", "other", "second")
    # Disks that take turns at one path are no such thing.
    shutil.rmtree("shared"), put(), shutil.rmtree("shared"), os.rename("aside", "shared"), put()


def test_a_put_says_that_it_applies_a_revocation():
    cpabe("revoke", "-a", "acme", "bo")
    put("--dry-run", says="would shut newly revoked keys out of 2 parts")
    put(says="shutting newly revoked keys out of 2 parts")
    assert "revoked" not in put().message


def test_a_new_signer_is_told_how_to_take_a_vault_over():
    put("--sign", keygen("first", "--signing", "steward"))
    sign, there = ["--sign", keygen("second", "--signing", "steward")], {"env": elsewhere()}
    put(*sign, *ADOPT, expect=4, says="--allow-drop in place of --sign", **there)
    put("--allow-drop", *ADOPT, **there), put(*sign, **there)
    read("ls", "-P", "acme", "--signer", "second")


def test_pruning_spares_what_has_just_arrived_with_an_old_time():
    shutil.copytree("shared", "bucket"), write("study/late.txt", "late"), put()
    for name in stored("data") | stored("parts"):
        write(f"bucket/{name}", Path("shared", name).read_bytes())
        os.utime(f"bucket/{name}", (0, 0))
    read("check", "--prune", key=MASTER, vault="bucket", says="pruned 0 files")
    shutil.copytree("shared/revisions", "bucket/revisions", dirs_exist_ok=True)
    assert seen_by("ana.key", vault="bucket")["late.txt"] == b"late"
