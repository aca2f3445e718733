"""As test_hostile.py, for the kinds of file that only format version 2 has."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.confinement import MIB, confined, refused
from cli.harness import PUBLIC, inspect, reheaded, sealed, write
from machines import ROOT

SAMPLES = ROOT / "tests" / "frozen" / "2"
JOINT = SAMPLES / "joint" / "bls12-381"
ENCRYPT = ["encrypt", "-P", PUBLIC, "-p", "staff"]
# Each kind of document, a field of it that holds a list or a text, and the command that reads it.
DOCUMENTS = {
    "signed/ana.sign": ("attributes", [*ENCRYPT, "--sign"]),
    "corp/ana.sealed": ("box", ["import"]),
    "shares/share-1.json": ("hashes", ["publish", "-a", "acme", "--share"]),
    "home/cpabe/requests/1.json": ("request", ["passphrase", "--remove"]),
    "negation/waters/ana.key": ("lacks", ["decrypt", "--test", "file.cpabe", "-k"]),
    "joint/bls12-381/uni/ana.key": ("person", ["decrypt", "--test", "file.cpabe", "-k"]),
    "corp/public.json": ("retired", ["encrypt", "-p", "x", "-P"]),
    "signed/public.json": ("revoked_signers", ["encrypt", "-p", "x", "-P"]),
}
COSTLY = {
    "deep": lambda: "[" * 8 * MIB,
    "wide": lambda: "[" + '["1","1"],' * MIB + "0]",
    "many": lambda: json.dumps([["flag", f"a{i}"] for i in range(300_000)]),
    "long": lambda: '"' + "A" * 12 * MIB + '"',
    "too long": lambda: '"' + "A" * 40 * MIB + '"',
}


def with_field(text, field, value):
    start = text.index(f'"{field}":') + len(field) + 3
    rest = text[start:].lstrip()
    return text[:start] + value + rest[json.JSONDecoder().raw_decode(rest)[1] :]


@pytest.mark.parametrize("cost", COSTLY)
@pytest.mark.parametrize("sample", DOCUMENTS)
def test_a_costly_field(sample, cost):
    field, command = DOCUMENTS[sample]
    sealed("staff")
    hostile = write("hostile", with_field((SAMPLES / sample).read_text(), field, COSTLY[cost]()))
    hostile.chmod(0o600)
    confined("inspect", hostile, expect=4)
    confined(*command, hostile, expect=4)


@pytest.mark.parametrize(
    ("place", "says"),
    [
        ([*ENCRYPT, "--sign"], "is not a signing key"),
        (["encrypt", "ana.key", "--rules"], "is not a regular file"),
        (["import"], "is not a user's key"),
        (["publish", "-a", "acme", "--share"], "is not a share"),
        (["keygen", "-a", "acme", "-o", "key", "x", "--to"], "holds no request"),
        (["decrypt", "-k", "ana.key", "--test", "file.cpabe", "--signer", "ana", "-P"], "is not a"),
    ],
    ids=lambda one: " ".join(one) if isinstance(one, list) else "",
)
@pytest.mark.parametrize("endless", ["/dev/zero", "/dev/urandom"])
def test_an_input_without_end(place, says, endless):
    sealed("staff")
    confined(*place, endless, expect=2, says=says)


@pytest.mark.parametrize("sample", DOCUMENTS)
def test_a_document_that_begins_well_and_never_ends(sample):
    sealed("staff")
    script = 'head -c -3 "$0"; exec yes ""'
    with subprocess.Popen(["sh", "-c", script, SAMPLES / sample], stdout=subprocess.PIPE) as writer:
        pipe = writer.stdout.fileno()
        command = ["inspect"] if "passphrase" in DOCUMENTS[sample][1] else DOCUMENTS[sample][1]
        confined(*command, f"/dev/fd/{pipe}", pass_fds=[pipe], expect=4, says="past the limit of")


@pytest.mark.parametrize("length", [0, 255, 2**20 + 256, 2**32 - 256])
def test_a_statements_length(length):
    sound = SAMPLES / "signed" / "padded.cpabe"
    data, size = sound.read_bytes(), inspect(sound)["header_bytes"]
    hostile = write("hostile", data[:size] + length.to_bytes(4, "big") + data[size + 4 :])
    opened = confined("decrypt", "-k", SAMPLES / "signed" / "bo.key", "-c", hostile, expect=4)
    assert opened.stdout == b""


def test_a_joint_stanza_of_very_many_clauses():
    def multiply(header):
        (stanza,) = header["stanzas"]
        clause = stanza["clauses"][0]
        stanza["clauses"] = [
            clause | {"authority": f"{i:064x}", "label": f"a{i}"} for i in range(50_000)
        ]
        stanza["authority"] = "0" * 64

    refused(reheaded(JOINT / "both.cpabe", multiply), "")


def test_a_joint_policy_of_exponentially_many_stanzas():
    public = [word for one in ["hospital", "uni"] for word in ["-P", JOINT / one / "public.json"]]
    policy = " and ".join(f"(hospital::a{i} or uni::b{i})" for i in range(200))
    confined("encrypt", *public, "-p", policy, expect=2, says="1,000")


@pytest.mark.parametrize(
    "line",
    [
        {"event": "stop", "date": "2020-01-01", "serials": [["1", str(2**64 - 1)]]},
        {"event": "finish", "serials": [["1", str(2**64 - 1)]]},
        {
            "event": "renew",
            "date": "2020-01-01",
            "expires": "2020-02-01",
            "serials": [["1", "////" * 4 * MIB]],
        },
        {"event": "deliver", "serials": [], "ext": {"after": ["A" * 43 + "="] * 300_000}},
    ],
    ids=lambda line: line["event"],
)
def test_a_ledger_line_that_speaks_of_very_many(line):
    shutil.copytree(SAMPLES / "corp", "corp")
    with Path("corp/ledger.jsonl").open("a") as ledger:
        print(json.dumps(line), file=ledger)
    confined("list", "-a", "corp", "--verify", expect=4)


@pytest.mark.parametrize(
    "rules",
    ["a = " + "[" * 100_000, "[" + "a." * 100_000 + "a]", "a = '" + "x" * 40 * MIB + "'"],
    ids=["deep lists", "deep tables", "long"],
)
def test_costly_rules(rules):
    write(".cpabe.toml", f'public_key = "{PUBLIC}"\n{rules}\n')
    confined("status", expect=2)


def test_a_pattern_that_would_backtrack():
    pattern = "*a" * 40 + "b"
    write(".cpabe.toml", f'public_key = "{PUBLIC}"\n[[rule]]\npath = "{pattern}"\npolicy = "x"\n')
    confined("encrypt", write("a" * 200, "text"), expect=2, says="no rule")
