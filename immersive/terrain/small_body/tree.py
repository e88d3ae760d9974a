"""A triangle mesh in a tree of boxes, with rays and nearest points.

The tree is a heap: node n has the children 2n and 2n + 1, and each leaf holds an equal run of the
triangles. So it needs no pointers, and a walk through it needs no stack.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array, Vec3
from immersive.terrain.algebra import cross, dot
from immersive.terrain.compiled import helper, kernel

Floats = NDArray[np.float32]
Triangles = NDArray[np.int32]

_LEAF_TRIANGLES = 6
_EDGE_SLACK = 1e-7  # Neighbours overlap by this share, so that no ray slips between them.


class Tree(NamedTuple):
    """Triangles run anticlockwise as seen from outside. A box is its low and its high corner."""

    vertices_m: Floats
    triangles: Triangles
    boxes_m: Floats


NO_TREE = Tree(np.empty((0, 3), "f4"), np.empty((0, 3), "i4"), np.empty((0, 6), "f4"))


def build_tree(vertices_m: NDArray[np.floating], triangles: NDArray[np.integer]) -> Tree:
    """Return a tree whose triangles are these, in another order."""
    leaves = 1 << max(math.ceil(math.log2(len(triangles) / _LEAF_TRIANGLES)), 0)
    tree = Tree(
        np.ascontiguousarray(vertices_m, np.float32),
        np.array(triangles, np.int32, order="C"),
        np.zeros((2 * leaves, 6), np.float32),
    )
    _sort(*tree)
    _bound(*tree)
    return tree


def cast_rays(
    tree: Tree, origins_m: Array, directions: Array, near_m: float, far_m: float, facing: int = 0
) -> tuple[Array, NDArray[np.int64]]:
    """Do as `cast` for rays (n, 3). Those that miss have NaN and -1."""
    origins_m, directions = (_rows(part) for part in np.broadcast_arrays(origins_m, directions))
    return _cast_all(*tree, origins_m, directions, float(near_m), float(far_m), facing)


def nearest_points(tree: Tree, points_m: Array) -> Array:
    """Return the mesh's nearest point to each of some (n, 3)."""
    return _nearest_all(*tree, _rows(points_m))


def _rows(vectors: Array) -> Array:
    return np.array(vectors, np.float64, order="C").reshape(-1, 3)


@helper
def along(start: Vec3, run: Vec3, share: float) -> Vec3:
    return start[0] + share * run[0], start[1] + share * run[1], start[2] + share * run[2]


@helper
def row(vectors: NDArray[np.floating], n: int) -> Vec3:
    return np.float64(vectors[n, 0]), np.float64(vectors[n, 1]), np.float64(vectors[n, 2])


@helper
def sides(tree: Tree, triangle: int) -> tuple[Vec3, Vec3, Vec3]:
    """Return a triangle's first corner, and the runs from there to the other two."""
    a = row(tree.vertices_m, tree.triangles[triangle, 0])
    b = row(tree.vertices_m, tree.triangles[triangle, 1])
    c = row(tree.vertices_m, tree.triangles[triangle, 2])
    return a, along(b, a, -1.0), along(c, a, -1.0)


@helper
def _run(tree: Tree, node: int) -> tuple[int, int]:
    leaves, count = len(tree.boxes_m) // 2, len(tree.triangles)
    return (node - leaves) * count // leaves, (node - leaves + 1) * count // leaves


@helper
def _skip(node: int) -> int:
    """Return the node that follows all under this one, or 1 at the end."""
    while node & 1:
        node >>= 1
    return node + 1


@helper
def cast(
    tree: Tree, origin_m: Vec3, direction: Vec3, near_m: float, far_m: float, facing: int
) -> tuple[float, int]:
    """Return the hit between two signed ranges that is nearest to the origin, and its triangle.

    With `facing` 1 or -1, only triangles that face along the ray, or against it, count.
    """
    boxes_m, found_m, found, node = tree.boxes_m, math.nan, -1, np.int64(1)
    per_m = 1 / (direction[0] + 1e-30), 1 / (direction[1] + 1e-30), 1 / (direction[2] + 1e-30)
    while True:
        enters_m, leaves_m = near_m, far_m
        for i in range(3):
            low_m = (boxes_m[node, i] - origin_m[i]) * per_m[i]
            high_m = (boxes_m[node, i + 3] - origin_m[i]) * per_m[i]
            enters_m, leaves_m = (
                max(enters_m, min(low_m, high_m)),
                min(leaves_m, max(low_m, high_m)),
            )
        if enters_m <= leaves_m and 2 * node < len(boxes_m):
            node *= 2
            continue
        first, stop = _run(tree, node) if enters_m <= leaves_m else (0, 0)
        for triangle in range(first, stop):
            a, ab, ac = sides(tree, triangle)
            across, from_a = cross(direction, ac), along(origin_m, a, -1.0)
            area, turned = dot(ab, across), cross(from_a, ab)
            if area == 0.0 or area * facing > 0.0:
                continue
            u, v = dot(from_a, across) / area, dot(direction, turned) / area
            range_m = dot(ac, turned) / area
            if min(u, v, 1.0 - u - v) >= -_EDGE_SLACK and near_m <= range_m <= far_m:
                found_m, found = range_m, triangle
                near_m, far_m = max(near_m, -abs(range_m)), min(far_m, abs(range_m))
        node = _skip(node)
        if node == 1:
            return found_m, found


@helper
def _gap_m2(boxes_m: Floats, node: int, point_m: Vec3) -> float:
    total_m2 = 0.0
    for i in range(3):
        total_m2 += max(boxes_m[node, i] - point_m[i], point_m[i] - boxes_m[node, i + 3], 0.0) ** 2
    return total_m2


@helper
def _nearest_in(a: Vec3, ab: Vec3, ac: Vec3, point_m: Vec3) -> tuple[float, float]:
    """Return the shares of a triangle's two sides that lead to its nearest point."""
    from_a = along(point_m, a, -1.0)
    bb, bc, cc, pb, pc = dot(ab, ab), dot(ab, ac), dot(ac, ac), dot(from_a, ab), dot(from_a, ac)
    area = bb * cc - bc * bc
    u, v = (cc * pb - bc * pc) / area, (bb * pc - bc * pb) / area
    if area > 0.0 and min(u, v, 1.0 - u - v) >= 0.0:
        return u, v
    far = min(max((pc - pb + bb - bc) / (bb + cc - 2 * bc + 1e-30), 0.0), 1.0)
    on_edges = (
        (min(max(pb / (bb + 1e-30), 0.0), 1.0), 0.0),
        (0.0, min(max(pc / (cc + 1e-30), 0.0), 1.0)),
        (1.0 - far, far),
    )
    least = math.inf
    for s, t in on_edges:
        gap = s * s * bb + 2 * s * t * bc + t * t * cc - 2 * (s * pb + t * pc)
        if gap < least:
            least, u, v = gap, s, t
    return u, v


@helper
def nearest(tree: Tree, point_m: Vec3) -> tuple[int, float, float]:
    """Return the nearest triangle, and the shares of its two sides that lead to the point."""
    boxes_m, node = tree.boxes_m, np.int64(1)
    # A first leaf, found greedily, bounds the search.
    while 2 * node < len(boxes_m):
        node *= 2
        node += _gap_m2(boxes_m, node + 1, point_m) < _gap_m2(boxes_m, node, point_m)
    least_m2, found, guessing = math.inf, (0, 0.0, 0.0), True
    while True:
        if _gap_m2(boxes_m, node, point_m) < least_m2:
            if 2 * node < len(boxes_m):
                node *= 2
                continue
            first, stop = _run(tree, node)
            for triangle in range(first, stop):
                a, ab, ac = sides(tree, triangle)
                u, v = _nearest_in(a, ab, ac, point_m)
                gap_m = along(along(along(a, ab, u), ac, v), point_m, -1.0)
                if dot(gap_m, gap_m) < least_m2:
                    least_m2, found = dot(gap_m, gap_m), (triangle, u, v)
        node = np.int64(1 if guessing else _skip(node))
        if node == 1 and not guessing:
            return found
        guessing = False


@kernel
def _cast_all(
    vertices_m: Floats,
    triangles: Triangles,
    boxes_m: Floats,
    origins_m: Array,
    directions: Array,
    near_m: float,
    far_m: float,
    facing: int,
) -> tuple[Array, NDArray[np.int64]]:
    tree = Tree(vertices_m, triangles, boxes_m)
    ranges_m, struck = np.empty(len(origins_m)), np.empty(len(origins_m), np.int64)
    for n in range(len(origins_m)):
        ranges_m[n], struck[n] = cast(
            tree, row(origins_m, n), row(directions, n), near_m, far_m, facing
        )
    return ranges_m, struck


@kernel
def _nearest_all(
    vertices_m: Floats, triangles: Triangles, boxes_m: Floats, points_m: Array
) -> Array:
    tree, out = Tree(vertices_m, triangles, boxes_m), np.empty_like(points_m)
    for n in range(len(points_m)):
        triangle, u, v = nearest(tree, row(points_m, n))
        a, ab, ac = sides(tree, triangle)
        out[n, 0], out[n, 1], out[n, 2] = along(along(a, ab, u), ac, v)
    return out


@kernel
def _sort(vertices_m: Floats, triangles: Triangles, boxes_m: Floats) -> None:
    """Halve each node's triangles across their longest extent, by Hoare's selection."""
    count, middles_m = len(triangles), np.zeros((len(triangles), 3), np.float32)
    for n in range(count):
        for corner in range(3):
            for i in range(3):
                middles_m[n, i] += vertices_m[triangles[n, corner], i]
    nodes = 1
    while 2 * nodes < len(boxes_m):
        for node in range(nodes):
            left, right = node * count // nodes, (node + 1) * count // nodes - 1
            axis, widest_m, stride = 0, -1.0, 1 + (right - left) // 256
            for i in range(3):
                low_m, high_m = math.inf, -math.inf
                for n in range(left, right + 1, stride):
                    low_m, high_m = min(low_m, middles_m[n, i]), max(high_m, middles_m[n, i])
                if high_m - low_m > widest_m:
                    axis, widest_m = i, high_m - low_m
            half = (2 * node + 1) * count // (2 * nodes)
            while left < right:
                pivot_m, a, b = middles_m[half, axis], left, right
                while a <= b:
                    while middles_m[a, axis] < pivot_m:
                        a += 1
                    while middles_m[b, axis] > pivot_m:
                        b -= 1
                    if a <= b:
                        for i in range(3):
                            middles_m[a, i], middles_m[b, i] = middles_m[b, i], middles_m[a, i]
                            triangles[a, i], triangles[b, i] = triangles[b, i], triangles[a, i]
                        a, b = a + 1, b - 1
                left, right = a if b < half else left, b if half < a else right
        nodes *= 2


@kernel
def _bound(vertices_m: Floats, triangles: Triangles, boxes_m: Floats) -> None:
    tree = Tree(vertices_m, triangles, boxes_m)
    for node in range(len(boxes_m) - 1, 0, -1):
        for i in range(3):
            if 2 * node < len(boxes_m):
                low_m = min(boxes_m[2 * node, i], boxes_m[2 * node + 1, i])
                high_m = max(boxes_m[2 * node, i + 3], boxes_m[2 * node + 1, i + 3])
            else:
                low_m, high_m = math.inf, -math.inf
                first, stop = _run(tree, node)
                for n in range(3 * first, 3 * stop):
                    at_m = vertices_m[triangles[n // 3, n % 3], i]
                    # The margin keeps a ray along a box's very side.
                    margin_m = 1e-6 * abs(at_m) + 1e-6
                    low_m, high_m = min(low_m, at_m - margin_m), max(high_m, at_m + margin_m)
            boxes_m[node, i], boxes_m[node, i + 3] = low_m, high_m
