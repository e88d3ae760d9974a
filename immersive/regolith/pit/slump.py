"""Slopes in the height field: loose soil slides to its angle of repose, and firm soil stands."""

import math
from typing import Any

from immersive.regolith.compiled import helper, inlined, kernel
from immersive.regolith.pit.books import note_change
from immersive.regolith.pit.ground import TILE, WALL, Ground

_RATE = 0.25  # Of the excess, in one pass.
_LEAST_M = 1e-4
_MOST_TILES = 64  # In one pass.
_UNEVEN = 0.25  # The slope that holds varies from node to node, or heaps would have facets.


@kernel
def slump(heads: Any, floor: Any, ground: Ground, seconds: float) -> bool:
    """Make one pass over the ground that has no particles. Returns whether more may slide."""
    slid, spacing_m = False, heads[0].floor_spacing
    most_m = math.sqrt(heads[0].gravity * spacing_m) * seconds
    state, sliding, left = ground.state[0], ground.sliding, _MOST_TILES
    for _ in range(sliding.size):
        state.next_tile = (state.next_tile + 1) % sliding.size
        tile_row, tile = divmod(state.next_tile, len(sliding[0]))
        if sliding[tile_row, tile]:
            sliding[tile_row, tile], left = False, left - 1
            first, stop = max(tile * TILE, 1), min((tile + 1) * TILE, len(floor[0]) - 1)
            for row in range(max(tile_row * TILE, 1), min((tile_row + 1) * TILE, len(floor) - 1)):
                for column in range(first, stop):
                    if _is_still(floor, ground, row, column):
                        slid |= _slide(spacing_m, most_m, floor, ground, row, column)
            if not left:
                return True
    return slid


@inlined
def _is_still(floor: Any, ground: Ground, row: int, column: int) -> bool:
    return (
        floor[row, column] >= ground.level[row, column]
        and ground.wanted[row, column] == math.inf
        and ground.zone[row, column] != WALL
    )


@helper
def _slide(
    spacing_m: float, most_m: float, floor: Any, ground: Ground, row: int, column: int
) -> bool:
    """Pass soil to the neighbour that is furthest below the slope that holds."""
    state, level, here = ground.state[0], ground.level, (row, column)
    chance = ((row * 73856093 ^ column * 19349663) * 2654435761 >> 16 & 255) / 255
    holds_m = state.repose * spacing_m * (1 + _UNEVEN * (chance - 0.5))
    excess_m, to = _LEAST_M, here
    for r in range(row - 1, row + 2):
        for c in range(column - 1, column + 2):
            step_m = holds_m * (math.sqrt(2) if r != row and c != column else 1.0)
            step_m = max(step_m, ground.found[here] - ground.found[r, c])
            drop_m = level[here] - level[r, c] - step_m
            if drop_m > excess_m and _is_still(floor, ground, r, c):
                excess_m, to = drop_m, (r, c)
    free_m = max(level[here] - ground.firm[here], excess_m - state.stands_m)
    moved_m = min(2 * _RATE * excess_m, free_m, level[here] - ground.hard[here])
    if to == here or moved_m < _RATE * _LEAST_M:
        return False
    moved_m = min(moved_m, most_m)
    for node, change_m in (here, -moved_m), (to, moved_m):
        level[node] += change_m
        floor[node] = max(level[node], ground.hard[node])
    ground.firm[here] = min(ground.firm[here], level[here])
    note_change(ground, row - 1, row + 2, column - 1, column + 2)
    return True
