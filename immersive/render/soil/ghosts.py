"""Ghost props: outlined and washed with colour over the finished picture, whatever hides them."""

from collections.abc import Callable, Sequence

import numpy as np

from immersive.geometry.mesh import Mesh, Model
from immersive.render.basis import Basis
from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Buffer, Resources
from immersive.render.soil.veil import Veil
from immersive.render.target import Target, TargetProgram
from immersive.scene.props import Prop, body_from_prop
from immersive.scene.skeleton import prop_from_nodes

_ERROR_M = 0.0004
_ROW = 1024  # Triangles in a row of the dispatch.


class Ghosts:
    def __init__(
        self,
        owner: Resources,
        model_of: Callable[[str], Model],
        basis: Basis,
        macros: Macros,
        veil: Veil,
    ) -> None:
        self._owner, self._model_of, self._basis, self._veil = owner, model_of, basis, veil
        self._count = TargetProgram(owner, "ghost_veil.comp.glsl", macros)
        self._lay = Program(owner, "ghost_lay.comp.glsl", macros=macros)
        self._nothing = Buffer(owner, np.zeros((3, 4), np.float32))
        self._corners: dict[Mesh, tuple[Buffer, int]] = {}

    def prepare(self, target: Target) -> None:
        self._count.compiled(target)

    def draw(self, target: Target, props: Sequence[Prop]) -> None:
        """With no props, the shaders still run, to no effect."""
        program, basis = self._count.compiled(target), self._basis
        self._veil.open(target)
        if not props:
            self._nothing.bind_storage(0)
            program.dispatch(1)
        for prop in props:
            model, pose = self._model_of(prop.model), body_from_prop(prop)[:3]
            pose[:, 3] -= basis.origin_body_m
            poses = basis.render_from_body @ pose @ prop_from_nodes(model, prop.joints)
            for node, rows in zip(model.nodes, poses.tolist(), strict=True):
                if node.meshes:
                    corners, triangles = self._corners_of(node.meshes)
                    corners.bind_storage(0)
                    for location, row in enumerate(rows):
                        program.set_floats(location, *row)
                    program.dispatch(min(triangles, _ROW), -(-triangles // _ROW), target.size[2])
        target.color.bind_image(0)
        self._veil.lay(target, self._lay)

    def _corners_of(self, levels: Sequence[Mesh]) -> tuple[Buffer, int]:
        if levels[0] not in self._corners:
            mesh = [levels[0], *(mesh for mesh in levels if mesh.error_m <= _ERROR_M)][-1]
            corners_m = np.ones((mesh.triangles.size, 4), np.float32)
            corners_m[:, :3] = mesh.positions_m[mesh.triangles.ravel()]
            self._corners[levels[0]] = Buffer(self._owner, corners_m), len(mesh.triangles)
        return self._corners[levels[0]]
