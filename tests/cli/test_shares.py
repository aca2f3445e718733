"""A master key in shares. tests/unit/share_test.cpp makes the same attacks past every check."""

import base64
import itertools
import json
import os
import resource
import shutil
from pathlib import Path

import pytest

from cli.harness import (
    MASTER,
    PUBLIC,
    SAVED_AS,
    cpabe,
    encrypt,
    inspect,
    keygen,
    mode,
    objects,
    opens,
    sealed,
    snapshot,
    write,
)
from cli.key_files import edited, secret_of
from machines import ROOT
from second.encoding import F


def split(folder="shares", threshold=3, count=5, *arguments, authority="acme", **options):
    numbers = ["--threshold", str(threshold), "--shares", str(count)]
    return cpabe("split", "-a", authority, *numbers, "-o", folder, *arguments, **options)


def given(*shares, folder="shares"):
    return [
        f"--share={folder}/share-{s}.json" if isinstance(s, int) else f"--share={s}" for s in shares
    ]


def read_with(*shares, **options):
    return cpabe("decrypt", "-c", *given(*shares), "file.cpabe", **options).stdout


def test_any_three_of_five_and_no_two():
    sealed("nobody")
    before = snapshot("acme")
    message = split().message
    assert "still opens every file" in message and "earlier split" in message
    assert snapshot("acme") == before
    assert sorted(os.listdir("shares")) == [f"share-{n}.json" for n in range(1, 6)]
    assert (mode("shares"), mode("shares/share-1.json")) == (0o700, 0o600)
    for three in [*itertools.combinations(range(1, 6), 3), (5, 1, 3, 2)]:
        assert read_with(*three) == b"secret"
    for two in itertools.combinations(range(1, 6), 2):
        assert read_with(*two, expect=3, says="needs 3 of its 5 shares") == b""


def test_every_command_that_takes_the_master_key_takes_shares():
    split(threshold=2)
    os.remove(MASTER)
    two = given(2, 4)
    cpabe("revoke", "-a", "acme", "ana", expect=1, says="--share")
    old, bo = sealed("staff", name="old"), keygen("bo", "staff", *two)
    for command in [["revoke", "ana"], ["declare", "staff"], ["publish"]]:
        cpabe(*command, "-a", "acme", *two)
    cpabe("rewrap", "-P", PUBLIC, *two, old)
    assert [opens(key, old) for key in ["ana.key", bo]] == [False, True]
    split("again", 2, 2, *two, says="the loss of one")
    cpabe("decrypt", "--test", *given(1, 2, folder="again"), old)
    assert sorted(os.listdir("acme")) == ["ledger.jsonl", "public.json"]

    commands = cpabe("__complete", "cpabe", "").stdout.decode().splitlines()[1:]
    for command in (line.split("\t")[0] for line in commands):
        options = cpabe("__complete", "cpabe", command, "--").stdout.decode()
        assert ("--master-key\t" in options) == ("--share\t" in options), command


@pytest.mark.parametrize("folder", ["new", "elsewhere"])
def test_setup_with_shares_writes_no_master_key(folder):
    place = ["-o", folder] if folder != "new" else []
    (made,) = objects("setup", "new", "--threshold", "2", "--shares", "3", *place)
    assert made["master_key"] is None and not Path("new/master.json").exists()
    assert made["shares"] == [f"{folder}/share-{n}.json" for n in (1, 2, 3)]
    facts = inspect(made["shares"][2])
    assert (facts["kind"], facts["number"], facts["threshold"], facts["shares"]) == (
        "share",
        3,
        2,
        3,
    )
    assert (facts["set"], facts["fingerprint"]) == (made["set"], made["fingerprint"])
    key = keygen("bo", "x", *given(1, 3, folder=folder), authority="new")
    cpabe("encrypt", "-P", "new/public.json", "-p", "x", "-o", "file.cpabe")
    assert opens(key, "file.cpabe")
    # They must not become the master key of a second ledger.
    cpabe("setup", "copy", "--threshold", "2", "--shares", "3", "-o", folder, expect=1)
    assert not Path("copy").exists()


def test_a_repeated_share_counts_once():
    sealed("x"), split()
    copy = shutil.copy("shares/share-1.json", "copy.json")
    read_with(1, 2, copy, expect=3, says="copy.json is the same share as shares/share-1.json")
    renumbered = edited(copy, "renumbered.json", number=3)
    read_with(1, 2, renumbered, expect=4, says="renumbered.json: the share was altered")
    assert read_with(1, 2, copy, 3) == b"secret"


def test_a_share_of_another_set_or_authority_is_named():
    (
        sealed("x"),
        split(),
        split("second"),
        cpabe("setup", "other"),
        split("third", authority="other"),
    )
    read_with(
        "second/share-3.json", 1, 2, expect=4, says="second/share-3.json: is from another split"
    )
    read_with(
        1, "third/share-3.json", 2, expect=4, says="third/share-3.json: is a share of another"
    )
    keygen("bo", "x", *given(1, 2, 3, folder="third"), expect=4, says="not this authority's")


def test_an_altered_share_is_named_even_against_a_single_other():
    sealed("x"), split(threshold=2)
    path = "shares/share-1.json"
    share, wrong = json.loads(Path(path).read_text()), secret_of("shares/share-3.json")
    its_hash = base64.b64encode(F("share", bytes.fromhex(share["set"]), 1, wrong)).decode()
    box = base64.b64decode(share["box"])
    for change in [
        {"secret": wrong},
        {"secret": wrong, "hashes": [its_hash, *share["hashes"][1:]]},
        {"threshold": 3},
        {"number": 0},
        {"number": 6},
        {"set": "0" * 32},
        {"box": base64.b64encode(box[::-1]).decode()},
    ]:
        bad = edited(path, "bad.json", **change)
        read_with(bad, 2, expect=4, says="bad.json: the share was altered")
        cpabe("inspect", bad, expect=4)
    read_with(edited(path, "bad.json", threshold=1), expect=4, says="bad.json")
    assert read_with(edited(path, "control.json"), 2) == b"secret"


def test_a_share_is_never_overwritten_or_removed():
    split(threshold=2)
    for number in (1, 2, 5):
        os.remove(f"shares/share-{number}.json")  # as if they had been handed out
    before = snapshot("shares")
    split("shares", 2, 2, expect=1, says="never overwritten")
    encrypt("x", "-fo", "shares/share-3.json", expect=1, says="never overwritten")
    encrypt("x", "--rm", "-o", "copy", "shares/share-3.json", expect=None)
    assert snapshot("shares") == before


def test_bad_usage():
    for threshold, count in [(1, 3), (4, 3), (2, 256), ("two", 3)]:
        split("shares", threshold, count, expect=2)
        cpabe("setup", "new", f"--threshold={threshold}", f"--shares={count}", expect=2)
    cpabe("setup", "new", "--shares", "3", expect=2, says="--threshold")
    cpabe("setup", "new", "--threshold=2", "--shares=3", "--protect", expect=2, says="passphrase")
    assert not Path("shares").exists() and not Path("new").exists()
    sealed("x"), split()
    for option in ["-k", "--master-key"]:
        cpabe("decrypt", option, "shares/share-1.json", "file.cpabe", expect=2, says="--share")
    read_with(MASTER, expect=2, says="is a master key, not a share")
    keygen("bo", "x", "--master-key", MASTER, *given(1, 2, 3), expect=2)


def test_a_share_with_a_passphrase():
    sealed("x"), split(threshold=2)
    cpabe("passphrase", "shares/share-1.json", "--new-passphrase-file", write("phrase", "horse"))
    read_with(1, 2, expect=1, says="shares/share-1.json: a passphrase is needed")
    assert read_with(1, 2, 3) == b"secret"
    cpabe("decrypt", "--test", *given(1, 2), "--passphrase-file", "phrase", "file.cpabe")
    assert not inspect("shares/share-1.json")["verified"]
    assert inspect("shares/share-1.json", "--passphrase-file", "phrase")["verified"]


def test_shares_as_people_save_them():
    sealed("x"), split("shares", len(SAVED_AS), len(SAVED_AS))
    for path, way in zip(Path("shares").iterdir(), SAVED_AS.values(), strict=True):
        path.write_bytes(way(json.dumps(json.loads(path.read_text()), indent=1, sort_keys=True)))
    assert read_with(*range(1, len(SAVED_AS) + 1)) == b"secret"


def test_an_authority_of_the_first_release_splits_in_place():
    shutil.copytree(ROOT / "tests/frozen/1/waters/bls12-381", "old")
    before = snapshot("old")
    split(threshold=2, authority="old")
    assert snapshot("old") == before
    os.remove("old/master.json")
    cpabe("decrypt", "--test", *given(1, 5), "old/rich.cpabe")
    keygen("new", "x", *given(2, 3), authority="old")
    assert inspect("new.key")["fingerprint"] == inspect("old/ana.key")["fingerprint"]


def test_very_many_shares_combine_quickly():
    def seconds_for(count):
        folder = f"of{count}"
        cpabe("split", "-a", "acme", f"--threshold={count}", f"--shares={count}", "-o", folder)
        options = [f"--share={path}" for path in Path(folder).iterdir()]
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        cpabe("publish", "-a", "acme", *options)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    # Each share lists all the others, so reading them takes 25 times as long, and not 125.
    assert seconds_for(250) < 45 * seconds_for(50)
