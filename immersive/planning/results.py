"""What planning gives back. Saving one loads what its format needs."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from immersive.files import user_path
from immersive.geometry.vectors import Array, Vec3
from immersive.scene.traverse import Traverse

Table = dict[str, NDArray[Any]]


class _Result:
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it in the format of the name's suffix."""
        from immersive.planning.saving import save

        save(self, user_path(path))


@dataclass(frozen=True)
class Map(_Result):
    """Saves as .tif, or with a legend as .png, .svg or .pdf.

    Attributes:
        values: float32 (rows, columns), NaN where there is none. A picture has four channels.
        crs, transform: WKT, and the six numbers of rasterio's Affine.
        heights_m: of the ground under it, perhaps on a coarser grid, for shading and contours.
        lines: the traverse and the towers, as (n, 2) in the map's coordinates, by name.
    """

    kind: str
    title: str
    unit: str
    values: NDArray[np.float32]
    crs: str
    transform: tuple[float, ...]
    ramp: str
    range: tuple[float, float]
    heights_m: Array
    contours_m: float = 0.0
    lines: dict[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Outlook(_Result):
    """The sky of one place over a period. Saves as .csv, .png, .svg or .pdf.

    Attributes:
        skyline: `azimuth_deg` and `elevation_deg`.
        timeline: `time`, `elapsed_s`, the Sun's and the Earth's angles and shares, and `contact`.
        links: for each station, its angles, `in_sight` and `margin_db` at those times.
        shows: which of the two tables is saved.
    """

    lat_deg: float
    lon_deg: float
    height_m: float
    skyline: Table
    timeline: Table
    links: dict[str, Table]
    summary: dict[str, float]
    shows: Literal["skyline", "timeline"]


@dataclass(frozen=True)
class Measurement(_Result):
    """Between two points. Its `profile` saves as .csv, .png, .svg or .pdf.

    Attributes:
        distance_m, level_m, ground_m: straight, at their mean height, and over the ground.
        azimuth_deg, elevation_deg: of the second, from the first.
        in_sight: whether the line clears the ground. Rocks and models do not count.
    """

    points_body_m: tuple[Vec3, Vec3]
    distance_m: float
    level_m: float
    ground_m: float
    rise_m: float
    azimuth_deg: float
    elevation_deg: float
    in_sight: bool
    profile: Table


@dataclass(frozen=True)
class Caution:
    """A stretch of a traverse that is past a limit. `kind` is that limit's key."""

    kind: str
    from_s: float
    to_s: float
    at_m: float
    text: str


@dataclass(frozen=True)
class TraverseReport(_Result):
    """What a traverse meets. Saves as .csv, .html, .png, .svg or .pdf."""

    traverse: Traverse
    summary: dict[str, Any]
    rows: Table
    legs: Table
    warnings: tuple[Caution, ...]
    limits: dict[str, float]
    map: Map
