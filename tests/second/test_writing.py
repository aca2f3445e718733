"""The program opens the signed, padded and joint files that the second implementation writes."""

import os
import random

import pytest

from machines import EXHAUSTIVE, NATIVE, curves_of
from second import age, files, payload, stanzas
from second.authority import TEXT, Authority
from second.encoding import Refused
from second.signing import Signer, Statement

QUICK_CURVE = "mnt-80" if "mnt-80" in curves_of(NATIVE) else "bls12-381"
BY_ANA = ["-P", "acme/public.json", "--signer", "ana"]
FILE_KEY = os.urandom(32)
STAFF = [["flag", "staff"]]


class Partners(Authority):
    """Bo has a key of each of two joint authorities, and Ana signs for the first."""

    def __init__(self, folder, curve):
        super().__init__(folder, curve, "--insecure", "--scheme", "joint", "--label", "acme")
        self.run(
            "setup", "uni", "--curve", curve, "--insecure", "--scheme", "joint", "--label", "uni"
        )
        self.run("declare", "-a", "uni", "--negatable", "guest")
        for name in ("acme", "uni"):
            self.run("keygen", "-a", name, "--person", "bo", "-o", f"{name}.key", "staff")
        self.run("keygen", "-a", "acme", "--signing", "-n", "ana", "-o", "ana.sign", "manager")
        self.signer = Signer.read(self.text("ana.sign"))
        demands = [
            (self.key("acme/public.json"), STAFF),
            (self.key("uni/public.json"), [["not", "flag", "guest"]]),
        ]
        self.both = stanzas.wrap_joint(demands, FILE_KEY)

    def decrypt(self, file, keys, *options):
        return self.attempt("decrypt", *(f"-k{key}" for key in keys.split()), *options, given=file)


@pytest.fixture(scope="module")
def partners(tmp_path_factory):
    return Partners(tmp_path_factory.mktemp("partners"), QUICK_CURVE)


@pytest.fixture(scope="module")
def ordinary(partners):
    """A stanza of a third authority, which has another scheme and curve."""
    partners.run("setup", "lab", "--scheme", "bb1")
    return stanzas.wrap(partners.key("lab/public.json"), STAFF, FILE_KEY)


@pytest.mark.parametrize("form", ["signer", "padded", "signer padded", "signer padded compressed"])
@pytest.mark.parametrize("size", [0, 300, 2 * payload.CHUNK - 1, payload.FRAME + 1])
def test_signed_and_padded_files(partners, ordinary, form, size):
    contents = random.Random(size).randbytes(size)
    options = {name: partners.signer if name == "signer" else True for name in form.split()}
    file = files.write([ordinary], FILE_KEY, contents, **options)
    result = partners.decrypt(file, "lab/master.json", *BY_ANA * ("signer" in form))
    assert (result.returncode, result.stdout) == (0, contents), result.stderr
    assert b"was signed for" not in result.stderr


@pytest.mark.parametrize("curve", curves_of(NATIVE) if EXHAUSTIVE else [QUICK_CURVE])
def test_a_joint_file(tmp_path, curve):
    partners = Partners(tmp_path, curve)
    file = files.write([partners.both], FILE_KEY, TEXT)
    for keys in [
        "acme.key uni.key",
        "acme/master.json uni.key",
        "acme/master.json uni/master.json",
    ]:
        result = partners.decrypt(file, keys)
        assert (result.returncode, result.stdout) == (0, TEXT), result.stderr
    assert partners.decrypt(file, "acme.key").returncode == 3


def test_a_signed_file_with_a_joint_and_an_ordinary_stanza(partners, ordinary):
    file = files.write([partners.both, ordinary], FILE_KEY, TEXT, partners.signer)
    for keys in ["acme.key uni.key", "acme/master.json uni/master.json", "lab/master.json"]:
        result = partners.decrypt(file, keys, *BY_ANA)
        assert (result.returncode, result.stdout) == (0, TEXT), result.stderr
        assert b"was signed for" not in result.stderr
        held = [partners.key(path) for path in keys.split()]
        assert files.decrypt(held, file, partners.key("acme/public.json")) == TEXT


def test_the_program_names_the_clauses_in_the_same_order(partners):
    options = "-P", "uni/public.json", "--sign", "ana.sign", "--insecure"
    file = partners.encrypt("uni::staff and acme::staff", *options)
    keys = [partners.key(f"{name}/master.json") for name in ("acme", "uni")]
    header, _, file_key, sealed = files.open_header(keys, file)
    theirs, _ = Statement.unseal(files.payload_key(file_key, header), sealed)
    assert theirs.fields()["stanzas"] == partners.signer.statement(header).fields()["stanzas"]


def test_version_1_has_no_joint_stanza(partners, ordinary):
    stanza_list, bodies = zip(partners.both, ordinary, strict=True)
    file = files.assemble(files.new_header(stanza_list), b"".join(bodies), FILE_KEY, TEXT)
    result = partners.decrypt(file, "lab/master.json")
    assert result.returncode == 4 and b"format version 1" in result.stderr
    with pytest.raises(Refused, match="needs version 2"):
        files.decrypt(partners.key("lab/master.json"), file)


@pytest.mark.parametrize("options", [[], ["--follow"]], ids=str)
def test_a_file_for_an_age_recipient(partners, options):
    text = partners.run(
        "age-recipient", "-P", "uni/public.json", "-p", "staff", "--insecure", *options
    )
    recipient = age.read_recipient(text.decode().strip())
    wrapped = stanzas.wrap_joint([(recipient, recipient.document["policy"])], FILE_KEY)
    assert partners.decrypt(files.write([wrapped], FILE_KEY, TEXT), "uni.key").stdout == TEXT
