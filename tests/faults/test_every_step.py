"""Each command that writes meets each fault at each of its steps."""

import errno
import itertools
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from cli.harness import PROGRAM, mode, snapshot
from faults.checks import check_that_it_is_done, check_that_nothing_is_lost, is_temporary
from faults.scenarios import PLAIN, SCENARIOS, forget
from machines import BUILD, EXHAUSTIVE, LINUX_EXTRAS, SANITIZED

FAULTS = {
    "full-disk": lambda step: {"fail_at": step},
    "io-error": lambda step: {"fail_at": step, "error": errno.EIO},
    "sigkill": lambda step: {"kill_at": step, "signal": int(signal.SIGKILL)},
    "sigint": lambda step: {"kill_at": step, "signal": int(signal.SIGINT)},
    "sigint-after": lambda step: {"kill_at": step, "signal": int(signal.SIGINT), "after": 1},
}
FILE_SYSTEMS = {"ext4": 0, "no-tmpfile": 1, "nfs": 2, "no-links": 3}
# These meet each fault, and kill each way of naming a file.
USUAL = [
    ("ext4", "full-disk"),
    ("ext4", "sigkill"),
    ("ext4", "sigint-after"),
    ("no-tmpfile", "io-error"),
    ("no-tmpfile", "sigint"),
    ("nfs", "sigkill"),
]
if not LINUX_EXTRAS:  # then every file system is used as NFS is
    FILE_SYSTEMS = {"nfs": 2, "no-links": 3}
    USUAL = [("nfs", fault) for _, fault in USUAL]
RARER = [pair for pair in itertools.product(FILE_SYSTEMS, FAULTS) if pair not in USUAL]


def cases_for(turn):
    """All pairs for all commands would take long, so the commands take turns at most of them."""
    if SANITIZED:
        return [("ext4", "io-error")]  # a signal leaves nothing to unwind
    return USUAL + RARER[turn % 7 :: 7] if EXHAUSTIVE else USUAL[:2] + [USUAL[2 + turn % 4]]


def restore(files):
    for path, data in snapshot().items():
        if files.get(path) != data:
            os.unlink(path)
    for folder in ["new", "out"]:
        shutil.rmtree(folder, ignore_errors=True)
    for path in files:
        if not os.path.exists(path):
            shutil.copy2(Path("../before", path), path)


def finish(scenario, before, after, faults):
    named = [path for path in scenario.outputs if after.get(path) != before.get(path)]
    inputs = scenario.removes.keys() - scenario.outputs.keys()
    if scenario.ends_with in named:
        scenario.run(faults=faults, expect=1, says="never overwritten")
    elif not inputs or inputs & after.keys():
        scenario.run(scenario.redo if named else "", faults=faults)


@pytest.mark.parametrize(
    ("name", "system", "fault"),
    [(name, *case) for turn, name in enumerate(SCENARIOS) for case in cases_for(turn)],
)
def test_a_fault_at_each_step(world, name, system, fault, record_property):
    scenario, lacking = SCENARIOS[name], {"no_tmpfile": FILE_SYSTEMS[system]}
    scenario.prepare()
    before = snapshot()
    shutil.copytree(".", "../before")
    forget(fault.startswith("sig"))
    steps = scenario.steps(lacking)
    assert "fsync" in steps
    record_property("faults", len(steps))
    for step in range(1, len(steps) + 1):
        restore(before)
        forget(fault.startswith("sig"))
        log = Path(f"../log{step}").resolve()
        faults = FAULTS[fault](step) | lacking | {"log": log}
        result = scenario.run(faults=faults, expect=None)
        # With threads the steps come in no fixed order, and their number may differ.
        met = next((name[:-1] for name in log.read_text().split() if name.endswith("!")), None)
        print(f"step {step}, {met}: exit code {result.returncode}", result.message)
        after = snapshot()
        check_that_nothing_is_lost(scenario, before, after)
        for path in filter(is_temporary, after):
            assert fault == "sigkill" or met == "unlink"
            if system == "ext4":
                # It has a name only from linkat to rename, while another thread is at any step.
                assert "linkat" in log.read_text().split()
                assert met == "rename" or scenario.has_threads()
            if PLAIN[:64] in after[path] or b'"secret"' in after[path]:
                assert mode(path) & 0o077 == 0
        if result.returncode == 0:
            # What has been synced is safe, whatever closing it says. After link, rename is tried.
            # Without a time of its own, an update is only more careful.
            harmless = met in ("close", "link", "futimens")
            assert harmless or (met is None and "-j2" in scenario.command)
        else:
            assert result.returncode == (-faults["signal"] if "signal" in faults else 1)
            assert "signal" in faults or re.search("No space left|Input/output", result.message)
            finish(scenario, before, after, lacking)
        check_that_it_is_done(scenario, before, after)


@pytest.mark.parametrize("name", ["encrypt-by-rules", "encrypt-over", "revoke"])
def test_a_full_disk_under_the_memory_spoils_nothing(world, name):
    scenario = SCENARIOS[name]
    scenario.prepare()
    before = snapshot()
    shutil.copytree(".", "../before")
    forget(can_remember=False)
    without_memory = len(scenario.steps())
    restore(before), forget(can_remember=True)
    steps = len(scenario.steps())
    assert steps > without_memory
    for step in range(1, steps + 1):
        restore(before), forget(can_remember=True)
        if scenario.run(faults={"fail_at": step}, expect=None).returncode != 0:
            finish(scenario, before, snapshot(), {})
        check_that_it_is_done(scenario, before)


@pytest.mark.parametrize("system", FILE_SYSTEMS)
@pytest.mark.parametrize(
    "name", [name for name in SCENARIOS if "-j2" not in SCENARIOS[name].command]
)
def test_the_steps_would_survive_a_power_cut(world, name, system):
    """Data is synced before it has its name, and a name before an input goes or the run ends."""
    SCENARIOS[name].prepare()
    unsynced = set()
    # The log names no file, so two threads' keys could not be told apart in it.
    alone = "-j1" if SCENARIOS[name].has_threads() else ""
    steps = SCENARIOS[name].steps({"no_tmpfile": FILE_SYSTEMS[system]}, extra=alone)
    assert not SCENARIOS[name].prints or steps.pop() == "write"
    for step in steps:
        if step == "write":
            unsynced.add("data")
        elif step in ("link", "linkat", "rename", "renameat2", "mkdir"):
            assert "data" not in unsynced
            unsynced.add("name")
        elif step == "unlink" and system != "nfs":  # there, a temporary name goes too
            assert not unsynced
        unsynced.discard({"fsync": "data", "fsync-directory": "name"}.get(step))
    assert not unsynced


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's runtime brings calls of its own")
def test_no_way_to_change_a_file_escapes_the_faults():
    def symbols(option, path):
        listing = subprocess.check_output(["nm", "-Dj", option, path], text=True)
        return {name.split("@")[0] for name in listing.split()}

    changes = re.compile(
        r"(p?write|f?truncate|f(data)?sync|syncfs|close|(sym|un)?link|rename|remove|mkdir|rmdir|creat|open"
        r"|[fl]?chmod|[fl]?chown|f?utimens|[fl]?(set|remove)xattr|mkstemp|(posix_)?fallocate"
        r"|sendfile|copy_file_range|splice)(at2?)?(64)?"
    )
    used = set(filter(changes.fullmatch, symbols("--undefined-only", PROGRAM)))
    assert "fsync" in used
    assert used <= symbols("--defined-only", BUILD / "tests" / "libfaults.so")
