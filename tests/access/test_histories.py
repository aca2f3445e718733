"""After each step of a history, every key opens exactly the files that the model says."""

import pytest

from access.federation import Federation
from access.history import History
from access.ledger_history import LedgerHistory
from machines import EXHAUSTIVE

STEPS = 40


@pytest.mark.parametrize("seed", range(80 if EXHAUSTIVE else 20))
def test_access_follows_the_model(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    History(seed).play(STEPS)


def test_expiry_comes_along_with_a_merged_ledger(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    History(0).merge_in_expiry()


@pytest.mark.parametrize("seed", range(20 if EXHAUSTIVE else 8))
def test_renewal_and_retirement_follow_the_model(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LedgerHistory(seed).play(STEPS)


@pytest.mark.parametrize("seed", range(20 if EXHAUSTIVE else 6))
def test_negation_and_joint_policies_follow_the_model(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Federation(seed).play(STEPS)
