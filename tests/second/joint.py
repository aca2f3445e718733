"""A stanza of the scheme joint: its clauses, and the capsule that they make together."""

import re
from functools import reduce
from operator import add, mul

from second.encoding import F, expect_fields, parse_fingerprint, require, typed
from second.pairing import pairing_product
from second.schemes import Joint

KEYWORDS = ("and", "or", "of", "in", "not")


def check_label(label):
    is_word = re.fullmatch("[a-z][a-z0-9._-]{0,63}", typed(label, str))
    require(is_word and label not in KEYWORDS, "a malformed label")


def read_clauses(stanza):
    expect_fields(stanza, "authority scheme curve length clauses", "ext")
    clauses = typed(stanza["clauses"], list)
    for clause in clauses:
        expect_fields(clause, "authority label revision policy revoked date")
        parse_fingerprint(clause["authority"])
        check_label(clause["label"])
    ids = [clause["authority"] for clause in clauses]
    require(ids == sorted(set(ids)) and ids[:1] == [stanza["authority"]], "clauses out of order")
    require(len({clause["label"] for clause in clauses}) == len(clauses), "a repeated label")
    return clauses


def _clause_size(curve, tree):
    return sum(group.size for group in Joint(curve, None).capsule_groups(tree.rows))


def capsule_size(curve, trees):
    return sum(_clause_size(curve, tree) for tree in trees) + curve.g2.size


def _clauses(schemes, seed, context):
    for j, scheme in enumerate(schemes):
        coins = F("clause-coins", seed, context, j)
        yield scheme, coins, scheme.scalar(coins, "column", 0)


def capsule(schemes, trees, seed, context):
    capsules, terms = [], []
    for (scheme, coins, s), tree in zip(_clauses(schemes, seed, context), trees, strict=True):
        capsules.append(scheme.capsule(tree, coins))
        terms.append(s * scheme.parameters[2])
    return b"".join(capsules) + scheme.g2.encode(reduce(add, terms))


def hidden(schemes, seed, context):
    factors = (scheme.public_y() ** s for scheme, _, s in _clauses(schemes, seed, context))
    return schemes[0].curve.gt.encode(reduce(mul, factors))


def recover(keys, trees, data):
    """Z as it is stored. The keys are one person's, or master keys."""
    person = next((key.document["person"] for key in keys if key.parts), None)
    pairs = []
    for key, tree in zip(keys, trees, strict=True):
        scheme, secret = key.scheme, key.secret
        if person and not key.parts:
            secret = scheme.bound_master(secret, person)
        size = _clause_size(scheme.curve, tree)
        pairs += scheme.pairs(tree, data[:size], secret, key.parts)
        data = data[size:]
    if person:
        pairs.append((-scheme.person(person), scheme.g2.decode(data)))
    return scheme.curve.gt.encode(pairing_product(scheme.curve, pairs))
