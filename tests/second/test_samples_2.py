"""The second implementation reads the frozen samples of format version 2."""

import argparse
import functools
import hashlib
import json
import re
import shlex

import pytest

from machines import EXHAUSTIVE, ROOT
from second import age, bech32, files, sealed, serials, shares
from second.encoding import Refused
from second.keys import read_key
from second.ledger import EVENTS, Ledger
from second.signing import Signer

SAMPLES = ROOT / "tests/frozen/2"
CASES = [json.loads(line) for line in (SAMPLES / "cases.jsonl").read_text().splitlines()]
SLOW = re.compile(
    "bls24|kss18|bls12-461|bn254|revoking|negation/(waters-g2|fabeo|bsw)|negation.*master"
    "|joint/bls12-381/both|corp/(bo|cy|renewed).*early|--share"
    "|joint/(cp-80|type-a)|(cp-80|type-a)/file|delegated.key|negation/waters/bo.*rich"
)
DENIED = "does not satisfy|no stanza is of"
REASONS = {
    "ana.key -k joint/bls12-381/uni/bo.key": "not made from its seed",
    "--signer ana -c signed/only-padded": "not signed",
    "signed/by-eve": "a revoked signer",
    "damaged/cut-in-statement": "sealed data is damaged",
    "damaged/decayed-statement": "sealed data is damaged",
    "damaged/statement-length": "sealed data is damaged",
    "damaged/decayed-last-chunk": "sealed data is damaged",
    "damaged/cut-after-chunk": "sealed data is damaged",
    "damaged/said-to-be-unsigned": "wrong header MAC",
    "damaged/said-to-be-version-1": "unknown fields",
    "damaged/joint-e": "a point is not",
    "damaged/joint-order": "clauses out of order",
    "damaged/lacks.key": "wrong checksum",
    "damaged/person.key": "wrong checksum",
    "damaged/ana.sign": "wrong checksum",
    "damaged/public.json": "wrong signature",
    "damaged/ana.sealed": "wrong signature",
    "damaged/share.json": "wrong checksum",
    "damaged/corp": "a line is not signed",
}
READERS = {
    "public-key": read_key,
    "master-key": read_key,
    "user-key": read_key,
    "signing-key": lambda data: Signer.read(data, sample("signed/phrase").decode().strip()),
    "request-key": sealed.read_request_key,
    "sealed-key": sealed.read_sealed,
    "share": shares.read_share,
}


def sample(path):
    return (SAMPLES / path).read_bytes()


@functools.cache
def sample_key(path):
    [file] = (SAMPLES / path).glob("*") if (SAMPLES / path).is_dir() else [path]
    return read_key(sample(file))


def ledger_in(folder):
    return Ledger(sample(f"{folder}/ledger.jsonl"), sample_key(f"{folder}/public.json").document)


def cases(pattern):
    found = [case for case in CASES if re.search(pattern, case["command"])]
    assert found
    return found


def on_cases(pattern):
    found = [case for case in cases(pattern) if EXHAUSTIVE or not SLOW.search(case["command"])]
    return pytest.mark.parametrize("case", found, ids=lambda case: case["command"])


def refused(case):
    reason = next((REASONS[part] for part in REASONS if part in case["command"]), DENIED)
    assert reason != DENIED or case["exit"] == 3
    return pytest.raises(Refused, match=reason)


def decrypt(command):
    parser = argparse.ArgumentParser()
    for name in ("-k", "--share"):
        parser.add_argument(name, action="append", default=[])
    for name in ("-c", "-P", "--signer", "--signed-by", "--offset"):
        parser.add_argument(name)
    parser.add_argument("--allow-revoked-signer", action="store_true")
    options = parser.parse_args(shlex.split(command)[2:])
    keys = [sample_key(path) for path in options.k]
    if options.share:
        keys.append(shares.combine([shares.read_share(sample(path)) for path in options.share]))
    trusted = options.P and sample_key(options.P)
    if options.allow_revoked_signer:
        trusted = trusted._replace(document=trusted.document | {"revoked_signers": []})
    return files.decrypt(keys, sample(options.c), trusted)[int(options.offset or 0) :]


def read_document(path):
    return READERS[json.loads(sample(path))["kind"]](sample(path))


@on_cases("cpabe decrypt")
def test_decrypt(case):
    if case["exit"]:
        with refused(case):
            decrypt(case["command"])
    else:
        assert hashlib.sha256(decrypt(case["command"])).hexdigest() == case["sha256"]


@on_cases("inspect damaged")
def test_damaged_document(case):
    with refused(case):
        read_document(case["command"].split()[-1])


def test_damaged_ledger():
    [case] = cases("list -a damaged/corp")
    ledger = ledger_in("damaged/corp")
    with refused(case):
        ledger.graph.verify()


def test_every_document_is_read():
    kinds = set()
    for path in SAMPLES.rglob("*"):
        if path.suffix in (".json", ".key", ".sign", ".sealed") and path.parent.name != "damaged":
            assert read_document(path)
            kinds.add(json.loads(sample(path))["kind"])
    assert kinds == READERS.keys()


def test_sealed_keys_open_with_their_request():
    [case] = cases("inspect --json corp")
    point = sealed.read_request(sample("corp/ana.request").decode().strip())
    assert sealed.check_code(point) == case["json"][1]["check_code"]
    secret = sealed.read_request_key(sample("home/cpabe/requests/1.json"))
    first, last = (
        sealed.open_sealed(sample(f"corp/{name}"), secret)
        for name in ("ana.sealed", "last/ana.1.key")
    )
    assert first.secret.items == sample_key("home/cpabe/keys").secret.items
    assert (last.document["expires"], last.document["lacks"]) == (
        "2017-08-09",
        [["flag", "contractor"]],
    )


def test_every_ledger_agrees_with_its_public_key():
    events = set()
    for path in SAMPLES.rglob("ledger.jsonl"):
        if path.parent.parent.name == "damaged":
            continue
        ledger, public = ledger_in(path.parent), sample_key(path.parent / "public.json").document
        ledger.graph.verify()
        retired = [span for _, spans in public.get("retired", []) for span in spans]
        revoked = sorted(public["revoked"] + retired)
        assert ledger.public_fields().items() <= (public | {"revoked": revoked}).items()
        assert ledger.declared == set(map(tuple, public["declared"]))
        assert ledger.lifetime == public.get("lifetime")
        assert ledger.revoked_signers == serials.parse_serials(public.get("revoked_signers", []))
        events |= {json.loads(line)["event"] for line in ledger.events}
    assert events == EVENTS.keys()


def test_a_ledger_with_renewals():
    [case], ledger = cases("list -a corp"), ledger_in("corp")
    assert len(ledger.events) == case["json"][0]["events"]
    assert (ledger.stopped, ledger.finished, ledger.held_until) == (
        [(3, 3)],
        [(4, 4)],
        "2017-04-02",
    )
    for path in ["bo.key", "cy.key", "renewed/di.4.key", "last/ed.5.key"]:
        key = sample_key(f"corp/{path}").document
        [entry] = (entry for entry in ledger.issued if entry["serial"] == key["serial"])
        assert ledger.last_day(entry) == key["expires"]
        assert ledger.lacks.get(int(key["serial"])) == key.get("lacks")


def test_a_ledger_with_signers():
    [case], ledger = cases("list -a signed"), ledger_in("signed")
    assert [
        (entry["name"], serials.holds(ledger.revoked_signers, int(entry["serial"])))
        for entry in ledger.certified
    ] == [(key["name"], key["revoked"]) for key in case["json"] if key["signing"]]
    assert ledger.certified[0].items() <= read_document("signed/ana.sign").certificate.items()


def test_age_file_with_a_negation():
    key, data = (
        age.read_identity(sample("age/identity.txt").decode().strip()),
        sample("age/file.age"),
    )
    assert len(age.file_key(key, data)) == 16
    with pytest.raises(Refused, match="not the version"):
        age.file_key(key, data.replace(b"-> cpabe 2", b"-> cpabe 1"))


def test_age_recipient_with_a_negation():
    text = sample("age/recipient.txt").decode().strip()
    assert age.read_recipient(text).document["policy"] == [["not", "flag", "contractor"]]
    earlier = bech32.decode(text, "age1cpabe").replace(b'"cpabe":2', b'"cpabe":1')
    with pytest.raises(Refused, match="not the version"):
        age.read_recipient(bech32.encode("age1cpabe", earlier))
