"""Vaults."""

import ctypes
import os

import cpabe
from cpabe._library import Buffer, c

from .. import Plan, Step, case
from ..native import Keys, ok
from ..world import ROWS, World, prose

MEAN_SIZE = 4000  # of a tree's files
ENTRY = 110  # bytes of a part


def putting(w: World) -> Step:
    return w.program("cpabe", "vault", "put", "-q", "tree", "v", "-P", w.public, "-p", w.policy)


def reading(w: World, action: str, *arguments: str) -> Step:
    return w.program("cpabe", "vault", action, "-q", "v", "-k", w.key, *arguments)


def filled(w: World, count: int) -> list[str]:
    """The paths in the vault `v`."""
    paths = w.tree(count)
    putting(w)()
    return [os.path.relpath(path, "tree") for path in paths]


def least_to_open(w: World, count: int) -> float:
    return w.least.decapsulate(ROWS) + count * ENTRY * (w.least.cipher + w.least.digest)


def least_to_read(w: World, count: int) -> float:
    return count * (w.least.file_read + MEAN_SIZE * (w.least.cipher + w.least.digest))


@case("command", 300, "files")
def vault_put(w: World, n: int) -> Plan:
    w.tree(n)
    files = least_to_read(w, n) + n * w.least.file_written
    return putting(w), w.least.start + w.least.encapsulate(ROWS) + files + 4 * w.least.file_synced


@case("command", 300, "files")
def vault_put_with_nothing_to_do(w: World, n: int) -> Plan:
    filled(w, n)
    return putting(w), w.least.start + n * w.least.file_read


@case("command", 300, "files")
def vault_ls(w: World, n: int) -> Plan:
    filled(w, n)
    return reading(w, "ls"), w.least.start + least_to_open(w, n)


@case("command", 300, "files")
def vault_get(w: World, n: int) -> Plan:
    filled(w, n)
    files = least_to_read(w, n) + n * w.least.file_written + 2 * w.least.file_synced
    return reading(w, "get", "-o", "mine"), w.least.start + least_to_open(w, n) + files


@case("command", 300, "files")
def vault_cat(w: World, n: int) -> Plan:
    return reading(w, "cat", filled(w, n)[0]), w.least.start + least_to_open(w, n)


@case("command", 300, "files")
def vault_check(w: World, n: int) -> Plan:
    filled(w, n)
    return reading(w, "check"), w.least.start + least_to_open(w, n) + least_to_read(w, n)


@case("c", 300, "files")
def vault_listed_and_read(w: World, n: int) -> Plan:
    paths, keys = [path.encode() for path in filled(w, n)], Keys(w.key)
    vault, file, lines = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.pointer(Buffer())
    room, count = ctypes.create_string_buffer(8192), ctypes.pointer(ctypes.c_size_t())

    def step() -> None:
        ok(c.cpabe_vault_open, b"v", *keys.array, None, ctypes.byref(vault))
        ok(c.cpabe_vault_list, vault, None, 0, lines)
        c.cpabe_buffer_free(lines)
        for path in paths:
            ok(c.cpabe_vault_file_open, vault, path, ctypes.byref(file), None)
            ok(c.cpabe_vault_file_read, file, 0, room, len(room), count)
            c.cpabe_vault_file_free(file)
        c.cpabe_vault_free(vault)

    each = w.least.file_read + MEAN_SIZE * w.least.cipher + 3 * w.least.call
    return step, least_to_open(w, n) + n * each


@case("python", 300, "files")
def vault_read_whole(w: World, n: int) -> Plan:
    filled(w, n)
    key = cpabe.Key(w.key)

    def step() -> None:
        vault = cpabe.Vault("v", key)
        for entry in vault.list():
            if entry.type == "file":
                vault.read(entry)

    each = w.least.file_read + MEAN_SIZE * w.least.cipher + 3 * w.least.call
    return step, least_to_open(w, n) + n * each


@case("python", 100, "places")
def vault_file_at_places(w: World, n: int) -> Plan:
    size = 4 << 20
    w.file(prose(size), "tree/large")
    putting(w)()
    vault = cpabe.Vault("v", w.key)

    def step() -> None:
        with vault.open("large") as file:
            for place in range(n):
                file.seek(place * 1_114_112 % size), file.read(100)

    return step, n * 65_536 * (w.least.read + w.least.cipher)
