"""Files of each format version open for good. If a test fails, mend the code, not the sample."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.harness import cpabe, environment
from frozen.recording import TEXT, cases_in, digest_of_samples, replay
from machines import NATIVE, PAPERS_CURVES, SCHEMES, curves_of
from reference.curves import CURVES

HERE = Path(__file__).parent
SAMPLES = HERE / "1"
LEFT_OUT = set(CURVES) - set(curves_of(NATIVE))


def frozen_curves_of(machine):
    return [curve for curve in curves_of(machine) if curve not in PAPERS_CURVES]


@pytest.mark.parametrize(
    ("version", "digest"),
    [
        ("1", "42ea7db67cc7f330eb361647ced9415e7187a2b5123ac4b1ca06a6c1b3e9a540"),
        ("2", "b6bb411c4173914c18805998da740a396283a77fac47d516c93211c81d091dbc"),
        ("3", "d5af0132ca68ddde9280b990e2d7de4d2d3b852fc304014338ed51f7a603fb50"),
    ],
)
def test_the_samples_are_as_they_were_frozen(version, digest):
    assert digest_of_samples(HERE / version) == digest


@pytest.mark.parametrize(
    ("version", "case"),
    [
        pytest.param(version, case, id=f"{version}: {case['command']}")
        for version in "123"
        for case in cases_in(HERE / version)
        if not any(curve in case["command"] for curve in LEFT_OUT)
    ],
)
def test_a_command_does_what_it_did(version, case):
    replay(case, HERE / version)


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
    cpabe(
        "rewrap", "-k", "new.key", "-P", "public.json", "-p", "audit", "--allow-wider", "rich.cpabe"
    )
    assert cpabe("decrypt", "-k", "bo.key", "-c", "rich.cpabe").stdout == TEXT


def test_age_opens_its_file_and_takes_its_recipient():
    def age(*arguments, given=b""):
        command = ["age", *arguments]
        return subprocess.check_output(command, input=given, env=environment(), cwd=SAMPLES / "age")

    assert age("-d", "-i", "identity.txt", "file.age") == TEXT
    assert age("-d", "-i", "identity.txt", given=age("-R", "recipient.txt", given=b"new")) == b"new"


@pytest.fixture
def version_2(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / "2", tmp_path / "copy"))


def test_an_authority_of_version_2_carries_on_with_its_shares_and_requests(version_2, home):
    authority = ["-a", "corp", "--share", "shares/share-1.json", "--share", "shares/share-3.json"]
    cpabe("publish", *authority, "--trust-clock")
    cpabe("renew", *authority, "-o", "renewed", "ana")
    shutil.copytree("home/cpabe/requests", home / ".config/cpabe/requests")
    cpabe("import", "renewed/ana.1.key")
    sealed = cpabe("encrypt", "-P", "corp/public.json", "-p", "staff", stdin=b"new").stdout
    assert cpabe("decrypt", stdin=sealed).stdout == b"new"
    cpabe("list", "-a", "corp", "--verify")


def test_a_signature_of_version_2_survives_a_new_file_key(version_2):
    path, trust = "signed/zstd-padded.cpabe", ["-P", "signed/public.json"]
    cpabe("rewrap", "-k", "signed/bo.key", *trust, "--rekey", path)
    cpabe("decrypt", "-k", "signed/bo.key", *trust, "--signer", "ana", "--test", path)
