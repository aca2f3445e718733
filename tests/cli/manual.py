"""Finds the examples in a manual page, and runs them."""

import os
import re
import subprocess

from cli.harness import environment


def examples(page):
    """Each is a command, and the lines of output that are shown after it."""
    found = []
    for block in re.findall(
        r"^\.Bd -literal\n(\$ .*?)^\.Ed", page.read_text(), re.MULTILINE | re.DOTALL
    ):
        for line in (
            block.replace("\\(ga", "`").replace("\\&", "").replace("\\e", "\\").splitlines()
        ):
            if line.startswith("$ "):
                found.append([line[2:], []])
            elif line.startswith("> ") or found[-1][0].endswith("\\"):
                found[-1][0] += "\n" + line.removeprefix("> ")
            else:
                found[-1][1].append(line)
    return found


def run_in_one_shell(commands, **variables):
    """The exit code, the standard output and the standard error of each."""
    script = "".join(f'{command}\necho "@@$?@@"; echo @@@ >&2\n' for command in commands)
    result = subprocess.run(
        ["bash", "-o", "pipefail", "-c", script],
        stdin=subprocess.DEVNULL,
        env=environment(HOME=os.getcwd(), **variables),
        capture_output=True,
        start_new_session=True,
    )
    pieces = re.split(r"@@(\d+)@@\n", result.stdout.decode())
    messages = result.stderr.decode().split("@@@\n")[:-1]
    return list(zip(map(int, pieces[1::2]), pieces[:-1:2], messages, strict=True))
