"""What a panel, a key, a controller button or a script can ask of the simulation."""

from typing import Literal

import msgspec

from immersive.geometry.vectors import Vec3
from immersive.scene.dig_spec import DigMode, DigSpec, LinkSpec
from immersive.scene.exposure import Exposure
from immersive.scene.plan import PlanTool
from immersive.scene.plan_spec import Overlay, RoverMode, Seat
from immersive.scene.radio_spec import Tower
from immersive.scene.state import Comfort, Tool
from immersive.scene.traverse import Pin, Traverse
from immersive.terrain.rock_edits import PlacedRock


class _Command(msgspec.Struct, frozen=True, tag=True):
    pass


class SetTime(_Command, frozen=True):
    """Also gives the Sun back to SPICE."""

    et_s: float


class SetPlayback(_Command, frozen=True):
    rate: float
    paused: bool


class GoTo(_Command, frozen=True):
    """`height_m` is the eye's, above the ground. None stands the viewer on it."""

    lat_deg: float
    lon_deg: float
    height_m: float | None = None


class SetFlying(_Command, frozen=True):
    flying: bool


class SetSpeed(_Command, frozen=True):
    speed_m_s: float


class SetExposure(_Command, frozen=True):
    exposure: Exposure


class SetComfort(_Command, frozen=True):
    comfort: Comfort


class Recentre(_Command, frozen=True):
    """Make the head's present place and heading the middle of the room."""


class Teleport(_Command, frozen=True):
    """Go to the end of the arc, if it is valid."""


class SetHelmetLamps(_Command, frozen=True):
    on: bool


class SetVehicleLamps(_Command, frozen=True):
    """Also the free-standing ones. None switches all off if any is on, and else all on."""

    on: bool | None = None


class SetVisor(_Command, frozen=True):
    visor: Literal["clear", "gold"]


class ShowPages(_Command, frozen=True):
    shown: bool


class ShowSuit(_Command, frozen=True):
    shown: bool


class ShowSource(_Command, frozen=True):
    """Draw a small body from its file's own mesh."""

    shown: bool


class ShowTrails(_Command, frozen=True):
    shown: bool


class SetDust(_Command, frozen=True):
    optical_depth: float


class SetRide(_Command, frozen=True):
    """Go with an orbiter, or begin the scene's "flight". None lets go."""

    name: str | None


class NextRide(_Command, frozen=True):
    pass


class SetCamera(_Command, frozen=True):
    """Show what one of the world's cameras sends, or with None what the eye sees."""

    name: str | None


class NextCamera(_Command, frozen=True):
    pass


class ShowHistogram(_Command, frozen=True):
    shown: bool


class SetTool(_Command, frozen=True):
    tool: Tool


class SelectRock(_Command, frozen=True):
    rock: PlacedRock | None


class PutRock(_Command, frozen=True):
    """Add a rock, or replace the one with its id, and select it.

    One that `continues` a change of the same rock is undone together with that change.
    """

    rock: PlacedRock
    continues: bool = False


class RemoveRock(_Command, frozen=True):
    rock_id: int


class Undo(_Command, frozen=True):
    pass


class Redo(_Command, frozen=True):
    pass


class SetPlanTool(_Command, frozen=True):
    tool: PlanTool


class Select(_Command, frozen=True):
    """A pin or a tower, as the plan's tool has it."""

    index: int | None


class PutPin(_Command, frozen=True):
    """Replace a pin, put one before it, or with None remove it. `continues` is as for rocks."""

    index: int
    pin: Pin | None
    inserts: bool = False
    continues: bool = False


class PutTower(_Command, frozen=True):
    index: int
    tower: Tower | None
    inserts: bool = False
    continues: bool = False


class SetTraverse(_Command, frozen=True):
    traverse: Traverse


class SetOverlay(_Command, frozen=True):
    overlay: Overlay


class MeasureAt(_Command, frozen=True):
    """Begin a measurement, or end the one that has begun."""

    point_body_m: Vec3


class SetSpot(_Command, frozen=True):
    """Chart the skyline of a place, or with None that of the viewer."""

    at: tuple[float, float] | None


class ShowOverhead(_Command, frozen=True):
    shown: bool


class StartRover(_Command, frozen=True):
    """To follow the traverse, it is put `time_s` into that, and so is the clock."""

    mode: RoverMode
    time_s: float = 0.0


class SetSeat(_Command, frozen=True):
    seat: Seat


class StartDig(_Command, frozen=True):
    """Set the arm down, and end any dig before. With no `spec`, the scene's is taken."""

    spec: DigSpec | None = None


class StopDig(_Command, frozen=True):
    pass


class SetLink(_Command, frozen=True):
    link: LinkSpec


class SetBlackout(_Command, frozen=True):
    on: bool


class SetDigMode(_Command, frozen=True):
    mode: DigMode


class HaltArm(_Command, frozen=True):
    """Latch the emergency stop, or clear it."""

    halted: bool


class Photograph(_Command, frozen=True):
    pass


class TakeSample(_Command, frozen=True):
    """Bag the nearest stone within reach, or else some soil."""


class DropMarker(_Command, frozen=True):
    pass


class ShowCuff(_Command, frozen=True):
    shown: bool


class SetMuted(_Command, frozen=True):
    muted: bool


class Follow(_Command, frozen=True):
    """Look through someone's eyes. None lets go."""

    name: str | None


class Seek(_Command, frozen=True):
    """Go to a time in a recording."""

    time_s: float


# These are a Digger's work and a Company's, and `apply` passes them by.
DigCommand = StartDig | StopDig | SetLink | SetBlackout | SetDigMode | HaltArm
CrewCommand = Photograph | TakeSample | DropMarker | ShowCuff | SetMuted | Follow | Seek
EditCommand = SetTool | SelectRock | PutRock | RemoveRock | Undo | Redo
PlanCommand = (
    SetPlanTool | Select | PutPin | PutTower | SetTraverse | SetOverlay | MeasureAt | SetSpot
)
Command = (
    SetTime
    | SetPlayback
    | GoTo
    | SetFlying
    | SetSpeed
    | SetExposure
    | SetComfort
    | Recentre
    | Teleport
    | SetHelmetLamps
    | SetVehicleLamps
    | SetVisor
    | ShowPages
    | ShowSuit
    | ShowSource
    | ShowTrails
    | SetDust
    | SetRide
    | NextRide
    | SetCamera
    | NextCamera
    | ShowHistogram
    | ShowOverhead
    | StartRover
    | SetSeat
    | PlanCommand
    | EditCommand
    | DigCommand
    | CrewCommand
)
