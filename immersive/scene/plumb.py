"""Parallel rays against the ground and its rocks, in float64: heights in a flat frame."""

import numpy as np

from immersive.geometry.vectors import Array, length, unit
from immersive.scene.world import World
from immersive.terrain.rock_rays import trace
from immersive.terrain.rock_rows import MIN_DIAMETER_M
from immersive.terrain.rock_shapes import MAX_RADIUS

_STEPS, _TOLERANCE_M = 60, 1e-4
# A slanting ray steps as if the ground could rise this steeply to meet it.
_SLOPE = 0.6
# Rocks smaller than this share of the area's width are left out.
_SMALLEST_SHARE = 1 / 500
# From so far off, rays through the places that were hit are as good as parallel.
_FAR_M = 1e6


def parallel_ranges_m(
    world: World, origins_m: Array, direction: Array, rocks: bool, spacing_m: float = 0.0
) -> Array:
    """Return how far along a unit vector the ground is from each point (n, 3).

    That is negative from under the ground, and NaN if the ray misses.
    """
    if world.shape is None:
        ranges_m = _to_heights_m(world, origins_m, direction, spacing_m)
    else:
        back_m = 2 * world.shape.figure.reach_m
        ranges_m = (
            world.shape.ranges_m(origins_m - back_m * direction, direction, spacing_m) - back_m
        )
    if rocks and len(hit := np.flatnonzero(np.isfinite(ranges_m))):
        ranges_m[hit] -= _rock_heights_m(
            world, origins_m[hit] + ranges_m[hit, None] * direction, direction
        )
    return ranges_m


def _to_heights_m(world: World, origins_m: Array, direction: Array, spacing_m: float) -> Array:
    surface, radius_m = world.surface, world.body.radius_m
    ranges_m, open_ = np.zeros(len(origins_m)), np.arange(len(origins_m))
    for step in range(_STEPS):
        points_m = origins_m[open_] + ranges_m[open_, None] * direction
        radii_m = np.maximum(np.linalg.norm(points_m, axis=1), 1e-9)
        ups = points_m / radii_m[:, None]
        sink = -ups @ direction
        lost = (sink <= 0) & (radii_m > 1.02 * radius_m) | (radii_m < 0.5 * radius_m)
        ranges_m[open_[lost]] = np.nan
        open_, ups, radii_m, sink = (part[~lost] for part in (open_, ups, radii_m, sink))
        if not len(open_):
            break
        # The first step, which may be long, needs only coarse ground.
        gaps_m = radii_m - radius_m - surface.heights_m(ups, spacing_m if step else 64.0)
        across = np.sqrt(np.maximum(1 - sink * sink, 0.0))
        ranges_m[open_] += gaps_m / np.maximum(sink + _SLOPE * across, 0.1)
        if step:
            done = abs(gaps_m) * np.minimum(across + 1e-3, 1.0) < _TOLERANCE_M
            if step == _STEPS - 1:
                ranges_m[open_[abs(gaps_m) > 0.05]] = np.nan
            open_ = open_[~done]
    return ranges_m


def _rock_heights_m(world: World, ground_m: Array, direction: Array) -> Array:
    """Return how much sooner than the ground each ray meets a rock."""
    middle_m = (ground_m.min(axis=0) + ground_m.max(axis=0)) / 2
    reach_m = float(np.linalg.norm(ground_m - middle_m, axis=1).max())
    field = world.rocks
    far_m = middle_m - _FAR_M * direction
    rays = ground_m - far_m
    distances_m = np.linalg.norm(rays, axis=1)
    rays /= distances_m[:, None]
    sooner_m = np.zeros(len(rays))
    # Sorted across the rays, so that a rock finds its few at once.
    side = unit(np.cross(direction, np.eye(3)[np.abs(direction).argmin()]))
    across_m = (ground_m - middle_m) @ side
    order = np.argsort(across_m)
    across_m = across_m[order]
    cells = []
    for octave in field.octaves:
        if (smallest_m := MIN_DIAMETER_M * 2.0**octave) >= reach_m * _SMALLEST_SHARE:
            cells += field.cells_round(octave, middle_m, reach_m + 4 * smallest_m)
    rocks = field.gather(cells, world.scene.edits)
    for n, rock in enumerate(rocks):
        radius_m, offset_m = MAX_RADIUS * rock["diameter_m"], rock["centre_body_m"] - far_m
        at_m = (rock["centre_body_m"] - middle_m) @ side
        low, high = np.searchsorted(across_m, (at_m - 1.1 * radius_m, at_m + 1.1 * radius_m))
        near = order[low:high]
        near = near[np.linalg.norm(np.cross(rays[near], offset_m), axis=1) <= radius_m]
        if len(near):
            found_m = trace(field, rocks[n : n + 1], far_m, rays[near], 2 * length(offset_m))[0]
            sooner_m[near] = np.maximum(sooner_m[near], distances_m[near] - found_m)
    return sooner_m
