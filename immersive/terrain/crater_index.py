"""Catalogue craters, hashed by octave and cell so that a search costs the same at any number."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.terrain.compiled import helper, kernel
from immersive.terrain.crater_rows import Craters
from immersive.terrain.craters import AGE, COLUMNS, DEPTH, DIAMETER, MIN_DIAMETER_M, SHAPE, X, Y, Z
from immersive.terrain.hashing import cell_state, share

_CELL_DIAMETERS = 12.0
_OCTAVES = 32


class CraterIndex(NamedTuple):
    rows: Array  # By octave, then by bucket.
    buckets: NDArray[np.int64]  # Each octave's first bucket, and one past the last.
    starts: NDArray[np.int64]  # Each bucket's first row, and one past the last.


NO_CRATERS = CraterIndex(
    np.empty((0, COLUMNS)), np.zeros(_OCTAVES + 1, np.int64), np.zeros(1, np.int64)
)


def index_craters(craters: Craters, radius_m: float | None) -> CraterIndex:
    """Return an index of CRATER rows, which are put on the datum if one is given."""
    rows = np.empty((len(craters), COLUMNS))
    centres_m = craters["centre_body_m"]
    with np.errstate(invalid="ignore", divide="ignore"):
        radii_m = np.linalg.norm(centres_m, axis=1, keepdims=True)
        rows[:, :3] = centres_m * (1.0 if radius_m is None else radius_m / radii_m)
    rows[:, DIAMETER], rows[:, AGE] = craters["diameter_m"], craters["age"].clip(0.0, 1.0)
    rows[:, DEPTH], rows[:, SHAPE] = craters["depth_m"], 0.0
    bad = ~np.isfinite(rows[:, [X, Y, Z, DIAMETER, AGE]]).all(axis=1)
    bad |= (rows[:, DIAMETER] <= 0) | (rows[:, DEPTH] < 0) | np.isinf(rows[:, DEPTH])
    if bad.any():
        raise ImmersiveError(
            f"Listed crater {bad.argmax() + 1} needs a place, an age, a positive diameter and a "
            "depth that is not negative. Correct it in its catalogue."
        )
    octaves = np.log2(rows[:, DIAMETER] / MIN_DIAMETER_M).clip(0, _OCTAVES - 1).astype(np.int64)
    buckets = np.append(0, np.bincount(octaves, minlength=_OCTAVES).cumsum())
    homes = np.empty(len(rows), np.int64)
    if len(rows):
        _find_homes(rows, octaves, buckets, homes)
    starts = np.append(0, np.bincount(homes, minlength=len(rows)).cumsum())
    return CraterIndex(rows[np.argsort(homes, kind="stable")], buckets, starts)


@helper
def _cell(row: Array, cell_m: float) -> tuple[int, int, int]:
    return math.floor(row[X] / cell_m), math.floor(row[Y] / cell_m), math.floor(row[Z] / cell_m)


@helper
def _bucket(i: int, j: int, k: int, first: int, count: int) -> np.int64:
    return first + np.int64(cell_state(np.uint64(0), i, j, k) % np.uint64(count))


@kernel
def _find_homes(
    rows: Array, octaves: NDArray[np.int64], buckets: NDArray[np.int64], out: NDArray[np.int64]
) -> None:
    for n in range(len(rows)):
        octave = octaves[n]
        i, j, k = _cell(rows[n], _CELL_DIAMETERS * MIN_DIAMETER_M * 2.0**octave)
        out[n] = _bucket(i, j, k, buckets[octave], buckets[octave + 1] - buckets[octave])
        # By place, not by row, so that a crater keeps its shape in any catalogue.
        i, j, k = _cell(rows[n], 0.25 * MIN_DIAMETER_M * 2.0**octave)
        rows[n, SHAPE] = share(cell_state(np.uint64(1), i, j, k), 0)


@helper
def listed_near(
    centre_m: Array,
    within_m: float,
    reach_diameters: float,
    octave: int,
    index: CraterIndex,
    out: Array,
) -> int:
    """Do as `craters_near`, for listed craters."""
    rows, buckets, starts = index
    if octave >= _OCTAVES or buckets[octave + 1] == buckets[octave]:
        return 0
    first, count = buckets[octave], buckets[octave + 1] - buckets[octave]
    smallest_m = MIN_DIAMETER_M * 2.0**octave
    cell_m = _CELL_DIAMETERS * smallest_m
    far_m = within_m + reach_diameters * 2 * smallest_m
    cx, cy, cz = centre_m[0], centre_m[1], centre_m[2]
    i0, j0 = math.floor((cx - far_m) / cell_m), math.floor((cy - far_m) / cell_m)
    k0 = math.floor((cz - far_m) / cell_m)
    ni, nj = math.floor((cx + far_m) / cell_m) + 1 - i0, math.floor((cy + far_m) / cell_m) + 1 - j0
    nk = math.floor((cz + far_m) / cell_m) + 1 - k0
    scan = float(ni) * nj * nk > count  # Then it is quicker to look at every crater.
    found = 0
    for cell in range(1 if scan else ni * nj * nk):
        i, j, k = i0 + cell % ni, j0 + cell // ni % nj, k0 + cell // (ni * nj)
        bucket = first if scan else _bucket(i, j, k, first, count)
        for n in range(starts[bucket], starts[bucket + (count if scan else 1)]):
            row = rows[n]
            apart_m2 = (row[X] - cx) ** 2 + (row[Y] - cy) ** 2 + (row[Z] - cz) ** 2
            near = apart_m2 <= (within_m + reach_diameters * row[DIAMETER]) ** 2
            if near and (scan or _cell(row, cell_m) == (i, j, k)):
                if found < len(out):
                    for column in range(COLUMNS):
                        out[found, column] = row[column]
                found += 1
    return found
