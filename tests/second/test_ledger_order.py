"""Both take a ledger's dates and declarations in the same order, and from the same lines."""

import json
import shutil
from pathlib import Path

import pytest

from cli.harness import PUBLIC, cpabe, day, write
from cli.ledgers import machine
from second.keys import read_key
from second.ledger import Ledger

LEDGER = Path("acme/ledger.jsonl")


def unsigned(revision, declare="", undeclare="", date=-5, valid_until=None, **more):
    fields = {
        "event": "publish",
        "revision": str(revision),
        "date": day(date),
        "valid_until": valid_until and day(valid_until),
        "expiry": False,
        "revoke": [],
        "restore": [],
        "sync": False,
        "declare": [["flag", name] for name in declare],
        "undeclare": [["flag", name] for name in undeclare],
    }
    return json.dumps(fields | more) + "\n"


def linked(*arguments, **fields):
    return unsigned(*arguments, **fields, ext={"after": []})


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Revision 2 declares x and y, 3 takes x back, and only 4 has a last day."""
    folder = tmp_path_factory.mktemp("original")
    for days, command in [
        (-40, "setup acme"),
        (-30, "declare -a acme x y"),
        (-20, "declare -a acme --remove x"),
        (-10, "publish -a acme --valid-for 50"),
    ]:
        cpabe(*command.split(), faults={"days": days}, cwd=folder)
    return folder


@pytest.fixture
def signed(original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "copy"))
    return LEDGER.read_text().splitlines(keepends=True)[1:]


def set_events(lines):
    write(LEDGER, LEDGER.read_text().splitlines(keepends=True)[0] + "".join(lines))


def reading():
    return Ledger(LEDGER.read_bytes(), read_key(Path(PUBLIC).read_bytes()).document)


def rebuilt(*command):
    """The flags that are declared and the last day, once the program has rebuilt its public key."""
    Path(PUBLIC).unlink()
    cpabe(*command, "-a", "acme", env=machine())
    public = read_key(Path(PUBLIC).read_bytes()).document
    return summary(map(tuple, public["declared"]), public["valid_until"])


def summary(declared, valid_until):
    return "".join(sorted(name for _, name in declared)), valid_until


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 1, 0], [0, 2, 3, 1]])
def test_signed_lines_apply_by_revision(signed, order):
    set_events([signed[i] for i in order])
    ledger = reading()
    assert summary(ledger.declared, ledger.valid_until) == rebuilt("publish") == ("y", day(40))


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("line", [unsigned, linked])
def test_an_unsigned_line_declares_nothing_and_keeps_the_last_day(signed, line, first):
    planted = line(4, "a", "y")
    set_events([planted, *signed] if first else [*signed, planted])
    ledger = reading()
    cpabe("publish", "-a", "acme", "--strict")
    public = read_key(Path(PUBLIC).read_bytes()).document
    assert summary(ledger.declared, ledger.valid_until) == ("y", day(40))
    assert (public["declared"], public["valid_until"]) == ([["flag", "y"]], day(40))


def test_adopted_lines_that_are_not_linked_apply_in_their_order(signed):
    set_events([unsigned(3, "ab"), unsigned(3, "c"), unsigned(2, "", "a", valid_until=9)])
    old = Ledger(LEDGER.read_bytes())
    assert summary(old.declared, old.valid_until) == rebuilt("list", "--adopt") == ("bc", day(9))
    set_events([unsigned(1, "d"), *LEDGER.read_text().splitlines(keepends=True)[1:]])
    assert summary(reading().declared, reading().valid_until) == ("bc", day(9))
