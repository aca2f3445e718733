"""Affine points of y^2 = x^3 + a x + b over any field."""

from functools import cached_property


class Point:
    def __init__(self, x=None, y=None, a=None):
        self.x, self.y, self.a = x, y, a

    def __bool__(self):
        return self.x is not None

    def __neg__(self):
        return Point(self.x, -self.y, self.a) if self else self

    def slope(self, other):
        if self.x == other.x:
            rise = (self.x * self.x).times(3)
            return (rise + self.a if self.a else rise) / self.y.times(2)
        return (other.y - self.y) / (other.x - self.x)

    def add_along(self, other, slope):
        x = slope * slope - self.x - other.x
        return Point(x, slope * (self.x - x) - self.y, self.a)

    def __add__(self, other):
        if not (self and other):
            return self or other
        if self.x == other.x and self.y == -other.y:
            return Point()
        return self.add_along(other, self.slope(other))

    def __sub__(self, other):
        return self + -other

    @cached_property
    def double(self):
        # Kept, so that only the first multiple of a point pays for the doublings.
        return self + self

    def __rmul__(self, scalar):
        """Yao's method, with odd digits from -7 to 7."""
        buckets, point = [Point()] * 4, self
        while scalar:
            if scalar & 1:
                digit = (scalar + 8) % 16 - 8
                buckets[abs(digit) // 2] += point if digit > 0 else -point
                scalar -= digit
            scalar >>= 1
            if scalar:
                point = point.double
        ones, threes, fives, sevens = buckets
        from_five = fives + sevens
        from_three = threes + from_five
        return ones + from_three + (from_three + from_five + sevens).double
