"""A body's datum sphere, and directions on it. Latitude is planetocentric; east is positive."""

import math
from dataclasses import dataclass

import numpy as np

from immersive.geometry.vectors import Array, VectorLike


@dataclass(frozen=True)
class Body:
    """`name` is the body's NAIF name, or "UNKNOWN". Heights count from `radius_m`."""

    name: str
    radius_m: float


MOON = Body("MOON", 1_737_400.0)


def up_from_lat_lon(lat_deg: float, lon_deg: float) -> Array:
    """Return the body-fixed unit vector of a place."""
    lat, lon = math.radians(lat_deg), math.radians(lon_deg)
    return np.array((math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)))


def lat_lon_deg(point_body: VectorLike) -> tuple[float, float]:
    """Return latitude, and longitude in 0..360, of a body-fixed point or direction."""
    x, y, z = point_body
    return math.degrees(math.atan2(z, math.hypot(x, y))), _turn_deg(y, x)


def body_from_local(lat_deg: float, lon_deg: float) -> Array:
    """Return the rotation whose columns are east, north and up.

    At a pole, north is the limit reached along the meridian `lon_deg`.
    """
    lat, lon = math.radians(lat_deg), math.radians(lon_deg)
    sin_lat, cos_lat, sin_lon, cos_lon = math.sin(lat), math.cos(lat), math.sin(lon), math.cos(lon)
    return np.array(
        (
            (-sin_lon, -sin_lat * cos_lon, cos_lat * cos_lon),
            (cos_lon, -sin_lat * sin_lon, cos_lat * sin_lon),
            (0.0, cos_lat, sin_lat),
        )
    )


def level_axes(up_body: VectorLike) -> Array:
    """Do as `body_from_local`, for any vertical. North is toward the body's pole."""
    return body_from_local(*lat_lon_deg(up_body))


def local_from_az_el(azimuth_deg: float, elevation_deg: float) -> Array:
    """Return the east-north-up unit vector for an azimuth, clockwise from north."""
    az, el = math.radians(azimuth_deg), math.radians(elevation_deg)
    return np.array((math.sin(az) * math.cos(el), math.cos(az) * math.cos(el), math.sin(el)))


def az_el_deg(direction_local: VectorLike) -> tuple[float, float]:
    """Return azimuth in 0..360 and elevation of an east-north-up direction."""
    east, north, up = direction_local
    return _turn_deg(east, north), math.degrees(math.atan2(up, math.hypot(east, north)))


def _turn_deg(sine: float, cosine: float) -> float:
    # The first remainder rounds a tiny negative angle up to 360.
    return math.degrees(math.atan2(sine, cosine)) % 360.0 % 360.0
