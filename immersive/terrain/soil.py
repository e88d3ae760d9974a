"""The lasting soil: all that digging, boots and wheels have done to the ground."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.geometry.chart import LATTICE_DEG, Chart, Grid, Origin
from immersive.geometry.plot import PLOT_NODES, SOIL_SPACING_M, Plot
from immersive.geometry.vectors import Array
from immersive.terrain import soil_tiles
from immersive.terrain.soil_marks import HEIGHT, MARK, NONE, REACH_M, Marks, Sampler, press
from immersive.terrain.soil_tiles import CHANGE, MIPS, STEP_M, TILE_NODES, Nodes

MOST_TILES, MOST_MARKS = 8192, 32768
PEBBLE_M = 0.05  # Smaller rocks go with the soil when that is dug or trodden.
# Samples farther apart than this see no soil.
COARSEST_M = SOIL_SPACING_M * 2 ** (MIPS - 1)
_PLOT_TILES = 480  # The most that one plot can add, with its pyramid.
# The log holds so many marks, and counts each change as 32 more.
_LOG_ROWS, _CHANGE_ROWS = 4 * MOST_MARKS, 32
_MARK_BYTES = np.dtype(f"V{MARK.itemsize}")
_LONGITUDES = round(360 / LATTICE_DEG)
CHARTS = _LONGITUDES * (_LONGITUDES // 2 + 1)


class Dug(NamedTuple):
    """A rectangle of nodes, on a chart that is named by its number."""

    chart: int
    column: int
    row: int
    width: int
    height: int

    def outlines(self, radius_m: float) -> Array:
        """Return the corners (1, 4, 3) of the ground that it bears on, as unit vectors."""
        columns = np.array((-1, -1, self.width, self.width)) + self.column
        rows = np.array((-1, self.height, -1, self.height)) + self.row
        chart = numbered_chart(self.chart, radius_m)
        return chart.up_body(columns * SOIL_SPACING_M, rows * SOIL_SPACING_M)[None]


class Marked(NamedTuple):
    """Slots of the marks that were written, and what lay in them before and lies there now."""

    slots: list[int]
    marks: Marks

    def outlines(self, radius_m: float) -> Array:
        """Do as `Dug.outlines`, for each mark."""
        marks = self.marks[self.marks["kind"] != NONE]
        up, forward = marks["up"], marks["forward"]
        bulge_m = abs(marks["bends"]) * marks["length_m"] * (marks["length_m"] + marks["width_m"])
        along, aside = (
            (marks[size] / 2 + REACH_M + bulge_m / 4)[:, None] / radius_m * way
            for size, way in (("length_m", forward), ("width_m", np.cross(up, forward)))
        )
        return up[:, None] + np.stack(
            (along + aside, along - aside, aside - along, -along - aside), 1
        )


class LastingSoil:
    """Sparse, body-fixed changes to the ground. Each change raises `version`.

    One thread changes it, and any may read it. `untouched` gives the heights that it adds to.
    """

    def __init__(self, radius_m: float, untouched: Callable[[Grid], Array]) -> None:
        self.radius_m, self._untouched = radius_m, untouched
        self.version = self.dug_version = 0
        self._lock = threading.Lock()
        self._plots: dict[Plot, Array] = {}
        self._forget()

    def _forget(self) -> None:
        self._log: deque[Dug | Marked] = deque()
        self._log_rows = 0
        self._tiles = soil_tiles.no_tiles(1)
        self._charts: tuple[int, ...] = ()
        self._marks = self.marks = np.zeros(0, MARK)
        self._slots: dict[bytes, int] = {}
        self._places: dict[int, bytes] = {}
        self._next_slot = self._serial = 0

    @property
    def empty(self) -> bool:
        return not (self._charts or len(self.marks))

    @property
    def is_dug(self) -> bool:
        return bool(self._charts)

    def clear(self) -> None:
        with self._lock:
            self._forget()
            self._plots.clear()
            self.version = self.dug_version = self.version + 1

    def since(self, version: int) -> list[Dug | Marked] | None:
        """Return the changes after a version, or None if they are no longer known."""
        count = self.version - version
        if not 0 <= count <= len(self._log):
            return None
        return [self._log[-n] for n in range(count, 0, -1)]

    def sampler(self, spacing_m: float) -> Sampler:
        """Return the soil as it now is, for compiled code that looks at it this finely."""
        mip = round(math.log2(max(spacing_m / SOIL_SPACING_M, 1.0)))
        across = 2 * self.radius_m / (SOIL_SPACING_M * 2**mip)
        layers = self._tiles, *_layers(self._charts, mip), across
        return layers, self.marks, float(self.radius_m), float(spacing_m)

    def added_m(self, up_body: Array, untouched_m: Array, spacing_m: float) -> Array:
        """Return what is added to the height at vectors (..., 3), without what is finer."""
        if spacing_m > COARSEST_M:
            return np.zeros(np.shape(up_body)[:-1])
        ups = np.asarray(up_body, np.float64).reshape(-1, 3)
        ups = np.ascontiguousarray(ups / np.sqrt(np.einsum("ij,ij->i", ups, ups))[:, None])
        soil = press(self.sampler(spacing_m), ups, np.array(untouched_m, np.float64).ravel())
        return soil[:, HEIGHT].reshape(np.shape(up_body)[:-1])

    def dug_m(self, ups: Array, spacing_m: float) -> Array:
        """Return what digging alone has added at unit vectors (n, 3)."""
        return soil_tiles.dug_at(self.sampler(spacing_m)[0], np.ascontiguousarray(ups))[:, CHANGE]

    def ground_of(self, plot: Plot) -> Array:
        """Return the plot's heights in its own frame, with all earlier digging and marks."""
        self._check_room()
        grid, chart = plot.grid, chart_number(plot.chart)
        steps_m = (np.arange(PLOT_NODES) - PLOT_NODES // 2) * plot.spacing_m
        sag_m = (steps_m**2 + steps_m[:, None] ** 2) / (2 * (plot.radius_m + plot.height_m))
        untouched_m = self._untouched(grid)
        ground_m = untouched_m - plot.height_m - sag_m
        planes_m = np.stack((ground_m, ground_m))
        if not self.empty:
            ups, shape = grid.up_body().reshape(-1, 3), ground_m.shape
            own = self.nodes(Dug(chart, grid.x0, grid.y0, PLOT_NODES, PLOT_NODES))[..., CHANGE]
            planes_m[0] += self.dug_m(ups, 0.0).reshape(shape) - own * STEP_M
            planes_m[1] += self.added_m(ups, untouched_m, SOIL_SPACING_M).reshape(shape)
        with self._lock:
            self._plots = dict([*self._plots.items()][-1:]) | {plot: planes_m}
        return planes_m[1].copy()

    def disturbed_of(self, plot: Plot) -> Array:
        """Return the depth of soil that has been heaped on each of the plot's nodes."""
        added_m = self.dug_m(plot.grid.up_body().reshape(-1, 3), 0.0)
        return np.maximum(added_m, 0.0).reshape(PLOT_NODES, PLOT_NODES)

    def reshape(self, plot: Plot, row: int, column: int, heights_m: Array) -> None:
        """Say that a rectangle of the plot, from this node on, now has these heights.

        Nodes that are as `ground_of` or the last call had them keep their marks.
        """
        heights_m = np.array(heights_m, np.float64, order="C")
        height, width = heights_m.shape
        if not (0 <= row <= PLOT_NODES - height and 0 <= column <= PLOT_NODES - width):
            raise ImmersiveError(f"These heights do not lie on the plot's {PLOT_NODES}² nodes.")
        if plot not in self._plots:
            self.ground_of(plot)
        row, column, half = int(row), int(column), PLOT_NODES // 2
        x, y = plot.column - half + column, plot.row - half + row
        where = Dug(chart_number(plot.chart), x, y, width, height)
        window = self.nodes(where)
        low, left, high, right = soil_tiles.cut(
            window, heights_m, self._plots[plot], row, column, self._serial
        )
        if high:
            where = Dug(where.chart, x + left, y + low, right - left, high - low)
            self.put_nodes(where, window[low:high, left:right].copy())

    def nodes(self, where: Dug) -> Nodes:
        window = np.zeros((where.height, where.width, 3), np.int32)
        soil_tiles.exchange(self._tiles, where.chart * MIPS, where.column, where.row, window, False)
        return window

    def put_nodes(self, where: Dug, window: Nodes, stamp: int = 0) -> None:
        """Marks that are laid later will outrank `stamp`."""
        self._serial = max(self._serial, stamp)
        if not self._charts:
            self._tiles = soil_tiles.no_tiles(MOST_TILES)
        soil_tiles.put(self._tiles, where.chart, where.column, where.row, window, True)
        if where.chart not in self._charts:
            self._charts = tuple(sorted((*self._charts, where.chart)))
        self._note(where)
        self.dug_version = self.version

    def dug_tiles(self) -> list[Dug]:
        return [Dug(*tile, TILE_NODES, TILE_NODES) for tile in soil_tiles.finest_tiles(self._tiles)]

    @property
    def full(self) -> bool:
        """Whether changes to the nodes may have been lost."""
        return bool(self._tiles[0][-1] >= MOST_TILES)

    def _check_room(self) -> None:
        if self._tiles[0][-1] > MOST_TILES - _PLOT_TILES:
            raise ImmersiveError(
                "This scene holds as much dug ground as it can, about 350 m². To dig on, start "
                "again without its soil file."
            )

    def add_marks(self, marks: Marks) -> None:
        """Lay marks on top of all others. Past MOST_MARKS, the oldest go.

        A mark takes the slot of one that lies just where it does, as on a vehicle's next lap.
        """
        marks, slots = marks[-MOST_MARKS:], []
        marks["serial"] = np.arange(self._serial, self._serial + len(marks))
        for key in map(np.ndarray.tobytes, marks["up"]):
            slot = self._slots.get(key)
            if slot is None:
                slot, self._next_slot = self._next_slot, (self._next_slot + 1) % MOST_MARKS
                self._know(slot, key)
            slots.append(slot)
        self._write(slots, marks)

    def put_marks(self, first_slot: int, marks: Marks) -> None:
        """Take marks as another soil holds them."""
        slots = list(range(first_slot, first_slot + len(marks)))
        for slot, up in zip(slots, marks["up"], strict=True):
            self._know(slot, up.tobytes())
        self._write(slots, marks)
        count = len(self.marks)
        self._next_slot = count if count < MOST_MARKS else int(self.marks["serial"].argmin())

    @contextmanager
    def marked_for_now(self, marks: Marks) -> Iterator[None]:
        """Lay one mark or more, and take them up again."""
        before = self.marks.copy()
        kept = self._next_slot, dict(self._slots), dict(self._places)
        self.add_marks(marks)
        laid = self._log[-1]
        assert isinstance(laid, Marked)
        try:
            yield
        finally:
            table = np.zeros(len(self.marks), MARK)
            table[: len(before)] = before
            self._write(laid.slots, table[laid.slots])
            self.marks = self._marks[: len(before)]
            self._next_slot, self._slots, self._places = kept

    def _know(self, slot: int, key: bytes) -> None:
        self._slots.pop(self._places.get(slot, b""), None)
        self._slots[key], self._places[slot] = slot, key

    def _write(self, slots: list[int], marks: Marks) -> None:
        if not slots:
            return
        if not len(self._marks):
            self._marks = np.zeros(MOST_MARKS, MARK)
        # As bytes: numpy would copy records field by field.
        rows, new = self._marks.view(_MARK_BYTES), marks.view(_MARK_BYTES)
        both = np.concatenate((rows[slots], new)).view(MARK)
        rows[slots] = new
        self.marks = self._marks[: max(len(self.marks), max(slots) + 1)]
        self._serial = max(self._serial, max(marks["serial"].tolist()) + 1)
        self._note(Marked(slots, both))

    def _note(self, change: Dug | Marked) -> None:
        self._log.append(change)
        self._log_rows += _rows(change)
        while self._log_rows > _LOG_ROWS:
            self._log_rows -= _rows(self._log.popleft())
        self.version += 1

    def warm_up(self) -> None:
        """Load the compiled code that digging needs. Any thread may do this."""
        trial = LastingSoil(self.radius_m, lambda grid: np.zeros((grid.count, grid.count)))
        where, up = Dug(0, 0, 0, 1, 1), np.array([(0.0, 0.0, -1.0)])
        window = trial.nodes(where)
        soil_tiles.cut(window, np.ones((1, 1)), np.zeros((2, 1, 1)), 0, 0, 0)
        trial.put_nodes(where, window)
        trial.added_m(up, trial.dug_m(up, 0.0), 0.0)


def _rows(change: Dug | Marked) -> int:
    return _CHANGE_ROWS + (len(change.marks) if isinstance(change, Marked) else 0)


def chart_number(origin: Origin) -> int:
    return round((origin[0] + 90.0) / LATTICE_DEG) * _LONGITUDES + round(origin[1] / LATTICE_DEG)


@lru_cache(CHARTS)
def numbered_chart(number: int, radius_m: float) -> Chart:
    row, column = divmod(number, _LONGITUDES)
    return Chart((row * LATTICE_DEG - 90.0, column * LATTICE_DEG), radius_m)


@lru_cache(64)
def _layers(charts: tuple[int, ...], mip: int) -> tuple[NDArray[np.int64], Array]:
    charts = charts if mip < MIPS else ()
    axes = [numbered_chart(chart, 1.0).body_from_chart.T.tolist() for chart in charts]
    return np.array(charts, np.int64) * MIPS + mip, np.array(axes, np.float64).reshape(-1, 3, 3)
