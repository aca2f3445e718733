import os
import shutil

import pytest

from faults.scenarios import forget, make_world


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pristine")
    os.umask(0o022)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        make_world()
    return folder


@pytest.fixture
def world(pristine, tmp_path, monkeypatch):
    """A copy of it, as the current folder, for a user whose memory adds no steps."""
    forget(can_remember=False)
    monkeypatch.chdir(shutil.copytree(pristine, tmp_path / "world"))
