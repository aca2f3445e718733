"""Runs the real binary, in the test's own folder."""

import datetime
import hashlib
import json
import os
import pty
import select
import subprocess
from pathlib import Path

import pytest

from machines import BUILD, LINUX_EXTRAS, ROOT

PROGRAM = Path(os.environ.get("CPABE_PROGRAM", BUILD / "cpabe")).resolve()
PUBLIC = "acme/public.json"
MASTER = "acme/master.json"
CHUNK = 65536
with_linux_extras = pytest.mark.skipif(not LINUX_EXTRAS, reason="it is about a call of Linux alone")

# How Windows, editors and other tools save a text file.
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "blank-lines": lambda text: ("\n\n" + text.replace("\n", "  \n\n")).encode(),
    "no-final-newline": lambda text: text.rstrip("\n").encode(),
}


def environment(faults=None, **variables):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("CPABE_")}
    clean["PATH"] = f"{PROGRAM.parent}:{clean['PATH']}"
    clean |= {"NO_COLOR": "", "TERM": "dumb"}
    if faults:
        clean["LD_PRELOAD"] = str(BUILD / "tests" / "libfaults.so")
        clean |= {f"FAULT_{name.upper()}": str(value) for name, value in faults.items()}
    return clean | variables


def cpabe(
    *arguments, expect=0, says="", stdin=b"", faults=None, env=None, program="cpabe", **options
):
    """Asserts the exit code, unless `expect` is None, and a part of the message."""
    result = subprocess.run(
        [PROGRAM.parent / program, *arguments],
        input=stdin,
        env=environment(faults, **(env or {})),
        start_new_session=True,  # so that there is no terminal to ask on
        timeout=600,  # only against a hang; confinement.py limits processor time
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
    )
    result.message = result.stderr.decode()
    assert expect is None or result.returncode == expect, result.message
    assert says in result.message
    assert "internal error" not in result.message
    return result


def need_curve(name):
    """Only the main build has them all."""
    if name not in cpabe("__complete", "cpabe", "setup", "--curve", "").stdout.decode().split():
        assert BUILD != ROOT / "build" or "build-toolchain" in BUILD.parts
        pytest.skip(f"this build leaves out {name}")


def objects(*arguments, **options):
    return [json.loads(line) for line in cpabe(*arguments, "--json", **options).stdout.splitlines()]


def inspect(path, *arguments):
    (facts,) = objects("inspect", path, *arguments)
    return facts


def elsewhere(name="elsewhere"):
    """The variables of another machine, which remembers nothing of this one."""
    return {"XDG_STATE_HOME": os.path.join(os.environ["HOME"], name)}


def keygen(name, *arguments, authority="acme", **options):
    cpabe("keygen", "-a", authority, "-n", name, "-o", f"{name}.key", "-f", *arguments, **options)
    return f"{name}.key"


def encrypt(policy, *arguments, **options):
    return cpabe("encrypt", "-P", PUBLIC, "-p", policy, *arguments, **options)


def decrypt(*arguments, key="ana.key", **options):
    return cpabe("decrypt", "-k", key, *arguments, **options)


def sealed(policy, *arguments, data=b"secret", name="file", **options):
    """Leaves only the encrypted file, which is new."""
    Path(f"{name}.cpabe").unlink(missing_ok=True)
    encrypt(policy, "-o", f"{name}.cpabe", *arguments, stdin=data, **options)
    return Path(f"{name}.cpabe")


def opens(key, path):
    result = decrypt("--test", path, key=key, expect=None)
    assert result.returncode in (0, 3), result.message
    return result.returncode == 0


def write(name, data):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def f(label, *fields):
    parts = [b"cpabe/1/" + label, *fields]
    return hashlib.blake2b(
        b"".join(len(p).to_bytes(8, "big") + p for p in parts), digest_size=32
    ).digest()


def reheaded(path, edit=lambda header: None, body=lambda data: data):
    """What anyone can do to a header: change it, and mend its checksum."""
    data, size = path.read_bytes(), inspect(path)["header_bytes"]
    line, rest = data[: size - 64].split(b"\n", 1)
    header = json.loads(line)
    edit(header)
    start = json.dumps(header, separators=(",", ":")).encode() + b"\n" + body(rest)
    mac = data[size - 64 : size - 32]
    checksum = f(b"header-checksum", f(b"header", start), mac)
    return write("forged.cpabe", start + mac + checksum + data[size:])


def mode(path):
    return os.stat(path).st_mode & 0o7777


def snapshot(folder="."):
    paths = (Path(place, name) for place, _, names in os.walk(folder) for name in names)
    return {str(path): path.read_bytes() for path in paths if path.is_file()}


def day(ahead):
    return str(datetime.datetime.now(datetime.timezone.utc).date() + datetime.timedelta(ahead))


class Terminal:
    """The product on a pseudo-terminal, which is its controlling one."""

    def __init__(self, *arguments, program=PROGRAM, **variables):
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            os.execve(program, [program, *arguments], environment(**variables))
        self.screen = b""

    def _read(self):
        assert select.select([self.descriptor], [], [], 60)[0], self.screen
        try:
            more = os.read(self.descriptor, 4096)
        except OSError:
            more = b""
        self.screen += more
        return more

    def wait_for(self, text):
        start = len(self.screen)
        while text.encode() not in self.screen[start:]:
            assert self._read(), self.screen
        return self

    def answer(self, prompt, reply):
        os.write(self.wait_for(prompt).descriptor, reply.encode())
        return self

    def finish(self):
        while self._read():
            pass
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


def policies_of(path):
    return [stanza["policy"] for stanza in inspect(path)["stanzas"]]


def revoke(*arguments, authority="acme", **options):
    return cpabe("revoke", "-a", authority, *arguments, **options)


def state():
    return Path(os.environ["XDG_STATE_HOME"], "cpabe")
