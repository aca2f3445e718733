"""Keys of one's own: import, the keyring, and directories of keys."""

import json
import os
import shutil
from pathlib import Path

import pytest

from cli.harness import (
    MASTER,
    SAVED_AS,
    Terminal,
    cpabe,
    day,
    decrypt,
    inspect,
    keygen,
    mode,
    objects,
    opens,
    sealed,
    snapshot,
    write,
)
from cli.key_files import edited, keyring, reissued, secret_of, stored


def imported(*arguments, **options):
    return [key["status"] for key in objects("import", *arguments, **options)]


def test_an_imported_key_needs_no_option():
    path = sealed("staff")
    cpabe("decrypt", "-c", path, expect=2, says="cpabe import")
    (key,) = objects("import", "ana.key", says=inspect("ana.key")["fingerprint"])
    assert (key["serial"], key["status"], key["sealed"]) == ("1", "added", False)
    assert stored() == [Path(key["file"])]
    assert (mode(key["file"]), mode(keyring())) == (0o600, 0o700)
    os.remove("ana.key")
    assert cpabe("decrypt", "-c", path).stdout == b"secret"
    cpabe("rewrap", "-P", "acme/public.json", "-p", "staff and level > 1", path)
    cpabe("delegate", "-o", "less.key", "staff")
    assert cpabe("age-identity").stdout.strip().startswith(b"AGE-PLUGIN-CPABE-1")


def test_a_key_that_is_named_leaves_the_keyring_out():
    cpabe("import", "ana.key")
    path, bo = sealed("staff"), keygen("bo", "x")
    decrypt("-c", path, key=bo, expect=3)
    cpabe("decrypt", "-c", path, env={"CPABE_KEY": bo}, expect=3)


def test_where_the_keyring_is(home):
    for value in ["", "relative"]:
        (key,) = objects("import", "ana.key", env={"XDG_CONFIG_HOME": value})
        assert Path(key["file"]).parent == home / ".config/cpabe/keys"
    (key,) = objects("import", "ana.key", env={"XDG_CONFIG_HOME": str(home / "other")})
    assert Path(key["file"]).parent == home / "other/cpabe/keys"
    cpabe("import", "ana.key", env={"XDG_CONFIG_HOME": "", "HOME": ""}, expect=2, says="HOME")


def test_keys_of_several_authorities_lie_side_by_side_and_never_pool():
    cpabe("setup", "other")
    keys = ["ana.key", keygen("bo", "x"), keygen("zed", "x", "staff", authority="other")]
    assert imported(*keys) == ["added"] * 3
    assert cpabe("decrypt", "-c", sealed("x")).stdout == b"secret"
    message = cpabe("decrypt", "-c", sealed("x and staff"), expect=3).message
    assert ".1.key: needs x" in message and ".2.key: needs staff" in message
    cpabe("delegate", "staff", expect=2, says="holds 3 keys")


def test_a_stored_key_gives_way_only_to_one_that_opens_as_much():
    cpabe("delegate", "-k", "ana.key", "-o", "staff.key", "staff")
    cpabe("delegate", "-k", "ana.key", "-o", "dept.key", "dept")
    assert imported("staff.key", "dept.key", "staff.key") == ["added", "added", "unchanged"]
    assert imported("ana.key") == ["replaced"]
    before = snapshot(keyring())
    assert imported("-f", "staff.key") == imported("ana.key") == ["unchanged"]
    assert snapshot(keyring()) == before
    assert opens(keyring(), sealed("staff and dept = legal and level = 4"))


def test_a_later_last_day_replaces_an_earlier_one_and_not_the_reverse():
    early = reissued("early", "x", "y", "--expires", day(10))
    late = reissued("late", "x", "y", "--expires", day(40))
    fewer = reissued("fewer", "x", "--expires", day(70))
    assert imported(early, late, early, fewer) == ["added", "replaced", "unchanged", "added"]
    assert sorted(inspect(path)["expires"] for path in stored()) == [day(40), day(70)]


def test_a_key_that_only_claims_more_is_refused():
    """Its checksum is mended, so only the pairings can tell."""
    cpabe("import", "ana.key")
    before = snapshot(keyring())
    other = json.loads(Path(keygen("bo", "staff", "dept = legal", "level = 4")).read_text())
    forgeries = [
        edited("ana.key", "renamed.key", attributes=[["flag", "boss"], *other["attributes"][1:]]),
        edited("ana.key", "moved.key", secret=secret_of("bo.key")[:48] + secret_of("ana.key")[48:]),
    ]
    for path in forgeries:
        cpabe("import", "-f", path, expect=4, says="not a valid key")
    assert snapshot(keyring()) == before
    assert imported("-f", edited("ana.key", "control.key")) == ["replaced"]
    # One that was put there by hand does not keep the real key out.
    shutil.copy(forgeries[1], stored()[0])
    assert imported("ana.key") == ["replaced"]


def test_the_fingerprint_is_checked():
    fingerprint = inspect("ana.key")["fingerprint"]
    cpabe("import", "--fingerprint", "0" * 64, "ana.key", expect=4, says=fingerprint)
    cpabe("import", "--fingerprint", "abc", "ana.key", expect=2)
    assert stored() == []
    assert "new to the keyring" in cpabe("import", "ana.key").message
    cpabe("import", "--fingerprint", fingerprint[:32].upper(), keygen("bo", "x"))


def test_other_files_are_named_and_the_rest_go_on():
    wrong = {MASTER: "a master key", "acme/public.json": "a public key", sealed("x"): "encrypted"}
    for path, what in wrong.items():
        cpabe("import", path, expect=2, says=what)
    assert stored() == []
    assert imported("missing.key", "ana.key", expect=1) == ["added"]


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_key_as_people_save_it(way):
    cpabe("import", "-", stdin=SAVED_AS[way](Path("ana.key").read_text()))
    assert stored()[0].read_bytes() == Path("ana.key").read_bytes()


def test_a_passphrase_is_never_lost_unasked():
    phrase = ["--passphrase-file", write("phrase", "correct horse")]
    early, late = (reissued(f"k{n}", "x", "--expires", day(n)) for n in (10, 40))
    cpabe("import", early)
    assert imported(early, "--new-passphrase-file", "phrase") == ["replaced"]
    cpabe("import", late, expect=1, says="passphrase")
    terminal = Terminal("import", late).answer("Passphrase for", "correct horse\n")
    assert terminal.finish() == 0
    facts = inspect(stored()[0], *phrase)
    assert (facts["expires"], facts["protected"], facts["verified"]) == (day(40), True, True)

    shutil.move(stored()[0], "locked.key")
    cpabe("import", "locked.key", "--passphrase-file", "-", stdin=b"no", expect=1, says="wrong")
    assert objects("import", "locked.key", *phrase)[0]["protected"]
    assert not objects("import", "-f", late)[0]["protected"]


def test_a_directory_of_keys():
    os.makedirs("keys/below")
    decrypt("-c", sealed("x"), key="keys", expect=2, says="holds no key")
    shutil.copy(MASTER, "keys")
    decrypt("-c", "file.cpabe", key="keys", expect=2, says="is a master key")
    for place in ["keys/below/bo.key", "keys/.bo.key"]:
        shutil.copy(keygen("bo", "x"), place)
    os.symlink("../ana.key", "keys/any name")
    os.mkfifo("keys/pipe.key")
    write("keys/cut.key", Path("bo.key").read_bytes()[:900])
    write("keys/notes.txt", "nothing")
    message = decrypt("-c", "file.cpabe", key="keys", expect=3, says="needs x").message
    assert message.count("not tried: ") == 3 and "keys/cut.key" in message
    result = cpabe("decrypt", "--strict", "-c", sealed("staff"), env={"CPABE_KEY": "keys"})
    assert (result.stdout, result.message) == (b"secret", "")
    cpabe("policy", "staff", "-k", "keys"), cpabe("policy", "x", "-k", "keys", expect=3)
    decrypt("-fo", "ana.key", "file.cpabe", key="keys", expect=1, says="never overwritten")


def test_a_denial_names_every_alternative_that_is_as_near():
    path = sealed("staff and (audit or level >= 5 or (a and b))")
    decrypt(path, expect=3, says="needs level >= 5 or audit; the key has level = 4\n")
