"""Keys, and the authority that issues them."""

import ctypes
import datetime
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ._errors import InvalidInput
from ._library import Handle, c, call, contents_of, encoded_path, options, output, texts
from ._streams import Bytes, Callbacks, Readable, as_bytes

FilePath = str | os.PathLike[str]


def inspect(data: Bytes | Readable, *, passphrase: str | None = None) -> dict[str, Any]:
    """Describes an encrypted file or a key, with the fields of `cpabe inspect --json`."""
    with output() as facts, Callbacks() as callbacks:
        settings = options(passphrase=passphrase)
        call(c.cpabe_inspect, *callbacks.reader(data), settings, ctypes.byref(facts))
        described: dict[str, Any] = json.loads(contents_of(facts))
        return described


class Key:
    """A public key, a user's key, a master key or a signing key. Threads may share one."""

    def __init__(
        self,
        source: FilePath | Bytes,
        *,
        passphrase: str | None = None,
        fingerprint: str | None = None,
    ) -> None:
        """Reads a key from a path, or from the bytes of its file.

        A public key that is given by its path is read again whenever the file changes, and a
        Decryptor picks up the renewal of a user's key.
        """
        self._handle = Handle(c.cpabe_key_free)
        self._path: Path | None = None
        self._has_passphrase = passphrase is not None
        settings = options(passphrase=passphrase, fingerprint=fingerprint)
        if isinstance(source, str | os.PathLike):
            call(c.cpabe_key_load, encoded_path(source), settings, self._handle.out)
            self._path = Path(source).absolute() if os.path.isfile(source) else None
        elif isinstance(source, Bytes):
            contents = as_bytes(source)
            call(c.cpabe_key_parse, contents, len(contents), settings, self._handle.out)
        else:
            raise TypeError(
                f"a key is a path or the bytes of its file, not {type(source).__name__}"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds no secret: only the path, and the authority that must be found there."""
        if self._path is None:
            raise TypeError(
                "a key that did not come from a file's path cannot be pickled, since its copy "
                "would spread a secret or miss revocations; load it from a path that the other "
                "process can read, or pass its to_bytes() yourself"
            )
        if self._has_passphrase:
            raise TypeError(
                "a key that was opened with a passphrase cannot be pickled, since the pickle would "
                "hold that; load the key in the other process"
            )
        return _key_at, (self._path, c.cpabe_key_fingerprint(self._handle).decode())

    def to_bytes(self) -> bytes:
        """The file of the key that is in use, under its passphrase if it has one."""
        with output() as text:
            call(c.cpabe_key_contents, self._handle, ctypes.byref(text))
            contents = contents_of(text)
        if self._path is None or (facts := inspect(contents))["kind"] != "public-key":
            return contents
        # A public key follows its file, but never to another authority.
        return Key(self._path.read_bytes(), fingerprint=facts["fingerprint"]).to_bytes()

    def save(self, path: FilePath) -> None:
        """Writes the key to a new file that only its owner can read."""
        contents = self.to_bytes()
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())

    def inspect(self) -> dict[str, Any]:
        """Its fingerprint, attributes and so on, as `cpabe inspect --json` gives them."""
        return inspect(self.to_bytes())

    def delegate(
        self, *attributes: str, lacks: Iterable[str] = (), passphrase: str | None = None
    ) -> "Key":
        """Makes a key with only these attributes. `lacks` is the command's --not."""
        with output() as key:
            settings = options(not_=lacks, new_passphrase=passphrase)
            call(c.cpabe_delegate, self._handle, *texts(attributes), settings, ctypes.byref(key))
            return Key(contents_of(key), passphrase=passphrase)


def _key_at(path: Path, fingerprint: str) -> Key:
    return Key(path, fingerprint=fingerprint)


KeyLike = Key | FilePath | Bytes
"""A key, its path, or the bytes of its file."""
Keys = KeyLike | Iterable[KeyLike]


def keys_in(*groups: Keys | None) -> list[Key]:
    found = []
    for group in groups:
        is_one = isinstance(group, str | Bytes) or not isinstance(group, Iterable)
        each: Any = [] if group is None else [group] if is_one else group
        own = [key if isinstance(key, Key) else Key(key) for key in each]
        if not own and group is not None:
            raise InvalidInput("a list of keys is empty")
        found += own
    return found


def handles_of(*groups: Keys | None) -> list[Handle]:
    return [key._handle for key in keys_in(*groups)]


class Authority:
    """An authority's directory, as `cpabe setup` makes it. The command can use it too."""

    def __init__(
        self,
        directory: FilePath,
        *,
        master_key: FilePath | Bytes | None = None,
        passphrase: str | None = None,
        strict: bool = False,
    ) -> None:
        """The master key is the one in the directory, unless another place is given."""
        self.directory = Path(directory).absolute()
        source = self.directory / "master.json" if master_key is None else master_key
        self.master_key = Key(source, passphrase=passphrase)
        self._strict = strict

    @classmethod
    def create(
        cls,
        directory: FilePath,
        *,
        scheme: str | None = None,
        curve: str | None = None,
        label: str | None = None,
        case_sensitive: bool = False,
        insecure: bool = False,
        expiry: bool = False,
        lifetime: int | None = None,
        passphrase: str | None = None,
        strict: bool = False,
    ) -> "Authority":
        """Creates a new one. The options are those of cpabe-setup(1)."""
        settings = options(
            scheme=scheme,
            curve=curve,
            label=label,
            case_sensitive=case_sensitive,
            insecure=insecure,
            expiry=expiry,
            lifetime=lifetime,
            new_passphrase=passphrase,
            strict=strict,
        )
        call(c.cpabe_setup, encoded_path(directory), settings)
        return cls(directory, passphrase=passphrase, strict=strict)

    @property
    def public_key(self) -> Key:
        """It follows the file, and so every later revocation."""
        return Key(self.directory / "public.json")

    def _opened(self) -> tuple[bytes, Handle]:
        return encoded_path(self.directory), self.master_key._handle

    def issue(
        self,
        *attributes: str,
        name: str | None = None,
        person: str | None = None,
        expires: datetime.date | str | None = None,
        replace: bool = False,
        signing: bool = False,
        same_person: bool = False,
        plain: bool = False,
        passphrase: str | None = None,
    ) -> Key:
        """Issues a key, and records it in the ledger. The options are those of cpabe-keygen(1)."""
        if isinstance(expires, datetime.date):
            expires = expires.isoformat()[:10]
        settings = options(
            name=name,
            person=person,
            expires=expires,
            replace=replace,
            signing=signing,
            same_person=same_person,
            plain=plain,
            new_passphrase=passphrase,
            strict=self._strict,
        )
        with output() as key:
            call(c.cpabe_issue, *self._opened(), *texts(attributes), settings, ctypes.byref(key))
            return Key(contents_of(key), passphrase=passphrase)

    def revoke(
        self,
        *names: str,
        serials: Iterable[int] = (),
        at_expiry: bool = False,
        undo: bool = False,
        allow_unissued: bool = False,
    ) -> None:
        """Revokes keys, and publishes that. The options are those of cpabe-revoke(1)."""
        settings = options(
            name=names,
            serial=serials,
            at_expiry=at_expiry,
            undo=undo,
            allow_unissued=allow_unissued,
            strict=self._strict,
        )
        call(c.cpabe_revoke, *self._opened(), settings)

    def declare(self, *attributes: str, negatable: bool = False, remove: bool = False) -> None:
        """Declares attributes, and publishes that. The options are those of cpabe-declare(1)."""
        settings = options(negatable=negatable, remove=remove, strict=self._strict)
        call(c.cpabe_declare, *self._opened(), *texts(attributes), settings)
