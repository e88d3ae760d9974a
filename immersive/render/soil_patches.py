"""What the clipmap must redo when the soil changes. A worker finds and makes it. No GL here."""

import math
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.chart import Chart, Grid
from immersive.geometry.vectors import Array
from immersive.render.streaming import TILES, Shift, Streamer, Tile
from immersive.render.texels import BLOCK_TEXELS, Texels, add_soil, pack
from immersive.render.treads import Treads, treads_of
from immersive.terrain.compiled import kernel
from immersive.terrain.soil import COARSEST_M, Dug, Marked
from immersive.terrain.surface import Surface
from immersive.terrain.turns import wait_for_turn

MOST_TRACED = 1024
# A change is blurred over two texels, on a lattice that may be turned. Normals read one more.
_MARGIN_TEXELS = 4.0
_KEPT_TILES = 96
_SIDE = BLOCK_TEXELS + 2

Places = NDArray[np.int32]  # Rows of a column, a row, a level and 0.


class Patch(NamedTuple):
    """New `texels` for some `blocks`, and the skylines that they make stale.

    `traced` blocks have the change within their own march. The `shaded` tiles of each level lie
    anywhere behind it, as seen from the Sun.
    """

    blocks: Places
    texels: Texels
    traced: Places
    shaded: dict[int, list[Tile]]
    treads: Treads


class _Order(NamedTuple):
    """Level n lacks the changes from `firsts[n]` on."""

    chart: Chart
    windows: list[Tile | None]
    changes: list[Dug | Marked]
    firsts: list[int]
    sun_body: Array
    all_treads: bool


class SoilPatcher:
    """Follows the soil's version, a frame behind. `march_texels` is how far a texel looks."""

    def __init__(
        self,
        surface: Surface,
        streamer: Streamer,
        tile_texels: int,
        base_m: float,
        march_texels: int,
    ) -> None:
        self._surface, self._soil, self._streamer = surface, surface.soil, streamer
        self._tile_texels, self._base_m, self._march_texels = tile_texels, base_m, march_texels
        count = math.floor(math.log2(COARSEST_M / base_m)) + 1
        self._levels = range(min(count, len(streamer.windows)))
        self._version = self._soil.version
        self._behind: dict[int, int] = {}  # The versions of new tiles that missed a change.
        self._started_again = False  # The streamer has yet to see what it must make.
        self._treads_chart: Chart | None = None
        self._job: tuple[_Order, Future[Patch]] | None = None
        self._untouched = lru_cache(_KEPT_TILES)(self._make_untouched)
        self._worker = ThreadPoolExecutor(1, "soil")

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    @property
    def busy(self) -> bool:
        return self._job is not None or self._lags or self._started_again

    @property
    def _lags(self) -> bool:
        return bool(self._behind) or self._version != self._soil.version

    def wait(self) -> None:
        if self._job is not None:
            wait([self._job[1]])

    def advance(self, shifts: list[Shift], sun_body: Array) -> Patch | None:
        """Return a finished patch, and start the next. It must be uploaded after `shifts`."""
        for shift in shifts:
            if shift.soil_version < self._version and shift.level in self._levels:
                behind = self._behind.get(shift.level, self._version)
                self._behind[shift.level] = min(behind, shift.soil_version)
        patch, self._started_again = None, False
        if self._job is not None:
            order, job = self._job
            if not job.done():
                return None
            self._job, patch = None, self._still_held(order, job.result())
        chart = self._streamer.chart
        if chart is not None and (self._lags or chart is not self._treads_chart):
            self._start(chart, sun_body)
        return patch

    def warm_up(self) -> None:
        """Load the compiled code, so that the first footstep does not."""
        if self._surface.detail is None:
            return
        chart, windows = Chart((0.0, 0.0), self._soil.radius_m), np.zeros((1, 4), np.int64)
        _cover(np.zeros((1, 4)), windows, 1.0, 1, 1, 0.0, 0.0, 0.0)
        add_soil(self._soil, chart, 1.0, windows[:, :2].copy(), np.zeros((1, 2, 1, 1), np.int32))

    def _start(self, chart: Chart, sun_body: Array) -> None:
        versions = [self._behind.get(level, self._version) for level in self._levels]
        oldest = min(versions, default=self._version)
        changes, all_treads = self._soil.since(oldest), chart is not self._treads_chart
        self._version, self._behind, self._treads_chart = self._soil.version, {}, chart
        if changes is None:
            self._streamer.start_again(self._levels)
            changes, all_treads, self._started_again = [], True, True
        if changes or (all_treads and len(self._soil.marks)):
            windows, firsts = list(self._streamer.windows), [each - oldest for each in versions]
            order = _Order(chart, windows, changes, firsts, sun_body, all_treads)
            self._job = order, self._worker.submit(self._make, order)

    def _still_held(self, order: _Order, patch: Patch) -> Patch | None:
        """Leave out what the windows have moved off since the order."""
        if order.chart is not self._streamer.chart:
            return None
        if order.windows == self._streamer.windows:
            return patch
        windows, per_tile = _rows(self._streamer.windows), self._tile_texels // BLOCK_TEXELS

        def held(places: Places) -> NDArray[np.bool_]:
            x, y, exists, _ = windows[places[:, 2]].T
            within = (places[:, 0] // per_tile - x | places[:, 1] // per_tile - y) // TILES == 0
            return within & (exists > 0)

        kept, traced = held(patch.blocks), patch.traced[held(patch.traced)]
        return patch._replace(blocks=patch.blocks[kept], texels=patch.texels[kept], traced=traced)

    def _make(self, order: _Order) -> Patch:
        wait_for_turn()
        chart, size = order.chart, self._tile_texels
        outlines = [change.outlines(chart.radius_m) for change in order.changes]
        starts = np.cumsum([0, *map(len, outlines)])
        corners = np.concatenate([np.empty((0, 4, 3)), *outlines])
        corners_m = chart.bounded_xy_m(corners)
        boxes_m = np.hstack((corners_m.min(axis=1), corners_m.max(axis=1)))
        windows = _rows(order.windows[: len(self._levels)])
        windows[:, 3] = starts[np.minimum(np.array(order.firsts, np.int64), len(outlines))]
        away = _away_from(order.sun_body, chart, corners[-1, 0]) if len(corners) else (0.0, 0.0)
        blocks, traced, tiles = (
            _cover(boxes_m, windows, self._base_m, size, side, *away, float(length))
            for side, length in (
                (BLOCK_TEXELS, 0),
                (BLOCK_TEXELS, self._march_texels),
                (size, 2 * TILES * size),
            )
        )
        shaded: dict[int, list[Tile]] = {}
        for column, row, level, _ in tiles.tolist():
            shaded.setdefault(level, []).append((column, row))
        slots = [slot for each in order.changes if isinstance(each, Marked) for slot in each.slots]
        treads = treads_of(self._soil.marks, chart, None if order.all_treads else slots)
        return Patch(blocks, self._texels(chart, blocks), traced[:MOST_TRACED], shaded, treads)

    def _texels(self, chart: Chart, blocks: Places) -> Texels:
        texels, ends = np.empty((len(blocks), 2, _SIDE, _SIDE), np.int32), {}
        for index, (column, row, level, _) in enumerate(blocks.tolist()):
            tile_x, x = divmod(column * BLOCK_TEXELS, self._tile_texels)
            tile_y, y = divmod(row * BLOCK_TEXELS, self._tile_texels)
            planes = self._untouched(chart, level, tile_x, tile_y)
            texels[index], ends[level] = planes[:, y : y + _SIDE, x : x + _SIDE], index + 1
        corners, start = blocks[:, :2].astype(np.int64) * BLOCK_TEXELS - 1, 0
        for level, end in ends.items():
            spacing_m = self._base_m * 2**level
            add_soil(self._soil, chart, spacing_m, corners[start:end], texels[start:end])
            start = end
        return texels

    def _make_untouched(self, chart: Chart, level: int, column: int, row: int) -> Texels:
        size = self._tile_texels
        grid = Grid(chart, column * size - 1, row * size - 1, size + 2, self._base_m * 2**level)
        planes = np.empty((2, size + 2, size + 2), np.int32)
        wait_for_turn()
        pack(self._surface.tile(grid), planes)
        return planes


def _rows(windows: list[Tile | None]) -> NDArray[np.int64]:
    """Return each window's lowest tile, whether it exists, and 0."""
    rows = [(*window, 1, 0) if window else (0, 0, 0, 0) for window in windows]
    return np.array(rows, np.int64).reshape(-1, 4)


def _away_from(sun_body: Array, chart: Chart, up_body: Array) -> tuple[float, float]:
    """Return the way that shadows fall on the chart."""
    ahead = up_body - 1e-6 * (sun_body - (sun_body @ up_body) * up_body)
    (x0, y0), (x1, y1) = chart.place_m(up_body), chart.place_m(ahead)
    length_m = max(math.hypot(x1 - x0, y1 - y0), 1e-9)
    return (x1 - x0) / length_m, (y1 - y0) / length_m


@kernel
def _cover(
    boxes_m: Array,
    windows: NDArray[np.int64],
    base_m: float,
    tile_texels: int,
    side: int,
    away_x: float,
    away_y: float,
    length_texels: float,
) -> Places:
    """Return the squares, coarse to fine, that boxes touch as they slide along a unit vector.

    Boxes are (left, bottom, right, top). A window's last number is the first box that it minds.
    """
    count = TILES * tile_texels // side
    places, found = np.zeros((len(windows) * count * count, 4), np.int32), 0
    slide_x, slide_y = away_x * length_texels / side, away_y * length_texels / side
    for level in range(len(windows) - 1, -1, -1):
        taken = np.zeros((count, count), np.int32)
        per_m, margin = 1.0 / (base_m * (1 << level) * side), _MARGIN_TEXELS / side
        x0, y0 = windows[level, 0] * count // TILES, windows[level, 1] * count // TILES
        for box in range(windows[level, 3], len(boxes_m) * windows[level, 2]):
            # The box's middle, and how far from that a square's middle may lie.
            x = (boxes_m[box, 0] + boxes_m[box, 2]) / 2 * per_m - x0 - 0.5
            y = (boxes_m[box, 1] + boxes_m[box, 3]) / 2 * per_m - y0 - 0.5
            a = (boxes_m[box, 2] - boxes_m[box, 0]) / 2 * per_m + margin + 0.5
            b = (boxes_m[box, 3] - boxes_m[box, 1]) / 2 * per_m + margin + 0.5
            left, right = math.ceil(x - a + min(slide_x, 0.0)), int(x + a + max(slide_x, 0.0) + 1)
            low, high = math.ceil(y - b + min(slide_y, 0.0)), int(y + b + max(slide_y, 0.0) + 1)
            reach = a * abs(away_y) + b * abs(away_x)
            for j in range(max(low, 0), min(high, count)):
                for i in range(max(left, 0), min(right, count)):
                    if not taken[j, i] and abs((i - x) * away_y - (j - y) * away_x) <= reach:
                        taken[j, i] = 1
                        places[found, 0], places[found, 1], places[found, 2] = x0 + i, y0 + j, level
                        found += 1
    return places[:found]
