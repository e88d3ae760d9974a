"""Which particles are part of the ground, and where `level` holds their volume."""

import math
from typing import Any

from immersive.geometry.vectors import Vec3
from immersive.regolith.algebra import cross, dot, minus, plus, read, times, write
from immersive.regolith.compiled import helper, inlined, kernel
from immersive.regolith.layout import OFFSET, RADIUS, VELOCITY, Arrays
from immersive.regolith.pit.ground import BIN, OUTSIDE, SHARES, TILE, WALL, Ground
from immersive.regolith.terraces import node_of, nodes_round

# In mean radii: how far a particle's volume is spread, and the moves that are worth booking and
# that disturb it.
_SPREAD, _MOVED, _DISTURBED = 3.4, 0.1, 0.8
# The heights over the ground at which a particle joins it, leaves it, and joins it if asleep.
_JOINS, _LEAVES, _SETTLES = 1.7, 2.3, 12.0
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
def _spread(head: Any, ground: Ground, heights: Any, at: Any, own: int, mass_kg: float) -> None:
    """Add a mass to some heights as a smooth lump, all of it within one zone."""
    x, y, spacing_m, zone, weights = at[0], at[1], head.floor_spacing, ground.zone, ground.weights
    reach_m = max(_SPREAD * head.radius, 1.5 * spacing_m)
    box = nodes_round(head, heights, (x, y, 0.0), reach_m - spacing_m / 2)
    first_row, rows, first_column, columns = box
    total, k, per_m2 = 0.0, 0, 1 / reach_m**2
    for row in range(first_row, rows):
        left = 1 - (head.floor_corner[1] + row * spacing_m - y) ** 2 * per_m2
        for column in range(first_column, columns):
            weight = max(left - (head.floor_corner[0] + column * spacing_m - x) ** 2 * per_m2, 0.0)
            weights[k] = weight * weight * (zone[row, column] == own)
            total += weights[k]
            k += 1
    height_m, k = mass_kg / (ground.state[0].density * spacing_m**2 * total), 0
    for row in range(first_row, rows):
        for column in range(first_column, columns):
            heights[row, column] += height_m * weights[k]
            k += 1
    note_change(ground, first_row, rows, first_column, columns)


@helper
def book(head: Any, ground: Ground, entry: Any, point: Vec3, mass_kg: float, shares: int) -> None:
    """Move a particle's entry to under a point, with so many of its shares."""
    if entry.shares:
        old_kg = mass_kg * entry.shares / SHARES
        _spread(head, ground, ground.level, entry.booked, entry.zone, -old_kg)
    entry.shares = shares
    if shares:
        _find_place(head, ground, entry, point)
        _spread(head, ground, ground.level, entry.booked, entry.zone, mass_kg * shares / SHARES)


@inlined
def _find_place(head: Any, ground: Ground, entry: Any, point: Vec3) -> None:
    """That is under the point, or at the nearest node that can take soil."""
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


@kernel
def keep_books(arrays: Arrays, ground: Ground, seconds: float) -> None:
    """Follow so many seconds. After infinitely many, all but the tool's load is ground."""
    head, state, tool = arrays.head[0], ground.state[0], arrays.tools[0]
    radius_m, velocity, spin = head.radius, read(tool.velocity), read(tool.spin)
    fastest_m_s = math.sqrt(dot(velocity, velocity)) + tool.reach * math.sqrt(dot(spin, spin))
    state.thrown_m_s -= head.gravity * min(seconds, 1.0) / 2
    state.thrown_m_s = max(state.thrown_m_s, _SLOW_M_S + 1.5 * fastest_m_s)
    closing = seconds == math.inf
    state.loose_kg = state.carried_kg = state.binned_kg = 0.0
    for i in range(head.count):
        entry = ground.entries[i]
        if entry.shares == SHARES and arrays.asleep[i]:
            continue
        point, mass_kg = centre_of(arrays, i), mass_of(arrays, i)
        moved = minus(point, read(entry.home))
        if entry.firm and dot(moved, moved) > (_DISTURBED * radius_m) ** 2:
            entry.firm = False
            _spread(head, ground, ground.firm, entry.home, OUTSIDE, -mass_kg)
        node = node_of(head, ground.level, point[0], point[1])
        held, zone = over_tool(state, point, radius_m), ground.zone[node]
        settled = arrays.asleep[i] and not held
        over = _SETTLES if settled else _LEAVES if entry.lying else _JOINS
        top_m = ground.level[node] + over * radius_m
        _slow_down(arrays.motion[i], state.thrown_m_s)
        entry.lying = entry.firm or (point[2] < top_m and zone != WALL) or (closing and not held)
        pace = SHARES if closing else 1
        shares = min(entry.shares + pace, SHARES) if entry.lying else max(entry.shares - pace, 0)
        moved_m2 = (point[0] - entry.booked[0]) ** 2 + (point[1] - entry.booked[1]) ** 2
        if shares != entry.shares or (shares and moved_m2 > (_MOVED * radius_m) ** 2):
            book(head, ground, entry, point, mass_kg, shares)
        if shares < SHARES:
            loose_kg = mass_kg * (1 - shares / SHARES)
            state.loose_kg += loose_kg
            with_tool = plus(velocity, cross(spin, minus(point, read(tool.position))))
            slip = minus(read(arrays.motion[i], VELOCITY), with_tool)
            if held and dot(slip, slip) < _SLOW_M_S**2:
                state.carried_kg += loose_kg
            elif zone == BIN and point[2] < state.rim_m:
                state.binned_kg += loose_kg


@inlined
def _slow_down(motion: Any, fastest_m_s: float) -> None:
    """Soft contacts store far more energy than real ones, and would shoot particles metres high."""
    velocity = read(motion, VELOCITY)
    if velocity[2] > 0 and dot(velocity, velocity) > fastest_m_s**2:
        write(motion, times(velocity, fastest_m_s / math.sqrt(dot(velocity, velocity))), VELOCITY)


@kernel
def list_loose(arrays: Arrays, entries: Any, grains: Any) -> int:
    """Write a GRAIN for each particle, of the volume that is not in `level`, and count them."""
    count = 0
    for i in range(arrays.head[0].count):
        if entries[i].shares < SHARES:
            grain = grains[count]
            write(grain.position_m, centre_of(arrays, i))
            write(grain.velocity_m_s, read(arrays.motion[i], VELOCITY))
            grain.radius_m = arrays.motion[i, RADIUS] * (1 - entries[i].shares / SHARES) ** (1 / 3)
            grain.id = arrays.grains[i].id
            count += 1
    return count
