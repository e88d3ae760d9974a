"""The ground round a region, out to its farthest skyline, as heights over one plane.

The body's curve is in those heights, so a straight line in space is straight here too, and all
the rays toward a distant light lie in parallel upright planes.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.body import level_axes
from immersive.geometry.vectors import Array, unit
from immersive.terrain.compiled import inlined, kernel
from immersive.terrain.horizon import farthest_skyline_rad
from immersive.terrain.surface import Surface

Floats = NDArray[np.float32]
# Each level reaches this many of its own cells beyond the region, and the next is twice as coarse.
MARGIN = 192
_BAND_POINTS = 1 << 15
_FARTHEST_SINE = 0.68  # So that a level's corners are still on the body.


class Levels(NamedTuple):
    """A row of `table` holds a level's first index, its side, 1 / its spacing, and its reach."""

    heights_m: Floats
    table: Array


class Nest:
    """x and y are level at the middle of `ups` (n, 3), and z counts from the datum there.

    `across` is the way that x should run. `pulse` is called now and then, and may raise.
    """

    def __init__(
        self,
        surface: Surface,
        ups: Array,
        spacing_m: float,
        across: Array | None = None,
        pulse: Callable[[], None] = lambda: None,
    ) -> None:
        radius_m, self.spacing_m = surface.body.radius_m, spacing_m
        self.axes = level_axes(unit(ups.mean(axis=0)))
        if across is not None and math.hypot(*(across @ self.axes)[:2]) > 1e-12:
            x, y = unit((across @ self.axes)[:2])
            self.axes = self.axes @ np.array(((x, -y, 0.0), (y, x, 0.0), (0.0, 0.0, 1.0)))
        self.origin_body_m = radius_m * self.axes[:, 2]
        self.ground_body_m = surface.point_m(self.axes[:, 2])
        spread = float(np.abs(ups @ self.axes[:, :2]).max())
        self.half_m = (radius_m + 12_000.0) * spread
        farthest = math.sin(math.asin(spread) + farthest_skyline_rad(radius_m))
        reach_m, sizes = radius_m * min(farthest, _FARTHEST_SINE), list[tuple[int, float]]()
        while not sizes or (sizes[-1][0] + 1) * sizes[-1][1] < reach_m:
            step_m = spacing_m * 2 ** len(sizes)
            sizes.append((int(min(self.half_m / step_m + MARGIN, reach_m / step_m)) + 1, step_m))
        parts: list[Floats] = []
        above_m = np.zeros((2, 2))
        # A point's place on the plane depends on its height, which the coarser level knows.
        for (half, step_m), (last, last_m) in zip(
            (sizes[-1], *sizes[::-1]), (sizes[-1], sizes[-1], *sizes[:0:-1]), strict=True
        ):
            along_m = np.arange(-half, half + 1, dtype=float) * step_m
            near = np.rint((along_m / (last * last_m) + 1) * (len(above_m) - 1) / 2).astype(int)
            near = near.clip(0, len(above_m) - 1)
            above_m = self._measured(surface, along_m, above_m[near][:, near], pulse)
            flat_m2 = along_m[:, None] ** 2 + along_m**2
            rises_m = np.sqrt(np.maximum((radius_m + above_m) ** 2 - flat_m2, 0.0))
            parts.insert(0, (rises_m - radius_m).astype(np.float32).ravel())
        starts = np.cumsum([0, *map(len, parts)])
        table = [(starts[n], 2 * h + 1, 1 / m, (h - 0.01) * m) for n, (h, m) in enumerate(sizes)]
        self.levels = Levels(np.concatenate(parts[:-1]), np.array(table))

    def local_m(self, points_body_m: Array) -> Array:
        return (points_body_m - self.origin_body_m) @ self.axes

    def edges(
        self, eyes_body_m: Array, targets_body_m: Array, share: float = 1.0
    ) -> tuple[Array, Array]:
        """Trace a `share` of the way from eyes to targets, either of which may be one point.

        Return each target's angle above the skyline, and the most that ground intrudes on the
        way: its height h over the line, times the root of 1 / d1 + 1 / d2, from the two ends.
        """
        ends_m = np.broadcast_arrays(*map(np.atleast_2d, (eyes_body_m, targets_body_m)))
        found = np.empty((2, len(ends_m[0])))
        _trace(self.levels, self.local_m(ends_m[0]), self.local_m(ends_m[1]), share, found)
        return found[0], found[1]

    def _measured(
        self, surface: Surface, along_m: Array, guesses_m: Array, pulse: Callable[[], None]
    ) -> Array:
        rows = max(_BAND_POINTS // len(along_m), 1)
        for top in range(0, len(along_m), rows):
            pulse()
            band_m = guesses_m[top : top + rows]
            radii_m = surface.body.radius_m + band_m
            x, y = along_m / radii_m, along_m[top : top + rows, None] / radii_m
            local = np.stack((x, y, np.sqrt(np.maximum(1 - x * x - y * y, 0.0))), axis=-1)
            band_m[:] = surface.untouched_m(local @ self.axes.T, along_m[1] - along_m[0])
        return guesses_m


@inlined
def height_m(levels: Levels, level: int, x_m: float, y_m: float) -> tuple[float, int]:
    """Return the height, far down outside all levels, and the level to try first for the next."""
    heights_m, table = levels
    away_m = max(abs(x_m), abs(y_m))
    while level > 0 and away_m < table[level - 1, 3]:
        level -= 1
    while not away_m < table[level, 3]:
        if level == len(table) - 1:
            return -1e9, level
        level += 1
    side = int(table[level, 1])
    u, v = x_m * table[level, 2] + side // 2, y_m * table[level, 2] + side // 2
    i, j = int(u), int(v)
    low = np.uint64(int(table[level, 0]) + j * side + i)
    high, one = low + np.uint64(side), np.uint64(1)
    below_m = heights_m[low] + (u - i) * (heights_m[low + one] - heights_m[low])
    above_m = heights_m[high] + (u - i) * (heights_m[high + one] - heights_m[high])
    return below_m + (v - j) * (above_m - below_m), level


@kernel
def _trace(levels: Levels, eyes_m: Array, targets_m: Array, share: float, found: Array) -> None:
    least_m, reach_m = 0.7 / levels.table[0, 2], 2 * levels.table[-1, 3]
    for n in range(len(eyes_m)):
        x_m, y_m, z_m = eyes_m[n, 0], eyes_m[n, 1], eyes_m[n, 2]
        dx, dy, dz = targets_m[n, 0] - x_m, targets_m[n, 1] - y_m, targets_m[n, 2] - z_m
        run_m = max(math.hypot(dx, dy), 1e-9)
        dx, dy, rise = dx / run_m, dy / run_m, dz / run_m
        skyline, worst, level = -1e9, -1e18, 0
        along_m, end_m = 0.5 * least_m, min(share * run_m, reach_m)
        while along_m < end_m:
            ground_m, level = height_m(levels, level, x_m + along_m * dx, y_m + along_m * dy)
            slope = (ground_m - z_m) / along_m
            skyline, over = max(skyline, slope), slope - rise
            worst = max(worst, over * abs(over) * along_m * run_m / (run_m - along_m))
            along_m += max(least_m, 0.008 * along_m)
        found[0, n] = math.atan(rise) - math.atan(skyline)
        found[1, n] = math.copysign(math.sqrt(abs(worst)), worst) / (1 + rise * rise) ** 0.25
        if math.isnan(dz):
            found[0, n], found[1, n] = -math.pi, 1e9
