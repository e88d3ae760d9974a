"""The parts of a State that belong to planning and to the rover."""

from typing import Literal, NamedTuple

import msgspec

from immersive.geometry.triples import Pose
from immersive.geometry.vectors import Vec3
from immersive.scene.plan_spec import Overlay, RoverMode, Seat
from immersive.scene.radio_spec import Tower
from immersive.scene.traverse import Traverse

PlanTool = Literal["off", "route", "tower", "measure", "spot"]
Draft = tuple[Traverse, tuple[Tower, ...]]
STILL = 0.0, 0.0, 0.0


class Plan(msgspec.Struct, frozen=True):
    """`tool` is what the mouse and the pointer do, and `selected` the index of its pin or tower.

    Attributes:
        ends_body_m: what has been picked to measure between.
        spot: the place of the skyline and the timeline. None is the viewer's.
    """

    traverse: Traverse = Traverse()
    towers: tuple[Tower, ...] = ()
    overlay: Overlay = Overlay()
    tool: PlanTool = "off"
    selected: int | None = None
    ends_body_m: tuple[Vec3, ...] = ()
    spot: tuple[float, float] | None = None
    undo: tuple[Draft, ...] = ()
    redo: tuple[Draft, ...] = ()


NO_PLAN = Plan()


class Board(msgspec.Struct, frozen=True):
    """That the World's drawing is shown.

    Attributes:
        anchor: the eye that its cards stand before, in a headset. None is each view's own.
        cursor: the present, in shares of the chart from its top left. With y below 0, it is a line.
    """

    anchor: Pose | None = None
    cursor: tuple[float, float] | None = None


class Wheel(NamedTuple):
    """`lift_m` is the suspension's, and the shears are the soil's. Angles are to the left."""

    lift_m: float = 0.0
    lift_m_s: float = 0.0
    spin_rad: float = 0.0
    spin_rad_s: float = 0.0
    steer_rad: float = 0.0
    shear_m: float = 0.0
    side_shear_m: float = 0.0
    sinkage_m: float = 0.0
    slip: float = 0.0
    load_n: float = 0.0


class Rover(msgspec.Struct, frozen=True):
    """`model` is an index into the scene's models, or one past them for the shipped rover.

    Attributes:
        time_s, distance_m: how far it has come along the traverse's schedule.
        asked: the driver's throttle and steering, from -1 to 1, the latter to the right.
        wanted_m_s: the speed that the wheels are turned at.
        held_s: how long it has been trying to move, and has not.
        passenger: whether the viewer's is the other seat.
    """

    model: int
    mode: RoverMode | Literal["trick"]
    seat: Seat
    pose: Pose
    wheels: tuple[Wheel, ...]
    velocity_m_s: Vec3 = STILL
    turning_rad_s: Vec3 = STILL
    time_s: float = 0.0
    distance_m: float = 0.0
    asked: tuple[float, float] = 0.0, 0.0
    wanted_m_s: float = 0.0
    held_s: float = 0.0
    passenger: bool = False
