import random

import pytest

from engine.probe import Probe
from machines import EXHAUSTIVE, curves_of, has_kernels
from reference.curves import CURVES

# The reference takes many seconds for each of these on the largest fields.
SLOW = ["hashing_by_svdw", "every_miller_loop", "gt_check", "powers_in_gt", "group_check"]


def is_left_to_test_all(item, curve, machine):
    """Each of these runs the same formulas as a case that stays."""
    if curve in ("kss18-511", "bls24-637"):
        return any(name in item.name for name in SLOW)
    is_rarer = curve not in ("bls12-381", "bn254")
    return is_rarer and machine.backend in ("avx2", "avx512") and item.path.stem != "test_kernels"


def pytest_collection_modifyitems(config, items):
    """Skipping these instead would leave one worker with all the real work."""

    def is_idle(item):
        given = item.callspec.params if hasattr(item, "callspec") else {}
        curve, machine = given.get("probe") or given.get("other"), given.get("machine")
        if not curve:
            return False
        is_there = curve in curves_of(machine) and has_kernels(machine, curve)
        return not is_there or (not EXHAUSTIVE and is_left_to_test_all(item, curve, machine))

    config.hook.pytest_deselected(items=list(filter(is_idle, items)))
    items[:] = [item for item in items if not is_idle(item)]


def running(name, machine):
    if name not in curves_of(machine):
        pytest.skip("a rarer curve, which this build leaves out")
    probe = Probe(machine, name)
    yield probe
    probe.close()


@pytest.fixture(scope="session", params=list(CURVES))
def probe(request, machine):
    yield from running(request.param, machine)


@pytest.fixture(scope="session", params=list(CURVES)[1:])
def other(request, machine):
    """Each curve but BLS12-381, which has its own map and encoding."""
    yield from running(request.param, machine)


@pytest.fixture(scope="session")
def bls(machine):
    yield from running("bls12-381", machine)


@pytest.fixture(scope="session")
def bn(machine):
    yield from running("bn254", machine)


@pytest.fixture
def rng(request):
    return random.Random(request.node.originalname)
