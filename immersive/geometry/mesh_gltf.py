"""glTF 2.0 nodes, meshes and materials.

trimesh is not used here: it ignores sparse and normalised accessors and texture transforms, and
importing it takes longer than reading every shipped model.
"""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.mesh import Mesh, MeshMaterial, Node, Picture
from immersive.geometry.mesh_edit import joined
from immersive.geometry.mesh_gltf_data import Document, Json, embedded
from immersive.geometry.mesh_sources import (
    MAX_MATERIALS,
    MAX_NODES,
    MAX_TRIANGLES,
    BadModelError,
    Pictures,
    check_count,
    checked_mesh,
    linear_from_srgb,
)
from immersive.geometry.vectors import Array, vec3

# The value of asset.extras.occlusion in files whose vertex alpha is baked occlusion.
OCCLUSION_IN_ALPHA = "COLOR_0.a"

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_PLAIN = MeshMaterial()


def read_gltf(path: Path) -> list[Node]:
    """Return the default scene's nodes, parents first, in the file's own axes and scales."""
    return _Reader(path).nodes()


class _Reader:
    def __init__(self, path: Path) -> None:
        self._file = Document(path)
        self._pictures = Pictures(path)
        self._images: dict[int, Picture | None] = {}
        self._materials: dict[int, MeshMaterial] = {}
        self._meshes: dict[int, tuple[Mesh, ...]] = {}
        self._triangles = 0
        extras = self._file.json["asset"].get("extras")
        self._baked = isinstance(extras, dict) and extras.get("occlusion") == OCCLUSION_IN_ALPHA

    def nodes(self) -> list[Node]:
        root = self._file.json
        entries = root.get("nodes", [])
        check_count(len(entries), MAX_NODES, "nodes")
        check_count(len(root.get("materials", ())), MAX_MATERIALS, "materials")
        if root.get("scenes"):
            tops = self._file.entry("scenes", root.get("scene", 0)).get("nodes", [])
        else:
            children = {child for entry in entries for child in entry.get("children", ())}
            tops = sorted(set(range(len(entries))) - children) or range(len(entries))
        nodes: list[Node] = []
        seen = set()
        waiting = [(index, -1) for index in reversed(tops)]
        while waiting:
            index, parent = waiting.pop()
            entry = self._file.entry("nodes", index)
            if index in seen:
                raise BadModelError(
                    f"node {index} is its own ancestor or has two parents. Export it again."
                )
            seen.add(index)
            waiting += [(child, len(nodes)) for child in reversed(entry.get("children", ()))]
            meshes = self._mesh(entry["mesh"]) if "mesh" in entry else ()
            name = str(entry.get("name") or f"node_{index}")
            nodes.append(Node(name, parent, _parent_from_node(entry), meshes))
        return nodes

    def _mesh(self, index: int) -> tuple[Mesh, ...]:
        if index not in self._meshes:
            primitives = self._file.entry("meshes", index)["primitives"]
            parts = [part for part in map(self._primitive, primitives) if part is not None]
            self._meshes[index] = (joined(parts),) if parts else ()
        return self._meshes[index]

    def _primitive(self, primitive: Json) -> Mesh | None:
        attributes, mode = primitive["attributes"], primitive.get("mode", _TRIANGLES)
        if mode not in (_TRIANGLES, _STRIP, _FAN) or "POSITION" not in attributes:
            return None

        def attribute(name: str) -> NDArray[Any] | None:
            return self._file.array(attributes[name]) if name in attributes else None

        positions = self._file.array(attributes["POSITION"])
        if "indices" in primitive:
            indices = self._file.array(primitive["indices"]).ravel().astype(np.int64)
        else:
            indices = np.arange(len(positions))
        if len(indices) < 3:
            return None
        triangles = _triangles(indices, mode)
        self._triangles += len(triangles)
        check_count(self._triangles, MAX_TRIANGLES, "triangles")

        material, lookup = _PLAIN, {}
        if "material" in primitive:
            entry = self._file.entry("materials", primitive["material"])
            if primitive["material"] not in self._materials:
                self._materials[primitive["material"]] = self._material(entry)
            material = self._materials[primitive["material"]]
            lookup = next(filter(None, _texture_lookups(entry)), {})
        transform = lookup.get("extensions", {}).get("KHR_texture_transform", {})
        uvs = attribute(f"TEXCOORD_{transform.get('texCoord', lookup.get('texCoord', 0))}")
        colors = attribute("COLOR_0")
        if colors is not None and material is _PLAIN:
            material = replace(_PLAIN, color=(1.0, 1.0, 1.0))
        return checked_mesh(
            positions,
            triangles,
            material,
            normals=attribute("NORMAL"),
            uvs=None if uvs is None or not lookup else _transformed_uvs(uvs, transform),
            colors=None if colors is None else colors[:, :3],
            occlusion=colors[:, 3] if colors is not None and self._baked else None,
        )

    def _material(self, entry: Json) -> MeshMaterial:
        extensions = entry.get("extensions", {})
        pbr = _metal_rough(entry)
        color_map, metal_rough_map, normal_map = map(self._texture, _texture_lookups(entry))
        strength = extensions.get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
        emission = np.array(entry.get("emissiveFactor", (0, 0, 0)), float) * strength
        if emission.any() and (glow := self._texture(entry.get("emissiveTexture"))) is not None:
            emission *= linear_from_srgb(glow[::4, ::4, :3] / 255).mean(axis=(0, 1))
        factors = [
            *pbr.get("baseColorFactor", (1, 1, 1))[:3],
            pbr.get("metallicFactor", 1),
            pbr.get("roughnessFactor", 1),
        ]
        red, green, blue, metallic, roughness = np.nan_to_num(np.clip(factors, 0.0, 1.0)).tolist()
        return MeshMaterial(
            name=str(entry.get("name", "")),
            color=(red, green, blue),
            metallic=metallic,
            roughness=roughness,
            emission_cd_m2=vec3(np.nan_to_num(emission.clip(0.0, 1e9))),
            color_map=color_map,
            metal_rough_map=metal_rough_map,
            normal_map=normal_map,
            one_sided=not entry.get("doubleSided"),
        )

    def _texture(self, lookup: Json | None) -> Picture | None:
        if not lookup:
            return None
        texture = self._file.entry("textures", lookup["index"])
        index = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
        if index is None:
            return None
        if index not in self._images:
            image = self._file.entry("images", index)
            uri = image.get("uri")
            data = bytes(self._file.view(image["bufferView"])) if uri is None else embedded(uri)
            self._images[index] = (
                self._pictures.named(unquote(str(uri)))
                if data is None
                else self._pictures.decoded(data, str(image.get("name", index)))
            )
        return self._images[index]


def _metal_rough(material: Json) -> Json:
    """Return the metallic-roughness block, or the nearest to an older specular-glossiness one."""
    older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness")
    if older is None or "pbrMetallicRoughness" in material:
        return material.get("pbrMetallicRoughness", {})
    return {
        "baseColorFactor": older.get("diffuseFactor", (1, 1, 1)),
        "baseColorTexture": older.get("diffuseTexture"),
        "metallicFactor": 0.0,
        "roughnessFactor": max(1 - older.get("glossinessFactor", 1), 0.3),
    }


def _texture_lookups(material: Json) -> list[Json | None]:
    pbr = _metal_rough(material)
    return [
        pbr.get("baseColorTexture"),
        pbr.get("metallicRoughnessTexture"),
        material.get("normalTexture"),
    ]


def _transformed_uvs(uvs: NDArray[Any], transform: Json) -> Array:
    angle = transform.get("rotation", 0.0)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    scaled = uvs * np.array(transform.get("scale", (1, 1)), float)
    return scaled @ turn + np.array(transform.get("offset", (0, 0)), float)


def _triangles(indices: NDArray[Any], mode: int) -> NDArray[Any]:
    if mode == _TRIANGLES:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    triangles = np.stack([indices[:-2], indices[1:-1], indices[2:]], axis=1)
    if mode == _FAN:
        triangles[:, 0] = indices[0]
    else:
        triangles[1::2] = triangles[1::2, ::-1]
    return triangles


def _parent_from_node(entry: Json) -> Array:
    if "matrix" in entry:
        return np.array(entry["matrix"], float).reshape(4, 4).T
    quaternion = np.array(entry.get("rotation", (0, 0, 0, 1)), float)
    x, y, z, w = quaternion / (np.linalg.norm(quaternion) or 1.0)
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * (w * skew + skew @ skew)
    matrix[:3, :3] *= np.array(entry.get("scale", (1, 1, 1)), float)
    matrix[:3, 3] = entry.get("translation", (0, 0, 0))
    return matrix
