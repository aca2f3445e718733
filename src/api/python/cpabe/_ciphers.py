"""Encrypting and decrypting."""

import ctypes
import functools
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ._batches import Contexts, Operation, Policies, run_batches
from ._data_keys import DataKeys, DataKeyStore, refuse_if_a_copy_loses_keys
from ._keys import KeyLike, Keys, handles_of, keys_in
from ._library import (
    Buffer,
    Handle,
    c,
    call,
    contents_of,
    encoded_or_null,
    handles,
    options,
    output,
)
from ._streams import Bytes, Callbacks, Context, Readable, Writable, as_bytes, context_or_null


def _made_again(kind: Any, keys: Keys, keywords: dict[str, Any]) -> Any:
    return kind(keys, **keywords)


class Encryptor:
    """Encrypts to public keys, and keeps its tables from call to call.

    Threads and forked processes may share one. It can be pickled if its keys came from paths.
    Data keys in a dict, a shelf or a dbm file tie it to one process.
    """

    def __init__(
        self,
        public_keys: Keys,
        policy: str | Sequence[str] | None = None,
        *,
        data_keys: DataKeys | None = None,
        data_key_seconds: int | None = None,
        sign: KeyLike | None = None,
        pad: bool = False,
        compress: bool | int = False,
        armor: bool = False,
        insecure: bool = False,
        threads: int | None = None,
        strict: bool = False,
    ) -> None:
        """`policy` is one for all public keys or one for each. A message's own is ANDed with it.

        With `data_keys`, messages share keys that are kept there, and grow by only 45 bytes. They
        are lost with those, so a mapping must have stored one when its __setitem__ returns.
        """
        self._handle = Handle(c.cpabe_encryptor_free)
        self._keys, signing_keys = keys_in(public_keys), keys_in(sign)
        self._store = DataKeyStore(data_keys, "__setitem__")
        is_list = isinstance(policy, Iterable) and not isinstance(policy, str | bytes)
        plain: dict[str, Any] = {
            "policy": list(policy or ()) if is_list else policy,
            "data_key_seconds": data_key_seconds,
            "pad": pad,
            "compress": compress,
            "armor": armor,
            "insecure": insecure,
            "threads": threads,
            "strict": strict,
        }
        self._keywords = plain | {"sign": signing_keys or None, "data_keys": self._store.given}
        settings = options(**plain, sign=sign is not None, data_keys=self._store.directory)
        self._store.add_to(settings)
        each = handles_of(self._keys + signing_keys or None)
        call(c.cpabe_encryptor_new, *handles(each), settings, self._handle.out)

    def __reduce__(self) -> tuple[Any, ...]:
        refuse_if_a_copy_loses_keys(self._store.mapping, writes=True)
        return _made_again, (type(self), self._keys, self._keywords)

    def encrypt(
        self, data: Bytes | Readable, policy: str | None = None, *, context: Context | None = None
    ) -> bytes:
        """Returns a record under a data key, or without those an ordinary encrypted file."""
        if not isinstance(data, Bytes) and self._store.given is None:
            self.encrypt_stream(data, whole := io.BytesIO(), policy, context=context)
            return whole.getvalue()
        plain, about = _all_of(data), (encoded_or_null(policy), context_or_null(context))
        with output() as made, self._store.in_use():
            function, result = c.cpabe_encrypt_with_context, ctypes.byref(made)
            call(function, self._handle, *about, plain, len(plain), result)
            return contents_of(made)

    def encrypt_stream(
        self,
        source: Bytes | Readable,
        destination: Writable,
        policy: str | None = None,
        *,
        context: Context | None = None,
    ) -> None:
        """Encrypts contents of any size in constant memory, always as an ordinary file."""
        about = encoded_or_null(policy), context_or_null(context)
        with Callbacks() as callbacks:
            streams = *callbacks.reader(source), *callbacks.writer(destination)
            call(c.cpabe_encrypt_stream_with_context, self._handle, *about, *streams)

    def encrypt_many(
        self,
        messages: Iterable[Bytes | tuple[Bytes | None, str | None] | None],
        policy: Policies = None,
        *,
        context: Contexts = None,
        allow_none: bool = False,
        raise_errors: bool = False,
    ) -> list[Any]:
        """Encrypts small messages together, which is faster than one by one.

        Each is its contents, or those and its policy. `policy` and `context` are one for all, or
        one for each. The list has bytes, or the Error of a message that has failed, unless
        `raise_errors` raises the first. With `allow_none`, None comes back as None.
        """
        operation = Operation(
            functools.partial(c.cpabe_encrypt_batch_with_contexts, self._handle), takes_pairs=True
        )
        with self._store.in_use():
            return run_batches(
                operation,
                messages,
                policy,
                context,
                allow_none=allow_none,
                raise_errors=raise_errors,
            )


class Message(NamedTuple):
    contents: bytes
    signer: dict[str, Any] | None
    """As in `cpabe decrypt --json`. Unless a signer was demanded, it is only a claim."""


def _signer_in(facts: Buffer) -> dict[str, Any] | None:
    signer: dict[str, Any] | None = (
        json.loads(contents_of(facts)).get("signer") if facts.size else None
    )
    return signer


def _message_of(contents: bytes, facts: Buffer) -> Message:
    return Message(contents, _signer_in(facts))


class Decryptor:
    """Decrypts with secret keys, and keeps its tables from call to call.

    Threads and forked processes may share one. It can be pickled if its keys came from paths, and
    then also picks up a renewed key that takes the place of one.
    """

    def __init__(
        self,
        keys: Keys,
        *,
        data_keys: DataKeys | None = None,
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
        self._keys, trusted = keys_in(keys), keys_in(trust)
        self._store = DataKeyStore(data_keys, "__getitem__")
        plain: dict[str, Any] = {
            "signed_by": signed_by,
            "signer": signer,
            "allow_revoked_signer": allow_revoked_signer,
            "max_size": max_size,
            "threads": threads,
            "strict": strict,
        }
        self._keywords = plain | {"trust": trusted or None, "data_keys": self._store.given}
        settings = options(**plain, data_keys=self._store.directory)
        self._store.add_to(settings)
        each = handles_of(self._keys + trusted or None)
        call(c.cpabe_decryptor_new, *handles(each), settings, self._handle.out)

    def __reduce__(self) -> tuple[Any, ...]:
        refuse_if_a_copy_loses_keys(self._store.mapping, writes=False)
        return _made_again, (type(self), self._keys, self._keywords)

    def open(self, data: Bytes | Readable, *, context: Context | None = None) -> Message:
        """Returns the contents with their signer."""
        sealed, bound = _all_of(data), context_or_null(context)
        with output() as made, output() as facts, self._store.in_use():
            results = ctypes.byref(made), ctypes.byref(facts)
            call(c.cpabe_decrypt_with_context, self._handle, bound, sealed, len(sealed), *results)
            return _message_of(contents_of(made), facts)

    def decrypt(self, data: Bytes | Readable, *, context: Context | None = None) -> bytes:
        """Returns the contents, once all of them have been verified."""
        return self.open(data, context=context).contents

    def decrypt_stream(
        self, source: Bytes | Readable, destination: Writable, *, context: Context | None = None
    ) -> dict[str, Any] | None:
        """Decrypts contents of any size in constant memory, and returns their signer.

        Only verified bytes are written, but after an exception they are not the whole.
        """
        function, bound = c.cpabe_decrypt_stream_with_context, context_or_null(context)
        with output() as facts, self._store.in_use(), Callbacks() as callbacks:
            streams = *callbacks.reader(source), *callbacks.writer(destination)
            call(function, self._handle, bound, *streams, ctypes.byref(facts))
            return _signer_in(facts)

    def decrypt_many(
        self,
        ciphertexts: Iterable[Bytes | None],
        *,
        context: Contexts = None,
        allow_none: bool = False,
        raise_errors: bool = False,
    ) -> list[Any]:
        """Decrypts small messages together. The keywords are those of Encryptor.encrypt_many."""
        return self._many(ciphertexts, context, allow_none, raise_errors, None)

    def open_many(
        self,
        ciphertexts: Iterable[Bytes | None],
        *,
        context: Contexts = None,
        allow_none: bool = False,
        raise_errors: bool = False,
    ) -> list[Any]:
        """The same, but each comes back as a Message, with its signer."""
        return self._many(ciphertexts, context, allow_none, raise_errors, _message_of)

    def _many(
        self,
        ciphertexts: Iterable[Bytes | None],
        context: Contexts,
        allow_none: bool,
        raise_errors: bool,
        with_facts: Any,
    ) -> list[Any]:
        run = functools.partial(c.cpabe_decrypt_batch_with_contexts, self._handle)
        with self._store.in_use():
            return run_batches(
                Operation(run, with_facts=with_facts),
                ciphertexts,
                None,
                context,
                allow_none=allow_none,
                raise_errors=raise_errors,
            )


def _all_of(data: Bytes | Readable) -> bytes:
    if isinstance(data, Bytes):
        return as_bytes(data)
    return b"".join(iter(functools.partial(_read_some, data), b""))


def _read_some(file: Readable) -> bytes:
    if not hasattr(file, "read") or not isinstance(piece := file.read(1 << 20), bytes):
        raise TypeError("expected bytes, or a blocking file that is open in binary mode")
    return piece


def encrypt(
    public_keys: Keys, policy: str, data: Bytes | Readable, *, context: Context | None = None
) -> bytes:
    """Encrypts one message. For many, or for options, use an Encryptor."""
    return Encryptor(public_keys, policy).encrypt(data, context=context)


def decrypt(keys: Keys, data: Bytes | Readable, *, context: Context | None = None) -> bytes:
    """Decrypts one message. For many, or to demand a signer, use a Decryptor."""
    return Decryptor(keys).decrypt(data, context=context)
