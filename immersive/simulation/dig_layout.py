"""Where things stand in a dig, and the turn between its two frames.

The work frame and the plot's share their origin and their z. The first faces the operator's way,
and the second lies along the ground's lattice.
"""

import math
from typing import NamedTuple

import msgspec

from immersive.geometry.quaternions import Quaternion, about, product
from immersive.geometry.vectors import Vec3

STROKE_M = 0.19


class Lane(NamedTuple):
    """Where a stroke toward +y can begin, and the ground's height at either end of it."""

    x_m: float
    y_m: float
    entry_m: float
    exit_m: float


class Layout(msgspec.Struct, frozen=True):
    """Vectors are in the work frame, which is turned by `turn_rad` from the plot's.

    `feet_m` are the ground's heights under the arm's feet, `flange_m` is in the tool's frame, and
    `lanes` are clear of rocks if any are. The bin stands square to the plot.
    """

    spacing_m: float
    turn_rad: float
    gravity_m_s2: float
    base_m: Vec3
    feet_m: tuple[float, ...]
    home_m: Vec3
    flange_m: Vec3
    bin_m: Vec3 | None
    lanes: tuple[Lane, ...]

    def bin_in_plot_m(self, size_m: Vec3) -> Vec3:
        """Return the bin's size along the plot's axes, with its width as near to x as can be."""
        width_m, length_m, height_m = size_m
        is_across = round(self.turn_rad / (math.pi / 2)) % 2
        return (length_m, width_m, height_m) if is_across else size_m

    def in_plot(self, vector: Vec3) -> Vec3:
        return spun(vector, self.turn_rad)

    def in_work(self, vector: Vec3) -> Vec3:
        return spun(vector, -self.turn_rad)

    def turn_in_plot(self, orientation: Quaternion) -> Quaternion:
        return product(about((0.0, 0.0, 1.0), self.turn_rad), orientation)

    def turn_in_work(self, orientation: Quaternion) -> Quaternion:
        return product(about((0.0, 0.0, 1.0), -self.turn_rad), orientation)


def spun(vector: Vec3, angle_rad: float) -> Vec3:
    (x, y, z), cos, sin = vector, math.cos(angle_rad), math.sin(angle_rad)
    return cos * x - sin * y, sin * x + cos * y, z
