"""Unit quaternions (x, y, z, w) as plain floats."""

import math

from immersive.geometry.vectors import Vec3

Quaternion = tuple[float, float, float, float]
IDENTITY: Quaternion = (0.0, 0.0, 0.0, 1.0)


def about(axis: Vec3, angle_rad: float) -> Quaternion:
    sin = math.sin(angle_rad / 2)
    return axis[0] * sin, axis[1] * sin, axis[2] * sin, math.cos(angle_rad / 2)


def product(second: Quaternion, first: Quaternion) -> Quaternion:
    (x, y, z, w), (a, b, c, d) = second, first
    return (
        w * a + x * d + y * c - z * b,
        w * b + y * d + z * a - x * c,
        w * c + z * d + x * b - y * a,
        w * d - x * a - y * b - z * c,
    )


def inverted(turn: Quaternion) -> Quaternion:
    return -turn[0], -turn[1], -turn[2], turn[3]


def rotate(turn: Quaternion, vector: Vec3) -> Vec3:
    (a, b, c, w), (x, y, z) = turn, vector
    p, q, r = 2 * (b * z - c * y), 2 * (c * x - a * z), 2 * (a * y - b * x)
    return x + w * p + b * r - c * q, y + w * q + c * p - a * r, z + w * r + a * q - b * p


def toward(start: Quaternion, goal: Quaternion, most_rad: float, share: float = 1.0) -> Quaternion:
    """Turn by a share of the shortest way to a goal, but by no more than an angle."""
    x, y, z, w = product(goal, inverted(start))
    sin = math.hypot(x, y, z)
    angle_rad = 2 * math.atan2(sin, abs(w))
    step_rad = min(share * angle_rad, most_rad)
    if step_rad >= angle_rad - 1e-12:
        return goal
    scale = math.copysign(1 / sin, w)
    return product(about((x * scale, y * scale, z * scale), step_rad), start)
