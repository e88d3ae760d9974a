"""Trails over the finished picture, behind whatever is nearer."""

import numpy as np

from immersive.geometry.vectors import Array
from immersive.render.basis import Basis
from immersive.render.gl.program import Macros
from immersive.render.gl.resources import Buffer, Resources
from immersive.render.target import Target, TargetProgram
from immersive.scene.state import State
from immersive.scene.world import World

_MOST_POINTS = 4096


class Trails:
    def __init__(self, owner: Resources, world: World, basis: Basis, macros: Macros) -> None:
        self._owner, self._world, self._basis = owner, world, basis
        self._program = TargetProgram(owner, "trails.comp.glsl", macros)
        self._buffers: list[Buffer] = []
        self._sent: dict[int, Array] = {}

    def draw(self, state: State, target: Target) -> None:
        et_s, basis = state.clock.et_s, self._basis
        target.color.bind_image(0)
        for index, trail in enumerate(self._world.orbits.trails(et_s)):
            if index == len(self._buffers):
                self._buffers.append(Buffer(self._owner, 16 * _MOST_POINTS))
            if self._sent.get(index) is not trail.points_m:
                self._sent[index] = trail.points_m
                self._buffers[index].write(trail.points_m.astype(np.float32))
            self._buffers[index].bind_storage(0)
            target.veil.bind_image(1)
            turn = self._world.lighting(state).body_from_j2000 if trail.inertial else None
            turn = basis.render_from_body if turn is None else basis.render_from_body @ turn
            program, shift_m = (
                self._program.compiled(target),
                basis.render_from_body @ basis.origin_body_m,
            )
            for axis in range(3):
                x, y, z = turn[axis].tolist()
                program.set_floats(axis, x, y, z, -shift_m[axis])
            x, y, z = (turn @ trail.now_m - shift_m).tolist()
            program.set_floats(3, x, y, z, et_s - trail.from_et_s)
            program.set_floats(4, *trail.color)
            for laying in False, True:
                program.set_ints(5, len(trail.points_m), laying)
                program.dispatch(len(trail.points_m), 1, target.size[2])
