"""From a mesh to an ellipsoidal cube map, after Englert (2021). docs/models.md explains."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.terrain.small_body.cube import Cube, cube_of
from immersive.terrain.small_body.meshes import Moments, smoothed, unit_rows, vertex_normals
from immersive.terrain.small_body.tree import Tree, cast_rays, nearest_points

_BASE_CELLS = 64
_ROUNDS_AT_A_SIZE = 3  # Of averaging, which blurs by a cell.
# A hit is a spike if it is this many times as far as the mesh's nearest point, and a cell more.
_SPIKE = 3.0
_MENDINGS = 4
_AT_ONCE = 1 << 18


def fitted_ellipsoid(moments: Moments) -> Array:
    """Return the matrix that stretches a unit sphere into the solid's second moments."""
    variances_m2, axes = np.linalg.eigh(moments.spread_m2)
    return axes * np.sqrt(5 * np.abs(variances_m2)) @ axes.T


def elevation_scan(tree: Tree, moments: Moments, cube: Cube) -> Array:
    """Return the outermost point for each vertex. This is a plain height map.

    Rays run through the ellipsoid toward its centre, and not along its normals. Those would cross
    inside a long body, and pass a flat one by, which leaves a rim like a macaron's.
    """
    outward = cube.directions() @ fitted_ellipsoid(moments)
    far_m = 2 * float(np.abs(tree.boxes_m[1] - np.tile(moments.centre_m, 2)).max())
    starts_m, inward = moments.centre_m + far_m * unit_rows(outward), -unit_rows(outward)
    ranges_m = cast_rays(tree, starts_m, inward, 0.0, far_m)[0]
    points_m, missed = starts_m + ranges_m[:, None] * inward, np.isnan(ranges_m)
    points_m[missed] = nearest_points(tree, moments.centre_m + outward[missed] / 2)
    return points_m


def scan(
    tree: Tree, moments: Moments, cells: int, blur: float, report: Callable[[float], None]
) -> tuple[Cube, Array]:
    """Return a cube and its vertices, which lie on the mesh.

    Each scan is blurred into the base of the next, less and less, and the cube grows finer. So
    the base creeps round an overhang, which one scan from afar would only see in part.
    """
    cube = cube_of(min(cells, _BASE_CELLS))
    points_m = elevation_scan(tree, moments, cube)
    rounds = _ROUNDS_AT_A_SIZE * (blur * (cube.ids.shape[1] - 1)) ** 2
    for share in 1.0, 1.0, 0.5, 0.25:
        points_m = _displaced(tree, cube, points_m, math.ceil(share * rounds))
    while (size := cube.ids.shape[1] - 1) < cells:
        report((size / cells) ** 2)
        finer = cube_of(2 * size)
        cube, points_m = finer, cube.doubled(points_m, finer)
        points_m = _displaced(tree, cube, points_m, _ROUNDS_AT_A_SIZE if blur else 0)
    return cube, points_m


def _displaced(tree: Tree, cube: Cube, points_m: Array, rounds: int) -> Array:
    """Blur points into a base, and return where its normals meet the mesh."""
    points_m = smoothed(points_m, cube.triangles, rounds)
    normals = unit_rows(smoothed(vertex_normals(points_m, cube.triangles), cube.triangles, rounds))
    size_m = float(np.ptp(tree.boxes_m[1]))
    for start in range(0, len(points_m), _AT_ONCE):
        base_m, up = points_m[start : start + _AT_ONCE], normals[start : start + _AT_ONCE]
        # Only ground that faces the same way counts, or the far side of a ledge might.
        moves_m = cast_rays(tree, base_m, up, -size_m / 4, size_m / 4, facing=1)[0]
        cell_m = size_m / cube.ids.shape[1]
        doubtful = np.flatnonzero(~(np.abs(moves_m) < cell_m))
        nearest_m = nearest_points(tree, base_m[doubtful])
        gaps_m = np.linalg.norm(nearest_m - base_m[doubtful], axis=1)
        spikes = ~(np.abs(moves_m[doubtful]) < _SPIKE * gaps_m + cell_m)
        base_m += moves_m[:, None] * up
        base_m[doubtful[spikes]] = nearest_m[spikes]
    for _ in range(_MENDINGS):
        wrinkled = np.unique(cube.triangles[folded(cube, points_m, normals)])
        if not len(wrinkled):
            break
        relaxed_m = smoothed(points_m, cube.triangles, 2)[wrinkled]
        points_m[wrinkled] = nearest_points(tree, relaxed_m)
    return points_m


def folded(cube: Cube, points_m: Array, normals: Array) -> NDArray[np.bool_]:
    """Return which triangles face away from the normals: the wrinkles."""
    parts = []
    for start in range(0, len(cube.triangles), _AT_ONCE):
        a, b, c = cube.triangles[start : start + _AT_ONCE].T
        across = np.cross(points_m[b] - points_m[a], points_m[c] - points_m[a])
        parts.append(np.einsum("ij,ij->i", across, normals[a]) < 0)
    return np.concatenate(parts)
