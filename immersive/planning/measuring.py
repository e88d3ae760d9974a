"""The line between two points, and the ground under it."""

import math

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.body import az_el_deg, level_axes
from immersive.geometry.vectors import Array, length, vec3
from immersive.planning.results import Measurement
from immersive.terrain.surface import Surface

_STEPS = 1000
# The ground may stand this far into a line of sight, as at ends that lie on it.
_GRAZE_M = 0.01


def measure(surface: Surface, first_m: Array, second_m: Array) -> Measurement:
    radius_m, shares = surface.body.radius_m, np.linspace(0.0, 1.0, _STEPS + 1)
    line_m = first_m + shares[:, None] * (second_m - first_m)
    radii_m = np.linalg.norm(line_m, axis=1)
    if not radii_m.min() > 1e-3 * radius_m:
        raise ImmersiveError("The line passes through the body's centre. Measure it in two parts.")
    ups = line_m / radii_m[:, None]
    ground_m = surface.heights_m(ups)
    runs_m = np.linalg.norm(np.diff(ups, axis=0), axis=1) * (radii_m[0] + radii_m[-1]) / 2
    steps_m = np.linalg.norm(np.diff(ups * (radius_m + ground_m)[:, None], axis=0), axis=1)
    toward = (second_m - first_m) @ level_axes(surface.up_at(vec3(first_m)))
    # A point that was picked on invented relief may lie a little under the measured ground.
    clear_m = radii_m - radius_m - ground_m
    clear_m -= np.interp(shares, (0, 1), np.minimum(clear_m[[0, -1]], 0.0))
    return Measurement(
        (vec3(first_m), vec3(second_m)),
        length(second_m - first_m),
        math.fsum(runs_m),
        math.fsum(steps_m),
        float(radii_m[-1] - radii_m[0]),
        *az_el_deg(toward),
        bool(clear_m.min() > -_GRAZE_M),
        {
            "level_m": np.concatenate(([0.0], np.cumsum(runs_m))),
            "ground_height_m": ground_m,
            "line_height_m": radii_m - radius_m,
        },
    )
