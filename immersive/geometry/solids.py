"""Meshes of simple solids, for models that are made when they are needed."""

from collections.abc import Sequence

import numpy as np

from immersive.geometry.mesh import Mesh
from immersive.geometry.mesh_edit import (
    area_vectors_m2,
    joined,
    transformed,
    unit_rows,
    with_crease_normals,
)
from immersive.geometry.vectors import Array, VectorLike


def rounded_box(half_m: VectorLike, rounding_m: float, cell_m: float = np.inf) -> Mesh:
    """All points within `rounding_m` of a box round the origin, which may be flat, or a line.

    Its flat faces are cut into cells of about `cell_m`, for colours to vary over.
    """
    half = np.asarray(half_m, float)
    arc = np.tan(np.linspace(0, np.pi / 4, int(np.clip(rounding_m / 0.003, 0, 6)) + 2))
    lines = []  # Along each axis: the place on the box, and the lean from it.
    for extent_m in half:
        flat = np.linspace(-extent_m, extent_m, int(2 * extent_m / cell_m) + 2)
        lines.append(
            np.array((np.pad(flat, len(arc) - 1, "edge"), (*-arc[:0:-1], *0 * flat, *arc[1:])))
        )
    faces = []
    for axis in range(3):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        for side in 1, -1:
            grid = np.empty((2, lines[u].shape[1], lines[v].shape[1], 3))
            grid[0, ..., axis], grid[1, ..., axis] = side * half[axis], side
            grid[..., u], grid[..., v] = lines[u][:, :, None], lines[v][:, None, ::side]
            normals = grid[1] / np.linalg.norm(grid[1], axis=-1, keepdims=True)
            faces.append(_sheet(grid[0] + rounding_m * normals, normals))
    return joined(faces)


def lathed(outline_m: Sequence[tuple[float, float]] | Array, sides: int = 24) -> Mesh:
    """A line of (radius, z) points swept round the z axis. Its outside is on its right."""
    radii_m, z_m = np.transpose(outline_m)
    turn = np.arange(sides + 1)[:, None] % sides * (2 * np.pi / sides)
    points_m = np.stack((np.cos(turn) * radii_m, np.sin(turn) * radii_m, 0 * turn + z_m), axis=-1)
    return with_crease_normals(_sheet(points_m, points_m))


def placed(mesh: Mesh, origin_m: VectorLike, z_axis: VectorLike = (0, 0, 1)) -> Mesh:
    """Move a mesh, and turn it so that its z lies along `z_axis`."""
    z = np.divide(z_axis, np.linalg.norm(z_axis))
    y = np.cross(z, (1, 0, 0) if abs(z[0]) < 0.9 else (0, 1, 0)).astype(np.float64)
    y = y / np.linalg.norm(y)
    return posed(mesh, np.cross(y, z), y, origin_m)


def posed(mesh: Mesh, x_axis: VectorLike, y_axis: VectorLike, origin_m: VectorLike) -> Mesh:
    pose = np.eye(4)
    pose[:3] = np.column_stack((x_axis, y_axis, np.cross(x_axis, y_axis), origin_m))
    return transformed(mesh, pose)


def rod(from_m: VectorLike, to_m: VectorLike, radius_m: float) -> Mesh:
    """A rod with round ends."""
    run_m = np.subtract(to_m, from_m)
    straight = rounded_box((0, 0, float(np.linalg.norm(run_m)) / 2), radius_m)
    return placed(straight, np.add(from_m, run_m / 2), run_m)


def _sheet(points_m: Array, normals: Array) -> Mesh:
    rows, columns = points_m.shape[:2]
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    quad = 0, columns, columns + 1, 0, columns + 1, 1
    triangles = (corners + quad).reshape(-1, 3).astype(np.uint32)
    positions_m = points_m.reshape(-1, 3).astype(np.float32)
    with_area = np.abs(area_vectors_m2(positions_m, triangles)).max(axis=1) > 1e-12
    return Mesh(positions_m, unit_rows(normals.reshape(-1, 3)), triangles[with_area])
