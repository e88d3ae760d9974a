"""The clipmap's texels as they are uploaded: untouched ground, and the soil's changes on it."""

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.chart import Chart
from immersive.geometry.vectors import Array
from immersive.terrain.compiled import kernel
from immersive.terrain.soil import LastingSoil
from immersive.terrain.soil_marks import BRIGHTNESS, HEIGHT, SIGN, Sampler, press
from immersive.terrain.surface import GroundTile

# Heights are integers: float32 is too coarse for the slope of a centimetre at a height of 5 km.
HEIGHT_STEP_M = 2.0**-14
BLOCK_TEXELS = 16  # The side of the least that is uploaded when soil changes.
_MOST_SHADE = 0xFFFF

Texels = NDArray[np.int32]


def pack(ground: GroundTile, planes: Texels) -> None:
    """Fill two planes: heights; and half the albedo factor in 16 bits, under the soil's SIGN."""
    _pack(ground.height_m, ground.brightness, planes[0], planes[1])


def add_soil(
    soil: LastingSoil, chart: Chart, spacing_m: float, corners: NDArray[np.int64], squares: Texels
) -> None:
    """Add to untouched squares (n, planes, side, side), whose first texels are `corners` (n, 2)."""
    step = spacing_m / (2 * chart.radius_m)
    _add(
        soil.sampler(spacing_m), np.ascontiguousarray(chart.body_from_chart), step, corners, squares
    )


@kernel
def _pack(height_m: Array, brightness: Array | None, steps: Texels, shades: Texels) -> None:
    for j in range(len(steps)):
        for i in range(len(steps)):
            steps[j, i] = round(height_m[j, i] / HEIGHT_STEP_M)
            shade = 0.5 if brightness is None else 0.5 + 0.5 * brightness[j, i]
            shades[j, i] = round(min(max(shade, 0.0), 1.0) * _MOST_SHADE)


@kernel
def _add(
    sampler: Sampler,
    body_from_chart: Array,
    step: float,
    corners: NDArray[np.int64],
    squares: Texels,
) -> None:
    """One call, since each return to the interpreter may cost a frame a thread switch."""
    side = squares.shape[2]
    count = len(squares) * side * side
    ups, untouched_m, n = np.empty((count, 3)), np.empty(count), 0
    for square in range(len(squares)):
        for j in range(side):
            for i in range(side):
                x, y = (corners[square, 0] + i) * step, (corners[square, 1] + j) * step
                scale = 2.0 / (1.0 + x * x + y * y)
                for k in range(3):
                    level = body_from_chart[k, 0] * x + body_from_chart[k, 1] * y
                    ups[n, k] = level * scale + body_from_chart[k, 2] * (scale - 1.0)
                untouched_m[n] = squares[square, 0, j, i] * HEIGHT_STEP_M
                n += 1
    soil, n = press(sampler, ups, untouched_m), 0
    for square in range(len(squares)):
        for j in range(side):
            for i in range(side):
                squares[square, 0, j, i] += round(soil[n, HEIGHT] / HEIGHT_STEP_M)
                shade = round(squares[square, 1, j, i] + 0.5 * _MOST_SHADE * soil[n, BRIGHTNESS])
                squares[square, 1, j, i] = (
                    min(max(shade, 0), _MOST_SHADE) | int(soil[n, SIGN]) << 16
                )
                n += 1
