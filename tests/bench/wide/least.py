"""The seconds that each kind of work takes on this machine, with nothing of ours around it.

The arithmetic is that of `cpabe speed`, with no decoding, checks or formats. The symmetric
cryptography is libsodium's. Each is measured when a case first asks for it. The arithmetic is for
one message at a time, so a batch that fills SIMD lanes can cost less than its least.
"""

import ctypes
import ctypes.util
import json
import os
import subprocess
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from machines import BUILD

from . import Step

Clock = Callable[[], float]
MIB = 1 << 20


def spawn(*command: object) -> None:
    """Runs a program at little cost of its own, and discards its standard output."""
    words = [str(word) for word in command]
    discard = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    child = os.posix_spawnp(words[0], words, os.environb, file_actions=discard)
    if os.waitpid(child, 0)[1] != 0:
        raise RuntimeError(f"failed: {' '.join(words)[:300]}")


def _wide(number: int) -> ctypes.c_ulonglong:
    return ctypes.c_ulonglong(number)


class Least:
    def __init__(self, top: Path, clock: Clock) -> None:
        self.top, self._clock = top, clock
        self._sodium = ctypes.CDLL(ctypes.util.find_library("sodium"))
        self._sodium.sodium_init()
        self._in, self._out = os.urandom(MIB), ctypes.create_string_buffer(MIB + 64)
        self._speeds: dict[tuple[str, int], float] = {}

    def of(self, step: Step, rounds: int = 7) -> float:
        """For work that has no name here, such as another program's part."""
        times = []
        for _ in range(rounds):
            start = self._clock()
            step()
            times.append(self._clock() - start)
        return min(times)

    def _each(self, step: Step, count: int = 50) -> float:
        return self.of(lambda: [step() for _ in range(count)], rounds=3) / count

    def _scheme(self, step: str, count: int, kept: bool) -> float:
        operation = f"policy-{step}{'-fixed' * kept}"
        if (operation, count) not in self._speeds:
            policy = " and ".join(f"a{index}" for index in range(count))
            command = [BUILD / "cpabe", "speed", "--json", "--seconds=0", "-p", policy, operation]
            timing = json.loads(subprocess.check_output(command))
            self._speeds[operation, count] = timing["microseconds"] / 1e6
        return self._speeds[operation, count]

    def encapsulate(self, rows: int, kept: bool = False) -> float:
        """With `kept`, the tables are there from earlier work, as in a batch."""
        return self._scheme("encrypt", rows, kept)

    def decapsulate(self, rows: int, kept: bool = False) -> float:
        """For the rows that the key uses."""
        return self._scheme("decrypt", rows, kept)

    def key(self, attributes: int, kept: bool = False) -> float:
        """A key of that many flags. Its serial and its last day take 31 more parts."""
        return self._scheme("keygen", attributes + 31, kept)

    @cached_property
    def start(self) -> float:
        """Starting the command."""
        return self.of(lambda: spawn(BUILD / "cpabe", "--version"), rounds=20)

    @cached_property
    def call(self) -> float:
        """A call from Python into C, with as many arguments as ours have."""
        function = self._sodium.sodium_library_minimal
        function.argtypes = [ctypes.c_void_p] * 6
        return self._each(lambda: function(*[self._out] * 6), 1000)

    @cached_property
    def cipher(self) -> float:
        """For each byte, as are the next four."""
        encrypt = self._sodium.crypto_aead_chacha20poly1305_ietf_encrypt
        rest = None, _wide(0), None, self._in, self._in
        return self.of(lambda: encrypt(self._out, None, self._in, _wide(MIB), *rest)) / MIB

    @cached_property
    def short_message(self) -> float:
        """The cipher on 100 bytes. The same call with no work in it is taken off."""
        rest = None, self._in, _wide(100), None, _wide(0), None, self._in, self._in
        sealing, idle = (
            self._each(lambda function=function: function(self._out, *rest), 1000)
            for function in (
                self._sodium.crypto_aead_chacha20poly1305_ietf_encrypt,
                self._sodium.crypto_aead_chacha20poly1305_ietf_keybytes,
            )
        )
        return max(sealing - idle, 100 * self.cipher)

    @cached_property
    def digest(self) -> float:
        arguments = self._out, _wide(32), self._in, _wide(MIB), None, _wide(0)
        return self.of(lambda: self._sodium.crypto_generichash(*arguments)) / MIB

    @cached_property
    def parse(self) -> float:
        """Python's own reader of JSON, on short strings. It stands for reading any text."""
        text = json.dumps([[os.urandom(4).hex(), "flag"] for _ in range(500)])
        return self.of(lambda: json.loads(text)) / len(text)

    @cached_property
    def read(self) -> float:
        (self.top / "read").write_bytes(self._in)
        return self.of((self.top / "read").read_bytes) / MIB

    @cached_property
    def write(self) -> float:
        return self.of(lambda: self._store(self._in * 4), rounds=3) / (4 * MIB)

    @cached_property
    def file_read(self) -> float:
        """Opening a small file, and reading it."""
        (path := self.top / "small").write_bytes(self._in[:1000])

        def read() -> None:
            os.read(descriptor := os.open(path, os.O_RDONLY), 4096)
            os.close(descriptor)

        return self._each(read)

    @cached_property
    def file_written(self) -> float:
        """A small new file, not synced."""
        return self._each(lambda: self._store(self._in[:1000], synced=False))

    @cached_property
    def file_synced(self) -> float:
        return self.of(lambda: self._store(self._in[:1000]))

    def _store(self, data: bytes, synced: bool = True) -> None:
        descriptor = os.open(f"{self.top}/{os.urandom(8).hex()}", os.O_WRONLY | os.O_CREAT)
        os.write(descriptor, data)
        if synced:
            os.fsync(descriptor)
        os.close(descriptor)

    @cached_property
    def signature(self) -> float:
        """Making one with Ed25519. Checking one takes about three times as long."""
        arguments = self._out, None, self._in, _wide(64), self._in
        return self._each(lambda: self._sodium.crypto_sign_detached(*arguments))

    @cached_property
    def stretch(self) -> float:
        """Argon2id, at the strength for a typed passphrase."""
        costs = _wide(3), ctypes.c_size_t(256 * MIB), 2
        arguments = self._out, _wide(32), self._in, _wide(8), self._in, *costs
        return self.of(lambda: self._sodium.crypto_pwhash(*arguments), rounds=1)

    def text(self, *paths: str | Path) -> float:
        """Reading and parsing these files."""
        return sum(self.file_read + os.path.getsize(path) * self.parse for path in paths)

    def ledger(self, authority: str) -> float:
        """Opening an authority to change it: its keys, its ledger's hashes, and one new line."""
        files = [f"{authority}/{name}" for name in ("public.json", "master.json", "ledger.jsonl")]
        hashes = os.path.getsize(files[-1]) * self.digest
        return self.text(*files) + hashes + 7 * self.signature + self.file_synced
