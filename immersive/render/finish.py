"""From radiance to the bytes of a display: the tone curve, the overlays and the vignette."""

from immersive.render.basis import Basis
from immersive.render.gl.program import Macros
from immersive.render.gl.resources import Resources, Rows, UniformBlock
from immersive.render.gl.slots import BlockSlot
from immersive.render.overlays import OVERLAY_MACROS, Overlays
from immersive.render.target import Target, TargetProgram
from immersive.scene.state import State


class Finish:
    def __init__(self, owner: Resources, basis: Basis, macros: Macros, software: bool) -> None:
        self._software = software
        self.overlays = Overlays(owner, basis)
        self._program = TargetProgram(owner, "finish.comp.glsl", {**macros, **OVERLAY_MACROS})
        self._block = UniformBlock(owner, BlockSlot.FINISH, settings=Rows())

    def draw(self, state: State, target: Target) -> None:
        """A software renderer pays for code that it skips, so there overlays are left out."""
        self.overlays.send(state)
        self._block["settings"] = state.vignette, state.fade, 0.0, 0.0
        self._block.send()
        target.color.bind_image(0)
        self._program.run(target, OVERLAYS=not self._software or self.overlays.any)
