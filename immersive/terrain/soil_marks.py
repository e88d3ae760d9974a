"""Boot prints and pieces of wheel track: one small record each, evaluated where it is asked for.

A mark presses the unmarked ground flat, at its own depth, so treading on one deepens nothing.
"""

import math

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.terrain.compiled import helper, inlined, kernel
from immersive.terrain.hashing import cell_state, share
from immersive.terrain.soil_tiles import CHANGE, LOOSE, STAMP, Layers, dug_at

NONE, BOOT, WHEEL = range(3)
# `up` and `forward` are unit vectors. A track `bends` to the left by this many radians a metre,
# and its tread has gone `phase` of a pitch at its middle. The ground that it met is a plane:
# `ground_m` high at its middle, with `slopes` forward and to the left.
MARK = np.dtype(
    [
        ("up", "<f8", 3),
        ("forward", "<f4", 3),
        ("length_m", "<f4"),
        ("width_m", "<f4"),
        ("depth_m", "<f4"),
        ("bends", "<f4"),
        ("phase", "<f4"),
        ("kind", "<i4"),
        ("serial", "<i4"),
        ("slopes", "<f4", 2),
        ("ground_m", "<f8"),
    ]
)
Marks = NDArray[np.void]
# All that `press` needs of a soil: with its layers and marks, the body's radius and the spacing.
Sampler = tuple[Layers, Marks, float, float]
# What `press` gives for each point. Its SIGN is UNTOUCHED, DUG, or FIRST_MARK plus the index of
# the mark whose tread shows there.
HEIGHT, BRIGHTNESS, SIGN = range(3)
UNTOUCHED, DUG, FIRST_MARK = range(3)
LARGEST_M = 2.0  # Of a mark's length and width.
PITCHES_M = {BOOT: 0.031, WHEEL: 0.11}
# The width of the rim that is pushed up round a mark, and its height for each unit of depth.
_RIM_M, _RIM_SHARE = 0.05, 0.3
_WALL_M = 0.006
# A mark sinks from so many of its depths in a pit, to so many in a bump.
_LEAST_SINK, _MOST_SINK = 0.15, 2.5
CONTACT_M = 0.06  # A sole bridges what is finer.
LOOSE_BRIGHTNESS, _PRESSED_BRIGHTNESS = -0.24, 0.03
# Walkers and wheels throw soil about, so that their trails are dark from afar.
_SCUFFED_M, _SCUFFED = 0.09, 0.7
REACH_M = _SCUFFED_M
# Rims heap up unevenly, and crumble. Each kind of lump has a width and a share of the rim.
_LUMPS = ((0.11, 0.7), (0.023, 0.75))
# Marks are culled for all the points, then for each group of them, and then for each run.
RUN = 18
_GROUP = RUN * RUN


@helper
def _near(
    marks: Marks, among: NDArray[np.int32], ups: Array, radius_m: float, blur_m: float
) -> NDArray[np.int32]:
    """Return those of `among` that may reach the box round some points."""
    x0 = y0 = z0 = 2.0
    x1 = y1 = z1 = -2.0
    for n in range(len(ups)):
        x0, y0, z0 = min(x0, ups[n, 0]), min(y0, ups[n, 1]), min(z0, ups[n, 2])
        x1, y1, z1 = max(x1, ups[n, 0]), max(y1, ups[n, 1]), max(z1, ups[n, 2])
    found, count = np.empty(len(among), np.int32), 0
    for index in among:
        mark = marks[index]
        x, y, z = mark["up"][0], mark["up"][1], mark["up"][2]
        gap_m = radius_m * max(x0 - x, x - x1, y0 - y, y - y1, z0 - z, z - z1)
        reach_m = (mark["length_m"] + mark["width_m"]) / 2 + 1.5 * (REACH_M + blur_m)
        if gap_m < reach_m and mark["kind"] != NONE:
            found[count] = index
            count += 1
    return found[:count]


@inlined
def _step(x: float) -> float:
    """Rise smoothly from 0 at -1 to 1 at 1."""
    x = min(max(x, -1.0), 1.0)
    return 0.5 + x * (0.75 - 0.25 * x * x)


@inlined
def _band(x_m: float, half_m: float, per_m: float) -> float:
    """Return a band's cover, blurred. Blurring keeps its area, and bands end to end add up to 1."""
    return _step((half_m - x_m) * per_m) - _step((-half_m - x_m) * per_m)


@inlined
def _sole_cover(along_m: float, aside_m: float, a_m: float, b_m: float, per_m: float) -> float:
    """Return the blurred cover of an oblong with round ends, of half-length a and half-width b."""
    b_m *= 1.0 + 0.09 * min(max(along_m / a_m, -1.0), 1.0)  # The toe is wider than the heel.
    end_m = max(abs(along_m) - (a_m - b_m), 0.0)
    sharp = _band(math.sqrt(end_m * end_m + aside_m * aside_m), b_m, per_m)
    # Blurred beyond its width, a sole is an oblong of the same area.
    blunt = _band(aside_m, b_m, per_m) * _band(along_m, a_m - 0.215 * b_m, per_m)
    return sharp + (blunt - sharp) * min(max(1.0 / (per_m * b_m) - 0.5, 0.0), 1.0)


@helper
def _lumps(x: float, y: float, z: float) -> float:
    """Return value noise from -1 to 1, with cells of side 1."""
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    u, v, w = _step(2.0 * (x - i) - 1.0), _step(2.0 * (y - j) - 1.0), _step(2.0 * (z - k) - 1.0)
    total = 0.0
    for n in range(8):
        a, b, c = n & 1, n >> 1 & 1, n >> 2
        weight = (u if a else 1.0 - u) * (v if b else 1.0 - v) * (w if c else 1.0 - w)
        total += weight * share(cell_state(np.uint64(0), i + a, j + b, k + c), 0)
    return 2.0 * total - 1.0


@helper
def _tread_on(
    soil: Array,
    marks: Marks,
    near: NDArray[np.int32],
    at: Array,
    ground_m: float,
    stamp: float,
    radius_m: float,
    spacing_m: float,
) -> None:
    """Add some marks to one row of `press`."""
    blur_m = max(spacing_m, _WALL_M)
    sharp, soft = 1.0 / blur_m, 1.0 / max(spacing_m, _RIM_M / 2)
    softest, rim_m, wide_m = 1.0 / max(spacing_m, _SCUFFED_M / 2), _RIM_M / 2, _SCUFFED_M / 2
    pressed = sunk_m = raised = raised_m = scuffed = 0.0
    latest, flattens = -1, min(max(2.0 - spacing_m / CONTACT_M, 0.0), 1.0)
    for index in near:
        mark = marks[index]
        up, forward = mark["up"], mark["forward"]
        x, y, z = at[0] - up[0], at[1] - up[1], at[2] - up[2]
        along_m = radius_m * (x * forward[0] + y * forward[1] + z * forward[2])
        aside_m = radius_m * (
            x * (up[1] * forward[2] - up[2] * forward[1])
            + y * (up[2] * forward[0] - up[0] * forward[2])
            + z * (up[0] * forward[1] - up[1] * forward[0])
        )
        bent = mark["bends"] * along_m
        along_m, aside_m = along_m + bent * aside_m, aside_m - bent * along_m / 2
        a_m, b_m, depth_m = mark["length_m"] / 2, mark["width_m"] / 2, float(mark["depth_m"])
        if max(abs(along_m) - a_m, abs(aside_m) - b_m) > REACH_M + blur_m or mark["serial"] < stamp:
            continue
        if mark["kind"] == BOOT:
            cover = _sole_cover(along_m, aside_m, a_m, b_m, sharp)
            rim = _sole_cover(along_m, aside_m, a_m + rim_m, b_m + rim_m, soft)
            scuffed += _sole_cover(along_m, aside_m, a_m + wide_m, b_m + wide_m, softest)
            # Heel and toe go in deeper than the arch.
            depth_m *= 0.9 + 0.3 * min((along_m / a_m) ** 2, 1.0)
        else:
            part = _band(along_m, a_m, soft)
            cover = part * _band(aside_m, b_m, sharp)
            rim = part * _band(aside_m, b_m + rim_m, soft)
            scuffed += part * _band(aside_m, b_m + wide_m, softest)
        plane_m = mark["ground_m"] + along_m * mark["slopes"][0] + aside_m * mark["slopes"][1]
        sink_m = depth_m + flattens * (ground_m - plane_m)
        sink_m = min(max(sink_m, _LEAST_SINK * depth_m), _MOST_SINK * depth_m)
        pressed, sunk_m = pressed + cover, sunk_m + cover * (sink_m + _RIM_SHARE * depth_m)
        raised, raised_m = raised + rim, raised_m + rim * depth_m
        # A later mark has the tread wherever it has a good part of the cover.
        rank = mark["serial"] + (2**31 if cover >= 0.3 else 0)
        if cover > 0.02 and rank > latest:
            latest, soil[SIGN] = rank, FIRST_MARK + index
    if scuffed > 0.0:
        cover, heap = min(pressed, 1.0), 1.0
        for width_m, part in _LUMPS:
            if cover < 1.0 and raised > 0.0 and spacing_m < width_m:
                k = radius_m / width_m
                lump = part * _lumps(k * at[0], k * at[1], k * at[2])
                heap += lump * (1.0 - cover) * min(2.0 - 2.0 * spacing_m / width_m, 1.0)
        soil[HEIGHT] += _RIM_SHARE * heap * raised_m / max(raised, 1.0)
        soil[HEIGHT] -= sunk_m / max(pressed, 1.0)
        loose = max(soil[BRIGHTNESS] / LOOSE_BRIGHTNESS, _SCUFFED * min(scuffed, 1.0))
        soil[BRIGHTNESS] = LOOSE_BRIGHTNESS * max(loose - cover, 0.0) + _PRESSED_BRIGHTNESS * cover


@kernel
def press(sampler: Sampler, ups: Array, untouched_m: Array) -> Array:
    """Return the soil (n, 3) at unit vectors (n, 3), where the ground had these heights."""
    layers, marks, radius_m, spacing_m = sampler
    dug = dug_at(layers, ups)
    soil, blur_m = np.empty((len(ups), 3)), max(spacing_m, _WALL_M)
    for n in range(len(ups)):
        loose = min(dug[n, LOOSE], 1.0)
        soil[n, HEIGHT], soil[n, BRIGHTNESS] = dug[n, CHANGE], LOOSE_BRIGHTNESS * loose
        soil[n, SIGN] = DUG if loose > 0.5 else UNTOUCHED
    among = np.empty(len(marks), np.int32)
    for index in range(len(marks)):
        among[index] = index
    among = _near(marks, among, ups, radius_m, blur_m)
    for start in range(0, len(ups) if len(among) else 0, _GROUP):
        group = _near(marks, among, ups[start : start + _GROUP], radius_m, blur_m)
        for first in range(start, min(start + _GROUP, len(ups)) if len(group) else 0, RUN):
            run = _near(marks, group, ups[first : first + RUN], radius_m, blur_m)
            for n in range(first, min(first + RUN, len(ups)) if len(run) else 0):
                ground_m = untouched_m[n] + dug[n, CHANGE]
                _tread_on(soil[n], marks, run, ups[n], ground_m, dug[n, STAMP], radius_m, spacing_m)
    return soil
