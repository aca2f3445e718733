"""The table of what a replacement may change, for each way of replacing an encrypted file."""

import os
import shutil
from pathlib import Path

import pytest

from cli.harness import (
    PUBLIC,
    cpabe,
    decrypt,
    encrypt,
    inspect,
    keygen,
    need_curve,
    opens,
    sealed,
    write,
)
from cli.hints import follow

FILE = Path("file.cpabe")
OTHER = ["-P", "other/public.json"]
WAYS = {
    "encrypt -f": lambda *more, **options: cpabe("encrypt", "-f", "file", *more, **options),
    "encrypt -uf": lambda *more, **options: cpabe("encrypt", "-uf", "file", *more, **options),
    "rewrap": lambda *more, **options: cpabe("rewrap", "-k", "ana.key", FILE, *more, **options),
    "rewrap -o": lambda *more, **options: cpabe(
        "rewrap", "-k", "ana.key", "-fo", FILE, shutil.copy(FILE, "copy.cpabe"), *more, **options
    ),
}
each_way = pytest.mark.parametrize("replace", WAYS.values(), ids=WAYS)


@pytest.fixture(autouse=True)
def plaintext(acme):
    write("file", "one")


def refused(replace, *arguments, says, **options):
    before = FILE.read_bytes()
    result = replace(*arguments, expect=1, says=says, **options)
    assert FILE.read_bytes() == before
    return result


@each_way
@pytest.mark.parametrize(
    "before, after, flags",
    [
        (["-p", "staff and level >= 3"], ["-p", "staff"], ["--allow-wider"]),
        (["-p", "staff"], [*OTHER, "-p", "staff"], ["--allow-wider"]),
        ([*OTHER, "-p", "staff"], ["-p", "staff"], ["--allow-drop"]),
        (
            [*OTHER, "-p", "staff and level >= 3"],
            ["-p", "staff"],
            ["--allow-wider", "--allow-drop"],
        ),
    ],
    ids=["wider", "added", "dropped", "both"],
)
def test_each_change_needs_its_own_flag(replace, before, after, flags):
    cpabe("setup", "other")
    cpabe("encrypt", "-P", PUBLIC, *before, "file")
    refused(replace, "-P", PUBLIC, *after, says=" ".join(flags))
    for wrong in {"--allow-wider", "--allow-drop"} - set(flags):
        refused(replace, "-P", PUBLIC, *after, wrong, says=flags[0])
    replace("-P", PUBLIC, *after, *flags, "--strict")
    assert [one["policy"] for one in inspect(FILE)["stanzas"]] == ["staff"] * (
        1 + (OTHER[1] in after)
    )


@each_way
def test_no_other_flag_lets_a_revoked_key_back_in(replace, tmp_path):
    keygen("bo", "staff")
    old = ["-P", shutil.copy(PUBLIC, "old.json"), "-p", "staff"]
    elsewhere = {"XDG_STATE_HOME": str(tmp_path / "elsewhere")}
    cpabe("revoke", "-a", "acme", "bo")
    encrypt("staff", "file")
    refused(replace, *old, "--allow-wider", "--allow-drop", says="--allow-readmit", env=elsewhere)
    WAYS["rewrap"](*old, "--allow-readmit", env=elsewhere)
    assert opens("bo.key", FILE)


@each_way
def test_a_restored_key_needs_no_flag(replace):
    keygen("bo", "staff")
    cpabe("revoke", "-a", "acme", "bo")
    encrypt("staff", "file")
    cpabe("revoke", "-a", "acme", "--undo", "bo")
    replace("-P", PUBLIC, "-p", "staff")
    assert opens("bo.key", FILE)


@pytest.mark.parametrize(
    "form, word", [(["--pad"], "padding"), (["--sign", "ana.sign"], "signature")]
)
def test_padding_and_signatures_are_not_lost(form, word):
    cpabe("keygen", "-a", "acme", "--signing", "-n", "ana", "-o", "ana.sign", "staff")
    encrypt("staff", "file", *form)
    encrypt("staff", "-u", "file")
    write("file", "two")
    for way in ("encrypt -f", "encrypt -uf"):
        refused(WAYS[way], "-P", PUBLIC, "-p", "staff", says=f"drop its {word}")
    encrypt("staff", "-uf", "file", *form)
    encrypt("staff", "-f", "file", "--allow-drop")


def test_an_unreadable_header_may_be_the_narrower():
    FILE.write_bytes(sealed("staff").read_bytes()[:200])
    refused(WAYS["encrypt -f"], "-P", PUBLIC, "-p", "staff", says="header cannot be read")
    encrypt("staff", "-f", "file", "--allow-wider")


@pytest.mark.parametrize("way", [*WAYS, "edit", "rekey", "link"])
def test_another_name_fails_only_a_narrowing(way):
    keygen("bo", "staff")
    encrypt("staff", "file")
    if way == "link":
        os.symlink(FILE.rename("other-name"), FILE)
    else:
        os.link(FILE, "other-name")
    given = ["-P", PUBLIC, "-p", "staff"]
    replace = WAYS.get(way, WAYS["encrypt -f"])
    if way == "edit":
        given = ["-P", PUBLIC, "-k", "ana.key"]

        def replace(*more, **options):
            return cpabe("edit", FILE, *more, env={"VISUAL": "echo more >>"}, **options)

    if way == "rekey":
        replace, given = WAYS["rewrap"], [*given, "--rekey"]
    else:
        cpabe("revoke", "-a", "acme", "bo")
    follow(refused(replace, *given, says="would still open"))
    replace(*given)
    assert opens("bo.key", FILE) == (way == "rekey")

    os.link(FILE, "snapshot")
    write("file", "two")
    assert encrypt("staff", "-f", "file", "--strict").message == ""


def test_removing_needs_every_name():
    os.link("file", "twin")
    encrypt("staff", "--rm", "file", expect=1, says="another hard link")
    assert not FILE.exists()
    encrypt("staff", "--rm", "file", "twin")
    assert not Path("file").exists() and not Path("twin").exists()


def test_an_empty_stream_replaces_nothing():
    sealed("staff")
    refused(lambda **options: encrypt("staff", "-fo", FILE, **options), says="input is empty")
    encrypt("staff", "-o", "new.cpabe")
    encrypt("staff", "-fo", FILE, write("empty", ""))
    assert decrypt("-c", FILE).stdout == b""


def test_an_encrypted_file_is_encrypted_again_only_as_a_stream():
    inner = sealed("staff").read_bytes()
    encrypt("staff", FILE, expect=2, says="already encrypted")
    assert decrypt(stdin=encrypt("staff", stdin=inner).stdout).stdout == inner


def test_an_update_removes_its_input():
    encrypt("staff", "file")
    FILE.write_bytes(FILE.read_bytes()[:-1] + b"?")  # which no update can see
    encrypt("staff", "-u", "--rm", "file")
    assert not Path("file").exists() and decrypt("-c", FILE).stdout == b"one"


def test_two_inputs_with_one_output_write_nothing():
    for name in ("p1", "p2"):
        os.mkdir(name)
        sealed("staff", name=f"{name}/v")
    decrypt("--output-dir", "got", "p1/v.cpabe", "p2/v.cpabe", expect=1, says="another input")
    assert not Path("got").exists()


def test_an_insecure_curve_must_be_meant():
    need_curve("type-a")
    cpabe("setup", "weak", "--curve", "type-a", "--insecure")
    weak = ["-P", "weak/public.json", "-p", "staff"]
    for command in (["encrypt", "file"], ["encrypt", "--records"], ["age-recipient"]):
        cpabe(*command, *weak, expect=2, says="--insecure")
        cpabe(*command, *weak, "--insecure", "--strict")
    cpabe("rewrap", "-k", "weak/master.json", "--rekey", *weak, FILE)


class TestClassic:
    @pytest.fixture(autouse=True)
    def encrypted(self, plaintext):
        cpabe("-k", PUBLIC, "file", "staff", program="cpabe-enc")

    def test_an_edit_is_moved_aside(self):
        for text in ("one", "two", "three"):
            write("file", text)
            cpabe("-k", PUBLIC, "ana.key", FILE, program="cpabe-dec")
        assert {path.name: path.read_text() for path in Path().glob("file.~*")} == {
            "file.~1~": "two",
            "file.~2~": "three",
        }

    def test_only_an_encrypted_file_is_replaced(self):
        cpabe("-k", PUBLIC, "file", "staff or other", program="cpabe-enc")
        cpabe("-k", "-o", write("notes", "mine"), PUBLIC, "file", "staff", program="cpabe-enc")
        assert [(path.name, path.read_text()) for path in Path().glob("*.~*")] == [
            ("notes.~1~", "mine")
        ]
