"""Models that stand or move in the scene."""

import msgspec
import numpy as np

from immersive.geometry.triples import crossed
from immersive.geometry.vectors import Array, Vec3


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
    forward, up, scale = prop.forward_body, prop.up_body, prop.scale
    axes = zip(crossed(forward, up), forward, up, prop.origin_body_m, strict=True)
    rows = [(scale * x, scale * y, scale * z, at_m) for x, y, z, at_m in axes]
    return np.array((*rows, (0.0, 0.0, 0.0, 1.0)))
