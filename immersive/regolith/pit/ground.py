"""The pit's arrays, beside the solver's. Maps are [row, column], over the solver's floor.

`level` is the books and the picture at once: all the soil that lies on the ground, be it particles
or not. Making or absorbing a particle does not touch it. Only a particle's moves do.
"""

from typing import Any, NamedTuple

import numpy as np

TILE = 16  # Nodes across. Only tiles where something is going on are visited.
RIM = 4  # Nodes along the edges that are never dug.
# Zones. Soil is never spread from one to another, and none lies on a wall: a rock's or the bin's.
OUTSIDE, BIN, WALL = range(3)
SHARES = 4

ENTRY = np.dtype(
    [
        ("booked", "f8", 2),  # Where `level` holds its volume.
        ("home", "f8", 3),  # Where it was made.
        ("zone", "u1"),
        ("lying", "?"),  # It belongs in `level`. If not it is loose, and drawn by itself.
        ("shares", "u1"),  # How many of its SHARES are in `level`. They change one at a time.
        ("firm", "?"),  # It is undisturbed ground.
    ],
    align=True,
)
STATE = np.dtype(
    [
        ("density", "f8"),
        ("repose", "f8"),  # A tangent.
        ("stands_m", "f8"),  # What cohesion adds to the drop between two nodes.
        ("block_m", "f8"),  # The height at which the block repeats.
        ("next_id", "i8"),
        ("next_tile", "i8"),  # Where slumping goes on.
        ("changed", "i8", 4),  # Where the rows, then the columns, that changed start and stop.
        ("loose_kg", "f8"),
        ("carried_kg", "f8"),
        ("binned_kg", "f8"),  # Loose, but in the bin.
        ("rim_m", "f8"),
        ("thrown_m_s", "f8"),  # The fastest that the tool can lately have thrown soil.
        ("room", "f8"),  # Scales the margins round the tool, to keep within the count.
        ("heading", "f8", 3),  # Up to 1 long.
        ("low", "f8", 3),  # The corners of a box round the tool.
        ("high", "f8", 3),
        ("position", "f8", 3),  # The tool, a tick ago.
        ("velocity", "f8", 3),
        ("turn", "f8", 4),
        ("impulse", "f8", 3),
        ("coast_s", "f8"),  # How much longer the wrist keeps its velocity.
    ],
    align=True,
)


class Ground(NamedTuple):
    level: Any
    firm: Any  # The same, of only the undisturbed soil.
    hard: Any
    zone: Any
    found: Any  # `level` at the start. Its slopes hold, however steep.
    wanted: Any  # The tool needs particles down to here.
    spare: Any  # Infinite between calls.
    live: Any  # Tiles where the floor may rise.
    sliding: Any  # Tiles where soil may slump.
    sites: Any  # The block's particles: x and y from their node, z and radius.
    site_starts: Any  # [row, column] in the block: where a node's sites start and stop.
    entries: Any  # One for each particle.
    numbers: Any  # Scratch, likewise.
    weights: Any  # Scratch.
    state: Any
