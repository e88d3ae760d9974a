"""The skyline of every pixel of a map, one bearing at a time.

Parallel lines cross the nest. Going back along each, a point's skyline is found on the convex hull
of what lies ahead, in constant time on average. A pixel takes its first cells from the map's own
grid, exactly, and the rest from the hull of the nearest line.
"""

import math
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.planning.grids import Window, ups_in
from immersive.planning.nest import MARGIN, Floats, Levels, Nest, height_m
from immersive.terrain.compiled import kernel
from immersive.terrain.dem_map import PixelMap
from immersive.terrain.surface import Surface

T = TypeVar("T")
_NEAR_PX = 16
_NEAR_STEPS = np.array((0.01, 0.25, 0.5, 0.75, 1.5, 2.5, *range(1, _NEAR_PX), _NEAR_PX - 0.01))
_LONGEST_RUN, _RUN_TURN_RAD = 256, 0.002
_BLOCK = 16
_MOST_WORKERS = 8


class Sheet:
    """A window of a grid, with its nest. `points_body_m` is the ground at its pixels."""

    def __init__(
        self, surface: Surface, grid: PixelMap, window: Window, pulse: Callable[[], None]
    ) -> None:
        ups = ups_in(grid, window, _NEAR_PX)
        off = np.isnan(ups[..., 0])
        ups[off] = grid.centre_up_body if off.all() else ups[~off][0]
        rim = np.concatenate((ups[0], ups[-1], ups[:, 0], ups[:, -1]))
        self.nest = Nest(surface, rim, max(grid.pixel_m), ups[0, -1] - ups[0, 0], pulse)
        heights_m = surface.untouched_m(ups, min(grid.pixel_m))
        points_m = ups * (surface.body.radius_m + heights_m)[..., None]
        inner = (slice(_NEAR_PX, -_NEAR_PX),) * 2
        self.points_body_m, self.off_map = points_m[inner], off[inner]
        self._local_m = np.moveaxis(self.nest.local_m(points_m), 2, 0).astype(np.float32, order="C")
        # How a step on the plane moves a point over the grid, if its height stays the same.
        flat_m = ups @ self.nest.axes[:, :2] * surface.body.radius_m
        (x_row, y_row), (x_col, y_col) = (
            np.moveaxis(np.gradient(flat_m, axis=axis)[inner], 2, 0) for axis in (0, 1)
        )
        area_m2 = x_col * y_row - x_row * y_col
        area_m2[np.abs(area_m2) < 1e-12] = 1e-12
        rates = np.stack((y_row, -x_row, -y_col, x_col), axis=2) / area_m2[..., None]
        turns = np.abs(np.diff(rates[::8], axis=1)).max(axis=2) / np.abs(rates[::8, 1:]).max(axis=2)
        self._run = int(min(max(_RUN_TURN_RAD / turns.max(initial=1e-9), 1), _LONGEST_RUN))
        middles = np.arange(0, rates.shape[1], self._run) + self._run // 2
        self._rates = np.ascontiguousarray(rates[:, middles.clip(0, rates.shape[1] - 1)])

    def skyline(self, bearing_rad: float, above_m: float) -> Floats:
        """Return the tangent of its height over the nest's plane. Bearings turn from x to y."""
        nest, cos, sin = self.nest, math.cos(bearing_rad), math.sin(bearing_rad)
        step_m, half_m = nest.spacing_m, nest.half_m * (abs(cos) + abs(sin))
        half = int(half_m / step_m) + 2
        along_m = [np.arange(-half, half + MARGIN) * step_m]
        while along_m[-1][-1] < 1.42 * nest.levels.table[-1, 3]:
            along_m.append(
                along_m[-1][-1] + np.arange(1, MARGIN // 2 + 1) * step_m * 2 ** len(along_m)
            )
        places_m = np.concatenate(along_m)
        lines_m = np.empty((2 * half + 1, len(places_m)), np.float32)
        onward = np.empty(lines_m.shape, np.uint16)
        _hulls(nest.levels, places_m, cos, sin, lines_m, onward)
        tangents = np.empty(self.off_map.shape, np.float32)
        _near(self._local_m[2], self._rates, self._run, cos, sin, above_m, tangents)
        _far(self._local_m, places_m, lines_m, onward, cos, sin, above_m, tangents)
        return tangents


def in_parallel(work: Callable[[T], None], jobs: Iterable[T]) -> None:
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_WORKERS), "planning")
    try:
        for _ in pool.map(work, jobs):
            pass
    finally:
        pool.shutdown(cancel_futures=True)


@kernel
def _hulls(
    levels: Levels, along_m: Array, cos: float, sin: float, lines_m: Floats, onward: NDArray
) -> None:
    """Fill in each line's heights, and for each point the next on the hull that begins there."""
    last = len(along_m) - 1
    for line in range(len(lines_m)):
        aside_m, level = (line - len(lines_m) // 2) * (along_m[1] - along_m[0]), 0
        z_m, hull = lines_m[line], onward[line]
        for i in range(last + 1):
            x_m, y_m = along_m[i] * cos - aside_m * sin, along_m[i] * sin + aside_m * cos
            z_m[i], level = height_m(levels, level, x_m, y_m)
        hull[last] = last
        for i in range(last - 1, -1, -1):
            j = np.uint64(i + 1)
            while j != last:
                k = np.uint64(hull[j])
                if (z_m[k] - z_m[i]) * (along_m[j] - along_m[i]) < (z_m[j] - z_m[i]) * (
                    along_m[k] - along_m[i]
                ):
                    break
                j = k
            hull[i] = j


@kernel
def _near(
    z_m: Floats, rates: Array, run: int, cos: float, sin: float, above_m: float, out: Floats
) -> None:
    """The pixels of a run share their steps, so that the loop over them vectorises."""
    for row in range(out.shape[0]):
        for part in range(rates.shape[1]):
            across = rates[row, part, 0] * cos + rates[row, part, 1] * sin
            down = rates[row, part, 2] * cos + rates[row, part, 3] * sin
            per_m = max(abs(across), abs(down), 1e-12)
            across, down, left = across / per_m, down / per_m, part * run
            best, j, i = out[row, left : left + run], row + _NEAR_PX, left + _NEAR_PX
            own_m, minor = z_m[j, i : i + len(best)], max(min(abs(across), abs(down)), 1e-9)
            best[:] = -1e9
            # The ground has its creases where the ray crosses a row or a column.
            for n in range(len(_NEAR_STEPS) + int(minor * _NEAR_STEPS[-1])):
                step = (
                    _NEAR_STEPS[n] if n < len(_NEAR_STEPS) else (n + 1 - len(_NEAR_STEPS)) / minor
                )
                a, b = math.floor(step * across), math.floor(step * down)
                u, v = np.float32(step * across - a), np.float32(step * down - b)
                low_m, high_m = z_m[j + b, i + a :], z_m[j + b + 1, i + a :]
                lift_m, scale = np.float32(above_m), np.float32(per_m / step)
                for k in range(len(best)):
                    below_m = low_m[k] - own_m[k] + u * (low_m[k + 1] - low_m[k])
                    over_m = high_m[k] - own_m[k] + u * (high_m[k + 1] - high_m[k])
                    slope = (below_m + v * (over_m - below_m) - lift_m) * scale
                    best[k] = slope if slope > best[k] else best[k]


@kernel
def _far(
    local_m: Floats,
    along_m: Array,
    lines_m: Floats,
    onward: NDArray,
    cos: float,
    sin: float,
    above_m: float,
    out: Floats,
) -> None:
    per_m, last, one = 1 / (along_m[1] - along_m[0]), len(along_m) - 1, np.uint64(1)
    for left in range(0, out.shape[1], _BLOCK):  # In strips, which keep their lines in the cache.
        for row in range(out.shape[0]):
            for col in range(left, min(left + _BLOCK, out.shape[1])):
                j, i = row + _NEAR_PX, col + _NEAR_PX
                x_m, y_m, eye_m = local_m[0, j, i], local_m[1, j, i], local_m[2, j, i] + above_m
                at_m = x_m * cos + y_m * sin
                place = min(max((at_m - along_m[0]) * per_m, 0.0), last - _NEAR_PX - 1.0)
                side = (y_m * cos - x_m * sin) * per_m + len(lines_m) // 2
                line = np.uint64(min(max(int(side), 0), len(lines_m) - 2))
                share, first, best = side - line, np.uint64(int(place)), out[row, col]
                across_m = lines_m[line + one, first] - lines_m[line, first]
                # The eye, as it would stand on the nearer line, finds that hull's highest point.
                own = line + np.uint64(share > 0.5)
                moved_m = eye_m + (own - side) * across_m
                k, steepest = first + np.uint64(_NEAR_PX), -1e18
                while True:
                    inverse, ground_m = 1 / (along_m[k] - at_m), lines_m[line, k]
                    ground_m += share * (lines_m[line + one, k] - ground_m)
                    best = max(best, (ground_m - eye_m) * inverse)
                    slope = (lines_m[own, k] - moved_m) * inverse
                    if slope <= steepest:
                        break
                    k, steepest = np.uint64(onward[own, k]), slope
                out[row, col] = best
