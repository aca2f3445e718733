"""What an authority should know and do, given the lines that its ledger happens to have.

A line is an opaque token here. The history says what each meant when it was written, so copying,
cutting and joining ledgers need no model of their own.
"""

from dataclasses import dataclass, field

NEVER = 10**6  # days are counted from the start of the history


@dataclass(frozen=True)
class Entry:
    serial: int
    last_day: int
    end: int
    supersedes: int | None = None


@dataclass
class Meaning:
    """Of one line."""

    signed: bool
    knew: frozenset = frozenset()  # the lines that its writer had
    entry: Entry | None = None
    granted: dict = field(default_factory=dict)  # last days, by serial
    by_hand: frozenset = frozenset()
    outdated: frozenset = frozenset()  # revoked as superseded or expired
    found: frozenset = frozenset()  # revoked because a public key from elsewhere said so
    stopped: frozenset = frozenset()
    undone: frozenset = frozenset()
    restores: frozenset = frozenset()  # those of them that were revoked, and not just stopped
    lifetime: bool = False
    adopts: frozenset = frozenset()
    lost: frozenset = frozenset()  # lines that are given up
    assumed_until: int = -1  # the last day to which they may have renewed a key
    revision: int = 0


@dataclass(frozen=True)
class Published:
    date: int = 0
    lifetime: bool = False
    revoked: frozenset = frozenset()
    retired: frozenset = frozenset()
    names: frozenset = frozenset()  # lines
    revision: int = 1
    restored: dict = field(default_factory=dict)  # revisions, by serial

    def admits(self, serial, last_day, made_on):
        """None where it is left open: for a renewal by a copy that this one has not heard from."""
        if self.lifetime and last_day < max(made_on, self.date):
            return False
        return None if serial in self.retired else serial not in self.revoked


class Knowledge:
    def __init__(self, lines, meanings, published):
        self.lines = {line: meanings[line] for line in lines}
        adopted = self.union("adopts")
        self.signed = {line for line, one in self.lines.items() if one.signed or line in adopted}
        self.missing = published.names - set(lines) - self.union("lost")
        self.published = published
        self.lifetime = any(one.lifetime for one in self.lines.values())
        self.entries = {one.entry.serial: one.entry for one in self.lines.values() if one.entry}
        self.verified = {self.lines[x].entry.serial for x in self.signed if self.lines[x].entry}
        self.revoked = self.standing("by_hand") | self.standing("outdated") | self.standing("found")
        self.stopped = self.standing("stopped")
        self.superseded = {entry.supersedes for entry in self.entries.values()} - {None}

    def union(self, name):
        return frozenset().union(*(getattr(one, name) for one in self.lines.values()))

    def standing(self, name):
        """An undo cancels only what its writer knew of, and only if it is signed."""
        undos = [one for one in self.lines.values() if one.signed and one.undone]
        return frozenset(
            serial
            for line, one in self.lines.items()
            for serial in getattr(one, name)
            if not any(serial in undo.undone and line in undo.knew for undo in undos)
        )

    def restored(self):
        """The last revision in which a signed line or the public key has let each back in."""
        revisions = dict(self.published.restored)
        for one in self.lines.values():
            for serial in one.restores:
                revisions[serial] = max(one.revision, revisions.get(serial, 0))
        return revisions

    def forgotten(self, seen):
        """What a machine's last publication revoked, and neither file revokes or has restored."""
        restored, revoked = self.restored(), self.revoked | self.published.revoked
        return {n for n in seen.revoked - revoked if restored.get(n, 0) <= seen.revision}

    def is_behind(self, seen):
        revision = max(self.published.revision, *(one.revision for one in self.lines.values()))
        return bool(self.missing or self.forgotten(seen)) or revision < seen.revision

    def last_day(self, serial):
        granted = [one.granted.get(serial, 0) for one in self.lines.values()]
        return max(self.entries[serial].last_day, *granted)

    def family(self, serial):
        serials = {serial}
        for _ in self.entries:
            for entry in self.entries.values():
                if entry.supersedes and serials & {entry.serial, entry.supersedes}:
                    serials |= {entry.serial, entry.supersedes}
        return frozenset(serials)

    def is_renewable(self, serial, today):
        return self.entries[serial].end >= today and serial not in self.stopped | self.superseded

    def retirable(self, date):
        if not self.lifetime or any(one.assumed_until >= date for one in self.lines.values()):
            return frozenset()
        return frozenset(n for n in self.revoked & self.verified if self.last_day(n) < date)

    def due(self, today, latest):
        """The serials that a renewal serves, each with whether it gets a new serial."""
        distrusted = self.union("by_hand") | (self.union("found") - self.union("outdated"))
        dismissed = self.stopped | (self.revoked & distrusted)
        return {
            serial: self.last_day(serial) > latest
            for serial in self.verified - self.revoked
            if self.is_renewable(serial, today)
            and self.entries[serial].supersedes not in dismissed
            and (self.last_day(serial) > latest or self.last_day(serial) < self.entries[serial].end)
        }
