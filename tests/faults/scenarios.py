"""Every command that writes, with what it may change and how to tell that a file is whole."""

import csv
import json
import os
import random
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from cli import old_toolkit
from cli.harness import (
    CHUNK,
    MASTER,
    PUBLIC,
    cpabe,
    decrypt,
    encrypt,
    inspect,
    keygen,
    need_curve,
    objects,
    opens,
    sealed,
    write,
)

PLAIN = random.Random(0).randbytes(5 * CHUNK)


def make_world():
    """In the current folder. Ana has serial 1, and Eve serial 2 with a passphrase."""
    cpabe("setup", "acme")
    keygen("ana", "staff", "x")
    write("roster", "name,attributes\neve,x\n")
    cpabe("keygen", "-a", "acme", "--roster", "roster", "--protect", "-o", "keys")
    write("phrase", Path("keys.passphrases.csv").read_text().split(",")[-1])
    write("roster", "name,attributes\neve,x;y\nbo,x\n")
    for name in ["plain", "docs/one", "docs/sub/two"]:
        write(name, PLAIN)
    for name in ["file", "taken", "box/one", "box/sub/two"]:
        Path(name).parent.mkdir(exist_ok=True)
        sealed("staff", data=PLAIN, name=name)
    write("taken", "old")
    request = cpabe("request", env={"XDG_CONFIG_HOME": os.path.abspath("bo")}).stdout.decode()
    write("requests.csv", f"name,attributes,request\nbo,x,{request}")
    os.makedirs("own/cpabe/keys")
    cpabe("delegate", "-k", "ana.key", "-o", "own/cpabe/keys/less.key", "staff")
    os.mkdir("classic")
    cpabe("-p", "classic/pub", "-m", "classic/master", program="cpabe-setup")


def is_plaintext(path):
    assert path.read_bytes() == PLAIN


def is_ciphertext(path):
    assert decrypt("-c", path, key=MASTER).stdout == PLAIN


def is_sound(path):
    inspect(path)


def is_recorded_key(path):
    assert inspect(path)["serial"] in serials()


def is_identity(path):
    assert path.read_bytes() == cpabe("age-identity", "-k", "ana.key").stdout


def is_passphrase_list(path):
    """The last line for a key holds its passphrase."""
    lines = {tuple(row[:2]): row[-1] for row in csv.reader(path.read_text().splitlines())}
    for key in Path("keys").glob("*.key*"):
        holder = json.loads(key.read_text())
        phrase = lines[holder["name"], holder["serial"]].encode()
        cpabe("inspect", key, "--passphrase-file", "-", stdin=phrase)


def serials():
    """After half an undo the list is printed, and the command then asks for a publication."""
    listed = cpabe("list", "-a", "acme", "--json", expect=None)
    assert listed.returncode == 0 or "lacks the revocation of serial 1," in listed.message
    return [json.loads(line)["serial"] for line in listed.stdout.splitlines()]


def admits(*admitted, but=()):
    path = write("new.cpabe", encrypt("x").stdout)
    assert all(opens(key, path) for key in admitted) and not any(opens(key, path) for key in but)


def has_policy(policy, *paths):
    assert all(inspect(path)["stanzas"][0]["policy"] == policy for path in paths)


def holds(path, name, value):
    assert inspect(path)[name] == value


def is_set_id(path):
    assert len(bytes.fromhex(path.read_text())) == 16


def shares_in(folder):
    return [f"--share={folder}/{name}" for name in SHARES]


def can_issue(folder, *options):
    key = keygen("bo", "x", *options, authority=folder)
    cpabe("encrypt", "-P", f"{folder}/public.json", "-p", "x", "-o", "new.cpabe")
    assert opens(key, "new.cpabe")


def only_the_new_key_signs():
    encrypt("x", "--sign", "taken")
    encrypt("x", "--sign", "old", expect=4, says="is revoked")
    admits("ana.key")


def roster_is_in_force():
    admits(but=["ana.key"])
    standing = [key["name"] for key in objects("list", "-a", "acme") if not key["revoked"]]
    assert sorted(standing) == ["bo", "eve"]


@dataclass
class Scenario:
    command: str
    outputs: dict  # each path, with the check that it is whole
    removes: dict = field(default_factory=dict)  # each input that goes, with its output
    may_write: dict = field(default_factory=dict)  # patterns of other files, with their checks
    redo: str = ""  # what a rerun adds once an output has its name
    ends_with: str = ""  # once this is there, nothing is left for a rerun to do
    config: str = ""  # the directory that stands for ~/.config
    prints: bool = False  # its last step is a write to standard output
    prepare: Callable = lambda: None
    goal: Callable = lambda: None

    def arguments(self):
        return shlex.split(self.command)

    def has_threads(self):
        return any(words in self.command for words in ["-j2", "--roster", "cpabe renew"])

    def run(self, extra="", **options):
        program, *arguments = self.arguments() + extra.split()
        if self.config:
            options["env"] = {"XDG_CONFIG_HOME": os.path.abspath(self.config)}
        return cpabe(*arguments, program=program, **options)

    def steps(self, faults=None, **options):
        """Runs it, and gives the names of the calls by which it changed files."""
        log = Path("../log").resolve()
        log.unlink(missing_ok=True)
        self.run(faults={"log": log, **(faults or {})}, **options)
        return log.read_text().split()


def forget(can_remember):
    """Or an authority would count as a restored backup, and an output as moved. A failure to
    remember is no failure of the command, so that has a test of its own."""
    store = Path(os.environ["XDG_STATE_HOME"], "cpabe")
    shutil.rmtree(store) if store.is_dir() else store.unlink(missing_ok=True)
    store.parent.mkdir(parents=True, exist_ok=True)
    store.mkdir() if can_remember else store.touch()


def is_what_was_taken(path):
    assert path.read_bytes() == b"old"


def tear_the_ledger():
    with open("acme/ledger.jsonl", "a") as ledger:
        ledger.write('{"event":"iss')


def save_the_ledger_as_utf16():
    write("acme/ledger.jsonl", Path("acme/ledger.jsonl").read_text().encode("utf-16"))


def write_the_old_toolkits_files():
    need_curve("type-a")
    old = old_toolkit.Authority()
    write("old.key", old.key("staff"))
    write("old.cpabe", old.encrypt("staff", PLAIN))


def write_rules():
    rule = '[[rule]]\npath = "*"\npolicy = "x"\n'
    write("docs/.cpabe.toml", f'public_key = "../{PUBLIC}"\noutput_dir = "../out"\n' + rule)


def put_the_vault():
    cpabe("vault", "put", "docs", "vault", "-P", PUBLIC, "-p", "staff")


def set_a_lifetime():
    """Ana and Eve outlive it. Bo, with serial 3, does not."""
    cpabe("publish", "-a", "acme", "--lifetime", "60")
    keygen("bo", "x", faults={"days": -9})


def renew_everybody():
    set_a_lifetime()
    cpabe("renew", "-a", "acme", "-o", "renewed", "--plain")


def is_granted_key(path):
    """The ledger has its last day, and the public key vouches for the ledger up to there."""
    key = inspect(path)
    entry = next(one for one in objects("list", "-a", "acme") if one["serial"] == key["serial"])
    assert entry["expires"] == key["expires"] and entry["verified"]
    assert inspect(PUBLIC)["revision"] != "2"


def renewal_is_done():
    keys = sorted(Path("new").iterdir())
    assert [path.name.split(".")[0] for path in keys] == ["ana", "bo", "eve"]
    cpabe("revoke", "-a", "acme", "--superseded", says="revoked serial 1..2")
    admits(*keys, but=["ana.key"])


def only_old_serials_are_revoked():
    admits("renewed/ana.4.key", but=["ana.key"])
    cpabe("renew", "-a", "acme", "-o", "renewed", "--plain", "--strict", says="3 already there")


def bo_is_stopped_for_all_to_see():
    ledger = Path("acme/ledger.jsonl").read_text()
    cpabe("renew", "-a", "acme", "-o", "new", "--plain", "bo", expect=1, says="no key that")
    write("acme/ledger.jsonl", ledger[: ledger.index('{"event":"stop"')])
    cpabe("list", "-a", "acme", "--verify", expect=4)
    write("acme/ledger.jsonl", ledger)


def unsign_the_ledger():
    lines = map(json.loads, Path("acme/ledger.jsonl").read_text().splitlines())
    plain = [{name: value for name, value in line.items() if name != "ext"} for line in lines]
    write("acme/ledger.jsonl", "".join(json.dumps(line) + "\n" for line in plain))


ENCRYPT = f"cpabe encrypt -P {PUBLIC} -p staff"
DECRYPT = "cpabe decrypt -k ana.key"
REWRAP = f"cpabe rewrap -k ana.key -P {PUBLIC} -p x --allow-wider"
KEYGEN = "cpabe keygen -a acme"
LEDGER = {"acme/ledger.jsonl": is_sound}
PUBLISHED = {PUBLIC: is_sound, **LEDGER}
SHARES = ["share-1.json", "share-2.json"]
BOX = ["box/one.cpabe", "box/sub/two.cpabe"]

SCENARIOS = {
    "setup": Scenario(
        "cpabe setup new/acme",
        {f"new/acme/{name}": is_sound for name in ["ledger.jsonl", "master.json", "public.json"]},
        ends_with="new/acme/public.json",
        goal=lambda: can_issue("new/acme"),
    ),
    "keygen": Scenario(
        f"{KEYGEN} -n bo -o bo.key x",
        {"bo.key": is_recorded_key, **LEDGER},
        redo="-f",
        prepare=tear_the_ledger,
        goal=lambda: admits("ana.key", "bo.key"),
    ),
    "keygen-replace": Scenario(
        f"{KEYGEN} -n ana --replace --expires 2190-01-01 -fo taken x",
        {"taken": is_recorded_key, **PUBLISHED},
        goal=lambda: admits("taken", but=["ana.key"]),
    ),
    "keygen-signing": Scenario(
        f"{KEYGEN} --signing -n ana --replace -fo taken x",
        {"taken": is_recorded_key, **PUBLISHED},
        prepare=lambda: cpabe(*KEYGEN.split()[1:], "--signing", "-n", "ana", "-o", "old", "x"),
        goal=only_the_new_key_signs,
    ),
    "roster": Scenario(
        f"{KEYGEN} --roster roster --protect --sync --allow-mass-revocation -o keys",
        {
            **dict.fromkeys(["keys/eve.key", "keys/eve.key.2", "keys/bo.key"], is_recorded_key),
            "keys.passphrases.csv": is_passphrase_list,
            **PUBLISHED,
        },
        removes={"keys/eve.key": "keys/eve.key.2"},
        goal=roster_is_in_force,
    ),
    "roster-sealed": Scenario(
        f"{KEYGEN} --roster requests.csv --request-column request -o out",
        {"out/bo.key": is_recorded_key, **LEDGER},
        goal=lambda: cpabe("import", "out/bo.key", env={"XDG_CONFIG_HOME": os.path.abspath("bo")}),
    ),
    "setup-shares": Scenario(
        "cpabe setup new/acme --threshold 2 --shares 2",
        {f"new/acme/{name}": is_sound for name in ["ledger.jsonl", *SHARES, "public.json"]},
        may_write={"new/acme/.cpabe-unfinished-split": is_set_id},
        ends_with="new/acme/public.json",
        goal=lambda: can_issue("new/acme", *shares_in("new/acme")),
    ),
    "split": Scenario(
        "cpabe split -a acme --threshold 2 --shares 2 -o out",
        {f"out/{name}": is_sound for name in SHARES},
        may_write={"out/.cpabe-unfinished-split": is_set_id},
        ends_with="out/share-2.json",
        goal=lambda: cpabe("decrypt", "--test", *shares_in("out"), "file.cpabe"),
    ),
    "request": Scenario(
        "cpabe request",
        {"new/cpabe/requests/1.json": is_sound},
        config="new",
        prints=True,
        goal=lambda: holds("new/cpabe/requests/1.json", "kind", "request-key"),
    ),
    "import": Scenario(
        "cpabe import ana.key",
        {},
        may_write={"new/cpabe/keys/*.1.key": is_recorded_key},
        config="new",
        goal=lambda: admits("new/cpabe/keys"),
    ),
    "import-over": Scenario(
        "cpabe import ana.key",
        {"own/cpabe/keys/less.key": is_recorded_key},
        config="own",
        goal=lambda: admits("own/cpabe/keys/less.key"),
    ),
    "delegate": Scenario(
        "cpabe delegate -k ana.key -o phone.key x",
        {"phone.key": is_recorded_key},
        redo="-f",
        goal=lambda: admits("phone.key"),
    ),
    "revoke": Scenario(
        "cpabe revoke -a acme ana",
        PUBLISHED,
        prepare=save_the_ledger_as_utf16,
        goal=lambda: admits(but=["ana.key"]),
    ),
    "revoke-undo": Scenario(
        "cpabe revoke -a acme --undo ana",
        PUBLISHED,
        prepare=lambda: cpabe("revoke", "-a", "acme", "ana"),
        goal=lambda: admits("ana.key"),
    ),
    "revoke-at-expiry": Scenario(
        "cpabe revoke -a acme --at-expiry bo",
        PUBLISHED,
        prepare=set_a_lifetime,
        goal=bo_is_stopped_for_all_to_see,
    ),
    "revoke-superseded": Scenario(
        "cpabe revoke -a acme --superseded",
        PUBLISHED,
        prepare=renew_everybody,
        goal=only_old_serials_are_revoked,
    ),
    "renew": Scenario(
        "cpabe renew -a acme -o new --plain",
        PUBLISHED,
        may_write={"new/*.key": is_granted_key},
        prepare=set_a_lifetime,
        goal=renewal_is_done,
    ),
    "list-adopt": Scenario(
        "cpabe list -a acme --adopt",
        PUBLISHED,
        prepare=unsign_the_ledger,
        goal=lambda: cpabe("list", "-a", "acme", "--verify"),
    ),
    "declare": Scenario(
        "cpabe declare -a acme z",
        PUBLISHED,
        goal=lambda: holds(PUBLIC, "declared", ["staff", "x", "z"]),
    ),
    "publish": Scenario(
        "cpabe publish -a acme --valid-for 9", PUBLISHED, goal=lambda: admits("ana.key")
    ),
    "publish-lifetime": Scenario(
        "cpabe publish -a acme --lifetime 60",
        PUBLISHED,
        goal=lambda: holds(PUBLIC, "lifetime", 60),
    ),
    "passphrase": Scenario(
        "cpabe passphrase --remove --passphrase-file phrase keys/eve.key",
        {"keys/eve.key": is_recorded_key},
        goal=lambda: admits("keys/eve.key"),
    ),
    "age-identity": Scenario(
        "cpabe age-identity -k ana.key -o ana.txt", {"ana.txt": is_identity}, redo="-f"
    ),
    "encrypt": Scenario(
        f"{ENCRYPT} --rm plain",
        {"plain.cpabe": is_ciphertext},
        removes={"plain": "plain.cpabe"},
        redo="-f",
    ),
    "encrypt-signed": Scenario(
        f"{ENCRYPT} --sign signer --pad --rm plain",
        {"plain.cpabe": is_ciphertext},
        removes={"plain": "plain.cpabe"},
        redo="-f",
        prepare=lambda: cpabe("keygen", "-a", "acme", "--signing", "-n", "al", "-o", "signer", "x"),
        goal=lambda: holds("plain.cpabe", "signed", True),
    ),
    "encrypt-over": Scenario(
        f"{ENCRYPT} --compress --armor -fo taken plain", {"taken": is_ciphertext}
    ),
    "encrypt-tree": Scenario(
        f"{ENCRYPT} -r -j2 --rm --output-dir out docs",
        {"out/docs/one.cpabe": is_ciphertext, "out/docs/sub/two.cpabe": is_ciphertext},
        removes={"docs/one": "out/docs/one.cpabe", "docs/sub/two": "out/docs/sub/two.cpabe"},
        redo="-f",
    ),
    "encrypt-by-rules": Scenario(
        "cpabe encrypt --rules docs/.cpabe.toml -ufr -j2 docs",
        {"out/one.cpabe": is_ciphertext, "out/sub/two.cpabe": is_ciphertext},
        prepare=write_rules,
        goal=lambda: cpabe("status", "--rules", "docs/.cpabe.toml"),
    ),
    "decrypt": Scenario(
        f"{DECRYPT} --rm file.cpabe",
        {"file": is_plaintext},
        removes={"file.cpabe": "file"},
        redo="-f",
    ),
    "decrypt-over": Scenario(f"{DECRYPT} -f --mode 400 taken.cpabe", {"taken": is_plaintext}),
    "decrypt-tree": Scenario(
        f"{DECRYPT} -ruf -j2 box", {"box/one": is_plaintext, "box/sub/two": is_plaintext}
    ),
    "rewrap": Scenario(
        f"{REWRAP} -r -j2 box",
        dict.fromkeys(BOX, is_ciphertext),
        goal=lambda: has_policy("x", *BOX),
    ),
    "rewrap-rekey": Scenario(
        f"{REWRAP} --rekey file.cpabe",
        {"file.cpabe": is_ciphertext},
        goal=lambda: has_policy("x", "file.cpabe"),
    ),
    "rewrap-filter": Scenario(
        f"{REWRAP} -o other.cpabe file.cpabe",
        {"other.cpabe": is_ciphertext},
        redo="-f",
        goal=lambda: has_policy("x", "other.cpabe"),
    ),
    "rewrap-old-toolkit": Scenario(
        f"cpabe rewrap -k old.key -P {PUBLIC} -p x --allow-wider old.cpabe",
        {"old.cpabe": is_ciphertext},
        prepare=write_the_old_toolkits_files,
        goal=lambda: has_policy("x", "old.cpabe"),
    ),
    "vault-get": Scenario(
        "cpabe vault get vault -k ana.key -j1 -o out",
        dict.fromkeys(["out/one", "out/sub/two"], is_plaintext),
        prepare=put_the_vault,
    ),
    "vault-get-over": Scenario(
        "cpabe vault get vault one -k ana.key -j1 -fo box",
        {"box/one": is_plaintext},
        prepare=lambda: (put_the_vault(), write("box/one", "old")),
    ),
    "cpabe-setup": Scenario(
        "cpabe-setup -p docs/pub -m docs/master",
        dict.fromkeys(["docs/pub", "docs/master", "docs/master.ledger"], is_sound),
        may_write={"docs/master.ledger.*": is_sound},
        ends_with="docs/pub",
        goal=lambda: cpabe("docs/pub", "docs/master", "x", program="cpabe-keygen"),
    ),
    "cpabe-keygen": Scenario(
        "cpabe-keygen -o taken classic/pub classic/master x",
        {"taken": is_sound, "classic/master.ledger": is_sound},
    ),
    "cpabe-enc": Scenario(
        f"cpabe-enc {PUBLIC} plain staff",
        {"plain.cpabe": is_ciphertext},
        removes={"plain": "plain.cpabe"},
    ),
    "cpabe-dec": Scenario(
        f"cpabe-dec {PUBLIC} ana.key taken.cpabe",
        {"taken": is_plaintext},
        may_write={"taken.~1~": is_what_was_taken},
        removes={"taken.cpabe": "taken", "taken": "taken.~1~"},
    ),
}
