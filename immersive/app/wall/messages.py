"""What the master and its nodes tell each other, inside the cluster's frames."""

from typing import Literal

import msgspec

from displays.cluster.files import Manifest
from displays.wall.layout import Head, Layout
from immersive.geometry.triples import Pose
from immersive.scene.exposure import Exposure, Light
from immersive.scene.state import State

# The names of two things that the cluster keeps for late nodes. soil_feed.py names the rest.
SETUP, EDITS = "setup", "rock edits"
CANNOT = "Cannot draw: "  # Begins the note of a node that is in trouble.
Pattern = Literal["grid", "bars", "grey", "white"]


class Release(msgspec.Struct, frozen=True):
    """Read first, because another release may invent other ground, or mean other things."""

    release: str


class Luggage(msgspec.Struct, frozen=True):
    """A packed scene, its files, and how it is drawn."""

    scene: bytes
    files: Manifest
    detail: bool
    quality: str | None


class Setup(Release, frozen=True):
    """All that a node needs before its first frame.

    Attributes:
        seats: for each process, the indices of the layout's nodes that it draws.
        tiled: every window shares one desktop.
        scene: None serves test patterns alone.
    """

    layout: Layout
    seats: dict[str, tuple[int, ...]]
    layout_files: Manifest
    scale: float
    tiled: bool
    scene: Luggage | None


class Sight(msgspec.Struct, frozen=True):
    """One view's camera. Its exposure belongs to all its screens together.

    With a `camera`, the view shows what that one of the world's cameras sends.
    """

    pose_body: Pose
    exposure: Exposure
    camera: str | None = None


class Moment(msgspec.Struct, frozen=True):
    """The scene in one frame. The state's rock edits, and the soil, travel apart."""

    state: State
    head_body: Pose
    preset: str
    sights: dict[str, Sight]


class Cue(msgspec.Struct, frozen=True):
    """One frame. `setup` is the checksum of the Setup that it is for.

    A node saves its windows once for each new `capture`, under that name.
    """

    setup: int
    heads: tuple[Head, ...]
    shows: Moment | Pattern
    capture: str = ""


class Report(msgspec.Struct, frozen=True):
    """What a node drew for a `setup`: the number of views, and the light in each of the wall's.

    A frame that only served the light meter was not `shown`.
    """

    setup: int = 0
    shown: bool = False
    views: int = 0
    lights: dict[str, Light] = {}
    notes: str = ""
