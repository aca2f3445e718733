"""The lattice that splits a scalar along an endomorphism (GLV and GS)."""

from dataclasses import dataclass
from fractions import Fraction

Matrix = list[list[int]]


@dataclass(frozen=True)
class Splitting:
    basis: Matrix  # short rows v with sum(v[i] eigenvalue^i) = 0 mod r
    rounding: list[int]  # row j is subtracted round(k rounding[j] / 2^shift) times
    bits: int  # every part lies in [-2^(bits - 1), 2^(bits - 1))


def _gram_schmidt(basis: Matrix) -> tuple[Matrix, list[int]]:
    """In integers (de Weger): the Gram determinants d, from d[0] = 1, and mu[i][j] d[j + 1]."""
    scaled: Matrix = []
    determinants = [1]
    for i, row in enumerate(basis):
        scaled.append([])
        for j in range(i + 1):
            value = sum(a * b for a, b in zip(row, basis[j], strict=True))
            for k in range(j):
                value = determinants[k + 1] * value - scaled[i][k] * scaled[j][k]
                value //= determinants[k]
            scaled[i].append(value)
        determinants.append(scaled[i][i])
    return scaled, determinants


def _reduce(basis: Matrix) -> Matrix:
    """Lenstra, Lenstra and Lovasz's reduction."""
    k = 1
    while k < len(basis):
        scaled, d = _gram_schmidt(basis[: k + 1])
        for j in reversed(range(k)):
            times = (2 * scaled[k][j] + d[j + 1]) // (2 * d[j + 1])
            basis[k] = [a - times * b for a, b in zip(basis[k], basis[j], strict=True)]
            for i in range(j + 1):
                scaled[k][i] -= times * scaled[j][i]
        if 100 * (d[k + 1] * d[k - 1] + scaled[k][k - 1] ** 2) >= 99 * d[k] ** 2:
            k += 1
        else:
            basis[k - 1], basis[k] = basis[k], basis[k - 1]
            k = max(k - 1, 1)
    return basis


def _coordinates_of_first_axis(basis: Matrix) -> list[Fraction]:
    """Solves sum(c[j] basis[j]) = (1, 0, ..., 0) by elimination."""
    size = len(basis)
    rows = [[Fraction(v[i]) for v in basis] + [Fraction(i == 0)] for i in range(size)]
    for column in range(size):
        pivot = next(i for i in range(column, size) if rows[i][column])
        rows[column], rows[pivot] = rows[pivot], rows[column]
        unit = [entry / rows[column][column] for entry in rows[column]]
        rows = [[a - row[column] * b for a, b in zip(row, unit, strict=True)] for row in rows]
        rows[column] = unit
    return [row[size] for row in rows]


def splitting(r: int, eigenvalue: int, dimensions: int, shift: int) -> Splitting:
    basis = [[r] + [0] * (dimensions - 1)]
    for i in range(1, dimensions):
        basis.append([-pow(eigenvalue, i, r)] + [int(i == j) for j in range(1, dimensions)])
    basis = _reduce(basis)
    coordinates = _coordinates_of_first_axis(basis)
    basis = [[-a for a in v] if c < 0 else v for v, c in zip(basis, coordinates, strict=True)]
    # Babai's rounding misses each coordinate by a half, and by what the fixed point drops.
    miss = Fraction(1, 2) + Fraction(r, 1 << shift)
    bound = max(sum(abs(v[i]) for v in basis) for i in range(dimensions)) * miss
    rounding = [round(abs(c) * (1 << shift)) for c in coordinates]
    return Splitting(basis, rounding, int(bound).bit_length() + 1)
