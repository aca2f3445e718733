"""./run, with stand-ins for the package manager and for CMake."""

import os
import shutil
import subprocess
from pathlib import Path

from cli.harness import write
from machines import ROOT


def run_build(first_failure):
    """apt-get fails once with this message, for each of its commands."""
    programs = {
        "apt-get": f'echo "$1" >> calls; [ -e "$1" ] && exit; : > "$1"\n'
        f'echo "{first_failure}"; exit 100',
        "dpkg-query": "exit 1",
        "dpkg": "echo amd64",
        "sudo": 'exec "$@"',
        "sleep": ":",
        "cmake": ":",
    }
    for name, script in programs.items():
        write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    shutil.copy(ROOT / "run", "run")
    path = f"{os.getcwd()}/bin:/usr/bin:/bin"
    result = subprocess.run(["./run", "build"], env={"PATH": path}, capture_output=True, text=True)
    return result, Path("calls").read_text().split()


def test_it_waits_for_the_lock():
    result, calls = run_build("E: Could not get lock /var/lib/apt/lists/lock")
    assert result.returncode == 0 and "waiting for another program" in result.stderr
    assert calls == ["update", "update", "install", "install"]


def test_any_other_failure_is_shown_at_once():
    result, calls = run_build("E: Some index files failed to download")
    assert result.returncode != 0 and "failed to download" in result.stderr
    assert calls == ["update"]
