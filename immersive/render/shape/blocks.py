"""The blocks of a cube map's quadtree, as workers make them. No GL here.

A block is four patches of mesh, and one square of texels that are twice as fine.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.render.objects.layout import VERTEX
from immersive.render.streaming import MAX_TINT
from immersive.terrain.algebra import cross, dot
from immersive.terrain.compiled import helper, kernel
from immersive.terrain.small_body.cube import grid_triangles
from immersive.terrain.small_body.meshes import unit_rows
from immersive.terrain.small_body.surface import ShapeSurface
from immersive.terrain.small_body.tree import along, row
from immersive.terrain.turns import wait_for_turn

# A patch has children within this many of its radii. They melt into it over the last fifth of that,
# and at 3.4 or more it has stopped melting into its own parent by then.
REACH_RADII = 3.4
_SKIRT_CELLS = 1.5
# Relief is filtered for cells a little larger than the mean, since some are.
_SPACING = 1.2
_SLOPE = 0.1  # Of what a coarser pattern leaves out.


class Key(NamedTuple):
    face: int
    level: int
    column: int
    row: int

    def child(self, patch: int) -> "Key":
        return Key(
            self.face, self.level + 1, 2 * self.column + patch % 2, 2 * self.row + patch // 2
        )


class Block(NamedTuple):
    """`boxes_m` (4, 7) holds each patch's centre, its half sides and its radius."""

    key: Key
    grid_m: Array
    vertices: NDArray[Any]
    texels: NDArray[np.uint16]
    boxes_m: Array


def patch_vertices(cells: int) -> int:
    """A grid, and then a skirt under each of its sides."""
    return (cells + 1) * (cells + 5)


def root_texel_m(surface: ShapeSurface, texels: int) -> float:
    return math.sqrt(surface.model.report.area_m2 / 6) / texels


def least_level(surface: ShapeSurface) -> int:
    """Bare ground is for measuring, so it stays fine however far away it is."""
    return 2 if surface.detail is None else 0


def patch_patterns(cells: int) -> list[tuple[NDArray[np.int32], float]]:
    """Return a patch's triangles with fewer and fewer of its vertices, and their errors."""
    ids = np.arange(patch_vertices(cells), dtype=np.int32).reshape(-1, cells + 1)
    grid, skirts = ids[:-4], ids[-4:]
    rims = grid[0], grid[:, -1], grid[-1, ::-1], grid[::-1, 0]
    patterns = []
    for step in (1, 2, 4, 8):
        walls = np.stack((skirts[:, ::step], np.array(rims)[:, ::step]), axis=1)
        triangles = np.concatenate((grid_triangles(grid[::step, ::step]), grid_triangles(walls)))
        patterns.append((triangles, _SLOPE * (step - 1) * 2 / cells))
    return patterns


def make_block(
    surface: ShapeSurface, texels: int, key: Key, parent: Block | None, link: int
) -> Block:
    """`link` names the parent's patch for the shaders."""
    steps, size = np.arange(-1, texels + 2) / texels, 0.5**key.level
    feet_m, ups = surface.figure.on_face(
        key.face, (key.column + steps) * size, (key.row + steps) * size
    )
    spacing_m = _SPACING * root_texel_m(surface, texels) * size
    height_m, brightness = surface.relief(feet_m, spacing_m)
    wait_for_turn()
    points_m, cells = feet_m + height_m[..., None] * ups, texels // 4
    grid_m = np.ascontiguousarray(points_m[1:-1:2, 1:-1:2])
    coarse_m, reach_m = grid_m[::2, ::2], 1e30
    if parent is not None:
        j, i = key.row % 2, key.column % 2
        coarse_m = parent.grid_m[j * cells :, i * cells :][: cells + 1, : cells + 1]
        if key.level > least_level(surface):
            reach_m = REACH_RADII * parent.boxes_m[2 * j + i, 6]
    planes = np.zeros((1 + surface.draped, texels + 1, texels + 1, 4), np.uint16)
    _fill_texels(points_m, brightness, planes[0])
    tint = surface.tint(unit_rows(points_m[1:-1, 1:-1]), spacing_m) if surface.draped else None
    if tint is not None:
        planes[1, ..., :3] = 65535 * np.sqrt(np.clip(tint / MAX_TINT, 0, 1))
    vertices, boxes_m = np.zeros((4, patch_vertices(cells)), VERTEX), np.empty((4, 7))
    morphs = np.empty((*vertices.shape, 4), np.float32)
    _fill_patches(
        grid_m,
        np.ascontiguousarray(coarse_m),
        ups,
        reach_m,
        key.level,
        link,
        vertices,
        morphs,
        boxes_m,
    )
    vertices["uv"] = morphs.astype(np.float16).view(np.float32)
    return Block(key, grid_m, vertices, planes, boxes_m)


@kernel
def _fill_texels(points_m: Array, brightness: Array, out: NDArray[np.uint16]) -> None:
    """Write the normal and half the albedo factor. `points_m` has a border."""
    for j in range(len(out)):
        for i in range(len(out)):
            east = along(row(points_m[j + 1], i + 2), row(points_m[j + 1], i), -1.0)
            north = along(row(points_m[j + 2], i + 1), row(points_m[j], i + 1), -1.0)
            normal = cross(east, north)
            per_length = 1 / math.sqrt(dot(normal, normal) + 1e-60)
            for k in range(3):
                out[j, i, k] = round(32767.0 * (1.0 + normal[k] * per_length))
            out[j, i, 3] = round(32767.0 * min(max(1.0 + brightness[j + 1, i + 1], 0.0), 2.0))


@helper
def _place(n: int, cells: int) -> tuple[int, int]:
    """Return a vertex's column and row. A skirt's go anticlockwise round the rim."""
    line, along_line = divmod(n, cells + 1)
    if line <= cells:
        return along_line, line
    back = cells - along_line
    return ((along_line, 0), (cells, along_line), (back, cells), (0, back))[line - cells - 1]


@kernel
def _fill_patches(
    grid_m: Array,
    coarse_m: Array,
    ups: Array,
    reach_m: float,
    level: int,
    link: int,
    vertices: NDArray[Any],
    morphs: NDArray[np.float32],
    boxes_m: Array,
) -> None:
    """A morph is the way to the parent's surface, and the reach, in the patch's radii."""
    cells = len(coarse_m) - 1
    for patch in range(4):
        left, bottom, box_m = patch % 2 * cells, patch // 2 * cells, boxes_m[patch]
        for k in range(3):
            part_m = grid_m[bottom : bottom + cells + 1, left : left + cells + 1, k]
            box_m[k], box_m[k + 3] = (
                (part_m.max() + part_m.min()) / 2,
                (part_m.max() - part_m.min()) / 2,
            )
        radius_m = 0.0
        for n in range((cells + 1) ** 2):
            out_m = along(
                row(grid_m[bottom + n // (cells + 1)], left + n % (cells + 1)),
                row(boxes_m, patch),
                -1.0,
            )
            radius_m = max(radius_m, math.sqrt(dot(out_m, out_m)))
        skirt_m = _SKIRT_CELLS * 1.4 * radius_m / cells
        box_m[3], box_m[4], box_m[5], box_m[6] = (
            box_m[3] + skirt_m,
            box_m[4] + skirt_m,
            box_m[5] + skirt_m,
            radius_m,
        )
        for n in range(vertices.shape[1]):
            i, j = _place(n, cells)
            i, j, vertex = left + i, bottom + j, vertices[patch, n]
            sunk_m = skirt_m * (n >= (cells + 1) ** 2)
            for k in range(3):
                up, own_m = ups[2 * j + 1, 2 * i + 1, k], grid_m[j, i, k]
                parent_m = (
                    coarse_m[j // 2, i // 2, k] + coarse_m[(j + 1) // 2, (i + 1) // 2, k]
                ) / 2
                vertex["position_m"][k] = (own_m - sunk_m * up - box_m[k]) / box_m[k + 3]
                vertex["normal"][k] = round(32767 * up)
                morphs[patch, n, k] = (parent_m - own_m) / box_m[k + 3]
            morphs[patch, n, 3] = min(reach_m / box_m[3], 6e4)
            vertex["normal"][3] = link
            vertex["color"][0], vertex["color"][1], vertex["color"][2] = 2 * i, 2 * j, level
