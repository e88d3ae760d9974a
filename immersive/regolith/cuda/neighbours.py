"""Kernels that find what each particle may touch.

Every step chains all particles into the cells of their anchors. Only one that has strayed from its
anchor looks for new partners, with a thread for each cell round it.
"""

import math
from typing import Any

import numpy as np
from numba import cuda

from immersive.geometry.vectors import Vec3
from immersive.regolith.algebra import dot, inverse, minus, read, read_turn, rotated, times, write
from immersive.regolith.cuda.compiled import device, kernel, quad
from immersive.regolith.cuda.layout import (
    BY_WALLS,
    CELLS_ACROSS,
    CROWDED,
    FRESH,
    LISTED,
    MET,
    NEAR,
    NEXT,
    SLOTS,
    STAMP,
    STEPS,
    STRAYED,
    STRAYS,
    TICKS_A_RADIUS,
    TOUCHED,
)
from immersive.regolith.layout import FLOOR, SKIN
from immersive.regolith.parts import grid_cell

_SKIN_TICKS = SKIN * TICKS_A_RADIUS
_STRAY_TICKS2: Any = np.float32((_SKIN_TICKS / 2) ** 2)


@device
def between(to: Any, start: Any) -> Any:
    """Return the short way from one place to another, in ticks. Either may be a whole position."""
    return (
        np.int32(np.int64(to[0]) - np.int64(start[0])),
        np.int32(np.int64(to[1]) - np.int64(start[1])),
        np.int32(np.int64(to[2]) - np.int64(start[2])),
    )


@device
def singles(a: Any) -> Any:
    return np.float32(a[0]), np.float32(a[1]), np.float32(a[2])


@device
def position_of(anchor: Any, place: Any) -> Any:
    x, y, z = between(place, anchor)
    return anchor[0] + x, anchor[1] + y, anchor[2] + z


@device
def _cell_near(anchor: Any, cells_a_tick: float, around: int) -> int:
    last = CELLS_ACROSS - 1
    x = int(math.floor(anchor[0] * cells_a_tick)) + around % 3 - 1  # noqa: RUF046  (A float here.)
    y = int(math.floor(anchor[1] * cells_a_tick)) + around // 3 % 3 - 1  # noqa: RUF046
    z = int(math.floor(anchor[2] * cells_a_tick)) + around // 9 - 1  # noqa: RUF046
    return ((z & last) * CELLS_ACROSS + (y & last)) * CELLS_ACROSS + (x & last)


@device
def _first_in(entry: int, stamp: int) -> int:
    return entry & 0xFFFFFF if entry >> 24 == stamp else -1


@device
def enter_cell(i: int, position: Any, fresh: bool, unit: Any, held: Any) -> None:
    """Give a particle a new anchor if it has used up its half of the skin, and chain it in."""
    counters, anchors, notes, cells, strays = held
    anchor, stamp = read(anchors[i]), counters[STAMP]
    offset = singles(minus(position, anchor))
    strayed = fresh or dot(offset, offset) > _STRAY_TICKS2
    notes[STRAYED, i] = strayed
    if strayed:
        anchor = position
        write(anchors[i], anchor)
        strays[cuda.atomic.add(counters, STRAYS, 1)] = i
    before = cuda.atomic.exch(cells, _cell_near(anchor, unit.cells_a_tick, 13), stamp << 24 | i)
    notes[NEXT, i] = _first_in(before, stamp)


@device
def note_walls(i: int, centre: Vec3, radius_m: float, bed: Any, held: Any) -> None:
    """List a particle if it may touch the floor, or a tool as that now stands."""
    counters, notes, tools, grid_starts, by_walls = held
    near = 1 << FLOOR if centre[2] - radius_m < bed.floor_top else 0
    for index in range(bed.tools):
        tool = tools[index]
        if tool.present:
            point = rotated(inverse(read_turn(tool.turn)), minus(centre, read(tool.position)))
            cell = grid_cell(tool, point)
            if cell >= 0 and grid_starts[cell] < grid_starts[cell + 1]:
                near |= 1 << index
    notes[NEAR, i] = near
    if near:
        by_walls[cuda.atomic.add(counters, BY_WALLS, 1)] = i
    else:
        notes[TOUCHED, i] = 0


@kernel
def survey(
    head: Any,
    units: Any,
    counters: Any,
    anchors: Any,
    places: Any,
    notes: Any,
    cells: Any,
    strays: Any,
    tools: Any,
    grid_starts: Any,
    by_walls: Any,
) -> None:
    """Take in the caller's changes, without moving anything."""
    bed, unit, side = head[0], units[0], counters[STEPS] & 1
    for i in range(cuda.grid(1), bed.count, cuda.gridsize(1)):
        place = quad(places[side, i], 0)
        position = position_of(read(anchors[i]), place)
        fresh, notes[LISTED, i] = i >= counters[FRESH], min(notes[MET, i], SLOTS)
        enter_cell(i, position, fresh, unit, (counters, anchors, notes, cells, strays))
        held = counters, notes, tools, grid_starts, by_walls
        note_walls(i, times(position, unit.tick_m), place[3] * unit.tick_m, bed, held)


@device
def _introduce(i: int, j: int, notes: Any, partners: Any) -> bool:
    """Put j on i's list unless it is there. Returns whether there was room."""
    known = False
    for slot in range(notes[LISTED, i]):
        known |= partners[slot, i] == j
    if not known:
        slot = cuda.atomic.add(notes, (MET, i), 1)
        if slot >= SLOTS:
            return False
        partners[slot, i] = j
    return True


@kernel
def find_partners(
    units: Any,
    counters: Any,
    anchors: Any,
    places: Any,
    notes: Any,
    cells: Any,
    strays: Any,
    partners: Any,
) -> None:
    side, stamp = counters[STEPS] & 1, counters[STAMP]
    for task in range(cuda.grid(1), 27 * counters[STRAYS], cuda.gridsize(1)):
        i = strays[task // 27]
        anchor, reach = read(anchors[i]), places[side, i, 3] + _SKIN_TICKS
        j = _first_in(cells[_cell_near(anchor, units[0].cells_a_tick, task % 27)], stamp)
        while j >= 0:
            apart = times(minus(anchor, read(anchors[j])), 1.0)
            if j != i and dot(apart, apart) < (reach + places[side, j, 3]) ** 2:
                fits = _introduce(i, j, notes, partners)
                # One that has strayed too finds this one by itself.
                if not (fits and (notes[STRAYED, j] != 0 or _introduce(j, i, notes, partners))):
                    counters[CROWDED] = 1
                    return
            j = notes[NEXT, j]
