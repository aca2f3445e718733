"""Encrypting and decrypting from C, and the same from Python."""

import ctypes
import io

import cpabe
from cpabe._library import Buffer, Record, c

from .. import Plan, Step, case
from ..native import Keys, ok, reader, writer
from ..world import ROWS, World, prose

CALLS = 20


def warm_encryptor(w: World) -> cpabe.Encryptor:
    w.ciphertexts(20)
    return w.encryptor


def warm_decryptor(w: World) -> cpabe.Decryptor:
    decryptor = cpabe.Decryptor(w.key)
    for one in w.ciphertexts(3):
        decryptor.decrypt(one)
    return decryptor


def encrypting(w: World, count: int, size: int = 100) -> float:
    return count * (w.least.encapsulate(ROWS, kept=True) + size * w.least.cipher)


def decrypting(w: World, count: int, size: int = 100) -> float:
    return count * (w.least.decapsulate(ROWS, kept=True) + size * w.least.cipher)


@case("c")
def new_encryptor_and_decryptor(w: World, _: int) -> Plan:
    """With the first message of each, since they put off their work."""
    public, secret, policy = Keys(w.public), Keys(w.key), w.policy.encode()
    handle, sealed, plain = ctypes.c_void_p(), Buffer(), Buffer()

    def step() -> None:
        ok(c.cpabe_encryptor_new, *public.array, None, ctypes.byref(handle))
        ok(c.cpabe_encrypt, handle, policy, b"text", 4, ctypes.byref(sealed))
        c.cpabe_encryptor_free(handle)
        ok(c.cpabe_decryptor_new, *secret.array, None, ctypes.byref(handle))
        ok(c.cpabe_decrypt, handle, sealed.data, sealed.size, ctypes.byref(plain), None)
        c.cpabe_decryptor_free(handle)

    return step, w.least.encapsulate(ROWS) + w.least.decapsulate(ROWS)


@case("python")
def encrypt_and_decrypt_once(w: World, _: int) -> Plan:
    public, key = w.public, w.key
    least = w.least.text(public, key) + w.least.encapsulate(ROWS) + w.least.decapsulate(ROWS)
    return lambda: cpabe.decrypt(key, cpabe.encrypt(public, w.policy, b"text")), least


@case("c", 10_000, "bytes")
def encrypt(w: World, n: int) -> Plan:
    handle, policy, made = warm_encryptor(w)._handle, w.policy.encode(), ctypes.pointer(Buffer())
    messages = [prose(n) for _ in range(CALLS)]

    def step() -> None:
        for one in messages:
            ok(c.cpabe_encrypt, handle, policy, one, n, made)
            c.cpabe_buffer_free(made)

    return step, encrypting(w, CALLS, n)


@case("python", 10_000, "bytes")
def encrypt_(w: World, n: int) -> Plan:
    encryptor, messages = warm_encryptor(w), [prose(n) for _ in range(CALLS)]
    return lambda: [encryptor.encrypt(one, w.policy) for one in messages], encrypting(w, CALLS, n)


@case("c", 10_000, "bytes")
def decrypt(w: World, n: int) -> Plan:
    handle, made = warm_decryptor(w)._handle, ctypes.pointer(Buffer())
    messages = [w.encryptor.encrypt(prose(n), w.policy) for _ in range(CALLS)]

    def step() -> None:
        for one in messages:
            ok(c.cpabe_decrypt, handle, one, len(one), made, None)
            c.cpabe_buffer_free(made)

    return step, decrypting(w, CALLS, n)


@case("python", 10_000, "bytes")
def decrypt_(w: World, n: int) -> Plan:
    decryptor = warm_decryptor(w)
    messages = [w.encryptor.encrypt(prose(n), w.policy) for _ in range(CALLS)]
    return lambda: [decryptor.decrypt(one) for one in messages], decrypting(w, CALLS, n)


def batch(function_name: str, handle: object, inputs: list[tuple[bytes, bytes | None]]) -> Step:
    records = (Record * len(inputs))(*(Record(data, len(data), text) for data, text in inputs))

    def step() -> None:
        assert getattr(c, function_name)(handle, records, len(records)) == 0
        c.cpabe_records_clear(records, len(records))

    return step


@case("c", 100, "records")
def encrypt_batch(w: World, n: int) -> Plan:
    inputs = [(data, policy.encode()) for data, policy in w.messages(n)]
    return batch("cpabe_encrypt_batch", warm_encryptor(w)._handle, inputs), encrypting(w, n)


@case("python", 100, "records")
def encrypt_many(w: World, n: int) -> Plan:
    encryptor, messages = warm_encryptor(w), w.messages(n)
    return lambda: encryptor.encrypt_many(messages), encrypting(w, n)


@case("c", 100, "records")
def decrypt_batch(w: World, n: int) -> Plan:
    inputs = [(data, None) for data in w.ciphertexts(n)]
    return batch("cpabe_decrypt_batch", warm_decryptor(w)._handle, inputs), decrypting(w, n)


@case("python", 100, "records")
def decrypt_many(w: World, n: int) -> Plan:
    decryptor, messages = warm_decryptor(w), w.ciphertexts(n)
    return lambda: decryptor.decrypt_many(messages), decrypting(w, n)


@case("python", 100, "records")
def open_many_signed(w: World, n: int) -> Plan:
    signing = cpabe.Encryptor(w.public, sign=w.key_of(["payroll"], signing=True))
    messages = signing.encrypt_many(w.messages(n))
    decryptor = cpabe.Decryptor(w.key, trust=w.public, signed_by="payroll")
    return lambda: decryptor.open_many(messages), decrypting(w, n) + 6 * n * w.least.signature


@case("c", 1_000_000, "bytes")
def encrypt_stream(w: World, n: int) -> Plan:
    arguments = warm_encryptor(w)._handle, w.policy.encode(), *reader(prose(n)), *writer()
    return lambda: ok(c.cpabe_encrypt_stream, *arguments), encrypting(w, 1, n)


@case("python", 1_000_000, "bytes")
def encrypt_stream_(w: World, n: int) -> Plan:
    encryptor, source = warm_encryptor(w), io.BytesIO(prose(n))
    return lambda: encryptor.encrypt_stream(source, Nowhere(), w.policy), encrypting(w, 1, n)


@case("c", 1_000_000, "bytes")
def decrypt_stream(w: World, n: int) -> Plan:
    source = reader(w.encryptor.encrypt(prose(n), w.policy))
    arguments = warm_decryptor(w)._handle, *source, *writer(), None
    return lambda: ok(c.cpabe_decrypt_stream, *arguments), decrypting(w, 1, n)


@case("python", 1_000_000, "bytes")
def decrypt_stream_(w: World, n: int) -> Plan:
    decryptor, source = warm_decryptor(w), io.BytesIO(w.encryptor.encrypt(prose(n), w.policy))
    return lambda: decryptor.decrypt_stream(source, Nowhere()), decrypting(w, 1, n)


@case("c", 10, "messages")
def rewrap(w: World, n: int) -> Plan:
    keys, policy = Keys(w.key, w.public), f"{w.policy} and x".encode()
    streams = [(*reader(one), *writer()) for one in w.ciphertexts(n)]

    def step() -> None:
        for pair in streams:
            ok(c.cpabe_rewrap, policy, *keys.array, None, *pair)

    return step, decrypting(w, n) + encrypting(w, n)


@case("python", 10, "messages")
def rewrap_(w: World, n: int) -> Plan:
    keys, messages = (cpabe.Key(w.key), cpabe.Key(w.public)), w.ciphertexts(n)

    def step() -> None:
        for one in messages:
            cpabe.rewrap(*keys, one, Nowhere(), f"{w.policy} and x")

    return step, decrypting(w, n) + encrypting(w, n)


class Nowhere:
    def write(self, data: bytes) -> int:
        return len(data)
