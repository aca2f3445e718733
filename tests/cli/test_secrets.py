"""No secret reaches a message or the screen."""

import base64
import os
import signal
import termios
import time
from pathlib import Path

import pytest

from cli.harness import MASTER, PROGRAM, PUBLIC, Terminal, cpabe, decrypt, keygen, sealed, write

ENCODINGS = {
    "plain": lambda key: key.decode(),
    "one line": lambda key: " ".join(key.decode().split()),
    "without quotes": lambda key: key.decode().replace('"', ""),
    "base64": lambda key: base64.b64encode(key).decode(),
    "short lines of base64": lambda key: "\n".join(
        base64.b64encode(key[i : i + 30]).decode() for i in range(0, len(key), 30)
    ),
    "base64url": lambda key: base64.urlsafe_b64encode(key).decode(),
    "hex": lambda key: key.hex(),
}


def assert_unspoken(text, result):
    said = result.message + result.stdout.decode(errors="replace")
    words = [word for word in text.split() if len(word) >= 24]
    pieces = [word[i : i + 16] for word in words for i in range(len(word) - 16)]
    assert pieces and [piece for piece in pieces if piece in said] == []


@pytest.mark.parametrize("key", ["ana.key", MASTER])
def test_the_variable_may_hold_a_keys_text(key):
    result = cpabe("decrypt", "-c", sealed("staff"), env={"CPABE_KEY": Path(key).read_text()})
    assert (result.stdout, result.message) == (b"secret", "")


@pytest.mark.parametrize("option", ["-k", "--master-key"])
def test_an_option_says_that_it_takes_a_path(option):
    text = Path(MASTER).read_text()
    cpabe("decrypt", option, text, sealed("staff"), expect=2, says="a key's text, not a path")


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("key", ["ana.key", MASTER])
def test_a_key_in_the_place_of_a_path_is_never_echoed(key, encoding):
    text, path = ENCODINGS[encoding](Path(key).read_bytes()), sealed("staff")
    for command in [
        ["decrypt", "-k", text, path],
        ["decrypt", f"--master-key={text}", path],
        ["decrypt", "-k", "ana.key", text],
        ["keygen", "-a", "acme", "--master-key", text, "-o", "new.key", "x"],
        ["delegate", "-k", text, "-o", "new.key", "staff"],
        ["inspect", text],
        ["encrypt", "-P", text, "-p", "x"],
    ]:
        result = cpabe(*command, expect=None)
        assert result.returncode != 0
        assert_unspoken(text, result)
    assert_unspoken(text, cpabe("decrypt", "--test", path, env={"CPABE_KEY": text}, expect=None))
    assert_unspoken(text, cpabe("pub", text, path, program="cpabe-dec", expect=None))


def test_a_passphrase_in_the_place_of_its_file_is_not_echoed():
    key = keygen("bo", "staff", "--new-passphrase-file", write("phrase", "open sesame"))
    result = decrypt("--passphrase-file", "open sesame", sealed("staff"), key=key, expect=1)
    assert "sesame" not in result.message


def test_what_merely_resembles_a_secret_is_shown():
    path = write("HR/FY2026/Q3/EMEA/PayRollByTeam/DE/BerlinHQ/Jan.cpabe", sealed("x").read_bytes())
    decrypt(path, expect=3, says=str(path))
    cpabe("encrypt", "-P", PUBLIC, "-p", '"protection" = "secret"')


class Shell(Terminal):
    """An interactive bash, for its job control."""

    def __init__(self):
        super().__init__("--norc", "-i", program="/bin/bash", PS1="ready> ", HISTFILE="")
        self.wait_for("ready> ")

    def type(self, keys, until):
        os.write(self.descriptor, keys.encode())
        return self.wait_for(until)

    def echoes(self):
        return bool(termios.tcgetattr(self.descriptor)[3] & termios.ECHO)

    def close(self):
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)


@pytest.fixture
def prompting():
    keygen("bo", "staff", "--new-passphrase-file", write("phrase", "open sesame"))
    shell = Shell()
    yield shell, f"{PROGRAM} decrypt -k bo.key -c {sealed('staff', data=b'the contents')}"
    shell.close()


def test_a_passphrase_stays_hidden_after_the_prompt_was_suspended(prompting):
    shell, command = prompting
    shell.type(f"{command}\n", until="assphrase").type("\x1a", until="ready> ")
    shell.type("fg\n", until="assphrase")
    assert not shell.echoes()
    shell.type("open sesame\r", until="the contents")
    assert b"sesame" not in shell.screen


def test_a_prompt_that_starts_in_the_background_works_in_the_foreground(prompting):
    shell, command = prompting
    shell.type(f"{command} & echo $! > pid\n", until="ready> ")
    status = Path(f"/proc/{Path('pid').read_text().strip()}/status")
    deadline = time.monotonic() + 60
    while "T (stopped)" not in status.read_text():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    shell.type("fg\n", until="assphrase").type("open sesame\r", until="the contents")
    assert b"sesame" not in shell.screen
