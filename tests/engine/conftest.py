import random

import pytest

from engine.probe import Probe
from machines import curves_of, has_kernels
from reference.curves import CURVES


def running(name, machine):
    if name not in curves_of(machine):
        pytest.skip("a rarer curve, which this build leaves out")
    if not has_kernels(machine, name):
        pytest.skip("this backend has no kernels of its own for the curve")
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
