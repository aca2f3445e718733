"""Who should open what, in sets and dates. It knows nothing of the product's code or formats."""

from collections import defaultdict
from dataclasses import dataclass, field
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
    """What a public key, a ledger or a machine knows about who is shut out.

    Revocations and restorations are pairs of a serial and a moment, and the latest holds.
    """

    revocations: frozenset = frozenset()
    restorations: frozenset = frozenset()
    expiry: bool = False
    # A revocation may also list keys that have expired, to save rows. That changes nobody's access.
    perhaps_listed: frozenset = frozenset()
    publications: frozenset = frozenset()  # their moments

    def __or__(self, other):
        return Exclusions(**{name: own | getattr(other, name) for name, own in vars(self).items()})

    def revoked_at(self, serial):
        return max((moment for one, moment in self.revocations if one == serial), default=-1)

    def restored_at(self, serial):
        return max((moment for one, moment in self.restorations if one == serial), default=-1)

    @property
    def revoked(self):
        return {serial for serial, moment in self.revocations if moment > self.restored_at(serial)}


def events(serials, moment):
    return frozenset((serial, moment) for serial in serials)


@dataclass(frozen=True)
class PublicKey:
    path: str
    authority: int
    exclusions: Exclusions


@dataclass(eq=False)
class Machine:
    """One user's state directory."""

    name: str
    directory: str = "."
    variables: dict = field(default_factory=dict)
    memory: dict = field(default_factory=lambda: defaultdict(Exclusions))  # by authority

    def use(self, public_keys):
        for key in public_keys:
            self.memory[key.authority] |= key.exclusions

    def clauses_for(self, public_keys, policy_of, day, moment):
        self.use(public_keys)
        given = defaultdict(list)
        for key in public_keys:
            given[key.authority].append(key.exclusions)
        return {
            id_: Clause(policy_of(id_), tuple(own), self.memory[id_], day, moment)
            for id_, own in given.items()
        }


@dataclass
class Checkout:
    """One copy of an authority's directory."""

    path: str
    authority: int
    machine: Machine
    published: Exclusions = field(default_factory=Exclusions)
    recorded: Exclusions = field(default_factory=Exclusions)
    disturbed: bool = False  # a file was copied or merged into it since its last command

    def public_key(self):
        return PublicKey(f"{self.path}/public.json", self.authority, self.published)

    def on_disk(self, moment):
        """What an old public key lists is revoked anew, even if the ledger has undone it."""
        both = self.published | self.recorded
        return both | Exclusions(events(self.published.revoked - both.revoked, moment))

    def known(self, moment):
        return self.on_disk(moment) | self.machine.memory[self.authority]

    def must_refuse(self, moment):
        own, known = self.on_disk(moment), self.known(moment)
        return known.revoked - own.revoked - own.perhaps_listed or known.expiry > own.expiry

    def may_refuse(self, moment):
        return self.disturbed or self.known(moment).publications > self.on_disk(moment).publications

    def settle(self, moment, news):
        self.published = self.known(moment) | news | Exclusions(publications=frozenset({moment}))
        self.recorded, self.disturbed = self.published, False
        self.machine.use([self.public_key()])


@dataclass(frozen=True)
class Clause:
    """What one authority's keys need, to open a file."""

    policy: str
    given: tuple  # the exclusions of each public key
    known: Exclusions  # to its writer, with those
    made_on: int
    moment: int

    @property
    def date(self):
        return self.made_on if self.known.expiry else -1

    @property
    def revoked(self):
        """A public key that lacks a known revocation gives way to all that is known."""
        common = set.intersection(*(one.revoked for one in self.given))
        return common if common >= self.known.revoked else self.known.revoked

    def revoked_at(self, serial):
        sources = [self.known] if serial in self.known.revoked else self.given
        return min(one.revoked_at(serial) for one in sources)

    def admits(self, key):
        return (
            key.attributes in POLICIES[self.policy]
            and key.serial not in self.revoked
            and not key.has_expired(self.date)
        )

    def has_terms_of(self, other):
        return (self.policy, self.known.expiry) == (other.policy, other.known.expiry) and (
            self.revoked ^ other.revoked <= (self.known | other.known).perhaps_listed
        )

    def readmits(self, old):
        """Whether it lets in a key that nothing has restored since the old clause's revocation."""
        return self.date < old.date or any(
            self.known.restored_at(serial) < old.revoked_at(serial)
            for serial in old.revoked - self.revoked - self.known.perhaps_listed
        )

    def may_readmit(self, old):
        """Only a public key that has restored a key since the file was made is sure to pass."""
        return bool(old.known.perhaps_listed - self.revoked) or any(
            serial not in one.revoked and one.restored_at(serial) < old.moment
            for serial in old.revoked - self.revoked
            for one in self.given
        )


@dataclass(frozen=True)
class File:
    """An encrypted file."""

    contents: bytes
    clauses: dict  # by authority
    origin: int = 0  # the moment when its contents were encrypted, which rewrapping keeps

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
        self.readmits = any(after.readmits(before) for before, after in kept)
        self.may_readmit = any(after.may_readmit(before) for before, after in kept)
        self.same_terms = old.keys() == new.keys() and all(
            before.has_terms_of(after) for before, after in kept
        )
        self.same_dates = all(before.date == after.date for before, after in kept)


@dataclass
class Pair:
    """A plaintext and its encrypted file, in one clone. Either may be missing."""

    plaintext: bytes | None = None
    file: File | None = None
    agreed: File | None = None  # what the encrypted file was when the two last agreed
    # After a kill or a move, the machine may know less than the model, and so be more careful.
    is_sure: bool = True
    seen: frozenset = frozenset()  # all the contents that the plaintext has been made from

    def agree(self, is_sure=True):
        self.plaintext, self.agreed, self.is_sure = self.file.contents, self.file, is_sure
        self.seen |= {self.plaintext}

    @property
    def are_equal(self):
        return self.plaintext == self.file.contents

    @property
    def is_edited(self):
        return not self.agreed or self.plaintext != self.agreed.contents

    @property
    def has_news(self):
        return not self.agreed or self.file.origin != self.agreed.origin

    def is_dispensable(self, contents):
        """Whether one side may be overwritten unasked, since the other descends from it."""
        if self.is_sure:
            return self.are_equal or bool(self.agreed) and contents == self.agreed.contents
        return self.are_equal or contents in self.seen
