"""What a person does in one frame, whatever the device."""

from dataclasses import dataclass, field

from immersive.geometry.vectors import Array, Vec3
from immersive.scene.commands import Command
from immersive.scene.plan import Rover


@dataclass(slots=True)
class Hands:
    """In tracking space. The left hand comes first; the pointer and the panel are as in a State."""

    tracking_from_grips: tuple[Array | None, Array | None]
    tracking_from_aims: tuple[Array | None, Array | None]
    pointer_m: tuple[Vec3, Vec3] | None = None
    panel_m: tuple[Vec3, Vec3, Vec3] | None = None


@dataclass(slots=True)
class Inputs:
    """Poses are in a headset's tracking space: x right, y up, -z forward, the floor at y = 0.

    Attributes:
        move: right, forward and up, as shares of the speed.
        turn_deg: to the right, in this frame.
        steer: a driver's, to the right, where `move` has none.
        tracking_from_head: None without a headset.
        tracking_from_aim: the hand that is aiming a teleport, if any.
        metered_w_m2_sr: the light meter's latest reading.
        rover: where another machine has stepped it to.
        driver: the throttle and the steering of someone else who has its seat.
    """

    move: tuple[float, float, float] = (0.0, 0.0, 0.0)
    fast: bool = False
    turn_deg: float = 0.0
    pitch_deg: float = 0.0
    steer: float = 0.0
    tracking_from_head: Array | None = None
    tracking_from_aim: Array | None = None
    hands: Hands | None = None
    metered_w_m2_sr: float | None = None
    rover: Rover | None = None
    driver: tuple[float, float] | None = None
    commands: list[Command] = field(default_factory=list)
