"""Which particles are part of the ground, and where `level` holds their volume."""

import math
from typing import Any

from immersive.geometry.vectors import Vec3
from immersive.regolith.algebra import cross, dot, minus, plus, read, write
from immersive.regolith.compiled import helper, inlined, kernel
from immersive.regolith.layout import OFFSET, RADIUS, VELOCITY, Arrays
from immersive.regolith.pit.ground import BIN, TILE, WALL, Ground
from immersive.regolith.terraces import node_of, nodes_round

# In mean radii: how far a particle's volume is spread, and the moves that are worth booking and
# that disturb it.
SPREAD, _MOVED, _DISTURBED = 3.4, 0.1, 0.6
# The heights over the ground at which a particle joins it and leaves it.
_JOINS, _LEAVES = 1.7, 2.3
_SWELL = 0.4  # Broken soil may stand higher than its volume says, by this share of its depth.
_SLOW_M_S = 0.25


@inlined
def centre_of(arrays: Arrays, i: int) -> Vec3:
    return plus(read(arrays.grains[i].anchor), read(arrays.motion[i], OFFSET))


@inlined
def mass_of(arrays: Arrays, i: int) -> float:
    radius_m = arrays.motion[i, RADIUS] * 1.0
    return arrays.head[0].mass_per_m3 * radius_m * radius_m * radius_m


@inlined
def over_tool(state: Any, point: Vec3, margin_m: float) -> bool:
    x, y, z = point
    return (
        (state.low[0] - margin_m < x < state.high[0] + margin_m)
        and (state.low[1] - margin_m < y < state.high[1] + margin_m)
        and z > state.low[2]
    )


@inlined
def note_change(ground: Ground, first_row: int, rows: int, first_column: int, columns: int) -> None:
    changed = ground.state[0].changed
    changed[0], changed[1] = min(changed[0], first_row), max(changed[1], rows)
    changed[2], changed[3] = min(changed[2], first_column), max(changed[3], columns)
    for row in range(first_row // TILE, (rows - 1) // TILE + 1):
        for column in range(first_column // TILE, (columns - 1) // TILE + 1):
            ground.live[row, column] = ground.sliding[row, column] = True


@helper
def _spread(head: Any, ground: Ground, entry: Any, mass_kg: float) -> None:
    """Add a mass to the ground as a smooth lump, all of it within the entry's zone."""
    x, y, spacing_m = entry.booked[0], entry.booked[1], head.floor_spacing
    level, zone, weights = ground.level, ground.zone, ground.weights
    reach_m = max(SPREAD * head.radius, 1.5 * spacing_m)
    box = nodes_round(head, level, (x, y, 0.0), reach_m - spacing_m / 2)
    first_row, rows, first_column, columns = box
    total, k, per_m2 = 0.0, 0, 1 / reach_m**2
    for row in range(first_row, rows):
        left = 1 - (head.floor_corner[1] + row * spacing_m - y) ** 2 * per_m2
        for column in range(first_column, columns):
            weight = max(left - (head.floor_corner[0] + column * spacing_m - x) ** 2 * per_m2, 0.0)
            weights[k] = weight * weight * (zone[row, column] == entry.zone)
            total += weights[k]
            k += 1
    height_m, k = mass_kg / (ground.state[0].density * spacing_m**2 * total), 0
    for row in range(first_row, rows):
        for column in range(first_column, columns):
            level[row, column] += height_m * weights[k]
            ground.moved[row, column] = True
            k += 1
    note_change(ground, first_row, rows, first_column, columns)


@helper
def lay(head: Any, ground: Ground, entry: Any, point: Vec3, mass_kg: float) -> None:
    """Book a particle under a point, or at the nearest node that can take soil."""
    row, column = node_of(head, ground.level, point[0], point[1])
    reach_m, least_m2 = 0.0, math.inf
    while least_m2 == math.inf:
        first_row, rows, first_column, columns = nodes_round(head, ground.level, point, reach_m)
        for r in range(first_row, rows):
            for c in range(first_column, columns):
                away = (r - row) ** 2 + (c - column) ** 2
                if ground.zone[r, c] != WALL and away < least_m2:
                    least_m2, entry.zone = away, ground.zone[r, c]
                    half_m = head.floor_spacing / 2
                    x = head.floor_corner[0] + c * head.floor_spacing
                    y = head.floor_corner[1] + r * head.floor_spacing
                    entry.booked[0] = min(max(point[0], x - half_m), x + half_m)
                    entry.booked[1] = min(max(point[1], y - half_m), y + half_m)
        reach_m = 2 * reach_m + head.floor_spacing
    entry.lying = True
    _spread(head, ground, entry, mass_kg)


@kernel
def keep_books(arrays: Arrays, ground: Ground, closing: bool) -> None:
    """Follow the particles' moves. When closing, all that is not in the tool joins the ground."""
    head, state, tool = arrays.head[0], ground.state[0], arrays.tools[0]
    radius_m = head.radius
    state.loose_kg = state.carried_kg = state.binned_kg = 0.0
    for i in range(head.count):
        entry = ground.entries[i]
        if entry.lying and arrays.asleep[i]:
            continue
        point, mass_kg = centre_of(arrays, i), mass_of(arrays, i)
        if entry.firm:
            _check_firm(head, ground, entry, point)
        row, column = node_of(head, ground.level, point[0], point[1])
        level_m, zone = ground.level[row, column], ground.zone[row, column]
        velocity = plus(read(arrays.motion[i], VELOCITY), (0.0, 0.0, 0.0))
        held, limit_m = over_tool(state, point, radius_m), radius_m * _LEAVES
        if not (entry.lying or arrays.asleep[i]):
            limit_m = radius_m * _JOINS
        if not held and (entry.lying or dot(velocity, velocity) < _SLOW_M_S**2):
            bottom_m = max(ground.firm[row, column], arrays.floor[row, column])
            limit_m += _SWELL * max(level_m - bottom_m, 0.0)
        lies = entry.firm or (point[2] < level_m + limit_m and zone != WALL)
        lies |= closing and not held
        moved_m2 = (point[0] - entry.booked[0]) ** 2 + (point[1] - entry.booked[1]) ** 2
        if entry.lying and (not lies or moved_m2 > (_MOVED * radius_m) ** 2):
            _spread(head, ground, entry, -mass_kg)
            entry.lying = False
        if lies and not entry.lying:
            lay(head, ground, entry, point, mass_kg)
        if not lies:
            state.loose_kg += mass_kg
            with_tool = cross(read(tool.spin), minus(point, read(tool.position)))
            slip = minus(velocity, plus(read(tool.velocity), with_tool))
            if held and dot(slip, slip) < _SLOW_M_S**2:
                state.carried_kg += mass_kg
            elif zone == BIN and point[2] < state.rim_m:
                state.binned_kg += mass_kg


@helper
def _check_firm(head: Any, ground: Ground, entry: Any, point: Vec3) -> None:
    home = read(entry.home)
    moved = minus(point, home)
    if dot(moved, moved) > (_DISTURBED * head.radius) ** 2:
        entry.firm = False
        first_row, rows, first_column, columns = nodes_round(head, ground.firm, home, head.radius)
        for row in range(first_row, rows):
            for column in range(first_column, columns):
                ground.firm[row, column] = min(ground.firm[row, column], home[2] - head.radius / 2)


@kernel
def list_loose(arrays: Arrays, entries: Any, grains: Any) -> int:
    """Write a GRAIN for each loose particle, and count them."""
    count = 0
    for i in range(arrays.head[0].count):
        if not entries[i].lying:
            grain = grains[count]
            write(grain.position_m, centre_of(arrays, i))
            write(grain.velocity_m_s, read(arrays.motion[i], VELOCITY))
            grain.radius_m, grain.id = arrays.motion[i, RADIUS], arrays.grains[i].id
            count += 1
    return count
