"""A float64 ray tracer over the real polar DEMs. It shares no code with the product.

The ground is bilinear between pixel centres. The finest file wins, and fades into the next over
the 16 pixels inside its edge, as docs/models.md says.
"""

import math
from typing import NamedTuple

import numpy as np
import rasterio
from numba import njit

RADIUS_M = 1_737_400.0
POLAR_SET = ("site01_connecting_ridge_10m.tif", "south_pole_240m.tif", "ldem_4.lbl")
# No ground in these files is higher, or steeper.
_CEILING_M = 10_500.0
_STEEPEST = 1.5


class Agreement(NamedTuple):
    """Shares of a picture: `outline` of all its pixels, the others of its ground pixels."""

    outline: float  # Both say ground, or both say sky.
    sun: float  # Both say lit, or both say dark.
    position: float  # Within 5 cm + 0.1% of the range, measured vertically.
    lit: float  # Lit, by the trace.


class PolarTrace:
    def __init__(self, dem_folder):
        self.paths = [dem_folder / name for name in POLAR_SET]
        self._maps = tuple(_read(path) for path in self.paths)

    def clearance_m(self, points_m):
        """Return how far body-fixed points (n, 3) lie above the ground."""
        return _clearances_m(self._maps, np.ascontiguousarray(points_m))

    def ranges_m(self, starts_m, directions):
        """Return how far unit rays (n, 3) go before they meet the ground; NaN if they never do."""
        rays = (np.array(rays, order="C") for rays in np.broadcast_arrays(starts_m, directions))
        return _ranges_m(self._maps, *rays)

    def lit(self, points_m, sun):
        """Say whether points on the ground see the Sun's centre."""
        lifted_m = points_m * (1 + 1e-4 / RADIUS_M)
        return np.isnan(self.ranges_m(lifted_m, sun))

    def compare(self, frame, fov_deg, sun):
        """Trace every pixel of a frame afresh from its camera, and compare."""
        eye_m, rays = frame.body_from_camera[:3, 3], pixel_rays(frame, fov_deg).reshape(-1, 3)
        ranges_m = self.ranges_m(eye_m, rays)
        ground = np.isfinite(ranges_m)
        lit = self.lit(eye_m + ranges_m[ground, None] * rays[ground], sun)
        drawn = np.isfinite(frame.range.ravel())
        points_m = frame.position.reshape(-1, 3)[drawn]
        allowed_m = 0.05 + 0.001 * np.linalg.norm(points_m - eye_m, axis=1)
        return Agreement(
            outline=np.mean(drawn == ground),
            sun=np.mean((frame.sun.ravel()[ground] > 0.5) == lit),
            position=np.mean(abs(self.clearance_m(points_m)) <= allowed_m),
            lit=lit.mean(),
        )


def pixel_rays(frame, fov_deg):
    """Return the body-fixed unit ray through each pixel's centre."""
    height, width = frame.sun.shape
    focal_px = width / 2 / math.tan(math.radians(fov_deg) / 2)
    x, y = np.meshgrid(np.arange(width) - (width - 1) / 2, np.arange(height) - (height - 1) / 2)
    rays = np.stack((x, y, np.full_like(x, focal_px)), axis=-1) @ frame.body_from_camera[:3, :3].T
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def direction(at, azimuth_deg, elevation_deg):
    """Return the body-fixed unit vector of an azimuth and elevation, seen from a place."""
    lat, lon, az, el = np.radians((*at, azimuth_deg, elevation_deg))
    up = np.array((np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)))
    east = np.array((-np.sin(lon), np.cos(lon), 0.0))
    return np.cos(el) * (np.sin(az) * east + np.cos(az) * np.cross(up, east)) + np.sin(el) * up


def _read(path):
    """Return heights, and the map's left edge, top edge and pixel size."""
    with rasterio.open(path) as file:
        values_m = file.read(1).astype(np.float64) * file.scales[0] + file.offsets[0]
        place = file.transform.c, file.transform.f, file.transform.a
    return (values_m - RADIUS_M if values_m.min() > RADIUS_M / 2 else values_m), *place


@njit(inline="always")
def _bilinear(values, col, row):
    i, j = math.floor(col), min(math.floor(row), values.shape[0] - 2)
    u, v, right = col - i, row - j, i + 1 if i + 1 < values.shape[1] else 0
    upper = values[j, i] * (1 - u) + values[j, right] * u
    return upper * (1 - v) + (values[j + 1, i] * (1 - u) + values[j + 1, right] * u) * v


@njit(inline="always")
def _fade(from_last_centre_px):
    t = min((from_last_centre_px + 0.5) / 16, 1.0)
    return 6 * t**5 - 15 * t**4 + 10 * t**3


@njit
def _clearance_m(maps, x, y, z):
    radius_m = math.sqrt(x * x + y * y + z * z)
    scale = 2 * RADIUS_M / (radius_m - z)
    above_m, unclaimed = radius_m - RADIUS_M, 1.0
    for values, left_m, top_m, pixel_m in maps[:2]:
        col, row = (y * scale - left_m) / pixel_m - 0.5, (top_m - x * scale) / pixel_m - 0.5
        last = len(values) - 1  # Both are square.
        if 0 <= col <= last and 0 <= row <= last:
            share = unclaimed * _fade(min(col, last - col)) * _fade(min(row, last - row))
            above_m -= share * _bilinear(values, col, row)
            unclaimed -= share
            if unclaimed == 0:
                return above_m
    values = maps[2][0]  # Whole-Moon cylindrical, from 0 E and 90 N.
    rows, cols = values.shape
    col = (math.atan2(y, x) / (2 * math.pi) * cols - 0.5) % cols
    row = min(max(math.acos(z / radius_m) / math.pi * rows - 0.5, 0.0), rows - 1.0)
    return above_m - unclaimed * _bilinear(values, col, row)


@njit
def _clearances_m(maps, points_m):
    return np.array([_clearance_m(maps, p[0], p[1], p[2]) for p in points_m])


@njit
def _ranges_m(maps, starts_m, directions):
    ranges_m = np.full(len(starts_m), np.nan)
    for n in range(len(starts_m)):
        x, y, z = starts_m[n]
        dx, dy, dz = directions[n]
        along_m = x * dx + y * dy + z * dz
        top_m2 = (RADIUS_M + _CEILING_M) ** 2 - (x * x + y * y + z * z)
        exit_m = math.sqrt(along_m**2 + top_m2) - along_m
        clear_m = t_m = 0.0
        hit = False
        # Steps cannot pass through ground, except the shortest: 2 cm + 0.05% of the way so far.
        while t_m < exit_m and (not hit or t_m - clear_m > 1e-5):
            at_m = (clear_m + t_m) / 2 if hit else t_m
            above_m = _clearance_m(maps, x + at_m * dx, y + at_m * dy, z + at_m * dz)
            if above_m < 0:
                hit, t_m = True, at_m
            else:
                clear_m = at_m
                if not hit:
                    t_m += max(above_m / math.hypot(1.0, _STEEPEST), 0.02 + 0.0005 * t_m)
        if hit:
            ranges_m[n] = clear_m
    return ranges_m
