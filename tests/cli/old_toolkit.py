"""Writes the files of Bethencourt's toolkit, from cpabe-old-format(5) and textbook arithmetic."""

import functools
import hashlib
import random
import struct
import subprocess

from reference.curves import CURVES, multiply

CURVE = CURVES["type-a"]
R, COFACTOR = CURVE.r, CURVE.g1.h_eff


def number(value):
    return struct.pack(">I", value)


def element(*coordinates):
    return number(128) + b"".join(c.to_bytes(64, "big") for c in coordinates)


@functools.cache
def generator():
    return multiply(CURVE.g1.random_point(random.Random(0)), COFACTOR)


@functools.cache
def unit():
    return CURVE.pairing(generator(), generator())


def point(logarithm):
    x, y = multiply(generator(), logarithm % R)
    return element(x.c[0], y.c[0])


def hashed(name):
    """A reader never hashes, so any function serves that keys and files share."""
    return int.from_bytes(hashlib.sha1(name.encode()).digest(), "big")


def leaf(name, share):
    return (
        number(1) + number(0) + name.encode() + b"\0" + point(share) + point(share * hashed(name))
    )


class Authority:
    """g and g' are both the generator. A policy is a name, or a threshold followed by policies."""

    def __init__(self, seed=1):
        self.rng = random.Random(seed)
        self.alpha, self.beta = self.rng.randrange(R), self.rng.randrange(R)

    def public_key(self):
        text = f"type a\nq {CURVE.p}\nh {COFACTOR}\nr {R}\nexp2 159\nexp1 107\nsign1 1\nsign0 1\n"
        points = point(1) + point(self.beta) + point(1)
        return text.encode() + b"\0" + points + element(*(unit() ** self.alpha).c)

    def master_key(self):
        return number(20) + self.beta.to_bytes(20, "big") + point(self.alpha)

    def key(self, *names):
        t = self.rng.randrange(R)
        stored = point((self.alpha + t) * pow(self.beta, -1, R)) + number(len(names))
        for name in names:
            own = self.rng.randrange(R)
            stored += name.encode() + b"\0" + point(t + own * hashed(name)) + point(own)
        return stored

    def node(self, policy, share):
        if isinstance(policy, str):
            return leaf(policy, share)
        threshold, *children = policy
        polynomial = [share, *(self.rng.randrange(R) for _ in range(threshold - 1))]
        return b"".join(
            [number(threshold), number(len(children))]
            + [
                self.node(child, sum(c * x**i for i, c in enumerate(polynomial)))
                for x, child in enumerate(children, 1)
            ]
        )

    def encrypt(self, policy, data, padding=b"\0", root=None):
        """`root` takes the place of the policy's bytes."""
        s, m = self.rng.randrange(R), self.rng.randrange(R)
        capsule = element(*(unit() ** ((m + self.alpha * s) % R)).c) + point(s * self.beta)
        capsule += root or self.node(policy, s)
        key = (unit() ** m).c[0].to_bytes(64, "big")[1:17]
        plain = number(len(data)) + data + padding * (-(len(data) + 4) % 16)
        command = ["openssl", "enc", "-aes-128-cbc", "-nopad", "-K", key.hex(), "-iv", "0" * 32]
        payload = subprocess.run(command, input=plain, capture_output=True, check=True).stdout
        return number(len(data)) + number(len(payload)) + payload + number(len(capsule)) + capsule
