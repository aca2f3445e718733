"""What the tests of the ledger and of renewal share. Days are counted from today."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from cli.harness import cpabe, inspect, keygen, objects, opens

LEDGER = Path("corp/ledger.jsonl")
PUBLIC = "corp/public.json"


def machine(name=None):
    """The variables of one with a memory of its own. Without a name, it is a new one."""
    home = os.environ["HOME"]
    return {"XDG_STATE_HOME": f"{home}/{name}" if name else tempfile.mkdtemp(dir=home)}


def on(days, command, *arguments, authority="corp", **options):
    """A copy of the authority is on another machine."""
    options.setdefault("env", {} if authority == "corp" else machine(authority))
    return cpabe(command, "-a", authority, *arguments, faults={"days": days}, **options)


def create(*names, lifetime=60):
    """The authority `corp`, whose people have the attribute `staff` and serials from 1."""
    cpabe("setup", "corp", *(["--lifetime", str(lifetime)] if lifetime else []))
    for name in names:
        keygen(name, "staff", authority="corp")


def renew(days, *arguments, **options):
    """Into a new folder. Returns the names of the files."""
    folder = Path(f"day{days}")
    shutil.rmtree(folder, ignore_errors=True)
    on(days, "renew", "-o", folder, "--plain", *arguments, **options)
    return sorted(path.name for path in folder.glob("*"))


def listing(days=0, *arguments, authority="corp"):
    keys = objects("list", "-a", authority, *arguments, faults={"days": days})
    return {int(key["serial"]): key for key in keys}


def having(field, days=0, *arguments):
    return [serial for serial, key in listing(days, *arguments).items() if key[field]]


def listed_and_retired(path=PUBLIC):
    facts = inspect(path)
    return [
        [n for low, high in facts[name] for n in range(int(low), int(high) + 1)]
        for name in ["revoked", "retired"]
    ]


def file_of(days, public=PUBLIC, name="file"):
    """By a writer who knows only that public key."""
    Path(f"{name}.cpabe").unlink(missing_ok=True)
    arguments = ["-P", public, "-p", "staff", "-o", f"{name}.cpabe"]
    cpabe("encrypt", *arguments, stdin=b"secret", faults={"days": days}, env=machine())
    return Path(f"{name}.cpabe")


def admitted(days, *keys, public=PUBLIC):
    """Which of them open a file that is made on that day."""
    path = file_of(days, public)
    return [key for key in keys if opens(key, path)]


def lines(path=LEDGER):
    return Path(path).read_text().splitlines(True)


def set_lines(new, path=LEDGER):
    Path(path).write_text("".join(new))


def line_with(text):
    """Its index."""
    (index,) = [i for i, line in enumerate(lines()) if text in line]
    return index


def add_line(**fields):
    set_lines([*lines(), json.dumps(fields) + "\n"])


def join(other):
    set_lines(lines() + lines(f"{other}/ledger.jsonl"))


def replace_directory(path, source):
    shutil.rmtree(path)
    shutil.copytree(source, path)
