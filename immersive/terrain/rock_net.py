"""A geodesic net that fits a rock at any level of detail, and keeps its edges sharp.

Each vertex moves to where the tangent planes of its own patch of the rock meet, as in dual
contouring (Ju et al. 2002). Patches along an edge are neighbours, so the net's edges follow it.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.mesh import Mesh
from immersive.geometry.vectors import Array
from immersive.terrain.algebra import dot
from immersive.terrain.compiled import kernel

Indices = NDArray[np.int64]
_CREASE_COSINE = 0.85


@cache
def net(level: int) -> tuple[Array, Indices]:
    """Return 20 * 4^level triangles on the unit sphere. Triangle t splits into 4t to 4t + 3."""
    if level == 0:
        golden = (1 + 5**0.5) / 2
        flat = np.array([(0, a, b * golden) for a in (-1, 1) for b in (-1, 1)])
        points = np.concatenate([np.roll(flat, shift, axis=1) for shift in range(3)])
        joined = np.isclose(np.linalg.norm(points[:, None] - points, axis=2), 2)
        triples = np.argwhere(joined[:, :, None] & joined[:, None, :] & joined[None])
        once = (triples.argmin(axis=1) == 0) & (np.linalg.det(points[triples]) > 0)
        return normalised(points), triples[once]
    points, triangles = net(level - 1)
    following = np.roll(triangles, -1, axis=1)
    keys = np.minimum(triangles, following) * len(points) + np.maximum(triangles, following)
    edges, edge_of = np.unique(keys, return_inverse=True)
    middles = normalised(points[edges // len(points)] + points[edges % len(points)])
    (a, b, c), (ab, bc, ca) = triangles.T, edge_of.reshape(-1, 3).T + len(points)
    children = np.stack((a, ab, ca, b, bc, ab, c, ca, bc, ab, bc, ca), axis=1)
    return np.concatenate((points, middles)), children.reshape(-1, 3)


@cache
def middles(level: int) -> Array:
    points, triangles = net(level)
    return normalised(points[triangles].sum(axis=1))


@cache
def patches(fine: int, coarse: int) -> Indices:
    """Return the nearest vertex of the coarse net to each triangle of the fine one."""
    points, triangles = net(coarse)
    corners = np.repeat(triangles, 4 ** (fine - coarse), axis=0)
    nearest = np.einsum("tcx,tx->tc", points[corners], middles(fine)).argmax(axis=1)
    return corners[np.arange(len(corners)), nearest]


def normalised(vectors: Array) -> Array:
    return vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + 1e-60)[:, None]


def area_normals(points: Array, triangles: Indices) -> Array:
    """Return each triangle's normal, twice as long as its area."""
    a, b, c = (points[corner] for corner in triangles.T)
    return np.cross(b - a, c - a)


def volume(points: Array, triangles: Indices) -> float:
    return float((points[triangles[:, 0]] * area_normals(points, triangles)).sum() / 6)


@kernel
def fitted(points: Array, normals: Array, patch_of: Indices, tether: float) -> Array:
    """Return the point nearest to each patch's tangent planes, tethered to the patch's middle."""
    count = patch_of.max() + 1
    sums = np.zeros((count, 3, 5))  # The quadric's matrix, its right side, the sum of points.
    members = np.zeros(count)
    for n in range(len(points)):
        offset = 0.0
        for i in range(3):
            offset += normals[n, i] * points[n, i]
        members[patch_of[n]] += 1
        for i in range(3):
            for j in range(3):
                sums[patch_of[n], i, j] += normals[n, i] * normals[n, j]
            sums[patch_of[n], i, 3] += normals[n, i] * offset
            sums[patch_of[n], i, 4] += points[n, i]
    out = np.empty((count, 3))
    for patch in range(count):
        rows = sums[patch]
        for i in range(3):
            rows[i, i] += tether * members[patch]
            rows[i, 3] += tether * rows[i, 4]
        for i in range(3):  # Gauss and Jordan; the matrix is positive definite.
            for j in range(3):
                factor = 0.0 if i == j else rows[j, i] / rows[i, i]
                for k in range(4):
                    rows[j, k] -= factor * rows[i, k]
        for i in range(3):
            out[patch, i] = rows[i, 3] / rows[i, i]
    return out


def levels(points: Array, finest: int) -> tuple[Mesh, ...]:
    """Return a fitted net and every coarser one, each of the same volume."""
    triangles = net(finest)[1]
    centres, normals = points[triangles].mean(axis=1), normalised(area_normals(points, triangles))
    full = volume(points, triangles)
    meshes = [_mesh(points, triangles, 0.0, finest)]
    for level in reversed(range(finest)):
        faces, patch_of = net(level)[1], patches(finest, level)
        corners = fitted(centres, normals, patch_of, 0.02)
        corners *= np.cbrt(full / volume(corners, faces))
        error = _stray(centres, patch_of, corners, faces, _fans(level))
        meshes.append(_mesh(corners, faces, max(error, meshes[-1].error_m), level))
    return tuple(meshes)


@cache
def _fans(level: int) -> Indices:
    """Return the triangles round each vertex, shape (n, 6). A fan of five ends in -1."""
    corners = net(level)[1].ravel()
    order = np.argsort(corners, kind="stable")
    vertices = corners[order]
    fans = np.full((vertices[-1] + 1, 6), -1)
    fans[vertices, np.arange(len(order)) - np.searchsorted(vertices, vertices)] = order // 3
    return fans


def _mesh(points: Array, triangles: Indices, error: float, level: int) -> Mesh:
    areas = area_normals(points, triangles)
    source, normals, split = _split_creases(triangles, _fans(level), areas, normalised(areas))
    return Mesh(
        points[source].astype(np.float32),
        normalised(normals).astype(np.float32),
        split.astype(np.uint32),
        error_m=error,
    )


@kernel
def _split_creases(
    triangles: Indices, fans: Indices, areas: Array, facing: Array
) -> tuple[Indices, Array, Indices]:
    """Give a vertex one copy, with its own normal, for each face of the rock that meets there."""
    source, normals = np.empty(triangles.size, np.int64), np.zeros((triangles.size, 3))
    split, leaders = np.empty_like(triangles), np.empty(6, np.int64)
    made = 0
    for vertex in range(len(fans)):
        groups = 0
        for t in fans[vertex]:
            if t < 0:
                break
            group = 0
            while group < groups and dot(facing[t], facing[leaders[group]]) < _CREASE_COSINE:
                group += 1
            if group == groups:
                leaders[group], source[made + group] = t, vertex
                groups += 1
            for i in range(3):
                normals[made + group, i] += areas[t, i]
                if triangles[t, i] == vertex:
                    split[t, i] = made + group
        made += groups
    return source[:made], normals[:made], split


def _stray(
    points: Array, patch_of: Indices, corners: Array, faces: Indices, fans: Indices
) -> float:
    """Return the distance from the net within which all but a few of the points lie."""
    points, fans = points[::7], fans[patch_of[::7]]
    fans = np.where(fans < 0, fans[:, :1], fans)
    normals = normalised(area_normals(corners, faces))
    a, b, c = (corners[corner] for corner in faces.T)
    inward = np.stack(
        [normalised(np.cross(normals, end - start)) for start, end in ((a, b), (b, c), (c, a))]
        + [normals],
        axis=1,
    )
    offsets = np.einsum("tkx,tkx->tk", inward, np.stack((a, b, c, a), axis=1))
    sides = np.einsum("pfkx,px->pfk", inward[fans], points) - offsets[fans]
    apart = np.hypot(np.minimum(sides[..., :3].min(axis=2), 0), sides[..., 3]).min(axis=1)
    return float(np.quantile(apart, 0.99))
