"""The product's engine, with the reference's values going in and coming out."""

import contextlib
import subprocess

from machines import WITH_LANES
from reference.curves import CURVES


class Refused(Exception):
    pass


class Probe:
    def __init__(self, machine, name):
        self.name, self.curve = name, CURVES[name]
        self.backend = machine.backend
        self.size = (self.curve.p.bit_length() + 7) // 8
        self.process = subprocess.Popen(
            machine.command("tests/probe", name),
            env=machine.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self.ask("backend") == [machine.backend]
        if machine.backend in WITH_LANES:
            self.ask("batch 8")

    def close(self):
        self.process.communicate()
        assert self.process.returncode == 0

    def hex(self, coefficients):
        return b"".join(c.to_bytes(self.size, "big") for c in reversed(coefficients)).hex()

    def write(self, value):
        if value is None:
            return "infinity"
        if isinstance(value, str):
            return value
        if isinstance(value, bytes):
            return value.hex() or "-"
        if isinstance(value, int):
            return value.to_bytes(value.bit_length() // 8 + 1, "big").hex()
        if isinstance(value, tuple):
            return " ".join(map(self.write, value))
        return self.hex(self.curve.to_tower(value) if value.field is self.curve.fk else value.c)

    def read(self, word):
        data = bytes.fromhex(word)
        numbers = [
            int.from_bytes(data[i : i + self.size], "big") for i in range(0, len(data), self.size)
        ]
        assert all(n < self.curve.p for n in numbers)
        numbers.reverse()
        if len(numbers) == self.curve.k:
            return self.curve.from_tower(numbers)
        return (self.curve.fp if len(numbers) == 1 else self.curve.fq)(*numbers)

    def ask(self, request, *operands):
        print(request, *map(self.write, operands), file=self.process.stdin, flush=True)
        words = self.process.stdout.readline().split()
        assert words, "the probe died"
        if words == ["refused"]:
            raise Refused
        return words

    def __call__(self, request, *operands):
        """An element, or a point. None stands for infinity both ways."""
        words = self.ask(request, *operands)
        if words == ["infinity"]:
            return None
        return self.read(words[0]) if len(words) == 1 else tuple(map(self.read, words))

    @contextlib.contextmanager
    def in_batches_of(self, size):
        (before,) = self.ask(f"batch {size}")
        yield
        self.ask(f"batch {before}")

    def generator(self, group):
        return self(f"{group} generator", 1)

    def generates(self, group, value):
        return self.ask(f"{group} check", value) == ["yes"]

    def pair(self, pairs, fixed=0):
        return self(f"pair {fixed}", *(point for pair in pairs for point in pair))
