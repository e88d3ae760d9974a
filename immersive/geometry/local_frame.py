"""A flat frame on a round body."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from immersive.geometry.rotations import local_from_camera, pose_of
from immersive.geometry.vectors import Array, VectorLike


@dataclass(frozen=True)
class LocalFrame:
    """Metres east (x), north (y) and up (z) from a place on the ground. Points are (..., 3)."""

    origin_body_m: Array
    body_from_local: Array

    def to_body(self, points_m: ArrayLike) -> Array:
        return self.origin_body_m + np.asarray(points_m, float) @ self.body_from_local.T

    def from_body(self, points_body_m: ArrayLike) -> Array:
        return (np.asarray(points_body_m, float) - self.origin_body_m) @ self.body_from_local

    def pose(self, position_m: VectorLike, look: VectorLike, roll: float = 0.0) -> Array:
        """Return `body_from_camera` for an azimuth and an elevation, in degrees."""
        return self.pose_with_axes(position_m, local_from_camera(look[0], look[1], roll))

    def pose_with_axes(self, position_m: VectorLike, axes: Array) -> Array:
        """Do as `pose`, for the camera's axes as columns."""
        return pose_of(self.body_from_local @ axes, self.to_body(position_m))
