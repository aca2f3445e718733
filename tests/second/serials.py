"""Sets of serials, held as ascending lists of (first, last)."""

from second.encoding import parse_number, require, typed
from second.labels import LAST_NUMBER

MAX_REVOKED = 20_000


def parse_serials(stored):
    ranges, low = [], 0
    for pair in typed(stored, list):
        require(len(typed(pair, list)) == 2, "a malformed set of serials")
        first, last = map(parse_number, pair)
        require(low < first <= last, "a malformed set of serials")
        ranges.append((first, last))
        low = last + 1
    return ranges


def parse_revoked(stored):
    require(len(typed(stored, list)) <= MAX_REVOKED, "too many revoked ranges")
    return parse_serials(stored)


def parse_by_revision(stored):
    """Pairs of a revision and a set."""
    require(all(len(typed(item, list)) == 2 for item in typed(stored, list)), "not a pair")
    return [(parse_number(revision), parse_serials(ranges)) for revision, ranges in stored]


def still_revoked(revoked, restored):
    """Both are by revision."""
    left = []
    for revision, ranges in revoked:
        undone = [span for later, spans in restored if later > revision for span in spans]
        left = union(left, difference(ranges, undone))
    return left


def complement(ranges):
    """All other values from 0 on. The ranges may overlap, and come in any order."""
    others, low = [], 0
    for first, last in sorted(ranges):
        if low < first:
            others.append((low, first - 1))
        low = max(low, last + 1)
    return others + [(low, LAST_NUMBER)] * (low <= LAST_NUMBER)


def union(ranges, more):
    return complement(complement(ranges + more))


def difference(ranges, removed):
    return complement(complement(ranges) + removed)


def holds(ranges, serial):
    return any(first <= serial <= last for first, last in ranges)
