"""Invented albedo: patches of another colour, from fractal noise in body-fixed space."""

import math

import numpy as np

from immersive.geometry.vectors import Array
from immersive.terrain.drape import Tint
from immersive.terrain.ground_spec import PatchSpec
from immersive.terrain.hashing import stream_for
from immersive.terrain.noise import noise_octave

_STREAM, _OCTAVES, _KEPT = 104, 7, 0.62
_SPREAD = 0.122  # The standard deviation of the octaves' sum.
_EDGE = 4.0  # How sharply a patch ends, in standard deviations to the minus one.


def patch_tint(spec: PatchSpec, seed: int, points_m: Array, spacing_m: float) -> Tint:
    """Return the linear RGB factor at points (..., 3), without what is finer than `spacing_m`."""
    columns_m = np.ascontiguousarray(points_m.reshape(-1, 3).T, np.float64)
    total, noise = np.zeros((2, columns_m.shape[1]))
    for octave in range(_OCTAVES):
        cell_m = spec.size_m / 2**octave
        if (shown := min(cell_m / max(2 * spacing_m, 1e-9) - 1.0, 1.0)) > 0:
            stream = np.uint64(stream_for(seed, _STREAM, octave))
            noise_octave(columns_m, len(noise), cell_m, stream, noise)
            total += shown * _KEPT**octave * noise
    # The logistic curve with a slope of 1.7 is nearly the normal distribution.
    least = math.log(1 / spec.cover - 1) / 1.7
    share = 0.5 + 0.5 * np.tanh(0.5 * _EDGE * (total / _SPREAD - least))
    tint = 1 + share[:, None] * (np.array(spec.color) - 1)
    return tint.astype(np.float32).reshape(points_m.shape)
