"""Access never widens unasked. tests/access tries the same rules at random."""

import shlex
from pathlib import Path

import pytest

from cli.harness import (
    MASTER,
    PUBLIC,
    cpabe,
    day,
    decrypt,
    elsewhere,
    encrypt,
    keygen,
    objects,
    opens,
    policies_of,
    sealed,
    snapshot,
    write,
)

REWRAP = ["rewrap", "-k", MASTER]


def copy_of_public_key():
    return write("old.json", Path(PUBLIC).read_bytes())


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "command", [["encrypt", "-f", "a"], ["encrypt", "-uf", "a"], [*REWRAP, "a.cpabe"]]
)
def test_of_two_public_keys_the_stricter_holds(command, order):
    old = copy_of_public_key()
    encrypt("staff", write("a", "data"))
    cpabe("revoke", "-a", "acme", "ana")
    first, second = [PUBLIC, old][::order]
    both = [*command, "-P", first, "-P", second, "-p", "staff"]
    cpabe(*both, "--strict", env=elsewhere())
    assert not opens("ana.key", "a.cpabe")


def test_an_update_keeps_expired_keys_out():
    old = copy_of_public_key()
    key = keygen("bo", "staff", "--expires", day(0))
    encrypt("staff", write("a", "data"), faults={"days": 2})
    for flags in ["-uf", "-f"]:
        command = ["encrypt", "-P", old, "-p", "staff", flags, "a"]
        cpabe(*command, faults={"days": 2}, env=elsewhere(), expect=1, says="expired keys back in")
        cpabe(*command, faults={"days": 2})
        assert not opens(key, "a.cpabe")


def test_revoking_by_hand_after_a_roster_did_keeps_the_person_out():
    roster = ["keygen", "-a", "acme", "--columns", "dept", "-o", "keys", "--roster"]
    cpabe(*roster, write("all.csv", "name,dept\nbo,legal\ncy,audit\n"))
    cpabe(*roster, write("fewer.csv", "name,dept\ncy,audit\n"), "--sync", "--allow-mass-revocation")
    cpabe("revoke", "-a", "acme", "bo")
    assert objects(*roster, "all.csv", says="revoked by hand") == []


def test_the_hint_for_a_new_authority_keeps_each_policy():
    cpabe("setup", "second"), cpabe("setup", "third")
    path = sealed("staff and x", "-P", "second/public.json", "-p", "y")
    three = [*REWRAP, "-P", PUBLIC, "-P", "second/public.json", "-P", "third/public.json", path]
    message = cpabe(*three, expect=2, says="several policies").message
    hinted = shlex.split(message[message.index("-p '") :].splitlines()[0].replace("'s ", " "))
    assert hinted[:5] == ["-p", "staff and x", "-p", "y", "-p"]
    cpabe(*three, "-p", "z", "--dry-run", expect=1, says="perhaps widen")
    assert (
        "widen" not in cpabe(*three, *hinted[:5], "z", expect=1, says="add the authority").message
    )
    cpabe(*three, *hinted[:5], "z", "--allow-wider")
    assert policies_of(path) == ["staff and x", "y", "z"]


@pytest.mark.parametrize(
    "command", [[*REWRAP, "-r", "vault"], ["encrypt", "-ufr", "vault"], ["encrypt", "-fr", "vault"]]
)
def test_flattening_a_tree_must_be_allowed(command):
    encrypt("study", write("vault/open", "1"))
    encrypt("study and unblinded", write("vault/blind", "2"))
    command, before = [*command, "-P", PUBLIC, "-p", "study"], snapshot("vault")
    said = "perhaps widen its policy, from 'study and unblinded' to 'study'"

    blind, open_ = objects(*command, "--dry-run", "--allow-wider")
    assert snapshot("vault") == before
    assert (blind["changes"], open_["changes"]) == (["policy-may-be-wider"], ["same"])
    assert blind["old_access"][0]["policy"] == "study and unblinded"
    assert blind["new_access"][0]["policy"] == "study" and blind["dry_run"]
    assert (
        "old: study and unblinded" in cpabe(*command, "--dry-run", "--allow-wider").stdout.decode()
    )

    cpabe(*command, "--dry-run", expect=1, says=said)
    cpabe(*command, expect=1, says=said)
    assert policies_of("vault/blind.cpabe") == ["study and unblinded"]
    cpabe(*command, "--strict", "--allow-wider")
    assert policies_of("vault/blind.cpabe") == ["study"]


def test_narrowing_needs_no_warning():
    path = sealed("a or level >= 3")
    (result,) = objects(*REWRAP, "-P", PUBLIC, "-p", "level >= 5 and b", "--strict", path)
    assert (result["result"], result["changes"]) == ("rewrapped", ["no-wider"])


@pytest.mark.parametrize("inputs", [["-r", "tree"], ["tree/a"]])
def test_an_output_that_is_a_link_is_compared_by_its_target(inputs):
    old = copy_of_public_key()
    cpabe("revoke", "-a", "acme", "ana")
    encrypt("staff", "-o", "target.cpabe", write("tree/a", "data"))
    Path("tree/a.cpabe").symlink_to("../target.cpabe")
    command = ["encrypt", "-P", old, "-p", "staff", "-uf", *inputs]
    cpabe(*command, env=elsewhere(), expect=1, says="revoked keys back")
    Path("target.cpabe").chmod(0o600)
    encrypt("staff and x", "-uf", *inputs, expect=1, says="symbolic link leads to")
    encrypt("staff", "-f", *inputs)
    assert policies_of("target.cpabe") == ["staff"]
    assert Path("tree/a.cpabe").lstat().st_mode == 0o100600


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.replace(b'"cpabe"', b'"cpabd"', 1),
        lambda data: data.replace(b"staff", b"stuff", 1),
        lambda data: data[:40],
        lambda data: bytes(len(data)),
    ],
)
def test_updating_over_a_header_that_cannot_be_read_is_refused(damage):
    encrypt("staff", write("a", "data"))
    write("a.cpabe", damage(Path("a.cpabe").read_bytes()))
    encrypt("staff", "-uf", "--allow-wider", "a", expect=1, says="nothing shows")
    encrypt("staff", "-f", "--allow-wider", "a")
    assert decrypt("-c", "a.cpabe").stdout == b"data"


@pytest.mark.parametrize("policy", ["ward = ICU #2 and doctor", "staff#2 and manager"])
def test_a_number_sign_and_a_digit_start_no_comment(policy):
    encrypt(policy, expect=2, says="#")
