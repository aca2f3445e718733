"""Proves the kernels and the formulas, and checks the checker.

usage: python -m prove [CURVE]...
With no curve it takes the default one, or all of them if CPABE_EXHAUSTIVE is set.
"""

import os
import sys
from random import Random

from prove import UnprovedError
from prove.assembly import assemble
from prove.checks import CheckerError, instructions, intrinsics, miniatures, mutants, planted
from prove.curves import shipped_curves
from prove.formulas import check_formulas
from prove.prover import prove
from prove.templates import BACKENDS, Templates, unproved_sources


def prove_kernels(kernels):
    """Takes an Assembly or Templates."""
    failures, calls, cases = [], 0, 0
    for kernel in kernels.kernels:
        place = kernel
        try:
            for call in kernels.calls(kernel):
                place = f"{kernel} with {call}" if call.aliasing else kernel
                cases += sum(map(prove, kernels.claims(kernel, call)))
                calls += 1
        except UnprovedError as error:
            failures.append(f"\n  {place}: {error}")
    if failures or not cases:
        raise UnprovedError("".join(failures) or "there are no kernels")
    return f"proved {len(kernels.kernels)} kernels, with {calls} aliasings and {cases} cases"


def check_sources():
    if unproved := unproved_sources():
        raise UnprovedError(f"nothing proves {', '.join(sorted(map(str, unproved)))}")
    return "every source file in asm/ and neon/ belongs to a backend that has a proof"


class Run:
    def __init__(self):
        self.failures = 0

    def step(self, title, function, *arguments, seeded=False):
        """Returns whether it passed. The title is the seed, so each step can be repeated alone."""
        before = sum(os.times()[:4])
        try:
            outcome, passed = function(*arguments, *[Random(title)] * seeded), True
        except (UnprovedError, CheckerError) as error:
            outcome, passed = f"FAILED: {error}", False
        print(f"{title}: {outcome} ({sum(os.times()[:4]) - before:.1f} s)", flush=True)
        self.failures += not passed
        return passed

    def curve(self, curve, plant_faults):
        for processor in ["x86_64", "aarch64"] if curve.has_all_kernels else ["x86_64"]:
            title, assembly = f"{curve.name}, {processor} bytes", assemble(curve, processor)
            if not self.step(title, prove_kernels, assembly):
                continue
            self.step(title, instructions.check_instructions, assembly, seeded=True)
            self.step(title, mutants.check_byte_mutants, assembly, seeded=True)
            if plant_faults:
                self.step(title, planted.check_planted_in_assembly, assembly)
        for backend in BACKENDS if curve.has_all_kernels else []:
            title, templates = f"{curve.name}, {backend.name} source", Templates(curve, backend)
            if self.step(title, prove_kernels, templates):
                self.step(title, mutants.check_template_mutants, templates, seeded=True)
        if plant_faults:
            self.step(f"{curve.name}, sources", planted.check_planted_in_templates, curve)
        self.step(f"{curve.name}, formulas", check_formulas, curve)


def main(names):
    curves = {curve.name: curve for curve in shipped_curves()}
    default = next(iter(curves))
    names = [name.replace("-", "_") for name in names]
    if not set(names) <= curves.keys():
        sys.exit(f"{__doc__}The curves are {', '.join(curves)}.")
    run = Run()
    run.step("backends", check_sources)
    for name in names or (curves if os.environ.get("CPABE_EXHAUSTIVE") else [default]):
        run.curve(curves[name], plant_faults=name == default)
        prove.cache_clear()
    for unit in intrinsics.UNITS:
        run.step(f"stand-ins, {unit}", intrinsics.check_intrinsics, unit, seeded=True)
    run.step("prover, small fields", miniatures.check_small_fields, seeded=True)
    run.step("prover, random programs", miniatures.check_random_programs, seeded=True)
    sys.exit(f"prove: {run.failures} of the steps failed" if run.failures else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
