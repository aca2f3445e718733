"""The schemes: making a capsule from coins, and the pairs whose product is its Z."""

from collections import Counter

from second.encoding import Denied, F, require
from second.groups import Elements
from second.hashing import hash_to_curve
from second.pairing import pairing_product


class Scheme:
    def __init__(self, name, curve):
        self.name, self.curve = name, curve
        self.swapped = name == "waters-g2"
        self.g1, self.g2 = (curve.g2, curve.g1) if self.swapped else (curve.g1, curve.g2)
        self.parameters = None

    def with_parameters(self, data):
        self.parameters = Elements([*self.parameter_groups(), self.curve.gt], data)
        return self

    def hash(self, label):
        return hash_to_curve(self.g1, self.name, label)

    def scalar(self, coins, purpose, i):
        blocks = range(2 if self.curve.wide_scalars else 1)
        data = b"".join(F("scalar", coins, purpose, i, block, size=64) for block in blocks)
        return int.from_bytes(data, "big") % self.curve.r

    def capsule(self, tree, coins):
        shares = tree.shares(lambda i: self.scalar(coins, "column", i), self.curve.r)
        points = self.capsule_points(tree.rows, self.scalar(coins, "column", 0), shares, coins)
        groups = self.capsule_groups(tree.rows)
        return b"".join(group.encode(point) for group, point in zip(groups, points, strict=True))

    def public_y(self):
        return self.parameters[-1]

    def hidden(self, coins):
        return self.curve.gt.encode(self.public_y() ** self.scalar(coins, "column", 0))

    def recover(self, tree, capsule, secret, parts):
        """Z as it is stored. A master key has None for its parts."""
        pairs = self.pairs(tree, capsule, secret, parts)
        return self.curve.gt.encode(pairing_product(self.curve, pairs))

    def check_master(self, master):
        """It must find Y in what a capsule would be with s = 1."""
        capsule = self.capsule_points([b""], 1, [1], bytes(32))
        [pair] = self.master_pairs([next(capsule)], master)
        found = pairing_product(self.curve, [pair[::-1] if self.swapped else pair])
        require(found == self.public_y(), "the master key does not fit the parameters")

    def pairs(self, tree, capsule, secret, parts):
        capsule = Elements(self.capsule_groups(tree.rows), capsule)
        if parts is None:
            pairs = self.master_pairs(capsule, secret)
        else:
            places = {label: i for i, label in enumerate(parts)}
            weights = tree.weights(places, self.curve.r)
            if not weights:
                raise Denied("the key does not satisfy the policy")
            used = [(row, places[tree.rows[row]], w) for row, w in weights.items()]
            pairs = self.user_pairs(tree.rows, capsule, secret, len(parts), used)
        return [pair[::-1] if self.swapped else pair for pair in pairs]


class Waters(Scheme):
    def parameter_groups(self):
        return [self.g1]

    def master_groups(self):
        return [self.g1]

    def key_groups(self, parts):
        return [self.g1, self.g2] + [self.g1] * parts

    def slots(self, rows):
        """Which r(j) and D(j) each row takes."""
        return range(len(rows))

    def capsule_groups(self, rows):
        return [self.g2] + [self.g1] * len(rows) + [self.g2] * (max(self.slots(rows)) + 1)

    def capsule_points(self, rows, s, shares, coins):
        slots, q = self.slots(rows), self.g2.generator
        r = [self.scalar(coins, "row", j) for j in range(max(slots) + 1)]
        yield s * q
        for label, share, j in zip(rows, shares, slots, strict=True):
            yield share * self.parameters[0] - r[j] * self.hash(label)
        yield from (scalar * q for scalar in r)

    def master_pairs(self, capsule, master):
        yield master[0], capsule[0]

    def user_pairs(self, rows, capsule, key, parts, used):
        slots = self.slots(rows)
        yield key[0], capsule[0]
        first, *others = (-w * capsule[1 + row] for row, _, w in used)
        yield sum(others, first), key[1]
        for row, part, w in used:
            yield -w * key[2 + part], capsule[1 + len(rows) + slots[row]]


class Fabeo(Waters):
    def slots(self, rows):
        seen, slots = Counter(), []
        for label in rows:
            slots.append(seen[label])
            seen[label] += 1
        return slots


class Joint(Waters):
    """One clause. joint.py puts them together."""

    def __init__(self, curve, fingerprint):
        super().__init__("joint", curve)
        self.fingerprint = fingerprint

    def with_parameters(self, data):
        self.parameters = Elements([self.g1, self.curve.gt, self.g2], data)
        return self

    def public_y(self):
        return self.parameters[1]

    def master_groups(self):
        return [self.g1, self.g1]

    def hash(self, label):
        return hash_to_curve(self.g1, "joint", label, f"g1/{self.fingerprint}")

    def person(self, id_):
        return hash_to_curve(self.g1, "joint", id_.encode(), "person")

    def bound_master(self, master, id_):
        y = self.scalar(F("joint-y", self.g1.encode(master[1])), "y", 0)
        return [master[0] + y * self.person(id_)]


class Bsw(Scheme):
    def parameter_groups(self):
        return [self.g1, self.g2]

    def master_groups(self):
        return [self.g2]

    def key_groups(self, parts):
        return [self.g2] + [self.g1] * parts + [self.g2] * parts

    def capsule_groups(self, rows):
        return [self.g1] + [self.g2] * len(rows) + [self.g1] * len(rows)

    def capsule_points(self, rows, s, shares, coins):
        yield s * self.parameters[0]
        yield from (share * self.g2.generator for share in shares)
        yield from (share * self.hash(label) for label, share in zip(rows, shares, strict=True))

    def master_pairs(self, capsule, master):
        yield capsule[0], master[0]

    def user_pairs(self, rows, capsule, key, parts, used):
        yield capsule[0], key[0]
        for row, part, w in used:
            yield w * capsule[1 + len(rows) + row], key[1 + parts + part]
            yield -w * key[1 + part], capsule[1 + row]


class Bb1(Scheme):
    def parameter_groups(self):
        return [self.g1, self.g1]

    def master_groups(self):
        return [self.g2] * 3

    def key_groups(self, parts):
        return [self.g2] * (2 * parts)

    def capsule_groups(self, rows):
        return [self.g1, self.g1]

    def capsule_points(self, rows, s, shares, coins):
        identity = self.scalar(F("identity", self.curve.name, rows[0]), "identity", 0)
        yield s * self.g1.generator
        yield (s * identity % self.curve.r) * self.parameters[0] + s * self.parameters[1]

    def master_pairs(self, capsule, master):
        yield capsule[0], master[0]

    def user_pairs(self, rows, capsule, key, parts, used):
        [(_, part, _)] = used
        yield capsule[0], key[part]
        yield -capsule[1], key[parts + part]


SCHEMES = {"waters": Waters, "waters-g2": Waters, "fabeo": Fabeo, "bsw": Bsw, "bb1": Bb1}
