"""What a mouse or a hand points at."""

from typing import NamedTuple

import numpy as np

from immersive.geometry.vectors import Array, vec3
from immersive.terrain.horizon import first_hit
from immersive.terrain.rock_edits import PlacedRock, RockEdits
from immersive.terrain.rock_rays import cast
from immersive.terrain.rocks import RockField
from immersive.terrain.surface import Surface

REACH_M = 500.0
_RANGES_M = np.concatenate(([0.0], np.geomspace(0.3, REACH_M, 63)))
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
