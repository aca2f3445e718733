"""A seeded random history on two machines, played on the product and on the model together."""

import contextlib
import itertools
import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

from access.model import (
    HOLDINGS,
    POLICIES,
    Change,
    Checkout,
    Exclusions,
    File,
    Key,
    Machine,
    events,
)
from access.play import DROP, MOST_STEPS, READMIT, WIDER, NotNow, Play
from cli.harness import day, snapshot, write

MOST_KEYS, MOST_FILES, MOST_CHECKOUTS = 6, 3, 4


def access_obstacles(file, clauses):
    """The hints that replacing the file must give, and those that it may."""
    if file is None:
        return set(), set()
    change = Change(file.clauses, clauses)
    due = {WIDER: change.widens, DROP: change.drops, READMIT: change.readmits}
    return {hint for hint in due if due[hint]}, {READMIT} if change.may_readmit else set()


def options_for(public_keys):
    return [word for key in public_keys for word in ("-P", key.path)]


class History(Play):
    def __init__(self, seed):
        super().__init__(seed)
        self.machines = [Machine("north"), Machine("south")]
        self.reader = Machine("reader")
        self.moments = itertools.count(1)
        self.files, self.plaintexts, self.saved_public_keys = {}, {}, []
        self.lost_keys = []  # that a killed run may have recorded, but has not written
        self.opened = {}  # what each key has got from the bytes of each encrypted file

    def play(self, count):
        for step in [self.set_up, self.issue, self.issue, self.encrypt]:
            step()
        weights = {
            self.set_up: 1,
            self.issue: 5,
            self.let_days_pass: 2,
            self.revoke: 6,
            self.undo: 2,
            self.publish: 3,
            self.copy_checkout: 3,
            self.copy_public_key_across: 2,
            self.merge_ledgers: 2,
            self.forget: 2,
            self.use_two_public_keys_at_once: 1,
            self.encrypt: 2,
            self.update: 9,
            self.rewrap: 7,
        }
        for _ in range(count):
            self.take_one_of(weights)
            self.check()
        with contextlib.suppress(NotNow), self.nested():
            self.outrun_a_revocation()
        self.check()

    def check(self):
        self.check_readers({f"{name}.cpabe": file for name, file in self.files.items()})
        for name, contents in self.plaintexts.items():
            self.require(Path(name).read_bytes() == contents, f"{name} has changed")

    def check_readers(self, files):
        """Each key is tried once on each version of a file."""
        versions = {path: Path(path).read_bytes() for path in files}
        for key in self.keys:
            self.try_key(key, {one for one in versions.values() if (key, one) not in self.opened})
            for path, file in files.items():
                found = self.opened[key, versions[path]]
                expected = file.contents if file.opens_for(key) else None
                self.require(found == expected, f"{key} gets {found} from {path}, not {expected}")

    def try_key(self, key, versions):
        if not versions:
            return
        shutil.rmtree("tried", ignore_errors=True)
        paths = [write(f"tried/{n}.cpabe", version) for n, version in enumerate(versions)]
        result = self.run(
            "decrypt", "-k", f"{key.serial}.key", *paths, on=self.reader, logged=False
        )
        outputs = [path.with_suffix("") for path in paths]
        for version, output in zip(versions, outputs, strict=True):
            self.opened[key, version] = output.read_bytes() if output.exists() else None
        code = 0 if all(output.exists() for output in outputs) else 3
        self.require(result.returncode == code, f"{key} got {result.message}")

    # The authority

    def set_up(self):
        authority = len({checkout.authority for checkout in self.checkouts})
        if authority == 2:
            raise NotNow
        machine = self.dice.choice(self.machines)
        self.checkouts.append(Checkout(f"checkout{len(self.checkouts)}", authority, machine))
        self.succeed("setup", self.checkouts[-1].path, on=machine)

    def administer(self, checkout, command, *arguments, revoke=(), restore=(), redo=None, **news):
        """A checkout that is behind its own files or its machine refuses until it is adopted.

        A run that is killed is followed by the same one, or by the command that `redo` gives.
        """
        saved = f"public{len(self.saved_public_keys)}.json"
        shutil.copy(checkout.public_key().path, saved)
        self.saved_public_keys.append(replace(checkout.public_key(), path=saved))
        whole, on = [command, "-a", checkout.path, *arguments], checkout.machine
        began, ended, before = next(self.moments), next(self.moments), snapshot(checkout.path)
        result = self.run_or_kill(*whole, on=on, most_steps=MOST_STEPS)
        if result.returncode == -signal.SIGKILL:
            self.check_that_nobody_is_back(checkout, checkout.published.revoked - set(restore))
            whole, before = redo() if redo else whole, snapshot(checkout.path)
            result = self.run(*whole, on=on)
        if result.returncode == 4 and checkout.may_refuse(began):
            self.require("cpabe list --adopt" in result.message, result.message)
            self.require(snapshot(checkout.path) == before, "a refusal has changed something")
            self.succeed("list", "-a", checkout.path, "--adopt", "--allow-missing", "-f", on=on)
            result = self.run(*whole, on=on)
        else:
            self.require(not checkout.must_refuse(began), "this checkout is behind")
        self.require(result.returncode == 0, f"this failed: {result.message}")
        checkout.settle(began, Exclusions(events(revoke, ended), events(restore, ended), **news))

    def check_that_nobody_is_back(self, checkout, revoked):
        name = f"meanwhile{next(self.moments)}"
        command = ["encrypt", "-P", checkout.public_key().path, "-p", "a or b or c"]
        self.succeed(*command, write(name, name), on=Machine(f"{name}'s"))
        version = Path(f"{name}.cpabe").read_bytes()
        for key in self.keys:
            if key.serial in revoked:
                self.try_key(key, {version})
                self.require(not self.opened[key, version], f"{key} is back after a kill")

    def issue(self):
        if len(self.keys) == MOST_KEYS:
            raise NotNow
        checkout = self.dice.choice(self.checkouts)
        last_day = self.dice.choice([None, None, None, self.today, self.today, self.today + 2])
        self.issue_from(checkout, self.dice.choice(HOLDINGS + HOLDINGS[-1:] * 4), last_day)

    def issue_from(self, checkout, held, last_day):
        key = Key(checkout.authority, len(self.keys + self.lost_keys) + 1, held, last_day)
        expiry = [] if last_day is None else ["--expires", day(last_day)]

        def options():
            return ["--serial", key.serial, "-o", f"{key.serial}.key", *expiry, *sorted(held)]

        def redo():
            """A key that is there must work. One that is not may have used up its serial."""
            nonlocal key
            if os.path.exists(f"{key.serial}.key"):
                return ["publish", "-a", checkout.path, "--force"]
            self.lost_keys.append(key)
            key = replace(key, serial=key.serial + 1)
            return ["keygen", "-a", checkout.path, *options()]

        self.administer(checkout, "keygen", *options(), redo=redo, expiry=bool(expiry))
        self.keys.append(key)

    def revoke(self, checkout=None):
        checkout = checkout or self.dice.choice(self.checkouts)
        known = checkout.known(next(self.moments))
        own = [key for key in self.keys if key.authority == checkout.authority]
        recorded = own + self.lost_keys
        expired = frozenset(key.serial for key in recorded if key.has_expired(self.today))
        serial = self.one_of(sorted({key.serial for key in own} - expired - known.revoked))
        news = {"revoke": [serial], "perhaps_listed": expired if known.expiry else frozenset()}
        self.administer(checkout, "revoke", "--allow-unissued", "--serial", serial, **news)

    def undo(self):
        """Of a revocation and an undo in two forks, neither is the later. So the forks meet."""
        ours = self.dice.choice(self.checkouts)
        serial = self.one_of(sorted(ours.recorded.revoked))
        others = [one for one in self.checkouts if one is not ours]
        others = [one for one in others if one.authority == ours.authority]
        for other in others:
            self.merge(ours, other)
        self.administer(ours, "revoke", "--undo", "--serial", serial, restore=[serial])
        for other in others:
            shutil.copytree(ours.path, other.path, dirs_exist_ok=True)
            other.published, other.recorded, other.disturbed = ours.published, ours.recorded, False
            self.log.append(f"cp -a {ours.path}/. {other.path}")

    def publish(self):
        self.administer(self.dice.choice(self.checkouts), "publish", *self.maybe("--force"))

    # What people do to an authority's files

    def copy_checkout(self):
        if len(self.checkouts) >= MOST_CHECKOUTS:
            raise NotNow
        self.fork(self.dice.choice(self.checkouts), self.dice.choice(self.machines))

    def fork(self, original, machine):
        path = f"checkout{len(self.checkouts)}"
        self.checkouts.append(replace(original, path=path, machine=machine))
        shutil.copytree(original.path, path)
        self.log.append(f"cp -a {original.path} {path}")
        return self.checkouts[-1]

    def outrun_a_revocation(self):
        """A fork that has missed it reaches a higher revision. Chance alone seldom gets there."""
        ours, name = self.dice.choice(self.checkouts), self.dice.choice(list(self.files))
        self.administer(ours, "publish", "--force")
        theirs = self.fork(ours, Machine("remote"))
        self.revoke(ours)
        self.rewrap_to(name, ours.machine, [ours.public_key()], "a or b or c")
        for _ in range(2):
            self.administer(theirs, "publish", "--force")
        self.update_to(name, theirs.machine, [theirs.public_key()], "a or b or c")

    def merge_in_expiry(self):
        """Only a fork has issued a key that expires. Chance alone seldom gets there either."""
        self.set_up()
        ours = self.checkouts[0]
        theirs = self.fork(ours, Machine("remote"))
        self.issue_from(theirs, HOLDINGS[-1], self.today)
        self.administer(ours, "publish", "--force")  # so that our revision is no lower
        self.merge(ours, theirs)
        self.administer(ours, "publish")
        self.let_days_pass()
        self.encrypt_to(ours.machine, [ours.public_key()], "a or b or c")
        self.check()

    def copy_public_key_across(self):
        checkout = self.dice.choice(self.checkouts)
        key = self.any_public_key(checkout.authority)
        if key.path == checkout.public_key().path:
            raise NotNow
        shutil.copy(key.path, checkout.public_key().path)
        checkout.published, checkout.disturbed = key.exclusions, True
        self.log.append(f"cp {key.path} {checkout.public_key().path}")

    def merge_ledgers(self):
        ours, theirs = (self.dice.choice(self.checkouts) for _ in range(2))
        if ours is theirs or ours.authority != theirs.authority:
            raise NotNow
        self.merge(ours, theirs)

    def merge(self, ours, theirs):
        """As Git's union merge does."""
        paths = [Path(one.path, "ledger.jsonl") for one in (ours, theirs)]
        lines = [path.read_text().splitlines(True) for path in paths]
        paths[0].write_text("".join(lines[0] + lines[1][len(os.path.commonprefix(lines)) :]))
        ours.recorded, ours.disturbed = ours.recorded | theirs.recorded, True
        self.log.append(f"merge the ledger of {theirs.path} into {ours.path}")

    # What machines remember

    def forget(self):
        machine, checkout = self.dice.choice(self.machines), self.dice.choice(self.checkouts)
        self.succeed("forget", checkout.public_key().path, on=machine)
        machine.memory.pop(checkout.authority, None)

    def use_two_public_keys_at_once(self):
        machine, keys = self.dice.choice(self.machines), [self.any_public_key(0) for _ in range(2)]
        commands = [["encrypt", "-P", key.path, "-p", "a", "-o", os.devnull] for key in keys]
        with contextlib.ExitStack() as stack:
            runs = [stack.enter_context(self.started(command, machine)) for command in commands]
        for run in runs:
            self.require(run.returncode == 0, f"this failed: {run.message}")
        machine.use(keys)

    # Files

    def any_public_key(self, authority):
        current = [checkout.public_key() for checkout in self.checkouts]
        among = self.dice.choice([current, current + self.saved_public_keys])
        return self.dice.choice([key for key in among if key.authority == authority])

    def any_public_keys(self, authorities=None):
        """One or two for each authority."""
        everyone = sorted({checkout.authority for checkout in self.checkouts})
        authorities = authorities or self.dice.sample(everyone, self.dice.randint(1, len(everyone)))
        return [
            self.any_public_key(authority)
            for authority in authorities
            for _ in range(self.dice.choice([1, 1, 2]))
        ]

    def clauses_for(self, machine, keys, policy_of):
        return machine.clauses_for(keys, policy_of, self.today, next(self.moments))

    def write_plaintext(self, path):
        """Under an old date and with the same size, as a restored copy may arrive."""
        contents, in_place = self.dice.randbytes(8).hex().encode(), self.dice.random() < 0.5
        os.utime(write(path if in_place else "arriving", contents), (1, 1))
        if not in_place:
            os.replace("arriving", path)
        self.log.append(f"{path} is {'written' if in_place else 'replaced'}")
        return contents

    def after_replacing(self, old, new, result, by_dates=False):
        """What lies there now. A file may be left only if it has the access that was asked for."""
        if result is None or result.wrote:
            return new if result else old
        change = Change(old.clauses, new.clauses)
        self.require(change.same_terms, "the file kept its old access")
        self.require(change.same_dates or not by_dates, "the file kept its old date")
        self.require(old.contents == new.contents, "the file kept its old contents")
        return old

    def encrypt(self):
        if len(self.files) == MOST_FILES:
            raise NotNow
        policy = self.dice.choice(list(POLICIES))
        self.encrypt_to(self.dice.choice(self.machines), self.any_public_keys(), policy)

    def encrypt_to(self, machine, keys, policy):
        name = f"file{len(self.files)}"
        self.plaintexts[name] = self.write_plaintext(name)
        self.succeed("encrypt", *options_for(keys), "-p", policy, name, on=machine)
        clauses = self.clauses_for(machine, keys, lambda _: policy)
        self.files[name] = File(self.plaintexts[name], clauses)

    def update(self):
        name = self.dice.choice(list(self.files))
        if self.dice.random() < 0.4:
            self.plaintexts[name] = self.write_plaintext(name)
        self.update_file(name)

    def update_file(self, name):
        machine, present = self.dice.choice(self.machines), self.files[name].clauses
        keys = self.any_public_keys(self.dice.choice([None, *[list(present)] * 3]))
        policy = self.dice.choice(
            [next(iter(present.values())).policy, self.dice.choice(list(POLICIES))]
        )
        self.update_to(name, machine, keys, policy)

    def update_to(self, name, machine, keys, policy):
        new = File(self.plaintexts[name], self.clauses_for(machine, keys, lambda _: policy))
        command = ["encrypt", "-uf", *options_for(keys), "-p", policy, name]
        result = self.insist(
            command,
            machine,
            f"{name}.cpabe",
            lambda: access_obstacles(self.files[name], new.clauses),
            {READMIT: lambda _: self.rewrap_to(name, machine, keys, policy, READMIT)},
            lambda: self.overtake(name, machine),
        )
        self.files[name] = self.after_replacing(self.files[name], new, result)
        if result and result.returncode == 0 and self.dice.random() < 0.5:
            again = self.run(*command, "--json", on=machine)
            self.require(b'"up-to-date"' in again.stdout, f"a rerun did more: {again.message}")

    def overtake(self, name, machine):
        """On the other machine, so that the run that has paused finds its memory as it left it."""
        machines = self.machines
        self.machines = [one for one in machines if one is not machine]
        self.dice.choice([self.update_file, self.rewrap_file])(name)
        self.machines = machines

    def rewrap(self):
        self.rewrap_file(self.dice.choice(list(self.files)))

    def rewrap_file(self, name):
        present = list(self.files[name].clauses)
        policy = self.dice.choice([None, self.dice.choice(list(POLICIES))])
        keys = self.any_public_keys(self.dice.choice([None, present]) if policy else present)
        self.rewrap_to(name, self.dice.choice(self.machines), keys, policy, *self.maybe("--rekey"))

    def rewrap_to(self, name, machine, keys, policy, *flags):
        first = self.files[name].clauses
        # A stanza that keeps its policy is made for its authority's first key, given all is known.
        machine.use(keys)
        used = keys if policy else {key.authority: key for key in reversed(keys)}.values()
        clauses = self.clauses_for(machine, used, lambda id_: policy or first[id_].policy)
        masters = {one.authority: f"--key={one.path}/master.json" for one in self.checkouts}
        command = ["rewrap", *masters.values(), *options_for(keys), *flags]
        command += [*(["-p", policy] if policy else []), f"{name}.cpabe"]
        result = self.insist(
            command,
            machine,
            f"{name}.cpabe",
            lambda: access_obstacles(self.files[name], clauses),
            {},
            # Without a policy, a second run would keep those of the file that has overtaken it.
            lambda: policy and self.overtake(name, machine),
        )
        old = self.files[name]
        self.files[name] = self.after_replacing(old, replace(old, clauses=clauses), result, True)
