"""Programs that follow the last release's manual keep working, after the steps in CHANGELOG.md."""

import os
import random
import re
import shutil
import subprocess
import sys

import pytest

from cli.harness import PROGRAM, write
from cli.manual import examples, run_in_one_shell
from machines import BUILD
from release.last import OLD, SOURCE

PAGES = sorted(page.name for page in SOURCE.glob("man/*.[157]") if examples(page))
START = [
    "cpabe setup acme",
    "cpabe keygen -a acme -n ana -o ana.key manager dept=legal level=4",
    "cpabe encrypt -P acme/public.json -p 'dept = legal and level >= 3' plan.pdf",
]
# In each page, the text that the changelog has its readers replace.
STEPS = {
    "cpabe-admin.7": {"--force --rekey": "--allow-drop --allow-wider --rekey"},
    "cpabe-files.7": {"--dry-run --json": "--allow-wider --dry-run --json"},
    "cpabe-recipes.7": {"-p 'dept = legal' '{}'": "-p 'dept = legal' --allow-wider '{}'"},
    "cpabe-rewrap.1": {"--dry-run": "--dry-run --allow-wider"},
}
# Its tests of what the changelog has changed, each with how it now ends.
CHANGED = {
    "test_warnings_name_the_caller_and_strict_raises": "InvalidInput: this '#' begins a comment",
    "test_two_authorities_at_once": "InvalidInput: a key from one of these authorities alone",
    "test_rewrap_widens_only_when_that_is_allowed": "has no option 'force'",
    # An old public key no longer lets a revoked key in, so there is nothing to refuse.
    "test_rewrap_has_the_checks_of_the_command": "DID NOT RAISE",
}


def run_examples(commands, programs, folder, monkeypatch):
    folder.mkdir()
    monkeypatch.chdir(folder)
    for name in ["plan.pdf", "record.pdf", "records/one.txt"]:
        write(name, random.randbytes(5000))
    write("phrase.txt", "correct horse\n")
    path, state = f"{programs}:{os.environ['PATH']}", f"{folder}-state"
    return run_in_one_shell(START + commands, PATH=path, XDG_STATE_HOME=state)[len(START) :]


def test_its_pages_are_found():
    assert len(PAGES) > 30


@pytest.mark.parametrize("page", PAGES)
def test_its_manuals_examples_end_as_they_did(page, tmp_path, monkeypatch):
    commands = [command for command, _ in examples(SOURCE / "man" / page)]
    then = run_examples(commands, OLD, tmp_path / "then", monkeypatch)
    for old, new in STEPS.get(page, {}).items():
        assert old in "".join(commands)
        commands = [command.replace(old, new) for command in commands]
    now = run_examples(commands, PROGRAM.parent, tmp_path / "now", monkeypatch)
    for command, (old_code, _, _), (code, _, messages) in zip(commands, then, now, strict=True):
        assert code == old_code, (command, messages)


def test_its_python_package_passes_its_own_tests_over_this_library(tmp_path):
    build = tmp_path / "build"
    shutil.copytree(SOURCE / "src/api/python/cpabe", build / "python/cpabe")
    shutil.copy(BUILD / "libcpabe.so.1", build / "python/cpabe")
    for name in ["cpabe", "tests"]:
        (build / name).symlink_to(BUILD / name)
    command = [sys.executable, "-m", "pytest", "-q", "-rf", "tests/library/test_python.py"]
    variables = {**os.environ, "CPABE_BUILD": str(build), "COLUMNS": "500"}
    report = subprocess.run(
        command, cwd=SOURCE, env=variables, capture_output=True, text=True
    ).stdout
    failed = dict(re.findall(r"^(?:FAILED|ERROR) \S+::(\S+)(.*)", report, re.MULTILINE))
    assert failed.keys() == CHANGED.keys() and " 22 passed" in report, report
    assert all(CHANGED[name] in reason for name, reason in failed.items()), report
