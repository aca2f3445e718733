"""The second implementation reads the ledger and the public key of an authority with a lifetime."""

import json
from pathlib import Path

import pytest

from cli.harness import cpabe, day, keygen, opens, write
from cli.ledgers import LEDGER, PUBLIC, add_line, create, line_with, lines, listing, on, renew
from second import files, serials
from second.encoding import to_base64
from second.keys import read_key
from second.ledger import Ledger
from second.ledger_graph import Graph


@pytest.fixture(autouse=True)
def corp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create("ana", "bo", lifetime=None)
    on(0, "publish", "--lifetime", "60")
    keygen("cy", "staff", "--expires", day(70), "--serial", "1000", authority="corp")
    keygen("di", "staff", "--serial", "2000", authority="corp")
    renew(30), on(30, "revoke", "--superseded"), on(31, "revoke", "--at-expiry", "bo", "cy")
    on(31, "revoke", "--undo", "--at-expiry", "cy"), on(31, "revoke", "di"), renew(91)


def read(text=None):
    public = read_key(Path(PUBLIC).read_bytes()).document
    ledger = Ledger(text.encode() if text else LEDGER.read_bytes())
    return public, ledger, Graph(ledger.events, public)


def test_both_read_the_same_keys():
    public, ledger, _ = read()
    assert (ledger.lifetime, public["retired"]) == (60, [[day(90), [["2000", "2000"]]]])
    assert serials.union(serials.parse_serials(public["revoked"]), [(2000, 2000)]) == ledger.revoked
    theirs = [
        (ledger.last_day(entry), serials.holds(ledger.stopped, int(entry["serial"])))
        for entry in ledger.issued
    ]
    assert theirs == [(key["expires"], key["stopped"]) for key in listing().values()]
    assert len(set(theirs)) == 6


def test_both_find_the_same_lines_signed_and_missing():
    _, ledger, graph = read()
    assert len(graph.signed) == len(ledger.events) and not graph.missing
    on(91, "publish")
    assert [to_base64(head) for head in graph.heads] == read()[0]["ext"]["heads"]

    _, ledger, graph = read(LEDGER.read_text().replace('"name":"di"', '"name":"ed"'))
    assert (len(ledger.events) - len(graph.signed), len(graph.missing)) == (1, 1)
    add_line(**json.loads(lines()[line_with('"name":"di"')]) | {"serial": "3000"})
    assert len(read()[2].texts.keys() - read()[2].signed) == 1
    on(91, "list", "--adopt")
    assert read()[2].texts.keys() == read()[2].signed


def test_its_files_shut_out_a_retired_key():
    data = files.encrypt(read_key(Path(PUBLIC).read_bytes()), [["flag", "staff"]], b"text")
    path = write("file.cpabe", data)
    assert cpabe("decrypt", "-k", "day91/ana.2001.key", "-c", path).stdout == b"text"
    assert not opens("day30/di.2000.key", path)
