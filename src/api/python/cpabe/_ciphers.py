"""Encrypting, decrypting and rewrapping."""

import ctypes
import io
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from ._errors import Error, InvalidInput
from ._keys import KeyLike, Keys, handles_of
from ._library import (
    Buffer,
    Handle,
    Record,
    c,
    call,
    contents_of,
    encoded,
    encoded_or_null,
    exception_of,
    handles,
    issue_warnings,
    options,
    output,
)
from ._streams import Bytes, Callbacks, Readable, Writable, as_bytes

T = TypeVar("T")

# Enough to keep many threads busy, and few enough that Ctrl-C is noticed soon.
_BATCH_SIZE = 4096


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    if isinstance(items, Mapping | Bytes | str):  # going through a dict would drop its policies
        raise TypeError(f"expected a list of messages, not {type(items).__name__}")
    rest = iter(items)
    while batch := list(itertools.islice(rest, _BATCH_SIZE)):
        yield batch


def _run_batch(
    function: Any,
    handle: Handle,
    inputs: list[tuple[bytes, bytes | None]],
    result_of: Callable[[Record], T],
) -> list[T | Error]:
    records = (Record * len(inputs))(*(Record(data, len(data), text) for data, text in inputs))
    try:
        function(handle, records, len(records))
        issue_warnings()
        return [exception_of(one.error) if one.error else result_of(one) for one in records]
    finally:
        c.cpabe_records_clear(records, len(records))


def _run_batches(
    function: Any,
    handle: Handle,
    messages: Iterable[Any],
    input_of: Callable[[Any], tuple[bytes, bytes | None]],
    result_of: Callable[[Record], T],
) -> list[T | Error]:
    results: list[T | Error] = []
    for batch in _batches(messages):
        inputs, refusals = [], {}
        for place, message in enumerate(batch):
            try:
                inputs.append(input_of(message))
            except (TypeError, ValueError, AttributeError):
                kind = type(message).__name__
                refusals[place] = InvalidInput(f"the message is of the wrong type, {kind}")
        made = iter(_run_batch(function, handle, inputs, result_of))
        results += (refusals.get(place) or next(made) for place in range(len(batch)))
    return results


def _output_of(record: Record) -> bytes:
    return contents_of(record.output)


class Encryptor:
    """Encrypts to public keys, and keeps its tables from call to call. Threads may share one."""

    def __init__(
        self,
        public_keys: Keys,
        policy: str | Sequence[str] | None = None,
        *,
        sign: KeyLike | None = None,
        pad: bool = False,
        compress: bool | int = False,
        armor: bool = False,
        insecure: bool = False,
        threads: int | None = None,
        strict: bool = False,
    ) -> None:
        """`policy` is one for all public keys or one for each. A message's own is ANDed with it."""
        self._handle = Handle(c.cpabe_encryptor_free)
        keys = handles_of(public_keys)
        keys += handles_of(sign)
        settings = options(
            policy=policy,
            sign=sign is not None,
            pad=pad,
            compress=compress,
            armor=armor,
            insecure=insecure,
            threads=threads,
            strict=strict,
        )
        call(c.cpabe_encryptor_new, *handles(keys), settings, self._handle.out)

    def encrypt(self, data: Bytes | Readable, policy: str | None = None) -> bytes:
        """Returns an ordinary encrypted file."""
        if not isinstance(data, bytes | bytearray | memoryview):
            self.encrypt_stream(data, whole := io.BytesIO(), policy)
            return whole.getvalue()
        plain, text = as_bytes(data), encoded_or_null(policy)
        with output() as made:
            call(c.cpabe_encrypt, self._handle, text, plain, len(plain), ctypes.byref(made))
            return contents_of(made)

    def encrypt_stream(
        self, source: Bytes | Readable, destination: Writable, policy: str | None = None
    ) -> None:
        """Encrypts contents of any size, in constant memory."""
        with Callbacks() as callbacks:
            streams = *callbacks.reader(source), *callbacks.writer(destination)
            call(c.cpabe_encrypt_stream, self._handle, encoded_or_null(policy), *streams)

    def encrypt_many(
        self, messages: Iterable[Bytes | tuple[Bytes, str | None]]
    ) -> list[bytes | Error]:
        """Encrypts small messages together, which is faster than one by one.

        Each is its contents, or those and its policy. One that fails has its Error in the list.
        """
        return _run_batches(c.cpabe_encrypt_batch, self._handle, messages, _with_policy, _output_of)


def _with_policy(message: Bytes | tuple[Bytes, str | None]) -> tuple[bytes, bytes | None]:
    data, policy = message if isinstance(message, tuple) else (message, None)
    if policy is None:
        return as_bytes(data), None
    # With a byte that is not UTF-8 for each NUL, the library refuses this record and no other.
    return as_bytes(data), b"\xff".join(map(encoded, policy.split("\0")))


class Message(NamedTuple):
    contents: bytes
    signer: dict[str, Any] | None
    """As in `cpabe decrypt --json`. Unless a signer was demanded, it is only a claim."""


def _signer_in(facts: Buffer) -> dict[str, Any] | None:
    signer: dict[str, Any] | None = (
        json.loads(contents_of(facts)).get("signer") if facts.size else None
    )
    return signer


def _message_of(record: Record) -> Message:
    return Message(contents_of(record.output), _signer_in(record.facts))


class Decryptor:
    """Decrypts with secret keys, and keeps its tables from call to call. Threads may share one."""

    def __init__(
        self,
        keys: Keys,
        *,
        trust: Keys | None = None,
        signed_by: str | None = None,
        signer: str | None = None,
        allow_revoked_signer: bool = False,
        max_size: int | None = None,
        threads: int | None = None,
        strict: bool = False,
    ) -> None:
        """To demand a signer, give the public keys to `trust`, and a policy or a name.

        `max_size` limits contents that are returned as bytes. It is 1 GiB by default.
        """
        self._handle = Handle(c.cpabe_decryptor_free)
        each = handles_of(keys, trust)
        settings = options(
            signed_by=signed_by,
            signer=signer,
            allow_revoked_signer=allow_revoked_signer,
            max_size=max_size,
            threads=threads,
            strict=strict,
        )
        call(c.cpabe_decryptor_new, *handles(each), settings, self._handle.out)

    def open(self, data: Bytes | Readable) -> Message:
        """Returns the contents with their signer."""
        if not isinstance(data, bytes | bytearray | memoryview):
            file = data
            data = b"".join(iter(lambda: _read_some(file), b""))
        sealed = as_bytes(data)
        with output() as made, output() as facts:
            results = ctypes.byref(made), ctypes.byref(facts)
            call(c.cpabe_decrypt, self._handle, sealed, len(sealed), *results)
            return Message(contents_of(made), _signer_in(facts))

    def decrypt(self, data: Bytes | Readable) -> bytes:
        """Returns the contents, once all of them have been verified."""
        return self.open(data).contents

    def decrypt_stream(
        self, source: Bytes | Readable, destination: Writable
    ) -> dict[str, Any] | None:
        """Decrypts contents of any size in constant memory, and returns their signer.

        Only verified bytes are written, but after an exception they are not the whole.
        """
        with output() as facts, Callbacks() as callbacks:
            streams = *callbacks.reader(source), *callbacks.writer(destination)
            call(c.cpabe_decrypt_stream, self._handle, *streams, ctypes.byref(facts))
            return _signer_in(facts)

    def decrypt_many(self, ciphertexts: Iterable[Bytes]) -> list[bytes | Error]:
        """Decrypts small messages together. One that fails has its Error in the list."""
        return self._many(ciphertexts, _output_of)

    def open_many(self, ciphertexts: Iterable[Bytes]) -> list[Message | Error]:
        """The same, with their signers."""
        return self._many(ciphertexts, _message_of)

    def _many(
        self, ciphertexts: Iterable[Bytes], result_of: Callable[[Record], T]
    ) -> list[T | Error]:
        return _run_batches(c.cpabe_decrypt_batch, self._handle, ciphertexts, _alone, result_of)


def _alone(ciphertext: Bytes) -> tuple[bytes, None]:
    return as_bytes(ciphertext), None


def _read_some(file: Readable) -> bytes:
    if not hasattr(file, "read") or not isinstance(piece := file.read(1 << 20), bytes):
        raise TypeError("expected bytes, or a blocking file that is open in binary mode")
    return piece


def encrypt(public_keys: Keys, policy: str, data: Bytes | Readable) -> bytes:
    """Encrypts one message. For many, or for options, use an Encryptor."""
    return Encryptor(public_keys, policy).encrypt(data)


def decrypt(keys: Keys, data: Bytes | Readable) -> bytes:
    """Decrypts one message. For many, or to demand a signer, use a Decryptor."""
    return Decryptor(keys).decrypt(data)


def rewrap(
    keys: Keys,
    public_keys: Keys,
    source: Bytes | Readable,
    destination: Writable,
    policy: str | None = None,
    *,
    rekey: bool = False,
    allow_wider: bool = False,
    allow_drop: bool = False,
    allow_readmit: bool = False,
    insecure: bool = False,
    strict: bool = False,
) -> None:
    """Gives an encrypted file the newest revocations, and a new policy if there is one.

    The options are those of cpabe-rewrap(1).
    After an exception, discard what was written.
    """
    each = handles_of(keys, public_keys)
    settings = options(
        rekey=rekey,
        allow_wider=allow_wider,
        allow_drop=allow_drop,
        allow_readmit=allow_readmit,
        insecure=insecure,
        strict=strict,
    )
    with Callbacks() as callbacks:
        streams = *callbacks.reader(source), *callbacks.writer(destination)
        call(c.cpabe_rewrap, encoded_or_null(policy), *handles(each), settings, *streams)
