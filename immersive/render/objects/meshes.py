"""Every mesh, material and map, in a few buffers and one texture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from OpenGL import GL
from PIL import Image

from immersive.geometry.mesh import Mesh, MeshMaterial, Picture
from immersive.geometry.vectors import Array
from immersive.render.gl.resources import Buffer, Resources, Texture
from immersive.render.gl.slots import StorageSlot, TextureSlot
from immersive.render.objects.layout import LOD, MATERIAL, ONE_SIDED, VERTEX
from immersive.render.raster import BUNDLE
from immersive.scene.body_model import REGOLITH
from immersive.scene.exposure import LUMENS_PER_WATT

# All maps are brought to one size: that of the largest, as far as these limits allow.
_MAX_MAP_TEXELS = 2048
_MAP_BYTES = 256 << 20

_Level = tuple[NDArray[Any], float]


class Meshes:
    """Add what is needed, then `upload`. Things are told apart by identity."""

    def __init__(self, owner: Resources, anisotropy: int) -> None:
        self._owner, self._anisotropy = owner.child(), anisotropy
        self._vertices: list[NDArray[Any]] = [np.zeros(1, VERTEX)]
        self._triangles: list[NDArray[np.uint32]] = [np.zeros((BUNDLE, 4), np.uint32)]
        self._lods = [np.zeros(1, LOD)]
        self._materials = [np.zeros(1, MATERIAL)]
        self._maps: dict[int, tuple[int, Picture]] = {}
        self._first_lods: dict[Mesh, int] = {}
        self._material_indices: dict[MeshMaterial, int] = {}
        self._changed = True
        self._spare_vertices = 0
        self.first_spare_vertex = 0
        self.uploads = 0  # Each loses what shaders wrote in the spare vertices.

    def lod_of(self, levels: Sequence[Mesh]) -> int:
        """Return the index of the finest of a mesh's levels of detail."""
        if levels[0] not in self._first_lods:
            self._first_lods[levels[0]] = len(self._lods)
            low_m = np.min([mesh.positions_m.min(axis=0) for mesh in levels], axis=0)
            high_m = np.max([mesh.positions_m.max(axis=0) for mesh in levels], axis=0)
            for level, mesh in enumerate(levels):
                lod = self._add(mesh)
                lod["centre_m"], lod["half_m"] = (high_m + low_m) / 2, (high_m - low_m) / 2
                lod["coarser"] = len(levels) - 1 - level
        return self._first_lods[levels[0]]

    def lod_of_pattern(self, levels: Sequence[_Level]) -> int:
        """Take triangles and their error at each level, for vertices that a shader will write.

        Those must lie within 1 of their origin.
        """
        for level, (triangles, error) in enumerate(levels):
            lod = self._add_triangles(triangles, 0, error)
            lod["half_m"], lod["coarser"] = 1.0, len(levels) - 1 - level
        return len(self._lods) - len(levels)

    def lods_of_chunks(
        self, mesh: Mesh, chunks: Sequence[tuple[Array, Sequence[_Level]]]
    ) -> list[int]:
        """Take parts of one mesh, each with its box and its levels. Return their finest."""
        first_vertex, finest = self._add_vertices(mesh), []
        for (low_m, high_m), levels in chunks:
            finest.append(
                self.lod_of_pattern([(ids + first_vertex, error) for ids, error in levels])
            )
            for lod in self._lods[finest[-1] :]:
                lod["centre_m"], lod["half_m"] = (high_m + low_m) / 2, (high_m - low_m) / 2
        return finest

    def write_spare(self, first: int, vertices: NDArray[Any]) -> None:
        self._buffer.write(vertices, (self.first_spare_vertex + first) * VERTEX.itemsize)

    def keep_spare_vertices(self, count: int) -> None:
        self._spare_vertices, self._changed = count, True

    def material_of(self, material: MeshMaterial) -> int:
        if material not in self._material_indices:
            self._material_indices[material] = len(self._materials)
            row = np.zeros(1, MATERIAL)
            row["color"], row["metallic"] = material.color, material.metallic
            row["roughness"] = material.roughness
            row["emission_w_m2_sr"] = np.divide(material.emission_cd_m2, LUMENS_PER_WATT)
            maps = material.color_map, material.metal_rough_map, material.normal_map, None
            row["maps"] = [self._layer_of(picture) for picture in maps]
            row["maps"][0, 3] = material.name == REGOLITH
            self._materials.append(row)
            self._changed = True
        return self._material_indices[material]

    def upload(self) -> None:
        if not self._changed:
            return
        self._changed = False
        self._owner.close()
        vertices = np.concatenate(self._vertices)
        self.first_spare_vertex, self.uploads = len(vertices), self.uploads + 1
        size = (len(vertices) + self._spare_vertices) * VERTEX.itemsize
        self._buffer = Buffer(self._owner, size, StorageSlot.VERTICES)
        self._buffer.write(vertices)
        for slot, parts in (
            (StorageSlot.TRIANGLES, self._triangles),
            (StorageSlot.LODS, self._lods),
            (StorageSlot.MATERIALS, self._materials),
        ):
            Buffer(self._owner, np.concatenate(parts), slot)
        pictures = [picture for _, picture in self._maps.values()] or [np.zeros((1, 1, 4), "u1")]
        side = min(1 << (max(max(p.shape[:2]) for p in pictures) - 1).bit_length(), _MAX_MAP_TEXELS)
        while 4 * side * side * len(pictures) > _MAP_BYTES:
            side //= 2
        maps = Texture(
            self._owner,
            GL.GL_RGBA8,
            (side, side, len(pictures)),
            slot=TextureSlot.MAPS,
            linear=True,
            repeat=(True, True),
            mip_levels=side.bit_length(),
            anisotropy=self._anisotropy,
        )
        layers = [Image.fromarray(p).convert("RGB").resize((side, side)) for p in pictures]
        texels = np.array([np.asarray(layer.convert("RGBA")) for layer in layers])
        maps.write(texels, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
        GL.glGenerateTextureMipmap(maps.name)

    def _layer_of(self, picture: Picture | None) -> int:
        if picture is None:
            return -1
        return self._maps.setdefault(id(picture), (len(self._maps), picture))[0]

    def _add_vertices(self, mesh: Mesh) -> int:
        """Return the index of the first."""
        vertices = np.zeros(len(mesh.positions_m), VERTEX)
        vertices["position_m"] = mesh.positions_m
        vertices["normal"][:, :3] = mesh.normals * 32767
        vertices["color"] = 255
        if mesh.colors is not None:
            vertices["color"][:, :3] = np.sqrt(mesh.colors.clip(0, 1)) * 255 + 0.5
        if mesh.occlusion is not None:
            vertices["color"][:, 3] = mesh.occlusion.clip(0, 1) * 255 + 0.5
        if mesh.uvs is not None:
            vertices["uv"] = mesh.uvs
        self._vertices.append(vertices)
        return sum(map(len, self._vertices)) - len(vertices)

    def _add(self, mesh: Mesh) -> NDArray[Any]:
        corners = mesh.triangles + self._add_vertices(mesh)
        materials = np.array(
            [self.material_of(each) | ONE_SIDED * each.one_sided for each in mesh.materials]
        )
        chosen = materials[0 if mesh.material_of is None else mesh.material_of]
        return self._add_triangles(corners, chosen, mesh.error_m)

    def _add_triangles(self, corners: NDArray[Any], materials: Any, error_m: float) -> NDArray[Any]:
        count = len(corners)
        triangles = np.zeros((-(-count // BUNDLE) * BUNDLE, 4), np.uint32)
        triangles[:count, :3], triangles[:count, 3] = corners, materials

        lod = np.zeros(1, LOD)
        lod["error_m"], lod["bundles"] = error_m, len(triangles) // BUNDLE
        lod["first_bundle"] = sum(map(len, self._triangles)) // BUNDLE
        self._triangles.append(triangles)
        self._lods.append(lod)
        self._changed = True
        return lod
