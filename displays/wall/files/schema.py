"""The keys of our own layout file. docs/formats/equipment.md has them. None means "not given"."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from displays.wall.check import MAX_SCREENS, MAX_SIDE_PX
from displays.wall.layout import OtherView, Stereo, Vec3

VERSION = 1
_Count = Annotated[int, Meta(ge=1, le=MAX_SCREENS)]
_Side = Annotated[int, Meta(ge=1, le=MAX_SIDE_PX)]
_Length = Annotated[float, Meta(ge=0.001)]
_Four = tuple[float, float, float, float]


class HostKeys(Struct):
    host: str
    node: str | None = None
    display: str | None = None
    panels: _Count | None = None


class WallKeys(Struct):
    rows: _Count = 1
    columns: _Count = 1
    name: str | None = None
    panel_m: tuple[_Length, _Length] | None = None
    diagonal_in: _Length | None = None
    pixels: tuple[_Side, _Side] = (1920, 1080)
    portrait: bool = False
    # No Meta here: msgspec 0.23 crashes on a bounded number in a union with a fixed tuple.
    bezel_mm: float | tuple[float, float] = 0.0
    curve_deg: Annotated[float, Meta(gt=-180, lt=180)] | None = None
    radius_m: _Length | None = None
    distance_m: _Length | None = None
    eye_height_m: float | None = None
    shift_m: float = 0.0
    yaw_deg: float = 0.0
    pitch_deg: float = 0.0
    hosts: list[str | HostKeys] = field(default_factory=lambda: ["localhost"])
    order: Literal["rows", "columns"] = "rows"
    span: bool = False
    fullscreen: bool = True
    window_scale: Annotated[float, Meta(gt=0, le=16)] = 1.0
    position_px: tuple[int, int] = (0, 0)
    stereo: Stereo = "none"
    swap_eyes: bool = False
    shows: str | None = None


class ScreenKeys(Struct):
    projection: Literal["plane", "fisheye", "equirectangular", "none"] | None = None
    lower_left_m: Vec3 | None = None
    upper_left_m: Vec3 | None = None
    upper_right_m: Vec3 | None = None
    anchor: Literal["room", "head", "eye"] | None = None
    fov_deg: float | None = None
    tilt_deg: float | None = None
    face_px: int | None = None
    crop: _Four | None = None
    offset: Vec3 | None = None
    background: Vec3 | None = None

    rect: _Four | None = None
    eye: Literal["centre", "left", "right"] | None = None
    shows: str | None = None
    mesh: str | None = None
    texture_mapped: bool | None = None
    blend: str | None = None
    black_level: str | None = None

    pixels: tuple[_Side, _Side] | None = None
    position_px: tuple[int, int] | None = None
    render_px: tuple[_Side, _Side] | None = None
    fullscreen: bool | None = None
    monitor: int | None = None
    border: bool | None = None
    stereo: Stereo | None = None
    swap_eyes: bool | None = None
    mirror: Literal["none", "horizontal", "vertical", "both"] | None = None

    host: str | None = None
    node: str | None = None
    display: str | None = None


class NewScreenKeys(ScreenKeys):
    name: str | None = None
    window: str | None = None


class PanelKeys(ScreenKeys):
    absent: bool = False


class TrackerKeys(Struct):
    kind: Literal["vrpn", "dtrack", "opentrack", "none"] | None = None
    host: str | None = None
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    name: str | None = None
    sensor: int | None = None
    inverted: tuple[Literal["x", "y", "z", "yaw", "pitch", "roll"], ...] | None = None
    scale: float | None = None
    orientation_deg: Vec3 | None = None
    offset_m: Vec3 | None = None
    eyes_m: Vec3 | None = None


class ViewerKeys(Struct):
    position_m: Vec3 | None = None
    orientation_deg: Vec3 | None = None
    eye_separation_m: float | None = None


class ClusterKeys(Struct):
    master: str | None = None
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    command: str | None = None
    vsync: bool | None = None
    swap_lock: bool | None = None


class LayoutKeys(Struct):
    version: int = VERSION
    title: str | None = None
    imported: str | None = field(default=None, name="import")
    wall: list[WallKeys] = []
    screens: list[NewScreenKeys] = []
    panels: dict[str, PanelKeys] = {}
    viewer: ViewerKeys = field(default_factory=ViewerKeys)
    tracker: TrackerKeys | None = None
    views: dict[str, OtherView] = {}
    presets: dict[str, dict[str, str | list[str]]] = {}
    cluster: ClusterKeys = field(default_factory=ClusterKeys)
