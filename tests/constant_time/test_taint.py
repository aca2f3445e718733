"""No branch or address depends on a secret. `./run test-constant-time` runs these."""

import itertools
import subprocess

import pytest

from machines import BUILD, EXHAUSTIVE, NATIVE, ON_X86, SCHEMES, has_kernels, native_backends
from reference.curves import CURVES

CAUGHT = 42


def valgrind(*arguments, options=(f"--error-exitcode={CAUGHT}",)):
    command = ["valgrind", "-q", *options, BUILD / "tests" / "taint", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


# Valgrind has no AVX-512. The formulas are the same code over any lanes, and so they are run over
# plain ones. tests/engine/test_objects.py reads the kernels that this leaves out.
BACKENDS = [one.backend for one in native_backends() if "avx512" not in one.backend]
BACKENDS += ["portable-lanes"] * ON_X86
EACH_BACKEND = pytest.mark.parametrize("backend", BACKENDS)


def is_needed(backend, curve, subject):
    """A scheme has no code for any curve or backend. BN254 has the other map and encoding."""
    on_one_backend = backend == BACKENDS[1 % len(BACKENDS)]
    if subject != "engine":
        on_each_curve = subject == SCHEMES[0] and EXHAUSTIVE
        return on_one_backend and (on_each_curve or curve == "bls12-381")
    if curve == "bls12-381" or (on_one_backend and curve in ("bn254", "type-a")):
        return True
    return EXHAUSTIVE and has_kernels(NATIVE.on(backend), curve)


CASES = itertools.product(BACKENDS, CURVES, ["engine", *SCHEMES, "joint"])


@pytest.mark.parametrize(("backend", "curve", "subject"), [c for c in CASES if is_needed(*c)])
def test_nothing_leaks(backend, curve, subject):
    result = valgrind(backend, curve, subject)
    assert result.returncode == 0, result.stderr[:6000]
    assert result.stdout == f"backend {backend}\n"


def test_nothing_leaks_from_shares():
    result = valgrind("portable", "shares")
    assert result.returncode == 0, result.stderr[:6000]


@pytest.mark.parametrize("subject", ["signing", "records"])
def test_nothing_leaks_from_signing_or_records(subject):
    result = valgrind("portable", subject)
    assert result.returncode == 0, result.stderr[:6000]


@EACH_BACKEND
@pytest.mark.parametrize(
    ("leak", "report"), [("branch", "Conditional jump"), ("address", "Use of uninit")]
)
def test_a_deliberate_leak_is_caught(backend, leak, report):
    result = valgrind(backend, f"leak-{leak}")
    assert result.returncode == CAUGHT
    assert report in result.stderr.splitlines()[0]
    assert "leak" in result.stderr.splitlines()[1] or "main" in result.stderr.splitlines()[1]


@EACH_BACKEND
def test_the_forced_backend_is_the_one_whose_instructions_run(backend, tmp_path):
    profile = tmp_path / "profile"
    options = ["--tool=callgrind", f"--callgrind-out-file={profile}"]
    assert valgrind(backend, "leak-branch", options=options).returncode == 0
    ran = profile.read_text()
    assert ("_adx_mul" in ran) == (backend == "adx")
    assert ("::VectorUnit" in ran) == (backend == "avx2")
    assert ("::PlainUnit" in ran) == (backend == "portable-lanes")
