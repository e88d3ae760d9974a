"""Turning particles into ground: the floor rises through those at rest, which are dropped."""

import math
from typing import Any

from immersive.geometry.vectors import Vec3
from immersive.regolith.algebra import dot, plus, read, read_turn, rotated
from immersive.regolith.compiled import helper, inlined, kernel
from immersive.regolith.layout import (
    BLOCK,
    BOND,
    FLOOR,
    LARGEST,
    LOAD_WIDTH,
    MAX_TOUCHES,
    MOTION_WIDTH,
    PAIR_WIDTH,
    RADIUS,
    VELOCITY,
    Arrays,
)
from immersive.regolith.neighbours import link, unlink
from immersive.regolith.pit.books import book, centre_of, mass_of, over_tool
from immersive.regolith.pit.ground import SHARES, TILE, Ground
from immersive.regolith.terraces import clearance_m, node_of, nodes_round

_FORGETS_M_S = 0.25  # How fast `wanted` rises where the tool has been.
_CLEAR = 2.0  # In mean radii: how far the floor keeps from a particle that is awake.
_CRUMB, _CRUMBLES_S = 0.01, 0.15  # What is left of a shifted bond, and how soon.
_CREEP = 0.1  # Times sqrt(g R).
_FULL, _BUSY = 0.85, 0.36  # Of the most particles, in all and awake. Beyond, the hollow shrinks.


@kernel
def close_ground(arrays: Arrays, ground: Ground, probes: Any, seconds: float) -> None:
    """Follow so many seconds. After infinitely many, nothing is left but what is loose."""
    head, state, floor, tool = arrays.head[0], ground.state[0], arrays.floor, arrays.tools[0]
    closing, most = seconds == math.inf, len(ground.entries)
    spare_share = min(_FULL - head.count / most, _BUSY - head.awake / most)
    state.room = min(max(state.room + min(seconds, 1.0) * min(20 * spare_share, 0.5), 0.2), 1.0)
    # `spare` takes the height to which the floor may rise.
    for i in range(0 if closing else head.count):
        if not arrays.asleep[i]:
            _keep_clear(head, ground, centre_of(arrays, i), _CLEAR * head.radius)
            _calm(arrays, ground, i)
    for k in range(0 if closing else len(probes)):
        point = plus(read(tool.position), rotated(read_turn(tool.turn), read(probes[k])))
        _keep_clear(head, ground, point, head.floor_spacing + probes[k, 3])
    _crumble(arrays, ground, seconds)
    rise_m = _FORGETS_M_S * seconds / state.room
    for row in range(len(ground.live)):
        for column in range(len(ground.live[0])):
            if ground.live[row, column]:
                ground.live[row, column] = _raise(head, floor, ground, row, column, rise_m)
    gone = False
    for i in range(head.count):
        arrays.marked[i] = ground.entries[i].lying if closing else _is_spent(arrays, ground, i)
        gone |= arrays.marked[i]
    if gone:
        _drop_marked(arrays, ground)
    head.changed = True


@helper
def _crumble(arrays: Arrays, ground: Ground, seconds: float) -> None:
    """Soil that has been shifted loses most of its bonds, or it would stand in airy scaffolds."""
    for pair in range(arrays.head[0].live_pairs):
        block, at = arrays.pairs[pair // BLOCK], BOND + pair % BLOCK
        i, j = arrays.ends[pair, 0], arrays.ends[pair, 1]
        if block[at] > _CRUMB and not (ground.entries[i].firm or ground.entries[j].firm):
            block[at] = max(block[at] * math.exp(-seconds / _CRUMBLES_S), _CRUMB)


@helper
def _keep_clear(head: Any, ground: Ground, point: Vec3, clear_m: float) -> None:
    first_row, rows, first_column, columns = nodes_round(head, ground.spare, point, clear_m)
    for row in range(first_row, rows):
        for column in range(first_column, columns):
            ground.spare[row, column] = min(ground.spare[row, column], point[2] - clear_m)
            ground.live[row // TILE, column // TILE] = True


@inlined
def _calm(arrays: Arrays, ground: Ground, i: int) -> None:
    """Behind the tool a creeping particle may sleep at once: the ground slumps in its place."""
    head, point, velocity = arrays.head[0], centre_of(arrays, i), read(arrays.motion[i], VELOCITY)
    left = point[2] < ground.wanted[node_of(head, ground.wanted, point[0], point[1])]
    creeps = dot(velocity, velocity) < _CREEP**2 * head.gravity * head.radius
    if left and creeps and ground.entries[i].lying:
        arrays.grains[i].stirred_s = -math.inf


@helper
def _raise(head: Any, floor: Any, ground: Ground, tile_row: int, tile: int, rise_m: float) -> bool:
    """Raise one tile's floor. Returns whether there is more to do there."""
    live, wanted, level = False, ground.wanted, ground.level
    for row in range(tile_row * TILE, min((tile_row + 1) * TILE, len(floor))):
        for column in range(tile * TILE, min((tile + 1) * TILE, len(floor[0]))):
            top_m = max(level[row, column], ground.hard[row, column])
            wanted[row, column] += rise_m
            if wanted[row, column] > top_m + 4 * head.radius:
                wanted[row, column] = math.inf
            most_m = min(wanted[row, column] - head.radius, ground.spare[row, column])
            ground.spare[row, column] = math.inf
            if most_m >= top_m:
                if floor[row, column] != top_m:
                    floor[row, column] = top_m
                    ground.firm[row, column] = min(ground.firm[row, column], level[row, column])
                    ground.sliding[tile_row, tile] = True
            elif most_m > floor[row, column] + 2 * head.radius:
                floor[row, column] = most_m
            live |= (floor[row, column] != top_m) | (wanted[row, column] < math.inf)
    return live


@inlined
def _is_spent(arrays: Arrays, ground: Ground, i: int) -> bool:
    """Say whether a particle is no longer needed, and pin it if the floor now cuts it."""
    head, floor, grain, entry = arrays.head[0], arrays.floor, arrays.grains[i], ground.entries[i]
    point, radius_m = centre_of(arrays, i), arrays.motion[i, RADIUS]
    first_row, rows, first_column, columns = nodes_round(head, floor, point, LARGEST * head.radius)
    lowest_m, highest_m, closed = math.inf, -math.inf, True
    for row in range(first_row, rows):
        for column in range(first_column, columns):
            lowest_m = min(lowest_m, floor[row, column])
            highest_m = max(highest_m, floor[row, column])
            closed &= floor[row, column] >= ground.level[row, column]
    near = point[2] - highest_m < radius_m + head.radius
    if arrays.asleep[i]:
        # Soil stays on a rock, while there is room for it.
        state = ground.state[0]
        stray = head.count > _FULL * len(ground.entries) or highest_m == state.rim_m
        ready = entry.shares == SHARES or (stray and not over_tool(state, point, head.radius))
        spent = (closed and ready) or point[2] < lowest_m - LARGEST * head.radius
        if near and not spent and not grain.pinned:
            grain.pinned = clearance_m(head, floor, point, radius_m) < 0.95 * radius_m
    else:
        # It has been squeezed into the floor, or thrown off the edge.
        row, column = node_of(head, floor, point[0], point[1])
        inside = 0 < row < len(floor) - 1 and 0 < column < len(floor[0]) - 1
        spent = point[2] < floor[row, column] or not (inside or arrays.near[i] & 1)
    if near:
        arrays.near[i] |= 1 << FLOOR
    if spent and entry.shares < SHARES:
        ground.state[0].loose_kg -= mass_of(arrays, i) * (1 - entry.shares / SHARES)
        book(head, ground, entry, point, mass_of(arrays, i), SHARES)
    return spent


@helper
def _drop_marked(arrays: Arrays, ground: Ground) -> None:
    """The last particles and pairs fill the holes, so the cost is that of what is dropped."""
    head, grains, gone, ends = arrays.head[0], arrays.grains, arrays.marked, arrays.ends
    for pair in range(head.pairs - 1, -1, -1):
        if gone[ends[pair, 0]] | gone[ends[pair, 1]]:
            for i in ends[pair]:
                if not ground.entries[i].lying:  # It may have lost its support.
                    grains[i].stirred_s, grains[i].pinned = head.time_s, False
            last = head.pairs = head.pairs - 1
            ends[pair, 0], ends[pair, 1] = ends[last, 0], ends[last, 1]
            to, source = arrays.pairs[pair // BLOCK], arrays.pairs[last // BLOCK]
            for column in range(0, PAIR_WIDTH, BLOCK):
                to[column + pair % BLOCK] = source[column + last % BLOCK]
    # Going down, a particle may be moved twice, so it carries its first number along.
    first, count = arrays.by_walls, head.count
    for i in range(count):
        first[i] = i
    for i in range(count - 1, -1, -1):
        if gone[i]:
            gone[i], last = False, head.count - 1
            head.count = last
            unlink(grains, arrays.cells, i)
            if i < last:
                unlink(grains, arrays.cells, last)
                grains[i], ground.entries[i] = grains[last], ground.entries[last]
                arrays.near[i], arrays.asleep[i] = arrays.near[last], arrays.asleep[last]
                first[i] = first[last]
                for k in range(MOTION_WIDTH):
                    arrays.motion[i, k] = arrays.motion[last, k]
                    arrays.loads[i, k % LOAD_WIDTH] = 0
                for k in range(MAX_TOUCHES if grains[i].touches else 0):
                    arrays.touches[i, k] = arrays.touches[last, k]
                link(grains, arrays.cells, i, grains[i].cell)
    for i in range(head.count):
        ground.numbers[first[i]] = i
    for pair in range(head.pairs):
        ends[pair, 0], ends[pair, 1] = ground.numbers[ends[pair, 0]], ground.numbers[ends[pair, 1]]
