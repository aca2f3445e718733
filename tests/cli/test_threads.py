"""Threads change nothing but the time. `./run test-races` runs these under ThreadSanitizer."""

import os
import random
from pathlib import Path

import pytest

from cli.harness import (
    CHUNK,
    MASTER,
    PUBLIC,
    cpabe,
    decrypt,
    encrypt,
    keygen,
    sealed,
    snapshot,
    write,
)
from machines import LINUX_EXTRAS

THREADS = pytest.mark.parametrize("threads", ["-j1", "-j4"])


def threads_started(*arguments, **options):
    result = cpabe(*arguments, faults={"tell_threads": 1}, **options)
    return result.message.count("a thread starts")


def many_files(count=40):
    for i in range(count):
        write(f"in/{i % 3}/{i:02}", random.randbytes(9 * CHUNK if i % 13 == 0 else i))
    return {name.removeprefix("in/"): data for name, data in snapshot("in").items()}


@pytest.mark.parametrize("shape", ["and", "threshold"])
def test_rows_made_on_many_threads_open_on_one_and_the_other_way(shape):
    names = [f"a{i}" for i in range(700)]
    policy = " and ".join(names) if shape == "and" else f"350 of ({', '.join(names)})"
    key = keygen("bo", "-j4", *names[:: 1 if shape == "and" else 2])
    for making, opening in [("-j4", "-j1"), ("-j1", "-j4")]:
        assert decrypt(opening, "-c", sealed(policy, making), key=key).stdout == b"secret"


@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_many_files_are_encrypted_rewrapped_and_decrypted(options):
    files = many_files()
    write("phrase", "open sesame")
    key = keygen("bo", "staff", "--new-passphrase-file", "phrase")
    encrypt("x", "-j4", "-r", "--rm", *options, "in")
    rewrap = ["rewrap", "-j4", "-k", MASTER, "-P", PUBLIC, "-p", "staff", "--rekey", "-r", "in"]
    cpabe(*rewrap, "--allow-wider", says="rewrapped 40 files")
    decrypt("-j4", "-r", "--rm", "--passphrase-file", "phrase", "in", key=key)
    assert {name.removeprefix("in/"): data for name, data in snapshot("in").items()} == files


def test_batches_of_small_files_under_rules_share_their_syncs():
    """Two in three have a rule that Ana's key meets, and a policy of many rows ends some early."""
    policies = ["staff", " or ".join(["staff", *(f"a{i}" for i in range(99))]), "x"]
    rules = [f'[[rule]]\npath = "{i}/"\npolicy = "{one}"\n' for i, one in enumerate(policies)]
    write("in/.cpabe.toml", f'public_key = "../{PUBLIC}"\n' + "".join(rules))
    files = {write(f"in/{i % 3}/{i:03}", str(i)): str(i) for i in range(120)}

    def in_batches(*arguments, **options):
        Path("log").unlink(missing_ok=True)
        cpabe(*arguments, "-j4", "-r", "in", faults={"log": "log", "dirty": 0}, **options)
        steps = Path("log").read_text().split()
        assert not LINUX_EXTRAS or (steps.count("syncfs") >= 2 and steps.count("fsync") < 40)

    in_batches("encrypt", "--rm", says="encrypted 120 files")
    in_batches("rewrap", "-k", MASTER, "--rekey", says="rewrapped 120 files")
    in_batches(
        "decrypt", "-k", "ana.key", "--skip-denied", says="80 files; 0 up to date; 40 denied"
    )
    in_batches("decrypt", "-k", MASTER, "-uf", says="decrypted 40 files; 80 up to date")
    assert {path: path.read_text() for path in files} == files


def test_messages_and_the_exit_code_follow_the_order_of_the_inputs():
    write("in/00.cpabe", sealed("staff", data=bytes(90 * CHUNK)).read_bytes()[:-1])
    for i in range(1, 20):
        write(f"in/{i:02}.cpabe", sealed("x" if i % 2 else "staff").read_bytes())
    command = ["-f", "--offset", "7", "-r", "in"]
    said = [decrypt(threads, *command, expect=4).message for threads in ("-j1", "-j4")]
    assert said[0] == said[1]
    assert said[0].count("denied") == 10 and said[0].count("past the end") == 9


@THREADS
def test_of_two_inputs_with_one_output_neither_is_taken(threads):
    first, second = write("a/same", bytes(200 * CHUNK)), write("b/same", b"second")
    encrypt("staff", threads, "-f", "--rm", "--output-dir", "out", first, second, expect=1)
    assert first.exists() and second.exists() and not os.path.exists("out/same.cpabe")


@THREADS
def test_outputs_that_run_together_keep_their_order(threads):
    pieces = [bytes([i]) * (20 * CHUNK if i == 0 else 5) for i in range(6)]
    files = [sealed("staff", data=piece, name=str(i)) for i, piece in enumerate(pieces)]
    assert decrypt(threads, "-c", *files).stdout == b"".join(pieces)


@THREADS
def test_an_output_may_take_the_name_that_an_earlier_input_gives_up(threads):
    first, second = write("a.cpabe", bytes(90 * CHUNK)), write("a", b"second")
    encrypt("staff", threads, "--rm", first, second)
    assert decrypt("-c", "a.cpabe").stdout == b"second" and not second.exists()


@THREADS
def test_of_a_file_and_a_folder_with_one_name_the_first_is_made(threads):
    write("d/x/y.cpabe", sealed("staff").read_bytes())
    sealed("staff", data=bytes(90 * CHUNK), name="d")
    decrypt(threads, "-r", "--output-dir", "out", "d.cpabe", "d", expect=1)
    assert os.path.getsize("out/d") == 90 * CHUNK


def test_a_file_that_is_named_twice_is_rewrapped_once():
    file = sealed("x")
    os.symlink(file, "link.cpabe")
    command = ["rewrap", "-j4", "-k", MASTER, "-P", PUBLIC, "-p", "y", file, "link.cpabe"]
    cpabe(*command, "--allow-wider", says="rewrapped 1 file; 1 up to date")


def test_a_roster_is_issued():
    write("staff.csv", "name,attributes\n" + "".join(f"p{i},staff\n" for i in range(40)))
    cpabe("keygen", "-j4", "-a", "acme", "--roster", "staff.csv", "-o", "keys", says="40 new")
    assert decrypt("-c", sealed("staff"), key="keys/p39.key").stdout == b"secret"


def test_only_a_job_that_gains_from_threads_starts_any():
    to = ["encrypt", "-P", PUBLIC, "-p"]
    small, large = " and ".join("abcdef"), " or ".join(f"a{i}" for i in range(300))
    assert threads_started(*to, "a", "-j4", stdin=bytes(CHUNK)) == 0
    without_lanes = {"CPABE_BACKEND": "portable"}
    assert threads_started(*to, small, "-j4", stdin=bytes(CHUNK), env=without_lanes) in (1, 2)
    assert threads_started("decrypt", "-j4", "-k", "ana.key", "-c", sealed("staff")) == 0
    assert threads_started(*to, large, "-j4") > 0
    assert threads_started(*to, small, "-j4", stdin=bytes(90 * CHUNK)) in (1, 2, 3)
    many_files()
    assert threads_started(*to, large, "-j1", "-r", "in") == 0
