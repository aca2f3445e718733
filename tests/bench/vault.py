"""Vaults against their targets, beside rclone's crypt. Both sides include the sync.

usage: vault.py PROGRAM [NAME]...    with the names in BENCHMARKS
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import MIB, PROGRAM, cpabe, run, verdict

POLICY = ["-P", "a/public.json", "-p", "dept = legal and level >= 3"]


def synced(*command):
    """Nothing is left to write from before."""
    os.sync()
    return run("sh", "-c", '"$@" && sync -f .', "sh", *command)


def put(*flags):
    return synced(PROGRAM, "vault", "put", "-q", "source", "vault", *POLICY, *flags)


def get():
    return synced(PROGRAM, "vault", "get", "-q", "vault", "-k", "key", "-o", "ours")


def rclone(origin, target):
    return synced("rclone", "sync", "--config", "rclone.conf", origin, target)


def remove(*folders):
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def least(costs):
    return min(costs, key=lambda cost: cost.seconds)


def fill(first, end, largest):
    for i in range(first, end):
        folder = Path(f"source/site-{i // 10_000}/week-{i // 100 % 100}")
        if i % 100 == 0:
            folder.mkdir(parents=True)
        (folder / f"visit-{i:07}.csv").write_bytes(os.urandom(random.randint(1, largest)))


def compare(name, ours, theirs):
    ratio = theirs.seconds / ours.seconds
    print(f"{name:<26}{ours}, CPU {ours.cpu:.2f} s; rclone {theirs}; {ratio:.2f} times as fast")
    return ratio


def small():
    count = 10_000
    fill(0, count, 8192)
    rounds = []
    for _ in range(int(os.environ.get("CPABE_ROUNDS", 3))):
        remove("vault", "crypt", "ours", "theirs")
        steps = [put, lambda: rclone("source", "crypt:")] * 2 + [
            get,
            lambda: rclone("crypt:", "theirs"),
        ]
        rounds.append([step() for step in steps])
    costs = [least(each) for each in zip(*rounds, strict=True)]
    verdict("2 times", compare("put 10,000 files", *costs[:2]) >= 2)
    verdict("2 times", compare("put with nothing to do", *costs[2:4]) >= 2)
    verdict("1.5 times", compare("get 10,000 files", *costs[4:]) >= 1.5)
    cpabe("keygen", "-a", "a", "-n", "leaver", "-fo", "leaver", "dept = legal")
    cpabe("revoke", "-a", "a", "leaver")
    before = set(Path("vault").rglob("*"))
    cost, new = put(), set(Path("vault").rglob("*")) - before
    each = sum(path.stat().st_size for path in new) / count
    print(f"{'put after a revocation':<26}{cost}; {each:.0f} bytes for each file")
    verdict(
        "under 150, and no object", each < 150 and all("data" not in path.parts for path in new)
    )


def large():
    os.mkdir("source")
    with open("source/large", "wb") as file:
        block = os.urandom(64 * MIB)
        for _ in range(64):
            file.write(block)
    copy = synced("cp", "--reflink=never", "source/large", "copy")
    os.remove("copy")
    print(f"{'a synced copy of 4 GiB':<26}{copy}")
    putting = put(), rclone("source", "crypt:")
    remove("source")
    got = get()
    remove("ours", "vault")
    for name, (ours, theirs) in [("put", putting), ("get", (got, rclone("crypt:", "theirs")))]:
        ratio = compare(f"{name} 4 GiB", ours, theirs)
        verdict("2 times, or 1.15 of the copy", ratio >= 2 or ours.seconds <= 1.15 * copy.seconds)


def million():
    costs, done = {}, 0
    for count in [100_000, 1_000_000]:
        fill(done, done := count, 100)
        remove("vault", "ours")
        costs[count] = {"put": put(), "put with nothing to do": put(), "get": get()}
        for name, cost in costs[count].items():
            print(f"{count:9,} files: {name:<24}{cost}, CPU {cost.cpu:.2f} s")
    for name, cost in costs[1_000_000].items():
        tenth = costs[100_000][name]
        ratios = cost.seconds / tenth.seconds, cost.cpu / tenth.cpu
        print(f"{name}: {ratios[0]:.1f} times the time, and {ratios[1]:.1f} times the CPU")
        verdict("10 times, under 400 MiB", cost.seconds <= 10 * tenth.seconds and cost.mib < 400)


BENCHMARKS = {"small": small, "large": large, "million": million}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    for name in sys.argv[2:] or BENCHMARKS:
        # Beside the program, because /tmp may be memory.
        with tempfile.TemporaryDirectory(dir=Path(PROGRAM).parent) as folder:
            os.chdir(folder)
            print()
            cpabe("setup", "a")
            cpabe("keygen", "-a", "a", "-o", "key", "dept = legal", "level = 4")
            secret = subprocess.check_output(["rclone", "obscure", os.urandom(9).hex()], text=True)
            Path("rclone.conf").write_text(
                f"[crypt]\ntype = crypt\nremote = {folder}/crypt\npassword = {secret}"
            )
            BENCHMARKS[name]()
