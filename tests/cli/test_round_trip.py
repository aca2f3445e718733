import json
import os
import random
import resource
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    CHUNK,
    MASTER,
    PROGRAM,
    PUBLIC,
    cpabe,
    decrypt,
    encrypt,
    inspect,
    keygen,
    need_curve,
    objects,
    opens,
    sealed,
    snapshot,
    write,
)
from machines import SANITIZED

HOSPITAL = 'Patient or ((Anesthesiologist or Technician) and "Cardiologist Hospital")'


def test_one_key_is_let_in_and_one_refused():
    cpabe("setup", "hospital")
    keygen("doctor", "Anesthesiologist", "Cardiologist Hospital", "Nights", authority="hospital")
    keygen("visitor", "Technician", authority="hospital")
    cpabe(
        "delegate",
        "-k",
        "doctor.key",
        "-o",
        "pager.key",
        "anesthesiologist",
        "cardiologist hospital",
    )
    record = write("record.pdf", random.randbytes(200_000))
    cpabe(
        "encrypt",
        "-P",
        "hospital/public.json",
        "-p",
        HOSPITAL,
        record,
        env={"CPABE_BACKEND": "portable"},
    )
    for key in ["doctor.key", "pager.key", "hospital/master.json"]:
        assert decrypt("-c", "record.pdf.cpabe", key=key).stdout == record.read_bytes()
    decrypt(
        "-o", "copy", "record.pdf.cpabe", key="visitor.key", expect=3, says="access denied: needs"
    )
    assert not Path("copy").exists()
    assert [(s["scheme"], s["curve"]) for s in inspect("record.pdf.cpabe")["stanzas"]] == [
        ("waters", "bls12-381")
    ]


@pytest.mark.parametrize("options", [[], ["--compress"], ["--armor"], ["--compress=19", "--armor"]])
@pytest.mark.parametrize("size", [0, 1, 47, CHUNK - 1, CHUNK, CHUNK + 1, 17 * CHUNK])
def test_pipes(size, options):
    data = random.randbytes(size)
    assert decrypt(stdin=encrypt("staff", *options, stdin=data).stdout).stdout == data


def test_an_empty_file_gives_an_empty_file_back():
    decrypt(sealed("staff", data=b""))
    assert Path("file").read_bytes() == b""


def test_compression_is_opt_in():
    data = b"compressible " * 100_000
    assert len(encrypt("staff", stdin=data).stdout) > len(data)
    assert len(encrypt("staff", "--compress", stdin=data).stdout) < 5000


def test_the_first_line_is_json():
    header = json.loads(sealed("Staff or level > 2").read_bytes().split(b"\n")[0])
    assert (header["cpabe"], header["kind"]) == (1, "ciphertext")
    assert header["stanzas"][0]["policy"] == [
        ["or", 2],
        ["flag", "staff"],
        ["number", "level", "3", str(2**64 - 1)],
    ]


def test_an_attribute_in_two_branches():
    assert opens(
        "ana.key",
        sealed("(staff and x) or (staff and level >= 0 and 2 of (staff, y, again(staff)))"),
    )


@pytest.mark.parametrize("size", [15, 1000])
def test_a_long_and(size):
    names = [f"a_{i}" for i in range(size)]
    path = sealed(" and ".join(names))
    assert decrypt("-c", path, key=keygen("all", *names)).stdout == b"secret"
    decrypt(path, key=keygen("most", *names[:-1]), expect=3, says=f"needs a_{size - 1}")


def test_the_deepest_policy_and_the_longest_attribute():
    longest = "x" * 1024
    assert opens(
        keygen("long", longest, "b"), sealed("1 of (a or b and " * 256 + longest + ")" * 256)
    )


@pytest.mark.skipif(SANITIZED, reason="it is about the limit on memory")
def test_a_pipe_past_4_gib_in_constant_memory():
    size = 2**32 + 12_345
    script = (
        f"set -o pipefail; head -c {size} /dev/zero"
        f' | "$0" encrypt -P {PUBLIC} -p staff -j 2 | "$0" decrypt -k ana.key -j 2 | wc -c'
    )

    def little_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (32 << 20, 32 << 20))

    assert (
        int(subprocess.check_output(["bash", "-c", script, PROGRAM], preexec_fn=little_memory))
        == size
    )


def test_environment_variables():
    env = {"CPABE_AUTHORITY": "acme", "CPABE_PUBLIC_KEY": PUBLIC, "CPABE_KEY": "bo.key"}
    write("bo.key", cpabe("keygen", "x", env=env).stdout)
    ciphertext = cpabe("encrypt", "-p", "x", stdin=b"hello", env=env).stdout
    assert cpabe("decrypt", stdin=ciphertext, env=env).stdout == b"hello"
    decrypt(stdin=ciphertext, env=env, expect=3)


def test_several_keys_are_tried_but_never_pooled():
    keygen("bo", "audit")
    assert decrypt("-k", "bo.key", "-c", sealed("audit")).stdout == b"secret"
    result = decrypt("-k", "bo.key", sealed("audit and staff"), expect=3)
    assert "ana.key: needs audit; bo.key: needs staff" in result.message


def test_several_authorities():
    need_curve("bn254")
    cpabe("setup", "other", "--curve", "bn254", "--case-sensitive")
    keygen("zed", "Staff", authority="other")
    both = ["-P", "other/public.json"]
    assert all(opens(key, sealed("Staff", *both)) for key in ["ana.key", "zed.key"])
    assert [opens(key, sealed("staff", *both)) for key in ["ana.key", "zed.key"]] == [True, False]
    assert [
        opens(key, sealed("nobody", *both, "-p", "Staff")) for key in ["ana.key", "zed.key"]
    ] == [False, True]
    encrypt("a", "-p", "b", expect=2, says="2 policies for 1 public key")


def test_another_authoritys_key_gets_both_fingerprints():
    cpabe("setup", "other")
    for key in [keygen("zed", "staff", authority="other"), "other/master.json"]:
        message = decrypt(sealed("staff"), key=key, expect=3).message
        assert inspect(PUBLIC)["fingerprint"] in message
        assert inspect("other/public.json")["fingerprint"] in message


def test_keys_from_pipes():
    reading, writing = os.pipe()
    os.write(writing, Path(MASTER).read_bytes())
    os.close(writing)
    path = sealed("nobody")
    assert (
        cpabe(
            "decrypt", "--master-key", f"/dev/fd/{reading}", "-c", path, pass_fds=[reading]
        ).stdout
        == b"secret"
    )
    decrypt(key="-", stdin=Path("ana.key").read_bytes(), expect=2, says="both need standard input")


def test_backends():
    assert b"backend portable" in cpabe("--version", env={"CPABE_BACKEND": "portable"}).stdout
    encrypt("staff", env={"CPABE_BACKEND": "abacus"}, expect=1, says="cannot run here")


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([], "name a command"),
        (["encrpyt"], "did you mean 'cpabe encrypt'"),
        (["encrypt", "--armour"], "did you mean --armor"),
        (["encrypt", "-p"], "needs a value"),
        (["encrypt", "-p", "a"], "no public key"),
        (["encrypt", "-P", PUBLIC], "no policy"),
        (["encrypt", "-P", PUBLIC, "-p", "a", "--force=false"], "takes no value"),
        (["encrypt", "-P", PUBLIC, "-p", "a", "--compress=0"], "from 1 to 19"),
        (["encrypt", "-P", PUBLIC, "-p", "a", "-o", "x", "-o", "y"], "more than once"),
        (["encrypt", "-P", PUBLIC, "-p", "a", "-c", "x", "y"], "cannot share"),
        (["encrypt", "-P", PUBLIC, "-p", "a", "acme"], "is a directory"),
        (["decrypt", "-k", "ana.key", "--offset=-1"], "cannot be '-1'"),
        (["decrypt", "-k", "ana.key", "--offset=", "5"], "cannot be ''"),
        (["decrypt", "-k", "ana.key", "--mode", "999"], "octal"),
        (["keygen", "-a", "acme"], "at least one attribute"),
        (["keygen", "-a", "acme", "level >= 3"], "may not hold '>'"),
        (["keygen", "-a", "acme", "level", "=", "3"], "may not be empty"),
        (["setup", "x", "--curve", "p256"], "bls12-381"),
        (["speed", "pairng"], "did you mean 'pairing'"),
    ],
)
def test_bad_usage(arguments, says):
    before = snapshot()
    result = cpabe(*arguments, expect=2, says=says)
    assert result.stdout == b""
    assert result.message.splitlines()[-1].startswith("hint: ")
    assert snapshot() == before


def test_text_that_looks_like_a_number_is_not_compared():
    assert not opens(keygen("bo", "level = '-1'"), sealed("level >= 0"))
    decrypt("file.cpabe", key="bo.key", expect=3, says="text where a number is wanted")


def test_speed():
    need_curve("bn254")
    rows = objects("speed", "--curve", "bn254", "--scheme", "waters-g2")
    times = {row["operation"]: row["microseconds"] for row in rows if row["curve"] == "bn254"}
    assert {"pairing", "one-more-pair-fixed", "g2-hash", "decrypt-20", "affine-miller-loop"} <= set(
        times
    )
    assert times["pairing"] > 0
    assert [row["operation"] for row in objects("speed", "pairing")] == ["pairing"]
