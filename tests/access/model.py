"""Who should open what, in sets and dates. It knows nothing of the product's code or formats."""

from dataclasses import dataclass, field, replace
from itertools import chain, combinations

ATTRIBUTES = "abc"
HOLDINGS = [frozenset(held) for held in chain(*(combinations(ATTRIBUTES, n) for n in range(1, 4)))]


def admitting(test):
    return frozenset(held for held in HOLDINGS if test(held))


# Each policy's text, and the sets of attributes that satisfy it.
POLICIES = {
    "a": admitting(lambda held: "a" in held),
    "b": admitting(lambda held: "b" in held),
    "a and b": admitting(lambda held: {"a", "b"} <= held),
    "a or c": admitting(lambda held: bool({"a", "c"} & held)),
    "a or b or c": admitting(lambda held: True),
    "2 of (a, b, c)": admitting(lambda held: len(held) >= 2),
}


@dataclass(frozen=True)
class Key:
    authority: int
    serial: int
    attributes: frozenset
    last_day: int | None  # days are counted from the start of the history

    def has_expired(self, day):
        return self.last_day is not None and self.last_day < day


@dataclass(frozen=True)
class Exclusions:
    """What a public key, a ledger or a file says about who is shut out."""

    revoked: frozenset = frozenset()
    expiry: bool = False
    # A revocation may also list keys that have expired, to save rows. That changes nobody's access.
    perhaps_listed: frozenset = frozenset()

    def __or__(self, other):
        return Exclusions(
            self.revoked | other.revoked,
            self.expiry or other.expiry,
            self.perhaps_listed | other.perhaps_listed,
        )


@dataclass(frozen=True)
class PublicKey:
    path: str
    authority: int
    exclusions: Exclusions


@dataclass
class Checkout:
    """One copy of an authority's directory."""

    path: str
    authority: int
    published: Exclusions = field(default_factory=Exclusions)
    recorded: Exclusions = field(default_factory=Exclusions)
    disturbed: bool = False  # a file was copied or merged into it since its last command

    def public_key(self):
        return PublicKey(f"{self.path}/public.json", self.authority, self.published)

    def stricter(self):
        return self.published | self.recorded

    def settle(self, **changes):
        self.published = self.recorded = replace(self.stricter(), **changes)
        self.disturbed = False


@dataclass(frozen=True)
class Clause:
    """What one authority's keys need, to open a file."""

    policy: str
    exclusions: Exclusions
    made_on: int

    @property
    def date(self):
        return self.made_on if self.exclusions.expiry else -1

    def admits(self, key):
        return (
            key.attributes in POLICIES[self.policy]
            and key.serial not in self.exclusions.revoked
            and not key.has_expired(self.date)
        )

    def terms(self):
        return self.policy, self.exclusions.revoked, self.exclusions.expiry


def clauses_for(public_keys, policy_of, day):
    """Of two public keys of one authority, the stricter holds."""
    exclusions = {}
    for key in public_keys:
        exclusions[key.authority] = exclusions.get(key.authority, Exclusions()) | key.exclusions
    return {id_: Clause(policy_of(id_), each, day) for id_, each in exclusions.items()}


@dataclass
class File:
    name: str
    contents: bytes
    clauses: dict  # by authority

    def opens_for(self, key):
        return key.authority in self.clauses and self.clauses[key.authority].admits(key)


class Change:
    """From one file's clauses to another's."""

    def __init__(self, old, new):
        kept = [(old[id_], new[id_]) for id_ in old.keys() & new.keys()]
        self.drops = bool(old.keys() - new.keys())
        self.widens = bool(new.keys() - old.keys()) or any(
            not POLICIES[after.policy] <= POLICIES[before.policy] for before, after in kept
        )
        self.readmits = self.may_readmit = False
        for before, after in kept:
            was, now = before.exclusions, after.exclusions
            earlier = after.date < before.date
            self.readmits |= earlier or bool(was.revoked - now.revoked - now.perhaps_listed)
            self.may_readmit |= earlier or bool((was.revoked | was.perhaps_listed) - now.revoked)
        self.same_terms = old.keys() == new.keys() and all(
            before.terms() == after.terms() or self.differ_only_in_the_expired(before, after)
            for before, after in kept
        )
        self.same_dates = all(before.date == after.date for before, after in kept)

    @staticmethod
    def differ_only_in_the_expired(before, after):
        was, now = before.exclusions, after.exclusions
        return (before.policy, was.expiry) == (after.policy, now.expiry) and (
            was.revoked ^ now.revoked <= was.perhaps_listed | now.perhaps_listed
        )
