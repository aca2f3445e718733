"""Counting the points of a twist, from the trace t of E over Fp."""

from math import isqrt


def trace_over(p, t, degree):
    before, trace = 2, t
    for _ in range(degree - 1):
        before, trace = trace, t * trace - p * before
    return trace


def sextic_twist_order(p, t, degree, r):
    q, trace = p**degree, trace_over(p, t, degree)
    f = isqrt((4 * q - trace**2) // 3)
    [order] = (n for sign in (1, -1) if (n := q + 1 - (trace + sign * 3 * f) // 2) % r == 0)
    return order
