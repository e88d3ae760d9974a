"""The ground and the rocks as a walker meets them. One who stands still asks nothing twice."""

import math

import numpy as np

from immersive.geometry.triples import normalised, scaled
from immersive.geometry.vectors import Array, Vec3
from immersive.scene.footprint import STEP_HEIGHT_M, WALKER_RADIUS_M
from immersive.terrain.rock_edits import RockEdits
from immersive.terrain.rock_obstacles import push_out
from immersive.terrain.rock_rays import trace
from immersive.terrain.rock_rows import Rocks
from immersive.terrain.rock_shapes import MAX_RADIUS
from immersive.terrain.rock_spec import MAX_DIAMETER_M
from immersive.terrain.rocks import RockField

# A tracked head never rests, and the ground does not change within this.
_SAME_PLACE_M = 0.002
_BLOCK_M, _PATH_REACH_M = 8.0, 48.0


class Footing:
    def __init__(self, rocks: RockField) -> None:
        self._rocks, self._surface = rocks, rocks.surface
        self._radius_m = rocks.surface.body.radius_m
        self._height: tuple[Vec3, float] = (0.0, 0.0, 0.0), 0.0
        self._dug_version = 0
        self._under: tuple[object, float] = None, 0.0
        self._free: tuple[Vec3, RockEdits] | None = None
        self._near: tuple[object, Rocks] | None = None

    def height_m(self, up_body: Vec3) -> float:
        dug_version, self._dug_version = self._dug_version, self._surface.soil.dug_version
        moved_m = math.dist(up_body, self._height[0]) * self._radius_m
        if moved_m > _SAME_PLACE_M or dug_version != self._dug_version:
            self._height = up_body, self._surface.footing_m(np.array(up_body))
        return self._height[1]

    def ground_under_m(self, up_body: Vec3, eye_m: float) -> float:
        if (key := (up_body, eye_m, self._surface.soil.dug_version)) != self._under[0]:
            self._under = key, self._surface.ground_under_m(np.array(up_body), eye_m)
        return self._under[1]

    def past_rocks(self, from_body_m: Vec3, to_body_m: Vec3, edits: RockEdits) -> Vec3:
        """Return where a step on the floor ends. One who is inside a rock is put beside it."""
        if self._free == (to_body_m, edits) and from_body_m == to_body_m:
            return to_body_m
        end_m = self._pushed(from_body_m, to_body_m, STEP_HEIGHT_M, edits)
        self._free = end_m, edits
        return end_m

    def clear_point_m(self, ground_m: Vec3, above_m: float, edits: RockEdits) -> Vec3:
        """Return the nearest point, at about a height above the ground, that is in no rock."""
        if self._surface.detail is None or above_m > MAX_DIAMETER_M:
            return ground_m
        return self._pushed(ground_m, ground_m, max(above_m, STEP_HEIGHT_M), edits)

    def clear_place(self, up_body: Vec3, above_m: float, edits: RockEdits) -> Vec3 | None:
        """Return the nearest place outside the rocks that reach a height, or None if this is."""
        if self._surface.detail is None or above_m > MAX_DIAMETER_M:
            return None
        ground_m = scaled(up_body, self._radius_m + self.height_m(up_body))
        clear_m = self.clear_point_m(ground_m, above_m, edits)
        return None if clear_m == ground_m else normalised(clear_m)

    def rock_on_path(self, path_body_m: Array, edits: RockEdits) -> float | None:
        """Return where a path (n, 3) first meets a rock too large to step over, as an index."""
        if self._surface.detail is None:
            return None
        block = tuple(round(part / _BLOCK_M) for part in path_body_m[0].tolist())
        if self._near is None or self._near[0] != (block, edits):
            rocks = self._rocks.near(np.array(block, float), _PATH_REACH_M, STEP_HEIGHT_M, edits)
            self._near = (block, edits), rocks
        rocks, starts_m, runs_m = self._near[1], path_body_m[:-1], np.diff(path_body_m, axis=0)
        lengths_m = np.linalg.norm(runs_m, axis=1)
        gaps_m = np.linalg.norm(rocks["centre_body_m"] - (starts_m + runs_m / 2)[:, None], axis=2)
        close = gaps_m < lengths_m[:, None] / 2 + MAX_RADIUS * rocks["diameter_m"]
        for index in np.flatnonzero(close.any(axis=1) & (lengths_m > 0)).tolist():
            length_m, ray = lengths_m[index], runs_m[index, None] / lengths_m[index]
            found = trace(self._rocks, rocks[close[index]], starts_m[index], ray, length_m)
            if found[1][0] >= 0:
                return index + float(found[0][0] / length_m)
        return None

    def _pushed(self, from_m: Vec3, to_m: Vec3, step_height_m: float, edits: RockEdits) -> Vec3:
        ends = np.array(from_m), np.array(to_m)
        x, y, z = push_out(self._rocks, *ends, WALKER_RADIUS_M, step_height_m, edits).tolist()
        return x, y, z
