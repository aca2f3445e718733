"""A source called study, and its vault, called shared."""

import os
import shutil
import stat
from pathlib import Path

from cli.harness import MASTER, PUBLIC, cpabe, objects, write


def rules(*lines, source="study"):
    """Each is a pattern, and its policy or None for a rule that skips."""
    text = f'public_key = "{os.path.abspath(PUBLIC)}"\n'
    for pattern, policy in lines:
        own = f'policy = "{policy}"\noptional = true' if policy else "skip = true"
        text += f'[[rule]]\npath = "{pattern}"\n{own}\n'
    write(f"{source}/.cpabe.toml", text)


def study():
    rules(("/legal/", "staff and dept = legal"), ("*", "staff"))
    write("study/legal/merger.txt", "The merger is on.")
    write("study/readme.txt", "Welcome.")
    write("study/visits/march.csv", "id,day\n1,3\n")


def put(*arguments, vault="shared", **options):
    return cpabe("vault", "put", "study", vault, *arguments, **options)


def read(action, *arguments, key="ana.key", vault="shared", **options):
    return cpabe("vault", action, vault, "-k", key, *arguments, **options)


def listed(key="ana.key", *arguments, vault="shared", **options):
    """The paths of all but the directories."""
    entries = objects("vault", "ls", vault, "-k", key, *arguments, **options)
    return [entry["path"] for entry in entries if entry.get("type") in ("file", "link")]


def object_of(path, vault="shared"):
    return Path(vault, read("ls", path, "--objects", key=MASTER, vault=vault).stdout.decode()[:-1])


def stored(folder="", vault="shared"):
    return {str(p.relative_to(vault)) for p in Path(vault, folder).rglob("*") if p.is_file()}


def tree(top, describe=lambda status: None):
    """For each path its contents, a link's target or None, and what `describe` makes of it."""
    found = {}
    for path in Path(top).rglob("*"):
        status = path.lstat()
        data = os.readlink(path) if path.is_symlink() else None
        if stat.S_ISREG(status.st_mode):
            data = path.read_bytes()
        if path.name != ".cpabe.toml":
            found[str(path.relative_to(top))] = data, describe(status)
    return found


def files_in(top):
    return {path: data for path, (data, _) in tree(top).items() if data is not None}


def seen_by(key, vault="shared", **options):
    shutil.rmtree("seen", ignore_errors=True)
    read("get", "-o", "seen", key=key, vault=vault, **options)
    return files_in("seen")
