"""How a dig is set up: the scene file's `[dig]` table. docs/formats/scenes.md has each key."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from immersive.scene.fixtures import Azimuth, Place

MAX_ROUND_TRIP_S = 60.0
DigMode = Literal["direct", "model"]
ScreenMode = Literal["off", "small", "full"]

_Name = Annotated[str, Meta(min_length=1, max_length=4096)]
_Seconds = Annotated[float, Meta(ge=0.0, le=1e6)]
_Scale = Annotated[float, Meta(ge=0.001, le=1000.0)]
_Offset = Annotated[float, Meta(ge=-1.5, le=1.5)]
_Side = Annotated[float, Meta(ge=0.03, le=0.6)]


class LinkSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Each way, a packet takes half the round trip, and up to `jitter_s` more.

    `blackouts` are starts and lengths in seconds of the dig, which repeat if `repeat_s` is set.
    """

    round_trip_s: Annotated[float, Meta(ge=0.0, le=MAX_ROUND_TRIP_S)] = 0.0
    jitter_s: Annotated[float, Meta(ge=0.0, le=1.0)] = 0.0
    loss: Annotated[float, Meta(ge=0.0, le=0.9)] = 0.0
    blackouts: Annotated[tuple[tuple[_Seconds, _Seconds], ...], Meta(max_length=32)] = ()
    repeat_s: _Seconds = 0.0


class DigSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`at` is the middle of the work, and `heading_deg` the way that the tool cuts.

    Offsets are from there: right, then forward. With neither `device` nor `emulate`, no haptic
    device is opened.
    """

    starts: bool = False
    at: Place | None = None
    heading_deg: Azimuth | None = None
    soil: _Name = "lunar"
    radius_m: Annotated[float, Meta(ge=0.003, le=0.012)] = 0.005
    gravity_m_s2: Annotated[float, Meta(ge=0.01, le=30.0)] | None = None
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    tool: _Name = "scoop"
    tool_surface: str | float = "steel"
    speed_m_s: Annotated[float, Meta(ge=0.01, le=1.0)] = 0.4
    max_force_n: Annotated[float, Meta(ge=1.0, le=200.0)] = 40.0
    lamp: bool = True
    device: _Name | None = None
    address: _Name | None = None
    emulate: bool = False
    workspace_scale: _Scale = 4.0
    force_scale: _Scale = 0.05
    hand_scale: Annotated[float, Meta(ge=0.1, le=4.0)] = 1.0
    screen: ScreenMode = "small"
    mode: DigMode = "direct"
    link: LinkSpec = LinkSpec()
    bin: bool = True
    bin_at_m: tuple[_Offset, _Offset] = (-0.32, 0.08)
    bin_size_m: tuple[_Side, _Side, _Side] = (0.22, 0.22, 0.1)
    goal_kg: Annotated[float, Meta(ge=0.0, le=100.0)] = 0.0
    log: _Name | None = None


def with_dig_paths(spec: DigSpec, change: Callable[[str], str]) -> DigSpec:
    """Change the names that are files. Shipped soils, tools and profiles have no suffix."""
    names = {key: getattr(spec, key) for key in ("soil", "tool", "device", "log")}
    files = {k: change(v) for k, v in names.items() if v and (Path(v).suffix or k == "log")}
    return replace(spec, **{"tool": spec.tool.strip().lower(), **files})
