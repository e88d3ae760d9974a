"""What a mouse or a hand points at."""

from typing import NamedTuple

import numpy as np

from immersive.geometry.vectors import Array, vec3
from immersive.scene.props import body_from_prop
from immersive.scene.stance import corners_of
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.hands import GLOVES
from immersive.terrain.horizon import first_hit
from immersive.terrain.rock_edits import PlacedRock, RockEdits
from immersive.terrain.rock_rays import cast
from immersive.terrain.rocks import RockField
from immersive.terrain.surface import Surface

REACH_M = 500.0
_RANGES_M = np.concatenate(([0.0], np.geomspace(0.3, REACH_M, 63)))
_FAR_RANGES_M = np.concatenate(([0.0], np.geomspace(0.3, 1e7, 700)))
_FINE_STEPS = 12


class Ray(NamedTuple):
    origin_body_m: Array
    direction_body: Array

    def at(self, range_m: float) -> Array:
        return self.origin_body_m + range_m * self.direction_body


def ground_range_m(surface: Surface, ray: Ray, lift_m: float = 0.0) -> float | None:
    """Return how far a ray goes before it comes within `lift_m` of the ground."""
    up = np.array(surface.up_at(vec3(ray.origin_body_m)))
    origin_m, ranges_m = ray.origin_body_m - lift_m * up, _RANGES_M
    for _ in range(2):
        index = first_hit(surface, origin_m + ranges_m[:, None] * ray.direction_body, 0.06)
        if index is None:
            return None
        near_m, far_m = ranges_m[int(index) : int(index) + 2]
        range_m = float(near_m + index % 1 * (far_m - near_m))
        ranges_m = np.linspace(near_m, far_m, _FINE_STEPS)
    return range_m


def far_ground_m(surface: Surface, ray: Ray) -> float | None:
    """Do as `ground_range_m`, out to any distance."""
    ranges_m = _FAR_RANGES_M
    for spacing_m in 2.0, 0.06, 0.06:
        index = first_hit(
            surface, ray.origin_body_m + ranges_m[:, None] * ray.direction_body, spacing_m
        )
        if index is None:
            return None if ranges_m is _FAR_RANGES_M else float(ranges_m.mean())
        range_m = float(np.interp(index, np.arange(len(ranges_m)), ranges_m))
        around_m = ranges_m[max(int(index) - 1, 0) : int(index) + 3]
        ranges_m = np.linspace(around_m[0], around_m[-1], 4 * _FINE_STEPS)
    return range_m


def first_met_m(world: World, state: State, ray: Ray) -> float | None:
    """Return how far a ray goes before it meets the ground, a rock or a model."""
    ranges_m = [ground_m := far_ground_m(world.surface, ray)]
    if world.surface.detail is not None:
        hit = cast(world.rocks, *ray, min(ground_m or REACH_M, REACH_M), state.rock_edits)
        ranges_m.append(hit and hit.distance_m)
    for prop in (each for each in state.props if each.seen and each.model not in GLOVES):
        pose = np.linalg.inv(body_from_prop(prop))[:3]
        origin_m, way = (
            pose[:, :3] @ (ray.origin_body_m - prop.origin_body_m),
            pose[:, :3] @ ray.direction_body,
        )
        # Möller and Trumbore's test, on every triangle at once.
        a_m, b_m, c_m = corners_of(world.model(prop.model)).swapaxes(0, 1)
        normals, sweeps = np.cross(b_m - a_m, c_m - a_m), np.cross(origin_m - a_m, way)
        with np.errstate(divide="ignore", invalid="ignore"):
            parts = (c_m - a_m) * sweeps, (a_m - b_m) * sweeps, (origin_m - a_m) * normals
            u, v, along_m = np.sum(parts, axis=2) / -(normals @ way)
        ranges_m.append(
            along_m[(u >= 0) & (v >= 0) & (u + v <= 1) & (along_m > 0)].min(initial=np.inf)
        )
    return min((float(m) for m in ranges_m if m is not None and m < np.inf), default=None)


def rock_on(
    field: RockField, ray: Ray, edits: RockEdits, min_diameter_m: float = 0.0
) -> tuple[PlacedRock, float] | None:
    """Return the first rock above the ground, and its range."""
    hit = cast(field, *ray, ground_range_m(field.surface, ray) or REACH_M, edits, min_diameter_m)
    return None if hit is None else (editable(field, hit.rock, edits), hit.distance_m)


def editable(field: RockField, row: np.void, edits: RockEdits) -> PlacedRock:
    """Return a row as a rock to edit: as it was written, if it was placed."""
    rock_id = int(row["id"])
    placed = next((rock for rock in edits.numbered() if rock.id == rock_id), None)
    return placed or field.as_placed(row)
