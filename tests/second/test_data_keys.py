"""Contexts and data keys: each side reads the other's, and a reader's forgeries fail.

Each attack has a control, which is made by the same steps and does open.
"""

import base64
import json
import os

import pytest

from second import files, payload, stanzas
from second.authority import TEXT, Authority
from second.encoding import Refused
from second.records import PREFIX, DataKey, id_in
from second.signing import Signer, Statement
from second.test_writing import BY_ANA, FILE_KEY, QUICK_CURVE, STAFF

FORMS = ["", "--pad", "--sign=ana.sign", "--pad --sign=ana.sign"]
ROW = b"row 7"


class Clinic(Authority):
    """Ana and Mal can sign, and Bo can read."""

    def __init__(self, folder):
        super().__init__(folder, QUICK_CURVE, "--insecure")
        self.public, self.bo = self.key("acme/public.json"), self.issue("bo", "staff")
        self.wrapped = [stanzas.wrap(self.public, STAFF, FILE_KEY)]
        self.ana, self.mal = map(self.signer, ["ana", "mal"])
        (folder / "keys").mkdir()

    def signer(self, name):
        self.run("keygen", "-a", "acme", "--signing", "-n", name, "-o", f"{name}.sign", "staff")
        return Signer.read(self.text(f"{name}.sign"))

    def records(self, contents, *options):
        """The program's, with the context ROW, and their data key as a reader finds it."""
        lines = "".join(json.dumps({"base64": _text(one)}) + "\n" for one in contents)
        options = "--records", "--data-keys=keys", "--context", ROW, "--insecure", *options
        answers = self.encrypt("staff", *options, contents=lines.encode()).splitlines()
        made = [base64.b64decode(json.loads(line)["ciphertext"]) for line in answers]
        name = id_in(made[0])
        return made, DataKey.read(self.bo, self.text(f"keys/{name}.cpabe"), name)

    def store(self, data_key, file=None, signer=None):
        file = file or data_key.file(self.wrapped, FILE_KEY, signer)
        (self.folder / f"keys/{data_key.id()}.cpabe").write_bytes(file)
        return data_key

    def outcomes(self, records, *options, context=ROW):
        """Of the program: for each, its contents or the reason of its failure."""
        lines = "".join(json.dumps({"ciphertext": _text(one)}) + "\n" for one in records)
        options += () if context is None else ("--context", context)
        command = "decrypt", "-kbo", "--records", "--base64", "--data-keys=keys", *options
        answers = map(json.loads, self.attempt(*command, given=lines.encode()).stdout.splitlines())
        return [one.get("reason") or base64.b64decode(one["base64"]) for one in answers]


def _text(data):
    return base64.b64encode(data).decode()


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    return Clinic(tmp_path_factory.mktemp("clinic"))


@pytest.mark.parametrize("form", FORMS)
def test_each_reads_the_records_of_the_other(clinic, form):
    contents = [b"", TEXT, os.urandom(257), os.urandom(70_000)]
    made, data_key = clinic.records(contents, *form.split())
    assert [data_key.open(one, ROW) for one in made] == contents
    with pytest.raises(Refused, match="another context"):
        data_key.open(made[0], None)

    signer = clinic.ana if "--sign" in form else None
    ours = DataKey(os.urandom(32), "--pad" in form, signer and signer.certificate)
    clinic.store(ours, signer=signer)
    for context in [ROW, b"", None]:
        records = [ours.seal(one, context, clinic.ana.key) for one in contents]
        assert list(map(len, records)) == list(map(len, made))
        assert clinic.outcomes(records, *BY_ANA * bool(signer), context=context) == contents


@pytest.mark.parametrize(("context", "signed"), [(ROW, True), (b"", False)])
def test_each_reads_the_files_of_the_other_that_have_a_context(clinic, context, signed):
    options = "--insecure", "--context", context, "--compress", *["--sign=ana.sign"] * signed
    assert files.decrypt(clinic.bo, clinic.encrypt("staff", *options), context=context) == TEXT
    ours = files.write(clinic.wrapped, FILE_KEY, TEXT, signed and clinic.ana, context=context)
    assert clinic.run("decrypt", "-kbo", "--context", context, given=ours) == TEXT


def test_a_reader_cannot_forge_a_signed_record(clinic):
    (first, second), key = clinic.records([b"pay 10", b"pay 99"], "--sign=ana.sign")
    _, other_key = clinic.records([b""], "--sign=ana.sign")
    plain, prefix = key.unseal_as_it_is(first, ROW), first[:PREFIX]
    assert clinic.outcomes([key.seal_as_it_is(prefix, plain, ROW)], *BY_ANA) == [b"pay 10"]
    forgeries = [
        key.seal_as_it_is(prefix, b"pay 99" + plain[-64:], ROW),
        key.seal_as_it_is(prefix, key.unseal_as_it_is(second, ROW), ROW),
        key.seal_as_it_is(key.prefix(), plain, ROW),  # a replay that looks new
        other_key.seal_as_it_is(other_key.prefix(prefix[17:]), plain, ROW),
        key.seal(b"pay 99", ROW, clinic.mal.key),
    ]
    for demand in [BY_ANA, []]:
        assert clinic.outcomes(forgeries, *demand) == ["signer"] * len(forgeries)
    moved = key.seal_as_it_is(prefix, plain, b"row 8")
    assert clinic.outcomes([moved], *BY_ANA, context=b"row 8") == ["signer"]
    assert clinic.outcomes([key.seal_as_it_is(prefix, b"pay 99", ROW)]) == ["damaged"]


def test_a_reader_who_strips_or_replaces_a_data_keys_signature_fails_a_demand(clinic):
    (genuine,), key = clinic.records([TEXT], "--sign=ana.sign")
    for signer in [None, clinic.mal]:
        theirs = key._replace(certificate=signer and signer.certificate)
        records = [
            clinic.store(theirs, signer=signer).seal(b"forged", ROW, clinic.mal.key),
            genuine,
        ]
        # Without a signature it has another id, and so does not take the genuine one's place.
        assert clinic.outcomes(records) == [b"forged", "signer" if signer else TEXT]
        assert clinic.outcomes(records, *BY_ANA) == ["signer", "signer" if signer else TEXT]


def test_an_id_fits_only_one_key_for_records(clinic):
    """Or a writer could make one record that two stores open to different contents."""
    _, key = clinic.records([TEXT])
    twin = clinic.store(key._replace(padded=True))
    assert twin.id() != key.id()
    os.replace(*(clinic.folder / f"keys/{one.id()}.cpabe" for one in (twin, key)))
    record = twin.seal_as_it_is(key.prefix(), bytes(4), ROW)
    assert clinic.outcomes([record]) == ["damaged"]


def relabelled(clinic, file, old, new):
    """What any reader can do to a signed file: all but sign. Each is (what it holds, a context)."""
    header, bodies, file_key, sealed = files.open_header(clinic.bo, file)
    assert header.get("holds") == old[0]
    statement, chunks = Statement.unseal(key := files.payload_key(file_key, header, old[1]), sealed)
    chunks = payload.unseal_chunks(key, chunks, 64)
    fields = {"holds": new[0], "context": files.context_tag(file_key, new[1])}
    header = {name: value for name, value in (header | fields).items() if value is not None}
    header["cpabe"] = 3 if any(fields.values()) else 2
    key = files.payload_key(file_key, header, new[1])
    sealed = statement.seal(key) + payload.seal_chunks(key, chunks)
    return files.write_header(header, bodies, file_key) + sealed


def test_a_signed_file_cannot_be_relabelled(clinic):
    """Ana has signed 32 bytes that Mal chose. As a data key, they would be Mal's."""
    key, contents, as_key = DataKey(os.urandom(32)), (None, None), ("data-key", None)
    key = key._replace(certificate=clinic.ana.certificate)
    file = clinic.encrypt("staff", "--insecure", "--sign=ana.sign", contents=key.secret)
    record = key.seal(TEXT, ROW, clinic.ana.key)
    clinic.store(key, relabelled(clinic, file, contents, as_key))
    assert clinic.outcomes([record], *BY_ANA) == clinic.outcomes([record]) == ["signer"]
    clinic.store(key, file)
    assert clinic.outcomes([record]) == ["damaged"]
    genuine = key.file(clinic.wrapped, FILE_KEY, clinic.ana)
    clinic.store(key, relabelled(clinic, genuine, as_key, as_key))
    assert clinic.outcomes([record], *BY_ANA) == [TEXT]

    bound = files.write(clinic.wrapped, FILE_KEY, TEXT, clinic.ana, context=ROW)
    for old_file, old, context, expected in [
        (bound, (None, ROW), ROW, TEXT),
        (bound, (None, ROW), b"row 8", "signer"),
        (bound, (None, ROW), None, "signer"),
        (file, contents, b"", "signer"),
        (genuine, as_key, None, "signer"),
    ]:
        forged = relabelled(clinic, old_file, old, (None, context))
        assert clinic.outcomes([forged], *BY_ANA, context=context) == [expected]


def test_the_payloads_key_binds_what_the_header_says(clinic):
    """Only the header is made again, so that nothing but an `if` would be left to notice."""
    key = DataKey(os.urandom(32))
    for old, new, context in [
        ({"holds": "data-key"}, {}, None),
        ({"context": ROW}, {}, None),
        ({"context": ROW}, {"context": b"row 8"}, b"row 8"),
        ({"context": ROW}, {"context": ROW}, ROW),
    ]:
        before, after = (
            files.write(clinic.wrapped, FILE_KEY, key.secret, **one) for one in (old, new)
        )
        header = json.loads(after.split(b"\n")[0])
        header["nonce"] = json.loads(before.split(b"\n")[0])["nonce"]
        forged = files.write_header(header, clinic.wrapped[0][1], FILE_KEY) + before[-48:]
        expected = key.secret if old == new else "damaged"
        assert clinic.outcomes([forged], context=context) == [expected]


def test_a_data_key_or_padding_of_the_wrong_form_is_refused(clinic):
    for size, options in [(31, {}), (33, {}), (32, {"compressed": True}), (32, {"context": b""})]:
        key = DataKey(os.urandom(size))
        file = files.write(clinic.wrapped, FILE_KEY, key.secret, holds="data-key", **options)
        expected = "context" if "context" in options else "damaged"
        assert clinic.outcomes([clinic.store(key, file).seal(TEXT, ROW)]) == [expected]
    key = clinic.store(DataKey(os.urandom(32), padded=True))
    plains = [b"\0\0\0\1a\0", b"\0\0\0\1ab", b"\0\0\0\3ab", b"\xff\xff\xff\xffab", b"\0\0\0"]
    records = [key.seal_as_it_is(key.prefix(), plain, ROW) for plain in plains]
    assert clinic.outcomes(records) == [b"a", *["damaged"] * 4]
