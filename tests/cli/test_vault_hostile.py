"""Vaults that a stranger has made or changed. Each case has a control, which differs in one way."""

import functools
import json
import os
import shutil
from pathlib import Path

import pytest

from cli.confinement import confined
from cli.harness import MASTER, PUBLIC, cpabe, elsewhere, keygen, sealed, snapshot, write
from cli.vaults import files_in, listed, object_of, put, read, seen_by, stored, study, tree
from second import files, stanzas, vault
from second.keys import read_key
from second.vault import DIRECTORY, LINK, directory, entry, link

ADOPT = ["--adopt", "-k", MASTER]
ID = "ab" * 16
file = functools.partial(vault.file, "shared")


class Forger:
    """Has the public key, and nothing else."""

    def __init__(self, attribute="staff"):
        self.file_key = os.urandom(32)
        public = read_key(Path(PUBLIC).read_bytes())
        self.wrapped = [stanzas.wrap(public, [["flag", attribute]], self.file_key)]

    def part(self, entries, vault_id=ID, count=None, **form):
        plaintext = vault.plaintext_of(vault_id, entries, count)
        form = {"padded": True, "holds": "vault-part"} | form
        return vault.write_part(
            "shared", files.write(self.wrapped, self.file_key, plaintext, **form)
        )

    def make(self, *parts, **options):
        return vault.write_revision("shared", ID, [self.part(part, **options) for part in parts])

    def plant(self, entries):
        (head,) = vault.heads("shared").values()
        parts = [*head["parts"], self.part(entries, head["vault"])]
        return vault.write_revision("shared", head["vault"], parts)


def get(*arguments, **options):
    return confined(
        "vault", "get", "shared", "-k", "ana.key", "-o", "top/mine", *arguments, **options
    )


def test_no_entry_has_a_path_that_escapes_and_no_malformed_part_is_used():
    forger, good = Forger(), file(0, b"good", b"x")
    deep = [directory(depth, b"d" * 1000) for depth in range(33)]
    for says, entries, options in [
        *(
            ("name that no file", [file(0, name, b"x")], {})
            for name in (b"../up", b"/tmp/x", b"a/b", b"", b"a\0", b"x" * 1025)
        ),
        *(
            ("name that no file", [directory(0, name), file(1, b"up", b"x")], {})
            for name in (b"..", b".")
        ),
        ("in no directory", [link(0, b"out", b".."), file(1, b"up", b"x")], {}),
        ("in no directory", [file(1, b"up", b"x")], {}),
        ("repeat a name", [link(0, b"out", b".."), directory(0, b"out")], {}),
        ("out of order", [good, file(0, b"bad", b"x")], {}),
        ("impossible mode", [file(0, b"setuid", b"x", mode=0o4755)], {}),
        ("impossible mode", [entry(0, b"late", DIRECTORY, nanoseconds=10**9)], {}),
        ("impossible target", [entry(0, b"link", LINK, b"\0\0")], {}),
        ("unknown type", [entry(0, b"device", 5)], {}),
        ("limit of 32,768", deep, {}),
        ("limit of 10,000,000", [good], {"count": 2**63}),
        ("cut short", [good], {"count": 10**7}),
        ("follows its last", [good, good], {"count": 1}),
        ("never compressed", [good], {"compressed": True}),
        ("another vault", [good], {"vault_id": "cd" * 16}),
        ("not a vault's part", [good], {"holds": None}),
    ]:
        forger.make(entries, **options)
        get(expect=4, says=says)
        assert not os.path.exists("top")
    forger.make([directory(0, b"d"), good])
    get()
    assert files_in("top") == {"mine/good": b"x"}


def test_nothing_is_written_through_a_link():
    forger = Forger()
    os.makedirs("top/outside")
    through = [directory(0, b"out"), file(1, b"x", b"x")]
    forger.make([link(0, b"out", b"../outside")], through)
    get("-f", expect=4, says="more than one part")
    assert not os.listdir("top/outside") and not os.path.islink("top/mine/out")
    shutil.rmtree("top/mine")
    # One vault leaves a link, and the next would write through it.
    write("top/outside/file", "mine")
    forger.make([link(0, b"file", b"../outside/file"), link(0, b"out", b"../outside")]), get()
    forger.make([file(0, b"file", b"theirs"), *through])
    get("-f", expect=1, says="no link is followed")
    assert files_in("top/outside") == {"file": b"mine"}
    os.remove("top/mine/out"), get()
    assert files_in("top/mine") == {"file": b"theirs", "out/x": b"x"}


def test_nothing_that_governs_git_or_cpabe_is_written():
    names = [
        b".git",
        b".GIT",
        b".git. ",
        b"GIT~1",
        b".git::$INDEX_ALLOCATION",
        ".g\u200cit".encode(),
    ]
    entries = [[directory(0, name), file(1, b"config", b"x")] for name in [*names, b".github"]]
    Forger().make(*entries, [file(0, b".cpabe.toml", b"x"), link(0, b".gitattributes", b"x")])
    get(expect=4, says="8 failures")
    assert os.listdir("top/mine") == [".github"] and files_in("top") == {
        "mine/.github/config": b"x"
    }


def test_a_file_that_two_parts_claim_overwrites_nothing():
    forger, first = Forger(), [file(0, b"a", b"one"), file(0, b"b", b"b")]
    forger.make(first, [file(0, b"a", b"two")])
    write("top/mine/a", "mine")
    get("-f", expect=4, says="a: is listed in more than one part")
    assert files_in("top/mine") == {"a": b"mine", "b": b"b"}
    assert not read("cat", "a", expect=4).stdout and listed(expect=4) == ["b"]
    forger.make(first, [file(0, b"c", b"two")]), get("-f")


@pytest.mark.parametrize("kind", ["file", "directory", "link"])
def test_names_that_collide_on_this_system_overwrite_nothing(kind):
    def entries(name, data):
        return {
            "file": [file(0, name, data)],
            "link": [link(0, name, data)],
            "directory": [directory(0, name), file(1, data, data)],
        }[kind]

    Forger().make(entries(b"Twin", b"one") + entries(b"twin", b"two"))
    for _ in range(2):
        get("-f", "-j1", faults={"fold": "Twin"}, expect=1)
        assert list(files_in("top").values()) in ([b"one"], ["one"])
    shutil.rmtree("top"), get()
    assert len(files_in("top")) == 2


def test_a_name_that_this_system_cannot_have_fails_alone():
    Forger().make([file(0, b"a" * 256, b"x"), file(0, b"b" * 255, b"x")])
    get(expect=1, says="too long")
    assert list(tree("top/mine")) == ["b" * 255]


def test_an_object_gives_no_more_than_its_entry_says():
    forger, zeros = Forger(), bytes(8 << 20)
    forger.make([file(0, b"bomb", zeros, claims=b"small", compressed=True)])
    assert not read("cat", "bomb", expect=4, says="not those that its entry lists").stdout
    forger.make([file(0, b"bomb", zeros, compressed=True)])
    assert read("cat", "bomb").stdout == zeros


@pytest.mark.parametrize("attack", ["swapped", "forged"])
def test_under_a_demand_no_byte_of_another_object_is_released(attack):
    for name in "ab":
        write(f"study/{name}", name * 200_000)
    put("-P", PUBLIC, "-p", "staff", "--sign", keygen("pub", "--signing", "steward"))
    demand = ["-P", PUBLIC, "--signer", "pub"]
    assert read("cat", "a", *demand).stdout == b"a" * 200_000
    if attack == "swapped":
        shutil.copy(object_of("b"), object_of("a"))
    else:  # by a reader, who knows its key
        (head,) = vault.heads("shared").values()
        part = next(Path("shared/parts").iterdir()).read_bytes()
        plaintext = files.decrypt(read_key(Path("ana.key").read_bytes()), part, holds="vault-part")
        key = dict(vault.read_entries(plaintext, head["vault"]))[b"a"].data[1]
        vault.write_object("shared", key, b"a" * 199_999 + b"!")
    assert not read("cat", "a", *demand, expect=4).stdout
    read("cat", "a", expect=4), read("check", *demand, expect=4), get(*demand, expect=4)
    assert list(tree("top/mine")) == ["b"]


def test_a_planted_part_does_not_pass_a_demand_and_is_not_adopted_by_a_signer():
    study()
    sign, demand = (
        ["--sign", keygen("pub", "--signing", "steward")],
        ["-P", PUBLIC, "--signer", "pub"],
    )
    put(*sign), put(*sign, *ADOPT, env=elsewhere())
    put("--sign", keygen("eve", "--signing", "steward"), *ADOPT, expect=4, says="not by 'eve'")
    planted = Forger().plant([file(0, b"planted", b"x")])
    assert "planted" in listed() and "planted" not in listed("ana.key", *demand, expect=4)
    assert not read("cat", "readme.txt", *demand, expect=4).stdout
    put(*sign, *ADOPT, "--keep", expect=4, says="is not signed")
    planted.unlink(), put(*sign, *ADOPT), read("ls", *demand)


def test_a_planted_part_gets_no_key_used_and_no_policy_chosen():
    study(), put()
    key, bait = os.urandom(32), keygen("eve", "guest")
    Forger("guest").plant([file(0, b"next.txt", b"", key=key)])
    write("study/next.txt", "the next secret")
    before = snapshot("shared")
    put(expect=1, says="did not write"), put(*ADOPT, expect=1, says="--allow-wider")
    assert snapshot("shared") == before and listed(bait) == ["next.txt"]
    put(*ADOPT, "--allow-wider")
    read("ls", key=bait, expect=3)
    assert vault.object_path(key) not in stored() and seen_by("ana.key") == files_in("study")


def test_an_adopted_entry_is_not_believed_about_its_object():
    study(), put()
    write("study/next.txt", "true")
    Forger().plant([file(0, b"next.txt", b"fake", claims=b"true")])
    put(*ADOPT)
    assert seen_by("ana.key") == files_in("study")


@pytest.mark.parametrize("flags", [["--keep"], ["--delete"], ["--keep", "--allow-wider"]])
@pytest.mark.parametrize("attribute", ["staff", "guest"])
def test_a_planted_part_learns_no_name(flags, attribute):
    """Whichever of two guesses is right, the planter sees the same of them afterwards."""
    eve, forger, seen = keygen("eve", attribute), Forger(attribute), []
    for number, name in enumerate(["alice", "bob"]):
        for folder in ("study", "shared"):
            shutil.rmtree(folder, ignore_errors=True)
        study(), put()
        write(f"study/legal/{name}/file", "secret")
        guesses = [
            one
            for guess in (b"alice", b"bob")
            for one in (directory(1, guess), file(2, b"file", b"?"))
        ]
        forger.plant([directory(0, b"legal"), *guesses])
        code = put(*ADOPT, *flags, expect=None).returncode
        seen.append((code, read("ls", "-l", "legal", key=eve, expect=None).stdout))
        assert code != 0 or read("cat", f"legal/{name}/file").stdout == b"secret", number
    assert seen[0] == seen[1]


def test_a_part_from_another_vault_or_another_revision_is_refused():
    study(), put(), put(vault="other")
    (head,), (other,) = vault.heads("shared").values(), vault.heads("other").values()
    shutil.copytree("other/parts", "shared/parts", dirs_exist_ok=True)
    vault.write_revision("shared", head["vault"], other["parts"])
    read("ls", expect=4, says="another vault"), put(*ADOPT, expect=4, says="another vault")
    vault.write_revision("shared", head["vault"], head["parts"]), read("ls")
    first, second = (f"shared/parts/{part['name']}.cpabe" for part in head["parts"])
    shutil.copy(first, second)
    read("ls", expect=4, says="not the part that the revision lists")
    cpabe("rewrap", "-k", MASTER, "-P", PUBLIC, "shared", expect=4)
    shutil.copy(sealed("staff"), second), read("ls", expect=4, says="not a vault's part")


@pytest.mark.parametrize("folder", ["revisions", "parts", "data"])
def test_no_link_inside_a_vault_is_followed(folder):
    study(), put()
    inner = sorted(stored(folder))[0]
    for path in {folder, os.path.dirname(inner), inner}:
        os.rename(f"shared/{path}", "moved"), os.symlink(os.path.abspath("moved"), f"shared/{path}")
        before = snapshot("moved")
        read("check", "--prune", faults={"days": 8}, expect=4, says="no link inside a vault")
        if path == folder:
            put("--rekey", expect=4)
        assert snapshot("moved") == before
        os.remove(f"shared/{path}"), os.rename("moved", f"shared/{path}")
    read("check")
    os.remove(f"shared/{inner}"), os.mkfifo(f"shared/{inner}")
    read("check", expect=4, says="not a regular file")


def test_a_revision_has_limits():
    study(), put()
    (path,) = Path("shared/revisions").iterdir()
    good = json.loads(path.read_text())
    many = [{"name": f"{number:032x}", "digest": "0" * 64} for number in range(10_001)]
    for says, change in [
        ("10,000 parts", {"parts": many}),
        ("2.0 MiB", {"ext": "x" * (2 << 20)}),
        ("a part twice", {"parts": good["parts"] * 2}),
        ("no earlier revision", {"follows": [path.stem]}),
        ("lower-case hex", {"parts": [{"name": "../../" + "a" * 26, "digest": "0" * 64}]}),
        ("format version 4", {"cpabe": 4}),
        ("lists no part", {"parts": []}),
    ]:
        path.write_text(json.dumps(good | change))
        get(expect=4, says=says)
    path.write_text(json.dumps(good | {"ext": "x"})), get()
