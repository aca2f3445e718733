"""For the cases of the C interface, which call it through ctypes with all arguments ready."""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import cpabe
from cpabe._library import Handle, Transfer, c, handles

# The package calls only the functions that take a context, which is their extra parameter.
for _name, _twin, _place in [
    ("encrypt", "encrypt_with_context", 2),
    ("encrypt_batch", "encrypt_batch_with_contexts", 2),
    ("encrypt_stream", "encrypt_stream_with_context", 2),
    ("decrypt", "decrypt_with_context", 1),
    ("decrypt_batch", "decrypt_batch_with_contexts", 2),
    ("decrypt_stream", "decrypt_stream_with_context", 1),
    ("rewrap", "rewrap_with_context", 1),
]:
    _types = getattr(c, f"cpabe_{_twin}").argtypes
    getattr(c, f"cpabe_{_name}").argtypes = [*_types[:_place], *_types[_place + 1 :]]


class Memory(ctypes.Structure):
    _fields_ = [("data", ctypes.c_char_p), ("size", ctypes.c_size_t)]


@functools.cache
def _streams() -> ctypes.CDLL:
    source = Path(__file__).with_name("streams.c")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["cc", "-O2", "-shared", "-fPIC", source, "-o", f"{folder}/s.so"], check=True
        )
        return ctypes.CDLL(f"{folder}/s.so")


def reader(data: bytes) -> tuple[object, object]:
    """A callback and its source, to be read once."""
    return Transfer(("read_memory", _streams())), ctypes.pointer(Memory(data, len(data)))


def writer() -> tuple[object, None]:
    return Transfer(("discard", _streams())), None


class Keys:
    """`*keys.array` is a list of keys and its length, for as long as this lives."""

    def __init__(self, *paths: str) -> None:
        self.each: list[Handle] = [cpabe.Key(path)._handle for path in paths]
        self.array = handles(self.each)


def ok(function: Callable[..., int], *arguments: object) -> None:
    """Calls a function whose last parameter is the error."""
    if status := function(*arguments, None):
        raise RuntimeError(f"a call ended with the status {status}")
