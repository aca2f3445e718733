"""Other runs, slow pipes and a tree that changes while a command is at work."""

import contextlib
import os
import random
import select
import signal
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    CHUNK,
    MASTER,
    PROGRAM,
    PUBLIC,
    cpabe,
    decrypt,
    encrypt,
    environment,
    inspect,
    sealed,
    snapshot,
    write,
)

REWRAP = ["rewrap", "-k", MASTER, "-P", PUBLIC]


def start(*arguments, faults=None, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([PROGRAM, *arguments], env=environment(faults), **pipes | options)


def steps_of(*arguments):
    cpabe(*arguments, faults={"log": "steps"})
    steps = Path("steps").read_text().split()
    os.remove("steps")
    return steps


def paused_before(step, *arguments):
    process = start(*arguments, faults={"kill_at": step, "signal": int(signal.SIGSTOP)})
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    return process


def finish(process):
    process.send_signal(signal.SIGCONT)
    process.communicate(timeout=60)
    return process.returncode


def is_locked(path):
    return f":{os.stat(path).st_ino} " in Path("/proc/locks").read_text()


@pytest.mark.parametrize(
    ("rival", "policy", "contents"),
    [
        ([*REWRAP, "-p", "staff and boss", "file.cpabe"], "staff and boss", b"secret"),
        (
            ["encrypt", "-P", PUBLIC, "-p", "staff", "-f", "-o", "file.cpabe", "new"],
            "staff",
            b"new",
        ),
    ],
)
def test_of_two_runs_that_replace_a_file_both_take_effect_or_one_fails(rival, policy, contents):
    write("new", "new")
    slow = [*REWRAP, "--rekey", sealed("staff")]
    steps = steps_of(*slow)
    last = max(i for i, step in enumerate(steps, 1) if step.startswith("rename"))
    for step in [i for i, name in enumerate(steps[:last], 1) if name != "write"]:
        sealed("staff", "--allow-wider")
        first = paused_before(step, *slow)
        patience = 0.5 if is_locked("file.cpabe") else 60
        second = start(*rival)
        with contextlib.suppress(subprocess.TimeoutExpired):
            second.wait(patience)
        codes = finish(first), finish(second)
        assert 0 in codes and set(codes) <= {0, 1}
        now = (
            inspect("file.cpabe")["stanzas"][0]["policy"],
            decrypt("-c", "file.cpabe", key=MASTER).stdout,
        )
        assert now == ((policy, contents) if codes[1] == 0 else ("staff", b"secret")), steps[
            step - 1
        ]


def test_a_walk_leaves_its_tree_by_no_link():
    for name in ["tree/a", "tree/z/doc", "outside/doc"]:
        write(name, name)
    run = paused_before(1, "encrypt", "-P", PUBLIC, "-p", "staff", "-j1", "-r", "--rm", "tree")
    os.rename("tree/z", "moved"), os.symlink("../outside", "tree/z")
    assert finish(run) == 0  # as if the link had been there from the start
    assert snapshot("outside") == {"outside/doc": b"outside/doc"}
    assert Path("tree/a.cpabe").exists()


def read_at_least(count, process):
    got = b""
    while len(got) < count:
        assert select.select([process.stdout], [], [], 30)[0], f"only {len(got)} of {count} came"
        more = os.read(process.stdout.fileno(), 1 << 20)
        assert more
        got += more
    return got


def passed_on_before_the_end(arguments, given, count):
    with (
        start(*arguments) as process,
        subprocess.Popen(["cat", write("given", given)], stdout=process.stdin),
    ):
        try:
            return read_at_least(count, process)
        finally:
            process.kill()


@pytest.mark.parametrize("threads", ["-j1", "-j4"])
@pytest.mark.parametrize("chunks", [1, 3, 5])
def test_whole_chunks_go_out_when_the_input_pauses(chunks, threads):
    plain = random.randbytes(8 * CHUNK)
    path = sealed("staff", data=plain)
    size = inspect(path)["header_bytes"] + chunks * (CHUNK + 16)
    encrypting = ["encrypt", "-P", PUBLIC, "-p", "staff", threads]
    assert len(passed_on_before_the_end(encrypting, plain[: chunks * CHUNK + 1], size)) == size
    given = path.read_bytes()[: size + 1]
    got = passed_on_before_the_end(["decrypt", "-k", "ana.key", threads], given, chunks * CHUNK)
    assert got == plain[: chunks * CHUNK]


@pytest.mark.parametrize("threads", ["-j1", "-j4"])
def test_a_whole_frame_goes_out_when_the_input_pauses(threads):
    frame = 1 << 20
    plain = random.randbytes(3 * frame)
    encrypting = ["encrypt", "-P", PUBLIC, "-p", "staff", "--compress", threads]
    passed_on_before_the_end(encrypting, plain[: frame + 1], frame)
    given = sealed("staff", "--compress", data=plain).read_bytes()[: frame + 2 * CHUNK]
    assert (
        passed_on_before_the_end(["decrypt", "-k", "ana.key", threads], given, frame)
        == plain[:frame]
    )


def test_a_stalled_roster_holds_no_lock():
    roster = ["keygen", "-a", "acme", "--roster", "-", "--columns", "dept", "-o", "keys"]
    with start(*roster) as issuing:
        # This is more than a pipe holds, so the command is reading when the write returns.
        issuing.stdin.write(b"name,dept,note\nbo,legal," + b"x" * 100_000), issuing.stdin.flush()
        cpabe("list", "-a", "acme")
        cpabe("revoke", "-a", "acme", "ana")
        issuing.communicate(b"\n", timeout=60)
    assert issuing.returncode == 0
    encrypt("dept = legal", "-o", "new.cpabe")
    decrypt("--test", "new.cpabe", key="keys/bo.key")
