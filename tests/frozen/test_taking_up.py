"""An authority that version 0.1.0 wrote takes up the signed ledger and a lifetime in place.

at-the-row-limit.tar.xz was written by that version too. Its even serials up to 39,774 are revoked,
which takes 19,899 rows, and its other 19,927 belong to p0 and on. Two of their keys are there.
"""

import shutil
import tarfile
from pathlib import Path

import pytest

from cli.harness import cpabe, inspect, keygen, opens, write
from cli.ledgers import PUBLIC, admitted, having, lines, listing, on, renew, set_lines
from machines import EXHAUSTIVE, SANITIZED

HERE = Path(__file__).parent
OLD = ["corp/ana.key", "corp/delegated.key", "corp/expired.key", "corp/revoked.key"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def take(sample):
    """The clock is believed however long ago the sample was frozen."""
    shutil.copytree(HERE / "1" / sample, "corp")
    if sample != "acme":
        on(0, "publish", "--trust-clock")


def legal_file_opens_for(*keys):
    cpabe("encrypt", "-P", PUBLIC, "-p", "legal", "-fo", "new.cpabe", stdin=b"text")
    return [key for key in keys if opens(key, "new.cpabe")]


def test_from_the_first_release_to_short_lifetimes():
    take("waters/bls12-381")
    fingerprint, old_lines = inspect(PUBLIC)["fingerprint"], lines()[:-1]
    on(0, "list", says="unsigned lines")
    on(0, "list", "--verify", expect=4, says="from before ledgers were signed")
    assert renew(0, expect=1, says="--adopt") == []

    on(0, "list", "--adopt"), on(0, "list", "--verify")
    assert [inspect(f"corp/{name}")["format"] for name in ["public.json", "ledger.jsonl"]] == [1, 2]
    on(0, "publish", "--lifetime", "60", says="outlasted by 2 keys")
    assert renew(0, "--strict") == ["ana.5.key", "bo.6.key"]
    assert inspect("day0/ana.5.key")["attributes"] == inspect("corp/ana.key")["attributes"]
    assert legal_file_opens_for(*OLD, "day0/ana.5.key") == [*OLD[:2], "day0/ana.5.key"]

    on(0, "revoke", "--superseded")
    assert inspect(PUBLIC)["revoked"] == [["1", "4"]]
    assert legal_file_opens_for(*OLD, "day0/ana.5.key") == ["day0/ana.5.key"]
    assert all(opens(key, "corp/rich.cpabe") for key in ["corp/ana.key", "day0/ana.5.key"])
    assert inspect(PUBLIC)["fingerprint"] == fingerprint and lines()[: len(old_lines)] == old_lines

    set_lines(line.replace('"audit"', '"legal"') for line in lines())
    on(0, "list", "--verify", expect=4, says="is not signed")


def test_its_old_lines_restrict_at_once_and_grant_when_adopted():
    take("waters/bls12-381")
    keygen("ed", "legal", "--strict", authority="corp"), on(0, "revoke", "--strict", "ana")
    assert having("verified") == [5] and legal_file_opens_for(*OLD, "ed.key") == ["ed.key"]
    on(0, "revoke", "--undo", "di", expect=1, says="list --adopt")
    on(0, "list", "--adopt"), on(0, "revoke", "--strict", "--undo", "di")
    Path(PUBLIC).unlink()
    on(0, "publish", "--strict")
    assert legal_file_opens_for(*OLD, "ed.key") == ["corp/revoked.key", "ed.key"]


def test_its_undo_and_declarations_outlive_the_public_key_when_adopted():
    take("acme")
    before, unlock = inspect(PUBLIC), ["--passphrase-file", "corp/phrase"]
    assert having("revoked") == [2] and before["declared"]
    Path(PUBLIC).unlink()
    on(0, "publish", *unlock, expect=1, says="list --adopt")
    on(0, "list", "--adopt", *unlock)
    for field in ["revoked", "declared", "valid_until", "expiry"]:
        assert inspect(PUBLIC)[field] == before[field]


def test_an_old_ledger_that_is_behind_its_public_key_issues_nothing():
    shutil.copytree(HERE / "1" / "acme", "corp")
    set_lines(lines()[:4])
    on(0, "keygen", "--passphrase-file", "corp/phrase", "legal", expect=4, says="lacks lines")


def take_the_authority_at_the_limit():
    with tarfile.open(HERE / "at-the-row-limit.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            write(Path("corp", member.name), archive.extractfile(member).read())
    on(0, "publish", "--trust-clock")
    on(0, "revoke", "p19900", expect=2, says="renew all keys")
    on(0, "list", "--adopt")


def test_an_authority_at_the_row_limit_can_still_renew():
    take_the_authority_at_the_limit()
    on(0, "publish", "--lifetime", "60")
    assert len(renew(0, "--serial", "1..99")) == 50
    on(0, "revoke", "--superseded"), on(0, "revoke", "p19900")
    assert inspect(PUBLIC)["revoked"][0] == ["1", "100"]
    assert inspect(PUBLIC)["revocation_rows"] < 19_899


@pytest.mark.skipif(SANITIZED or not EXHAUSTIVE, reason="19,927 keys; ./run test-all runs it")
def test_an_authority_at_the_row_limit_is_rescued():
    take_the_authority_at_the_limit()
    assert len(renew(0)) == 19_927
    on(0, "revoke", "--superseded"), on(0, "revoke", "--strict", "p19900")
    assert len(inspect(PUBLIC)["revoked"]) == 2 and inspect(PUBLIC)["revocation_rows"] < 50
    new = {key["name"]: f"day0/{key['name']}.{n}.key" for n, key in listing().items()}
    assert admitted(0, "corp/p0.key", "corp/p19900.key", new["p0"], new["p19900"]) == [new["p0"]]
