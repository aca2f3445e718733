"""The frozen samples, for the tests here."""

import functools

from machines import NATIVE, ROOT, curves_of
from second.keys import read_key

SAMPLES = ROOT / "tests/frozen/1"
QUICK_CURVE = "bn254" if "bn254" in curves_of(NATIVE) else "bls12-381"


def sample(path):
    return (SAMPLES / path).read_bytes()


@functools.cache
def sample_key(path, passphrase=None):
    return read_key(sample(path), passphrase)


def program(*arguments, given=b""):
    return NATIVE.run("cpabe", *arguments, input=given, cwd=SAMPLES)
