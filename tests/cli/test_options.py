"""Arguments reach a command as they were typed, whichever version of CLI11 it is built with."""

import os
from pathlib import Path

import pytest

from cli.harness import decrypt, encrypt, inspect, write


@pytest.mark.parametrize("name", ["[[1122]]", "[[aa,,bb]]", "[a,b]", "[]", "a]", "a=", "{}", "%%"])
def test_a_value_is_never_read_as_a_list(name):
    for arguments in ([f"--output={name}"], ["--output", name], [f"-o{name}"], [f"-fo{name}"]):
        encrypt("staff", *arguments, stdin=b"plan")
        for operand in ([name], ["--", name]):
            assert decrypt("-c", *operand).stdout == b"plan"
        os.remove(name)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["-o"], "--output needs a value"),
        (["-fo", "--", "file"], "--output needs a value"),
        (["--output"], "--output needs a value"),
        (["-o", "a", "-o", "b"], "--output is given more than once"),
        (["--force=false"], "--force takes no value"),
        (["--force=[[11]]"], "--force takes no value"),
        (["--forc"], "did you mean --force?"),
    ],
)
def test_a_mistake_names_its_option(arguments, says):
    encrypt("staff", *arguments, expect=2, says=says)


def test_only_the_first_double_dash_ends_the_options():
    for name in ("--", "-f"):
        write(name, "plan")
    encrypt("staff", "--", "--", "-f")
    assert Path("--.cpabe").exists() and inspect("./-f.cpabe")["plaintext_bytes"] == 4
