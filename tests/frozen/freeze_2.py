"""Made the samples in 2/, once: all that format version 2 adds, and the curves that came with it.

usage, from tests/: python3 -m frozen.freeze_2 NEW_FOLDER
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from cli.harness import CHUNK, environment, inspect, reheaded, write
from frozen.recording import TEXT, case, flipped, opened, record_in, refused, run, seal
from machines import PAPERS_CURVES, SCHEMES
from reference.curves import CURVES

NOISE = hashlib.shake_256(b"noise").digest(CHUNK + 300)
LINES = TEXT * 80_000


def freeze_curve(curve):
    at = f"curves/{curve}"
    run(f"cpabe setup {at} --curve {curve} --insecure")
    run(f"cpabe keygen -a {at} -o {at}/ana.key legal audit")
    seal(at, "2 of (legal, finance, audit)", f"{at}/file.cpabe")
    seal(at, "finance", f"{at}/other.cpabe")
    opened(f"{at}/ana.key", f"{at}/file.cpabe")
    opened(f"{at}/master.json", f"{at}/other.cpabe")
    refused(f"{at}/ana.key", f"{at}/other.cpabe", 3)


def freeze_negation(scheme):
    at = f"negation/{scheme}"
    run(f"cpabe setup {at} --scheme {scheme}")
    run(f"cpabe declare -a {at} staff site=oslo site=bergen level=1 level=2")
    run(f"cpabe declare -a {at} --negatable contractor site level")
    run(f"cpabe keygen -a {at} -n ana -o {at}/ana.key staff site=bergen level=2")
    run(f"cpabe keygen -a {at} -n bo -o {at}/bo.key staff contractor site=bergen level=2")
    run(f"cpabe delegate -k {at}/ana.key -o {at}/delegated.key staff --not contractor")
    seal(at, "staff and not contractor", f"{at}/flag.cpabe")
    seal(at, "not 2 of (contractor, site = oslo, level = 1) and site != oslo", f"{at}/rich.cpabe")
    for key in ["ana.key", "delegated.key", "master.json"]:
        opened(f"{at}/{key}", f"{at}/flag.cpabe")
    refused(f"{at}/bo.key", f"{at}/flag.cpabe", 3)
    opened(f"{at}/bo.key", f"{at}/rich.cpabe")
    refused(f"{at}/delegated.key", f"{at}/rich.cpabe", 3)
    case(f"cpabe inspect --json {at}/public.json {at}/ana.key {at}/rich.cpabe")


def freeze_joint(curve):
    at = f"joint/{curve}"
    for label, attributes in [("hospital", "doctor"), ("uni", "researcher year=3")]:
        run(f"cpabe setup {at}/{label} --scheme joint --label {label} --curve {curve} --insecure")
        for name in ["ana", "bo"] if curve == "bls12-381" else ["ana"]:
            holder = f"-n {name} --person {name}@example.org -o {at}/{label}/{name}.key"
            run(f"cpabe keygen -a {at}/{label} {holder} {attributes}")
    policy = "hospital::doctor and uni::(researcher or dean)"
    seal(f"{at}/hospital", policy, f"{at}/both.cpabe", f"-P {at}/uni/public.json")
    opened(f"{at}/hospital/ana.key -k {at}/uni/ana.key", f"{at}/both.cpabe")
    opened(f"{at}/hospital/master.json -k {at}/uni/ana.key", f"{at}/both.cpabe")
    refused(f"{at}/hospital/ana.key", f"{at}/both.cpabe", 3)
    if curve != "bls12-381":
        return
    refused(f"{at}/hospital/ana.key -k {at}/uni/bo.key", f"{at}/both.cpabe", 3)
    opened(f"{at}/hospital/master.json -k {at}/uni/master.json", f"{at}/both.cpabe")
    run(f"cpabe revoke -a {at}/uni bo")
    policy = "hospital::dean or (hospital::doctor and uni::year >= 2)"
    seal(f"{at}/hospital", policy, f"{at}/revoking.cpabe", f"-P {at}/uni/public.json")
    opened(f"{at}/hospital/ana.key -k {at}/uni/ana.key", f"{at}/revoking.cpabe")
    refused(f"{at}/hospital/bo.key -k {at}/uni/bo.key", f"{at}/revoking.cpabe", 3)
    case(f"cpabe inspect --json {at}/uni/public.json {at}/uni/ana.key {at}/revoking.cpabe")


def freeze_signing():
    run("cpabe setup signed")
    run("cpabe keygen -a signed -n bo -o signed/bo.key legal")
    write("signed/phrase", "café au lait\n")
    protect = "--new-passphrase-file signed/phrase"
    run("cpabe keygen -a signed --signing -n ana -o signed/ana.sign manager level=4")
    run(f"cpabe keygen -a signed --signing -n eve -o signed/eve.sign {protect} manager")
    reader = "signed/bo.key -P signed/public.json"
    for name, options, data in [
        ("empty", "", b""),
        ("two-chunks", "", NOISE),
        ("padded", "--pad", TEXT),
        ("zstd-padded", "--compress --pad", LINES),
        ("armor", "--armor", TEXT),
    ]:
        seal("signed", "legal", f"signed/{name}.cpabe", f"--sign signed/ana.sign {options}", data)
        opened(f"{reader} --signed-by 'level > 3'", f"signed/{name}.cpabe", data)
    seal("signed", "legal", "signed/only-padded.cpabe", "--pad", NOISE)
    opened("signed/bo.key", "signed/only-padded.cpabe", NOISE)
    refused(f"{reader} --signer ana", "signed/only-padded.cpabe", 4)
    opened(f"{reader} --signer ana --offset 65600", "signed/two-chunks.cpabe", NOISE[65600:])

    eve = "--sign signed/eve.sign --passphrase-file signed/phrase"
    seal("signed", "legal", "signed/by-eve.cpabe", eve)
    run("cpabe revoke -a signed --signing eve")
    refused(f"{reader} --signer eve", "signed/by-eve.cpabe", 4)
    opened(f"{reader} --signer eve --allow-revoked-signer", "signed/by-eve.cpabe")
    case("cpabe inspect --json signed/public.json signed/ana.sign signed/padded.cpabe")
    case("cpabe list -a signed --json")


def freeze_lifetimes():
    """Ten years ago, so that every key has expired for good. The ledger gets each kind of event."""

    def on(days, command):
        home = {"XDG_CONFIG_HOME": os.path.abspath("home")}
        return run(f"cpabe {command}", faults={"days": days - 3650}, env=home)

    def file_of(days, name):
        on(
            days,
            f"encrypt -P corp/public.json -p staff -o corp/{name}.cpabe --rm {write('f', TEXT)}",
        )

    def date(days):
        return subprocess.check_output(["date", "-uI", f"-d{days - 3650} days"], text=True).strip()

    on(0, "setup corp --lifetime 60")
    write("corp/ana.request", on(0, "request"))
    on(0, "keygen -a corp -n ana --to corp/ana.request -o corp/ana.sealed staff")
    on(0, "import corp/ana.sealed")
    for name, options in [("bo", ""), ("cy", ""), ("di", f"--expires {date(70)}"), ("ed", "")]:
        on(0, f"keygen -a corp -n {name} -o corp/{name}.key {options} staff")
    file_of(0, "early")
    on(1, "revoke -a corp bo")
    on(1, "revoke -a corp --at-expiry cy ed")
    on(2, "revoke -a corp --undo ed")
    on(2, "declare -a corp --negatable contractor")
    on(30, "renew -a corp -o corp/renewed --plain")
    on(31, "publish -a corp")
    lines = Path("corp/ledger.jsonl").read_text().splitlines(True)
    on(31, "publish -a corp")
    write("corp/ledger.jsonl", "".join(lines[:-1]))
    on(31, "list -a corp --adopt --force")
    on(80, "renew -a corp -o corp/again --plain")
    on(160, "publish -a corp --trust-clock")
    on(160, "renew -a corp -o corp/last --plain")
    file_of(160, "late")
    on(160, "split -a corp --threshold 2 --shares 3 -o shares")
    os.unlink("corp/master.json")

    for key in ["home/cpabe/keys", "corp/bo.key", "corp/cy.key", "corp/renewed/di.4.key"]:
        opened(key, "corp/early.cpabe")
        refused(key, "corp/late.cpabe", 3)
    opened("corp/last/ed.5.key", "corp/late.cpabe")
    shares = "--share shares/share-2.json --share shares/share-3.json"
    case(f"cpabe decrypt {shares} -c corp/late.cpabe", gives=TEXT)
    case("cpabe list -a corp --verify --json")
    files = "corp/public.json corp/ana.request corp/ana.sealed home/cpabe/requests/1.json"
    case(f"cpabe inspect --json {files} shares/share-1.json corp/late.cpabe")


def freeze_age():
    at = "negation/waters"
    write("age/recipient.txt", run(f"cpabe age-recipient -P {at}/public.json -p 'not contractor'"))
    run(f"cpabe age-identity -k {at}/ana.key -o age/identity.txt")
    command = ["age", "-R", "age/recipient.txt", "-o", "age/file.age"]
    subprocess.run(command, input=TEXT, env=environment(), check=True)


def freeze_damage():
    long, padded = Path("signed/two-chunks.cpabe"), Path("signed/only-padded.cpabe")
    data, size = long.read_bytes(), inspect(long)["header_bytes"]

    def forged(path, *arguments, **options):
        return reheaded(Path(path), *arguments, **options).read_bytes()

    for name, broken, gives in [
        ("cut-in-statement", data[: size + 99], b""),
        ("decayed-statement", flipped(data, size + 99), b""),
        ("statement-length", flipped(data, size + 2), b""),
        ("decayed-last-chunk", flipped(data, len(data) - 30), NOISE[:CHUNK]),
        ("cut-after-chunk", data[: -300 - 80], NOISE[:CHUNK]),
        ("said-to-be-unsigned", forged(long, lambda line: line.update(signed=False)), b""),
        ("said-to-be-version-1", forged(padded, lambda line: line.update(cpabe=1)), b""),
    ]:
        refused("signed/bo.key", write(f"damaged/{name}.cpabe", broken), 4, gives)
    at = "joint/bls12-381"
    for name, broken in [
        ("joint-e", forged(f"{at}/both.cpabe", body=lambda b: flipped(b, len(b) - 99))),
        ("joint-order", forged(f"{at}/both.cpabe", lambda h: h["stanzas"][0]["clauses"].reverse())),
    ]:
        keys = f"{at}/hospital/ana.key -k {at}/uni/ana.key"
        refused(keys, write(f"damaged/{name}.cpabe", broken), 4)
    os.unlink("forged.cpabe")

    for name, path, old, new in [
        ("lacks.key", "negation/waters/bo.key", '"oslo"', '"rome"'),
        ("person.key", f"{at}/uni/bo.key", "bo@", "ana@"),
        ("ana.sign", "signed/ana.sign", '"level","4"', '"level","7"'),
        ("public.json", "corp/public.json", '"lifetime": 60', '"lifetime": 90'),
        ("ana.sealed", "corp/ana.sealed", '"serial": "1"', '"serial": "2"'),
        ("share.json", "shares/share-1.json", '"number": 1', '"number": 2'),
    ]:
        text = Path(path).read_text()
        assert old in text, name
        case(f"cpabe inspect {write(f'damaged/{name}', text.replace(old, new))}", 4)
    os.mkdir("damaged/corp")
    shutil.copy("corp/public.json", "damaged/corp")
    ledger = Path("corp/ledger.jsonl").read_text()
    write("damaged/corp/ledger.jsonl", ledger.replace('"name":"cy"', '"name":"eve"'))
    case("cpabe list -a damaged/corp --verify", 4)


def freeze():
    for curve in PAPERS_CURVES:
        freeze_curve(curve)
    for scheme in SCHEMES[:-1]:
        freeze_negation(scheme)
    for curve in CURVES:
        freeze_joint(curve)
    freeze_signing()
    freeze_lifetimes()
    freeze_age()
    freeze_damage()


if __name__ == "__main__":
    record_in(sys.argv[1], freeze)
