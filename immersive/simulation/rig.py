"""From a Rig to poses on the body."""

import math

import numpy as np

from immersive.geometry.triples import Pose, crossed, mixed, moved
from immersive.geometry.vectors import Array, Vec3
from immersive.scene.state import EYE_HEIGHT_M, Rig

# OpenXR's eyes look down -z with y up; our cameras look down +z with y down.
EYE_FROM_CAMERA = np.diag((1.0, -1.0, -1.0, 1.0))


class Room:
    """A headset's tracking space on the body. Its floor is level."""

    __slots__ = ("rows",)

    def __init__(self, rig: Rig) -> None:
        up = ux, uy, uz = rig.up
        x_m, z_m, heading_rad = rig.centre
        forward = fx, fy, fz = turned(rig.forward_body, up, heading_rad)
        rx, ry, rz = crossed(forward, up)
        (x, y, z), lift_m = rig.floor_body_m, rig.lift_m
        self.rows = (
            (rx, ux, -fx, x - x_m * rx + lift_m * ux + z_m * fx),
            (ry, uy, -fy, y - x_m * ry + lift_m * uy + z_m * fy),
            (rz, uz, -fz, z - x_m * rz + lift_m * uz + z_m * fz),
        )

    def point(self, tracking_m: Vec3) -> Vec3:
        (a, b, c, d), (e, f, g, h), (i, j, k, m) = self.rows
        x, y, z = tracking_m
        return a * x + b * y + c * z + d, e * x + f * y + g * z + h, i * x + j * y + k * z + m

    def pose(self, tracking_from_thing: Array) -> Pose:
        """Return on the body something that faces along its own -z, with y up."""
        (_, ux, bx, x), (_, uy, by, y), (_, uz, bz, z), _ = tracking_from_thing.tolist()
        (a, b, c, d), (e, f, g, h), (i, j, k, m) = self.rows
        return Pose(
            (a * x + b * y + c * z + d, e * x + f * y + g * z + h, i * x + j * y + k * z + m),
            (-a * bx - b * by - c * bz, -e * bx - f * by - g * bz, -i * bx - j * by - k * bz),
            (a * ux + b * uy + c * uz, e * ux + f * uy + g * uz, i * ux + j * uy + k * uz),
        )


def body_from_tracking(rig: Rig) -> Array:
    return np.array((*Room(rig).rows, (0.0, 0.0, 0.0, 1.0)))


def window_head(rig: Rig) -> Pose:
    """Return the head of a viewer without a headset."""
    up, pitch = rig.up, math.radians(rig.pitch_deg)
    cos, sin = math.cos(pitch), math.sin(pitch)
    return Pose(
        moved(rig.floor_body_m, up, EYE_HEIGHT_M),
        mixed(rig.forward_body, cos, up, sin),
        mixed(rig.forward_body, -sin, up, cos),
    )


def head_on_body(rig: Rig, tracking_from_head: Array | None) -> Pose:
    return window_head(rig) if tracking_from_head is None else Room(rig).pose(tracking_from_head)


def body_from_window(rig: Rig) -> Array:
    """Return the camera of a viewer without a headset."""
    (x, y, z), forward, up = window_head(rig)
    (rx, ry, rz), (fx, fy, fz), (ux, uy, uz) = crossed(forward, up), forward, up
    return np.array(((rx, -ux, fx, x), (ry, -uy, fy, y), (rz, -uz, fz, z), (0.0, 0.0, 0.0, 1.0)))


def turned(level: Vec3, up: Vec3, right_rad: float) -> Vec3:
    """Return a level vector turned clockwise, as seen from above."""
    if right_rad == 0.0:
        return level
    return mixed(level, math.cos(right_rad), crossed(level, up), math.sin(right_rad))


def head_heading_rad(tracking_from_head: Array) -> float:
    """Return how far left the head is turned. Its right axis tells even when it looks down."""
    return math.atan2(-tracking_from_head.item(2, 0), tracking_from_head.item(0, 0))
