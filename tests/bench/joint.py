"""What a negation and a joint file cost. usage: joint.py CPABE

Each figure is the least of several rounds, in which the cases take turns.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = os.path.abspath(sys.argv[1])
FILES, ROUNDS, CLAUSE = 400, 7, "a and b and c"


def cpabe(*arguments):
    return subprocess.run([PROGRAM, *arguments], check=True, capture_output=True).stdout


def microseconds_for_a_file(*arguments):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    cpabe(*arguments, "-j1")
    return (used() - before) / FILES * 1e6


def prepare():
    """For each case, its public keys, its policy and its keys."""
    cpabe("setup", "w")
    cpabe("declare", "-a", "w", "--negatable", "x")
    cpabe("keygen", "-a", "w", "-o", "w.key", "a", "b", "c")
    for label in "hu":
        cpabe("setup", "--scheme", "joint", "--label", label, label)
        cpabe("keygen", "-a", label, "--person", "ana", "-o", f"{label}.key", "a", "b", "c")
    os.mkdir("plain")
    for i in range(FILES):
        Path("plain", str(i)).write_bytes(b"x")
    return {
        "waters, 3 rows": ("w", CLAUSE),
        "the same, one a negation": ("w", "a and b and not x"),
        "joint, one such clause": ("h", CLAUSE),
        "joint, two": ("hu", f"h::({CLAUSE}) and u::({CLAUSE})"),
    }


def measure(cases):
    least = {name: (float("inf"),) * 2 for name in cases}
    for _ in range(ROUNDS):
        for number, (name, (authorities, policy)) in enumerate(cases.items()):
            public = [word for one in authorities for word in ("-P", f"{one}/public.json")]
            keys = [word for one in authorities for word in ("-k", f"{one}.key")]
            folder = tempfile.mkdtemp(prefix=str(number), dir=".")
            times = (
                microseconds_for_a_file(
                    "encrypt", *public, "-p", policy, "-r", "--output-dir", folder, "plain"
                ),
                microseconds_for_a_file("decrypt", *keys, "-r", "--test", folder),
            )
            least[name] = tuple(map(min, least[name], times))
    return least


def main():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as top:
        os.chdir(top)
        least = measure(prepare())
    lines = cpabe("speed", "--json", "pairing", "g2-multiply").splitlines()
    pairing, multiplication = (json.loads(line)["microseconds"] for line in lines)
    clause, allowance = least["waters, 3 rows"], pairing + 2 * multiplication
    print(f"\n{'microseconds of CPU for a file':32}{'encrypt':>9}{'decrypt':>9}{'at most':>16}")
    for name, times in least.items():
        line = f"{name:32}{times[0]:9.0f}{times[1]:9.0f}"
        if name.startswith("joint"):
            limits = [(2 if "two" in name else 1) * (time + allowance) for time in clause]
            met = all(time <= limit for time, limit in zip(times, limits, strict=True))
            line += f"{limits[0]:8.0f}{limits[1]:8.0f}  {'met' if met else 'MISSED'}"
        print(line)


main()
