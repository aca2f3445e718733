"""Everyday files, big archives, and the promise that nothing is lost."""

import json
import os
import random
import subprocess
import time
from pathlib import Path

import pytest

from cli.harness import (
    CHUNK,
    MASTER,
    PUBLIC,
    Terminal,
    cpabe,
    decrypt,
    elsewhere,
    encrypt,
    inspect,
    mode,
    sealed,
    snapshot,
    write,
)


def test_names_go_as_in_zstd_and_modes_are_careful():
    write("a", "one")
    encrypt("staff", "a")
    assert (mode("a.cpabe"), mode("ana.key"), mode(MASTER), mode(PUBLIC)) == (
        0o644,
        0o600,
        0o600,
        0o644,
    )
    decrypt("a.cpabe", expect=1, says="already exists")
    write("a", "changed")
    decrypt("a.cpabe", "--force")
    assert (Path("a").read_text(), mode("a")) == ("one", 0o600)
    decrypt("a.cpabe", "-o", "b", "--mode", "664")
    assert mode("b") == 0o664
    decrypt(Path("a.cpabe").rename("a.bin"), expect=2, says="does not end in .cpabe")


@pytest.mark.parametrize("name", [b"caf\xe9", b"[a,b]", b"-dash", b"new\nline", b"x" * 249])
def test_odd_names(name):
    Path(os.fsdecode(name)).write_text("data")
    encrypt("staff", "--rm", *(["--"] if name == b"-dash" else []), name)
    assert inspect(b"./" + name + b".cpabe")["plaintext_bytes"] == 4
    decrypt("--", name + b".cpabe")
    assert Path(os.fsdecode(name)).read_text() == "data"


def test_each_file_is_tried_and_the_first_failure_gives_the_code():
    files = [sealed("x", name="denied"), "missing.cpabe", sealed("staff", name="good")]
    result = decrypt(*files, expect=3)
    assert "denied.cpabe" in result.message and "missing.cpabe" in result.message
    assert Path("good").read_bytes() == b"secret"
    decrypt("--test", *files[::-1], expect=1)


def test_what_is_never_overwritten_even_with_force():
    cpabe("setup", "other")
    write("a", "plain")
    encrypt("staff", "a")
    os.link("a", "hard")
    os.symlink("a", "soft")
    before = snapshot()
    for target in [
        "a",
        "./a",
        "hard",
        "soft",
        PUBLIC,
        MASTER,
        "other/master.json",
        "other/ledger.jsonl",
    ]:
        encrypt("staff", "-f", "-o", target, "a", expect=1, says="never overwritten")
    for target in ["a.cpabe", "ana.key"]:
        decrypt("-f", "-o", target, "a.cpabe", expect=1, says="never overwritten")
    for target in [MASTER, PUBLIC, "acme/ledger.jsonl"]:
        cpabe("keygen", "-a", "acme", "-f", "-o", target, "x", expect=1, says="never overwritten")
    cpabe("delegate", "-k", "ana.key", "-f", "-o", "ana.key", "staff", expect=1)
    cpabe("keygen", "-a", "acme", "-o", "ana.key", "x", expect=1, says="already exists")
    cpabe("setup", "acme", expect=1, says="never overwritten")
    with open("a", "ab") as appended:
        encrypt("staff", "-c", "a", stdout=appended, expect=1, says="is an input")
    assert snapshot() == before


def test_a_tree_there_and_back():
    write("docs/a", "one"), write("docs/sub/b", "two"), write("outside/c", "three")
    plain = snapshot("docs")
    os.symlink("../outside", "docs/link")
    os.symlink("../outside/c", "docs/filelink")
    os.mkfifo("docs/pipe")
    encrypt("staff", "-r", "--rm", "docs", says="passed over 3")
    assert set(snapshot("docs")) == {"docs/a.cpabe", "docs/sub/b.cpabe", "docs/filelink"}
    assert set(snapshot("outside")) == {"outside/c"}
    encrypt("staff", "-r", "docs", says="no file")
    write("docs/notes", "not encrypted")
    decrypt("-r", "docs/", "--output-dir", "restored")
    assert snapshot("restored") == {f"restored/{name}": data for name, data in plain.items()}


def test_rm_keeps_what_it_must():
    write("a", "data")
    os.symlink("a", "link")
    for arguments in [["-c", "a"], ["-o", "/dev/null", "a"], []]:
        encrypt("staff", "--rm", *arguments, expect=2, says="--rm")
    encrypt("staff", "--rm", "link", expect=1, says="was not removed")
    encrypt("staff", "--rm", "-r", "acme", expect=1, says="a master key")
    decrypt("--rm", "--length", "1", "link.cpabe", expect=2)
    assert all(Path(name).exists() for name in ["a", "link", MASTER, PUBLIC, "acme/ledger.jsonl"])


def test_a_dash_is_not_taken_for_a_policy():
    path, plain = sealed("staff"), write("a", "data")
    for command in [
        ["encrypt", "-P", PUBLIC, "--rm", plain, "-p"],
        ["rewrap", "-k", MASTER, "-P", PUBLIC, path, "-p"],
        ["policy"],
    ]:
        cpabe(*command, "-", stdin=b"staff", expect=2, says="--policy-file -")
    cpabe(PUBLIC, plain, "-", program="cpabe-enc", expect=1, says="not a policy")
    assert plain.exists()


@pytest.mark.parametrize("word", ["{}", "%%", "++", "[a,b]", "[[a]]", "[]", "/x", "false", "010"])
def test_no_word_means_anything_to_the_parser_of_options(word):
    for arguments in [[word], ["--", word]]:
        cpabe("inspect", *arguments, expect=1, says=f"cpabe: {word}: cannot open")
    for arguments in [["-k", word], [f"--key={word}"], [f"-k{word}"]]:
        cpabe("decrypt", *arguments, expect=1, says=f"cpabe: {word}: cannot open")


def test_a_master_key_is_known_however_it_is_saved():
    key = json.loads(Path(MASTER).read_text())
    path = write("sorted", json.dumps(key, sort_keys=True, indent=8).encode("utf-32"))
    encrypt("staff", "-fo", path, expect=1, says="is a master key")


def test_update():
    write("docs/a", "one"), write("docs/b", "two")

    def changed_by(policy, *options, expect=0):
        before = snapshot("docs")
        encrypt(policy, "-r", "-u", *options, "docs", expect=expect)
        return sorted(name for name, data in snapshot("docs").items() if before.get(name) != data)

    both = ["docs/a.cpabe", "docs/b.cpabe"]
    assert changed_by("staff") == both
    assert changed_by("Staff", "-f") == []
    write("docs/a", "uno")
    assert changed_by("staff", expect=1) == []
    assert changed_by("staff", "-f") == both[:1]
    assert changed_by("staff or x", "-f", expect=1) == []
    assert changed_by("staff or x", "-f", "--allow-wider") == both
    cpabe("revoke", "-a", "acme", "ana")
    assert changed_by("staff or x", "-f") == both


def test_update_sees_a_file_that_arrives_with_an_old_date():
    write("a", "first"), write("b", "second")
    os.utime("b", (1, 1))
    encrypt("staff", "a")
    time.sleep(0.02)  # file times move in ticks
    os.rename("b", "a")
    encrypt("staff", "-uf", "a")
    assert decrypt("-c", "a.cpabe").stdout == b"second"


def test_update_is_not_misled_by_rewrapping():
    write("a", "first")
    encrypt("staff", "a")
    os.utime("a.cpabe", (1, 1))
    write("a", "second")
    cpabe("rewrap", "-k", MASTER, "-P", PUBLIC, "--rekey", "a.cpabe")
    decrypt("-uf", "a.cpabe")
    assert Path("a").read_text() == "second"
    encrypt("staff", "-uf", "a")
    assert decrypt("-c", "a.cpabe").stdout == b"second"


def test_update_does_not_undo_a_revocation():
    old = write("old.json", Path(PUBLIC).read_bytes())
    cpabe("revoke", "-a", "acme", "ana")
    encrypt("staff", write("a", "data"))
    command = ["encrypt", "-P", old, "-p", "staff", "-uf", "a"]
    cpabe(*command, env=elsewhere(), expect=1, says="revoked keys back in")
    cpabe(*command)
    decrypt("--test", "a.cpabe", expect=3)


def test_a_walk_neither_passes_over_a_lookalike_nor_passes_an_empty_check():
    write("docs/header.json", sealed("staff").read_bytes().split(b"\n")[0])
    encrypt("staff", "-r", "--rm", "docs")
    assert os.listdir("docs") == ["header.json.cpabe"]
    decrypt("--test", "-r", "acme", expect=1, says="no file to test")


def test_a_named_pipe_is_written_directly():
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as reader:
        decrypt("-o", "pipe", sealed("staff"))
        assert reader.communicate()[0] == b"secret"
    assert Path("pipe").is_fifo()


def test_binary_data_is_not_written_to_a_terminal():
    source = write("a", "plain text \u00e9\n")
    terminal = Terminal("encrypt", "-P", PUBLIC, "-p", "staff", "-c", source)
    assert terminal.finish() == 2 and b"ciphertext" not in terminal.screen
    terminal = Terminal("encrypt", "-P", PUBLIC, "-p", "staff", "-c", "--armor", source)
    assert terminal.finish() == 0
    terminal = Terminal("decrypt", "-k", "ana.key", "-c", write("pasted", terminal.screen))
    assert (terminal.finish(), terminal.screen.decode()) == (0, "plain text \u00e9\r\n")
    terminal = Terminal("decrypt", "-k", "ana.key", "-c", sealed("staff", data=b"\x1b[2J"))
    assert terminal.finish() == 2 and b"\x1b" not in terminal.screen


@pytest.mark.parametrize("quiet", [False, True])
def test_long_work_shows_its_rate_and_the_time_left_on_a_terminal(quiet):
    write("big", bytes(100 * CHUNK))
    os.mkfifo("slow")
    terminal = Terminal(
        "encrypt", "-P", PUBLIC, "-p", "staff", "-o", "slow", "big", *(["-q"] if quiet else [])
    )
    with open("slow", "rb") as pipe:
        pipe.read(2 * CHUNK)
        time.sleep(0.7)
        pipe.read()
    assert terminal.finish() == 0
    assert (
        b"of 6.2 MiB" in terminal.screen
        and b"/s, " in terminal.screen
        and b" left" in terminal.screen
    ) != quiet


@pytest.mark.parametrize("options", [[], ["--compress"], ["--armor"]])
def test_offset_and_length(options):
    plain = random.randbytes(40 * CHUNK)
    path = sealed("staff", *options, data=plain)
    assert (
        decrypt("-c", path, "--offset", "2M", "--length", "070000").stdout
        == plain[2**21 :][:70_000]
    )
    assert decrypt("--offset", str(len(plain) - 5), stdin=path.read_bytes()).stdout == plain[-5:]


@pytest.mark.parametrize("cause", ["decay", "zeros", "garbage", "bad sector"])
@pytest.mark.parametrize("options", [[], ["--armor"]])
def test_salvage(cause, options):
    plain = random.randbytes(8 * CHUNK)
    path = sealed("staff", *options, data=plain)
    decrypt("--salvage", "--test", path)
    data, faults = bytearray(path.read_bytes()), None
    at = len(data) * 5 // 16
    if cause == "bad sector":
        faults = {"bad_sector": at // 4096 * 4096}
    else:
        damage = {"decay": b" -", "zeros": bytes(512), "garbage": bytes(range(256))}[cause]
        data[at : at + len(damage)] = damage
    path.write_bytes(data)
    decrypt(path, faults=faults, expect=1 if faults else 4)
    assert not Path("file").exists()
    decrypt(
        "--salvage",
        path,
        faults=faults,
        expect=4,
        says=f"lost: bytes {2 * CHUNK} to {3 * CHUNK - 1}\n",
    )
    assert Path("file").read_bytes() == plain[: 2 * CHUNK] + bytes(CHUNK) + plain[3 * CHUNK :]


def test_salvage_of_a_cut_file():
    plain = random.randbytes(3 * CHUNK)
    data = sealed("staff", data=plain).read_bytes()
    for cut in (100, CHUNK + 16):
        result = decrypt(
            "--salvage", stdin=data[:-cut], expect=4, says=f"bytes {2 * CHUNK} to the end"
        )
        assert result.stdout == plain[: 2 * CHUNK]


@pytest.mark.parametrize("options", [[], ["--compress"]])
@pytest.mark.parametrize("surplus", [b"\n", b"\r\n\x1a", bytes(2 * CHUNK)], ids=len)
def test_salvage_of_a_padded_file(surplus, options):
    plain = random.randbytes(60_000)
    data = sealed("staff", *options, data=plain).read_bytes() + surplus
    decrypt("--test", stdin=data, expect=4, says="something follows the end")
    assert decrypt("--salvage", stdin=data, expect=4, says="lost: nothing").stdout == plain


def test_a_key_in_a_descriptor_is_read_from_its_start_each_time():
    path = sealed("staff")
    with open(os.memfd_create("key"), "wb", buffering=0) as key:
        key.write(Path("ana.key").read_bytes())
        options = {"key": f"/dev/fd/{key.fileno()}", "pass_fds": [key.fileno()]}
        assert [decrypt("-c", path, **options).stdout for _ in range(2)] == [b"secret"] * 2
