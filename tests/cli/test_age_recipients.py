"""Recipients that follow a public key, age's limits, and what inspect says of age's files."""

import base64
import json
import os
import shutil
from pathlib import Path

import pytest

from cli.harness import PUBLIC, SAVED_AS, cpabe, inspect, keygen, objects, write
from cli.test_age import converse, identity, message, recipient, runner
from second import bech32


@pytest.fixture(params=["packaged", "current", "rage"])
def age(request):
    return runner(request.param)


def following(policy, public=PUBLIC):
    return recipient(policy, "--follow", public=public, says="")


def test_a_follower_gets_each_revocation_and_never_changes(age):
    ana, bo = identity("ana.key"), identity(keygen("bo", "staff"))
    to = following("staff")
    assert len(to) < 600
    assert age("-d", "-i", ana, stdin=age("-r", to, stdin=b"plan").stdout).stdout == b"plan"
    cpabe("revoke", "-a", "acme", "ana")
    assert following("staff") == following("staff", public=f"./{PUBLIC}") == to
    later = age("-r", to, stdin=b"plan").stdout
    age("-d", "-i", ana, stdin=later, fails="is revoked")
    assert age("-d", "-i", bo, stdin=later).stdout == b"plan"


def test_a_followed_key_is_verified_pinned_and_fresh(age):
    cpabe("publish", "-a", "acme", "--valid-for", "5")
    cpabe("setup", "other")
    shutil.copy(PUBLIC, "copy.json")
    to = ["-r", following("staff", public="copy.json")]
    age(*to, faults={"days": 6}, fails="stale")
    write("copy.json", json.dumps(json.loads(Path(PUBLIC).read_text()) | {"valid_until": None}))
    age(*to, fails="signature")
    shutil.copy("other/public.json", "copy.json")
    age(*to, fails="made for another authority")
    os.remove("copy.json")
    os.mkfifo("copy.json")
    age(*to, fails="not a regular file")


def test_the_default_public_key_stands_in_only_for_a_missing_file(age):
    shutil.copy(PUBLIC, "old.json")
    os.symlink(PUBLIC, "link.json")
    to, ana = ["-r", following("staff", public="link.json")], identity("ana.key")
    cpabe("revoke", "-a", "acme", "ana")
    sealed = age(*to, CPABE_PUBLIC_KEY=os.path.abspath("old.json")).stdout
    age("-d", "-i", ana, stdin=sealed, fails="is revoked")
    os.remove("link.json")
    age(*to, fails="set CPABE_PUBLIC_KEY")
    age(*to, CPABE_PUBLIC_KEY=PUBLIC, fails="not absolute")
    sealed = age(*to, CPABE_PUBLIC_KEY=os.path.abspath(PUBLIC)).stdout
    age("-d", "-i", ana, stdin=sealed, fails="is revoked")
    cpabe("setup", "other")
    age(*to, CPABE_PUBLIC_KEY=os.path.abspath("other/public.json"), fails="another authority")


def test_each_public_key_is_followed_and_a_pipe_is_not():
    cpabe("setup", "other")
    command = ["age-recipient", "--follow", "-p", "staff"]
    write("to", cpabe(*command, "-P", PUBLIC, "-P", "other/public.json").stdout)
    assert [(one["follows"], one["fingerprint"]) for one in objects("inspect", "to")] == [
        (os.path.abspath(path), inspect(path)["fingerprint"])
        for path in (PUBLIC, "other/public.json")
    ]
    by_default = cpabe(*command, env={"CPABE_PUBLIC_KEY": PUBLIC})
    assert by_default.stdout.decode().strip() == following("staff") and by_default.message == ""
    for path in ("-", "/dev/stdin"):
        cpabe(*command, "-P", path, stdin=Path(PUBLIC).read_bytes(), expect=2, says="regular file")


def as_recipient(data):
    bits = "".join(f"{byte:08b}" for byte in data)
    values = [int(bits[i : i + 5].ljust(5, "0"), 2) for i in range(0, len(bits), 5)]
    prefix = [*(code >> 5 for code in b"age1cpabe"), 0, *(code & 31 for code in b"age1cpabe")]
    checksum = bech32._polymod(prefix + values + [0] * 6) ^ 1
    values += [checksum >> shift & 31 for shift in range(25, -1, -5)]
    return "age1cpabe1" + "".join(bech32.ALPHABET[value] for value in values)


def wrapped(*recipients):
    added = (message(f"add-recipient {one}") for one in recipients)
    return converse("recipient-v1", *added, message("wrap-file-key", bytes(16)))


@pytest.mark.parametrize("path", ["-", PUBLIC, "/a\0b"])
def test_a_follower_needs_an_absolute_path(path):
    document = json.loads(bech32.decode(following("staff"), "age1cpabe")) | {"follow": path}
    text = as_recipient(json.dumps(document).encode())
    (command, reason), _ = wrapped(text)
    assert command == "error recipient 0" and b"absolute path" in reason


def ranges(count):
    """A short policy with about 70 rows for each count."""
    return " or ".join(f"n{i} in 1..{2**64 - 2}" for i in range(count))


def test_a_header_that_age_could_not_read_is_refused():
    says = "age cannot read a header of more than 2"
    for follow in ([], ["--follow"]):
        cpabe("age-recipient", "-P", PUBLIC, "-p", ranges(180), *follow, expect=2, says=says)
    large = recipient(ranges(90), says="check that it decrypts")
    *_, (command, reason), _ = wrapped(large, large)
    assert command == "error recipient 1" and says.encode() in reason

    cpabe("setup", "club", "--scheme", "bb1")
    names = " or ".join(f"a{i}" for i in range(600))
    many = recipient(names, public="club/public.json", says="600 stanzas")
    *_, (command, reason), _ = wrapped(many, many)
    assert command == "error recipient 1" and b"stanzas" in reason


def test_age_reads_the_largest_header_that_is_allowed():
    age, fits, too_many = runner("current"), 90, 180
    while too_many - fits > 1:
        middle = (fits + too_many) // 2
        made = cpabe("age-recipient", "-P", PUBLIC, "-p", ranges(middle), expect=None)
        fits, too_many = (middle, too_many) if made.returncode == 0 else (fits, middle)
    to = following(ranges(fits) + " or staff")
    sealed = write("file.age", age("-r", to, stdin=b"plan").stdout)
    assert 0.98 * 2**21 < inspect(sealed)["header_bytes"] <= 2**21
    assert age("-d", "-i", identity("ana.key"), sealed).stdout == b"plan"

    # Revocations add rows, so a recipient that once fitted is checked at each use.
    for serial in range(1, 24):
        keygen("gone", "x", "--serial", str(serial << 50))
    cpabe("revoke", "-a", "acme", "gone")
    assert age("-r", to, fails="cannot read a header").stdout == b""


def test_inspect_reads_recipients():
    cpabe("revoke", "-a", "acme", "ana")
    copy, follower = recipient("staff and level >= 3"), following("legal")
    facts = inspect(copy)
    assert (facts["kind"], facts["follows"]) == ("age-recipient", None)
    assert (facts["policy"], facts["revoked"]) == ("staff and level >= 3", [["1", "1"]])
    assert (
        facts["fingerprint"] == inspect(follower)["fingerprint"] == inspect(PUBLIC)["fingerprint"]
    )
    for save in SAVED_AS.values():
        write("to.txt", save(f"# ours\nssh-ed25519 AAAAC3\n{copy}\n{follower}\n"))
        assert [one["policy"] for one in objects("inspect", "to.txt")] == [facts["policy"], "legal"]
    assert len(cpabe("inspect", copy).stdout) < 1000
    assert len(cpabe("inspect", copy[:-1], expect=4, says="checksum").message) < 300


@pytest.mark.parametrize("armor", [[], ["--armor"]])
def test_inspect_reads_age_files(age, armor):
    own = "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p"
    data = age(*armor, "-r", recipient(ranges(1)), "-r", own, stdin=bytes(200_000)).stdout
    facts = inspect(write("file.age", data))
    assert (facts["kind"], facts["armored"]) == ("age-file", bool(armor))
    assert [stanza["policy"] for stanza in facts["stanzas"]] == [ranges(1)]
    assert "X25519" in facts["other_stanzas"]
    binary = base64.b64decode(data.split(b"-----")[2]) if armor else data
    assert facts["header_bytes"] == binary.index(b"\n", binary.index(b"\n--- ") + 1) + 1
    assert ranges(1) in cpabe("inspect", "-", stdin=data).stdout.decode()
    cpabe("inspect", "-", stdin=data[:5000], expect=4, says="cut short")
    cpabe("inspect", "-", stdin=data[:200] + b"!" + data[200:], expect=4)


@pytest.mark.parametrize(
    "rest", ["v2\n", "v1", "v1\n--- " + "A" * 43 + "\n", "v1\nx\n--- " + "A" * 44]
)
def test_inspect_refuses_a_malformed_age_header(rest):
    cpabe("inspect", write("file.age", f"age-encryption.org/{rest}"), expect=4)


def test_inspect_shows_nothing_of_an_identity():
    result = cpabe("inspect", identity("ana.key"), expect=2, says="holds identities")
    assert result.stdout == b"" and "AGE-PLUGIN" not in result.message
