"""Small files share their syncs. Each is still whole and durable before anything depends on it."""

import itertools
import json
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    MASTER,
    PROGRAM,
    PUBLIC,
    cpabe,
    decrypt,
    encrypt,
    environment,
    objects,
    snapshot,
    write,
)
from faults.checks import is_temporary
from faults.test_every_step import FAULTS, FILE_SYSTEMS
from machines import EXHAUSTIVE, LINUX_EXTRAS, SANITIZED

# Eight files or directories are the fewest that share a sync.
NAMES = sorted(f"tree/{i % 8}/{i}" for i in range(9))
SYNCS = {"shared": {"dirty": 0}, "separate": {"dirty": 10**9}}
# Each with the suffixes of its inputs and of its outputs.
COMMANDS = {
    "encrypt": (["encrypt", "-P", PUBLIC, "-p", "staff", "--rm"], "", ".cpabe"),
    "decrypt": (["decrypt", "-k", "ana.key", "--rm"], ".cpabe", ""),
    "rewrap": (["rewrap", "-k", "ana.key", "-P", PUBLIC, "--rekey"], ".cpabe", ".cpabe"),
}
EACH_COMMAND = pytest.mark.parametrize("name", COMMANDS)


class Batch:
    def __init__(self, name, names=NAMES):
        self.command, before, after = COMMANDS[name]
        self.command = [*self.command, "-r", "--json", "tree"]
        self.contents = {one: one.encode() * 50 for one in names}
        self.outputs = {one + before: one + after for one in names}
        for path, data in self.contents.items():
            write(path, data)
        if before:
            encrypt("staff", "-r", "--rm", "tree")
        self.before = snapshot("tree")

    def restore(self):
        shutil.rmtree("tree")
        for path, data in self.before.items():
            write(path, data)

    def run(self, *options, faults=None, **others):
        """The result has the steps, each with its inode and whether it met the fault."""
        log = Path("../log").resolve()
        log.unlink(missing_ok=True)
        self.inputs = {os.stat(path).st_ino: path for path in self.outputs if os.path.exists(path)}
        faults = {"log": log, "inodes": 1, **(faults or {})}
        result = cpabe(*self.command, *options, faults=faults, **others)
        lines = re.findall(r"([^:!\n]+):?(\d*)(!?)\n", log.read_text())
        result.steps = [(step, int(inode or 0), bool(met)) for step, inode, met in lines]
        result.names = [step for step, _, _ in result.steps]
        return result

    def finished(self):
        """The inputs whose outputs are there. All that is there is whole."""
        now = {path: data for path, data in snapshot("tree").items() if not is_temporary(path)}
        changed = {path for path, data in now.items() if data != self.before.get(path)}
        assert changed <= set(self.outputs.values())
        encrypted = sorted(path for path in changed if path.endswith(".cpabe"))
        if encrypted:
            wanted = [self.contents[path.removesuffix(".cpabe")] for path in encrypted]
            assert decrypt("-c", *encrypted).stdout == b"".join(wanted)
        assert all(now[path] == self.contents[path] for path in changed - set(encrypted))
        done = {path for path, output in self.outputs.items() if output in changed}
        assert self.outputs.keys() - now.keys() <= done
        return done

    def check_against_a_power_cut(self, result, fault_is_failure=True):
        """A name comes after its contents are durable, and a removal or a report after that name.

        An inode is durable by its own sync. Or else by that of its file system, the sync of any
        file after that, and a confirmation. A failure is reported only once, so it is for good.
        """
        states, is_name_durable = {}, {}
        folders = {
            os.stat(output).st_ino: os.stat(os.path.dirname(output)).st_ino
            for output in self.outputs.values()
            if os.path.exists(output)
        }

        def advance(before, after):
            states.update({inode: after for inode in states if states[inode] == before})

        def is_durable(path):
            return is_name_durable.get(os.stat(self.outputs[path]).st_ino)

        for step, inode, met in result.steps:
            if met and fault_is_failure:
                if step.startswith(("write", "fsync", "confirm")):
                    states[inode] = "failed"
            elif step == "close":
                states.pop(inode, None)  # another file may get its inode
            elif step == "write" and states.get(inode) != "failed":
                states[inode] = "dirty"
            elif step == "syncfs":
                advance("dirty", "written")
            elif step.startswith("fsync") or (step, states.get(inode)) == ("confirm", "flushed"):
                advance("written", "flushed")
                if states.get(inode) != "failed":
                    states[inode] = "durable"
                    is_name_durable |= {x: True for x in is_name_durable if folders[x] == inode}
            elif step.startswith(("link", "rename")):
                assert states[inode] == "durable"
                if inode in folders:
                    is_name_durable[inode], states[folders[inode]] = False, "dirty"
            elif step == "unlink" and inode in self.inputs:
                assert is_durable(self.inputs.pop(inode))
        for line in result.stdout.splitlines(True):
            told = json.loads(line) if line.endswith(b"\n") else {"result": "failed"}
            assert told["result"] == "failed" or is_durable(told["file"])


USUAL = [
    ("encrypt", "shared", "ext4", "io-error"),
    ("encrypt", "separate", "ext4", "full-disk"),
    ("decrypt", "shared", "ext4", "sigkill"),
    ("decrypt", "separate", "no-tmpfile", "sigint"),
    ("rewrap", "shared", "ext4", "full-disk"),
]
if not LINUX_EXTRAS:
    USUAL = [(name, "separate", "nfs", fault) for name, _, _, fault in USUAL]
ALL = itertools.product(COMMANDS, SYNCS, sorted(FILE_SYSTEMS.keys() - {"no-links"}), FAULTS)


@pytest.mark.parametrize(
    ("name", "sync", "system", "fault"), USUAL[:1] if SANITIZED else ALL if EXHAUSTIVE else USUAL
)
def test_a_fault_at_each_step_of_a_batch(world, name, sync, system, fault):
    batch, surroundings = Batch(name), SYNCS[sync] | {"no_tmpfile": FILE_SYSTEMS[system]}
    steps = batch.run("-j1", faults=surroundings).names
    assert steps.count("syncfs") == (2 if sync == "shared" else 0)
    for step, met in enumerate(steps, 1):
        batch.restore()
        faults = FAULTS[fault](step) | surroundings
        result = batch.run("-j1", faults=faults, expect=None)
        print(f"step {step}, {met}: exit code {result.returncode}", result.message)
        done = batch.finished()
        batch.check_against_a_power_cut(result, "signal" not in faults)
        assert fault == "sigkill" or met == "unlink" or not any(map(is_temporary, snapshot("tree")))
        if result.returncode == 0:
            # After the file system's sync has failed, each file has its own.
            assert met in ("close", "link", "futimens", "syncfs") and done == batch.outputs.keys()
            continue
        assert result.returncode == (-faults["signal"] if "signal" in faults else 1)
        if fault == "io-error" and met != "write":
            assert len(done) >= len(NAMES) - 1
        if any(map(os.path.exists, batch.outputs)):
            batch.run(*([] if name == "rewrap" else ["-f"]), faults=surroundings)
        assert snapshot("tree").keys() == set(batch.outputs.values())
        assert batch.finished() == batch.outputs.keys()


@EACH_COMMAND
@pytest.mark.parametrize("sync", SYNCS if LINUX_EXTRAS else ["separate"])
def test_batches_side_by_side_would_survive_a_power_cut(world, name, sync):
    names = sorted(f"tree/{i % 9}/{i}" for i in range(90))
    batch = Batch(name, names)
    result = batch.run("-j2", faults=SYNCS[sync])
    batch.check_against_a_power_cut(result)
    assert [json.loads(line)["file"] for line in result.stdout.splitlines()] == list(batch.outputs)
    assert batch.finished() == batch.outputs.keys()
    assert result.names.count("fsync") < 30 if sync == "shared" else "syncfs" not in result.names


@EACH_COMMAND
@pytest.mark.parametrize("count", [1, 7])
def test_a_few_files_wait_for_no_other_programs_data(world, name, count):
    steps = Batch(name, NAMES[:count]).run("-j1", faults=SYNCS["shared"]).names
    assert "syncfs" not in steps and steps.count("fsync") == count


@EACH_COMMAND
def test_each_file_of_a_batch_gets_its_second_look(world, name):
    batch = Batch(name)
    step = (
        batch.run("-j1", faults=SYNCS["shared"]).names.index("syncfs" if LINUX_EXTRAS else "fsync")
        + 1
    )
    batch.restore()
    stopping = environment(SYNCS["shared"] | {"kill_at": step, "signal": int(signal.SIGSTOP)})
    with subprocess.Popen(
        [PROGRAM, *batch.command, "-j1"], env=stopping, stdout=subprocess.PIPE
    ) as run:
        os.waitpid(run.pid, os.WUNTRACED)
        (first, taken), (changed, _) = list(batch.outputs.items())[3:5]
        write(taken, "another's"), write(changed, "edited")
        run.send_signal(signal.SIGCONT)
        told = map(json.loads, run.communicate()[0].splitlines())
    assert [one["file"] for one in told if one["result"] == "failed"] == [first, changed]
    assert run.returncode == 1 and os.path.exists(first)
    assert Path(taken).read_text() == "another's" and Path(changed).read_text() == "edited"


@EACH_COMMAND
@pytest.mark.parametrize(("limit", "inherited"), [(12, 0), (24, 0), (64, 0), (256, 200)])
def test_few_descriptors_are_enough(world, name, limit, inherited):
    """Each file has a directory of its own, and replaces an older output."""
    batch = Batch(name, [f"tree/{i:02}/file" for i in range(70)])
    if name != "rewrap":
        cpabe(*[word for word in batch.command if word != "--rm"])

    def confine():
        for number in range(3, 3 + inherited):
            os.dup2(0, number)
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    options = [] if name == "rewrap" else ["-uf"]
    cpabe(*batch.command, *options, "-j4", preexec_fn=confine, close_fds=not inherited)
    assert batch.finished() == batch.outputs.keys()


def test_large_policies_end_a_batch_early_and_keep_the_order(world):
    large = " or ".join(["staff", *(f"a{i}" for i in range(700))])
    rules = [("large*", large), ("*", "staff")]
    text = "".join(f'[[rule]]\npath = "{path}"\npolicy = "{policy}"\n' for path, policy in rules)
    write("tree/.cpabe.toml", f'public_key = "../{PUBLIC}"\n' + text)
    names = [f"tree/{kind}{i}" for kind in ["a", "large", "z"] for i in range(7)]
    for name in names:
        write(name, name)
    for command, suffix in [
        (["encrypt", "--rm"], ""),
        (["rewrap", "-k", MASTER, "--rekey"], ".cpabe"),
        (["decrypt", "-k", "ana.key", "--rm"], ".cpabe"),
    ]:
        log = Path(f"../{command[0]}").resolve()
        told = objects(*command, "-j1", "-r", "tree", faults={"log": log})
        assert [one["file"] for one in told] == [name + suffix for name in names]
        # No more than three of them are in memory at a time.
        assert log.read_text().count("fsync-directory") >= 3
    assert all(Path(name).read_text() == name for name in names)
