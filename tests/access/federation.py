"""Seeded random histories of two joint authorities with negation, beside a model in sets."""

import shutil
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from access.play import DROP, WIDER, NotNow, Play, hints_in
from cli.harness import write

LABELS, PEOPLE, ATTRIBUTES = "hu", ["ana", "bo"], "abc"
PUBLIC_KEYS = ["-P", "h/public.json", "-P", "u/public.json"]
MASTER_KEYS = ["-k", "h/master.json", "-k", "u/master.json"]
MOST_KEYS, MOST_FILES = 8, 3

# Each policy's ways: what it needs of one key from each authority. "-c" is the negative part for c.
POLICIES = {
    "h::a or u::a": [{"h": {"a"}}, {"u": {"a"}}],
    "h::a and u::a": [{"h": {"a"}, "u": {"a"}}],
    "h::(a and b) and u::a": [{"h": {"a", "b"}, "u": {"a"}}],
    "h::a and not (h::c or u::c)": [{"h": {"a", "-c"}, "u": {"-c"}}],
    "not u::c": [{"u": {"-c"}}],
    "2 of (h::a, h::b, u::b)": [{"h": {"a", "b"}}, *({"h": {x}, "u": {"b"}} for x in "ab")],
}


def is_no_wider(new, old):
    def implies(way, other):
        return all(label in way and needed <= way[label] for label, needed in other.items())

    return all(any(implies(way, other) for other in POLICIES[old]) for way in POLICIES[new])


@dataclass(frozen=True)
class Key:
    label: str
    serial: int
    person: str
    parts: frozenset

    @property
    def path(self):
        return f"{self.label}{self.serial}.key"


@dataclass
class File:
    name: str
    policy: str
    revoked: frozenset  # of keys

    def opens_for(self, keys):
        def meets(person, label, needed):
            own = (key for key in keys if (key.person, key.label) == (person, label))
            return any(needed <= key.parts and key not in self.revoked for key in own)

        return any(
            all(meets(person, *demand) for demand in way.items())
            for way, person in product(POLICIES[self.policy], PEOPLE)
        )


def contradict(keys):
    return {"c", "-c"} <= frozenset().union(*(key.parts for key in keys))


class Federation(Play):
    def __init__(self, seed):
        super().__init__(seed)
        self.revoked, self.negatable = frozenset(), set()

    def play(self, count):
        for label in LABELS:
            self.succeed("setup", "--scheme", "joint", "--label", label, label)
        self.issue(), self.declare(), self.declare(), self.issue(), self.encrypt()
        while not self.keys:  # both may have been refused
            self.issue()
        weights = {self.issue: 8, self.revoke: 2, self.undo: 3, self.encrypt: 2, self.rewrap: 5}
        for _ in range(count):
            self.take_one_of(weights)
            self.try_sets_of_keys()

    def try_sets_of_keys(self):
        """Everybody's together, and a few that are chosen at random."""
        paths = [f"{file.name}.cpabe" for file in self.files]
        for size in [len(self.keys), 2, 3]:
            keys = self.dice.sample(self.keys, min(size, len(self.keys)))
            shutil.rmtree("opened", ignore_errors=True)
            options = [word for key in keys for word in ("-k", key.path)]
            result = self.run("decrypt", *options, "--output-dir", "opened", *paths, logged=False)
            opened = {path.name for path in Path("opened").glob("*")}
            expected = {file.name for file in self.files if file.opens_for(keys)}
            self.require(opened == expected, f"{keys} open {opened}, not {expected}")
            self.require(result.returncode in (0, 3), result.message)

    def standing(self, label, person):
        own = (key for key in self.keys if (key.label, key.person) == (label, person))
        return [key for key in own if key not in self.revoked]

    def expect(self, refused, *arguments):
        result = self.run(*arguments)
        self.require(result.returncode == (2 if refused else 0), f"it said: {result.message}")
        return not refused

    def declare(self):
        label = min(set(LABELS) - self.negatable)
        self.succeed("declare", "-a", label, "--negatable", "c")
        self.negatable.add(label)

    def issue(self):
        if len(self.keys) == MOST_KEYS:
            raise NotNow
        label, person = self.dice.choice(LABELS), self.dice.choice(PEOPLE + PEOPLE[:1])
        held = {self.dice.choice("aab"), *self.dice.sample(ATTRIBUTES, self.dice.randint(0, 2))}
        earlier, replace = self.standing(label, person), self.maybe("--replace")
        staying = [] if replace else earlier
        lacks_c = label in self.negatable and "c" not in held.union(*(key.parts for key in staying))
        serial = 1 + sum(key.label == label for key in self.keys)
        key = Key(label, serial, person, frozenset(held | ({"-c"} if lacks_c else set())))
        options = ["-a", label, "-n", person, "--person", person, "-o", key.path, *replace]
        is_new = all((one.label, one.person) != (label, person) for one in self.keys)
        if self.expect(
            contradict([key, *staying]) or (replace and is_new), "keygen", *options, *sorted(held)
        ):
            self.revoked |= set(earlier) - set(staying)
            self.keys.append(key)

    def revoke(self):
        key = self.dice.choice(self.keys)
        self.succeed("revoke", "-a", key.label, "--serial", key.serial)
        self.revoked |= {key}

    def undo(self):
        revoked = [key for key in self.keys if key in self.revoked]
        if not revoked:
            raise NotNow
        key = self.dice.choice(revoked)
        refused = contradict([key, *self.standing(key.label, key.person)])
        if self.expect(refused, "revoke", "--undo", "-a", key.label, "--serial", key.serial):
            self.revoked -= {key}

    def encrypt(self):
        if len(self.files) == MOST_FILES:
            raise NotNow
        file = File(f"file{len(self.files)}", self.dice.choice(list(POLICIES)), self.revoked)
        self.succeed("encrypt", *PUBLIC_KEYS, "-p", file.policy, "--rm", write(file.name, "x"))
        self.files.append(file)

    def rewrap(self):
        """It lets a key back in only after an undo, which the public key names."""
        file = self.dice.choice(self.files)
        policy = self.dice.choice([file.policy, self.dice.choice(list(POLICIES))])
        before, after = (set().union(*POLICIES[one]) for one in (file.policy, policy))
        command = ["rewrap", *MASTER_KEYS, *PUBLIC_KEYS, "-p", policy, f"{file.name}.cpabe"]
        widens = not is_no_wider(policy, file.policy)
        result = self.run(*command)
        hints = hints_in(result.message) if result.returncode != 0 else set()
        self.require((WIDER in hints) == widens, f"widens: {widens}; {result.message}")
        self.require(DROP not in hints or before - after, f"this failed: {result.message}")
        if result.returncode != 0:
            self.require(hints <= {WIDER, DROP}, f"this failed: {result.message}")
            self.succeed(*command, *sorted(hints))
        file.policy, file.revoked = policy, self.revoked
