"""A small body's patches and chunks, as instances of one group."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from OpenGL import GL

from immersive.geometry.mesh import Mesh
from immersive.geometry.vectors import Array
from immersive.render.basis import Basis
from immersive.render.focus import Focus
from immersive.render.gl.resources import Resources, Texture
from immersive.render.gl.slots import TextureSlot
from immersive.render.ground import Ground
from immersive.render.objects.instances import Group
from immersive.render.objects.layout import INSTANCE, SHAPE_GROUP, Flag
from immersive.render.objects.objects import Objects
from immersive.render.objects.pages import SUN_REACH_M
from immersive.render.quality import Quality
from immersive.render.shape.blocks import patch_patterns, patch_vertices, root_texel_m
from immersive.render.shape.chunks import chunks_of
from immersive.render.shape.quadtree import Quadtree
from immersive.scene.state import State
from immersive.terrain.small_body.meshes import unit_rows
from immersive.terrain.small_body.surface import ShapeSurface

_ATLAS_COLUMNS = 32
# Software drivers bind 128 MiB of vertices at most.
_SLOTS, _SOFTWARE_SLOTS = 1024, 576
_BLOCKS_PER_FRAME = 6
_LATTICE_M = 2.0**-8
_MESH_TINT = 4.0
_FLAGS = int(Flag.SEEN | Flag.CASTS)


class ShapeBasis(Basis):
    """Its axes are the body's."""

    def __init__(self, owner: Resources, surface: ShapeSurface, quality: Quality) -> None:
        super().__init__(owner, quality, surface.draped)
        self._reach_m, self._radius_m = surface.figure.reach_m, surface.body.radius_m
        self.scale = 2.0 ** math.ceil(math.log2(max(2 * self._reach_m / SUN_REACH_M, 1.0)))
        self.macros |= {"SMALL_BODY": 1, "ATLAS_COLUMNS": _ATLAS_COLUMNS, "MESH_TINT": _MESH_TINT}
        self.macros["PATCH_VERTICES"] = patch_vertices(quality.tile_texels // 4)
        self._texel_m, self.least_m = root_texel_m(surface, quality.tile_texels), 0.0

    def move_to(self, focus: Focus) -> None:
        # As a float32, so that the vertices of a mesh near it lose nothing by the subtraction.
        steps = np.rint(focus.up_body * (self._radius_m + focus.ground_m) / _LATTICE_M)
        self.origin_body_m = steps.astype(np.float32).astype(np.float64) * _LATTICE_M
        # From afar all is drawn finely, as nothing tells how many pixels it will fill.
        self.least_m = min(focus.distance_m / 2, self._radius_m / 4)
        block, cascades_m = self._block, min(focus.distance_m, 2 * self._reach_m)
        block["origin"][0, :3] = self.origin_body_m / _LATTICE_M
        block["chart"] = self._texel_m, 0.0, self._radius_m, _LATTICE_M
        block["up"] = *focus.up_body, self._radius_m
        block["focus"] = 0.0, 0.0, self.least_m, cascades_m
        block["centre"] = *-self.origin_body_m, 0.0

    def send(self, first_patch_vertex: int) -> None:
        self._block["origin"][0, 3] = first_patch_vertex
        self._block.send()


class ShapeGround(Ground):
    """A cube map streams in as patches. Any other figure, and the source, is loaded whole."""

    def __init__(
        self,
        owner: Resources,
        surface: ShapeSurface,
        basis: ShapeBasis,
        objects: Objects,
        quality: Quality,
        software: bool,
    ) -> None:
        self._surface, self._basis, self._objects = surface, basis, objects
        self._chunks: dict[bool, NDArray[Any]] = {}
        self._shown: NDArray[np.int64] | bool | None = None
        self._anchor_m, self._uploads = np.zeros(3), -1
        self._filled: list[int] = []
        self._unshown: list[int] = []
        self.tiles_uploaded, self.late = 0, False
        self._tree: Quadtree | None = None
        texels, slots = quality.tile_texels, _SOFTWARE_SLOTS if software else _SLOTS
        self._side, self._each = texels + 1, patch_vertices(texels // 4)
        size = _ATLAS_COLUMNS * self._side, slots // _ATLAS_COLUMNS * self._side, 1 + surface.draped
        self._atlas = Texture(
            owner,
            GL.GL_RGBA16,
            size if surface.figure.cells else (1, 1, 1),
            slot=TextureSlot.NORMALS,
            linear=True,
        )
        if surface.figure.cells:
            self._tree = Quadtree(surface, texels, slots)
            owner.callback(self._tree.close)
            patterns = patch_patterns(texels // 4)[: 1 if surface.detail is None else None]
            self._lod = objects.meshes.lod_of_pattern(patterns)
            objects.meshes.keep_spare_vertices(4 * slots * self._each)

    @property
    def busy(self) -> bool:
        return self._tree is not None and not isinstance(self._shown, bool) and self._tree.busy

    def wait(self) -> None:
        if self._tree is not None:
            self._tree.wait()

    def stream(self, state: State, focus: Focus, hurry: bool) -> None:
        basis, tree = self._basis, self._tree
        basis.move_to(focus)
        if tree is None or state.shows_source:
            self._show_mesh(state.shows_source or self._surface.detail is None)
            return
        if first := not self.tiles_uploaded:
            tree.wait()
        if hurry or first:
            self._take(tree.take_in(len(tree.blocks)))
        tree.choose(basis.origin_body_m, basis.least_m, hurry)
        if hurry:
            tree.start_missing(hurry)
        self.late = tree.late
        self._show_patches(tree)

    def take_in(self) -> None:
        if (tree := self._tree) is not None and isinstance(self._shown, np.ndarray):
            tree.start_missing(hurry=False)
            self._take(tree.take_in(_BLOCKS_PER_FRAME))
            if self._uploads == self._objects.meshes.uploads:
                self.place()

    def place(self) -> None:
        meshes, tree = self._objects.meshes, self._tree
        self._basis.send(meshes.first_spare_vertex)
        if tree is None:
            return
        # New meshes make a new buffer, which has none of the patches.
        lost, self._uploads = self._uploads != meshes.uploads, meshes.uploads
        for slot in range(len(tree.blocks)) if lost else self._filled:
            if (block := tree.blocks[slot]) is not None:
                meshes.write_spare(4 * slot * self._each, block.vertices)
                row, column = divmod(slot, _ATLAS_COLUMNS)
                self._atlas.write_part(block.texels, column * self._side, row * self._side)
        self._filled = []

    def _take(self, slots: list[int]) -> None:
        self._filled += slots
        self._unshown += slots
        self.tiles_uploaded += len(slots)

    def _show_patches(self, tree: Quadtree) -> None:
        refilled, self._unshown = self._unshown, []
        step_m = 2.0 ** math.ceil(math.log2(max(4 * self._basis.least_m, 16.0)))
        anchor_m, old = np.rint(self._basis.origin_body_m / step_m) * step_m, self._shown
        patches, kept = tree.drawn, np.zeros(len(tree.boxes_m), bool)
        if isinstance(old, np.ndarray):
            if np.array_equal(old, patches) and (anchor_m == self._anchor_m).all() and not refilled:
                return
            kept[old] = True
            kept.reshape(-1, 4)[refilled] = False
        self._shown, self._anchor_m = patches, anchor_m
        # Only the new ones, which go last, have their shadows drawn again.
        stays = kept[patches]
        patches = np.concatenate((patches[stays], patches[~stays]))
        boxes_m, rows = tree.boxes_m[patches], _rows(len(patches), _FLAGS | Flag.SOIL)
        rows["anchor_from_mesh"][:, :, 3] = boxes_m[:, :3] - anchor_m
        rows["anchor_from_mesh"][:, (0, 1, 2), (0, 1, 2)] = boxes_m[:, 3:6]
        rows["lod"], rows["material"] = self._lod, patches
        self._objects.instances.replace(SHAPE_GROUP, Group(rows, anchor_m, int(stays.sum())))

    def _show_mesh(self, source: bool) -> None:
        if self._shown is not source:
            if source not in self._chunks:
                self._chunks[source] = self._chunk_rows(source)
            self._shown = source
            self._objects.instances.replace(SHAPE_GROUP, Group(self._chunks[source], np.zeros(3)))

    def _chunk_rows(self, source: bool) -> NDArray[Any]:
        """A row's `material` says whether facets show, and its `ground_m` is their size."""
        surface = self._surface
        figure = surface.model.source if source else surface.figure
        vertices_m, triangles, _ = figure.tree
        facet_m = math.sqrt(2 * surface.model.report.area_m2 / len(triangles))
        tint = surface.tint(unit_rows(vertices_m.astype(float)), facet_m, patched=not source)
        colors: Array = np.ones(vertices_m.shape) if tint is None else tint.astype(float)
        if not source:
            colors *= 1 + surface.vertex_brightness[:, None]
        mesh = Mesh(
            vertices_m,
            figure.normals,
            triangles.view(np.uint32),
            colors=(colors / _MESH_TINT).astype("f4"),
        )
        lods = self._objects.meshes.lods_of_chunks(mesh, chunks_of(figure, facet_m))
        rows = _rows(len(lods), _FLAGS)
        rows["anchor_from_mesh"] = np.eye(3, 4)
        rows["lod"], rows["material"], rows["ground_m"] = lods, source, facet_m
        return rows


def _rows(count: int, flags: int) -> NDArray[Any]:
    rows = np.zeros(count, INSTANCE)
    rows["flags"], rows["group"] = flags, SHAPE_GROUP
    return rows
