"""The program and the second implementation read each other's files."""

import json
import random

import pytest

from second import files, payload
from second.authority import CURVES, TEXT, Authority, on_one_curve, on_rich_curves
from second.encoding import Refused
from second.keys import read_key
from second.schemes import SCHEMES


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("curve", CURVES)
def test_every_scheme_on_every_curve(tmp_path, curve, scheme):
    acme = Authority(tmp_path, curve, "--scheme", scheme, "--insecure")
    assert acme.key("acme/public.json").scheme.name == scheme
    file = acme.encrypt("legal", "--insecure")
    assert files.decrypt(acme.issue("ana", "audit", "legal"), file) == TEXT
    assert files.decrypt(acme.key("acme/master.json"), file) == TEXT


@pytest.mark.parametrize("scheme", ["waters", "waters-g2", "fabeo", "bsw"])
@on_rich_curves
def test_nested_gates_and_repeated_labels(tmp_path, curve, scheme):
    acme = Authority(tmp_path, curve, "--scheme", scheme)
    file = acme.encrypt("3 of (a and b, c, 1 of (c, a), dept = Büro) and 2 of (b, a)")
    assert files.decrypt(acme.issue("ana", "a", "b", "dept = Büro"), file) == TEXT
    with pytest.raises(Refused, match="does not satisfy"):
        files.decrypt(acme.issue("bob", "a", "b"), file)


@on_rich_curves
def test_numbers_and_dates(tmp_path, curve):
    acme = Authority(tmp_path, curve)
    file = acme.encrypt("level >= 5 and floor <= 2 and hired in 2024-01-01..2024-01-09")
    ana = acme.issue("ana", "level = 3", f"level = {2**64 - 1}", "floor = 0", "hired = 2024-01-05")
    assert files.decrypt(ana, file) == TEXT
    with pytest.raises(Refused, match="does not satisfy"):
        files.decrypt(acme.issue("bob", "level = 4", "floor = 0", "hired = 2024-01-05"), file)


@on_rich_curves
def test_revocation_and_expiry(tmp_path, curve):
    acme = Authority(tmp_path, curve, "--expiry")
    bob = acme.issue("bob", "a", "b")
    ana = acme.issue("ana", "--expires", "2150-01-01", "a", "b")
    acme.run("revoke", "-a", "acme", "bob")
    file = acme.encrypt("a and b")
    assert files.decrypt(ana, file) == TEXT
    with pytest.raises(Refused, match="does not satisfy"):
        files.decrypt(bob, file)


@pytest.mark.parametrize("attribute", ["n = 0", "n = 6", "d = 2024-01-01", "d = 2199-12-31"])
@on_one_curve
def test_bb1_takes_values(tmp_path, curve, attribute):
    acme = Authority(tmp_path, curve, "--scheme", "bb1")
    assert files.decrypt(acme.issue("ana", attribute, "other"), acme.encrypt(attribute)) == TEXT


@pytest.mark.parametrize("options", [[], ["--compress"], ["--armor"]], ids=str)
@pytest.mark.parametrize("size", [0, payload.CHUNK, payload.FRAME + 1])
@on_one_curve
def test_payloads(tmp_path, curve, size, options):
    acme = Authority(tmp_path, curve)
    contents = random.Random(size).randbytes(size)
    file = acme.encrypt("a", *options, contents=contents)
    assert files.decrypt(acme.key("acme/master.json"), file) == contents


@on_one_curve
def test_protected_key(tmp_path, curve):
    acme = Authority(tmp_path, curve)
    (tmp_path / "phrase").write_bytes("un caf\u00e9 sans sucre\n".encode())
    options = "--protect", "--new-passphrase-file", "phrase"
    ana = acme.issue("ana", *options, "a", passphrase="un cafe\u0301 sans sucre")
    assert ana.document["protection"]
    assert files.decrypt(ana, acme.encrypt("a")) == TEXT


@on_one_curve
def test_delegated_key_and_file_rewrapped_for_two_authorities(tmp_path, curve):
    acme = Authority(tmp_path, curve)
    acme.run("setup", "other", "--curve", curve, "--scheme", "bsw")
    acme.issue("ana", "a", "b", "c")
    acme.run("delegate", "-k", "ana", "-o", "phone", "b")
    (tmp_path / "file.cpabe").write_bytes(acme.encrypt("a"))
    recipients = "-P", "other/public.json", "-P", "acme/public.json"
    acme.run("rewrap", "-k", "ana", *recipients, "-p", "b", "--allow-wider", "file.cpabe")
    for path in ("phone", "other/master.json"):
        assert files.decrypt(acme.key(path), acme.text("file.cpabe")) == TEXT


@pytest.mark.parametrize(
    ("path", "change", "reason"),
    [
        ("acme/public.json", {"revision": "9"}, "signature"),
        ("acme/master.json", {"fingerprint": "00" * 32}, "fingerprint"),
        ("ana", {"serial": "9"}, "checksum"),
    ],
)
@on_one_curve
def test_edited_keys_are_refused(tmp_path, curve, path, change, reason):
    acme = Authority(tmp_path, curve)
    acme.issue("ana", "a")
    with pytest.raises(Refused, match=reason):
        read_key(json.dumps(json.loads(acme.text(path)) | change).encode())


@on_rich_curves
def test_the_program_opens_what_is_written_here(tmp_path, curve):
    acme = Authority(tmp_path, curve)
    acme.issue("ana", "a", "level = 4")
    policy = [["of", 2, 3], ["flag", "a"], ["text", "dept", "x"], ["number", "level", "3", "5"]]
    contents = TEXT * 5000
    file = files.encrypt(acme.key("acme/public.json"), policy, contents)
    for path in ("ana", "acme/master.json"):
        assert acme.run("decrypt", "-k", path, given=file) == contents
