"""The commands of those who encrypt and decrypt."""

import json
import os
import random
import shlex
from pathlib import Path

import zstandard

import cpabe

from .. import Plan, Step, case
from ..world import ROWS, World, all_of, prose, word, words


def writing(w: World, size: int, rows: int = ROWS) -> float:
    least = w.least
    contents = size * (least.read + least.cipher + least.write)
    return least.start + least.encapsulate(rows) + contents + least.file_synced


def reading(w: World, size: int, rows: int = ROWS) -> float:
    least = w.least
    contents = size * (least.read + least.cipher + least.write)
    return least.start + least.decapsulate(rows) + contents + least.file_synced


def each_file(w: World, size: int = 4000) -> float:
    return w.least.file_read + size * w.least.cipher + w.least.file_written


def encrypt(w: World, *arguments: object) -> Step:
    return w.command("encrypt", "-P", w.public, "-p", w.policy, *arguments)


def decrypt(w: World, *arguments: object) -> Step:
    return w.command("decrypt", "-k", w.key, *arguments)


def from_file(w: World, path: str, *command: str) -> Step:
    return w.program("sh", "-c", f"exec {shlex.join(['cpabe', *command])} < {path}")


@case("command", 1_000_000, "bytes")
def encrypt_file(w: World, n: int) -> Plan:
    return encrypt(w, w.file(prose(n))), writing(w, n)


@case("command", 1_000_000, "bytes")
def decrypt_file(w: World, n: int) -> Plan:
    return decrypt(w, w.encrypted(prose(n))), reading(w, n)


@case("command", 20, "rows")
def encrypt_policy(w: World, n: int) -> Plan:
    w.policy = all_of(words(n))
    return encrypt(w, w.file(prose(1000))), writing(w, 1000, n)


@case("command", 20, "rows")
def decrypt_policy(w: World, n: int) -> Plan:
    w.attributes = words(n)
    return decrypt(w, w.encrypted(prose(1000), all_of(w.attributes))), reading(w, 1000, n)


def revoke_some(w: World, count: int) -> int:
    """Returns the rows that they add to a file."""
    serials = random.sample(range(100, 100 + 10 * count), count)
    w.authority.revoke(serials=serials, allow_unissued=True)
    return w.authority.public_key.inspect()["revocation_rows"]


@case("command", 10, "revoked")
def encrypt_revoked(w: World, n: int) -> Plan:
    rows = ROWS + revoke_some(w, n)
    return encrypt(w, w.file(prose(1000))), writing(w, 1000, rows)


@case("command", 10, "revoked")
def decrypt_revoked(w: World, n: int) -> Plan:
    key = w.key
    revoke_some(w, n)
    return w.command("decrypt", "-k", key, w.encrypted(prose(1000))), reading(w, 1000, ROWS + 1)


def as_text(w: World, size: int) -> float:
    """Base64 is counted as one more pass of the cipher."""
    return size * (w.least.cipher + w.least.write / 3)


@case("command", 1_000_000, "bytes")
def encrypt_armored(w: World, n: int) -> Plan:
    return encrypt(w, "--armor", w.file(prose(n))), writing(w, n) + as_text(w, n)


@case("command", 1_000_000, "bytes")
def decrypt_armored(w: World, n: int) -> Plan:
    file = w.file(cpabe.Encryptor(w.public, w.policy, armor=True).encrypt(prose(n)), "a.cpabe")
    return decrypt(w, file), reading(w, n) + as_text(w, n)


@case("command", 1_000_000, "bytes")
def encrypt_compressed(w: World, n: int) -> Plan:
    data = prose(n)
    compressing = w.least.of(lambda: zstandard.compress(data, 3), rounds=1)
    return encrypt(w, "--compress", w.file(data)), writing(w, n // 2) + compressing


@case("command", 1_000_000, "bytes")
def encrypt_signed_padded(w: World, n: int) -> Plan:
    step = encrypt(w, "--sign", w.key_of(words(1), signing=True), "--pad", w.file(prose(n)))
    return step, writing(w, n) + n * w.least.digest + (2 + n // 65536) * w.least.signature


@case("command", 1_000_000, "bytes")
def decrypt_signed(w: World, n: int) -> Plan:
    pen = w.key_of(["payroll"], signing=True)
    file = w.file(cpabe.Encryptor(w.public, w.policy, sign=pen).encrypt(prose(n)), "a.cpabe")
    step = decrypt(w, "-P", w.public, "--signed-by", "payroll", file)
    return step, reading(w, n) + n * w.least.digest + 3 * (4 + n // 65536) * w.least.signature


@case("command", 100, "files")
def encrypt_tree(w: World, n: int) -> Plan:
    w.tree(n)
    each = each_file(w) + w.least.encapsulate(ROWS, kept=True)
    return encrypt(w, "-r", "tree"), writing(w, 0) + n * each


@case("command", 100, "files")
def decrypt_tree(w: World, n: int) -> Plan:
    w.encrypted_tree(n)
    each = each_file(w, 100) + w.least.decapsulate(ROWS, kept=True)
    return decrypt(w, "-r", "tree"), reading(w, 0) + n * each


def current_tree(w: World, count: int) -> float:
    """Returns the least for seeing that it is current: a look at both files, and one header."""
    plain = w.tree(count)
    w.rules()
    w.command("encrypt", "-ur", "tree")()
    header = len(Path(f"{plain[0]}.cpabe").read_bytes().partition(b"\n")[0])
    return w.least.start + count * (2 * w.least.file_read + header * w.least.parse)


@case("command", 100, "files")
def encrypt_update_nothing(w: World, n: int) -> Plan:
    least = current_tree(w, n)
    return w.command("encrypt", "-ur", "tree"), least


@case("command", 100, "files")
def status(w: World, n: int) -> Plan:
    least = current_tree(w, n)
    return w.command("status", "tree"), least


@case("command", 200, "records")
def encrypt_records(w: World, n: int) -> Plan:
    path = w.file("".join(json.dumps({"text": one.decode()}) + "\n" for one, _ in w.messages(n)))
    step = from_file(w, path, "encrypt", "--records", "-P", w.public, "-p", w.policy)
    return step, w.least.start + n * w.least.encapsulate(ROWS, kept=True)


@case("command", 200, "records")
def decrypt_records(w: World, n: int) -> Plan:
    plain = w.file("".join(json.dumps({"text": one.decode()}) + "\n" for one, _ in w.messages(n)))
    command = shlex.join(["cpabe", "encrypt", "--records", "-P", w.public, "-p", w.policy])
    step = from_file(w, "sealed", "decrypt", "--records", "-k", w.key)
    w.output("sh", "-c", f"{command} < {plain} > sealed")
    return step, w.least.start + n * w.least.decapsulate(ROWS, kept=True)


@case("command", 50, "files")
def rewrap_tree(w: World, n: int) -> Plan:
    w.encrypted_tree(n)
    step = w.command("rewrap", "-k", w.key, "-P", w.public, "-p", f"{w.policy} and x", "-r", "tree")
    arithmetic = w.least.decapsulate(ROWS, kept=True) + w.least.encapsulate(ROWS + 1, kept=True)
    return step, reading(w, 0) + n * (each_file(w, 0) + arithmetic)


@case("command", 1_000_000, "bytes")
def rewrap_file(w: World, n: int) -> Plan:
    file = w.encrypted(prose(n))
    step = w.command("rewrap", "-k", w.key, "-P", w.public, "-p", f"{w.policy} and x", file)
    return step, reading(w, 0) + w.least.encapsulate(ROWS + 1) + n * (w.least.read + w.least.write)


@case("command", 100, "files")
def inspect_files(w: World, n: int) -> Plan:
    files = w.encrypted_tree(n)
    return w.command("inspect", *files), w.least.start + w.least.text(*files)


@case("command", 20, "conditions")
def policy(w: World, n: int) -> Plan:
    others = (f"({word()} = {word()} and {word()} >= {index})" for index in range(n // 2))
    text = " or ".join([*others, f"({w.policy})"])
    least = w.least.start + w.least.text(w.public, w.key) + len(text) * w.least.parse
    return w.command("policy", "-P", w.public, "-k", w.key, text), least


@case("command", 30, "revoked")
def forget(w: World, n: int) -> Plan:
    revoke_some(w, n)
    return w.command("forget", w.public), w.least.start + w.least.text(w.public)


@case("command", 10_000, "bytes")
def edit(w: World, n: int) -> Plan:
    editor = "echo more >>"
    command = ["cpabe", "edit", "-q", "-k", w.key, "-P", w.public, w.encrypted(prose(n))]
    editing = w.least.of(w.program("sh", "-c", f"{editor} scratch"))
    least = reading(w, n) + writing(w, n) - w.least.start + editing
    os.environ["VISUAL"] = editor
    return w.program(*command), least


@case("command", 30, "variables")
def exec_(w: World, n: int) -> Plan:
    file = w.encrypted("".join(f"{word().upper()}={word()}\n" for _ in range(n)).encode())
    least = w.least.start + w.least.decapsulate(ROWS) + w.least.of(w.program("true"))
    return w.command("exec", "-k", w.key, file, "--", "true"), least


@case("command")
def git_setup(w: World, _: int) -> Plan:
    w.output("git", "init")
    setting = w.least.of(w.program("git", "config", "a.b", "c"))
    return w.command("git", "setup"), w.least.start + setting + w.least.file_synced


@case("command", 10_000, "bytes")
def git_diff(w: World, n: int) -> Plan:
    step = w.command("git", "diff", "-k", w.key, w.encrypted(prose(n)))
    return step, w.least.start + w.least.decapsulate(ROWS) + n * w.least.cipher


@case("command", 10_000, "bytes")
def git_merge(w: World, n: int) -> Plan:
    base = b"first\n" + prose(n) + b"\nmiddle\n\nlast\n"
    sides = [base, b"ours\n" + base, base + b"theirs\n"]
    plain = [w.file(side) for side in sides]
    merging = w.least.of(w.program("git", "merge-file", "-p", plain[1], plain[0], plain[2]))
    step = w.command("git", "merge", "-k", w.key, "-P", w.public, *map(w.encrypted, sides))
    return step, writing(w, n) + 3 * w.least.decapsulate(ROWS) + merging


@case("command")
def help_(w: World, _: int) -> Plan:
    return w.program("cpabe", "help", "keygen"), w.least.start


@case("command")
def speed(w: World, _: int) -> Plan:
    step = w.command("speed", "--seconds=0", "-p", w.policy, "policy-decrypt")
    return step, w.least.start + 6 * w.least.decapsulate(ROWS)  # three samples, each run twice
