"""Turning ground into particles: the floor is lowered, and the block's sites fill what it leaves.

Particles that the floor cuts are pinned. They line the hollow, so its walls are as rough and as
well bonded as the soil itself, and nothing shifts when they are set free.
"""

import math
from typing import Any

from immersive.geometry.vectors import Vec3
from immersive.regolith.algebra import along, dot, minus, plus, read, read_turn, rotated, write
from immersive.regolith.compiled import helper, inlined, kernel
from immersive.regolith.layout import (
    APART,
    BLOCK,
    BOND,
    FLOOR,
    LARGEST,
    LOAD_WIDTH,
    MOTION_WIDTH,
    PAIR_WIDTH,
    PER_INERTIA,
    PER_MASS,
    RADIUS,
    SKIN,
    SMALLEST,
    Arrays,
)
from immersive.regolith.neighbours import cell_at, close, link, place_of
from immersive.regolith.pit.books import centre_of, mass_of
from immersive.regolith.pit.ground import RIM, SHARES, TILE, WALL, Ground
from immersive.regolith.solver import BOND_GAP
from immersive.regolith.terraces import clearance_m, node_of, nodes_round
from immersive.regolith.walls import find_contacts

# The hollow round each point of the tool, in mean radii: its depth, the radius of its flat bottom,
# and its widest. Its sides rise at a slope. Ahead it is stretched, to hold the wedge that fails.
_BELOW, _FLAT, _WIDEST, _SLOPE, _STRETCH = 5.0, 4.0, 13.0, 1.3, 0.55
_PLUNGE = 4.0  # More depth under a tool that heads down, or the floor would bear it.
_FORESIGHT_S = 0.02
_MOST_AT_ONCE = 500


@kernel
def open_ground(arrays: Arrays, ground: Ground, points: Any) -> None:
    head, floor, spare = arrays.head[0], arrays.floor, ground.spare
    first_row, rows, first_column, columns = _want(head, arrays.tools[0], ground, points)
    # `spare` takes the depth to which each node's sites are needed.
    each_m = head.floor_spacing**2 * ground.state[0].density / (head.mass_per_m3 * head.radius**3)
    left = min(_MOST_AT_ONCE, 0.7 * (len(ground.entries) - head.count) - 50) / each_m
    asked_m = 0.0
    for row in range(first_row, rows):
        for column in range(first_column, columns):
            asked_m += _drop_m(head, floor, ground, row, column, math.inf)
    if asked_m == 0 or left <= 0:
        return
    share, ring = min(left / asked_m, 1.0), math.ceil(LARGEST * head.radius / head.floor_spacing)
    ring = min(ring, RIM)
    for row in range(first_row, rows):
        for column in range(first_column, columns):
            drop_m = _drop_m(head, floor, ground, row, column, share)
            if drop_m > 0:
                bottom_m = floor[row, column] - drop_m - LARGEST * head.radius
                for r in range(row - ring, row + ring + 1):
                    for c in range(column - ring, column + ring + 1):
                        spare[r, c] = min(spare[r, c], bottom_m)
    for row in range(first_row - ring, rows + ring):
        for column in range(first_column - ring, columns + ring):
            if spare[row, column] < math.inf and ground.zone[row, column] != WALL:
                _fill(arrays, ground, row, column)
                floor[row, column] -= _drop_m(head, floor, ground, row, column, share)
                ground.live[row // TILE, column // TILE] = True
    for i in range(head.count):
        if arrays.grains[i].pinned:
            point, radius_m = centre_of(arrays, i), arrays.motion[i, RADIUS] * 0.999
            if spare[node_of(head, floor, point[0], point[1])] < math.inf:
                arrays.grains[i].pinned = clearance_m(head, floor, point, radius_m) < radius_m
    for row in range(first_row - ring, rows + ring):
        for column in range(first_column - ring, columns + ring):
            spare[row, column] = math.inf
    head.changed = arrays.tools[0].placed = True


@inlined
def _drop_m(head: Any, floor: Any, ground: Ground, row: int, column: int, share: float) -> float:
    if floor[row, column] - ground.wanted[row, column] < head.radius:
        return 0.0
    bottom_m = max(ground.wanted[row, column], ground.hard[row, column])
    drop_m = (floor[row, column] - bottom_m) * min(share, 1.0)
    return drop_m if drop_m > 1e-9 else 0.0


@helper
def _want(head: Any, tool: Any, ground: Ground, points: Any) -> tuple[int, int, int, int]:
    """Lower `wanted` round the tool, and return the box of nodes that may have changed."""
    state, wanted, spacing_m = ground.state[0], ground.wanted, head.floor_spacing
    # A tool heads where it moves, or where it is pulled if it is stuck.
    pull = along(read(tool.velocity), minus(read(tool.hand_position), read(tool.position)), 10.0)
    speed_m_s = math.sqrt(dot(pull, pull))
    rate = 0.2 * min(speed_m_s / 0.05, 1.0)
    for k in range(3):
        state.heading[k] += rate * (pull[k] / (speed_m_s + 1e-9) - state.heading[k])
    bias = math.hypot(state.heading[0], state.heading[1]) + 1e-9
    east, north = state.heading[0] / bias, state.heading[1] / bias
    shrink = 1 - _STRETCH * min(1.5 * bias, 1.0)
    unit_m = head.radius * state.room
    plunge = _PLUNGE * max(-state.heading[2], 0.0)
    below_m = head.radius * 2 + (_BELOW - 2 + plunge) * unit_m
    flat_m = head.radius + (_FLAT - 1 + plunge / 2) * unit_m
    widest_m = flat_m + (_WIDEST - _FLAT) * unit_m
    size = len(wanted), len(wanted[0])
    box = size[0], 0, size[1], 0
    for k in range(len(points)):
        point = plus(read(tool.position), rotated(read_turn(tool.turn), read(points[k])))
        x, y, z = along(point, read(tool.velocity), _FORESIGHT_S)
        z = min(z, point[2]) - below_m
        if z > ground.level[node_of(head, wanted, x, y)] + widest_m:
            continue
        ahead_m = widest_m * (1 / shrink - 1) / 2
        middle = x + east * ahead_m, y + north * ahead_m, z
        r0, r1, c0, c1 = nodes_round(head, wanted, middle, widest_m + ahead_m)
        r0, r1, c0, c1 = max(r0, RIM), min(r1, size[0] - RIM), max(c0, RIM), min(c1, size[1] - RIM)
        box = min(box[0], r0), max(box[1], r1), min(box[2], c0), max(box[3], c1)
        for row in range(r0, r1):
            dy, line = head.floor_corner[1] + row * spacing_m - y, wanted[row, c0:c1]
            for column in range(len(line)):
                dx = head.floor_corner[0] + (c0 + column) * spacing_m - x
                on, across = dx * east + dy * north, dx * north - dy * east
                on = min(on, on * shrink)
                away_m = math.sqrt(on * on + across * across)
                depth_m = z + _SLOPE * max(away_m - flat_m, 0.0) if away_m < widest_m else math.inf
                line[column] = min(line[column], depth_m)
    for row in range(box[0] // TILE, (box[1] - 1) // TILE + 1):
        for column in range(box[2] // TILE, (box[3] - 1) // TILE + 1):
            ground.live[row, column] = True
    return box


@helper
def _fill(arrays: Arrays, ground: Ground, row: int, column: int) -> None:
    """Make the particles of one node, from the depth in `spare` up to the floor."""
    head, period_m, nodes = arrays.head[0], ground.state[0].block_m, len(ground.site_starts)
    top_m = min(arrays.floor[row, column], ground.level[row, column])
    bottom_m = max(ground.spare[row, column], ground.hard[row, column])
    starts = ground.site_starts[row % nodes, column % nodes]
    for k in range(starts[0], starts[1]):
        site = ground.sites[k]
        x = head.floor_corner[0] + column * head.floor_spacing + site[0]
        y = head.floor_corner[1] + row * head.floor_spacing + site[1]
        z = site[2] + period_m * math.ceil((bottom_m - site[2]) / period_m)
        while z < top_m and head.count < len(ground.entries):
            _make(arrays, ground, (x, y, z), site[3], row, column)
            z += period_m


@helper
def _make(arrays: Arrays, ground: Ground, at: Vec3, radius_m: float, row: int, column: int) -> None:
    """Add a pinned particle, shrunk to fit between rock, tool and neighbours, unless it cannot."""
    head, grains, motion, near = arrays.head[0], arrays.grains, arrays.motion, ground.numbers
    x, y, z = place_of(at, head.cell_m)
    count, least_m = 0, SMALLEST * head.radius
    for turn in range(13, 40):  # Its own cell first: mostly it has been made already.
        around = turn % 27
        j = arrays.cells[cell_at(x - 1 + around % 3, y - 1 + around // 3 % 3, z - 1 + around // 9)]
        while j >= 0:
            apart = minus(at, centre_of(arrays, j))
            if dot(apart, apart) < (head.cell_m + SKIN * head.radius) ** 2:
                fits_m = math.sqrt(dot(apart, apart)) - motion[j, RADIUS]
                if fits_m < least_m:
                    return
                radius_m, near[count] = min(radius_m, fits_m), j
                count += 1
            j = grains[j].next
    radius_m = clearance_m(head, ground.hard, at, radius_m)
    for k in range(find_contacts(arrays, arrays.tools[0], at, radius_m)):
        radius_m -= arrays.found[k, 3]
    if radius_m < least_m or head.pairs + count > len(arrays.ends):
        return

    i, state = head.count, ground.state[0]
    grain, entry = grains[i], ground.entries[i]
    for k in range(MOTION_WIDTH):
        motion[i, k] = arrays.loads[i, k % LOAD_WIDTH] = 0
    motion[i, RADIUS] = radius_m
    motion[i, PER_MASS] = 1 / mass_of(arrays, i)
    motion[i, PER_INERTIA] = motion[i, PER_MASS] / (0.4 * radius_m**2)
    write(grain.anchor, at)
    write(grain.last_anchor, at)
    write(grain.rest, at)
    write(entry.home, at)
    grain.stirred_s, grain.id, grain.touches, grain.touched = -math.inf, state.next_id, 0, 0
    grain.pinned = arrays.asleep[i] = entry.lying = True
    arrays.near[i], arrays.marked[i] = 1 << FLOOR, False
    entry.booked[0], entry.booked[1], entry.zone = at[0], at[1], ground.zone[row, column]
    entry.shares, entry.firm = SHARES, at[2] < ground.firm[row, column]
    link(grains, arrays.cells, i, cell_at(x, y, z))
    head.count += 1
    state.next_id += 1
    for j in near[:count]:
        apart = minus(at, read(grains[j].anchor))
        if close(apart, motion, i, j, SKIN * head.radius):
            pair, lane = arrays.pairs[head.pairs // BLOCK], head.pairs % BLOCK
            arrays.ends[head.pairs, 0], arrays.ends[head.pairs, 1] = i, j
            head.pairs += 1
            for k in range(lane, PAIR_WIDTH, BLOCK):
                pair[k] = 0
            write(pair, apart, APART + lane, BLOCK)
            if entry.firm and ground.entries[j].firm and head.law[6] > 0:
                apart = minus(at, centre_of(arrays, j))
                pair[BOND + lane] = close(apart, motion, i, j, BOND_GAP * head.radius)
