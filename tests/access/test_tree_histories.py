"""The same under rules, where status must also tell the truth after each step."""

import pytest

from access.tree import TreeHistory
from machines import EXHAUSTIVE


@pytest.mark.parametrize("seed", range(16 if EXHAUSTIVE else 6))
def test_access_under_rules_follows_the_model(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VISUAL", "false")  # so that the history's own setting is undone
    TreeHistory(seed).play(40)
