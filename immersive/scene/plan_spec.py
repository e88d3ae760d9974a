"""What planners set, as a scene file holds it."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from immersive.scene.fixtures import Azimuth, Place
from immersive.scene.traverse import Speed

MAX_HEAT_MAPS = 32
Chart = Literal["map", "skyline", "timeline", "route"]
RoverMode = Literal["follow", "physics", "drive"]
Seat = Literal["seat", "chase", "off"]
_Amount = Annotated[float, Meta(ge=0.0, le=1e9)]
_Positive = Annotated[float, Meta(ge=1e-3, le=1e9)]
_Share = Annotated[float, Meta(ge=0.0, le=1.0)]
_Kelvin = Annotated[float, Meta(ge=1.0, le=1000.0)]
_Value = Annotated[float, Meta(ge=-1e30, le=1e30)]


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class HeatMapSpec(_Table, frozen=True):
    """A raster or a picture. With `at`, it lies there, and its top faces `heading_deg`."""

    path: str
    name: str = ""
    unit: str = ""
    band: Annotated[int, Meta(ge=1)] | None = None
    crs: str | None = None
    nodata: float | None = None
    range: tuple[_Value, _Value] | None = None
    at: Place | None = None
    width_m: _Positive | None = None
    height_m: _Positive | None = None
    heading_deg: Azimuth = 0.0

    def __post_init__(self) -> None:
        if (self.at is None) != (self.width_m is None):
            raise ValueError("to place it by hand, give both `at` and `width_m`")
        if self.range is not None and self.range[0] >= self.range[1]:
            raise ValueError("`range` must run from low to high")

    @property
    def title(self) -> str:
        return self.name or Path(self.path).stem


class Overlay(_Table, frozen=True):
    """What is laid over the view.

    Attributes:
        map: a kind of map, or a heat map's name.
        days: the period of maps and charts, from the clock's time. At 0, a map is of the moment.
        height_m: of the eye or the antenna, above the ground. None is each map's own.
        detail: whether invented relief counts.
        overhead: whether a visit begins by looking straight down.
    """

    map: str | None = None
    contours_m: Annotated[float, Meta(ge=0.0, le=1e5)] = 0.0
    chart: Chart | None = None
    days: Annotated[float, Meta(ge=0.0, le=7000.0)] = 0.0
    height_m: Annotated[float, Meta(ge=0.0, le=1e4)] | None = None
    opacity: _Share = 0.8
    detail: bool = False
    overhead: bool = False


class RoverSpec(_Table, frozen=True):
    """How a visit begins. `model` names one of the scene's, and else the first with wheels goes."""

    mode: RoverMode | None = None
    view: Seat = "chase"
    model: str | None = None


class Vehicle(_Table, frozen=True):
    """Plausible for an open, two-seat rover, and no real one's. docs/formats/scenes.md explains."""

    mass_kg: Annotated[float, Meta(ge=20.0, le=2e4)] = 900.0
    speed_m_s: Speed = 2.0
    top_speed_m_s: Annotated[float, Meta(ge=0.01, le=20.0)] = 4.2
    drive_w: _Positive = 3000.0
    drive_efficiency: Annotated[float, Meta(ge=0.05, le=1.0)] = 0.7
    rolling_resistance: _Share = 0.1
    idle_w: _Amount = 250.0
    lamps_w: _Amount = 60.0
    battery_wh: _Positive = 8000.0
    charge: _Share = 1.0
    array_m2: _Amount = 1.5
    array_efficiency: _Share = 0.25
    mast_m: Annotated[float, Meta(ge=0.0, le=100.0)] = 2.0
    heat_capacity_j_k: _Positive = 90_000.0
    radiator_m2: _Amount = 0.9
    absorbing_m2: _Amount = 0.1
    heater_w: _Amount = 150.0
    heater_on_k: _Kelvin = 273.0
    start_k: _Kelvin = 290.0
    suit_s: _Amount = 8 * 3600.0
    walk_m_s: Speed = 0.75
    detour: Annotated[float, Meta(ge=1.0, le=10.0)] = 1.3


class Limits(_Table, frozen=True):
    """A traverse warns past these, and a route that is found keeps to the first three."""

    slope_deg: Annotated[float, Meta(ge=0.0, le=90.0)] = 20.0
    dark_s: Annotated[float, Meta(ge=0.0)] = 7200.0
    silent_s: Annotated[float, Meta(ge=0.0)] = 1800.0
    charge: _Share = 0.2
    coldest_k: _Kelvin = 253.0
    hottest_k: _Kelvin = 323.0
    walk_back_s: _Amount = 1800.0
