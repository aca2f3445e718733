"""Made the samples in 1/, once. tests/release/ runs it again, to compare two releases.

usage, from tests/: python3 -m frozen.freeze_1 NEW_FOLDER
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from cli.harness import CHUNK, environment, inspect, reheaded, write
from frozen.recording import TEXT, case, flipped, opened, record_in, refused, run, seal
from machines import SCHEMES

ANA = "legal 'dept = Büro' 'level = 4' 'hired = 2019-03-01' ana@example.org"
RICH = "dept = büro and 2 of (legal, level >= 3, hired < 2020-01-01) and (legal or audit)"
CURVES = ["bls12-381", "bls12-461", "bls24-509", "kss18-638", "bn254"]


def freeze_authority(scheme, curve):
    at = f"{scheme}/{curve}"
    run(f"cpabe setup {at} --scheme {scheme} --curve {curve}")
    run(f"cpabe keygen -a {at} -n ana -o {at}/ana.key {ANA}")
    run(f"cpabe keygen -a {at} -n bo -o {at}/bo.key audit")
    seal(at, "legal", f"{at}/simple.cpabe")
    if scheme == "bb1":
        seal(at, "cy@example.org or level = 4 or hired = 1999-12-31", f"{at}/rich.cpabe")
    else:
        run(f"cpabe delegate -k {at}/ana.key -o {at}/delegated.key legal dept hired")
        enough = "legal dept=büro level=3"
        run(f"cpabe keygen -a {at} -n cy --expires 2020-01-01 -o {at}/expired.key {enough}")
        run(f"cpabe keygen -a {at} -n di -o {at}/revoked.key {enough}")
        run(f"cpabe revoke -a {at} di")
        seal(at, RICH, f"{at}/rich.cpabe")
        for key in ["delegated", "expired", "revoked"]:
            opened(f"{at}/{key}.key", f"{at}/simple.cpabe")
        opened(f"{at}/delegated.key", f"{at}/rich.cpabe")
        refused(f"{at}/expired.key", f"{at}/rich.cpabe", 3)
        refused(f"{at}/revoked.key", f"{at}/rich.cpabe", 3)
    for name in ["simple", "rich"]:
        opened(f"{at}/ana.key", f"{at}/{name}.cpabe")
        opened(f"{at}/master.json", f"{at}/{name}.cpabe")
        refused(f"{at}/bo.key", f"{at}/{name}.cpabe", 3)
    case(f"cpabe inspect --json {at}/public.json {at}/master.json {at}/ana.key {at}/rich.cpabe")


def freeze_administration():
    write("acme/phrase", "café au lait\n")
    unlock = "--passphrase-file acme/phrase"
    run("cpabe setup acme --case-sensitive --protect --new-passphrase-file acme/phrase")
    write("acme/roster.csv", "name,attributes\nana,Legal;big = 18446744073709551615\nbo,x\n")
    roster = f"cpabe keygen -a acme {unlock} --roster acme/roster.csv --protect -o acme/keys"
    run(roster)
    write("acme/roster.csv", "name,attributes\nana,Legal;big = 18446744073709551615\n")
    run(f"{roster} --sync -f")
    write("acme/ana.phrase", Path("acme/keys.passphrases.csv").read_text().split()[1].split(",")[2])
    run(f"cpabe keygen -a acme {unlock} -o acme/cy.key --new-passphrase-file acme/phrase legal")
    for command in ["declare y 'z = *'", "declare --remove y", "revoke --serial 3 --serial 7..9"]:
        run(f"cpabe {command} -a acme {unlock}")
    run(f"cpabe revoke -a acme {unlock} --undo --serial 3")
    seal("acme", "Legal and big > 18446744073709551614", "acme/upper.cpabe")
    seal("acme", "legal", "acme/lower.cpabe")
    opened("acme/keys/ana.key --passphrase-file acme/ana.phrase", "acme/upper.cpabe")
    opened(f"acme/master.json {unlock}", "acme/upper.cpabe")
    opened(f"acme/cy.key {unlock}", "acme/lower.cpabe")
    refused(f"acme/cy.key {unlock}", "acme/upper.cpabe", 3)
    refused("acme/keys/ana.key --passphrase-file acme/phrase", "acme/upper.cpabe", 1)
    case("cpabe list -a acme --json")
    case("cpabe inspect --json acme/public.json acme/ledger.jsonl acme/cy.key")

    os.mkdir("classic")
    run("cpabe-setup -p classic/pub_key -m classic/master_key")
    run("cpabe-keygen -o classic/priv_key classic/pub_key classic/master_key Staff 'n = 5#8'")
    run(f"cpabe-enc classic/pub_key {write('classic/report', TEXT)} 'Staff and n < 6'")
    case(
        "cpabe-dec -k -o /dev/stdout classic/pub_key classic/priv_key classic/report.cpabe",
        gives=TEXT,
    )
    case("cpabe list -a classic --json")


def freeze_payloads(at):
    os.mkdir("payloads")
    noise, lines = hashlib.shake_256(b"noise").digest(2 * CHUNK + 1), TEXT * 80_000
    for name, options, data in [
        ("empty", "", b""),
        ("one-chunk", "", noise[:CHUNK]),
        ("three-chunks", "", noise),
        ("armor", "--armor", TEXT),
        ("zstd-empty", "--compress", b""),
        ("zstd", "--compress", noise[:CHUNK] + lines),
        ("zstd-armor", "--compress=19 --armor", lines),
    ]:
        seal(at, "legal", f"payloads/{name}.cpabe", options, data)
        opened(f"{at}/ana.key", f"payloads/{name}.cpabe", data)
    opened(f"{at}/ana.key --offset 2M --length 9", "payloads/zstd-armor.cpabe", lines[2**21 :][:9])
    seal(at, "audit", "payloads/rewrapped.cpabe")
    both = f"-P {at}/public.json -P bsw/bn254/public.json"
    run(f"cpabe rewrap -k {at}/bo.key {both} -p legal --rekey payloads/rewrapped.cpabe")
    for key in [f"{at}/ana.key", "bsw/bn254/ana.key"]:
        opened(key, "payloads/rewrapped.cpabe")
    return noise


def freeze_age(at):
    recipient = run(f"cpabe age-recipient -P {at}/public.json -p 'legal and level = 4'")
    write("age/recipient.txt", recipient)
    run(f"cpabe age-identity -k {at}/ana.key -o age/identity.txt")
    command = ["age", "-R", "age/recipient.txt", "-o", "age/file.age"]
    subprocess.run(command, input=TEXT, env=environment(), check=True)


def freeze_damage(at, noise):
    sound = Path(f"{at}/simple.cpabe")
    data, size = sound.read_bytes(), inspect(sound)["header_bytes"]
    long = Path("payloads/three-chunks.cpabe").read_bytes()
    start, armor = len(long) - len(noise) - 48, Path("payloads/armor.cpabe").read_bytes()

    def forged(*arguments, **options):
        return reheaded(sound, *arguments, **options).read_bytes()

    for name, broken, gives in [
        ("empty", b"", b""),
        ("cut-in-header", data[: size - 9], b""),
        ("cut-after-header", data[:size], b""),
        ("cut-after-chunk", long[: start + CHUNK + 16], noise[:CHUNK]),
        ("decayed-header", flipped(data, size - 99), b""),
        ("decayed-chunk", flipped(long, start + CHUNK + 99), noise[:CHUNK]),
        ("surplus", data + b"\n", TEXT),
        ("text-mode", data.replace(b"\n", b"\r\n"), b""),
        ("armor-cut", armor[:-40], b""),
        ("later-version", forged(lambda line: line.update(cpabe=999)), b""),
        ("unknown-field", forged(lambda line: line.update(unknown=1)), b""),
        ("forged-revision", forged(lambda line: line["stanzas"][0].update(revision="9")), b""),
        ("forged-capsule", forged(body=lambda bodies: flipped(bodies, 150)), b""),
    ]:
        refused(f"{at}/ana.key", write(f"damaged/{name}.cpabe", broken), 4, gives)
    os.unlink("forged.cpabe")
    saved = noise[:CHUNK] + bytes(CHUNK) + noise[2 * CHUNK :]
    refused(f"{at}/ana.key --salvage", "damaged/decayed-chunk.cpabe", 4, saved)
    refused("bsw/bn254/ana.key", sound, 3)
    refused(f"{at}/public.json", sound, 2)

    for name, old, new in [
        ("ana.key", '"level","4"', '"level","7"'),
        ("master.json", '"case_sensitive": false', '"case_sensitive": true'),
        ("public.json", '["4","4"]', '["5","5"]'),
        ("ledger.jsonl", '"serial":"2"', '"serial":2'),
    ]:
        edited = write(f"damaged/{name}", Path(f"{at}/{name}").read_text().replace(old, new))
        case(f"cpabe inspect {edited}", 4)
    run("cpabe setup stale", faults={"days": -3650})
    run("cpabe publish -a stale --valid-for 1", faults={"days": -3650})
    case("cpabe encrypt -P stale/public.json -p legal", 4)


def freeze():
    for scheme in SCHEMES:
        for curve in CURVES:
            freeze_authority(scheme, curve)
    default = "waters/bls12-381"
    freeze_administration()
    freeze_age(default)
    freeze_damage(default, freeze_payloads(default))


if __name__ == "__main__":
    record_in(sys.argv[1], freeze)
