"""encrypt --records and decrypt --records."""

import base64
import json
import os
import random
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    MASTER,
    PROGRAM,
    PUBLIC,
    cpabe,
    decrypt,
    environment,
    inspect,
    keygen,
    reheaded,
    sealed,
    write,
)
from machines import SANITIZED, SCHEMES, native_backends

MIB = 1 << 20


def lines(records):
    """Bytes stand for a line as it is."""
    each = (one if isinstance(one, bytes) else json.dumps(one).encode() for one in records)
    return b"".join(line + b"\n" for line in each)


def run(command, records, *arguments, **options):
    result = cpabe(command, "--records", *arguments, stdin=lines(records), **options)
    return [json.loads(line) for line in result.stdout.decode().splitlines()]


def encrypted(records, *arguments, public=PUBLIC, **options):
    return run("encrypt", records, "-P", public, *arguments, **options)


def decrypted(records, *arguments, key="ana.key", **options):
    return run("decrypt", records, "-k", key, *arguments, **options)


def b64(data):
    return base64.b64encode(data).decode()


def as_file(answer):
    return write("record.cpabe", base64.b64decode(answer["ciphertext"]))


def codes(answers):
    return [answer.get("code", 0) for answer in answers]


class Conversation:
    """Sends a line, and waits for its answer with the input still open."""

    def __init__(self, *arguments, **variables):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [PROGRAM, *arguments, "--records"]
        self.process = subprocess.Popen(command, env=environment(**variables), bufsize=0, **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.messages = self.process.communicate(timeout=60)[1].decode()

    def answer(self):
        assert select.select([self.process.stdout], [], [], 60)[0], "there is no answer"
        return json.loads(self.process.stdout.readline())

    def ask(self, record):
        self.process.stdin.write(lines([record]))
        return self.answer()


def test_contents_and_ids_come_back():
    texts = ["", "plain", '"\\/\b\f\n\r\t\0\x1b\x7f\x85', "é\u2028€😀", "x" * 70_000]
    records = [{"id": index, "text": text} for index, text in enumerate(texts)]
    records += [{"id": ["a", {"b": "}],"}], "base64": b64(b"\xff\0")}, {"id": None, "text": "x"}]
    answers = encrypted(records, "-p", "staff")
    assert all(set(answer) == {"id", "ciphertext"} for answer in answers)
    assert decrypted(answers) == records
    unescaped = json.dumps({"text": "é€😀"}, ensure_ascii=False).encode()
    assert decrypted(encrypted([unescaped, {"base64": b64(b"utf-8")}], "-p", "staff")) == [
        {"id": None, "text": "é€😀"},
        {"id": None, "text": "utf-8"},
    ]


def test_an_id_is_copied_digit_for_digit():
    number = b"123456789012345678901234567890.10"
    line = b'{"id":' + number + b',"text":""}'
    result = cpabe("encrypt", "--records", "-P", PUBLIC, "-p", "staff", stdin=line)
    assert result.stdout.startswith(b'{"id":' + number + b",")


def test_a_record_is_an_ordinary_file_and_a_file_is_a_record():
    (answer,) = encrypted([{"text": "minutes" * 99}], "-p", "staff", "--compress")
    assert inspect(as_file(answer))["compression"] == "zstd"
    assert decrypt("-c", "record.cpabe").stdout == b"minutes" * 99
    files = [sealed("staff", *form).read_bytes() for form in ([], ["--armor"])]
    answers = decrypted([{"ciphertext": b64(file)} for file in files])
    assert answers == [{"id": None, "text": "secret"}] * 2


def test_a_named_file_with_a_bom_crlf_and_blank_lines():
    write("in.jsonl", b'\xef\xbb\xbf{"id":1,"text":"a"}\r\n\r\n \n{"id":2}\r\n{"id":3,"text":"b"}')
    answers = encrypted([], "-p", "staff", "in.jsonl", expect=2, says="line 4: ")
    assert [(one["id"], one.get("line")) for one in answers] == [(1, None), (2, 4), (3, None)]
    assert encrypted([], "-p", "staff") == []


def test_a_policy_can_only_narrow():
    keygen("bo", "guest")
    policies = ["guest or level >= 3", "guest", "a) or (guest", "guest # ", "", None]
    records = [{"text": "x", "policy": policy} for policy in policies]
    answers = encrypted(records, "-p", "staff # only", expect=2)
    assert codes(answers) == [0, 0, 2, 0, 2, 0]
    made = [answer for answer in answers if "ciphertext" in answer]
    assert inspect(as_file(made[0]))["stanzas"][0]["policy"] == "staff and (guest or level >= 3)"
    assert codes(decrypted(made, expect=3)) == [0, 3, 3, 0]
    assert codes(decrypted(made, key="bo.key", expect=3)) == [3, 3, 3, 3]
    assert codes(encrypted([{"text": "x"}, records[1]], expect=2, says="no policy")) == [2, 0]


def test_each_authority_keeps_its_own_bound():
    cpabe("setup", "other")
    bounds = ["-P", "other/public.json", "-p", "staff", "-p", "partner"]
    (answer,) = encrypted([{"text": "x", "policy": "audit"}], *bounds)
    policies = [stanza["policy"] for stanza in inspect(as_file(answer))["stanzas"]]
    assert policies == ["staff and audit", "partner and audit"]


BAD_LINES = [
    b"TOPSECRET",
    b'["TOPSECRET"]',
    b"{}",
    b'{"text":"TOPSECRET"',
    b'{"text":"TOPSECRET",}',
    b'{"text":"TOPSECRET"} x',
    b'{"text":"TOPSECRET" "b"}',
    b'{"text":"TOPSECRET\\"}',
    b'{"text":"TOPSECRET\t"}',
    b'{"text":"TOPSECRET\xff"}',
    b'{"text":"TOPSECRET\\x"}',
    b'{"text":"TOPSECRET\\u12"}',
    b'{"text":"TOPSECRET\\ud800"}',
    b'{"text":"TOPSECRET\\ud800\\u0041"}',
    b'{"text":"TOPSECRET\\udc00"}',
    b'{"text":"TOPSECRET","text":"b"}',
    b'{"text":"TOPSECRET","base64":""}',
    b'{"text":"TOPSECRET","polcy":"audit"}',
    b'{"text":"TOPSECRET","policy":["audit"]}',
    b'{"text":"TOPSECRET","policy":"staff\\u0000 and audit"}',
    b'{"text":"TOPSECRET","id":01}',
    b'{"text":"TOPSECRET","id":}',
    b'{"text":"TOPSECRET","id":"' + b"i" * 70_000 + b'"}',
    b'{"text":7}',
    b'{"base64":"TOPSECRET"}',
    b'{"text":' + b"[" * 100_000,
    '{"text":"TOPSECRET"}'.encode("utf-16"),
]


def test_a_bad_line_fails_alone_and_is_not_quoted():
    mixed = [line for bad in BAD_LINES for line in (bad, {"text": "good"})]
    result = cpabe("encrypt", "--records", "-P", PUBLIC, "-p", "x", stdin=lines(mixed), expect=2)
    assert b"TOPSECRET" not in result.stdout + result.stderr
    assert codes(map(json.loads, result.stdout.splitlines())) == [2, 0] * len(BAD_LINES)


def test_a_record_without_its_contents_gets_a_hint():
    for record in ({"id": 1}, {"text": "x", "base64": "eA=="}):
        encrypted([record], "-p", "x", expect=2, says="hint: give exactly one")
    decrypted([{"id": 1, "error": "x"}], expect=2, says="without those that failed")


def test_the_exit_code_is_that_of_the_first_failure():
    good, denied = encrypted([{"text": "x", "policy": policy} for policy in ("staff", "audit")])
    whole = base64.b64decode(good["ciphertext"])
    cut, foreign = {"ciphertext": b64(whole[:-1])}, {"ciphertext": b64(b"no file of ours" * 9)}
    records = [good, denied, cut, {"ciphertext": "?"}, foreign, {"id": 9, "error": "x"}, good]
    answers = decrypted(records, expect=3)
    assert codes(answers) == [0, 3, 4, 4, 2, 2, 0]
    assert set(answers[2]) == {"id", "error", "code", "reason", "line"} and answers[5]["id"] == 9
    assert codes(decrypted(records[2:], expect=4))[0] == 4


def test_a_record_past_a_limit_fails_alone():
    sizes = [8 * MIB, 8 * MIB + 1, 32 * MIB, 1]
    records = [{"id": index, "text": "x" * size} for index, size in enumerate(sizes)]
    answers = encrypted(records, "-p", "staff", expect=2, says="limit of 32")
    assert [(one["id"], one.get("code")) for one in answers] == list(enumerate([None, 2, 2, None]))
    bomb = {"ciphertext": b64(sealed("staff", "--compress", data=bytes(9 * MIB)).read_bytes())}
    answers = decrypted([answers[0], bomb, answers[3]], expect=2, says="limit of 8")
    assert codes(answers) == [0, 2, 0] and answers[0] == records[0]


@pytest.mark.skipif(SANITIZED, reason="a sanitizer holds on to memory that is freed")
def test_memory_stays_bounded():
    def peak_of(command, arguments, pieces):
        with Conversation(command, *arguments, "-j1") as talk:
            feeder = subprocess.Popen(["sh", "-c", pieces], stdout=talk.process.stdin)
            for line in open(talk.process.stdout.fileno(), "rb", closefd=False):  # noqa: SIM115
                if line.startswith(b'{"id":"end"'):
                    break
            feeder.wait()
            status = Path(f"/proc/{talk.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024

    end = """echo; echo '{"id":"end"}'"""
    assert peak_of("encrypt", ["-P", PUBLIC], f"head -c 400M /dev/zero; {end}") < 100 * MIB
    bomb = sealed("staff", "--compress", data=b"x" * 7 * MIB).read_bytes()
    write("bombs", lines([{"ciphertext": b64(bomb)}] * 24))
    assert peak_of("decrypt", ["-k", "ana.key"], f"cat bombs; {end}") < 100 * MIB


@pytest.mark.parametrize("threads", ["-j1", "-j4"])
def test_each_line_is_answered_before_more_is_awaited(threads):
    with (
        Conversation("encrypt", "-P", PUBLIC, "-p", "staff", threads) as writer,
        Conversation("decrypt", "-k", "ana.key", threads) as reader,
    ):
        for index in range(3):
            record = {"id": index, "text": "hello"}
            assert reader.ask(writer.ask(record)) == record
        # Several lines, and half of another.
        writer.process.stdin.write(lines([{"id": "whole", "text": ""}] * 9) + b'{"id":"half",')
        assert [writer.answer()["id"] for _ in range(9)] == ["whole"] * 9
        assert writer.ask(b'"text":""}')["id"] == "half"
    assert (writer.process.returncode, reader.process.returncode) == (0, 0)


def test_it_ends_when_its_reader_has_gone():
    talk = Conversation("encrypt", "-P", PUBLIC, "-p", "staff")
    talk.process.stdout.close()
    talk.process.stdin.write(lines([{"text": "x"}] * 20))
    assert talk.process.wait(60) == 1


def test_the_public_key_is_followed():
    def outcome():
        answer = talk.ask({"text": "x"})
        return answer["code"] if "code" in answer else codes(decrypted([answer], expect=None))[0]

    shutil.copy(PUBLIC, "old.json")
    cpabe("setup", "other")
    with Conversation("encrypt", "-P", PUBLIC, "-p", "staff") as talk:
        assert outcome() == 0
        cpabe("revoke", "-a", "acme", "ana")
        assert outcome() == 3
        os.remove(PUBLIC)
        assert outcome() == 1
        shutil.copy("other/public.json", PUBLIC)
        assert outcome() == 4
        write(PUBLIC, Path("old.json").read_text()[:200])
        assert outcome() == 4
        shutil.copy("old.json", PUBLIC)
        assert outcome() == 3
    assert "another authority" in talk.messages and "they count too" in talk.messages


def test_a_revocation_that_this_user_sees_holds_for_the_next_record():
    shutil.copy(PUBLIC, "old.json")
    cpabe("revoke", "-a", "acme", keygen("bo", "staff").removesuffix(".key"))
    with Conversation("encrypt", "-P", "old.json", "-p", "staff") as talk:
        before = talk.ask({"text": "x"})
        cpabe("revoke", "-a", "acme", "ana")
        after = talk.ask({"text": "x"})
    assert codes(decrypted([before, after], expect=None)) == [0, 3]
    assert codes(decrypted([before], key="bo.key", expect=None)) == [3]


def test_a_doubt_fails_only_its_record():
    records = [{"text": "x", "policy": policy} for policy in ("staff", "a #b or c", "staff")]
    assert codes(encrypted(records, expect=2, says="line 2")) == [0, 2, 0]


@pytest.mark.parametrize("extra", ["-o out", "--rm in", "in in", "--armor", "--rules in", "-r ."])
def test_options_for_files_are_refused(extra):
    write("in", "")
    assert encrypted([{"text": "x"}], "-p", "staff", *extra.split(), expect=2) == []
    assert os.path.exists("in") and not os.path.exists("out")


def test_what_concerns_all_records_fails_at_once():
    assert encrypted([{"text": "x"}], "-p", "a and", expect=2) == []
    assert encrypted([{"text": "x"}], "-p", "a", "--fingerprint", "0" * 64, expect=4) == []
    assert encrypted([{"text": "x"}], "-p", "a", public="-", expect=2, says="standard input") == []
    assert decrypted([], "--salvage", expect=2) == []


POLICIES = ["a", "a and b and c", "x or b", "2 of (a, x, c)", "a and (a or x)", "n > 2", "a and x"]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_batch_gives_what_single_files_do(scheme):
    cpabe("setup", "other", "--scheme", scheme)
    key = keygen("bo", "a", "b", "c", "n = 5", authority="other")
    policies = ["a", "x or b", "x"] if scheme == "bb1" else POLICIES
    records = [{"id": i, "text": str(i), "policy": policies[i % len(policies)]} for i in range(60)]
    answers = encrypted(records, public="other/public.json")
    assert len({answer["ciphertext"] for answer in answers}) == len(records)
    expected = [None if one["policy"] == policies[-1] else one["text"] for one in records]
    assert [one.get("text") for one in decrypted(answers, key=key, expect=3)] == expected
    assert codes(decrypted(answers, key="other/master.json")) == [0] * len(records)
    for answer in answers:
        write(f"files/{answer['id']}.cpabe", base64.b64decode(answer["ciphertext"]))
    decrypt("-r", "files", key=key, expect=3)
    files = [Path(f"files/{index}") for index in range(len(records))]
    assert [path.read_text() if path.exists() else None for path in files] == expected


@pytest.mark.parametrize("backend", [machine.backend for machine in native_backends()])
def test_a_forged_record_has_no_effect_on_its_neighbours(backend):
    policy, env = "staff and ((dept = legal) or x)", {"CPABE_BACKEND": backend}
    answers = encrypted([{"text": str(i)} for i in range(50)], "-p", policy, env=env)
    points = [(0, 96), (96, 48), (144, 48), (192, 48), (240, 96), (336, 96), (432, 96)]
    dice, forged = random.Random(1), {}

    # A wrong x is off the curve half of the time, and otherwise outside the subgroup.
    def spoil(body, kind):
        at, size = points[kind % len(points)]
        x = bytes([0x80]) + dice.randbytes(47) + b"\0" * (size > 48) + dice.randbytes(47)
        point = [x[:size], bytes([0xC0]).ljust(size, b"\0"), b"\xff" * size][kind % 3]
        return body[: 8 + at] + point + body[8 + at + size :]

    for kind, index in enumerate(dice.sample(range(50), 21)):
        file = reheaded(as_file(answers[index]), body=lambda body, kind=kind: spoil(body, kind))
        forged[index] = {"ciphertext": b64(file.read_bytes())}
    results = decrypted([forged.get(i, one) for i, one in enumerate(answers)], expect=4, env=env)
    assert [one.get("text") for one in results] == [
        None if i in forged else str(i) for i in range(50)
    ]
    assert len({(results[i]["code"], results[i]["error"]) for i in forged}) == 1


def test_order_is_kept_across_threads_and_keys():
    keygen("bo", "guest")
    records = [{"id": i, "text": str(i), "policy": ["staff", "guest"][i % 2]} for i in range(700)]
    answers = encrypted(records, "-j4")
    expected = [{"id": i, "text": str(i)} for i in range(700)]
    assert decrypted(answers, "-k", "bo.key", "-j4") == expected
    assert decrypted(answers[:20], key=MASTER) == expected[:20]


def test_signed_records_and_a_signer_who_is_revoked_meanwhile():
    cpabe("keygen", "-a", "acme", "--signing", "-n", "bo", "-o", "bo.sign", "payroll")
    signed = encrypted(
        [{"text": "x"}, {"text": "x" * 40}], "-p", "staff", "--sign=bo.sign", "--pad"
    )
    assert len(signed[0]["ciphertext"]) == len(signed[1]["ciphertext"])
    (unsigned,) = encrypted([{"text": "x"}], "-p", "staff")
    assert [one["signer"]["verified"] for one in decrypted(signed)] == [False, False]
    demand = ["-P", PUBLIC, "--signed-by", "payroll"]
    answers = decrypted([unsigned, *signed], *demand, expect=4)
    assert codes(answers) == [4, 0, 0] and "text" not in answers[0]
    assert (answers[1]["signer"]["name"], answers[1]["signer"]["verified"]) == ("bo", True)
    with Conversation("decrypt", "-k", "ana.key", *demand) as talk:
        assert talk.ask(signed[0])["text"] == "x"
        cpabe("revoke", "-a", "acme", "bo")
        assert "revoked" in talk.ask(signed[0])["error"]


@pytest.mark.parametrize(
    ("bound", "own", "ways"),
    [
        ("h::a", "u::b", ["h::a and u::b"]),
        ("h::a or u::b", "h::c", ["h::(c and a)", "h::c and u::b"]),
        ("h::a", "c", ["h::(a and c)", "h::a and u::c"]),
        ("h::a or u::a", "c", ["h::(a and c)", "u::(a and c)", "h::a and u::c", "h::c and u::a"]),
    ],
)
def test_a_policy_across_authorities_can_only_narrow(bound, own, ways):
    def policies_in(path):
        each = (stanza["policy"] for stanza in inspect(path)["stanzas"])
        return sorted(sorted(re.findall(r"\w::\(.*?\)|\w::\w", policy)) for policy in each)

    for label in "hu":
        cpabe("setup", label, "--scheme", "joint", "--label", label)
    keys = ["-P", "h/public.json", "-P", "u/public.json"]
    (answer,) = run("encrypt", [{"text": "x", "policy": own}], *keys, "-p", bound)
    cpabe("encrypt", *keys, "-p", " or ".join(f"({way})" for way in ways), "-o", "expected")
    assert policies_in(as_file(answer)) == policies_in("expected") != [[]] * len(ways)


def test_an_authority_that_the_policy_cannot_name_is_refused():
    for label in "hu":
        cpabe("setup", label, "--scheme", "joint", "--label", label)
    both = {"public": "h/public.json", "expect": 2}
    encrypted([{"text": "x"}], "-P", PUBLIC, "-p", "h::a", says="does not name this", **both)
    (answer,) = encrypted([{"text": "x", "policy": "h::a"}], "-P", PUBLIC, **both)
    assert "does not name this" in answer["error"]
    record = {"text": "x", "policy": "h::a"}
    encrypted([record], "--strict", "-P", "u/public.json", public="h/public.json")


def test_it_is_refused_if_either_authority_suffices_unasked():
    for label in "hu":
        cpabe("setup", label, "--scheme", "joint", "--label", label)
    both = {"public": "h/public.json", "expect": 2}
    arguments = ["-P", "u/public.json"]
    encrypted([{"text": "x"}], *arguments, "-p", "a", says="alone would open the file", **both)
    records = [{"text": "x", "policy": policy} for policy in ["a", "h::a or u::a"]]
    slip, meant = encrypted(records, *arguments, **both)
    assert "alone would open the file" in slip["error"] and "error" not in meant


def test_a_retirement_is_followed():
    cpabe("setup", "short", "--lifetime", "2")
    keygen("bo", "staff", authority="short")
    cpabe("revoke", "-a", "short", "bo")

    def revoked(talk):
        return inspect(as_file(talk.ask({"text": "x"})))["stanzas"][0]["revoked"]

    with Conversation("encrypt", "-P", "short/public.json", "-p", "staff") as talk:
        assert revoked(talk) == [["1", "1"]]
        cpabe("publish", "-a", "short", faults={"days": 4})
        assert revoked(talk) == []
