"""Sleeping: a particle rests once neither it nor a neighbour has stirred for a while.

Stirring is a distance, not a speed, so a slow tool wakes the same ground as a fast one.
"""

from immersive.regolith.algebra import dot, minus, plus, read, write
from immersive.regolith.compiled import helper
from immersive.regolith.layout import (
    FLOOR,
    LOAD_WIDTH,
    MAX_TOUCHES,
    OFFSET,
    SPIN,
    VELOCITY,
    Arrays,
)
from immersive.regolith.neighbours import swap_pairs
from immersive.regolith.wall_forces import add_load


@helper
def review_sleep(arrays: Arrays, moving_tools: int) -> None:
    head, grains, marked, asleep = arrays.head[0], arrays.grains, arrays.marked, arrays.asleep
    if not head.changed:
        _spread_stirring(arrays)
    changed, awake = head.changed, 0
    for i in range(head.count):
        if arrays.near[i] & moving_tools:
            grains[i].stirred_s = head.time_s
        sleepy = (head.time_s - grains[i].stirred_s > head.calm_s) | grains[i].pinned
        if sleepy != asleep[i]:
            changed, asleep[i] = True, sleepy
            write(arrays.motion[i], (0.0, 0.0, 0.0), VELOCITY)
            write(arrays.motion[i], (0.0, 0.0, 0.0), SPIN)
            for column in range(LOAD_WIDTH):
                arrays.loads[i, column] = 0
        marked[i] = False
        arrays.awake[awake] = i
        awake += not sleepy
    head.awake = awake
    if changed:
        _put_live_pairs_first(arrays)
        _sum_sleepers_loads(arrays)


@helper
def _spread_stirring(arrays: Arrays) -> None:
    head, grains, marked = arrays.head[0], arrays.grains, arrays.marked
    for i in arrays.awake[: head.awake]:
        position = plus(read(grains[i].anchor), read(arrays.motion[i], OFFSET))
        moved = minus(position, read(grains[i].rest))
        if dot(moved, moved) > head.stir_m**2:
            marked[i], grains[i].stirred_s = True, head.time_s
            write(grains[i].rest, position)
    for pair in range(head.live_pairs):
        i, j = arrays.ends[pair, 0], arrays.ends[pair, 1]
        if marked[i] | marked[j]:
            grains[i].stirred_s = grains[j].stirred_s = head.time_s


@helper
def _put_live_pairs_first(arrays: Arrays) -> None:
    ends, asleep = arrays.ends, arrays.asleep
    low, high = 0, arrays.head[0].pairs - 1
    while low <= high:
        if not asleep[ends[low, 0]] & asleep[ends[low, 1]]:
            low += 1
        elif asleep[ends[high, 0]] & asleep[ends[high, 1]]:
            high -= 1
        else:
            swap_pairs(ends, arrays.pairs, low, high)
    arrays.head[0].live_pairs = low


@helper
def _sum_sleepers_loads(arrays: Arrays) -> None:
    """Sleepers still weigh on the tools that they lie against."""
    head = arrays.head[0]
    for index in range(head.tools):
        for column in range(6):
            arrays.tools[index].sleepers_load[column] = 0
    for i in range(head.count):
        if arrays.near[i] and arrays.asleep[i]:
            for slot in range(MAX_TOUCHES):
                touch = arrays.touches[i, slot]
                if arrays.grains[i].touches >> slot & 1 and touch.tool != FLOOR:
                    load = arrays.tools[touch.tool].sleepers_load
                    add_load(load, read(touch.force), read(touch.torque), 3)
