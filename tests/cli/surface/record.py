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
DAYS_AHEAD = [0, 1, 2, 3, 150, 1111]  # the number of rows that a date takes depends on its bits


def options_of(command):
    """Such as "-o, --output =", where the sign stands for a value."""
    program, *words = command.split()
    listed = cpabe(*words, "--help-all", program=program).stdout.decode()
    found = re.findall(r"^ {2,6}((?:-\w, )?--[a-z\d-]+)(\[=| (?=\S))?", listed, re.MULTILINE)
    return [names + {"": "", " ": " =", "[=": " [=]"}[value] for names, value in found]


def commands_under(*words):
    listed = cpabe(*words, "--help-all").stdout.decode()
    names = re.findall(r"^  ([a-z-]+)  ", listed, re.MULTILINE)
    return [" ".join(["cpabe", *words, name]) for name in names]


def fields_of(value, path=""):
    """Each path in a JSON value, and what stands there."""
    if not isinstance(value, dict | list):
        return {path: value}
    fields = {path: f"<{len(value)} items>"} if isinstance(value, list) else {}
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
        fields |= fields_of(inner, f"{path}/{name}")
    return fields


def run(line, directory, days=0):
    own = {"XDG_CONFIG_HOME": f"{directory}/config", "XDG_STATE_HOME": f"{directory}/state"}
    result = subprocess.run(
        ["sh", "-c", line],
        cwd=directory,
        env=environment({"days": days} if days else None, **own),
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
    """A value that differs between runs on different days is recorded by its type."""
    commands = commands_under() + commands_under("vault") + PROGRAMS
    options = {name: options_of(name) for name in commands}
    steps = []
    with tempfile.TemporaryDirectory() as top:
        directories = {days: tempfile.mkdtemp(dir=top) for days in DAYS_AHEAD}
        for line in SCRIPT.read_text().splitlines():
            if line.startswith("#"):
                continue
            (code, fields), *others = (run(line, one, days) for days, one in directories.items())
            kept = {
                path: value if all(again[path] == value for _, again in others) else kind_of(value)
                for path, value in fields.items()
            }
            steps.append([line, code, kept])
    return {"options": options, "steps": steps}


if __name__ == "__main__":
    surface = record()
    options = ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in surface["options"].items())
    steps = ",\n".join(map(json.dumps, surface["steps"]))
    Path(sys.argv[1]).write_text(f'{{"options": {{\n{options}\n}}, "steps": [\n{steps}\n]}}\n')
