"""The sample bin: walls of hard ground round a level bottom."""

import math

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.regolith.checks import within
from immersive.regolith.layout import Arrays
from immersive.regolith.pit.ground import BIN, WALL, Ground

_HIDDEN_M = 0.001  # The ground inside lies so far under the bottom that is drawn.


class Bin:
    """The ground inside is raised to its bottom, by `plinth_m` in sum. That is not soil."""

    def __init__(self, arrays: Arrays, ground: Ground, centre_m: Array, size_m: Array) -> None:
        head, self._floor, self._ground = arrays.head[0], arrays.floor, ground
        spacing_m = float(head["floor_spacing"])
        for side_m in size_m[:2]:
            within(side_m, round(6 * spacing_m, 3), 10, "A side of the bin", "m")
        within(size_m[2], 0.001, 10, "The bin's height", "m")
        # Each wall is the two lines of nodes that it stands between.
        corners_m = centre_m[:2] + np.outer((-0.5, 0.5), size_m[:2]) - head["floor_corner"]
        low, high = np.floor(corners_m / spacing_m).astype(int)
        if low.min() < 1 or (high + 2 > ground.level.shape[::-1]).any():
            raise ImmersiveError("The bin reaches beyond the ground. Put it nearer to the middle.")
        self._whole = whole = np.s_[low[1] : high[1] + 2, low[0] : high[0] + 2]
        self._inside = inside = np.s_[low[1] + 2 : high[1], low[0] + 2 : high[0]]
        self._before = [(to, to[whole].copy()) for to in (ground.hard, ground.zone, ground.firm)]
        rim_m = ground.state[0]["rim_m"] = centre_m[2] + size_m[2]
        bottom_m = np.maximum(self._floor[inside], centre_m[2] - _HIDDEN_M)
        self._raised_m = bottom_m - ground.level[inside]
        ground.hard[whole], ground.zone[whole] = np.maximum(self._floor[whole], rim_m), WALL
        ground.hard[inside], ground.zone[inside], ground.level[inside] = bottom_m, BIN, bottom_m
        ground.firm[whole] = -math.inf
        self.plinth_m, self._empty_m = float(self._raised_m.sum()), float(bottom_m.sum())
        self._show()

    @property
    def fill_m(self) -> float:
        """The sum of the soil's depth at its nodes."""
        return max(float(self._ground.level[self._inside].sum()) - self._empty_m, 0.0)

    def remove(self) -> None:
        self._ground.level[self._inside] -= self._raised_m
        self._ground.state[0]["rim_m"] = -math.inf
        for to, values in self._before:
            to[self._whole] = values
        self._show()

    def _show(self) -> None:
        ground, whole, (rows, columns) = self._ground, self._whole, self._whole
        self._floor[whole] = np.maximum(ground.level[whole], ground.hard[whole])
        changed = ground.state[0]["changed"]
        changed[::2] = np.minimum(changed[::2], (rows.start, columns.start))
        changed[1::2] = np.maximum(changed[1::2], (rows.stop, columns.stop))
        ground.sliding[:] = True
