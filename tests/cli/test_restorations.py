"""Public keys from before and after `revoke --undo`, used together or one after the other."""

import shutil

import pytest

from cli.harness import PUBLIC, cpabe, elsewhere, keygen, objects, opens, write


@pytest.fixture(autouse=True)
def restored(acme):
    keygen("bo", "staff", "legal")
    keygen("cy", "staff")
    cpabe("revoke", "-a", "acme", "bo")
    shutil.copy(PUBLIC, "revoked.json")
    cpabe("revoke", "-a", "acme", "--undo", "bo")
    shutil.copy(PUBLIC, "restored.json")
    write("f", "x")


def update(*arguments, **options):
    return [line["result"] for line in objects("encrypt", "-uf", *arguments, "f", **options)]


@pytest.mark.parametrize("policies", [["staff"], ["staff", "legal"]], ids=" ".join)
def test_a_file_for_both_is_up_to_date_for_both(policies):
    both = ["-P", "revoked.json", "-P", PUBLIC, *(f"--policy={one}" for one in policies)]
    assert update(*both) == ["encrypted"] and opens("bo.key", "f.cpabe")
    assert update(*both) == ["up-to-date"]


def test_a_key_is_not_let_back_into_the_policy_that_lacked_it():
    cpabe("revoke", "-a", "acme", "cy")
    shutil.copy(PUBLIC, "later.json")
    cpabe("revoke", "-a", "acme", "--undo", "cy")
    update("-P", "later.json", "-P", PUBLIC, "-p", "staff", "-p", "legal")
    assert not opens("cy.key", "f.cpabe")
    older = ["-P", "restored.json", "-P", "restored.json", "-p", "staff", "-p", "legal"]
    cpabe("encrypt", "-f", *older, "f", env=elsewhere(), expect=1, says="revoked keys back in")


@pytest.mark.parametrize(
    "order", [["revoked.json", PUBLIC], [PUBLIC, "revoked.json"]], ids=" ".join
)
def test_their_order_does_not_matter(order):
    cpabe("revoke", "-a", "acme", "cy")
    update("-P", order[0], "-P", order[1], "-p", "staff")
    assert opens("bo.key", "f.cpabe") and not opens("cy.key", "f.cpabe")


def test_an_undo_does_not_lift_a_later_revocation_that_the_writer_knew():
    cpabe("revoke", "-a", "acme", "bo")
    update("-P", "revoked.json", "-p", "staff")
    update("-P", "restored.json", "-p", "staff", env=elsewhere(), expect=1, says="back in")
    assert not opens("bo.key", "f.cpabe")


@pytest.mark.parametrize("order", [1, -1])
def test_an_undo_does_not_lift_what_a_restored_backup_revokes_on_a_later_day(order):
    keygen("di", "staff")
    shutil.copytree("acme", "backup")
    for arguments in [["di"], ["--undo", "di"], ["cy"]]:
        cpabe("revoke", "-a", "acme", *arguments)
    later = {"faults": {"days": 3}}
    cpabe("revoke", "-a", "backup", "di", env=elsewhere("rescue"), **later)
    keys = [PUBLIC, "backup/public.json"][::order]
    for key in [*keys, *keys]:
        cpabe("encrypt", "-P", key, "-p", "staff", "-c", "f", env=elsewhere(), **later)
    for key in keys:
        update("-P", key, "-p", "staff", env=elsewhere(), **later)
        assert not opens("di.key", "f.cpabe") and opens("ana.key", "f.cpabe")


def test_nor_does_it_lift_the_second_revocation_of_that_day():
    for name in ["di", "ed"]:
        keygen(name, "staff")
    shutil.copytree("acme", "backup")
    for arguments in [["cy"], ["di"], ["--undo", "di"]]:
        cpabe("revoke", "-a", "acme", *arguments)
    writer = {"env": elsewhere(), "faults": {"days": 3}}
    update("-P", PUBLIC, "-p", "staff", **writer)
    for name in ["ed", "di"]:
        cpabe("revoke", "-a", "backup", name, env=elsewhere("rescue"), faults={"days": 3})
        update("-P", "backup", "-p", "staff", **writer)
        assert not opens(f"{name}.key", "f.cpabe")
    update("-P", PUBLIC, "-p", "staff", **writer)
    assert not opens("di.key", "f.cpabe") and opens("ana.key", "f.cpabe")


def test_an_undo_counts_after_a_wrong_clock_has_been_set():
    cpabe("publish", "-a", "acme", "--trust-clock", faults={"days": 3650})
    cpabe("publish", "-a", "acme", "--trust-clock")
    cpabe("revoke", "-a", "acme", "cy"), cpabe("revoke", "-a", "acme", "--undo", "cy")
    update("-P", PUBLIC, "-p", "staff")
    assert opens("cy.key", "f.cpabe")
