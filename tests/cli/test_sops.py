"""The recipe for sops in age-plugin-cpabe(1), under the real sops."""

import json
import os
from pathlib import Path

import pytest

from cli.harness import PUBLIC, Terminal, cpabe, inspect, keygen, write
from cli.test_age import identity, recipient, runner

SECRETS = b"password: hunter2\n"


def settings(identities):
    return {"HOME": os.getcwd(), "SOPS_AGE_KEY_FILE": identities, "SOPS_DISABLE_VERSION_CHECK": "1"}


@pytest.fixture
def sops(acme):
    """secrets.yaml is encrypted, to a recipient that follows the public key."""
    client = runner("sops")

    def run(identities, *arguments, fails=""):
        return client(*arguments, "secrets.yaml", fails=fails, **settings(identities))

    to = recipient("staff and level >= 3", "--follow", says="")
    write(".sops.yaml", f"creation_rules:\n  - age: {to}\n")
    write("secrets.yaml", SECRETS)
    run("", "encrypt", "-i")
    run.client = client.client
    return run


def test_a_denial_explains_itself_and_the_other_identities_are_tried(sops):
    ana, bo = identity("ana.key"), identity(keygen("bo", "staff"))
    opened = sops(ana, "decrypt")
    assert (opened.stdout, opened.message) == (SECRETS, "")
    assert sops(bo, "decrypt", fails="needs level >= 3").stdout == b""
    terminal = Terminal("decrypt", "secrets.yaml", program=sops.client, **settings(bo))
    assert terminal.wait_for("needs level >= 3").finish() != 0
    write("both.txt", Path(bo).read_text() + Path(ana).read_text())
    assert sops("both.txt", "decrypt").stdout == SECRETS


def test_rotating_shuts_out_a_revoked_key(sops):
    ana, bo = identity("ana.key"), identity(keygen("bo", "staff", "level = 3"))
    cpabe("revoke", "-a", "acme", "ana")
    # As the manual warns, neither of these replaces the data key.
    sops(bo, "updatekeys", "--yes")
    sops(bo, "--set", '["password"] "changed"')
    assert sops(ana, "decrypt").stdout == b"password: changed\n"
    sops(bo, "rotate", "-i")
    sops(ana, "decrypt", fails="is revoked")
    assert sops(bo, "decrypt").stdout == b"password: changed\n"


def test_inspect_reads_what_sops_stores(sops):
    stored = json.loads(sops(identity("ana.key"), "rotate", "--output-type", "json").stdout)
    (entry,) = stored["sops"]["age"]
    assert inspect(entry["recipient"])["follows"] == os.path.abspath(PUBLIC)
    (stanza,) = inspect(write("data-key.age", entry["enc"]))["stanzas"]
    assert stanza["policy"] == "staff and level >= 3"
