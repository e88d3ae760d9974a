"""Models that stand or move in the scene."""

import math
from functools import lru_cache

import msgspec
import numpy as np

from immersive.geometry.mesh import Model
from immersive.geometry.vectors import Array, Vec3, cross


class Prop(msgspec.Struct, frozen=True):
    """A model and its pose. The two axes are perpendicular unit vectors.

    Attributes:
        model: as `World.model` names it.
        joints: nodes, by name, and how far each is turned about its own x axis, in radians.
        struts: some of those, each steered to the left in radians, and lifted.
        glowing: whether its emissive materials are on.
        seen, casts: whether it is drawn, and whether it casts shadows.
        ghost: whether it is outlined over the picture, whatever hides it.
    """

    model: str
    origin_body_m: Vec3
    forward_body: Vec3
    up_body: Vec3
    scale: float = 1.0
    joints: tuple[tuple[str, float], ...] = ()
    glowing: bool = False
    seen: bool = True
    casts: bool = True
    ghost: bool = False
    struts: tuple[tuple[str, float, float], ...] = ()


def body_from_prop(prop: Prop) -> Array:
    pose = np.eye(4)
    pose[:3, 0] = cross(prop.forward_body, prop.up_body)
    pose[:3, 1], pose[:3, 2] = prop.forward_body, prop.up_body
    pose[:3, :3] *= prop.scale
    pose[:3, 3] = prop.origin_body_m
    return pose


@lru_cache(32)
def prop_from_nodes(
    model: Model,
    joints: tuple[tuple[str, float], ...],
    struts: tuple[tuple[str, float, float], ...] = (),
) -> Array:
    """Return each node's pose, shape (nodes, 4, 4). Callers share it, and must not change it."""
    angles_rad, sprung = dict(joints), {name: rest for name, *rest in struts}
    poses = prop_from_nodes(model, ()).copy() if joints else np.empty((len(model.nodes), 4, 4))
    turned: set[int] = set()
    for index, node in enumerate(model.nodes):
        if joints and node.name not in angles_rad and node.parent not in turned:
            continue
        turned.add(index)
        pose = node.parent_from_node
        if node.name in sprung:
            (steer_rad, lift), pose = sprung[node.name], pose.copy()
            cos, sin = math.cos(steer_rad), math.sin(steer_rad)
            pose[:3, :2] = pose[:3, :2] @ np.array(((cos, -sin), (sin, cos)))
            pose[:3, 3] += lift * pose[:3, 2]
        if angle_rad := angles_rad.get(node.name):
            cos, sin = math.cos(angle_rad), math.sin(angle_rad)
            pose = pose @ np.array(
                ((1, 0, 0, 0), (0, cos, -sin, 0), (0, sin, cos, 0), (0, 0, 0, 1))
            )
        poses[index] = pose if node.parent < 0 else poses[node.parent] @ pose
    return poses
