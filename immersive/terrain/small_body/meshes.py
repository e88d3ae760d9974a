"""What is done to a whole mesh of a body: measuring, welding, smoothing, dividing, thinning."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.terrain.compiled import kernel
from immersive.terrain.small_body.tree import Floats, Triangles

_AT_ONCE = 1 << 19


class Moments(NamedTuple):
    """Of the solid, except that `facet_m` is the side of a square of two mean triangles."""

    volume_m3: float
    area_m2: float
    facet_m: float
    centre_m: Array
    spread_m2: Array


def moments_of(vertices_m: Floats, triangles: Triangles) -> Moments:
    volume_m3, area_m2, first, second = 0.0, 0.0, np.zeros(3), np.zeros((3, 3))
    origin_m = vertices_m[:: 1 + len(vertices_m) // 4096].mean(axis=0, dtype=np.float64)
    for start in range(0, len(triangles), _AT_ONCE):
        a, b, c = (vertices_m[ids] - origin_m for ids in triangles[start : start + _AT_ONCE].T)
        across = np.cross(b - a, c - a)
        volumes_m3, total = np.einsum("ij,ij->i", a, across) / 6, a + b + c
        volume_m3 += volumes_m3.sum()
        area_m2 += np.linalg.norm(across, axis=1).sum() / 2
        first += volumes_m3 @ total / 4
        second += sum((part.T * volumes_m3) @ part for part in (a, b, c, total)) / 20
    centre_m = first / (volume_m3 or 1.0)
    spread_m2 = second / (volume_m3 or 1.0) - np.outer(centre_m, centre_m)
    facet_m = math.sqrt(2 * area_m2 / len(triangles))
    return Moments(float(volume_m3), float(area_m2), facet_m, origin_m + centre_m, spread_m2)


def unit_rows(vectors: Array) -> Array:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-60)[..., None]


def vertex_normals(vertices_m: NDArray[np.floating], triangles: Triangles) -> Array:
    return unit_rows(_area_sums(np.asarray(vertices_m, np.float64), triangles))


def smoothed(values: NDArray[np.floating], triangles: Triangles, rounds: int) -> Array:
    """Return values (n, 3) after rounds of averaging, each a blur of a third of an edge squared."""
    return _diffuse(np.array(values, np.float64), triangles, rounds)


def rounded(vertices_m: NDArray[np.floating], triangles: Triangles, rounds: int) -> Array:
    """Do as `smoothed`, and give back what that shrinks."""
    blurred_m = smoothed(vertices_m, triangles, rounds)
    return blurred_m + smoothed(vertices_m - blurred_m, triangles, rounds)


def merged(
    vertices_m: NDArray[np.floating], triangles: Triangles, cell_m: float
) -> tuple[Array, Triangles]:
    """Return the mesh with the vertices in each cell of a grid at their mean."""
    cells = np.floor((vertices_m - vertices_m.min(axis=0)) / cell_m + 0.37).astype(np.int64)
    _, ids = np.unique(cells @ (1, 1 << 21, 1 << 42), return_inverse=True)
    sums_m = np.stack([np.bincount(ids, part) for part in vertices_m.T], axis=1)
    return sums_m / np.bincount(ids)[:, None], whole_triangles(ids.astype(np.int32)[triangles])


def whole_triangles(triangles: Triangles) -> Triangles:
    a, b, c = triangles.T
    return triangles[(a != b) & (b != c) & (c != a)]


def divided(vertices_m: Array, triangles: Triangles) -> tuple[Array, Triangles]:
    """Return each triangle as four."""
    ends = np.sort(triangles[:, (0, 1, 1, 2, 2, 0)].reshape(-1, 2), axis=1).astype(np.int64)
    keys, edges = np.unique(ends @ (1 << 32, 1), return_inverse=True)
    middles_m = (vertices_m[keys >> 32] + vertices_m[keys & 0xFFFFFFFF]) / 2
    (a, b, c), (ab, bc, ca) = triangles.T, edges.reshape(-1, 3).T + len(vertices_m)
    parts = np.stack((a, ab, ca, b, bc, ab, c, ca, bc, ab, bc, ca), axis=1)
    return np.concatenate((vertices_m, middles_m)), parts.reshape(-1, 3).astype(np.int32)


def random_points(vertices_m: NDArray[np.floating], triangles: Triangles, count: int) -> Array:
    """Return the same points every time, spread evenly by area."""
    random = np.random.default_rng(0)
    some = triangles[random.integers(len(triangles), size=4 * count)]
    a, b, c = (vertices_m[ids].astype(np.float64) for ids in some.T)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    chosen = random.choice(len(some), count, p=areas / areas.sum())
    u, v, w = random.dirichlet((1, 1, 1), count).T[..., None]
    return u * a[chosen] + v * b[chosen] + w * c[chosen]


@kernel
def _area_sums(vertices_m: Array, triangles: Triangles) -> Array:
    sums = np.zeros(vertices_m.shape)
    for n in range(len(triangles)):
        a, b, c = triangles[n, 0], triangles[n, 1], triangles[n, 2]
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            area = (vertices_m[b, j] - vertices_m[a, j]) * (vertices_m[c, k] - vertices_m[a, k])
            area -= (vertices_m[b, k] - vertices_m[a, k]) * (vertices_m[c, j] - vertices_m[a, j])
            sums[a, i], sums[b, i], sums[c, i] = (
                sums[a, i] + area,
                sums[b, i] + area,
                sums[c, i] + area,
            )
    return sums


@kernel
def _diffuse(values: Array, triangles: Triangles, rounds: int) -> Array:
    for _ in range(rounds):
        sums = np.zeros((len(values), 4))
        for n in range(len(triangles)):
            a, b, c = triangles[n, 0], triangles[n, 1], triangles[n, 2]
            for i in range(4):
                total = 3.0 if i == 3 else values[a, i] + values[b, i] + values[c, i]
                sums[a, i] += total
                sums[b, i] += total
                sums[c, i] += total
        for n in range(len(values)):
            if sums[n, 3]:
                for i in range(3):
                    values[n, i] = sums[n, i] / sums[n, 3]
    return values
