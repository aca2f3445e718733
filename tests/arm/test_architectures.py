"""The three architectures and all their backends agree. `./run test-arm` runs these."""

import itertools
import json
import os
import subprocess

import pytest

from machines import (
    AARCH64,
    ARMV7,
    EXHAUSTIVE,
    NATIVE,
    ON_ARM,
    ON_X86,
    SCHEMES,
    curves_of,
    has_kernels,
    native_backends,
    trace,
)

CURVES = curves_of(ARMV7)
ARCHITECTURES = [NATIVE, ARMV7, AARCH64]
POLICY = "legal and 2 of (manager, level >= 3, auditor)"
NEEDS_X86 = pytest.mark.skipif(not ON_X86, reason="needs an x86-64 build")
NEHALEM = type(NATIVE)("nehalem", NATIVE.build, ("qemu-x86_64", "-cpu", "Nehalem"))
WITHOUT_NEON = ARMV7.with_cpu("cortex-a15,neon=off")
# The schemes share the engine, so the others are run on the default curve alone.
EACH_CURVE_AND_EACH_SCHEME = pytest.mark.parametrize(
    ("curve", "scheme"),
    [(curve, SCHEMES[0]) for curve in CURVES]
    + [(CURVES[0], scheme) for scheme in [*SCHEMES[1:], "joint"]],
)


@pytest.mark.parametrize(
    ("where", "backend"),
    [
        (ARMV7, "neon"),
        (AARCH64, "aarch64"),
        (WITHOUT_NEON, "portable"),
        pytest.param(NEHALEM, "portable", marks=NEEDS_X86),
        pytest.param(NEHALEM.with_cpu("Haswell"), "avx2", marks=NEEDS_X86),
        pytest.param(NEHALEM.with_cpu("Haswell,-xsave"), "portable", marks=NEEDS_X86),
        pytest.param(NEHALEM.with_cpu("Broadwell"), "adx", marks=NEEDS_X86),
    ],
    ids=str,
)
def test_the_default_backend_is_one_that_the_processor_runs(where, backend):
    for curve in CURVES:
        printed = where.output("tests/workload", curve, "waters", "coins", "a", text=True)
        assert printed.split()[0] == backend
    assert backend in where.output("cpabe", "--version", text=True)


@pytest.mark.parametrize(
    "where",
    [
        WITHOUT_NEON.on("neon"),
        ARMV7.on("aarch64"),
        pytest.param(NEHALEM.on("adx"), marks=NEEDS_X86),
    ],
    ids=str,
)
def test_a_backend_that_cannot_run_is_refused(where):
    result = where.run("cpabe", "--version", text=True)
    assert result.returncode == 1
    assert "cannot run here" in result.stderr


@EACH_CURVE_AND_EACH_SCHEME
def test_the_same_coins_give_the_same_bytes(curve, scheme):
    def made(where, letter):
        printed = where.output("tests/workload", curve, scheme, "coins", letter, text=True)
        backend, digest = printed.split()
        assert backend == where.backend
        return digest

    everywhere = [where for where in [*native_backends(), *ON_ARM] if has_kernels(where, curve)]
    digests = {made(where, "a") for where in everywhere}
    assert len(digests) == 1
    assert made(native_backends()[0], "b") not in digests


@pytest.mark.parametrize("curve", CURVES)
def test_keys_and_files_of_each_architecture_work_on_the_others(tmp_path, curve):
    contents = os.urandom(100_000) * 2
    for first, second, third in itertools.permutations(ARCHITECTURES):
        folder = tmp_path / f"{first}-{second}"
        key = folder / "ana.key"
        first.output("cpabe", "setup", folder, "--curve", curve, "--expiry", "--insecure")
        second.output("cpabe", "keygen", "-a", folder, "-o", key, "legal", "manager", "level=4")
        public = ["-P", folder / "public.json", "-p", POLICY, "--compress", "--insecure"]
        sealed = third.output("cpabe", "encrypt", *public, input=contents)
        assert first.output("cpabe", "decrypt", "-k", key, input=sealed) == contents


@NEEDS_X86
def test_the_x86_binary_encrypts_and_decrypts_on_a_processor_of_2008(tmp_path):
    NEHALEM.output("cpabe", "setup", tmp_path)
    NEHALEM.output("cpabe", "keygen", "-a", tmp_path, "-o", tmp_path / "key", "level=4")
    public = ["-P", tmp_path / "public.json", "-p", "level > 2"]
    sealed = NEHALEM.output("cpabe", "encrypt", *public, input=b"old")
    assert NEHALEM.output("cpabe", "decrypt", "-k", tmp_path / "key", input=sealed) == b"old"


@pytest.fixture
def huge(tmp_path):
    """An authority, and a sparse file with a word past 4 GiB."""
    NATIVE.output("cpabe", "setup", tmp_path)
    with (tmp_path / "huge").open("wb") as file:
        file.seek(2**32 + 100_000)
        file.write(b"the end")
    encrypt = ["encrypt", "-P", tmp_path / "public.json", "-p", "a", "-c", tmp_path / "huge"]
    return encrypt, ["decrypt", "-k", tmp_path / "master.json", "--offset", 2**32 + 100_000]


def test_armv7_reads_a_file_past_4_gib(tmp_path, huge):
    encrypt, decrypt_the_end = huge
    # Only the first and the last mebibytes are kept, so the copy is sparse too.
    sealed = tmp_path / "huge.cpabe"
    writer = subprocess.Popen(NATIVE.command("cpabe", *encrypt), stdout=subprocess.PIPE)
    with writer, sealed.open("wb") as file:
        while block := writer.stdout.read(2**20):
            if 0 < file.tell() < 2**32 - 2**20:
                file.seek(len(block), os.SEEK_CUR)
            else:
                file.write(block)
    assert ARMV7.output("cpabe", *decrypt_the_end, "-c", sealed) == b"the end"
    described = json.loads(ARMV7.output("cpabe", "inspect", "--json", sealed))
    assert described["plaintext_bytes"] == (tmp_path / "huge").stat().st_size


@pytest.mark.skipif(not EXHAUSTIVE, reason="slow; ./run test-all runs it")
def test_armv7_writes_a_file_past_4_gib(huge):
    encrypt, decrypt_the_end = huge
    with subprocess.Popen(ARMV7.command("cpabe", *encrypt), stdout=subprocess.PIPE) as writer:
        assert NATIVE.output("cpabe", *decrypt_the_end, stdin=writer.stdout) == b"the end"
    assert writer.returncode == 0


def digests_of_traces(where, folder, curve, scheme, *leak):
    return {
        trace(where, folder, curve, scheme, "coins", letter, *leak, addresses=True)[0][0]
        for letter in "ab"
    }


@EACH_CURVE_AND_EACH_SCHEME
@pytest.mark.parametrize("where", ON_ARM, ids=str)
def test_other_secrets_leave_the_same_trace_of_branches_and_addresses(
    tmp_path, where, curve, scheme
):
    if not has_kernels(where, curve):
        pytest.skip("this backend has no kernels of its own for the curve")
    assert len(digests_of_traces(where, tmp_path, curve, scheme)) == 1


@pytest.mark.parametrize("leak", ["leak-branch", "leak-address"])
@pytest.mark.parametrize("where", [ARMV7.on("neon"), AARCH64.on("aarch64")], ids=str)
def test_a_deliberate_leak_changes_the_trace(tmp_path, where, leak):
    assert len(digests_of_traces(where, tmp_path, CURVES[0], SCHEMES[0], leak)) == 2
