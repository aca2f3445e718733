"""Records what scripts can see of a program: its options, exit codes and JSON.

From tests/, with CPABE_PROGRAM set to a build of a release:
    python3 -m cli.surface.record cli/surface/releases/VERSION.json
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from cli.harness import cpabe, environment

SCRIPT = Path(__file__).parent / "script.sh"
PROGRAMS = ["cpabe-setup", "cpabe-keygen", "cpabe-enc", "cpabe-dec", "age-plugin-cpabe"]


def options_of(command):
    """Such as "-o, --output =", where the sign stands for a value."""
    program, *words = command.split()
    listed = cpabe(*words, "--help", program=program).stdout.decode()
    found = re.findall(r"^ {2,6}((?:-\w, )?--[a-z-]+)(\[=| (?=\S))?", listed, re.MULTILINE)
    return [names + {"": "", " ": " =", "[=": " [=]"}[value] for names, value in found]


def fields_of(value, path=""):
    """Each path in a JSON value, and what stands there."""
    if not isinstance(value, dict | list):
        return {path: value}
    fields = {path: f"<{len(value)} items>"} if isinstance(value, list) else {}
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
        fields |= fields_of(inner, f"{path}/{name}")
    return fields


def run(line, directory, days=0):
    result = subprocess.run(
        ["sh", "-c", line],
        cwd=directory,
        env=environment({"days": days} if days else None),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,
    )
    printed = list(map(json.loads, result.stdout.splitlines())) if "--json" in line else None
    if printed and line.startswith("cpabe speed"):  # which techniques there are depends on the CPU
        return result.returncode, {path: kind_of(v) for path, v in fields_of(printed[0]).items()}
    return result.returncode, {} if printed is None else fields_of(printed)


def kind_of(value):
    number = isinstance(value, int | float) and not isinstance(value, bool)
    return "<number>" if number else f"<{type(value).__name__}>"


def record():
    """A value that differs between two runs on different days is recorded by its type."""
    commands = re.findall(r"^  ([a-z-]+)  ", cpabe("--help").stdout.decode(), re.MULTILINE)
    options = {name: options_of(name) for name in [f"cpabe {c}" for c in commands] + PROGRAMS}
    steps = []
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        for line in SCRIPT.read_text().splitlines():
            if not line.startswith("#"):
                (code, fields), (_, again) = run(line, first), run(line, second, days=1)
                kept = {path: v if again[path] == v else kind_of(v) for path, v in fields.items()}
                steps.append([line, code, kept])
    return {"options": options, "steps": steps}


if __name__ == "__main__":
    surface = record()
    options = ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in surface["options"].items())
    steps = ",\n".join(map(json.dumps, surface["steps"]))
    Path(sys.argv[1]).write_text(f'{{"options": {{\n{options}\n}}, "steps": [\n{steps}\n]}}\n')
