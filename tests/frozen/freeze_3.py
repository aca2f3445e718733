"""Made the samples in 3/, once: contexts, data keys, vaults, restorations and a state directory.

The second implementation plays a reader who forges. Beside its forgeries are controls, which are
made by the same steps and do open. It prints the digest that test_frozen.py holds.

usage, from tests/: python3 -m frozen.freeze_3 NEW_FOLDER
"""

import base64
import hashlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from cli.harness import CHUNK, reheaded, write
from frozen.recording import (
    TEXT,
    case,
    digest_of_samples,
    flipped,
    opened,
    record_in,
    refused,
    run,
    seal,
)
from second import files, payload, records, state, vault
from second.encoding import F, without
from second.keys import read_key
from second.signing import Signer, Statement

NOISE = hashlib.shake_256(b"noise").digest(CHUNK + 300)
LINES = TEXT * 80_000
SECONDS = 1_500_000_000
ROW = "row 7"
ANA, SIGN, BY_PUB = "acme/ana.key", "--sign acme/pub.sign", "-P acme/public.json --signer pub"
FORMS = {"plain": "", "padded": "--pad", "signed": SIGN, "signed-padded": f"{SIGN} --pad"}
RULE = '[[rule]]\npath = "{}"\npolicy = "{}"\n'

STUDY = {
    "legal/merger.txt": b"The merger is on.",
    "readme.txt": TEXT,
    "visits/copy.txt": TEXT,
    "visits/empty.csv": b"",
}
STUDY_RULES = RULE.format("/legal/", "legal") + RULE.format("*", "staff")
ODD = {"a/b/c": TEXT, "a.b": NOISE, "büro: <1>?": b"1", "\udcff": b"2"}


def long_ago(command):
    """So that no clock is ever behind an authority."""
    return run(f"cpabe {command}", faults={"days": -3650})


def remembering(command, **options):
    """On the machine whose state directory is frozen."""
    return run(f"cpabe {command}", env={"XDG_STATE_HOME": os.path.abspath("../kept")}, **options)


def only(folder, pattern="*"):
    (path,) = Path(folder).glob(pattern)
    return path


class Forger:
    """Has the stanza and the file key of a sound file, as any of its readers has."""

    def __init__(self, path):
        self.key, self.data = read_key(Path(ANA).read_bytes()), Path(path).read_bytes()
        self.header, self.bodies, self.file_key, self.sealed = files.open_header(
            self.key, self.data
        )

    def file(self, contents, **form):
        wrapped = [(self.header["stanzas"][0], self.bodies)]
        return files.write(wrapped, self.file_key, contents, **form)

    def _header_for(self, holds, context):
        header = without(self.header, "holds", "context")
        bound = {"holds": holds, "context": files.context_tag(self.file_key, context)}
        return header | {"cpabe": 3} | {name: value for name, value in bound.items() if value}

    def relabelled(self, holds=None, context=None):
        """With a header that says so, and a true MAC."""
        header = self._header_for(holds, context)
        return files.write_header(header, self.bodies, self.file_key) + self.sealed

    def resealed(self, was_bound_to=None, holds=None, context=None):
        """A signed file, with its payload encrypted again too. Only the signatures are left."""
        old = files.payload_key(self.file_key, self.header, was_bound_to)
        statement, rest = Statement.unseal(old, self.sealed)
        chunks = payload.unseal_chunks(old, rest, 64 + 4 * self.header.get("padded", False))
        header = self._header_for(holds, context)
        new = files.payload_key(self.file_key, header, context)
        front = files.write_header(header, self.bodies, self.file_key)
        return front + statement.seal(new) + payload.seal_chunks(new, chunks)


def freeze_authority():
    long_ago("setup acme")
    long_ago(f"keygen -a acme -n ana -o {ANA} staff legal")
    long_ago("keygen -a acme -n bo -o acme/bo.key staff")
    long_ago("keygen -a acme -n cy -o acme/cy.key guest")
    for name in ["pub", "eve"]:
        long_ago(f"keygen -a acme --signing -n {name} -o acme/{name}.sign steward")
    encrypt_records("by-eve", "--sign acme/eve.sign")
    put("vaults/by-eve", source({"a": TEXT}), "-P acme -p staff --sign acme/eve.sign")
    long_ago("revoke -a acme --signing eve")


def freeze_contexts():
    for name, context, options, data in [
        ("plain", ROW, "", TEXT),
        ("empty-context", "", "", TEXT),
        ("not-ascii", "büro/7", "", b""),
        ("armor", ROW, "--armor", TEXT),
        ("padded", ROW, "--pad", TEXT),
        ("signed", ROW, SIGN, TEXT),
        ("signed-zstd-padded", ROW, f"{SIGN} --compress --pad", LINES),
    ]:
        path, bound = f"contexts/{name}.cpabe", f"--context '{context}'"
        os.makedirs("contexts", exist_ok=True)
        seal("acme", "staff", path, f"{bound} {options}", data)
        opened(f"{ANA} {bound} {BY_PUB * (SIGN in options)}".strip(), path, data)
    reader = f"{ANA} --context '{ROW}'"
    shutil.copy("contexts/signed.cpabe", "contexts/rekeyed.cpabe")
    run(f"cpabe rewrap -k {reader} -P acme --rekey contexts/rekeyed.cpabe")
    opened(f"{reader} {BY_PUB}", "contexts/rekeyed.cpabe")
    case("cpabe inspect --json contexts/plain.cpabe contexts/signed-zstd-padded.cpabe")

    seal("acme", "staff", "contexts/none.cpabe")
    for name in ["plain", "empty-context"]:
        refused(ANA, f"contexts/{name}.cpabe", 4)
    refused(f"{ANA} --context 'row 8'", "contexts/plain.cpabe", 4)
    refused(f"{ANA} --context 'bu\u0308ro/7'", "contexts/not-ascii.cpabe", 4)
    refused(f"{ANA} --context ''", "contexts/none.cpabe", 4)
    refused(f"acme/cy.key --context '{ROW}'", "contexts/plain.cpabe", 3)

    plain, signed, row = Forger("contexts/plain.cpabe"), Forger("contexts/signed.cpabe"), b"row 7"
    opened(reader, write("contexts/relabelled.cpabe", plain.relabelled(context=row)))
    opened(reader, write("contexts/resealed.cpabe", signed.resealed(row, context=row)))

    def edited(edit):
        return reheaded(Path("contexts/plain.cpabe"), edit).read_bytes()

    other = f"{ANA} --context 'row 8'"
    for name, key, broken in [
        ("context-removed", ANA, edited(lambda line: line.pop("context"))),
        ("context-in-version-2", reader, edited(lambda line: line.update(cpabe=2))),
        ("context-tag-short", reader, edited(lambda line: line.update(context="AAAA"))),
        ("holds-contents", reader, plain.relabelled("contents", row)),
        ("holds-unknown", reader, plain.relabelled("recipe", row)),
        ("relabelled-no-context", ANA, plain.relabelled()),
        ("relabelled-other-context", other, plain.relabelled(context=b"row 8")),
        ("resealed-no-context", ANA, signed.resealed(row)),
        ("resealed-other-context", other, signed.resealed(row, context=b"row 8")),
    ]:
        refused(key, write(f"damaged/{name}.cpabe", broken), 4)
    os.unlink("forged.cpabe")


def text_of(data):
    return base64.b64encode(data).decode()


def write_records(path, pairs):
    """Each is a record and its context."""
    lines = ({"ciphertext": text_of(record), "context": context} for record, context in pairs)
    return write(path, "".join(json.dumps(line) + "\n" for line in lines))


def encrypt_records(name, options, shared=True):
    """Under a data key that is then in keys/."""
    given = [(TEXT, ROW), (b"", None), (NOISE[:257], "")]
    lines = (json.dumps({"base64": text_of(data), "context": bound}) for data, bound in given)
    command = f"cpabe encrypt --records -P acme -p staff {options} {'--data-keys keys' * shared}"
    answers = run(command, stdin="\n".join(lines).encode()).splitlines()
    made = [base64.b64decode(json.loads(line)["ciphertext"]) for line in answers]
    write_records(f"records/{name}.jsonl", zip(made, (bound for _, bound in given), strict=True))


def first_record(name):
    line = Path(f"records/{name}.jsonl").read_text().splitlines()[0]
    return base64.b64decode(json.loads(line)["ciphertext"])


def data_key_of(name):
    return f"keys/{records.id_in(first_record(name))}.cpabe"


def records_case(path, code=0, key=ANA, store="keys"):
    case(f"cpabe decrypt --records --base64 -k {key} --data-keys {store} {path}", code)


def freeze_records():
    for name, options in FORMS.items():
        encrypt_records(name, options)
        records_case(f"records/{name}.jsonl", key=f"{ANA} {BY_PUB * (SIGN in options)}".strip())
        case(f"cpabe inspect --json {data_key_of(name)}")
    encrypt_records("with-headers", "", shared=False)
    records_case("records/with-headers.jsonl")
    encrypt_records("rewrapped", "")
    run(f"cpabe rewrap -k {ANA} -P acme -p 'staff and legal' {data_key_of('rewrapped')}")
    records_case("records/rewrapped.jsonl")
    records_case("records/rewrapped.jsonl", 3, "acme/bo.key")
    records_case("records/plain.jsonl", 4, f"{ANA} {BY_PUB}")
    by_eve = f"{ANA} -P acme/public.json --signer eve"
    records_case("records/by-eve.jsonl", 4, by_eve)
    records_case("records/by-eve.jsonl", 0, f"{by_eve} --allow-revoked-signer")
    case(f"cpabe decrypt --test -k {ANA} {data_key_of('plain')}")
    refused(ANA, data_key_of("plain"), 2)


def freeze_damaged_records():
    ana, row = read_key(Path(ANA).read_bytes()), ROW.encode()

    def opened_key(name):
        path = Path(data_key_of(name))
        return records.DataKey.read(ana, path.read_bytes(), path.stem)

    plain, signed = first_record("plain"), first_record("signed")
    padding, signing = opened_key("padded"), opened_key("signed")
    prefix, inside = signed[: records.PREFIX], signing.unseal_as_it_is(signed, row)

    def padded(count, rest):
        return padding.seal_as_it_is(padding.prefix(), count.to_bytes(4, "big") + rest, row)

    sound = [signing.seal_as_it_is(prefix, inside, row), padded(1, b"1\0")]
    records_case(write_records("records/resealed.jsonl", [(one, ROW) for one in sound]))
    for name, record, context in [
        ("other-context", plain, "row 8"),
        ("no-context", plain, None),
        ("empty-for-no-context", opened_key("plain").seal(TEXT), ""),
        ("decayed-nonce", flipped(plain, 20), ROW),
        ("decayed-data", flipped(plain, 30), ROW),
        ("decayed-tag", flipped(plain, len(plain) - 1), ROW),
        ("cut", plain[:44], ROW),
        ("surplus", plain + b"\0", ROW),
        ("other-data-key", padding.prefix()[:17] + plain[17:], ROW),
        ("count-too-large", padded(257, bytes(256)), ROW),
        ("padding-not-zero", padded(1, b"11"), ROW),
        ("no-signature", signing.seal_as_it_is(prefix, TEXT, row), ROW),
        ("signed-other-data", signing.seal_as_it_is(prefix, flipped(inside, 0), row), ROW),
        ("signed-other-nonce", signing.seal_as_it_is(signing.prefix(), inside, row), ROW),
        ("signed-other-context", signing.seal_as_it_is(prefix, inside, b"row 8"), "row 8"),
    ]:
        records_case(write_records(f"damaged/records/{name}.jsonl", [(record, context)]), 4)
    records_case(write_records("damaged/records/decayed-id.jsonl", [(flipped(plain, 9), ROW)]), 1)


def freeze_damaged_data_keys():
    key, signed = Forger(data_key_of("plain")), Forger(data_key_of("signed"))
    secret = files.decrypt(key.key, key.data, holds="data-key")
    signed_secret = files.decrypt(key.key, signed.data, holds="data-key")
    pub = Signer.read(Path("acme/pub.sign").read_bytes())
    signed_contents = Forger(write("../signed", signed.file(signed_secret, signer=pub)))

    def stored(folder, form, file):
        return write(Path(folder, Path(data_key_of(form)).name), file).parent

    remade = stored("remade-keys", "plain", key.file(secret, holds="data-key"))
    records_case("records/plain.jsonl", store=remade)
    records_case("records/padded.jsonl", 1, store=remade)
    for name, form, broken in [
        ("decayed", "plain", flipped(key.data, len(key.data) - 20)),
        ("misnamed", "plain", key.file(bytes(32), holds="data-key")),
        ("contents", "plain", key.file(secret)),
        ("vault-part", "plain", key.file(secret, holds="vault-part")),
        ("too-long", "plain", key.file(secret + b"\0", holds="data-key")),
        ("compressed", "plain", key.file(secret, compressed=True, holds="data-key")),
        ("with-context", "plain", key.file(secret, context=b"", holds="data-key")),
        ("said-to-be-padded", "plain", key.file(secret, padded=True, holds="data-key")),
        ("said-to-be-unsigned", "signed", signed.file(signed_secret, holds="data-key")),
        ("resealed-contents", "signed", signed_contents.resealed(holds="data-key")),
    ]:
        records_case(f"records/{form}.jsonl", 4, store=stored(f"damaged/keys/{name}", form, broken))
    for name, broken in [
        ("data-key-edited", reheaded(Path(data_key_of("plain")), lambda line: line.pop("holds"))),
        ("data-key-relabelled", write("../relabelled", key.relabelled())),
        ("data-key-resealed", write("../resealed", signed.resealed())),
    ]:
        refused(ANA, shutil.move(broken, f"damaged/{name}.cpabe"), 4)


def source(contents, rules=None):
    """A new directory, outside the samples."""
    top = Path(tempfile.mkdtemp(dir=".."))
    for name, data in contents.items():
        write(top / name, data)
    if rules:
        write(top / ".cpabe.toml", f'public_key = "{os.path.abspath("acme/public.json")}"\n{rules}')
    return top


def put(to, top, options="", runner=lambda command: run(f"cpabe {command}")):
    """Every entry has one time, but for the one called old."""
    for path in top.rglob("*"):
        if path.name != "old":
            os.utime(path, ns=(0, SECONDS * 10**9 + 7), follow_symlinks=False)
    runner(f"vault put {top} {to} {options}")


def whole(path, contents, key=ANA):
    case(f"cpabe vault ls --json -k {key} {path}")
    case(f"cpabe vault check -k {key} {path}")
    for name in contents:
        case(f"cpabe vault cat -k {key} {path} '{name}'", gives=contents[name])


def freeze_vaults():
    study = source(STUDY | {"gone.txt": b"gone", "kept.txt": b"kept"}, STUDY_RULES)
    put("vaults/study", study, runner=remembering)
    (study / "gone.txt").unlink()
    put("vaults/study", study, "--delete", remembering)
    (study / "kept.txt").unlink()
    put("vaults/study", study, "--keep", remembering)
    for stray in ["revisions/04-notes.json", "parts/desktop.ini", "data/readme"]:
        write(f"vaults/study/{stray}", "Not of our form.\n")
    whole("vaults/study", STUDY | {"kept.txt": b"kept"})
    case("cpabe inspect --json vaults/study")
    case("cpabe vault ls --json -k acme/bo.key vaults/study")
    case("cpabe vault ls --json -k acme/master.json --objects vaults/study")
    case("cpabe vault cat -k acme/bo.key vaults/study legal/merger.txt", 1)
    case("cpabe vault check -k acme/cy.key vaults/study", 3)
    case(f"cpabe vault check -k {ANA} {BY_PUB} vaults/study", 4)

    packed = {"empty": b"", "lines.txt": LINES}
    put("vaults/signed", source(packed), f"-P acme -p staff --compress {SIGN}", remembering)
    whole("vaults/signed", packed, f"{ANA} {BY_PUB}")
    case(f"cpabe vault check -k {ANA} -P acme/public.json --signer eve vaults/by-eve", 4)
    refused(ANA, only("vaults/signed/parts"), 2)

    odd = source(ODD | {"old": b"3"})
    (odd / "hollow").mkdir()
    (odd / "link").symlink_to("../a/\udcfe")
    os.chmod(odd / "a/b/c", 0o751)
    os.utime(odd / "old", ns=(0, -5))
    put("vaults/odd", odd, "-P acme -p staff")
    whole("vaults/odd", {name: ODD[name] for name in ["a/b/c", "a.b"]})

    small = source({"a": TEXT})
    put("../small", small, "-P acme -p staff")
    theirs = shutil.copytree("../small", "../theirs")
    ours = shutil.copytree("../small", "damaged/vaults/conflict")
    put(ours, source({"a": b"ours"}), "-P acme -p staff")
    put(theirs, source({"a": b"theirs"}), f"-P acme -p staff --adopt -k {ANA}")
    shutil.copytree(theirs, ours, dirs_exist_ok=True)
    case(f"cpabe vault check -k {ANA} {ours}", 1)
    put(shutil.copytree(ours, "vaults/resolved"), small, "-P acme -p staff --resolve")
    whole("vaults/resolved", {"a": TEXT})


def freeze_damaged_vaults():
    def copy(name):
        return Path(shutil.copytree("../small", f"damaged/vaults/{name}"))

    def check(path, code, key=ANA):
        case(f"cpabe vault check -k {key} {path}", code)

    for name, pattern, at in [
        ("object", "data/*/*", 9),
        ("part-header", "parts/*", 400),
        ("part-payload", "parts/*", -20),
        ("revision", "revisions/*", 0),
    ]:
        top = copy(f"decayed-{name}")
        data = only(top, pattern).read_bytes()
        write(only(top, pattern), flipped(data, at))
        check(top, 4)
    for name, folder, code in [
        ("object", "data", 1),
        ("part", "parts", 1),
        ("revision", "revisions", 2),
    ]:
        top = copy(f"missing-{name}")
        shutil.rmtree(top / folder)
        check(top, code)
    case(f"cpabe vault ls --json -k {ANA} damaged/vaults/missing-object")

    head = vault.head("../small")
    (part,) = head["parts"]
    for name, fields in [
        ("part-of-another-vault", {"vault": vault.head("vaults/study")["vault"]}),
        ("other-digest", {"parts": [part | {"digest": "0" * 64}]}),
        ("part-listed-twice", {"parts": [part, part]}),
        ("no-part-listed", {"parts": []}),
        ("follows-no-earlier", {"follows": ["1-" + "0" * 32]}),
        ("revision-of-version-2", {"cpabe": 2}),
        ("unknown-field", {"unknown": 1}),
    ]:
        top = copy(name)
        write(only(top, "revisions/*"), json.dumps(head | fields))
        check(top, 4)


def freeze_forged_vaults():
    forger, own = Forger(only("../small/parts")), vault.head("../small")["vault"]

    def forge(top, *parts, count=None, tail=b"", **form):
        """Each part is a list of entries."""
        form = {"holds": "vault-part", "padded": True} | form
        made = (forger.file(vault.plaintext_of(own, one, count) + tail, **form) for one in parts)
        return vault.write_revision(top, own, [vault.write_part(top, data) for data in made])

    def refuse(name, *parts, **options):
        forge(f"damaged/vaults/{name}", *parts, **options)
        case(f"cpabe vault check -k {ANA} damaged/vaults/{name}", 4)

    # All that a reader must take, and that the program does not write.
    top, folder = "vaults/lenient", vault.directory(0, b"d")
    again = vault.entry(0, b"d", vault.DIRECTORY, seconds=SECONDS)
    revision = forge(top, [folder, vault.file(top, 1, b"a", TEXT)], [again], padded=False)
    fields = json.loads(revision.read_text())
    follows = [f"{number}-{'0' * 32}" for number in (1, 5)]
    write(revision.with_name(f"{follows[0]}.json"), "malformed, but no head")
    revision = revision.rename(revision.with_name(f"9{revision.name[1:]}"))
    write(revision, json.dumps(fields | {"follows": follows, "ext": {"note": 1}}, indent=1))
    whole(top, {"d/a": TEXT})

    link = vault.link(0, b"a", b"b")
    refuse("part-is-contents", [folder], holds=None)
    refuse("part-is-data-key", [folder], holds="data-key")
    refuse("part-compressed", [folder], compressed=True)
    refuse("part-with-context", [folder], context=b"")
    refuse("entries-cut", [folder], count=2)
    refuse("entries-surplus", [folder], tail=b"\0")
    refuse("out-of-order", [folder, link])
    refuse("dot-dot", [vault.directory(0, b"..")])
    refuse("slash", [vault.directory(0, b"a/b")])
    refuse("below-a-link", [link, vault.directory(1, b"d")])
    refuse("set-id", [vault.entry(0, b"d", vault.DIRECTORY, mode=0o4755)])
    refuse("unknown-type", [vault.entry(0, b"d", 5)])
    refuse("claimed-twice", [link], [link])
    top = "damaged/vaults/object-overpadded"
    entry = vault.file(top, 0, b"a", TEXT, key=bytes(32))
    chunk = len(TEXT).to_bytes(4, "big") + TEXT.ljust(512, b"\0")
    sealed = payload.seal_chunks(F("vault-object-key", bytes(32), 0), [chunk])
    write(only(top, "data/*/*"), sealed)
    refuse("object-overpadded", [entry])

    # A reader knows an entry's key, but the signer has vouched for the digest.
    top = shutil.copytree("vaults/signed", "damaged/vaults/object-replaced")
    _, key, _ = vault.listed(forger.key, top)[b"lines.txt"].data
    vault.write_object(top, key, flipped(LINES, 0), compressed=True)
    case(f"cpabe vault cat -k {ANA} {BY_PUB} {top} lines.txt", 4)


def freeze_restorations():
    """Serials 1 to 3 are readers, and 4 and 5 signers. In the end 3 and 5 are revoked."""
    long_ago("setup corp")
    for name in ["ana", "bo", "cy"]:
        long_ago(f"keygen -a corp -n {name} -o corp/{name}.key staff")
    for name in ["di", "ed"]:
        long_ago(f"keygen -a corp --signing -n {name} -o corp/{name}.sign steward")
        seal("corp", "staff", f"corp/by-{name}.cpabe", f"--sign corp/{name}.sign")
    put("vaults/rewrapped", source({"a": TEXT}), "-P corp -p staff")
    shutil.copy("corp/public.json", "corp/first.json")
    long_ago("revoke -a corp bo cy")
    long_ago("revoke -a corp --signing di ed")
    shutil.copy("corp/public.json", "corp/revoking.json")
    long_ago("revoke -a corp --undo bo cy")
    long_ago("revoke -a corp --undo --signing di")
    long_ago("revoke -a corp cy")
    case("cpabe inspect --json corp/public.json")
    case("cpabe list -a corp --verify --json")
    opened("corp/bo.key -P corp/public.json --signer di", "corp/by-di.cpabe")
    refused("corp/bo.key -P corp/public.json --signer ed", "corp/by-ed.cpabe", 4)

    run("cpabe rewrap -k corp/master.json -P corp vaults/rewrapped")
    case("cpabe vault cat -k corp/bo.key vaults/rewrapped a", gives=TEXT)
    case("cpabe vault check -k corp/cy.key vaults/rewrapped", 3)
    public = json.loads(Path("corp/public.json").read_text())
    public["ext"]["restored"].append(["9", [["3", "3"]]])
    case(f"cpabe inspect {write('damaged/restored.json', json.dumps(public))}", 4)


def freeze_state():
    """A pin goes by a path, and an index by an inode. Those of this machine are taken out."""
    long_ago("setup lapsing")
    shutil.copy("lapsing/public.json", "lapsing/first.json")
    long_ago("publish -a lapsing --lifetime 30")
    for path in ["corp/revoking.json", "corp/public.json", "lapsing/public.json"]:
        remembering(f"encrypt -P {path} -p staff")
    for name in ["master.json", "ledger.jsonl"]:
        os.unlink(f"lapsing/{name}")
    write("tree/.cpabe.toml", 'public_key = "../acme/public.json"\n' + RULE.format("*", "staff"))
    remembering(f"encrypt {write('tree/plan.txt', TEXT)}")
    os.unlink("tree/plan.txt")

    kept = Path("../kept/cpabe")
    for group in ["authorities", "vaults"]:
        shutil.copytree(kept / group, f"state/{group}")
    write("state/pairs/of-the-tree", only(kept / "pairs").read_bytes())
    for group, name in [("public-keys", "acme/public.json"), ("trees", "tree/.cpabe.toml")]:
        pin = (kept / group / state.pin_name(os.path.realpath(name))).read_text()
        elsewhere = pin.replace(os.path.realpath("."), "/samples")
        write(f"state/{group}/{state.pin_name(f'/samples/{name}')}", elsewhere)


def freeze():
    freeze_authority()
    freeze_contexts()
    freeze_records()
    freeze_damaged_records()
    freeze_damaged_data_keys()
    freeze_vaults()
    freeze_damaged_vaults()
    freeze_forged_vaults()
    freeze_restorations()
    freeze_state()


def main(folder):
    """It works outside any repository, and for a user who remembers nothing."""
    with tempfile.TemporaryDirectory() as place:
        os.umask(0o022)
        os.environ.update(HOME=place, XDG_CONFIG_HOME=place, XDG_STATE_HOME=f"{place}/state")
        samples = Path(place, "samples")
        record_in(samples, freeze)
        folder.mkdir()
        for path in filter(Path.is_file, samples.rglob("*")):
            assert place.encode() not in path.read_bytes(), path
            write(folder / path.relative_to(samples), path.read_bytes())
    print(digest_of_samples(folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
