"""Models, lamps and cameras, as a scene file holds them."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from immersive.scene.lamps import Beam

Place = tuple[
    Annotated[float, Meta(ge=-90.0, le=90.0)], Annotated[float, Meta(ge=-180.0, le=360.0)]
]
Azimuth = Annotated[float, Meta(ge=-360.0, le=360.0)]
Elevation = Annotated[float, Meta(ge=-90.0, le=90.0)]
_Offset = Annotated[float, Meta(ge=-1e4, le=1e4)]
HELMET = "helmet"
MAST = "mast"

# Plausible for LED work lights, and not those of any real suit or vehicle.
HELMET_BEAM = Beam(lumens=400.0, width_deg=44.0, height_deg=36.0, field_deg=110.0, spill=0.15)
HEADLAMP_BEAM = Beam(lumens=3000.0, width_deg=50.0, height_deg=22.0, field_deg=110.0, spill=0.06)
FLOOD_BEAM = Beam(lumens=6000.0, width_deg=80.0, height_deg=60.0, field_deg=130.0, spill=0.2)


class Drive(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A circle that begins at the model's place, along its heading."""

    radius_m: Annotated[float, Meta(ge=1.0, le=1000.0)]
    speed_m_s: Annotated[float, Meta(ge=-50.0, le=50.0)] = 1.5
    turns: Literal["left", "right"] = "left"


class ModelSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`name` is a shipped model's or a file's, and `up` is that file's vertical axis.

    Unless `tilts` is given, a model leans with the ground if it is not tall and narrow.
    `known_as` is the master's key for it, on a node that has the file in another place.
    """

    name: Annotated[str, Meta(min_length=1)]
    at: Place
    heading_deg: Azimuth = 0.0
    height_m: Annotated[float, Meta(ge=-1e3, le=1e6)] = 0.0
    scale: Annotated[float, Meta(ge=1e-4, le=1e4)] = 1.0
    up: Literal["y", "z"] | None = None
    tilts: bool | None = None
    solid: bool = True
    lamps: bool = False
    beam: Beam | None = None
    drives: Drive | None = None
    known_as: str | None = None

    @property
    def key(self) -> str:
        """Its name for `World.model`, which tells apart two readings of one file."""
        return self.known_as or (self.name if self.up is None else f"{self.name} ({self.up} up)")


class LampSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A light with no body. `look` is its azimuth and elevation."""

    at: Place
    height_m: Annotated[float, Meta(ge=0.0, le=1e4)] = 2.0
    look: tuple[Azimuth, Elevation] = (0.0, -30.0)
    beam: Beam = FLOOD_BEAM
    on: bool = True


class MountSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`camera` is a preset or a file, and `set` holds changes to it as KEY=VALUE.

    It is `on` a model or the helmet. `offset_m` is right, forward and up from the model's origin
    or the viewer's eyes, and `look` is the azimuth and elevation from straight ahead.
    """

    camera: Annotated[str, Meta(min_length=1)]
    name: str = ""
    on: str = HELMET
    offset_m: tuple[_Offset, _Offset, _Offset] = (0.0, 0.0, 0.0)
    look: tuple[Azimuth, Elevation] = (0.0, 0.0)
    roll_deg: Azimuth = 0.0
    set: Annotated[tuple[str, ...], Meta(max_length=100)] = ()

    @property
    def title(self) -> str:
        return self.name or Path(self.camera).stem
