"""The triangles that every loose particle has. shaders/loose_shape.comp.glsl places the vertices.

A particle is a ball and some crumbs, each an octahedron.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from immersive.terrain.rock_net import net

Levels = list[tuple[NDArray[Any], float]]

_BALL_VERTICES = 42
_CRUMBS = 14
GRAIN_VERTICES = _BALL_VERTICES + 6 * _CRUMBS
GRAIN_MESH_MACROS = {
    "BALL_VERTICES": _BALL_VERTICES,
    "CRUMBS": _CRUMBS,
    "GRAIN_VERTICES": GRAIN_VERTICES,
}
# Over the radius of a sphere round the mesh.
_COARSE_ERROR = 0.12


def ball_corners() -> NDArray[np.float32]:
    return np.pad(net(1)[0], ((0, 0), (0, 1))).astype(np.float32)


def grain_levels() -> Levels:
    """Return the triangles and their error at each level."""
    # A crumb's corners are +x, -x, +y, -y, +z and -z.
    octants = [
        (x, 2 + y, 4 + z) if (x + y + z) % 2 == 0 else (x, 4 + z, 2 + y)
        for x, y, z in itertools.product((0, 1), repeat=3)
    ]
    firsts = _BALL_VERTICES + 6 * np.arange(_CRUMBS)
    crumbs = (firsts[:, None, None] + octants).reshape(-1, 3)
    return [(np.vstack((net(1)[1], crumbs)), 0.0), (net(0)[1], _COARSE_ERROR)]
