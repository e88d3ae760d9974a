"""The one definition of the ground, for the renderer, for boots and for `probe`."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from immersive.geometry.body import Body, body_from_local, lat_lon_deg
from immersive.geometry.chart import Chart, Grid, chart_origin
from immersive.geometry.triples import normalised
from immersive.geometry.vectors import Array, Vec3, length
from immersive.terrain.crater_profiles import REACH_RADII
from immersive.terrain.crater_rows import CRATER, Craters
from immersive.terrain.dem_pyramid import Progress
from immersive.terrain.detail import Detail
from immersive.terrain.drape import Drape, Tint
from immersive.terrain.ground_spec import GroundSpec, MapSpec
from immersive.terrain.patches import patch_tint
from immersive.terrain.stack import DemStack
from immersive.terrain.turns import wait_for_turn

_PATCH_CELLS = 12


class GroundTile(NamedTuple):
    height_m: Array
    brightness: Array | None
    """Added to an albedo factor of 1."""
    tint: Tint | None = None
    """A linear RGB factor on the material's reflectance, (rows, columns, 3), from draped maps."""


class Terrace(NamedTuple):
    """The ground round a place, as heights over a sphere whose top is level there."""

    centre_body_m: Array
    radius_m: float
    body_from_local: Array
    heights_m: Callable[[Array, float], Array]


class Surface:
    """Measured heights, with invented relief below their resolution unless `detail` is None.

    `soil` holds what digging, boots and wheels have changed since. Rocks and models are seated on
    the untouched ground, so that where they stand depends on the seed alone.

    `listed_craters` are carved with the detail. `maps` are measured, so they tint bare ground too;
    those of true albedo are divided by the material's `normal_albedo`, grey or RGB.
    """

    def __init__(
        self,
        stack: DemStack,
        detail: GroundSpec | None,
        seed: int,
        listed_craters: Craters | None = None,
        maps: Sequence[MapSpec] = (),
        normal_albedo: float | Sequence[float] = 0.12,
        progress: Progress | None = None,
    ) -> None:
        self.stack = stack
        self.centre_up_body: Array = stack.dems[0].centre_up_body
        self.name, self.resolution_m = stack.dems[0].name, stack.dems[0].resolution_m
        self._detail = None if detail is None else Detail(stack, detail, seed, listed_craters)
        self._open(stack.body, detail, seed, maps, normal_albedo, progress)

    def _open(
        self,
        body: Body,
        detail: GroundSpec | None,
        seed: int,
        maps: Sequence[MapSpec],
        normal_albedo: float | Sequence[float],
        progress: Progress | None,
    ) -> None:
        self.body, self.detail, self.seed = body, detail, seed
        self._drape = Drape(maps, self.body, normal_albedo, progress) if maps else None
        self._patches = None if detail is None else detail.patches
        self.draped = bool(maps or self._patches)
        # Imported here, or a change to it would have every kernel above this file compiled again.
        from immersive.terrain.soil import LastingSoil

        self.soil = LastingSoil(self.body.radius_m, lambda grid: self._shape(grid)[0])
        self._patch = lru_cache(maxsize=64)(self._make_patch)
        self._was_low = False
        self._under: tuple[object, float] = None, 0.0
        self._nearing: dict[float, tuple[Chart, int, int, float]] = {}
        self._ahead = ThreadPoolExecutor(1, "footing")

    def heights_m(self, up_body: Array, spacing_m: float = 0.0) -> Array:
        """Return heights above the datum for unit vectors (n, 3), without what is finer."""
        heights_m = self.untouched_m(up_body, spacing_m)
        if self.soil.empty:
            return heights_m
        return heights_m + self.soil.added_m(up_body, heights_m, spacing_m)

    def untouched_m(self, up_body: Array, spacing_m: float = 0.0) -> Array:
        """Do as `heights_m`, without the soil's changes."""
        return self._heights_m(up_body, spacing_m, compact=False)

    def heights_near_m(self, up_body: Array, spacing_m: float = 0.0) -> Array:
        """Do as `untouched_m`, faster, for a compact cluster of points."""
        return self._heights_m(up_body, spacing_m, compact=True)

    def height_m(self, up_body: Array) -> float:
        """Return the exact height of one place."""
        return float(self.heights_m(up_body[None])[0])

    def point_m(self, up_body: Array) -> Array:
        """Return the ground's point at a place."""
        return up_body * (self.body.radius_m + self.height_m(up_body))

    def up_at(self, point_body_m: Vec3) -> Vec3:
        """Return the vertical."""
        return normalised(point_body_m)

    def terrace(self, lat_deg: float, lon_deg: float) -> Terrace:
        axes = body_from_local(lat_deg, lon_deg)
        return Terrace(np.zeros(3), self.body.radius_m, axes, self.untouched_m)

    def clearances_m(self, points_body_m: Array, spacing_m: float = 0.0) -> Array:
        """Return how high points (n, 3) are above the ground."""
        radii_m = np.sqrt(np.einsum("ij,ij->i", points_body_m, points_body_m))
        ground_m = self.heights_m(points_body_m / radii_m[:, None], spacing_m)
        return radii_m - self.body.radius_m - ground_m

    def altitude_m(self, eye_body_m: Array) -> float:
        """Return about how high a point is above the ground, quickly enough for every frame."""
        radius_m = length(eye_body_m.tolist())
        height_m = radius_m - self.body.radius_m
        if height_m < -self.body.radius_m / 2:
            return height_m
        return height_m - self.ground_under_m(eye_body_m / radius_m, height_m)

    def craters(
        self,
        up_body: Array,
        within_m: float,
        min_diameter_m: float,
        reach_diameters: float = REACH_RADII / 2,
    ) -> Craters:
        """Return the craters centred within `within_m` + `reach_diameters` * D of a place.

        By default those are all whose ejecta reach the disc. Invented craters come first.
        """
        if self._detail is None:
            return np.empty(0, CRATER)
        return self._detail.craters(up_body, within_m, min_diameter_m, reach_diameters)

    def tile(self, grid: Grid) -> GroundTile:
        """Return the untouched ground. The renderer adds the soil to it, whenever that changes."""
        return GroundTile(*self._shape(grid), self.tint(grid, grid.spacing_m))

    def tint(
        self, where: Grid | Array, spacing_m: float = 0.0, patched: bool = True
    ) -> Tint | None:
        """Return the factor of any maps and patches, on a grid or at unit vectors (..., 3)."""
        tint = None if self._drape is None else self._drape.tint(where, spacing_m)
        if self._patches is None or not patched:
            return tint
        points_m = self.body.radius_m * (where.up_body() if isinstance(where, Grid) else where)
        invented = patch_tint(self._patches, self.seed, points_m, spacing_m)
        return invented if tint is None else tint * invented

    def close(self) -> None:
        """Close the maps' files. The stack is left to its owner."""
        self._ahead.shutdown(cancel_futures=True)
        if self._drape is not None:
            self._drape.close()

    def footing_m(self, up_body: Array, spacing_m: float = 0.25) -> float:
        """Return the height from a cached grid: quick enough for every frame.

        `spacing_m` is rounded up to a power of two. It follows digging, but not prints or tracks.
        """
        spacing_m = 2.0 ** math.ceil(math.log2(spacing_m))
        chart = _chart(chart_origin(up_body), self.body.radius_m)
        x, y = (part / spacing_m for part in chart.place_m(up_body))
        column, row = math.floor(x / _PATCH_CELLS), math.floor(y / _PATCH_CELLS)
        patch = self._patch(chart, column, row, spacing_m)
        i, u = divmod(x - column * _PATCH_CELLS, 1.0)
        j, v = divmod(y - row * _PATCH_CELLS, 1.0)
        # The patch that a walker is nearing is made in the background, not inside a frame.
        beside = (i >= _PATCH_CELLS - 3) - (i < 3), (j >= _PATCH_CELLS - 3) - (j < 3)
        nearing = chart, column + beside[0], row + beside[1], spacing_m
        if any(beside) and self._nearing.get(spacing_m) != nearing:
            self._nearing[spacing_m] = nearing
            self._ahead.submit(self._prepare, nearing)
        below, above, i = patch[int(j)], patch[int(j) + 1], int(i)
        height_m = (1 - v) * (below[i] + u * (below[i + 1] - below[i])) + v * (
            above[i] + u * (above[i + 1] - above[i])
        )
        if self.soil.is_dug:
            height_m += self.soil.dug_m(np.array((up_body,), np.float64), spacing_m).item()
        return height_m

    def ground_under_m(self, up_body: Array, eye_m: float) -> float:
        """Return the ground's height, only as finely as an eye at `eye_m` needs it."""
        # One frame asks several times.
        key = up_body.tolist(), eye_m, self.soil.version
        if (last := self._under)[0] != key:
            self._under = last = key, self._find_ground_m(up_body, eye_m)
        return last[1]

    def _find_ground_m(self, up_body: Array, eye_m: float) -> float:
        # An eye that was low probably still is, and then the coarser looks would change nothing.
        if self._was_low and eye_m - (ground_m := self.footing_m(up_body)) < 16.0:
            return ground_m
        spacing_m = 256.0
        while True:
            ground_m = self.footing_m(up_body, spacing_m)
            if spacing_m <= 0.25 or eye_m - ground_m > 4 * spacing_m:
                self._was_low = spacing_m <= 0.25
                return ground_m
            spacing_m /= 32

    def slope_deg(self, up_body: Array, baseline_m: float) -> float:
        """Return the steepest slope, by central differences `baseline_m` to each side."""
        east, north, _ = body_from_local(*lat_lon_deg(up_body)).T
        around = up_body + np.array((east, -east, north, -north)) * baseline_m / self.body.radius_m
        e, w, n, s = self.heights_m(around / np.linalg.norm(around, axis=1, keepdims=True))
        return math.degrees(math.atan(math.hypot(e - w, n - s) / (2 * baseline_m)))

    def _prepare(self, patch: tuple[Chart, int, int, float]) -> None:
        wait_for_turn()
        self._patch(*patch)

    def _make_patch(
        self, chart: Chart, column: int, row: int, spacing_m: float
    ) -> list[list[float]]:
        grid = Grid(chart, column * _PATCH_CELLS, row * _PATCH_CELLS, _PATCH_CELLS + 2, spacing_m)
        return self._shape(grid)[0].tolist()

    def _shape(self, grid: Grid) -> tuple[Array, Array | None]:
        if self._detail is None:
            return self.stack.sample_grid(grid).height_m, None
        return self._detail.ground(grid, grid.spacing_m)

    def _heights_m(self, up_body: Array, spacing_m: float, compact: bool) -> Array:
        if self._detail is None:
            return self.stack.sample(up_body, spacing_m).height_m
        # Craters are found in space, so a vector a millionth too long would miss the small ones.
        points = np.asarray(up_body, np.float64).reshape(-1, 3)
        points = points / np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
        return self._detail.ground(points, spacing_m, compact)[0].reshape(np.shape(up_body)[:-1])


@lru_cache(maxsize=8)
def _chart(origin: tuple[float, float], radius_m: float) -> Chart:
    return Chart(origin, radius_m)
