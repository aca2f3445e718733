import errno
import os
import random
import shutil
import struct
from pathlib import Path

import pytest

from cli.harness import (
    CHUNK,
    MASTER,
    PUBLIC,
    cpabe,
    day,
    decrypt,
    elsewhere,
    inspect,
    keygen,
    opens,
    sealed,
    snapshot,
    with_linux_extras,
    write,
)
from cli.test_damage import reheaded, stanza_with


def rewrap(*arguments, key=MASTER, public=PUBLIC, **options):
    return cpabe("rewrap", "-k", key, "-P", public, *arguments, **options)


def payload(path):
    return path.read_bytes()[inspect(path)["header_bytes"] :]


def policy_of(path):
    return inspect(path)["stanzas"][0]["policy"]


def test_a_new_policy_leaves_the_payload_alone():
    path = sealed("staff", data=random.randbytes(3 * CHUNK))
    before = payload(path)
    rewrap("-p", "audit", "--allow-wider", path, key="ana.key")
    assert payload(path) == before
    assert [opens(key, path) for key in ["ana.key", keygen("bo", "audit")]] == [False, True]
    rewrap("-p", "staff", path, key="ana.key", expect=3)


@pytest.mark.parametrize("options", [[], ["--compress"], ["--armor"]])
def test_rekey_replaces_the_file_key_and_never_skips(options):
    plain = random.randbytes(20 * CHUNK)
    path = sealed("staff", *options, data=plain)
    before = path.read_bytes()
    rewrap("--rekey", path)
    assert path.read_bytes()[-200:-50] != before[-200:-50]
    assert decrypt("-c", path).stdout == plain
    assert inspect(path)["armored"] == (options == ["--armor"])

    path.write_bytes(before[:-70] + b"AAAA" + before[-66:])
    damaged = snapshot()
    rewrap("--rekey", path, expect=4)
    assert snapshot() == damaged


def test_a_tree_follows_revocations_and_skips_what_is_up_to_date():
    os.makedirs("tree/sub")
    paths = [sealed("staff", name="tree/a"), sealed("staff or x", name="tree/sub/b")]
    write("tree/notes", "plain")
    cpabe("publish", "-a", "acme")
    before = snapshot("tree")
    rewrap("-r", "tree", says="rewrapped 0 files; 2 up to date")
    assert snapshot("tree") == before
    cpabe("revoke", "-a", "acme", "ana")
    rewrap("-r", "tree", says="rewrapped 2 files")
    assert [(policy_of(path), opens("ana.key", path)) for path in paths] == [
        ("staff", False),
        ("staff or x", False),
    ]
    rewrap(
        "-r",
        "tree",
        "--from",
        "Staff | X",
        "-p",
        "y",
        "--allow-wider",
        says="1 with another policy",
    )
    assert [policy_of(path) for path in paths] == ["staff", "y"]


def test_from_replaces_only_the_policy_that_it_names():
    cpabe("setup", "other")
    path = sealed("a", "-P", "other/public.json", "-p", "b and c")
    rewrap("-P", "other/public.json", "--from", "a", "-p", "a or z", "--allow-wider", path)
    assert [stanza["policy"] for stanza in inspect(path)["stanzas"]] == ["a or z", "b and c"]


def test_it_moves_the_date_on_for_expiry():
    keygen("temp", "staff", "--expires", day(3))
    path = sealed("staff")
    rewrap(path, faults={"days": 4})
    assert not opens("temp.key", path)
    rewrap(path, expect=1, says="expired keys back in")


def test_it_weakens_nothing_unasked():
    shutil.copy(PUBLIC, "old.json")
    cpabe("revoke", "-a", "acme", "ana")
    cpabe("setup", "other")
    path = sealed("staff")
    before = path.read_bytes()
    old = {"public": "old.json", "env": elsewhere()}
    rewrap(path, "-f", **old, expect=1, says="revoked keys back in (serial 1)")
    rewrap(path, public="other/public.json", expect=1, says="drop the authority")
    assert path.read_bytes() == before

    rewrap(path, "-P", "other/public.json", "--allow-wider")
    assert opens(keygen("zed", "staff", authority="other"), path) and opens(MASTER, path)
    rewrap(path, "--allow-drop", public="other/public.json")
    assert opens("zed.key", path) and not opens(MASTER, path)


def test_it_believes_no_header_that_it_has_not_verified():
    forged = reheaded(sealed("staff"), stanza_with(policy=[["flag", "intruder"]]))
    for options in [[], ["-p", "intruder"], ["--from", "other"]]:
        rewrap(forged, *options, expect=4, says="forged")


@with_linux_extras
def test_it_keeps_the_files_metadata_but_for_the_time():
    path = sealed("staff")
    os.symlink(path, "link.cpabe")
    if os.geteuid() == 0:
        os.chown(path, 12345, 54321)
    # The kernel's form of: user::rw-, user:777:r--, group::---, mask::r--, other::---.
    entries = [(1, 6, -1), (2, 4, 777), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    attributes = {"user.origin": b"scanner", "system.posix_acl_access": acl}
    try:
        for name, value in attributes.items():
            os.setxattr(path, name, value)
    except OSError as error:
        assert error.errno == errno.ENOTSUP
        pytest.skip("this file system has no ACLs or extended attributes")
    os.utime(path, (1, 1))
    before = path.stat()

    rewrap("-p", "x", "--allow-wider", "link.cpabe")
    after = path.stat()
    assert policy_of(path) == "x" and Path("link.cpabe").is_symlink()
    assert (after.st_uid, after.st_gid, after.st_mode) == (
        before.st_uid,
        before.st_gid,
        before.st_mode,
    )
    assert {name: os.getxattr(path, name) for name in attributes} == attributes
    assert after.st_mtime > 1


FILTER = ["rewrap", "-k", "ana.key", "-P", PUBLIC]


@pytest.mark.parametrize("form", [[], ["--armor"], ["--compress"]], ids=str)
@pytest.mark.parametrize("change", [["-p", "staff and level = 4"], ["--rekey"], []], ids=str)
def test_as_a_filter(form, change):
    data = os.urandom(200_000)
    before = sealed("staff", *form, data=data).read_bytes()
    after = cpabe(*FILTER, *change, "-", stdin=before).stdout
    assert (after == before) == (not change) and decrypt(stdin=after).stdout == data
    assert inspect(write("after", after))["armored"] == (form == ["--armor"])
    # A download that broke off must not pass for the whole.
    cpabe(*FILTER, *change, stdin=before[:-3000], expect=4)
    cpabe(*FILTER, *change, "-o", "out", stdin=before[:-3000], expect=4)
    assert not os.path.exists("out")


def test_a_filter_has_the_checks_of_a_rewrap_in_place():
    old = write("old.json", Path(PUBLIC).read_bytes())
    keygen("bo", "staff"), cpabe("revoke", "-a", "acme", "bo")
    path = sealed("staff")
    before = path.read_bytes()
    command = ["rewrap", "-k", "ana.key", "-P", old, "-c", path]
    result = cpabe(*command, env=elsewhere(), expect=1, says="back in")
    assert result.stdout == b""
    cpabe(*FILTER, "-p", "staff or x", "-o", "out", path, expect=1, says="perhaps widen")
    cpabe(*FILTER, "-p", "staff or x", "-o", "out", path, "--allow-wider")
    cpabe(*FILTER, "-o", "out", path, expect=1, says="already exists")
    cpabe(*FILTER, "-fo", path, path, expect=1, says="is an input")
    cpabe(*FILTER, "-c", path, path, expect=2, says="take one file")
    assert path.read_bytes() == before
    cpabe(*FILTER, expect=2, says="no file is named")
