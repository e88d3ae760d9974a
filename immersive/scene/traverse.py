"""A traverse: pins on the ground, in the order in which they are visited."""

import os
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from immersive.geometry.vectors import Array

MAX_PINS = 20_000
MAX_DWELL_S = 366 * 86_400.0
Speed = Annotated[float, Meta(ge=0.001, le=1000.0)]


class Pin(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One that has a name or a dwell is a stop. The others only bend the route.

    Attributes:
        speed_m_s: holds from here until a later pin has another.
        height_m: as its file had it. The route keeps to the ground all the same.
        time: of the arrival, in UTC. Two in a row set the speed between them, unless one is given.
        extra: whatever else its file said of it.
    """

    lat_deg: Annotated[float, Meta(ge=-90.0, le=90.0)]
    lon_deg: Annotated[float, Meta(ge=-180.0, le=360.0)]
    name: str = ""
    dwell_s: Annotated[float, Meta(ge=0.0, le=MAX_DWELL_S)] = 0.0
    speed_m_s: Speed | None = None
    height_m: Annotated[float, Meta(ge=-1e7, le=1e7)] | None = None
    time: str | None = None
    extra: dict[str, Any] = {}

    @property
    def is_stop(self) -> bool:
        return bool(self.name or self.dwell_s)


class Traverse(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`start` is in UTC. `landmarks` are shown, and not visited."""

    pins: Annotated[tuple[Pin, ...], Meta(max_length=MAX_PINS)] = ()
    name: str = ""
    start: str | None = None
    speed_m_s: Speed | None = None
    landmarks: Annotated[tuple[Pin, ...], Meta(max_length=MAX_PINS)] = ()
    extra: dict[str, Any] = {}

    @staticmethod
    def read(path: str | os.PathLike[str]) -> "Traverse":
        """Read JSON, GeoJSON, CSV or KML, whatever the file's name."""
        from immersive.scene.traverse_files.reading import read_traverse

        return read_traverse(path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write .json, .geojson, .csv or .kml. Each reads back as the same traverse."""
        from immersive.scene.traverse_files.writing import write_traverse

        write_traverse(self, path)


def ups_of(pins: tuple[Pin, ...]) -> Array:
    """Return unit vectors, shape (n, 3)."""
    lat, lon = np.radians([(pin.lat_deg, pin.lon_deg) for pin in pins]).reshape(-1, 2).T
    return np.stack((np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)), axis=-1)
