"""The ground and the rocks round a rover, as two grids of heights on a flat patch."""

import math
from concurrent.futures import Future
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from immersive.geometry.chart import Chart, Grid, Origin, chart_origin
from immersive.geometry.plot import SOIL_SPACING_M, Plot
from immersive.geometry.triples import moved, normalised
from immersive.geometry.vectors import Array, Vec3
from immersive.scene.world import World
from immersive.terrain.compiled import kernel
from immersive.terrain.rock_edits import RockEdits
from immersive.terrain.rock_rays import triangles_body_m
from immersive.terrain.turns import wait_for_turn

NO_ROCK_M = -1e9
_SPACING_M, _STRIDE, _HALF = 0.125, 64, 80
# Smaller rocks are pressed into the soil. The second is the largest that may reach in from afar.
_LEAST_ROCK_M, _NEAR_M, _LARGE_M, _FAR_M = 0.12, 15.0, 1.28, 40.0
# A pilot sees so many coarse cells each way, and shuns those steeper than this.
_COARSE, _WIDE, _STEEP = 8, 20, math.tan(math.radians(29.0))
_ROCK_LEVEL, _KEPT = 3, 6
_Key = tuple[Origin, int, int, int, RockEdits]


class Patch(NamedTuple):
    """`heights_m` (3, rows, columns) is the soil, the rocks and the higher, round the origin.

    `hazards_m` (n, 4) holds the x, y, radius and height of each rock, and of each steep place.
    """

    body_from_patch: Array
    spacing_m: float
    heights_m: Array
    hazards_m: Array


class Patches:
    """They lie on a lattice, so that what a rover meets does not depend on the way that it came."""

    def __init__(self, world: World) -> None:
        self._world, self._made = world, dict[_Key, Future[Patch]]()

    def under(self, point_m: Vec3, velocity_m_s: Vec3, edits: RockEdits) -> Patch:
        """Also begin the patch that is coming."""
        keys = [self._key(at_m, edits) for at_m in (point_m, moved(point_m, velocity_m_s, 0.6))]
        for key in keys:
            known = key in self._made
            self._made[key] = (
                self._made.pop(key) if known else self._world.ahead.submit(self._make, key)
            )
        while len(self._made) > _KEPT:
            del self._made[next(iter(self._made))]
        return self._made[keys[0]].result()

    def _key(self, point_m: Vec3, edits: RockEdits) -> _Key:
        origin = chart_origin(up := normalised(point_m))
        x_m, y_m = _chart(origin, self._world.body.radius_m).place_m(up)
        column, row = (round(m / (_SPACING_M * _STRIDE)) * _STRIDE for m in (x_m, y_m))
        return origin, column, row, self._world.soil.dug_version, edits

    def _make(self, key: _Key) -> Patch:
        wait_for_turn()
        world, (origin, column, row, _, edits) = self._world, key
        chart = _chart(origin, world.body.radius_m)
        grid = Grid(chart, column - _HALF, row - _HALF, 2 * _HALF + 1, _SPACING_M)
        soil_m = world.surface.tile(grid).height_m.astype(float)
        if world.soil.is_dug:
            soil_m += world.soil.dug_m(grid.up_body().reshape(-1, 3), _SPACING_M).reshape(
                soil_m.shape
            )
        nodes = round(_SPACING_M / SOIL_SPACING_M)
        plot = Plot(
            origin, nodes * column, nodes * row, chart.radius_m, soil_m[_HALF, _HALF].item()
        )
        pose, spacing_m = plot.body_from_plot, nodes * plot.spacing_m
        rocks_m, boulders_m = np.full_like(soil_m, NO_ROCK_M), np.empty((0, 4))
        soil_m -= plot.height_m
        if world.surface.detail is not None:
            small = world.rocks.near(pose[:3, 2], _NEAR_M, _LEAST_ROCK_M, edits)
            large = world.rocks.near(pose[:3, 2], _FAR_M, _LARGE_M, edits)
            rocks = np.concatenate((small[small["diameter_m"] < _LARGE_M], large))
            centres_m = (rocks["centre_body_m"] - pose[:3, 3]) @ pose[:3, :2]
            tall_m = 0.5 * rocks["diameter_m"] * rocks["stretch"][:, 2] - rocks["ground_m"]
            boulders_m = np.column_stack((centres_m, rocks["diameter_m"] / 2, tall_m))
            within = np.abs(centres_m).max(axis=1) < _HALF * spacing_m + rocks["diameter_m"]
            corners_m = triangles_body_m(world.rocks, rocks[within], _ROCK_LEVEL) - pose[:3, 3]
            _raise_to(rocks_m, corners_m @ pose[:3, :3], spacing_m)
            rocks_m[rocks_m < soil_m] = NO_ROCK_M
        wide = Grid(
            chart,
            column // _COARSE - _WIDE,
            row // _COARSE - _WIDE,
            2 * _WIDE + 1,
            _COARSE * _SPACING_M,
        )
        slopes = np.hypot(*np.gradient(world.surface.tile(wide).height_m, _COARSE * spacing_m))
        places_m = (np.argwhere(slopes > _STEEP)[:, ::-1] - _WIDE) * _COARSE * spacing_m
        steep_m = np.column_stack((places_m, np.tile((0.0, math.inf), (len(places_m), 1))))
        heights_m = np.stack((soil_m, rocks_m, np.maximum(soil_m, rocks_m)))
        return Patch(pose, spacing_m, heights_m, np.concatenate((boulders_m, steep_m)))


_chart = lru_cache(8)(Chart)


@kernel
def _raise_to(heights_m: Array, triangles_m: Array, spacing_m: float) -> None:
    half, last = len(heights_m) // 2, len(heights_m) - 1
    for n in range(len(triangles_m)):
        a, b, c = triangles_m[n, 0], triangles_m[n, 1], triangles_m[n, 2]
        area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
        left, right = min(a[0], b[0], c[0]) / spacing_m, max(a[0], b[0], c[0]) / spacing_m
        low, high = min(a[1], b[1], c[1]) / spacing_m, max(a[1], b[1], c[1]) / spacing_m
        for j in range(max(math.ceil(low) + half, 0), min(math.floor(high) + half, last) + 1):
            for i in range(max(math.ceil(left) + half, 0), min(math.floor(right) + half, last) + 1):
                x_m, y_m = (i - half) * spacing_m - a[0], (j - half) * spacing_m - a[1]
                u = (x_m * (c[1] - a[1]) - y_m * (c[0] - a[0])) / area
                v = (y_m * (b[0] - a[0]) - x_m * (b[1] - a[1])) / area
                if u >= 0 and v >= 0 and u + v <= 1:
                    z_m = a[2] + u * (b[2] - a[2]) + v * (c[2] - a[2])
                    heights_m[j, i] = max(heights_m[j, i], z_m)
