"""Where each of a wall's views looks from, and what it shows of the crew member."""

import math
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from displays.wall.layout import OtherView
from immersive.geometry.body import level_axes
from immersive.geometry.triples import Pose, crossed, dot, mixed, moved, normalised, scaled
from immersive.geometry.vectors import Array, vec3
from immersive.scene.mounts import model_index
from immersive.scene.stage import own_suit, under_head_m
from immersive.scene.state import State
from immersive.simulation.hands import GLOVES
from immersive.simulation.rig import window_head
from immersive.simulation.step import is_aboard

if TYPE_CHECKING:
    from immersive.scene.world import World

_CHASE_M, _CHASE_MODEL_M, _OVERHEAD_M = 5.0, 9.0, 40.0
_CHASE_RISE, _CHASE_AIM_M, _CLEARANCE_M = 0.25, 1.3, 1.0


def followed(world: "World", view: OtherView) -> int | None:
    """Return the index of the model that a view follows, by its name or its file's."""
    return model_index(world.scene, view.follows or "")


def pose_of(view: OtherView | None, world: "World", state: State, head: Pose) -> Pose:
    """The panorama faces as the body does, so that a wearer's glances do not swing the room."""
    if view is None:
        return window_head(state.rig)
    if view.kind == "crew":
        return head
    index, rig = followed(world, view), state.rig
    if index is None and state.rover is not None and is_aboard(state):
        index = state.rover.model
    if index is None:
        feet_m, forward = under_head_m(head, rig), None
    else:
        feet_m, forward = state.props[index].origin_body_m, state.props[index].forward_body
    up = world.surface.up_at(feet_m)
    if view.kind == "overhead":
        north = vec3(level_axes(up)[:, 1])
        return Pose(moved(feet_m, up, view.distance_m or _OVERHEAD_M), scaled(up, -1.0), north)

    right = normalised(crossed(forward or rig.forward_body, up))
    away_m = view.distance_m or (_CHASE_M if index is None else _CHASE_MODEL_M)
    aim_m = moved(feet_m, up, _CHASE_AIM_M)
    eye_m = moved(aim_m, mixed(crossed(right, up), 1.0, up, _CHASE_RISE), away_m)
    over, eye_height_m = normalised(eye_m), math.hypot(*eye_m) - world.body.radius_m
    ground_m = world.footing.ground_under_m(over, eye_height_m)
    eye_m = moved(eye_m, over, max(ground_m + _CLEARANCE_M - eye_height_m, 0.0))
    looking = moved(aim_m, eye_m, -1.0)
    looking = normalised(moved(looking, right, -dot(looking, right)))
    return Pose(eye_m, looking, crossed(right, looking))


def from_outside(view: OtherView | None) -> bool:
    return view is not None and view.kind not in ("crew", "camera")


def seen_in(view: OtherView | None, state: State, head: Pose) -> State:
    """Only the crew's view and cameras show gloves, and only views from outside have the suit."""
    if view is not None and not from_outside(view):
        return state
    props = tuple(prop for prop in state.props if prop.model not in GLOVES)
    if from_outside(view) and not is_aboard(state):
        suit = replace(own_suit(head, state.rig), seen=True)
        props = (*(prop for prop in props if prop.seen or prop.ghost), suit)
    return replace(state, props=props)


def body_from_view(pose: Pose) -> Array:
    (x, y, z), (fx, fy, fz), (ux, uy, uz) = pose
    rx, ry, rz = crossed(pose.forward, pose.up)
    return np.array(((rx, ux, -fx, x), (ry, uy, -fy, y), (rz, uz, -fz, z), (0.0, 0.0, 0.0, 1.0)))
