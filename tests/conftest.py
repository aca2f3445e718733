import json
import os
import signal
from pathlib import Path

import pytest

import machines


def pytest_addoption(parser):
    parser.addoption("--arm", action="store_true", help="test the cross builds, under qemu")
    parser.addoption("--wasm", action="store_true", help="test the WebAssembly build, under Node")
    parser.addoption("--wine", action="store_true", help="leave out the tests that need Unix")


def pytest_collection_modifyitems(config, items):
    if config.getoption("wine"):
        listed = (Path(__file__).parent / "windows/needs_unix.txt").read_text().splitlines()
        config.hook.pytest_deselected(items=[one for one in items if one.originalname in listed])
        items[:] = [one for one in items if one.originalname not in listed]


def pytest_configure():
    """A shell starts a background job with these ignored, and the product would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def pytest_generate_tests(metafunc):
    """A test that names `machine` runs on each backend."""
    if "machine" in metafunc.fixturenames:
        each = machines.ON_ARM if metafunc.config.getoption("arm") else machines.native_backends()
        if metafunc.config.getoption("wasm"):
            each = [machines.WASM]
        metafunc.parametrize("machine", each, ids=str, scope="session")


def set_home(patch, home):
    patch.setenv("HOME", str(home))
    patch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    patch.setenv("XDG_STATE_HOME", str(home / ".local" / "state"))


@pytest.fixture(scope="session", autouse=True)
def no_real_home(tmp_path_factory):
    """For the fixtures that outlive a test."""
    with pytest.MonkeyPatch.context() as patch:
        set_home(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def home(no_real_home, tmp_path_factory, monkeypatch):
    """Each test has its own, outside its folder, so that none meets another's keyring."""
    path = tmp_path_factory.mktemp("home")
    set_home(monkeypatch, path)
    return path


@pytest.fixture(scope="session")
def vectors():
    """Reads a file of public test data."""
    folder = os.environ.get("CPABE_VECTORS")
    if not folder:
        pytest.skip("CPABE_VECTORS does not point to the public test vectors")
    return lambda name: json.loads((Path(folder) / name).read_text())
