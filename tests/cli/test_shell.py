"""Completions, typed into real shells, and colour."""

import os
import re
import shutil

import pytest

from cli.harness import Terminal, cpabe, need_curve, write
from machines import ROOT

SCRIPTS = ROOT / "cli" / "completions"


def start(shell):
    """At a prompt, with the completions loaded, and a `show` that prints what is in the line."""
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    write("functions/_cpabe", (SCRIPTS / "cpabe.zsh").read_text())
    arguments, setup = {
        "bash": (["--norc"], f"source {SCRIPTS}/cpabe.bash"),
        "zsh": (["-f"], "fpath+=(functions); autoload -U compinit; compinit -uD; bindkey -e"),
        "fish": (
            ["--no-config"],
            f"source {SCRIPTS}/cpabe.fish; set fish_autosuggestion_enabled 0",
        ),
    }[shell]
    terminal = Terminal(*arguments, program=shutil.which(shell), HOME=os.getcwd(), TERM="xterm")
    return terminal.answer("", f"{setup}; printf 'rea%s' dy\n").wait_for("ready")


COMPLETED = {
    "cpabe enc": "cpabe encrypt",
    "cpabe help rew": "cpabe help rewrap",
    "cpabe --vers": "cpabe --version",
    "cpabe decrypt --salv": "cpabe decrypt --salvage",
    "cpabe decrypt -k an": "cpabe decrypt -k ana.key",
    "cpabe decrypt --key=an": "cpabe decrypt --key=ana.key",
    "cpabe decrypt -k ana.key two": "cpabe decrypt -k ana.key two words",
    "cpabe setup --scheme fa": "cpabe setup --scheme fabeo",
    "cpabe setup --curve=bls12-3": "cpabe setup --curve=bls12-381",
    "cpabe keygen -a a": "cpabe keygen -a acme",
    "cpabe renew -o a": "cpabe renew -o acme",
    "cpabe keygen --date-order d": "cpabe keygen --date-order dmy",
    "cpabe keygen an": "cpabe keygen an",
    "cpabe encrypt -p an": "cpabe encrypt -p an",
    "cpabe-enc --keep": "cpabe-enc --keep-input-file",
}


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion(shell):
    need_curve("bn254")
    write("two words", "")
    terminal = start(shell)
    for typed, completed in COMPLETED.items():
        # A tab, and then Ctrl-A, to have the line printed and not run.
        start_of_line = len(terminal.screen)
        terminal.answer("", f"{typed}\t\x01printf '%s ' '<<' \x05 '>>' END; printf 'S%s' TOP\n")
        shown = terminal.wait_for("STOP").screen[start_of_line:].decode()
        assert re.search(r"<< ([^<>']*?)/? >> END", shown)[1] == completed
    assert terminal.answer("", "exit\n").finish() == 0


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("cpabe keygen x > an", "cpabe keygen x > ana.key"),
        ("cpabe keygen x >an", "cpabe keygen x >ana.key"),
        ("cpabe list 2>> an", "cpabe list 2>> ana.key"),
        ("cpabe encrypt -p x < an", "cpabe encrypt -p x < ana.key"),
        ("cpabe < in enc", "cpabe < in encrypt"),
    ],
)
def test_bash_completes_around_a_redirection(typed, completed):
    terminal = start("bash")
    # A tab, and then quotes around the line, to have it printed and not run.
    terminal.answer("", f"{typed}\t\x01printf '(%s)S%s' '\x05' TOP\n")
    assert f"({completed} )STOP" in terminal.wait_for("STOP").screen.decode()
    assert terminal.answer("", "exit\n").finish() == 0


@pytest.mark.parametrize(
    ("variables", "coloured"),
    [
        ({"TERM": "xterm"}, True),
        ({"TERM": "xterm", "NO_COLOR": "1"}, False),
        ({"TERM": "dumb"}, False),
    ],
)
@pytest.mark.parametrize(
    "command", [["decrypt"], ["help", "decrypt"], ["setup", "x", "--curve=bn254"]]
)
def test_colour_is_for_terminals_that_want_it(command, variables, coloured):
    terminal = Terminal(*command, **variables)
    terminal.finish()
    assert (b"\x1b[" in terminal.screen) == coloured
    shutil.rmtree("x", ignore_errors=True)
    piped = cpabe(*command, env=variables, expect=None)
    assert b"\x1b" not in piped.stdout + piped.stderr
