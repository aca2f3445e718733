"""The files of Bethencourt's toolkit: opening them, and moving them to our format."""

import functools
import hashlib
import json
import os
import random
import resource
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    PUBLIC,
    cpabe,
    decrypt,
    environment,
    flipped,
    inspect,
    keygen,
    mode,
    need_curve,
    objects,
    opens,
    sealed,
    snapshot,
    write,
)
from cli.old_toolkit import CURVE, Authority, element, leaf, number
from machines import SANITIZED

WARNING = "not authenticated"
POLICY = (2, "staff", (2, "absent", "audit", "other", "legal"))
DATA = random.Random(0).randbytes(70_001)


@functools.cache
def old_files():
    old = Authority()
    return {
        "pub_key": old.public_key(),
        "master_key": old.master_key(),
        "priv_key": old.key("legal", "staff", "audit"),
        "guest_key": old.key("staff", "audit"),
        "foreign_key": Authority(2).key("legal", "staff", "audit"),
        "old.cpabe": old.encrypt(POLICY, DATA),
        "short.cpabe": old.encrypt("staff", b"short"),
    }


@pytest.fixture(autouse=True)
def _old_files(acme):
    need_curve("type-a")
    for name, data in old_files().items():
        write(name, data)


def opened(*arguments, key="priv_key", **options):
    return decrypt(*arguments, key=key, **{"says": WARNING, **options})


def move(*arguments, **options):
    return cpabe("rewrap", "-k", "priv_key", "-P", PUBLIC, *arguments, **options)


def test_the_files_that_the_real_toolkit_made(vectors):
    real = Path(os.environ.get("CPABE_VECTORS", "")) / "classic"
    cases = vectors("classic/cases.json")
    contents = {}
    for case in cases:
        denied = case["expected"] == "denied"
        result = decrypt("-c", real / case["file"], key=real / case["key"], expect=3 * denied)
        if denied:
            assert result.stdout == b""
            continue
        assert hashlib.sha256(result.stdout).hexdigest() == case["expected"]
        assert WARNING in result.message
        contents[case["file"]] = result.stdout
    assert len(contents) == 9
    for name, data in contents.items():
        assert opened("-c", real / name, key=real / "master_key").stdout == data
    for key, attributes in {case["key"]: case["attributes"] for case in cases}.items():
        assert sorted(inspect(real / key)["attributes"]) == sorted(attributes)
    assert inspect(real / "pub_key")["kind"] == "old-public-key"


def test_opening_by_name_by_pipe_and_in_part():
    opened("old.cpabe")
    assert Path("old").read_bytes() == DATA and mode("old") == 0o600
    assert opened(stdin=old_files()["old.cpabe"]).stdout == DATA
    assert opened("-c", "old.cpabe", key="master_key").stdout == DATA
    assert (
        opened("-c", "--offset", "65530", "--length", "20", "old.cpabe").stdout == DATA[65530:65550]
    )
    assert opened("--test", "old.cpabe").stdout == b""
    # Each key serves its own kind of file, and a foreign one spoils nothing.
    keys = ["-k", "foreign_key", "-k", "ana.key"]
    assert opened(*keys, "-c", "short.cpabe", sealed("staff")).stdout == b"shortsecret"


@pytest.mark.parametrize("size", [0, 11, 12, 13, 65531, 65532, 65533])
def test_sizes_around_a_block_and_a_buffer(size):
    assert opened(stdin=Authority().encrypt("staff", DATA[:size])).stdout == DATA[:size]


def test_a_denial_and_a_foreign_key_write_nothing():
    before = snapshot()
    result = opened("old.cpabe", key="guest_key", expect=3, says="guest_key has: 'staff, audit'")
    assert "staff and 2 of (absent, audit, other, legal)" in result.message
    opened("old.cpabe", key="foreign_key", expect=4, says="another authority's")
    opened("--strict", "old.cpabe", expect=1)
    assert snapshot() == before


def test_an_old_key_counts_only_when_it_is_named():
    write("keys/old.key", old_files()["priv_key"])
    write("keys/ana.key", Path("ana.key").read_bytes())
    decrypt("old.cpabe", key="keys", expect=2, says="if -k names the file of one of its old keys")
    cpabe("decrypt", "old.cpabe", env={"CPABE_KEY": "priv_key"}, expect=2, says="when -k names")
    cpabe("decrypt", "--master-key", "master_key", "old.cpabe", expect=2, says="when -k names")
    cpabe("import", "priv_key", expect=2, says="when -k names")
    decrypt(sealed("staff"), key="priv_key", expect=2, says="old toolkit's keys do not open")
    assert not Path("old").exists()


def test_it_never_passes_for_signed_or_salvaged():
    demand = ["-P", PUBLIC, "--signed-by", "staff"]
    assert opened(*demand, "-c", "old.cpabe", expect=4, says="is not signed").stdout == b""
    opened("--salvage", "old.cpabe", expect=2, says="damage cannot be located")


def test_an_update_keeps_an_output_that_differs():
    opened("old.cpabe")
    assert objects("decrypt", "-k", "priv_key", "-uf", "old.cpabe")[0]["result"] == "up-to-date"
    write("old", "edited")
    opened("-uf", "old.cpabe", expect=1, says="nothing shows which is the newer")
    assert Path("old").read_text() == "edited"


def test_cpabe_dec_takes_them():
    cpabe("pub_key", "priv_key", "old.cpabe", program="cpabe-dec", says=WARNING)
    assert Path("old").read_bytes() == DATA and not Path("old.cpabe").exists()
    cpabe("priv_key", "pub_key", "short.cpabe", program="cpabe-dec", expect=1, says="a user's key")
    cpabe("pub_key", "foreign_key", "short.cpabe", program="cpabe-dec", expect=1)
    assert Path("short.cpabe").exists() and not Path("short").exists()


def test_inspecting():
    facts = inspect("old.cpabe")
    assert (facts["kind"], facts["format"], facts["authenticated"]) == ("old-ciphertext", 0, False)
    assert facts["policy"] == "staff and 2 of (absent, audit, other, legal)"
    assert (facts["plaintext_bytes"], facts["rows"]) == (len(DATA), 5)
    assert inspect("priv_key")["attributes"] == ["legal", "staff", "audit"]
    assert inspect("master_key")["kind"] == "old-master-key"
    assert b"encrypted by the old cpabe toolkit" in cpabe("inspect", "old.cpabe").stdout


def test_moving_takes_its_policy_from_the_user_alone():
    before = snapshot()
    move("old.cpabe", expect=2, says="anyone can widen")
    move("-p", "staff", "--from", "staff", "short.cpabe", expect=2, says="anyone can widen")
    move("-p", "board", "old.cpabe", expect=1, says="perhaps widen its policy")
    shown = move("-p", "board", "--dry-run", "--allow-wider", "old.cpabe").stdout
    assert b"policy-may-be-wider" in shown and b"old: staff and 2 of (absent," in shown
    narrower = json.loads(move("-p", "staff and b", "--dry-run", "--json", "short.cpabe").stdout)
    assert (narrower["changes"], narrower["old_policy"]) == (["no-wider"], "staff")
    assert snapshot() == before
    os.chmod("old.cpabe", 0o640)
    move("-p", "board", "--allow-wider", "old.cpabe", says=WARNING)
    assert snapshot().keys() == before.keys() and mode("old.cpabe") == 0o640
    assert inspect("old.cpabe")["stanzas"][0]["policy"] == "board"
    assert decrypt("-c", "old.cpabe", key=keygen("bo", "board")).stdout == DATA
    assert not opens("ana.key", "old.cpabe")


def test_moving_as_a_filter():
    moved = move("-p", "staff", "--allow-wider", stdin=old_files()["old.cpabe"]).stdout
    assert decrypt(stdin=moved).stdout == DATA
    move("-p", "staff", "-o", "new.cpabe", "short.cpabe")
    assert decrypt("-c", "new.cpabe").stdout == b"short"
    assert Path("short.cpabe").read_bytes() == old_files()["short.cpabe"]


def test_moving_a_tree_by_rules_can_be_run_again():
    rules = '[[rule]]\npath = "board/"\npolicy = "board"\narmor = true\n'
    rules += '[[rule]]\npath = "*"\npolicy = "staff"\n'
    write("tree/.cpabe.toml", f'public_key = "../{PUBLIC}"\n' + rules)
    write("tree/board/plan.cpabe", old_files()["old.cpabe"])
    write("tree/note.cpabe", old_files()["short.cpabe"])
    broken = write("tree/broken.cpabe", old_files()["old.cpabe"][:-1])
    command = ["rewrap", "-k", "../priv_key", "-r", "."]
    cpabe(*command, "--dry-run", cwd="tree", expect=1, says="perhaps widen its policy")
    command.append("--allow-wider")
    cpabe(*command, cwd="tree", expect=4, says="rewrapped 2 files; 0 up to date; 1 failed")
    assert broken.read_bytes() == old_files()["old.cpabe"][:-1]
    write(broken, old_files()["old.cpabe"])
    cpabe(*command, cwd="tree", says="rewrapped 1 file; 2 up to date")
    plan = inspect("tree/board/plan.cpabe")
    assert plan["armored"] and plan["stanzas"][0]["policy"] == "board"
    assert decrypt("-c", "tree/note.cpabe", "tree/broken.cpabe").stdout == b"short" + DATA


def test_moving_finds_files_of_any_name_and_can_be_finished_on_another_day():
    cpabe("publish", "-a", "acme", "--lifetime", "30")
    write("folder/short.enc", old_files()["short.cpabe"])
    move("-p", "staff", "-r", "folder", says="rewrapped 1 file")
    move("-p", "staff", "-r", "folder", faults={"days": 1}, says="1 up to date")
    assert decrypt("-c", "folder/short.enc").stdout == b"short"


def test_a_name_that_looks_like_part_of_a_number_is_shown_as_it_is():
    key = write("key", Authority().key("age_ge_18", "n_flexint_2", "n_lt_2^02", "n_flexint_x0"))
    assert inspect(key)["attributes"] == ["age_ge_18", "n = 2"]


@pytest.mark.parametrize("command", [["inspect", "-"], ["decrypt", "-k", "priv_key"]])
def test_a_stream_is_read_no_further_than_its_lengths_say(command):
    script = '{ cat short.cpabe; cat /dev/zero; } | cpabe "$@"'
    result = subprocess.run(
        ["sh", "-c", script, "sh", *command], env=environment(), capture_output=True, timeout=60
    )
    assert result.returncode == 4 and b"after its end" in result.stderr


def test_without_libcrypto_only_these_files_fail():
    write("libraries/libcrypto.so.3", "")
    without = {"LD_LIBRARY_PATH": "libraries"}
    opened("old.cpabe", env=without, expect=1, says="needs AES from OpenSSL's libcrypto")
    assert decrypt("-c", sealed("staff"), env=without).stdout == b"secret"


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs far more memory")
def test_a_large_file_streams():
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (40 << 20, 40 << 20))

    data = bytes(96 << 20)
    large = write("large.cpabe", Authority().encrypt("staff", data))
    assert opened("-j1", stdin=large.read_bytes(), preexec_fn=limit).stdout == data
    move("-j1", "-p", "staff", large, preexec_fn=limit)
    assert inspect(large)["plaintext_bytes"] == len(data)


def with_root(root):
    return Authority().encrypt(None, b"short", root=root)


def gate(threshold, count):
    return number(threshold) + number(count)


def with_point(x, y):
    return with_root(gate(1, 2) + leaf("staff", 1) + leaf("unused", 1)[:-132] + element(x, y))


def outside_the_group():
    return (c.c[0] for c in CURVE.g1.random_point(random.Random(0)))


HOSTILE = {
    "padding": (lambda: Authority().encrypt("staff", DATA, padding=b"\1"), "does not decrypt"),
    "inner-length": (lambda: flipped(old_files()["old.cpabe"], 8), "does not decrypt"),
    "outer-length": (lambda: flipped(old_files()["old.cpabe"], 3), "does not decrypt"),
    "cut-in-payload": (lambda: old_files()["old.cpabe"][:5000], "cut short"),
    "cut-in-capsule": (lambda: old_files()["old.cpabe"][:-1], "cut short"),
    "longer": (lambda: old_files()["old.cpabe"] + b"\n", "after its end"),
    "huge-payload": (lambda: number(2**32 - 20) + number(2**32 - 16) + bytes(99), "cut short"),
    "huge-capsule": (lambda: number(0) + number(16) + bytes(16) + number(2**32 - 1), "limit"),
    "target": (lambda: flipped(old_files()["short.cpabe"], 90), "not in its group"),
    "threshold-0": (lambda: with_root(gate(0, 2) + leaf("a", 1) * 2), "impossible threshold"),
    "threshold-3": (lambda: with_root(gate(3, 2) + leaf("a", 1) * 2), "impossible threshold"),
    "one-child": (lambda: with_root(gate(1, 1) + leaf("a", 1)), "impossible threshold"),
    "many-children": (lambda: with_root(gate(1, 2**32 - 1) + leaf("a", 1)), "cut short"),
    "many-leaves": (lambda: with_root(gate(1, 10_001) + leaf("a", 1) * 10_001), "limit"),
    "deep": (lambda: with_root(gate(1, 2) * 500_000), "limit"),
    "long-name": (lambda: with_root(leaf("a" * 2000, 1)), "longer than"),
    "after-the-root": (lambda: with_root(leaf("staff", 1) + b"\0"), "after its end"),
    "order-2": (lambda: with_point(0, 0), "not in its group"),
    "off-the-curve": (lambda: with_point(1, 1), "not in its group"),
    "unreduced": (lambda: with_point(CURVE.p, 0), "not in its group"),
    "outside-the-group": (lambda: with_point(*outside_the_group()), "not in its group"),
}


@pytest.mark.parametrize("case", HOSTILE)
def test_a_hostile_old_file_is_refused_before_any_byte_is_written(case):
    make, says = HOSTILE[case]
    data = write("hostile.cpabe", make()).read_bytes()
    before = snapshot()
    assert opened(stdin=data, expect=4, says=says).stdout == b""
    opened("hostile.cpabe", expect=4, says=says)
    move("-p", "staff", "hostile.cpabe", expect=4, says=says)
    assert snapshot() == before


def test_hostile_names_are_escaped():
    write("odd.cpabe", with_root(leaf("\x1b[2J", 1)))
    assert "\x1b" not in opened("odd.cpabe", expect=3, says="2J").message
    assert b"\x1b" not in cpabe("inspect", "odd.cpabe").stdout


@pytest.mark.parametrize("name", ["priv_key", "master_key", "pub_key"])
def test_a_damaged_old_key_is_refused(name):
    data = old_files()[name]
    cpabe("inspect", write("bad", flipped(data, len(data) - 1)), expect=4, says="not in its group")
    if name != "master_key":  # which only its size identifies
        cpabe("inspect", write("bad", data[:-1]), expect=4, says="cut short")
