"""Turns the assembled kernels of a curve into claims."""

from dataclasses import dataclass
from functools import cache

from prove import UnprovedError, statements
from prove.aarch64 import AArch64
from prove.claims import Call
from prove.curves import ROOT, Curve, derived, run
from prove.image import Image
from prove.machine import Pointer
from prove.program import Builder
from prove.x86_64 import X86

LOOP = "square_repeatedly"
PROCESSORS = {"x86_64": (X86, "adx"), "aarch64": (AArch64, "arm")}


@dataclass(frozen=True)
class Assembly:
    curve: Curve
    processor: str
    machine: type
    image: Image

    @property
    def kernels(self):
        """The address of everything that the object exports."""
        prefix = f"cpabe_{self.curve.name}_{PROCESSORS[self.processor][1]}_"
        return {name.removeprefix(prefix): at for name, at in self.image.exported.items()}

    def statement(self, kernel):
        p, words = self.curve.p, self.curve.words
        if self.processor == "aarch64":
            table = statements.aarch64_statements(p, words)
        else:
            table = statements.table_statements(p, 64, words)
            table[LOOP] = statements.squaring_loop_statements(p, words)["step"]
        if kernel not in table:
            raise UnprovedError("the kernel has no statement")
        return table[kernel]

    def calls(self, kernel):
        statement = self.statement(kernel)
        return [Call(statement, aliasing) for aliasing in statement.aliasings()]

    def enter(self, kernel, builder, operands, aliasing):
        machine = self.machine(builder, self.image)
        result_words = self.statement(kernel).result.digits
        machine.enter(self.kernels[kernel], operands, aliasing, result_words)
        return machine

    def trace(self, kernel, call):
        """Runs a call on symbols. Returns the machine, and the claims that are left to prove."""
        builder = Builder()
        machine = self.enter(kernel, builder, call.symbolic_operands(builder), call.aliasing)
        if kernel == LOOP:
            return machine, self.trace_loop(machine, call)
        machine.run()
        return machine, call.claims(builder, machine.result())

    def claims(self, kernel, call):
        return self.trace(kernel, call)[1]

    def trace_loop(self, machine, first_call):
        """An induction over the number of squarings, which is public.

        At the branch, all data is forgotten but that the result is below 2p. One more turn must
        lead from that state to the same one, with the count lower by one.
        """
        builder = machine.builder
        parts = statements.squaring_loop_statements(self.curve.p, self.curve.words)
        step, end = Call(parts["step"], (0,)), Call(parts["end"], (0,))
        machine.registers[machine.ARGUMENTS[2]] = Pointer("count")

        def finish_turn(call):
            machine.run(stop_at="jne")
            if machine.flags.get("ZF") != Pointer("count", -1):
                raise UnprovedError("the branch does not test the count less one")
            state = machine.next, without_data(machine.registers), without_data(machine.memory)
            return call.claims(builder, machine.result()), state

        def resume(state, again):
            machine.next, registers, memory = state
            machine.registers, machine.memory = recounted(registers), recounted(memory)
            for i, word in enumerate(step.symbolic_operands(builder)[0]):
                machine.memory[Pointer("out", 8 * i)] = word
            machine.flags = {"ZF": builder.constant(int(again))}
            machine.step()

        first_claims, state = finish_turn(first_call)
        resume(state, again=True)
        later_claims, later_state = finish_turn(step)
        if later_state != state:
            raise UnprovedError("a turn of the loop does not restore its state")
        resume(state, again=False)
        machine.run()
        return first_claims + later_claims + end.claims(builder, machine.result())


def without_data(places):
    return {at: held for at, held in places.items() if not isinstance(held, int | None)}


def recounted(places):
    """Measures the count from what is left of it after a turn."""
    return {
        at: held + 1 if isinstance(held, Pointer) and held.base == "count" else held
        for at, held in places.items()
    }


def link(processor, source, linked):
    """Assembles a file, and links it alone to settle its addresses."""
    compiler = f"{processor}-linux-gnu-gcc"
    run(compiler, "-c", "-I", ROOT / "asm" / processor, source, "-o", linked.with_suffix(".o"))
    run(compiler, "-nostdlib", "-static", "-Wl,-e,0", linked.with_suffix(".o"), "-o", linked)
    return Image.read(linked)


@cache
def assemble(curve, processor):
    directory = derived(curve)
    image = link(processor, directory / f"{curve.name}_kernels.S", directory / f"{processor}.elf")
    return Assembly(curve, processor, PROCESSORS[processor][0], image)
