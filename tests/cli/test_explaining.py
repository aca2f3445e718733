"""cpabe policy, cpabe inspect, and denials."""

import json
import unicodedata
from pathlib import Path

import pytest

from cli.harness import (
    MASTER,
    PUBLIC,
    cpabe,
    decrypt,
    inspect,
    keygen,
    objects,
    sealed,
    write,
)


def test_policy_shows_the_form_the_tree_and_the_cost():
    text = "Dept: Legal & 2 OF (manager, level > 4, staff)"
    size = inspect(sealed(text))["header_bytes"]
    assert cpabe("policy", text, "-k", "ana.key", expect=3).stdout.decode() == (
        "dept = legal and 2 of (manager, level >= 5, staff)\n"
        "\n"
        "[unmet] and\n"
        "|-- [met] dept = legal\n"
        "`-- [unmet] 2 of 3\n"
        "    |-- [unmet] manager\n"
        "    |-- [unmet] level >= 5  (7 rows)\n"
        "    `-- [met] staff\n"
        "\n"
        f"10 rows; the header takes {size:,} bytes\n"
        "not satisfied: needs level >= 5 or manager; the key has level = 4\n"
    )
    decrypt(
        "file.cpabe",
        expect=3,
        says="access denied: needs level >= 5 or manager; the key has level = 4\n",
    )


def test_policy_tries_attributes_and_keys():
    cpabe("policy", "a and n in 3..7", "--has", "a", "--has", "n=5")
    cpabe("policy", "A", "--has", "a", "--case-sensitive", expect=3)
    cpabe("policy", "staff and audit", "-k", "ana.key", "--has", "audit")
    cpabe("policy", "staff and audit", "-k", "ana.key", "-k", keygen("bo", "audit"), expect=3)
    cpabe("policy", "anything", "-k", MASTER)
    (facts,) = objects("policy", "a and b", "--has", "a", expect=3)
    assert (facts["satisfied"], facts["missing"], facts["rows"]) == (False, ["b"], 2)
    assert [node["met"] for node in facts["tree"]] == [False, True, False]


def test_policy_counts_an_authoritys_revocations():
    cpabe("revoke", "-a", "acme", "ana")
    (facts,) = objects("policy", "staff", "-P", PUBLIC, "-k", "ana.key", expect=3)
    assert "revoked" in facts["reason"]
    assert facts["header_bytes"] == inspect(sealed("staff"))["header_bytes"]


def test_matrix():
    output = cpabe("policy", "--matrix", "1 of (A, B, 2 of (1 of (C, D), E))").stdout.decode()
    assert output.endswith("matrix, 5 by 2:\n 1 0  a\n 1 0  b\n 1 1  c\n 1 1  d\n 1 2  e\n")
    (facts,) = objects("policy", "--matrix", "a and n in 4..7")
    assert facts["matrix"] == [
        {"attribute": "a", "entries": [[1, 1]]},
        {"attribute": "n in 4..7", "entries": [[0, 1], [1, -1]]},
    ]


def test_an_error_in_a_policy_file_names_the_file_and_the_line():
    message = cpabe("policy", "--policy-file", write("rules", "a or\nb c\n"), expect=2).message
    assert message.startswith("cpabe: rules: expected")
    assert "  line 2: b c\n            ^\n" in message


def test_inspect_knows_every_kind_and_shows_no_secret():
    paths = [
        PUBLIC,
        MASTER,
        "ana.key",
        "acme/ledger.jsonl",
        sealed("staff"),
        sealed("x", "--armor", name="b"),
    ]
    public, master, key, ledger, binary, armored = objects("inspect", *paths)
    assert [facts["kind"] for facts in (public, master, key, ledger, binary)] == [
        "public-key",
        "master-key",
        "user-key",
        "ledger",
        "ciphertext",
    ]
    assert (
        len({facts["fingerprint"] for facts in (public, master, key, ledger, binary["stanzas"][0])})
        == 1
    )
    assert (key["name"], key["attributes"], key["verified"]) == (
        "ana",
        ["staff", "dept = legal", "level = 4"],
        True,
    )
    assert (binary["armored"], armored["armored"], armored["plaintext_bytes"]) == (False, True, 6)
    assert binary["header_bytes"] + binary["payload_bytes"] == paths[4].stat().st_size

    shown = (cpabe("inspect", *paths).stdout + cpabe("inspect", "--json", *paths).stdout).decode()
    assert "dept = legal" in shown
    for name in [MASTER, "ana.key"]:
        assert json.loads(Path(name).read_text())["secret"][:12] not in shown
    assert objects("inspect", "-", stdin=Path("ana.key").read_bytes())[0]["serial"] == "1"
    cpabe("inspect", write("notes", "notes"), PUBLIC, expect=2, says="is not a cpabe file")


@pytest.mark.parametrize("sensitive", [False, True])
def test_names_are_normalised_as_unicode_says(sensitive):
    """A key would change its meaning if a later utf8proc did this differently."""
    known = [c for c in map(chr, range(0xC0, 0x30000)) if unicodedata.category(c)[0] in "LM"]
    changing = [c for c in known if c.casefold() != c or unicodedata.normalize("NFD", c) != c]
    names = [c for c in changing if not ("\uac00" <= c <= "\ud7a3" or "\uff21" <= c <= "\uff3a")]
    names += ["\uac00" + chr(jamo) for jamo in range(0x1161, 0x1200)]
    names += [f"\u03b1{a}{b}" for a in "\u0301\u0316\u0345" for b in "\u0313\u0316\u0345"]
    text = write("policy", " or ".join(names))
    (read,) = objects("policy", "--policy-file", text, *["--case-sensitive"] * sensitive)
    if not sensitive:
        names = [unicodedata.normalize("NFD", name).casefold() for name in names]
    found = [node["condition"].strip('"') for node in read["tree"][1:]]
    assert found == [unicodedata.normalize("NFC", name) for name in names]
