"""Replaying a ledger.

Revocations, stops and lifetimes apply in the order of their lines, and at their word. That is right
only for a ledger that one copy of an authority has written.
"""

from second import serials
from second.encoding import (
    NotJson,
    expect_fields,
    from_base64,
    parse_day,
    parse_day_or_null,
    parse_document,
    parse_fingerprint,
    parse_json,
    parse_lifetime,
    parse_number,
    require,
    typed,
    without,
)
from second.keys import check_holder, check_publication
from second.labels import check_attribute, check_declarations
from second.ledger_graph import Graph, is_linked

EVENTS = {
    "issue": "serial name attributes issued expires",
    "certify": "serial name attributes issued expires",
    "deliver": "serials",
    "publish": "revision date valid_until expiry revoke restore declare undeclare sync",
    "renew": "date expires serials",
    "finish": "serials",
    "stop": "date serials",
    "resume": "date serials",
    "hold": "date until",
    "lack": "date attribute serials",
}
OPTIONAL = {
    "issue": "end supersedes person lacks",
    "publish": "lifetime revoke_signers restore_signers",
}


def parse_bitmap(stored):
    found = []
    for piece in typed(stored, list):
        require(len(typed(piece, list)) == 2, "a malformed bitmap")
        first, data = parse_number(piece[0]), from_base64(piece[1])
        require(data and data[-1] and first > max(found[-1:], default=0), "a malformed bitmap")
        found += [first + i for i in range(8 * len(data)) if data[i // 8] >> (7 - i % 8) & 1]
        require(found[-1] < 2**64, "a malformed bitmap")
    return found


def _lines(data):
    *lines, last = data.split(b"\n")
    try:
        parse_json(last)
    except NotJson:
        last = b""
    return list(dict.fromkeys(filter(None, (line.strip() for line in (*lines, last)))))


def _fingerprint(line):
    heading = parse_document(line, "ledger")
    expect_fields(heading, "cpabe kind fingerprint", "ext")
    return parse_fingerprint(heading["fingerprint"]).hex()


def _check_renewal(fields):
    if parse_day_or_null(fields.get("end")) is not None:
        require(fields["end"] >= (fields["expires"] or "2199-12-31"), "a key outlasts its end")
    if "supersedes" in fields:
        require(
            0 < parse_number(fields["supersedes"]) < int(fields["serial"]), "not a lower serial"
        )


class Ledger:
    def __init__(self, data, public=None):
        """Without the document of a public key, every line passes for signed."""
        self.issued, self.delivered, self.revoked, self.declared = [], [], [], set()
        self.revision, self.date, self.valid_until, self.expiry = 0, None, None, False
        self.stopped, self.renewed, self.lifetime, self.events = [], {}, None, []
        self.certified, self.revoked_signers, self.finished = [], [], []
        self.lacks, self.held_until, self._undone = {}, None, []
        lines = _lines(data)
        require(lines, "an empty ledger")
        self.fingerprint = _fingerprint(lines[0])
        publications = {}
        for line in lines[1:]:
            fields = typed(parse_json(line), dict)
            if "event" in fields:
                self._replay(fields)
                self.events.append(line)
                if fields["event"] == "publish":
                    publications[line] = fields
            else:
                require(_fingerprint(line) == self.fingerprint, "another authority's ledger")
        self.graph = None
        if public:
            require(public["fingerprint"] == self.fingerprint, "another authority's ledger")
            self.graph = Graph(self.events, public)
        self._apply_dates_and_declarations(publications)

    def _replay(self, fields):
        event = typed(fields["event"], str)
        require(event in EVENTS, "an unknown event")
        expect_fields(fields, "event " + EVENTS[event], "ext " + OPTIONAL.get(event, ""))
        for name in {"date", "until"} & fields.keys():
            parse_day(fields[name])
        if event == "issue":
            check_holder(fields)
            _check_renewal(fields)
            self.issued.append(without(fields, "event", "ext"))
        elif event == "certify":
            check_holder(fields)
            typed(fields["name"], str)
            self.certified.append(without(fields, "event", "ext"))
        elif event == "deliver":
            self.delivered = serials.union(self.delivered, serials.parse_serials(fields["serials"]))
        elif event == "publish":
            self._publish(fields)
        elif event == "renew":
            parse_day(fields["expires"])
            for serial in parse_bitmap(fields["serials"]):
                self.renewed[serial] = max(fields["expires"], self.renewed.get(serial, ""))
        elif event == "lack":
            check_attribute(fields["attribute"])
            for serial in parse_bitmap(fields["serials"]):
                self.lacks.setdefault(serial, []).append(fields["attribute"])
        elif event == "hold":
            self.held_until = max(fields["until"], self.held_until or "")
        elif event == "finish":
            self.finished = serials.union(self.finished, serials.parse_serials(fields["serials"]))
        else:
            change = serials.union if event == "stop" else serials.difference
            self.stopped = change(self.stopped, serials.parse_serials(fields["serials"]))

    def last_day(self, entry):
        """The latest that it was granted, or None."""
        never = "2199-12-31"
        end = entry.get("end", entry["expires"]) or never
        last = max(entry["expires"] or never, min(end, self.renewed.get(int(entry["serial"]), "")))
        return None if last == never else last

    def _publish(self, fields):
        check_publication(fields)
        check_declarations(fields["declare"])
        check_declarations(fields["undeclare"])
        typed(fields["sync"], bool)
        revoked = serials.union(self.revoked, serials.parse_serials(fields["revoke"]))
        self.revoked = serials.difference(revoked, serials.parse_serials(fields["restore"]))
        added, restored = (
            serials.parse_serials(fields.get(name, []))
            for name in ("revoke_signers", "restore_signers")
        )
        self.revoked_signers = serials.difference(self.revoked_signers + added, restored)
        self.expiry |= fields["expiry"]
        self.lifetime = parse_lifetime(fields.get("lifetime", self.lifetime))
        self.revision = max(self.revision, int(fields["revision"]))

    def _apply_dates_and_declarations(self, publications):
        signed = [
            fields
            for line, fields in publications.items()
            if not self.graph or self.graph.is_signed(line)
        ]
        for fields in sorted(signed, key=lambda one: int(one["revision"]) if is_linked(one) else 0):
            self.date, self.valid_until = fields["date"], fields["valid_until"]
            self.declared |= set(map(tuple, fields["declare"]))
            self.declared -= set(map(tuple, fields["undeclare"]))
            for name in ("restore", "restore_signers"):
                undone = serials.parse_serials(fields.get(name, []))
                self._undone.append((int(fields["revision"]), undone))

    def restored(self):
        """As the latest public key has it, unless that has kept some from lines that are lost."""
        signers = [(int(key["serial"]),) * 2 for key in self.certified]
        left_out, groups = serials.difference(self.revoked, signers), {}
        for revision, ranges in sorted(self._undone, reverse=True):
            if own := serials.difference(ranges, left_out):
                groups[revision] = serials.union(groups.get(revision, []), own)
                left_out = serials.union(left_out, own)
        return sorted(groups.items())

    def public_fields(self):
        """As the latest public key has them. Its declarations may come in any order."""
        return {
            "fingerprint": self.fingerprint,
            "revision": str(self.revision),
            "date": self.date,
            "valid_until": self.valid_until,
            "expiry": self.expiry,
            "revoked": [[str(first), str(last)] for first, last in self.revoked],
        }

    def next_serial(self):
        highest = max(
            [0, *(int(key["serial"]) for key in self.issued + self.certified), *self.renewed]
        )
        free = serials.complement([(0, highest), *self.revoked, *self.revoked_signers])
        require(free, "no serial is left")
        return free[0][0]
