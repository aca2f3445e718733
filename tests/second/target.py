"""The target field Fq[w]/(w^6 - xi).

An element is held as a polynomial in w over Fp, so that a product is one multiplication of long
integers (Kronecker substitution).
"""

from math import prod
from operator import mul

from second.fields import Element


def _invert_matrix(rows, p):
    size = len(rows)
    rows = [[*row, *(int(i == j) for j in range(size))] for i, row in enumerate(rows)]
    for i in range(size):
        rows[i:] = sorted(rows[i:], key=lambda row: row[i] == 0)
        pivot = [x * pow(rows[i][i], -1, p) % p for x in rows[i]]
        rows = [[(x - row[i] * y) % p for x, y in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    # The smallest representatives keep the changes of basis cheap.
    return [[(x + p // 2) % p - p // 2 for x in row[size:]] for row in rows]


def _apply(matrix, vector):
    return [sum(map(mul, column, vector)) for column in zip(*matrix, strict=True)]


class Target(Element):
    ORDER = (0, 2, 4, 1, 3, 5)  # of the powers of w in the basis

    @classmethod
    def above(cls, xi):
        field, p = cls.over(xi.p), xi.p
        field.base, field.degree = type(xi), 6 * xi.degree
        field.slot = (2 * p.bit_length() + 12) // 8
        field.from_xi = [(xi**i).c for i in range(xi.degree)]
        field.to_xi = _invert_matrix(field.from_xi, p)
        top = _apply(field.to_xi, (xi**xi.degree).c)
        field.reduction = [(6 * i, (c + p // 2) % p - p // 2) for i, c in enumerate(top) if c % p]
        step = xi ** ((p - 1) // 6)
        field.gamma = [step**i for i in range(6)]  # (w^i)^(p - 1)
        return field

    @classmethod
    def join(cls, terms):
        """From a map of powers of w to elements of Fq."""
        flat = [0] * cls.degree
        for i, term in terms.items():
            flat[i::6] = _apply(cls.to_xi, term.c)
        return cls(*flat)

    def split(self):
        return [self.base(*_apply(self.from_xi, self.c[i::6])) for i in range(6)]

    def _packed(self):
        return int.from_bytes(b"".join([c.to_bytes(self.slot, "little") for c in self.c]), "little")

    def __mul__(self, other):
        slot, degree = self.slot, self.degree
        packed = self._packed()
        product = packed * (packed if other is self else other._packed())
        raw = product.to_bytes((2 * degree - 1) * slot, "little")
        flat = [int.from_bytes(raw[i : i + slot], "little") for i in range(0, len(raw), slot)]
        for i in reversed(range(degree - 1)):
            top = flat.pop()
            for offset, factor in self.reduction:
                flat[i + offset] += top * factor
        return type(self)(*flat)

    def mirror(self):
        """The power q^3. In GT, and so under the final exponent, it is the inverse."""
        return type(self)(*[-c if i % 2 else c for i, c in enumerate(self.c)])

    def frobenius(self):
        return self.join({i: x.frobenius() * self.gamma[i] for i, x in enumerate(self.split())})

    def orbit(self, length):
        images = [self]
        while len(images) < length:
            images.append(images[-1].frobenius())
        return images

    def conjugates(self):
        return prod(self.orbit(self.degree)[1:], start=self.of(1))

    def long_power(self, exponent):
        """Takes the digits of the exponent in base p together, so that they share squarings."""
        digits = []
        while exponent:
            exponent, digit = divmod(exponent, self.p)
            digits.append(digit)
        result = self.of(1)
        table = [result]
        for image in self.orbit(len(digits)):
            table += [entry * image for entry in table]
        for bit in reversed(range(self.p.bit_length())):
            result *= result
            if index := sum((digit >> bit & 1) << i for i, digit in enumerate(digits)):
                result *= table[index]
        return result
