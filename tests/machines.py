"""The builds under test, and how each is run: natively, under qemu or under Node."""

import functools
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CPABE_BUILD", ROOT / "build"))
EXHAUSTIVE = "CPABE_EXHAUSTIVE" in os.environ  # as ./run test-all sets it
SANITIZED = "ASAN_OPTIONS" in os.environ  # as ./run test-sanitizers sets it
_CACHE = BUILD / "CMakeCache.txt"
LINUX_EXTRAS = not _CACHE.exists() or "CPABE_LINUX_EXTRAS:BOOL=OFF" not in _CACHE.read_text()
ON_X86 = os.uname().machine == "x86_64"
SCHEMES = ["waters", "waters-g2", "fabeo", "bsw", "bb1"]
# They have no SIMD or ARM kernels.
PAPERS_CURVES = ["kss18-511", "bls24-637", "cp-80", "mnt-80", "type-a"]
INSECURE_CURVES = ["cp-80", "mnt-80", "type-a"]
WITH_LANES = ["avx2", "avx512", "avx512-ifma"]
BACKENDS = ["portable", "adx", *WITH_LANES, "aarch64", "neon"]


@dataclass(frozen=True)
class Machine:
    name: str
    build: Path
    emulator: tuple = ()
    backend: str = ""  # the default, if empty
    suffix: str = ""  # of its programs

    def __str__(self):
        return "-".join(filter(None, [self.name, self.backend]))

    def command(self, program, *arguments, emulator_options=()):
        path = self.build / f"{program}{self.suffix}"
        return [*self.emulator, *emulator_options, path, *map(str, arguments)]

    def environment(self):
        return {**os.environ, "CPABE_BACKEND": self.backend}

    def run(self, program, *arguments, emulator_options=(), **options):
        command = self.command(program, *arguments, emulator_options=emulator_options)
        return subprocess.run(command, env=self.environment(), capture_output=True, **options)

    def output(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def on(self, backend):
        return Machine(self.name, self.build, self.emulator, backend)

    def with_cpu(self, cpu):
        return Machine(self.name, self.build, (self.emulator[0], "-cpu", cpu), self.backend)


NATIVE = Machine("native", BUILD)
ARMV7 = Machine("armv7", ROOT / "build-test-armv7", ("qemu-arm", "-cpu", "cortex-a15"))
AARCH64 = Machine("aarch64", ROOT / "build-test-aarch64", ("qemu-aarch64", "-cpu", "cortex-a72"))
WASM = Machine("node", ROOT / "build-web", ("node",), "wasm", ".cjs")
ON_ARM = [ARMV7.on("portable"), ARMV7.on("neon")] + [
    AARCH64.on(backend) for backend in ("portable", "aarch64", "neon")
]


@functools.cache
def native_backends():
    candidates = (NATIVE.on(backend) for backend in BACKENDS)
    return [one for one in candidates if one.run("cpabe", "--version").returncode == 0]


def has_kernels(machine, curve):
    """Otherwise the backend would only run another's code again."""
    return curve not in PAPERS_CURVES or machine.backend in ("portable", "adx", "wasm")


@functools.cache
def curves_of(machine):
    """A build for tests may leave some out."""
    if machine == WASM:  # it has no command
        cache = (machine.build / "CMakeCache.txt").read_text()
        return re.search("(?m)^CPABE_CURVES:STRING=(.*)", cache)[1].split(";")
    completion = machine.output("cpabe", "__complete", "cpabe", "setup", "--curve", "", text=True)
    return completion.split()[1:]  # after the kind of completion


def trace(machine, folder, *arguments, addresses=False):
    """Runs tests/workload, and gives each span's digest and its {instructions: times run}."""
    record = Path(folder) / "trace"
    plugin = f"{BUILD}/tests/libtracer.so,out={record}" + ",addresses=on" * addresses
    options = ("-plugin", plugin)
    printed = machine.output("tests/workload", *arguments, emulator_options=options, text=True)
    assert printed.split()[0] == machine.backend
    spans = []
    for first, *rest in map(str.split, record.read_text().splitlines()):
        if first == "span":
            spans.append((rest[0], {}))
        else:
            blocks = spans[-1][1]
            blocks[tuple(rest)] = blocks.get(tuple(rest), 0) + int(first, 16)
    return spans
