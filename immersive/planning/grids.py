"""The pixels that a map is made on."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyproj import CRS

from immersive.errors import ImmersiveError
from immersive.geometry.body import Body
from immersive.geometry.vectors import Array
from immersive.terrain.dem_map import PixelMap

MAX_PIXELS = 1 << 27
# Within this angle of its middle, ground is still a height field over one plane.
_WIDEST_RAD = math.radians(10.0)


class Window(NamedTuple):
    rows: slice
    cols: slice


def grid_round(
    body: Body, at: tuple[float, float], radius_m: float, spacing_m: float | None, least_m: float
) -> PixelMap:
    """Return a stereographic square, north up. With no spacing, it is `least_m` or coarser."""
    if not (0 < radius_m <= body.radius_m and (spacing_m is None or 0 < spacing_m <= radius_m)):
        raise ImmersiveError(
            "--radius must be above zero and within the body's, and --spacing within --radius."
        )
    spacing_m = spacing_m or min(max(least_m, radius_m / 1024), radius_m / 16)
    count = 2 * math.ceil(radius_m / spacing_m - 1e-9)
    check_size(count, count)
    crs = CRS(f"+proj=stere +lat_0={at[0]:.12f} +lon_0={at[1]:.12f} +R={body.radius_m!r}")
    half_m = count * spacing_m / 2
    corner = spacing_m, 0.0, -half_m, 0.0, -spacing_m, half_m
    return PixelMap(Path("the map"), crs, corner, (count, count))


def check_size(rows: int, cols: int) -> None:
    if rows * cols > MAX_PIXELS:
        raise ImmersiveError(
            f"A map of {cols:,} x {rows:,} is over the limit of {MAX_PIXELS:,} pixels. "
            "Give --at and --radius, or a larger --spacing."
        )


def ups_in(grid: PixelMap, window: Window, margin: int = 0) -> Array:
    """Return unit vectors (rows, columns, 3). Beyond a pole, a row repeats the last on the map."""
    rows, cols = (np.arange(part.start - margin, part.stop + margin, 1.0) for part in window)
    if grid.pole_rows:
        rows = rows.clip(grid.pole_rows[0] + 1e-3, grid.pole_rows[1] - 1e-3)
    with np.errstate(invalid="ignore"):
        ups = grid.up_body(np.tile(cols, len(rows)), np.repeat(rows, len(cols)))
    return ups.reshape(len(rows), len(cols), 3)


def windows(grid: PixelMap, most_px: int, flat: bool = True) -> Iterator[Window]:
    """Cut a grid into parts of at most `most_px` a side which, if `flat`, are nearly so."""
    left = [Window(slice(0, grid.rows), slice(0, grid.cols))]
    while left:
        window = left.pop()
        sides = [part.stop - part.start for part in window]
        if max(sides) <= most_px:
            spans_rad = _spans_rad(grid, window) if flat else [0.0, 0.0]
            sides = [span * (side > 1) for span, side in zip(spans_rad, sides, strict=True)]
            if max(sides) <= 2 * _WIDEST_RAD:
                yield window
                continue
        axis = int(sides[1] > sides[0])
        start, stop = window[axis].start, window[axis].stop
        for half in slice(start, (start + stop) // 2), slice((start + stop) // 2, stop):
            left.append(Window(window.rows, half) if axis else Window(half, window.cols))


def _spans_rad(grid: PixelMap, window: Window) -> list[float]:
    rows, cols = (np.linspace(part.start, part.stop - 1, 9) for part in window)
    with np.errstate(invalid="ignore"):
        ups = grid.up_body(np.tile(cols, 9), np.repeat(rows, 9)).reshape(9, 9, 3)
    steps = (np.linalg.norm(np.diff(ups, axis=axis), axis=2) for axis in (0, 1))
    return [float(np.nansum(each, axis=axis).max()) for axis, each in enumerate(steps)]


def shading(heights_m: Array, spacing_m: float) -> Array:
    """Return relief from 0 to 1, as lit from the top left."""
    down, across = np.gradient(heights_m, spacing_m)
    return (0.5 + 1.2 * (down + across) / np.sqrt(1 + down**2 + across**2)).clip(0, 1)
