"""--data-keys, a record's context, its reason, and rewrap --records."""

import base64
import errno
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from cli.harness import (
    MASTER,
    PUBLIC,
    cpabe,
    day,
    decrypt,
    encrypt,
    flipped,
    inspect,
    keygen,
    objects,
    sealed,
    snapshot,
    write,
)
from cli.test_records import Conversation, b64, codes, decrypted, encrypted, lines, run
from machines import SCHEMES

KEYS = ["--data-keys", "keys"]
STAFF = ["-p", "staff", *KEYS]
X = {"text": "x"}


def raw(answer):
    return base64.b64decode(answer["ciphertext"])


def record_of(data, **fields):
    return {"ciphertext": b64(data), **fields}


def key_file(answer):
    return Path("keys", raw(answer)[1:17].hex() + ".cpabe")


def outcome(answer):
    return answer.get("reason") or answer["text"]


def outcomes(records, *arguments, **options):
    return list(map(outcome, decrypted(records, *KEYS, *arguments, expect=None, **options)))


def rewrap_keys(*options, **more):
    return cpabe("rewrap", "-k", MASTER, "-P", PUBLIC, "-r", "keys", *options, **more)


@pytest.mark.parametrize("scheme", [*SCHEMES, "joint"])
def test_records_share_a_data_key_for_each_policy(scheme):
    is_joint = scheme == "joint"
    cpabe("setup", "other", "--scheme", scheme, *["--label", "o"] * is_joint)
    key = keygen("bo", "a", "b", *["--person", "bo"] * is_joint, authority="other")
    records = [{"id": i, "text": "x" * i, "policy": "abc"[i % 3]} for i in range(700)]
    answers = encrypted(records, *KEYS, "-j4", public="other/public.json")
    assert [len(raw(answer)) for answer in answers] == [45 + i for i in range(700)]
    assert set(map(key_file, answers)) == set(Path("keys").iterdir()) and len(snapshot("keys")) == 3
    expected = ["lacks-attribute" if i % 3 == 2 else "x" * i for i in range(700)]
    assert outcomes(answers, "-j4", key=key) == expected
    facts = inspect(key_file(answers[0]))
    assert (facts["holds"], facts["format"], facts["context"]) == ("data-key", 3, False)


def test_both_kinds_of_record_are_read_and_base64_is_never_text():
    mixed = [*encrypted([X], *STAFF), *encrypted([X], "-p", "staff")] * 9
    assert decrypted(mixed, *KEYS, "--base64") == [{"id": None, "base64": "eA=="}] * 18
    assert codes(decrypted(mixed[:2], expect=2, says="--data-keys")) == [2, 0]
    decrypt(stdin=raw(mixed[0]), expect=2, says="--records --data-keys")


@pytest.mark.parametrize("store", [KEYS, []])
def test_a_record_cannot_be_moved_to_another_context(store):
    contexts = ["row 7", "", None]
    answers = encrypted([X | {"context": one} for one in contexts], "-p", "staff", *store)
    for made_with, answer in zip(contexts, answers, strict=True):
        tries = [answer | {"context": one} for one in [*contexts, "row 8"]]
        expected = [0 if one["context"] == made_with else 4 for one in tries]
        assert codes(decrypted(tries, *store, expect=4)) == expected
    assert outcomes(answers[:2], "--context", "row 7") == ["x", "context"]
    chosen = [answers[0] | {"context": "row 7"}]
    assert outcomes(chosen, "--context", "row 8") == ["invalid"]
    assert outcomes(
        encrypted([X], "-p", "staff", "--context", "row 7", *store), "--context=row 7"
    ) == ["x"]


def test_a_record_cannot_be_moved_to_another_data_key_and_fails_alone():
    (one,), (other,) = encrypted([X], *STAFF), encrypted([X], *STAFF)
    data = raw(one)
    spoilt = [raw(other)[:17] + data[17:], data + b"\0", *(data[:size] for size in range(1, 46))]
    spoilt += [flipped(data, at) for at in range(17, 46)]
    mixed = [record for bad in spoilt for record in (record_of(bad), one)]
    assert outcomes(mixed) == ["damaged", "x"] * len(spoilt)
    assert outcomes([record_of(flipped(data, at)) for at in (0, 1)]) == ["invalid", "no-data-key"]


def test_a_planted_data_key_is_refused_by_a_reader_and_never_used_by_a_writer():
    keygen("pen", "--signing", "staff")
    (genuine,), (planted,) = encrypted([X], *STAFF, "--sign=pen.key"), encrypted([X], *STAFF)
    demand = ["-P", PUBLIC, "--signer", "pen"]
    assert outcomes([genuine, planted]) == ["x", "x"]
    assert outcomes([genuine, planted], *demand) == ["x", "signer"]

    renamed = record_of(raw(genuine)[:17] + raw(planted)[17:])
    shutil.copy(key_file(planted), key_file(genuine))
    decrypted([renamed], *KEYS, expect=4, says="another data key")
    for contents in [sealed("staff", data=bytes(32)).read_bytes(), b"", Path(PUBLIC).read_bytes()]:
        write(key_file(genuine), contents)
        assert outcomes([genuine, planted]) == ["damaged", "x"]
    key_file(genuine).unlink()
    os.mkfifo(key_file(genuine))
    assert outcomes([genuine, planted])[1] == "x"

    key_file(genuine).unlink()
    before = snapshot("keys")
    (later,) = encrypted([X], *STAFF)
    assert str(key_file(later)) not in before and before.items() < snapshot("keys").items()


def test_a_data_key_is_never_written_out_or_replaced():
    (answer,) = encrypted([X], *STAFF, "--pad")
    file, before = key_file(answer), snapshot()
    for options in [["-c"], ["--rm"], ["-c", "--salvage"], ["-c", "--length", "8"]]:
        assert decrypt(*options, file, expect=2, says="never written out").stdout == b""
    cpabe("exec", "-k", "ana.key", file, "--", "true", expect=2, says="never written out")
    edit = "edit", "-k", "ana.key", "-P", PUBLIC, file
    cpabe(*edit, env={"VISUAL": "cat"}, expect=1, says="is a data key, and is never overwritten")
    assert outcomes([record_of(file.read_bytes())]) == ["invalid"]
    rewrap_keys("--rekey", expect=2, says="leave out --rekey")
    assert snapshot() == before
    decrypt("--test", file)


@pytest.mark.parametrize("holds", ["a data key", "a part of a vault"])
def test_force_does_not_overwrite_what_holds_the_keys_of_other_files(holds):
    (answer,), (other,) = encrypted([X], *STAFF), encrypted([X], *STAFF)
    file, ordinary = key_file(answer), sealed("staff")
    if holds != "a data key":
        write("study/notes", "x")
        cpabe("vault", "put", "-P", PUBLIC, "-p", "staff", "study", "shared")
        parts = [one for one in Path("shared").rglob("*") if one.is_file()]
        (part,) = [one for one in parts if b'"holds":"vault-part"' in one.read_bytes()]
        file = Path(shutil.copy(part, "part.cpabe"))
    write(plain := file.with_suffix(""), "x")
    before, refusal = file.read_bytes(), {"expect": 1, "says": f"is {holds}, and is never over"}
    for source in [ordinary, key_file(other)]:
        cpabe("rewrap", "-k", "ana.key", "-P", PUBLIC, "-f", "-o", file, source, **refusal)
    for options in [[], ["-f"], ["-u"], ["-f", "--allow-wider", "--allow-drop", "--rm"]]:
        encrypt("staff", *options, plain, **refusal)
    encrypt("staff", "-f", "-o", file, stdin=before, **refusal)
    decrypt("-f", "-o", file, ordinary, **refusal)
    cpabe("keygen", "-a", "acme", "-n", "bo", "-f", "-o", file, "staff", **refusal)
    assert file.read_bytes() == before


def test_a_data_key_gives_way_to_its_own_copy_or_rewrap_and_is_never_removed():
    bo, (answer,), (other,) = keygen("bo", "staff"), encrypted([X], *STAFF), encrypted([X], *STAFF)
    file, mirror = key_file(answer), ["staff", "-r", "keys", "--output-dir", "mirror"]
    encrypt(*mirror)
    encrypt(*mirror, "-u")
    (copy,) = Path("mirror").rglob(file.name)
    cpabe("revoke", "-a", "acme", "bo")
    cpabe("rewrap", "-k", "ana.key", "-P", PUBLIC, "-f", "-o", file, copy)
    assert (outcomes([answer]), outcomes([answer], key=bo)) == (["x"], ["revoked"])
    rewrap_keys()
    encrypt(*mirror, "-u", "-f")
    assert copy.read_bytes() == file.read_bytes()
    encrypt(*mirror, "-f", "--rm", expect=1, says="not removed, because it is a data key")
    assert outcomes([answer, other]) == ["x", "x"]
    shutil.copy(key_file(other), file)
    encrypt(*mirror, "-f", expect=1, says="is a data key, and is never overwritten")


def test_a_writer_leaves_a_data_key_that_has_been_deleted():
    with Conversation("encrypt", "-P", PUBLIC, *STAFF) as talk:
        first, other = talk.ask(X), talk.ask(X | {"policy": "level > 1"})
        key_file(first).unlink()
        second = talk.ask(X)
        assert outcomes([first, second]) == ["no-data-key", "x"]
        assert key_file(talk.ask(X | {"policy": "level > 1"})) == key_file(other)
        shutil.rmtree("keys")
        assert talk.ask(X)["code"] == 1
        os.mkdir("keys")
        assert outcomes([talk.ask(X)]) == ["x"]


def test_a_writer_leaves_a_data_key_that_has_been_rewrapped():
    with Conversation("encrypt", "-P", PUBLIC, *STAFF) as talk:
        old = talk.ask(X)
        cpabe(
            "rewrap",
            "-k",
            MASTER,
            "-P",
            PUBLIC,
            "-p",
            "staff or guest",
            "--allow-wider",
            "-r",
            "keys",
        )
        new = talk.ask(X)
    policies = [inspect(key_file(one))["stanzas"][0]["policy"] for one in (old, new)]
    assert policies == ["staff or guest", "staff"]


def test_the_hint_for_a_dropped_context_says_how_to_keep_it():
    sealed("staff", "--context", "row 7")
    replace = "staff", "-f", "-o", "file.cpabe"
    assert "--context" in encrypt(*replace, stdin=b"x", expect=1, says="drop its context").message
    encrypt(*replace, "--context", "row 7", stdin=b"x")


def test_a_rule_that_pads_leaves_a_data_key_as_its_records_need_it():
    (answer,) = encrypted([X], *STAFF)
    rule = '[[rule]]\npath = "*"\npolicy = "staff and level > 1"\npad = true\n'
    write(".cpabe.toml", f'public_key = "{PUBLIC}"\n{rule}')
    cpabe("rewrap", "-k", "ana.key", "-r", "keys", says="rewrapped 1 file")
    assert outcomes([answer]) == ["x"]


def test_a_revoked_key_does_not_open_the_next_record_nor_old_ones_once_rewrapped():
    bo = keygen("bo", "staff")
    with Conversation("encrypt", "-P", PUBLIC, *STAFF) as talk:
        first, second = talk.ask(X), talk.ask(X)
        cpabe("revoke", "-a", "acme", "bo")
        third = talk.ask(X)
    assert key_file(first) == key_file(second) != key_file(third)
    assert outcomes([first, third], key=bo) == ["x", "revoked"]
    rewrap_keys(says="rewrapped 1 file; 1 up to date")
    assert outcomes([first, third], key=bo) == ["revoked", "revoked"]
    assert outcomes([first, third]) == ["x", "x"]


def test_a_revocation_that_only_this_users_memory_knows_starts_a_new_data_key():
    shutil.copy(PUBLIC, "old.json")
    with Conversation("encrypt", "-P", "old.json", *STAFF) as talk:
        before = talk.ask(X)
        cpabe("revoke", "-a", "acme", "ana")
        assert outcomes([before, talk.ask(X)]) == ["x", "revoked"]
        os.remove("old.json")
        assert talk.ask(X)["code"] == 1


def test_a_data_key_is_used_for_so_many_seconds():
    with Conversation("encrypt", "-P", PUBLIC, *STAFF, "--data-key-seconds", "1") as talk:
        first = talk.ask(X)
        time.sleep(1.1)
        assert key_file(talk.ask(X)) != key_file(first)


def test_a_reader_waits_for_a_data_key_and_for_its_rewrapping():
    (answer,) = encrypted([X], "-p", "audit", *KEYS)
    os.rename("keys", "late")
    with Conversation("decrypt", "-k", "ana.key", *KEYS) as talk:
        missing = talk.ask(answer)
        assert (missing["code"], missing["reason"]) == (1, "no-data-key")
        assert str(key_file(answer)) in missing["error"]
        os.rename("late", "keys")
        assert [outcome(talk.ask(answer)) for _ in "12"] == ["lacks-attribute"] * 2
        rewrap_keys("-p", "audit or staff", "--allow-wider")
        assert outcome(talk.ask(answer)) == "x"
        shutil.rmtree("keys")
        assert outcome(talk.ask(answer)) == "x"


def test_a_signer_who_is_revoked_is_refused_under_a_data_key_that_is_open():
    keygen("pen", "--signing", "payroll")
    with (
        Conversation("encrypt", "-P", PUBLIC, *STAFF, "--sign=pen.key", "--pad") as writer,
        Conversation(
            "decrypt", "-k", "ana.key", *KEYS, "-P", PUBLIC, "--signed-by=payroll"
        ) as reader,
    ):
        short, longer = writer.ask(X), writer.ask({"text": "x" * 256})
        assert len(raw(short)) == len(raw(longer)) == 45 + 4 + 256 + 64
        signer = reader.ask(short)["signer"]
        assert (signer["name"], signer["verified"]) == ("pen", True)
        cpabe("revoke", "-a", "acme", "pen")
        assert outcome(reader.ask(longer)) == "signer"
        refused = writer.ask(X)
        assert refused["reason"] == "signer" and "revoked" in refused["error"]
    result = encrypt("staff", "--sign=pen.key", stdin=b"x", expect=4, says="keygen --signing")
    assert "--allow-revoked-signer" not in result.message


@pytest.mark.parametrize("named", ["ring/ana.key", "ring"])
def test_a_reader_picks_up_a_renewed_key(named):
    records = [*encrypted([X], "-p", "audit", *KEYS), *encrypted([X], "-p", "audit")]
    write("ring/ana.key", Path("ana.key").read_bytes())
    with Conversation("decrypt", "-k", named, *KEYS) as talk:
        assert [outcome(talk.ask(one)) for one in records] == ["lacks-attribute"] * 2
        renewed = Path(keygen("ana", "audit")).read_bytes()
        write("ring/ana.key", renewed[:100])
        assert outcome(talk.ask(records[0])) == "lacks-attribute"
        write("ring/ana.key", renewed)
        assert [outcome(talk.ask(one)) for one in records] == ["x", "x"]


@pytest.mark.parametrize("fault", ["fail_at", "kill_at"])
@pytest.mark.parametrize("file_system", [0, 3])
def test_no_record_is_released_before_its_data_key_is_stored(fault, file_system):
    def attempt(**faults):
        shutil.rmtree("keys", ignore_errors=True)
        records = [X | {"policy": policy} for policy in ("staff", "level > 1", "staff")]
        arguments = "encrypt", "--records", "-P", PUBLIC, *KEYS
        faults["no_tmpfile"] = file_system
        return cpabe(*arguments, stdin=lines(records), faults=faults, expect=None)

    attempt()  # so that this user's memory needs no more steps
    assert attempt(log="steps").returncode == 0
    steps = Path("steps").read_text().split()
    # The last write is that of the answers. Each data key is synced before it, and then its name.
    last_write = max(at for at, step in enumerate(steps) if step == "write")
    assert sum("sync" in step for step in steps[:last_write]) >= 4
    assert not any("sync" in step for step in steps[last_write:])
    released = []
    for step in range(1, len(steps) + 1):
        # After ENOSPC the answers could not be written either, which would hide a release.
        result = attempt(**{fault: step}, error=errno.EDQUOT)
        assert result.returncode in (0, 1, -signal.SIGKILL)
        answers = [line for line in result.stdout.split(b"\n")[:-1] if b"ciphertext" in line]
        assert outcomes(answers) == ["x"] * len(answers)
        assert len(answers) == 3 or result.returncode != 0
        assert len(answers) < 3 or "sync" not in steps[step - 1]
        released.append(len(answers))
    assert set(released) >= ({0, 1, 2} if fault == "fail_at" else {0})


def test_a_denial_has_its_reason():
    cpabe("setup", "other")
    keys = {
        "lacks-attribute": keygen("bo", "guest"),
        "revoked": keygen("cy", "staff"),
        "expired": keygen("di", "staff", "--expires", day(1)),
        "other-authority": keygen("ed", "staff", authority="other"),
    }
    cpabe("revoke", "-a", "acme", "cy")
    file = sealed("staff", faults={"days": 3})
    for reason, key in keys.items():
        assert outcomes([record_of(file.read_bytes())], key=key) == [reason]
        (answer,) = objects("decrypt", "-k", key, "--test", file, expect=3)
        assert (answer["code"], answer["reason"]) == (3, reason)
    every_key = [option for key in keys.values() for option in ("-k", key)]
    assert objects("decrypt", *every_key[2:], "--test", file, expect=3)[0]["reason"] == "expired"


def test_rewrapping_records():
    def rewrapped(records, *options, **more):
        return run("rewrap", records, "-k", "ana.key", "-P", PUBLIC, *options, **more)

    bo = keygen("bo", "staff")
    answers = encrypted([X | {"id": i, "context": str(i)} for i in range(20)], "-p", "staff")
    bound = [answer | {"context": str(i)} for i, answer in enumerate(answers)]
    assert rewrapped(bound) == [answer | {"changed": False} for answer in answers]
    cpabe("revoke", "-a", "acme", "bo")
    new = [one | {"context": str(i)} for i, one in enumerate(rewrapped(bound))]
    assert [(one["id"], one["changed"]) for one in new] == [(i, True) for i in range(20)]
    assert (outcomes(new), outcomes(new, key=bo)) == (["x"] * 20, ["revoked"] * 20)

    cut = record_of(raw(new[0])[:-1], context="0")
    (short,) = encrypted([X], *STAFF)
    mixed = [answers[0], cut, short, new[0] | {"policy": "staff or x"}, new[1]]
    results = rewrapped(mixed, expect=4, says="directory of data keys")
    assert [one.get("reason") for one in results] == [
        "context",
        "damaged",
        "invalid",
        "access-change",
        None,
    ]
    assert outcomes([rewrapped(new[:1], "-p", "staff and x")[0] | {"context": "0"}]) == [
        "lacks-attribute"
    ]


@pytest.mark.parametrize(
    "options",
    [
        "--data-keys keys",
        "--records --data-key-seconds 5",
        "--records --data-keys keys --data-key-seconds 0",
        "--records --data-keys keys --compress",
        "--records --data-keys ana.key",
        "--records --data-keys=",
    ],
)
def test_options_that_do_not_go_together(options):
    assert encrypt("staff", *options.split(), stdin=lines([X]), expect=2).stdout == b""
    assert not os.path.exists("keys")
