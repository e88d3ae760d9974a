"""Triangle meshes, their materials, and models made of them. Axes: x right, y forward, z up."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array, Vec3

Floats = NDArray[np.float32]
Picture = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class MeshMaterial:
    """glTF's metallic-roughness model. Colours are linear.

    Maps are (height, width, 4) with the row at v = 0 first, and repeat. `color_map` is sRGB;
    `metal_rough_map` holds roughness in green and metalness in blue; `normal_map` is in tangent
    space, with green toward smaller v. A `one_sided` material is not seen from behind.
    """

    name: str = ""
    color: Vec3 = (0.5, 0.5, 0.5)
    metallic: float = 0.0
    roughness: float = 0.8
    emission_cd_m2: Vec3 = (0.0, 0.0, 0.0)
    color_map: Picture | None = None
    metal_rough_map: Picture | None = None
    normal_map: Picture | None = None
    one_sided: bool = False


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles run anticlockwise as seen from outside.

    `colors` are linear, and multiply the material's. `occlusion` is the share of the surroundings
    that a vertex sees past its own model. `material_of` indexes `materials`, for each triangle.
    `error_m` is how far a simplified mesh strays from the full one.
    """

    positions_m: Floats
    normals: Floats
    triangles: NDArray[np.uint32]
    uvs: Floats | None = None
    colors: Floats | None = None
    occlusion: Floats | None = None
    material_of: NDArray[np.uint16] | None = None
    materials: tuple[MeshMaterial, ...] = (MeshMaterial(),)
    error_m: float = 0.0


@dataclass(frozen=True, eq=False)
class Node:
    """`parent` is an earlier node's index, or -1. `meshes` are levels of detail, finest first."""

    name: str
    parent: int
    parent_from_node: Array
    meshes: tuple[Mesh, ...] = ()


@dataclass(frozen=True, eq=False)
class Model:
    """Its origin is on the ground beneath it."""

    nodes: tuple[Node, ...]
