"""Spacecraft, other bodies and the viewer's own flight, as a scene file holds them."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from immersive.scene.fixtures import Azimuth, Elevation, Place
from immersive.scene.radio_spec import RelayRadio
from immersive.terrain.small_body.spec import ShapeSpec

FLIGHT = "flight"
MAX_ORBITERS, MAX_WAYPOINTS = 16, 1000
MAX_HEIGHT_M = 1e8
_Share = Annotated[float, Meta(ge=0.0, le=1.0)]


class Orbiter(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A spacecraft or a body that is placed by an `oem` file, or else by its `name` in SPICE.

    Attributes:
        model, scale, up: a spacecraft's looks, as for a model on the ground.
        shape: a body's.
        frame: its axes in SPICE. Without any, it flies forward with its top away from the body.
        trail_h: how long its trail is, before and after. At 0 it has none.
        trail_frame: "body" turns with the ground, and "inertial" with the stars.
        color: its trail's, in sRGB.
        radio: makes it a relay.
    """

    name: str = ""
    oem: str | None = None
    model: str | None = None
    scale: Annotated[float, Meta(ge=1e-4, le=1e4)] = 1.0
    up: Literal["y", "z"] | None = None
    shape: ShapeSpec | None = None
    frame: str | None = None
    trail_h: Annotated[float, Meta(ge=0.0, le=1e5)] | None = None
    trail_frame: Literal["body", "inertial"] = "body"
    color: tuple[_Share, _Share, _Share] | None = None
    radio: RelayRadio | None = None

    def __post_init__(self) -> None:
        if not self.name.strip() and self.oem is None:
            raise ValueError("give its `name` in SPICE, or an `oem` file")
        if self.model is not None and self.shape is not None:
            raise ValueError("give a `model` or a `shape`, not both")

    @property
    def title(self) -> str:
        return self.name.strip() or Path(self.oem or "").stem


class Waypoint(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Where the eye is, `time_s` into a flight. `height` is in metres above the ground there."""

    time_s: Annotated[float, Meta(ge=0.0, le=1e7)]
    at: Place
    height: Annotated[float, Meta(ge=0.3, le=MAX_HEIGHT_M)]
    look: tuple[Azimuth, Elevation] = (0.0, -30.0)
