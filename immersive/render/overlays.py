"""What is drawn over the finished picture: the teleport arc, the pointer, marks and panels."""

import numpy as np
from OpenGL import GL

from immersive.render.basis import Basis
from immersive.render.gl.resources import Resources, Rows, UniformBlock
from immersive.render.gl.slots import BlockSlot, TextureSlot
from immersive.scene.state import ARC_POINTS, State

OVERLAY_MACROS = {"ARC_POINTS": ARC_POINTS}
_POINTER, _MARK, _PANEL, _SCREEN, _ARC = 0, 2, 3, 6, 9


class Overlays:
    """Fills the block that shaders/overlays.glsl reads."""

    def __init__(self, owner: Resources, basis: Basis) -> None:
        self._owner, self._basis = owner, basis
        self._block = UniformBlock(
            owner, BlockSlot.OVERLAYS, shown=Rows(), screen=Rows(), points=Rows(_ARC + ARC_POINTS)
        )
        self._points_body_m = np.zeros((_ARC + ARC_POINTS, 3))
        self._has_panel = self.any = False
        self._screen = 0

    def use_panel(self, texture: int) -> None:
        """Name the GL_TEXTURE_2D, linear when sampled, that the wrist panel shows."""
        self._has_panel, slot = True, TextureSlot.PANEL
        self._owner.keep_bound(slot, lambda: GL.glBindTextureUnit(slot.value, texture))

    def use_screen(self, texture: int) -> None:
        """Name the array texture, of sRGB bytes, that State.screen shows."""
        if texture != self._screen:
            self._screen, slot = texture, TextureSlot.SCREEN
            self._owner.keep_bound(slot, lambda: GL.glBindTextureUnit(slot.value, texture))

    def send(self, state: State) -> None:
        aim, pointer, mark = state.aim, state.pointer, state.editing.mark
        panel = state.panel if self._has_panel else None
        screen = state.screen if self._screen else None
        shown = (
            0 if aim is None else 1 + aim.valid,
            pointer is not None,
            0.0 if mark is None else mark.radius_m,
            panel is not None,
        )
        had_any, self.any = self.any, any(shown) or screen is not None
        if not self.any and not had_any:
            return
        points_m, basis = self._points_body_m, self._basis
        if pointer is not None:
            points_m[_POINTER:_MARK] = pointer
        if mark is not None:
            points_m[_MARK] = mark.centre_body_m
        if panel is not None:
            points_m[_PANEL:_SCREEN] = panel
        if screen is not None:
            points_m[_SCREEN:_ARC] = screen.corners_m
        if aim is not None:
            points_m[_ARC:] = aim.path_body_m
        self._block["shown"] = shown
        self._block["screen"] = 0.0 if screen is None else (*screen.color, 1.0 + screen.progress)
        offsets_m = points_m - basis.origin_body_m
        self._block["points"][:, :3] = offsets_m @ basis.render_from_body.T
        self._block.send()
