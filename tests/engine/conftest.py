import random

import pytest

from engine.probe import Probe
from machines import curves_of, has_kernels
from reference.curves import CURVES


def pytest_collection_modifyitems(config, items):
    """Skipping these instead would leave one worker with all the real work."""

    def is_idle(item):
        given = item.callspec.params if hasattr(item, "callspec") else {}
        curve, machine = given.get("probe") or given.get("other"), given.get("machine")
        return curve and not (curve in curves_of(machine) and has_kernels(machine, curve))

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
