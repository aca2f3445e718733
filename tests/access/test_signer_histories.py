"""After each step of a history, a demand accepts exactly the files that a simple model says."""

import json
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from cli.harness import cpabe, day, objects, write
from machines import EXHAUSTIVE

NAMES = ["ana", "bo", "cy"]
PUBLIC = ["-P", "acme/public.json"]


@dataclass
class SigningKey:
    serial: int
    name: str
    role: str
    last_day: int
    revoked: bool = False
    revoked_at: int = 0  # the step


class SignerHistory:
    """Each signing key signs one file, which has its serial as its name and its contents."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.today, self.signers, self.log = 0, [], []
        self.last_revoked = {}  # by name, where that is the last that happened to its keys
        self.run("setup", "acme", "--lifetime", "300")
        for name in NAMES:
            self.issue_reader(name)

    def run(self, *arguments, **options):
        self.log.append(" ".join(map(str, arguments)))
        return cpabe(*map(str, arguments), faults={"days": self.today}, **options)

    def administer(self, command, *arguments):
        return self.run(command, "-a", "acme", *arguments)

    def mark(self, keys):
        """Returns the serials that were not revoked yet."""
        added = [key for key in keys if not key.revoked]
        for key in added:
            key.revoked, key.revoked_at = True, len(self.log)
        self.last_revoked = {}
        return {key.serial for key in added}

    def keys_of(self, name):
        return [key for key in self.signers if key.name == name]

    def some_signer(self):
        return self.dice.choice(self.signers)

    def issue_reader(self, name, *options):
        self.administer("keygen", "-n", name, "-fo", f"{name}.key", "staff", *options)

    def issue_signer(self):
        name, role = self.dice.choice(NAMES), self.dice.choice(["clerk", "manager"])
        last_day, replaces = self.today + self.dice.choice([0, 3, 900]), self.dice.random() < 0.2
        replaces = replaces and bool(self.keys_of(name))
        options = ["--signing", "-n", name, "--expires", day(last_day), *["--replace"] * replaces]
        self.administer("keygen", *options, "-fo", "new.sign", role)
        if replaces:
            self.mark(self.keys_of(name))
        serial = int(objects("inspect", "new.sign")[0]["serial"])
        self.signers.append(SigningKey(serial, name, role, last_day))
        form = self.dice.sample(["--pad", "--compress", "--armor"], self.dice.randrange(3))
        output = ["-o", f"{serial}.cpabe", "--sign", "new.sign", *form]
        self.run("encrypt", *PUBLIC, "-p", "staff", *output, stdin=str(serial).encode())

    def revoke_name(self):
        name = self.some_signer().name
        self.administer("revoke", name, *self.dice.choice([[], ["--at-expiry"], ["--signing"]]))
        self.last_revoked = {name: self.mark(self.keys_of(name))}

    def revoke_or_restore_serial(self):
        key = self.some_signer()
        self.administer("revoke", "--serial", key.serial, *["--undo"] * key.revoked)
        key.revoked = bool(self.mark([key]))

    def restore_name(self):
        name = self.some_signer().name
        ranges = json.loads(self.administer("revoke", "--undo", "--json", name).stdout)["signers"]
        restored = {n for low, high in ranges for n in range(int(low), int(high) + 1)}
        revoked = [key for key in self.keys_of(name) if key.revoked]
        latest = max((key.revoked_at for key in revoked), default=0)
        expected = {key.serial for key in revoked if key.revoked_at == latest}
        # Where one of its other keys was shut out later, or that was undone, no signer comes back.
        assert restored == expected or not (restored or self.last_revoked.get(name)), self.log
        self.last_revoked = {}
        for key in revoked:
            key.revoked = key.serial not in restored

    def replace_reader(self):
        name = self.dice.choice(NAMES)
        self.issue_reader(name, "--replace")
        self.mark(self.keys_of(name))

    def sync_without_a_name(self):
        """Everyone's row changes, so that no signing key may stay."""
        rows = [f"{name},team{len(self.log)}" for name in self.dice.sample(NAMES, 2)]
        for name in NAMES:
            self.issue_reader(name)
        write("roster.csv", "\n".join(["name,attributes", *rows]))
        how = ["--sync", "--allow-mass-revocation", *["--at-expiry"] * self.dice.randrange(2)]
        self.administer("keygen", "--roster", "roster.csv", "-o", "keys", *how)
        self.mark([key for key in self.signers if key.last_day >= self.today])

    def renew(self):
        self.run("renew", "-a", "acme", "-o", "renewed", "--plain", "-f", expect=None)

    def let_days_pass(self):
        self.today += self.dice.randint(1, 3)

    def rebuild_public_key(self):
        Path("acme/public.json").unlink()
        self.administer("publish", "--force")

    def rewrap(self):
        options = self.dice.choice([["--rekey"], ["-p", "staff and new"]])
        path = f"{self.some_signer().serial}.cpabe"
        self.run("rewrap", "-k", "acme/master.json", *PUBLIC, "--force", *options, path)

    def check(self):
        name, lenient = self.dice.choice([None, *NAMES]), self.dice.random() < 0.2
        demand = ["--signer", name] if name else ["--signed-by", "manager"]
        expected = {
            str(key.serial): str(key.serial)
            for key in self.signers
            if (key.name == name if name else key.role == "manager")
            and (lenient or (not key.revoked and key.last_day >= self.today))
        }
        shutil.rmtree("opened", ignore_errors=True)
        paths = [f"{key.serial}.cpabe" for key in self.signers]
        options = [
            *PUBLIC,
            *demand,
            *["--allow-revoked-signer"] * lenient,
            "--output-dir",
            "opened",
        ]
        result = self.run("decrypt", "-k", "acme/master.json", *options, *paths, expect=None)
        opened = {path.name: path.read_text() for path in Path("opened").glob("*")}
        code = 0 if len(expected) == len(paths) else 4
        assert (opened, result.returncode) == (expected, code), "\n".join(self.log)
        listed = {
            int(k["serial"]): k["revoked"] for k in objects("list", "-a", "acme") if k["signing"]
        }
        assert listed == {key.serial: key.revoked for key in self.signers}, "\n".join(self.log)

    def play(self, count):
        weights = {
            self.issue_signer: 8,
            self.revoke_name: 2,
            self.revoke_or_restore_serial: 2,
            self.restore_name: 2,
            self.replace_reader: 1,
            self.sync_without_a_name: 1,
            self.renew: 1,
            self.let_days_pass: 2,
            self.rebuild_public_key: 1,
            self.rewrap: 2,
        }
        for step in [
            self.issue_signer,
            *self.dice.choices(list(weights), weights.values(), k=count),
        ]:
            step()
            self.check()
        self.administer("list", "--verify")


@pytest.mark.parametrize("seed", range(12 if EXHAUSTIVE else 3))
def test_demands_follow_the_model(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SignerHistory(seed).play(30)
