"""Wrapping a file key in a stanza, by the Fujisaki-Okamoto transform."""

import datetime
import hmac
import os

from second import joint
from second.curves import CURVES, curve_named
from second.encoding import (
    Denied,
    F,
    J,
    Refused,
    expect_fields,
    parse_count,
    parse_fingerprint,
    parse_number,
    require,
    typed,
)
from second.payload import TAG, seal, unseal
from second.policy import MAX_ROWS, Tree, has_negation
from second.schemes import SCHEMES

MAX_STANZAS = 1000
TRAILERS = {"cpabe": 32 + 32 + TAG, "age": 32 + 16 + TAG}  # masked and wrapped


def body_length(stanza):
    return parse_count(typed(stanza, dict).get("length"))


def clauses_of(stanza):
    """A stanza of another scheme than joint is its own one clause."""
    return stanza["clauses"] if stanza["scheme"] == "joint" else [stanza]


def _is_known(stanza):
    return stanza["scheme"] in (*SCHEMES, "joint") and stanza["curve"] in CURVES


def version_of(stanza):
    """None if its scheme or curve is unknown."""
    if not _is_known(stanza):
        return None
    return 2 if stanza["scheme"] == "joint" or has_negation(stanza["policy"]) else 1


def _tree(clause):
    parse_number(clause["revision"])
    return Tree(clause)


def _read(stanza, body, container):
    """The tree of each clause, or None if its scheme or curve is unknown."""
    require(body_length(stanza) == len(body), "a body is not as long as its stanza says")
    parse_fingerprint(stanza.get("authority"))
    scheme, curve = typed(stanza.get("scheme"), str), typed(stanza.get("curve"), str)
    if not _is_known(stanza):
        return None
    if scheme == "joint":
        trees = [_tree(clause) for clause in joint.read_clauses(stanza)]
        size = joint.capsule_size(curve_named(curve), trees)
    else:
        expect_fields(stanza, "authority scheme curve length revision policy revoked date", "ext")
        trees = [_tree(stanza)]
        groups = SCHEMES[scheme](scheme, curve_named(curve)).capsule_groups(trees[0].rows)
        size = sum(group.size for group in groups)
    if scheme == "bb1":
        [leaf, *others] = stanza["policy"]
        one_value = not others and leaf[0] != "not" and (len(leaf) < 4 or leaf[2] == leaf[3])
        require(one_value and len(trees[0].rows) == 1, "bb1 takes one value")
    require(len(body) == size + TRAILERS[container], "a body does not fit its policy")
    return trees


def _read_known(stanzas, container, version):
    require(1 <= len(stanzas) <= MAX_STANZAS, "no or too many stanzas")
    rows = 0
    for stanza, body in stanzas:
        if trees := _read(stanza, body, container):
            require(version_of(stanza) <= version, "a stanza needs version 2")
            rows += sum(len(tree.rows) for tree in trees)
            require(rows <= MAX_ROWS, "too many rows")
            yield stanza, trees, body


def _context(stanza, container):
    clauses, bound = clauses_of(stanza), []
    for one in clauses:
        bound.append(bytes.fromhex(one["authority"]))
        bound += J(one["policy"]) + J(one["revoked"]) + J(one["date"])
    if stanza["scheme"] == "joint":
        return F("joint-context", container, len(clauses), *bound)
    return F("context", container, *bound)


def _capsule(schemes, trees, seed, context):
    if schemes[0].name == "joint":
        return joint.capsule(schemes, trees, seed, context)
    return schemes[0].capsule(trees[0], F("coins", seed, context))


def _hidden(schemes, seed, context):
    if schemes[0].name == "joint":
        return joint.hidden(schemes, seed, context)
    return schemes[0].hidden(F("coins", seed, context))


def _recover(keys, trees, capsule):
    first = keys[0]
    if first.scheme.name == "joint":
        return joint.recover(keys, trees, capsule)
    return first.scheme.recover(trees[0], capsule, first.secret, first.parts)


def _mask(data, z, context):
    return bytes(a ^ b for a, b in zip(data, F("mask", z, context), strict=True))


def _clause(public, policy):
    document = public.document
    today = datetime.datetime.now(datetime.timezone.utc).date().isoformat()
    require(today <= (document["valid_until"] or today), "the public key is stale")
    return {
        "authority": document["fingerprint"],
        "revision": document["revision"],
        "policy": policy,
        "revoked": document["revoked"],
        "date": max(today, document["date"]) if document["expiry"] else None,
    }


class Draft:
    """A stanza whose seed is drawn. A test can play a dishonest writer with it."""

    def __init__(self, schemes, fields):
        self.stanza = fields | {"scheme": schemes[0].name, "curve": schemes[0].curve.name}
        self.seed, self.context = os.urandom(32), _context(self.stanza, "cpabe")
        self.trees = [Tree(clause) for clause in clauses_of(self.stanza)]
        self.capsule = _capsule(schemes, self.trees, self.seed, self.context)
        self.z = _hidden(schemes, self.seed, self.context)

    @classmethod
    def of(cls, public, policy):
        return cls([public.scheme], _clause(public, policy))

    def finish(self, file_key, capsule=None, z=None):
        """The stanza and its body."""
        capsule, masked = capsule or self.capsule, _mask(self.seed, z or self.z, self.context)
        wrapped = seal(F("wrap", self.seed, self.context, capsule, masked), file_key)
        body = capsule + masked + wrapped
        return self.stanza | {"length": len(body)}, body


def wrap(public, policy, file_key):
    return Draft.of(public, policy).finish(file_key)


def wrap_joint(demands, file_key):
    """From a pair of a public key and a policy for each clause."""
    demands = sorted(demands, key=lambda demand: demand[0].document["fingerprint"])
    clauses = [
        _clause(public, policy) | {"label": public.document["authority"]["label"]}
        for public, policy in demands
    ]
    fields = {"authority": clauses[0]["authority"], "clauses": clauses}
    return Draft([public.scheme for public, _ in demands], fields).finish(file_key)


def unwrap_first(keys, stanzas, container="cpabe", version=2):
    """The file key, from pairs of a stanza and its body. All are checked before any is tried.

    `keys` is one key, or a list with at most one of each authority.
    """
    keys = keys if isinstance(keys, list) else [keys]
    require(all(key.secret is not None for key in keys), "not a secret key")
    held = {key.document["fingerprint"]: key for key in keys}
    refusal = Denied("no stanza is of the key's authority")
    for stanza, trees, body in list(_read_known(stanzas, container, version)):
        needed = [held.get(clause["authority"]) for clause in clauses_of(stanza)]
        if all(needed):
            try:
                return _unwrap(needed, stanza, trees, body, container)
            except Refused as error:
                refusal = error
    raise refusal


def _unwrap(keys, stanza, trees, body, container):
    for key, clause in zip(keys, clauses_of(stanza), strict=True):
        authority = key.document["authority"]
        require(
            all(stanza[name] == authority[name] for name in ("scheme", "curve")), "wrong scheme"
        )
        require(clause.get("label") == authority.get("label"), "wrong label")
    context, trailer = _context(stanza, container), TRAILERS[container]
    capsule, masked, wrapped = body[:-trailer], body[-trailer:][:32], body[-trailer:][32:]
    seed = _mask(masked, _recover(keys, trees, capsule), context)
    again = _capsule([key.scheme for key in keys], trees, seed, context)
    require(hmac.compare_digest(again, capsule), "the capsule was not made from its seed")
    return unseal(F("wrap", seed, context, capsule, masked), wrapped)
