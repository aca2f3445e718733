"""cpabe exec: the command's environment, exit code and signals, and the files that it refuses."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    PROGRAM,
    PUBLIC,
    SAVED_AS,
    cpabe,
    environment,
    flipped,
    keygen,
    sealed,
    snapshot,
    write,
)

TEXT = """# Production
export USER_NAME=app
  SPACED = two words  # a comment
EMPTY=
SINGLE='a #1 $HOME ${HOME} "x" \\n'
DOUBLE="it's\\none" # a comment
URL=postgres://u:p%40ss@h/d?a=b&c=d
OPTIND=a[$(touch ran)]
PEM="-----BEGIN X-----
m\u00fc=
-----END X-----"
"""
VARIABLES = {
    "USER_NAME": "app",
    "SPACED": "two words",
    "EMPTY": "",
    "SINGLE": 'a #1 $HOME ${HOME} "x" \\n',
    "DOUBLE": "it's\none",
    "URL": "postgres://u:p%40ss@h/d?a=b&c=d",
    "OPTIND": "a[$(touch ran)]",
    "PEM": "-----BEGIN X-----\nm\u00fc=\n-----END X-----",
}


def file_of(text, *arguments, name="env"):
    data = text.encode() if isinstance(text, str) else text
    return sealed("staff", *arguments, data=data, name=name)


def run(*arguments, **options):
    return cpabe("exec", "-k", "ana.key", *arguments, **options)


def variables_in(output):
    return dict(entry.split("=", 1) for entry in output.decode().split("\0")[:-1])


def added_by(*arguments, **options):
    found = variables_in(run(*arguments, "--", "env", "-0", **options).stdout)
    return dict(found.items() - environment().items())


def refused(*arguments, expect=2, **options):
    result = run(*arguments, "--", "touch", "ran", expect=expect, **options)
    assert not Path("ran").exists()
    return result.message


@pytest.mark.parametrize("form", sorted(SAVED_AS.keys() - {"blank-lines"}))
def test_a_file_as_people_write_it(form, home):
    file = file_of(SAVED_AS[form](TEXT), "--armor", "--compress")
    before = snapshot(), snapshot(home)
    assert added_by(file) == VARIABLES
    assert (snapshot(), snapshot(home)) == before


def test_another_encoding_must_be_named():
    file = file_of("A=1\nB=m\u00fcller".encode("cp1252"))
    refused(file, says="line 2 is not valid UTF-8")
    assert added_by(file, "--encoding", "cp1252") == {"A": "1", "B": "m\u00fcller"}


def test_the_last_value_holds():
    files = file_of("A=1\nB=1\nC=1\nC=2", name="one"), file_of("B=2", name="two")
    assert added_by(*files, env={"A": "0", "D": "0"}) == {"A": "1", "B": "2", "C": "2", "D": "0"}
    assert added_by("-", stdin=files[1].read_bytes()) == {"B": "2"}


@pytest.mark.parametrize(
    ("line", "mended", "value"),
    [
        ("A=hunter#2", "A='hunter#2'", "hunter#2"),
        ("A=#hunter", "A= #hunter", ""),
        ("A=`hunter`", "A='`hunter`'", "`hunter`"),
        ("A=${hunter}", "A='${hunter}'", "${hunter}"),
        ('A="${hunter:-x}"', "A='${hunter:-x}'", "${hunter:-x}"),
        ('A="hunter\\""', "A='hunter\"'", 'hunter"'),
        ('A="hunter\\t"', "A='hunter\t'", "hunter\t"),
        ("A='hunter\\\\'", "A=hunter\\\\", "hunter\\\\"),
        ("A='hunter's'", 'A="hunter\'s"', "hunter's"),
        ('A="hunter', 'A="hunter"', "hunter"),
        ("A: hunter", "A=hunter", "hunter"),
        ("A=x\nhunter", 'A="x\nhunter"', "x\nhunter"),
        ("A=hunter\u2028", "A='hunter\u2028'", "hunter\u2028"),
    ],
)
def test_a_doubtful_line_is_refused_by_its_number_alone(line, mended, value):
    start = "# one\r\nB='two\nthree'\n"
    number = 4 + line.count("\n")
    assert "hunter" not in refused(file_of(start + line), says=f"env.cpabe: line {number} ")
    assert added_by(file_of(start + mended, name="mended"))["A"] == value


def test_names_that_decide_what_runs_must_be_allowed():
    names = ["PATH", "LD_PRELOAD", "BASH_ENV", "ENV", "NODE_OPTIONS", "GIT_CONFIG_COUNT"]
    file = file_of("".join(f"{name}=/usr/bin\n" for name in names))
    assert "/usr/bin" not in refused(file, "--allow", "PATH", says="LD_PRELOAD")
    flags = re.search("--allow .*", refused(file))[0].split()
    assert added_by(file, *flags) == dict.fromkeys(names, "/usr/bin")
    everyday = {"ENV": "production", "LD_SDK_KEY": "x", "GIT_COMMIT": "x", "NODE_ENV": "x"}
    text = "".join(f"{name}={value}\n" for name, value in everyday.items())
    assert added_by(file_of(text, name="everyday")) == everyday


def test_the_command_inherits_no_key_and_no_descriptor():
    file, listing = file_of("A=1"), ["ls", "/proc/self/fd"]
    for key in ["ana.key", Path("ana.key").read_text()]:
        result = cpabe("exec", file, "--", "env", "-0", env={"CPABE_KEY": key})
        assert variables_in(result.stdout) == environment(A="1") and result.message == ""
    assert run(file, "--", *listing).stdout == subprocess.check_output(listing)


def test_arguments_streams_and_the_exit_code_are_the_commands():
    file, arguments = file_of(""), ["-k", "--", "--help", "[a,b]", "x=", ""]
    script = 'cat; printf "<%s>" "$@"; exit 42'
    result = run(file, "--", "sh", "-c", script, "sh", *arguments, stdin=b"in", expect=42)
    assert result.stdout.decode() == "in" + "".join(f"<{one}>" for one in arguments)
    run(file, "--", "no-such-command", expect=127, says="no-such-command")
    run(file, "--", "./ana.key", expect=126, says="Permission denied")
    for wrong in [[file], [file, "true"], [file, "--"], ["--", "true"]]:
        run(*wrong, expect=2, says="'--'")


@pytest.mark.parametrize("traps", [":", "trap '' HUP PIPE"])
def test_signals_are_as_if_cpabe_were_not_there(traps):
    def masks(*prefix):
        command = [*prefix, "grep", "^Sig[BI]", "/proc/self/status"]
        return subprocess.check_output(["sh", "-c", f'{traps}; exec "$@"', "sh", *command])

    prefix = [PROGRAM, "exec", "-k", "ana.key", file_of("A=1"), "--"]
    assert masks(*prefix) == masks()
    command = [*prefix, "sh", "-c", "echo $$; exec sleep 60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert int(child.stdout.readline()) == child.pid
        os.kill(child.pid, signal.SIGTERM)
    assert child.returncode == -signal.SIGTERM


def test_nothing_runs_unless_every_file_opens_whole():
    good = file_of("A=1")
    refused(good, sealed("guest", data=b"B=1"), expect=3)
    long = file_of("B=1\n" + "#\n" * 50_000, name="long").read_bytes()
    refused(good, write("damaged.cpabe", flipped(long, len(long) - 1)), expect=4)
    refused(good, "missing.cpabe", expect=1)
    assert "hunter" not in refused(write("plain.env", "A=hunter"))


def test_a_signer_can_be_demanded():
    keygen("bo", "--signing", "ops"), keygen("cy", "--signing", "guest")
    demand = ["-P", PUBLIC, "--signed-by", "ops"]
    assert added_by(file_of("A=1", "--sign", "bo.key", name="bo"), *demand) == {"A": "1"}
    refused(file_of("A=1", "--sign", "cy.key", name="cy"), *demand, expect=4)
    refused(file_of("A=1"), *demand, expect=4, says="is not signed")


def test_the_limits():
    largest = "A=" + "x" * ((128 << 10) - 3)
    assert added_by(file_of(largest.ljust(1 << 20, "\n"))) == {"A": largest[2:]}
    refused(file_of(largest + "x"), says="line 1 sets a variable of 128")
    refused(file_of(b"\n" * ((1 << 20) + 1), "--compress"), says="more than 1.0 MiB")
    many = "".join(f"V{n}=`\\\n" for n in range(90_000)) + "LAST=1"
    assert run(file_of(many), "--", "printenv", "LAST").stdout == b"1\n"
