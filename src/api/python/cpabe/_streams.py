"""File objects as the library's callbacks."""

import ctypes
import errno
import io
import sys
import threading
from collections.abc import Callable
from types import TracebackType
from typing import Any, Protocol

from ._library import Span, Transfer


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


Bytes = bytes | bytearray | memoryview


def as_bytes(data: Bytes) -> bytes:
    """Takes only a buffer of bytes: bytes(5) is five zeros, and an array of objects is pointers."""
    if isinstance(data, bytes):
        return data
    view = memoryview(data)
    if view.format.lstrip("@=<>!") not in ("B", "b", "c"):
        raise TypeError(f"expected bytes, not a {type(data).__name__} that holds something else")
    return view.tobytes()


Context = Bytes | str
"""What a message is bound to, such as its row's id. A str stands for its UTF-8."""


def context_bytes(context: Context) -> bytes:
    if isinstance(context, str):
        return context.encode()
    if not isinstance(context, Bytes):
        raise TypeError(f"a context is bytes or a str, not {type(context).__name__}")
    return as_bytes(context)


def context_or_null(context: Context | None) -> object:
    if context is None:
        return None
    bound = context_bytes(context)
    return ctypes.byref(Span(bound, len(bound)))


def as_file(data: Bytes | Readable) -> Readable:
    if isinstance(data, bytes | bytearray | memoryview):
        return io.BytesIO(as_bytes(data))
    if not hasattr(data, "read"):
        raise TypeError(f"expected bytes or a binary file, not {type(data).__name__}")
    return data


class Callbacks:
    """An exception cannot pass through C. This keeps it, and raises it at the end of the block."""

    def __init__(self) -> None:
        self._raised: BaseException | None = None
        self._is_main = threading.current_thread() is threading.main_thread()
        self._outer_hook = sys.unraisablehook

    def __enter__(self) -> "Callbacks":
        if self._is_main:
            sys.unraisablehook = self._keep_interrupt
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._is_main:
            sys.unraisablehook = self._outer_hook
        if self._raised is not None:
            raise self._raised from self._raised.__cause__

    def _keep_interrupt(self, lost: Any) -> None:
        """A signal's handler runs as a callback begins, where no `try` can catch what it raises."""
        is_ours = threading.current_thread() is threading.main_thread()
        if is_ours and "ctypes callback" in (lost.err_msg or ""):
            self._raised = lost.exc_value
        else:
            self._outer_hook(lost)

    def _callback(self, transfer: Callable[[int, int], int]) -> tuple[object, None]:
        def run(_user: int, data: int, size: int, count: Any) -> int:
            try:
                count[0] = transfer(data, size)
            except BaseException as error:
                self._raised = error
                return 1
            return 0

        return Transfer(run), None

    def reader(self, source: Bytes | Readable) -> tuple[object, None]:
        file = as_file(source)

        def read(data: int, size: int) -> int:
            piece = file.read(size)
            if piece is None:
                raise BlockingIOError(errno.EAGAIN, "the input is not a blocking file")
            if isinstance(piece, str):
                raise TypeError("the input must be opened in binary mode")
            piece = as_bytes(piece)
            if len(piece) > size:
                raise ValueError("the input gave more bytes than were asked for")
            ctypes.memmove(data, piece, len(piece))
            return len(piece)

        return self._callback(read)

    def writer(self, file: Writable) -> tuple[object, None]:
        if not hasattr(file, "write") or isinstance(file, io.TextIOBase):
            raise TypeError(f"expected a file open in binary mode, not {type(file).__name__}")
        # tempfile wraps its files in objects that are no RawIOBase.
        is_raw = isinstance(getattr(file, "file", file), io.RawIOBase)

        def write(data: int, size: int) -> int:
            count = file.write(ctypes.string_at(data, size))
            if isinstance(count, int) and not isinstance(count, bool):
                return min(count, size)
            if is_raw:
                raise BlockingIOError(errno.EAGAIN, "the output is not a blocking file")
            return size

        return self._callback(write)
