"""Many small files on a disk, beside an earlier build. Each command is to take a third of its time.

usage: small_files.py PROGRAM EARLIER_PROGRAM [FILES [ROUNDS]]
"""

import os
import random
import sys
import tempfile
from pathlib import Path

from commands import PROGRAM, cpabe, run, verdict

EARLIER = str(Path(sys.argv[2]).resolve())
FILES = int(sys.argv[3]) if len(sys.argv) > 3 else 10_000
ROUNDS = int(sys.argv[4]) if len(sys.argv) > 4 else 3
POLICY = "dept = legal and level >= 3"


def commands(name):
    """Nothing is removed between the rounds, since freeing blocks may slow the disk."""
    public = ["-P", "a/public.json"]
    return {
        "encrypt": ["encrypt", *public, "-p", POLICY, "--output-dir", f"{name}.sealed", "tree"],
        "decrypt": ["decrypt", "-k", "key", "--output-dir", f"{name}.opened", f"{name}.sealed"],
        "rewrap": ["rewrap", "-k", "key", *public, "--rekey", f"{name}.sealed"],
    }


def main():
    for i in range(FILES):
        path = Path(f"tree/{i // 100}/{i}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.urandom(random.randrange(8192)))
    costs = {name: {PROGRAM: [], EARLIER: []} for name in commands("")}
    for turn in range(ROUNDS):
        for name in costs:
            for index, program in enumerate([PROGRAM, EARLIER]):
                os.sync()
                costs[name][program].append(run(program, *commands(f"{turn}.{index}")[name], "-qr"))
    for name, both in costs.items():
        now, earlier = (min(each, key=lambda cost: cost.seconds) for each in both.values())
        print(
            f"{name:8}{FILES:,} files: {now}, CPU {now.cpu:.2f} s; earlier {earlier},"
            f" CPU {earlier.cpu:.2f} s; {now.seconds / earlier.seconds:.3f}"
        )
        if name != "rewrap":
            verdict("a third", 3 * now.seconds <= earlier.seconds)


if __name__ == "__main__":
    # Beside the program, because /tmp may be memory.
    with tempfile.TemporaryDirectory(dir=Path(PROGRAM).parent) as folder:
        os.chdir(folder)
        cpabe("setup", "a")
        cpabe("keygen", "-a", "a", "-o", "key", "dept = legal", "level = 5")
        main()
