"""A history of two clones of a tree with rules, each on a machine of its own.

Files are saved, pulled, planted, moved and removed, and the rules and the public key change.
"""

import json
import os
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from access.history import History, access_obstacles
from access.model import POLICIES, File, Machine, Pair
from access.play import (
    BEHIND,
    COPY_GONE,
    DIFFER,
    LEFT_BEHIND,
    READMIT,
    WIDER,
    NotNow,
    bytes_of,
    hints_in,
)
from cli.harness import snapshot, write

NAMES = ["file0", "file1", "file2"]
SIDES = {"outdated", "encrypted-is-newer", "origin-unknown"}


class Clone(Machine):
    def __init__(self, name, has_key):
        self.master_key = os.path.abspath("checkout0/master.json")
        super().__init__(name, name, {"CPABE_KEY": self.master_key} if has_key else {})
        self.has_key, self.public_key = has_key, None
        self.pairs = {name: Pair() for name in NAMES}
        os.mkdir(name)

    def path(self, name):
        return os.path.join(self.directory, name)

    def names(self, test):
        return [name for name, pair in self.pairs.items() if test(pair)]


def policy_of(file):
    return file.clauses[0].policy


def is_wider(policy, than):
    return not POLICIES[policy] <= POLICIES[than]


class TreeHistory(History):
    def __init__(self, seed):
        super().__init__(seed)
        self.rules = {name: self.dice.choice(list(POLICIES)) for name in NAMES}
        self.clones = [Clone("east", has_key=True), Clone("west", has_key=False)]
        self.versions = {name: {} for name in NAMES}  # all that Git could bring, by their bytes

    def play(self, count):
        self.set_up(), self.issue(), self.issue()
        for clone in self.clones:
            self.clone = clone
            self.pull_public_key(), self.check()
        self.save(NAMES[0]), self.update(NAMES[0])
        weights = {
            self.issue: 2,
            self.let_days_pass: 1,
            self.revoke: 3,
            self.undo: 1,
            self.copy_checkout: 1,
            self.pull_public_key: 4,
            self.pull_another_authority: 1,
            self.pull_rule: 2,
            self.pull: 8,
            self.plant: 1,
            self.save: 8,
            self.remove_plaintext: 1,
            self.remove_encrypted: 1,
            self.move_plaintext: 3,
            self.move_both: 2,
            self.rename_clone: 2,
            self.update: 10,
            self.update_all: 3,
            self.lock_away: 1,
            self.decrypt: 10,
            self.rewrap: 3,
            self.edit: 3,
        }
        self.check()
        for _ in range(count):
            self.clone = self.dice.choice([self.clone, *self.clones])
            self.take_one_of(weights)
            self.check()

    def pick(self, name, test):
        name = self.one_of([one for one in self.clone.names(test) if name in (None, one)])
        return name, self.clone.pairs[name]

    def clauses(self, policy):
        return self.clauses_for(self.clone, [self.clone.public_key], lambda _: policy)

    # What must hold after each step

    def check(self):
        files = {}
        for clone in self.clones:
            for name, pair in clone.pairs.items():
                path, version = clone.path(name), bytes_of(clone.path(f"{name}.cpabe"))
                self.require(bytes_of(path) == pair.plaintext, f"{path} is not {pair.plaintext}")
                self.require(bool(version) == bool(pair.file), f"{path}.cpabe is not {pair.file}")
                if version:
                    files[f"{path}.cpabe"] = self.versions[name][version] = pair.file
        self.check_readers(files)
        self.check_status()

    def check_status(self):
        result = self.run("status", "--json", on=self.clone, logged=False)
        self.clone.use([self.clone.public_key])
        lines = [json.loads(line) for line in result.stdout.splitlines()]
        problems = {line["encrypted"]: set(line["problems"]) for line in lines}
        for name in self.clone.names(lambda pair: pair.file):
            pair, found = self.clone.pairs[name], problems[f"{name}.cpabe"]
            has, wanted = pair.file.clauses[0], self.clauses(self.rules[name])[0]
            admits_revoked = any(has.admits(k) and k.serial in wanted.revoked for k in self.keys)
            lacks_any = (wanted.revoked | wanted.known.perhaps_listed) - has.revoked
            self.require(
                ("policy-differs" in found) == (has.policy != wanted.policy)
                and admits_revoked <= ("lags-revocation" in found) <= bool(lacks_any)
                and (found & SIDES or {None}) <= self.sides_of(pair),
                f"status says {found} of {self.clone.path(name)}",
            )

    def sides_of(self, pair):
        """What status may say of which side has changed."""
        if not pair.plaintext:
            return {None}
        equal = {None} if pair.are_equal else set()
        if not pair.is_sure:
            return SIDES | equal
        if not pair.agreed:
            return {"encrypted-is-newer", "origin-unknown"} | equal
        if not pair.has_news:
            return equal or {"outdated"}
        if pair.are_equal and self.clone.has_key:
            return equal
        return {"encrypted-is-newer"} | equal

    # What Git, other people and other programs do

    def write_rules(self):
        rule = '[[rule]]\npath = "{}"\npolicy = "{}"\noptional = true\n'
        rules = "".join(rule.format(*each) for each in self.rules.items())
        for clone in self.clones:
            write(clone.path(".cpabe.toml"), 'public_key = "pulled.json"\n' + rules)
        self.log.append(f"the rules are {self.rules}")

    def pull_public_key(self):
        self.clone.public_key = self.any_public_key(0)
        shutil.copy(self.clone.public_key.path, self.clone.path("pulled.json"))
        self.log.append(f"cp {self.clone.public_key.path} {self.clone.path('pulled.json')}")
        self.write_rules()

    def pull_another_authority(self):
        name, _ = self.pick(None, lambda pair: pair.plaintext)
        if not os.path.exists("stranger"):
            self.succeed("setup", "stranger", on=Machine("stranger's"))
        pulled = Path(self.clone.path("pulled.json"))
        own = pulled.read_bytes()
        shutil.copy("stranger/public.json", pulled)
        before = snapshot(self.clone.directory)
        result = self.run("encrypt", "-f", WIDER, "--allow-drop", name, on=self.clone)
        self.require(result.returncode == 4, "a stranger's public key was taken")
        self.require(snapshot(self.clone.directory) == before, "a refusal has changed something")
        pulled.write_bytes(own)

    def pull_rule(self):
        self.rules[self.dice.choice(NAMES)] = self.dice.choice(list(POLICIES))
        self.write_rules()

    def put(self, name, version, file):
        os.replace(write("arriving", version), self.clone.path(f"{name}.cpabe"))
        self.clone.pairs[name].file = file
        self.log.append(f"{self.clone.path(name)}.cpabe becomes that of {file.origin}")

    def pull(self, name=None):
        """The newest version, or any."""
        name = name or self.dice.choice(NAMES)
        present = bytes_of(self.clone.path(f"{name}.cpabe"))
        versions = [each for each in self.versions[name].items() if each[0] != present]
        self.put(name, *self.one_of(self.dice.choice([versions, versions[-1:]])))

    def plant(self):
        name, policy = self.dice.choice(NAMES), self.dice.choice(list(POLICIES))
        key, moment = self.any_public_key(0), next(self.moments)
        machine, contents = Machine(f"outsider{moment}"), self.write_plaintext(f"planted{moment}")
        self.succeed("encrypt", "-P", key.path, "-p", policy, f"planted{moment}", on=machine)
        file = File(contents, self.clauses_for(machine, [key], lambda _: policy), moment)
        self.put(name, bytes_of(f"planted{moment}.cpabe"), file)

    def save(self, name=None):
        name = name or self.dice.choice(NAMES + self.clone.names(lambda pair: pair.file) * 2)
        self.clone.pairs[name].plaintext = self.write_plaintext(self.clone.path(name))

    def remove(self, name):
        os.remove(self.clone.path(name))
        self.log.append(f"rm {self.clone.path(name)}")

    def remove_plaintext(self):
        name, pair = self.pick(None, lambda pair: pair.plaintext)
        self.remove(name)
        pair.plaintext, pair.is_sure = None, False

    def remove_encrypted(self):
        name, pair = self.pick(None, lambda pair: pair.file)
        self.remove(f"{name}.cpabe")
        pair.file = None

    def move(self, test, suffixes):
        """Returns both names. What the machine knows of either may still count."""
        name, pair = self.pick(None, test)
        free, there = self.pick(None, lambda pair: not pair.plaintext and not pair.file)
        for suffix in suffixes:
            os.rename(self.clone.path(name + suffix), self.clone.path(free + suffix))
            self.log.append(f"mv {self.clone.path(name + suffix)} {free}{suffix}")
        self.clone.pairs[free] = replace(pair, is_sure=False, seen=pair.seen | there.seen)
        self.clone.pairs[name] = Pair(is_sure=False, seen=pair.seen)
        return name, free

    def move_both(self):
        self.move(lambda pair: pair.plaintext and pair.file, ["", ".cpabe"])

    def move_plaintext(self):
        """Under a stricter rule, the old encrypted copy must go."""
        name, free = self.move(
            lambda pair: pair.file and pair.is_sure and not (pair.is_edited or pair.has_news),
            [""],
        )
        old, new = self.clone.pairs[name], self.clone.pairs[free]
        old.file = new.file
        new.file = File(new.plaintext, self.clauses(self.rules[free]), next(self.moments))
        result = self.run("encrypt", free, on=self.clone)
        new.agree()
        must_go = is_wider(policy_of(old.file), self.rules[free])
        self.require(result.returncode or not must_go, "a wider copy stays, and nothing says so")
        if result.returncode != 0:
            self.remove_left_behind(result)
            self.require(not must_go or not old.file, result.message)

    def remove_left_behind(self, result):
        self.require(hints_in(result.message) == {LEFT_BEHIND}, result.message)
        for name in re.findall(r"run: rm \S*(file\d)\.cpabe", result.message):
            self.remove_needless_copy(name)

    def remove_needless_copy(self, name):
        pair, others = self.clone.pairs[name], self.clone.pairs.values()
        has_moved = any(
            pair.file.contents in other.seen
            and is_wider(policy_of(pair.file), policy_of(other.file))
            for other in others
            if other.file
        )
        self.require(has_moved and not pair.plaintext, f"{name}.cpabe is not left behind")
        self.remove(f"{name}.cpabe")
        pair.file = None

    def rename_clone(self):
        name = f"{self.clone.name}{next(self.moments)}"
        os.rename(self.clone.directory, name)
        self.log.append(f"mv {self.clone.directory} {name}")
        self.clone.directory = name

    # What the user asks of cpabe

    def attempt(self, *arguments):
        """A copy that is left behind fails a run that has done its own work."""
        result, wrote = super().attempt(*arguments)
        result.left_behind = result.returncode == 1 and hints_in(result.message) == {LEFT_BEHIND}
        if result.left_behind:
            result.returncode = 0
        return result, wrote

    def update_obstacles(self, pair, clauses, is_update=True):
        must, may = access_obstacles(pair.file, clauses)
        if not pair.file or not is_update or (pair.are_equal and self.clone.has_key):
            return must, may
        if not pair.is_sure:
            may |= {BEHIND, DIFFER}
        elif pair.has_news:
            may.add(DIFFER if pair.is_edited else BEHIND)
        if not pair.is_dispensable(pair.file.contents):
            must.add(DIFFER if pair.is_edited else BEHIND)
        return must, may

    def choose_a_side(self, name, result):
        """Afterwards, neither direction has anything to refuse or to do."""
        self.require("decrypt -f" in result.message and "encrypt -f" in result.message, "no choice")
        self.dice.choice([self.update, self.decrypt])(name, "-f")
        self.dice.choice([self.update, self.decrypt])(name)
        return True

    def catch_up(self, name, result):
        hint = shlex.split(result.message.partition(f"{BEHIND} with: ")[2].splitlines()[0])
        self.require(hint == ["cpabe", "decrypt", "-uf", f"{name}.cpabe", "-o", name], hint)
        self.decrypt(name, "-uf", "-o", name)
        self.require(self.clone.pairs[name].are_equal, "the plaintext is still behind")

    def insist_on(self, name, command, output, obstacles, overtakers):
        remedies = {
            READMIT: lambda _: self.rewrap(name, READMIT),
            BEHIND: lambda result: self.catch_up(name, result),
            DIFFER: lambda result: self.choose_a_side(name, result),
        }
        if command[0] == "rewrap":
            remedies = {}
        meanwhile = overtakers and (lambda: self.dice.choice(overtakers)(name))
        output = self.clone.path(output)
        return self.insist(command, self.clone, output, obstacles, remedies, meanwhile)

    def update(self, name=None, *flags):
        name, pair = self.pick(name, lambda pair: pair.plaintext)
        flags, clauses = flags or ["-uf"], self.clauses(self.rules[name])
        result = self.insist_on(
            name,
            ["encrypt", *flags, name],
            f"{name}.cpabe",
            lambda: self.update_obstacles(pair, clauses, "-uf" in flags),
            [self.pull, self.pull, self.edit, self.rewrap, self.update],
        )
        if result:
            self.note_update(pair, clauses, result)
            if result.left_behind:
                self.remove_left_behind(result)
        return result

    def note_update(self, pair, clauses, result):
        new = File(pair.plaintext, clauses, next(self.moments))
        pair.file = self.after_replacing(pair.file, new, result)
        pair.agree(is_sure=result.returncode == 0)

    def update_all(self):
        """It does all that it can. The user then names each file that is left."""
        names = self.clone.names(lambda pair: pair.plaintext)
        if not names:
            raise NotNow
        before = {name: bytes_of(self.clone.path(f"{name}.cpabe")) for name in names}
        result = self.run("encrypt", "-ufr", "--json", ".", on=self.clone)
        lines = [json.loads(line) for line in result.stdout.splitlines()]
        failed = {os.path.basename(line["file"]) for line in lines if line["result"] == "failed"}
        self.require(result.returncode == bool(failed), result.message)
        for name in names:
            pair, clauses = self.clone.pairs[name], self.clauses(self.rules[name])
            must, may = self.update_obstacles(pair, clauses)
            if not pair.file and (pair.agreed or not pair.is_sure):
                (must if pair.is_sure else may).add(COPY_GONE)
            self.require(must | may if name in failed else not must, f"{name}: {lines}")
            wrote = bytes_of(self.clone.path(f"{name}.cpabe")) != before[name]
            self.require(not wrote or name not in failed, "a refused file has changed")
            if name not in failed:
                self.note_update(pair, clauses, SimpleNamespace(returncode=0, wrote=wrote))
        for name in self.clone.names(lambda pair: pair.file and not pair.plaintext):
            self.clone.pairs[name] = Pair(file=self.clone.pairs[name].file)
        for name in sorted(failed - set(names)):
            self.remove_needless_copy(name.removesuffix(".cpabe"))
        for name in sorted(failed & set(names)):
            self.update(name)

    def lock_away(self):
        """A new file under the removed plaintext's name does not descend from it."""
        name, pair = self.pick(None, lambda pair: pair.plaintext)
        with self.nested():
            if self.update(name, "-uf", "--rm"):
                self.clone.pairs[name] = Pair(file=pair.file)

    def decrypt(self, name=None, *flags):
        name, pair = self.pick(name, lambda pair: pair.file)
        flags = flags or ["-uf"]

        def is_at_stake():
            return "-uf" in flags and pair.plaintext and not pair.are_equal

        def obstacles():
            if not is_at_stake() or not pair.is_sure:
                return set(), {DIFFER} if is_at_stake() else set()
            return {DIFFER} if pair.is_edited and pair.has_news else set(), set()

        command = ["decrypt", "-k", self.clone.master_key, *flags, f"{name}.cpabe"]
        result = self.insist_on(name, command, name, obstacles, [self.save])
        if result and is_at_stake():
            loser = pair.plaintext if result.wrote else pair.file.contents
            self.require(pair.is_dispensable(loser), f"{loser} has lost, unasked")
        if result and (result.wrote or not is_at_stake()):
            pair.agree(is_sure=result.returncode == 0)

    def rewrap(self, name=None, *flags):
        name, pair = self.pick(name, lambda pair: pair.file)
        clauses, flags = self.clauses(self.rules[name]), [*flags, *self.maybe("--rekey")]
        result = self.insist_on(
            name,
            ["rewrap", "-k", self.clone.master_key, *flags, f"{name}.cpabe"],
            f"{name}.cpabe",
            lambda: access_obstacles(pair.file, clauses),
            [self.pull, self.edit],
        )
        new = replace(pair.file, clauses=clauses)
        pair.file = self.after_replacing(pair.file, new, result, by_dates=True)

    def edit(self, name=None):
        name, pair = self.pick(name, lambda pair: pair.file)
        text = self.dice.randbytes(4).hex()
        # No fault is meant for the editor, and a killed run leaves its private directory.
        self.clone.variables["VISUAL"] = f"""LD_PRELOAD= sh -c 'printf {text} >"$0"'"""
        self.clone.variables["XDG_RUNTIME_DIR"] = os.getcwd()

        def obstacles():
            must, may = access_obstacles(pair.file, self.clauses(policy_of(pair.file)))
            is_planted = is_wider(policy_of(pair.file), self.rules[name])
            return must | ({WIDER} if is_planted else set()), may

        command = ["edit", "-k", self.clone.master_key, f"{name}.cpabe"]
        if self.insist_on(name, command, f"{name}.cpabe", obstacles, None):
            pair.file = File(text.encode(), self.clauses(policy_of(pair.file)), next(self.moments))
