"""list --can-open -r: who can read each file of a tree."""

import os
from pathlib import Path

from cli.harness import cpabe, day, inspect, keygen, objects, opens, sealed, write

TREE = ["list", "-a", "acme", "--can-open", "tree", "-r"]


def groups(*arguments, **options):
    return [
        (group["policies"], group["files"], [key["name"] for key in group["keys"]])
        for group in objects(*TREE, *arguments, **options)
    ]


def test_the_groups_say_what_the_keys_do():
    os.makedirs("tree/below")
    keygen("bo", "staff"), keygen("temp", "staff", "x", "--expires", day(5))
    sealed("staff", name="tree/a"), sealed("staff", "--armor", name="tree/below/b")
    sealed("staff", name="tree/c", faults={"days": 1})
    sealed("x or level > 3", name="tree/d").rename("tree/any name")
    sealed("nobody", name="tree/e")
    cpabe("revoke", "-a", "acme", "bo")
    sealed("staff", name="tree/f"), sealed("staff", name="tree/g", faults={"days": 6})
    found = groups()
    assert found == [
        (["nobody"], ["tree/e.cpabe"], []),
        (["staff"], ["tree/g.cpabe"], ["ana"]),
        (["staff"], ["tree/a.cpabe", "tree/below/b.cpabe", "tree/c.cpabe"], ["ana", "bo", "temp"]),
        (["staff"], ["tree/f.cpabe"], ["ana", "temp"]),
        (["x or level >= 4"], ["tree/any name"], ["ana", "temp"]),
    ]
    for _, files, names in found:
        for path in files:
            assert [name for name in ["ana", "bo", "temp"] if opens(f"{name}.key", path)] == names
            assert [key["name"] for key in objects(*TREE[:4], path)] == names
    result = cpabe(*TREE, says="cannot know")
    assert b"    key 2 (bo), although it is revoked\n" in result.stdout


def test_as_of_an_earlier_day():
    os.mkdir("tree"), sealed("staff", name="tree/a")
    keygen("bo", "staff", faults={"days": 2})
    cpabe("revoke", "-a", "acme", "ana", faults={"days": 4})
    for ahead, keys in {1: [False], 3: [False, False], 4: [True, False]}.items():
        (group,) = objects(*TREE, "--as-of", day(ahead), faults={"days": 5})
        assert [key["revoked"] for key in group["keys"]] == keys


def test_what_it_cannot_judge_is_said():
    os.mkdir("tree"), cpabe("setup", "other")
    sealed("staff", "-P", "other/public.json", name="tree/both")
    cpabe("encrypt", "-P", "other/public.json", "-p", "staff", "-o", "tree/theirs.cpabe")
    write("tree/plain.txt", "hello"), os.symlink("both.cpabe", "tree/link.cpabe")
    listed = objects(*TREE, says="2 other files not examined")
    assert [(group["policies"], len(group["keys"])) for group in listed] == [
        ([], 0),
        (["staff"], 1),
    ]
    other = inspect("other/public.json")["fingerprint"]
    assert all(group["other_authorities"] == [other] for group in listed)
    cpabe(*TREE, "--strict", expect=1, says="another authority")

    write("tree/a.cpabe", Path("tree/both.cpabe").read_bytes()[:300])
    assert len(groups(expect=4, says="tree/a.cpabe")) == 2
    cpabe("list", "-a", "acme", "-r", expect=2)
    cpabe(*TREE[:-1], expect=2, says="-r")
    cpabe(*TREE[:4], "missing", "-r", expect=1)
