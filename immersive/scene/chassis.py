"""A model as a rover: its wheels, its seat and its hull."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.mesh import Model
from immersive.geometry.vectors import Vec3, vec3
from immersive.scene.mounts import model_index
from immersive.scene.plan import Rover
from immersive.scene.props import Prop
from immersive.scene.skeleton import prop_from_nodes
from immersive.scene.stance import corners_of, wheels_of
from immersive.scene.trails import tyre_m

if TYPE_CHECKING:
    from immersive.scene.world import World

MAX_WHEELS = 12
_EYES_OVER_SEAT_M = 0.85
_HULL_POINTS = 5, 7


class Chassis:
    """Lengths are in the model's frame, scaled. `hull_m` are the points that meet the ground."""

    def __init__(self, model: Model, key: str, scale: float) -> None:
        hubs = wheels_of(model)
        if not 3 <= len(hubs) <= MAX_WHEELS:
            raise ImmersiveError(
                f"The model {key} cannot be driven: it needs 3 to {MAX_WHEELS} nodes named wheel_*."
            )
        self.key, self.scale, self.names = key, scale, tuple(hubs)
        self.hubs_m = scale * np.array(list(hubs.values()))
        self.radius_m = float(self.hubs_m[:, 2].mean())
        self.width_m = max(scale * tyre_m(model, self.names[0]), 0.1 * self.radius_m)
        points_m = scale * corners_of(model).reshape(-1, 3)
        low_m, high_m = points_m.min(axis=0), points_m.max(axis=0)
        self.size_m = high_m - low_m
        x_m, y_m = np.meshgrid(*map(np.linspace, low_m, high_m, _HULL_POINTS))
        belly_m = np.column_stack((x_m.ravel(), y_m.ravel(), np.full(x_m.size, self.radius_m)))
        roof_m = belly_m[[0, _HULL_POINTS[0] - 1, -_HULL_POINTS[0], -1]] * (0.8, 0.8, 0.0)
        self.hull_m = np.concatenate((belly_m, np.add(roof_m, (0.0, 0.0, 0.8 * high_m[2]))))
        poses = zip(model.nodes, prop_from_nodes(model, ()), strict=True)
        seats_m = (scale * pose[:3, 3] for node, pose in poses if node.name.lower() == "seat")
        seat_m = next(seats_m, np.array((0.0, 0.0, high_m[2] - 0.5)))
        self.eyes_m: Vec3 = vec3(np.add(seat_m, (0.0, 0.0, _EYES_OVER_SEAT_M)))

    def prop(self, rover: Rover) -> Prop:
        pairs = list(zip(self.names, rover.wheels, strict=True))
        # A wheel that rolls forward turns backward about x.
        joints = tuple((name, -wheel.spin_rad) for name, wheel in pairs)
        struts = tuple((name, each.steer_rad, each.lift_m / self.scale) for name, each in pairs)
        return Prop(self.key, *rover.pose, self.scale, joints, struts=struts)


def chassis_of(world: "World", index: int) -> Chassis:
    spec = world.stage.spec_of(index)
    return world.kept(_makers)(spec.key, spec.scale)


def _makers(world: "World") -> Callable[[str, float], Chassis]:
    return cache(lambda key, scale: Chassis(world.model(key), key, scale))


def rover_model(world: "World", name: str | None) -> int:
    """Return the index of the model that is named, or else of the first that has wheels."""
    models = world.scene.models
    if name is None:
        wheeled = (n for n, spec in enumerate(models) if len(wheels_of(world.model(spec.key))) > 2)
        return next(wheeled, len(models))
    index = model_index(world.scene, name)
    if index is None and name.casefold() != "rover":
        raise ImmersiveError(f"The scene has no model {name!r}. Add it with --model.")
    return len(models) if index is None else index
