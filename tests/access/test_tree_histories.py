"""The same under rules, where status must also tell the truth after each step."""

import pytest

from access.tree import TreeHistory
from machines import EXHAUSTIVE


@pytest.mark.parametrize("seed", range(60 if EXHAUSTIVE else 12))
def test_access_under_rules_follows_the_model(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TreeHistory(seed).play(60)
