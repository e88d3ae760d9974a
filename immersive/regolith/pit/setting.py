"""Setting out a pit's maps."""

import math
from typing import Any

import numpy as np

from immersive.regolith import layout
from immersive.regolith.checks import numbers, within
from immersive.regolith.layout import Arrays
from immersive.regolith.pit.block import make_block
from immersive.regolith.pit.ground import ENTRY, RIM, STATE, TILE, WALL, Ground
from immersive.regolith.solver import Regolith

_MOST_NODES = 2048
_COHESIVE_DEG = 3.0  # How much steeper than its friction angle the solver's cohesive soil heaps.
_WALL_NODES = 4  # A trench's wall is drawn over so many.


def lay_ground(
    bed: Regolith, most: int, spacing_m: float, ground_m: Any, hard_m: Any, disturbed_m: Any
) -> tuple[Arrays, Ground]:
    """Take over an empty bed's arrays, with room for so many particles, and give it a floor."""
    level = np.ascontiguousarray(numbers(ground_m, (-1, -1), 1000, "The ground's heights"))
    for nodes in level.shape:
        within(nodes, 4 * RIM, _MOST_NODES, "The count of nodes along the ground")
    hard = np.ascontiguousarray(numbers(hard_m, level.shape, 1e6, "The hard ground's heights"))
    firm = level.copy()
    if disturbed_m is not None:
        firm -= np.maximum(numbers(disturbed_m, level.shape, 1000, "The disturbed depths"), 0)
    zone = np.where(hard > level + bed.radius_m, WALL, 0).astype(np.uint8)
    zone[0, 0] = 0  # So that there is always somewhere to put soil.

    soil, own = bed.soil, bed._arrays
    kept = "head", "tools", "parts", "grid_starts", "grid_parts"
    arrays = layout.allocate(most)._replace(
        floor=np.maximum(level, hard), **{name: getattr(own, name) for name in kept}
    )
    head = arrays.head[0]
    head["floor_corner"] = -spacing_m * (np.array(level.shape[::-1]) // 2)
    head["floor_spacing"], head["terraced"] = spacing_m, True
    head["cell_m"] = 1.0001 * (2 * (1 + soil.spread) + layout.SKIN) * bed.radius_m

    sites, starts, block_m = make_block(soil.packing, soil.spread, bed.radius_m, spacing_m)
    starts = np.roll(starts, bed.random.integers(len(starts), size=2), (0, 1))
    sites = sites + np.array((0, 0, bed.random.uniform(0, block_m), 0))
    state = np.zeros(1, STATE)
    friction = math.radians(soil.friction_angle_deg)
    weight_n_m3 = soil.bulk_density_kg_m3 * bed.gravity_m_s2
    # Rankine's height of an unsupported cut.
    cut_m = 4 * soil.cohesion_pa / weight_n_m3 * math.tan(math.pi / 4 + friction / 2)
    state["repose"] = math.tan(friction + math.radians(_COHESIVE_DEG) * (soil.adhesion_pa > 0))
    state["density"], state["stands_m"] = soil.bulk_density_kg_m3, cut_m / _WALL_NODES
    state["block_m"], state["room"], state["rim_m"] = block_m, 1.0, -math.inf
    tiles = [math.ceil(nodes / TILE) for nodes in level.shape]
    return arrays, Ground(
        level=level,
        firm=firm,
        hard=hard,
        zone=zone,
        found=level.copy(),
        wanted=np.full(level.shape, math.inf),
        spare=np.full(level.shape, math.inf),
        live=np.zeros(tiles, bool),
        sliding=np.zeros(tiles, bool),
        sites=sites,
        site_starts=np.ascontiguousarray(starts),
        entries=np.zeros(most, ENTRY),
        numbers=np.zeros(most, np.int32),
        weights=np.zeros(1024),
        state=state,
    )
