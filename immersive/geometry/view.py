"""A view: where a camera is, and what it sees."""

import math
from dataclasses import dataclass

import numpy as np

from immersive.geometry.vectors import Array, VectorLike, cross, unit

Tangents = tuple[float, float, float, float]
EYE_SEPARATION_M = 0.064


@dataclass(frozen=True, slots=True)
class View:
    """A pose and an off-axis frustum.

    The camera's axes are x right, y down and z forward. `tangents` bound the frustum at unit
    distance: left, right, down, up, with left and down negative in a centred view.
    """

    body_from_camera: Array
    tangents: Tangents

    @property
    def eye_body_m(self) -> Array:
        return self.body_from_camera[:3, 3]

    def rays_body(self, size_px: tuple[int, int]) -> Array:
        """Return the ray through each pixel's centre, top row first, scaled to z = 1."""
        left, right, down, up = self.tangents
        width, height = size_px
        x = left + (np.arange(width) + 0.5) * (right - left) / width
        y = -up + (np.arange(height) + 0.5) * (up - down) / height
        axes = self.body_from_camera[:3, :3].T
        return x[None, :, None] * axes[0] + y[:, None, None] * axes[1] + axes[2]

    def box_px(
        self, toward_body: Array, chord: float, size_px: tuple[int, int]
    ) -> tuple[range, range]:
        """Return columns, and rows from the bottom, that hold all rays within a chord of one."""
        left, right, down, up = self.tangents
        x, y, z = (toward_body @ self.body_from_camera[:3, :3]).tolist()
        # A chord is a little more than the sine of its angle.
        columns = _span_px(x, z, chord, left, right, size_px[0])
        return columns, _span_px(-y, z, chord, down, up, size_px[1])

    def stereo(self) -> tuple["View", "View"]:
        """Return the left and right views of a person whose eyes look straight ahead."""
        shift = np.zeros((4, 4))
        shift[:3, 3] = EYE_SEPARATION_M / 2 * self.body_from_camera[:3, 0]
        pose = self.body_from_camera
        return View(pose - shift, self.tangents), View(pose + shift, self.tangents)

    def jittered(self, offset_px: tuple[float, float], size_px: tuple[int, int]) -> "View":
        """Return the view with its pixel grid moved right and up by part of a pixel."""
        left, right, down, up = self.tangents
        dx = offset_px[0] * (right - left) / size_px[0]
        dy = offset_px[1] * (up - down) / size_px[1]
        return View(self.body_from_camera, (left + dx, right + dx, down + dy, up + dy))


def _span_px(
    across: float, ahead: float, sine: float, low: float, high: float, count: int
) -> range:
    """Return the columns or the rows that a cone covers. `sine` is that of its half angle."""
    if sine >= (length := math.hypot(across, ahead)):
        return range(count)
    middle_rad, half_rad = math.atan2(across, ahead), math.asin(sine / length)
    first_rad = max(middle_rad - half_rad, math.atan(low))
    last_rad = min(middle_rad + half_rad, math.atan(high))
    if first_rad >= last_rad:
        return range(0)
    first, last = ((math.tan(rad) - low) / (high - low) * count for rad in (first_rad, last_rad))
    return range(max(math.floor(first), 0), min(math.ceil(last), count))


def centred_tangents(fov_deg: float, size_px: tuple[int, int]) -> Tangents:
    """Return the frustum with square pixels and a horizontal field of `fov_deg`."""
    half_width = math.tan(math.radians(fov_deg) / 2)
    half_height = half_width * size_px[1] / size_px[0]
    return -half_width, half_width, -half_height, half_height


def pose_looking(eye_body_m: VectorLike, forward_body: VectorLike, right_body: VectorLike) -> Array:
    """Return `body_from_camera` for two perpendicular axes."""
    forward, right = unit(forward_body), unit(right_body)
    pose = np.eye(4)
    pose[:3, 0], pose[:3, 1], pose[:3, 2] = right, cross(forward, right), forward
    pose[:3, 3] = eye_body_m
    return pose
