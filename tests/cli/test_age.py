"""age-plugin-cpabe, under real clients and on its own."""

import base64
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    MASTER,
    PROGRAM,
    PUBLIC,
    SAVED_AS,
    Terminal,
    cpabe,
    elsewhere,
    environment,
    keygen,
    mode,
    write,
)
from machines import BUILD, SCHEMES

# ./run test installs all but the first.
CLIENTS = {
    "packaged": shutil.which("age"),
    "current": BUILD / "tools" / "age",
    "rage": BUILD / "tools" / "rage",
    "sops": BUILD / "tools" / "sops",
}


def runner(name):
    client = CLIENTS[name]
    if not client or not Path(client).exists():
        pytest.skip(f"the age client '{name}' is not installed")

    def run(*arguments, stdin=b"", fails="", faults=None, **variables):
        result = subprocess.run(
            [client, *arguments],
            input=stdin,
            env=environment(faults, **variables),
            capture_output=True,
            start_new_session=True,
            timeout=60,
        )
        result.message = result.stderr.decode()
        assert (result.returncode != 0) == bool(fails) and fails in result.message, result.message
        return result

    run.client = client
    return run


@pytest.fixture(params=["packaged", "current", "rage"])
def age(request):
    return runner(request.param)


def recipient(policy, *arguments, public=PUBLIC, says=""):
    made = cpabe("age-recipient", "-P", public, "-p", policy, *arguments, says=says)
    return made.stdout.decode().strip()


def identity(key, *arguments):
    cpabe("age-identity", "-k", key, "-fo", f"{key}.txt", *arguments)
    return f"{key}.txt"


def own_key(*options, keygen="age-keygen"):
    """Returns its recipient."""
    subprocess.run([keygen, *options, "-o", "own.txt"], check=True, capture_output=True)
    return subprocess.check_output([keygen, "-y", "own.txt"], text=True).strip()


def test_the_current_age_mixes_ours_only_with_keys_that_are_not_post_quantum():
    age, keygen = runner("current"), CLIENTS["current"].with_name("age-keygen")
    ours = ["-r", recipient("staff")]
    age(*ours, "-r", own_key(keygen=keygen), stdin=b"plan", fails="post-quantum")
    Path("own.txt").unlink()
    sealed = age(*ours, "-r", own_key("-pq=false", keygen=keygen), stdin=b"plan").stdout
    for path in ["own.txt", identity("ana.key")]:
        assert age("-d", "-i", path, stdin=sealed).stdout == b"plan"


def test_a_key_that_falls_short_does_not_stop_the_other_identities(age):
    own = own_key()
    write("to.txt", recipient("dept = legal and level >= 3") + "\n")
    sealed = age("-R", "to.txt", "-r", own, "--armor", stdin=b"plan").stdout
    ana, bo = identity("ana.key"), identity(keygen("bo", "dept = legal"))
    assert mode(ana) == 0o600
    for identities in ([ana], [identity(MASTER)], [bo, ana], [bo, "own.txt"]):
        assert age("-d", *(f"-i={path}" for path in identities), stdin=sealed).stdout == b"plan"
    no_match = "No matching keys" if Path(age.client).name == "rage" else "no identity"
    assert "needs level >= 3" in age("-d", "-i", bo, stdin=sealed, fails=no_match).message
    only_own = age("-r", own, stdin=b"plan").stdout
    said = age("-d", "-i", ana, "-i", "own.txt", stdin=only_own).message
    assert [line for line in said.splitlines() if "quantum" not in line] == []  # age's own warning


def test_a_missing_key_file_does_not_stop_the_other_identities(age):
    sealed = age("-r", recipient("staff"), stdin=b"plan").stdout
    gone = identity(keygen("gone", "staff"), "--by-path")
    os.remove("gone.key")
    opened = age("-d", "-i", gone, "-i", identity(MASTER), stdin=sealed)
    assert opened.stdout == b"plan" and "gone.key" in opened.message


def test_only_a_master_keys_identity_is_never_overwritten():
    user, master = (Path(identity(key)).read_text() for key in ("ana.key", MASTER))
    write("both.txt", f"# ours\r\n{user.strip()}\r\n{master.strip()}\r\n")
    cpabe("age-identity", "-k", "ana.key", "-fo", "both.txt", expect=1, says="is a master key")
    assert Path(identity("ana.key")).read_text() == user


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme(age, scheme):
    cpabe("setup", "club", "--scheme", scheme)
    to = ["-r", recipient("al or bo", public="club/public.json"), "-r", recipient("staff")]
    sealed = age(*to, stdin=b"plan").stdout
    for key in (keygen("bo", "bo", authority="club"), "ana.key"):
        assert age("-d", "-i", identity(key), stdin=sealed).stdout == b"plan"


def test_revocation_expiry_and_staleness(age):
    before = recipient("staff")
    keys = [identity(key) for key in ("ana.key", keygen("bo", "staff", "--expires", "today"))]
    cpabe("revoke", "-a", "acme", "ana")
    cpabe("publish", "-a", "acme", "--valid-for", "5")
    after = recipient("staff")
    age("-d", "-i", keys[0], stdin=age("-r", before).stdout, fails="is revoked")
    age("-d", "-i", keys[0], stdin=age("-r", before, **elsewhere()).stdout)
    age("-d", "-i", keys[1], stdin=age("-r", after).stdout)
    later = age("-r", after, faults={"days": 2}).stdout
    age("-d", "-i", keys[0], stdin=later, fails="is revoked")
    age("-d", "-i", keys[1], stdin=later, fails="expired")
    age("-r", after, faults={"days": 6}, fails="stale")


def test_a_protected_key_asks_through_the_client(age):
    write("phrase", "open sesame")
    bo = identity(keygen("bo", "staff", "--new-passphrase-file", "phrase"))
    age("-r", recipient("staff"), "-o", "file.age", stdin=b"plan")
    for typed, code in [("wrong", 1), ("open sesame", 0)]:
        command = ["-d", "-i", bo, "-o", "file", "file.age"]
        # With no pinentry, rage asks on the terminal as age does.
        terminal = Terminal(
            *command, program=age.client, PINENTRY_PROGRAM="", PATH=str(PROGRAM.parent)
        )
        assert terminal.answer("Passphrase for key 2 (cpabe)", typed + "\n").finish() == code
    assert Path("file").read_bytes() == b"plan"
    assert age("-d", "-i", bo, "-i", identity("ana.key"), "file.age").stdout == b"plan"


def test_a_long_identity_is_read(age):
    bo = identity(keygen("bo", *(f"a{i}" for i in range(60))))
    assert os.path.getsize(bo) > 8192
    sealed = age("-r", recipient("a7"), stdin=b"plan").stdout
    assert age("-d", "-i", bo, stdin=sealed).stdout == b"plan"


def test_what_does_not_fit_a_line(age):
    names = [f"attribute{i}" for i in range(500)]
    key = keygen("bo", *names)
    cpabe("age-identity", "-k", key, expect=2, says="add --by-path")
    long = recipient(" and ".join(names), says="give it with 'age -r'")
    sealed = age("-r", long, stdin=b"plan").stdout
    assert age("-d", "-i", identity(key, "--by-path"), stdin=sealed).stdout == b"plan"
    assert age("-d", "-j", "cpabe", stdin=sealed, CPABE_KEY=os.path.abspath(key)).stdout == b"plan"
    age("-d", "-j", "cpabe", stdin=sealed, CPABE_KEY=key, fails="absolute path")
    cpabe("import", key)
    assert age("-d", "-j", "cpabe", stdin=sealed).stdout == b"plan"
    too_long = " or ".join(f"a{i}" for i in range(6000))
    cpabe("age-recipient", "-P", PUBLIC, "-p", too_long, expect=2, says="at most 131,071")


@pytest.mark.parametrize("saved", SAVED_AS)
def test_an_identity_is_the_same_however_its_key_was_saved(saved):
    write("saved.key", SAVED_AS[saved](Path("ana.key").read_text()))
    assert Path(identity("saved.key")).read_text() == Path(identity("ana.key")).read_text()


def test_nothing_is_encrypted_to_an_identity(age):
    age("-e", "-i", identity("ana.key"), fails="a key has attributes and no policy")


def message(line, body=b""):
    text = base64.b64encode(body).decode().rstrip("=")
    return f"-> {line}\n" + "".join(text[i : i + 64] + "\n" for i in range(0, len(text) + 1, 64))


def converse(machine, *messages, expect=0, says=""):
    """Every command of the second phase is answered with ok."""
    script = "".join(messages) + message("done") + message("ok") * 20
    options = {"program": "age-plugin-cpabe", "expect": expect, "says": says}
    printed = cpabe(f"--age-plugin={machine}", stdin=script.encode(), **options).stdout.decode()
    pieces = (piece.split("\n", 1) for piece in printed.split("-> ")[1:])
    return [(line, base64.b64decode(body + "==")) for line, body in pieces]


def test_the_protocol_with_several_files_and_unknown_commands():
    keys = [os.urandom(16), os.urandom(16)]
    filler = message("grease-x1 a b", bytes(48))
    wraps = [message("wrap-file-key", key) for key in keys]
    asked = [wraps[0], filler, message(f"add-recipient {recipient('staff')}"), wraps[1]]
    *stanzas, done = converse("recipient-v1", *asked, message("extension-labels"))
    assert [line for line, _ in stanzas] == [f"recipient-stanza {i} cpabe 1" for i in (0, 1)]
    assert done == ("done", b"")

    ana = message(f"add-identity {Path(identity('ana.key')).read_text().strip()}")
    foreign = message("recipient-stanza 0 X25519 abc", bytes(32))
    given = [message(*stanza) for stanza in stanzas]
    answers = converse("identity-v1", foreign, given[1], filler, ana, given[0], given[0])
    assert answers == [("file-key 0", keys[0]), ("file-key 1", keys[1]), done]

    line, body = stanzas[0]
    for damaged, answer in [
        (body[:-1], "error stanza 0 1"),
        (body[:-1] + bytes([body[-1] ^ 1]), "msg"),
    ]:
        assert converse("identity-v1", ana, foreign, message(line, damaged))[0][0] == answer
    assert converse("identity-v1", ana, message("recipient-stanza 0 cpabe 3"))[0][0] == "msg"
    bad = message("add-identity AGE-PLUGIN-CPABE-1QQQQQQQ")
    assert [line for line, _ in converse("identity-v1", ana, bad, *given)] == [
        "error identity 1",
        "done",
    ]
    typo = message(f"add-recipient {recipient('staff')[:-1]}b")
    assert [line for line, _ in converse("recipient-v1", *asked, typo)] == [
        "error recipient 1",
        "done",
    ]


def test_a_change_to_a_row_that_the_key_does_not_use_gives_no_file_key():
    """The plugin sees no MAC, so the stanza must bind all its rows by itself."""
    key, ana = os.urandom(16), Path(identity("ana.key")).read_text().strip()
    asked = message(f"add-recipient {recipient('staff or nobody')}"), message("wrap-file-key", key)
    (line, body), _ = converse("recipient-v1", *asked)
    sign_of_last_point = len(body) - 64 - 96
    changed = bytearray(body)
    changed[sign_of_last_point] ^= 0x20
    for stanza, answer in [(body, "file-key 0"), (bytes(changed), "msg")]:
        answers = converse("identity-v1", message(f"add-identity {ana}"), message(line, stanza))
        assert answers[0][0] == answer


def test_a_stanza_of_one_of_our_files_does_not_open_in_an_age_file():
    line, rest = cpabe("encrypt", "-P", PUBLIC, "-p", "staff").stdout.split(b"\n", 1)
    (stanza,) = json.loads(line)["stanzas"]
    stanza["length"] -= 16
    body = json.dumps(stanza).encode() + b"\n" + rest[8 : 8 + stanza["length"]]
    ana = message(f"add-identity {Path(identity('ana.key')).read_text().strip()}")
    (command, text), _ = converse("identity-v1", ana, message("recipient-stanza 0 cpabe 1", body))
    assert command == "msg" and b"does not verify" in text


@pytest.mark.parametrize(
    "text",
    [
        "hello\n\n",
        "-> a  b\n\n",
        "-> a\r\n\n",
        "-> a\nQR\n",
        "-> a\nQQ==\n",
        "-> a\n" + "A" * 68 + "\n\n",
    ],
)
def test_a_malformed_message_is_refused(text):
    assert converse("identity-v1", text, expect=1, says="the age client's message") == []


def test_an_unknown_state_machine_is_refused():
    converse("recipient-v2", expect=1, says="no state machine")
    cpabe(program="age-plugin-cpabe", expect=1, says="started by age")
