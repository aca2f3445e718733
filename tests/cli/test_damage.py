"""Files that are damaged, forged, of the wrong kind, or merely saved another way."""

import base64
import json
import random
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    CHUNK,
    MASTER,
    PUBLIC,
    SAVED_AS,
    cpabe,
    decrypt,
    encrypt,
    inspect,
    keygen,
    objects,
    opens,
    reheaded,
    sealed,
    snapshot,
    write,
)


def expect_all_to_fail(variants):
    for i, data in enumerate(variants):
        write(f"bad/{i}.cpabe", data)
    result = decrypt("--verbose", "-r", "bad", expect=4)
    causes = [line for line in result.message.splitlines() if line.startswith("cpabe: bad/")]
    assert len(causes) == len(variants) == len(snapshot("bad"))
    # None is taken for a denial, or for a stranger's file.
    assert not [line for line in causes if "denied" in line or "is not a file encrypted" in line]


@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_a_change_to_any_byte_fails_and_leaves_no_output(options):
    data = sealed("staff or x", *options).read_bytes()
    changed = [
        data[:i] + bytes([data[i] ^ flip]) + data[i + 1 :]
        for i in range(len(data))
        for flip in (1, 0x80)
    ]
    expect_all_to_fail([*changed, data + b"\n"])


@pytest.mark.parametrize("options", [[], ["--compress"], ["--armor"]])
def test_a_cut_at_any_length_fails_and_leaves_no_output(options):
    data = sealed("staff", *options).read_bytes().removesuffix(b"-\n")
    expect_all_to_fail([data[:size] for size in range(len(data))])


def test_a_pipe_gets_verified_chunks_only():
    plain = random.randbytes(20 * CHUNK)
    data = bytearray(sealed("staff", data=plain).read_bytes())
    data[-7 * CHUNK] ^= 1
    assert decrypt(stdin=bytes(data), expect=4, says="chunk 14").stdout == plain[: 13 * CHUNK]


@pytest.mark.parametrize(
    "transfer",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\r\n", b"\n"),
        lambda data: data.replace(b"\0", b""),
        lambda data: bytes(byte & 127 for byte in data),
        lambda data: data.decode(errors="replace").encode(),
        lambda data: data.decode("latin-1").encode("utf-16"),
        lambda data: b"\xef\xbb\xbf" + data,
    ],
)
def test_text_mode_damage_is_named(transfer):
    decrypt(stdin=transfer(sealed("staff").read_bytes()), expect=4, says="text mode")


def stanza_with(**fields):
    return lambda header: header["stanzas"][0].update(fields)


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        (lambda header: header.update(cpabe=4), "format version 4"),
        (lambda header: header.update(cipher="rot13"), "cipher 'rot13'"),
        (lambda header: header.update(compression="xz"), "compression 'xz'"),
        (lambda header: header.update(extra=1), "unknown field, 'extra'"),
        (lambda header: header.update(ext={"later": [1.5]}), "forged"),
        (lambda header: header.update(compression="zstd"), "forged"),
        (lambda header: header.update(ext=json.loads("[" * 99 + "]" * 99)), "nested too deeply"),
        (stanza_with(revision="7"), "forged"),
        (stanza_with(policy=[["or", 2], ["flag", "staff"], ["flag", "y"]]), "forged"),
        (stanza_with(scheme="future"), "scheme 'future'"),
        (stanza_with(length=2**31), "past the limit of 16.0 MiB"),
        (stanza_with(policy=[["flag", "staff"]]), "does not fit"),
        (stanza_with(policy=[["or", 2**31], ["flag", "staff"]]), "incomplete"),
        (stanza_with(policy=[["of", 0, 1], ["flag", "staff"]]), "impossible gate"),
        (stanza_with(policy=[["serial", "", "0", "9"]]), "unknown form"),
        (stanza_with(policy=[["of", 1, 1]] * 257 + [["flag", "staff"]]), "256 levels"),
        (stanza_with(policy=[["of", 1, 1]] * 10_000), "256 levels"),
        (
            stanza_with(policy=[["or", 400]] + ([["of", 1, 1]] * 200 + [["flag", "x"]]) * 400),
            "20,000 rows",
        ),
        (
            stanza_with(policy=[["or", 2]] + ([["of", 1, 1]] * 200 + [["flag", "x"]]) * 2),
            "single item",
        ),
        (
            stanza_with(policy=[["or", 9999]] + [["number", "n", "5", str(2**64 - 2)]] * 9999),
            "20,000 rows",
        ),
        (stanza_with(revoked=[[str(i << 40)] * 2 for i in range(1, 9999)]), "20,000 rows"),
        (stanza_with(revoked=[["0", str(2**64 - 1)]]), "not in order"),
        (stanza_with(policy=[["flag", "x" * 1025]]), "1,024 bytes"),
    ],
)
def test_a_forged_header(edit, says):
    forged = reheaded(sealed("staff or x"), edit)
    assert decrypt("-c", forged, expect=4, says=says).stdout == b""


def test_the_forging_tool_itself_does_no_harm():
    assert opens("ana.key", reheaded(sealed("staff")))


def test_every_failure_inside_a_stanza_reads_the_same():
    path = sealed("staff or x")

    def message(at):
        forged = reheaded(
            path, body=lambda data: data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
        )
        return decrypt(forged, expect=4, says="forged").message

    assert len({message(at) for at in range(8, 8 + 96 + 2 * 144 + 80, 24)}) == 1


def test_duplicate_fields_are_refused():
    data = sealed("staff").read_bytes().replace(b'"nonce"', b'"cipher":"none","nonce"')
    decrypt(stdin=data, expect=4, says="stands twice")


def test_a_stanza_of_an_unknown_scheme_is_skipped_and_named():
    cpabe("setup", "other")
    path = sealed("x", "-P", "other/public.json")
    forged = reheaded(path, lambda header: header["stanzas"][1].update(scheme="future", policy="?"))
    assert "needs x; a stanza uses the scheme 'future'" in decrypt(forged, expect=3).message
    assert [stanza["supported"] for stanza in inspect(forged)["stanzas"]] == [True, False]


@pytest.mark.parametrize("form", SAVED_AS)
def test_text_files_read_the_same_however_they_are_saved(form):
    write(
        "policy",
        "# who may read\ndept = legal and\n  (level >= 3 or \u201cM\u00fcller\u2019s team\u201d)\n",
    )
    write("phrase", "p\u00e4ss word\n")
    cpabe(
        "encrypt",
        "-P",
        PUBLIC,
        "--policy-file",
        "policy",
        "--armor",
        "-o",
        "armor",
        stdin=b"secret",
    )
    expected = inspect("armor")["stanzas"][0]["policy"]
    for name in ["policy", "armor", "ana.key", PUBLIC, MASTER, "acme/ledger.jsonl"]:
        write(name, SAVED_AS[form](Path(name).read_text()))
    assert decrypt("-c", "armor").stdout == b"secret"
    cpabe("encrypt", "-P", PUBLIC, "--policy-file", "policy", "-o", "again", stdin=b"more")
    assert inspect("again")["stanzas"][0]["policy"] == expected
    assert opens(keygen("bo", "dept=legal", "m\u00fcller's team"), "again")
    assert [key["serial"] for key in objects("list", "-a", "acme")] == ["1", "2"]


@pytest.mark.parametrize(
    "dump",
    [
        lambda value: json.dumps(value, sort_keys=True, indent="\t"),
        lambda value: json.dumps(value, separators=(",", ":")),
        lambda value: json.dumps(value).replace("/", "\\/").replace("+", "\\u002B"),
    ],
)
def test_keys_survive_json_tools(dump):
    keygen("secret", "staff", "caf\u00e9", "note = secret")
    for name in ["secret.key", PUBLIC, MASTER]:
        write(name, dump(json.loads(Path(name).read_text())))
    assert opens("secret.key", sealed("caf\u00e9"))
    assert opens(keygen("bo", "x"), sealed("x"))


def test_a_merge_conflict_in_armor_is_named():
    sides = [sealed("staff", "--armor", name=side) for side in ("ours", "base", "theirs")]
    ours, theirs = sides[0].read_text(), sides[2].read_text()
    merged = subprocess.run(["git", "merge-file", "--stdout", *sides], stdout=subprocess.PIPE)
    decrypt(stdin=merged.stdout, expect=4, says="merge conflict")
    whole = f"<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> topic\n"
    decrypt(stdin=whole.encode(), expect=2, says="merge conflict")


@pytest.mark.parametrize(
    ("before", "quoting", "code"),
    [("", "", 4), ("Received: by example.org\n" * 400 + "\nHere:\n", "", 2), ("Ana:\n", "> ", 2)],
    ids=["signature", "headers", "reply"],
)
def test_armor_in_an_e_mail_is_refused_with_a_command_that_cuts_it_out(before, quoting, code):
    lines = sealed("staff", "--armor").read_text().splitlines(True)
    write("FILE", before + "".join(quoting + line for line in lines) + "\n-- \nAna\n")
    message = decrypt("-c", "FILE", expect=code).message
    subprocess.run(message[message.index("sed ") :], shell=True, check=True)
    assert decrypt("-c", "NEW_FILE").stdout == b"secret"


def test_armor_may_be_indented_and_rewrapped_but_not_changed():
    begin, *body, end = sealed("staff", "--armor").read_text().splitlines()
    assert max(map(len, body)) == 64
    assert decrypt(stdin=f"  {begin} {''.join(body)}\n\t{end}".encode()).stdout == b"secret"
    decrypt(stdin="\n".join([begin, *body, end, "x"]).encode(), expect=4, says="follows the END")
    decrypt(stdin="\n> ".join([begin, *body, end]).encode(), expect=4, says="not base64")


@pytest.mark.parametrize("name", ["ana.key", MASTER])
def test_a_damaged_key_is_refused_and_never_quoted(name):
    path, text = sealed("staff"), Path(name).read_text()
    secret = json.loads(text)["secret"]
    other = ("B" if secret[9] == "A" else "A").join([secret[:9], secret[10:]])
    start = text.index(secret)
    for broken in [
        text.replace(secret, other),
        text.replace(secret, secret[:50] + "\x01" + secret[50:]),
        text.replace(f'"{secret}"', secret),
        text.replace('"secret": ', ""),
        text[: start + 60],
        text.replace('"protection"', '"ext": {},"protection"'),
        text.replace('"waters"', '"waters-g2"'),
    ]:
        message = decrypt(path, key=write("broken.key", broken), expect=4).message
        assert not any(secret[i : i + 8] in message for i in range(len(secret) - 8))


def test_an_edited_key_gains_nothing():
    edited = write("edited.key", Path("ana.key").read_text().replace('"level","4"', '"level","7"'))
    decrypt(sealed("level >= 6"), key=edited, expect=4, says="checksum")


def test_an_edited_or_swapped_public_key_is_refused():
    cpabe("setup", "other")
    cpabe("revoke", "-a", "acme", "ana")
    ours, theirs = (
        json.loads(Path(f"{name}/public.json").read_text()) for name in ["acme", "other"]
    )
    grafted = {**ours["authority"], "parameters": theirs["authority"]["parameters"]}
    for edit in [
        {"revoked": []},
        {"revision": "9"},
        {"expiry": True},
        {"authority": grafted},
        {"ext": {}},
        {"signature": base64.b64encode(bytes(64)).decode()},
    ]:
        cpabe(
            "encrypt",
            "-P",
            write("edited", json.dumps(ours | edit)),
            "-p",
            "x",
            expect=4,
            says="edited",
        )
    encrypt("x", "--fingerprint", ours["fingerprint"].upper())
    encrypt("x", "--fingerprint", theirs["fingerprint"], expect=4, says=ours["fingerprint"])
    encrypt("x", "--fingerprint", ours["fingerprint"][:8], expect=2)


def test_the_wrong_kind_of_file_is_called_what_it_is():
    kinds = {
        sealed("staff"): "an encrypted file",
        sealed("staff", "--armor", name="text"): "an encrypted file",
        PUBLIC: "a public key",
        MASTER: "a master key",
        "ana.key": "a user's key",
        "acme/ledger.jsonl": "a ledger",
        write("old.age", "age-encryption.org/v1\n"): "a file of the age tool",
    }
    places = [
        (["decrypt", "-k", "ana.key"], ["an encrypted file"]),
        (["decrypt", "file.cpabe", "-k"], ["a master key", "a user's key"]),
        (["encrypt", "-p", "x", "-P"], ["a public key"]),
        (["encrypt", "-P", PUBLIC, "--policy-file"], []),
        (["keygen", "x", "-a", "acme", "--master-key"], ["a master key"]),
        (["keygen", "x", "-a"], []),
        (["delegate", "staff", "-k"], ["a user's key"]),
    ]
    for arguments, wanted in places:
        for path, kind in kinds.items():
            if kind not in wanted:
                cpabe(*arguments, path, expect=2, says=f"{path}: is {kind}, not ")
    decrypt(
        "-c", write("notes", "just some notes"), expect=2, says="is not a file encrypted by cpabe"
    )


def test_a_key_file_past_the_limit():
    padded = write("big.key", Path("ana.key").read_text() + " " * 2**24)
    decrypt(sealed("staff"), key=padded, expect=4, says="16.0 MiB")


def test_the_writer_refuses_what_the_reader_would():
    write("rows", " or ".join(["x"] * 10_001))
    write("bytes", " or ".join(f"{'x' * 1000}{i}" for i in range(15_000)))
    cpabe(
        "encrypt", "-P", PUBLIC, "-P", PUBLIC, "--policy-file", "rows", expect=2, says="20,000 rows"
    )
    cpabe("encrypt", "-P", PUBLIC, "--policy-file", "bytes", expect=2, says="16.0 MiB")
    cpabe("revoke", "-a", "acme", "ana")
    write("rows", " or ".join(["x"] * 19_999))
    cpabe("encrypt", "-P", PUBLIC, "--policy-file", "rows", expect=2, says="revocations")
