"""Writing a vault: what each run stores, refuses and removes."""

import os
import random
import shutil
from pathlib import Path

import pytest

from cli.confinement import as_ordinary_user
from cli.harness import MASTER, PUBLIC, cpabe, elsewhere, encrypt, keygen, objects, snapshot, write
from cli.hints import follow
from cli.vaults import files_in, listed, object_of, put, read, rules, seen_by, stored, study

ALL = ["legal/merger.txt", "readme.txt", "visits/march.csv"]
ADOPT = ["--adopt", "-k", MASTER]


@pytest.fixture(autouse=True)
def source(acme):
    keygen("bo", "staff")
    study()


def test_each_person_sees_their_own_and_the_storage_no_name():
    put(says="added 3 files")
    assert (listed("ana.key"), listed("bo.key")) == (ALL, ALL[1:])
    assert seen_by("ana.key") == files_in("study")
    assert b"legal" not in read("ls", "-l", key="bo.key").stdout
    read("ls", key=keygen("cy", "guest"), expect=3, says="none of its parts opens")
    everything = "".join(stored()).encode() + b"".join(snapshot("shared").values())
    assert not any(word in everything for word in [b"merger", b"readme", b"visits", b"Welcome"])
    assert [len(stored(folder)) for folder in ("revisions", "parts", "data")] == [1, 2, 3]


def test_a_run_with_nothing_to_do_writes_nothing_and_reads_no_file(home):
    large, unreadable = write("study/large", bytes(2 << 20)), {"bad_sector": 1 << 20}
    put()
    before = snapshot("shared"), snapshot(home)
    put(says="4 up to date", faults=unreadable | {"log": "steps"})
    assert (snapshot("shared"), snapshot(home)) == before and not os.path.exists("steps")
    large.touch(), put(faults=unreadable, expect=1, says="large: cannot read")


def test_a_change_rewrites_its_own_object_and_part_alone():
    put()
    before, status = snapshot("shared"), os.stat("study/legal/merger.txt")
    write("study/legal/merger.txt", "The merger is off")
    os.utime("study/legal/merger.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
    put(says="1 changed")
    after = snapshot("shared")
    folders = [
        sorted(Path(p).parts[1] for p in a.keys() - b.keys())
        for a, b in [(after, before), (before, after)]
    ]
    assert folders == [["data", "parts", "revisions"], ["data", "parts"]]
    assert all(after[path] == before[path] for path in after.keys() & before.keys())
    assert seen_by("ana.key") == files_in("study")


@pytest.mark.parametrize("size", [100, 1_200_000])
def test_equal_contents_in_a_part_keep_their_object(size):
    for name in "ab":
        write(f"study/visits/{name}", random.randbytes(size))
    write("study/empty", "")
    put()
    before = stored("data")
    os.rename("study/visits", "study/calls")
    put(says="3 moved")
    for old, new in [("a", "c"), ("b", "a"), ("c", "b"), ("../empty", "nothing")]:
        os.rename(f"study/calls/{old}", f"study/calls/{new}")
    shutil.copy("study/calls/a", "study/copy")
    put()
    assert stored("data") == before and seen_by("ana.key") == files_in("study")
    os.remove("study/calls/a")
    put("--delete")
    assert stored("data") == before and seen_by("ana.key") == files_in("study")


def test_a_missing_or_short_object_and_a_lost_part_are_made_anew():
    put()
    gone, short = object_of("readme.txt"), object_of("visits/march.csv")
    gone.unlink(), short.write_bytes(short.read_bytes()[:-1])
    read("cat", "readme.txt", expect=1, says="has not arrived yet")
    read("cat", "visits/march.csv", expect=4, says="not all of it has arrived yet")
    put(says="2 changed")
    assert not gone.exists() and not short.exists()
    for spoil in (os.remove, lambda path: path.write_bytes(path.read_bytes()[:-1])):
        spoil(next(Path("shared/parts").iterdir()))
        assert read("ls", expect=None).returncode in (1, 4)
        put()
        assert seen_by("ana.key") == files_in("study") and len(stored("parts")) == 2


def test_a_damaged_object_is_found_and_its_hint_mends_it():
    put()
    path = object_of("readme.txt")
    path.write_bytes(bytes(len(path.read_bytes())))
    follow(read("check", expect=4, says="readme.txt: its object"))
    put()
    read("check", says="verified 3 files in 2 parts")


@pytest.mark.parametrize("how", ["put", "rewrap"])
def test_a_revocation_rewrites_only_the_parts(how):
    for number in range(300):
        write(f"study/visits/visit-{number:04}.csv", str(number))
    put()
    shutil.copytree("shared", "kept")
    cpabe("revoke", "-a", "acme", "bo")
    assert objects("status", "shared", expect=1)[0]["problems"] == ["lags-revocation"]
    put() if how == "put" else cpabe("rewrap", "-k", MASTER, "-P", PUBLIC, "shared")
    cpabe("status", "shared")
    read("ls", key="bo.key", expect=3, says="revoked")
    assert stored("data") == stored("data", "kept") and not stored("parts") & stored(
        "parts", "kept"
    )
    assert (
        sum(os.path.getsize(f"shared/{new}") for new in stored() - stored("", "kept")) < 150 * 303
    )
    before = snapshot("shared")
    put()  # it knows its own parts, also when they are rewrapped
    assert snapshot("shared") == before and seen_by("ana.key") == files_in("study")


def test_rekeying_ends_what_an_old_part_opens_also_for_kept_files():
    write("study/old.txt", "kept " * 50_000)
    put("--compress")
    everything = files_in("study")
    shutil.copytree("shared", "kept")
    os.remove("study/old.txt")
    put("--keep", "--rekey")
    assert not stored("data") & stored("data", "kept") and seen_by("ana.key") == everything
    cpabe("rewrap", "--rekey", "-k", MASTER, "-P", PUBLIC, "shared", expect=2, says="put --rekey")


def test_a_stale_public_key_does_not_undo_a_rewrapping():
    shutil.copy(PUBLIC, "old.json")
    given = ["-P", "old.json", "-p", "staff and dept = legal"]
    put(*given, env=elsewhere())
    cpabe("revoke", "-a", "acme", "ana")
    cpabe("rewrap", "-k", MASTER, "-P", PUBLIC, "shared")
    write("study/new.txt", "new")
    put(*given, env=elsewhere(), expect=1, says="let revoked keys back in")
    read("ls", expect=3)


def test_what_has_gone_stays_until_the_writer_says():
    put()
    os.remove("study/readme.txt"), write("study/new.txt", "new")
    os.remove("study/visits/march.csv")
    put(expect=1, says="2 failures"), put(expect=1, says="--delete")
    assert listed() == sorted([*ALL, "new.txt"])
    put("--keep"), put(says="2 kept")
    assert read("cat", "readme.txt").stdout == b"Welcome."
    put("--delete", says="2 deleted")
    assert seen_by("ana.key") == files_in("study") and len(stored("data")) == 2
    assert os.path.isdir("seen/visits")


def test_a_file_that_is_skipped_from_now_on_has_gone():
    put()
    rules(("readme.txt", None), ("/legal/", "staff and dept = legal"), ("*", "staff"))
    put(expect=1, says="has gone"), put("--delete")
    assert "readme.txt" not in listed()


def test_a_kept_file_keeps_its_policy_when_its_rule_goes_and_follows_a_stricter_one():
    put()
    shutil.rmtree("study/legal"), shutil.rmtree("study/visits")
    old = object_of("visits/march.csv")
    rules(("/visits/", "staff and level >= 4"), ("*", "staff"))
    put("--keep")
    assert (listed("ana.key"), listed("bo.key")) == (ALL, ["readme.txt"]) and not old.exists()
    cpabe("revoke", "-a", "acme", "ana")
    put(), read("ls", expect=3), read("check", key=MASTER, says="verified 3 files")


@pytest.mark.parametrize("gone", ["readme.txt", "visits"])
def test_a_kept_file_is_not_lost_to_a_directory_of_its_name_or_the_other_way(gone):
    put()
    before = seen_by("ana.key")
    os.rename(f"study/{gone}", "elsewhere")
    write("study/visits" if gone == "visits" else "study/readme.txt/new", "new")
    put("--keep", expect=1, says="is in its way")
    assert seen_by("ana.key") == before and len(stored("data")) == 3
    put("--delete")
    assert seen_by("ana.key") == files_in("study")


@pytest.mark.parametrize("way", ["rename", "rename and edit", "copy and remove", "two runs"])
def test_contents_do_not_stay_under_the_rule_that_they_have_left(way):
    put()
    old = object_of("readme.txt")
    (os.rename if "rename" in way else shutil.copy)("study/readme.txt", "study/legal/readme.txt")
    if way == "rename and edit":
        write("study/legal/readme.txt", "edited")
    if way == "two runs":
        put()
    Path("study/readme.txt").unlink(missing_ok=True)
    put("--keep")
    assert listed("bo.key") == ["visits/march.csv"] and not old.exists()
    assert seen_by("ana.key") == files_in("study")


@pytest.mark.parametrize("change", ["rule", "move", "policy"])
def test_a_wider_policy_needs_its_flag(change):
    put()
    given = ["-P", PUBLIC, "-p", "staff"] * (change == "policy")
    if change == "rule":
        rules(("/legal/", "staff or guest"), ("*", "staff"))
        write("study/legal/new.txt", "new")
    elif change == "move":
        os.rename("study/legal/merger.txt", "study/merger.txt")
    put(*given, "--delete", expect=1, says="--allow-wider")
    assert listed("bo.key") == ALL[1:] and "legal/merger.txt" in listed("ana.key")
    put(*given, "--allow-wider")
    assert seen_by("bo.key") == files_in("study")


def test_a_rewrapping_to_a_stricter_policy_is_not_undone_and_saves_new_objects():
    put()
    before = stored("data")
    strict = "staff and level >= 4"
    cpabe("rewrap", "-k", MASTER, "-P", PUBLIC, "--from", "staff", "-p", strict, "shared")
    put(expect=1, says="--allow-wider"), read("ls", key="bo.key", expect=3)
    rules(("/legal/", "staff and dept = legal"), ("*", strict))
    put(), read("ls", key="bo.key", expect=3)
    assert stored("data") == before and listed() == ALL


def test_a_signature_is_not_dropped_unasked():
    sign = ["--sign", keygen("pub", "--signing", "steward")]
    demand = ["-P", PUBLIC, "--signer", "pub"]
    put(), read("ls", *demand, expect=4, says="is not signed")
    put(*sign), read("ls", *demand, says="2 parts signed with")
    put(expect=1, says="drop its signature"), read("ls", *demand)
    put("--allow-drop"), read("ls", *demand, expect=4)


def test_another_machine_has_to_adopt_the_vault():
    put()
    before = snapshot("shared")
    put(env=elsewhere(), expect=1, says="--adopt")
    put("--adopt", "-k", "bo.key", env=elsewhere(), expect=3, says="master key")
    assert snapshot("shared") == before
    data = stored("data")
    put(*ADOPT, env=elsewhere(), says="3 up to date"), put(env=elsewhere())
    put(expect=1, says="did not write"), put(*ADOPT), put()
    assert stored("data") == data and len(stored("parts")) == 2


def test_a_damaged_listing_refuses_until_the_vault_is_adopted(home):
    put()
    (listing,) = home.glob(".local/state/cpabe/vaults/*/*")
    assert listing.stat().st_mode & 0o777 == 0o600
    encrypt("staff", "-r", listing.parent, expect=1, says="the private listing of a vault")
    listing.write_bytes(listing.read_bytes().replace(b"readme", b"reedme"))
    put(expect=1, says="--adopt"), put(*ADOPT), put()
    assert listed() == ALL


def test_two_writers_make_a_conflict_in_which_nothing_is_removed():
    put(), shutil.copytree("shared", "copy")
    put(*ADOPT, vault="copy", env=elsewhere())
    write("study/new.txt", "new"), put()
    shutil.copytree("copy", "shared", dirs_exist_ok=True)
    before = snapshot("shared")
    for command in (["vault", "ls"], ["vault", "check", "--prune"], ["rewrap", "-P", PUBLIC]):
        cpabe(*command, "-k", MASTER, "shared", expect=1, says="--resolve")
    cpabe("inspect", "shared", expect=1, says="has a conflict"), put(expect=1, says="--resolve")
    assert snapshot("shared") == before
    put("--resolve"), read("check")
    assert seen_by("ana.key") == files_in("study")


@pytest.mark.parametrize("which", [1, 2])
def test_a_revision_that_is_torn_or_lost_is_resolved_too(which):
    for text in "abc":
        write("study/readme.txt", text), put()
    path = sorted(Path("shared/revisions").iterdir())[which]
    path.unlink() if which == 1 else path.write_text("{")
    read("ls", expect=1 if which == 1 else 4, says="has not arrived" if which == 1 else "--resolve")
    put("--resolve")
    assert seen_by("ana.key") == files_in("study")


def test_an_empty_source_and_misplaced_vaults_are_refused():
    put(vault="study/inside", expect=2, says="inside its source")
    os.symlink("study/visits", "link"), put(vault="link/x", expect=2, says="inside its source")
    put(vault="acme", expect=2, says="has other files")
    write("shared/.DS_Store", ""), put()
    cpabe("vault", "put", "shared", "study", expect=2, says="the source first")
    put(vault="shared/data/x", expect=1, says="inside the vault")
    before = snapshot("shared")
    for path in ALL:
        os.remove(f"study/{path}")
    put("--delete", expect=1, says="has no file"), put(vault="new", expect=1)
    assert snapshot("shared") == before and not os.path.exists("new")


def test_what_cannot_be_read_has_not_gone():
    put()
    write("study/readme.txt", "changed"), write("study/new.txt", "new")
    os.rename("study/legal/merger.txt", "study/legal/deal.txt")
    closed = ["study/visits", "study/readme.txt", "study/legal/deal.txt"]
    for path in closed:
        os.chmod(path, 0)
    try:
        put("--delete", "--rekey", expect=1, says="3 failures", preexec_fn=as_ordinary_user)
    finally:
        for path in closed:
            os.chmod(path, 0o700)
    assert list(seen_by("ana.key").items()) and listed() == sorted([*ALL, "new.txt"])
    assert read("cat", "readme.txt").stdout == b"Welcome."


def test_no_secret_and_nothing_of_git_is_stored_and_encrypted_files_are(home):
    for name in [".git/config", ".gitignore", "visits/.GIT/config"]:
        write(f"study/{name}", "x")
    os.mkfifo("study/pipe"), shutil.copy(MASTER, "study/backup")
    rules(("pay.csv", "staff and dept = legal"), ("*", "staff"))
    encrypt("staff and dept = legal", "-o", "study/pay.csv.cpabe", stdin=b"pay")
    state = {"XDG_STATE_HOME": os.path.abspath("study/state")}
    put(expect=1, says="it is a master key", env=state), os.remove("study/backup")
    put(says="passed over 1 special file", env=state)
    assert [path for path in listed() if not path.startswith("state/")] == sorted(
        [*ALL, "pay.csv.cpabe"]
    )
    assert not [path for path in listed() if "vaults" in path] and "pay.csv.cpabe" not in listed(
        "bo.key"
    )
    assert read("cat", "pay.csv.cpabe").stdout == Path("study/pay.csv.cpabe").read_bytes()


def test_an_empty_directory_and_a_backup_follow_the_rules_for_what_they_stand_for():
    rules(
        ("/cases/*", "staff and dept = legal"),
        ("pay.csv", "staff and dept = legal"),
        ("*", "staff"),
    )
    os.makedirs("study/cases"), os.mkdir("study/open"), write("study/pay.csv~", "pay")
    put()
    assert {b"cases/", b"pay.csv~", b"open/"} <= set(read("ls").stdout.split())
    assert {b"cases/", b"pay.csv~", b"open/"} & set(read("ls", key="bo.key").stdout.split()) == {
        b"open/"
    }


def test_a_dry_run_shows_who_would_see_what_and_writes_nothing(home):
    before = snapshot(home)
    assert put("--dry-run").stdout.decode().splitlines() == [
        "policy: staff and dept = legal",
        "  added       legal/merger.txt",
        "policy: staff",
        "  added       readme.txt",
        "  added       visits/march.csv",
    ]
    assert not os.path.exists("shared") and snapshot(home) == before
    put()
    os.remove("study/readme.txt"), os.rename("study/visits/march.csv", "study/legal/march.csv")
    write("study/legal/merger.txt", "off")
    before = snapshot("shared"), snapshot(home)
    planned = objects("vault", "put", "study", "shared", "--delete", "--dry-run")
    assert (snapshot("shared"), snapshot(home)) == before
    done = objects("vault", "put", "study", "shared", "--delete")
    assert [one | {"dry_run": False} for one in planned] == done
    assert [one["result"] for one in done] == ["moved", "changed", "deleted", "added"]


def test_a_long_run_commits_as_it_goes_and_a_rerun_finishes_it():
    for number in range(4200):
        write(f"study/many/{number}", str(number))
    put("-j1", faults={"tick": 1, "kill_named": "1-*.json"}, expect=-9)
    assert len(listed()) == 4096
    first = stored("data")
    put(says="added 107 files")
    assert first < stored("data") and len(listed()) == len(stored("data")) == 4203


@pytest.mark.parametrize("scheme", ["bb1", "bsw", "joint"])
def test_other_schemes(scheme):
    cpabe("setup", "other", "--scheme", scheme, *["--label", "other"] * (scheme == "joint"))
    key = keygen("cy", "a", *["--person", "cy"] * (scheme == "joint"), authority="other")
    os.remove("study/.cpabe.toml")
    put("-P", "other", "-p", "a or b")
    before = snapshot("shared")
    put("-P", "other", "-p", "b or a")
    assert snapshot("shared") == before and seen_by(key) == files_in("study")
    put("-P", PUBLIC, "-p", "staff", expect=1, says="--allow-wider --allow-drop")
