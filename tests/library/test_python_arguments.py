"""Arguments that Python would let pass for something else, and the errors that they get."""

import array
import ctypes
import io
import os
import pickle
import resource
import signal
import tempfile
from pathlib import Path

import pytest

from library.test_python import acme, ana, cpabe  # noqa: F401

# ruff: noqa: F811  (the fixtures are imported)


def test_a_buffer_counts_only_if_it_holds_bytes(acme, ana):
    writer, reader = cpabe.Encryptor(acme.public_key, "staff"), cpabe.Decryptor(ana)
    # A row of a data frame's to_numpy() is such an array of pointers.
    row = (ctypes.py_object * 2)(b"alice", "level >= 9")
    for wrong in [row, array.array("i", [1]), (ctypes.c_wchar * 2)("a", "b")]:
        (result,) = writer.encrypt_many([wrong])
        assert isinstance(result, cpabe.InvalidInput)
        with pytest.raises(TypeError, match="expected bytes"):
            writer.encrypt(memoryview(wrong))
        with pytest.raises(TypeError, match="expected bytes"):
            writer.encrypt_stream(memoryview(wrong), io.BytesIO())
    right = [bytearray(b"ab"), memoryview(b"a-b")[::2], array.array("B", b"ab")]
    right.append((ctypes.c_char * 2)(b"a", b"b"))
    assert reader.decrypt_many(writer.encrypt_many(right)) == [b"ab"] * 4


@pytest.mark.parametrize(
    ("value", "other"),
    [
        ("007", "7"),
        ("5#8", "5"),
        ("text(bob)", "bob"),
        ("text(007)", "text(007)"),
        ("today", "today"),
        ("1 March 2027", "2027-03-01"),
        ("03/04/2027", "2027-04-03"),
        ("\uff17", "7"),
    ],
)
def test_quote_refuses_what_reading_would_change_and_text_keeps_it(acme, value, other):
    with pytest.raises(cpabe.InvalidInput, match="cpabe.text"):
        cpabe.quote(value)
    policy = "customer = " + cpabe.text(value)
    sealed = cpabe.encrypt(acme.public_key, policy, b"x")
    assert cpabe.decrypt(acme.issue(policy), sealed) == b"x"
    with pytest.raises(cpabe.AccessDenied):
        cpabe.decrypt(acme.issue(f"customer = {other}"), sealed)


@pytest.mark.parametrize("value", ["42", "2027-03-01", "3.5", "2-5", "Bob", "R&D", "a,b"])
def test_quote_keeps_its_meaning(acme, value):
    assert cpabe.quote(value) == f'"{value}"'
    cpabe.check_policy(f"v = {cpabe.quote(value)} or x", acme.issue(f"v = {cpabe.quote(value)}"))


@pytest.mark.parametrize("value", ["a) or (staff", 'a") or staff or x = text("b', "a # b"])
def test_text_adds_no_condition(acme, ana, value):
    policy = "customer = " + cpabe.text(value)
    cpabe.check_policy(policy, acme.issue(policy))
    with pytest.raises(cpabe.AccessDenied):
        cpabe.check_policy(policy, ana)


@pytest.mark.parametrize("nothing", [[], (), set(), False])
def test_an_empty_argument_gives_up_no_protection(acme, ana, nothing):
    for attempt in [
        lambda: cpabe.Decryptor(ana, signer=nothing, trust=[]),
        lambda: cpabe.Decryptor(ana, signed_by=nothing),
        lambda: cpabe.Decryptor(ana, trust=nothing or []),
        lambda: cpabe.Encryptor(acme.public_key, nothing),
        lambda: cpabe.Key("acme/public.json", fingerprint=nothing),
        lambda: acme.issue("staff", passphrase=nothing),
    ]:
        with pytest.raises(cpabe.InvalidInput, match="is empty"):
            attempt()


def test_a_short_write_is_finished_or_is_an_error(acme, ana):
    class Slow:
        contents = b""

        def write(self, data):
            self.contents += data[:100]
            return len(data[:100])

    data = os.urandom(5000)
    sealed, reader = cpabe.encrypt(acme.public_key, "staff", data), cpabe.Decryptor(ana)
    reader.decrypt_stream(sealed, slow := Slow())
    assert slow.contents == data

    # A limit on a file's size cuts a write short as a full disk does.
    limits, action = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    assert action == signal.SIG_IGN
    with tempfile.NamedTemporaryFile(buffering=0, dir=".") as file, pytest.raises(OSError):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
            reader.decrypt_stream(sealed, file)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_key_describes_what_it_uses_after_its_file_is_replaced(acme, ana):
    ana.save("ana.key")
    key, public = cpabe.Key("ana.key"), acme.public_key
    Path("ana.key").write_bytes(acme.issue("guest", name="bo").to_bytes())
    assert (key.inspect()["name"], key.to_bytes()) == ("ana", ana.to_bytes())
    assert cpabe.decrypt(key, cpabe.encrypt(public, "staff", b"x")) == b"x"

    acme.revoke("bo")
    assert public.inspect()["revoked"] == [["2", "2"]]
    Path("acme/public.json").write_bytes(cpabe.Authority.create("other").public_key.to_bytes())
    for attempt in [public.inspect, lambda: cpabe.encrypt(public, "staff", b"x")]:
        with pytest.raises(cpabe.Damaged):
            attempt()


def test_an_error_names_its_cause(acme, ana):
    writer = cpabe.Encryptor(acme.public_key, "staff")
    for attempt, kind, cause in [
        (lambda: cpabe.Key(ana.to_bytes().decode()), cpabe.InvalidInput, "give that as bytes"),
        (lambda: cpabe.Key(None), TypeError, "a key is a path"),
        (lambda: cpabe.encrypt(acme, "staff", b""), TypeError, "a key is a path.*Authority"),
        (lambda: cpabe.Decryptor(ana, max_size=1e6), TypeError, "max_size cannot be float"),
        (lambda: cpabe.decrypt(ana, b"hello"), cpabe.InvalidInput, "^the input is not a file enc"),
        (lambda: writer.encrypt_stream(b"x", "out"), TypeError, "binary mode, not str"),
        (lambda: pickle.dumps(ana), TypeError, "cannot be pickled.*to_bytes"),
        (lambda: pickle.dumps(cpabe.Decryptor(ana)), TypeError, "from a path"),
        (lambda: cpabe.quote(7), TypeError, "expected str"),
    ]:
        with pytest.raises(kind, match=cause):
            attempt()
