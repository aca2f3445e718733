"""The examples in the manual, the README and the help all run, and say what they claim."""

import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from cli.harness import cpabe, encrypt, need_curve, objects, write
from cli.manual import examples, run_in_one_shell
from cli.test_age import runner
from machines import ROOT

MANUAL = ROOT / "man"
PAGES = sorted(path.name for path in MANUAL.glob("*.[157]"))
WITHOUT_EXAMPLES = ["cpabe-format.5", "cpabe-curves.5", "cpabe-old-format.5", "cpabe-windows.7"]
COMMANDS = re.findall(r"^  ([\w-]+)  ", cpabe("--help-all").stdout.decode(), re.MULTILINE)
# An example may quote single lines of what these print, as it may of messages.
LONG_REPORTS = r"cpabe (inspect|policy|keygen .*--dry-run)('[^']*'|[^'|])*"


def source(page):
    return (MANUAL / page).read_text()


def pattern_for(line):
    """Three dots stand for any text, and spaces for any number of spaces."""
    return re.sub(r"(\\ )+", " +", re.escape(line).replace(r"\.\.\.", ".*"))


def check_shown(shown, output, messages):
    """An example may leave out messages, or all of the standard output.

    If it shows any of that, it must show all, in order, with a line of three dots for a gap.
    """
    rest = [
        line
        for line in shown
        if line.strip() == "..." or not re.search(f"^{pattern_for(line)}$", messages, re.MULTILINE)
    ]
    whole = "".join(
        r"(.*\n)*" if line.strip() == "..." else pattern_for(line) + r"\n" for line in rest
    )
    assert not rest or re.fullmatch(whole, output.removesuffix("\n") + "\n"), (output, messages)


@pytest.mark.parametrize("shown", [["carla"], ["bo", "ana", "carla"], ["...", "bo"], ["cpabe: no"]])
def test_an_example_that_misleads_is_caught(shown):
    check_shown(["ana", "...", "cpabe: done"], "ana\nbo\ncarla\n", "cpabe: done\n")
    with pytest.raises(AssertionError):
        check_shown(shown, "ana\nbo\ncarla\n", "cpabe: done\n")


@pytest.fixture
def papers():
    for name in ["plan.pdf", "record.pdf", "records/one.txt"]:
        write(name, random.randbytes(5000))
    write("phrase.txt", "correct horse\n")


@pytest.mark.parametrize("page", [page for page in PAGES if page not in WITHOUT_EXAMPLES])
def test_manual_examples(papers, page):
    for curve in re.findall(
        r"--curve (\S+)", " ".join(command for command, _ in examples(MANUAL / page))
    ):
        need_curve(curve)
    run_in_one_shell(["rm -r acme ana.key", "cpabe setup acme"])
    cpabe("keygen", "-a", "acme", "-n", "ana", "-o", "ana.key", "manager", "dept=legal", "level=4")
    encrypt("dept = legal and level >= 3", "plan.pdf")
    listed = examples(MANUAL / page)
    assert listed
    results = run_in_one_shell(command for command, _ in listed)
    for (command, shown), (code, output, messages) in zip(listed, results, strict=True):
        shows_refusal = re.search("denied|not declared|not satisfied", "".join(shown))
        assert (code != 0) == bool(shows_refusal), (command, output, messages)
        if re.fullmatch(LONG_REPORTS, command, re.DOTALL):
            messages += output
        check_shown(shown, output, messages)


def test_the_tutorial_needs_only_an_empty_directory(monkeypatch):
    os.mkdir("empty")
    monkeypatch.chdir("empty")
    listed = examples(MANUAL / "cpabe-tutorial.7")
    results = run_in_one_shell(command for command, _ in listed)
    for (_, shown), (_, output, messages) in zip(listed, results, strict=True):
        check_shown(shown, output, messages)
        assert "warning" not in messages


def test_readme_examples():
    blocks = re.findall(
        r"^```sh\n(.*?)^```", (ROOT / "README.md").read_text(), re.MULTILINE | re.DOTALL
    )
    commands = [
        line
        for block in blocks
        for line in block.replace("\\\n", "").splitlines()
        if line.startswith(("cpabe", "echo", "mkdir"))
    ]
    assert len(commands) >= 5
    results = run_in_one_shell(commands)
    for command, (code, _, messages) in zip(commands, results, strict=True):
        assert (code, "warning" in messages) == (0, False), (command, messages)
    assert results[-1][1] == "The merger is on.\n"


def test_the_move_from_sops_leaves_no_empty_file_behind(acme):
    sops = runner("sops")
    rules, loop = re.findall(
        r"(?ms)^\.Bd -literal -offset 2n\n(.*?)^\.Ed", source("cpabe-recipes.7")
    )
    write(".cpabe.toml", rules)
    cpabe("keygen", "-a", "acme", "-o", "legal.key", "dept = legal")
    cpabe("age-identity", "-k", "legal.key", "-o", "legal.txt")
    to = cpabe("age-recipient", "-P", "acme", "-p", "dept = legal").stdout.decode().strip()
    write("good.env", "PASSWORD=correct horse\n"), write("bad.env", "sops cannot read this\n")
    sops("encrypt", "--age", to, "-i", "good.env")
    script = f'PATH="{sops.client.parent}:$PATH"\n{loop}'
    for _, _, messages in run_in_one_shell(
        [script, script], SOPS_AGE_KEY_FILE=os.path.abspath("legal.txt")
    ):
        assert re.findall(r"(\S+) has failed", messages) == ["bad.env"]
    assert not Path("bad.env.cpabe").exists()
    shown = cpabe("exec", "-k", "legal.key", "good.env.cpabe", "--", "printenv", "PASSWORD")
    assert shown.stdout == b"correct horse\n"


def test_the_manual_stays_short():
    """Section 5 is the specification, and does not count."""
    pages = b"".join(
        subprocess.check_output(["mandoc", "-Tascii", page]) for page in MANUAL.glob("*.[137]")
    )
    plain = re.sub(rb".\x08", b"", pages)  # as col -b removes bold and underlining
    assert len(plain.split()) <= 33_000


def test_references_lead_somewhere():
    for page in MANUAL.iterdir():
        for name, section in re.findall(r"Xr (\S*cpabe\S*) (\d)", page.read_text()):
            assert (MANUAL / f"{name}.{section}").exists(), (page.name, name)
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    architecture = (ROOT / "docs" / "architecture.md").read_text()
    for path in re.findall(r"`(\w+/[\w/]+\.\w+)`", architecture):
        assert (ROOT / path).exists() or (ROOT / "src" / path).exists(), path


def test_every_json_field_is_documented(papers):
    files = ["-P", "acme/public.json", "-p", "staff"]
    runs = [
        (["setup", "other"], ["cpabe-setup.1"]),
        (["encrypt", *files, "plan.pdf"], ["cpabe-files.7"]),
        (["rewrap", "-k", "ana.key", *files, "plan.pdf.cpabe"], ["cpabe-files.7"]),
        (["decrypt", "-k", "ana.key", "plan.pdf.cpabe"], ["cpabe-files.7"]),  # its output exists
        (["delegate", "-k", "ana.key", "-o", "less.key", "staff"], ["cpabe-delegate.1"]),
        (["passphrase", "--remove", "less.key"], ["cpabe-passphrase.1"]),
        (["list", "-a", "acme"], ["cpabe-list.1"]),
        (["publish", "-a", "acme"], ["cpabe-publish.1"]),
        (["declare", "-a", "acme", "staff"], ["cpabe-declare.1", "cpabe-publish.1"]),
        (["revoke", "-a", "acme", "ana"], ["cpabe-revoke.1", "cpabe-publish.1"]),
    ]
    for arguments, pages in runs:
        (printed,) = objects(*arguments, expect=int(arguments[0] == "decrypt"))
        fields = set(printed).union(*printed.get("new_access", []))
        marked = re.findall(r"^\.(?:It )?Cm (.*)", "".join(map(source, pages)), re.MULTILINE)
        assert fields <= set(" ".join(marked).split()), arguments


def options_in(page):
    return set(re.findall(r"(?:Fl|,) -([a-z][a-z0-9-]+)", source(page)))


def entries_in(page):
    entries = "\n".join(re.findall(r"^\.It Fl .*", source(page), re.MULTILINE))
    return set(re.findall(r"(?:Fl|,) -([a-z][a-z0-9-]+)", entries))


@pytest.mark.parametrize("home", ["cpabe.1", "cpabe-files.7"])
def test_a_shared_option_is_described_once(home):
    shared = entries_in(home)
    assert len(shared) > 5
    for page in set(PAGES) - {home, "cpabe-classic.1"}:
        assert not shared & entries_in(page), page


def options_of(program, *command):
    """As the help lists them, which the completions must do too."""
    listed = cpabe(*command, "--help-all", program=program).stdout.decode()
    offered = set(re.findall(r"^  (?:-\w,|   ) --([a-z0-9-]+)", listed, re.MULTILINE))
    completed = cpabe("__complete", program, *command, "--").stdout.decode()
    assert set(re.findall(r"^--([a-z0-9-]+)\t", completed, re.MULTILINE)) == offered
    assert len(offered) > 2 and re.search(r"^Examples:\n  \S", listed, re.MULTILINE)
    return offered - {"strict", "verbose", "quiet", "help", "help-all"}


def options_of_all(command):
    """Of a command, or of all the commands that it has in turn."""
    listed = cpabe(command, "--help").stdout.decode().partition("\nCommands:\n")[2]
    actions = re.findall(r"^  (\w+)  ", listed, re.MULTILINE)
    each = [[command, action] for action in actions] or [[command]]
    return set().union(*(options_of("cpabe", *words) for words in each))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_completions_and_manual_have_the_same_options(command):
    assert options_of_all(command) <= options_in(f"cpabe-{command}.1")
    assert f"cpabe-{command} 1" in source("cpabe.1")
    assert f"\n{command}\t" in cpabe("__complete", "cpabe", "").stdout.decode()
    # A page may mention the options of other commands, but has entries only for its own.
    assert entries_in(f"cpabe-{command}.1") <= options_of_all(command)


def test_the_other_programs_have_the_options_of_their_pages():
    classic = [options_of(f"cpabe-{name}") for name in ("setup", "keygen", "enc", "dec")]
    assert set().union(*classic) == options_in("cpabe-classic.1")
    assert options_of("age-plugin-cpabe") == options_in("age-plugin-cpabe.1")
