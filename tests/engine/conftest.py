import random

import pytest

from conftest import BUILD
from engine.probe import Probe
from reference.curves import CURVES


def running(name, backend):
    probe = Probe(BUILD / "tests" / "probe", name, backend)
    yield probe
    probe.close()


@pytest.fixture(scope="session", params=list(CURVES))
def probe(request, backend):
    yield from running(request.param, backend)


@pytest.fixture(scope="session")
def bls(backend):
    yield from running("bls12-381", backend)


@pytest.fixture(scope="session")
def bn(backend):
    yield from running("bn254", backend)


@pytest.fixture
def rng(request):
    return random.Random(request.node.originalname)
