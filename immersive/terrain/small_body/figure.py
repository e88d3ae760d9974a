"""The mesh that a body's ground is built on, and the smooth surface through it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array, Vec3
from immersive.terrain.compiled import helper, kernel
from immersive.terrain.small_body.tree import (
    Floats,
    Tree,
    Triangles,
    along,
    cast_rays,
    dot,
    nearest,
    row,
)

_MASS_LATTICE = 12
_FOOT_STEPS = 4


@dataclass(frozen=True, eq=False)
class Figure:
    """`ids` is the cube's lattice of the vertices, or is empty if the figure is no cube map.

    If `curved`, each triangle bulges to meet the normals at its corners, so no facets show.
    """

    tree: Tree
    normals: Floats
    ids: NDArray[np.int32]
    curved: bool

    @property
    def cells(self) -> int:
        return max(self.ids.shape[1] - 1, 0)

    @cached_property
    def reach_m(self) -> float:
        """No part is farther from the origin."""
        return float(np.linalg.norm(np.abs(self.tree.boxes_m[1]).reshape(2, 3).max(axis=0)))

    def on_face(self, face: int, columns: Array, rows: Array) -> tuple[Array, Array]:
        """Return points and normals (rows, columns, 3), for places from 0 to 1 across a face."""
        bulge = 0.5 * self.curved
        return _on_face(self.tree.vertices_m, self.normals, self.ids[face], bulge, columns, rows)

    def feet(self, points_m: Array) -> tuple[Array, Array]:
        """Return the places whose normals pass through some points (n, 3), and those normals."""
        points_m = np.array(points_m, np.float64, order="C").reshape(-1, 3)
        return _feet(*self.tree, self.normals, 0.5 * self.curved, points_m)

    def up_at(self, point_m: Vec3) -> Vec3:
        """Return the direction against the gravity of an even solid that does not spin."""
        masses_m, soft_m = self._masses_m
        away_m = point_m - masses_m
        x, y, z = ((np.einsum("ij,ij->i", away_m, away_m) + soft_m**2) ** -1.5 @ away_m).tolist()
        size = math.hypot(x, y, z) or 1.0
        return x / size, y / size, z / size

    @cached_property
    def _masses_m(self) -> tuple[Array, float]:
        """Return the points of a lattice that are inside, and a length that hides their grain."""
        low_m, high_m = self.tree.boxes_m[1].astype(np.float64).reshape(2, 3)
        step_m = float(np.prod(high_m - low_m)) ** (1 / 3) / _MASS_LATTICE
        counts = np.ceil((high_m - low_m) / step_m)
        steps = np.stack(np.meshgrid(*(np.arange(n) - (n - 1) / 2 for n in counts)), axis=-1)
        points_m = (low_m + high_m) / 2 + step_m * steps.reshape(-1, 3)
        out_m, in_m = (
            cast_rays(self.tree, points_m, np.eye(3)[2], 0.0, math.inf, way)[0] for way in (1, -1)
        )
        return points_m[np.isfinite(out_m) & ~(in_m < out_m)], step_m


@helper
def _between(
    vertices_m: Floats, normals: Floats, bulge: float, corners: tuple[int, int, int], weights: Vec3
) -> tuple[Vec3, Vec3, float]:
    """Return a point of a triangle, the normal there, and how far the surface is above it."""
    point_m = normal = (0.0, 0.0, 0.0)
    for i in range(3):
        point_m = along(point_m, row(vertices_m, corners[i]), weights[i])
        normal = along(normal, row(normals, corners[i]), weights[i])
    above_m = 0.0
    for i in range(3):
        to_corner_m = along(row(vertices_m, corners[i]), point_m, -1.0)
        above_m += bulge * weights[i] * dot(to_corner_m, row(normals, corners[i]))
    per_length = 1 / math.sqrt(dot(normal, normal) + 1e-30)
    return point_m, along((0.0, 0.0, 0.0), normal, per_length), above_m


@kernel
def _on_face(
    vertices_m: Floats,
    normals: Floats,
    ids: NDArray[np.int32],
    bulge: float,
    columns: Array,
    rows: Array,
) -> tuple[Array, Array]:
    out, cells = np.empty((2, len(rows), len(columns), 3)), len(ids) - 1
    for j in range(len(rows)):
        for i in range(len(columns)):
            x, y = min(int(columns[i] * cells), cells - 1), min(int(rows[j] * cells), cells - 1)
            x, y = max(x, 0), max(y, 0)
            u, v = columns[i] * cells - x, rows[j] * cells - y
            corners = ids[y, x], ids[y, x + 1] if u > v else ids[y + 1, x], ids[y + 1, x + 1]
            weights = 1.0 - max(u, v), abs(u - v), min(u, v)
            point_m, normal, above_m = _between(vertices_m, normals, bulge, corners, weights)
            out[0, j, i, 0], out[0, j, i, 1], out[0, j, i, 2] = along(point_m, normal, above_m)
            out[1, j, i, 0], out[1, j, i, 1], out[1, j, i, 2] = normal
    return out[0], out[1]


@kernel
def _feet(
    vertices_m: Floats,
    triangles: Triangles,
    boxes_m: Floats,
    normals: Floats,
    bulge: float,
    points_m: Array,
) -> tuple[Array, Array]:
    tree, out = Tree(vertices_m, triangles, boxes_m), np.empty((2, len(points_m), 3))
    for n in range(len(points_m)):
        guess_m, least_m2 = row(points_m, n), math.inf
        for _ in range(_FOOT_STEPS):
            at, u, v = nearest(tree, guess_m)
            corners = triangles[at, 0], triangles[at, 1], triangles[at, 2]
            foot_m, up, above_m = _between(vertices_m, normals, bulge, corners, (1.0 - u - v, u, v))
            aside_m = along(row(points_m, n), foot_m, -1.0)
            aside_m = along(aside_m, up, -dot(aside_m, up))
            # Far above a curved surface the steps overshoot, and the nearest point will do.
            if dot(aside_m, aside_m) >= least_m2:
                break
            guess_m, least_m2 = along(foot_m, aside_m, 1.0), dot(aside_m, aside_m)
            out[0, n, 0], out[0, n, 1], out[0, n, 2] = along(foot_m, up, above_m)
            out[1, n, 0], out[1, n, 1], out[1, n, 2] = up
            if least_m2 < 1e-8:
                break
    return out[0], out[1]
