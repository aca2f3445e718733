"""The second implementation reads the program's requests, sealed keys and shares."""

import json

import pytest

from second import sealed, shares
from second.authority import Authority
from second.encoding import Refused


@pytest.fixture
def acme(tmp_path):
    return Authority(tmp_path, "bls12-381")


@pytest.mark.parametrize("expires", [None, "2150-01-31"])
def test_a_request_and_its_sealed_key(acme, expires):
    made = json.loads(acme.run("request", "--json"))
    secret, point = (
        sealed.read_request_key(acme.text(made["file"])),
        sealed.read_request(made["request"]),
    )
    assert point == bytes(secret.public_key) and len(made["request"]) == 72
    assert made["check_code"] == sealed.check_code(point)

    options = ["--to", made["request"], "--expires", expires or "never"]
    key = sealed.open_sealed(acme.run("keygen", "-a", "acme", *options, "x"), secret).document
    assert (key["attributes"], key["expires"]) == ([["flag", "x"]], expires)


@pytest.mark.parametrize("options", ["waters", "joint --label acme"])
def test_shares(tmp_path, options):
    acme = Authority(tmp_path, "bls12-381", "--scheme", *options.split())
    acme.run("split", "-a", "acme", "--threshold", "3", "--shares", "4", "-o", ".")
    found = [shares.read_share(acme.text(f"share-{i}.json")) for i in (1, 3, 4)]
    assert shares.combine(found).secret.items == acme.key("acme/master.json").secret.items
    with pytest.raises(Refused, match="too few"):
        shares.combine(found[1:])
