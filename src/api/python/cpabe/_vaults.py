"""Reading a vault."""

import base64
import ctypes
import datetime
import io
import json
import operator
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from ._keys import Keys, handles_of
from ._library import Handle, c, call, contents_of, encoded_path, handles, options, output

Path = str | os.PathLike[str]


class VaultEntry(NamedTuple):
    path: str
    """Below the top, with slashes. Bytes that are not UTF-8 are as os.fsdecode gives them."""
    type: str
    """One of file, directory and link."""
    size: int
    modified: datetime.datetime
    policy: str
    target: str | None
    """Of a link."""
    signer: dict[str, Any] | None
    """As in `cpabe decrypt --json`. Unless a signer was demanded, it is only a claim."""


def _entry_of(facts: dict[str, Any]) -> VaultEntry:
    for name in ("path", "target"):
        if exact := facts.get(f"{name}_base64"):
            facts[name] = os.fsdecode(base64.b64decode(exact))
    facts["modified"] = datetime.datetime.fromisoformat(facts["modified"].replace("Z", "+00:00"))
    return VaultEntry._make(map(facts.get, VaultEntry._fields))


class _VaultFile(io.RawIOBase):
    def __init__(self, vault: Handle, path: Path) -> None:
        self._handle: Handle | None = Handle(c.cpabe_vault_file_free)
        size = ctypes.c_ulonglong()
        call(
            c.cpabe_vault_file_open, vault, encoded_path(path), self._handle.out, ctypes.byref(size)
        )
        self._size, self._position = size.value, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        starts = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}
        if whence not in starts:
            raise ValueError(f"whence cannot be {whence}")
        position = starts[whence] + operator.index(offset)
        if position < 0:
            raise OSError("a position cannot be negative")  # zipfile counts on this class
        self._position = position
        return position

    def readinto(self, buffer: Any, /) -> int:
        view, count = memoryview(buffer).cast("B"), ctypes.c_size_t()
        room = (ctypes.c_char * len(view)).from_buffer(view)
        offset = min(self._position, self._size)
        call(c.cpabe_vault_file_read, self._handle, offset, room, len(view), ctypes.byref(count))
        self._position += count.value
        return count.value

    def readall(self) -> bytes:
        # In pieces, since a size is only a claim until its bytes have come.
        pieces = []
        while self._position < self._size:
            pieces.append(self.read(min(self._size - self._position, 1 << 22)) or b"")
        return b"".join(pieces)

    def close(self) -> None:
        self._handle = None
        super().close()


class Vault:
    """The files of a vault that some keys open, as it is now. Threads may share one."""

    def __init__(
        self,
        directory: Path,
        keys: Keys,
        *,
        trust: Keys | None = None,
        signed_by: str | None = None,
        signer: str | None = None,
        allow_revoked_signer: bool = False,
        threads: int | None = None,
        strict: bool = False,
    ) -> None:
        """To demand a signer, give the public keys to `trust`, and a policy or a name."""
        self._handle = Handle(c.cpabe_vault_free)
        each = handles_of(keys, trust)
        settings = options(
            signed_by=signed_by,
            signer=signer,
            allow_revoked_signer=allow_revoked_signer,
            threads=threads,
            strict=strict,
        )
        call(
            c.cpabe_vault_open, encoded_path(directory), *handles(each), settings, self._handle.out
        )

    def list(self, *paths: Path) -> list[VaultEntry]:
        """All the entries, or those of some files, directories and patterns."""
        each = (ctypes.c_char_p * len(paths))(*map(encoded_path, paths))
        with output() as lines:
            call(c.cpabe_vault_list, self._handle, each, len(each), ctypes.byref(lines))
            return [_entry_of(json.loads(line)) for line in contents_of(lines).splitlines()]

    def __iter__(self) -> Iterator[VaultEntry]:
        return iter(self.list())

    def open(self, file: Path | VaultEntry) -> io.BufferedReader:
        """A binary file that can seek. Unless a signer is demanded, it reads only what is asked."""
        path = file.path if isinstance(file, VaultEntry) else file
        return io.BufferedReader(_VaultFile(self._handle, path), buffer_size=1 << 16)

    def read(self, file: Path | VaultEntry) -> bytes:
        with self.open(file) as opened:
            return opened.read()
