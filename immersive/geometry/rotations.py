"""Rotations as matrices and as rotation vectors, and the rates between poses."""

import math

import numpy as np

from immersive.geometry.quaternions import rotate
from immersive.geometry.vectors import Array, VectorLike, length


def turned(vectors: Array, rotation_rad: Array) -> Array:
    """Return vectors (..., 3) turned about one rotation vector, or one each."""
    angle = np.linalg.norm(rotation_rad, axis=-1, keepdims=True)
    once = np.cross(rotation_rad, vectors)
    twice = np.cross(rotation_rad, once)
    return vectors + np.sinc(angle / np.pi) * once + np.sinc(angle / math.tau) ** 2 / 2 * twice


def matrix_from_quaternion(scalar_first: VectorLike) -> Array:
    """Return the rotation of a Hamilton quaternion of any length but zero."""
    w, x, y, z = (part / length(scalar_first) for part in scalar_first)
    axes = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    return np.array([rotate((x, y, z, w), axis) for axis in axes]).T


def quaternion_from_matrix(matrix: Array) -> Array:
    """Return the Hamilton quaternion, scalar first and not negative."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix.tolist()
    # Each row is the quaternion times four times one of its parts. The largest is the safest.
    rows = (
        (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    )
    row = rows[max(range(4), key=lambda n: rows[n][n])]
    return np.array(row) / math.copysign(length(row), row[0])


def rotation_vector_rad(matrix: Array) -> Array:
    quaternion = quaternion_from_matrix(matrix)
    sine = length(quaternion[1:])
    return quaternion[1:] * (2 * math.atan2(sine, quaternion[0]) / sine if sine else 0.0)


def rates_between(first: Array, second: Array, apart_s: float) -> tuple[Array, Array]:
    """Return the steady velocity and angular velocity that take one 4 x 4 pose to another."""
    turn_rad = rotation_vector_rad(second[:3, :3] @ first[:3, :3].T)
    return (second[:3, 3] - first[:3, 3]) / apart_s, turn_rad / apart_s


def local_from_camera(azimuth_deg: float, elevation_deg: float, roll_deg: float = 0.0) -> Array:
    """Return a camera's axes in an east-north-up frame. A positive roll dips its right side."""
    azimuth, elevation, roll = map(math.radians, (azimuth_deg, elevation_deg, roll_deg))
    east, north = math.sin(azimuth), math.cos(azimuth)
    rise, level = math.sin(elevation), math.cos(elevation)
    cos, sin = math.cos(roll), math.sin(roll)
    axes = (
        (north, east * rise, east * level),
        (-east, north * rise, north * level),
        (0, -level, rise),
    )
    return np.array([(cos * x + sin * y, cos * y - sin * x, z) for x, y, z in axes])


def pose_of(axes: Array, origin_m: VectorLike) -> Array:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = axes, origin_m
    return pose
