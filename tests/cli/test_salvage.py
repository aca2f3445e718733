"""Salvage gives all that can be had, and never less than plain decryption."""

import random

import pytest

from cli.harness import CHUNK, MASTER, decrypt, flipped, inspect, reheaded, sealed, snapshot, write
from machines import EXHAUSTIVE, SANITIZED

SEALED_CHUNK = CHUNK + 16
PLAIN = random.Random(1).randbytes(6 * CHUNK + 100)


def salvage(data, expect=4, **options):
    return decrypt("--salvage", "-c", write("hurt.cpabe", data), expect=expect, **options).stdout


def with_line(data, number, edit):
    lines = data.split(b"\n")
    lines[number] = edit(lines[number])
    return b"\n".join(lines)


@pytest.mark.parametrize("number", [1, 3, 100, -3])
@pytest.mark.parametrize(
    "edit",
    [
        lambda line: line + b" ",
        lambda line: b"\t" + line,
        lambda line: line + b"\r",
        lambda line: line + b"\n",
        lambda line: line[:10] + b"\n" + line[10:],
        lambda line: line + bytes(5000),
    ],
)
def test_armor_that_decrypt_reads_is_salvaged_whole(edit, number):
    data = with_line(sealed("staff", "--armor", data=PLAIN).read_bytes(), number, edit)
    assert decrypt(stdin=data).stdout == PLAIN
    assert salvage(data, expect=0) == PLAIN


@pytest.mark.parametrize("form", [[], ["--armor"]], ids=str)
def test_one_flipped_bit_anywhere_in_a_header_is_mended(form):
    path = sealed("staff", *form)
    data, size = path.read_bytes(), inspect(path)["header_bytes"]
    end = 37 + size * 65 // 48 - 3 if form else size
    # Each costs a sanitizer a tenth of a second, and armor costs far more than binary.
    places = range(0, end, 13 if SANITIZED else 5 if form and not EXHAUSTIVE else 1)
    for at in places:
        write(f"hurt/{at}.cpabe", flipped(data, at, at % 8))
    decrypt("--salvage", "-r", "hurt", "--output-dir", "out", expect=4)
    assert list(snapshot("out").values()) == [b"secret"] * len(places)


def test_the_master_key_survives_any_damage_to_the_rows():
    path = sealed("staff or x")
    data = bytearray(path.read_bytes())
    rows = data.index(b"\n") + 1 + 8 + 96
    data[rows : rows + 2 * 144] = random.randbytes(2 * 144)
    assert salvage(data, key=MASTER) == b"secret"
    assert salvage(data) == b""


@pytest.mark.parametrize("mend_checksum", [False, True])
def test_a_users_key_opens_no_capsule_that_was_changed_in_a_row_it_does_not_use(mend_checksum):
    other = sealed("staff or x", name="other").read_bytes()
    path = sealed("staff or x")
    row = slice(8 + 96 + 48, 8 + 96 + 96)  # a valid point, in the row of x

    def swap(body):
        return body[: row.start] + other.split(b"\n", 1)[1][row] + body[row.stop :]

    line, body = path.read_bytes().split(b"\n", 1)
    data = reheaded(path, body=swap).read_bytes() if mend_checksum else line + b"\n" + swap(body)
    assert salvage(data) == b""


@pytest.mark.parametrize("shift", [-4096, -513, -1, 1, 700, 4096])
def test_it_finds_its_place_after_bytes_are_inserted_or_dropped(shift):
    path = sealed("staff", data=PLAIN)
    data, at = path.read_bytes(), inspect(path)["header_bytes"] + 2 * SEALED_CHUNK + 1000
    hurt = data[:at] + random.randbytes(max(shift, 0)) + data[at - min(shift, 0) :]
    got = salvage(hurt, says=f"lost: bytes {2 * CHUNK} to {3 * CHUNK - 1}")
    assert got == PLAIN[: 2 * CHUNK] + bytes(CHUNK) + PLAIN[3 * CHUNK :]


@pytest.mark.parametrize("edit", [lambda line: b"", lambda line: line[1:], lambda line: line * 2])
def test_it_finds_its_place_in_armor(edit):
    data = with_line(sealed("staff", "--armor", data=PLAIN).read_bytes(), 2000, edit)
    assert salvage(data, says="have 1 gap") == PLAIN[:CHUNK] + bytes(CHUNK) + PLAIN[2 * CHUNK :]
