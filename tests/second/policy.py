"""A stanza's tree, its shares, and the weights that recombine them."""

from itertools import count, islice
from math import prod
from typing import NamedTuple

from second.encoding import parse_day, parse_number, require
from second.labels import LAST_DAY, LAST_NUMBER, PARSERS, cover, label

MAX_ROWS = 20_000


class Gate(NamedTuple):
    kind: str
    needed: int
    children: list  # gates, and the indices of rows


class Tree:
    def __init__(self, stanza):
        self.rows = []
        nodes = iter(stanza["policy"])
        children = [self._parse(nodes)]
        require(next(nodes, None) is None, "nodes follow the policy")
        if stanza["revoked"]:
            children.append(self._any_of(_unrevoked(stanza["revoked"])))
        if stanza["date"]:
            children.append(self._any_of(cover("expiry", "", parse_day(stanza["date"]), LAST_DAY)))
        self.root = Gate("and", len(children), children)

    def _any_of(self, labels):
        start = len(self.rows)
        self.rows += labels
        require(len(self.rows) <= MAX_ROWS, "too many rows")
        return Gate("or", 1, list(range(start, len(self.rows))))

    def _parse(self, nodes):
        match next(nodes, None):
            case ["and", int(n)] if n >= 2:
                kind, needed = "and", n
            case ["or", int(n)] if n >= 2:
                kind, needed = "or", 1
            case ["of", int(needed), int(n)] if 1 <= needed <= n:
                kind = "of"
            case ["flag", str()] | ["text", str(), str()] as leaf:
                return self._any_of([label(*leaf)])
            case ["number" | "date" as kind, str(name), str(low), str(high)]:
                return self._any_of(cover(kind, name, PARSERS[kind](low), PARSERS[kind](high)))
            case _:
                require(False, "a malformed policy")
        return Gate(kind, needed, [self._parse(nodes) for _ in range(n)])

    def shares(self, y, r):
        """lambda(i) for each row, from the function y."""
        entries = map(y, count())

        def spread(node, share):
            if isinstance(node, int):
                return [share % r]
            taken = list(islice(entries, node.needed - 1))
            if node.kind == "and":
                given = [*taken, share - sum(taken)]
            else:
                places = range(1, len(node.children) + 1)
                given = [sum(c * j**i for i, c in enumerate([share, *taken])) for j in places]
            return [s for pair in zip(node.children, given, strict=True) for s in spread(*pair)]

        return spread(self.root, next(entries))

    def weights(self, parts, r):
        """A map of rows to w(i), or None if the parts do not satisfy the tree."""

        def solve(node):
            if isinstance(node, int):
                return {node: 1} if self.rows[node] in parts else None
            met = [(j, w) for j, w in enumerate(map(solve, node.children), 1) if w]
            if len(met) < node.needed:
                return None
            chosen, result = dict(met[: node.needed]), {}
            for j, weights in chosen.items():
                others = [] if node.kind == "and" else [i for i in chosen if i != j]
                lagrange = prod(i * pow(i - j, -1, r) for i in others)
                result |= {row: w * lagrange % r for row, w in weights.items()}
            return result

        return solve(self.root)


def _unrevoked(revoked):
    labels, low = [], 0
    for first, last in (map(parse_number, pair) for pair in revoked):
        require(low < first <= last, "a malformed set of serials")
        labels += cover("serial", "", low, first - 1)
        low = last + 1
    return labels + (cover("serial", "", low, LAST_NUMBER) if low <= LAST_NUMBER else [])
