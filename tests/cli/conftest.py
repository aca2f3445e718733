import os

import pytest

from cli.harness import cpabe, keygen


@pytest.fixture(autouse=True)
def acme(tmp_path, monkeypatch):
    """An empty folder but for an authority and Ana's key, which has serial 1."""
    monkeypatch.chdir(tmp_path)
    os.umask(0o022)
    cpabe("setup", "acme")
    keygen("ana", "staff", "dept = legal", "level = 4")
