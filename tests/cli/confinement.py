"""Runs the program in 400 MiB of address space and 20 seconds of processor time."""

import ctypes
import os
import resource

from cli.harness import cpabe
from machines import SANITIZED

MIB = 1 << 20


def confine():
    resource.setrlimit(resource.RLIMIT_CPU, (200 if SANITIZED else 20,) * 2)
    if not SANITIZED:  # ASan reserves terabytes
        resource.setrlimit(resource.RLIMIT_AS, (400 * MIB,) * 2)


def as_ordinary_user():
    """Before a program starts: root gives up its power to ignore permissions."""
    drop_capability, dac_override, dac_read_search = 24, 1, 2
    for capability in [dac_override, dac_read_search] * (os.geteuid() == 0):
        assert ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0) == 0


def confined(*arguments, **options):
    result = cpabe(*arguments, preexec_fn=confine, **options)
    assert all(byte >= 32 or byte == 10 for byte in result.stderr) and len(result.stderr) < 9999
    return result


def refused(path, says, code=4):
    confined("inspect", path, expect=code, says=says)
    confined("decrypt", "-k", "ana.key", "-c", path, expect=code, says=says)
