"""A history in a tree with rules, where the rules change and files are edited and planted."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

from access.history import MOST_FILES, History, NotNow
from access.model import POLICIES, Change, File, clauses_for


class TreeHistory(History):
    def __init__(self, seed):
        super().__init__(seed)
        self.rules = {f"file{n}": self.dice.choice(list(POLICIES)) for n in range(MOST_FILES)}
        self.public_key = None

    def play(self, count):
        for step in [self.set_up, self.issue, self.issue, self.pull_public_key, self.encrypt]:
            step()
        weights = {
            self.issue: 4,
            self.let_days_pass: 1,
            self.revoke: 4,
            self.undo: 1,
            self.pull_public_key: 5,
            self.pull_rule: 3,
            self.plant: 1,
            self.encrypt: 2,
            self.update: 4,
            self.rewrap: 4,
            self.edit: 4,
        }
        for _ in range(count):
            self.take_one_of(weights)
            self.try_every_key_on_every_file()
            self.check_status()

    def write_rules(self):
        rules = [f'[[rule]]\npath = "{n}"\npolicy = "{p}"\n' for n, p in self.rules.items()]
        Path(".cpabe.toml").write_text('public_key = "pulled.json"\n' + "".join(rules))
        self.log.append(f"the rules are {self.rules}")

    def pull_public_key(self):
        key = self.any_public_key(0)
        shutil.copy(key.path, "pulled.json")
        self.public_key = replace(key, path="pulled.json")
        self.log.append(f"cp {key.path} pulled.json")
        self.write_rules()

    def pull_rule(self):
        self.rules[self.dice.choice(list(self.rules))] = self.dice.choice(list(POLICIES))
        self.write_rules()

    def clauses(self, policy):
        return clauses_for([self.public_key], lambda _: policy, self.today)

    def encrypt(self):
        if len(self.files) == MOST_FILES:
            raise NotNow
        name = f"file{len(self.files)}"
        self.write_plaintext(name)
        self.succeed("encrypt", name)
        self.files.append(File(name, Path(name).read_bytes(), self.clauses(self.rules[name])))

    def plant(self):
        file, policy = self.dice.choice(self.files), self.dice.choice(list(POLICIES))
        self.write_plaintext(file.name)
        self.succeed("encrypt", "-f", "-P", "pulled.json", "-p", policy, file.name)
        file.contents, file.clauses = Path(file.name).read_bytes(), self.clauses(policy)

    def change_file(self, file, policy, command, refused):
        """Returns whether the command succeeded. None of them may let a shut-out key in."""
        path, clauses = Path(f"{file.name}.cpabe"), self.clauses(policy)
        before, change = path.read_bytes(), Change(file.clauses, clauses)
        result = self.run(*command)
        written = path.read_bytes() != before
        if result.returncode != 0:
            may_refuse = refused or change.may_readmit
            self.require(result.returncode == 1 and may_refuse, f"this failed: {result.message}")
            self.require(not written, "a refused command changed the file")
            return False
        self.require(not refused and not change.readmits, "this was to be refused")
        self.require(written or change.same_terms, "the file kept its old access")
        if written:
            file.clauses = clauses
        return True

    def widens(self, file):
        return Change(file.clauses, self.clauses(self.rules[file.name])).widens

    def update(self):
        file, allow = self.dice.choice(self.files), self.maybe("--allow-wider")
        flags = self.dice.choice(["-uf", "-f"])
        is_behind = Path(file.name).read_bytes() != file.contents
        refused = (self.widens(file) and not allow) or (is_behind and flags == "-uf")
        command = ["encrypt", flags, *allow, file.name]
        if self.change_file(file, self.rules[file.name], command, refused):
            file.contents = Path(file.name).read_bytes()

    def rewrap(self):
        file, allow = self.dice.choice(self.files), self.maybe("--allow-wider")
        command = ["rewrap", "-k", "checkout0/master.json", *allow, *self.maybe("--force")]
        command += [*self.maybe("--rekey"), f"{file.name}.cpabe"]
        self.change_file(file, self.rules[file.name], command, self.widens(file) and not allow)

    def edit(self):
        file = self.dice.choice(self.files)
        policy, text = file.clauses[0].policy, self.dice.randbytes(4).hex()
        os.environ["VISUAL"] = f"printf {text} >"
        is_planted = not POLICIES[policy] <= POLICIES[self.rules[file.name]]
        command = ["edit", "-k", "checkout0/master.json", f"{file.name}.cpabe"]
        if self.change_file(file, policy, command, is_planted):
            file.contents = text.encode()

    def check_status(self):
        result = self.run("status", "--json", *(file.name for file in self.files))
        self.log.pop()
        for file, line in zip(self.files, result.stdout.splitlines(), strict=True):
            found = set(json.loads(line)["problems"])
            has, wanted = file.clauses[0], self.clauses(self.rules[file.name])[0]
            admits_revoked = any(
                has.admits(key) and key.serial in wanted.exclusions.revoked for key in self.keys
            )
            self.require(
                ("policy-differs" in found) == (has.policy != wanted.policy)
                and ("lags-revocation" in found or not admits_revoked)
                and ("encrypted-is-newer" in found)
                == (Path(file.name).read_bytes() != file.contents)
                and not (has.exclusions == wanted.exclusions and "lags-revocation" in found),
                f"status says {found} of {file}",
            )
