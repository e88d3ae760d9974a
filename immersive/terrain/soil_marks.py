"""Boot prints and pieces of wheel track: one small record each, evaluated where it is asked for.

Marks press to their own depth below the unmarked ground, so that treading on one deepens nothing.
"""

import math

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.terrain.compiled import helper, inlined, kernel
from immersive.terrain.soil_tiles import CHANGE, LOOSE, STAMP

NONE, BOOT, WHEEL = range(3)
# `up` and `forward` are unit vectors. A track `bends` to the left by this many radians a metre,
# and its tread has gone `phase` of a pitch at its middle.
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
    ]
)
Marks = NDArray[np.void]
# What `press` gives for each point. TEXTURE is 1 for pressed soil and -1 for loose. The latest
# mark there has a KIND and a HEADING (an index of the marks), and the point lies ALONG it, in
# pitches of its tread, and ASIDE, in metres to the left.
HEIGHT, BRIGHTNESS, TEXTURE, LATEST, ALONG, ASIDE = range(6)
PITCHES_M = (1.0, 0.034, 0.075)
# The width of the rim that is pushed up round a mark, and its height for each unit of depth.
RIM_M, _RIM_SHARE = 0.045, 0.35
_WALL_M = 0.005
LOOSE_BRIGHTNESS, _PRESSED_BRIGHTNESS = -0.2, 0.04
# Walkers and wheels throw soil about, so that their trails are dark from afar.
_SCUFFED_M, _SCUFFED = 0.09, 0.75
REACH_M = max(RIM_M, _SCUFFED_M)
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
        if gap_m < (mark["length_m"] + mark["width_m"]) / 2 + 1.5 * (REACH_M + blur_m):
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


@kernel
def press(marks: Marks, radius_m: float, spacing_m: float, ups: Array, dug: Array) -> Array:
    """Return the soil (n, 6) at unit vectors (n, 3), from `add_dug`'s result there."""
    soil, blur_m = np.zeros((len(ups), 6)), max(spacing_m, _WALL_M)
    for n in range(len(ups)):
        loose = min(dug[n, LOOSE], 1.0)
        soil[n, HEIGHT], soil[n, BRIGHTNESS] = dug[n, CHANGE], LOOSE_BRIGHTNESS * loose
        soil[n, TEXTURE], soil[n, LATEST] = -loose, -1.0
    among = np.arange(len(marks)).astype(np.int32)
    if len(among):
        among = _near(marks, among, ups, radius_m, blur_m)
    sharp, soft = 1.0 / blur_m, 1.0 / max(spacing_m, RIM_M / 2)
    softest = 1.0 / max(spacing_m, _SCUFFED_M / 2)
    for start in range(0, len(ups) if len(among) else 0, _GROUP):
        group = _near(marks, among, ups[start : start + _GROUP], radius_m, blur_m)
        for first in range(start, min(start + _GROUP, len(ups)) if len(group) else 0, RUN):
            run = _near(marks, group, ups[first : first + RUN], radius_m, blur_m)
            for n in range(first, min(first + RUN, len(ups)) if len(run) else 0):
                pressed = sunk_m = raised = raised_m = scuffed = 0.0
                latest = -1
                for index in run:
                    mark = marks[index]
                    up, forward, kind = mark["up"], mark["forward"], mark["kind"]
                    x, y, z = ups[n, 0] - up[0], ups[n, 1] - up[1], ups[n, 2] - up[2]
                    along_m = radius_m * (x * forward[0] + y * forward[1] + z * forward[2])
                    aside_m = radius_m * (
                        x * (up[1] * forward[2] - up[2] * forward[1])
                        + y * (up[2] * forward[0] - up[0] * forward[2])
                        + z * (up[0] * forward[1] - up[1] * forward[0])
                    )
                    a_m, b_m = mark["length_m"] / 2, mark["width_m"] / 2
                    beyond_m = max(abs(along_m) - a_m, abs(aside_m) - b_m)
                    if beyond_m > REACH_M + blur_m or mark["serial"] < dug[n, STAMP]:
                        continue
                    if kind == BOOT:
                        cover = _sole_cover(along_m, aside_m, a_m, b_m, sharp)
                        rim = _sole_cover(along_m, aside_m, a_m + RIM_M / 2, b_m + RIM_M / 2, soft)
                        wide_m = _SCUFFED_M / 2
                        scuffed += _sole_cover(
                            along_m, aside_m, a_m + wide_m, b_m + wide_m, softest
                        )
                        inside = cover > 0.02
                    else:
                        bent = mark["bends"] * along_m
                        along_m, aside_m = along_m + bent * aside_m, aside_m - bent * along_m / 2
                        share = _band(along_m, a_m, soft)
                        cover = share * _band(aside_m, b_m, sharp)
                        rim = share * _band(aside_m, b_m + RIM_M / 2, soft)
                        scuffed += share * _band(aside_m, b_m + _SCUFFED_M / 2, softest)
                        inside = cover > 0.02
                    pressed, sunk_m = pressed + cover, sunk_m + cover * mark["depth_m"]
                    raised, raised_m = raised + rim, raised_m + rim * mark["depth_m"]
                    # A later mark has the tread wherever it has the greater part of the cover.
                    rank = mark["serial"] + (2**31 if cover >= 0.5 else 0)
                    if inside and rank > latest:
                        latest, soil[n, LATEST], soil[n, ASIDE] = rank, index, aside_m
                        soil[n, ALONG] = along_m / PITCHES_M[kind] + mark["phase"]
                cover = min(pressed, 1.0)
                rim_m = _RIM_SHARE * raised_m / max(raised, 1.0)
                sunk_m *= (1.0 + _RIM_SHARE) / max(pressed, 1.0)
                soil[n, HEIGHT] += rim_m - sunk_m
                loose = max(max(-soil[n, TEXTURE], _SCUFFED * min(scuffed, 1.0)) - cover, 0.0)
                soil[n, BRIGHTNESS] = LOOSE_BRIGHTNESS * loose + _PRESSED_BRIGHTNESS * cover
                soil[n, TEXTURE] = cover - (1.0 - cover) * loose
    return soil
