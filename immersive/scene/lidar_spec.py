"""What a LiDAR is made of, and where its beams point."""

import math
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from immersive.geometry.vectors import Array

MAX_BEAMS = 1 << 20
_Count = Annotated[int, Meta(ge=1, le=8192)]
_Metres = Annotated[float, Meta(ge=0, le=1e7)]


class LidarSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Attributes:
    kind: a flash is a pinhole's grid, all at once. A scanning one steps evenly in angle, row by
        row. A spinning one fires a column at a time.
    beam_mrad: a beam's full width at 1/e². None fills the gap between beams.
    max_range_m: for a reflectivity of 0.1. A brighter target is seen from farther off.
    returns: which of the ranges within one beam is reported. "mean" weighs them by their light.
    """

    name: str = ""
    description: str = ""
    kind: Literal["flash", "scanning", "spinning"] = "flash"
    width: _Count = 128
    height: _Count = 128
    fov_deg: tuple[Annotated[float, Meta(gt=0, le=360)], Annotated[float, Meta(gt=0, le=170)]] = (
        20.0,
        20.0,
    )
    scan_s: Annotated[float, Meta(ge=0, le=600)] = 0.0
    beam_mrad: Annotated[float, Meta(ge=0, le=200)] | None = None
    min_range_m: _Metres = 0.3
    max_range_m: _Metres = 2000.0
    range_noise_m: _Metres = 0.02
    intensity_noise: Annotated[float, Meta(ge=0, le=1)] = 0.03
    returns: Literal["mean", "first", "last"] = "mean"
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0

    def __post_init__(self) -> None:
        if self.width * self.height > MAX_BEAMS:
            raise ValueError(f"width x height is over the limit of {MAX_BEAMS:,} beams")
        if self.kind == "flash" and self.fov_deg[0] > 170:
            raise ValueError("a flash LiDAR sees at most 170° across")

    @property
    def beam_rad(self) -> float:
        if self.beam_mrad is not None:
            return self.beam_mrad / 1000
        return math.radians(min(self.fov_deg[0] / self.width, self.fov_deg[1] / self.height))

    def beams(self) -> tuple[Array, Array]:
        """Return each beam's unit vector (n, 3), row by row, and when it fires after mid-scan."""
        across, down = grid_shares(self.width, self.height)
        wide_rad, high_rad = map(math.radians, self.fov_deg)
        if self.kind == "flash":
            x, y = 2 * math.tan(wide_rad / 2) * across, 2 * math.tan(high_rad / 2) * down
            rays = np.stack((x, y, np.ones_like(x)), axis=1)
            return rays / np.linalg.norm(rays, axis=1, keepdims=True), np.zeros_like(x)
        share = across if self.kind == "spinning" else down + across / self.height
        return beam_directions(wide_rad * across, -high_rad * down), self.scan_s * share


def grid_shares(width: int, height: int) -> tuple[Array, Array]:
    """Return how far each cell's centre is right of the middle and below it, from -0.5 to 0.5."""
    x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    return x.ravel() - 0.5, y.ravel() - 0.5


def beam_directions(right_rad: Array, up_rad: Array) -> Array:
    level = np.cos(up_rad)
    return np.stack((level * np.sin(right_rad), -np.sin(up_rad), level * np.cos(right_rad)), 1)
