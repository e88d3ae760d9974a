"""The lattice of a cube map: six square grids that share the vertices on their edges."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.terrain.small_body.meshes import unit_rows
from immersive.terrain.small_body.tree import Triangles

# For each face: its normal, and the axes along its columns and its rows, which run anticlockwise.
FACE_AXES = np.array(
    [
        (sign * np.eye(3)[axis], sign * np.eye(3)[(axis + 1) % 3], np.eye(3)[(axis + 2) % 3])
        for sign in (1, -1)
        for axis in range(3)
    ]
)


class Cube(NamedTuple):
    """`ids` (6, rows, columns) numbers the vertices. Cells are split from (0, 0) to (1, 1)."""

    ids: NDArray[np.int32]
    triangles: Triangles

    def directions(self) -> Array:
        """Return a unit vector for each vertex, at equal angles across each face."""
        across = np.tan(np.linspace(-np.pi / 4, np.pi / 4, self.ids.shape[1]))
        directions = np.empty((self.ids.max() + 1, 3))
        for ids, (normal, u, v) in zip(self.ids, FACE_AXES, strict=True):
            directions[ids] = unit_rows(normal + across[:, None] * u + across[:, None, None] * v)
        return directions

    def doubled(self, values: Array, finer: "Cube") -> Array:
        """Return the values at the vertices of a cube with twice the cells."""
        out = np.empty((finer.ids.max() + 1, values.shape[1]))
        for ids, into in zip(self.ids, finer.ids, strict=True):
            grid = out[into[::2, ::2]] = values[ids]
            out[into[::2, 1::2]] = (grid[:, 1:] + grid[:, :-1]) / 2
            out[into[1::2, ::2]] = (grid[1:] + grid[:-1]) / 2
            out[into[1::2, 1::2]] = (grid[1:, 1:] + grid[:-1, :-1]) / 2
        return out


def cube_of(cells: int) -> Cube:
    steps = np.arange(-cells, cells + 1, 2)
    keys = FACE_AXES.astype(np.int64) @ (1, 1 << 14, 1 << 28)
    places = [cells * normal + steps * u + steps[:, None] * v for normal, u, v in keys]
    ids = np.unique(places, return_inverse=True)[1].astype(np.int32).reshape(6, cells + 1, -1)
    return Cube(ids, grid_triangles(ids))


def grid_triangles(ids: NDArray[np.int32]) -> Triangles:
    a, b, c, d = ids[..., :-1, :-1], ids[..., :-1, 1:], ids[..., 1:, 1:], ids[..., 1:, :-1]
    return np.stack((a, b, c, a, c, d), axis=-1).reshape(-1, 3)
