"""Includes point down the layers, and what belongs to a front end stays in cli/."""

import os
import re
from pathlib import Path

import pytest

from machines import ROOT

# Each layer, and those directly below it. It may use them and all that they may use.
BELOW = {
    "base": ["platform"],  # the platform reports with Error, and base starts threads through it
    "platform": ["base", "io"],
    "io": ["base"],
    "policy": ["base"],
    "engine/field": ["base"],
    "engine/curve": ["engine/field"],
    "engine/pairing": ["engine/curve"],
    "asm": ["engine/pairing"],  # kernels that the engine calls through its own declarations
    "neon": ["asm"],
    "wasm": ["asm"],
    "abe": ["engine/pairing", "policy"],
    "format": ["abe", "io"],
    "core": ["format"],
    "speed": ["core"],
    "files": ["core"],
    "authority": ["files"],
    "roster": ["format"],
    "admin": ["authority", "roster"],
    "cli": ["admin", "speed"],
    "api": ["admin"],
}
# The core, and all below it, may use only these of the platform's headers.
WITHOUT_FILES = {"platform/threads.hpp", "platform/services.hpp"}
# Any other header in angle brackets that has a dot or a slash is taken for an operating system's.
LIBRARIES = (
    r"(sodium|nlohmann|CLI|toml\+\+)/"
    r"|(sodium|zstd|utf8proc|pcre2|emscripten|immintrin|cpuid|arm_neon|stddef|cxxabi)\.h"
)

ONLY_IN_CLI = {
    "names an option": r'"[^"\n]*(--[a-z]{2}|[ \'(]-[a-zA-Z][ ,;\'")])',
    "names a command": r"\"[^\"\n]*'cpabe ",
    "names a variable": r'"[^"\n]*CPABE_[A-Z]',
    "reads the environment": r"\b(getenv|secure_getenv|environ|from_environment|os::variable)\b",
    "reads the clock": r"\b(SystemClock|system_clock|clock_gettime|gettimeofday"
    r"|time\((nullptr|NULL|0)\))",
    "handles a signal": r"\b(sigaction|signal|prepare_process)\(",
    "prints": r"\b(std::cout|std::cerr|printf|puts|perror)\b",
}

# What makes or replaces protected data, and so must come with the checks of the layers below.
ONLY_IN_OPERATIONS = r"\b(CiphertextWriter|Wrapper|compare_access|KeyMaker|Authority\()"


def layer_of(path):
    path = str(path).removeprefix("src/")
    return next(layer for layer in BELOW if path.startswith(f"{layer}/"))


def usable_from(layer):
    found, new = set(), {layer}
    while new:
        found |= new
        new = {lower for one in new for lower in BELOW[one]} - found
    return found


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
    found = dict(sources("src", "policy", "asm", "neon", "wasm", "cli"))
    assert {layer_of(path) for path in found} == set(BELOW)
    assert [(path, n) for path in found for n in includes_pointing_up(path, found[path])] == []


def test_an_include_that_points_up_is_noticed():
    code = '#include "io/stream.hpp"\n#include "files/guard.hpp"\n'
    assert includes_pointing_up(Path("src/format/keys/new.cpp"), code) == ["files/guard.hpp"]


def system_headers(code):
    names = re.findall(r"#include <([^>]*)>", code)
    plain = [name for name in names if name in ("filesystem", "fstream", "csignal")]
    return plain + [n for n in names if re.search("[./]", n) and not re.match(LIBRARIES, n)]


def test_only_the_platform_knows_the_system():
    found = {str(p) for p, code in sources("src", "policy", "cli") if system_headers(code)}
    inside = {path for path in found if path.startswith("src/platform/")}
    # That one stands in for a function of glibc, in the tarball for Linux.
    assert found - inside == {"cli/package/find_object.cpp"}
    assert "src/platform/posix/files.cpp" in inside
    assert [path for path in inside if re.fullmatch(r"src/platform/\w+\.hpp", path)] == []


def test_the_core_knows_no_path():
    def used_by(layers):
        return {
            name
            for path, code in sources("src", "policy", "cli")
            for name in re.findall(r'#include "(platform/[^"]*)"', code)
            if layer_of(path) in layers
        }

    assert used_by(usable_from("core") - {"platform"}) == WITHOUT_FILES
    assert [name for name in used_by(set(BELOW) - {"platform"}) if name.count("/") > 1] == []


@pytest.mark.parametrize("habit", ONLY_IN_CLI)
def test_nothing_below_the_command_line(habit):
    def places(*directories):
        pattern = ONLY_IN_CLI[habit]
        return [
            str(path)
            for path, code in sources(*directories)
            if layer_of(path) != "platform"
            and re.search(pattern, code)
            and (path.name, habit) != ("git.cpp", "names an option")
        ]

    # The library is a front end too, and supplies the clock and the choice of backend.
    in_library = habit in ("names a variable", "reads the environment", "reads the clock")
    assert places("src", "policy", "asm", "neon", "wasm") == ["src/api/call.cpp"] * in_library
    assert habit == "prints" or places("cli")  # so the pattern can match


def test_each_front_end_goes_through_the_operations():
    front_ends = sources("cli", "src/api")
    assert [path for path, code in front_ends if re.search(ONLY_IN_OPERATIONS, code)] == []
    assert [path for path, code in sources("src/core") if re.search(ONLY_IN_OPERATIONS, code)]


def test_one_function_compares_access():
    calls = [path for path, code in sources("src", "cli") if "is_shown_to_imply(" in code]
    assert calls == [Path("src/format/stanza/access_change.cpp")]
