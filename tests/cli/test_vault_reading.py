"""Reading a vault, and what the other commands do with one."""

import os
import random
import shutil
import stat
import subprocess
import time
from pathlib import Path

import pytest

from cli.confinement import as_ordinary_user
from cli.harness import (
    MASTER,
    PUBLIC,
    Terminal,
    cpabe,
    decrypt,
    encrypt,
    inspect,
    keygen,
    mode,
    objects,
    snapshot,
    write,
)
from cli.hints import follow
from cli.manual import examples, run_in_one_shell
from cli.vaults import files_in, listed, object_of, put, read, seen_by, stored, study, tree
from machines import ROOT


@pytest.fixture(autouse=True)
def source(acme):
    keygen("bo", "staff")
    study()


@pytest.mark.parametrize("form", [[], ["--compress"]])
def test_names_times_modes_links_and_holes_come_back(form):
    names = ["-", "a b", "a\nb", "a\\b", "e\u0301", "\u00e9", "A", "a", "a.b", "x" * 255, "\udcff"]
    for name, size in zip(
        names, [0, 1, 255, 256, 257, 65535, 65536, 65537, 2**20, 2**20 + 1, 300_000], strict=True
    ):
        write(f"study/odd/{name}", random.randbytes(size))
    with open("study/holes", "wb") as file:
        file.seek(5 << 20), file.write(b"middle"), file.truncate(10 << 20)
    (
        os.makedirs("study/a/empty"),
        os.symlink("../nowhere", "study/a/link"),
        os.symlink("/", "study/top"),
    )
    os.chmod("study/readme.txt", 0o6755), os.chmod("study/visits", 0o555)
    os.utime("study/readme.txt", ns=(0, -(10**17) + 123)), os.utime("study/a", ns=(0, 10**18 + 1))
    put(*form)

    def described(bits):
        return lambda own: (own.st_mtime_ns, stat.S_ISLNK(own.st_mode) or own.st_mode & bits)

    read("get", "-o", "private"), read("get", "-o", "same", "--keep-modes")
    assert tree("private", described(0o7777)) == tree("study", described(0o700))
    assert tree("same", described(0o7777)) == tree("study", described(0o777))
    assert mode("private") == 0o700 and os.stat("same/holes").st_blocks < 100
    assert read("cat", "odd/\udcff").stdout == Path("study/odd/\udcff").read_bytes()
    assert b"odd/a\\x0ab" in read("ls").stdout or b"odd/a\\nb" in read("ls").stdout
    assert (
        objects("vault", "ls", "shared", "-k", "ana.key", "odd/\udcff")[0]["path_base64"]
        == "b2RkL/8="
    )
    (
        os.chmod("study/visits", 0o755),
        write("study/visits/april.csv", ""),
        os.chmod("study/visits", 0o555),
    )
    (
        put(*form),
        read("get", "-o", "same", "--keep-modes", says="wrote 1 file", preexec_fn=as_ordinary_user),
    )
    assert tree("same", described(0o7777)) == tree("study", described(0o777))


def test_a_path_is_a_file_a_directory_or_a_pattern():
    for name in ["visits/readme.txt", "visits/a[1].csv", "visits/2026/may.csv"]:
        write(f"study/{name}", name)
    put()
    assert listed("ana.key", "readme.txt") == listed("ana.key", "./readme.txt") == ["readme.txt"]
    assert listed("ana.key", "visits/a[1].csv") == ["visits/a[1].csv"]
    assert listed("ana.key", "visits/*.csv") == ["visits/a[1].csv", "visits/march.csv"]
    assert listed("bo.key", "*.txt") == ["readme.txt", "visits/readme.txt"]
    assert len(listed("ana.key", "visits/", "legal")) == 5 and listed("ana.key", ".") == listed()
    read("get", "may.csv", "typo", "-o", "mine", expect=1, says="typo: is not among")
    assert list(tree("mine")) == ["visits", "visits/2026", "visits/2026/may.csv"]
    (entry,) = objects("vault", "ls", "shared", "readme.txt", "-k", "bo.key")
    modified = time.strftime(
        "%Y-%m-%dT%H:%M:%SZ", time.gmtime(os.stat("study/readme.txt").st_mtime_ns // 10**9)
    )
    assert entry == {
        "path": "readme.txt",
        "type": "file",
        "size": 8,
        "modified": modified,
        "policy": "staff",
    }
    assert read("ls", "-l", "readme.txt").stdout.decode().split() == [
        "-rw-r--r--",
        "8",
        modified,
        "readme.txt",
        "(staff)",
    ]


@pytest.mark.parametrize("action", [["ls"], ["cat"], ["get", "-o", "mine"]])
def test_a_file_that_does_not_open_is_like_one_that_is_not_there(action):
    put()
    hidden, missing = (
        read(*action, f"legal/{name}.txt", key="bo.key", expect=1) for name in ("merger", "absent")
    )
    assert hidden.message.replace("merger", "absent") == missing.message
    assert not hidden.stdout and not os.path.exists("mine")


def test_get_replaces_only_with_force_and_never_a_master_key():
    os.symlink("readme.txt", "study/link"), put()
    assert read("get", "-o", "mine", "--dry-run").stdout.count(b"\n") == 4 and not os.path.exists(
        "mine"
    )
    read("get", "-o", "mine"), read("get", "-o", "mine", says="wrote 0 files; 4 up to date")
    write("mine/readme.txt", "My notes"), os.remove("mine/link"), os.symlink("other", "mine/link")
    before = files_in("mine")
    read("get", "-o", "mine", expect=1, says="2 failures"), read("get", "-fo", "mine", "--dry-run")
    assert files_in("mine") == before
    read("get", "-fo", "mine")
    assert files_in("mine") == files_in("study")
    shutil.copy(MASTER, "mine/readme.txt")
    read("get", "-fo", "mine", expect=1, says="is a master key")


def test_plaintext_stays_out_of_vaults_and_of_git():
    put(), put(vault="other"), shutil.copytree("other", "study/inner")
    read("get", "-o", "shared/mine", expect=1, says="inside the vault")
    put(), read("get", "-o", "mine"), read("get", "-o", "mine")
    assert files_in("mine") == files_in("study")
    write("study/inner/plain.txt", "x"), put()
    read("get", "-o", "mine", expect=1, says="inside a vault")
    subprocess.run(["git", "init", "-q", "repo"], check=True)
    shutil.copy("study/.cpabe.toml", "repo"), read("get", "readme.txt", "-o", "repo")
    assert b"readme" not in subprocess.check_output(["git", "-C", "repo", "status", "-s"])


def test_cat_keeps_binary_data_off_a_terminal():
    write("study/blob", b"\x1b]0;title\x07"), put()
    terminal = Terminal("vault", "cat", "shared", "blob", "-k", "ana.key")
    assert terminal.finish() == 2 and b"title" not in terminal.screen
    read("cat", "visits", expect=2, says="is a directory")


def test_check_says_what_it_cannot_see_and_prunes_only_what_is_old_and_unused():
    put(), shutil.copytree("shared", "old")
    write("study/readme.txt", "new"), put()
    read("check", key="bo.key", says="did not open 1 part and 1 object")
    shutil.copytree("old", "shared", dirs_exist_ok=True)  # as a sync that never deletes
    for name in [".DS_Store", "data/ab/notes", "parts/x.cpabe", "revisions/1.json"]:
        write(f"shared/{name}", "not ours")
    assert objects("status", "shared", expect=1)[0]["problems"] == ["superseded-parts"]
    before, later = stored(), {"days": 8}
    read("check", "--prune", expect=1, says="is superseded")
    read("check", "--prune", key="bo.key", faults=later, expect=1, says="is not pruned")
    read("check", "--prune", "--dry-run", faults=later, says="would prune 2 files")
    for part in stored("parts") - stored("parts", "old") - {"parts/x.cpabe"}:
        os.rename(f"shared/{part}", "part")
        read("check", "--prune", faults=later, expect=1, says="has not arrived yet")
        os.rename("part", f"shared/{part}")
    assert stored() == before
    read("check", "--prune", faults=later, says="pruned 2 files")
    assert len(before - stored()) == 2 and seen_by("ana.key") == files_in("study")
    shutil.copytree("old", "shared", dirs_exist_ok=True)
    follow(read("check", expect=1)), read("check", says="no revision uses 1 object")


def test_inspect_list_status_and_rewrap_take_a_vault_as_a_whole():
    put(vault="top/shared")
    facts = inspect("top/shared")
    assert (facts["kind"], facts["format"], facts["objects"]) == ("vault", 3, 3)
    assert (
        inspect("top", "-r") == facts and b"dept = legal" in cpabe("inspect", "top/shared").stdout
    )
    for path in (["top/shared"], ["top", "-r"]):
        groups = objects("list", "-a", "acme", "--can-open", *path)
        readers = {one["policies"][0]: [key["name"] for key in one["keys"]] for one in groups}
        assert readers == {"staff": ["ana", "bo"], "staff and dept = legal": ["ana"]}
    shutil.copy("study/.cpabe.toml", "top"), cpabe("status", "top", says="1 file in order")
    cpabe("revoke", "-a", "acme", "bo"), cpabe("status", "top", expect=1)
    before = snapshot("top")
    cpabe("rewrap", "-k", MASTER, "-r", "top", "--dry-run", says="would rewrap 2 files")
    cpabe(
        "rewrap",
        "-k",
        MASTER,
        "-P",
        PUBLIC,
        "-p",
        "guest",
        "top/shared",
        expect=1,
        says="--allow-wider",
    )
    assert snapshot("top") == before
    cpabe("rewrap", "-k", "bo.key", "-r", "top", expect=3, says="rewrapped 1 file")
    cpabe("rewrap", "-k", MASTER, "-r", "top"), cpabe("status", "top")
    read("ls", key="bo.key", vault="top/shared", expect=3)
    assert seen_by("ana.key", "top/shared") == files_in("study")


def test_no_other_command_changes_a_file_inside_a_vault():
    put(), write("plain", "x"), encrypt("staff", "plain")
    part, blob = str(next(Path("shared/parts").iterdir())), str(object_of("readme.txt"))
    os.symlink(part, "link.cpabe")
    before = snapshot("shared")
    for arguments in [
        ["-r", "--rm", "shared"],
        ["-r", "--rm", "shared/data"],
        [blob],
        [blob, "--rm", "-o", "out"],
        ["plain", "-fo", blob],
        ["plain", "--output-dir", "shared/data/new/deeper"],
    ]:
        assert "vault" in encrypt("staff", *arguments, expect=None).message
    for arguments in [
        ["-r", "shared"],
        [part],
        [part, "-c"],
        ["plain.cpabe", "-o", "shared/plain"],
    ]:
        assert decrypt(*arguments, expect=None).returncode in (1, 2)
    for arguments in [[part], ["link.cpabe"], ["-r", "shared/parts"]]:
        cpabe(
            "rewrap",
            "-k",
            MASTER,
            "-P",
            PUBLIC,
            "-p",
            "staff and dept = legal and x",
            *arguments,
            expect=1,
            says="inside the vault",
        )
    assert cpabe(
        "edit", "-k", MASTER, "-P", PUBLIC, part, env={"EDITOR": "true"}, expect=None
    ).returncode
    cpabe("keygen", "-a", "acme", "-fo", blob, "staff", expect=1, says="inside the vault")
    assert snapshot("shared") == before
    shutil.move("shared", "top/shared")
    before = snapshot("top")
    encrypt("staff", "-r", "--rm", "top", says="passed over, as it is a vault")
    assert snapshot("top") == before


def test_the_manual_s_walk_works_against_a_webdav_server(webdav):
    shutil.rmtree("study"), shutil.rmtree("acme")
    commands = [command for command, _ in examples(ROOT / "man" / "cpabe-vault.1")]
    assert commands.count("store=:local:bucket") == 1
    commands[commands.index("store=:local:bucket")] = "store=:webdav:bucket"
    results = run_in_one_shell(commands, RCLONE_WEBDAV_URL=webdav, no_proxy="127.0.0.1")
    assert [command for command, (code, _, _) in zip(commands, results, strict=True) if code] == [
        "cpabe vault ls shared -k keys/bo.key"
    ]
    assert stored(vault="served/bucket/study") == stored() and len(stored("data", "fetched")) == 3
    read("check", key="keys/ana.key", vault="served/bucket/study")
    read("ls", key="keys/bo.key", vault="served/bucket/study", expect=3)
