"""Shows that the tower, point and line formulas give each kernel what its statement asks for."""

from dataclasses import replace
from functools import cache

from prove import UnprovedError, statements
from prove.assembly import LOOP
from prove.curves import HERE, compile_program, derived, run
from prove.statements import Statement


@cache
def checker(curve):
    directory = derived(curve)
    (directory / "built_curve_types.hpp").write_text(
        f'#include "engine/pairing/curves/{curve.name}.hpp"\n'
    )
    flags = f"-DCURVE={curve.name}", "-DCPABE_HAS_LANES", "-DCPABE_HAS_NEON", "-Wno-psabi"
    source = HERE / "intervals/formulas.cpp"
    compile_program(*flags, "-I", directory, source, "-o", directory / "formulas")
    return directory / "formulas"


def all_statements(curve):
    """By the names that intervals/bounded.hpp gives them."""
    words = statements.table_statements(curve.p, 64, curve.words)
    lanes = statements.lane_statements(curve.p, curve.vectors, curve.words)
    digits = statements.digit_statements(curve.p, curve.digit_bits, curve.digit_count)
    words["divsteps"] = Statement(words["mul_wide"].result, [words["mul"].result], None, curve.p)
    forms = {"words": words, "lanes": lanes, "digits": digits}
    for table in forms.values():
        table[LOOP] = table["square"]
        table["element"] = Statement(table["add"].result, [], None, curve.p)
    return {f"{form}.{name}": each for form in forms for name, each in forms[form].items()}


def describe(name, statement):
    def counted(items):
        return [len(items), *items]

    def operand(each):
        largest = each.digits_of(each.below - 1)
        lanes = 8 if name.startswith("lanes.") else 1
        return " ".join(map(str, [lanes, each.numbers, *counted(largest)]))

    aliasings = [sum(1 << i for i in aliasing) for aliasing in statement.aliasings()]
    operands = [operand(each) for each in statement.operands]
    words = [name, *counted(aliasings), operand(statement.result), *counted(operands)]
    return " ".join(map(str, words))


def run_formulas(curve, table):
    """Returns the number of formulas, and the number of calls of each kernel."""
    output = run(checker(curve), text="\n".join(describe(*each) for each in table.items()))
    if output.startswith("violation"):
        raise UnprovedError(output.strip())
    counts = {name: int(count) for name, count in map(str.split, output.splitlines())}
    return counts.pop("formulas"), counts


def check_formulas(curve):
    table = all_statements(curve)
    formulas, calls = run_formulas(curve, table)
    used = [name for name, count in calls.items() if count]
    # The check must notice if any one kernel promises a little less, or asks for a little more.
    for name in used:
        result, (first, *others) = table[name].result, table[name].operands
        looser = replace(table[name], result=replace(result, below=result.below + 1))
        stricter = replace(table[name], operands=[replace(first, below=first.below - 1), *others])
        for changed in (looser, stricter):
            try:
                run_formulas(curve, table | {name: changed})
            except UnprovedError:
                continue
            raise UnprovedError(f"a bound of {name} was changed by one, and nothing noticed")
    return (
        f"{formulas} formulas made {sum(calls.values())} calls of {len(used)} kernels; "
        f"{2 * len(used)} changed bounds were all noticed"
    )
