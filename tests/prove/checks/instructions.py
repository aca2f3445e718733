"""Compares the checker's meaning of each instruction in the kernels with the emulator's."""

from copy import copy
from dataclasses import replace

from prove.checks import CheckerError
from prove.checks.emulator import BASES, MEMORY, MEMORY_SIZE, Emulator, packed
from prove.checks.samples import awkward_digit
from prove.machine import RETURN_ADDRESS, Pointer
from prove.program import Builder, Program

STATES = 8  # In one comparison.
FIRST_COMPARISONS = 32  # For the first encoding of each instruction. The others get one.


def is_address(content):
    return isinstance(content, Pointer) or content == RETURN_ADDRESS


def with_fresh_data(machine, emulator, random):
    """A copy of the machine with the same addresses, and a new input in every other place."""
    twin = copy(machine)
    build = twin.builder = Builder()

    def renewed(places, names):
        return {at: places[at] if is_address(places.get(at)) else build.input(at) for at in names}

    twin.registers = renewed(machine.registers, emulator.general)
    twin.memory = renewed(machine.memory, machine.memory)
    twin.flags = renewed({}, emulator.flag_bits)
    if machine.fetch().mnemonic == "jne":
        twin.flags["ZF"] = build.constant(random.randint(0, 1))
    return twin


def concrete_state(machine, emulator, values, count, background):
    def number(content):
        if isinstance(content, Pointer) and content.base == "count":
            return count + content.offset
        return emulator.address(content) if is_address(content) else values[content]

    memory = bytearray(background)
    for pointer, content in machine.memory.items():
        at = BASES[pointer.base] + pointer.offset - MEMORY
        memory[at : at + 8] = packed([number(content)])
    flags = {name: number(content) for name, content in machine.flags.items()}
    if "ZF" in flags:
        flags["ZF"] = int(flags["ZF"] == 0)
    registers = {name: number(content) for name, content in machine.registers.items()}
    return registers | {"pc": number(machine.next)}, flags, memory


def compare_step(machine, emulator, random, step):
    before = with_fresh_data(machine, emulator, random)
    after = copy(before)
    after.registers, after.memory = before.registers.copy(), before.memory.copy()
    after.flags = before.flags.copy()
    step(after)
    program = Program(tuple(before.builder.nodes), ())
    names = [node.detail for node in program.nodes if node.operation == "input"]
    for _ in range(STATES):
        inputs = {name: awkward_digit(random, 64) for name in names}
        inputs |= {name: random.randint(0, 1) for name in emulator.flag_bits}
        values, count = program.values(inputs), random.randint(1, 2)
        registers, flags, memory = concrete_state(
            before, emulator, values, count, bytes(MEMORY_SIZE)
        )
        for name in emulator.general:
            emulator[name] = registers[name]
        emulator["flags"] = sum(bit << emulator.flag_bits[name] for name, bit in flags.items())
        emulator.cpu.mem_write(MEMORY, bytes(memory))
        emulator.cpu.emu_start(registers["pc"], 0, count=1)

        expected = concrete_state(after, emulator, values, count, memory)
        seen = (
            {name: emulator[name] for name in expected[0]},
            {name: emulator["flags"] >> emulator.flag_bits[name] & 1 for name in expected[1]},
            emulator.cpu.mem_read(MEMORY, MEMORY_SIZE),
        )
        if seen != expected:
            instruction = machine.fetch()
            text = f"{instruction.mnemonic} {instruction.op_str}"
            raise CheckerError(f"the emulator disagrees about {text}, from {registers} and {flags}")


def check_instructions(assembly, random):
    """Each encoding is tried where a kernel first uses it, with data in all the other registers."""
    emulator, encodings, mnemonics = Emulator(assembly), set(), set()

    class Compared(assembly.machine):
        def step(self):
            instruction = self.fetch()
            if bytes(instruction.bytes) not in encodings:
                is_new = instruction.mnemonic not in mnemonics
                encodings.add(bytes(instruction.bytes))
                mnemonics.add(instruction.mnemonic)
                for _ in range(FIRST_COMPARISONS if is_new else 1):
                    compare_step(self, emulator, random, assembly.machine.step)
            super().step()

    compared = replace(assembly, machine=Compared)
    for kernel in assembly.kernels:
        compared.trace(kernel, assembly.calls(kernel)[0])
    return f"{len(encodings)} encodings of {len(mnemonics)} instructions agree with the emulator"
