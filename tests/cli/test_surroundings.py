"""Wrong clocks, and tight limits on processors, descriptors, memory and the stack."""

import os
import resource
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    PROGRAM,
    PUBLIC,
    cpabe,
    day,
    decrypt,
    encrypt,
    environment,
    inspect,
    keygen,
    opens,
    sealed,
    snapshot,
    with_linux_extras,
    write,
)
from machines import SANITIZED

TEN_YEARS = {"days": 3653}
KIB, MIB = 1 << 10, 1 << 20


def limited(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


@pytest.mark.parametrize(
    "command",
    [
        "cpabe setup other",
        "cpabe keygen -a acme -o new.key x",
        "cpabe keygen -a acme --roster staff.csv --columns dept -o keys",
        "cpabe revoke -a acme ana",
        "cpabe publish -a acme --valid-for 3",
        "cpabe declare -a acme x",
        "cpabe list -a acme",
        "cpabe-keygen -o new.key acme/public.json acme/master.json x",
        "cpabe-setup",
    ],
)
def test_a_clock_past_the_last_day_that_can_be_stored(command):
    write("staff.csv", "name,dept\nbo,legal\n")
    program, *arguments = command.split()
    before = snapshot()
    cpabe(*arguments, program=program, faults={"days": 70_000}, expect=1, says="set the clock")
    assert snapshot() == before


@pytest.mark.parametrize("command", [["publish"], ["revoke", "ana", "cy"]])
def test_a_leap_of_the_clock_expires_nobody(command):
    key = keygen("bo", "staff", "--expires", day(30))
    keygen("cy", "staff")
    refused = command == ["publish"]
    cpabe(*command, "-a", "acme", faults=TEN_YEARS, expect=int(refused), says="the clock")
    assert inspect(sealed("staff"))["stanzas"][0]["date"] == day(0)
    assert opens(key, "file.cpabe")


def test_a_leap_of_the_clock_gives_the_public_key_no_long_life():
    before = snapshot()
    cpabe("publish", "-a", "acme", "--valid-for", "30", faults=TEN_YEARS, expect=1, says="a year")
    assert snapshot() == before


def test_a_long_pause_can_be_confirmed():
    cpabe("publish", "-a", "acme", "--trust-clock", "--strict", faults=TEN_YEARS)
    cpabe("revoke", "-a", "acme", "--strict", "ana", faults=TEN_YEARS)
    cpabe("publish", "-a", "acme", expect=1, says="--trust-clock")
    cpabe("publish", "-a", "acme", "--trust-clock")
    assert inspect(PUBLIC)["date"] == day(0)


@with_linux_extras
def test_there_are_no_more_threads_than_processors():
    def threads_on(processors):
        result = encrypt(
            "staff",
            "--compress=9",
            "-j256",
            stdin=bytes(20 * MIB),
            faults={"tell_threads": 1},
            preexec_fn=lambda: os.sched_setaffinity(0, processors),
        )
        return result.message.count("thread")

    available = sorted(os.sched_getaffinity(0))
    assert threads_on(available[:1]) == 0
    assert threads_on(available[:2]) <= 2


def test_few_descriptors():
    files = {f"docs/{i % 7}/{i}": b"%d" % i for i in range(100)}
    for name, data in files.items():
        write(name, data)
    few = limited(resource.RLIMIT_NOFILE, 32)
    encrypt("staff", "-r", "--rm", "-j256", "docs", **few)
    decrypt("-r", "--rm", "-j256", "docs", **few)
    assert snapshot("docs") == files


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's own start needs more")
def test_a_small_stack():
    small = limited(resource.RLIMIT_STACK, 128 * KIB)
    cpabe("setup", "other", **small)
    key = keygen("bo", "staff", "n = 5", **small)
    nested = "(x or (n > 1 and " * 120 + "staff" + "))" * 120
    assert (
        decrypt("-c", sealed(nested, "--compress", **small), key=key, **small).stdout == b"secret"
    )


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's own start needs more")
def test_a_deep_tree_on_a_small_stack():
    deepest = Path("t" + "/d" * 1900)
    subprocess.run(["mkdir", "-p", deepest], check=True)
    try:
        (deepest / "a").write_text("data")
        encrypt(
            "staff", "-r", "t", says="encrypted 1 file", **limited(resource.RLIMIT_STACK, 512 * KIB)
        )
        assert decrypt("-c", deepest / "a.cpabe").stdout == b"data"
    finally:
        subprocess.run(["rm", "-r", "t"], check=True)  # Python would run out of its own stack


@pytest.mark.skipif(SANITIZED, reason="it is about the limit on memory")
@pytest.mark.parametrize(
    ("producer", "says"),
    [
        ('cat acme/ledger.jsonl; yes "$(tail -n 1 acme/ledger.jsonl)"', "for a ledger in a pipe"),
        ("cat acme/ledger.jsonl; yes 0, | tr -d '\\n'", "a line of it is past the limit"),
    ],
)
def test_a_ledger_without_end(producer, says):
    result = subprocess.run(
        ["sh", "-c", f"({producer}) | {PROGRAM} inspect -"],
        env=environment(),
        capture_output=True,
        text=True,
        **limited(resource.RLIMIT_AS, 800 * MIB),
    )
    assert result.returncode == 4 and says in result.stderr


@pytest.mark.skipif(SANITIZED, reason="it is about the limit on memory")
@pytest.mark.parametrize("size", [30 * MIB, 40 * MIB])
@pytest.mark.parametrize("item", ["0,", "[],", '{"a":0},'])
def test_a_huge_line_in_a_ledger(item, size):
    line = '{"event":"deliver","serials":[' + item * (size // len(item)) + "0]}\n"
    write("acme/ledger.jsonl", Path("acme/ledger.jsonl").read_text() + line)
    cpabe("list", "-a", "acme", expect=4, says="limit", **limited(resource.RLIMIT_AS, 800 * MIB))
