"""What a panel, a key, a controller button or a script can ask of the simulation."""

from typing import Literal

import msgspec

from immersive.scene.dig_spec import DigMode, DigSpec, LinkSpec
from immersive.scene.exposure import Exposure
from immersive.scene.state import Comfort, Tool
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


# These are a Digger's work, and `apply` passes them by.
DigCommand = StartDig | StopDig | SetLink | SetBlackout | SetDigMode
EditCommand = SetTool | SelectRock | PutRock | RemoveRock | Undo | Redo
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
    | EditCommand
    | DigCommand
)
