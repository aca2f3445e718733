"""Replaying a ledger."""

from second import serials
from second.encoding import (
    NotJson,
    expect_fields,
    parse_document,
    parse_fingerprint,
    parse_json,
    require,
    typed,
    without,
)
from second.keys import check_holder, check_publication
from second.labels import check_declarations

EVENTS = {
    "issue": "serial name attributes issued expires",
    "deliver": "serials",
    "publish": "revision date valid_until expiry revoke restore declare undeclare sync",
}


def _lines(data):
    *lines, last = data.split(b"\n")
    try:
        parse_json(last)
    except NotJson:
        last = b""
    return [line for line in (*lines, last) if line.strip(b" \t\r")]


def _fingerprint(line):
    heading = parse_document(line, "ledger")
    expect_fields(heading, "cpabe kind fingerprint", "ext")
    return parse_fingerprint(heading["fingerprint"]).hex()


class Ledger:
    def __init__(self, data):
        self.issued, self.delivered, self.revoked, self.declared = [], [], [], set()
        self.revision, self.date, self.valid_until, self.expiry = 0, None, None, False
        lines = _lines(data)
        require(lines, "an empty ledger")
        self.fingerprint = _fingerprint(lines[0])
        for line in lines[1:]:
            fields = typed(parse_json(line), dict)
            if "event" in fields:
                self._replay(fields)
            else:
                require(_fingerprint(line) == self.fingerprint, "another authority's ledger")

    def _replay(self, fields):
        event = typed(fields["event"], str)
        require(event in EVENTS, "an unknown event")
        expect_fields(fields, "event " + EVENTS[event], "ext")
        if event == "issue":
            check_holder(fields)
            self.issued.append(without(fields, "event", "ext"))
        elif event == "deliver":
            self.delivered = serials.union(self.delivered, serials.parse_serials(fields["serials"]))
        else:
            self._publish(fields)

    def _publish(self, fields):
        check_publication(fields)
        check_declarations(fields["declare"])
        check_declarations(fields["undeclare"])
        typed(fields["sync"], bool)
        revoked = serials.union(self.revoked, serials.parse_serials(fields["revoke"]))
        self.revoked = serials.difference(revoked, serials.parse_serials(fields["restore"]))
        self.declared |= set(map(tuple, fields["declare"]))
        self.declared -= set(map(tuple, fields["undeclare"]))
        self.expiry |= fields["expiry"]
        if int(fields["revision"]) >= self.revision:
            self.revision = int(fields["revision"])
            self.date, self.valid_until = fields["date"], fields["valid_until"]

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
        highest = max((int(key["serial"]) for key in self.issued), default=0)
        free = serials.complement([(0, highest), *self.revoked])
        require(free, "no serial is left")
        return free[0][0]
