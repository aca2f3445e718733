"""The second implementation reads the program's files with negation, and those of joint."""

import pytest

from second import files
from second.authority import TEXT, Authority, on_one_curve
from second.encoding import Refused
from second.ledger import Ledger


@on_one_curve
def test_negation(tmp_path, curve):
    acme = Authority(tmp_path, curve, "--lifetime", "9")
    held = ["site = bergen", "floor = 2", "hired = 2020-01-02"]
    acme.issue("old", *held)
    others = ["guest", "site = oslo", "floor = 1", "hired = 2020-01-01"]
    acme.run("declare", "-a", "acme", "--negatable", *held, *others)
    acme.run("renew", "-a", "acme", "-o", ".", "--plain")
    file = acme.encrypt(f"not ({' or '.join(others)})")
    assert files.decrypt(acme.key("old.1.key"), file) == TEXT
    with pytest.raises(Refused, match="does not satisfy"):
        files.decrypt(acme.issue("bo", "guest", *held), file)
    declared = acme.key("acme/public.json").document["declared"]
    assert Ledger(acme.text("acme/ledger.jsonl")).declared == set(map(tuple, declared))


@on_one_curve
def test_joint(tmp_path, curve):
    acme = Authority(tmp_path, curve, "--scheme", "joint", "--label", "acme")
    acme.run("setup", "uni", "--curve", curve, "--scheme", "joint", "--label", "uni")
    for person in ["\u00c5sa", "bo"]:
        acme.run("keygen", "-a", "uni", "--person", person, "-o", person, "b", "c")
    clerk = acme.issue("clerk", "--person", "\u00e5sa", "a")
    file = acme.encrypt("acme::a and uni::2 of (b, x, c)", "-P", "uni/public.json")
    assert files.decrypt([clerk, acme.key("\u00c5sa")], file) == TEXT
    assert files.decrypt([clerk, acme.key("uni/master.json")], file) == TEXT
    with pytest.raises(Refused, match="not made from its seed"):
        files.decrypt([clerk, acme.key("bo")], file)
