"""Compares the stand-ins of symbolic/ with the real vector instructions."""

from collections import Counter
from pathlib import Path

from prove import UnprovedError
from prove.checks import CheckerError
from prove.checks.samples import awkward_digit
from prove.curves import BUILD, HERE, ROOT, compile_program, run
from prove.traces import parse, printed_programs, symbolic_arguments

# The x86-64 units go by the names that the compiler and /proc/cpuinfo give them.
UNITS = {
    "avx2": [],
    "avx512f": ["-D__AVX512F__"],
    "avx512ifma": ["-D__AVX512F__", "-D__AVX512IFMA__"],
    "neon": ["-DNEON"],
}
SOURCE = HERE / "checks/intrinsics.cpp"
OPERANDS, MOST_LANES = 3, 8
SAMPLES, LEAST_COMPARED = 300, 30


def real_command(unit):
    """Builds with the real instructions. NEON runs under qemu, and the others on this processor."""
    program, common = BUILD / f"real-{unit}", ["-std=c++20", "-fwrapv", "-I", ROOT, SOURCE]
    if unit == "neon":
        run("aarch64-linux-gnu-g++", "-DNEON", "-static", *common, "-o", program)
        return ["qemu-aarch64", program]
    run("g++", f"-m{unit}", *common, "-o", program)
    return [program]


def sample(random):
    """Half of the samples are small enough for a sum not to overflow."""
    widths = random.choice([[32, 52, 64], [random.choice([20, 62])]])
    return [awkward_digit(random, random.choice(widths)) for _ in range(OPERANDS * MOST_LANES)]


def check_intrinsics(unit, random):
    if unit != "neon" and unit not in Path("/proc/cpuinfo").read_text().split():
        return "skipped, because this processor lacks it"
    tracer = BUILD / f"symbolic-{unit}"
    compile_program(*symbolic_arguments(), "-DSYMBOLIC", *UNITS[unit], SOURCE, "-o", tracer)
    parsed = (parse(text, places) for places, text in printed_programs(run(tracer)))
    programs = [builder.extract(outputs) for builder, outputs in parsed]
    samples = [sample(random) for _ in range(SAMPLES)]
    text = "\n".join(" ".join(map(str, each)) for each in samples)
    lines, compared = iter(run(*real_command(unit), text=text).splitlines()), Counter()
    for inputs in samples:
        for index, program in enumerate(programs):
            name, lanes = next(lines).rsplit(":", 1)
            try:
                expected = program.run(inputs)
            except UnprovedError:  # It overflows, which a proof would have to rule out.
                continue
            if expected != [int(lane) for lane in lanes.split()]:
                raise CheckerError(f"the stand-in for {name} is wrong for {inputs}")
            compared[index] += 1
    if min(compared[index] for index in range(len(programs))) < LEAST_COMPARED:
        raise CheckerError("an operation was compared too seldom")
    return f"{len(programs)} operations agree with the real ones, in {compared.total()} trials"
