"""Finding the user's own keys, and forging the files that hold secrets."""

import base64
import json
import os
import shutil
from pathlib import Path

from cli.harness import elsewhere, keygen, write
from second.encoding import F, J


def keyring():
    return Path(os.environ["XDG_CONFIG_HOME"], "cpabe", "keys")


def stored():
    return sorted(keyring().glob("*"))


def reissued(name, *arguments):
    """A key from a copy of the authority, so that each has the same serial."""
    shutil.copytree("acme", f"acme-{name}")
    return keygen(name, *arguments, authority=f"acme-{name}", env=elsewhere(name))


def secret_of(path):
    return base64.b64decode(json.loads(Path(path).read_text())["secret"])


def edited(path, output, secret=None, **fields):
    """What anyone can do to a key or a share: change it, and mend its checksum."""
    secret = secret or secret_of(path)
    document = json.loads(Path(path).read_text()) | fields
    del document["secret"], document["checksum"]
    checksum = F("key-checksum", F("key-fields", *J(document)), secret)
    for name, value in {"secret": secret, "checksum": checksum}.items():
        document[name] = base64.b64encode(value).decode()
    return write(output, json.dumps(document))
