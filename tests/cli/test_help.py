"""--help fits one screen, and --help-all has the rest."""

import re

import pytest

from cli.harness import cpabe
from cli.surface.record import PROGRAMS
from machines import PAPERS_CURVES


def shown(*words, program="cpabe"):
    return cpabe(*words, program=program).stdout.decode()


def commands_in(text):
    return re.findall(r"^  ([a-z-]+)  ", text, re.MULTILINE)


def options_in(text):
    return set(re.findall(r"^  (?:-\w,|   ) (--[a-z-]+)", text, re.MULTILINE))


COMMANDS = [[name] for name in commands_in(shown("--help-all"))]
COMMANDS += [["vault", name] for name in commands_in(shown("vault", "--help"))]
EVERY_HELP = [["cpabe", *words] for words in [[], *COMMANDS]] + [[name] for name in PROGRAMS]


@pytest.mark.parametrize("words", EVERY_HELP, ids=" ".join)
def test_the_help_fits_one_screen(words):
    short, whole = (shown(*words[1:], flag, program=words[0]) for flag in ["--help", "--help-all"])
    assert len(short.splitlines()) <= 24
    assert max(map(len, (short + whole).splitlines())) <= 80
    assert options_in(short) <= options_in(whole)
    assert short == whole or "--help-all" in short
    assert not any(name in short for name in [*PAPERS_CURVES, "bsw", "bb1", "fabeo"])


def test_four_commands_come_first_and_the_rest_are_named():
    short, whole = shown("--help"), shown("--help-all")
    assert commands_in(short) == commands_in(whole)[:4] == ["setup", "keygen", "encrypt", "decrypt"]
    assert len(commands_in(whole)) > 20 and set(commands_in(whole)) <= set(
        re.split("[ ,\n]", short)
    )
    assert "cpabe-tutorial(7)" in short


def test_the_whole_help_groups_commands_by_who_uses_them():
    groups = dict(re.findall(r"^(For .*):\n((?:  .*\n)+)", shown("--help-all"), re.MULTILINE))
    assert "  rewrap  " in groups["For everyone who encrypts or decrypts"]
    assert "  revoke  " in groups["For the administrator who issues keys"]


def test_the_help_may_be_asked_for_before_the_command():
    assert shown("help", "keygen") == shown("keygen", "-h") != shown("keygen", "--help-all")
    assert shown("--help-all", "vault", "put") == shown("vault", "put", "--help-all")
    assert "--curve" in options_in(shown("setup", "--help-all")) - options_in(shown("setup", "-h"))
