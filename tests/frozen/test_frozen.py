"""Files of format version 1 open for good. If one of these fails, mend the code, not the sample."""

import hashlib
import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.harness import cpabe, environment
from frozen.freeze import TEXT
from machines import NATIVE, PAPERS_CURVES, SCHEMES, curves_of
from reference.curves import CURVES

SAMPLES = Path(__file__).parent / "1"
CASES = [json.loads(line) for line in (SAMPLES / "cases.jsonl").read_text().splitlines()]
LEFT_OUT = set(CURVES) - set(curves_of(NATIVE))


def frozen_curves_of(machine):
    return [curve for curve in curves_of(machine) if curve not in PAPERS_CURVES]


def test_the_samples_are_as_they_were_frozen():
    state = hashlib.sha256()
    for name in sorted(
        str(path.relative_to(SAMPLES)) for path in SAMPLES.rglob("*") if path.is_file()
    ):
        state.update(name.encode() + b"\0" + hashlib.sha256((SAMPLES / name).read_bytes()).digest())
    assert state.hexdigest() == "42ea7db67cc7f330eb361647ced9415e7187a2b5123ac4b1ca06a6c1b3e9a540"


def includes(found, frozen):
    """A later version may add fields."""
    if isinstance(frozen, dict):
        return all(name in found and includes(found[name], frozen[name]) for name in frozen)
    if isinstance(frozen, list):
        return len(found) == len(frozen) and all(map(includes, found, frozen))
    return type(found) is type(frozen) and found == frozen


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if not any(curve in case["command"] for curve in LEFT_OUT)],
    ids=lambda case: case["command"],
)
def test_a_command_does_what_it_did(case):
    program, *arguments = shlex.split(case["command"])
    printed = cpabe(*arguments, program=program, expect=case["exit"], cwd=SAMPLES).stdout
    if "json" in case:
        assert includes([json.loads(line) for line in printed.splitlines()], case["json"])
    else:
        assert hashlib.sha256(printed).hexdigest() == case["sha256"]


def test_each_backend_opens_them(machine):
    for curve in frozen_curves_of(machine):
        for scheme in SCHEMES:
            command = ["decrypt", "-k", "ana.key", "-c", "simple.cpabe"]
            assert machine.output("cpabe", *command, cwd=SAMPLES / scheme / curve) == TEXT


@pytest.mark.parametrize("curve", frozen_curves_of(NATIVE))
@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_authority_carries_on(scheme, curve, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES / scheme / curve, tmp_path / "copy"))
    made = cpabe("keygen", "-a", ".", "-o", "new.key", "--json", "legal", "dept=büro", "level=4")
    assert json.loads(made.stdout)["serial"] == ("3" if scheme == "bb1" else "5")
    assert cpabe("decrypt", "-k", "new.key", "-c", "rich.cpabe").stdout == TEXT
    cpabe("rewrap", "-k", "new.key", "-P", "public.json", "-p", "audit", "rich.cpabe")
    assert cpabe("decrypt", "-k", "bo.key", "-c", "rich.cpabe").stdout == TEXT


def test_age_opens_its_file_and_takes_its_recipient():
    def age(*arguments, given=b""):
        command = ["age", *arguments]
        return subprocess.check_output(command, input=given, env=environment(), cwd=SAMPLES / "age")

    assert age("-d", "-i", "identity.txt", "file.age") == TEXT
    assert age("-d", "-i", "identity.txt", given=age("-R", "recipient.txt", given=b"new")) == b"new"
