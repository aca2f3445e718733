"""The commands of a key's holder, the classic commands, and age's plugin."""

import os

from .. import Plan, case
from ..world import ROWS, World, all_of, prose, word, words
from .files import reading, writing


@case("command", 3, "keys")
def import_(w: World, n: int) -> Plan:
    """Every part of a key is checked, by one product of pairings."""
    keys = [w.key_of(words(ROWS)) for _ in range(n)]
    each = w.least.decapsulate(ROWS + 31) + w.least.file_synced
    return w.command("import", *keys), w.least.start + w.least.text(*keys) + n * each


@case("command")
def request(w: World, _: int) -> Plan:
    return w.command("request"), w.least.start + w.least.signature + w.least.file_synced


@case("command")
def passphrase(w: World, _: int) -> Plan:
    step = w.command("passphrase", "--new-passphrase-file", w.file(" ".join(words(5))), w.key)
    return step, w.least.start + w.least.stretch + w.least.file_synced


@case("command", 5, "attributes")
def delegate(w: World, n: int) -> Plan:
    held = words(n + 1)
    step = w.command("delegate", "-k", w.key_of(held), "-o", "less.key", *held[:n])
    return step, w.least.start + w.least.key(n) + w.least.file_synced


@case("command", 10, "conditions")
def age_recipient(w: World, n: int) -> Plan:
    step = w.command("age-recipient", "-P", w.public, "-p", all_of(words(n)))
    return step, w.least.start + w.least.text(w.public) + 3 * w.least.signature


@case("command", 5, "attributes")
def age_identity(w: World, n: int) -> Plan:
    key = w.key_of(words(n))
    step = w.command("age-identity", "-k", key, "-o", "identity")
    return step, w.least.start + w.least.text(key) + w.least.file_synced


def age_alone(w: World, plain: str, decrypting: bool) -> float:
    """What age takes with a key of its own."""
    w.output("age-keygen", "-o", "own.key")
    command = ["age", "-e", "-i", "own.key", plain]
    w.output(*command[:-1], "-o", "own.age", plain)
    return w.least.of(
        w.program(*(["age", "-d", "-i", "own.key", "own.age"] if decrypting else command))
    )


def recipient_for(w: World, attributes: list[str]) -> str:
    return w.output("cpabe", "age-recipient", "-P", w.public, "-p", all_of(attributes)).strip()


@case("plugin", 6, "rows")
def age_encrypt(w: World, n: int) -> Plan:
    plain = w.file(prose(1000))
    step = w.program("age", "-r", recipient_for(w, words(n)), plain)
    return step, age_alone(w, plain, False) + w.least.start + w.least.encapsulate(n)


@case("plugin", 6, "rows")
def age_decrypt(w: World, n: int) -> Plan:
    plain, held = w.file(prose(1000)), words(n)
    w.output("age", "-r", recipient_for(w, held), "-o", "file.age", plain)
    w.command("age-identity", "-k", w.key_of(held), "-o", "identity")()
    step = w.program("age", "-d", "-i", "identity", "file.age")
    return step, age_alone(w, plain, True) + w.least.start + w.least.decapsulate(n)


def classic_key(w: World, attributes: list[str]) -> None:
    w.output("cpabe-setup")
    w.output("cpabe-keygen", "pub_key", "master_key", *attributes)


@case("command")
def classic_setup(w: World, _: int) -> Plan:
    least = w.least.start + w.least.decapsulate(1) + 3 * w.least.file_synced
    return w.program("cpabe-setup"), least


@case("command", 5, "attributes")
def classic_keygen(w: World, n: int) -> Plan:
    w.output("cpabe-setup")
    least = w.least.start + w.least.key(n) + 2 * w.least.file_synced
    return w.program("cpabe-keygen", "pub_key", "master_key", *words(n)), least


@case("command", 1_000_000, "bytes")
def classic_enc(w: World, n: int) -> Plan:
    w.output("cpabe-setup")
    return w.program("cpabe-enc", "pub_key", w.file(prose(n)), w.policy), writing(w, n)


@case("command", 1_000_000, "bytes")
def classic_dec(w: World, n: int) -> Plan:
    classic_key(w, w.attributes)
    w.output("cpabe-enc", "pub_key", name := w.file(prose(n), word()), w.policy)
    assert not os.path.exists(name)
    return w.program("cpabe-dec", "pub_key", "priv_key", f"{name}.cpabe"), reading(w, n)
