"""The meaning of the AArch64 instructions that the kernels use, and the AAPCS64 convention.

Operands are read from the disassembler's text, and any spelling that is not expected here fails. Of
the flags, only C is kept.
"""

import re
from inspect import signature

import capstone

from prove import UnprovedError
from prove.machine import RETURN_ADDRESS, WORD_MASK, Machine, Pointer

# x18 belongs to the platform, and may not be used even for a moment.
GENERAL = [f"x{i}" for i in range(31) if i != 18]
NUMBER = r"#(-?(?:0x[0-9a-f]+|\d+))"


class AArch64(Machine):
    DECODER = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    LONGEST = 4
    LANDING_PAD = "bti c"
    NOTHING = bytes.fromhex("1f2003d5")
    ARGUMENTS = ("x0", "x1", "x2")
    PRESERVED = tuple(f"x{i}" for i in range(19, 30))
    STACK, STACK_ALIGNMENT = "sp", 16
    RED_ZONE, FRAME_END = 0, 0

    def push_return_address(self):
        self.registers["x30"] = RETURN_ADDRESS

    def perform(self, method, instruction):
        operands = re.findall(r"\[.*|[^, ][^,]*", instruction.op_str)
        try:
            signature(method).bind(*operands)
        except TypeError:
            raise UnprovedError("the checker does not know this form") from None
        method(*operands)

    # Operands

    @staticmethod
    def general(operand):
        if operand not in GENERAL:
            raise UnprovedError("the operand is not a whole general register")
        return operand

    @staticmethod
    def immediate(operand, least=0, most=WORD_MASK):
        found = re.fullmatch(NUMBER, operand)
        if not found or not least <= int(found[1], 0) <= most:
            raise UnprovedError(f"the operand is not a constant from {least} to {most}")
        return int(found[1], 0)

    def read(self, operand):
        if operand == "xzr":
            return self.word(0)
        if operand.startswith("#"):
            return self.word(self.immediate(operand))
        return self.registers.get(self.general(operand))

    def number(self, operand):
        return self.data(self.read(operand))

    def write(self, operand, content):
        if operand != "xzr":
            self.registers[self.general(operand)] = content

    def address(self, operand):
        found = re.fullmatch(rf"\[(\w+)(?:, {NUMBER})?\]", operand)
        if not found:
            raise UnprovedError("the address is not a register plus a constant")
        return self.pointer(self.registers.get(found[1])) + int(found[2] or "0", 0)

    # Moves

    def do_nop(self):
        pass

    def do_bti(self, _targets):
        pass

    def do_ret(self):
        self.next = self.registers["x30"]

    def do_mov(self, to, source):
        self.write(to, self.read(source))

    def do_adr(self, to, label):
        self.write(to, Pointer("image", self.immediate(label)))

    def do_ldr(self, to, source):
        is_label = source.startswith("#")
        address = Pointer("image", self.immediate(source)) if is_label else self.address(source)
        self.write(to, self.load(address))

    def do_str(self, source, to):
        self.store(self.address(to), self.read(source))

    def do_ldp(self, first, second, source):
        if first == second:
            raise UnprovedError("the architecture leaves this unpredictable")
        pops = source == "[sp], #0x10"
        address = self.registers["sp"] if pops else self.address(source)
        self.write(first, self.load(address))
        self.write(second, self.load(address + 8))
        if pops:
            self.set_register("sp", address + 16)

    def do_stp(self, first, second, to):
        if to == "[sp, #-0x10]!":
            self.set_register("sp", self.registers["sp"] + -16)
            to = "[sp]"
        self.store(self.address(to), self.read(first))
        self.store(self.address(to) + 8, self.read(second))

    def do_csel(self, to, first, second, condition):
        if condition != "lo":
            raise UnprovedError("the checker does not know this condition")
        self.write(to, self.builder.choose(self.flag("C"), self.number(second), self.number(first)))

    # Sums. After a subtraction, C is set unless it borrowed.

    def sum_into(self, to, first, second, carry):
        total = self.builder.add(self.builder.add(self.number(first), self.number(second)), carry)
        word, carry = self.split(total)
        self.write(to, word)
        return carry

    def difference_into(self, to, first, second, carry):
        build, one = self.builder, self.word(1)
        difference = build.sub(self.number(first), self.number(second))
        word, above = self.split(build.sub(difference, build.sub(one, carry)))
        self.write(to, word)
        return build.add(above, one)

    def do_adds(self, to, first, second):
        self.flags["C"] = self.sum_into(to, first, second, self.word(0))

    def do_adcs(self, to, first, second):
        self.flags["C"] = self.sum_into(to, first, second, self.flag("C"))

    def do_adc(self, to, first, second):
        self.sum_into(to, first, second, self.flag("C"))

    def do_subs(self, to, first, second):
        self.flags["C"] = self.difference_into(to, first, second, self.word(1))

    def do_sbcs(self, to, first, second):
        self.flags["C"] = self.difference_into(to, first, second, self.flag("C"))

    def do_cmp(self, first, second):
        self.do_subs("xzr", first, second)

    def do_ngc(self, to, source):
        self.difference_into(to, "xzr", source, self.flag("C"))

    # Products

    def product(self, first, second):
        return self.split(self.builder.mul(self.number(first), self.number(second)))

    def do_mul(self, to, first, second):
        self.write(to, self.product(first, second)[0])

    def do_umulh(self, to, first, second):
        self.write(to, self.product(first, second)[1])

    # Bits

    def do_and(self, to, first, second):
        self.write(to, self.builder.bit_and(self.number(first), self.number(second)))

    def do_lsl(self, to, source, count):
        raised = self.builder.shl(self.number(source), self.immediate(count, 1, 63))
        self.write(to, self.split(raised)[0])

    def do_lsr(self, to, source, count):
        self.write(to, self.builder.shr(self.number(source), self.immediate(count, 1, 63)))

    def do_extr(self, to, high, low, count):
        bits = self.immediate(count, 1, 63)
        self.write(to, self.funnel(self.number(high), self.number(low), bits))

    def do_sbfx(self, to, source, start, width):
        """Only to spread the lowest bit over a word."""
        self.immediate(start, 0, 0)
        self.immediate(width, 1, 1)
        bit = self.builder.low(self.number(source), 1)
        self.write(to, self.split(self.builder.sub(self.word(0), bit))[0])
