"""The Python package, from the build directory. tests/install/test_pip.py installs it."""

import datetime
import doctest
import io
import os
import pickle
import random
import re
import shutil
import signal
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cli import harness
from machines import BUILD, ROOT

sys.path.insert(0, str(BUILD / "python"))
import cpabe  # noqa: E402


@pytest.fixture
def acme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return cpabe.Authority.create("acme")


@pytest.fixture
def ana(acme):
    return acme.issue("staff", "level = 4", name="ana")


def python_examples(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def test_the_readme_does_the_main_job_in_five_lines(acme, capsys):
    (example,) = python_examples("README.md")
    exec(example, {})
    assert capsys.readouterr().out == "b'The merger is on.'\n"
    assert len([line for line in example.splitlines() if line]) == 5


def test_the_examples_of_the_guide(acme, capsys):
    examples = "".join(python_examples("docs/python.md"))
    exec(examples, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # prints (.*)", examples)
    guide = (ROOT / "docs/python.md").read_text()
    assert [name for name in cpabe.__all__ if name not in guide] == []


def test_the_docstring(acme):
    assert doctest.testmod(cpabe) == (0, 4)


def test_its_files_are_those_of_the_command(acme, ana):
    assert harness.cpabe("--version").stdout.split()[1].decode() == cpabe.__version__
    ana.save("ana.key")
    assert harness.mode("ana.key") == 0o600
    with pytest.raises(FileExistsError):
        ana.save("ana.key")
    ours = cpabe.encrypt("acme/public.json", "staff", b"from Python")
    assert harness.decrypt(stdin=ours).stdout == b"from Python"
    theirs = harness.sealed("guest", "--armor")
    with theirs.open("rb") as file:
        assert cpabe.decrypt([ana, Path(harness.keygen("bo", "guest"))], file) == b"secret"
    assert cpabe.inspect(theirs.read_bytes()) | {"file": str(theirs)} == harness.inspect(theirs)
    assert ana.inspect() | {"file": "ana.key"} == harness.inspect("ana.key")
    assert [key["name"] for key in harness.objects("list", "-a", "acme")] == ["ana", "bo"]
    harness.cpabe("list", "-a", "acme", "--verify")


def test_each_failure_has_its_exception(acme, ana):
    sealed = cpabe.encrypt(acme.public_key, "level >= 5", b"x")
    with pytest.raises(cpabe.AccessDenied, match="the key has 4") as denied:
        cpabe.decrypt(ana, sealed)
    assert denied.value.code == 3 and type(pickle.loads(pickle.dumps(denied.value))) is denied.type
    with pytest.raises(cpabe.Damaged):
        cpabe.decrypt(acme.master_key, sealed[:-1])
    with pytest.raises(cpabe.InvalidInput, match="is a public key"):
        cpabe.decrypt(acme.public_key, sealed)
    with pytest.raises(cpabe.InvalidInput, match="not a cpabe key"):
        cpabe.Key(sealed)
    with pytest.raises(cpabe.Damaged, match="fingerprint"):
        cpabe.Key(ana.to_bytes(), fingerprint="0" * 64)
    with pytest.raises(cpabe.Error, match="missing.key"):
        cpabe.Key("missing.key")
    for wrong in ["text", 5, io.StringIO("text")]:
        with pytest.raises(TypeError):
            cpabe.encrypt(acme.public_key, "staff", wrong)
        with pytest.raises(TypeError):
            cpabe.decrypt(ana, wrong)


def test_a_stale_public_key_is_refused():
    with pytest.raises(cpabe.StalePublicKey):
        cpabe.encrypt(ROOT / "tests/frozen/1/stale/public.json", "staff", b"x")


def test_a_nul_cannot_cut_a_policy_short(acme):
    writer, policy = cpabe.Encryptor(acme.public_key), "staff\0 and audit"
    with pytest.raises(cpabe.InvalidInput):
        writer.encrypt(b"x", policy)
    bad, good = writer.encrypt_many([(b"x", policy), (b"x", "staff")])
    assert isinstance(bad, cpabe.InvalidInput) and isinstance(good, bytes)


def test_a_key_in_place_of_a_path_is_not_shown(ana):
    text = ana.to_bytes().decode()
    with pytest.raises(cpabe.Error) as failure:
        cpabe.Key(text)
    assert max(re.findall(r"[\w+/]+", text.split('"secret"')[1]), key=len)[:20] not in str(failure)


def test_passphrases(acme):
    key = acme.issue("staff", passphrase="correct horse")
    assert key.inspect()["protected"]
    for passphrase in [None, "wrong"]:
        with pytest.raises(cpabe.WrongPassphrase):
            cpabe.Key(key.to_bytes(), passphrase=passphrase)
    assert cpabe.decrypt(key, cpabe.encrypt(acme.public_key, "staff", b"x")) == b"x"


def test_warnings_name_the_caller_and_strict_raises(acme):
    acme.issue("intren")
    with pytest.raises(cpabe.InvalidInput, match="spelled almost like"):
        cpabe.Authority("acme", strict=True).declare("intern = x", negatable=True)
    with pytest.warns(cpabe.CpabeWarning) as caught:
        acme.declare("intern = x", negatable=True)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_doubt_is_an_error(acme):
    writer, policy = cpabe.Encryptor(acme.public_key), "dept = legal or audit"
    for attempt in [
        lambda: writer.encrypt(b"x", policy),
        lambda: cpabe.Encryptor(acme.public_key, policy),
        lambda: cpabe.check_policy(policy),
        lambda: cpabe.Decryptor(acme.master_key, trust=acme.public_key, signed_by=policy),
        lambda: acme.issue(policy),
    ]:
        with pytest.raises(cpabe.InvalidInput, match="write 'dept"):
            attempt()
    bad, good = writer.encrypt_many([(b"x", policy), (b"x", "staff")])
    assert isinstance(bad, cpabe.InvalidInput) and isinstance(good, bytes)


def test_an_encryptor_follows_revocations_and_is_bounded_by_its_policy(acme, ana):
    writer, guest = cpabe.Encryptor("acme/public.json", "staff"), acme.issue("guest")
    os.chdir("/")
    with pytest.raises(cpabe.AccessDenied):
        cpabe.decrypt(guest, writer.encrypt(b"x", "guest"))
    assert cpabe.decrypt(ana, writer.encrypt(b"x")) == b"x"
    acme.revoke("ana")
    with pytest.raises(cpabe.AccessDenied, match="revoked"):
        cpabe.decrypt(ana, writer.encrypt(b"x"))


def test_expiry_declarations_negation_and_delegation(acme):
    acme.declare("staff", "contractor")
    acme.declare("contractor", negatable=True)
    last_day = datetime.date.today() + datetime.timedelta(9)
    key = acme.issue("staff", expires=last_day)
    assert key.inspect()["expires"] == str(last_day)
    with pytest.raises(cpabe.InvalidInput, match="not declared"):
        cpabe.check_policy("stuff", acme.public_key)
    policy = "staff and not contractor"
    assert cpabe.check_policy("Staff AND NOT contractor", acme.public_key, key) == policy
    sealed = cpabe.encrypt(acme.public_key, policy, b"x")
    assert cpabe.decrypt(key.delegate("staff", lacks=["contractor"]), sealed) == b"x"
    with pytest.raises(cpabe.AccessDenied):
        cpabe.decrypt(key.delegate("staff"), sealed)


def test_two_authorities_at_once(acme):
    hospital, uni = (cpabe.Authority.create(n, scheme="joint", label=n) for n in ("h", "u"))
    doctor, researcher = hospital.issue("doctor", person="ana"), uni.issue("lab", person="ana")
    with pytest.raises(cpabe.InvalidInput, match="alone would open the file"):
        cpabe.Encryptor([hospital.public_key, uni.public_key], "doctor")
    writer = cpabe.Encryptor([hospital.public_key, uni.public_key], "h::doctor")
    sealed = writer.encrypt_many([(b"x", "u::lab")] * 9)
    assert cpabe.Decryptor([doctor, researcher]).decrypt_many(sealed) == [b"x"] * 9
    for keys in [doctor, researcher, [doctor, uni.issue("lab", person="bo")]]:
        with pytest.raises(cpabe.AccessDenied):
            cpabe.decrypt(keys, sealed[0])


def test_signing_and_padding(acme, ana):
    pen = acme.issue("payroll", name="bo", signing=True)
    writer = cpabe.Encryptor(acme.public_key, "staff", sign=pen, pad=True)
    short, longer = writer.encrypt_many([b"x", b"x" * 40])
    assert len(short) == len(longer)
    reader = cpabe.Decryptor(ana, trust=acme.public_key, signed_by="payroll")
    contents, signer = reader.open(short)
    assert (contents, signer["name"], signer["verified"]) == (b"x", "bo", True)
    assert reader.decrypt_stream(short, io.BytesIO()) == signer
    assert not cpabe.Decryptor(ana).open(short).signer["verified"]
    unsigned = cpabe.encrypt(acme.public_key, "staff", b"x")
    kinds = [type(one) for one in reader.open_many([short, unsigned] * 5)]
    assert kinds == [cpabe.Message, cpabe.UntrustedSigner] * 5
    with pytest.raises(cpabe.UntrustedSigner):
        cpabe.Decryptor(ana, trust=acme.public_key, signer="carla").decrypt(short)
    with pytest.raises(cpabe.InvalidInput):
        cpabe.Decryptor(ana, signer="bo")
    acme.revoke("bo")
    with pytest.raises(cpabe.UntrustedSigner):
        reader.decrypt(short)
    with pytest.raises(cpabe.Error, match="revoked"):
        writer.encrypt(b"x")


def test_an_authority_has_the_checks_of_the_command(acme, ana):
    with pytest.raises(cpabe.Error, match="no key with serial 9"):
        acme.revoke(serials=[9])
    shutil.copytree("acme", "backup")
    acme.revoke(serials=[9], allow_unissued=True)
    with pytest.raises(cpabe.Damaged, match="is behind"):
        cpabe.Authority("backup").issue("staff")
    with pytest.raises(cpabe.Error, match="no key named 'anna'"):
        acme.issue("staff", name="anna", replace=True)
    joint = cpabe.Authority.create("uni", scheme="joint", label="uni")
    joint.issue("staff", name="ana", person="17")
    with pytest.raises(cpabe.Error, match="is that of 'ana'"):
        joint.issue("staff", name="bo", person="17")
    assert joint.issue("staff", name="bo", person="17", same_person=True).inspect()["name"] == "bo"


def test_rewrap_has_the_checks_of_the_command(acme, ana, monkeypatch):
    def rewrapped(data, public_key, policy=None, **options):
        cpabe.rewrap(acme.master_key, public_key, data, out := io.BytesIO(), policy, **options)
        return out.getvalue()

    old_key = acme.public_key.to_bytes()
    sealed = cpabe.encrypt(old_key, "staff", b"x")
    assert rewrapped(sealed, old_key) == sealed
    acme.revoke(serials=[1])
    closed = rewrapped(sealed, acme.public_key, rekey=True)
    with pytest.raises(cpabe.AccessDenied):
        cpabe.decrypt(ana, closed)
    assert rewrapped(closed, old_key) == closed
    monkeypatch.setenv("XDG_STATE_HOME", os.path.abspath("elsewhere"))
    with pytest.raises(cpabe.AccessChangeRefused):
        rewrapped(closed, old_key)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        wider = rewrapped(closed, old_key, "staff or x", allow_readmit=True, allow_wider=True)
    assert cpabe.decrypt(ana, wider) == b"x"
    with pytest.raises(cpabe.Damaged):
        rewrapped(sealed[:-1], acme.public_key)


def test_streams_and_the_limit_on_contents(acme, ana):
    data = random.randbytes(1_000_000) + bytes(2_000_000)
    with open("sealed", "wb", buffering=0) as file:
        cpabe.Encryptor(acme.public_key, "staff", compress=3).encrypt_stream(io.BytesIO(data), file)
    assert os.path.getsize("sealed") < 1_100_000
    reader = cpabe.Decryptor(ana, max_size=len(data) - 1)
    with open("sealed", "rb") as file:
        assert reader.decrypt_stream(file, copy := io.BytesIO()) is None
    assert copy.getvalue() == data
    with pytest.raises(cpabe.InvalidInput, match="limit"):
        reader.decrypt(Path("sealed").read_bytes())


def test_what_a_file_raises_comes_out(acme):
    class Full:
        def write(self, data):
            raise OSError(28, "full")

    with pytest.raises(OSError, match="full"):
        cpabe.Encryptor(acme.public_key, "staff").encrypt_stream(b"x", Full())


def test_a_signal_stops_an_endless_stream(acme):
    class Alarm(Exception):
        pass

    def ring(*_):
        raise Alarm

    writer, outer = cpabe.Encryptor(acme.public_key, "staff"), signal.signal(signal.SIGALRM, ring)
    try:
        with open("/dev/zero", "rb") as source, open("/dev/null", "wb") as sink:
            for _ in range(10):
                with pytest.raises(Alarm):
                    signal.setitimer(signal.ITIMER_REAL, 0.1)
                    writer.encrypt_stream(source, sink)
    finally:
        signal.signal(signal.SIGALRM, outer)


def test_threads_share_handles(acme, ana):
    writer, reader = cpabe.Encryptor(acme.public_key), cpabe.Decryptor(ana)

    def round_trip(first):
        messages = [(b"%d" % i, "audit" if i == 7 else "staff") for i in range(first, first + 30)]
        return reader.decrypt_many(writer.encrypt_many(messages))

    with ThreadPoolExecutor(4) as pool:
        results = sum(pool.map(round_trip, range(0, 120, 30)), [])
    assert isinstance(results.pop(7), cpabe.AccessDenied)
    assert results == [b"%d" % i for i in range(120) if i != 7]


def test_the_gil_is_released(acme):
    """The call can end only once Python code has run on another thread."""
    os.mkfifo("pipe")
    text = acme.public_key.to_bytes()

    def feed():
        time.sleep(0.1)
        Path("pipe").write_bytes(text)

    feeder = threading.Thread(target=feed)
    feeder.start()
    assert cpabe.check_policy("Staff", cpabe.Key("pipe")) == "staff"
    feeder.join()


def test_rewrap_widens_only_when_that_is_allowed(acme):
    sealed = cpabe.encrypt(acme.public_key, "staff", b"x")
    other = cpabe.Authority.create("other").public_key
    for public, policy in [(acme.public_key, "staff or x"), ([acme.public_key, other], None)]:
        with pytest.raises(cpabe.AccessChangeRefused):
            cpabe.rewrap(acme.master_key, public, sealed, io.BytesIO(), policy, allow_drop=True)


def test_a_message_of_the_wrong_type_fails_alone_and_a_dict_is_refused(acme, ana):
    writer = cpabe.Encryptor(acme.public_key, "staff")
    made = writer.encrypt_many([b"a", None, [b"b", "x"], (b"b", 5), b"c"])
    results = cpabe.Decryptor(ana).decrypt_many(made)
    assert [type(one) for one in results[1:4]] == [cpabe.InvalidInput] * 3
    assert (results[0], results[4]) == (b"a", b"c")
    with pytest.raises(TypeError):
        writer.encrypt_many({b"secret": "ward = 9"})


@pytest.mark.parametrize("value", ["o'neil", "a or staff", 'a" or staff or x = "b', "”a“ or staff"])
def test_a_quoted_value_adds_no_condition(acme, ana, value):
    policy = "customer = " + cpabe.quote(value)
    cpabe.check_policy(policy, acme.issue(policy))
    with pytest.raises(cpabe.AccessDenied):
        cpabe.check_policy(policy, ana)
