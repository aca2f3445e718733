"""libcpabe through ctypes, which releases the GIL for the length of each call."""

import contextlib
import ctypes
import itertools
import numbers
import os
import sys
import threading
import traceback
import warnings
import weakref
from collections.abc import Iterable, Iterator
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NoReturn

from ._errors import CpabeWarning, Error, InvalidInput, exception_for


class Buffer(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t)]


class Span(ctypes.Structure):
    """cpabe_bytes."""

    _fields_ = [("data", c_char_p), ("size", c_size_t)]


class Record(ctypes.Structure):
    _fields_ = [
        ("data", c_char_p),
        ("size", c_size_t),
        ("policy", c_char_p),
        ("output", Buffer),
        ("facts", Buffer),
        ("error", c_void_p),
    ]


Transfer = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, POINTER(c_size_t))
Put = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, c_void_p, c_size_t, POINTER(c_size_t))
Get = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, Transfer, c_void_p)
_OnWarning = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)


def _load() -> ctypes.CDLL:
    library = ctypes.CDLL(str(Path(__file__).absolute().with_name("libcpabe.so.1")))
    pointer, text, size, status = c_void_p, c_char_p, c_size_t, c_int
    array, stream = [pointer, size], [Transfer, pointer]
    streams = [*stream, *stream]
    prototypes: dict[str, list[Any]] = {
        "version": [text],
        "error_status": [status, pointer],
        "error_reason_name": [text, pointer],
        "error_message": [text, pointer],
        "options_new": [pointer],
        "options_add": [status, pointer, text, text],
        "options_on_warning": [None, pointer, _OnWarning, pointer],
        "options_set_data_keys": [None, pointer, Put, Get, pointer],
        "records_clear": [None, *array],
        "records_join": [status, *array, *[pointer] * 2],
        "key_load": [status, text, *[pointer] * 3],
        "key_parse": [status, *array, *[pointer] * 3],
        "key_contents": [status, *[pointer] * 3],
        "key_fingerprint": [text, pointer],
        "setup": [status, text, *[pointer] * 2],
        "issue": [status, text, pointer, *array, *[pointer] * 3],
        "revoke": [status, text, *[pointer] * 3],
        "declare": [status, text, pointer, *array, *[pointer] * 2],
        "delegate": [status, pointer, *array, *[pointer] * 3],
        "encryptor_new": [status, *array, *[pointer] * 3],
        "encrypt_with_context": [status, pointer, text, pointer, *array, *[pointer] * 2],
        "encrypt_batch_with_contexts": [status, pointer, pointer, *array],
        "encrypt_stream_with_context": [status, pointer, text, pointer, *streams, pointer],
        "decryptor_new": [status, *array, *[pointer] * 3],
        "decrypt_with_context": [status, pointer, pointer, *array, *[pointer] * 3],
        "decrypt_batch_with_contexts": [status, pointer, pointer, *array],
        "decrypt_stream_with_context": [status, pointer, pointer, *streams, *[pointer] * 2],
        "check_policy": [status, text, *array, *[pointer] * 3],
        "rewrap_with_context": [status, text, pointer, *array, pointer, *streams, pointer],
        "rewrap_batch": [status, *array, pointer, pointer, *array],
        "inspect": [status, *stream, *[pointer] * 3],
        "vault_open": [status, text, *array, *[pointer] * 3],
        "vault_list": [status, pointer, *array, *[pointer] * 2],
        "vault_file_open": [status, pointer, text, *[pointer] * 3],
        "vault_file_read": [status, pointer, ctypes.c_ulonglong, *array, *[pointer] * 2],
    }
    for kind in [
        "error",
        "options",
        "buffer",
        "key",
        "encryptor",
        "decryptor",
        "vault",
        "vault_file",
    ]:
        prototypes[f"{kind}_free"] = [None, pointer]
    for name, (result, *parameters) in prototypes.items():
        function = getattr(library, f"cpabe_{name}")
        function.restype, function.argtypes = result, parameters
    return library


c = _load()


class _Pending(threading.local):
    """The warnings of this thread's call. They wait for its end, since a filter may raise them."""

    def __init__(self) -> None:
        self.messages: list[str] = []
        self.from_store: Exception | None = None


_pending = _Pending()


def _keep_warning(_user: int, warning: int) -> None:
    _pending.messages.append(c.cpabe_error_message(warning).decode(errors="replace"))


_on_warning = _OnWarning(_keep_warning)


def issue_warnings() -> None:
    """Each is attributed to the first caller outside this package."""
    messages, _pending.messages = _pending.messages, []
    for message in messages:
        frames = (frame for frame, _line in traceback.walk_stack(sys._getframe()))
        ours = itertools.takewhile(lambda one: one.f_globals.get("__package__") == "cpabe", frames)
        warnings.warn(message, CpabeWarning, stacklevel=len(list(ours)) + 1)


def exception_of(error: int | c_void_p) -> Error:
    message = c.cpabe_error_message(error).decode(errors="replace")
    reason = c.cpabe_error_reason_name(error).decode()
    made = exception_for(c.cpabe_error_status(error), reason, message)
    if reason == "callback" and _pending.from_store is not None:
        made.args = (f"{message}: {_pending.from_store!r}",)
        made.__cause__ = _pending.from_store
    return made


def keep_as_cause(error: Exception) -> None:
    """For what a store of data keys has raised, which cannot pass through C."""
    _pending.from_store = error


def forget_cause() -> None:
    _pending.from_store = None


def call(function: Any, *arguments: object) -> None:
    """Calls a function whose last parameter is the error."""
    error = c_void_p()
    try:
        status = function(*arguments, ctypes.byref(error))
        issue_warnings()
        if status != 0:
            raise exception_of(error)
    finally:
        c.cpabe_error_free(error)


class Handle:
    """Owns an object of the library, once a call has stored one through `out`."""

    def __init__(self, free: Any) -> None:
        self._as_parameter_ = c_void_p()
        self.out = ctypes.byref(self._as_parameter_)
        # A daemon thread may still be using the object at exit.
        weakref.finalize(self, free, self._as_parameter_).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("this object of cpabe cannot be pickled or deep-copied")


def handles(each: list[Handle]) -> tuple[object, int]:
    return (c_void_p * len(each))(*(one._as_parameter_ for one in each)), len(each)


def encoded(text: str) -> bytes:
    """In C a NUL would end the text, and the first half of a policy may be wider than the whole."""
    if not isinstance(text, str):
        raise TypeError(f"expected str, not {type(text).__name__}")
    if "\0" in text:
        raise InvalidInput("the text holds a NUL character")
    return text.encode(errors="surrogatepass")  # the library refuses what is not UTF-8


def encoded_or_null(text: str | None) -> bytes | None:
    return None if text is None else encoded(text)


def encoded_path(path: str | os.PathLike[str]) -> bytes:
    if b"\0" in os.fsencode(path):
        raise InvalidInput("the path holds a NUL character")
    return os.fsencode(path)


def texts(each: Iterable[str]) -> tuple[object, int]:
    listed = [encoded(text) for text in each]
    return (c_char_p * len(listed))(*listed), len(listed)


Setting = bool | int | str | Path | Iterable[str | int] | None

# To leave one of these out gives up a protection, so an empty list or False must not do that.
_PROTECTIONS = {"policy", "signer", "signed_by", "fingerprint", "new_passphrase"}


def _values_of(keyword: str, setting: Setting) -> list[bytes | None]:
    if isinstance(setting, Path):
        return [encoded_path(setting)]
    values: list[bytes | None] = []
    is_list = isinstance(setting, Iterable) and not isinstance(setting, str | bytes)
    each: Any = setting if is_list else [] if setting is False else [setting]
    for value in each:
        if not isinstance(value, str | numbers.Integral):
            raise TypeError(f"{keyword} cannot be {type(value).__name__}; give an int or a str")
        values.append(None if setting is True else encoded(str(value)))
    if not values and keyword in _PROTECTIONS:
        raise InvalidInput(f"{keyword} is empty; give it a value, or None to do without")
    return values


def options(**settings: Setting) -> Handle:
    """A setting that is None or False is left out, True is a flag, and a list is repeated."""
    made = Handle(c.cpabe_options_free)
    made._as_parameter_.value = c.cpabe_options_new()
    if not made._as_parameter_:
        raise MemoryError
    c.cpabe_options_on_warning(made, _on_warning, None)
    for keyword, setting in settings.items():
        name = keyword.strip("_").replace("_", "-").encode()
        for value in [] if setting is None else _values_of(keyword, setting):
            c.cpabe_options_add(made, name, value)
    return made


def contents_of(buffer: Buffer) -> bytes:
    if buffer.size < 2**31:  # the most that string_at can take
        return ctypes.string_at(buffer.data, buffer.size)
    return bytes((ctypes.c_char * buffer.size).from_address(buffer.data))


@contextlib.contextmanager
def output() -> Iterator[Buffer]:
    buffer = Buffer()
    try:
        yield buffer
    finally:
        c.cpabe_buffer_free(ctypes.byref(buffer))
