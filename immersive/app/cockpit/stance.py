"""Where an operator stands to the work."""

import math

from msgspec.structs import replace

from immersive.geometry.triples import Pose, crossed, dot, moved, normalised
from immersive.geometry.vectors import Vec3
from immersive.scene.state import EYE_HEIGHT_M, State
from immersive.simulation.rig import turned

# From a standing eye the scoop is too small on a monitor to be steered by. This eye is behind the
# work and to its left, and so sees past the wrist into the scoop.
_KNEELING_EYE_M: Vec3 = (-0.28, -0.45, 0.72)
_KNEELING_TURN_DEG, _KNEELING_PITCH_DEG = 28.0, -50.0


def level_forward(head: Pose) -> Vec3:
    """Return the way that a head faces. Its right axis tells even when it looks down."""
    ahead = crossed(normalised(head.origin_m), crossed(head.forward, head.up))
    return normalised(ahead if any(ahead) else head.forward)


def in_work(work: Pose, vector_body: Vec3) -> Vec3:
    right = crossed(work.forward, work.up)
    return dot(vector_body, right), dot(vector_body, work.forward), dot(vector_body, work.up)


def kneeling(state: State, work: Pose) -> State:
    """Return the state with a window's eye close over the work."""
    right_m, ahead_m, up_m = _KNEELING_EYE_M
    floor_m = moved(work.origin_m, crossed(work.forward, work.up), right_m)
    floor_m = moved(moved(floor_m, work.forward, ahead_m), work.up, up_m - EYE_HEIGHT_M)
    rig = replace(
        state.rig,
        floor_body_m=floor_m,
        forward_body=turned(work.forward, work.up, math.radians(_KNEELING_TURN_DEG)),
        pitch_deg=_KNEELING_PITCH_DEG,
        flying=True,
    )
    return replace(state, rig=rig)


def is_near(eye: Pose, up_body: Vec3, within_m: float) -> bool:
    return math.dist(normalised(eye.origin_m), up_body) * math.hypot(*eye.origin_m) < within_m
