"""The commands that only remove meet a fault at each of their steps."""

import itertools
import os
import shutil
from pathlib import Path

import pytest

from cli.harness import MASTER, PUBLIC, cpabe, encrypt, opens, snapshot, write
from faults.scenarios import PLAIN, forget, put_the_vault
from faults.test_every_step import FAULTS

each_fault = pytest.mark.parametrize("fault", ["io-error", "sigkill", "sigint-after"])


def each_faulty_run(arguments, fault, folder, **others):
    """Each starts from the folder as it is now."""
    shutil.copytree(folder, "../saved")
    log = Path("../log").resolve()
    for step in itertools.count(1):
        shutil.rmtree(folder), shutil.copytree("../saved", folder), log.unlink(missing_ok=True)
        result = cpabe(*arguments, faults=FAULTS[fault](step) | {"log": log, **others}, expect=None)
        if "!" not in log.read_text():
            assert step > 1 and result.returncode == 0
            return
        yield result.returncode


@each_fault
def test_pruning(world, fault):
    forget(can_remember=True), put_the_vault(), shutil.copytree("vault", "old")
    write("docs/one", PLAIN[1:]), put_the_vault()
    needed = snapshot("vault")
    shutil.copytree("old", "vault", dirs_exist_ok=True)
    prune = ["vault", "check", "vault", "--prune", "-k", MASTER]
    for code in each_faulty_run(prune, fault, "vault", days=8):
        assert needed.items() <= snapshot("vault").items()
        if code != 0:
            cpabe(*prune, faults={"days": 8})
        assert snapshot("vault") == needed


@each_fault
def test_forgetting(world, fault):
    def old_key_lets_ana_in():
        made = cpabe("encrypt", "-P", "old.json", "-p", "staff", stdin=b"x").stdout
        return opens("ana.key", write("new.cpabe", made))

    forget(can_remember=True), shutil.copy(PUBLIC, "old.json")
    cpabe("revoke", "-a", "acme", "ana"), encrypt("staff")
    assert not old_key_lets_ana_in()
    for code in each_faulty_run(["forget", PUBLIC], fault, os.environ["XDG_STATE_HOME"]):
        if code != 0:
            cpabe("forget", PUBLIC)
        assert old_key_lets_ana_in()
