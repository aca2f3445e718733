"""Opening a stanza of the scheme joint, with a key for each of its clauses."""

import hmac
import math

from second.encoding import F, J, Refused, expect_fields, require
from second.pairing import pairing_product
from second.payload import unseal
from second.policy import Tree
from second.stanzas import TRAILERS


def unwrap_first(keys, stanzas):
    """The keys are one person's, or master keys, and at most one is of each authority."""
    by_authority = {key.document["fingerprint"]: key for key in keys}
    for stanza, body in stanzas:
        expect_fields(stanza, "authority scheme curve length clauses", "ext")
        ids = [clause["authority"] for clause in stanza["clauses"]]
        require(ids == sorted(set(ids)) and ids[0] == stanza["authority"], "clauses out of order")
        if by_authority.keys() >= set(ids):
            return _unwrap([by_authority[id_] for id_ in ids], stanza["clauses"], body)
    raise Refused("no stanza is of the keys' authorities")


def _context(clauses):
    fields = []
    for one in clauses:
        expect_fields(one, "authority label revision policy revoked date")
        fields += [
            bytes.fromhex(one["authority"]),
            *J(one["policy"]),
            *J(one["revoked"]),
            *J(one["date"]),
        ]
    return F("joint-context", "cpabe", len(clauses), *fields)


def _recover(keys, trees, capsule):
    person = next((key.document["person"] for key in keys if key.parts), "anybody")
    pairs = []
    for key, tree in zip(keys, trees, strict=True):
        scheme = key.scheme
        size = sum(group.size for group in scheme.capsule_groups(tree.rows))
        secret = key.secret if key.parts else scheme.bound_master(key.secret, person)
        pairs += scheme.pairs(tree, capsule[:size], secret, key.parts)
        capsule = capsule[size:]
    pairs.append((-scheme.person(person), scheme.g2.decode(capsule)))
    return pairing_product(scheme.curve, pairs)


def _unwrap(keys, clauses, body):
    labels = [key.document["authority"]["label"] for key in keys]
    require(labels == [one["label"] for one in clauses], "wrong label")
    curve, context, trees = keys[0].scheme.curve, _context(clauses), [Tree(one) for one in clauses]
    capsule, trailer = body[: -TRAILERS["cpabe"]], body[-TRAILERS["cpabe"] :]
    masked, wrapped, z = trailer[:32], trailer[32:], _recover(keys, trees, capsule)
    seed = bytes(a ^ b for a, b in zip(masked, F("mask", curve.gt.encode(z), context), strict=True))

    again, terms, secrets = b"", [], []
    for j, (key, tree) in enumerate(zip(keys, trees, strict=True)):
        coins = F("clause-coins", seed, context, j)
        s = key.scheme.scalar(coins, "column", 0)
        again += key.scheme.capsule(tree, coins)
        terms.append(s * key.scheme.parameters[2])
        secrets.append(key.scheme.parameters[1] ** s)
    again += curve.g2.encode(sum(terms[1:], terms[0]))
    require(hmac.compare_digest(again, capsule), "the capsule was not made from its seed")
    require(math.prod(secrets[1:], start=secrets[0]) == z, "Z is not the product of the clauses'")
    return unseal(F("wrap", seed, context, capsule, masked), wrapped)
