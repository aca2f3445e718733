"""Records through the command and through Python, in units of blst's pairing, beside the targets.

usage: records.py BUILD [RECORDS]

CPABE_BACKEND chooses the backend. The machine's speed drifts, so the records are timed in rounds,
with the pairing timed between them, and each figure is the least of its rounds.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
COUNT = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000
ROUNDS = 5

sys.path.insert(0, str(BUILD / "python"))
import cpabe  # noqa: E402

POLICIES = [f"staff and dept = d{index % 5} and site = s{index // 5}" for index in range(20)]
ATTRIBUTES = ["staff", *(f"dept = d{i}" for i in range(5)), *(f"site = s{i}" for i in range(4))]


def command(*arguments, source, target):
    with open(source, "rb") as lines, open(target, "wb") as answers:
        subprocess.run([BUILD / "cpabe", *arguments], stdin=lines, stdout=answers, check=True)


def in_halves(function, items):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(function, [items[: len(items) // 2], items[len(items) // 2 :]]))


def blst_pairing():
    return float(subprocess.check_output([BUILD / "tests/bench/versus", "unit", "0.2"]))


def measure(folder):
    """The least microseconds for a record in each way, and for the unit."""
    size = COUNT // ROUNDS
    authority = cpabe.Authority.create(folder / "acme")
    authority.issue(*ATTRIBUTES).save(folder / "key")
    messages = [(b"%049d" % index, POLICIES[index % 20]) for index in range(size)]
    plain, sealed, copy = folder / "plain", folder / "sealed", folder / "copy"
    lines = (json.dumps({"text": text.decode(), "policy": policy}) for text, policy in messages)
    plain.write_text("\n".join(lines))
    encrypt = ["encrypt", "--records", "-P", folder / "acme/public.json"]
    decrypt = ["decrypt", "--records", "-k", folder / "key"]
    writer = cpabe.Encryptor(authority.public_key, threads=1)
    reader = cpabe.Decryptor(folder / "key", threads=1)
    ciphertexts = writer.encrypt_many(messages)
    assert reader.decrypt_many(ciphertexts[:100]) == [text for text, _ in messages[:100]]
    ways = {
        ("encrypt", "command"): lambda: command(*encrypt, "-j1", source=plain, target=sealed),
        ("encrypt", "python"): lambda: writer.encrypt_many(messages),
        ("encrypt", "command -j2"): lambda: command(*encrypt, "-j2", source=plain, target=sealed),
        ("encrypt", "python, 2"): lambda: in_halves(writer.encrypt_many, messages),
        ("decrypt", "command"): lambda: command(*decrypt, "-j1", source=sealed, target=copy),
        ("decrypt", "python"): lambda: reader.decrypt_many(ciphertexts),
        ("decrypt", "command -j2"): lambda: command(*decrypt, "-j2", source=sealed, target=copy),
        ("decrypt", "python, 2"): lambda: in_halves(reader.decrypt_many, ciphertexts),
    }
    times, units = defaultdict(list), []
    for _ in range(ROUNDS):
        for name, way in ways.items():
            start = time.perf_counter()
            way()
            times[name].append((time.perf_counter() - start) / size * 1e6)
        units.append(blst_pairing())
    return {name: min(each) for name, each in times.items()}, min(units)


def row(name, microseconds, ratio, target, is_ceiling=True):
    met = ratio <= target if is_ceiling else ratio >= target
    bound = f"{'at most' if is_ceiling else 'at least'} {target}"
    print(f"{name:42} {microseconds:8.1f} {ratio:6.2f}  {bound:13} {'met' if met else 'MISSED'}")


def main():
    version = subprocess.check_output([BUILD / "cpabe", "--version"], text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        times, unit = measure(Path(folder))
    print(f"\n{COUNT:,} records of 49 bytes; {version}; blst's pairing takes {unit:.0f} us")
    targets = (0.5, 1.6) if "ifma" in version else (1.2, 4)
    for step, target in zip(["encrypt", "decrypt"], targets, strict=True):
        ours, python = times[step, "command"], times[step, "python"]
        row(f"{step}, in pairings", ours, ours / unit, target)
        row("  Python's batch, over that", python, python / ours, 1.15)
        for name, alone, both in [
            ("the command on two threads", ours, times[step, "command -j2"]),
            ("two Python threads", python, times[step, "python, 2"]),
        ]:
            row(f"  {name}, times as fast", both, alone / both, 1.8, is_ceiling=False)


main()
