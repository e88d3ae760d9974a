"""Translucent things, which are summed in a target's veil and then laid over its picture."""

import numpy as np

from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Buffer, Resources
from immersive.render.target import Target

_NO_BOXES = np.full(8, -(1 << 20), np.int32)


class Veil:
    def __init__(self, owner: Resources, macros: Macros, software: bool) -> None:
        self._boxes = Buffer(owner, _NO_BOXES)
        self._wipe = Program(owner, "veil_wipe.comp.glsl", macros=macros)
        self._groups = 4 if software else 48  # Each way. They stride over the box.

    def open(self, target: Target) -> None:
        self._boxes.write(_NO_BOXES)
        self._boxes.bind_storage(1)
        target.veil.bind_image(1)

    def lay(self, target: Target, program: Program) -> None:
        """Run a pass over all that was touched, and leave the veil empty."""
        for each in program, self._wipe:
            each.dispatch(self._groups, self._groups, target.size[2])
