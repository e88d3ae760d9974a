"""The craters round a place, invented or listed, as CRATER rows."""

import math

import numpy as np

from immersive.geometry.vectors import Array
from immersive.terrain.compiled import helper, kernel
from immersive.terrain.crater_index import CraterIndex, listed_near
from immersive.terrain.crater_rows import CRATER, Craters
from immersive.terrain.craters import (
    AGE,
    COLUMNS,
    DEPTH,
    DIAMETER,
    MIN_DIAMETER_M,
    craters_near,
    craters_on,
)
from immersive.terrain.ground_spec import GroundSpec
from immersive.terrain.small_body.tree import NO_TREE, Floats, Tree, Triangles


def search_craters(
    up_body: Array,
    within_m: float,
    reach_diameters: float,
    min_diameter_m: float,
    radius_m: float,
    largest_m: float,
    spec: GroundSpec,
    seed: int,
    listed: CraterIndex,
    tree: Tree = NO_TREE,
) -> tuple[Craters, int]:
    """Return the craters, and how many of them, at the start, are invented.

    On a `tree`, the search is round the point that is `radius_m` out along `up_body`.
    """
    centre_m = np.multiply(up_body, radius_m / math.hypot(*up_body))
    sizes_m = (
        min_diameter_m,
        spec.smallest_crater_m,
        min(spec.largest_crater_m or largest_m, largest_m),
    )
    law = (spec.crater_density, spec.crater_exponent)
    numbers = np.array((within_m, reach_diameters, radius_m, *sizes_m, *law), float)
    rows = np.empty((256, COLUMNS))
    while True:
        invented, count = _search(centre_m, numbers, seed, *listed, *tree, rows)
        if count <= len(rows):
            break
        rows = np.empty((2 * count, COLUMNS))
    craters = np.empty(count, CRATER)
    craters["centre_body_m"], craters["diameter_m"] = rows[:count, :3], rows[:count, DIAMETER]
    craters["age"], craters["depth_m"] = rows[:count, AGE], rows[:count, DEPTH]
    return craters, invented


@kernel
def _search(
    centre_m: Array,
    numbers: Array,
    seed: int,
    rows: Array,
    buckets: np.ndarray,
    starts: np.ndarray,
    vertices_m: Floats,
    triangles: Triangles,
    boxes_m: Floats,
    out: Array,
) -> tuple[int, int]:
    """Return the counts of invented craters and of all; too many for `out` if it is too short."""
    within_m, reach, radius_m, wanted_m, smallest_m, largest_m, density, exponent = numbers[:8]
    listed, count = CraterIndex(rows, buckets, starts), 0
    low_m = max(wanted_m, smallest_m)
    for octave in range(_octave(low_m), _octave(largest_m) + 1):
        rest = out[count:]
        search = centre_m, within_m, reach, octave, seed, density, exponent
        if len(triangles):
            found = craters_on(*search, Tree(vertices_m, triangles, boxes_m), rest)
        else:
            found = craters_near(*search, radius_m, rest)
        if found > len(rest):
            return 0, count + found
        count += _keep(rest, found, low_m, largest_m)
    invented = count
    for octave in range(_octave(wanted_m), len(listed.buckets) - 1):
        rest = out[count:]
        found = listed_near(centre_m, within_m, reach, octave, listed, rest)
        if found > len(rest):
            return 0, count + found
        count += _keep(rest, found, wanted_m, math.inf)
    return invented, count


@helper
def _octave(diameter_m: float) -> int:
    return math.floor(math.log2(max(diameter_m / MIN_DIAMETER_M, 1.0)))


@helper
def _keep(rows: Array, count: int, low_m: float, high_m: float) -> int:
    kept = 0
    for n in range(count):
        if low_m <= rows[n, DIAMETER] <= high_m:
            for column in range(COLUMNS):
                rows[kept, column] = rows[n, column]
            kept += 1
    return kept
