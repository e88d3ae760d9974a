"""One crater's shape from its size and age, and how it cuts the ground that it finds."""

import math
from typing import NamedTuple

import numpy as np

from immersive.geometry.vectors import Array
from immersive.terrain.compiled import helper
from immersive.terrain.crater_profiles import BLUR_STEPS, MAX_BLUR_RADII, RADIAL_STEPS, REACH_RADII
from immersive.terrain.craters import AGE, DEPTH, DIAMETER, SHAPE, X, Y, Z
from immersive.terrain.hashing import scramble, share
from immersive.terrain.relief_work import (
    BEFORE,
    HEIGHT,
    LUMPS,
    OWN,
    PIXEL,
    PROFILE,
    PX,
    PY,
    PZ,
    RADII,
    RAGGED,
    SHINE,
    step,
)

# Depth / diameter against rank in age, after the classes of NASA's DSNE, table 3.4.1.2-2.
_AGES = np.array((0.0, 0.03, 0.2, 0.5, 1.0))
_DEPTHS = np.array((0.2, 0.14, 0.10, 0.07, 0.01))
_BLURS_RADII = np.array((0.03, 0.10, 0.26, 0.42, 0.60))
# Craters in loose soil are shallower: the factor at 10 m and under, which is 1 from 100 m.
_SMALL_DEPTH = 0.7
_WOBBLE = 0.09
# The share of its depth that a crater keeps, as a soft hollow, under a younger one.
_HOLLOW = 0.65


class Shape(NamedTuple):
    centre_m: tuple[float, float, float]
    along: tuple[float, float, float]  # Two level axes, in radii per metre.
    across: tuple[float, float, float]
    per_radius: float
    harmonics: tuple[float, float, float, float, float, float]
    row: int
    scale_m: float
    hollow_m: float
    ragged: float
    hummocks_m: float
    glow: float
    cuts_finer: float
    weight: float
    per_pixel: float  # It is whole where min(per_pixel * pixel, most) is 2, and absent at 1.
    most: float


@helper
def by_age(age: float, values: Array) -> float:
    i = 1
    while i < len(_AGES) - 1 and age > _AGES[i]:
        i += 1
    along = (age - _AGES[i - 1]) / (_AGES[i] - _AGES[i - 1])
    return values[i - 1] + (values[i] - values[i - 1]) * along


@helper
def usual_depth_m(diameter_m: float, age: float) -> float:
    """Return the depth from rim to floor of a crater whose own is not known."""
    large = min(max(math.log10(diameter_m) - 1.0, 0.0), 1.0)
    return diameter_m * by_age(age, _DEPTHS) * (_SMALL_DEPTH + (1.0 - _SMALL_DEPTH) * large)


@helper
def shape_of(crater: Array, spacing_m: float, gone_px: float, gone_m: float, table: Array) -> Shape:
    """Prepare a crater, which has faded out if it is `gone_px` pixels or `gone_m` wide."""
    diameter_m, age = crater[DIAMETER], crater[AGE]
    radius_m = diameter_m / 2
    depth_m = usual_depth_m(diameter_m, age) if math.isnan(crater[DEPTH]) else crater[DEPTH]
    worn = by_age(age, _BLURS_RADII)
    row = round(worn * (BLUR_STEPS / MAX_BLUR_RADII))
    rim = 0.0
    for i in range(RADIAL_STEPS // 3, RADIAL_STEPS, 4):
        rim = max(rim, table[row, i])
    scale_m = depth_m / (rim - table[row, 0])
    blur = min(math.sqrt(worn**2 + (0.45 * spacing_m / radius_m) ** 2), MAX_BLUR_RADII)
    row = round(blur * (BLUR_STEPS / MAX_BLUR_RADII))

    cx, cy, cz = crater[X], crater[Y], crater[Z]
    ax, ay, az = (-cy, cx, 0.0) if abs(cz) < abs(cx) else (0.0, -cz, cy)
    bx, by, bz = cy * az - cz * ay, cz * ax - cx * az, cx * ay - cy * ax
    per_a = 1.0 / (radius_m * math.sqrt(ax * ax + ay * ay + az * az))
    per_b = 1.0 / (radius_m * math.sqrt(bx * bx + by * by + bz * bz))
    even = scramble(np.uint64(crater[SHAPE] * 2097152.0))
    odd = scramble(even)
    # Soil holds a less regular hole than rock does.
    loose = 1.0 / (1.0 + diameter_m / 8.0)
    wobble = _WOBBLE * (1.0 + 1.2 * loose)
    sharp = 1.0 - step((blur - 0.1) / 0.5)
    fresh = math.exp(-age / 0.06)
    return Shape(
        (cx, cy, cz),
        (ax * per_a, ay * per_a, az * per_a),
        (bx * per_b, by * per_b, bz * per_b),
        1.0 / radius_m,
        (
            (share(even, 0) - 0.5) * wobble,
            (share(odd, 0) - 0.5) * wobble,
            (share(even, 1) - 0.5) * wobble * 0.6,
            (share(odd, 1) - 0.5) * wobble * 0.6,
            (share(even, 2) - 0.5) * wobble * 0.35 * sharp,
            (share(odd, 2) - 0.5) * wobble * 0.35 * sharp,
        ),
        row,
        scale_m,
        _HOLLOW * scale_m * table[row, 0],
        0.10 + 0.22 * loose,
        depth_m * fresh * (0.12 + 0.16 * loose),
        0.3 * fresh * fresh,
        max(1.0 - 2.0 * age, 0.0),  # Half the size lasts half as long, so is mostly younger.
        step(diameter_m / (1.5 * spacing_m) - 1.0),
        gone_px / diameter_m,
        gone_m / diameter_m,
    )


@helper
def carve(shape: Shape, work: Array, start: np.uint64, stop: np.uint64, table: Array) -> None:
    """Add a crater to some points of one chunk. Older craters must have been carved first."""
    cx, cy, cz = shape.centre_m
    (ax, ay, az), (bx, by, bz) = shape.along, shape.across
    c2, s2, c3, s3, c5, s5 = shape.harmonics
    for n in range(start, stop):
        dx, dy, dz = work[n + PX] - cx, work[n + PY] - cy, work[n + PZ] - cz
        u, v = dx * ax + dy * ay + dz * az, dx * bx + dy * by + dz * bz
        r = math.sqrt(dx * dx + dy * dy + dz * dz + 1e-24) * shape.per_radius
        per_r = 1.0 / r
        u, v = u * per_r, v * per_r
        u2, v2 = u * u - v * v, 2 * u * v
        u3, v3 = u2 * u - v2 * v, u2 * v + v2 * u
        u5, v5 = u2 * u3 - v2 * v3, u2 * v3 + v2 * u3
        wobble = c2 * u2 + s2 * v2 + c3 * u3 + s3 * v3 + c5 * u5 + s5 * v5
        wobble += shape.ragged * work[n + LUMPS]
        r = r if r < REACH_RADII else REACH_RADII
        outward = 1.0 - r * (1.0 / REACH_RADII)
        # The wobble peaks near the rim and vanishes at the centre and at the reach.
        r *= 1.0 + 2.9 * wobble * r * outward * outward
        r = r if r < REACH_RADII else REACH_RADII
        work[n + RADII], work[n + RAGGED] = r if r > 0.0 else 0.0, wobble

    # A quadratic spline, since a low Sun would show the corners of a broken line as rings.
    row, one = np.uint64(shape.row), np.uint64(1)
    for n in range(start, stop):
        at = work[n + RADII] * (RADIAL_STEPS / REACH_RADII)
        if at < RADIAL_STEPS - 0.5:
            nearest = np.int64(at + 0.5)
            i, t = np.uint64(nearest), at - nearest
            a, b, c = table[row, np.uint64(abs(nearest - 1))], table[row, i], table[row, i + one]
            work[n + PROFILE] = b + 0.5 * (t * (c - a) + (t * t + 0.25) * (a + c - 2.0 * b))
        else:
            work[n + PROFILE] = 0.0

    for n in range(start, stop):
        r, lumps = work[n + RADII], work[n + LUMPS]
        room = work[n + PIXEL] * shape.per_pixel
        weight = shape.weight * step((room if room < shape.most else shape.most) - 1.0)
        bowl = 1.0 - r * r * 0.5
        bowl = bowl if bowl > 0.0 else 0.0
        hollow_m = shape.hollow_m * bowl * bowl * bowl
        blanket = step((REACH_RADII - r) * 0.7)
        blanket *= blanket
        sharp_m = shape.scale_m * work[n + PROFILE] - hollow_m
        sharp_m += shape.hummocks_m * lumps * blanket * (1.0 - 0.8 * bowl)
        cut = weight * step((1.45 - r) * 1.6)
        work[n + HEIGHT] += weight * hollow_m
        work[n + OWN] = work[n + OWN] * (1.0 - cut) + weight * sharp_m
        work[n + BEFORE] *= 1.0 - cut * shape.cuts_finer
        streaks = 1.0 - 5.0 * work[n + RAGGED] * (1.0 - bowl)
        work[n + SHINE] += weight * shape.glow * blanket * (streaks if streaks > 0.0 else 0.0)
