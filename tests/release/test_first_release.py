"""This build beside version 0.1.0. `./run test-release` builds that from history."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from cli.harness import PROGRAM, cpabe, environment, write
from cli.manual import examples, run_in_one_shell
from cli.surface.record import fields_of, kind_of
from frozen.recording import cases_in, includes, replay
from machines import ROOT

SOURCE = ROOT / "build-release" / "source"
OLD, NEW = SOURCE / "build", PROGRAM.parent
VERSION_2 = ROOT / "tests" / "frozen" / "2"


def test_the_old_program_is_the_first_release():
    assert "renew" not in cpabe("--help", program=OLD / "cpabe").stdout.decode()


def samples_by(programs, folder):
    """Every kind of file of version 1, under every scheme and curve."""
    command = [sys.executable, "-m", "frozen.freeze_1", folder]
    variables = {**os.environ, "CPABE_PROGRAM": str(programs / "cpabe")}
    subprocess.run(command, cwd=ROOT / "tests", env=variables, check=True)
    cases = cases_in(folder)
    assert len(cases) > 300
    return cases


def age_opens(folder, programs):
    variables = environment(PATH=f"{programs}:{os.environ['PATH']}")
    command = ["age", "-d", "-i", "identity.txt", "file.age"]
    return subprocess.run(command, cwd=folder / "age", env=variables).returncode == 0


def test_all_that_it_writes_opens_here(tmp_path):
    for case in samples_by(OLD, tmp_path / "old"):
        replay(case, tmp_path / "old")
    assert age_opens(tmp_path / "old", NEW)


def test_it_opens_all_that_is_written_here_without_the_new_features(tmp_path):
    for case in samples_by(NEW, tmp_path / "new"):
        replay(case, tmp_path / "new", OLD, agrees=lambda old, new: includes(new, old))
    assert age_opens(tmp_path / "new", OLD)


def test_the_two_can_take_turns_with_one_authority(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cpabe("setup", "acme")
    for turn, programs in enumerate([OLD, NEW, OLD, NEW]):
        for name in ["in", "out"]:
            issue = ["-n", f"{name}{turn}", "-o", f"{name}{turn}.key", "staff"]
            cpabe("keygen", "-a", "acme", *issue, program=programs / "cpabe")
        cpabe("revoke", "-a", "acme", f"out{turn}", program=programs / "cpabe")
    for programs in [OLD, NEW]:
        public = ["-P", "acme/public.json", "-p", "staff"]
        sealed = cpabe("encrypt", *public, stdin=b"text", program=programs / "cpabe").stdout
        for turn in range(4):
            cpabe("decrypt", "-k", f"in{turn}.key", stdin=sealed)
            cpabe("decrypt", "-k", f"out{turn}.key", stdin=sealed, expect=3)


def results_of(commands, programs, folder, monkeypatch):
    folder.mkdir()
    monkeypatch.chdir(folder)
    for name in ["plan.pdf", "record.pdf", "records/one.txt"]:
        write(name, bytes(range(250)) * 20)
    write("phrase.txt", "correct horse\n")
    start = [
        "cpabe setup acme",
        "cpabe keygen -a acme -n ana -o ana.key manager dept=legal level=4",
        "cpabe encrypt -P acme/public.json -p 'dept = legal and level >= 3' plan.pdf",
    ]
    return run_in_one_shell(start + commands, PATH=f"{programs}:{os.environ['PATH']}")[3:]


def json_in(output):
    lines = output.splitlines()
    return fields_of([json.loads(line) for line in lines if re.match(r'[{\["]|\d+$', line)])


@pytest.mark.parametrize("page", sorted(path.name for path in SOURCE.glob("man/*.[17]")))
def test_its_manuals_examples_give_the_same_exit_codes_and_json(page, tmp_path, monkeypatch):
    """A value that differs between two of its own runs is compared by its type."""
    commands = [command for command, _ in examples(SOURCE / "man" / page)]
    runs = []
    for programs in [OLD, OLD, NEW]:
        runs.append(results_of(commands, programs, tmp_path / "run", monkeypatch))
        shutil.rmtree(tmp_path / "run")
    assert commands
    for command, old, again, new in zip(commands, *runs, strict=True):
        assert new[0] == old[0], (command, new[2])
        if "--json" not in command or "speed" in command:
            continue
        now, repeated = json_in(new[1]), json_in(again[1])
        for path, value in json_in(old[1]).items():
            assert path in now, (command, path)
            varies = repeated[path] != value
            assert kind_of(now[path]) == kind_of(value) and (varies or now[path] == value), command


def version_of(path):
    """Zero if it is not a document of this format, or is a ledger."""
    found = re.match(rb'\{\s*"cpabe": ?(\d),\s*"kind": ?"(?!ledger)', path.read_bytes())
    return int(found[1]) if found else 0


SOUND = [
    path for path in sorted(VERSION_2.rglob("*")) if path.is_file() and "damaged" not in path.parts
]


@pytest.mark.parametrize("path", SOUND, ids=lambda path: str(path.relative_to(VERSION_2)))
def test_it_never_misreads_what_is_new(path):
    old = cpabe("inspect", "--json", path, program=OLD / "cpabe", expect=None)
    if version_of(path) == 2:
        # It looks at the kind first, and has no signing keys.
        reason = "of which kind" if path.suffix == ".sign" else "version 2"
        assert old.returncode == 4 and reason in old.message
    if old.returncode == 0:
        facts = json.loads(cpabe("inspect", "--json", path).stdout)
        assert facts["format"] == 1
        assert "curves" in path.parts or includes(facts, json.loads(old.stdout))


def test_it_gives_no_plaintext_that_needs_a_new_feature():
    tried = 0
    for case in cases_in(VERSION_2):
        words = case["command"].split()
        if words[:3] == ["cpabe", "decrypt", "-k"] and not words[-1].startswith("corp/"):
            command = ["decrypt", "-k", words[3], "-c", words[-1]]
            old = cpabe(*command, program=OLD / "cpabe", expect=None, cwd=VERSION_2)
            assert old.returncode != 0 and old.stdout == b"", case["command"]
            tried += 1
    assert tried > 80 and not age_opens(VERSION_2, OLD) and age_opens(VERSION_2, NEW)


@pytest.mark.parametrize("authority", ["corp", "signed", "negation/waters"])
def test_it_leaves_an_authority_of_version_2_alone(authority, tmp_path):
    copy = shutil.copytree(VERSION_2 / authority, tmp_path / "copy")
    for command in [["list"], ["publish"], ["keygen", "-o", tmp_path / "key", "staff"]]:
        assert cpabe(*command, "-a", copy, program=OLD / "cpabe", expect=None).returncode != 0
    for name in ["public.json", "ledger.jsonl"]:
        assert (copy / name).read_bytes() == (VERSION_2 / authority / name).read_bytes()
