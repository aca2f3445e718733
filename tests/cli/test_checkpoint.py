"""A long ledger's checkpoint saves time, and never changes an answer.

A long line of spaces fills a block, so these ledgers are long with few events, and each command's
lines soon come from the checkpoint.
"""

import base64
import json
import os
import random
import shutil
import signal
from pathlib import Path

import nacl.signing
import pytest

from cli.harness import cpabe, f, flipped, keygen, mode, write
from cli.ledgers import LEDGER, create, lines, set_lines
from cli.test_meanwhile import steps_of
from machines import EXHAUSTIVE
from second import bech32

CHECKPOINT = Path("corp/ledger.jsonl.checkpoint")
HEADING = b"cpabe ledger checkpoint 1\n"
FILLER = " " * (1 << 17) + "\n"
NAMES = ["ana", "bo", "Cy Young", "zoë", "eve"]


def lengthen(blocks=9, ledger=LEDGER):
    """Each is new text, since it starts with a random number of spaces."""
    with open(ledger, "a") as file:
        file.write("".join(" " * random.randrange(9999) + FILLER for _ in range(blocks)))


def touch(authority="corp", **options):
    cpabe("declare", "-a", authority, "--negatable", "guest", **options)


def due():
    """It names each key, as the authority reads it."""
    return cpabe("renew", "-a", "corp", "-o", "due", "--plain", "--dry-run", "--json").stdout


@pytest.fixture
def long(acme):
    create("ana", "bo")
    lengthen()
    touch()
    assert CHECKPOINT.read_bytes().startswith(HEADING)


def signed_again(data, old, new, master):
    """As cpabe-format(5) has it, with that text replaced by another of its length."""
    size = int.from_bytes(data[-68:-64], "big")
    body, index = data[: -68 - size], data[-68 - size : -68]
    # The first block has all the events, and each of the others is empty.
    packed = body[len(HEADING) :]
    assert old in packed and f(b"checkpoint-packed", packed) in index
    changed = packed.replace(old, new)
    index = index.replace(f(b"checkpoint-packed", packed), f(b"checkpoint-packed", changed))
    seed = base64.b64decode(json.loads(Path(master).read_text())["secret"])[-32:]
    authority = bytes.fromhex(json.loads(lines()[0])["fingerprint"])
    digest = f(b"checkpoint", authority, HEADING, index)
    signature = nacl.signing.SigningKey(seed).sign(digest).signature
    return HEADING + changed + index + data[-68:-64] + signature


def test_it_is_used_only_under_the_authoritys_signature_and_never_for_an_audit(long):
    genuine, answer = CHECKPOINT.read_bytes(), due()
    for forged in [
        genuine.replace(b"staff", b"admin"),
        signed_again(genuine, b"staff", b"admin", "acme/master.json"),
    ]:
        write(CHECKPOINT, forged)
        assert due() == answer
    write(CHECKPOINT, signed_again(genuine, b"staff", b"admin", "corp/master.json"))
    assert due() == answer.replace(b"staff", b"admin") != answer
    assert b"admin" not in cpabe("list", "-a", "corp").stdout


def test_an_edit_that_keeps_the_ledgers_size_and_time_is_seen(long):
    before = LEDGER.stat()
    with LEDGER.open("r+b") as file:
        file.seek(LEDGER.read_bytes().index(b'"staff"'))
        file.write(b'"admin"')
    os.utime(LEDGER, ns=(before.st_atime_ns, before.st_mtime_ns))
    cpabe("revoke", "-a", "corp", "bo", expect=4, says="lacks lines")


def test_a_short_ledger_a_dry_run_and_a_list_get_none():
    create("ana")
    lengthen(6)
    touch()
    lengthen(3)
    due(), cpabe("list", "-a", "corp")
    assert not CHECKPOINT.exists()
    touch()
    assert CHECKPOINT.exists()


def test_it_is_written_again_only_when_the_ledger_has_grown_much(long):
    first = CHECKPOINT.read_bytes()
    keygen("cy", "staff", authority="corp")
    lengthen(3)
    touch()
    assert CHECKPOINT.read_bytes() == first
    lengthen(6)
    touch()
    assert all(name in CHECKPOINT.read_bytes() for name in [b"\3ana", b"\2cy"])


def test_it_is_as_private_as_the_ledger():
    create("ana")
    lengthen()
    Path("private").mkdir()
    LEDGER.rename("private/ledger").chmod(0o640)
    LEDGER.symlink_to("../private/ledger")
    touch()
    assert not CHECKPOINT.exists() and mode("private/ledger.checkpoint") == 0o640


@pytest.mark.parametrize("kind", ["file", "link", "pipe", "directory"])
def test_something_else_under_its_name_is_left_alone(long, kind):
    answer = due()
    CHECKPOINT.unlink()
    {
        "file": lambda: write(CHECKPOINT, "my notes"),
        "link": lambda: CHECKPOINT.symlink_to("master.json"),
        "pipe": lambda: os.mkfifo(CHECKPOINT),
        "directory": CHECKPOINT.mkdir,
    }[kind]()
    before = CHECKPOINT.lstat()
    touch()
    assert CHECKPOINT.lstat().st_ino == before.st_ino and due() == answer


@pytest.mark.parametrize("no_tmpfile", [0, 1])
@pytest.mark.parametrize("fault", ["kill_at", "fail_at"])
def test_a_fault_at_each_step_of_writing_it(long, fault, no_tmpfile):
    old = CHECKPOINT.read_bytes()
    keygen("cy", "staff", authority="corp")
    lengthen()
    answer, others = due(), sorted(os.listdir("corp"))
    # It declares nothing new, so all that it writes is the checkpoint.
    command = ["declare", "-a", "corp", "--negatable", "guest"]
    steps = steps_of(*command)
    new = CHECKPOINT.read_bytes()
    assert new != old and any(step.startswith("rename") for step in steps)
    for step in range(1, len(steps) + 2):
        write(CHECKPOINT, old)
        faults = {fault: step, "error": 5} | ({"no_tmpfile": 1} if no_tmpfile else {})
        code = cpabe(*command, faults=faults, expect=None).returncode
        assert code == 0 or (fault == "kill_at" and code == -signal.SIGKILL)
        assert CHECKPOINT.read_bytes() in (old, new) and due() == answer
        touch()
        assert CHECKPOINT.read_bytes() == new and sorted(os.listdir("corp")) == others


class Twins:
    """Two copies of an authority, of which the second never has a checkpoint."""

    def __init__(self, seed):
        self.dice, self.days, self.is_joint = random.Random(seed), 0, seed % 3 == 2
        self.backups, self.checkpoints, self.successes = [], [], 0
        scheme = ["--scheme", "joint", "--label", "c"] if self.is_joint else []
        Path("with").mkdir()
        cpabe("setup", "with/corp", *scheme, *(["--lifetime", "60"] if seed % 4 != 3 else []))
        self.ledger, self.checkpoint = "with" / LEDGER, "with" / CHECKPOINT
        shutil.copytree("with", "without")
        lengthen(ledger="acme/ledger.jsonl")
        touch("acme")
        self.foreign = Path("acme/ledger.jsonl.checkpoint").read_bytes()

    def run(self, command, *arguments, side="with"):
        result = cpabe(
            *[command, "-a", "corp", *arguments],
            expect=None,
            cwd=side,
            faults={"days": self.days},
            env={"XDG_STATE_HOME": str(Path(side, "state").resolve())},
        )
        files = [Path(side, "corp", name).read_bytes() for name in ["public.json", "ledger.jsonl"]]
        return result.returncode, result.stdout, result.stderr, *files

    def both(self, *arguments):
        shutil.copy(self.ledger, "without" / LEDGER)
        ("without" / CHECKPOINT).unlink(missing_ok=True)
        answer = self.run(*arguments)
        assert answer == self.run(*arguments, side="without"), arguments
        self.successes += answer[0] == 0
        return answer[0]

    def keygen(self, name):
        pick = self.dice.choice
        request = bech32.encode("cpabe-request", f(b"request", name.encode())[:31] + bytes(1))
        extra = pick([["--plain"], ["--replace", "--plain"], ["--to", request], ["--signing"]])
        if self.is_joint and extra != ["--signing"]:
            extra += ["--person", name]
        held = pick([["staff"], ["staff", "guest"], ["level = 7", "dept = x", "on = 2020-02-02"]])
        return ["keygen", "-n", name, "-fo", "key", "--json", *extra, *held]

    def command(self):
        name = self.dice.choice(NAMES)
        return self.dice.choice(
            [
                *[self.keygen(name)] * 4,
                ["revoke", "--json", name.upper()],
                ["revoke", "--json", "--at-expiry", name],
                ["revoke", "--json", "--undo", name],
                ["renew", "-fo", "renewed", "--plain", "--json"],
                ["renew", "-fo", "renewed", "--plain", "--json", name],
                ["declare", "--negatable", "guest"],
            ]
        )

    def alter_ledger(self):
        now, dice = lines(self.ledger), self.dice
        events = [i for i, line in enumerate(now) if line.strip()]
        at = dice.choice(events[1:])
        backup = dice.choice(self.backups)
        altered = dice.choice(
            [
                backup,
                backup + now,
                now + backup,
                now[:at],
                now[at:],
                now[:at] + now[at + 1 :],
                now[:at] + now[at + 1 :] + [now[at]],
                [*now[:at], now[at].replace("a", "b", dice.choice([1, 3])), *now[at + 1 :]],
                [*now[:at], now[at].replace('"ext"', ' "ext"'), *now[at + 1 :]],
                [*now, now[at][:40]],
            ]
        )
        set_lines(altered, self.ledger)
        if self.both(*self.command()) == 0:
            return
        if self.both("list", "--adopt", "--allow-missing", "--json") != 0:
            set_lines(now, self.ledger)

    def alter_checkpoint(self):
        now, dice = self.checkpoint.read_bytes(), self.dice
        at = dice.randrange(len(now) or 1)
        damaged = [flipped(now, at, dice.randrange(8))] * 3 if now else []
        choices = [*damaged, now[:at], now + b"x", self.foreign, dice.choice(self.checkpoints)]
        write(self.checkpoint, dice.choice(choices))

    def step(self):
        self.days += self.dice.choice([0, 0, 1, 20])
        self.both(*self.command())
        lengthen(self.dice.choice([0, 1, 1, 9]) if self.backups else 9, self.ledger)
        self.backups.append(lines(self.ledger))
        if not self.checkpoint.exists():
            return
        self.checkpoints.append(self.checkpoint.read_bytes())
        if self.dice.random() < 0.2:
            self.alter_ledger()
        elif self.dice.random() < 0.2:
            self.alter_checkpoint()


@pytest.mark.parametrize("seed", range(24) if EXHAUSTIVE else [2, 3])
def test_random_histories_give_the_same_answers_and_files_without_it(seed):
    random.seed(seed)
    twins = Twins(seed)
    for _ in range(25):
        twins.step()
    twins.both("renew", "-o", "due", "--plain", "--dry-run", "--json")
    assert twins.successes >= 5 and len(set(twins.checkpoints)) >= 2
