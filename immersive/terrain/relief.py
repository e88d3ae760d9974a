"""Invented relief: craters and fractal roughness, a pure function of seed and position."""

import math
from typing import NamedTuple

import numpy as np

from immersive.geometry.chart import Grid
from immersive.geometry.vectors import Array
from immersive.terrain.compiled import helper, kernel
from immersive.terrain.crater_index import NO_CRATERS, CraterIndex
from immersive.terrain.crater_profiles import profile_table
from immersive.terrain.craters import COLUMNS
from immersive.terrain.ground_spec import GroundSpec
from immersive.terrain.relief_octaves import LARGEST_PX, Laws, Scratch, add_octaves
from immersive.terrain.relief_work import (
    CHUNK,
    HEIGHT,
    PIXEL,
    PX,
    PY,
    PZ,
    SHINE,
    SIDE,
    STRIDE,
    slot,
)
from immersive.terrain.small_body.tree import NO_TREE, Floats, Tree, Triangles

# Points along each side of a cluster of a grid, and in one of a list: they fit a core's cache.
_GRID_CLUSTER = 80
_LIST_CLUSTER = 4096


class Relief(NamedTuple):
    height_m: Array
    brightness: Array  # Added to an albedo factor of 1.


def relief(
    where: Array | Grid,
    largest_m: Array,
    spacing_m: float,
    radius_m: float,
    spec: GroundSpec,
    seed: int,
) -> Relief:
    """Return relief smaller than `largest_m`, filtered for samples `spacing_m` apart.

    `where` is unit vectors (n, 3), or a grid at that spacing: a Grid or (rows, columns, 3).
    """
    return Inventor(spec, seed, radius_m, math.inf)(where, largest_m / LARGEST_PX, spacing_m)


class Inventor:
    """Makes relief below the resolution of a DEM, and under `largest_m` on any.

    With a `tree`, places are points of that mesh, over `radius_m`, in place of unit vectors.
    """

    def __init__(
        self,
        spec: GroundSpec,
        seed: int,
        radius_m: float,
        largest_m: float,
        listed: CraterIndex = NO_CRATERS,
        tree: Tree = NO_TREE,
    ) -> None:
        self._seed, self._listed, self._tree = seed, listed, tree
        craters = (spec.crater_density, spec.crater_exponent, spec.smallest_crater_m)
        limits = (spec.largest_crater_m or math.inf, largest_m, spec.resolved_crater_px)
        fractal = (spec.roughness, spec.hurst, spec.clods)
        self._laws = tuple(map(float, (radius_m, *craters, *limits, *fractal)))

    def __call__(
        self, where: Array | Grid, pixel_m: Array, spacing_m: float, compact: bool = False
    ) -> Relief:
        """Do as `relief`. The points of a `compact` list share their searches for craters."""
        up_body = grid_up_body(where) if isinstance(where, Grid) else where
        shape = up_body.shape[:-1]
        gridded = len(shape) == 2
        table_shape = shape if gridded else (1, math.prod(shape))
        order = None
        if compact and not gridded and len(up_body) > CHUNK:
            order = _in_bands(up_body)
            up_body, pixel_m = up_body[order], pixel_m[order]
        out = np.empty((2, *table_shape))
        _fill(
            np.ascontiguousarray(up_body, np.float64).reshape(*table_shape, 3),
            np.ascontiguousarray(pixel_m, np.float64).reshape(table_shape),
            SIDE if gridded else 1,
            _GRID_CLUSTER if gridded else _LIST_CLUSTER if compact else 1,
            (*self._laws, float(spacing_m)),
            self._seed,
            *self._listed,
            *self._tree,
            profile_table(),
            out,
        )
        if order is not None:
            out[:, 0, order] = out[:, 0].copy()
        return Relief(out[0].reshape(shape), out[1].reshape(shape))


def _in_bands(up_body: Array) -> np.ndarray:
    """Return an order of points in which each chunk is compact."""
    _, across, along = np.argsort(-np.abs(up_body[0]))
    offsets = up_body[:, across] - up_body[:, across].min()
    bands = np.floor(offsets * (math.sqrt(len(up_body) / CHUNK) / (offsets.max() or 1.0)))
    return np.argsort(4 * bands + np.where(bands % 2, -1, 1) * up_body[:, along])


def grid_up_body(grid: Grid) -> Array:
    """Do as `Grid.up_body` in one call, which leaves the interpreter free."""
    out = np.empty((grid.count, grid.count, 3))
    per_step = grid.spacing_m / (2 * grid.chart.radius_m)
    _fill_up_body(grid.x0, grid.y0, per_step, grid.chart.body_from_chart, out)
    return out


@kernel
def _fill_up_body(x0: int, y0: int, per_step: float, body_from_chart: Array, out: Array) -> None:
    m = body_from_chart
    xx, xy, xz, yx, yy, yz = m[0, 0], m[0, 1], m[0, 2], m[1, 0], m[1, 1], m[1, 2]
    zx, zy, zz = m[2, 0], m[2, 1], m[2, 2]
    for j in range(len(out)):
        for i in range(len(out)):
            x, y = (x0 + i) * per_step, (y0 + j) * per_step
            scale = 2.0 / (1.0 + x * x + y * y)
            x, y, z = x * scale, y * scale, scale - 1.0
            out[j, i, 0] = xx * x + xy * y + xz * z
            out[j, i, 1] = yx * x + yy * y + yz * z
            out[j, i, 2] = zx * x + zy * y + zz * z


@helper
def _in_square(down: int, along: int) -> np.uint64:
    """Return a point's place in a chunk, which holds one quarter of its square after another."""
    return np.uint64((down >> 2) * 32 + (along >> 2) * 16 + (down & 3) * 4 + (along & 3))


@kernel
def _fill(
    up_body: Array,
    pixel_m: Array,
    side: int,
    cluster: int,
    numbers: tuple[float, ...],
    seed: int,
    listed_rows: Array,
    listed_buckets: np.ndarray,
    listed_starts: np.ndarray,
    vertices_m: Floats,
    triangles: Triangles,
    boxes_m: Floats,
    table: Array,
    out: Array,
) -> None:
    """Work through clusters of `cluster` points a side, in squares of `side`: a chunk or 1.

    Arguments are plain, since numba is slow to recognise named tuples.
    """
    laws, listed = Laws(*numbers), CraterIndex(listed_rows, listed_buckets, listed_starts)
    tree, (rows, columns) = Tree(vertices_m, triangles, boxes_m), pixel_m.shape
    most = -(-min(rows, cluster) // side) * -(-min(columns, cluster) // side) * side * side
    group = max(side * side // 4, 1)
    work = np.empty((most // CHUNK + 1) * STRIDE)
    groups, chunks = np.empty((most // group, 4)), np.empty((most // CHUNK + 2, 4))
    scratch = Scratch(work, groups, chunks, np.empty((1024, COLUMNS)))
    for top in range(0, rows, cluster):
        for left in range(0, columns, cluster):
            bottom, right = min(top + cluster, rows), min(left + cluster, columns)
            count = np.int64(0)  # A literal would compile every callee twice.
            for row in range(top, bottom, side):
                for column in range(left, right, side):
                    for down in range(side):
                        for along in range(side):  # A square that overhangs repeats the edge.
                            j = np.uint64(min(row + down, bottom - 1))
                            i = np.uint64(min(column + along, right - 1))
                            n = slot(count) + _in_square(down, along)
                            work[n + PX] = up_body[j, i, 0] * laws.radius_m
                            work[n + PY] = up_body[j, i, 1] * laws.radius_m
                            work[n + PZ] = up_body[j, i, 2] * laws.radius_m
                            work[n + PIXEL] = pixel_m[j, i]
                    count += side * side
            add_octaves(scratch, count, group, laws, seed, listed, tree, table)
            count = np.int64(0)
            for row in range(top, bottom, side):
                for column in range(left, right, side):
                    for down in range(min(side, bottom - row)):
                        for along in range(min(side, right - column)):
                            n = slot(count) + _in_square(down, along)
                            j, i = np.uint64(row + down), np.uint64(column + along)
                            out[0, j, i], out[1, j, i] = work[n + HEIGHT], work[n + SHINE]
                    count += side * side
