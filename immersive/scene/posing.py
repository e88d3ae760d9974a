"""From an instrument's pose to a State, quickly enough for every frame of a closed loop."""

import math

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from immersive.errors import ImmersiveError
from immersive.geometry.body import up_from_lat_lon
from immersive.geometry.chart import chart_origin
from immersive.geometry.local_frame import LocalFrame
from immersive.geometry.triples import crossed, moved, normalised, pose_of_camera
from immersive.geometry.vectors import Array
from immersive.scene.following import at_play
from immersive.scene.scene import MAX_HEIGHT_M
from immersive.scene.state import EYE_HEIGHT_M, Clock, Rig, State
from immersive.scene.viewpoint import Placement
from immersive.scene.world import World

# The cached ground is coarser than the true one, so a camera may seem a little under it.
_SLACK_M = 0.25


def local_frame_at(world: World, placement: Placement) -> LocalFrame:
    place = placement.lat_deg, placement.lon_deg
    origin_m = up_from_lat_lon(*place) * (world.body.radius_m + placement.ground_m)
    return LocalFrame(origin_m, world.surface.terrace(*place).body_from_local)


def posed(world: World, start: State, body_from_camera: Array, et_s: float, play_s: float) -> State:
    """Return `start` at another time, with its viewer flying where the instrument is."""
    head = pose_of_camera(body_from_camera)
    up, right = normalised(head.origin_m), crossed(head.forward, head.up)
    level = crossed(up, right) if any(crossed(up, right)) else head.forward
    rig = Rig(moved(head.origin_m, up, -EYE_HEIGHT_M), normalised(level), flying=True)
    state = replace(start, clock=Clock(et_s), rig=rig, chart=chart_origin(up), ride=None)
    return world.stage.dressed(at_play(world, state, play_s), head)


def checked_pose(pose: ArrayLike) -> Array:
    """Return a copy of a caller's `body_from_camera`, or refuse it."""
    try:
        matrix = np.array(pose, np.float64)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
        raise ImmersiveError("A pose is a 4 x 4 matrix of finite numbers: body_from_camera.")
    (a, b, c, _), (d, e, f, _), (g, h, i, _), _ = matrix.tolist()
    x, y, z = (a, d, g), (b, e, h), (c, f, i)
    if (
        not max(
            math.dist(crossed(x, y), z),
            math.dist(crossed(y, z), x),
            abs(math.hypot(*y) - 1),
            abs(math.hypot(*x) - 1),
        )
        < 1e-4
    ):
        raise ImmersiveError("The pose's axes are not a rotation: x right, y down and z forward.")
    return matrix


def check_above_ground(world: World, eye_body_m: Array, what: str) -> None:
    height_m = world.surface.altitude_m(eye_body_m)
    if not -_SLACK_M <= height_m <= MAX_HEIGHT_M:
        raise ImmersiveError(
            f"{what} is {abs(height_m):,.1f} m {'under' if height_m < 0 else 'above'} the ground. "
            f"Check its frame and units; it may be up to {MAX_HEIGHT_M:,.0f} m above."
        )
