"""Signed and padded files, with every command. tests/second/test_forgeries.py has the attacks."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    CHUNK,
    PUBLIC,
    cpabe,
    day,
    decrypt,
    encrypt,
    environment,
    inspect,
    keygen,
    mode,
    objects,
    opens,
    revoke,
    sealed,
    write,
)
from cli.key_files import edited
from cli.ledgers import machine
from machines import SANITIZED

SIGN = ["--sign", "ana.sign"]
BY_ANA = ["-P", PUBLIC, "--signer", "ana"]
REWRAP = ["rewrap", "-k", "ana.key", "-P", PUBLIC]
DATA = random.Random(1).randbytes(4 * CHUNK + 77)


def certify(name, *arguments, authority="acme", **options):
    path = f"{name}.sign"
    more = ["--signing", "-n", name, "-fo", path, *(arguments or ["manager"])]
    cpabe("keygen", "-a", authority, *more, **options)
    return path


@pytest.fixture(autouse=True)
def signing_key(acme):
    """Ana's has serial 2."""
    certify("ana", "manager", "level = 4")


def revoked_signers():
    ranges = inspect(PUBLIC)["revoked_signers"]
    return [serial for low, high in ranges for serial in range(int(low), int(high) + 1)]


# Files


@pytest.mark.parametrize("size", [0, 1, CHUNK, len(DATA)])
@pytest.mark.parametrize("form", ["", "--pad", "--compress", "--pad --compress --armor"])
def test_round_trip(size, form):
    file = sealed("staff", *SIGN, *form.split(), data=DATA[:size])
    said = "signed with signing key 2 ('ana')"
    assert decrypt(*BY_ANA, "-c", file, says=said).stdout == DATA[:size]
    piped = decrypt(stdin=file.read_bytes(), says=f"said to be {said}", faults={"short": 5000})
    assert piped.stdout == DATA[:size]
    facts = inspect(file)
    assert (facts["format"], facts["signed"], facts["padded"]) == (2, True, "--pad" in form)
    assert facts["plaintext_bytes"] == (None if form else size)


def test_whoever_uses_neither_keeps_version_1():
    revoke("--serial", "1")
    line = json.loads(sealed("staff").read_bytes().split(b"\n")[0])
    assert list(line) == ["cpabe", "kind", "cipher", "compression", "nonce", "stanzas"]
    assert line["cpabe"] == inspect(PUBLIC)["format"] == 1
    assert [revoke("--serial", "2").returncode, inspect(PUBLIC)["format"]] == [0, 2]
    assert [revoke("--undo", "--serial", "2").returncode, inspect(PUBLIC)["format"]] == [0, 1]


@pytest.mark.parametrize("form", ["--sign --compress --pad", "--sign", "--pad", "--pad --compress"])
def test_a_new_file_key_keeps_signature_and_padding(form):
    data = (DATA + bytes(CHUNK)) * 8
    file = sealed("staff", *form.replace("--sign", " ".join(SIGN)).split(), data=data)
    demand = [*BY_ANA, "--strict"] if "--sign" in form else []
    keygen("bo", "staff")
    revoke("bo")
    before, size = file.read_bytes(), inspect(file)["payload_bytes"]
    cpabe(*REWRAP, "--rekey", file)
    assert before[-32:] != file.read_bytes()[-32:] and inspect(file)["payload_bytes"] == size
    assert decrypt(*demand, "-c", file).stdout == data
    for offset, length in [(0, 1), (CHUNK - 3, 9), (2_200_000, 2 * CHUNK), (len(data) - 5, 99)]:
        part = [*demand, "--offset", str(offset), "--length", str(length)]
        assert decrypt(*part, "-c", file).stdout == data[offset : offset + length]
        assert decrypt(*part, stdin=file.read_bytes()).stdout == data[offset : offset + length]


def test_padding_hides_small_differences():
    def size(count, *options):
        return inspect(sealed("staff", "--pad", *options, data=DATA[:count]))["payload_bytes"]

    assert size(0) == size(256) == size(100, "--compress") < size(257) == size(272)
    assert size(4 * CHUNK + 1) == size(len(DATA)) == size(len(DATA), "--compress")
    assert size(len(DATA)) <= 1.12 * len(DATA)


def test_salvage_of_a_signed_and_padded_file():
    data = DATA * 40
    file = sealed("staff", *SIGN, "--pad", data=data)
    whole, start = file.read_bytes(), inspect(file)["header_bytes"]

    def salvaged(at, says, removed=1):
        write(file, whole[:at] + bytes([whole[at] ^ 1]) + whole[at + removed :])
        decrypt("--test", file, expect=4)
        return decrypt("--salvage", "-c", file, expect=4, says=says).stdout

    with_gap = data[:CHUNK] + bytes(CHUNK) + data[2 * CHUNK :]
    assert salvaged(start + CHUNK + 9000, "lost: bytes 65536 to 131071", removed=4) == with_gap
    assert salvaged(len(whole) - 5, "lost: nothing") == data
    assert salvaged(start + 50, "statement does not verify") == b""
    assert salvaged(start, "impossible length") == b""
    decrypt(*BY_ANA, "--salvage", "-c", file, expect=2, says="cannot demand a signer")
    for size in [0, 3, 100]:
        decrypt(stdin=whole[: start + size], expect=4, says="cut short")
        cpabe("inspect", "-", stdin=whole[: start + size], expect=4, says="cut short")


@pytest.mark.skipif(SANITIZED, reason="a sanitizer has memory of its own")
@pytest.mark.parametrize("form", ["--pad", "--pad --compress"])
def test_memory_does_not_grow_with_the_file(form):
    timed = "/usr/bin/time -f %M -ao peaks cpabe"
    script = (
        f"head -c 64M /dev/urandom | {timed} encrypt -P {PUBLIC} -p staff --sign ana.sign {form}"
        f" | {timed} rewrap -k ana.key -P {PUBLIC} --rekey"
        f" | {timed} decrypt -q -k ana.key {' '.join(BY_ANA)} | wc -c"
    )
    count = subprocess.check_output(["bash", "-o", "pipefail", "-c", script], env=environment())
    peaks = [int(kib) for kib in Path("peaks").read_text().split()]
    assert int(count) == 64 << 20 and len(peaks) == 3 and max(peaks) < 32 << 10


# Demands


def test_a_demand_that_is_not_met_writes_nothing():
    file, plain = sealed("staff", *SIGN), sealed("staff", name="plain")
    cpabe("setup", "other")
    for demand, says in [
        (["-P", PUBLIC, "--signer", "bo"], "and not by 'bo'"),
        (["-P", PUBLIC, "--signed-by", "manager and level > 4"], "the key has 4"),
        (["-P", PUBLIC, "--signed-by", "staff"], "needs staff"),
        (["-P", "other/public.json", "--signer", "ana"], "another authority"),
        ([*BY_ANA, "--fingerprint", "0" * 64], "fingerprint"),
    ]:
        assert decrypt(*demand, "-c", file, expect=4, says=says).stdout == b""
    decrypt(*BY_ANA, "--rm", plain, expect=4, says="is not signed")
    assert plain.exists() and not Path("plain").exists()
    both = ["-P", "other/public.json", "-P", PUBLIC]
    decrypt(*both, "--signed-by", "Manager and level >= 4", "--test", file)
    decrypt("--signer", "ANA", "--test", file, env={"CPABE_PUBLIC_KEY": PUBLIC})


def test_half_a_demand_is_refused():
    file = sealed("staff", *SIGN)
    for options in [["-P", PUBLIC], ["--allow-revoked-signer"], ["--signer", "ana"]]:
        decrypt(*options, "--test", file, expect=2)
    decrypt(*BY_ANA, "--signed-by", "manager", "--test", file, expect=2)
    decrypt("-P", PUBLIC, "--signer", "", "--test", file, expect=2)
    cpabe("declare", "-a", "acme", "staff")
    decrypt("-P", PUBLIC, "--signed-by", "manager", "--test", file)
    decrypt("-P", PUBLIC, "--signed-by", "manger", "--test", file, expect=2, says="manager")


def test_a_signer_of_another_authority_and_scheme():
    cpabe("setup", "other", "--scheme", "bb1")
    key = certify("bo", "--expires", day(5), "auditor", authority="other")
    file, demand = sealed("staff", "--sign", key), ["-P", "other/public.json", "--signer", "bo"]
    decrypt(*demand, "--test", file)
    cpabe("revoke", "-a", "other", "bo", says="revoked signing key 1")
    decrypt(*demand, "--test", file, expect=4, says="revoked")


def test_many_like_warnings_are_counted():
    file = sealed("staff", *SIGN)
    cpabe(*REWRAP, "-p", "staff and level = 4", file)
    for i in range(25):
        write(f"docs/{i}.cpabe", file.read_bytes())
    command = [*BY_ANA, "--test", "-r", "docs"]
    message = decrypt(*command, says="and 15 more warnings").message
    assert message.count("was signed for") == 10 and message.endswith("; 25 warnings\n")
    assert decrypt(*command, "--verbose").message.count("was signed for") == 25


def test_other_policies_than_the_signed_ones_are_a_warning():
    file = sealed("staff", *SIGN)
    cpabe(*REWRAP, "-p", "staff or guest", "--allow-wider", file)
    result = decrypt(*BY_ANA, "-c", file, says="warning")
    assert (
        "signed for 'staff' of" in result.message and "now for 'staff or guest'" in result.message
    )
    assert decrypt(*BY_ANA, "--strict", "-c", file, expect=1).stdout == b""
    decrypt("--strict", "--test", file, says="for other policies")
    cpabe(*REWRAP, "-p", "staff", file)
    decrypt(*BY_ANA, "--strict", "--test", file)


def test_an_expired_signer_is_refused_for_old_files_too():
    key = certify("bo", "--expires", day(2), "manager")
    assert not inspect(PUBLIC)["expiry"]
    file, demand = sealed("staff", "--sign", key), ["-P", PUBLIC, "--signer", "bo", "--test"]
    decrypt(*demand, file, faults={"days": 2})
    decrypt(*demand, file, faults={"days": 3}, expect=4, says=f"expired after {day(2)}")
    decrypt(*demand, "--allow-revoked-signer", "--strict", file, faults={"days": 3}, says="expired")
    encrypt("staff", "--sign", key, faults={"days": 3}, expect=4, says="expired")
    # A reader whose clock is behind goes by the public key's date.
    cpabe("publish", "-a", "acme", faults={"days": 3})
    decrypt(*demand, file, expect=4, says="expired")


def test_an_old_public_key_does_not_bring_a_signer_back():
    file = sealed("staff", *SIGN)
    cpabe("publish", "-a", "acme", "--valid-for", "1")
    shutil.copy(PUBLIC, "old.json")
    revoke("--signing", "ana")
    encrypt("staff", *SIGN, expect=4, says="is revoked")
    old = ["-P", "old.json", "--signer", "ana", "--test", file]
    decrypt(*old, expect=4, says="is revoked")
    decrypt(*old, env=machine())
    decrypt(*old, "-P", PUBLIC, env=machine(), expect=4, says="is revoked")
    decrypt(*old, faults={"days": 2}, expect=4, says="stale")
    shutil.copy("old.json", PUBLIC)
    cpabe("publish", "-a", "acme", expect=4)
    cpabe("publish", "-a", "acme", "--force")
    assert revoked_signers() == [2]


def test_many_files_and_json():
    write("docs/a", "a"), write("docs/b", "b")
    encrypt("staff", *SIGN, "-r", "--rm", "docs")
    sealed("staff", name="docs/c")
    decrypt(*BY_ANA, "-r", "docs", expect=4, says="2 files signed with signing key 2 ('ana')")
    assert sorted(path.name for path in Path("docs").glob("?")) == ["a", "b"]
    for demand in ([], BY_ANA):
        a, _, c = objects("decrypt", "-k", "ana.key", *demand, "--test", "-r", "docs", expect=None)
        signer = a["signer"]
        assert (signer["verified"], signer["name"], signer["serial"]) == (bool(demand), "ana", "2")
        assert signer["time"][:10] in (day(-1), day(0)) and "signer" not in c


def test_an_update_does_not_skip_the_demand():
    file = sealed("staff", *SIGN)
    decrypt(file)
    (result,) = objects("decrypt", "-k", "ana.key", *BY_ANA, "-u", file)
    assert result["result"] == "up-to-date" and result["signer"]["verified"]
    revoke("--signing", "ana")
    decrypt(*BY_ANA, "-u", file, expect=4, says="is revoked")


def test_updating_adds_a_signature_and_does_not_drop_one_silently():
    def update(*options, **more):
        command = ["encrypt", "-P", PUBLIC, "-p", "staff", "-uf", *options, "plan"]
        return objects(*command, **more)[0]["result"]

    write("plan", "one")
    assert [update(), update(*SIGN), update(*SIGN)] == ["encrypted", "encrypted", "up-to-date"]
    assert update() == "up-to-date" and inspect("plan.cpabe")["signed"]
    assert [update(*SIGN, "--pad"), update(*SIGN, "--pad")] == ["encrypted", "up-to-date"]
    write("plan", "two")
    assert update("--pad", expect=1, says="drop its signature") == "failed"
    assert update("--pad", "--allow-drop") == "encrypted"


# Trees, editing and merging


def test_rules_pad_and_status(monkeypatch):
    write("tree/.cpabe.toml", f'public_key = "../{PUBLIC}"\n[[rule]]\npath = "*"\n')
    with open("tree/.cpabe.toml", "a") as rules:
        rules.write('policy = "staff"\npad = true\n')
    monkeypatch.chdir("tree")
    write("a", "a"), shutil.copy("../ana.sign", ".")
    cpabe("encrypt", "-r", "--sign", "../ana.sign", ".", expect=1, says="it is a signing key")
    os.remove("ana.sign")
    assert sorted(os.listdir()) == [".cpabe.toml", "a", "a.cpabe"]
    assert inspect("a.cpabe")["padded"] and inspect("a.cpabe")["signed"]
    cpabe("status")
    os.remove("a")
    cpabe("decrypt", "-k", "../ana.key", "a.cpabe")
    cpabe("status")
    write("a.cpabe", Path("a.cpabe").read_bytes()[:-1])
    cpabe("status", expect=1)


def test_editing_a_signed_file():
    def edit(*options, **more):
        keys = ["-k", "ana.key", "-P", PUBLIC]
        cpabe("edit", *keys, *options, env={"VISUAL": "touch ran; echo more >>"}, **more)

    file = sealed("staff", *SIGN, "--pad", data=b"one\n")
    edit(file, expect=1, says="--sign")
    assert not Path("ran").exists()
    edit("--sign", certify("bo"), file)
    assert decrypt("-P", PUBLIC, "--signer", "bo", "-c", file).stdout == b"one\nmore\n"
    edit(*SIGN, "--pad", "-p", "staff", "new.cpabe")
    assert decrypt(*BY_ANA, "-c", "new.cpabe").stdout == b"more\n"
    assert inspect(file)["padded"] and inspect("new.cpabe")["padded"]


@pytest.mark.parametrize("signed", ["ours", "theirs"])
def test_merging_and_showing_a_signed_file(signed):
    texts = {"base": b"a\nb\nc\n", "ours": b"A\nb\nc\n", "theirs": b"a\nb\nC\n"}
    files = [
        sealed("staff", *[*SIGN, "--pad"] * (side == signed), name=side, data=text)
        for side, text in texts.items()
    ]
    assert cpabe("git", "diff", "-k", "ana.key", f"{signed}.cpabe").stdout == texts[signed]
    merge = ["git", "merge", "-k", "ana.key", "-P", PUBLIC, *files]
    before = files[1].read_bytes()
    cpabe(*merge, expect=1, says="drop its signature")
    assert files[1].read_bytes() == before
    cpabe(*merge, *SIGN)
    assert decrypt(*BY_ANA, "-c", files[1]).stdout == b"A\nb\nC\n" and inspect(files[1])["padded"]


# Signing keys


def test_a_signing_key_is_no_other_key():
    file = sealed("manager")
    assert mode("ana.sign") == 0o600
    decrypt("--test", file, key="ana.sign", expect=2, says="opens nothing")
    for command in (["import"], ["age-identity", "-k"], ["delegate", "manager", "-k"]):
        cpabe(*command, "ana.sign", expect=2, says="is a signing key")
    encrypt("staff", "--sign", "ana.key", expect=2, says="not a signing key")
    encrypt("staff", *SIGN, "-fo", "ana.sign", expect=1, says="never overwritten")
    assert objects("list", "-a", "acme", "--can-open", file) == []
    (group,) = objects("list", "-a", "acme", "--can-open", file, "-r")
    assert group["keys"] == []
    os.mkdir("keys")
    shutil.copy("ana.sign", "keys/a.key"), shutil.copy("ana.key", "keys/b.key")
    assert opens("keys", sealed("staff"))
    for option in ("--pad", "--sign=ana.sign"):
        cpabe("age-recipient", "-P", PUBLIC, "-p", "x", option, expect=2, says="cannot sign or pad")


def test_what_keygen_cannot_do_for_a_signing_key():
    start = ["keygen", "-a", "acme", "--signing", "-o", "out"]
    cpabe(*start, "x", expect=2, says="needs a name")
    cpabe(*start, "--roster", write("roster", "name,attributes\nbo,x\n"), expect=2)
    request = cpabe("request").stdout.decode().strip()
    cpabe(*start, "-n", "bo", "--to", request, "x", expect=2, says="cannot be sealed")
    assert len(objects("list", "-a", "acme")) == 2


def test_an_edited_signing_key_is_refused():
    certificate = json.loads(Path("ana.sign").read_text())["certificate"]
    encrypt("staff", "--sign", edited("ana.sign", "same", certificate=certificate))
    for key, says in [
        (edited("ana.sign", "boss", certificate=certificate | {"name": "boss"}), "not signed by"),
        (edited("ana.sign", "seed", secret=bytes(32)), "its secret is not"),
    ]:
        encrypt("staff", "--sign", key, expect=4, says=says)
        cpabe("inspect", key, expect=4, says=says)


def test_a_passphrase_on_a_signing_key():
    phrase = write("phrase", "correct horse\n")
    cpabe("passphrase", "--new-passphrase-file", phrase, "ana.sign")
    facts = inspect("ana.sign")
    assert (facts["kind"], facts["protected"], facts["verified"]) == ("signing-key", True, False)
    encrypt("staff", *SIGN, expect=1, says="passphrase")
    decrypt(*BY_ANA, "--test", sealed("staff", *SIGN, "--passphrase-file", phrase))


def test_the_list_and_renewal():
    cpabe("publish", "-a", "acme", "--lifetime", "30")
    assert inspect(certify("bo"))["expires"] is None
    cpabe("renew", "-a", "acme", "--plain", "-o", "renewed")
    assert os.listdir("renewed") == ["ana.4.key"]
    cpabe("renew", "-a", "acme", "--plain", "-o", "renewed", "bo", expect=1, says="no key that can")
    revoke("--superseded")
    revoke("bo")
    listed = [(k["serial"], k["signing"], k["revoked_on"]) for k in objects("list", "-a", "acme")]
    today = inspect(PUBLIC)["date"]
    assert listed == [
        ("1", False, today),
        ("2", True, None),
        ("3", True, today),
        ("4", False, None),
    ]
    assert b"revoked,signing" in cpabe("list", "-a", "acme").stdout


def test_revoking_a_name_or_one_kind_of_its_keys():
    (planned,) = objects("revoke", "-a", "acme", "--dry-run", "ana")
    assert (planned["changed"], planned["signers"]) == ([["1", "1"]], [["2", "2"]])
    assert revoked_signers() == []
    certify("ana", "--replace", "manager")
    assert revoked_signers() == [2] and inspect(PUBLIC)["revocation_rows"] == 0
    revoke("--serial", "1", says="signing key 3 of the same name stays valid")
    assert revoked_signers() == [2]
    revoke("ana", says="revoked signing key 3")
    revoke("ana", says="already revoked")
    revoke("--undo", "--signing", "ana", says="restored signing key 3")
    assert revoked_signers() == [2] and inspect(PUBLIC)["revoked"] == [["1", "1"]]
    revoke("--signing", "--serial", "4", expect=2, says="no signing key with serial 4")
    revoke("--signing", "--serial", "4", "--allow-unissued")
    assert inspect(certify("bo"))["serial"] == "5" and revoked_signers() == [2, 4]


def test_signing_keys_leave_no_holes_in_revoked_ranges():
    for name in ["bo", "cy"]:
        keygen(name, "staff")
        signer = certify(name)
    revoke("--serial", "1", "--serial", "3", "--serial", "5")
    assert inspect(PUBLIC)["revoked"] == [["1", "5"]] and revoked_signers() == []
    revoke("--undo", "--serial", "2", says="is not revoked")
    assert inspect(PUBLIC)["revoked"] == [["1", "5"]]
    keygen("di", "staff")
    decrypt(*BY_ANA, "--test", sealed("staff", *SIGN), key="di.key")
    revoke("--undo", "--serial", "1", "--serial", "3", "--serial", "5")
    assert inspect(PUBLIC)["revoked"] == [] and inspect(signer)["serial"] == "6"


def test_nor_do_they_hold_up_retirement():
    cpabe("setup", "short", "--lifetime", "5")
    keygen("bo", "staff", authority="short")
    certify("di", authority="short")
    keygen("cy", "staff", authority="short")
    cpabe("revoke", "-a", "short", "bo", "cy")
    assert inspect("short/public.json")["revoked"] == [["1", "3"]]
    cpabe("publish", "-a", "short", faults={"days": 7})
    facts = inspect("short/public.json")
    assert (facts["revoked"], facts["revoked_signers"]) == ([], [])


@pytest.mark.parametrize("how", [[], ["--at-expiry"]])
def test_a_roster_revokes_the_signing_keys_of_those_who_left_or_changed(how):
    def run(rows, *options, **more):
        roster = write("roster", "name,attributes\n" + rows)
        start = ["keygen", "-a", "acme", "--roster", roster, "--expires", day(9), "-o", "keys"]
        cpabe(*start, *options, **more)

    revoke("ana")
    run("bo,x\ncy,x\ndi,x\n")
    serials = [int(inspect(certify(name))["serial"]) for name in ["bo", "cy", "di", "robot"]]
    run("bo,x\ncy,y\n", "--dry-run", says="1 signing key of")
    run("bo,x\ncy,y\n", "--sync", *how, expect=1, says="5 of 7 keys")
    assert revoked_signers() == [2]
    run("bo,x\ncy,y\n", "--sync", "--allow-mass-revocation", *how, says="revoked signing key 7..9")
    assert revoked_signers() == [2, *serials[1:]]
    certify("cy")
    run("bo,x\ncy,y\n", "--sync", *how)
    assert revoked_signers() == [2, *serials[1:]]


def test_an_unsigned_line_cannot_restore_a_signer():
    revoke("--signing", "ana")
    ledger = Path("acme/ledger.jsonl")
    line = json.loads(ledger.read_text().splitlines()[-1])
    line["restore_signers"], line["revision"] = line.pop("revoke_signers"), "3"
    del line["ext"]
    write(ledger, ledger.read_text() + json.dumps(line) + "\n")
    os.remove(PUBLIC)
    cpabe("publish", "-a", "acme", expect=1, says="list --adopt")
    cpabe("list", "-a", "acme", "--adopt", env=machine())
    assert revoked_signers() == [2]


def test_a_copy_of_the_authority_cannot_restore_a_signer():
    shutil.copytree("acme", "copy")
    revoke("--signing", "ana")
    for _ in range(3):
        cpabe("publish", "-a", "copy", env=machine())
    shutil.copy("copy/public.json", PUBLIC)
    adopt = ["list", "-a", "acme", "--adopt", "--allow-missing"]
    cpabe(*adopt, env=machine(), says="lacks the revocation of serial 2")
    assert revoked_signers() == [2]
