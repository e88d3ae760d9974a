"""A floor of level-topped columns, one round each node, which may have cliffs."""

import math
from typing import Any

from immersive.geometry.vectors import Vec3
from immersive.regolith.algebra import dot
from immersive.regolith.compiled import helper, inlined


@inlined
def node_of(head: Any, floor: Any, x: float, y: float) -> tuple[int, int]:
    """Return the row and column of the nearest node."""
    rows, columns = floor.shape
    per_m = 1 / head.floor_spacing
    u, v = (x - head.floor_corner[0]) * per_m + 0.5, (y - head.floor_corner[1]) * per_m + 0.5
    return int(min(v, rows - 1.0) if v > 0 else 0.0), int(min(u, columns - 1.0) if u > 0 else 0.0)


@inlined
def nodes_round(head: Any, floor: Any, point: Vec3, reach_m: float) -> tuple[int, int, int, int]:
    """Return where the rows, then the columns, within reach of a point start and stop."""
    row, column = node_of(head, floor, point[0] - reach_m, point[1] - reach_m)
    last_row, last_column = node_of(head, floor, point[0] + reach_m, point[1] + reach_m)
    return row, last_row + 1, column, last_column + 1


@inlined
def from_column(head: Any, top_m: float, row: int, column: int, point: Vec3) -> Vec3:
    """Return the vector to a point from the nearest point of a column."""
    half_m = head.floor_spacing / 2
    x = point[0] - head.floor_corner[0] - column * head.floor_spacing
    y = point[1] - head.floor_corner[1] - row * head.floor_spacing
    x, y = x - min(max(x, -half_m), half_m), y - min(max(y, -half_m), half_m)
    return x, y, max(point[2] - top_m, 0.0)


@helper
def clearance_m(head: Any, floor: Any, point: Vec3, reach_m: float) -> float:
    """Return a point's distance from the columns, or `reach_m` if that is less."""
    first_row, rows, first_column, columns = nodes_round(head, floor, point, reach_m)
    least_m2 = math.inf
    for row in range(first_row, rows):
        for column in range(first_column, columns):
            if point[2] - floor[row, column] < reach_m:
                away = from_column(head, floor[row, column], row, column, point)
                least_m2 = min(least_m2, dot(away, away))
    return min(math.sqrt(least_m2), reach_m)
