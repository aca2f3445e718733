"""One build against an earlier one, taking turns. None of these may get more than 3% slower.

usage: against.py PROGRAM EARLIER_PROGRAM [TEXT]     only the cases whose name has TEXT
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import MIB, PROGRAM, cpabe, race

EARLIER = str(Path(sys.argv[2]).resolve())
# How a program came into the page cache changes its start by 5%, so both are copied afresh.
COPIES = []
WANTED = sys.argv[3] if len(sys.argv) > 3 else ""


def report(name, now, earlier, unit):
    verdict = "  SLOWER" if now > 1.03 * earlier else ""
    print(f"{name:52} {now:9.2f} {earlier:9.2f} {unit}  {now / earlier:.3f}{verdict}", flush=True)


def compare(name, rounds, *arguments):
    if WANTED in name:
        report(name, *race(rounds, *([one, *arguments, "-q"] for one in COPIES)), "ms")


def commands():
    names = [f"a{i}" for i in range(1000)]
    cpabe("setup", "a")
    os.mkdir("tree")
    for name, size in [("1 KB", 1000), ("256 MiB", 256 * MIB)]:
        Path(name).write_bytes(os.urandom(size // 2).hex().encode())
    for i in range(500):
        Path(f"tree/{i}").write_bytes(bytes(1000))
    for count, name, rounds, form in [
        (6, "1 KB", 1000, []),
        (1000, "1 KB", 40, []),
        (6, "256 MiB", 20, []),
        (6, "256 MiB", 8, ["--armor"]),
        (6, "256 MiB", 5, ["--compress"]),
    ]:
        encrypt = ["encrypt", "-P", "a/public.json", "-p", " and ".join(names[:count]), *form]
        cpabe("keygen", "-a", "a", "-fo", "key", *names[:count])
        cpabe(*encrypt, "--allow-wider", "-fo", "file", name)
        case = f"{name}, {count} rows {' '.join(form)}"
        compare(f"encrypt {case}", rounds, *encrypt, "-c", name)
        compare(f"decrypt {case}", rounds, "decrypt", "-k", "key", "-c", "file")
    encrypt = ["encrypt", "-P", "a/public.json", "-p", " and ".join(names[:6])]
    cpabe(*encrypt, "-r", "tree")
    compare("encrypt 500 files over their old outputs", 30, *encrypt, "-fr", "tree")
    compare("decrypt 500 files", 12, "decrypt", "-k", "key", "-fr", "tree")
    rewrap = ["rewrap", "-k", "a/master.json", "-P", "a/public.json", "--rekey"]
    compare("rewrap 500 files", 8, *rewrap, "-r", "tree")
    rows = "".join(f"p{i},d{i % 20},{i % 10}\n" for i in range(20_000))
    Path("roster").write_text(f"name,dept,level\n{rows}")
    roster = ["keygen", "-a", "a", "--roster", "roster", "--columns", "dept,level", "-o", "keys"]
    compare("check a roster of 20,000", 10, *roster, "--dry-run")
    compare("keygen", 100, "keygen", "-a", "a", "-fo", "other", *names[:6])


def engine():
    least = {PROGRAM: {}, EARLIER: {}}
    for program in [PROGRAM, EARLIER] * 3:
        for line in subprocess.check_output([program, "speed", "--json"]).splitlines():
            timing, own = json.loads(line), least[program]
            name, time = timing["operation"], timing["microseconds"]
            own[name] = min(own.get(name, time), time)
    for name, earlier in least[EARLIER].items():
        report(f"speed: {name}", least[PROGRAM][name], earlier, "us")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as directory,  # so that no disk is timed
        tempfile.TemporaryDirectory() as programs,
    ):
        os.chdir(directory)
        for name, program in [("now", PROGRAM), ("earlier", EARLIER)]:
            COPIES.append(shutil.copy(program, Path(programs, name)))
        commands()
        if WANTED in "speed":
            engine()
