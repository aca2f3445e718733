"""A directory or a mapping as the library's store of data keys."""

import collections
import contextlib
import ctypes
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from ._errors import InvalidInput
from ._library import Get, Handle, Put, c, forget_cause, keep_as_cause
from ._streams import Callbacks, as_bytes


class Store(Protocol):
    """From ids, which are 32 hex digits, to bytes. One that is absent is a KeyError."""

    def __getitem__(self, name: str, /) -> bytes: ...


DataKeys = str | os.PathLike[str] | Store
"""A directory, or a mapping. An Encryptor's must be mutable."""


class DataKeyStore:
    def __init__(self, given: DataKeys | None, needs: str) -> None:
        """`needs` is the method that a mapping must have."""
        self.directory: Path | None = None
        self.mapping: Any = None
        if isinstance(given, str | os.PathLike):
            if not os.fspath(given):
                raise InvalidInput("data_keys is empty; name a directory, or give None")
            self.directory = Path(given).absolute()
        elif given is not None:
            if isinstance(given, Sequence) or not hasattr(given, needs):
                kind = "a mutable mapping" if needs == "__setitem__" else "a mapping"
                raise TypeError(f"data_keys is a directory or {kind}, not {type(given).__name__}")
            self.mapping = given
            self._callbacks = _callbacks_for(given)

    @property
    def given(self) -> Any:
        return self.mapping if self.directory is None else self.directory

    def add_to(self, settings: Handle) -> None:
        if self.mapping is not None:
            c.cpabe_options_set_data_keys(settings, *self._callbacks, None)

    def in_use(self) -> contextlib.AbstractContextManager[None]:
        """Encloses each call that may ask the mapping."""
        return contextlib.nullcontext() if self.mapping is None else _calling_back()


def refuse_if_a_copy_loses_keys(mapping: Any, *, writes: bool) -> None:
    """A copy of a dict keeps new keys to itself. A copy of a shelf or a dbm file writes its own
    index over the other's, even if it only reads and is closed."""
    is_dbm = type(mapping).__module__.lstrip("_").partition(".")[0] in ("dbm", "gdbm")
    is_dict = isinstance(mapping, dict | collections.UserDict | collections.ChainMap)
    if is_dbm or callable(getattr(mapping, "sync", None)) or (is_dict and writes):
        raise TypeError(
            f"the data keys are in a mapping of one process ({type(mapping).__name__}): with a "
            "pickled or forked copy of it, data keys and their records would be lost; use a "
            "directory, or a mapping that the processes share"
        )


@contextlib.contextmanager
def _calling_back() -> Iterator[None]:
    try:
        with Callbacks():
            yield
    finally:
        forget_cause()


def _callbacks_for(mapping: Any) -> tuple[object, object]:
    """What is no Exception, such as KeyboardInterrupt, is left for Callbacks to raise."""
    owner = os.getpid()

    def put(_user: int, name: bytes, data: int, size: int, count: Any) -> int:
        try:
            if os.getpid() != owner:
                refuse_if_a_copy_loses_keys(mapping, writes=True)
            mapping[name.decode()] = ctypes.string_at(data, size)
            if callable(sync := getattr(mapping, "sync", None)):  # as in dbm and shelve
                sync()
        except Exception as error:
            keep_as_cause(error)
            return 1
        count[0] = size
        return 0

    def get(_user: int, name: bytes, writer: Any, sink: int) -> int:
        try:
            found = mapping[name.decode()]
            file = b"" if found is None else as_bytes(found)
        except KeyError:
            return 0
        except Exception as error:
            keep_as_cause(error)
            return 1
        status: int = writer(sink, file, len(file), ctypes.byref(ctypes.c_size_t()))
        return status

    return Put(put), Get(get)
