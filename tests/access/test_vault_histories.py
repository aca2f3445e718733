"""Vaults against a model: over random histories, and with a fault at each step of a change."""

import os
import random
import shutil
from pathlib import Path

import pytest

from access.vault_history import History
from cli.harness import MASTER, PUBLIC, cpabe, keygen, write
from cli.vaults import files_in, put, read, seen_by, stored, study
from machines import EXHAUSTIVE, LINUX_EXTRAS

ALL_KINDS = {"--adopt", "--resolve", "--delete", "--keep", "--allow-wider", "revoke", "conflict"}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("seed", range(20 if EXHAUSTIVE else 1))
def test_every_key_reads_what_the_model_says(seed):
    history = History(random.Random(seed))
    for _ in range(60 if EXHAUSTIVE else 25):
        history.step()
    assert seed != 0 or history.done >= ALL_KINDS


@pytest.mark.parametrize("fault", ["kill_at", "fail_at"])
@pytest.mark.parametrize("change", ["first", "later", "rewrap"])
@pytest.mark.parametrize("no_tmpfile", [0, 3] if EXHAUSTIVE else [0])
def test_a_fault_at_any_step_leaves_the_old_vault_or_the_new(change, fault, no_tmpfile, home):
    cpabe("setup", "acme"), keygen("bo", "staff"), study()
    old = None
    if change != "first":
        put(), cpabe("revoke", "-a", "acme", "bo")
        old = files_in("study")
    if change == "later":
        write("study/readme.txt", "changed"), os.remove("study/legal/merger.txt")
        os.rename("study/visits/march.csv", "study/legal/march.csv")
    command = ["vault", "put", "study", "shared", "--delete", "-j1"]
    if change == "rewrap":
        command = ["rewrap", "-k", MASTER, "-P", PUBLIC, "shared"]
    new, outcomes = files_in("study"), set()
    os.makedirs("shared", exist_ok=True)
    shutil.copytree("shared", "saved/vault"), shutil.copytree(home, "saved/home")
    stride = 1 if EXHAUSTIVE or (change, fault) == ("later", "kill_at") else 5
    for step in range(1, 200, stride):
        for folder, saved in [("shared", "saved/vault"), (home, "saved/home")]:
            shutil.rmtree(folder), shutil.copytree(saved, folder)
        Path("steps").unlink(missing_ok=True)
        faults = {fault: step, "log": "steps", "no_tmpfile": no_tmpfile}
        code = cpabe(*command, faults=faults, expect=None).returncode
        if "!" not in Path("steps").read_text():
            break
        revisions = [name for name in stored("revisions") if name.endswith(".json")]
        is_new = len(revisions) == (1 if change == "first" else 2)
        outcomes.add(is_new)
        assert is_new or code != 0
        if is_new or old:
            assert seen_by(MASTER) == (new if is_new else old)
        cpabe(*command)
        assert change == "rewrap" or len(stored("parts")) == 2
        result = read(
            "check", "--prune", key=MASTER, faults={"days": 8}, says=f"verified {len(new)} files"
        )
        assert len(stored("data")) == len(new) and len(stored("parts")) == 2
        assert not is_new or change == "rewrap" or "pruned 0 files" in result.message
    assert outcomes >= {False, stride == 1}  # a sample may miss the few steps after the revision
    assert files_in("study") == new == seen_by(MASTER)


def test_objects_parts_and_the_revision_are_synced_in_that_order_before_any_removal():
    cpabe("setup", "acme"), study(), put()
    write("study/readme.txt", "changed")
    before = stored()
    put(faults={"log": "steps", "inodes": 1, "dirty": 10**9})
    steps, order = Path("steps").read_text().split(), [-1]
    for name in sorted(stored() - before):  # an object, a part and a revision
        path = Path("shared", name)
        own = [("fsync", path), ("linkat" if LINUX_EXTRAS else "link", path)][
            :: -1 if name.startswith("data") else 1
        ]
        for step, one in [*own, ("fsync-directory", path.parent)]:
            order.append(steps.index(f"{step}:{one.stat().st_ino}", order[-1] + 1))
    removals = [at for at, step in enumerate(steps) if step.startswith("unlink")]
    if not LINUX_EXTRAS:  # there, each link is followed by the removal of a temporary name
        removals = [at for at in removals if not steps[at - 1].startswith("link")]
    # The old object, part and listing, and the record of the new part's name.
    assert len(order) == 10 and len(removals) == 4 and min(removals) > order[-1]
