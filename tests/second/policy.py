"""A stanza's tree, its shares, and the weights that recombine them."""

from itertools import chain, count, islice
from math import prod
from typing import NamedTuple

from second.encoding import Refused, parse_count, parse_day, require, typed
from second.labels import LAST_DAY, PARSERS, check_words, cover, label, negation
from second.serials import complement, parse_revoked

MAX_ROWS = 20_000
MAX_BRACKETS = 256
MAX_SPARE_THRESHOLDS = 256
BRACKETED = {("and", "and"), ("and", "or"), ("or", "or")}  # a parent and its child


def has_negation(nodes):
    return any(node[0] == "not" for node in nodes)


class Gate(NamedTuple):
    kind: str
    needed: int
    children: list  # gates, and the indices of rows


class Tree:
    def __init__(self, stanza):
        self.rows, self._spare_thresholds = [], 0
        nodes = iter(typed(stanza["policy"], list))
        children = [self._parse(nodes)]
        require(not list(nodes), "nodes follow the policy")
        require(self._spare_thresholds <= MAX_SPARE_THRESHOLDS, "too many thresholds of one item")
        if revoked := parse_revoked(stanza["revoked"]):
            covers = (cover("serial", "", *span) for span in complement(revoked))
            children.append(self._any_of(chain.from_iterable(covers)))
        if stanza["date"] is not None:
            children.append(self._any_of(cover("expiry", "", parse_day(stanza["date"]), LAST_DAY)))
        self.root = Gate("and", len(children), children)

    def _any_of(self, labels):
        start = len(self.rows)
        self.rows += islice(labels, MAX_ROWS + 1)
        require(len(self.rows) <= MAX_ROWS, "too many rows")
        return Gate("or", 1, list(range(start, len(self.rows))))

    def _leaf(self, node):
        self._spare_thresholds -= 1
        match node:
            case ["flag", _] | ["text", _, _]:
                check_words(*node[1:])
                return self._any_of([label(*node)])
            case ["not", *attribute]:
                return self._any_of([negation(attribute)])
            case ["number" | "date" as kind, name, low, high]:
                check_words(name)
                return self._any_of(cover(kind, name, PARSERS[kind](low), PARSERS[kind](high)))
        raise Refused("a malformed policy")

    # The walks use loops, as a comprehension costs a second frame on each of some 500 levels.

    def _parse(self, nodes, parent=None, brackets=0):
        match next(nodes, None):
            case ["and" | "or" as kind, n]:
                parse_count(n, 2)
                needed = n if kind == "and" else 1
            case ["of" as kind, needed, n]:
                parse_count(needed, 1, parse_count(n))
                self._spare_thresholds += n == 1
            case node:
                return self._leaf(node)
        brackets += kind == "of" or (parent, kind) in BRACKETED
        require(brackets <= MAX_BRACKETS, "too many brackets")
        gate = Gate(kind, needed, [])
        for _ in range(n):
            gate.children.append(self._parse(nodes, kind, brackets))
        return gate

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
            result = []
            for pair in zip(node.children, given, strict=True):
                result += spread(*pair)
            return result

        return spread(self.root, next(entries))

    def weights(self, parts, r):
        """A map of rows to w(i), or None if the parts do not satisfy the tree."""

        def solve(node):
            if isinstance(node, int):
                return {node: 1} if self.rows[node] in parts else None
            met = []
            for j, child in enumerate(node.children, 1):
                if weights := solve(child):
                    met.append((j, weights))
            if len(met) < node.needed:
                return None
            chosen, result = dict(met[: node.needed]), {}
            for j, weights in chosen.items():
                others = [] if node.kind == "and" else [i for i in chosen if i != j]
                lagrange = prod(i * pow(i - j, -1, r) for i in others)
                result |= {row: w * lagrange % r for row, w in weights.items()}
            return result

        return solve(self.root)
