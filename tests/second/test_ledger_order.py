"""Both take a ledger's dates and declarations in the same order, and from the same lines."""

import json
import shutil
from pathlib import Path

import pytest

from cli.harness import PUBLIC, cpabe, day, write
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


def agreed():
    """The flags that are declared, once the program has rebuilt its public key from the ledger."""
    ledger = Ledger(LEDGER.read_bytes(), read_key(Path(PUBLIC).read_bytes()).document)
    Path(PUBLIC).unlink()
    # Under a clock that it distrusts, it keeps the ledger's date, or its last line's if later.
    result = cpabe("publish", "-a", "acme", "--force", faults={"days": 2000})
    public = read_key(Path(PUBLIC).read_bytes()).document
    assert public["date"] == max(ledger.date, json.loads(ledger.events[-1])["date"])
    assert ("had a last day" in result.message) == (ledger.valid_until is not None)
    assert int(public["revision"]) == ledger.revision + 1
    assert set(map(tuple, public["declared"])) == ledger.declared
    return "".join(sorted(name for _, name in ledger.declared))


# Each makes a ledger from the signed lines, and gives what it declares.
LEDGERS = {
    "as written": lambda ours: (ours, "y"),
    "reversed": lambda ours: (ours[::-1], "y"),
    "an earlier line moved to the end": lambda ours: ([ours[0], *ours[2:], ours[1]], "y"),
    "unlinked, with falling revisions": lambda ours: (
        [unsigned(3, "ab", valid_until=9), unsigned(3, "c"), unsigned(2, "", "a", date=-7)],
        "bc",
    ),
    "unlinked, before the first signed": lambda ours: ([unsigned(9, "ax", "y"), *ours[1:]], "ay"),
    "unlinked, before a signed revision 1": lambda ours: ([unsigned(1, "a"), *ours], "y"),
    "unlinked, with a signed revision 1 last": lambda ours: ([unsigned(1, "a"), *ours[::-1]], "y"),
    "unlinked, with an unsigned revision 1": lambda ours: ([unsigned(1, "a"), linked(1, "b")], "a"),
    "unlinked, after a signed line": lambda ours: ([*ours[1:], unsigned(9, "a", date=-50)], "y"),
    "unlinked, after a linked line": lambda ours: ([linked(2), unsigned(1, "a"), *ours[1:]], "y"),
    "linked, with a higher revision": lambda ours: ([linked(9, "a", "y"), *ours[1:]], "y"),
    "linked, first of its revision": lambda ours: ([linked(4), *ours], "y"),
    "linked, last of its revision": lambda ours: ([*ours, linked(4, date=-50)], "y"),
}


@pytest.mark.parametrize("name", LEDGERS)
def test_a_rearranged_ledger(signed, name):
    lines, declared = LEDGERS[name](signed)
    set_events(lines)
    assert agreed() == declared


def test_adopted_lines_declare_and_no_others_do(signed):
    set_events([unsigned(1, "a"), unsigned(2, "b", "a")])
    Path(PUBLIC).unlink()
    cpabe("publish", "-a", "acme", "--force")
    cpabe("list", "-a", "acme", "--adopt")
    set_events([unsigned(1, "c"), *LEDGER.read_text().splitlines(keepends=True)[1:]])
    assert agreed() == "b"
