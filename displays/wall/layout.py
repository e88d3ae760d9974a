"""A Layout is a facility's screens, whichever file described them. Nodes get it from the master.

The room frame is in metres: x right, y up, and the viewer faces -z. Quaternions are x, y, z, w.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

Vec3 = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
Stereo = Literal["none", "side-by-side", "top-bottom", "quad-buffer"]
PANORAMA = "panorama"
UPRIGHT: Quaternion = (0.0, 0.0, 0.0, 1.0)
DEFAULT_PORT = 20470


class Plane(msgspec.Struct, frozen=True, tag=True):
    """A rectangle, by three corners as the viewer sees them.

    The corners are in the `anchor`'s frame: the room's, the tracked head's, or the room's axes
    from the eye.
    """

    lower_left_m: Vec3
    upper_left_m: Vec3
    upper_right_m: Vec3
    anchor: Literal["room", "head", "eye"] = "room"


class Fisheye(msgspec.Struct, frozen=True, tag=True):
    """Equidistant, with forward at the bottom of a dome master.

    Attributes:
        tilt_deg: 0 puts the zenith in the middle, and 90 puts forward there.
        face_px: the side of a cube face. None suits it to the viewport.
        crop: the shares of the circle that are cut off: left, right, bottom, top.
        offset: of the lens from the dome's centre, in dome radii.
        background: sRGB, outside the circle.
    """

    fov_deg: float = 180.0
    tilt_deg: float = 0.0
    face_px: int | None = None
    crop: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    offset: Vec3 = (0.0, 0.0, 0.0)
    background: Vec3 = (0.0, 0.0, 0.0)


class Equirectangular(msgspec.Struct, frozen=True, tag=True):
    """The whole sphere, with forward in the middle."""

    face_px: int | None = None


Projection = Plane | Fisheye | Equirectangular


class Viewport(msgspec.Struct, frozen=True):
    """One screen: a part of a window, and what it shows. Paths are absolute.

    Attributes:
        name: unique in the layout.
        projection: None leaves it black.
        rect: x, y, width and height, as shares of the window, from its bottom left.
        eye: the one that it shows when its window is not in stereo.
        viewer: an index into the layout's viewers.
        shows: PANORAMA, or the name of one of the layout's views.
        mesh: a warp. A `texture_mapped` PFM holds places in the picture, not on the output.
        blend, black_level: masks over the viewport.
    """

    name: str
    projection: Projection | None
    rect: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0)
    eye: Literal["centre", "left", "right"] = "centre"
    viewer: int = 0
    shows: str = PANORAMA
    mesh: str | None = None
    texture_mapped: bool = False
    blend: str | None = None
    black_level: str | None = None


class Window(msgspec.Struct, frozen=True):
    """A full-screen window takes its monitor's size. `size_px` then serves where there is none.

    Attributes:
        position_px: of its top left on the desktop. None leaves it to the desktop.
        render_px: the size that is drawn, if it is not the window's.
        monitor: from 0. None takes the one under `position_px`, or else the first.
        mirrored: left for right, and top for bottom.
    """

    viewports: tuple[Viewport, ...]
    size_px: tuple[int, int] = (1920, 1080)
    position_px: tuple[int, int] | None = None
    render_px: tuple[int, int] | None = None
    fullscreen: bool = False
    monitor: int | None = None
    border: bool = True
    stereo: Stereo = "none"
    swap_eyes: bool = False
    mirrored: tuple[bool, bool] = (False, False)


class Node(msgspec.Struct, frozen=True):
    """One process. `display` is its X display; `swap_lock` asks for a hardware swap group."""

    name: str
    windows: tuple[Window, ...]
    host: str = "localhost"
    display: str | None = None
    swap_lock: bool = True


class Tracker(msgspec.Struct, frozen=True):
    """Where a head's pose comes from.

    A pose has its `inverted` axes negated. It is then scaled, turned and moved into the room.

    Attributes:
        host, port: VRPN's server, or where to listen for the others. None is the usual port.
        name: VRPN's device.
        sensor: VRPN's sensor or DTrack's body, from 0.
        eyes_m: the point between the eyes, in the sensor's frame.
    """

    kind: Literal["vrpn", "dtrack", "opentrack"]
    host: str = "127.0.0.1"
    port: int | None = None
    name: str = "Tracker0"
    sensor: int = 0
    inverted: tuple[Literal["x", "y", "z", "yaw", "pitch", "roll"], ...] = ()
    scale: float = 1.0
    orientation: Quaternion = UPRIGHT
    offset_m: Vec3 = (0.0, 0.0, 0.0)
    eyes_m: Vec3 = (0.0, 0.0, 0.0)


class Head(msgspec.Struct, frozen=True):
    """The point between the eyes. An upright head faces -z."""

    position_m: Vec3 = (0.0, 0.0, 0.0)
    orientation: Quaternion = UPRIGHT


class Viewer(msgspec.Struct, frozen=True):
    """`head` holds until a tracker reports. The first viewer's is the scene's own viewpoint."""

    head: Head = Head()
    eye_separation_m: float = 0.064
    tracker: Tracker | None = None


class OtherView(msgspec.Struct, frozen=True):
    """What screens can show in place of the panorama. All that show it share one picture.

    Attributes:
        fov_deg: across those screens.
        distance_m: behind or above what it follows. None suits the kind.
        follows: a model's name in the scene. None is the crew member.
        camera: the name of the camera whose picture is shown. None is the operator's choice.
    """

    kind: Literal["crew", "chase", "overhead", "camera"]
    fov_deg: float = 70.0
    distance_m: float | None = None
    follows: str | None = None
    camera: str | None = None


BUILT_IN_VIEWS = {
    "crew": OtherView("crew", 80.0),
    "chase": OtherView("chase"),
    "overhead": OtherView("overhead"),
    "camera": OtherView("camera"),
}


class Screen(NamedTuple):
    """A viewport where it stands. `number` counts through the layout from 0."""

    number: int
    node: Node
    window: Window
    viewport: Viewport


class Layout(msgspec.Struct, frozen=True):
    """Everything about a facility's displays.

    Attributes:
        master: the address at which nodes reach the master. None: found when they start.
        command: the path of `immersive`, or of `scripts/start`, on other hosts.
        views: beside BUILT_IN_VIEWS.
        presets: for each, the views that it gives to screens, by their names.
        warnings: what the file asked for and will not get.
    """

    title: str
    nodes: tuple[Node, ...]
    viewers: tuple[Viewer, ...] = (Viewer(),)
    master: str | None = None
    port: int = DEFAULT_PORT
    command: str = "immersive"
    vsync: bool = True
    views: dict[str, OtherView] = {}
    presets: dict[str, dict[str, str]] = {}
    warnings: tuple[str, ...] = ()

    def screens(self) -> Iterator[Screen]:
        places = ((n, w, v) for n in self.nodes for w in n.windows for v in w.viewports)
        return (Screen(number, *place) for number, place in enumerate(places))
