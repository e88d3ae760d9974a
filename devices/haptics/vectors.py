"""Triples as tuples: at this size they are quicker than numpy, and cost nothing to import."""

import math
from collections.abc import Sequence

Vec3 = tuple[float, float, float]
Turn = tuple[float, float, float, float]  # A unit quaternion: x, y, z, w.
ZERO: Vec3 = (0.0, 0.0, 0.0)
UNTURNED: Turn = (0.0, 0.0, 0.0, 1.0)


def plus(a: Vec3, b: Vec3, times: float = 1.0) -> Vec3:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


def minus(a: Vec3, b: Vec3) -> Vec3:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scaled(a: Vec3, factor: float) -> Vec3:
    return a[0] * factor, a[1] * factor, a[2] * factor


def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def limited(a: Vec3, most: float) -> Vec3:
    """Return `a`, shortened to `most` if it is longer."""
    length = math.hypot(*a)
    return a if length <= most else scaled(a, most / length)


def is_finite(a: Vec3) -> bool:
    return math.isfinite(a[0] + a[1] + a[2])


def turn_of(rows: Sequence[float]) -> Turn | None:
    """Return the quaternion of a rotation matrix's nine numbers, or None if they are not one."""
    a, b, c, d, e, f, g, h, i = rows
    if not abs(math.hypot(*rows) - math.sqrt(3)) < 0.05:
        return None
    # Each is the quaternion times one of its parts. The longest is the best conditioned.
    multiples = (
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    )
    x, y, z, w = max(multiples, key=lambda parts: math.hypot(*parts))
    length = math.hypot(x, y, z, w)
    return x / length, y / length, z / length, w / length


def rows_of(turn: Turn) -> tuple[float, ...]:
    x, y, z, w = turn
    return (
        *(1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
        *(2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
        *(2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
    )
