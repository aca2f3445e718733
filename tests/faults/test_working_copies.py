"""edit, git merge and git setup meet each fault at each of their steps."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from cli.harness import PUBLIC, cpabe, decrypt, sealed, snapshot, write
from faults.checks import is_temporary
from faults.test_every_step import FAULTS, FILE_SYSTEMS, cases_for

OLD, NEW = b"HUSH 1\n2\n3\n4\n", b"HUSH 1\n2\n3\nfour\n"
KEYS = ["-k", "ana.key", "-P", PUBLIC]


@pytest.fixture
def private(world, tmp_path, monkeypatch):
    (tmp_path / "run").mkdir()
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    return tmp_path / "run"


def each_faulty_run(arguments, system, fault, reset):
    """The faults are not for the editor or for Git, which count their own steps."""
    lacking, log = {"no_tmpfile": FILE_SYSTEMS[system]}, Path("../log").resolve()
    os.mkdir("../bin")
    for name in ["git", "sed"]:
        script = f'#!/bin/sh\nunset LD_PRELOAD\nexec {shutil.which(name)} "$@"\n'
        write(f"../bin/{name}", script).chmod(0o755)
    env = {"PATH": f"{os.path.abspath('../bin')}:{os.environ['PATH']}"}
    env["VISUAL"] = "sed -i s/4/four/"
    reset()
    cpabe(*arguments, faults=lacking | {"log": log}, env=env)
    for step in range(1, len(log.read_text().split()) + 1):
        reset()
        faults = FAULTS[fault](step) | lacking
        result = cpabe(*arguments, faults=faults, env=env, expect=None)
        assert result.returncode in (0, 1, -faults.get("signal", 0)), result.message
        yield result
        if result.returncode != 0:
            cpabe(*arguments, faults=lacking, env=env)
        assert not list(filter(is_temporary, snapshot()))


def no_plaintext_in(*directories):
    return not any(b"HUSH" in data for one in directories for data in snapshot(one).values())


@pytest.mark.parametrize(("system", "fault"), cases_for(0))
def test_edit(private, home, system, fault):
    original = sealed("staff", data=OLD, name="e").read_bytes()
    rescued = 0
    for result in each_faulty_run(
        ["edit", "e.cpabe", *KEYS], system, fault, lambda: write("e.cpabe", original)
    ):
        now = decrypt("-c", "e.cpabe").stdout
        assert now == NEW or (result.returncode != 0 and Path("e.cpabe").read_bytes() == original)
        if left := re.search(r"NOT encrypted in (\S+)", result.message):
            assert fault == "full-disk" and Path(left[1]).read_bytes() == NEW
            shutil.rmtree(Path(left[1]).parent)
            rescued += 1
            continue
        assert no_plaintext_in(".", home) and (fault == "sigkill" or no_plaintext_in(private))
        if saved := re.search(r"saved, encrypted, in (\S+)", result.message):
            assert decrypt("-c", saved[1]).stdout == NEW
            rescued += 1
        elif now == OLD and result.returncode == 1:
            # Before the editor ran. On NFS a failed link is harmless, so that run has gone further.
            assert str(private) in result.message and (rescued == 0 or system == "nfs")
    assert rescued > 0 or fault.startswith("sig")
    assert no_plaintext_in(private)


@pytest.mark.parametrize(("system", "fault"), cases_for(1))
def test_merge(private, system, fault):
    sides = {"base": OLD, "ours": OLD.replace(b"1", b"one"), "theirs": NEW}
    paths = [sealed("staff", data=data, name=name) for name, data in sides.items()]
    original = paths[1].read_bytes()
    for result in each_faulty_run(
        ["git", "merge", *paths, *KEYS], system, fault, lambda: write(paths[1], original)
    ):
        merged = decrypt("-c", paths[1]).stdout == NEW.replace(b"1", b"one")
        assert merged or (result.returncode != 0 and paths[1].read_bytes() == original)
        assert no_plaintext_in(".") and (fault == "sigkill" or no_plaintext_in(private))
    assert no_plaintext_in(private)


@pytest.mark.parametrize(("system", "fault"), cases_for(2))
def test_git_setup(world, system, fault):
    subprocess.run(["git", "init", "-q"], check=True)
    path, mine = Path(".git/info/attributes"), "*.png binary\n"
    for result in each_faulty_run(["git", "setup"], system, fault, lambda: write(path, mine)):
        done = path.read_text() == mine + "*.cpabe -text diff=cpabe merge=cpabe\n"
        assert done or (result.returncode != 0 and path.read_text() == mine)


def test_git_is_not_interrupted_while_it_holds_a_lock(world, tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    script = "#!/bin/sh\n: >lock; kill -TERM $PPID; sleep 0.3; rm lock; : >finished\n"
    write(tmp_path / "bin/git", script).chmod(0o755)
    env = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    cpabe("git", "setup", env=env, expect=-signal.SIGTERM)
    assert os.path.exists("finished") and not os.path.exists("lock")


def test_an_edit_that_no_disk_takes_is_left_in_memory_and_never_swept(private):
    os.mkdir("sub"), sealed("staff", data=OLD, name="sub/e")
    script = 'sed -i s/4/four/ "$1"; rm -r sub; touch sub; :'
    env = {"VISUAL": script, "XDG_STATE_HOME": "/dev/null"}
    result = cpabe("edit", "sub/e.cpabe", *KEYS, env=env, expect=1)
    cpabe("edit", "file.cpabe", *KEYS, env={"VISUAL": "true"})
    assert Path(re.search(r"NOT encrypted in (\S+)", result.message)[1]).read_bytes() == NEW
