"""After each step of a history, each reader opens exactly the records that a simple model says.

One writer and each reader run for the whole history, so that whatever they cache is tested too.
"""

import base64
import contextlib
import os
import random
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from cli.harness import MASTER, PUBLIC, cpabe, keygen
from cli.test_records import Conversation, decrypted
from machines import EXHAUSTIVE

PEOPLE = {"ana": {"a", "b"}, "bo": {"a"}, "cy": {"b"}}
POLICIES = {"a": [{"a"}], "a and b": [{"a", "b"}], "a or b": [{"a"}, {"b"}]}
KEYS = ["--data-keys", "keys"]


@dataclass
class DataKey:
    policy: str
    shut_out: set  # the serials
    is_stored: bool = True


@dataclass
class Person:
    serial: int
    attributes: set
    talk: Conversation
    opened: set = field(default_factory=set)  # the data keys that the running reader has


class RecordHistory:
    def __init__(self, seed, stack):
        self.dice, self.log = random.Random(seed), []
        self.revoked, self.keys, self.in_use, self.records = set(), {}, {}, []
        cpabe("setup", "acme")
        os.mkdir("away")
        self.people, self.last_serial = {}, len(PEOPLE)
        for serial, (name, attributes) in enumerate(PEOPLE.items(), 1):
            talk = Conversation("decrypt", "-k", keygen(name, *attributes), *KEYS)
            self.people[name] = Person(serial, attributes, stack.enter_context(talk))
        self.writer = stack.enter_context(Conversation("encrypt", "-P", PUBLIC, *KEYS))

    def write(self):
        policy, text = self.dice.choice(list(POLICIES)), str(len(self.records))
        context = self.dice.choice([None, "", f"row {text}"])
        answer = self.writer.ask({"text": text, "policy": policy, "context": context})
        name = base64.b64decode(answer["ciphertext"])[1:17].hex() + ".cpabe"
        if policy not in self.in_use or not self.keys[self.in_use[policy]].is_stored:
            assert name not in self.keys, self.log
            self.in_use[policy], self.keys[name] = name, DataKey(policy, set(self.revoked))
        assert name == self.in_use[policy], self.log
        self.records.append((answer | {"context": context}, text, name))

    def revoke_or_restore(self):
        serial = self.dice.choice(list(self.people.values())).serial
        cpabe(
            "revoke", "-a", "acme", "--serial", str(serial), *["--undo"] * (serial in self.revoked)
        )
        self.revoked ^= {serial}
        self.in_use = {}

    def issue_again(self):
        name, person = self.dice.choice(list(self.people.items()))
        self.last_serial += 1
        person.serial, person.attributes = self.last_serial, self.dice.choice(list(PEOPLE.values()))
        person.opened = set()
        keygen(name, *person.attributes)

    def rewrap(self):
        cpabe("rewrap", "-k", MASTER, "-P", PUBLIC, "-r", "keys")
        for key in self.keys.values():
            key.shut_out = set(self.revoked) if key.is_stored else key.shut_out

    def lose_or_find_a_data_key(self):
        name, key = self.dice.choice(list(self.keys.items()))
        here, there = Path("keys", name), Path("away", name)
        here.rename(there) if key.is_stored else there.rename(here)
        key.is_stored = not key.is_stored

    def expected(self, person, text, name, opened):
        key = self.keys[name]
        if name in opened:
            return text
        if not key.is_stored:
            return "no-data-key"
        if person.serial in key.shut_out:
            return "revoked"
        if not any(way <= person.attributes for way in POLICIES[key.policy]):
            return "lacks-attribute"
        opened.add(name)
        return text

    def check(self):
        for person in self.people.values():
            for record, text, name in self.dice.choices(self.records, k=3) + self.records[-1:]:
                answer, expected = (
                    person.talk.ask(record),
                    self.expected(person, text, name, person.opened),
                )
                assert answer.get("reason", answer.get("text")) == expected, self.log
                if expected == text:
                    assert person.talk.ask(record | {"context": "elsewhere"})["reason"] == "context"
        who, person = self.dice.choice(list(self.people.items()))
        afresh = decrypted([one[0] for one in self.records], *KEYS, key=f"{who}.key", expect=None)
        expected = [self.expected(person, text, name, set()) for _, text, name in self.records]
        assert [one.get("reason", one.get("text")) for one in afresh] == expected, self.log

    def play(self, count):
        weights = {
            self.write: 8,
            self.revoke_or_restore: 3,
            self.issue_again: 1,
            self.rewrap: 2,
            self.lose_or_find_a_data_key: 2,
        }
        for step in [self.write, *self.dice.choices(list(weights), weights.values(), k=count)]:
            self.log.append(step.__name__)
            step()
            self.check()


@pytest.mark.parametrize("seed", range(20 if EXHAUSTIVE else 2))
def test_records_follow_the_model(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with contextlib.ExitStack() as stack:
        RecordHistory(seed, stack).play(40)
