"""Bodies made of noise."""

import numpy as np

from immersive.geometry.vectors import Array
from immersive.terrain.hashing import stream_for
from immersive.terrain.noise import noise_octave
from immersive.terrain.small_body.cube import cube_of
from immersive.terrain.small_body.spec import ShapeSpec
from immersive.terrain.small_body.tree import Floats, Triangles

_CELLS, _STREAM = 64, 7
# The height of the first octave, in radii, and the share that each next one keeps.
_LUMPS = {"rubble-pile": (0.10, 0.62), "potato": (0.55, 0.40)}
_OCTAVES = 5


def generated_shape(spec: ShapeSpec, seed: int) -> tuple[Floats, Triangles]:
    """A rubble pile is a spinning top, with a ridge round its equator as Bennu and Ryugu have."""
    assert spec.generated is not None
    cube = cube_of(_CELLS)
    directions = cube.directions()
    height, kept = _LUMPS[spec.generated]
    lumps = sum(height * kept**n * _noise(directions, n, seed) for n in range(_OCTAVES))
    if spec.generated == "rubble-pile":
        sine = np.hypot(directions[:, 2] + 0.15 * _noise(directions, 0, seed + 1), 0.09)
        lumps += 0.05 - 0.46 * sine + 0.41 * sine**2
    return (directions * np.exp(lumps)[:, None] * spec.radii_m).astype(np.float32), cube.triangles


def _noise(directions: Array, octave: int, seed: int) -> Array:
    out, stream = np.empty(len(directions)), np.uint64(stream_for(seed, _STREAM, octave))
    noise_octave(np.ascontiguousarray(directions.T + 5), len(out), 1.1 / 2**octave, stream, out)
    return out
