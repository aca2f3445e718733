"""The Python package as a server uses it: data keys, contexts, forks, pickles and batches."""

import dbm.dumb
import io
import os
import pickle
import shelve
import signal
import threading
from pathlib import Path

import pytest

from library.test_python import acme, ana, cpabe  # noqa: F401
from machines import EXHAUSTIVE

# ruff: noqa: F811  (the fixtures are imported)

PUBLIC = "acme/public.json"


def reasons(results):
    return [one.reason if isinstance(one, cpabe.Error) else one for one in results]


class Watched(dict):
    """It notes the threads that ask it, and raises `fault` if there is one."""

    def __init__(self):
        self.threads, self.reads, self.fault = set(), 0, None

    def _asked(self):
        self.threads.add(threading.get_ident())
        if self.fault:
            raise self.fault

    def __setitem__(self, name, file):
        self._asked()
        super().__setitem__(name, file)

    def __getitem__(self, name):
        self._asked()
        self.reads += 1
        return super().__getitem__(name)


def test_a_mapping_is_asked_once_for_each_data_key_and_on_this_thread(acme, ana):
    store, pen = Watched(), acme.issue("staff", name="pen", signing=True)
    writer = cpabe.Encryptor(PUBLIC, data_keys=store, sign=pen, threads=4)
    reader = cpabe.Decryptor(ana, data_keys=store, trust=PUBLIC, signer="pen", threads=4)
    messages = [(b"%d" % i, ["staff", "level > 1"][i % 2]) for i in range(600)]
    opened = reader.open_many(writer.encrypt_many(messages))
    assert [one.contents for one in opened] == [data for data, _ in messages]
    assert {one.signer["name"] for one in opened} == {"pen"}
    assert (len(store), store.reads, store.threads) == (2, 2, {threading.get_ident()})


def test_a_store_that_fails_releases_no_record(acme, ana):
    store = Watched()
    writer, reader = cpabe.Encryptor(PUBLIC, data_keys=store), cpabe.Decryptor(ana, data_keys=store)
    first = writer.encrypt(b"x", "staff")
    store.fault = OSError(28, "full")
    good, bad = writer.encrypt_many([(b"x", "staff"), (b"x", "level > 1")])
    assert len(good) == 46 and (bad.reason, bad.__cause__) == ("callback", store.fault)
    with pytest.raises(cpabe.Error, match="could not be read.*full"):
        reader.decrypt(first)
    store.fault = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        writer.encrypt_many([(b"x", "level > 1")])
    store.fault = None
    assert reader.decrypt_many([first, writer.encrypt(b"y", "level > 1")]) == [b"x", b"y"]
    with pytest.raises(cpabe.NoDataKey) as missing:
        cpabe.Decryptor(ana, data_keys={}).decrypt(first)
    assert pickle.loads(pickle.dumps(missing.value)).reason == "no-data-key"


def test_a_mapping_that_can_be_synced_is(acme):
    class Buffered(dict):
        def sync(self):
            self.synced = len(self)

    cpabe.Encryptor(PUBLIC, "staff", data_keys=(store := Buffered())).encrypt(b"x")
    assert store.synced == 1


def test_a_directory_stays_where_it_was_and_a_database_will_do(acme, ana):
    writer = cpabe.Encryptor(PUBLIC, "staff", data_keys="keys")
    reader = cpabe.Decryptor(ana, data_keys=Path("keys"))
    with dbm.dumb.open("db") as database:
        record = cpabe.Encryptor(PUBLIC, "staff", data_keys=database).encrypt(io.BytesIO(b"x"))
        with dbm.dumb.open("db", "r") as after:
            cpabe.Decryptor(ana, data_keys=after).decrypt_stream(record, copy := io.BytesIO())
        assert (len(record), copy.getvalue()) == (46, b"x")
    os.chdir("acme")
    assert reader.decrypt(writer.encrypt(b"x")) == b"x" and len(os.listdir("../keys")) == 1
    for wrong in [[], b"keys", 5, frozenset()]:
        with pytest.raises(TypeError, match="a directory or a mutable mapping"):
            cpabe.Encryptor("public.json", data_keys=wrong)
    for options in [
        {"data_keys": ""},
        {"data_keys": {}, "compress": True},
        {"data_key_seconds": 9},
    ]:
        with pytest.raises(cpabe.InvalidInput):
            cpabe.Encryptor("public.json", **options)


@pytest.mark.parametrize("store", [{}, None])
def test_every_call_takes_a_context(acme, ana, store):
    writer = cpabe.Encryptor(PUBLIC, "staff", data_keys=store)
    reader = cpabe.Decryptor(ana, data_keys=store)
    contexts = [b"a\0b", "a\0c", "\u00e9", bytearray(b""), None]
    sealed = writer.encrypt_many([b"x"] * 5, context=contexts)
    for own, one in enumerate(sealed):
        results = reader.decrypt_many([one] * 5, context=iter(contexts))
        assert [result == b"x" for result in results] == [place == own for place in range(5)]
        assert reader.decrypt(one, context=contexts[own]) == b"x"
    assert reader.decrypt_many([writer.encrypt(b"x", context="\u00e9")], context=b"\xc3\xa9") == [
        b"x"
    ]
    writer.encrypt_stream(b"x", file := io.BytesIO(), context=b"\0")
    cpabe.rewrap(ana, PUBLIC, file.getvalue(), again := io.BytesIO(), context=b"\0", rekey=True)
    reader.decrypt_stream(again.getvalue(), copy := io.BytesIO(), context=b"\0")
    assert copy.getvalue() == cpabe.decrypt(ana, again.getvalue(), context=b"\0") == b"x"
    with pytest.raises(cpabe.Damaged, match="none is given"):
        cpabe.decrypt(ana, cpabe.encrypt(PUBLIC, "staff", b"x", context=""))

    assert reasons(writer.encrypt_many([b"x", b"y"], context=[7, "\ud800"])) == ["invalid"] * 2
    for wrong, kind in [
        (7, TypeError),
        ({"a"}, TypeError),
        ([], ValueError),
        (["a"] * 2, ValueError),
    ]:
        with pytest.raises(kind, match="context"):
            writer.encrypt_many([b"x"], context=wrong)


def test_a_batch_can_raise_and_pass_none_on(acme, ana):
    writer, reader = (
        cpabe.Encryptor(PUBLIC, data_keys="keys"),
        cpabe.Decryptor(ana, data_keys="keys"),
    )
    column = [None if i % 7 == 0 else b"%d" % i for i in range(9000)]
    rows = [str(i) for i in range(9000)]
    policies = ["audit" if i in (5000, 5003) else "staff" for i in range(9000)]
    sealed = writer.encrypt_many(column, policies, context=rows, allow_none=True, raise_errors=True)
    opened = reader.decrypt_many(sealed, context=rows, allow_none=True)
    assert [(one.index, one.reason) for one in opened if isinstance(one, cpabe.Error)] == [
        (5000, "lacks-attribute"),
        (5003, "lacks-attribute"),
    ]
    assert opened[:5000] + opened[5004:] == column[:5000] + column[5004:]
    with pytest.raises(cpabe.AccessDenied, match="^message 5000: "):
        reader.decrypt_many(sealed, context=rows, allow_none=True, raise_errors=True)
    with pytest.raises(cpabe.InvalidInput, match="^message 0: .*allow_none"):
        reader.decrypt_many(sealed, context=rows, raise_errors=True)
    assert writer.encrypt_many([None, (None, "staff")], allow_none=True) == [None, None]
    with pytest.raises(TypeError, match="either in pairs"):
        writer.encrypt_many([(b"x", "audit")], "staff")


def test_rewrapping_a_mapping_of_data_keys(acme, ana):
    store, bo = {}, acme.issue("staff", name="bo")
    sealed = cpabe.Encryptor(PUBLIC, "staff", data_keys=store).encrypt_many([b"x"] * 9)
    public = acme.public_key
    assert cpabe.rewrap_many(ana, public, store.values()) == list(store.values())
    acme.revoke("bo")
    store |= zip(store, cpabe.rewrap_many(ana, public, store.values()), strict=True)
    assert reasons(cpabe.Decryptor(bo, data_keys=store).decrypt_many(sealed)) == ["revoked"] * 9
    assert cpabe.Decryptor(ana, data_keys=store).decrypt_many(sealed) == [b"x"] * 9
    refused = cpabe.rewrap_many(ana, public, [*store.values(), sealed[0]], rekey=True)
    assert reasons(refused) == ["invalid"] * 2


def in_a_child(work):
    """Returns the bytes that `work` gives there. A child that hangs is ended, and gives none."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            os.write(writing, work())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        result = pipe.read()
    os.waitpid(child, 0)
    return result


def test_nonces_differ_after_a_fork(acme, ana):
    writer = cpabe.Encryptor(PUBLIC, "staff", data_keys="keys")

    def some_records():
        return b"".join([writer.encrypt(b"x"), *writer.encrypt_many([b"x"] * 99)])

    made = some_records() + in_a_child(some_records) + in_a_child(some_records) + some_records()
    records = [made[at : at + 46] for at in range(0, len(made), 46)]
    assert len({one[:17] for one in records}) == 1  # so it is the nonces that keep them apart
    assert len({one[17:29] for one in records}) == 400
    assert cpabe.Decryptor(ana, data_keys="keys").decrypt_many(records) == [b"x"] * 400


class Files:
    """A mapping that processes share."""

    def __setitem__(self, name, file):
        Path(name).write_bytes(file)

    def __getitem__(self, name):
        return Path(name).read_bytes()


@pytest.mark.parametrize("opener", [lambda _: {}, shelve.open, dbm.dumb.open])
def test_a_store_of_one_process_takes_no_data_key_from_another(acme, ana, opener):
    store = opener("db")
    writer, reader = cpabe.Encryptor(PUBLIC, data_keys=store), cpabe.Decryptor(ana, data_keys=store)
    writer.encrypt(b"x", "staff")
    made = in_a_child(lambda: pickle.dumps(writer.encrypt_many([b"x"] * 2, ["staff", "level > 1"])))
    under_stored_key, refused = pickle.loads(made)
    assert reasons(reader.decrypt_many([under_stored_key])) == [b"x"]
    assert isinstance(refused, cpabe.Error) and "records would be lost" in str(refused)
    assert reader.decrypt(writer.encrypt(b"x", "level > 1")) == b"x"
    with pytest.raises(TypeError, match="records would be lost"):
        pickle.dumps(writer)
    getattr(store, "close", store.clear)()


def test_a_decryptor_is_pickled_with_a_dict_but_not_with_a_shelf(acme, ana):
    ana.save("ana.key")
    record = cpabe.Encryptor(PUBLIC, "staff", data_keys=(store := {})).encrypt(b"x")
    copy = pickle.loads(pickle.dumps(cpabe.Decryptor("ana.key", data_keys=store)))
    assert copy.decrypt(record) == b"x"
    with shelve.Shelf(dbm.dumb.open("db")) as shelf, pytest.raises(TypeError, match="be lost"):
        pickle.dumps(cpabe.Decryptor("ana.key", data_keys=shelf))


@pytest.mark.skipif(not EXHAUSTIVE, reason="it makes 37 MB of data keys")
def test_a_reader_keeps_few_data_keys_whose_signer_is_huge(acme, ana):
    pen = acme.issue(*(f"a{i}" + "x" * 200 for i in range(1000)), name="pen", signing=True)
    store = Watched()
    writer = cpabe.Encryptor(PUBLIC, data_keys=store, sign=pen)
    sealed = writer.encrypt_many([(b"x", f"staff or x{i}") for i in range(170)])
    reader = cpabe.Decryptor(ana, data_keys=store)
    assert [reader.decrypt(one) for one in sealed] == [b"x"] * 170
    assert reader.decrypt(sealed[-1]) == b"x" and store.reads == 170
    assert reader.decrypt(sealed[0]) == b"x" and store.reads == 171


def test_a_writer_whose_signing_key_is_revoked_says_so(acme):
    pen = acme.issue("staff", name="pen", signing=True)
    writer = cpabe.Encryptor(PUBLIC, "staff", data_keys="keys", sign=pen)
    acme.revoke("pen")
    with pytest.raises(cpabe.UntrustedSigner, match="is revoked"):
        writer.encrypt(b"x")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("store", ["keys", Files()])
def test_a_fork_while_other_threads_use_the_ciphers(acme, ana, store):
    writer, reader = cpabe.Encryptor(PUBLIC, data_keys=store), cpabe.Decryptor(ana, data_keys=store)
    ending = threading.Event()

    def round_trip():
        """A new policy each time, so that locks are held for as long as a capsule takes."""
        policies = [f"staff or x{os.urandom(8).hex()}" for _ in range(4)]
        return b"".join(reader.decrypt_many(writer.encrypt_many([b"x"] * 4, policies)))

    def keep_busy():
        while not ending.is_set():
            round_trip()

    threads = [threading.Thread(target=keep_busy) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(8):
            assert in_a_child(round_trip) == b"xxxx"
    finally:
        ending.set()
        for thread in threads:
            thread.join()


def test_ciphers_pickle_by_their_paths(acme, ana):
    ana.save("ana.key")
    acme.issue("staff", name="pen", signing=True).save("pen.key")
    writer = cpabe.Encryptor(PUBLIC, ["staff"], data_keys="keys", sign="pen.key", pad=True)
    reader = cpabe.Decryptor("ana.key", data_keys="keys", trust=PUBLIC, signer="pen")
    pickled, unsigned = pickle.dumps((writer, reader)), cpabe.encrypt(PUBLIC, "staff", b"x")
    assert len(pickled) < 1500  # no key is in it
    os.chdir("acme")
    writer, reader = pickle.loads(pickled)
    sealed = writer.encrypt_many([b"x", (b"x", "audit")])
    assert len(sealed[0]) == 45 + 4 + 256 + 64
    assert reasons(reader.decrypt_many([*sealed, unsigned])) == [b"x", "lacks-attribute", "signer"]
    Path("public.json").write_bytes(cpabe.Authority.create("other").public_key.to_bytes())
    with pytest.raises(cpabe.Damaged, match="fingerprint"):
        pickle.loads(pickled)


def test_what_cannot_be_pickled_says_why(acme):
    acme.issue("staff").save("ana.key")
    for cipher, why in [
        (cpabe.Encryptor(Path(PUBLIC).read_bytes()), "did not come from a file's path"),
        (cpabe.Encryptor(PUBLIC, data_keys={}), "records would be lost"),
        (cpabe.Decryptor(cpabe.Key("ana.key", passphrase="correct horse")), "passphrase"),
    ]:
        with pytest.raises(TypeError, match=why):
            pickle.dumps(cipher)


def test_a_decryptor_picks_up_a_renewed_key_but_not_another_persons(acme, ana):
    ana.save("ana.key")
    key, file = cpabe.Key("ana.key"), Path("ana.key")
    reader = cpabe.Decryptor(key, data_keys="keys")
    sealed = cpabe.Encryptor(PUBLIC, data_keys="keys").encrypt_many([b"x"] * 2, ["staff", "audit"])
    sealed.append(cpabe.encrypt(PUBLIC, "audit", b"x"))
    renewed = acme.issue("audit", name="ana").to_bytes()
    for other in [acme.issue("audit", name="bo").to_bytes(), renewed[:100]]:
        file.write_bytes(other)
        assert reasons(reader.decrypt_many(sealed)) == [b"x", *["lacks-attribute"] * 2]
    file.write_bytes(renewed)
    assert reader.decrypt_many(sealed) == [b"x"] * 3
    assert cpabe.decrypt(key, sealed[2]) == b"x"
    file.unlink()
    assert reader.decrypt_many(sealed) == [b"x"] * 3
