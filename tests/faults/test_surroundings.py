"""Short reads, closed pipes, changing inputs, folders that refuse, and a user who is not root."""

import errno
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from cli import harness
from cli.harness import PROGRAM, PUBLIC, cpabe, decrypt, encrypt, environment, mode, snapshot, write
from faults.checks import check_that_it_is_done, is_temporary
from faults.scenarios import PLAIN, SCENARIOS
from machines import BUILD

EACH_COMMAND = pytest.mark.parametrize("name", SCENARIOS)
NOBODY = 65534


@EACH_COMMAND
@pytest.mark.parametrize("most", [61, 4097])
def test_short_and_interrupted_reads_and_writes(world, name, most):
    SCENARIOS[name].prepare()
    before = snapshot()
    SCENARIOS[name].run(faults={"short": most})
    check_that_it_is_done(SCENARIOS[name], before)


@pytest.mark.parametrize("options", [[], ["--compress"], ["--armor"]], ids=str)
def test_pipes_that_trickle(world, options):
    sealed = encrypt("staff", *options, stdin=PLAIN[:70_000], faults={"short": 1}).stdout
    assert decrypt(stdin=sealed, faults={"short": 1}).stdout == PLAIN[:70_000]


STREAMS = [
    ["encrypt", "-P", PUBLIC, "-p", "x", "-c", "plain"],
    ["decrypt", "-k", "ana.key", "-c", "file.cpabe"],
    ["keygen", "-a", "acme", "x"],
    ["delegate", "-k", "ana.key", "x"],
    ["age-identity", "-k", "ana.key"],
]
REPORTS = [
    ["age-recipient", "-P", PUBLIC, "-p", "x"],
    ["inspect", "file.cpabe"],
    ["list", "-a", "acme"],
    ["policy", "x"],
]


@pytest.mark.parametrize("command", STREAMS + REPORTS, ids=lambda command: command[0])
def test_an_output_that_is_closed_or_full(world, command):
    before = snapshot()
    reading, writing = os.pipe()
    os.close(reading)
    # A report that `head` has cut off needs no message.
    message = cpabe(*command, stdout=writing, expect=1).message
    assert "Broken pipe" in message if command in STREAMS else message == ""
    os.close(writing)
    with open("/dev/full", "wb") as full:
        cpabe(*command, stdout=full, expect=1, says="No space left")
    cpabe(*command, preexec_fn=lambda: os.close(1), expect=1)
    assert {path for path, _ in snapshot().items() ^ before.items()} <= {"acme/ledger.jsonl"}
    states = cpabe("list", "-a", "acme").stdout
    assert states.count(b"unconfirmed") == (3 if command[0] == "keygen" else 0)


@pytest.mark.parametrize("command", STREAMS, ids=lambda command: command[0])
def test_a_write_that_fails_only_on_closing_is_reported(world, command):
    log = Path("../log").resolve()
    with open("redirected", "wb") as output:
        os.chmod("redirected", 0o600)  # or only the first run would have that step
        cpabe(*command, stdout=output, faults={"log": log})
        steps = log.read_text().split()
        closing = steps.index("write", 3 if command[0] == "keygen" else 0)
        faults = {"fail_at": steps.index("close", closing) + 1, "error": errno.EIO}
        cpabe(*command, stdout=output, faults=faults, expect=1, says="Input/output error")


def test_a_limit_on_file_size(world):
    before = snapshot()
    command = ["bash", "-c", 'ulimit -f 100; exec "$@"', "-", PROGRAM, "decrypt", "-k", "ana.key"]
    result = subprocess.run(
        [*command, "--rm", "file.cpabe"], capture_output=True, env=environment()
    )
    assert result.returncode == 1 and b"File too large" in result.stderr
    assert snapshot() == before


def test_a_bad_sector_in_an_input_that_is_to_go(world):
    before = snapshot()
    for name in ["encrypt", "decrypt", "rewrap-rekey", "cpabe-enc", "cpabe-dec"]:
        SCENARIOS[name].run(faults={"bad_sector": 300_000}, expect=1, says="Input/output error")
    assert snapshot() == before


CHANGES = {
    "appended": lambda path: path.write_bytes(path.read_bytes() + b"more"),
    "cut": lambda path: os.truncate(path, 999),
    "replaced": lambda path: write("other", path.read_bytes()).rename(path),
    "overwritten, with its old time": lambda path: overwrite_unnoticed(path),
}


def overwrite_unnoticed(path):
    status = path.stat()
    with open(path, "r+b") as file:
        file.write(b"{ ")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("encrypt", "plain"),
        ("decrypt", "file.cpabe"),
        ("rewrap-rekey", "file.cpabe"),
        ("cpabe-enc", "plain"),
        ("cpabe-dec", "taken.cpabe"),
    ],
)
@pytest.mark.parametrize("moment", ["write", "fsync"])
def test_an_input_that_changes_while_it_is_read_is_kept(world, name, path, change, moment):
    shutil.copytree(".", "../trial")
    step = SCENARIOS[name].steps(cwd="../trial").index(moment) + 1
    stopping = environment({"kill_at": step, "signal": int(signal.SIGSTOP)})
    with subprocess.Popen(SCENARIOS[name].arguments(), env=stopping, stderr=subprocess.PIPE) as run:
        os.waitpid(run.pid, os.WUNTRACED)
        CHANGES[change](Path(path))
        changed = Path(path).read_bytes()
        run.send_signal(signal.SIGCONT)
        message = run.communicate()[1]
    assert (run.returncode, b"changed while" in message) in [(1, True), (4, False)] or (
        name == "cpabe-dec" and run.returncode == 1
    )
    assert Path(path).read_bytes() == changed


def test_the_output_of_a_changed_input_is_not_taken_for_current(world):
    stopping = environment({"kill_at": 2, "signal": int(signal.SIGSTOP)})
    with subprocess.Popen(SCENARIOS["encrypt"].arguments(), env=stopping) as run:
        os.waitpid(run.pid, os.WUNTRACED)
        write("plain", "second")
        run.send_signal(signal.SIGCONT)
    encrypt("staff", "-uf", "plain")
    assert decrypt("-c", "plain.cpabe").stdout == b"second"


def hand_over():
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", ".."], check=True)


@pytest.fixture
def user(pristine, monkeypatch):
    """The options that run a command as someone who owns the current folder, and is not root."""
    with tempfile.TemporaryDirectory() as top:
        os.chmod(top, 0o777)
        monkeypatch.chdir(shutil.copytree(pristine, f"{top}/world"))
        if os.geteuid() != 0:
            yield {}
            return
        # That user may not be able to reach the build.
        os.mkdir("../tests")
        shutil.copy(BUILD / "tests" / "libfaults.so", "../tests")
        for program in PROGRAM.parent.glob("cpabe*"):
            shutil.copy(program, top, follow_symlinks=False)
        monkeypatch.setattr(harness, "BUILD", Path(top))
        monkeypatch.setattr(harness, "PROGRAM", Path(top, "cpabe"))
        hand_over()
        options = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        if cpabe("--version", expect=None, **options).returncode == 127:
            pytest.skip("another user cannot read this build's libraries")
        yield options


def set_modes_of_folders(wanted):
    for folder, _, _ in os.walk("."):
        os.chmod(folder, wanted)


@EACH_COMMAND
def test_as_an_ordinary_user_and_in_read_only_folders(user, name, monkeypatch):
    scenario = SCENARIOS[name]
    monkeypatch.setenv("XDG_STATE_HOME", os.path.abspath("../state"))
    scenario.prepare()
    if user:
        hand_over()
    before = snapshot()
    set_modes_of_folders(0o555)
    scenario.run(expect=1, says="Permission denied", **user)
    assert snapshot() == before
    set_modes_of_folders(0o755)
    scenario.run(**user)
    check_that_it_is_done(scenario, before)


def test_a_read_only_file_that_a_killed_run_left_is_removed(user):
    scenario = SCENARIOS["decrypt-over"]
    step = scenario.steps(**user).index("rename") + 1
    scenario.run(faults={"kill_at": step}, expect=-signal.SIGKILL, **user)
    assert [mode(path) for path in snapshot() if is_temporary(path)] == [0o400]
    scenario.run(**user)
    assert not any(map(is_temporary, snapshot()))


def test_an_input_in_a_read_only_folder_and_an_output_in_a_drop_box(user):
    os.chmod("docs", 0o555)
    os.chmod("box", 0o333)
    encrypt("staff", "--rm", "-o", "box/new", "docs/one", expect=1, says="cannot remove", **user)
    os.chmod("box", 0o755)
    assert decrypt("-c", "box/new").stdout == Path("docs/one").read_bytes()


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs a file of another user")
def test_another_users_file_is_not_taken_over(user):
    os.chown("file.cpabe", 0, 0)
    before = snapshot()
    SCENARIOS["rewrap-rekey"].run(expect=1, says="keep its owner", **user)
    assert snapshot() == before
