"""Simple grounds whose shapes and shadows have closed forms."""

from typing import NamedTuple

import numpy as np

from tests.support.dems import LON_LAT, RADIUS_M, centred, up_from_polar, write_dem, write_polar

POLE = (-90.0, 0.0)
# IAU 2015's nominal solar radius over the astronomical unit.
SUN_RADIUS_RAD = np.arcsin(695_700 / 149_597_870.7)


def write_sphere(folder, height_m=0.0):
    return write_dem(folder / "sphere.tif", np.full((18, 36), height_m), 10.0, crs=LON_LAT)


def polar_xy_m(points_m):
    """Return south polar stereographic x and y of body-fixed points (..., 3)."""
    x, y, z = np.moveaxis(points_m, -1, 0)
    scale = 2 * RADIUS_M / (np.sqrt(x * x + y * y + z * z) - z)
    return y * scale, x * scale


def disc_share(clearance_rad):
    """Return the share of the Sun above a straight edge: the whole less a circular segment."""
    angle = 2 * np.arccos(np.clip(clearance_rad / SUN_RADIUS_RAD, -1, 1))
    return 1 - (angle - np.sin(angle)) / (2 * np.pi)


class Wall(NamedTuple):
    """A straight wall with a sharp crest, on a sphere, `away_m` north of the pole along 0 E."""

    away_m: float
    height_m: float
    half_width_m: float
    pixel_m: float
    floor_m: float = 0.0

    def write(self, folder):
        """Return the files. An odd count of pixels puts the crest on their centres."""

        def height_m(_, y_m):
            share = np.maximum(1 - abs(y_m - self.away_m) / self.half_width_m, 0)
            return self.floor_m + self.height_m * share

        wall = write_polar(folder / "wall.tif", height_m, 601, self.pixel_m)
        return wall, write_sphere(folder, self.floor_m)

    def skyline_rad(self, points_m):
        """Return the crest's elevation from points near the line through the pole and the Sun."""
        crest_up = up_from_polar(polar_xy_m(points_m)[0], self.away_m)
        return elevation_rad(
            points_m, crest_up * (RADIUS_M + self.floor_m + self.height_m) - points_m
        )

    def sun_share(self, points_m, sun_deg):
        """Return what the floor sees of a Sun that is `sun_deg` high at the pole, over 0 E."""
        sun = np.array((np.cos(np.radians(sun_deg)), 0, -np.sin(np.radians(sun_deg))))
        return disc_share(elevation_rad(points_m, sun) - np.maximum(self.skyline_rad(points_m), 0))


WALL = Wall(away_m=400.0, height_m=40.0, half_width_m=40.0, pixel_m=4.0)
# Curvature sinks it by 11.5 km, which leaves the crest 1° above the pole's horizontal.
RIDGE = Wall(away_m=200e3, height_m=15e3, half_width_m=40e3, pixel_m=1000.0, floor_m=-6000.0)


def elevation_rad(points_m, toward):
    lengths = np.linalg.norm(points_m, axis=-1) * np.linalg.norm(toward, axis=-1)
    return np.arcsin(np.sum(points_m * toward, axis=-1) / lengths)


def hills_m(x_m, y_m):
    """Rolling ground, with waves from 100 m to 2 km long and slopes of up to about 20°."""
    return sum(
        0.016
        * wave_m
        * np.sin(2 * np.pi * (x_m * np.cos(turn) + y_m * np.sin(turn)) / wave_m + turn)
        for wave_m, turn in ((2100, 0.3), (770, 1.9), (290, 4.0), (101, 5.5))
    )


def write_hills(folder):
    """Return the files of `hills_m`, 8 km square round the pole, on a sphere."""
    return write_polar(folder / "hills.tif", hills_m, 2000, 4.0), write_sphere(folder)


def write_rough_globe(folder):
    """Return a global map, -180 to 180, whose every pixel has a random height."""
    heights_m = np.random.default_rng(5).normal(0, 400, (720, 1440))
    heights_m *= np.sin(np.radians(np.arange(0.125, 180, 0.25)))[:, None] ** 0.7  # Pixels narrow.
    return write_dem(
        folder / "globe.tif", heights_m, crs=LON_LAT, transform=centred(heights_m.shape, 0.25)
    )


def write_rockless(folder, *dems):
    """Write a scene of these DEMs, with invented relief and no rocks to wait for."""
    path = folder / "rockless.toml"
    path.write_text(f"dems = {[dem.as_posix() for dem in dems]}\nrocks = {{density = 0}}")
    return path
