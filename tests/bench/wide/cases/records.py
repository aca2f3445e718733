"""Contexts, data keys and batches of rewrapping."""

import base64
import ctypes
import json

import cpabe
from cpabe._library import Buffer, Record, Span, c

from .. import Plan, case
from ..native import Keys, ok, reader, writer
from ..world import World, prose
from .ciphers import CALLS, decrypting, encrypting
from .files import from_file

ROW = b"patients/7"
SIZE = 100


def under_data_keys(w: World, count: int) -> tuple[cpabe.Encryptor, cpabe.Decryptor, list[bytes]]:
    """Both have the data key already."""
    encryptor = cpabe.Encryptor(w.public, w.policy, data_keys="keys")
    decryptor = cpabe.Decryptor(w.key, data_keys="keys")
    sealed = encryptor.encrypt_many([prose(SIZE) for _ in range(count)], context=ROW)
    decryptor.decrypt(sealed[0], context=ROW)
    return encryptor, decryptor, sealed


def records_of(each: list[bytes], policy: bytes | None = None) -> tuple[object, object, int]:
    count = len(each)
    records = (Record * count)(*(Record(data, len(data), policy) for data in each))
    return records, (Span * count)(*[Span(ROW, len(ROW))] * count), count


def lines_of(w: World, field: str, each: list[bytes]) -> str:
    return w.file("".join(json.dumps({field: base64.b64encode(x).decode()}) + "\n" for x in each))


@case("c", 10_000, "records")
def batches_with_data_keys(w: World, n: int) -> Plan:
    encryptor, decryptor, sealed = under_data_keys(w, n)
    plain, joined = records_of([prose(SIZE) for _ in range(n)]), ctypes.pointer(Buffer())
    work = [
        ("cpabe_encrypt_batch_with_contexts", encryptor, plain),
        ("cpabe_decrypt_batch_with_contexts", decryptor, records_of(sealed)),
    ]

    def step() -> None:
        for name, cipher, (records, contexts, count) in work:
            assert getattr(c, name)(cipher._handle, records, contexts, count) == 0
            ok(c.cpabe_records_join, records, count, joined)
            c.cpabe_buffer_free(joined)
            c.cpabe_records_clear(records, count)

    return step, 2 * n * w.least.short_message


@case("python", 10_000, "records")
def batches_with_data_keys_(w: World, n: int) -> Plan:
    encryptor, decryptor, _ = under_data_keys(w, 1)
    messages, rows = [prose(SIZE) for _ in range(n)], [f"patients/{i}" for i in range(n)]

    def step() -> None:
        sealed = encryptor.encrypt_many(messages, context=rows, raise_errors=True)
        decryptor.decrypt_many(sealed, context=rows, raise_errors=True)

    return step, 2 * n * w.least.short_message


@case("c")
def one_record_with_a_data_key(w: World, _: int) -> Plan:
    encryptor, decryptor, (sealed,) = under_data_keys(w, 1)
    context, made = ctypes.pointer(Span(ROW, len(ROW))), ctypes.pointer(Buffer())

    def step() -> None:
        for _ in range(CALLS):
            ok(c.cpabe_encrypt_with_context, encryptor._handle, None, context, sealed, SIZE, made)
            c.cpabe_buffer_free(made)
            record = sealed, len(sealed)
            ok(c.cpabe_decrypt_with_context, decryptor._handle, context, *record, made, None)
            c.cpabe_buffer_free(made)

    # The two calls look at three files for a change, which costs about as much as reading one.
    return step, CALLS * (4 * w.least.call + 2 * w.least.short_message + w.least.file_read)


@case("python")
def one_record_with_a_data_key_(w: World, _: int) -> Plan:
    encryptor, decryptor, _sealed = under_data_keys(w, 1)
    message = prose(SIZE)

    def step() -> None:
        for _ in range(CALLS):
            decryptor.decrypt(encryptor.encrypt(message, context=ROW), context=ROW)

    return step, CALLS * (4 * w.least.call + 2 * w.least.short_message + w.least.file_read)


@case("c")
def first_record_with_a_store(w: World, _: int) -> Plan:
    """Python's callbacks stand for a program's."""
    public, message = cpabe.Key(w.public), prose(SIZE)

    def step() -> None:
        cpabe.Encryptor(public, w.policy, data_keys={}).encrypt(message)
        c.cpabe_key_fingerprint(public._handle)
        c.cpabe_error_reason_name(None)

    return step, w.least.encapsulate(len(w.attributes))


@case("c", 1_000_000, "bytes")
def streams_with_a_context(w: World, n: int) -> Plan:
    decryptor, keys, data = cpabe.Decryptor(w.key), Keys(w.key, w.public), prose(n)
    sealed = w.encryptor.encrypt(data, w.policy, context=ROW)
    context, policy = ctypes.pointer(Span(ROW, len(ROW))), w.policy.encode()
    plain, first, second = ((*reader(one), *writer()) for one in (data, sealed, sealed))

    def step() -> None:
        ok(c.cpabe_encrypt_stream_with_context, w.encryptor._handle, policy, context, *plain)
        ok(c.cpabe_decrypt_stream_with_context, decryptor._handle, context, *first, None)
        ok(c.cpabe_rewrap_with_context, policy + b" and x", context, *keys.array, None, *second)

    return step, 3 * n * w.least.cipher + 2 * (encrypting(w, 1) + decrypting(w, 1))


@case("c", 100, "records")
def rewrap_batch(w: World, n: int) -> Plan:
    keys = Keys(w.key, w.public)
    records, _, count = records_of(w.ciphertexts(n), f"{w.policy} and x".encode())

    def step() -> None:
        assert c.cpabe_rewrap_batch(*keys.array, None, records, None, count) == 0
        c.cpabe_records_clear(records, count)

    return step, decrypting(w, n) + encrypting(w, n)


@case("python", 100, "records")
def rewrap_many(w: World, n: int) -> Plan:
    arguments = cpabe.Key(w.key), cpabe.Key(w.public), w.ciphertexts(n), f"{w.policy} and x"
    least = decrypting(w, n) + encrypting(w, n)
    return lambda: cpabe.rewrap_many(*arguments, raise_errors=True), least


@case("command", 200, "records")
def rewrap_records(w: World, n: int) -> Plan:
    options = "--records", "-k", w.key, "-P", w.public, "-p", f"{w.policy} and x"
    step = from_file(w, lines_of(w, "ciphertext", w.ciphertexts(n)), "rewrap", *options)
    return step, w.least.start + decrypting(w, n) + encrypting(w, n)


def each_line(w: World) -> float:
    """About twice the contents are read as text, and as much is written."""
    return w.least.short_message + 4 * SIZE * w.least.parse


@case("command", 10_000, "records")
def encrypt_with_data_keys(w: World, n: int) -> Plan:
    path = lines_of(w, "base64", [prose(SIZE) for _ in range(n)])
    options = "--records", "--data-keys", "keys", "-P", w.public, "-p", w.policy
    first = w.least.start + encrypting(w, 1) + w.least.file_synced
    return from_file(w, path, "encrypt", *options), first + n * each_line(w)


@case("command", 10_000, "records")
def decrypt_with_data_keys(w: World, n: int) -> Plan:
    path = lines_of(w, "ciphertext", under_data_keys(w, n)[2])
    options = "--records", "--data-keys", "keys", "-k", w.key, "--context", ROW.decode()
    first = w.least.start + decrypting(w, 1)
    return from_file(w, path, "decrypt", *options), first + n * each_line(w)
