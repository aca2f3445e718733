"""The administrator's commands."""

import random

from .. import Plan, case
from ..world import ROSTER_OPTIONS, ROWS, World, prose, word, words

PEOPLE = 200


def changing(w: World) -> float:
    return w.least.start + w.least.ledger("acme")


def declaring(w: World, values: list[str]) -> float:
    """Each is read, and then written and hashed for the public key and for the ledger."""
    size = sum(len(f'["text","",""],{one}') for one in values)
    text = size * (3 * w.least.parse + 2 * w.least.digest)
    return w.least.ledger("acme") + w.least.file_synced + text


def listing(w: World) -> float:
    return changing(w) - w.least.file_synced


@case("command")
def setup(w: World, _: int) -> Plan:
    least = w.least.start + w.least.decapsulate(1) + 3 * w.least.file_synced
    return w.command("setup", "acme"), least


@case("command", 5, "attributes")
def keygen(w: World, n: int) -> Plan:
    step = w.command("keygen", "-a", w.authority.directory, "-o", "new.key", *words(n))
    return step, changing(w) + w.least.key(n) + w.least.file_synced


@case("command", PEOPLE, "people")
def keygen_one_more(w: World, n: int) -> Plan:
    w.organisation(n)
    step = w.command("keygen", "-a", "acme", "-n", word(), "-o", "new.key", *words(ROWS))
    return step, changing(w) + w.least.key(ROWS) + w.least.file_synced


def many_keys(w: World, count: int) -> float:
    return changing(w) + count * (w.least.key(ROWS, kept=True) + w.least.file_written)


@case("command", 50, "people")
def keygen_roster(w: World, n: int) -> Plan:
    assert w.authority
    return w.command("keygen", *w.roster(n)), many_keys(w, n)


@case("command", PEOPLE, "people")
def keygen_roster_unchanged(w: World, n: int) -> Plan:
    w.organisation(n)
    least = listing(w) + w.least.text("staff.csv")
    return w.command("keygen", "--sync", *ROSTER_OPTIONS), least


@case("command", 50, "people")
def renew(w: World, n: int) -> Plan:
    w.organisation(n)
    return w.command("renew", "-a", "acme", "-o", "renewed", "--plain"), many_keys(w, n)


@case("command", PEOPLE, "people")
def list_(w: World, n: int) -> Plan:
    w.organisation(n)
    return w.command("list", "-a", "acme"), listing(w)


@case("command", PEOPLE, "people")
def list_verify(w: World, n: int) -> Plan:
    w.organisation(n)
    return w.command("list", "-a", "acme", "--verify"), listing(w)


@case("command", PEOPLE, "people")
def list_can_open(w: World, n: int) -> Plan:
    w.organisation(n)
    _, dept, site, _ = w.output("tail", "-n1", "staff.csv").split(",")
    file = w.encrypted(prose(100), f"dept = {dept} or site = {site}")
    return w.command("list", "-a", "acme", "--can-open", file), listing(w)


@case("command", PEOPLE, "people")
def inspect_ledger(w: World, n: int) -> Plan:
    w.organisation(n)
    return w.command("inspect", "acme/ledger.jsonl"), listing(w)


@case("command", PEOPLE, "people")
def revoke(w: World, n: int) -> Plan:
    w.organisation(n)
    step = w.command("revoke", "-a", "acme", f"p{random.randrange(n)}")
    return step, changing(w) + w.least.file_synced


@case("command", PEOPLE, "people")
def publish(w: World, n: int) -> Plan:
    w.organisation(n)
    return w.command("publish", "-a", "acme", "--valid-for=30"), changing(w) + w.least.file_synced


@case("command", 100, "values")
def declare(w: World, n: int) -> Plan:
    values = [f"dept = {one}" for one in words(n)]
    step = w.command("declare", "-a", w.authority.directory, *values)
    return step, w.least.start + declaring(w, values)


@case("command", 5, "shares")
def split(w: World, n: int) -> Plan:
    sizes = f"--threshold={n // 2 + 2}", f"--shares={n + 1}"
    step = w.command("split", "-a", w.authority.directory, *sizes, "-o", "shares")
    return step, w.least.start + (n + 1) * (w.least.signature + w.least.file_synced)
