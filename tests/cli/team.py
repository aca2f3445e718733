"""A tree with rules, in the directory "tree", with Ana's key in the keyring."""

import os
import shutil
from pathlib import Path

from cli.harness import cpabe, elsewhere, inspect, objects, write

ADMIN = "../acme"
BY_HAND = ["-P", "public.json"]
RULES = """\
[[rule]]
path = "legal/"
policy = "staff and dept = legal"
armor = true

[[rule]]
path = "*.tmp"
skip = true

[[rule]]
path = "*"
policy = "staff"
"""


def rules(body=RULES, top=""):
    return write(".cpabe.toml", f'public_key = "public.json"\n{top}\n{body}')


def enter_tree(monkeypatch):
    cpabe("import", "ana.key")
    cpabe("keygen", "-a", "acme", "-n", "bo", "-o", "bo.key", "staff")
    os.makedirs("tree/legal")
    monkeypatch.chdir("tree")
    publish()
    rules()


def publish():
    shutil.copy(f"{ADMIN}/public.json", "public.json")


def revoke(*arguments):
    cpabe("revoke", "-a", ADMIN, *arguments)
    publish()


def update(**options):
    return cpabe("encrypt", "-ufr", ".", **options)


def secret(name, text, *arguments):
    """Leaves only the encrypted file, under its rule unless the arguments say otherwise."""
    path = Path(f"{name}.cpabe")
    path.parent.mkdir(exist_ok=True)
    data = text.encode() if isinstance(text, str) else text
    path.unlink(missing_ok=True)
    cpabe("encrypt", "-o", path, *arguments, stdin=data)
    return path


def planted(name, text, *arguments):
    """As someone would who minds neither the rules nor our authority."""
    data = cpabe("encrypt", *BY_HAND, *arguments, stdin=text.encode(), env=elsewhere()).stdout
    return write(f"{name}.cpabe", data)


def contents(path):
    return cpabe("decrypt", "-c", path).stdout.decode()


def policy_of(path):
    return " | ".join(stanza["policy"] for stanza in inspect(path)["stanzas"])


def problems(*arguments, **options):
    results = objects("status", *arguments, expect=None, **options)
    found = {os.path.normpath(one["file"]): one["problems"] for one in results if not one["ok"]}
    cpabe("status", *arguments, expect=int(bool(found)), **options)
    return found
