"""Whole commands against their targets.

usage: commands.py PROGRAM [NAME]...    with the names in BENCHMARKS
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

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from second import bech32

PROGRAM = str(Path(sys.argv[1]).resolve())
BUILD = Path(PROGRAM).parent
MIB = 1 << 20
# Every benchmark remembers as a user's commands do, but apart from that user's own.
STATE = tempfile.TemporaryDirectory(dir="/dev/shm")
os.environ["XDG_STATE_HOME"] = STATE.name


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


def race(rounds, *commands):
    """The least milliseconds of each, taking turns, with standard output discarded."""
    discard = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    state, programs = {"XDG_STATE_HOME": STATE.name}, [shutil.which(one[0]) for one in commands]
    least = [float("inf")] * len(commands)
    for _ in range(rounds):
        # Whichever follows another program finds colder caches.
        for i, command in random.sample(list(enumerate(commands)), len(commands)):
            start = time.perf_counter()
            child = os.posix_spawn(programs[i], command, state, file_actions=discard)
            assert os.waitpid(child, 0)[1] == 0
            least[i] = min(least[i], 1000 * (time.perf_counter() - start))
    return least


def write_a_gibibyte(name):
    with open(name, "wb") as file:
        for _ in range(1024):
            file.write(os.urandom(MIB))


def beside_age(authority, name, rounds, targets):
    """`targets` are how many times as fast as age it should encrypt and decrypt."""
    subprocess.run(["age-keygen", "-o", "age.key"], check=True, capture_output=True)
    recipient = subprocess.check_output(["age-keygen", "-y", "age.key"], text=True).strip()
    cpabe("keygen", "-a", authority, "-fo", "key", "dept = legal", "level = 4")
    encrypt = ["encrypt", "-P", f"{authority}/public.json", "-p", "dept = legal and level >= 3"]
    cpabe(*encrypt, name)
    run("age", "-r", recipient, "-o", f"{name}.age", name)
    os.sync()
    rivals = [
        ([*encrypt, "-c", name], ["-r", recipient, name]),
        (["decrypt", "-k", "key", "-c", f"{name}.cpabe"], ["-d", "-i", "age.key", f"{name}.age"]),
    ]
    for (ours, theirs), target in zip(rivals, targets, strict=True):
        command = [PROGRAM, *ours]
        both, alone, peer = race(rounds, command, [*command, "-j1"], ["age", *theirs])
        peak = cpabe(*ours).mib
        print(f"{name} {ours[0]}: {both:.2f} ms ({alone:.2f} on one thread), {peak:.1f} MiB;")
        print(f"  age {peer:.2f} ms, so {peer / both:.2f} times as fast")
        verdict(f"at least {target}, under 32 MiB", peer >= target * both and peak < 32)


def small():
    Path("1 KB").write_bytes(os.urandom(1000))
    beside_age("a", "1 KB", 500, [1.1, 1.0])


def large():
    write_a_gibibyte("1 GiB")
    beside_age("a", "1 GiB", 7, [1.3, 1.8])


def packaged():
    """For the tarball's command, which has a newer libsodium."""
    write_a_gibibyte("1 GiB")
    beside_age("a", "1 GiB", 7, [1.7, 2.5])


def wine():
    def pairing(program):
        return json.loads(subprocess.check_output([program, "speed", "--json", "pairing"]))

    rounds = [
        [pairing(one)["microseconds"] for one in (os.environ["CPABE_PROGRAM"], PROGRAM)]
        for _ in range(5)
    ]
    ours, linux = map(min, zip(*rounds, strict=True))
    print(f"A pairing: {ours:.0f} us under Wine, {linux:.0f} on Linux: {ours / linux:.2f} times")
    verdict("1.15", ours <= 1.15 * linux)


def synced():
    """Each output is new, so that none pays for freeing the one before."""
    write_a_gibibyte("plain")
    cpabe("keygen", "-a", "a", "-o", "key", "x")
    encrypt = [PROGRAM, "encrypt", "-q", "-P", "a/public.json", "-p", "x"]
    run(*encrypt, "plain")
    commands = {
        "dd": ["dd", "if=plain", "of=out", "bs=1M", "conv=fsync", "status=none"],
        "encrypt": [*encrypt, "-o", "out", "plain"],
        "decrypt": [PROGRAM, "decrypt", "-q", "-k", "key", "-o", "out", "plain.cpabe"],
    }
    least = dict.fromkeys(commands, float("inf"))
    for _ in range(7):
        for name, command in commands.items():
            os.sync()
            least[name] = min(least[name], *race(1, command))
            os.unlink("out")
    cipher = float(subprocess.check_output([BUILD / "tests/bench/versus", "cipher", "3"]))
    copy = least.pop("dd")
    print(f"1 GiB: dd conv=fsync {copy:.0f} ms; the cipher on two cores {cipher:.0f} ms")
    for name, ours in least.items():
        ratio = ours / max(copy, cipher)
        print(f"{name} to a synced file: {ours:.0f} ms, {ratio:.2f} times the slower")
        verdict("at most 1.15", ratio <= 1.15)


def revoked():
    """With expiry and 100 of 3,000 revoked. Serials need not have been issued to be revoked."""
    cpabe("setup", "b", "--expiry")
    cpabe("keygen", "-a", "b", "-o", "first", "x")
    serials = random.sample(range(3, 3001), 100)
    cpabe("revoke", "-a", "b", "--allow-unissued", *(f"--serial={n}" for n in serials))
    Path("1 KB").write_bytes(os.urandom(1000))
    beside_age("b", "1 KB", 200, [0.25, 0.8])


def threads():
    names = [f"a{i}" for i in range(1000)]
    Path("plain").write_bytes(bytes(1000))
    cpabe("keygen", "-a", "a", "-o", "key", *names)
    public = ["-P", str(Path("a/public.json").resolve()), "-p"]
    cpabe("encrypt", *public, " and ".join(names), "plain")
    for ours in [
        ["encrypt", *public, " and ".join(names), "-c", "plain"],
        ["decrypt", "-k", "key", "-c", "plain.cpabe"],
    ]:
        one, two = race(60, [PROGRAM, *ours, "-j1"], [PROGRAM, *ours, "-j2"])
        print(
            f"1,000 rows, {ours[0]}: {one:.1f} ms, {two:.1f} on two threads, {one / two:.2f} times"
        )
        verdict("at least 1.7 times as fast", one >= 1.7 * two)

    # In memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        for i in range(10_000):
            Path(f"{folder}/{i}").write_bytes(bytes(1000))
        cpabe("keygen", "-a", "a", "-fo", "key", *names[:6])
        for ours, first in [
            (["encrypt", "-f", *public, " and ".join(names[:6])], f"{folder}/0"),
            (["decrypt", "-f", "-k", "key"], f"{folder}/0.cpabe"),
        ]:
            (alone,) = race(200, [PROGRAM, *ours, first])
            cost = cpabe(*ours, "-r", folder)
            each = cost.seconds / 10
            print(
                f"10,000 files, {ours[0]}: {each:.2f} ms each, {cost.cpu / 10:.2f} of CPU,", end=" "
            )
            print(f"in {cost.mib:.0f} MiB; one alone {alone:.2f} ms")
            verdict("at most half", each <= alone / 2)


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
    peak, seconds = 0, {}
    for count in (200, 2_000, 20_000):
        names = [f"a{i}" for i in range(count)]
        # A key's serial and last day take parts too, so the largest AND repeats 100 attributes.
        held = names[:19_900]
        repeats = [f"again({name})" for name in held[: count - len(held)]]
        cases = {
            "AND": (" and ".join((held * 2)[:count]), held),
            "OR": (" or ".join(names), names[-1:]),
            "half": (
                f"{count // 2} of ({', '.join(names)})",
                random.Random(1).sample(names, count // 2),
            ),
            "all": (f"{count} of ({', '.join(held + repeats)})", held),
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
                "--allow-wider",
                "plain",
                rounds=rounds,
            )
            opened = cpabe("decrypt", "-k", "key", "--test", "plain.cpabe", rounds=rounds)
            peak = max(peak, made.mib, opened.mib)
            print(f"{count:6} rows, {shape:4}  encrypt {made}   decrypt {opened}")
            seconds[shape] = made.seconds, opened.seconds
    verdict("within 256 MiB", peak <= 256)
    ratios = [one / other for one, other in zip(seconds["all"], seconds["AND"], strict=True)]
    print("a threshold of all 20,000 takes {:.2f} and {:.2f} times an AND".format(*ratios))
    verdict("at most 3", max(ratios) <= 3)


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
            cpabe(
                "revoke",
                "-a",
                "a10000",
                "--allow-unissued",
                *(f"--serial={n}" for n in order[:count]),
            )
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
    write_a_gibibyte("big")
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
                "rewrap",
                "-k",
                "a/master.json",
                "-P",
                "a/public.json",
                "-p",
                f"x{i}",
                "--allow-wider",
                "big.cpabe",
            ).seconds
        )
    print(f"1 GiB: rewrap {min(ours):.2f} s, a synced copy {min(copies):.2f} s")
    verdict("at most 1.2 times the copy", min(ours) <= 1.2 * min(copies))


def listing():
    """The ledger is made up, since issuing that many keys would take minutes."""
    cpabe("keygen", "-a", "a", "-o", "key", "x")
    ledger = Path("a/ledger.jsonl")
    issued = next(json.loads(line) for line in ledger.open() if '"issue"' in line)
    del issued["ext"]  # with its signature
    with ledger.open("a") as file:
        for i in range(2, 100_001):
            held = [["flag", f"g{i % 10_000}"], ["text", "dept", f"d{i % 50}"], ["flag", "staff"]]
            print(json.dumps(issued | {"serial": str(i), "attributes": held}), file=file)
    Path("policy").write_text(" or ".join(f"(g{i} and dept = d{i % 25})" for i in range(2_500)))
    cpabe("encrypt", "-P", "a/public.json", "--policy-file", "policy", "-o", "file", "policy")
    cost = cpabe("list", "-a", "a", "--can-open", "file", rounds=3)
    print(f"who of 100,000 keys opens a file with 5,000 conditions  {cost}")
    verdict("at most 3 s", cost.seconds <= 3)


def decade():
    simulation = BUILD / "tests/bench/decade"
    months = subprocess.check_output([simulation, "big", "100000"], text=True).splitlines()
    listed, sizes = ([int(month.split()[i]) for month in months] for i in (1, 2))
    first, tenth = (sum(year) / len(year) for year in (sizes[:12], sizes[-12:]))
    print(f"ten years of 100,000 people: at most {max(listed)} serials listed")
    print(f"a header has at most {max(sizes)} bytes; year 1 {first:.0f}, year 10 {tenth:.0f}")
    verdict("no header passes 64 KB", max(sizes) <= 64_000)
    verdict(f"year 10 at most 1.5 times year 1: it is {tenth / first:.2f}", tenth <= 1.5 * first)

    print(f"its ledger has {os.path.getsize('big/ledger.jsonl') / MIB:.0f} MiB")
    os.unlink("big/ledger.jsonl.checkpoint")
    print(f"the run that makes the checkpoint {cpabe('publish', '-a', 'big')}")
    runs = {
        "keygen": [["-n", f"new{i}", "-o", f"new{i}.key", "staff"] for i in range(3)],
        "revoke": [[f"new{i}"] for i in range(3)],
        "list": [["--verify"]] * 3,
    }
    for command, rounds in runs.items():
        cost = min((cpabe(command, "-a", "big", *one) for one in rounds), key=lambda c: c.seconds)
        print(f"{command:7} {cost}  {cost.cpu:.2f} s of CPU")
        bound = 2 if command == "list" else 0.3
        verdict(f"under {bound} s and 300 MiB", cost.seconds < bound and cost.mib < 300)


def renew():
    """Sealed keys, of four attributes and a number. The second run finishes a killed one."""
    count, rng = 10_000, random.Random(1)
    lines = ["name,attributes,request"]
    for i in range(count):
        held = f"staff;dept=d{i % 20};site=s{i % 10};team{i % 200};level={rng.randrange(10)}"
        request = bech32.encode("cpabe-request", rng.randbytes(31) + bytes(1))
        lines.append(f"p{i},{held},{request}")
    Path("roster").write_text("\n".join(lines))
    cpabe("publish", "-a", "a", "--lifetime", "60")
    cpabe("keygen", "-a", "a", "--roster", "roster", "--request-column", "request", "-o", "first")
    cost = cpabe("renew", "-a", "a", "-o", "all")
    print(f"renewing {count} keys  {cost}  {1000 * cost.cpu / count:.2f} ms of CPU a key")
    verdict("under 3 ms of CPU a key", cost.cpu < 0.003 * count)

    command = [PROGRAM, "renew", "-q", "-a", "a", "-o", "again", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as killed:
        for _ in range(count * 9 // 10):
            killed.stdout.readline()
        killed.kill()
    before = len(list(Path("again").glob("*.key")))
    rest = len(subprocess.check_output(command).splitlines())
    print(f"killed after {before} keys; the next run wrote {rest}")
    verdict("a rerun finishes it", 0 < rest == count - before and len(os.listdir("again")) == count)


BENCHMARKS = {
    one.__name__: one
    for one in [small, large, synced, revoked, threads, pipe, rows, roster, rewrap, decade, renew]
}
BENCHMARKS |= {"list": listing, "packaged": packaged, "wine": wine}

if __name__ == "__main__":
    for name in sys.argv[2:] or BENCHMARKS:
        # Beside the program, because /tmp may be memory.
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            os.chdir(folder)
            print()
            cpabe("setup", "a")
            BENCHMARKS[name]()
