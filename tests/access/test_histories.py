"""After each step of a history, every key opens exactly the files that the model says."""

import pytest

from access.history import History
from machines import EXHAUSTIVE

STEPS = 40


@pytest.mark.parametrize("seed", range(100 if EXHAUSTIVE else 20))
def test_access_follows_the_model(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    History(seed).play(STEPS)
