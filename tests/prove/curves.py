"""The curves that are shipped, and the files that the build derives for each."""

import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DERIVE = ROOT / "src/engine/pairing/derive"
BUILD = ROOT / "build/prove"


@dataclass(frozen=True)
class Curve:
    name: str
    p: int
    words: int
    digit_bits: int
    digit_count: int
    has_all_kernels: bool

    @property
    def vectors(self):
        """As engine/field/lanes.hpp counts them."""
        return -(-(self.p.bit_length() + 2) // 52)


def run(*command, text=None):
    """Returns what a command prints. Its failure ends the whole run."""
    words = [str(word) for word in command]
    done = subprocess.run(words, input=text, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"prove: this failed with status {done.returncode}: {' '.join(words)}")
    return done.stdout


def shipped_curves():
    """Every declared curve, with the default first."""
    sys.path.append(str(DERIVE))
    from declarations import CURVES
    from generate import digits_for, words_for_modulus

    cmake = (ROOT / "src/engine/engine.cmake").read_text()
    with_all = re.search(r"set\(with_all_kernels ([^)]+)\)", cmake)[1].split()
    moduli = {name: CURVES[name].numbers.p for name in dict.fromkeys([*with_all, *CURVES])}
    return [
        Curve(name, p, words_for_modulus(p), *digits_for(p), name in with_all)
        for name, p in moduli.items()
    ]


@cache
def derived(curve):
    """Runs the build's own generator, and returns the directory of its output."""
    directory, kernels = BUILD / curve.name, "all" if curve.has_all_kernels else "few"
    run(sys.executable, "-B", DERIVE / "generate.py", curve.name, kernels, 16, directory)
    (directory / "built_curves.hpp").write_text(
        f'#pragma once\n#include "{curve.name}_moduli.hpp"\n'
        f"#define CPABE_FOR_EACH_CURVE_WITH_ALL_KERNELS(X) X({curve.name})\n"
    )
    return directory


def compile_program(*arguments):
    """What the program does not use may stay undefined, so none of the product is linked."""
    drop_unused = "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"
    run("g++", "-std=c++20", *drop_unused, *arguments, "-I", ROOT / "src", "-I", ROOT)
