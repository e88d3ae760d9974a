"""The list of pairs, mended only round particles that have left their anchors.

A pair is listed exactly while its anchors are close. So a pair is new if they are close now and
were not before, and nobody has to search the list.
"""

import math
from typing import Any

from immersive.geometry.vectors import Vec3
from immersive.regolith.algebra import dot, minus, plus, read, write
from immersive.regolith.compiled import helper, inlined, kernel
from immersive.regolith.layout import (
    APART,
    BLOCK,
    CELLS_ACROSS,
    OFFSET,
    PAIR_WIDTH,
    RADIUS,
    SKIN,
    Arrays,
)
from immersive.regolith.walls import walls_near

# Of the skin. One particle at a half forces a mending, and those nearly there join in.
_NEARLY = 0.35


@inlined
def cell_at(x: int, y: int, z: int) -> int:
    last = CELLS_ACROSS - 1
    return ((z & last) * CELLS_ACROSS + (y & last)) * CELLS_ACROSS + (x & last)


@inlined
def place_of(point: Vec3, cell_m: float) -> tuple[int, int, int]:
    x, y, z = point
    return math.floor(x / cell_m), math.floor(y / cell_m), math.floor(z / cell_m)


@inlined
def link(grains: Any, cells: Any, i: int, cell: int) -> None:
    grains[i].cell, grains[i].next = cell, cells[cell]
    cells[cell] = i


@inlined
def unlink(grains: Any, cells: Any, i: int) -> None:
    before = cells[grains[i].cell]
    if before == i:
        cells[grains[i].cell] = grains[i].next
        return
    while grains[before].next != i:
        before = grains[before].next
    grains[before].next = grains[i].next


@kernel
def link_all(grains: Any, cells: Any) -> None:
    """Put renumbered particles back in their emptied cells."""
    for i in range(len(grains)):
        if grains[i].cell >= 0:
            link(grains, cells, i, grains[i].cell)


@helper
def swap_pairs(ends: Any, pairs: Any, a: int, b: int) -> None:
    for end in range(2):
        ends[a, end], ends[b, end] = ends[b, end], ends[a, end]
    one, other = pairs[a // BLOCK], pairs[b // BLOCK]
    for column in range(0, PAIR_WIDTH, BLOCK):
        i, j = column + a % BLOCK, column + b % BLOCK
        one[i], other[j] = other[j], one[i]


@helper
def mend_pairs(arrays: Arrays) -> None:
    """Give new anchors to particles that are new or have strayed, and list their pairs again."""
    head, grains, motion, marked = arrays.head[0], arrays.grains, arrays.motion, arrays.marked
    awake = arrays.awake[: head.awake]
    far_m2 = (_NEARLY * SKIN * head.radius) ** 2
    for i in awake:
        grain, offset = grains[i], read(motion[i], OFFSET)
        if dot(offset, offset) > far_m2 or grain.cell < 0:
            marked[i] = True
            anchor = plus(read(grain.anchor), offset)
            write(grain.anchor, anchor)
            write(motion[i], (0.0, 0.0, 0.0), OFFSET)
            x, y, z = place_of(anchor, head.cell_m)
            if cell_at(x, y, z) != grain.cell:
                if grain.cell >= 0:
                    unlink(grains, arrays.cells, i)
                link(grains, arrays.cells, i, cell_at(x, y, z))
            arrays.near[i] = walls_near(arrays, i)
    _drop_parted(arrays)
    for i in awake:
        if marked[i]:
            _add_met(arrays, i)
    for i in awake:
        if marked[i]:
            marked[i] = False
            write(grains[i].last_anchor, read(grains[i].anchor))


@inlined
def close(apart: Vec3, motion: Any, i: int, j: int, skin_m: float) -> bool:
    return dot(apart, apart) < (motion[i, RADIUS] + motion[j, RADIUS] + skin_m) ** 2


@helper
def _drop_parted(arrays: Arrays) -> None:
    head, grains, ends, pairs = arrays.head[0], arrays.grains, arrays.ends, arrays.pairs
    for pair in range(head.live_pairs - 1, -1, -1):
        i, j = ends[pair, 0], ends[pair, 1]
        if arrays.marked[i] | arrays.marked[j]:
            apart = minus(read(grains[i].anchor), read(grains[j].anchor))
            if close(apart, arrays.motion, i, j, SKIN * head.radius):
                write(pairs[pair // BLOCK], apart, APART + pair % BLOCK, BLOCK)
            else:
                head.live_pairs -= 1
                head.pairs -= 1
                swap_pairs(ends, pairs, pair, head.live_pairs)
                if head.live_pairs < head.pairs:
                    swap_pairs(ends, pairs, head.live_pairs, head.pairs)


@helper
def _add_met(arrays: Arrays, i: int) -> None:
    head, grains, motion = arrays.head[0], arrays.grains, arrays.motion
    anchor, skin_m = read(grains[i].anchor), SKIN * head.radius
    x, y, z = place_of(anchor, head.cell_m)
    for around in range(27):
        j = arrays.cells[cell_at(x - 1 + around % 3, y - 1 + around // 3 % 3, z - 1 + around // 9)]
        while j >= 0:
            apart = minus(anchor, read(grains[j].anchor))
            if close(apart, motion, i, j, skin_m) and (j > i or not arrays.marked[j]):
                before = minus(read(grains[i].last_anchor), read(grains[j].last_anchor))
                if not close(before, motion, i, j, skin_m):
                    _append(head, arrays.ends, arrays.pairs, i, j, apart)
            j = grains[j].next


@helper
def _append(head: Any, ends: Any, pairs: Any, i: int, j: int, apart: Vec3) -> None:
    if head.pairs == len(ends):
        head.crowded = True
        return
    pair = head.live_pairs
    if pair < head.pairs:
        swap_pairs(ends, pairs, pair, head.pairs)
    head.live_pairs += 1
    head.pairs += 1
    ends[pair, 0], ends[pair, 1] = i, j
    for column in range(0, PAIR_WIDTH, BLOCK):
        pairs[pair // BLOCK, column + pair % BLOCK] = 0
    write(pairs[pair // BLOCK], apart, APART + pair % BLOCK, BLOCK)
