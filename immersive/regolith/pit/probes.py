"""Points over a tool's surface, by which it meets the height field."""

import math
from typing import Any

import numpy as np

from immersive.geometry.vectors import Array
from immersive.regolith.layout import PLATE, RING
from immersive.regolith.shapes import ToolShape

_MOST, _MOST_CHOSEN = 3000, 400


def probes_of(shape: ToolShape, gap_m: float) -> Array:
    """Return rows of x, y, z and rounding, about a gap apart, or further on a very large tool."""
    low, high = shape.bounds_m()
    gap_m = max(gap_m, float((high.max(axis=0) - low.min(axis=0)).max()) / 150)
    points = np.concatenate([_on_part(part, gap_m) for part in shape.parts])
    while len(points) > _MOST:
        points, gap_m = _thinned(points, gap_m / 2), gap_m * 1.25
    return points


def spread_over(points: Array, reach_m: float) -> Array:
    """Choose a few of the points, so that every other is within reach of one of them."""
    away_m2 = ((points[:, :3] - points[:, :3].mean(axis=0)) ** 2).sum(axis=1) + reach_m**2
    chosen: list[int] = []
    while away_m2.max() >= reach_m**2 and len(chosen) < _MOST_CHOSEN:
        chosen.append(int(away_m2.argmax()))
        away_m2 = np.minimum(away_m2, ((points[:, :3] - points[chosen[-1], :3]) ** 2).sum(axis=1))
    return points[chosen]


def _thinned(points: Array, cell_m: float) -> Array:
    """Keep the outermost point in each cell of a grid."""
    away = np.linalg.norm(points[:, :3] - points[:, :3].mean(axis=0), axis=1)
    points = points[(-away).argsort(kind="stable")]
    return points[np.unique(points[:, :3] // cell_m, axis=0, return_index=True)[1]]


def _on_part(part: Any, gap_m: float) -> Array:
    def shares(length_m: float) -> Array:
        return np.linspace(0, 1, math.ceil(length_m / gap_m) + 1)[:, None]

    a, b, c, rounding_m = part["a"], part["b"], part["c"], float(part["rounding"])
    if part["kind"] == PLATE:
        u, v = ((2 * shares(2 * half) - 1) * half for half in part["half"])
        points = a + (u * b)[:, None] + v * c
    elif part["kind"] == RING:
        line = a + shares(math.dist(a, b)) * (b - a)
        turn = math.tau * shares(math.tau * max(a[0], b[0]))
        points = np.stack(
            (line[:, 0] * np.cos(turn), line[:, 0] * np.sin(turn), line[:, 1] + 0 * turn), axis=-1
        )
    elif (longest_m := max(math.dist(a, b), math.dist(a, c), math.dist(b, c))) < gap_m:
        points = np.array((a, b, c))
    else:
        u = shares(longest_m)
        points = (a + (u * (b - a))[:, None] + u * (c - a))[u + u.T < 1 + 1e-9]
    points = points.reshape(-1, 3)
    if rounding_m > gap_m / 2:
        count = math.ceil(4 * math.pi * (rounding_m / gap_m) ** 2) + 6
        z, turn = np.linspace(-1, 1, count), np.arange(count) * math.pi * (3 - math.sqrt(5))
        ball = np.column_stack((*np.sqrt(1 - z * z) * (np.cos(turn), np.sin(turn)), z))
        points, rounding_m = (points[:, None] + rounding_m * ball).reshape(-1, 3), 0.0
    return np.column_stack((points, np.full(len(points), rounding_m)))
