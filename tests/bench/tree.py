"""Rules for a tree against their targets.

usage: tree.py PROGRAM
"""

import os
import shutil
import tempfile
from pathlib import Path

from commands import PROGRAM, STATE, cpabe, verdict


def write_rules(count):
    """Each of the twenty directories gets one of `count` policies, of three attributes each."""
    text = 'public_key = "../a/public.json"\n'
    for i in range(20):
        n = i % count
        text += f'[[rule]]\npath = "d{i}/"\npolicy = "dept = d{n} and (team{n} or audit{n})"\n'
    Path("tree/.cpabe.toml").write_text(text)


def fill(count):
    for i in range(count):
        path = Path(f"tree/d{i % 20}/{i // 2000}/f{i}")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_bytes(os.urandom(100))


def policies():
    fill(2000)
    costs = {1: [], 20: []}
    for _ in range(7):
        for count, each in costs.items():
            write_rules(count)
            for folder in ["out", f"{STATE.name}/cpabe"]:  # the outputs, and the log of them
                shutil.rmtree(folder, ignore_errors=True)
            each.append(cpabe("encrypt", *RULES, "-r", "--output-dir", "out", "tree"))
    one, twenty = (min(cost.seconds for cost in each) for each in costs.values())
    cpu = [min(cost.cpu for cost in each) for each in costs.values()]
    print(f"2,000 files under one policy     {one:.3f} s; CPU {cpu[0]:.2f} s")
    print(f"2,000 files under twenty policies {twenty:.3f} s; CPU {cpu[1]:.2f} s")
    verdict("twenty at most 1.2 times one", twenty <= 1.2 * one)


def status():
    costs = []
    for count in [10_000, 100_000]:
        fill(count)
        cpabe("encrypt", *RULES, "-ur", "tree")
        costs.append(cpabe("status", *RULES, rounds=5))
        print(f"status on {count:7,} current files  {costs[-1]}; CPU {costs[-1].cpu:.2f} s")
    verdict("under 10 s and 100 MiB", costs[1].seconds < 10 and costs[1].mib < 100)
    verdict("ten times the files at ten times the cost", costs[1].seconds <= 10 * costs[0].seconds)


RULES = ["--rules", "tree/.cpabe.toml"]

if __name__ == "__main__":
    # Beside the program, because /tmp may be memory.
    with tempfile.TemporaryDirectory(dir=Path(PROGRAM).parent) as folder:
        os.chdir(folder)
        print()
        cpabe("setup", "a")
        policies()
        status()
