"""A block of soil that repeats along all three axes, from which the ground's particles are cut.

Its particles touch as many neighbours as a poured bed's do, but press on none. So any piece of it
lies still when it is cut out.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from immersive.geometry.vectors import Array

_RADII_ACROSS = 20
_ROUNDS = (15, 25, 40), (60, 100, 400)  # Of pushing apart; then of drawing together as well.


def contacts_each(packing: float) -> float:
    """Return the mean count of contacts in a poured bed, as fitted to the solver's own."""
    return float(np.clip(4.4 + 16 * (packing - 0.54), 3.0, 5.4))


@lru_cache(maxsize=8)
def make_block(packing: float, spread: float, radius_m: float, spacing_m: float) -> Any:
    """Return the sites, where each node's start and stop, and the block's height."""
    random = np.random.default_rng(0)
    nodes = math.ceil(_RADII_ACROSS * radius_m / spacing_m)
    side = nodes * spacing_m / radius_m
    count = round(packing * side**2 * _RADII_ACROSS / (4 / 3 * math.pi * (1 + spread**2)))
    radii = 1 + spread * random.uniform(-1, 1, count)
    size = np.array([side, side, 4 / 3 * math.pi * (radii**3).sum() / packing / side**2])
    centres = random.uniform(0, 1, (3, count)) * size[:, None]
    for touching, rounds in zip((0, contacts_each(packing)), _ROUNDS, strict=True):
        for steps in rounds:
            centres = _relaxed(centres, radii, size, round(touching * count / 2), steps)
    x, y, z = centres % size[:, None] * radius_m
    column, row = (x // spacing_m).astype(int), (y // spacing_m).astype(int)
    node = row * nodes + column
    sites = np.column_stack(
        (x - (column + 0.5) * spacing_m, y - (row + 0.5) * spacing_m, z, radii * radius_m)
    )
    stops = np.cumsum(counts := np.bincount(node, minlength=nodes**2))
    starts = np.column_stack((stops - counts, stops)).reshape(nodes, nodes, 2)
    return sites[node.argsort(kind="stable")], starts, size[2] * radius_m


def _relaxed(centres: Array, radii: Array, size: Array, joined: int, steps: int) -> Array:
    """Push overlapping particles apart, and draw so many of the nearest pairs into touch."""
    squares = np.zeros((len(radii),) * 2, np.float32)
    for values, length in zip(centres.astype(np.float32), size.tolist(), strict=True):
        apart = values[:, None] - values
        squares += (apart - length * np.rint(apart / length)) ** 2
    i, j = np.nonzero(squares < (2 * radii.max() + 0.7) ** 2)
    gaps = np.sqrt(squares[i, j]) - radii[i] - radii[j]
    near = np.flatnonzero((i < j) & (gaps < (0.4 if joined else 0.7)))
    near = near[gaps[near].argsort(kind="stable")]
    i, j = i[near], j[near]
    wrap = size[:, None] * np.rint((centres[:, i] - centres[:, j]) / size[:, None])
    reach, velocity = radii[i] + radii[j], np.zeros_like(centres)
    for _ in range(steps):
        apart = centres.take(i, axis=1) - centres.take(j, axis=1) - wrap
        push = reach / np.sqrt((apart * apart).sum(axis=0)) - 1
        np.maximum(push[joined:], 0, out=push[joined:])
        velocity *= 0.93 if joined else 0.6
        for axis, force in enumerate(0.3 * push * apart):
            velocity[axis] += np.bincount(i, force, len(radii)) - np.bincount(j, force, len(radii))
        centres = centres + velocity
    return centres
