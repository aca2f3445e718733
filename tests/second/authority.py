"""An authority that the program runs, and whose files the second implementation reads."""

import subprocess

import pytest

from machines import BUILD, EXHAUSTIVE, NATIVE, PAPERS_CURVES, curves_of
from second.keys import read_key

CURVES = [curve for curve in curves_of(NATIVE) if EXHAUSTIVE or curve not in PAPERS_CURVES]
RICH_CURVES = [curve for curve in CURVES if curve in ("bn254", "bls12-381")]
TEXT = b"attack at dawn\n"

on_rich_curves = pytest.mark.parametrize("curve", RICH_CURVES)
on_one_curve = pytest.mark.parametrize("curve", RICH_CURVES[-1:])


class Authority:
    def __init__(self, folder, curve, *options):
        self.folder = folder
        self.run("setup", "acme", "--curve", curve, *options)

    def attempt(self, *arguments, given=b""):
        command = [BUILD / "cpabe", *arguments]
        return subprocess.run(command, input=given, capture_output=True, cwd=self.folder)

    def run(self, *arguments, given=b""):
        result = self.attempt(*arguments, given=given)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def text(self, path):
        return (self.folder / path).read_bytes()

    def key(self, path, passphrase=None):
        return read_key(self.text(path), passphrase)

    def issue(self, name, *arguments, passphrase=None):
        self.run("keygen", "-a", "acme", "-n", name, "-o", name, *arguments)
        return self.key(name, passphrase)

    def encrypt(self, policy, *options, contents=TEXT):
        return self.run("encrypt", "-P", "acme/public.json", "-p", policy, *options, given=contents)
