"""Seeded histories in which keys travel sealed, laptops are lost, and the master key is in shares.

The model knows only who holds which request and key. After each step, every laptop imports all
that lies in the open, and must open exactly the files that the model says.
"""

import os
import random
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from access.model import HOLDINGS, POLICIES
from cli.harness import cpabe, objects, write
from machines import EXHAUSTIVE

PEOPLE, MOST_LAPTOPS, STEPS = ["ana", "bo"], 4, 16


@dataclass
class Laptop:
    path: str
    owner: str
    requests: list = field(default_factory=list)

    def run(self, *arguments, **options):
        return objects(*arguments, env={"XDG_CONFIG_HOME": os.path.abspath(self.path)}, **options)

    def make_request(self):
        self.requests.append(self.run("request", "--new")[0]["request"])


@dataclass(frozen=True)
class SealedKey:
    serial: str
    name: str
    attributes: frozenset
    request: str


class Custody:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.laptops, self.keys, self.files = [], [], {}
        self.revoked, self.barred = set(), set()
        self.sets = [objects("setup", "acme", "--threshold=2", "--shares=3", "-o", "set0")[0]]
        os.mkdir("web")
        for name in PEOPLE:
            self.buy_laptop(name)

    def buy_laptop(self, name):
        self.laptops.append(Laptop(f"laptop{len(self.laptops)}", name))
        self.laptops[-1].make_request()

    def administer(self, command, *arguments, expect=0):
        """First with any shares at all, and then with enough if those were not."""
        one = self.dice.choice(self.sets)
        enough = self.dice.sample(one["shares"], one["threshold"])
        every = [path for each in self.sets for path in each["shares"]]
        tried = self.dice.choices(every, k=self.dice.randint(1, 3))
        sets = [each for each in self.sets if set(tried) & set(each["shares"])]
        refusal = 4 if len(sets) > 1 else 3 if len(set(tried)) < sets[0]["threshold"] else 0

        def run(shares, code):
            given = [f"--share={path}" for path in shares]
            return objects(command, "-a", "acme", *given, *arguments, expect=code)

        if refusal:
            before = Path("acme/ledger.jsonl").read_bytes()
            run(tried, refusal)
            assert Path("acme/ledger.jsonl").read_bytes() == before
        return run(enough if refusal else tried, expect)

    def standing(self, name):
        return [key for key in self.keys if key.name == name and key not in self.revoked]

    def strike(self, keys):
        self.revoked.update(keys)
        self.barred.update(key.request for key in keys)

    def issue(self):
        """To any request that the person has ever sent, also from a laptop that is now stolen."""
        laptop, held = self.dice.choice(self.laptops), self.dice.choice(HOLDINGS)
        request = self.dice.choice(laptop.requests)
        replaced = self.standing(laptop.owner) if self.dice.random() < 0.4 else []
        is_barred = request in self.barred | {key.request for key in replaced}
        options = ["-n", laptop.owner, "--to", request, "-o", f"web/{len(self.keys)}.key"]
        options += ["--replace"] * bool(replaced)
        printed = self.administer("keygen", *options, *sorted(held), expect=int(is_barred))
        if not is_barred:
            self.strike(replaced)
            self.keys.append(SealedKey(printed[0]["serial"], laptop.owner, held, request))

    def revoke(self):
        for key in self.standing(self.dice.choice(PEOPLE))[:1]:
            self.administer("revoke", "--serial", key.serial)
            self.strike([key])

    def new_request(self):
        if len(self.laptops) < MOST_LAPTOPS:
            self.buy_laptop(self.dice.choice(PEOPLE))
        else:
            self.dice.choice(self.laptops).make_request()

    def split(self):
        options = [f"--threshold={self.dice.randint(2, 3)}", "--shares=3"]
        self.sets += self.administer("split", *options, "-o", f"set{len(self.sets)}")

    def encrypt(self):
        name, policy = f"file{len(self.files)}", self.dice.choice(list(POLICIES))
        cpabe(
            "encrypt", "-P", "acme/public.json", "-p", policy, "--rm", write(f"tree/{name}", name)
        )
        self.files[name] = (POLICIES[policy], frozenset(self.revoked))

    def readers_of(self, name):
        admitted, revoked = self.files[name]
        return [key for key in self.keys if key.attributes in admitted and key not in revoked]

    def check(self):
        for laptop in self.laptops:
            own = [key for key in self.keys if key.request in laptop.requests]
            imported = laptop.run("import", *sorted(Path("web").iterdir()), expect=None)
            assert {key["serial"] for key in imported} == {key.serial for key in own}
            shutil.rmtree("opened", ignore_errors=True)
            laptop.run("decrypt", "-r", "--output-dir", "opened", "tree", expect=None)
            opened = {path.name for path in Path("opened").rglob("file*")}
            assert opened == {name for name in self.files if set(self.readers_of(name)) & set(own)}
        audited = {
            Path(path).stem: [key["serial"] for key in group["keys"]]
            for group in objects("list", "-a", "acme", "--can-open", "tree", "-r")
            for path in group["files"]
        }
        assert audited == {name: [k.serial for k in self.readers_of(name)] for name in self.files}


@pytest.mark.parametrize("seed", range(12 if EXHAUSTIVE else 4))
def test_custody_follows_the_model(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    custody = Custody(seed)
    custody.issue(), custody.encrypt()
    weights = {
        custody.issue: 6,
        custody.revoke: 2,
        custody.new_request: 2,
        custody.split: 1,
        custody.encrypt: 3,
    }
    for step in custody.dice.choices(list(weights), weights.values(), k=STEPS):
        step()
        custody.check()
