"""Whole commands against their targets.

usage: commands.py PROGRAM [pipe | rows | roster | rewrap]...
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAM = str(Path(sys.argv[1]).resolve())
MIB = 1 << 20


@dataclass
class Cost:
    seconds: float
    cpu: float
    mib: float

    def __str__(self):
        return f"{self.seconds:7.3f} s {self.mib:6.1f} MiB"


def measured(report, command):
    """GNU time is small, so the peak that its child inherits does not hide the child's own."""
    return ["/usr/bin/time", "-f", "%U %S %M", "-o", report, *map(str, command)]


def read_cost(report, seconds):
    user, system, kib = map(float, Path(report).read_text().split())
    return Cost(seconds, user + system, kib / 1024)


def run(*command):
    start = time.perf_counter()
    subprocess.run(measured("cost", command), check=True, stdout=subprocess.DEVNULL)
    return read_cost("cost", time.perf_counter() - start)


def cpabe(command, *arguments, rounds=1):
    return min(
        (run(PROGRAM, command, "-q", *arguments) for _ in range(rounds)),
        key=lambda cost: cost.seconds,
    )


def verdict(target, holds):
    print(f"  target: {target}: {'met' if holds else 'MISSED'}")


def pipe():
    size = 5 << 30
    cpabe("keygen", "-a", "a", "-o", "key", "x")
    for options in ([], ["--compress"]):
        stages = [
            ["head", "-c", str(size), "/dev/zero"],
            measured("in", [PROGRAM, "encrypt", "-P", "a/public.json", "-p", "x", *options]),
            measured("out", [PROGRAM, "decrypt", "-k", "key"]),
            ["cmp", "-n", str(size + 1), "-", "/dev/zero"],
        ]
        start, stream = time.perf_counter(), None
        for stage in stages:
            last = subprocess.Popen(
                stage, stdin=stream, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )
            stream = last.stdout
        assert f"EOF on - after byte {size}".encode() in last.communicate()[1]
        costs = [read_cost(name, time.perf_counter() - start) for name in ("in", "out")]
        print(
            f"5 GiB through a pipe {' '.join(options):11} encrypt {costs[0]}   decrypt {costs[1]}"
        )
        verdict("under 32 MiB", all(cost.mib < 32 for cost in costs))


def rows():
    Path("plain").write_bytes(bytes(1024))
    peak = 0
    for count in (200, 2_000, 20_000):
        names = [f"a{i}" for i in range(count)]
        # A key's serial and last day take parts too, so the largest AND repeats 100 attributes.
        held = names[:19_900]
        cases = {
            "AND": (" and ".join((held * 2)[:count]), held),
            "OR": (" or ".join(names), names[-1:]),
            "half": (
                f"{count // 2} of ({', '.join(names)})",
                random.Random(1).sample(names, count // 2),
            ),
        }
        for shape, (policy, attributes) in cases.items():
            rounds = 1 if count == 20_000 else 3
            Path("policy").write_text(policy)
            cpabe("keygen", "-a", "a", "-fo", "key", *attributes)
            made = cpabe(
                "encrypt",
                "-P",
                "a/public.json",
                "--policy-file",
                "policy",
                "-f",
                "plain",
                rounds=rounds,
            )
            opened = cpabe("decrypt", "-k", "key", "--test", "plain.cpabe", rounds=rounds)
            peak = max(peak, made.mib, opened.mib)
            print(f"{count:6} rows, {shape:4}  encrypt {made}   decrypt {opened}")
    verdict("within 256 MiB", peak <= 256)


def roster():
    rng, costs = random.Random(1), {}
    for count in (1_000, 10_000):
        lines = ["name,dept,site,role,team,level"]
        for i in range(count):
            values = [
                f"{letter}{rng.randrange(kinds)}"
                for letter, kinds in zip("dsrt", (20, 10, 8, 200), strict=True)
            ]
            lines.append(",".join([f"p{i}", *values, str(rng.randrange(10))]))
        Path("roster").write_text("\n".join(lines))
        cpabe("setup", f"a{count}")
        cost = costs[count] = cpabe(
            "keygen",
            "-a",
            f"a{count}",
            "--roster",
            "roster",
            "--columns",
            "dept,site,role,team,level",
            "-o",
            f"k{count}",
        )
        print(f"a roster of {count:6}  {cost}  {1000 * cost.cpu / count:.2f} ms of CPU a key")
    verdict("under 20 ms of CPU a key", costs[10_000].cpu < 200)
    ratio = costs[10_000].cpu / costs[1_000].cpu
    print(f"  target: ten times the cost of 1,000: it is {ratio:.1f} times")

    Path("plain").write_bytes(bytes(1024))
    order, public = rng.sample(range(2, 10_001), 2_000), "a10000/public.json"
    for count in (0, 100, 2_000):
        if count:
            cpabe("revoke", "-a", "a10000", *(f"--serial={n}" for n in order[:count]))
        made = cpabe("encrypt", "-P", public, "-p", "level >= 0", "-f", "plain", rounds=3)
        opened = cpabe("decrypt", "-k", "k10000/p0.key", "--test", "plain.cpabe", rounds=3)
        added = json.loads(subprocess.check_output([PROGRAM, "inspect", "--json", public]))[
            "revocation_rows"
        ]
        print(
            f"{count:5} revoked: {added:5} rows, {os.path.getsize('plain.cpabe'):7} bytes"
            f"  encrypt {made}   decrypt {opened}"
        )
        if count == 100:
            verdict("100 add at most 800 rows", added <= 800)


def rewrap():
    with open("big", "wb") as file:
        for _ in range(1024):
            file.write(os.urandom(MIB))
    cpabe("encrypt", "-P", "a/public.json", "-p", "x", "--rm", "big")
    shutil.copy("big.cpabe", "copy")
    os.sync()
    ours, copies = [], []
    for i in range(5):
        # Both replace a file of that size, and so both pay for freeing it.
        copies.append(
            run(
                "sh", "-c", "cp --reflink=never big.cpabe new && sync new && mv new copy && sync ."
            ).seconds
        )
        ours.append(
            cpabe(
                "rewrap", "-k", "a/master.json", "-P", "a/public.json", "-p", f"x{i}", "big.cpabe"
            ).seconds
        )
    print(f"1 GiB: rewrap {min(ours):.2f} s, a synced copy {min(copies):.2f} s")
    verdict("at most 1.2 times the copy", min(ours) <= 1.2 * min(copies))


if __name__ == "__main__":
    for name in sys.argv[2:] or ["pipe", "rows", "roster", "rewrap"]:
        # Beside the program, because /tmp may be memory.
        with tempfile.TemporaryDirectory(dir=Path(PROGRAM).parent) as folder:
            os.chdir(folder)
            print()
            cpabe("setup", "a")
            globals()[name]()
