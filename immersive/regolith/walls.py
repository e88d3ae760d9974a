"""Where particles touch tools and the floor."""

import math
from typing import Any

from immersive.geometry.vectors import Vec3
from immersive.regolith.algebra import (
    dot,
    inverse,
    minus,
    read,
    read_turn,
    rotated,
    times,
    write,
)
from immersive.regolith.compiled import helper, inlined
from immersive.regolith.layout import (
    FLOOR,
    MAX_TOUCHES,
    RADIUS,
    SKIN,
    TOOL_SKIN,
    Arrays,
)
from immersive.regolith.parts import from_part, grid_cell
from immersive.regolith.terraces import clearance_m, from_column, nodes_round

# Normals with a greater cosine are one contact: on facets side by side, or from step to step.
SAME = 0.8


@inlined
def over_floor(head: Any, floor: Any, point: Vec3) -> tuple[Vec3, float]:
    """Return the floor's normal under a point, and the distance from that tangent plane."""
    rows, columns = floor.shape
    per_m = 1 / head.floor_spacing
    x, y = (point[0] - head.floor_corner[0]) * per_m, (point[1] - head.floor_corner[1]) * per_m
    u = min(x, columns - 1.0) if x > 0 else 0.0
    v = min(y, rows - 1.0) if y > 0 else 0.0
    column, row = min(int(u), columns - 2), min(int(v), rows - 2)
    low, high = floor[row, column], floor[row + 1, column]
    low_rise, high_rise = floor[row, column + 1] - low, floor[row + 1, column + 1] - high
    low, high = low + low_rise * (u - column), high + high_rise * (u - column)
    east = (low_rise + (high_rise - low_rise) * (v - row)) * per_m if u == x else 0.0
    north = (high - low) * per_m if v == y else 0.0
    up = 1 / math.sqrt(1 + east * east + north * north)
    return (-east * up, -north * up, up), (point[2] - low - (high - low) * (v - row)) * up


@helper
def near_tool(arrays: Arrays, i: int, index: int) -> bool:
    """Say whether a particle may touch a tool before either needs a new anchor."""
    tool = arrays.tools[index]
    away = minus(read(arrays.grains[i].anchor), read(tool.anchor))
    point = rotated(inverse(read_turn(tool.anchor_turn)), away)
    cell = grid_cell(tool, point)
    if cell >= 0 and tool.present:
        reach_m = arrays.motion[i, RADIUS] + (SKIN / 2 + TOOL_SKIN) * arrays.head[0].radius
        for entry in range(arrays.grid_starts[cell], arrays.grid_starts[cell + 1]):
            part = arrays.parts[arrays.grid_parts[entry]]
            away = from_part(part, point)
            if dot(away, away) < (reach_m + part.rounding) ** 2:
                return True
    return False


@inlined
def near_terraces(arrays: Arrays, i: int) -> bool:
    head = arrays.head[0]
    reach_m = arrays.motion[i, RADIUS] + SKIN / 2 * head.radius
    return clearance_m(head, arrays.floor, read(arrays.grains[i].anchor), reach_m) < reach_m


@inlined
def walls_near(arrays: Arrays, i: int) -> int:
    """Return a bit for each tool that a particle may touch, and one for the floor."""
    head = arrays.head[0]
    low_m = arrays.grains[i].anchor[2] - arrays.motion[i, RADIUS] - SKIN / 2 * head.radius
    bits = 1 << FLOOR if low_m < head.floor_top else 0
    if head.terraced:
        bits = near_terraces(arrays, i) << FLOOR
    for index in range(head.tools):
        if near_tool(arrays, i, index):
            bits |= 1 << index
    return bits


@inlined
def find_contacts(arrays: Arrays, tool: Any, centre: Vec3, radius_m: float) -> int:
    """Fill `found` with the normals and overlaps of a particle on a tool, and count them."""
    turn, found = read_turn(tool.turn), arrays.found
    point = rotated(inverse(turn), minus(centre, read(tool.position)))
    cell, count = grid_cell(tool, point), 0
    if cell < 0:
        return 0
    for entry in range(arrays.grid_starts[cell], arrays.grid_starts[cell + 1]):
        part = arrays.parts[arrays.grid_parts[entry]]
        away = from_part(part, point)
        if 0 < dot(away, away) < (radius_m + part.rounding) ** 2:
            distance_m = math.sqrt(dot(away, away))
            normal = times(rotated(turn, away), 1 / distance_m)
            count = _note(found, count, normal, radius_m + part.rounding - distance_m)
    return count


@helper
def find_terraces(head: Any, floor: Any, found: Any, centre: Vec3, radius_m: float) -> int:
    """Do the same for a particle on a terraced floor."""
    first_row, rows, first_column, columns = nodes_round(head, floor, centre, radius_m)
    count = 0
    for row in range(first_row, rows):
        for column in range(first_column, columns):
            away = from_column(head, floor[row, column], row, column, centre)
            if 0 < dot(away, away) < radius_m**2:
                distance_m = math.sqrt(dot(away, away))
                count = _note(found, count, times(away, 1 / distance_m), radius_m - distance_m)
    return count


@inlined
def _note(found: Any, count: int, normal: Vec3, overlap_m: float) -> int:
    """Add a contact to those found, unless a deeper one is much the same. Returns their count."""
    same = 0
    while same < count and dot(normal, read(found[same])) < SAME:
        same += 1
    if same < MAX_TOUCHES and (same == count or overlap_m > found[same, 3]):
        write(found[same], normal)
        found[same, 3] = overlap_m
        return max(count, same + 1)
    return count
