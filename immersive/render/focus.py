"""Where a group of views needs the ground to be sharpest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from immersive.geometry.vectors import Array, length, unit, vec3
from immersive.geometry.view import View
from immersive.terrain.horizon import farthest_skyline_rad, first_hits
from immersive.terrain.small_body.surface import ShapeSurface
from immersive.terrain.surface import Surface

# Frusta narrower than this, across at unit distance (30°), count as long lenses.
_WIDE = 0.54
# The focus lies within this many times the range of the nearest ground in view. The cull relies on
# it, to drop the coarse ground in the first half of the way there, which might swallow the eye.
_FOREGROUND = 1.5
# Rays are followed a stretch at a time, each on coarser ground than the last.
_SPAN = np.geomspace(1.0, 8.0, 48)


@dataclass(frozen=True)
class Focus:
    """The centre of the clipmap. Ground within `distance_m` of it is all equally sharp."""

    up_body: Array
    ground_m: float
    distance_m: float
    altitude_m: float


def focus_of(surface: Surface, views: Sequence[View]) -> Focus:
    """Return the ground under the eye or, for a long lens, the ground that it looks at."""
    eye_body_m = 0.5 * (views[0].eye_body_m + views[-1].eye_body_m)
    if isinstance(surface, ShapeSurface):
        under_m, _, altitude_m = surface.foot(vec3(eye_body_m))
        up_body, ground_m = unit(under_m), length(under_m) - surface.body.radius_m
    else:
        radius_m = length(eye_body_m.tolist())
        up_body, eye_m = eye_body_m / radius_m, radius_m - surface.body.radius_m
        ground_m = surface.ground_under_m(up_body, eye_m)
        altitude_m = eye_m - ground_m
    altitude_m = max(altitude_m, 0.0)
    left, right, down, up = views[0].tangents
    width = max(right - left, up - down)
    if width < _WIDE and altitude_m > 0:
        rays = views[0].rays_body((3, 3)).reshape(-1, 3)
        rays += (rays - rays[4]) / 2  # From the middles of thirds out to the frustum's edges.
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        hits_m = _nearest_ground_m(surface, eye_body_m, rays, altitude_m)
        if len(hits_m):
            middle_m = hits_m.mean(axis=0)
            spread_m = float(np.linalg.norm(hits_m - middle_m, axis=1).max())
            footprint_m = max(spread_m, length(middle_m - eye_body_m) * width / 2)
            if isinstance(surface, ShapeSurface):
                middle_m = np.array(surface.foot(vec3(middle_m)).ground_body_m)
                ground_m = length(middle_m) - surface.body.radius_m
            else:
                ground_m = surface.height_m(unit(middle_m))
            return Focus(unit(middle_m), ground_m, footprint_m / 2, altitude_m)
    return Focus(up_body, ground_m, altitude_m, altitude_m)


def _nearest_ground_m(surface: Surface, eye_body_m: Array, rays: Array, altitude_m: float) -> Array:
    """Return the points (n, 3) where rays meet the ground, leaving out the background."""
    if isinstance(surface, ShapeSurface):
        hits_m = np.nan_to_num(surface.ranges_m(eye_body_m, rays, altitude_m / 64), nan=np.inf)
    else:
        hits_m = _march_m(surface, eye_body_m, rays, altitude_m)
    near = np.isfinite(hits_m) & (hits_m <= _FOREGROUND * hits_m.min())
    return eye_body_m + hits_m[near, None] * rays[near]


def _march_m(surface: Surface, eye_body_m: Array, rays: Array, altitude_m: float) -> Array:
    radius_m = surface.body.radius_m
    clear_m = max(altitude_m - 0.02 * radius_m, 0.0)
    end_m = altitude_m + radius_m * farthest_skyline_rad(radius_m, altitude_m)
    hits_m = np.full(len(rays), np.inf)
    from_m = max((altitude_m - clear_m) / 4, 0.1)
    while clear_m + from_m < min(end_m, _FOREGROUND * hits_m.min()):
        ranges_m = clear_m + from_m * _SPAN
        paths_m = eye_body_m + ranges_m[:, None] * rays[:, None]
        found = first_hits(surface, paths_m, from_m / 64)
        hits_m = np.fmin(hits_m, np.interp(found, np.arange(len(_SPAN)), ranges_m))
        from_m *= _SPAN[-1]
    return hits_m
