"""Builds C++ over the symbolic vectors of symbolic/, and reads the programs that it prints."""

import re
from functools import cache

from prove.curves import BUILD, HERE, ROOT, compile_program
from prove.program import Builder

SYMBOLIC = HERE / "symbolic"


@cache
def symbolic_arguments():
    """The compiler's arguments. They put in a copy of x86-64's Unit whose vector is symbolic."""
    unit = "asm/x86_64/vector_unit.hpp"
    text = re.sub(
        r"std::uint64_t __attribute__\(\(vector_size\((\d+)\)\)\)",
        r"symbolic::Vector<std::uint64_t, \1 / 8>",
        (ROOT / unit).read_text().replace('asm("" : "+v"(value));', ""),
    )
    (BUILD / unit).parent.mkdir(parents=True, exist_ok=True)
    (BUILD / unit).write_text(text)
    compile_program("-O2", "-c", SYMBOLIC / "graph.cpp", "-o", BUILD / "graph.o")
    return "-I", BUILD, "-I", SYMBOLIC, BUILD / "graph.o"


def printed_programs(output):
    """For each program, the places of its inputs and its text."""
    lines = output.splitlines()
    pairs = zip(lines[::2], lines[1::2], strict=True)
    return [([int(word) for word in places.split()], text) for places, text in pairs]


def parse(text, input_names, run_assembly=None):
    """Returns a builder that holds the program, and its outputs."""
    builder, values, outputs = Builder(), [()], []
    for line in text.split(";")[:-1]:
        operation, x, y, detail = line.split()
        x, y, detail = values[int(x)], values[int(y)], int(detail)
        match operation:
            case "add" | "sub" | "mul" | "bit_and" | "bit_or" | "bit_xor":
                value = getattr(builder, operation)(x, y)
            case "shl" | "shr" | "low" | "signed_low":
                value = getattr(builder, operation)(x, detail)
            case "fits":
                value = builder.within(x, 0, (1 << detail) - 1)
            case "signed_fits":
                value = builder.within(x, -1 << detail - 1, (1 << detail - 1) - 1)
            case "constant":
                value = builder.constant(detail)
            case "input":
                value = builder.input(input_names[detail])
            case "append":
                value = (*x, y)
            case "item":
                value = x[detail]
            case "output":
                outputs.append(value := x)
            case _:
                value = run_assembly(builder, operation.removeprefix("arm_"), x, detail)
        values.append(value)
    return builder, outputs
