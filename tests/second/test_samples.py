"""The second implementation reads the frozen samples, and writes what later releases may."""

import csv
import hashlib
import json
import os

import pytest

from machines import EXHAUSTIVE, PAPERS_CURVES, SCHEMES
from second import age, files, serials, stanzas
from second.curves import CURVES
from second.encoding import Refused, parse_document
from second.keys import read_key
from second.ledger import Ledger
from second.samples import QUICK_CURVE, SAMPLES, program, sample, sample_key

CASES = {case["command"]: case for case in map(json.loads, sample("cases.jsonl").splitlines())}
ANA = "waters/bls12-381/ana.key"  # whom payloads/, damaged/ and age/ are for
FIRST_CURVES = [curve for curve in CURVES if curve not in PAPERS_CURVES]
DAMAGE = {
    "ana.key": "wrong checksum",
    "armor-cut.cpabe": "the armor is cut short",
    "cut-after-chunk.cpabe": "sealed data is damaged",
    "cut-after-header.cpabe": "sealed data is cut short",
    "cut-in-header.cpabe": "wrong header checksum",
    "decayed-chunk.cpabe": "sealed data is damaged",
    "decayed-header.cpabe": "wrong header checksum",
    "empty.cpabe": "no marker",
    "forged-capsule.cpabe": "a point is not|not made from its seed",
    "forged-revision.cpabe": "wrong header MAC",
    "later-version.cpabe": "not format version 1",
    "ledger.jsonl": "wrong type",
    "master.json": "wrong checksum|wrong fingerprint",
    "public.json": "wrong signature",
    "surplus.cpabe": "sealed data is damaged",
    "text-mode.cpabe": "no marker",
    "unknown-field.cpabe": "unknown fields",
}


def matching(*patterns):
    found = [[str(path.relative_to(SAMPLES)) for path in SAMPLES.glob(one)] for one in patterns]
    assert all(found)
    return sorted(path for paths in found for path in paths)


def passphrase_in(path):
    return sample(path).decode().removesuffix("\n")


def check_case(key, file, phrase=None):
    """Does what cases.jsonl says that the program does."""
    unlock = f" --passphrase-file {phrase}" if phrase else ""
    case = CASES[f"cpabe decrypt -k {key}{unlock} -c {file}"]
    secret = sample_key(key, phrase and passphrase_in(phrase))
    if case["exit"]:
        with pytest.raises(Refused, match="does not satisfy"):
            files.decrypt(secret, sample(file))
    else:
        assert hashlib.sha256(files.decrypt(secret, sample(file))).hexdigest() == case["sha256"]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("curve", FIRST_CURVES if EXHAUSTIVE else ["bn254"])
def test_rich_policy(curve, scheme):
    shut_out = ["bo"] if scheme == "bb1" else ["bo", "expired", "revoked"]
    for name in ["ana", *shut_out]:
        check_case(f"{scheme}/{curve}/{name}.key", f"{scheme}/{curve}/rich.cpabe")


@pytest.mark.parametrize("file", matching("payloads/*"))
def test_payload(file):
    check_case(ANA, file)


@pytest.mark.parametrize(
    ("key", "file", "phrase"),
    [
        ("keys/ana.key", "upper.cpabe", "ana.phrase"),
        ("master.json", "upper.cpabe", "phrase"),
        ("cy.key", "lower.cpabe", "phrase"),
        ("cy.key", "upper.cpabe", "phrase"),
    ],
)
def test_protected_key(key, file, phrase):
    check_case(f"acme/{key}", f"acme/{file}", f"acme/{phrase}")


def test_passphrases_of_a_roster():
    rows = list(csv.DictReader(sample("acme/keys.passphrases.csv").decode().splitlines()))
    assert [f"acme/keys/{row['name']}.key" for row in rows] == matching("acme/keys/*")
    for row in rows:
        data = sample(f"acme/keys/{row['name']}.key")
        assert read_key(data, row["passphrase"]).document["serial"] == row["serial"]
        with pytest.raises(Refused, match="wrong passphrase"):
            read_key(data, passphrase_in("acme/phrase"))


def test_classic_files():
    contents = files.decrypt(sample_key("classic/priv_key"), sample("classic/report.cpabe"))
    [case] = (case for command, case in CASES.items() if command.startswith("cpabe-dec"))
    assert hashlib.sha256(contents).hexdigest() == case["sha256"]


@pytest.mark.parametrize(
    "path", [path for path in matching("**/*ledger*") if not path.startswith("damaged/")]
)
def test_ledger_agrees_with_the_keys_beside_it(path):
    ledger, folder = Ledger(sample(path)), (SAMPLES / path).parent
    [public] = (read_key(one.read_bytes()).document for one in folder.glob("pub*"))
    assert ledger.public_fields().items() <= public.items()
    assert ledger.declared == set(map(tuple, public["declared"]))
    issued, seen = {entry["serial"]: entry for entry in ledger.issued}, set()
    for file in [*folder.rglob("*.key"), *folder.glob("priv_key")]:
        key = parse_document(file.read_bytes(), "user-key")
        entry = issued[key["serial"]]
        if key["delegated"]:
            assert all(attribute in entry["attributes"] for attribute in key["attributes"])
            entry = entry | {"attributes": key["attributes"], "issued": key["issued"]}
        assert entry.items() <= key.items() and key["fingerprint"] == ledger.fingerprint
        assert serials.holds(ledger.delivered, int(key["serial"]))
        seen.add(key["serial"])
    assert seen == set(issued)


def test_joined_and_torn_ledger():
    data = sample("acme/ledger.jsonl")
    heading, first, *_ = data.splitlines(keepends=True)
    older = first.replace(b'"revoke":[]', b'"revoke":[["4","6"]]')
    ledger = Ledger(data + b"\r\n" + heading + older + b'{"event":"iss')
    assert (ledger.revision, ledger.revoked) == (6, [(2, 2), (4, 9)])
    assert (Ledger(data).next_serial(), ledger.next_serial()) == (4, 10)


def test_stale_public_key():
    with pytest.raises(Refused, match="stale"):
        files.encrypt(sample_key("stale/public.json"), [["flag", "legal"]], b"")


def test_age_recipient():
    recipient = age.read_recipient(sample("age/recipient.txt").decode().strip()).document
    public = sample_key("waters/bls12-381/public.json").document
    assert [name for name in recipient if recipient[name] != public.get(name)] == ["kind", "policy"]
    assert recipient["policy"] == [["and", 2], ["flag", "legal"], ["number", "level", "4", "4"]]


def test_age_identity_opens_the_file():
    key = age.read_identity(sample("age/identity.txt").decode().strip())
    assert key.document == sample_key(ANA).document
    data = sample("age/file.age")
    assert len(age.file_key(key, data)) == 16
    with pytest.raises(Refused, match="wrong header MAC"):
        age.file_key(key, data.replace(b"\n-> ", b"\n-> cpabe 3\n\n-> ", 1))


@pytest.mark.parametrize("path", matching("damaged/*"))
def test_damaged(path):
    with pytest.raises(Refused, match=DAMAGE[path.removeprefix("damaged/")]):
        if path.endswith(".cpabe"):
            files.decrypt(sample_key(ANA), sample(path))
        elif path.endswith(".jsonl"):
            Ledger(sample(path))
        else:
            read_key(sample(path))


def test_the_program_passes_over_ext_and_an_unknown_scheme():
    folder = f"bb1/{QUICK_CURVE}"
    public, file_key = sample_key(f"{folder}/public.json"), os.urandom(32)
    stanza, body = stanzas.wrap(public, [["flag", "legal"]], file_key)
    unknown = {name: stanza[name] for name in ("authority", "curve")}
    unknown |= {"scheme": "later", "length": 5, "novel": [1.5]}
    header = files.new_header([unknown, stanza | {"ext": {"note": "é"}}])
    file = files.assemble(header | {"ext": [-0.5, None]}, b"later" + body, file_key, b"hello")
    result = program("decrypt", "-k", f"{folder}/ana.key", given=file)
    assert (result.returncode, result.stdout) == (0, b"hello"), result.stderr
    assert files.decrypt(sample_key(f"{folder}/ana.key"), file) == b"hello"
