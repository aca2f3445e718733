"""Wrapping a file key in a stanza, by the Fujisaki-Okamoto transform."""

import hmac
import os

from second.encoding import F, J, expect_fields, require
from second.payload import TAG, seal, unseal
from second.policy import Tree

TRAILER = 32 + 32 + TAG  # masked and wrapped


def _context(stanza):
    bound = *J(stanza["policy"]), *J(stanza["revoked"]), *J(stanza["date"])
    return F("context", "cpabe", bytes.fromhex(stanza["authority"]), *bound)


def _mask(data, z, context):
    return bytes(a ^ b for a, b in zip(data, F("mask", z, context), strict=True))


def wrap(public, policy, date, file_key, alter_capsule=bytes):
    """A stanza and its body. `alter_capsule` lets a test play a dishonest writer."""
    document, scheme = public.document, public.scheme
    stanza = {
        "authority": document["fingerprint"],
        "scheme": scheme.name,
        "curve": scheme.curve.name,
        "revision": document["revision"],
        "policy": policy,
        "revoked": document["revoked"],
        "date": date,
    }
    seed, context = os.urandom(32), _context(stanza)
    coins = F("coins", seed, context)
    capsule = alter_capsule(scheme.capsule(Tree(stanza), coins))
    masked = _mask(seed, scheme.hidden(coins), context)
    body = capsule + masked + seal(F("wrap", seed, context, capsule, masked), file_key)
    return stanza | {"length": len(body)}, body


def unwrap(key, stanza, body):
    expect_fields(stanza, "authority scheme curve length revision policy revoked date", "ext")
    scheme, tree, context = key.scheme, Tree(stanza), _context(stanza)
    require((stanza["scheme"], stanza["curve"]) == (scheme.name, scheme.curve.name), "wrong scheme")
    capsule, masked, wrapped = body[:-TRAILER], body[-TRAILER:][:32], body[-TRAILER:][32:]
    seed = _mask(masked, scheme.recover(tree, capsule, key.secret, key.parts), context)
    again = scheme.capsule(tree, F("coins", seed, context))
    require(hmac.compare_digest(again, capsule), "the capsule was not made from its seed")
    return unseal(F("wrap", seed, context, capsule, masked), wrapped)
