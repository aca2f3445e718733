"""The examples in the manual, the README and the help all run, and say what they claim."""

import random
import re
import subprocess

import pytest

from cli.harness import PROGRAM, cpabe, encrypt, environment, write
from machines import ROOT

PAGES = sorted(path.name for path in (ROOT / "man").glob("*.[157]"))
COMMANDS = re.findall(r"^  (\w+)  ", cpabe("--help").stdout.decode(), re.MULTILINE)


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
    variables = environment()
    variables["PATH"] = f"{PROGRAM.parent}:{variables['PATH']}"
    output = subprocess.run(
        ["bash", "-o", "pipefail", "-c", script],
        env=variables,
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


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_manual(command):
    text = source(f"cpabe-{command}.1")
    documented = set(re.findall(r"(?:Fl|,) -([a-z][a-z-]+)", text)) | {"quiet", "help"}
    offered = set(
        re.findall(
            r"^  (?:-\w,|   ) --([a-z-]+)", cpabe("help", command).stdout.decode(), re.MULTILINE
        )
    )
    assert len(offered) > 2 and offered <= documented
    assert f"cpabe-{command} 1" in source("cpabe.1")
