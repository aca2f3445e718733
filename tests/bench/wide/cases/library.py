"""Keys, the authority and policies from C, and the same from Python."""

import ctypes
import random
from pathlib import Path

import cpabe
from cpabe._library import Buffer, c, options, texts

from .. import Plan, case
from ..native import Keys, ok, reader
from ..world import ROWS, World, all_of, word, words
from .authority import PEOPLE, declaring

CALLS = 20


def result() -> object:
    return ctypes.pointer(Buffer())


def creating(w: World) -> float:
    return w.least.decapsulate(1) + 3 * w.least.file_synced


@case("c")
def setup(w: World, _: int) -> Plan:
    return lambda: ok(c.cpabe_setup, b"acme", None), creating(w)


@case("python")
def create(w: World, _: int) -> Plan:
    return lambda: cpabe.Authority.create("acme").public_key, creating(w)


@case("c", PEOPLE, "people")
def issue(w: World, n: int) -> Plan:
    w.organisation(n)
    arguments = b"acme", w.authority.master_key._handle, *texts(words(ROWS)), None, result()
    return lambda: ok(c.cpabe_issue, *arguments), w.least.ledger("acme") + w.least.key(ROWS)


@case("python", PEOPLE, "people")
def issue_(w: World, n: int) -> Plan:
    w.organisation(n)
    least = w.least.ledger("acme") + w.least.key(ROWS) + w.least.file_synced
    return lambda: w.authority.issue(*w.attributes, name=word()).save("new.key"), least


@case("c", PEOPLE, "people")
def revoke(w: World, n: int) -> Plan:
    w.organisation(n)
    arguments = b"acme", w.authority.master_key._handle, options(name=f"p{random.randrange(n)}")
    return lambda: ok(c.cpabe_revoke, *arguments), w.least.ledger("acme") + w.least.file_synced


@case("python", PEOPLE, "people")
def revoke_(w: World, n: int) -> Plan:
    w.organisation(n)
    least = w.least.ledger("acme") + w.least.file_synced
    return lambda: w.authority.revoke(f"p{random.randrange(n)}"), least


@case("c", 100, "values")
def declare(w: World, n: int) -> Plan:
    values = [f"dept = {one}" for one in words(n)]
    arguments = b"acme", w.authority.master_key._handle, *texts(values), None
    return lambda: ok(c.cpabe_declare, *arguments), declaring(w, values)


@case("python", 100, "values")
def declare_(w: World, n: int) -> Plan:
    authority, values = w.authority, [f"dept = {one}" for one in words(n)]
    return lambda: authority.declare(*values), declaring(w, values)


@case("c", 5, "attributes")
def delegate(w: World, n: int) -> Plan:
    held = words(n + 1)
    arguments = cpabe.Key(w.key_of(held))._handle, *texts(held[:n]), None, result()
    return lambda: ok(c.cpabe_delegate, *arguments), w.least.key(n)


@case("python", 5, "attributes")
def delegate_(w: World, n: int) -> Plan:
    held = words(n + 1)
    parent = cpabe.Key(w.key_of(held))
    return lambda: parent.delegate(*held[:n]), w.least.key(n)


@case("c", 5, "attributes")
def load_key(w: World, n: int) -> Plan:
    path = w.key_of(words(n))
    text, handle, contents = Path(path).read_bytes(), ctypes.c_void_p(), result()

    def step() -> None:
        for _ in range(CALLS):
            ok(c.cpabe_key_load, path.encode(), None, ctypes.byref(handle))
            ok(c.cpabe_key_contents, handle, contents)
            c.cpabe_key_free(handle)
            ok(c.cpabe_key_parse, text, len(text), None, ctypes.byref(handle))
            c.cpabe_key_free(handle)

    return step, 2 * CALLS * (w.least.text(path) + len(text) * w.least.digest)


@case("python", 5, "attributes")
def load_and_inspect_key(w: World, n: int) -> Plan:
    """Inspecting a key checks every part."""
    path = w.key_of(words(n))
    return lambda: cpabe.Key(path).inspect(), w.least.text(path) + w.least.decapsulate(n + 31)


def parsing(w: World, each: list[bytes]) -> float:
    return sum(w.least.call + len(one) * w.least.parse for one in each)


@case("c", 10, "messages")
def inspect(w: World, n: int) -> Plan:
    messages, facts = w.ciphertexts(n), result()
    sources = [reader(one) for one in messages]
    return lambda: [ok(c.cpabe_inspect, *one, None, facts) for one in sources], parsing(w, messages)


@case("python", 10, "messages")
def inspect_(w: World, n: int) -> Plan:
    messages = w.ciphertexts(n)
    return lambda: [cpabe.inspect(one) for one in messages], parsing(w, messages)


@case("c", 10, "conditions")
def check_policy(w: World, n: int) -> Plan:
    keys, facts = Keys(w.public), result()
    policies = [all_of(words(n)).encode() for _ in range(CALLS)]

    def step() -> None:
        for one in policies:
            ok(c.cpabe_check_policy, one, *keys.array, None, facts)

    return step, parsing(w, policies)


@case("python", 10, "conditions")
def check_policy_(w: World, n: int) -> Plan:
    key, policies = cpabe.Key(w.public), [all_of(words(n)) for _ in range(CALLS)]
    least = parsing(w, [one.encode() for one in policies])
    return lambda: [cpabe.check_policy(one, key) for one in policies], least


@case("python", 100, "values")
def quote_and_text(w: World, n: int) -> Plan:
    values = words(n)
    least = parsing(w, [one.encode() for one in values])
    return lambda: [(cpabe.quote(one), cpabe.text(one)) for one in values], least


@case("c", 100, "failures")
def options_and_errors(w: World, n: int) -> Plan:
    error, no_callback = ctypes.c_void_p(), c.cpabe_options_on_warning.argtypes[1]()

    def step() -> None:
        for _ in range(n):
            c.cpabe_version()
            given = c.cpabe_options_new()
            c.cpabe_options_add(given, b"unknown", b"value")
            c.cpabe_options_on_warning(given, no_callback, None)
            c.cpabe_setup(b"unmade", given, ctypes.byref(error))
            assert c.cpabe_error_status(error) == 2
            c.cpabe_error_reason(error)
            c.cpabe_error_message(error)
            c.cpabe_error_free(error)
            c.cpabe_options_free(given)

    return step, n * 10 * w.least.call
