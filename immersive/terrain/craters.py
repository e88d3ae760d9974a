"""Invented craters: a Poisson process on the sphere, one lattice for each octave of diameter.

Cells are cubes in body-fixed space. A crater is kept if it falls within half a cell of the datum
sphere, which gives an even density with no pole and no seam. On a small body they lie on its mesh.
"""

import math

import numpy as np

from immersive.geometry.vectors import Array
from immersive.terrain.compiled import helper, kernel
from immersive.terrain.hashing import cell_state, poisson, scramble, share, stream_for
from immersive.terrain.small_body.scatter import cubes_round, points_in_cube
from immersive.terrain.small_body.tree import Tree

MIN_DIAMETER_M = 0.02
_STREAM = 1
_CELL_DIAMETERS = 6.0
# No surface holds more craters than this many D^-2: they would erase one another.
_SATURATION = 0.3

# The columns of a crater's row.
X, Y, Z, DIAMETER, AGE, SHAPE, DEPTH = range(7)
COLUMNS = 7


@kernel
def craters_near(
    centre_m: Array,
    within_m: float,
    reach_diameters: float,
    octave: int,
    seed: int,
    density: float,
    exponent: float,
    radius_m: float,
    out: Array,
) -> int:
    """List the octave's craters within `within_m` + `reach_diameters` * D of a point on the datum.

    Returns their number; rows beyond the length of `out` are counted but not written.
    """
    law, stream = _law(octave, density, exponent), stream_for(seed, _STREAM, octave)
    return scatter(centre_m, within_m, reach_diameters, law, stream, radius_m, out)


@helper
def craters_on(
    centre_m: Array,
    within_m: float,
    reach_diameters: float,
    octave: int,
    seed: int,
    density: float,
    exponent: float,
    tree: Tree,
    out: Array,
) -> int:
    """Do as `craters_near` on a mesh, and list some that are a little farther too."""
    smallest_m, per_square, _ = _law(octave, density, exponent)
    side_m, per_m2 = _CELL_DIAMETERS * smallest_m, per_square / smallest_m**2
    middle_m = centre_m[0], centre_m[1], centre_m[2]
    within_m += 2 * reach_diameters * smallest_m
    stream = stream_for(seed, _STREAM, octave)
    found: int = np.int64(0)  # type: ignore[assignment]
    spans = [cubes_round(tree, middle_m, within_m, side_m, axis) for axis in range(3)]
    for i in range(spans[0][0], spans[0][1]):
        for j in range(spans[1][0], spans[1][1]):
            for k in range(spans[2][0], spans[2][1]):
                found = points_in_cube(
                    tree, (i, j, k), side_m, per_m2, stream, middle_m, within_m, out, found
                )
    for n in range(min(found, len(out))):
        _fill_traits(out, n, scramble(np.uint64(out[n, 3])), smallest_m, exponent)
    return found


@helper
def _law(octave: int, density: float, exponent: float) -> tuple[float, float, float]:
    smallest_m = MIN_DIAMETER_M * 2.0**octave
    crowding = min(density * smallest_m ** (2.0 - exponent), _SATURATION)
    return smallest_m, crowding * (1.0 - 2.0**-exponent), exponent


@helper
def _diameter_m(traits: np.uint64, smallest_m: float, exponent: float) -> float:
    return smallest_m * (1 - (1.0 - 2.0**-exponent) * share(traits, 0)) ** (-1 / exponent)


@helper
def _fill_traits(out: Array, n: int, traits: np.uint64, smallest_m: float, exponent: float) -> None:
    out[n, DIAMETER], out[n, DEPTH] = _diameter_m(traits, smallest_m, exponent), math.nan
    out[n, AGE], out[n, SHAPE] = share(traits, 1), share(traits, 2)


@helper
def scatter(
    centre_m: Array,
    within_m: float,
    reach_diameters: float,
    law: tuple[float, float, float],
    stream: np.uint64,
    radius_m: float,
    out: Array,
) -> int:
    """Do as `craters_near`, for any discs from one to two times a size wide.

    `law` is that size, their mean number in a square of that size, and their exponent.
    """
    smallest_m, per_square, exponent = law
    if per_square == 0.0:
        return 0
    cell_m = _CELL_DIAMETERS * smallest_m
    mean = per_square * _CELL_DIAMETERS**2
    chance_of_none = math.exp(-mean)
    # From here on, lengths are in cells.
    cx, cy, cz = centre_m[0] / cell_m, centre_m[1] / cell_m, centre_m[2] / cell_m
    radius = radius_m / cell_m
    farthest = (within_m + reach_diameters * 2 * smallest_m) / cell_m
    # The shell's thickness counts along the vertical, which the box must take in too.
    pad = farthest * (1.0 + 0.5 / radius)
    px, py = pad + 0.5 * abs(cx) / radius, pad + 0.5 * abs(cy) / radius
    pz = pad + 0.5 * abs(cz) / radius
    # How far from the sphere the middle of a cell that meets the shell can be.
    margin = 0.5 + min(0.5 * (abs(cx) + abs(cy) + abs(cz) + 1.8 * (pad + 2.4)) / radius, 0.87)
    inner2, outer2 = max(radius - margin, 0.0) ** 2, (radius + margin) ** 2
    found = 0
    for k in range(math.floor(cz - pz), math.floor(cz + pz) + 1):
        for j in range(math.floor(cy - py), math.floor(cy + py) + 1):
            across2 = (j + 0.5) ** 2 + (k + 0.5) ** 2
            i, last = math.floor(cx - px) - 1, math.floor(cx + px)
            while i < last:
                i += 1
                middle2 = (i + 0.5) ** 2 + across2
                if not inner2 <= middle2 <= outer2:
                    if last - i > 4:
                        i = max(i, _before_shell(i, last, inner2 - across2, outer2 - across2))
                    continue
                state = cell_state(stream, i, j, k)
                for _ in range(poisson(mean, chance_of_none, share(state, 0))):
                    state = scramble(state)
                    x, y, z = i + share(state, 0), j + share(state, 1), k + share(state, 2)
                    if (x - cx) ** 2 + (y - cy) ** 2 + (z - cz) ** 2 > pad * pad + 0.25:
                        continue
                    r = math.sqrt(x * x + y * y + z * z)
                    scale = radius / r
                    x, y, z = x * scale, y * scale, z * scale
                    apart2 = (x - cx) ** 2 + (y - cy) ** 2 + (z - cz) ** 2
                    if (abs(r - radius) > 0.5) | (apart2 > farthest**2):
                        continue
                    traits = scramble(~state)
                    diameter_m = _diameter_m(traits, smallest_m, exponent)
                    if apart2 * cell_m**2 > (within_m + reach_diameters * diameter_m) ** 2:
                        continue
                    if found < len(out):
                        out[found, X], out[found, Y] = x * cell_m, y * cell_m
                        out[found, Z] = z * cell_m
                        _fill_traits(out, found, traits, smallest_m, exponent)
                    found += 1
    return found


@helper
def _before_shell(i: int, last: int, inner2: float, outer2: float) -> int:
    """Return the last cell of a line that can be skipped, from one outside the shell."""
    if (i + 0.5) ** 2 < inner2:
        return math.floor(math.sqrt(inner2) - 0.5) - 1
    if i < 0 and outer2 > 0.0:
        return math.floor(-math.sqrt(outer2) - 0.5) - 1
    return last
