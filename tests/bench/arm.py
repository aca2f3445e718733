"""Tables 4 to 6 of Sanchez and Rodriguez-Henriquez, without ARM hardware.

usage: arm.py LLVM_MC LLVM_MCA [CURVE]...

Instructions are counted under qemu. Cycles are modelled: llvm-mca gives each block of straight code
its cost in a loop of its own, and the count says how often it ran. That leaves out branches, cache
misses, and all overlap between blocks.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from machines import AARCH64, ARMV7, trace

TABLES = {
    "Table 4": "twist-field-add twist-field-multiply twist-field-square twist-field-invert "
    "projective-miller-loop final-exponentiation pairing",
    "Table 5": "g1-multiply-wnaf g1-multiply g1-multiply-fixed g2-multiply-wnaf g2-multiply "
    "g2-multiply-fixed gt-power-wnaf gt-power gt-power-fixed",
    "Table 6": "keygen-6 encrypt-6 decrypt-6 decrypt-threshold-6",
}
OPERATIONS = " ".join(TABLES.values()).split()
# The machine, LLVM's name for it, the cores to model, and the backends with the default last.
SETUPS = [
    (ARMV7, "thumbv7a-linux-gnueabihf", ["cortex-a9", "cortex-a72"], ["portable", "neon"]),
    (
        AARCH64,
        "aarch64-linux-gnu",
        ["cortex-a55", "cortex-a72", "neoverse-v1"],
        ["portable", "neon", "aarch64"],
    ),
]
TARGETS = {
    "armv7": {"pairing": 1.45, "encrypt-6": 1.3, "decrypt-6": 1.3},
    "aarch64": {"pairing": 1.25, "encrypt-6": 1.25, "decrypt-6": 1.25},
}
ROUNDS = 20


def run(command, text):
    """Both tools go on past what they cannot read, such as the C library's ARM code."""
    return subprocess.run(command, input=text, capture_output=True, text=True).stdout


def one_by_one(match):
    """The models of some cores leave out a load or store of many registers."""
    operation = "ldr" if match[1] in ("ldm", "pop") else "str"
    return "\n".join(f"\t{operation}\t{register}, [sp]" for register in match[2].split(", "))


def cycles_of(blocks, triple, cores, llvm_mc, llvm_mca):
    """{core: {block: cycles}}. A block's last instruction is mostly a branch, and counts as one."""
    target = [f"-triple={triple}", "-mattr=+neon"]
    # A breakpoint, which no block holds, parts them in the listing.
    parting = "00be" if triple.startswith("thumb") else "000020d4"
    pieces = (piece for block in blocks for piece in (*block[:-1], parting))
    code = "\n".join("[" + re.sub("(..)", r"0x\1 ", piece) + "]" for piece in pieces)
    listing = run([llvm_mc, "--disassemble", *target], code)
    bodies = re.split(r"\t(?:bkpt|brk)\t#0\n", listing.replace("\t.text\n", ""))[:-1]
    source = ""
    for number, body in enumerate(bodies):
        # llvm-mca cannot read addresses relative to the program counter.
        body = re.sub(r"\tadrp?(?:\.w)?\t(\w+),.*", r"\tmov\t\1, #0", body)
        body = re.sub(r"\t(ldm|stm|pop|push)\S*\t.*\{(.*)\}", one_by_one, body)
        source += f"# LLVM-MCA-BEGIN {number}\n{body}# LLVM-MCA-END\n"
    if triple.startswith("thumb"):
        source = source.replace("# LLVM", "@ LLVM")
    options = [f"-iterations={ROUNDS}", "-all-views=false", "-summary-view"]
    options += [f"-m{target[0][1:]}", target[1], "-skip-unsupported-instructions=any"]
    costs = {}
    for core in cores:
        report = run([llvm_mca, f"-mcpu={core}", *options], source)
        totals = dict(re.findall(r"Code Region - (\d+)\n.*?Total Cycles: +(\d+)", report, re.S))
        assert len(totals) > 0.8 * len(blocks), f"llvm-mca modelled few blocks for {core}"
        costs[core] = {
            block: 1 + int(totals.get(str(number), 0)) / ROUNDS
            for number, (block, _) in enumerate(zip(blocks, bodies, strict=True))
        }
    return costs


def report(curve, setup, tools):
    machine, triple, cores, backends = setup
    with tempfile.TemporaryDirectory() as folder:
        spans = {
            backend: trace(machine.on(backend), folder, curve, "waters", "speed", *OPERATIONS)
            for backend in backends
        }
    blocks = list({block for runs in spans.values() for _, counts in runs for block in counts})
    measures = {"instructions counted": {block: len(block) for block in blocks}}
    for core, costs in cycles_of(blocks, triple, cores, *tools).items():
        measures[f"cycles modelled, {core}"] = costs
    for title, costs in measures.items():
        print(f"\n{curve} on {machine.name}: thousands of {title}")
        print(" " * 26 + "".join(f"{backend:>11}" for backend in backends) + "  gain of the last")
        for i, name in enumerate(OPERATIONS):
            totals = [
                sum(costs[block] * times for block, times in spans[backend][i][1].items())
                for backend in backends
            ]
            gain, target = totals[0] / totals[-1], TARGETS[machine.name].get(name)
            verdict = (
                f"  target {target}: {'met' if gain >= target else 'MISSED'}" if target else ""
            )
            figures = "".join(f"{total / 1000:11.2f}" for total in totals)
            print(f"  {name:24}{figures}{gain:7.2f}{verdict}")


if __name__ == "__main__":
    for curve in sys.argv[3:] or ["bn254", "bls12-381"]:
        for setup in SETUPS:
            report(curve, setup, sys.argv[1:3])
