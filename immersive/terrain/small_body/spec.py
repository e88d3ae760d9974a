"""A small body's shape, as a scene file's [shape] table holds it."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

SUFFIXES = (".obj", ".ply", ".stl", ".icq", ".tab", ".plt", ".bds")
MAX_RESOLUTION = 1024
_Axis = Annotated[float, Meta(ge=5.0, le=5e5)]


class ShapeSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A shape is read from `path`, or else `generated` with the semi-axes `radii_m`.

    Attributes:
        body: its name in SPICE. Unless given, the file's name may tell.
        frame: its frame in SPICE, if that is not the one that the kernels give the body.
        period_h: its day, which turns the Sun when no kernel places it.
        draw: "map" is the scanned cube map, and "auto" takes that if it holds the shape.
        resolution: cells along a side of the cube.
        blur: the width of the base's Gaussian, in sides of the cube.
    """

    path: str | None = None
    generated: Literal["rubble-pile", "potato"] | None = None
    radii_m: tuple[_Axis, _Axis, _Axis] = (260.0, 250.0, 230.0)
    units: Literal["km", "m"] = "km"
    body: str | None = None
    frame: str | None = None
    period_h: Annotated[float, Meta(ge=0.01, le=1e5)] | None = None
    draw: Literal["auto", "map", "mesh"] = "auto"
    resolution: Literal[32, 64, 128, 256, 512, 1024] | None = None
    blur: Annotated[float, Meta(ge=0.0, le=0.25)] = 0.04

    def __post_init__(self) -> None:
        if (self.path is None) == (self.generated is None):
            raise ValueError("give either `path` or `generated`")
