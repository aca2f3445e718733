import os
import re
import subprocess

import pytest

from cli.harness import cpabe, keygen


@pytest.fixture(autouse=True)
def acme(tmp_path, monkeypatch):
    """An empty folder but for an authority and Ana's key, which has serial 1."""
    monkeypatch.chdir(tmp_path)
    os.umask(0o022)
    cpabe("setup", "acme")
    keygen("ana", "staff", "dept = legal", "level = 4")


@pytest.fixture
def webdav():
    """Such a store has neither hashes nor times, so rclone can compare only sizes."""
    os.mkdir("served")
    command = ["rclone", "serve", "webdav", "served", "--addr", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            yield next(filter(None, found))[0]
        finally:
            server.terminate()
