"""Includes point down the layers, and what belongs to a front end stays in cli/."""

import os
import re
from pathlib import Path

import pytest

from machines import ROOT

# Each layer, and those directly below it. It may use them and all that they may use.
BELOW = {
    "base": [],
    "io": ["base"],
    "policy": ["base"],
    "engine/field": ["base"],
    "engine/curve": ["engine/field"],
    "engine/pairing": ["engine/curve"],
    "asm": ["engine/pairing"],  # kernels that the engine calls through its own declarations
    "neon": ["asm"],
    "abe": ["engine/pairing", "policy"],
    "speed": ["abe"],
    "format": ["abe", "io"],
    "authority": ["format"],
    "ops": ["authority"],
    "cli": ["ops", "speed"],
    "api": ["ops"],
}
# The library's statuses are the command's exit codes, and come from the same table.
SHARED_BY_FRONT_ENDS = [(Path("src/api/errors.cpp"), "cli/ui/hints.hpp")]

ONLY_IN_CLI = {
    "names an option": r'"[^"\n]*(--[a-z]{2}|[ \'(]-[a-zA-Z][ ,;\'")])',
    "names a command": r"\"[^\"\n]*'cpabe ",
    "names a variable": r'"[^"\n]*CPABE_[A-Z]',
    "reads the environment": r"\b(getenv|secure_getenv|environ)\b",
    "reads the clock": r"\b(system_clock|clock_gettime|gettimeofday|time\((nullptr|NULL|0)\))",
    "handles a signal": r"\b(sigaction|signal)\(",
    "prints": r"\b(std::cout|std::cerr|printf|puts|perror)\b",
}

# What makes or replaces protected data, and so must come with the checks of src/ops.
ONLY_IN_OPERATIONS = r"\b(CiphertextWriter|Wrapper|compare_access|KeyMaker|Authority\()"


def layer_of(path):
    path = str(path).removeprefix("src/")
    return next(layer for layer in BELOW if path.startswith(f"{layer}/"))


def usable_from(layer):
    return {layer}.union(*map(usable_from, BELOW[layer]))


def sources(*directories):
    for directory in directories:
        for path in sorted((ROOT / directory).rglob("*")):
            if re.search(r"\.([ch]pp|S|inc)(\.in)?$", path.name):
                yield path.relative_to(ROOT), re.sub(r"(?m)(^|\s)//.*", "", path.read_text())


def includes_pointing_up(path, code):
    included = re.findall(r'#include "([^"@]*/[^"]*)"', code)
    known = [os.path.normpath(path.parent / n) if n.startswith("../") else n for n in included]
    return [name for name in known if layer_of(name) not in usable_from(layer_of(path))]


def test_includes_point_down():
    found = dict(sources("src", "policy", "asm", "neon", "cli"))
    assert {layer_of(path) for path in found} == set(BELOW)
    assert [
        (path, name) for path in found for name in includes_pointing_up(path, found[path])
    ] == SHARED_BY_FRONT_ENDS


def test_an_include_that_points_up_is_noticed():
    code = '#include "io/stream.hpp"\n#include "files/guard.hpp"\n'
    assert includes_pointing_up(Path("src/format/keys/new.cpp"), code) == ["files/guard.hpp"]


@pytest.mark.parametrize("habit", ONLY_IN_CLI)
def test_nothing_below_the_command_line(habit):
    def places(*directories):
        pattern = ONLY_IN_CLI[habit]
        return [str(path) for path, code in sources(*directories) if re.search(pattern, code)]

    # The library is a front end too, and supplies the clock and the choice of backend.
    in_library = habit in ("names a variable", "reads the environment", "reads the clock")
    assert places("src", "policy", "asm", "neon") == ["src/api/call.cpp"] * in_library
    assert habit == "prints" or places("cli")  # so the pattern can match


def test_each_front_end_goes_through_the_operations():
    front_ends = sources("cli", "src/api")
    assert [path for path, code in front_ends if re.search(ONLY_IN_OPERATIONS, code)] == []
    assert [path for path, code in sources("src/ops") if re.search(ONLY_IN_OPERATIONS, code)]


def test_one_function_compares_access():
    calls = [path for path, code in sources("src", "cli") if "is_shown_to_imply(" in code]
    assert calls == [Path("src/format/stanza/access_change.cpp")]
