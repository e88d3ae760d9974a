"""Which tiles each clipmap level holds, and the workers that make them. No GL here."""

import math
from collections.abc import Container
from concurrent.futures import Future, wait
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.chart import Chart, Grid
from immersive.geometry.vectors import Array
from immersive.render.texels import add_soil, pack
from immersive.terrain.soil import COARSEST_M
from immersive.terrain.surface import Surface
from immersive.terrain.turns import wait_for_turn, worker_pool

TILES = 8  # A level's window, each way.
MAX_TINT = 8.0
_TILES_PER_JOB = 3

Tile = tuple[int, int]


def tiles_of(window: Tile) -> list[Tile]:
    """Return the tiles of a window, which is named by its lowest tile."""
    return [(window[0] + i, window[1] + j) for j in range(TILES) for i in range(TILES)]


def nests(window: Tile, parent: Tile) -> bool:
    """Whether a window lies inside that of the next coarser level."""
    return all(0 <= w - 2 * p <= TILES for w, p in zip(window, parent, strict=True))


@dataclass(frozen=True, eq=False)
class Shift:
    """The work that moves one level to `window`.

    Each of `texels` is a tile with a border of one texel. Its planes are the two of `pack` and,
    if the ground is draped, the roots of its tint in ten bits each. They hold at least the soil's
    changes up to `soil_version`.
    """

    level: int
    window: Tile
    tiles: list[Tile]
    texels: NDArray[np.int32]
    jobs: list[Future[None]]
    soil_version: int

    @property
    def ready(self) -> bool:
        return all(job.done() for job in reversed(self.jobs))

    def result(self) -> NDArray[np.int32]:
        """Return the texels, or raise what a worker raised."""
        for job in self.jobs:
            job.result()
        return self.texels

    def cancel(self) -> None:
        for job in self.jobs:
            job.cancel()


class Streamer:
    """Keeps a window of tiles round a focus, for levels whose spacing doubles from `base_m`.

    `windows[level]` is what the GPU holds. A window exists only inside its parent's, up to `root`.
    """

    def __init__(self, surface: Surface, tile_texels: int, base_m: float, root: int, count: int):
        self.windows: list[Tile | None] = [None] * count
        self.chart: Chart | None = None
        self._surface, self._tile_texels, self._base_m = surface, tile_texels, base_m
        self._root = root
        self._shifts: dict[int, Shift] = {}
        self._missing: list[tuple[int, Tile]] = []
        self._next: tuple[Chart, list[Shift]] | None = None
        self._last: tuple[int, int, range] | None = None
        self._pool = worker_pool("terrain")

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    @property
    def busy(self) -> bool:
        return bool(self._shifts or self._missing) or self._next is not None

    @property
    def finished(self) -> list[Shift]:
        """What `advance` has yet to return, coarse first."""
        return [shift for _, shift in sorted(self._shifts.items(), reverse=True) if shift.ready]

    def start(self) -> None:
        """Set the workers on what `advance` found missing. A live frame does so last."""
        missing, self._missing = self._missing, []
        for level, wanted in missing:
            assert self.chart is not None
            self._shifts[level] = self._start(self.chart, level, self.windows[level], wanted)

    def wait(self) -> None:
        self.start()
        shifts = [*self._shifts.values(), *(self._next[1] if self._next else ())]
        wait([job for shift in shifts for job in shift.jobs])

    def advance(
        self,
        chart: Chart,
        focus_body: Array,
        levels: range,
        budget: int,
        among: Container[Shift] | None = None,
    ) -> list[Shift]:
        """Return finished shifts of about `budget` tiles, coarse first, and find what is missing.

        The caller must upload them before it draws: `windows` already counts them in.
        """
        self.start()
        if chart is self.chart or chart == self.chart:
            self._drop_next()
        elif self.chart is None or self.chart.body_from_chart[:, 2] @ focus_body < 0.5:
            self._adopt(chart, [])
        elif shifts := self._change_chart(chart, focus_body, levels):
            return shifts
        assert self.chart is not None
        x, y = self._in_tiles(self.chart, focus_body)

        finished = []
        for level in reversed(range(self._restless(x, y, levels))):
            window, shift = self.windows[level], self._shifts.get(level)
            wanted = _window_round(x, y, level)
            if level not in levels or (window and not self._has_parent(level, window)):
                self._forget(level)
                window = shift = None
                if level not in levels:
                    continue
            if shift is not None and _apart(shift.window, wanted) > TILES // 2:
                self._shifts.pop(level).cancel()
            elif (
                shift is not None
                and budget > 0
                and (shift.ready if among is None else shift in among)
            ):
                if self._has_parent(level, shift.window):
                    window = self.windows[level] = shift.window
                    finished.append(self._shifts.pop(level))
                    budget -= len(shift.tiles)
                elif level + 1 not in self._shifts:
                    del self._shifts[level]
            if level not in self._shifts and window != wanted:
                self._missing.append((level, wanted))
        return finished

    def start_again(self, levels: range) -> None:
        """Have the finest levels made anew. Meanwhile, their parents show."""
        self._last = None
        for level in levels:
            self._forget(level)

    def _in_tiles(self, chart: Chart, focus_body: Array) -> tuple[float, float]:
        (x_m, y_m), tile_m = chart.place_m(focus_body), self._base_m * self._tile_texels
        return x_m / tile_m, y_m / tile_m

    def _restless(self, x_tiles: float, y_tiles: float, levels: range) -> int:
        """Return how many levels, from the finest, may have anything to do."""
        x, y = math.floor(2 * x_tiles), math.floor(2 * y_tiles)
        last, self._last = self._last, (x, y, levels)
        if last is None or last[2] != levels or (x ^ last[0]) < 0 or (y ^ last[1]) < 0:
            return len(self.windows)
        # Level n's window depends only on bit n and those above it.
        moved = ((x ^ last[0]) | (y ^ last[1])).bit_length()
        return min(max(moved, max(self._shifts, default=-1) + 1), len(self.windows))

    def _change_chart(self, chart: Chart, focus_body: Array, levels: range) -> list[Shift]:
        """Build a whole new chart while the old one is drawn, and switch when it is complete."""
        if self._next is None or self._next[0] != chart:
            self._drop_next()
            x, y = self._in_tiles(chart, focus_body)
            shifts = [self._start(chart, n, None, _window_round(x, y, n)) for n in reversed(levels)]
            self._next = chart, shifts
        shifts = self._next[1]
        if not all(shift.ready for shift in shifts):
            return []
        self._adopt(chart, shifts)
        return shifts

    def _adopt(self, chart: Chart, shifts: list[Shift]) -> None:
        self._drop_next()
        self.chart, self._last = chart, None
        for level in range(len(self.windows)):
            self._forget(level)
        for shift in shifts:
            self.windows[shift.level] = shift.window

    def _drop_next(self) -> None:
        if self._next is not None:
            for shift in self._next[1]:
                shift.cancel()
            self._next = None

    def _forget(self, level: int) -> None:
        self.windows[level] = None
        if level in self._shifts:
            self._shifts.pop(level).cancel()

    def _has_parent(self, level: int, window: Tile) -> bool:
        if level >= self._root:
            return True
        parent = self.windows[level + 1]
        return parent is not None and nests(window, parent)

    def _start(self, chart: Chart, level: int, old: Tile | None, new: Tile) -> Shift:
        held = set(tiles_of(old)) if old else set()
        missing = [tile for tile in tiles_of(new) if tile not in held]
        side = self._tile_texels + 2
        texels = np.empty((len(missing), 2 + self._surface.draped, side, side), np.int32)
        parts = [slice(i, i + _TILES_PER_JOB) for i in range(0, len(missing), _TILES_PER_JOB)]
        soil_version = self._surface.soil.version
        jobs = [self._pool.submit(self._make, chart, level, missing[p], texels[p]) for p in parts]
        return Shift(level, new, missing, texels, jobs, soil_version)

    def _make(self, chart: Chart, level: int, tiles: list[Tile], texels: NDArray[np.int32]) -> None:
        size, spacing_m = self._tile_texels, self._base_m * 2**level
        for planes, (column, row) in zip(texels, tiles, strict=True):
            grid = Grid(chart, column * size - 1, row * size - 1, size + 2, spacing_m)
            wait_for_turn()
            ground = self._surface.tile(grid)
            pack(ground, planes)
            if spacing_m <= COARSEST_M and not self._surface.soil.empty:
                corner = np.array([(grid.x0, grid.y0)])
                add_soil(self._surface.soil, chart, spacing_m, corner, planes[None])
            if len(planes) > 2:
                tint = np.ones(3) if ground.tint is None else ground.tint
                roots = np.rint(1023 * np.sqrt(np.clip(tint / MAX_TINT, 0, 1))).astype(np.int32)
                planes[2] = roots @ (1, 1 << 10, 1 << 20)


def _window_round(x_tiles: float, y_tiles: float, level: int) -> Tile:
    scale = 0.5**level
    return (
        math.floor(x_tiles * scale + 0.5) - TILES // 2,
        math.floor(y_tiles * scale + 0.5) - TILES // 2,
    )


def _apart(a: Tile, b: Tile) -> int:
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]))
