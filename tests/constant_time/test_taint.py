"""No branch or address depends on a secret. `./run test-constant-time` runs these."""

import subprocess

import pytest

from machines import BUILD, EXHAUSTIVE, SCHEMES
from reference.curves import CURVES

CAUGHT = 42


def valgrind(*arguments, options=(f"--error-exitcode={CAUGHT}",)):
    command = ["valgrind", "-q", *options, BUILD / "tests" / "taint", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


# BN254 stands for the other map and encoding.
SYSTEMS = [
    (curve, scheme)
    for curve in CURVES
    for scheme in SCHEMES
    if EXHAUSTIVE or curve == "bls12-381" or (curve, scheme) == ("bn254", "waters-g2")
]


@pytest.mark.parametrize(("curve", "scheme"), SYSTEMS)
def test_nothing_leaks(machine, curve, scheme):
    result = valgrind(machine.backend, curve, scheme)
    assert result.returncode == 0, result.stderr[:6000]
    assert result.stdout == f"backend {machine.backend}\n"


@pytest.mark.parametrize(
    ("leak", "report"), [("branch", "Conditional jump"), ("address", "Use of uninit")]
)
def test_a_deliberate_leak_is_caught(machine, leak, report):
    result = valgrind(machine.backend, f"leak-{leak}")
    assert result.returncode == CAUGHT
    assert report in result.stderr.splitlines()[0]
    assert "leak" in result.stderr.splitlines()[1] or "main" in result.stderr.splitlines()[1]


def test_the_forced_backend_is_the_one_whose_instructions_run(machine, tmp_path):
    profile = tmp_path / "profile"
    options = ["--tool=callgrind", f"--callgrind-out-file={profile}"]
    assert valgrind(machine.backend, "leak-branch", options=options).returncode == 0
    assert ("_adx_mul" in profile.read_text()) == (machine.backend == "adx")
