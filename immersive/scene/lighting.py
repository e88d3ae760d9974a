"""The lights in the sky, as they are seen from one place."""

import math
from dataclasses import dataclass, replace

import numpy as np

from immersive.geometry.vectors import Array, Vec3, length, unit
from immersive.sky.constants import AU_M, EARTH_RADIUS_M, SOLAR_IRRADIANCE_W_M2, SUN_RADIUS_M
from immersive.sky.earthshine import earthshine_shares
from immersive.sky.eclipse import SHADOW_RADIUS_M, refracted_shares, uncovered_share
from immersive.sky.ephemeris import SkyPositions

_DARK = (0.0, 0.0, 0.0)


@dataclass(frozen=True, slots=True)
class Disc:
    """`uncovered` is the share of it that no other body in the sky hides."""

    toward_body: Array
    radius_rad: float
    uncovered: float


@dataclass(frozen=True, slots=True)
class Earth(Disc):
    """The Earth as a sight and as a light.

    Attributes:
        sun_body, irradiance_w_m2: the sunlight that falls on the Earth.
        shadow_radius_rad: within which it hides the Sun; 0 if it cannot.
        shine_w_m2: all its light, in red, green and blue, on a surface that faces it.
        ring_w_m2: the part of that which is sunlight bent by its air, round an eclipse.
    """

    body_from_earth: Array
    sun_body: Array
    irradiance_w_m2: float
    shadow_radius_rad: float
    shine_w_m2: Vec3
    ring_w_m2: Vec3


@dataclass(frozen=True, slots=True)
class Lighting:
    """`irradiance_w_m2` is that of the whole Sun, eclipsed or not."""

    sun: Disc
    irradiance_w_m2: float
    earth: Earth | None
    body_from_j2000: Array | None


def lighting_from(
    sky: SkyPositions | None, sun_body: Vec3 | None, distance_au: float = 1.0
) -> Lighting:
    """`sun_body` replaces the Sun's direction. It needs no `sky`, and is never eclipsed."""
    if sun_body is None:
        assert sky is not None
        sun_body_m = sky.sun_body_m
    else:
        # Near the Earth a placed Sun stands at 1 AU, so that its light is a round number.
        far = sky is not None and length(sky.earth_body_m) > 0.1 * AU_M
        sun_body_m = np.array(sun_body) * (
            length(sky.sun_body_m) if sky and far else distance_au * AU_M
        )
    sun_m = length(sun_body_m)
    toward_body, radius_rad = sun_body_m / sun_m, math.asin(SUN_RADIUS_M / sun_m)
    if sky is None:
        return Lighting(Disc(toward_body, radius_rad, 1.0), _irradiance_w_m2(sun_m), None, None)
    earth = _earth(sky, sun_body_m, eclipses=sun_body is None)
    apart_rad = _angle_rad(toward_body, earth.toward_body)
    sun = Disc(
        toward_body, radius_rad, uncovered_share(apart_rad, radius_rad, earth.shadow_radius_rad)
    )
    return Lighting(sun, _irradiance_w_m2(sun_m), earth, sky.body_from_j2000)


def with_earth(sky: SkyPositions, toward_body: Vec3) -> SkyPositions:
    """Return the sky with the Earth in another direction, as far away."""
    return replace(sky, earth_body_m=np.array(toward_body) * length(sky.earth_body_m))


def _earth(sky: SkyPositions, sun_body_m: Array, eclipses: bool) -> Earth:
    earth_m, to_sun_m = length(sky.earth_body_m), sun_body_m - sky.earth_body_m
    toward_body, sun_body = sky.earth_body_m / earth_m, unit(to_sun_m)
    radius_rad = math.asin(min(EARTH_RADIUS_M / earth_m, 1.0))
    sunlight_w_m2 = _irradiance_w_m2(length(to_sun_m))
    behind_rad = _angle_rad(toward_body, sun_body)
    shadow_radius_rad, ring = 0.0, _DARK
    if eclipses and behind_rad < math.pi / 2:
        shadow_radius_rad = math.asin(min(SHADOW_RADIUS_M / earth_m, 1.0))
        ring = refracted_shares(behind_rad, radius_rad)
    face = earthshine_shares(math.pi - behind_rad, radius_rad)
    return Earth(
        toward_body,
        radius_rad,
        1.0,
        sky.body_from_earth,
        sun_body,
        sunlight_w_m2,
        shadow_radius_rad,
        _scaled((face[0] + ring[0], face[1] + ring[1], face[2] + ring[2]), sunlight_w_m2),
        _scaled(ring, sunlight_w_m2),
    )


def _angle_rad(first: Array, second: Array) -> float:
    return 2 * math.asin(min(math.dist(first.tolist(), second.tolist()) / 2, 1.0))


def _scaled(shares: Vec3, factor: float) -> Vec3:
    return shares[0] * factor, shares[1] * factor, shares[2] * factor


def _irradiance_w_m2(sun_m: float) -> float:
    return SOLAR_IRRADIANCE_W_M2 * (AU_M / sun_m) ** 2
