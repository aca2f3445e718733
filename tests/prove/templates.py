"""Turns the kernels that are C++ templates into claims, by running them on symbolic vectors.

This proves the source, and not what a compiler makes of it. Where a template calls the assembly of
AArch64, that routine's own program is put in place of the call.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from prove import UnprovedError, statements
from prove.assembly import LOOP, PROCESSORS, assemble
from prove.claims import Call
from prove.curves import ROOT, Curve, compile_program, derived, run
from prove.traces import SYMBOLIC, parse, printed_programs, symbolic_arguments

DOT = "fp2_dot"
SQUARINGS = (1, 2, 3)


@dataclass(frozen=True)
class Backend:
    name: str
    source: str
    table: str
    flags: tuple[str, ...] = ()

    @property
    def lanes(self):
        return 8 if self.table.endswith("_lanes") else 1

    @property
    def calls_assembly(self):
        return "-DCPABE_HAS_AARCH64" in self.flags


AVX512, AARCH64 = ("-D__AVX512F__",), ("-DCPABE_HAS_AARCH64",)
ARMV7 = ("-DCPABE_HAS_DIGITS", "-U__SIZEOF_INT128__")  # The second gives limbs of 32 bits.
BACKENDS = [
    Backend("avx512-ifma", "asm/x86_64/lanes_ifma.cpp", "ifma_lanes", AVX512),
    Backend("avx512", "asm/x86_64/lanes_avx512.cpp", "avx512_lanes", AVX512),
    Backend("avx2", "asm/x86_64/lanes_avx2.cpp", "avx2_lanes"),
    Backend("aarch64", "asm/aarch64/table.cpp", "assembly_kernels", AARCH64),
    Backend("neon-aarch64", "neon/two_way.cpp", "neon_kernels", AARCH64),
    Backend("neon-armv7", "neon/digits.cpp", "neon_kernels", ARMV7),
]


def unproved_sources():
    """The files of asm/ and neon/ that can be compiled, but that no proof reads."""
    paths = (path for folder in ("asm", "neon") for path in (ROOT / folder).rglob("*"))
    found = {path for path in paths if path.suffix in (".c", ".cpp", ".s", ".S")}
    read = [backend.source for backend in BACKENDS] + [f"asm/{x}/kernels.S" for x in PROCESSORS]
    only_lists_the_assembly = "asm/x86_64/table.cpp"
    return found - {ROOT / each for each in [*read, only_lists_the_assembly]}


@dataclass(frozen=True)
class Templates:
    curve: Curve
    backend: Backend
    overrides: Path | None = None  # A directory whose files take the place of the product's.

    @cached_property
    def tracer(self):
        directory = derived(self.curve)
        program = (self.overrides or directory) / self.backend.name
        places = (program.parent / self.backend.source, ROOT / self.backend.source)
        source = next(path for path in places if path.exists())
        compile_program(
            *("-I", program.parent),
            *symbolic_arguments(),
            *self.backend.flags,
            *(f"-DCURVE={self.curve.name}", f"-DTABLE={self.backend.table}"),
            *("-ftrivial-auto-var-init=pattern", "-fno-strict-aliasing", "-Wno-attributes"),
            *("-I", directory, "-include", source),
            *(SYMBOLIC / "trace.cpp", "-o", program),
        )
        return program

    @cached_property
    def statements(self):
        curve = self.curve
        if self.backend.lanes > 1:
            return statements.lane_statements(curve.p, curve.vectors, curve.words)
        if self.backend.calls_assembly:
            return statements.table_statements(curve.p, 64, curve.words)
        return statements.digit_statements(curve.p, curve.digit_bits, curve.digit_count)

    @cached_property
    def kernels(self):
        names = run(self.tracer, text="list\n").split()
        dots = [f"{DOT}/{terms}" for terms in range(1, statements.MOST_DOT_TERMS + 1)]
        return [each for name in names for each in (dots if name == DOT else [name])]

    def calls(self, kernel):
        statement = self.statements.get("square" if kernel == LOOP else kernel)
        if statement is None:
            raise UnprovedError("the kernel has no statement")
        return [Call(statement, aliasing) for aliasing in statement.aliasings()]

    def claims(self, kernel, call):
        if kernel == LOOP:
            step, *end = ["square_loosely", "reduce_once"] if self.backend.lanes > 1 else ["square"]
            for times in SQUARINGS:
                parts = "+".join([step] * times + end)
                if self.trace(LOOP, call, [times]) != self.trace(parts, call):
                    raise UnprovedError(f"with a count of {times}, this is not {parts}")
            return self.claims(step, Call(self.statements[step], call.aliasing))
        lanes = self.backend.lanes
        if kernel.startswith(DOT):
            traced, names = self.trace_dot(call)
        else:
            traced = self.trace(kernel, call)
            digits = [name for i in range(len(call.numbers)) for name in call.digit_names(i)]
            names = [
                {place * lanes + lane: name for place, name in enumerate(digits)}
                for lane in range(lanes)
            ]
        distinct = {}
        for (places, text), own in zip(traced, names, strict=True):
            if not own.keys() >= set(places):
                raise UnprovedError("a lane depends on a digit that is not of its operands")
            distinct[text, tuple(own[place] for place in places)] = None
        programs = (parse(text, inputs, self.run_assembly) for text, inputs in distinct)
        return [claim for builder, outputs in programs for claim in call.claims(builder, outputs)]

    def trace(self, kernel, call, arguments=(), operands=None):
        """For each lane, the places of its inputs and the text of its program."""
        operands = [call.statement.result, *(operands or call.statement.operands)]
        sizes = [each.digits * self.backend.lanes for each in operands]
        words = ["trace", kernel, *sizes, "/", *call.aliasing, "/", *arguments]
        request = "\n".join([*self.declarations(), " ".join(map(str, words))])
        return printed_programs(run(self.tracer, text=request))

    def trace_dot(self, call):
        """Every factor of a lane's sum comes from a different lane of the operands.

        Sums with equal factors are special cases of that. Over the sums of all lengths, each lane
        takes from each of the sixteen in both pools.
        """
        factors, size = len(call.numbers), call.statement.result.digits
        terms = statements.dot_terms(factors // 2)
        choices, names = [0] * factors, [{} for _ in range(8)]
        for lane, own in enumerate(names):
            for factor in range(factors):
                term = terms[factor // 2]
                if factor % 2 == 0:
                    source = (lane + term) % 16
                    start = source // 8 * size
                else:
                    source = (3 * lane + 5 * term) % 8 + 8 * statements.has_xi(term)
                    start = 2 * size
                choices[factor] |= source << 8 * lane
                for place, name in enumerate(call.digit_names(factor), start):
                    own[8 * place + source % 8] = name
        return self.trace(DOT, call, choices, [call.statement.result] * 3), names

    def declarations(self):
        if not self.backend.calls_assembly:
            return
        assembly = assemble(self.curve, "aarch64")
        for kernel in assembly.kernels:
            statement = assembly.statement(kernel)
            sizes = (str(each.digits) for each in [statement.result, *statement.operands])
            yield f"declare arm_{kernel} {' '.join(sizes)}"

    def run_assembly(self, builder, kernel, words, aliasing_bits):
        assembly = assemble(self.curve, "aarch64")
        words = iter([builder.within(word, 0, (1 << 64) - 1) for word in words])
        sizes = [each.digits for each in assembly.statement(kernel).operands]
        operands = [[next(words) for _ in range(size)] for size in sizes]
        aliasing = [i for i in range(len(operands)) if aliasing_bits >> i & 1]
        machine = assembly.enter(kernel, builder, operands, aliasing)
        machine.run()
        return machine.result()
