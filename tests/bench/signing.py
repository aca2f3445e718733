"""Signed and padded files, beside minisign and age run one after the other.

usage: signing.py PROGRAM
"""

import os
import subprocess
import tempfile
from pathlib import Path

from commands import MIB, PROGRAM, cpabe, race, verdict

PUBLIC = ["-P", "a/public.json"]
ENCRYPT = ["encrypt", *PUBLIC, "-p", " and ".join("abcdef")]
DECRYPT = ["decrypt", "-k", "key", *PUBLIC, "--signed-by", "manager"]


def quietly(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def compare(name, rounds, recipient):
    """minisign needs a file, so the two peers cannot share a pipe. Only its signature is stored."""
    cpabe(*ENCRYPT, "--sign", "ana.sign", name)
    sign = ["minisign", "-S", "-s", "mini.key", "-m", name]
    quietly(*sign)
    quietly("age", "-r", recipient, "-o", f"{name}.age", name)
    os.sync()
    rivals = [
        ([*ENCRYPT, "--sign", "ana.sign", "-c", name], sign, ["age", "-r", recipient, name]),
        (
            [*DECRYPT, "-c", f"{name}.cpabe"],
            ["minisign", "-Vq", "-p", "mini.pub", "-m", name],
            ["age", "-d", "-i", "age.key", f"{name}.age"],
        ),
    ]
    for ours, *peers in rivals:
        command = [PROGRAM, *ours, "-q"]
        both, alone, minisign, age = race(rounds, command, [*command, "-j1"], *peers)
        peak = cpabe(*ours).mib
        print(f"{name} {ours[0]}: {both:.2f} ms ({alone:.2f} on one thread), {peak:.1f} MiB;")
        print(f"  minisign {minisign:.2f} + age {age:.2f} ms, so {both / (minisign + age):.2f}")
        verdict("no slower, under 32 MiB", both <= minisign + age and peak < 32)


def padding(name, rounds):
    commands = [[PROGRAM, *ENCRYPT, "-c", name, *more] for more in ([], ["--pad"])]
    plain, padded = race(rounds, *commands)
    print(f"{name} encrypt: {plain:.2f} ms, and {padded:.2f} padded")


if __name__ == "__main__":
    # Beside the program, because /tmp may be memory.
    with tempfile.TemporaryDirectory(dir=Path(PROGRAM).parent) as folder:
        os.chdir(folder)
        print()
        cpabe("setup", "a")
        cpabe("keygen", "-a", "a", "-o", "key", *"abcdef")
        cpabe("keygen", "-a", "a", "--signing", "-n", "ana", "-o", "ana.sign", "manager")
        quietly("minisign", "-G", "-W", "-p", "mini.pub", "-s", "mini.key")
        quietly("age-keygen", "-o", "age.key")
        recipient = quietly("age-keygen", "-y", "age.key")
        Path("1 KB").write_bytes(os.urandom(1000))
        with open("500 MiB", "wb") as file:
            for _ in range(500):
                file.write(os.urandom(MIB))
        compare("1 KB", 300, recipient)
        compare("500 MiB", 7, recipient)
        padding("500 MiB", 7)
