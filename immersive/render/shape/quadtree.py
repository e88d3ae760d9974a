"""Which blocks of a cube map are held, and which of their patches are drawn. No GL here."""

import math
from concurrent.futures import Future, wait

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.render.shape.blocks import (
    REACH_RADII,
    Block,
    Key,
    least_level,
    make_block,
    root_texel_m,
)
from immersive.terrain.compiled import kernel
from immersive.terrain.small_body.surface import ShapeSurface
from immersive.terrain.turns import wait_for_turn, worker_pool

Indices = NDArray[np.int64]

_FINEST_TEXEL_M = 2.0**-7  # With 128 texels a block.
# Bare ground is flat between the figure's vertices, so a few texels to a cell show all there is.
_BARE_TEXELS_PER_CELL = 8
_AHEAD = 1.2  # Live, a block is made so much farther out than it is drawn.
_MOST_JOBS = 32
_NONE, _COMING = -1, -2


class Quadtree:
    """A patch is named by four times its block's slot, plus its place there.

    The six faces hold the first slots.
    """

    def __init__(self, surface: ShapeSurface, texels: int, slots: int) -> None:
        self._surface, self._texels = surface, texels
        self.blocks: list[Block | None] = [None] * slots
        self.boxes_m = np.zeros((4 * slots, 7))
        self.drawn: Indices = np.empty(0, np.int64)
        self._missing, self.late = self.drawn, False
        self._children = np.full(4 * slots, _NONE)
        self._parents = np.full(slots, _NONE)
        self._levels, self._used = np.zeros(slots, np.int64), np.zeros(slots, np.int64)
        self._free, self._turn = list(range(slots))[:5:-1], 0
        finest = root_texel_m(surface, texels) / (_FINEST_TEXEL_M * 128 / texels)
        if surface.detail is None:
            finest = min(finest, _BARE_TEXELS_PER_CELL * surface.figure.cells / texels)
        least = least_level(surface)
        self._levels_drawn = least, max(math.floor(math.log2(finest)), least)
        self._pool = worker_pool("shape")
        self._jobs: dict[int, Future[Block]] = {}
        for face in range(6):
            self._start(face, Key(face, 0, 0, 0), None, 0)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def wait(self) -> None:
        wait(self._jobs.values())

    def take_in(self, budget: int) -> list[int]:
        """Return the slots that have just been filled."""
        filled = [slot for slot, job in self._jobs.items() if job.done()][:budget]
        for slot in filled:
            self.blocks[slot] = block = self._jobs.pop(slot).result()
            self.boxes_m[4 * slot : 4 * slot + 4] = block.boxes_m
            if slot >= 6:
                self._children[self._parents[slot]] = slot
        return filled

    def choose(self, focus_m: Array, least_m: float, hurry: bool) -> None:
        """Choose `drawn`. Ground within `least_m` of the focus is all equally sharp."""
        self._turn += 1
        tree = self.boxes_m, self._children, self._levels, self._used
        ahead = 1.0 if hurry else _AHEAD
        self.drawn, self._missing, self.late = _choose(
            *tree, self._turn, *self._levels_drawn, focus_m, least_m, ahead
        )

    def start_missing(self, hurry: bool) -> None:
        missing, self._missing = self._missing, self._missing[:0]
        for patch in missing[: None if hurry else max(_MOST_JOBS - len(self._jobs), 0)].tolist():
            if not (self._free or self._make_room()):
                break
            slot, parent = self._free.pop(), self.blocks[patch // 4]
            assert parent is not None
            self._children[patch], self._parents[slot] = _COMING, patch
            self._start(slot, parent.key.child(patch % 4), parent, patch)

    def _start(self, slot: int, key: Key, parent: Block | None, link: int) -> None:
        def make() -> Block:
            wait_for_turn()
            return make_block(self._surface, self._texels, key, parent, link)

        self._levels[slot], self._used[slot] = key.level, self._turn
        self._jobs[slot] = self._pool.submit(make)

    def _make_room(self) -> bool:
        """Let go of the childless blocks that have gone unused for longest."""
        childless = (self._children.reshape(-1, 4) == _NONE).all(axis=1)
        idle = np.flatnonzero(childless & (self._used < self._turn) & (self._parents >= 0))
        for slot in idle[np.argsort(self._used[idle])][:_MOST_JOBS].tolist():
            if slot not in self._jobs:
                self._children[self._parents[slot]] = self._parents[slot] = _NONE
                self.blocks[slot] = None
                self._free.append(slot)
        return bool(self._free)


@kernel
def _choose(
    boxes_m: Array,
    children: Indices,
    levels: Indices,
    used: Indices,
    turn: int,
    coarsest: int,
    finest: int,
    focus_m: Array,
    least_m: float,
    ahead: float,
) -> tuple[Indices, Indices, bool]:
    """Return the patches to draw, those that want children, coarse first, and if any is late."""
    drawn, missing = np.empty_like(children), np.empty_like(children)
    queue, shown = np.arange(len(levels)), np.ones(len(levels), np.bool_)
    drawn_count = missing_count = at = 0
    end, late = 6, False
    while at < end:
        slot, used[queue[at]] = queue[at], turn
        for patch in range(4 * slot, 4 * slot + 4):
            x, y, z = (
                boxes_m[patch, 0] - focus_m[0],
                boxes_m[patch, 1] - focus_m[1],
                boxes_m[patch, 2] - focus_m[2],
            )
            gap_m = max(math.sqrt(x * x + y * y + z * z) - boxes_m[patch, 6], least_m)
            reach_m = REACH_RADII * boxes_m[patch, 6] * (levels[slot] < finest)
            reach_m = math.inf if levels[slot] < coarsest else reach_m
            split = shown[at] and gap_m < reach_m
            if gap_m < ahead * reach_m and children[patch] >= 0:
                queue[end], shown[end], end = children[patch], split, end + 1
            elif gap_m < ahead * reach_m and children[patch] == _NONE:
                missing[missing_count], missing_count = patch, missing_count + 1
            if shown[at] and not (split and children[patch] >= 0):
                drawn[drawn_count], drawn_count = patch, drawn_count + 1
                late |= split
        at += 1
    return drawn[:drawn_count], missing[:missing_count], late
