"""Where invented rocks lie: a Poisson process on the sphere, cut into cells for each octave.

Cells are equal angles on the six faces of a cube. Points are thinned by the area that the angles
cover, so the density is even, and shows neither the cube's edges nor the poles.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.terrain.compiled import kernel
from immersive.terrain.hashing import cell_state, scramble, share, stream_for
from immersive.terrain.rock_rows import FIRST_INVENTED_ID, MIN_DIAMETER_M, SITE, Sites

CELL_DIAMETERS = 256.0
CELL_RADIUS = 0.82  # In widths. At the cube's corners, cells are rhombi.
EJECTA_RADII = 2.4
FRESH_AGE = 0.08
_STREAM = 101
# More than this many D^-2 in one octave would be a heap, not a field.
_SATURATION = 0.15
_QUARTER = math.pi / 4


class Cell(NamedTuple):
    octave: int
    face: int
    i: int
    j: int


class Law(NamedTuple):
    density: float
    exponent: float
    min_diameter_m: float
    max_diameter_m: float
    ejecta: float


@kernel
def cells_across(octave: int, radius_m: float) -> int:
    return math.ceil(2 * _QUARTER * radius_m / (CELL_DIAMETERS * MIN_DIAMETER_M * 2.0**octave))


@kernel
def smallest_source_m(diameter_m: float) -> float:
    """Return the smallest crater that throws such a rock. Smaller than 3 m, it finds none.

    The largest block is about 0.3 D^(2/3) (recalled from Moore 1971).
    """
    return max((diameter_m / 0.3) ** 1.5, 3.0)


@kernel
def _on_face(face: int, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Return a vector's parts along a face's normal and along its two edges."""
    normal, u, v = (x, y, z) if face % 3 == 0 else (y, z, x) if face % 3 == 1 else (z, x, y)
    return (normal if face < 3 else -normal), u, v


@kernel
def _direction(face: int, u: float, v: float) -> tuple[float, float, float]:
    n = 1.0 / math.sqrt(1.0 + u * u + v * v)
    u, v, n = u * n, v * n, n if face < 3 else -n
    return (n, u, v) if face % 3 == 0 else (v, n, u) if face % 3 == 1 else (u, v, n)


@kernel
def _span(normal: float, along: float, reach_rad: float) -> tuple[float, float]:
    """Return the angles along one edge of a face between which a cap lies."""
    sine, limit = math.sin(min(reach_rad, 2 * _QUARTER)), math.hypot(normal, along)
    if sine >= limit - 1e-12:
        return -_QUARTER, _QUARTER
    middle, half = math.atan2(along, normal), math.asin(sine / limit)
    return max(middle - half, -_QUARTER), min(middle + half, _QUARTER)


@kernel
def cell_up(face: int, i: int, j: int, across: int) -> tuple[float, float, float]:
    step = 2 * _QUARTER / across
    u, v = math.tan((i + 0.5) * step - _QUARTER), math.tan((j + 0.5) * step - _QUARTER)
    return _direction(face, u, v)


@kernel
def cells_touching(
    x: float, y: float, z: float, reach_rad: float, across: int
) -> list[tuple[float, int, int, int]]:
    """Return the distance, face, i and j of the cells that a cap may touch."""
    step = 2 * _QUARTER / across
    found = []
    for face in range(6):
        normal, u, v = _on_face(face, x, y, z)
        (a0, a1), (b0, b1) = _span(normal, u, reach_rad), _span(normal, v, reach_rad)
        if a0 > a1 or b0 > b1:
            continue
        for i in range(_index(a0, across), _index(a1, across) + 1):
            for j in range(_index(b0, across), _index(b1, across) + 1):
                cx, cy, cz = cell_up(face, i, j, across)
                chord = math.sqrt((cx - x) ** 2 + (cy - y) ** 2 + (cz - z) ** 2)
                if chord <= reach_rad + CELL_RADIUS * step:
                    found.append((chord, face, i, j))
    return found


@kernel
def _index(angle: float, across: int) -> int:
    return min(max(int((angle + _QUARTER) / (2 * _QUARTER) * across), 0), across - 1)


def cell_keys(up_body: Array, across: int) -> NDArray[np.int64]:
    """Return (face * across + i) * across + j for the cell of each direction."""
    rows, axis = np.arange(len(up_body)), np.abs(up_body).argmax(axis=1)
    normal, u, v = (up_body[rows, (axis + step) % 3] for step in range(3))
    shares = np.arctan2((u, v), np.abs(normal)) / (2 * _QUARTER) + 0.5
    i, j = np.clip((shares * across).astype(np.int64), 0, across - 1)
    return ((axis + 3 * (normal < 0)) * across + i) * across + j


@kernel
def ejecta_share(radii: float) -> float:
    """Return a crater's rocks per area, against those on its rim. Outside, they thin as r^-3."""
    if radii < 1.0:
        return 0.4 + 0.6 * radii * radii
    edge = EJECTA_RADII**-3
    return max(radii**-3 - edge, 0.0) / (1.0 - edge)


@kernel
def rocks_per_m2(octave: int, law: Law) -> float:
    smallest_m, in_octave = MIN_DIAMETER_M * 2.0**octave, 1.0 - 2.0**-law.exponent
    return min(in_octave * law.density * smallest_m**-law.exponent, _SATURATION / smallest_m**2)


@kernel
def diameter_of_m(octave: int, law: Law, rank: float) -> float:
    ratio = (1.0 - (1.0 - 2.0**-law.exponent) * rank) ** (-1.0 / law.exponent)
    # The margins keep a diameter in its octave when it is rounded to float32.
    return MIN_DIAMETER_M * 2.0**octave * min(max(ratio, 1.000001), 1.999999)


@kernel
def scatter(
    octave: int, face: int, i: int, j: int, seed: int, radius_m: float, law: Law, craters: Array
) -> Sites:
    """Return a cell's rocks, with only their ids, places and diameters set.

    `craters` has rows of a unit vector, a diameter and an age. Each adds its own Poisson process.
    """
    smallest_m = MIN_DIAMETER_M * 2.0**octave
    per_m2 = rocks_per_m2(octave, law)
    step = 2 * _QUARTER / cells_across(octave, radius_m)
    left, bottom = i * step - _QUARTER, j * step - _QUARTER
    first = cell_state(stream_for(seed, _STREAM, octave), face, i, j)
    out, count = np.empty(int(per_m2 * (step * radius_m) ** 2 * 1.5) + 16, SITE), 0

    for source in range(-1, len(craters)):
        a0, a1, b0, b1 = left, left + step, bottom, bottom + step
        state, gain = first, 1.0
        cx = cy = cz = crater_m = 0.0
        if source >= 0:
            cx, cy, cz = craters[source, 0], craters[source, 1], craters[source, 2]
            crater_m = craters[source, 3]
            normal, u, v = _on_face(face, cx, cy, cz)
            reach_rad = EJECTA_RADII * crater_m / 2 / radius_m
            (u0, u1), (v0, v1) = _span(normal, u, reach_rad), _span(normal, v, reach_rad)
            a0, a1, b0, b1 = max(a0, u0), min(a1, u1), max(b0, v0), min(b1, v1)
            if a0 >= a1 or b0 >= b1:
                continue
            state = cell_state(first, int(cx * radius_m), int(cy * radius_m), int(cz * radius_m))
            gain = law.ejecta * (1.0 - craters[source, 4] / FRESH_AGE) ** 2
            gain = min(gain, _SATURATION / smallest_m**2 / per_m2)
        # Arrivals with exponential gaps, so a denser law keeps the rocks of a sparser one.
        remaining = gain * per_m2 * (a1 - a0) * (b1 - b0) * radius_m**2
        while True:
            state = scramble(state)
            remaining += math.log(share(state, 0))
            if remaining <= 0.0:
                break
            place = scramble(~state)
            u = math.tan(a0 + (a1 - a0) * share(place, 0))
            v = math.tan(b0 + (b1 - b0) * share(place, 1))
            x, y, z = _direction(face, u, v)
            squared = 1.0 + u * u + v * v
            kept = (1.0 + u * u) * (1.0 + v * v) / (squared * math.sqrt(squared))
            if source >= 0:
                apart_m = radius_m * math.sqrt((x - cx) ** 2 + (y - cy) ** 2 + (z - cz) ** 2)
                kept *= ejecta_share(2 * apart_m / crater_m)
            if share(place, 2) > kept:
                continue
            diameter_m = diameter_of_m(octave, law, share(state, 1))
            if not law.min_diameter_m <= diameter_m <= law.max_diameter_m:
                continue
            if source >= 0 and crater_m < smallest_source_m(diameter_m):
                continue
            if count == len(out):
                full, out = out, np.empty(2 * count, SITE)
                for n in range(count):
                    out[n] = full[n]
            site = out[count]
            site["id"] = FIRST_INVENTED_ID + np.int64(scramble(place) >> np.uint64(12))
            site["up_body"][0], site["up_body"][1], site["up_body"][2] = x, y, z
            site["diameter_m"] = diameter_m
            site["heading_deg"] = site["tilt_deg"] = site["roll_deg"] = site["burial"] = np.nan
            site["stretch"][:] = np.nan
            site["shape"] = site["kind"] = -1
            count += 1
    return out[:count]
