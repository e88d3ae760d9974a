"""Another body, as a model to be seen from afar."""

import numpy as np

from immersive.geometry.mesh import Mesh, MeshMaterial, Model, Node
from immersive.geometry.mesh_detail import levels_of_detail
from immersive.scene.known_bodies import body_name, traits_of, with_traits
from immersive.scene.materials import material_named
from immersive.sky.dsk import read_dsk
from immersive.terrain.ground_spec import GroundSpec
from immersive.terrain.small_body import meshes
from immersive.terrain.small_body.model import ShapeModel
from immersive.terrain.small_body.spec import ShapeSpec
from immersive.terrain.small_body.surface import ShapeSurface

REGOLITH = "<regolith>"
_CELLS_ACROSS = 200
_SURGE = 1.6  # What the reflectance of stone adds to an albedo at opposition.


def body_model(spec: ShapeSpec, seed: int, detail: bool) -> Model:
    """Its material is named REGOLITH, which has it shaded as stone is."""
    name, shape = body_name(spec), ShapeModel(spec, seed, read_dsk)
    traits = traits_of(name, spec.generated)
    ground = with_traits(GroundSpec(), traits.ground) if detail else None
    surface = ShapeSurface(shape, name, ground, seed)
    surface.close()
    tree, cell_m = surface.figure.tree, shape.report.diameter_m / _CELLS_ACROSS
    relief = surface.relief(tree.vertices_m.astype(float), cell_m, compact=True)
    vertices_m = tree.vertices_m + relief.height_m[:, None] * surface.figure.normals
    vertices_m, triangles = meshes.merged(vertices_m, tree.triangles, cell_m)
    red, green, blue = (part / _SURGE for part in material_named(traits.surface).normal_albedo())
    mesh = Mesh(
        vertices_m.astype(np.float32),
        meshes.vertex_normals(vertices_m, triangles).astype(np.float32),
        triangles.astype(np.uint32),
        materials=(MeshMaterial(REGOLITH, (red, green, blue), roughness=1.0),),
    )
    return Model((Node(name, -1, np.eye(4), levels_of_detail(mesh)),))
