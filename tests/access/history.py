"""A seeded random history, played on the product and on the model together."""

import contextlib
import os
import random
import shutil
from dataclasses import replace
from pathlib import Path

from access.model import (
    HOLDINGS,
    POLICIES,
    Change,
    Checkout,
    File,
    Key,
    clauses_for,
)
from cli.harness import cpabe, day, write

MOST_KEYS, MOST_FILES, MOST_CHECKOUTS = 6, 3, 4


class NotNow(Exception):
    """The step cannot be taken at this point of the history."""


class History:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.today = 0
        self.checkouts, self.keys, self.files, self.saved_public_keys = [], [], [], []
        self.undone = set()
        self.log = []

    def play(self, count):
        for step in [self.set_up, self.issue, self.issue, self.encrypt]:
            step()
        weights = {
            self.set_up: 1,
            self.issue: 5,
            self.let_days_pass: 2,
            self.revoke: 5,
            self.undo: 1,
            self.publish: 4,
            self.copy_checkout: 3,
            self.copy_public_key_across: 3,
            self.merge_ledgers: 3,
            self.encrypt: 2,
            self.update: 7,
            self.rewrap: 6,
        }
        for _ in range(count):
            self.take_one_of(weights)
            self.try_every_key_on_every_file()

    def take_one_of(self, weights):
        while True:
            with contextlib.suppress(NotNow):
                return self.dice.choices(list(weights), weights.values())[0]()

    def run(self, *arguments):
        result = cpabe(*map(str, arguments), faults={"days": self.today}, expect=None)
        if arguments[0] != "decrypt":
            self.log.append(f"cpabe {' '.join(map(str, arguments))} -> {result.returncode}")
        return result

    def require(self, condition, complaint):
        assert condition, "\n".join([f"the model disagrees: {complaint}; after", *self.log])

    def succeed(self, *arguments):
        result = self.run(*arguments)
        self.require(result.returncode == 0, f"this failed: {result.message}")

    def try_every_key_on_every_file(self):
        for key in self.keys:
            shutil.rmtree("opened", ignore_errors=True)
            paths = [f"{file.name}.cpabe" for file in self.files]
            result = self.run(
                "decrypt", "-k", f"{key.serial}.key", "--output-dir", "opened", *paths
            )
            opened = {path.name: path.read_bytes() for path in Path("opened").glob("*")}
            expected = {file.name: file.contents for file in self.files if file.opens_for(key)}
            self.require(opened == expected, f"{key} opens {opened}, not {expected}")
            code = 0 if len(expected) == len(self.files) else 3
            self.require(result.returncode == code, f"{key} got {result.message}")

    # The authority

    def set_up(self):
        authority = len({checkout.authority for checkout in self.checkouts})
        if authority == 2:
            raise NotNow
        self.checkouts.append(Checkout(f"checkout{len(self.checkouts)}", authority))
        self.succeed("setup", self.checkouts[-1].path)

    def administer(self, checkout, command, *arguments, **changes):
        """A checkout whose files disagree may refuse until it is adopted."""
        saved = f"public{len(self.saved_public_keys)}.json"
        shutil.copy(checkout.public_key().path, saved)
        self.saved_public_keys.append(replace(checkout.public_key(), path=saved))
        whole = [command, "-a", checkout.path, *arguments]
        result = self.run(*whole)
        if result.returncode == 4 and checkout.disturbed:
            self.succeed("list", "-a", checkout.path, "--adopt", "--allow-missing", "--force")
            result = self.run(*whole)
        self.require(result.returncode == 0, f"this failed: {result.message}")
        checkout.settle(**changes)

    def issue(self):
        if len(self.keys) == MOST_KEYS:
            raise NotNow
        checkout = self.dice.choice(self.checkouts)
        last_day = self.dice.choice([None, None, self.today, self.today, self.today + 2])
        held = self.dice.choice(HOLDINGS + HOLDINGS[-1:] * 4)
        key = Key(checkout.authority, len(self.keys) + 1, held, last_day)
        expiry = [] if last_day is None else ["--expires", day(last_day)]
        options = ["--serial", key.serial, "-o", f"{key.serial}.key", *expiry, *sorted(held)]
        self.administer(
            checkout, "keygen", *options, expiry=checkout.stricter().expiry or bool(expiry)
        )
        self.keys.append(key)

    def let_days_pass(self):
        self.today += self.dice.randint(1, 3)
        self.log.append(f"it is day {self.today}")

    def revoke(self):
        checkout = self.dice.choice(self.checkouts)
        now = checkout.stricter()
        own = [key for key in self.keys if key.authority == checkout.authority]
        expired = {key.serial for key in own if key.has_expired(self.today)}
        standing = sorted({key.serial for key in own} - expired - now.revoked)
        if not standing:
            raise NotNow
        serial = self.dice.choice(standing)
        listed = now.perhaps_listed | expired if now.expiry else now.perhaps_listed
        changes = {"revoked": now.revoked | {serial}, "perhaps_listed": listed}
        self.administer(checkout, "revoke", "--allow-unissued", "--serial", serial, **changes)

    def undo(self):
        checkout = self.dice.choice(self.checkouts)
        revoked = checkout.stricter().revoked
        if not revoked:
            raise NotNow
        serial = self.dice.choice(sorted(revoked))
        self.undone.add(serial)
        self.administer(
            checkout, "revoke", "--undo", "--serial", serial, revoked=revoked - {serial}
        )

    def publish(self):
        self.administer(self.dice.choice(self.checkouts), "publish", *self.maybe("--force"))

    # What people do to an authority's files

    def copy_checkout(self):
        if len(self.checkouts) >= MOST_CHECKOUTS:
            raise NotNow
        original = self.dice.choice(self.checkouts)
        self.checkouts.append(replace(original, path=f"checkout{len(self.checkouts)}"))
        shutil.copytree(original.path, self.checkouts[-1].path)
        self.log.append(f"cp -a {original.path} {self.checkouts[-1].path}")

    def copy_public_key_across(self):
        checkout = self.dice.choice(self.checkouts)
        key = self.any_public_key(checkout.authority)
        if key.path == checkout.public_key().path:
            raise NotNow
        shutil.copy(key.path, checkout.public_key().path)
        checkout.published, checkout.disturbed = key.exclusions, True
        self.log.append(f"cp {key.path} {checkout.public_key().path}")

    def merge_ledgers(self):
        """As Git's union merge does. It is not defined whether a revocation or an undo wins."""
        ours, theirs = (self.dice.choice(self.checkouts) for _ in range(2))
        contested = (ours.recorded.revoked ^ theirs.recorded.revoked) & self.undone
        if ours is theirs or ours.authority != theirs.authority or contested:
            raise NotNow
        ledger = Path(ours.path, "ledger.jsonl")
        lines = [
            Path(one.path, "ledger.jsonl").read_text().splitlines(True) for one in (ours, theirs)
        ]
        ledger.write_text("".join(lines[0] + lines[1][len(os.path.commonprefix(lines)) :]))
        ours.recorded, ours.disturbed = ours.recorded | theirs.recorded, True
        self.log.append(f"merge the ledger of {theirs.path} into {ours.path}")

    # Files

    def maybe(self, option, chance=0.3):
        return [option] if self.dice.random() < chance else []

    def any_public_key(self, authority):
        current = [checkout.public_key() for checkout in self.checkouts]
        among = self.dice.choice([current, current + self.saved_public_keys])
        return self.dice.choice([key for key in among if key.authority == authority])

    def choose_recipients(self, authorities=None):
        """One or two public keys for each authority, and their options."""
        everyone = sorted({checkout.authority for checkout in self.checkouts})
        authorities = authorities or self.dice.sample(everyone, self.dice.randint(1, len(everyone)))
        keys = [
            self.any_public_key(authority)
            for authority in authorities
            for _ in range(self.dice.choice([1, 1, 2]))
        ]
        return keys, [word for key in keys for word in ("-P", key.path)]

    def write_plaintext(self, name):
        """Under an old date and with the same size, as a restored copy may arrive."""
        contents = self.dice.randbytes(8).hex().encode()
        os.utime(write("arriving", contents), (1, 1))
        os.replace("arriving", name)
        self.log.append(f"{name} is replaced")

    def encrypt(self):
        if len(self.files) == MOST_FILES:
            raise NotNow
        name, policy = f"file{len(self.files)}", self.dice.choice(list(POLICIES))
        keys, options = self.choose_recipients()
        self.write_plaintext(name)
        self.succeed("encrypt", *options, "-p", policy, name)
        clauses = clauses_for(keys, lambda _: policy, self.today)
        self.files.append(File(name, Path(name).read_bytes(), clauses))

    def replace_file(self, file, clauses, command, must_refuse, may_refuse):
        """Returns None if the command was refused, and else whether the file was written."""
        path = Path(f"{file.name}.cpabe")
        before, change = path.read_bytes(), Change(file.clauses, clauses)
        result = self.run(*command)
        written = path.read_bytes() != before
        if result.returncode != 0:
            self.require(result.returncode == 1 and may_refuse, f"this failed: {result.message}")
            self.require(not written, "a refused command changed the file")
            return None
        self.require(not must_refuse, "this was to be refused")
        self.require(written or change.same_terms, "the file kept its old access")
        warned = any("warning" in line and "widen" in line for line in result.message.splitlines())
        self.require(warned == change.widens, f"widening: {change.widens}; said: {result.message}")
        if written:
            file.clauses = clauses
        return written

    def update(self):
        file = self.dice.choice(self.files)
        keys, options = self.choose_recipients(self.dice.choice([None, *[list(file.clauses)] * 3]))
        present = next(iter(file.clauses.values())).policy
        policy = self.dice.choice([present, self.dice.choice(list(POLICIES))])
        if self.dice.random() < 0.4:
            self.write_plaintext(file.name)
        clauses = clauses_for(keys, lambda _: policy, self.today)
        change = Change(file.clauses, clauses)
        command = ["encrypt", "-uf", *options, "-p", policy, file.name]
        if (
            self.replace_file(file, clauses, command, change.readmits, change.may_readmit)
            is not None
        ):
            file.contents = Path(file.name).read_bytes()

    def rewrap(self):
        file = self.dice.choice(self.files)
        policy = self.dice.choice([None, self.dice.choice(list(POLICIES))])
        among = self.dice.choice([None, list(file.clauses)]) if policy else list(file.clauses)
        keys, options = self.choose_recipients(among)
        clauses = clauses_for(keys, lambda id_: policy or file.clauses[id_].policy, self.today)
        change, force = Change(file.clauses, clauses), self.maybe("--force", 0.15)
        opener = next(one for one in self.checkouts if one.authority in file.clauses)
        command = ["rewrap", "-k", f"{opener.path}/master.json", *options, *force]
        command += [
            *self.maybe("--rekey"),
            *(["-p", policy] if policy else []),
            f"{file.name}.cpabe",
        ]
        must_refuse = not force and (change.readmits or change.drops)
        may_refuse = not force and (change.may_readmit or change.drops)
        written = self.replace_file(file, clauses, command, must_refuse, may_refuse)
        self.require(written is not False or change.same_dates, "the file kept its old date")
