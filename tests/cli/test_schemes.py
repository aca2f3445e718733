"""One suite for every scheme on every curve. tests/unit/scheme_test.cpp has the attacks."""

import json
import os
import re
from pathlib import Path

import pytest

from cli.harness import (
    cpabe,
    day,
    decrypt,
    inspect,
    keygen,
    need_curve,
    objects,
    opens,
    policies_of,
    reheaded,
    snapshot,
    write,
)
from machines import INSECURE_CURVES, LINUX_EXTRAS, NATIVE, ROOT, SCHEMES, curves_of

EVERY_CURVE = pytest.mark.parametrize("curve", curves_of(NATIVE))
WITH_POLICIES = pytest.mark.parametrize("scheme", [name for name in SCHEMES if name != "bb1"])
PUBLIC, MASTER = "club/public.json", "club/master.json"


def create(scheme, curve="bls12-381", **holders):
    insecure = ["--insecure"] * (curve in INSECURE_CURVES)
    creating = cpabe("setup", "club", "--scheme", scheme, "--curve", curve, *insecure)
    assert ("weak" in creating.message) == (curve in ["bn254", *INSECURE_CURVES])
    return [keygen(name, *attributes, authority="club") for name, attributes in holders.items()]


def seal(policy, name="file", **options):
    path = Path(f"{name}.cpabe")
    path.unlink(missing_ok=True)
    cpabe(
        "encrypt", "-P", PUBLIC, "-p", policy, "-o", path, "--insecure", stdin=b"minutes", **options
    )
    return path


@EVERY_CURVE
@pytest.mark.parametrize("scheme", SCHEMES)
def test_round_trip_denial_and_a_tampered_capsule(scheme, curve):
    member, guest = create(scheme, curve, member=["bob@example.org", "desk = 7"], guest=["guest"])
    file = seal("alice@example.org or bob@example.org", env={"CPABE_BACKEND": "portable"})
    assert {(s["scheme"], s["curve"]) for s in inspect(file)["stanzas"]} == {(scheme, curve)}
    for key in [member, MASTER]:
        assert decrypt("-c", file, key=key).stdout == b"minutes"
        assert inspect(key)["verified"]
    needs = "access denied: needs alice@example.org"
    assert decrypt("-c", file, key=guest, expect=3, says=needs).stdout == b""

    # The last byte of the last point. After it come the masked seed and the wrapped key.
    tampered = reheaded(file, body=lambda data: data[:-81] + bytes([data[-81] ^ 1]) + data[-80:])
    for key in [member, MASTER]:
        decrypt("--test", tampered, key=key, expect=4, says="does not verify")


@EVERY_CURVE
@WITH_POLICIES
def test_delegation_and_revocation(scheme, curve):
    bo, cy = create(scheme, curve, bo=["legal", "audit", "n = 6"], cy=["legal", "n = 9"])
    cpabe("delegate", "-k", bo, "-o", "laptop.key", "legal", "n")
    assert not opens("laptop.key", seal("legal and audit"))
    file = seal("legal and 2 of (n >= 5, n in 4..9, audit, legal)")
    assert [opens(key, file) for key in (bo, "laptop.key", cy)] == [True, True, True]
    cpabe("revoke", "-a", "club", "bo")
    cpabe("rewrap", "-k", MASTER, "-P", PUBLIC, file)
    assert [opens(key, file) for key in (bo, "laptop.key", cy)] == [False, False, True]


@EVERY_CURVE
def test_what_a_curve_asks_for_and_the_version_of_its_files(curve):
    insecure = curve in INSECURE_CURVES
    if insecure:
        cpabe("setup", "club", "--curve", curve, expect=2, says="add --insecure")
        assert not Path("club").exists()
    (key,) = create("waters", curve, bo=["legal"])
    command = ["encrypt", "-P", PUBLIC, "-p", "legal", "-o", "file.cpabe"]
    if insecure:
        cpabe(*command, expect=2, says="--insecure")
    cpabe(*command, "--strict", *["--insecure"] * insecure)
    assert {inspect(path)["format"] for path in [PUBLIC, MASTER, key, "file.cpabe"]} == {1}


def test_authorities_of_different_schemes_and_curves_share_a_file():
    need_curve("bn254")
    (bo,) = create("bb1", "bn254", bo=["bo"])
    recipients = ["-P", "acme/public.json", "-p", "staff", "-P", PUBLIC, "-p", "bo or cy"]
    cpabe("encrypt", *recipients, "-o", "file.cpabe", stdin=b"x")
    assert policies_of("file.cpabe") == ["staff", "bo", "cy"]
    assert opens("ana.key", "file.cpabe") and opens(bo, "file.cpabe")


def test_fabeo_has_a_third_of_the_capsule():
    def capsule_bytes(public):
        policy = " and ".join(f"a{i}" for i in range(200))
        sealed = cpabe("encrypt", "-P", public, "-p", policy).stdout
        return json.loads(sealed.split(b"\n")[0])["stanzas"][0]["length"] - 80

    create("fabeo")
    assert capsule_bytes("acme/public.json") == 96 + 200 * (48 + 96)
    assert capsule_bytes(PUBLIC) == 96 + 200 * 48 + 96


def test_bb1_gives_each_identity_a_stanza_and_an_s_of_its_own():
    bo, cy = create("bb1", bo=["desk = 7", "born = 1990-05-01"], cy=["desk = 6", "team = red"])
    file = seal("desk in (7, 8) or (team = blue or 1 of (born = 1990-05-01, desk = 7))")
    assert policies_of(file) == ["desk = 7", "desk = 8", "team = blue", "born = 1990-05-01"]
    bodies = file.read_bytes().split(b"\n", 1)[1][8:]
    assert len({bodies[176 * i :][:48] for i in range(4)}) == 4
    assert opens(bo, file) and not opens(cy, file)
    assert inspect(bo)["parts"] == 2
    assert objects("list", "-a", "club", "--can-open", file)[0]["name"] == "bo"
    (explained,) = objects("policy", "desk = 7 or x", "-k", bo)
    assert explained["header_bytes"] == inspect(seal("desk = 7 or x"))["header_bytes"]


def test_bb1_rewraps_its_identities_as_one_policy():
    bo, cy = create("bb1", bo=["bo"], cy=["cy"])
    file = seal("1 of (al, bo, al)")
    rewrap = ["rewrap", "-k", MASTER, "-P", PUBLIC]
    cpabe(*rewrap, file, says="1 up to date")
    cpabe(*rewrap, "--from", "al and bo", "-p", "cy", file, says="1 with another policy")
    rewrap.append("--allow-wider")
    cpabe(*rewrap, "--from", "1 of (al, bo, al)", "-p", "al or cy", file, says="rewrapped 1 file")
    assert opens(cy, file) and not opens(bo, file)
    cpabe(*rewrap, "-P", "acme/public.json", file)
    assert policies_of(file) == ["al", "cy", "al or cy"]


ENCRYPT = ["encrypt", "-P", PUBLIC, "-o", "out", "-p"]
KEYGEN = ["keygen", "-a", "club", "-o", "out"]


@pytest.mark.parametrize(
    ("command", "lack"),
    [
        ([*ENCRYPT, "a or (b and c)"], "'and'"),
        ([*ENCRYPT, "2 of (a, b, c)"], "thresholds"),
        ([*ENCRYPT, "a or level >= 3"], "comparisons, such as 'level >= 3'"),
        (["policy", "a and b", "-P", PUBLIC], "'and'"),
        (["delegate", "-k", "bo.key", "-o", "out", "bo"], "delegation"),
        (["revoke", "-a", "club", "bo"], "revocation"),
        (["revoke", "-a", "club", "--dry-run", "--serial", "5"], "revocation"),
        ([*KEYGEN, "-n", "bo", "--replace", "bo"], "revocation"),
        ([*KEYGEN, "--roster", "plain.csv", "--sync"], "revocation"),
        ([*KEYGEN, "--expires", day(9), "bo"], "expiry"),
        ([*KEYGEN, "--roster", "dated.csv", "--protect"], "expiry"),
        (["setup", "out", "--scheme", "bb1", "--expiry"], "expiry"),
    ],
)
def test_bb1_says_what_it_cannot_do_and_changes_nothing(command, lack):
    create("bb1", bo=["bo"])
    write("plain.csv", "name,attributes\nbo,bo\n")
    write("dated.csv", f"name,attributes,expires\ncy,cy,\ndi,di,{day(9)}\n")
    before = snapshot()
    cpabe(*command, expect=2, says=f"the scheme bb1 has no {lack}")
    assert snapshot() == before and not Path("out").exists()


@pytest.mark.parametrize(
    "edit",
    [
        {"policy": [["or", 2], ["flag", "bo"], ["flag", "cy"]]},
        {"policy": [["number", "n", "4", "7"]]},
        {"revoked": [["2", "2"]]},
        {"date": "2030-01-01"},
    ],
)
def test_a_bb1_stanza_for_more_than_an_identity_is_refused(edit):
    create("bb1")
    forged = reheaded(seal("bo"), lambda header: header["stanzas"][0].update(edit))
    decrypt("--test", forged, key=MASTER, expect=4, says="not for one identity")


@pytest.mark.parametrize(
    ("scheme", "operations"),
    [
        ("bb1", ["extract", "extract-fixed", "encrypt", "two-pairings", "decrypt-fixed"]),
        ("waters-g2", ["scott-encrypt", "scott-keygen", "scott-decrypt-6", "scott-decrypt-7"]),
        ("bsw", ["symmetric-pairing", "anh-setup", "anh-total-2", "symmetric-decrypt-5"]),
    ],
)
def test_speed_has_the_tables_of_scott_and_anh(scheme, operations):
    need_curve("bn254")
    rows = objects("speed", "--curve", "bn254", "--scheme", scheme, *operations)
    assert {row["operation"] for row in rows if row["microseconds"] > 0} == set(operations)


def test_speed_gives_figures_that_can_be_cited():
    rows = objects("speed", "--seconds", "0", "-p", "legal and 2 of (a, b, level >= 3)")
    steps = [f"{step}{end}" for end in ("", "-fixed") for step in ("keygen", "encrypt", "decrypt")]
    names = [f"{table}-{step}" for table in ("policy", "whole") for step in steps]
    assert [row["operation"] for row in rows] == names
    for row in rows:
        assert 0 < row["microseconds"] <= row["median"] and row["spread"] >= 0
        assert row["samples"] == 3
        assert row["processor"].removeprefix("CPU part ") in (
            Path("/proc/cpuinfo").read_text() if LINUX_EXTRAS else os.uname().machine
        )
    table = cpabe("speed", "--seconds", "0", "-p", "a or b", "policy-decrypt", "pairing").stdout
    assert f"processor {row['processor']}".encode() in table
    assert b"of 2 rows, with a key of 1 part" in table and b"median" in table
    cpabe("speed", "-p", "a and", expect=2)
    cpabe("speed", "--scheme", "bb1", "-p", "a and b", expect=2, says="bb1")


def test_speed_sweeps_schemes_and_numbers_of_attributes():
    sweep = ["speed", "--seconds", "0", "--scheme", "all", "whole-decrypt"]
    rows = objects(*sweep, "--attributes", "1, 3", "--attributes", "2")
    policies = {1: "a1", 3: "a1 and a2 and a3", 2: "a1 and a2"}
    schemes = ["waters", "waters-g2", "fabeo", "bsw", "joint"]
    assert sorted((row["scheme"], row["rows"], row["policy"]) for row in rows) == sorted(
        (scheme, *one) for scheme in schemes for one in policies.items()
    )
    assert {row["version"] for row in rows} == {cpabe("--version").stdout.split()[1].decode()}
    assert {row["scheme"] for row in objects(*sweep, "-p", "ana")} == {*schemes, "bb1"}
    rows = objects("speed", "--seconds", "0", "--scheme", "bsw,fabeo", "pairing", "decrypt-6")
    assert [(row["scheme"], row["rows"]) for row in rows] == [
        ("bsw", None),
        ("bsw", 6),
        ("fabeo", 6),
    ]
    for count in ["0", "10001", "1,,2", "many"]:
        cpabe("speed", "--attributes", count, expect=2, says="--attributes")


@pytest.mark.parametrize("policy", ["not a", "s != x and n != 3", "on > 2020-01-01 and n in 2..9"])
def test_speed_finds_a_key_for_any_policy(policy):
    assert objects("speed", "--seconds", "0", "-p", policy, "whole-decrypt")[0]["microseconds"] > 0


@pytest.mark.parametrize("scheme", ["waters", "bsw", "joint"])
def test_the_sizes_of_speed_are_those_of_real_files(scheme):
    arguments = ["--seconds", "0", "--scheme", scheme, "-p", "a and b"]
    bare, whole = objects("speed", *arguments, "policy-keygen", "whole-keygen")
    is_joint = scheme == "joint"
    cpabe("setup", "real", "--scheme", scheme, *["--label", "a"] * is_joint)
    key = keygen("ana", "a", "b", *["--person", "ana"] * is_joint, authority="real")
    file = cpabe("encrypt", "-P", "real", "-p", "a and b", stdin=bytes(1000)).stdout
    assert whole["key_file_bytes"] == Path(key).stat().st_size
    assert (whole["message_bytes"], whole["encrypted_file_bytes"]) == (1000, len(file))
    # After the header's line come a marker, the capsule, the wrapped file key, and two checks.
    after_line = len(file.partition(b"\n")[2])
    assert bare["capsule_bytes"] == after_line - 8 - 80 - 64 - (1000 + 16)


@pytest.mark.parametrize("scheme", ["bsw", "bb1"])
def test_the_page_of_speed_defines_every_operation(scheme):
    page = (ROOT / "man/cpabe-speed.1").read_text()
    items = " ".join(re.findall(r"^\.It Cm (.*)", page, re.MULTILINE))
    defined = [name.replace("G", "g[12]").replace("N", r"\d+") for name in items.split()]
    for row in objects("speed", "--seconds", "0", "--scheme", scheme):
        assert any(re.fullmatch(name, row["operation"]) for name in defined), row["operation"]
