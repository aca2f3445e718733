"""What must hold after a scenario has run, or has been stopped. States are given as snapshots."""

import fnmatch
from pathlib import Path

from cli.harness import MASTER, snapshot
from faults.scenarios import serials


def is_temporary(path):
    return Path(path).name.startswith(".cpabe-tmp-")


def check_that_nothing_is_lost(scenario, before, after, checked=None):
    """Each file is as it was, or is whole. `checked` is a state that has passed already."""
    checks, checked = scenario.outputs | scenario.may_write, checked or before
    changed = [path for path, data in after.items() if data != checked.get(path)]
    for path in changed:
        if not is_temporary(path):
            (check,) = [checks[pattern] for pattern in checks if fnmatch.fnmatch(path, pattern)]
            check(Path(path))
    for path in before.keys() - after.keys():
        assert after[scenario.removes[path]] != before.get(scenario.removes[path])
    assert after[MASTER] == before[MASTER]
    if any(path.startswith("acme/") for path in changed):
        issued = serials()
        assert issued[:2] == ["1", "2"] and len(set(issued)) == len(issued)


def check_that_it_is_done(scenario, before, checked=None):
    after = snapshot()
    assert not list(filter(is_temporary, after))
    assert all(after[path] != before.get(path) for path in scenario.outputs if "ledger" not in path)
    assert not (scenario.removes.keys() - scenario.outputs.keys()) & after.keys()
    check_that_nothing_is_lost(scenario, before, after, checked)
    scenario.goal()
