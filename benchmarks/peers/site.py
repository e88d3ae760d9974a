"""The DEM and the views that every renderer is given, in a level frame at the viewer's feet."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio

from tests.support.trace import POLAR_SET, RADIUS_M, PolarTrace, direction

AT, SUN_DEG, FOV_DEG = (-89.4388, 222.857), (100.0, 5.0), 80.0
NEAR_M, FAR_M = 1.5, 30_000.0
_FADE_PX = 17  # The trace blends these last pixels into the next DEM.


@dataclass(frozen=True)
class Shot:
    height_m: float
    azimuth_deg: float
    elevation_deg: float

    @property
    def axes(self):
        """The camera's right, down and forward, as rows of east, north and up."""
        forward = level_direction(self.azimuth_deg, self.elevation_deg)
        right = level_direction(self.azimuth_deg + 90, 0.0)
        return np.array((right, np.cross(forward, right), forward))


def level_direction(azimuth_deg, elevation_deg):
    azimuth, elevation = math.radians(azimuth_deg), math.radians(elevation_deg)
    across = math.cos(elevation)
    return np.array((across * math.sin(azimuth), across * math.cos(azimuth), math.sin(elevation)))


class Site:
    def __init__(self, dem_folder: Path):
        self.path, self.trace = dem_folder / POLAR_SET[0], PolarTrace(dem_folder)
        self.level_from_body = np.array([direction(AT, *to) for to in ((90, 0), (0, 0), (0, 90))])
        up = self.level_from_body[2]
        self.origin_m = up * (RADIUS_M - self.trace.clearance_m(RADIUS_M * up[None])[0])
        with rasterio.open(self.path) as file:
            self._heights_m, self._grid = file.read(1).astype(float), file.transform

    def posts_m(self):
        """Return the place of every pixel's centre, (rows, columns, 3)."""
        rows, columns = np.indices(self._heights_m.shape) + 0.5
        x, y = np.array(self._grid * (columns, rows)) / (2 * RADIUS_M)
        ups = np.stack((2 * y, 2 * x, x * x + y * y - 1), axis=-1) / (1 + x * x + y * y)[..., None]
        points_m = ups * (RADIUS_M + self._heights_m[..., None])
        return (points_m - self.origin_m) @ self.level_from_body.T

    def heights_at_m(self, east_north_m):
        """Return the ground's height over the level plane, for (n, 2) places."""
        points_m = np.column_stack((east_north_m, np.zeros(len(east_north_m))))
        for _ in range(3):
            points_m[:, 2] -= self.trace.clearance_m(self._in_body_m(points_m))
        return points_m[:, 2]

    def errors(self, shot, depths_m):
        """Return how far the drawn ground is above or below the DEM, in metres and in pixels.

        `depths_m` run along the view's axis, top row first, and are not finite for the sky.
        """
        height, width = depths_m.shape
        focal_px = width / 2 / math.tan(math.radians(FOV_DEG) / 2)
        rows, columns = np.nonzero(np.isfinite(depths_m))
        across = (columns - (width - 1) / 2) / focal_px, (rows - (height - 1) / 2) / focal_px
        depth_m = depths_m[rows, columns].astype(float)
        seen_m = np.column_stack((*across, np.ones(len(rows)))) @ shot.axes * depth_m[:, None]
        points_m = self._in_body_m(seen_m + np.array((0, 0, shot.height_m)))
        scale = 2 * RADIUS_M / (np.linalg.norm(points_m, axis=1) - points_m[:, 2])
        places_px = np.array(~self._grid * (points_m[:, 1] * scale, points_m[:, 0] * scale))
        inside = (
            abs(places_px - len(self._heights_m) / 2) < len(self._heights_m) / 2 - _FADE_PX
        ).all(0)
        off_m = abs(self.trace.clearance_m(points_m[inside]))
        return off_m, off_m / depth_m[inside] * focal_px

    def _in_body_m(self, points_m):
        return self.origin_m + points_m @ self.level_from_body


def depths_from_buffer_m(values):
    """Undo OpenGL's usual projection, and put the top row first."""
    values = values[::-1].astype(float)
    return np.where(values < 1, NEAR_M * FAR_M / (FAR_M - values * (FAR_M - NEAR_M)), np.nan)
