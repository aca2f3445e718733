"""The meaning of the x86-64 instructions that the kernels use, and the System V convention.

Operands are in Intel's order. Of the flags, only CF, OF and ZF are kept, and only where a kernel
may rely on them. ZF is kept as a value that is zero if the flag is set.
"""

from inspect import signature

import capstone
from capstone.x86 import X86_OP_IMM, X86_OP_MEM, X86_OP_REG

from prove import UnprovedError
from prove.machine import RETURN_ADDRESS, WORD_MASK, Machine, Pointer

GENERAL = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"] + [f"r{i}" for i in range(8, 16)]


class X86(Machine):
    DECODER = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    DECODER.detail = True
    LONGEST = 15
    LANDING_PAD = "endbr64"
    NOTHING = b"\x90"
    ARGUMENTS = ("rdi", "rsi", "rdx")
    PRESERVED = ("rbx", "rbp", "r12", "r13", "r14", "r15")
    STACK, STACK_ALIGNMENT = "rsp", 8
    RED_ZONE, FRAME_END = 128, -8  # The return address is just above the frame.

    def push_return_address(self):
        self.registers["rsp"] += -8
        self.memory[self.registers["rsp"]] = RETURN_ADDRESS

    def perform(self, method, instruction):
        self.instruction = instruction
        # Capstone lists the first byte of these two opcodes as a prefix.
        if set(instruction.prefix) - {0, 0x66 if instruction.mnemonic in ("adcx", "movq") else 0}:
            raise UnprovedError("the checker does not know this prefix")
        try:
            signature(method).bind(*instruction.operands)
        except TypeError:
            raise UnprovedError("the checker does not know this form") from None
        method(*instruction.operands)

    # Operands

    def name_of(self, operand):
        return self.instruction.reg_name(operand.reg) if operand.type == X86_OP_REG else None

    def general(self, operand):
        if self.name_of(operand) not in GENERAL:
            raise UnprovedError("the operand is not a whole general register")
        return self.name_of(operand)

    def address(self, operand):
        base = self.instruction.reg_name(operand.mem.base)
        if operand.mem.index or operand.mem.segment:
            raise UnprovedError("the address has an index or a segment")
        start = self.next if base == "rip" else self.pointer(self.registers.get(base))
        return start + operand.mem.disp

    def read(self, operand):
        if operand.size != 8:
            raise UnprovedError("the operand is not a whole word")
        if operand.type == X86_OP_IMM:
            return self.word(operand.imm)
        if operand.type == X86_OP_MEM:
            return self.load(self.address(operand))
        return self.registers.get(self.general(operand))

    def number(self, operand):
        return self.data(self.read(operand))

    def write(self, operand, content):
        if operand.type == X86_OP_MEM and operand.size == 8:
            self.store(self.address(operand), content)
        else:
            self.set_register(self.general(operand), content)

    @staticmethod
    def immediate(operand, least, most):
        if operand.type != X86_OP_IMM or not least <= operand.imm <= most:
            raise UnprovedError(f"the operand is not a constant from {least} to {most}")
        return operand.imm

    # Moves

    def do_nop(self):
        pass

    def do_endbr64(self):
        pass

    def do_mov(self, to, source):
        self.write(to, self.read(source))

    def do_movq(self, to, source):
        """Only to park a register in the lower half of xmm0, and to fetch it again."""
        if self.name_of(to) == "xmm0":
            self.registers["xmm0"] = self.registers.get(self.general(source))
        elif self.name_of(source) == "xmm0":
            self.set_register(self.general(to), self.registers.get("xmm0"))
        else:
            raise UnprovedError("the checker does not know this form")

    def do_lea(self, to, source):
        self.write(to, self.address(source))

    def do_cmove(self, to, source):
        self.write(to, self.builder.choose(self.flag("ZF"), self.number(to), self.number(source)))

    def do_cmovne(self, to, source):
        self.write(to, self.builder.choose(self.flag("ZF"), self.number(source), self.number(to)))

    def push(self, content):
        self.set_register("rsp", self.registers["rsp"] + -8)
        self.store(self.registers["rsp"], content)

    def pop(self):
        content = self.load(self.registers["rsp"])
        self.set_register("rsp", self.registers["rsp"] + 8)
        return content

    def do_push(self, source):
        self.push(self.read(source))

    def do_pop(self, to):
        self.set_register(self.general(to), self.pop())

    # Sums

    def sum_into(self, to, source, carry):
        """Returns the word that is written, and the carry out."""
        total = self.builder.add(self.builder.add(self.number(to), self.number(source)), carry)
        word, carry = self.split(total)
        self.write(to, word)
        return word, carry

    def subtract(self, to, source, borrow):
        build = self.builder
        if self.name_of(to) in GENERAL and self.name_of(to) == self.name_of(source):
            difference = self.word(0)  # The register need not be defined.
        else:
            difference = build.sub(self.number(to), self.number(source))
        word, above = self.split(build.sub(difference, borrow))
        self.write(to, word)
        self.flags = {"ZF": word, "CF": build.sub(self.word(0), above)}

    def moves_pointer(self, to, source, sign):
        start = self.read(to)
        if not isinstance(start, Pointer):
            return False
        offset = self.builder.known(self.number(source))
        if offset is None:
            raise UnprovedError("an address depends on data")
        self.write(to, start + sign * (offset - (offset >> 63 << 64)))
        self.flags = {}
        return True

    def do_add(self, to, source):
        if not self.moves_pointer(to, source, 1):
            word, carry = self.sum_into(to, source, self.word(0))
            self.flags = {"ZF": word, "CF": carry}

    def do_adc(self, to, source):
        word, carry = self.sum_into(to, source, self.flag("CF"))
        self.flags = {"ZF": word, "CF": carry}

    def do_adcx(self, to, source):
        self.flags["CF"] = self.sum_into(to, source, self.flag("CF"))[1]

    def do_adox(self, to, source):
        self.flags["OF"] = self.sum_into(to, source, self.flag("OF"))[1]

    def do_sub(self, to, source):
        if not self.moves_pointer(to, source, -1):
            self.subtract(to, source, self.word(0))

    def do_sbb(self, to, source):
        self.subtract(to, source, self.flag("CF"))

    # Products

    def do_mulx(self, upper, lower, source):
        factor = self.data(self.registers.get("rdx"))
        low, high = self.split(self.builder.mul(factor, self.number(source)))
        self.write(lower, low)
        self.write(upper, high)

    def do_imul(self, to, source):
        self.write(to, self.split(self.builder.mul(self.number(to), self.number(source)))[0])
        self.flags = {}

    # Bits

    def set_logical_flags(self, word):
        self.flags = {"ZF": word, "CF": self.word(0), "OF": self.word(0)}

    def do_xor(self, to, source):
        """Only to clear a register. Writing the lower half of one clears the upper."""
        name = self.name_of(to)
        if name is None or name != self.name_of(source):
            raise UnprovedError("the checker does not know this form")
        self.set_register("rax" if name == "eax" else self.general(to), self.word(0))
        self.set_logical_flags(self.word(0))

    def do_test(self, first, second):
        if first.type == X86_OP_MEM and first.size == 1:
            mask = self.word(self.immediate(second, 0, 255))
            word = self.builder.bit_and(self.data(self.load(self.address(first))), mask)
        else:
            word = self.builder.bit_and(self.number(first), self.number(second))
        self.set_logical_flags(word)

    def do_not(self, to):
        self.write(to, self.builder.sub(self.word(WORD_MASK), self.number(to)))

    def do_shr(self, to, count):
        self.write(to, self.builder.shr(self.number(to), self.immediate(count, 1, 63)))
        self.flags = {}

    def do_shrd(self, to, source, count):
        bits = self.immediate(count, 1, 63)
        self.write(to, self.funnel(self.number(source), self.number(to), bits))
        self.flags = {}

    # Control

    def target(self, operand):
        return Pointer("image", self.immediate(operand, 0, WORD_MASK))

    def do_call(self, operand):
        self.push(self.next)
        self.next = self.target(operand)

    def do_ret(self):
        self.next = self.pop()

    def do_dec(self, to):
        """Only of a public count."""
        count = self.pointer(self.read(to)) + -1
        self.write(to, count)
        self.flags = {"ZF": count}

    def do_jne(self, operand):
        """The proof of a loop decides its one branch, by putting a constant into ZF."""
        flag = self.builder.known(self.flag("ZF"))
        if flag is None:
            raise UnprovedError("a branch depends on data")
        if flag:
            self.next = self.target(operand)
