"""A dig as the operator knows it. All that is said of the far end has come over the link."""

import math
from typing import Literal

import msgspec

from immersive.errors import ImmersiveError
from immersive.geometry.quaternions import IDENTITY, Quaternion
from immersive.geometry.triples import Pose
from immersive.geometry.vectors import Vec3
from immersive.scene.dig_spec import DigMode, LinkSpec
from immersive.scene.lamps import Lamp
from immersive.scene.props import Prop

CAMERA_FOV_DEG = 70.0
_ZERO: Vec3 = (0.0, 0.0, 0.0)


class Grip(msgspec.Struct, frozen=True, array_like=True):
    """A tool's origin and orientation. Unturned, a scoop is level and cuts toward +y."""

    position_m: Vec3
    orientation: Quaternion = IDENTITY


def checked_grip(grip: Grip) -> Grip:
    """Return a caller's pose as plain floats, with its quaternion of unit length."""
    try:
        (x, y, z), (a, b, c, d) = map(float, grip.position_m), map(float, grip.orientation)
        if math.hypot(x, y, z) < 1e6 and 1e-6 < (size := math.hypot(a, b, c, d)) < 1e6:
            return Grip((x, y, z), (a / size, b / size, c / size, d / size))
    except (TypeError, ValueError):
        pass
    raise ImmersiveError(
        "A tool's pose needs three finite numbers in metres, and a quaternion (x, y, z, w)."
    )


class Reading(msgspec.Struct, frozen=True):
    """Vectors are in the work frame.

    Attributes:
        time_s: since the solver began.
        tool, joints_rad, force_n: the remote tool, its arm, and the soil's and rocks' force on it.
        commanded: where the hand wants the tool, brought within the arm's reach.
        ghost: the predicted tool, in model-mediated mode.
        hand_force_n: what a haptic device gives the hand.
        felt_n: what the operator is shown, at the tool's scale. In model-mediated mode it is the
            model's, and so comes at once. It is zero without a signal in direct mode.
        limit: which of the arm's limits holds the tool back.
        age_s: how long ago the newest picture was sent.
        real_time_factor: simulated seconds in each of the last second's. It is at most 1.
        load: the share of that time for which the solver was busy.
    """

    time_s: float = 0.0
    tool: Grip = Grip(_ZERO)
    joints_rad: tuple[float, ...] = ()
    commanded: Grip = Grip(_ZERO)
    ghost: Grip | None = None
    force_n: Vec3 = _ZERO
    hand_force_n: Vec3 = _ZERO
    felt_n: Vec3 = _ZERO
    peak_force_n: float = 0.0
    carried_kg: float = 0.0
    delivered_kg: float = 0.0
    limit: Literal["", "reach", "speed", "force"] = ""
    has_signal: bool = True
    age_s: float = 0.0
    real_time_factor: float = 1.0
    load: float = 0.0
    particles: int = 0
    awake: int = 0


class Dig(msgspec.Struct, frozen=True):
    """Poses are body-fixed.

    Attributes:
        status: a sentence for the operator.
        work: the work frame. Its origin is on the ground, with x right, y forward and z up.
        blackout: whether the link has been switched off by hand.
        stopped: whether the emergency stop is latched.
        camera: the arm's, with a field of CAMERA_FOV_DEG. It is None while starting.
        bin_m: the middle of the bin's floor in the work frame, and its size.
        props, lamps: the arm, its tool, the ghost and the bin, for `Stage.dressed`.
    """

    phase: Literal["starting", "digging", "stalled", "ending"]
    status: str
    work: Pose
    mode: DigMode = "direct"
    link: LinkSpec = LinkSpec()
    goal_kg: float = 0.0
    blackout: bool = False
    stopped: bool = False
    reading: Reading = Reading()
    camera: Pose | None = None
    bin_m: tuple[Vec3, Vec3] | None = None
    props: tuple[Prop, ...] = ()
    lamps: tuple[Lamp, ...] = ()
