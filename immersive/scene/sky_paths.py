"""Where the Sun, the Earth and relays are over a period."""

from typing import NamedTuple

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.body import local_from_az_el
from immersive.geometry.vectors import Array, Vec3
from immersive.scene.world import World
from immersive.sky.constants import AU_M, EARTH_RADIUS_M, SUN_RADIUS_M
from immersive.sky.eclipse import SHADOW_RADIUS_M, uncovered_share
from immersive.terrain.horizon import disc_visible, skyline_rad
from immersive.terrain.surface import Surface

MAX_STEPS = 1_000_000
_BEARINGS = 720


class SkyPath(NamedTuple):
    """`points_body_m` (n, 3) is NaN where nothing places it. No eclipse hides `uncovered` of it."""

    points_body_m: Array
    radius_m: float
    uncovered: Array

    def seen_from(self, eyes_body_m: Array) -> tuple[Array, Array]:
        """Return unit directions and angular radii, from one eye or from one for each time."""
        toward_m = self.points_body_m - eyes_body_m
        ranges_m = np.linalg.norm(toward_m, axis=-1)
        return toward_m / ranges_m[:, None], np.arcsin(np.minimum(self.radius_m / ranges_m, 1.0))


class Skyline:
    """All round one eye. `axes` are east, north and up there."""

    def __init__(self, surface: Surface, eye_body_m: Array, axes: Array) -> None:
        self.eye_body_m, self.axes = eye_body_m, axes
        self.azimuths_deg = np.arange(_BEARINGS) * 360.0 / _BEARINGS
        ways = (axes @ local_from_az_el(azimuth, 0.0) for azimuth in self.azimuths_deg)
        self.elevations_rad = np.array([skyline_rad(surface, eye_body_m, w, 0.004) for w in ways])

    def angles(self, path: SkyPath) -> tuple[Array, Array, Array]:
        """Return azimuths in degrees, and elevations and angular radii in radians."""
        toward, radii_rad = path.seen_from(self.eye_body_m)
        east, north, up = (toward @ self.axes).T
        return np.degrees(np.arctan2(east, north)) % 360.0, np.arcsin(up.clip(-1, 1)), radii_rad

    def visible(self, path: SkyPath) -> Array:
        """Return the share of a disc that shows at each time."""
        azimuths_deg, elevations_rad, radii_rad = self.angles(path)
        own_rad = np.interp(azimuths_deg, self.azimuths_deg, self.elevations_rad, period=360.0)
        return path.uncovered * disc_visible(elevations_rad - own_rad, radii_rad)


def times_of(et_s: float, until_et_s: float, step_s: float, most: int = MAX_STEPS) -> Array:
    if until_et_s <= et_s or step_s <= 0:
        raise ImmersiveError("--until must come after --time, and --step must be above zero.")
    if (until_et_s - et_s) / step_s > most:
        raise ImmersiveError(f"--until and --step make over {most:,} steps. Lengthen --step.")
    return np.arange(et_s, until_et_s + 0.01, step_s)


def sun_and_earth(world: World, near_body_m: Array, times_et_s: Array) -> tuple[SkyPath, SkyPath]:
    """Light time and aberration are those for an observer at `near_body_m`."""
    sun_m, earth_m = world.ephemeris.paths_m(times_et_s, near_body_m)
    ranges_m = np.linalg.norm(sun_m, axis=1), np.linalg.norm(earth_m, axis=1)
    cosines = np.einsum("ij,ij->i", sun_m, earth_m) / (ranges_m[0] * ranges_m[1])
    apart_rad, uncovered = np.arccos(cosines.clip(-1, 1)), np.ones(len(sun_m))
    sun_rad = np.arcsin(SUN_RADIUS_M / ranges_m[0])
    shadow_rad = np.arcsin(np.minimum(SHADOW_RADIUS_M / ranges_m[1], 1.0))
    for n in np.flatnonzero(apart_rad < sun_rad + shadow_rad):
        uncovered[n] = uncovered_share(apart_rad[n], sun_rad[n], shadow_rad[n])
    return (
        SkyPath(sun_m + near_body_m, SUN_RADIUS_M, uncovered),
        SkyPath(earth_m + near_body_m, EARTH_RADIUS_M, np.ones(len(sun_m))),
    )


def placed_sun(toward_body: Vec3, count: int) -> SkyPath:
    return SkyPath(np.tile(toward_body, (count, 1)) * AU_M, SUN_RADIUS_M, np.ones(count))
