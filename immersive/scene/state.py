"""A State is one small, immutable, serialisable snapshot of all that changes."""

from typing import Literal

import msgspec

from immersive.geometry.chart import Origin
from immersive.geometry.triples import normalised
from immersive.geometry.vectors import Vec3
from immersive.scene.crew import Duty, Person
from immersive.scene.dig import Dig
from immersive.scene.exposure import Exposure
from immersive.scene.lamps import Lamp
from immersive.scene.plan import NO_PLAN, Board, Plan, Rover
from immersive.scene.props import Prop
from immersive.terrain.rock_edits import NO_EDITS, PlacedRock, RockEdits

EYE_HEIGHT_M = 1.7
ARC_POINTS = 14
Tool = Literal["off", "pick", "place"]


class Clock(msgspec.Struct, frozen=True):
    """`et_s` is SPICE ephemeris time. `rate` is simulated seconds a second, and may be negative."""

    et_s: float
    rate: float = 1.0
    paused: bool = False


class Rig(msgspec.Struct, frozen=True):
    """Where the viewer's floor lies on the body.

    `forward_body` is level. It is carried along, not derived from north, so poles are no trouble.
    `centre` is the place (x and z in metres) and heading (radians to the left) in a headset's
    tracking space that stand at `floor_body_m` and face forward. `lift_m` raises a seated viewer.
    `up_body` is the vertical on a small body, where that does not pass through the centre.
    """

    floor_body_m: Vec3
    forward_body: Vec3
    pitch_deg: float = 0.0
    flying: bool = False
    speed_m_s: float = 1.4
    centre: Vec3 = (0.0, 0.0, 0.0)
    lift_m: float = 0.0
    up_body: Vec3 | None = None

    @property
    def up(self) -> Vec3:
        return self.up_body or normalised(self.floor_body_m)


class Ride(msgspec.Struct, frozen=True):
    """The viewer goes with an orbiter, or is `time_s` into the scene's flight."""

    name: str
    time_s: float = 0.0


class Comfort(msgspec.Struct, frozen=True):
    """A headset wearer's settings. With `snap_turn_deg` at 0, turning is smooth."""

    seated: bool = False
    snap_turn_deg: float = 30.0
    vignette: bool = True


class Aim(msgspec.Struct, frozen=True):
    """A teleport arc of ARC_POINTS points. It is `valid` if it ends on ground fit to stand on."""

    path_body_m: tuple[Vec3, ...]
    valid: bool


class Mark(msgspec.Struct, frozen=True):
    """The selected rock, which has its id, and a sphere round it."""

    rock: PlacedRock
    centre_body_m: Vec3
    radius_m: float


class Change(msgspec.Struct, frozen=True):
    """How the edits stood for one rock: placed so or not at all, and hidden or not."""

    rock_id: int
    placed: PlacedRock | None
    removed: bool


class Editing(msgspec.Struct, frozen=True):
    """`tool` is what the mouse and the pointer do. The latest changes come last."""

    tool: Tool = "off"
    mark: Mark | None = None
    undo: tuple[Change, ...] = ()
    redo: tuple[Change, ...] = ()


class Screen(msgspec.Struct, frozen=True):
    """Where a camera's picture stands, with corners as the wrist panel's.

    Its frame is lit in `color`, and a bar at its foot is filled to `progress`.
    """

    corners_m: tuple[Vec3, Vec3, Vec3]
    color: Vec3
    progress: float = 0.0


class State(msgspec.Struct, frozen=True):
    """Poses are body-fixed, in metres.

    Attributes:
        chart: the clipmap's.
        sun_body, earth_body: if set, they replace SPICE's directions.
        play_s: real seconds for which the clock has run. Vehicles drive by it.
        vehicle_lamps: switches all lamps but the helmet's. None leaves each as the scene has it.
        shows_suit: whether the viewer casts a shadow.
        loose_version: that of the World's loose soil. At 0, none is drawn.
        soil_version: that of `World.soil`.
        pointer: its start and its tip.
        panel: the wrist panel's bottom left, bottom right and top left corners.
        camera: the one of `World.mounts` whose picture is shown. None is the eye.
        dust: if set, it replaces the optical depth of the World's air.
        shows_source: whether a small body is drawn from its file's own mesh.
        moved: models, by their index, that stand here and not where the scene has them.
        overhead: in the view from overhead, the rig to go back to.
        crew: the other people.
        fade: how far the picture has gone to black.
    """

    clock: Clock
    rig: Rig
    chart: Origin
    exposure: Exposure = Exposure()
    sun_body: Vec3 | None = None
    comfort: Comfort = Comfort()
    aim: Aim | None = None
    vignette: float = 0.0
    props: tuple[Prop, ...] = ()
    lamps: tuple[Lamp, ...] = ()
    rock_edits: RockEdits = NO_EDITS
    shows_pages: bool = False
    play_s: float = 0.0
    helmet_lamps: bool = False
    vehicle_lamps: bool | None = None
    shows_suit: bool = False
    soil_version: int = 0
    editing: Editing = Editing()
    dig: Dig | None = None
    pointer: tuple[Vec3, Vec3] | None = None
    panel: tuple[Vec3, Vec3, Vec3] | None = None
    screen: Screen | None = None
    loose_version: int = 0
    camera: str | None = None
    shows_histogram: bool = True
    ride: Ride | None = None
    dust: float | None = None
    shows_source: bool = False
    shows_trails: bool = False
    earth_body: Vec3 | None = None
    plan: Plan = NO_PLAN
    board: Board | None = None
    overhead: Rig | None = None
    rover: Rover | None = None
    moved: tuple[tuple[int, Prop], ...] = ()
    crew: tuple[Person, ...] = ()
    duty: Duty | None = None
    fade: float = 0.0

    @property
    def camera_is_dead(self) -> bool:
        return self.duty is not None and self.duty.progress.has("camera", self.duty.role)
