"""What earlier versions stored is carried on in place.

An authority that version 0.1.0 wrote takes up the signed ledger and a lifetime. The vaults, data
keys and state directory of format version 3 go on being used.

at-the-row-limit.tar.xz was written by that version too. Its even serials up to 39,774 are revoked,
which takes 19,899 rows, and its other 19,927 belong to p0 and on. Two of their keys are there.
"""

import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from cli.harness import cpabe, inspect, keygen, opens, snapshot, write
from cli.ledgers import PUBLIC, admitted, having, lines, listing, on, renew, set_lines
from cli.vaults import files_in, rules, seen_by, stored, tree
from frozen.recording import TEXT
from machines import EXHAUSTIVE, SANITIZED
from second.state import pin_name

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


def take_version_3(*names):
    for name in names:
        shutil.copytree(HERE / "3" / name, Path(name).name)


@pytest.fixture
def state():
    """The frozen one, as this user's."""
    return shutil.copytree(HERE / "3/state", Path(os.environ["XDG_STATE_HOME"], "cpabe"))


def take_vault(name):
    """As `shared`, with what it holds as the source `study`."""
    take_version_3("acme")
    shutil.copytree(HERE / "3/vaults" / name, "shared")
    cpabe("vault", "get", "shared", "-k", "acme/ana.key", "-o", "study", "--keep-modes")
    rules(("/legal/", "legal"), ("*", "staff"))


def put(*options, **more):
    return cpabe("vault", "put", "study", "shared", *options, **more)


@pytest.mark.parametrize(
    ("name", "options"), [("study", []), ("resolved", []), ("signed", ["--sign", "acme/pub.sign"])]
)
def test_a_vault_is_adopted_and_put_to(name, options):
    take_vault(name)
    before = stored("data")
    write("study/legal/new.txt", "new")
    put(*options, expect=1, says="--adopt")
    put(*options, "--adopt", "-k", "acme/ana.key")
    assert before < stored("data") and len(stored("data")) == len(before) + 1
    cpabe("revoke", "-a", "acme", "bo"), put(*options)
    assert seen_by("acme/ana.key") == files_in("study")
    cpabe("vault", "ls", "shared", "-k", "acme/bo.key", expect=3, says="revoked")


def test_a_vault_gives_back_its_names_modes_times_and_links():
    take_vault("odd")
    found = tree("study", lambda status: (status.st_mode & 0o777, status.st_mtime_ns))
    then = 1_500_000_000 * 10**9 + 7
    assert found["a/b/c"] == (TEXT, (0o751, then)) and found["old"] == (b"3", (0o644, -5))
    assert found["hollow"] == (None, (0o755, then)) and found["link"][0] == "../a/\udcfe"
    assert found["büro: <1>?"][0] == b"1"


@pytest.mark.parametrize(
    ("name", "options"), [("study", []), ("signed", ["--sign", "acme/pub.sign"])]
)
def test_a_writer_with_its_listing_needs_no_key(state, name, options):
    take_vault(name)
    before, kept = stored("data"), seen_by("acme/ana.key")
    Path("study/kept.txt").unlink(missing_ok=True)
    write("study/new.txt", "new"), put(*options)
    assert before < stored("data") and len(stored("data")) == len(before) + 1
    assert seen_by("acme/ana.key") == kept | {"new.txt": b"new"}


def test_data_keys_are_rewrapped_and_their_records_stay():
    take_version_3("acme", "keys", "records")
    names = ["plain", "padded", "signed", "signed-padded"]
    given = b"".join(Path(f"records/{name}.jsonl").read_bytes() for name in names)

    def answers(key, code=0):
        command = "decrypt", "--records", "--base64", "--data-keys", "keys", "-k", key
        printed = cpabe(*command, stdin=given, expect=code).stdout
        return [
            one.get("reason", one.get("base64"))
            for one in map(json.loads, printed.split(b"\n")[:-1])
        ]

    before, files = answers("acme/bo.key"), snapshot("keys")
    cpabe("revoke", "-a", "acme", "bo")
    cpabe("rewrap", "-k", "acme/ana.key", "-P", "acme", "-r", "keys")
    assert snapshot("keys").keys() == files.keys()
    assert answers("acme/ana.key") == before and answers("acme/bo.key", 3) == ["revoked"] * 12


def stanza_under(public_key):
    sealed = cpabe("encrypt", "-P", public_key, "-p", "staff", stdin=b"text").stdout
    return inspect(write("new.cpabe", sealed))["stanzas"][0]


def test_remembered_revocations_and_expiry_tighten_an_old_public_key(state):
    take_version_3("corp", "lapsing")
    demand = "decrypt", "--test", "-k", "corp/ana.key", "-P", "corp/first.json", "--signer"
    assert stanza_under("corp/first.json")["revoked"] == [["3", "3"]]
    assert stanza_under("lapsing/first.json")["date"] is not None
    cpabe(*demand, "di", "corp/by-di.cpabe")
    cpabe(*demand, "ed", "corp/by-ed.cpabe", expect=4, says="revoked")
    shutil.rmtree(state)
    assert stanza_under("corp/first.json")["revoked"] == []
    assert stanza_under("lapsing/first.json")["date"] is None


def test_a_restoration_ends_a_remembered_revocation_and_is_published_again():
    take_version_3("corp")
    assert stanza_under("corp/revoking.json")["revoked"] == [["2", "3"]]
    assert stanza_under(PUBLIC)["revoked"] == [["3", "3"]]
    restored = json.loads(Path(PUBLIC).read_text())["ext"]["restored"]
    Path(PUBLIC).unlink(), on(0, "publish", "--trust-clock")
    assert json.loads(Path(PUBLIC).read_text())["ext"]["restored"] == restored


@pytest.mark.parametrize(
    ("group", "place", "options"),
    [
        ("public-keys", "acme/public.json", ["-P", "acme", "-p", "staff"]),
        ("trees", "tree/.cpabe.toml", ["tree/new.txt"]),
    ],
)
def test_a_pin_refuses_another_authority(state, group, place, options):
    take_version_3("tree"), write("tree/new.txt", "new")
    (state / group / pin_name(f"/samples/{place}")).rename(
        state / group / pin_name(os.path.realpath(place))
    )
    write("acme/public.json", (HERE / "3/corp/public.json").read_bytes())
    cpabe("encrypt", *options, stdin=b"text", expect=4, says="--fingerprint")
    shutil.copy(HERE / "3/acme/public.json", "acme")
    cpabe("encrypt", *options, stdin=b"text")


def test_a_trees_index_knows_which_side_has_changed(state):
    """An index is named after an inode, so the program is made to show the name."""
    take_version_3("acme", "tree")
    cpabe("encrypt", write("tree/other.txt", "other"))
    write("tree/plan.txt", "edited")
    cpabe("encrypt", "-uf", "tree/plan.txt", expect=1, says="without -u")
    (index,) = set((state / "pairs").iterdir()) - {state / "pairs/of-the-tree"}
    (state / "pairs/of-the-tree").replace(index)
    cpabe("encrypt", "-uf", "tree/plan.txt")
    assert cpabe("decrypt", "-k", "acme/ana.key", "-c", "tree/plan.txt.cpabe").stdout == b"edited"
