"""Noise and craters, from the finest octave up, on one compact cluster of points."""

import math
from typing import NamedTuple

import numpy as np

from immersive.geometry.vectors import Array
from immersive.terrain.compiled import helper
from immersive.terrain.crater_index import CraterIndex, listed_near
from immersive.terrain.crater_profiles import REACH_RADII
from immersive.terrain.crater_shape import carve, shape_of
from immersive.terrain.craters import (
    AGE,
    COLUMNS,
    DIAMETER,
    MIN_DIAMETER_M,
    X,
    Y,
    Z,
    craters_near,
    craters_on,
)
from immersive.terrain.hashing import stream_for
from immersive.terrain.noise import RMS_SLOPE, noise_chunks
from immersive.terrain.relief_work import (
    BEFORE,
    CHUNK,
    CLODS,
    HEIGHT,
    LUMPS,
    NOISE,
    OWN,
    PIXEL,
    PX,
    PY,
    PZ,
    SHINE,
    slot,
    step,
)
from immersive.terrain.small_body.tree import Tree

# A DEM holds nothing smaller than two of its pixels; invented relief has faded out at this many.
LARGEST_PX = 2.5
_NOISE_STREAM = 2
_MOTTLE = 0.03
# Height per cell of the clods of the finest octaves, and how patchy each next octave makes them.
_CLODS = np.array((0.5, 0.45, 0.3, 0.15))
_PATCHINESS = np.array((0.0, 0.0, 0.0, 1.0, 1.2, 1.0, 0.8, 0.8))
# A cluster shares one search while its radius in crater diameters, squared, is at most this much
# a point: about two craters a point.
_SHARED_SEARCH = 12.0


class Laws(NamedTuple):
    radius_m: float
    density: float
    exponent: float
    smallest_crater_m: float
    largest_crater_m: float
    largest_m: float  # Where invented relief has faded out on the coarsest DEM.
    resolved_crater_px: float
    roughness: float
    hurst: float
    clods: float
    spacing_m: float


class Scratch(NamedTuple):
    work: Array
    groups: Array  # The centre and radius of each group of points,
    chunks: Array  # and of each chunk, and last of the whole cluster.
    found: Array


@helper
def add_octaves(
    scratch: Scratch,
    count: int,
    group: int,
    laws: Laws,
    seed: int,
    listed: CraterIndex,
    tree: Tree,
    table: Array,
) -> None:
    """Turn the position and PIXEL of `count` points into HEIGHT and SHINE.

    Each `group` points in a row, one or a quarter of a chunk, are tested together against a crater.
    The points lie on `tree`, or on the datum if that is empty.
    """
    work, groups, chunks, found = scratch
    pixel_m = _begin(work, count, group, groups)
    last, per_chunk = (count + CHUNK - 1) // CHUNK, CHUNK // group
    datum_m = 0.0 if len(tree.triangles) else laws.radius_m
    for chunk in range(last):
        stop = min((chunk + 1) * per_chunk, count // group)
        _bound(groups, chunk * per_chunk, stop, datum_m, chunks, chunk)
    _bound(chunks, 0, last, datum_m, chunks, last)
    cluster = chunks[last]
    top_m = min(LARGEST_PX * pixel_m, laws.largest_m)
    reach_m = top_m
    for octave in range(len(listed.buckets) - 1):
        if listed.buckets[octave + 1] > listed.buckets[octave]:
            listed_m = MIN_DIAMETER_M * 2.0 ** (octave + 1)
            reach_m = max(top_m, min(listed_m, laws.resolved_crater_px * pixel_m))
    octave = math.floor(math.log2(max(1.5 * laws.spacing_m / MIN_DIAMETER_M, 1.0)))
    size_m = MIN_DIAMETER_M * 2.0**octave
    while size_m < reach_m:
        shared = cluster[3] ** 2 < _SHARED_SEARCH * count * size_m**2
        for part in range(1 if shared else count // group):
            around = cluster if shared else groups[part]
            craters, invented = _gather(around, octave, top_m, laws, seed, listed, tree, found)
            if len(craters):
                first, stop = (0, count // group) if shared else (part, part + 1)
                _carve_all(craters, invented, scratch, first, stop, group, laws, table)
        _settle(work, count)
        weight = step(size_m / laws.spacing_m - 1.5)
        if weight > 0.0 and 2 * size_m < reach_m:
            noise_chunks(work, count, size_m, stream_for(seed, _NOISE_STREAM, octave))
            _add_noise(work, count, octave, weight, laws)
        octave, size_m = octave + 1, 2 * size_m
    for point in range(count):
        n = slot(point)
        work[n + HEIGHT] += work[n + BEFORE] + work[n + CLODS]


@helper
def _begin(work: Array, count: int, group: int, groups: Array) -> float:
    """Clear the sums, bound the groups, and return the largest pixel."""
    pixel_m = 0.0
    for index in range(count // group):
        start = slot(index * group)
        end = start + np.uint64(group - 1)
        x, y = (work[start + PX] + work[end + PX]) / 2, (work[start + PY] + work[end + PY]) / 2
        z, most_m2 = (work[start + PZ] + work[end + PZ]) / 2, 0.0
        for n in range(start, start + np.uint64(group)):
            apart_m2 = (work[n + PX] - x) ** 2 + (work[n + PY] - y) ** 2 + (work[n + PZ] - z) ** 2
            most_m2, pixel_m = max(most_m2, apart_m2), max(pixel_m, work[n + PIXEL])
            work[n + HEIGHT] = work[n + SHINE] = work[n + OWN] = work[n + BEFORE] = 0.0
            work[n + NOISE] = work[n + LUMPS] = work[n + CLODS] = 0.0
        groups[index, 0], groups[index, 1], groups[index, 2] = x, y, z
        groups[index, 3] = math.sqrt(most_m2)
    return pixel_m


@helper
def _bound(spheres: Array, first: int, stop: int, radius_m: float, out: Array, row: int) -> None:
    """Write a sphere, centred on the datum if there is one, that holds some others."""
    x, y, z = 1e-9, 0.0, 0.0
    for n in range(first, stop):
        x, y, z = x + spheres[n, 0], y + spheres[n, 1], z + spheres[n, 2]
    scale = radius_m / math.sqrt(x * x + y * y + z * z) if radius_m else 1 / (stop - first)
    x, y, z, within_m = x * scale, y * scale, z * scale, 0.0
    for n in range(first, stop):
        apart_m2 = (spheres[n, 0] - x) ** 2 + (spheres[n, 1] - y) ** 2 + (spheres[n, 2] - z) ** 2
        within_m = max(within_m, math.sqrt(apart_m2) + spheres[n, 3])
    out[row, 0], out[row, 1], out[row, 2], out[row, 3] = x, y, z, within_m


@helper
def _meets(spheres: Array, n: np.uint64, x: float, y: float, z: float, reach_m: float) -> bool:
    apart_m2 = (spheres[n, 0] - x) ** 2 + (spheres[n, 1] - y) ** 2 + (spheres[n, 2] - z) ** 2
    return apart_m2 < (reach_m + spheres[n, 3]) ** 2


@helper
def _gather(
    around: Array,
    octave: int,
    top_m: float,
    laws: Laws,
    seed: int,
    listed: CraterIndex,
    tree: Tree,
    found: Array,
) -> tuple[Array, int]:
    """Return the octave's craters that reach a disc, and how many at the start are invented."""
    size_m, reach = MIN_DIAMETER_M * 2.0**octave, REACH_RADII / 2
    wanted = 2 * size_m > laws.smallest_crater_m and size_m < min(top_m, laws.largest_crater_m)
    while True:
        invented = 0
        search = around, around[3], reach, octave, seed, laws.density, laws.exponent
        if wanted and len(tree.triangles):
            invented = craters_on(*search, tree, found)
        elif wanted:
            invented = craters_near(*search, laws.radius_m, found)
        count = invented
        if len(listed.rows):
            count += listed_near(around, around[3], reach, octave, listed, found[invented:])
        if count <= len(found):
            return found[:count], invented
        found = np.empty((count, COLUMNS))


@helper
def _carve_all(
    found: Array,
    invented: int,
    scratch: Scratch,
    first: int,
    stop: int,
    group: int,
    laws: Laws,
    table: Array,
) -> None:
    """Carve craters into the groups from `first` to `stop`."""
    work, groups, chunks, _ = scratch
    per_chunk = CHUNK // group
    first_chunk, stop_chunk = first // per_chunk, (stop - 1) // per_chunk + 1
    for index in _oldest_first(found):
        crater = found[index]
        diameter_m = crater[DIAMETER]
        gone_px, gone_m = laws.resolved_crater_px, math.inf
        if index < invented:
            gone_px, gone_m = LARGEST_PX, laws.largest_m
            if not laws.smallest_crater_m <= diameter_m <= laws.largest_crater_m:
                continue
        if diameter_m <= 1.5 * laws.spacing_m:
            continue
        shape = shape_of(crater, laws.spacing_m, gone_px, gone_m, table)
        x, y, z, reach_m = crater[X], crater[Y], crater[Z], REACH_RADII / 2 * diameter_m
        for chunk in range(first_chunk, stop_chunk):
            if not _meets(chunks, np.uint64(chunk), x, y, z, reach_m):
                continue
            g, end = max(first, chunk * per_chunk), min(stop, (chunk + 1) * per_chunk)
            while g < end:
                run = g
                while g < end and _meets(groups, np.uint64(g), x, y, z, reach_m):
                    g += 1
                if g > run:
                    start = slot(run * group)
                    carve(shape, work, start, start + np.uint64((g - run) * group), table)
                g += 1


@helper
def _oldest_first(found: Array) -> np.ndarray:
    """Shell's sort, which compiles far sooner than numba's own. Place breaks ties."""
    order = np.empty(len(found), np.int64)
    for n in range(len(found)):
        order[n] = n
    gap = len(found)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for n in range(gap, len(found)):
            moved, at = order[n], n
            key = (found[moved, AGE], found[moved, X], found[moved, Y])
            while at >= gap:
                other = order[at - gap]
                if (found[other, AGE], found[other, X], found[other, Y]) >= key:
                    break
                order[at], at = other, at - gap
            order[at] = moved
    return order


@helper
def _settle(work: Array, count: int) -> None:
    """Move on by an octave."""
    for first in range(0, count, CHUNK):
        start = slot(first)
        for n in range(start, start + np.uint64(min(CHUNK, count - first))):
            work[n + HEIGHT] += work[n + BEFORE]
            work[n + BEFORE], work[n + OWN] = work[n + OWN], 0.0
            work[n + LUMPS], work[n + NOISE] = 0.6 * work[n + LUMPS] + work[n + NOISE], 0.0


@helper
def _add_noise(work: Array, count: int, octave: int, weight: float, laws: Laws) -> None:
    size_m = MIN_DIAMETER_M * 2.0**octave
    height_m = laws.roughness / RMS_SLOPE * size_m**laws.hurst
    clods_m = laws.clods * _CLODS[octave] * size_m if octave < len(_CLODS) else 0.0
    patchiness = _PATCHINESS[octave] if octave < len(_PATCHINESS) else 0.0
    per_pixel, most = LARGEST_PX / (2 * size_m), laws.largest_m / (2 * size_m)
    for first in range(0, count, CHUNK):
        start = slot(first)
        for n in range(start, start + np.uint64(min(CHUNK, count - first))):
            noise, room = work[n + NOISE], work[n + PIXEL] * per_pixel
            kept = weight * step((room if room < most else most) - 1.0)
            work[n + NOISE] = weight * noise
            work[n + HEIGHT] += kept * height_m * noise
            work[n + SHINE] += kept * (_MOTTLE / RMS_SLOPE) * noise
            # Peaks stand up as lumps from a flatter floor. The constant keeps the mean at zero.
            lump = noise if noise > 0.0 else 0.0
            clods = work[n + CLODS] + kept * clods_m * (4.0 * lump * lump - 0.0184)
            work[n + CLODS] = clods * (1.0 + kept * patchiness * noise)
