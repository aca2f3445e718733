"""Wrapping a file key in a stanza, by the Fujisaki-Okamoto transform."""

import datetime
import hmac
import os

from second.curves import CURVES, curve_named
from second.encoding import (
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
from second.policy import MAX_ROWS, Tree
from second.schemes import SCHEMES

MAX_STANZAS = 1000
TRAILERS = {"cpabe": 32 + 32 + TAG, "age": 32 + 16 + TAG}  # masked and wrapped


def body_length(stanza):
    return parse_count(typed(stanza, dict).get("length"))


def _read(stanza, body, container):
    """Its tree, or None if its scheme or curve is unknown."""
    require(body_length(stanza) == len(body), "a body is not as long as its stanza says")
    parse_fingerprint(stanza.get("authority"))
    scheme, curve = typed(stanza.get("scheme"), str), typed(stanza.get("curve"), str)
    if scheme not in SCHEMES or curve not in CURVES:
        return None
    expect_fields(stanza, "authority scheme curve length revision policy revoked date", "ext")
    parse_number(stanza["revision"])
    tree = Tree(stanza)
    if scheme == "bb1":
        [leaf, *others] = stanza["policy"]
        one_value = not others and (len(leaf) < 4 or leaf[2] == leaf[3])
        require(one_value and len(tree.rows) == 1, "bb1 takes one value")
    groups = SCHEMES[scheme](scheme, curve_named(curve)).capsule_groups(tree.rows)
    size = sum(group.size for group in groups) + TRAILERS[container]
    require(len(body) == size, "a body does not fit its policy")
    return tree


def _read_known(stanzas, container):
    require(1 <= len(stanzas) <= MAX_STANZAS, "no or too many stanzas")
    rows = 0
    for stanza, body in stanzas:
        if tree := _read(stanza, body, container):
            rows += len(tree.rows)
            require(rows <= MAX_ROWS, "too many rows")
            yield stanza, tree, body


def _context(stanza, container):
    bound = *J(stanza["policy"]), *J(stanza["revoked"]), *J(stanza["date"])
    return F("context", container, bytes.fromhex(stanza["authority"]), *bound)


def _mask(data, z, context):
    return bytes(a ^ b for a, b in zip(data, F("mask", z, context), strict=True))


def wrap(public, policy, file_key, alter_capsule=bytes):
    """A stanza and its body. `alter_capsule` lets a test play a dishonest writer."""
    document, scheme = public.document, public.scheme
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    require(today <= (document["valid_until"] or today), "the public key is stale")
    stanza = {
        "authority": document["fingerprint"],
        "scheme": scheme.name,
        "curve": scheme.curve.name,
        "revision": document["revision"],
        "policy": policy,
        "revoked": document["revoked"],
        "date": max(today, document["date"]) if document["expiry"] else None,
    }
    seed, context = os.urandom(32), _context(stanza, "cpabe")
    coins = F("coins", seed, context)
    capsule = alter_capsule(scheme.capsule(Tree(stanza), coins))
    masked = _mask(seed, scheme.hidden(coins), context)
    body = capsule + masked + seal(F("wrap", seed, context, capsule, masked), file_key)
    return stanza | {"length": len(body)}, body


def unwrap_first(key, stanzas, container="cpabe"):
    """The file key, from pairs of a stanza and its body. All are checked before any is tried."""
    require(key.secret is not None, "not a secret key")
    refusal = Refused("no stanza is of the key's authority")
    for stanza, tree, body in list(_read_known(stanzas, container)):
        if stanza["authority"] == key.document["fingerprint"]:
            try:
                return _unwrap(key, stanza, tree, body, container)
            except Refused as error:
                refusal = error
    raise refusal


def _unwrap(key, stanza, tree, body, container):
    scheme, context = key.scheme, _context(stanza, container)
    require((stanza["scheme"], stanza["curve"]) == (scheme.name, scheme.curve.name), "wrong scheme")
    trailer = TRAILERS[container]
    capsule, masked, wrapped = body[:-trailer], body[-trailer:][:32], body[-trailer:][32:]
    seed = _mask(masked, scheme.recover(tree, capsule, key.secret, key.parts), context)
    again = scheme.capsule(tree, F("coins", seed, context))
    require(hmac.compare_digest(again, capsule), "the capsule was not made from its seed")
    return unseal(F("wrap", seed, context, capsule, masked), wrapped)
