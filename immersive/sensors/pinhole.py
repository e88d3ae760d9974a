"""The pinhole picture that a lens is made from."""

import math
from dataclasses import dataclass

from immersive.geometry.lens import Frustum
from immersive.geometry.view import Tangents
from immersive.scene.camera_spec import MAX_SAMPLES, CameraSpec

# A wide lens crowds its samples at the edges. The middle keeps at least this share of its due.
_LEAST_DENSITY = 0.8
_MOST_WIDENING = 2.0


@dataclass(frozen=True, slots=True)
class Pinhole:
    """Its texels are square, or nearly."""

    frustum: Frustum
    size_px: tuple[int, int]

    @property
    def tangents(self) -> Tangents:
        left, right, top, bottom = self.frustum
        return left, right, -bottom, -top

    def widened(self, angle_rad: float) -> "Pinhole":
        """Return the same texels, spread to hold what the lens sees if it turns so far."""
        left, right, top, bottom = self.frustum
        corner = max(-left, right) ** 2 + max(-top, bottom) ** 2
        growth = 2 * angle_rad * (1 + corner) / min(right - left, bottom - top)
        growth = min(growth, _MOST_WIDENING - 1) / 2
        x, y = growth * (right - left), growth * (bottom - top)
        return Pinhole(Frustum(left - x, right + x, top - y, bottom + y), self.size_px)


def pinhole_for(spec: CameraSpec, max_side_px: int) -> Pinhole:
    """Without distortion, that is the frame itself, `supersampling` times as fine."""
    lens = spec.intrinsics
    left, right, top, bottom = frustum = lens.frustum()
    width, height = right - left, bottom - top
    per_tangent = spec.supersampling * max(
        lens.width / width, lens.height / height, _LEAST_DENSITY * max(lens.fx, lens.fy)
    )
    per_tangent = min(
        per_tangent, max_side_px / max(width, height), math.sqrt(MAX_SAMPLES / (width * height))
    )
    size_px = max(round(per_tangent * width), 1), max(round(per_tangent * height), 1)
    return Pinhole(frustum, size_px)
