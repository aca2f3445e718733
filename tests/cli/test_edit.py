"""cpabe edit loses no edit, widens nothing, and leaves no plaintext."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from cli.harness import (
    PROGRAM,
    Terminal,
    cpabe,
    elsewhere,
    environment,
    inspect,
    mode,
    objects,
    opens,
    snapshot,
    write,
)
from cli.team import ADMIN, BY_HAND, contents, enter_tree, planted, policy_of, revoke, rules, secret

FILE = "prod.env.cpabe"
ADD = 'echo two >> "$1"'


@pytest.fixture(autouse=True)
def private(acme, monkeypatch, tmp_path):
    enter_tree(monkeypatch)
    secret("prod.env", "one\n")
    (tmp_path / "run").mkdir()
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    yield tmp_path / "run"
    assert list((tmp_path / "run").iterdir()) == []


def editor(script):
    path = write(f"{os.environ['XDG_RUNTIME_DIR']}/../editor", f"#!/bin/sh\n{script}\n").resolve()
    path.chmod(0o755)
    return {"VISUAL": str(path)}


def edit(script, *arguments, **options):
    return cpabe("edit", *(arguments or [FILE]), env=editor(script), **options)


def saved_edit(result):
    return Path(re.search(r"your edit is saved, encrypted, in (\S+)", result.message)[1])


def test_an_edit_keeps_the_policy_and_the_form_and_takes_the_revocations():
    secret("prod.env", "one\n", *BY_HAND, "-p", "staff and level >= 1", "--armor", "--compress")
    os.chmod(FILE, 0o640)
    revoke("bo")
    assert objects("edit", FILE, env=editor(ADD)) == [{"file": FILE, "result": "edited"}]
    facts = inspect(FILE)
    assert (facts["armored"], facts["compression"], mode(FILE)) == (True, "zstd", 0o640)
    assert policy_of(FILE) == "staff and level >= 1"
    assert facts["stanzas"][0]["revoked"] == [["2", "2"]] and contents(FILE) == "one\ntwo\n"


def test_the_plaintext_is_private_and_outside_the_tree(private):
    script = 'stat -c %a "$1" "${1%/*}"; echo "$1"; mkdir "$1.d"; cp "$1" "$1.d/backup"'
    file_mode, directory_mode, path = edit(script).stdout.decode().split()
    assert (file_mode, directory_mode) == ("600", "700")
    assert Path(path).parent.parent == private and path.endswith("/prod.env")
    for unfit in [os.getcwd(), "../run"]:
        env = editor('realpath "$1"') | {"XDG_RUNTIME_DIR": unfit}
        path = Path(cpabe("edit", FILE, env=env).stdout.decode())
        assert not path.is_relative_to(private.parent)


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("true", 0),
        ('touch "$1"', 0),
        (f"{ADD}; exit 3", 1),
        (f"{ADD}; kill -9 $$", 1),
        ('rm "$1"', 1),
    ],
)
def test_the_file_is_untouched_without_a_change_or_after_a_failure(script, code):
    before = snapshot(), os.stat(FILE)[:2], os.stat(FILE).st_mtime_ns
    edit(script, expect=code)
    assert (snapshot(), os.stat(FILE)[:2], os.stat(FILE).st_mtime_ns) == before


def test_a_new_file_follows_the_rules():
    edit("true", "legal/x/new.cpabe", says="nothing was changed")
    assert not os.path.exists("legal/x")
    edit(ADD, "legal/x/new.cpabe")
    assert policy_of("legal/x/new.cpabe") == "staff and dept = legal"
    assert inspect("legal/x/new.cpabe")["armored"]


def test_without_rules(monkeypatch):
    monkeypatch.chdir("..")
    os.mkdir("apart"), monkeypatch.chdir("apart")
    edit(ADD, "x.cpabe", expect=2, says="no public key")
    edit(ADD, "x.cpabe", "-P", f"{ADMIN}/public.json", expect=2, says="no policy")
    edit(ADD, "x.cpabe", "-P", f"{ADMIN}/public.json", "-p", "staff")
    edit(ADD, "x.cpabe", "-P", f"{ADMIN}/public.json")
    assert contents("x.cpabe") == "two\ntwo\n"


def test_what_will_be_refused_is_refused_before_the_editor_runs():
    def refused(*arguments, **options):
        assert edit("echo ran", *arguments, **options).stdout == b""

    refused("prod.env", expect=2, says="did you mean 'prod.env.cpabe'")
    refused("x.tmp.cpabe", expect=2, says="says to skip it")
    refused(FILE, "-p", "boss", expect=2, says="keeps its policy")
    refused(secret("closed", "", "-p", "staff and boss"), expect=3)
    refused(write("cut.cpabe", Path(FILE).read_bytes()[:-1]), expect=4)
    cpabe("revoke", "-a", ADMIN, "bo")
    cpabe("rewrap", "-P", f"{ADMIN}/public.json", FILE)
    env = editor("echo ran") | elsewhere()
    assert cpabe("edit", FILE, env=env, expect=1, says="revoked keys back in").stdout == b""


@pytest.mark.parametrize("public_key", [[], BY_HAND])
def test_a_planted_file_is_refused(public_key):
    planted("prod.env", "", "-p", "staff or spy")
    edit(ADD, FILE, *public_key, expect=1, says="may be wider than 'staff'")
    edit(ADD, FILE, *public_key, "--allow-wider")
    cpabe("setup", "../spy")
    planted("prod.env", "", "-P", "../spy/public.json", "-p", "staff")
    edit(ADD, FILE, *public_key, expect=1, says="authority")


def test_a_concurrent_change_is_noticed_and_both_versions_survive(home):
    result = edit(f"{ADD}; echo theirs | cpabe encrypt -fo {FILE}", expect=1, says="someone else")
    assert contents(FILE) == "theirs\n" and contents(saved_edit(result)) == "one\ntwo\n"
    assert saved_edit(result).is_relative_to(home) and mode(saved_edit(result)) == 0o600
    result = edit(f"{ADD}; echo theirs | cpabe encrypt -o new.cpabe", "new.cpabe", expect=1)
    assert contents("new.cpabe") == "theirs\n" and contents(saved_edit(result)) == "two\n"


def test_a_revocation_or_a_rewrap_during_the_edit_holds():
    edit(f"{ADD}; cpabe revoke -a {ADMIN} bo; cp {ADMIN}/public.json .")
    assert not opens("../bo.key", FILE)
    edit(f"{ADD}; cpabe rewrap -p 'staff and level = 4' {FILE}")
    assert (policy_of(FILE), contents(FILE)) == ("staff and level = 4", "one\ntwo\ntwo\n")


@pytest.mark.parametrize(
    "meanwhile", ["rm public.json", f"rm {FILE}", "sed -i s/staff/boss/ .cpabe.toml"]
)
def test_an_edit_is_saved_when_the_last_step_is_refused(meanwhile):
    result = edit(f"{ADD}; {meanwhile}", expect=1)
    assert contents(saved_edit(result)) == "one\ntwo\n"


def test_an_edit_is_saved_beside_the_file_by_a_user_without_a_home():
    env = editor(f"{ADD}; rm public.json") | {"XDG_STATE_HOME": "/dev/null"}
    assert contents(saved_edit(cpabe("edit", FILE, env=env, expect=1))) == "one\ntwo\n"


def start_long_edit(script='echo "$1"; exec sleep 60'):
    process = subprocess.Popen(
        [PROGRAM, "edit", FILE],
        env=environment(**editor(script)),
        stdout=subprocess.PIPE,
        preexec_fn=lambda: [signal.signal(n, signal.SIG_DFL) for n in (1, 2, 3)],
        start_new_session=True,
    )
    assert Path(process.stdout.readline().decode().strip()).read_text() == "one\n"
    return process


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM])
def test_a_signal_ends_the_editor_and_removes_the_plaintext(number):
    saves_on_exit = 'trap \'cp "$1" "$1.swp"; exit\' TERM; echo "$1"; while :; do sleep .01; done'
    with start_long_edit(saves_on_exit) as process:
        process.send_signal(number)
        assert process.wait(30) == -number and process.stdout.read() == b""


def test_the_next_edit_removes_what_a_killed_one_left_but_not_a_live_one(private):
    with start_long_edit() as process:
        edit("true")
        assert len(list(private.iterdir())) == 1
        os.killpg(process.pid, signal.SIGKILL)
    edit("true")


def in_vim():
    return Terminal("edit", FILE, VISUAL="", EDITOR="vim -u NONE -i NONE -N", TERM="vt100")


def test_real_vim():
    assert in_vim().answer("one", "Gotwo\x1b:wq\r").finish() == 0
    assert contents(FILE) == "one\ntwo\n"
    before = snapshot()
    assert in_vim().answer("one", "dd:w\r:cq\r").finish() == 1
    assert in_vim().answer("one", ":q\r").finish() == 0
    terminal = in_vim().answer("one", "ounsaved").wait_for("d")
    os.kill(terminal.pid, signal.SIGTERM)
    assert terminal.finish() == -signal.SIGTERM
    assert snapshot() == before


@pytest.mark.parametrize("option", ["", " --wait=yes"])
def test_ctrl_c_is_the_editors_business(option):
    script = f"trap '{ADD}; exit 0' INT; echo ready; while :; do sleep .01; done"
    command = editor(f"shift $(($# - 1)); {script}")["VISUAL"] + option
    terminal = Terminal("edit", FILE, VISUAL=command).wait_for("ready")
    time.sleep(0.05)
    os.write(terminal.descriptor, b"\x03")
    assert terminal.finish() == 0 and contents(FILE) == "one\ntwo\n"


def test_a_stale_plaintext_is_mentioned_and_an_output_directory_is_understood():
    rules(top='output_dir = "vault"')
    cpabe("encrypt", write("legal/x", "one\n"))
    edit(ADD, "legal/x", expect=2, says="did you mean 'vault/legal/x.cpabe'")
    edit(ADD, "vault/legal/x.cpabe", says="legal/x is a plaintext from before this edit")
    edit(ADD, "legal/x.cpabe", expect=2, says="did you mean 'vault/legal/x.cpabe'")


def test_an_edit_from_outside_a_tree_follows_its_rules(monkeypatch):
    planted("prod.env", "", "-p", "staff or spy")
    monkeypatch.chdir("..")
    edit(ADD, f"tree/{FILE}", "-P", "acme/public.json", expect=1, says="may be wider than 'staff'")
