"""PANGU's scanning LiDAR: its parameter words, and the beams that they describe."""

from dataclasses import dataclass

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.rotations import turned
from immersive.geometry.vectors import Array
from immersive.remote.pangu import wire
from immersive.scene.lidar_spec import beam_directions, grid_shares

_FORM = "ffuuffuuuuffffffff"
DEFAULT_WORDS = (
    wire.floats((30, 30)) + wire.words(64, 64) + wire.floats((0, 0)) + wire.words(1, 1, 0, 1)
).ljust(4 * wire.LIDAR_WORDS, b"\0")
_LONGEST_S = 600.0


@dataclass(frozen=True)
class Raster:
    """One entry a beam, top row first. Bits 0 to 3 of `flags` ask for the blocks of the reply."""

    right_deg: Array
    up_deg: Array
    time_s: Array
    flags: int

    @staticmethod
    def of(words: bytes) -> "Raster":
        values = wire.read_arguments(_FORM, words, 0)[0]
        fov_x, fov_y, nx, ny, row_s, scan_s, n, m, kind, flags, azimuth, elevation = values[:12]
        offset_s = values[17]
        if kind != 0:
            raise ImmersiveError(f"The LiDAR's scan type {kind} is not known. Use 0, a raster.")
        if not 1 <= nx * n * ny * m <= wire.MAX_POINTS:
            raise ImmersiveError(f"The LiDAR must have 1 to {wire.MAX_POINTS:,} samples.")
        angles_fit = 0 < fov_x <= 360 and 0 < fov_y <= 180 and abs(azimuth) + abs(elevation) < 720
        if not angles_fit or not abs(row_s) + abs(scan_s) + abs(offset_s) <= _LONGEST_S:
            raise ImmersiveError("The LiDAR's field, centre or times are out of range.")
        across, down = grid_shares(nx * n, ny * m)
        time_s = offset_s + row_s * (across + 0.5) + scan_s * (down + 0.5)
        return Raster(azimuth + fov_x * across, elevation - fov_y * down, time_s, flags)

    def rays(self, position_m: Array, axes: Array, motion: Array) -> tuple[Array, Array]:
        """`motion` (3, 2, 3) is velocity, acceleration and jerk, each linear and then angular."""
        powers = self.time_s[:, None] ** (1, 2, 3) / (1, 2, 6)
        beams = beam_directions(np.radians(self.right_deg), np.radians(self.up_deg)) @ axes.T
        return position_m + powers @ motion[:, 0], turned(beams, powers @ motion[:, 1])

    def blocks(self, ranges_m: Array, slopes: Array) -> Array:
        zeros = np.zeros_like(ranges_m)
        pairs = (
            (ranges_m, slopes),
            (self.right_deg, self.up_deg),
            (zeros, zeros),
            (self.time_s, zeros),
        )
        chosen = [np.stack(pair, axis=1) for bit, pair in enumerate(pairs) if self.flags >> bit & 1]
        return np.nan_to_num(np.ravel(chosen))


def incidence_as(form: str, cosines: Array) -> Array:
    if form == "cosine":
        return cosines
    return np.arccos(np.clip(cosines, -1, 1)) * (180 / np.pi if form == "degrees" else 1)
