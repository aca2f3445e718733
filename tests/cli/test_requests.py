"""Requests and sealed keys. tests/unit/sealed_key_test.cpp attacks them past every check."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from cli.harness import (
    MASTER,
    PUBLIC,
    SAVED_AS,
    cpabe,
    day,
    decrypt,
    encrypt,
    inspect,
    keygen,
    mode,
    objects,
    opens,
    sealed,
    snapshot,
    write,
)
from cli.key_files import edited, keyring, stored
from machines import ROOT


class Laptop:
    """Somebody's machine, with a keyring and a request of its own."""

    def __init__(self, name):
        self.env = {"XDG_CONFIG_HOME": os.path.abspath(f"{name}-config")}
        self.keyring = f"{name}-config/cpabe/keys"
        self.request = self.run("request").stdout.decode().strip()

    def run(self, *arguments, **options):
        return cpabe(*arguments, env=self.env, **options)


def own_request(*arguments):
    return objects("request", *arguments)[0]["request"]


def roster(rows, *arguments, **options):
    write("staff.csv", "name,attributes,request\n" + "".join(",".join(r) + "\n" for r in rows))
    command = ["keygen", "-a", "acme", "--roster", "staff.csv", "-o", "out", *arguments]
    return objects(*command, "--request-column", "request", **options)


def test_from_request_to_file():
    first = cpabe("request")
    (request,) = first.stdout.decode().splitlines()
    (code,) = re.findall(r"\d{5}(?: \d{5}){4}", first.message)
    (again,) = objects("request")
    assert (again["request"], again["check_code"], again["new"]) == (request, code, False)
    assert (mode(again["file"]), mode(Path(again["file"]).parent)) == (0o600, 0o700)
    assert inspect(request)["check_code"] == inspect(again["file"])["check_code"] == code

    key = keygen("bo", "secret-project", "--to", request, says=code)
    assert mode(key) == 0o644 and b"secret-project" not in Path(key).read_bytes()
    facts = inspect(key)
    assert (facts["kind"], facts["serial"], facts["check_code"]) == ("sealed-key", "2", code)
    assert objects("list", "-a", "acme")[1]["request"] == request
    path = sealed("secret-project")
    decrypt(path, key=key, expect=2, says="cpabe import")
    (imported,) = objects("import", key, says=inspect(PUBLIC)["fingerprint"])
    assert (imported["sealed"], imported["name"]) == (True, "bo")
    assert cpabe("decrypt", "-c", path).stdout == b"secret"


def test_only_the_maker_of_the_request_can_import():
    bo, eve = Laptop("bo"), Laptop("eve")
    key = keygen("bo", "x", "--to", bo.request)
    eve.run("import", key, expect=3, says="not made here")
    # Eve gets past that check by giving her secret the name of Bo's request.
    own = "eve-config/cpabe/requests/1.json"
    edited(own, own, request=bo.request)
    eve.run("import", key, expect=4, says="does not open")
    assert not Path(eve.keyring).exists()
    bo.run("import", key)


def test_every_field_of_a_sealed_key_is_signed():
    cpabe("setup", "other")
    request, second = own_request(), own_request("--new")
    ours = json.loads(Path(keygen("bo", "x", "--to", request)).read_text())
    theirs = json.loads(
        Path(keygen("zed", "x", "--to", second, "--expires", day(9), authority="other")).read_text()
    )
    for fields in [
        ["request"],
        ["serial"],
        ["expires"],
        ["box"],
        ["signature"],
        ["authority", "fingerprint"],
    ]:
        forged = write("forged.key", json.dumps(ours | {name: theirs[name] for name in fields}))
        cpabe("import", forged, expect=4, says="signature does not verify")
    cpabe("import", "--fingerprint", ours["fingerprint"], "zed.key", expect=4)
    assert stored() == []
    cpabe("import", "bo.key", "zed.key")  # the older request still serves


def test_a_stolen_request_gets_nothing_after_replace():
    stolen = Laptop("stolen")
    stolen.run("import", keygen("bo", "x", "--to", stolen.request))
    assert opens(stolen.keyring, sealed("x"))
    before = snapshot("acme")
    keygen("bo", "x", "--replace", "--to", stolen.request, expect=1, says="request --new")
    assert snapshot("acme") == before

    new = Laptop("new")
    key = keygen("bo", "x", "--replace", "--to", new.request)
    stolen.run("import", key, expect=3)
    new.run("import", key)
    assert [opens(one.keyring, sealed("x")) for one in (stolen, new)] == [False, True]
    for spelling in [stolen.request, stolen.request.upper()]:
        for name in ["bo", "someone"]:
            keygen(name, "x", "--to", spelling, expect=1, says="revoked key")
    # A roster that lags behind neither seals to it nor takes the new key away.
    assert roster([("bo", "x", stolen.request)], "--sync", "--allow-mass-revocation") == []
    assert opens(new.keyring, sealed("x"))
    assert roster([("bo", "x;y", stolen.request)], says="gets no key") == []
    assert len(roster([("bo", "x;y", new.request)])) == 1


def test_revoking_by_hand_bars_the_request_for_good():
    request = own_request()
    keygen("bo", "x", "--to", request)
    cpabe("revoke", "-a", "acme", "bo")
    cpabe("revoke", "-a", "acme", "--undo", "bo")
    keygen("bo", "x", "--to", request, expect=1, says="revoked key")
    keygen("bo", "x", "--to", own_request("--new"))


def test_a_request_under_a_second_name_is_pointed_out():
    request = own_request()
    keygen("bo", "x", "--to", request)
    keygen("BO", "y", "--to", request, "--strict")
    keygen("cy", "x", "--to", request, expect=2, says="is that of 'bo'")
    assert roster([("cy", "x", request)], expect=2, says="is that of 'bo'") == []
    assert len(roster([("cy", "x", request)], "--same-person")) == 1


def test_a_request_as_people_send_it():
    request = own_request()
    mail = f"Hello,\n\n> {request[:40]}\n> {request[40:]}\n\nas I said: <{request}>.\nBo\n"
    texts = [way(text) for way in SAVED_AS.values() for text in (request + "\n", mail)]
    for text in [*texts, request.upper(), cpabe("request", "--json").stdout]:
        assert inspect(write("sent", text))["request"] == request
    for to in [f" {request[:30]} {request[30:].upper()}\n", write("mail.txt", mail), "-"]:
        assert inspect(keygen("bo", "x", "--to", to, stdin=request.encode()))["request"] == request


def test_what_is_no_request_issues_nothing():
    (first,), second = objects("request"), own_request("--new")
    request = first["request"]
    before = snapshot("acme")
    for to, cause in {
        request[:-1]: "mistyped",
        request[:20] + ("q" if request[20] != "q" else "p") + request[21:]: "mistyped",
        write("two", f"{request}\n{second}\n"): "several requests",
        write("none", "hello"): "holds no request",
        "bo@example.org": "neither a file nor a request",
        first["file"]: "is the secret key of a request",
        MASTER: "is a master key",
    }.items():
        keygen("bo", "x", "--to", to, expect=2, says=cause)
    keygen("bo", "x", "--to", request, "--protect", expect=2, says="needs no passphrase")
    assert snapshot("acme") == before


def test_the_passphrase_of_a_request_goes_to_the_stored_key():
    request, phrase = own_request(), write("phrase", "horse")
    (facts,) = objects("request", "--new-passphrase-file", phrase)
    assert (facts["request"], facts["protected"]) == (request, True)
    key = keygen("bo", "x", "--to", request)
    cpabe("import", key, expect=1, says="passphrase")
    assert objects("import", key, "--passphrase-file", phrase)[0]["protected"]
    decrypt("--test", "--passphrase-file", phrase, sealed("x"), key=keyring())
    cpabe("passphrase", "--remove", "--passphrase-file", phrase, facts["file"])
    cpabe("import", keygen("bo", "y", "--to", request))
    encrypt("x", "-fo", facts["file"], expect=1, says="never overwritten")


def test_a_roster_seals_each_key_to_its_owner():
    bo, cy = Laptop("bo"), Laptop("cy")
    rows = [("bo", "x", bo.request), ("cy", "y", cy.request.upper())]
    planned = roster(rows, "--dry-run")
    assert [key["check_code"] for key in planned] == [inspect(r[2])["check_code"] for r in rows]
    assert roster(rows, says="sealed 2 keys") == planned
    assert (mode("out"), mode("out/bo.key")) == (0o755, 0o644)
    bo.run("import", "out/bo.key"), cy.run("import", "out/bo.key", expect=3)
    assert roster(rows) == []

    newer = Laptop("newer")
    assert [key["name"] for key in roster([rows[0], ("cy", "y", newer.request)])] == ["cy"]
    newer.run("import", "out/cy.key"), cy.run("import", "out/cy.key.3")
    # Without the column, a changed row's key is still sealed.
    changed = b"name,attributes\nbo,x;z\n"
    cpabe("keygen", "-a", "acme", "--roster", "-", "-o", "out", stdin=changed)
    bo.run("import", "out/bo.key", says="x, z")


def test_no_plain_key_lies_among_sealed_ones():
    rows = [("bo", "x", own_request()), ("cy", "x", "")]
    roster(rows, expect=2, says="'cy' needs a key, and has no request")
    assert os.listdir("out") == ["bo.key"]
    roster(rows, "--protect")
    assert inspect("out/bo.key")["kind"] == "sealed-key" and inspect("out/cy.key")["protected"]
    assert [line[:3] for line in Path("out.passphrases.csv").read_text().split()[1:]] == ["cy,"]
    assert roster(rows) == []


def test_a_rosters_requests_are_checked():
    one, two = own_request(), own_request("--new")
    roster([("bo", "x", one), ("cy", "x", one)], expect=2, says="same request as row 2")
    roster([("bo", "x", one[:-2])], expect=2, says="row 2")
    roster([("bo", "x", one), ("bo", "y", two)], "--merge", expect=2, says="different requests")
    rows = [("bo", "x", ""), ("bo", "y", one), ("bo", "z", one)]
    assert [key["request"] for key in roster(rows, "--merge")] == [one]


def test_renewals_are_imported_over_the_key_that_they_renew():
    cpabe("setup", "short", "--lifetime", "60")
    first = keygen("bo", "x", "--to", own_request(), authority="short")
    later = {"faults": {"days": 30}}
    (renewed,) = objects("renew", "-a", "short", "-o", "web", **later)
    statuses = [key["status"] for key in objects("import", first, renewed["file"], first, **later)]
    assert statuses == ["added", "replaced", "unchanged"]
    assert [inspect(path)["expires"] for path in stored()] == [inspect(renewed["file"])["expires"]]
    cpabe("encrypt", "-P", "short/public.json", "-p", "x", "-o", "late", faults={"days": 80})
    assert opens(keyring(), "late")


@pytest.mark.parametrize("scheme", ["waters", "bb1"])
def test_an_authority_of_the_first_release_seals_in_place(scheme):
    shutil.copytree(ROOT / f"tests/frozen/1/{scheme}/bls12-381", "old")
    held = inspect("old/ana.key")
    key = keygen("new", *held["attributes"], "--to", own_request(), authority="old")
    cpabe("import", "--fingerprint", held["fingerprint"], key, "old/bo.key")
    decrypt("--test", "old/simple.cpabe", key=keyring())
    assert json.loads(Path("old/public.json").read_text())["cpabe"] == 1


def test_a_forgotten_option_writes_no_plain_key_in_silence(acme):
    def from_roster(text, *arguments, **options):
        write("plain.csv", text)
        cpabe("keygen", "-a", "acme", "--roster", "plain.csv", "-o", "out", *arguments, **options)

    from_roster(f"name,attributes,to\nbo,staff,{Laptop('bo').request}\n", "--request-column", "to")
    from_roster("name,attributes\nbo,staff\ned,staff\n", expect=2, says="has no request")
    assert os.listdir("out") == ["bo.key"]
    keygen("bo", "--replace", "staff", expect=2, says="had a sealed key")


def test_an_unsigned_stop_does_not_make_a_roster_forget_a_request(acme):
    keygen("bo", "--to", Laptop("bo").request, "staff")
    ledger = Path("acme/ledger.jsonl")
    issued = json.loads(next(line for line in ledger.open() if '"bo"' in line))
    planted = {name: value for name, value in issued.items() if name != "ext"} | {"serial": "3"}
    stop = {"event": "stop", "date": day(0), "serials": [["2", "2"]]}
    with ledger.open("a") as file:
        print(json.dumps(planted), json.dumps(stop), sep="\n", file=file)
    write("plain.csv", "name,attributes\nbo,staff;legal\n")
    cpabe("keygen", "-a", "acme", "--roster", "plain.csv", "-o", "out")
    assert inspect("out/bo.key")["kind"] == "sealed-key"
