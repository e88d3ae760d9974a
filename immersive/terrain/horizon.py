"""Skylines and rays, traced on the CPU in float64."""

import math

import numpy as np

from immersive.geometry.vectors import Array, length, unit
from immersive.terrain.small_body.surface import ShapeSurface
from immersive.terrain.surface import Surface

# The highest ground that can matter, above the lowest, as a share of the body's radius.
_RELIEF_RADII = 0.012
_SECANT_STEPS = 4
# Steps lengthen outward, since the same bump hides less from farther off.
_CLOSE_SHARES = np.linspace(0.04, 1.0, 12) ** 2


def farthest_skyline_rad(radius_m: float, altitude_m: float = 0.0) -> float:
    """Return the largest angle at the body's centre between an eye and ground that it may see."""
    relief_m = max(_RELIEF_RADII * radius_m, min(20_000.0, 0.1 * radius_m))
    return math.acos(radius_m / (radius_m + relief_m / 2 + max(altitude_m, 0.0))) + math.acos(
        radius_m / (radius_m + relief_m / 2)
    )


def skyline_rad(
    surface: Surface, eye_body_m: Array, toward_body: Array, step_share: float = 0.0005
) -> float:
    """Return the skyline's elevation on a bearing. Far steps are `step_share` of the distance."""
    if isinstance(surface, ShapeSurface):
        return surface.skyline_rad(eye_body_m, toward_body)
    radius_m, eye_radius_m = surface.body.radius_m, length(eye_body_m)
    up = eye_body_m / eye_radius_m
    level = toward_body - (toward_body @ up) * up
    if length(level) < 1e-12:
        return 0.0  # Straight up or down has no bearing, and no skyline comes near it.
    level = unit(level)
    reach_m = radius_m * farthest_skyline_rad(radius_m, eye_radius_m - radius_m)
    step_m = surface.resolution_m / 4 if surface.detail is None else 0.02
    step_m = min(step_m, 2.0)
    even_m = np.arange(0.25, 1 / step_share) * step_m
    count = math.ceil(math.log(max(reach_m / even_m[-1], 2.0)) / step_share)
    angles = np.concatenate((even_m, np.geomspace(even_m[-1], reach_m, count)[1:])) / radius_m

    def elevations(angles: Array) -> Array:
        cos, sin = np.cos(angles), np.sin(angles)
        ground_m = radius_m + surface.heights_m(cos[:, None] * up + sin[:, None] * level)
        return np.arctan2(ground_m * cos - eye_radius_m, ground_m * sin)

    for _ in range(2):
        best = int(elevations(angles).argmax())
        around = angles[max(best - 1, 0)], angles[min(best + 1, len(angles) - 1)]
        angles = np.union1d(np.linspace(*around, 32), angles[best])
    return float(elevations(angles).max())


def disc_visible(clearance_rad: Array | float, radius_rad: Array | float) -> Array:
    """Return the visible share of a uniform disc whose centre clears a straight skyline."""
    x = np.clip(np.divide(clearance_rad, radius_rad), -1.0, 1.0)
    return np.clip(0.5 + (np.arcsin(x) + x * np.sqrt(1.0 - x * x)) / np.pi, 0.0, 1.0)


def first_hit(surface: Surface, path_body_m: Array, spacing_m: float = 0.0) -> float | None:
    """Return where a path (n, 3) first goes underground, as a fractional index into it."""
    index = float(first_hits(surface, path_body_m[None], spacing_m)[0])
    return None if math.isnan(index) else index


def first_hits(surface: Surface, paths_body_m: Array, spacing_m: float = 0.0) -> Array:
    """Return `first_hit` for several paths (m, n, 3), with NaN for None."""
    clearance_m = surface.clearances_m(paths_body_m.reshape(-1, 3), spacing_m)
    clearance_m = clearance_m.reshape(paths_body_m.shape[:2])
    below = (clearance_m < 0).argmax(axis=1)
    paths = np.flatnonzero(below)
    before, after = clearance_m[paths, below[paths] - 1], clearance_m[paths, below[paths]]
    indices = np.full(len(below), np.nan)
    indices[paths] = below[paths] - 1 + before / (before - after)
    return indices


def nearest_hits_m(
    surface: Surface, eye_body_m: Array, rays_body: Array, guesses_m: Array, spacing_m: float
) -> Array:
    """Return where unit rays (n, 3) meet the ground, within 2% of a guess at each one's range.

    A ray that only grazes the ground there gets the nearest approach that was found.
    """

    def clearances_m(ranges_m: Array) -> Array:
        return surface.clearances_m(eye_body_m + ranges_m[:, None] * rays_body, spacing_m)

    best_m, best_gap_m = guesses_m, clearances_m(guesses_m)
    next_m = guesses_m * (1 + np.copysign(1e-3, best_gap_m))
    for _ in range(_SECANT_STEPS):
        gap_m = clearances_m(next_m)
        # The floor on the rate keeps a ray from settling where it would come out of the ground.
        run_m = next_m - best_m
        sink = np.maximum((best_gap_m - gap_m) / np.where(run_m == 0, 1.0, run_m), 0.01)
        better = abs(gap_m) < abs(best_gap_m)
        best_m, best_gap_m = np.where(better, next_m, best_m), np.where(better, gap_m, best_gap_m)
        next_m = np.clip(best_m + best_gap_m / sink, 0.98 * guesses_m, 1.02 * guesses_m)
    return best_m


def close_skylines_rad(
    surface: Surface, up_body: Array, toward_body: Array, reaches_m: Array, spacing_m: float
) -> Array:
    """Return, for places on the ground (n, 3), the skyline that ground within reach makes."""
    radius_m = surface.body.radius_m
    level = toward_body - (up_body @ toward_body)[:, None] * up_body
    level /= np.maximum(_lengths(level), 1e-12)[:, None]
    start_m = surface.heights_m(up_body, spacing_m)
    highest = np.full(len(up_body), -np.inf)
    for share in _CLOSE_SHARES:
        tangent = share * reaches_m / radius_m
        secant = np.sqrt(1 + tangent * tangent)
        ground_m = surface.heights_m(
            (up_body + tangent[:, None] * level) / secant[:, None], spacing_m
        )
        rise = (ground_m - start_m) / (radius_m + ground_m)
        highest = np.maximum(highest, rise * secant / tangent - tangent / (1 + secant))
    return np.arctan(highest)


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
