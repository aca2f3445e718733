"""Checks rosters of a million rows with --dry-run, and refuses rosters that are past the limits.

usage: million_rows.py PROGRAM [CASE]...

The target for each is 30 seconds of processor time and 800 MiB.
The exit code is 1 if one misses it.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = str(Path(sys.argv[1]).resolve())
ROWS = range(1_000_000)
MOST_SECONDS, MOST_MIB = 30, 800


def staff():
    yield "name,dept,level,hired,groups,id,salary,enabled,expires\n"
    for i in ROWS:
        hired = f"{2000 + i % 25}-{1 + i % 12:02}-{1 + i % 28:02}"
        groups = f"team{i % 5000};site{i % 40};all"
        yield f"person{i}@example.com,dept{i % 60},{i % 9},{hired},{groups},"
        yield f"E{i},{i},true,2150-01-01\n"


def okta():
    for i in ROWS:
        profile = {"login": f"person{i}@example.com", "department": f"dept{i % 60}", "level": i % 9}
        row = {"id": f"00u{i}", "status": "ACTIVE", "profile": profile, "groups": [{"name": "all"}]}
        yield ("," if i else "[") + json.dumps(row)
    yield "]"


def memberships():
    yield "name,group\n"
    for i in ROWS:
        yield f'person{i % 200_000},"CN=Team {i % 4999},OU=Groups,DC=example,DC=com"\n'


def all_different():
    yield "name,attributes\n"
    for i in ROWS:
        yield f"person{i}," + ";".join(f"attribute-number-{i}-{j}" for j in range(8)) + "\n"


# The lines, their encoding, the options, and the exit code.
CASES = {
    "csv": (staff, "utf-8", "--columns dept,level,hired,groups,id --where enabled=true", 0),
    "utf-16": (staff, "utf-16", "--columns dept,level,hired,groups,id --json", 0),
    "json": (
        okta,
        "utf-8",
        "--name-column profile.login --columns profile.department,profile.level,groups.name",
        0,
    ),
    "merged": (memberships, "utf-8", "--merge --columns group --extract group=CN=([^,]+)", 0),
    "past-the-limit": (all_different, "utf-8", "", 2),
}


def measure(name):
    lines, encoding, options, expected = CASES[name]
    with open("roster", "w", encoding=encoding) as file:
        file.writelines(lines())
    command = [PROGRAM, "keygen", "-a", "acme", "--roster", "roster", "-o", "keys", "--dry-run"]
    with open("messages", "w") as messages:
        child = subprocess.Popen(
            command + options.split(), stdout=subprocess.DEVNULL, stderr=messages
        )
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) != expected:
        sys.exit(Path("messages").read_text())
    seconds, mib = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    size = os.path.getsize("roster") / 2**20
    print(f"{name:15} {size:4.0f} MiB of input {seconds:6.1f} s of CPU {mib:5.0f} MiB", flush=True)
    return seconds < MOST_SECONDS and mib < MOST_MIB


def main():
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        subprocess.run([PROGRAM, "setup", "-q", "acme"], check=True)
        results = [measure(name) for name in sys.argv[2:] or CASES]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
