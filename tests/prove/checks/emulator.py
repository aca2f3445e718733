"""Unicorn, as a second opinion on what the bytes of a kernel do."""

import unicorn
from unicorn import arm64_const, x86_const

from prove import aarch64, x86_64
from prove.machine import RETURN_ADDRESS, Pointer

PAGE = 4096
MEMORY, MEMORY_SIZE = 0x7000_0000, 2 * PAGE
BASES = {
    "image": 0,
    "out": MEMORY + 512,
    "a": MEMORY + 1024,
    "b": MEMORY + 1536,
    "stack": MEMORY + MEMORY_SIZE - 512,
}
EXIT = 0x6000_0000


class Emulator:
    def __init__(self, assembly):
        self.assembly = assembly
        if assembly.processor == "x86_64":
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64)
            self.cpu.ctl_set_cpu_model(x86_const.UC_CPU_X86_BROADWELL)
            self.general = [*x86_64.GENERAL, "xmm0"]
            self.flag_bits = {"CF": 0, "ZF": 6, "OF": 11}
            self._names = x86_const, "UC_X86_REG_", {"pc": "rip", "flags": "eflags"}
        else:
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
            self.general = [*aarch64.GENERAL, "x18", "sp"]
            self.flag_bits = {"C": 29}
            self._names = arm64_const, "UC_ARM64_REG_", {"flags": "nzcv"}
        sections = assembly.image.sections
        start = min(each.start for each in sections) // PAGE * PAGE
        end = max(each.start + len(each.content) for each in sections)
        self.cpu.mem_map(start, (end - start) // PAGE * PAGE + 2 * PAGE)
        self.cpu.mem_map(MEMORY, MEMORY_SIZE)
        self.cpu.mem_map(EXIT, PAGE)
        for section in sections:
            self.cpu.mem_write(section.start, section.content)

    def _register(self, name):
        constants, prefix, renamed = self._names
        return getattr(constants, prefix + renamed.get(name, name).upper())

    def __getitem__(self, name):
        return self.cpu.reg_read(self._register(name))

    def __setitem__(self, name, value):
        self.cpu.reg_write(self._register(name), value)

    @staticmethod
    def address(pointer):
        return EXIT if pointer == RETURN_ADDRESS else BASES[pointer.base] + pointer.offset

    def call(self, kernel, call, digits, count):
        """Runs a whole kernel, and returns the words of its result. `count` is for the loop."""
        machine = self.assembly.machine
        self[machine.ARGUMENTS[0]], self[machine.ARGUMENTS[2]] = BASES["out"], count
        for position in range(len(call.numbers)):
            start = BASES["out" if position in call.aliasing else "ab"[position]]
            self[machine.ARGUMENTS[1 + position]] = start
            self.cpu.mem_write(start, packed(digits[name] for name in call.digit_names(position)))
        if self.assembly.processor == "x86_64":
            self["rsp"] = self.address(Pointer("stack", -8))
            self.cpu.mem_write(self["rsp"], packed([EXIT]))
        else:
            self["sp"], self["x30"] = BASES["stack"], EXIT
        self.cpu.emu_start(self.assembly.kernels[kernel], EXIT)
        stored = self.cpu.mem_read(BASES["out"], 8 * call.statement.result.digits)
        return [int.from_bytes(stored[i : i + 8], "little") for i in range(0, len(stored), 8)]


def packed(words):
    return b"".join(word.to_bytes(8, "little") for word in words)
