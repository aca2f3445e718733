"""Files made to do harm, with every check that their maker can mend mended.

Each is refused or handled in 400 MiB of address space and 20 seconds of processor time.
"""

import json
import random
from pathlib import Path

import pytest
import zstandard

from cli.confinement import MIB, confined, refused
from cli.harness import MASTER, PUBLIC, cpabe, reheaded, sealed, write
from machines import EXHAUSTIVE, SANITIZED
from reference.curves import CURVES
from second import payload, stanzas
from second.encoding import F, J, from_base64, to_base64, without
from second.keys import SigningKey, read_key

LAST = str(2**64 - 1)
ESCAPES = "\x1b]0;title\x07\x9b2J\u202e\r\n\0"


def with_text_under_ext(path, text):
    data = Path(path).read_bytes()
    return write("hostile", data.replace(b'"kind"', b'"ext":' + text.encode() + b',"kind"', 1))


def mended_key(path, **changes):
    key = json.loads(Path(path).read_text()) | changes
    key["fingerprint"] = F("authority", *J(key["authority"])).hex()
    clear = F("key-fields", *J(without(key, "secret", "checksum")))
    key["checksum"] = to_base64(F("key-checksum", clear, from_base64(key["secret"])))
    return write("hostile.key", json.dumps(key, separators=(",", ":")))


def signed_public_key(**changes):
    key = without(json.loads(Path(PUBLIC).read_text()), "signature") | changes
    key["fingerprint"] = F("authority", *J(key["authority"])).hex()
    signer = SigningKey(from_base64(json.loads(Path(MASTER).read_text())["secret"])[-32:])
    key["signature"] = to_base64(signer.sign(F("public-key", *J(key))).signature)
    return write("hostile.json", json.dumps(key, separators=(",", ":")))


def with_stanza(**fields):
    return reheaded(sealed("staff"), lambda line: line["stanzas"][0].update(fields))


def with_rows(policy, rows):
    """The capsule repeats the points of a real one, so that none is refused as malformed."""

    def stretch(data):
        marker, first, row, trailer = data[:8], data[8:104], data[104:248], data[248:]
        return marker + first + row[:48] * rows + row[48:] * rows + trailer

    fields = {"policy": policy, "length": 96 + 144 * rows + 80}
    return reheaded(sealed("staff"), lambda line: line["stanzas"][0].update(fields), stretch)


def test_the_mending_itself_does_no_harm():
    confined("decrypt", "-k", mended_key("ana.key"), "--test", with_frames(frame(b"x")))
    confined("encrypt", "-P", signed_public_key(), "-p", "x")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        pytest.param("[" * 8 * MIB, "nested too deeply", id="deep lists"),
        pytest.param('{"a":' * 3 * MIB, "nested too deeply", id="deep objects"),
        pytest.param("[" + "[]," * 5 * MIB + "0]", "2,000,000 values", id="many lists"),
        pytest.param("[" + '"",' * 5 * MIB + "0]", "2,000,000 values", id="many strings"),
        pytest.param("[" + '{"":0},' * 2 * MIB + "0]", "2,000,000 values", id="many objects"),
        pytest.param(json.dumps(dict.fromkeys(range(99_999))), "too many fields", id="many fields"),
        pytest.param("9" * 15 * MIB, "not valid", id="a long number"),
        pytest.param('"' + "x" * 40 * MIB + '"', "16.0 MiB", id="a long string"),
    ],
)
def test_costly_json(text, says):
    sound = sealed("staff")
    hostile = write(
        "hostile", sound.read_bytes().replace(b'"nonce"', f'"ext":{text},"nonce"'.encode())
    )
    refused(hostile, says)
    confined("decrypt", "-k", with_text_under_ext("ana.key", text), sound, expect=4)
    confined("encrypt", "-P", with_text_under_ext(PUBLIC, text), "-p", "x", expect=4)


@pytest.mark.parametrize(
    "place",
    [
        ["decrypt", "-c", "-k", "ana.key"],
        ["decrypt", "file.cpabe", "-k"],
        ["decrypt", "file.cpabe", "-k", "sealed.key", "--passphrase-file"],
        ["encrypt", "-p", "x", "-P"],
        ["encrypt", "-P", PUBLIC, "--policy-file"],
        ["keygen", "-a", "acme", "-o", "keys", "--roster"],
        ["inspect"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("endless", ["/dev/zero", "/dev/urandom"])
def test_an_input_without_end(place, endless):
    sealed("staff")
    if "sealed.key" in place:
        with_protection().rename("sealed.key")
    confined(*place, endless, expect=2, says="256.0 MiB" if "--roster" in place else "")


@pytest.mark.parametrize(
    ("start", "unit", "end", "says"),
    [
        ("name,attributes\nbo,x", ",", "\n", "16,384 cells"),
        ("name,attributes\nbo,", "x", "\n", "16.0 MiB"),
        ('name,attributes\nbo,"', "x", "\n", "never closed"),
        ("", ",", "", "16.0 MiB"),
        ('[{"name":"bo","attributes":"', "x", '"}]', "16.0 MiB"),
        ('[{"name":"bo","attributes":[', "[],", "[]]}]", "16.0 MiB"),
        ('[{"name":"bo","attributes":[', '"abcdefg",', '"a"]}]', "100,000 values"),
    ],
)
def test_a_roster_with_a_row_of_fifty_megabytes(start, unit, end, says):
    roster = write("roster", start + unit * (50_000_000 // len(unit)) + end)
    confined("keygen", "-a", "acme", "-o", "keys", "--roster", roster, expect=2, says=says)


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"length": 2**32 - 1}, "16.0 MiB"),
        ({"length": 2**64 - 1}, "below 2^32"),
        ({"length": -1}, "below 2^32"),
        ({"length": 15 * MIB}, "cut short"),
        ({"policy": [["and", 2**32 - 1], ["flag", "x"]]}, "incomplete"),
        ({"policy": [["of", 2**32 - 1, 2**32 - 1], ["flag", "x"]]}, "incomplete"),
        ({"policy": [["or", 2]] * 60_000}, "256 levels"),
        (
            {"policy": [["or", 50_000]] + [["number", "n", "1", str(2**64 - 2)]] * 50_000},
            "20,000 rows",
        ),
        ({"revoked": [[str(i * 2**49 + 5)] * 2 for i in range(20_000)]}, "20,000 rows"),
        ({"revoked": [[str(i * 2**40 + 5)] * 2 for i in range(300_000)]}, "20,000 rows"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_huge_counts_and_lengths(fields, says):
    refused(with_stanza(**fields), says)


def test_many_stanzas():
    for count, says in [(1_001, "1,000 stanzas"), (1_000, "forged")]:
        forged = reheaded(
            sealed("staff"),
            lambda line, count=count: line.update(stanzas=line["stanzas"] * count),
            lambda data, count=count: data[:8] + data[8:] * count,
        )
        confined("decrypt", "-k", "ana.key", "-c", forged, expect=4, says=says)


@pytest.mark.skipif(SANITIZED, reason="it is about the limits on memory and time")
@pytest.mark.parametrize("gate", [["and", 20_000], ["of", 20_000, 20_000]], ids=str)
def test_the_most_work_that_a_header_can_ask_for(gate):
    forged = with_rows([gate] + [["flag", "staff"]] * 20_000, 20_000)
    confined("decrypt", "-j2", "-k", "ana.key", "-c", forged, expect=4, says="forged")


@pytest.mark.parametrize(
    ("text", "code", "says"),
    [
        pytest.param("(" * 9 * MIB, 2, "256 deep", id="brackets"),
        pytest.param("n != 5 or " * MIB + "x", 2, "20,000 rows", id="comparisons"),
        pytest.param(
            "1 of (" * 256 + "x" + ")" * 256 + " or " + "1 of (" * 9 + "x" + ")" * 9,
            2,
            "single item",
            id="idle gates",
        ),
        pytest.param("a" + "\u0301\u0316" * 4 * MIB, 2, "1,024 bytes", id="marks"),
        pytest.param("x" * 20 * MIB, 2, "1,024 bytes", id="one word"),
        pytest.param(
            "2 of (x, " * 250 + " or ".join(f"{i}" + "x" * 900 for i in range(12_000)) + ")" * 250,
            3,
            "",
            id="large items deep in thresholds",
        ),
    ],
)
def test_costly_policies(text, code, says):
    confined("policy", "--policy-file", write("policy", text), "--has", "y", expect=code, says=says)


def test_costly_keys():
    path = sealed("staff")
    repeated = mended_key("ana.key", attributes=[["number", "n", LAST]] * 400_000)
    confined("decrypt", "-k", repeated, path, expect=4, says="20,000 parts")
    many = mended_key("ana.key", attributes=[["number", f"n{i}", LAST] for i in range(20_000)])
    confined("decrypt", "-k", many, path, expect=4, says="20,000 parts")
    for ranges, code in [(300_000, 4), (20_000, 2)]:
        key = signed_public_key(revoked=[[str(i * 2**40 + 5)] * 2 for i in range(ranges)])
        confined("encrypt", "-P", key, "-p", "x", expect=code, says="20,000 rows")


@pytest.mark.skipif(not EXHAUSTIVE, reason="slow; ./run test-all runs it")
def test_a_key_at_the_limit_is_not_rewritten_past_it():
    def count(value):
        items = value.values() if isinstance(value, dict) else value
        return 1 + (sum(map(count, items)) if isinstance(value, dict | list) else 0)

    room = 2_000_000 - count(json.loads(Path("ana.key").read_text())) - 2
    key = mended_key("ana.key", ext=[[0] * room])
    command = ["passphrase", key, "--new-passphrase-file", write("phrase", "words")]
    cpabe(*command, expect=2, says="2,000,000 JSON values")
    confined("inspect", key)


def with_protection(**costs):
    protection = {"algorithm": "argon2id-xchacha20-poly1305", "passes": 1, "memory_kib": 8}
    protection |= {"salt": to_base64(bytes(16)), "nonce": to_base64(bytes(24))} | costs
    secret = from_base64(json.loads(Path("ana.key").read_text())["secret"]) + bytes(16)
    return mended_key("ana.key", protection=protection, secret=to_base64(secret))


@pytest.mark.parametrize(
    ("costs", "code", "says"),
    [
        ({}, 1, "wrong passphrase"),
        ({"passes": 2**32 - 1}, 4, "past the limit"),
        ({"passes": 0}, 4, "past the limit"),
        ({"memory_kib": 2**32 - 1}, 4, "past the limit"),
        ({"memory_kib": MIB + 1}, 4, "past the limit"),
        *[({"memory_kib": MIB}, 1, "needs 1.0 GiB of memory")] * (not SANITIZED),
    ],
    ids=str,
)
def test_the_cost_of_a_passphrase(costs, code, says):
    unlock = ["--passphrase-file", write("phrase", "guess")]
    confined(
        "decrypt", "-k", with_protection(**costs), *unlock, sealed("staff"), expect=code, says=says
    )


def frame(contents):
    return zstandard.ZstdCompressor().compress(contents)


def with_frames(*frames, lengths=None):
    """An honest header and good tags, around whatever frames."""
    file_key, nonce = random.randbytes(32), bytes(16)
    public = read_key(Path(PUBLIC).read_bytes())
    stanza, body = stanzas.wrap(public, [["flag", "staff"]], file_key)
    line = {"cpabe": 1, "kind": "ciphertext", "cipher": "chacha20-poly1305", "compression": "zstd"}
    line |= {"nonce": to_base64(nonce), "stanzas": [stanza]}
    front = json.dumps(line).encode() + b"\n\x89cp\0\r\n\x1a\n" + body
    digest = F("header", front)
    mac = F("header-mac", file_key, digest)
    key = F("payload", file_key, nonce, line["cipher"], "zstd")
    stream = b"".join(
        F("frame-marker", key)[:8] + index.to_bytes(8, "big") + length.to_bytes(4, "big") + packed
        for index, (packed, length) in enumerate(
            zip(frames, lengths or map(len, frames), strict=True)
        )
    )
    return write(
        "hostile",
        front + mac + F("header-checksum", digest, mac) + payload.seal_stream(key, stream),
    )


def runs(declared, blocks, window_log=20):
    """A frame of RFC 8878 whose blocks are each 128 KiB of one byte."""
    start = (
        bytes.fromhex("28b52ffd")
        + bytes([0xC0, (window_log - 10) << 3])
        + declared.to_bytes(8, "little")
    )
    block = [((128 << 10) << 3 | 2 | last).to_bytes(3, "little") + b"x" for last in (0, 1)]
    return start + block[0] * (blocks - 1) + block[1]


HOSTILE_FRAMES = {
    "a window of 2 TiB": runs(MIB, 8, window_log=41),
    "a size of 30 GiB": runs(240_000 << 17, 240_000),
    "30 GiB behind a small size": runs(MIB, 240_000),
    "less than its size": runs(MIB, 7),
    "no size": zstandard.ZstdCompressor(write_content_size=False).compress(b"x"),
    "two in one": frame(b"x") * 2,
    "skippable": bytes.fromhex("502a4d18 01000000 00"),
    "of zstd 0.7": bytes.fromhex("27b52ffd 20 01 400001 78 c00000"),
}


@pytest.mark.parametrize("name", HOSTILE_FRAMES)
def test_hostile_frames(name):
    command = ["decrypt", "-k", "ana.key", "-c", with_frames(HOSTILE_FRAMES[name])]
    assert confined(*command, expect=4, says="compressed contents are malformed").stdout == b""


def test_a_frames_window_is_never_allocated_and_its_length_is_bounded():
    command = ["decrypt", "-k", "ana.key", "-c"]
    assert confined(*command, with_frames(runs(MIB, 8, window_log=30))).stdout == b"x" * MIB
    confined(*command, with_frames(frame(b"x"), lengths=[2**32 - 1]), expect=4, says="malformed")
    confined(*command, "--length", "9", with_frames(*[runs(MIB, 8)] * 20_000))


def small_points(name):
    curve = CURVES["bls12-381"]
    for x, _ in getattr(curve, name).small_order_points(curve.r, random.Random(1)):
        stored = b"".join(c.to_bytes(48, "big") for c in reversed(x.c))
        yield bytes([stored[0] | 0x80]) + stored[1:]


def replaced(data, at, piece):
    return data[:at] + piece + data[at + len(piece) :]


@pytest.mark.parametrize(("group", "in_capsule", "in_key"), [("g1", [96], 0), ("g2", [0, 144], 48)])
def test_points_of_small_order(group, in_capsule, in_key):
    path, key = sealed("staff"), json.loads(Path("ana.key").read_text())
    points = list(small_points(group))
    assert len(points) >= 3
    for point in points:
        for at in in_capsule:
            forged = reheaded(
                path, body=lambda data, at=at, point=point: replaced(data, 8 + at, point)
            )
            for opener in ["ana.key", MASTER]:
                confined("decrypt", "-k", opener, "-c", forged, expect=4, says="forged")
        secret = to_base64(replaced(from_base64(key["secret"]), in_key, point))
        confined("inspect", mended_key("ana.key", secret=secret), expect=4, says="not a valid key")
        confined("decrypt", "-k", "hostile.key", "-c", path, expect=4, says="forged")


def test_a_public_key_that_would_hide_nothing():
    authority = json.loads(Path(PUBLIC).read_text())["authority"]
    sound = from_base64(authority["parameters"])
    weak = [replaced(sound, 0, point) for point in [*small_points("g1"), b"\xc0" + bytes(47)]]
    weak += [sound[:48] + y.to_bytes(576, "big") for y in (0, 1, CURVES["bls12-381"].p - 1)]
    refusal = {"expect": 4, "says": "groups", "env": {"XDG_STATE_HOME": "/dev/null"}}
    for parameters in weak:
        key = signed_public_key(authority=authority | {"parameters": to_base64(parameters)})
        assert confined("encrypt", "-P", key, "-p", "x", **refusal).stdout == b""


def test_terminal_escapes_in_every_name():
    def shown(*arguments, expect=0):
        printed = confined(*arguments, expect=expect)
        text = printed.stdout + printed.stderr
        assert b"title" in text and all(32 <= byte < 127 or byte == 10 for byte in text)

    stored = [["flag", ESCAPES], ["text", "dept", ESCAPES], ["number", "level", "4"]]
    key = mended_key("ana.key", name=ESCAPES)
    for options in [[], ["--json"]]:
        shown("inspect", key, *options)
        shown("inspect", signed_public_key(declared=stored), *options)
        shown("inspect", with_stanza(scheme=ESCAPES), *options)
        shown("inspect", with_stanza(policy=[["flag", ESCAPES]]), *options)
    shown("decrypt", "-k", "ana.key", "-c", "forged.cpabe", expect=3)
    shown("delegate", "-k", key, "-o", "less.key", "staff")
    shown("encrypt", "-P", "hostile.json", "-p", "0title", expect=2)
    shown(
        "decrypt",
        "-k",
        mended_key("ana.key", attributes=stored),
        "-c",
        sealed("dept = x"),
        expect=3,
    )
    shown("policy", "-k", "hostile.key", "dept = x", expect=3)
    shown("decrypt", "-k", "ana.key", "-c", with_stanza(curve=ESCAPES), expect=4)
    shown("decrypt", "-k", "ana.key", "-c", with_stanza(**{ESCAPES: 1}), expect=4)

    entry = {"event": "issue", "serial": "2", "name": ESCAPES, "attributes": stored}
    with open("acme/ledger.jsonl", "a") as ledger:
        print(json.dumps(entry | {"issued": "2026-01-01", "expires": None}), file=ledger)
    shown("list", "-a", "acme")
    shown("list", "-a", "acme", "--json")
    roster = write("roster", json.dumps([{"name": "bo", ESCAPES: "x"}]))
    shown("keygen", "-a", "acme", "--roster", roster, "-o", "keys", expect=2)
    name = ESCAPES.rstrip("\0")
    write(f"tree/{name}.cpabe", "not encrypted")
    shown("decrypt", "-k", "ana.key", "-r", "tree", expect=2)
    shown("inspect", sealed("staff").rename(name))
