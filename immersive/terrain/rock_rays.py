"""Rays against the rocks' real triangles, for picking, teleporting and probing."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.mesh import Mesh
from immersive.geometry.vectors import Array, Vec3, cross, unit, vec3
from immersive.terrain import algebra
from immersive.terrain.compiled import kernel
from immersive.terrain.rock_cells import CELL_DIAMETERS, Cell
from immersive.terrain.rock_edits import RockEdits
from immersive.terrain.rock_rows import MIN_DIAMETER_M, Rocks, octave_of
from immersive.terrain.rock_shapes import MAX_RADIUS
from immersive.terrain.rocks import RockField

# A rock farther away than this many of its octave's smallest diameters spans under 0.1°.
REACH_DIAMETERS = 1300.0
_LEAF = 32
_DISC_RAYS = 128


class Hit(NamedTuple):
    distance_m: float
    rock: np.void
    normal_body: Array


def cast(
    field: RockField,
    origin_body_m: Array,
    direction_body: Array,
    max_m: float,
    edits: RockEdits | None = None,
    min_diameter_m: float = 0.0,
) -> Hit | None:
    """Return the first rock on a ray, of those within `REACH_DIAMETERS` of its origin.

    Buried parts count too, so `max_m` should be no more than the distance to the ground.
    """
    direction = unit(direction_body)
    rocks = _along(field, origin_body_m, direction, 0.0, max_m, edits, min_diameter_m)
    distances_m, struck, normals = trace(field, rocks, origin_body_m, direction[None], max_m)
    if struck[0] < 0:
        return None
    return Hit(float(distances_m[0]), rocks[struck[0]].copy(), unit(normals[0]))


def clear_directions(
    field: RockField,
    origin_body_m: Array,
    directions_body: Array,
    edits: RockEdits | None = None,
    max_m: float = math.inf,
) -> NDArray[np.bool_]:
    """Return which of a narrow bundle of unit vectors (n, 3) meet no rock."""
    axis = unit(directions_body.sum(axis=0))
    spread = float(np.linalg.norm(directions_body - axis, axis=1).max())
    rocks = _along(field, origin_body_m, axis, spread, max_m, edits, 0.0)
    return trace(field, rocks, origin_body_m, directions_body, max_m)[1] < 0


def disc_share(
    field: RockField,
    origin_body_m: Array,
    toward_body: Array,
    radius_rad: float,
    edits: RockEdits | None = None,
    skyline_rad: float = -math.pi,
) -> float:
    """Return the share that rocks leave visible of a uniform disc's part above the skyline."""
    toward = unit(toward_body)
    across = unit(cross(toward, np.eye(3)[np.abs(toward).argmin()]))
    steps = np.arange(_DISC_RAYS)[:, None] + 0.5
    turns, angles = steps * math.pi * (3 - math.sqrt(5)), radius_rad * np.sqrt(steps / _DISC_RAYS)
    sideways = np.cos(turns) * across + np.sin(turns) * cross(toward, across)
    directions = np.cos(angles) * toward + np.sin(angles) * sideways
    up = field.surface.up_at(vec3(origin_body_m))
    elevations_rad = np.arcsin(np.clip(directions @ up, -1, 1))
    directions = directions[elevations_rad >= min(skyline_rad, elevations_rad.max())]
    return float(clear_directions(field, origin_body_m, directions, edits).mean())


def trace(
    field: RockField, rocks: Rocks, origin_body_m: Array, directions_body: Array, max_m: float
) -> tuple[Array, NDArray[np.int64], Array]:
    """Return each ray's distance, its index in `rocks` or -1, and a normal of any length."""
    origin_m = np.array(origin_body_m, np.float64)
    directions = np.ascontiguousarray(directions_body, np.float64)
    distances_m = np.full(len(directions), float(max_m))
    struck, normals = np.full(len(directions), -1, np.int64), np.zeros_like(directions)
    for index in _in_the_way(rocks, origin_m, directions, float(max_m)):
        rock = rocks[index]
        _trace_rock(
            origin_m - rock["centre_body_m"],
            directions,
            np.linalg.inv(body_from_unit(rock)),
            *_leaves(field.shapes[rock["shape"]][0]),
            index,
            distances_m,
            struck,
            normals,
        )
    return distances_m, struck, normals


def triangles_body_m(field: RockField, rocks: Rocks, level: int = 0) -> Array:
    """Return the rocks' triangles in order, shape (n, 3, 3). Level 0 has 20,000 for each rock."""
    parts = [np.empty((0, 3, 3))]
    for rock in rocks:
        shape = field.shapes[rock["shape"]]
        mesh = shape[min(level, len(shape) - 1)]
        points_m = mesh.positions_m @ body_from_unit(rock).T + rock["centre_body_m"]
        parts.append(points_m[mesh.triangles])
    return np.concatenate(parts)


def body_from_unit(rock: np.void) -> Array:
    """Return the matrix that takes a point of the unit shape to its offset from the centre."""
    x, y, z, w = rock["body_from_rock"].tolist()
    rotation = np.array(
        (
            (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
            (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
            (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
        )
    )
    return rotation * rock["stretch"] * float(rock["diameter_m"])


def _along(
    field: RockField,
    origin_m: Array,
    direction: Array,
    spread: float,
    max_m: float,
    edits: RockEdits | None,
    min_diameter_m: float,
) -> Rocks:
    cells: dict[Cell, None] = {}
    for octave in range(int(octave_of(min_diameter_m)), field.octaves.stop):
        smallest_m = MIN_DIAMETER_M * 2.0**octave
        reach_m = min(max_m, REACH_DIAMETERS * smallest_m)
        steps = max(math.ceil(2 * reach_m / (CELL_DIAMETERS * smallest_m)), 1)
        for step in range(steps):
            point_m = origin_m + direction * (reach_m * (step + 0.5) / steps)
            within_m = reach_m * (0.5 / steps + spread) + 2 * MAX_RADIUS * smallest_m
            cells |= dict.fromkeys(field.cells_round(octave, point_m, within_m))
    rocks = field.gather(list(cells), edits)
    return rocks[rocks["diameter_m"] >= min_diameter_m] if min_diameter_m else rocks


@lru_cache(maxsize=64)
def _leaves(mesh: Mesh) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return triangles in compact groups, (groups, _LEAF, 3, 3), and the groups' boxes."""
    corners = mesh.positions_m[mesh.triangles]
    steps = ((corners.mean(axis=1) + 1) * 64).astype(np.int64)
    morton = sum(((steps >> bit) & 1) @ (1, 2, 4) << 3 * bit for bit in range(7))
    order = np.pad(np.argsort(morton), (0, -len(corners) % _LEAF), "edge")
    leaves = corners[order].reshape(-1, _LEAF, 3, 3)
    return leaves, np.stack((leaves.min(axis=(1, 2)), leaves.max(axis=(1, 2))), axis=1)


@kernel
def _in_the_way(rocks: Rocks, origin_m: Array, directions: Array, max_m: float) -> list[int]:
    found = []
    for n in range(len(rocks)):
        centre_m, radius_m = rocks[n]["centre_body_m"], MAX_RADIUS * rocks[n]["diameter_m"]
        x, y, z = centre_m[0] - origin_m[0], centre_m[1] - origin_m[1], centre_m[2] - origin_m[2]
        for ray in range(len(directions)):
            dx, dy, dz = directions[ray, 0], directions[ray, 1], directions[ray, 2]
            t = min(max(x * dx + y * dy + z * dz, 0.0), max_m)
            if (x - t * dx) ** 2 + (y - t * dy) ** 2 + (z - t * dz) ** 2 <= radius_m**2:
                found.append(n)
                break
    return found


@kernel
def _trace_rock(
    offset_m: Array,
    directions: Array,
    unit_from_body: Array,
    leaves: NDArray[np.float32],
    boxes: NDArray[np.float32],
    index: int,
    distances_m: Array,
    struck: NDArray[np.int64],
    normals: Array,
) -> None:
    o = _times(unit_from_body, offset_m)
    for ray in range(len(directions)):
        d = _times(unit_from_body, directions[ray])
        inverse = (1.0 / (d[0] + 1e-30), 1.0 / (d[1] + 1e-30), 1.0 / (d[2] + 1e-30))
        for leaf in range(len(leaves)):
            near_m, far_m = 0.0, distances_m[ray]
            for i in range(3):
                low = (boxes[leaf, 0, i] - 1e-6 - o[i]) * inverse[i]
                high = (boxes[leaf, 1, i] + 1e-6 - o[i]) * inverse[i]
                near_m, far_m = max(near_m, min(low, high)), min(far_m, max(low, high))
            if near_m > far_m:
                continue
            for corners in leaves[leaf]:  # Möller and Trumbore (1997).
                a = (
                    np.float64(corners[0, 0]),
                    np.float64(corners[0, 1]),
                    np.float64(corners[0, 2]),
                )
                ab = (corners[1, 0] - a[0], corners[1, 1] - a[1], corners[1, 2] - a[2])
                ac = (corners[2, 0] - a[0], corners[2, 1] - a[1], corners[2, 2] - a[2])
                normal = algebra.cross(ab, ac)
                facing = -algebra.dot(d, normal)
                if facing == 0.0:
                    continue
                ao = (o[0] - a[0], o[1] - a[1], o[2] - a[2])
                moment = algebra.cross(ao, d)
                u, v = algebra.dot(ac, moment) / facing, -algebra.dot(ab, moment) / facing
                t = algebra.dot(ao, normal) / facing
                if min(u, v, 1.0 - u - v) >= -1e-9 and 0.0 <= t < distances_m[ray]:
                    distances_m[ray], struck[ray] = t, index
                    for i in range(3):
                        normals[ray, i] = algebra.dot(normal, unit_from_body[:, i])


@kernel
def _times(matrix: Array, v: Array) -> Vec3:
    return algebra.dot(matrix[0], v), algebra.dot(matrix[1], v), algebra.dot(matrix[2], v)
