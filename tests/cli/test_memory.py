"""What a machine remembers of authorities: whom they have shut out, and where each one lies."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    PUBLIC,
    cpabe,
    day,
    encrypt,
    environment,
    inspect,
    keygen,
    objects,
    opens,
    sealed,
    snapshot,
    state,
    write,
)
from cli.hints import follow


@pytest.fixture
def elsewhere(tmp_path_factory):
    return {"XDG_STATE_HOME": str(tmp_path_factory.mktemp("elsewhere"))}


@pytest.fixture
def bo(acme):
    key = keygen("bo", "staff")
    shutil.copy(PUBLIC, "old.json")
    return key


def with_key(path, *arguments, name="new.cpabe", **options):
    return cpabe(
        "encrypt", "-P", path, "-p", "staff", "-fo", name, *arguments, stdin=b"x", **options
    )


def test_an_old_copy_is_as_strict_as_what_was_published_here(bo, elsewhere):
    cpabe("revoke", "-a", "acme", "bo")
    with_key("old.json", "--strict", says="lacks revocations")
    assert not opens(bo, "new.cpabe") and opens("ana.key", "new.cpabe")
    assert with_key("old.json", name="control.cpabe", env=elsewhere).message == ""
    assert opens(bo, "control.cpabe")


def test_any_use_is_remembered(bo, elsewhere):
    cpabe("revoke", "-a", "acme", "bo")
    with_key(PUBLIC, name="first.cpabe", env=elsewhere)
    with_key("old.json", "--fingerprint", inspect(PUBLIC)["fingerprint"], env=elsewhere)
    assert not opens(bo, "new.cpabe")


def test_a_fork_with_a_higher_revision_lifts_nothing(bo, elsewhere):
    shutil.copytree("acme", "fork")
    cpabe("revoke", "-a", "acme", "bo")
    for _ in range(3):
        cpabe("publish", "-a", "fork", "--valid-for", "30", env=elsewhere)
    with_key("fork/public.json", says="lacks revocations")
    assert not opens(bo, "new.cpabe")


def test_a_restoration_lifts_only_earlier_revocations(bo, elsewhere, tmp_path):
    writer = {"XDG_STATE_HOME": str(tmp_path / "writer")}
    cpabe("revoke", "-a", "acme", "bo")
    shutil.copy(PUBLIC, "revoked.json")
    with_key(PUBLIC, env=writer)
    cpabe("revoke", "-a", "acme", "--undo", "bo")
    for path in (PUBLIC, "revoked.json", PUBLIC):
        with_key(path, env=writer)
        assert opens(bo, "new.cpabe") == (path == PUBLIC)

    shutil.copytree("acme", "fork")
    cpabe("revoke", "-a", "acme", "bo")
    with_key(PUBLIC, env=writer)
    for _ in range(3):
        cpabe("publish", "-a", "fork", "--valid-for", "30", env=elsewhere)
    with_key("fork/public.json", env=writer)
    assert not opens(bo, "new.cpabe")


def test_an_old_key_that_is_made_stricter_keeps_no_undone_revocation(bo, elsewhere):
    cpabe("revoke", "-a", "acme", "bo"), shutil.copy(PUBLIC, "old.json")
    cpabe("revoke", "-a", "acme", "--undo", "bo"), cpabe("revoke", "-a", "acme", "ana")
    with_key("old.json")
    with_key(PUBLIC, env=elsewhere)
    assert opens(bo, "new.cpabe") and not opens("ana.key", "new.cpabe")


def test_expiry_and_revoked_signers_are_remembered(bo):
    cpabe("keygen", "-a", "acme", "--signing", "-n", "cy", "-o", "cy.sign", "staff")
    sealed("staff", "--sign", "cy.sign")
    keygen("temp", "staff", "--expires", day(3))
    cpabe("revoke", "-a", "acme", "cy")
    with_key("old.json", faults={"days": 5})
    assert not opens("temp.key", "new.cpabe") and opens(bo, "new.cpabe")
    demand = ["-k", "ana.key", "--test", "-P", "old.json", "--signer", "cy", "file.cpabe"]
    cpabe("decrypt", *demand, expect=4, says="is revoked")


def test_a_stale_key_stays_stale(bo):
    cpabe("publish", "-a", "acme", "--valid-for", "2")
    shutil.copy(PUBLIC, "old.json")
    cpabe("publish", "-a", "acme", "--valid-for", "30")
    with_key("old.json", faults={"days": 5}, expect=4, says="is stale")


def test_an_age_recipient_learns_of_revocations(bo):
    write("r.txt", cpabe("age-recipient", "-P", PUBLIC, "-p", "staff").stdout)
    for name in ("ana", "bo"):
        cpabe("age-identity", "-k", f"{name}.key", "-o", f"{name}.id")
    cpabe("revoke", "-a", "acme", "bo")

    def age(*arguments):
        return subprocess.run(
            ["age", *arguments], input=b"x", env=environment(), capture_output=True
        ).returncode

    assert age("-R", "r.txt", "-o", "f.age") == 0
    assert age("-d", "-i", "ana.id", "f.age") == 0 and age("-d", "-i", "bo.id", "f.age") != 0


def test_a_date_far_ahead_names_forget(bo, elsewhere):
    keygen("temp", "staff", "--expires", day(3))
    shutil.copy(PUBLIC, "old.json")
    cpabe("publish", "-a", "acme", "--valid-for", "30", faults={"days": 100})
    with_key(PUBLIC, name="first.cpabe", env=elsewhere)
    refusal = with_key("old.json", env=elsewhere, expect=4, says="well ahead")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", elsewhere["XDG_STATE_HOME"])
        follow(refusal)
        with_key("old.json")
    assert opens("temp.key", "new.cpabe")


def test_forget_says_what_it_drops(bo):
    cpabe("revoke", "-a", "acme", "bo")
    sealed("staff")
    fingerprint = inspect(PUBLIC)["fingerprint"]
    (shown,) = objects("forget", "--dry-run", fingerprint[:32])
    assert (shown["fingerprint"], shown["revoked"]) == (fingerprint, inspect(PUBLIC)["revoked"])
    assert shown["places"] == [os.path.realpath(PUBLIC)]
    assert "revoked: 2" in cpabe("forget", "acme").stdout.decode()
    assert b"nothing is remembered" in cpabe("forget", PUBLIC).stdout
    with_key("old.json")
    assert opens(bo, "new.cpabe")
    cpabe("forget", "nonsense", expect=2, says="is not a fingerprint")


def test_a_damaged_entry_refuses(bo):
    (entry,) = (state() / "authorities").iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    with_key(PUBLIC, expect=4, says="cpabe forget")
    cpabe("forget", PUBLIC)
    with_key(PUBLIC)


def test_nothing_is_written_while_nothing_changes(bo):
    write("d/a", "x")
    encrypt("staff", "-ufr", "d")
    before = {path: path.stat().st_ctime_ns for path in state().rglob("*")}
    encrypt("staff", "-ufr", "d")
    assert {path: path.stat().st_ctime_ns for path in state().rglob("*")} == before
    assert all(path.stat().st_mode & 0o077 == 0 for path in [state(), *before])


def test_a_dry_run_remembers_nothing(bo, elsewhere):
    with_key(PUBLIC, "--dry-run", env=elsewhere)
    assert snapshot(elsewhere["XDG_STATE_HOME"]) == {}


@pytest.mark.parametrize("home", ["", "/proc/none", "/dev/null", "/proc"], ids=repr)
def test_no_home_is_a_new_machine(bo, home):
    nowhere = {"HOME": home, "XDG_STATE_HOME": "", "XDG_CONFIG_HOME": ""}
    write("d/a", "1")
    for text in "23":
        encrypt("staff", "--strict", "-qufr", "d", env=nowhere)
        os.replace(write("saved", text), "d/a")
    assert encrypt("staff", "--strict", "-qufr", "d", env=nowhere).message == ""


class TestSwappedKey:
    @pytest.fixture(autouse=True)
    def swapped(self, acme, elsewhere):
        cpabe("setup", "other", env=elsewhere)
        shutil.copy(PUBLIC, "public.json")
        with_key("public.json", name="first.cpabe")
        shutil.copy("other/public.json", "public.json")

    def test_is_refused_until_confirmed(self):
        with_key("public.json", expect=4, says="--fingerprint")
        cpabe("encrypt", "--records", "-P", "public.json", "-p", "a", expect=4)
        with_key("public.json", "--fingerprint", inspect("public.json")["fingerprint"])
        with_key("public.json")

    def test_by_redirecting_a_link(self):
        os.symlink(PUBLIC, "link.json")
        with_key("link.json", name="second.cpabe")
        os.remove("link.json")
        os.symlink("public.json", "link.json")
        with_key("link.json", expect=4)

    def test_its_private_master_key_confirms_it(self):
        shutil.copyfile("other/master.json", "master.json")
        with_key("public.json", expect=4)
        os.chmod("master.json", 0o600)
        with_key("public.json")

    def test_creating_it_here_confirms_it(self):
        cpabe("setup", "again")
        shutil.copy("again/public.json", "public.json")
        assert with_key("public.json").message == ""

    def test_the_classic_commands_pin_nothing(self):
        cpabe("public.json", write("f", "x"), "staff", program="cpabe-enc")


def test_a_directory_stands_for_its_public_key():
    with_key("acme")
    assert opens("ana.key", "new.cpabe")


def make_tree(public_key):
    write("tree/.cpabe.toml", 'public_key = "key.json"\n[[rule]]\npath = "*"\npolicy = "staff"\n')
    shutil.copy(public_key, "tree/key.json")


WRITERS = {
    "a file": ["encrypt", "-o", "tree/new.cpabe", "in/new"],
    "a stream": ["encrypt", "-o", "tree/new.cpabe"],
    "a walk": ["encrypt", "-r", "--output-dir", "tree", "in/."],
    "an edit": ["edit", "tree/new.cpabe"],
    "a filter": ["rewrap", "-k", "ana.key", "-o", "tree/new.cpabe", "file.cpabe"],
    "a rewrap": ["rewrap", "-k", "ana.key", "--rekey", "tree/new.cpabe"],
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("remembers", [True, False])
def test_the_public_key_of_the_tree_that_is_written_to_counts(bo, elsewhere, writer, remembers):
    earlier = sealed("staff")
    cpabe("revoke", "-a", "acme", "bo")
    make_tree(PUBLIC), write("in/new", "x")
    if writer == "a rewrap":
        shutil.copy(earlier, "tree/new.cpabe")
    variables = (elsewhere if remembers else {"XDG_STATE_HOME": os.devnull}) | {"VISUAL": "echo >"}
    cpabe(*WRITERS[writer], "-P", "old.json", "-p", "staff", stdin=b"x", env=variables)
    assert opens("ana.key", "tree/new.cpabe") and not opens(bo, "tree/new.cpabe")


@pytest.mark.parametrize("known_by", ["public key", "memory", "destination", "rules"])
def test_a_mirror_gets_no_copy_that_a_revoked_key_opens(bo, elsewhere, known_by):
    os.mkdir("in")
    sealed("staff", name="in/early"), write("in/plain", "x")
    cpabe("revoke", "-a", "acme", "bo")
    sealed("staff", name="in/late")
    options = ["-P", PUBLIC if known_by == "public key" else "old.json", "-p", "staff"]
    if known_by in ("destination", "rules"):
        make_tree(PUBLIC)
    if known_by == "rules":
        options = []
        for name in [".cpabe.toml", "key.json"]:
            os.rename(f"tree/{name}", f"in/{name}")
    command = ["encrypt", *options, "-ufr", "--output-dir", "tree", "in"]
    variables = {} if known_by == "memory" else elsewhere
    said = cpabe(*command, env=variables, expect=1, says="a revoked key may open it").message
    assert "rewrap it first" in said
    assert sorted(os.listdir("tree/in")) == ["late.cpabe", "plain.cpabe"]
    cpabe("rewrap", "-k", "ana.key", "-P", PUBLIC, "in/early.cpabe")
    cpabe(*command, env=variables)
    assert opens("ana.key", "tree/in/early.cpabe") and not opens(bo, "tree/in/early.cpabe")


def test_a_mirror_gets_a_copy_of_another_authoritys_file(bo):
    cpabe("setup", "other")
    cpabe("encrypt", "-P", "other/public.json", "-p", "x", "--rm", write("in/theirs", "x"))
    cpabe("revoke", "-a", "acme", "bo")
    encrypt("staff", "-r", "--output-dir", "out", "in")
    assert Path("out/in/theirs.cpabe").read_bytes() == Path("in/theirs.cpabe").read_bytes()


@pytest.mark.parametrize("asked", [["staff", "-P", "old.json"], ["--path", "tree/x"]])
def test_a_policy_is_explained_as_it_would_be_encrypted(bo, elsewhere, asked):
    cpabe("revoke", "-a", "acme", "bo")
    make_tree("old.json")
    told = cpabe("policy", *asked, "-k", bo, expect=3, says="lacks revocations").stdout
    assert b"revoked" in told
    assert cpabe("policy", *asked, "-k", bo, env=elsewhere).message == ""
