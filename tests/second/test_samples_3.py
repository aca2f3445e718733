"""The second implementation reads the frozen samples of format version 3."""

import argparse
import base64
import functools
import hashlib
import json
import os
import re
import shlex
import time

import pytest

from frozen.recording import cases_in
from machines import ROOT
from second import files, records, serials, stanzas, state, vault
from second.encoding import Denied, F, Missing, Refused, from_base64
from second.keys import read_key, restored_by
from second.ledger import Ledger

SAMPLES = ROOT / "tests/frozen/3"
CASES = cases_in(SAMPLES)
TYPES = {vault.FILE: "file", vault.COMPRESSED: "file", vault.DIRECTORY: "directory"}
# For each reason, the commands that must fail for it. The first that matches counts.
REASONS = {
    "wrong header MAC": "context-removed|data-key-edited",
    "unknown fields": "context-in-version-2",
    "not the expected base64": "context-tag-short",
    "unknown contents": "damaged/holds-",
    "sealed data is damaged": "relabelled|keys/decayed|decayed-object",
    "wrong signature of the statement": "resealed",
    "^another context": "-c contexts/|with-context",
    "holds something else": "-c keys/|-c vaults/|keys/(contents|vault-part)|part-is-",
    "a revoked signer": "by-eve|by-ed",
    "not signed": "--signer pub (--data-keys keys records/plain|vaults/study)",
    "wrong signature of a record": "records/signed-other",
    "wrong padding": "count-too-large|padding-not-zero",
    "not a record": "records/cut",
    "a record is cut short": "no-signature",
    "no such data key": "decayed-id|remade-keys",
    "a damaged record": "damaged/records/",
    "^another data key": "misnamed|said-to-be",
    "a malformed data key": "keys/(too-long|compressed)",
    "a conflict": "conflict",
    "no revision": "missing-revision",
    "has not arrived": "missing-",
    "not the listed part": "decayed-part|other-digest",
    "a malformed head": "decayed-revision|listed-twice|no-earlier|of-version-2|unknown-field",
    "no part is listed": "no-part-listed",
    "a part of another vault": "another-vault",
    "a compressed part": "part-compressed",
    "the entries are cut short": "entries-cut",
    "something follows": "entries-surplus",
    "out of order": "out-of-order",
    "an impossible name": "dot-dot|slash",
    "out of range": "below-a-link|set-id",
    "an unknown type": "unknown-type",
    "two parts claim": "claimed-twice",
    "an object's wrong size": "overpadded",
    "other contents": "object-replaced",
    "not among": "bo.key vaults/study legal",
    "^wrong signature$": "restored.json",
}
UNWRAPPED = {}


@pytest.fixture(autouse=True)
def unwrap_each_stanza_once(monkeypatch):
    """Many samples share one, and pairings in Python are slow."""
    unwrap = stanzas._unwrap

    def once(keys, stanza, trees, body, container):
        same = json.dumps([keys[0].document, stanza], sort_keys=True), body
        if same not in UNWRAPPED:
            UNWRAPPED[same] = unwrap(keys, stanza, trees, body, container)
        return UNWRAPPED[same]

    monkeypatch.setattr(stanzas, "_unwrap", once)


def sample(path):
    return (SAMPLES / path).read_bytes()


@functools.cache
def sample_key(path):
    return read_key(sample(path))


def parse(command):
    parser = argparse.ArgumentParser()
    parser.add_argument("words", nargs="*")
    for name in ["-k", "-P", "-a", "--signer", "--context", "--data-keys"]:
        parser.add_argument(name)
    for name in ["-c", "--json", "--records", "--base64", "--test", "--objects", "--verify"]:
        parser.add_argument(name, action="store_true")
    parser.add_argument("--allow-revoked-signer", action="store_true")
    options = parser.parse_intermixed_args(shlex.split(command)[1:])
    options.key = options.k and sample_key(options.k)
    options.trusted = public = options.P and sample_key(options.P)
    if options.allow_revoked_signer:
        options.trusted = public._replace(document=public.document | {"revoked_signers": []})
    return options


def encoded(context):
    return None if context is None else context.encode()


def decrypt(options, path):
    if options.test:
        records.DataKey.read(options.key, sample(path), (SAMPLES / path).stem)
        return b""
    if not options.records:
        return files.decrypt(options.key, sample(path), options.trusted, encoded(options.context))
    store, found = SAMPLES / options.data_keys, []
    for line in map(json.loads, sample(path).splitlines()):
        record, context = from_base64(line["ciphertext"]), encoded(line["context"])
        contents = records.decrypt(options.key, record, store, options.trusted, context)
        found.append({"base64": base64.b64encode(contents).decode()})
    return found


def facts_about(path, entry, objects):
    is_file = entry.type in (vault.FILE, vault.COMPRESSED)
    facts = {
        "type": TYPES.get(entry.type, "link"),
        "size": entry.data[0] if is_file else 0,
        "modified": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(entry.time // 10**9)),
        "path": path.decode(errors="replace"),
    }
    if entry.type == vault.LINK:
        facts["target_base64"] = base64.b64encode(entry.data).decode()
    return facts | ({"object": vault.object_path(entry.data[1])} if objects and is_file else {})


def read_vault(options, action, path, name=None):
    top = SAMPLES / path
    entries = vault.listed(options.key, top, options.trusted)
    if action == "ls":
        in_order = sorted(entries, key=lambda one: one.split(b"/"))
        found = [facts_about(one, entries[one], options.objects) for one in in_order]
        return [facts for facts in found if "object" in facts or not options.objects]
    if action == "check":
        vault.read(options.key, top, options.trusted)
        return b""
    if os.fsencode(name) not in entries:
        raise Missing("not among the entries")
    return vault.with_contents(top, entries[os.fsencode(name)]).data


def inspect_one(path):
    if (SAMPLES / path).is_dir():
        (name,) = vault.heads(SAMPLES / path)
        return {"id": vault.head(SAMPLES / path)["vault"], "revision": name}
    if path.endswith(".json"):
        return {"revoked": sample_key(path).document["revoked"]}
    header, *_ = files.open_header(sample_key("acme/ana.key"), sample(path))
    form = {name: header.get(name, False) for name in ("signed", "padded")}
    return form | {"format": header["cpabe"], "context": "context" in header}


def ledger_in(folder):
    return Ledger(sample(f"{folder}/ledger.jsonl"), sample_key(f"{folder}/public.json").document)


def outcome(command):
    """Its output, or for each line of that some of the fields."""
    options = parse(command)
    name, *rest = options.words
    if name == "list":
        ledger = ledger_in(options.a)
        ledger.graph.verify()
        return [{"events": len(ledger.events)}]
    if name == "inspect":
        return list(map(inspect_one, rest))
    return {"decrypt": decrypt, "vault": read_vault}[name](options, *rest)


def on_cases(fails):
    found = [case for case in CASES if bool(case["exit"]) == fails]
    assert found
    return pytest.mark.parametrize("case", found, ids=lambda case: case["command"])


@on_cases(fails=False)
def test_what_is_sound_is_read(case):
    found = outcome(case["command"])
    if "json" not in case:
        assert hashlib.sha256(found).hexdigest() == case["sha256"]
        return
    for ours, frozen in zip(found, case["json"], strict=True):
        assert ours.items() <= frozen.items()


@on_cases(fails=True)
def test_the_rest_is_refused(case):
    command, code = case["command"], case["exit"]
    reason = None if code == 3 else next(one for one in REASONS if re.search(REASONS[one], command))
    with pytest.raises(Refused, match=reason) as refusal:
        outcome(command)
    assert (refusal.type is Denied) == (code == 3)
    assert (refusal.type is Missing) == (code == 1 and reason != "a conflict")


def test_modes_and_times_are_read_to_the_bit():
    found = vault.read(sample_key("acme/ana.key"), SAMPLES / "vaults/odd")
    assert (found[b"a/b/c"].mode, found[b"a/b/c"].time) == (0o751, 1_500_000_000 * 10**9 + 7)
    assert (found[b"old"].mode, found[b"old"].time, found[b"\xff"].data) == (0o644, -5, b"2")


def test_a_ledger_gives_the_restorations_of_its_public_key():
    restored = restored_by(sample_key("corp/public.json").document)
    assert restored == ledger_in("corp").restored() == [(4, [(2, 2)]), (5, [(4, 4)])]
    earlier = sample_key("corp/revoking.json").document
    for name, left in [("revoked", [(3, 3)]), ("revoked_signers", [(5, 5)])]:
        known = [(int(earlier["revision"]), serials.parse_serials(earlier[name]))]
        assert serials.still_revoked(known, restored) == left


@pytest.mark.parametrize("authority", ["acme", "corp", "lapsing"])
def test_what_is_remembered_is_what_the_last_public_key_shuts_out(authority):
    public = sample_key(f"{authority}/public.json").document
    assert state.read_authority(sample(f"state/authorities/{public['fingerprint']}.json")) == (
        int(public["revision"]),
        serials.parse_serials(public["revoked"]),
        serials.parse_serials(public.get("revoked_signers", [])),
        public["date"] if public["expiry"] else None,
    )


@pytest.mark.parametrize(
    ("group", "path"),
    [("public-keys", "/samples/acme/public.json"), ("trees", "/samples/tree/.cpabe.toml")],
)
def test_a_pin_is_found_by_its_path(group, path):
    pin = state.read_pin(sample(f"state/{group}/{state.pin_name(path)}"))
    assert pin == (path, [sample_key("acme/public.json").document["fingerprint"]])


@pytest.mark.parametrize(("name", "kept"), [("study", [b"kept.txt"]), ("signed", [])])
def test_a_listing_agrees_with_its_vault(name, kept):
    top, ana = SAMPLES / "vaults" / name, sample_key("acme/ana.key")
    ((revision, head),) = vault.heads(top).items()
    data = sample(f"state/vaults/{head['vault']}/{revision}")
    parts, listed = state.read_listing(data)
    assert sorted(part.name for part in parts) == sorted(part["name"] for part in head["parts"])
    for place, part in enumerate(parts):
        file = sample(top / f"parts/{part.name}.cpabe")
        plaintext, _, statement = files.read(ana, file, holds="vault-part")
        front, signer = part.header[:-64], statement and statement.fields()["certificate"]["key"]
        assert file.startswith(front)
        assert part.header[-64:-32] == F("header-mac", bytes(32), F("header", front))
        assert part.payload == vault.G("vault-part", file[len(part.header) :])
        assert part.signer == (F("vault-signer", from_base64(signer)) if signer else bytes(32))
        entries = dict(vault.read_entries(plaintext, head["vault"]))
        own = {path: one.entry for path, one in listed.items() if one.part == place}
        assert own.items() <= entries.items()
        assert all(entries[path].type == vault.DIRECTORY for path in entries.keys() - own.keys())
    assert [path for path, one in listed.items() if one.kept] == kept
    for one in listed.values():
        if one.entry.type == vault.COMPRESSED:
            assert one.object_size == len(sample(top / vault.object_path(one.entry.data[1])))
    with pytest.raises(Refused, match="wrong checksum"):
        state.read_listing(data[:99] + bytes([data[99] ^ 1]) + data[100:])
