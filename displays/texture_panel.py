"""Dear ImGui, drawn into a texture and worked by a pointer. It needs no window.

Imports OpenGL: import it after the context has been made.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from OpenGL import GL
from slimgui import imgui
from slimgui.integrations.opengl import OpenGLRenderer

from displays.overlay import prepare_for_imgui

_MIP_LEVELS = 4
_NOWHERE = -float(np.finfo(np.float32).max)
_BACKGROUND = (0.07, 0.08, 0.1, 1.0)
_FILLING = imgui.WindowFlags.NO_TITLE_BAR | imgui.WindowFlags.NO_RESIZE | imgui.WindowFlags.NO_MOVE


class TexturePanel:
    """`texture` is an opaque, mipmapped sRGB GL_TEXTURE_2D with the bottom row first."""

    def __init__(self, size_px: tuple[int, int], scale: float) -> None:
        self._size_px = size_px
        self._names = np.zeros((2, 1), np.uint32)
        GL.glCreateTextures(GL.GL_TEXTURE_2D, 1, self._names[0])
        GL.glCreateFramebuffers(1, self._names[1])
        self.texture, self._framebuffer = self._names.ravel().tolist()
        GL.glTextureStorage2D(self.texture, _MIP_LEVELS, GL.GL_SRGB8_ALPHA8, *size_px)
        GL.glTextureParameteri(self.texture, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR_MIPMAP_LINEAR)
        for axis in GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T:
            GL.glTextureParameteri(self.texture, axis, GL.GL_CLAMP_TO_EDGE)
        GL.glNamedFramebufferTexture(self._framebuffer, GL.GL_COLOR_ATTACHMENT0, self.texture, 0)

        with _context_kept():
            self._context, self._renderer = windowless_imgui(size_px)
            style = imgui.get_style()
            # A hand in the air is less steady than a mouse.
            style.frame_padding, style.grab_min_size = (5.0, 5.0), 14.0
            style.scale_all_sizes(scale)
            style.font_scale_main = scale
        # The first frames bake the font and compile the shader, which a wearer would notice.
        self.draw(lambda: imgui.text("".join(map(chr, range(32, 127)))), None, False, 1.0)

    def draw(
        self,
        build: Callable[[], None],
        pointer: tuple[float, float] | None,
        pressed: bool,
        dt_s: float,
    ) -> None:
        """`build` fills one window. `pointer` is in shares of its size, from the top left."""
        width_px, height_px = self._size_px
        with _context_kept():
            imgui.set_current_context(self._context)
            io = imgui.get_io()
            io.delta_time = max(dt_s, 1e-4)
            if pointer is not None:
                io.add_mouse_pos_event(pointer[0] * width_px, pointer[1] * height_px)
            elif not pressed:  # A slider that is dragged off the edge stays where it was.
                io.add_mouse_pos_event(_NOWHERE, _NOWHERE)
            io.add_mouse_button_event(0, pressed)
            imgui.new_frame()
            imgui.set_next_window_pos((0, 0))
            imgui.set_next_window_size(self._size_px)
            imgui.push_style_color(imgui.Col.WINDOW_BG, _BACKGROUND)
            imgui.begin("Panel", flags=_FILLING)
            imgui.pop_style_color()
            build()
            imgui.end()
            imgui.render()
            prepare_for_imgui(self._framebuffer)
            self._renderer.render(imgui.get_draw_data())
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)
        GL.glGenerateTextureMipmap(self.texture)

    def close(self) -> None:
        with _context_kept():
            imgui.set_current_context(self._context)
            self._renderer.shutdown()
        imgui.destroy_context(self._context)
        GL.glDeleteTextures(1, self._names[0])
        GL.glDeleteFramebuffers(1, self._names[1])


def windowless_imgui(size_px: tuple[int, int]) -> tuple[Any, OpenGLRenderer]:
    """Return a new context, which is current, and its renderer."""
    context = imgui.create_context()
    imgui.set_current_context(context)
    renderer, io = OpenGLRenderer(), imgui.get_io()
    io.ini_filename, io.display_size = None, size_px
    io.backend_flags |= imgui.BackendFlags.RENDERER_HAS_VTX_OFFSET
    io.backend_flags |= imgui.BackendFlags.RENDERER_HAS_TEXTURES
    return context, renderer


@contextmanager
def _context_kept() -> Iterator[None]:
    """A window's overlay takes events between its frames, so its context must be current then."""
    before = imgui.get_current_context()
    try:
        yield
    finally:
        if before is not None:
            imgui.set_current_context(before)
