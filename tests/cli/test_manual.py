"""The examples in the manual, the README and the help all run, and say what they claim."""

import os
import random
import re
import subprocess

import pytest

from cli.harness import cpabe, encrypt, environment, write
from machines import ROOT

PAGES = sorted(path.name for path in (ROOT / "man").glob("*.[157]"))
COMMANDS = re.findall(r"^  ([\w-]+)  ", cpabe("--help").stdout.decode(), re.MULTILINE)


def source(page):
    return (ROOT / "man" / page).read_text()


def examples(page):
    """Each is a command, and the lines of output that are shown after it."""
    found = []
    for block in re.findall(
        r"^\.Bd -literal\n(\$ .*?)^\.Ed", source(page), re.MULTILINE | re.DOTALL
    ):
        for line in block.replace("\\(ga", "`").replace("\\e", "\\").splitlines():
            if line.startswith("$ "):
                found.append([line[2:], []])
            elif line.startswith("> ") or found[-1][0].endswith("\\"):
                found[-1][0] += "\n" + line.removeprefix("> ")
            else:
                found[-1][1].append(line)
    return found


def run_in_one_shell(commands):
    """The exit code and the output of each."""
    script = "exec 2>&1\n" + "".join(f'{command}\necho "@@$?@@"\n' for command in commands)
    output = subprocess.run(
        ["bash", "-o", "pipefail", "-c", script],
        stdin=subprocess.DEVNULL,
        env=environment(HOME=os.getcwd()),
        stdout=subprocess.PIPE,
        start_new_session=True,
    ).stdout.decode()
    pieces = re.split(r"@@(\d+)@@\n", output)
    return [(int(code), text) for text, code in zip(pieces[:-1:2], pieces[1::2], strict=True)]


@pytest.fixture
def papers():
    for name in ["plan.pdf", "record.pdf", "records/one.txt"]:
        write(name, random.randbytes(5000))
    write("phrase.txt", "correct horse\n")


@pytest.mark.parametrize("page", [page for page in PAGES if not page.endswith(".5")])
def test_manual_examples(papers, page):
    run_in_one_shell(["rm -r acme ana.key", "cpabe setup acme"])
    cpabe("keygen", "-a", "acme", "-n", "ana", "-o", "ana.key", "manager", "dept=legal", "level=4")
    encrypt("dept = legal and level >= 3", "plan.pdf")
    listed = examples(page)
    assert listed
    results = run_in_one_shell(command for command, _ in listed)
    for (command, shown), (code, output) in zip(listed, results, strict=True):
        shows_refusal = re.search("denied|not declared|not satisfied", "".join(shown))
        assert (code != 0) == bool(shows_refusal), (command, output)
        for line in shown:
            pattern = re.escape(line).replace(r"\.\.\.", ".*")
            assert re.search("^" + re.sub(r"(\\ )+", " +", pattern) + "$", output, re.MULTILINE), (
                line,
                output,
            )


def test_readme_examples(papers):
    blocks = re.findall(
        r"^```sh\n(.*?)^```", (ROOT / "README.md").read_text(), re.MULTILINE | re.DOTALL
    )
    commands = [
        line
        for block in blocks
        for line in block.replace("\\\n", "").splitlines()
        if line.startswith(("cpabe", "tar"))
    ]
    assert len(commands) >= 5
    for command, (code, output) in zip(commands, run_in_one_shell(commands), strict=True):
        assert code == 0, (command, output)


def options_in(page):
    return set(re.findall(r"(?:Fl|,) -([a-z][a-z-]+)", source(page)))


def options_of(program, *command):
    """As the help lists them, which the completions must do too."""
    listed = cpabe(*command, "--help", program=program).stdout.decode()
    offered = set(re.findall(r"^  (?:-\w,|   ) --([a-z-]+)", listed, re.MULTILINE))
    completed = cpabe("__complete", program, *command, "--").stdout.decode()
    assert set(re.findall(r"^--([a-z-]+)\t", completed, re.MULTILINE)) == offered
    assert len(offered) > 2 and re.search(r"^Examples:\n  \S", listed, re.MULTILINE)
    return offered - {"strict", "verbose", "quiet", "help"}


@pytest.mark.parametrize("command", COMMANDS)
def test_help_completions_and_manual_have_the_same_options(command):
    assert options_of("cpabe", command) <= options_in(f"cpabe-{command}.1")
    assert f"cpabe-{command} 1" in source("cpabe.1")
    assert f"\n{command}\t" in cpabe("__complete", "cpabe", "").stdout.decode()
    # A page may mention the options of other commands, but has entries only for its own.
    entries = "".join(re.findall(r"^\.It Fl .*", source(f"cpabe-{command}.1"), re.MULTILINE))
    assert set(re.findall(r"(?:Fl|,) -([a-z][a-z-]+)", entries)) <= options_of("cpabe", command)


def test_the_other_programs_have_the_options_of_their_pages():
    classic = [options_of(f"cpabe-{name}") for name in ("setup", "keygen", "enc", "dec")]
    assert set().union(*classic) == options_in("cpabe-classic.1")
    assert options_of("age-plugin-cpabe") == options_in("age-plugin-cpabe.1")
