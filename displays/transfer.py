"""Getting a Picture into someone else's textures, or onto the screen.

Imports OpenGL: import it after the context has been made.
"""

import ctypes as ct
import os
import re
from collections.abc import Callable, Sequence
from importlib import resources

from OpenGL import GL

from displays.errors import DisplayError
from displays.frame import Picture

# Best first. The first colour format takes a raw copy; the others go through a shader.
COLOR_FORMATS = (
    GL.GL_SRGB8_ALPHA8,
    GL.GL_RGBA16F,
    GL.GL_RGBA16,
    GL.GL_RGBA32F,
    GL.GL_R11F_G11F_B10F,
    GL.GL_RGB10_A2,
    GL.GL_RGBA8,
)
DEPTH_FORMATS = (
    GL.GL_DEPTH_COMPONENT32F,
    GL.GL_DEPTH32F_STENCIL8,
    GL.GL_DEPTH_COMPONENT24,
    GL.GL_DEPTH24_STENCIL8,
    GL.GL_DEPTH_COMPONENT16,
)

# A picture may have been written by image stores, which no later command waits for by itself.
_READ_BARRIERS = (
    GL.GL_TEXTURE_UPDATE_BARRIER_BIT
    | GL.GL_TEXTURE_FETCH_BARRIER_BIT
    | GL.GL_SHADER_IMAGE_ACCESS_BARRIER_BIT
    | GL.GL_FRAMEBUFFER_BARRIER_BIT
)
_STAGES = {"vert": GL.GL_VERTEX_SHADER, "frag": GL.GL_FRAGMENT_SHADER, "comp": GL.GL_COMPUTE_SHADER}
_SWITCHES = (
    GL.GL_BLEND,
    GL.GL_SCISSOR_TEST,
    GL.GL_FRAMEBUFFER_SRGB,
    GL.GL_CULL_FACE,
    GL.GL_DEPTH_TEST,
    GL.GL_STENCIL_TEST,
    *(GL.GL_CLIP_DISTANCE0 + plane for plane in range(8)),
)


def depth_size_px(size_px: tuple[int, int]) -> tuple[int, int] | None:
    """Return the size of any depth that goes with a headset's colour. Reprojection needs little."""
    choice = os.environ.get("IMMERSIVE_XR_DEPTH") or "quarter"
    quarter_px = -(-size_px[0] // 4), -(-size_px[1] // 4)
    sizes_px = {"quarter": quarter_px, "full": size_px, "off": None}
    if choice not in sizes_px:
        raise DisplayError(f"IMMERSIVE_XR_DEPTH is '{choice}'. Set it to quarter, full or off.")
    return sizes_px[choice]


def reset_draw_state() -> None:
    """Undo whatever a renderer may have left on that would spoil a plain 2D draw."""
    for switch in _SWITCHES:
        GL.glDisable(switch)
    GL.glColorMask(True, True, True, True)


def clear_gl_errors() -> None:
    # Bounded, because a lost context reports errors for ever.
    for _ in range(16):
        if GL.glGetError() == GL.GL_NO_ERROR:
            return


def _works(call: Callable[[], None]) -> bool:
    clear_gl_errors()
    try:
        call()
    except GL.GLError:  # As PyOpenGL reports it when it checks for errors.
        return False
    return bool(GL.glGetError() == GL.GL_NO_ERROR)


def create_name(function: Callable[..., None], *arguments: int) -> int:
    name = ct.c_uint()
    function(*arguments, 1, ct.byref(name))
    return name.value


class Transfer:
    """Copies a picture's colour or depth, whichever `target_format` is, into textures.

    A target of one layer is a GL_TEXTURE_2D; one of more is a GL_TEXTURE_2D_ARRAY. A compute
    shader may write to those that are `storable`: on data-centre cards a copy is far slower.
    """

    def __init__(
        self,
        target_format: int,
        target_layers: int,
        size_px: tuple[int, int],
        storable: bool = False,
    ) -> None:
        self._size_px = size_px
        self._layers = target_layers
        self._kind = GL.GL_TEXTURE_2D_ARRAY if target_layers > 1 else GL.GL_TEXTURE_2D
        self._is_depth = target_format in DEPTH_FORMATS
        self._is_raw = target_format == COLOR_FORMATS[0]
        self._decode_srgb = not self._is_depth and not self._is_raw
        self._raw_is_proven = False
        self._storable, self._views = storable and self._is_raw, dict[int, int]()
        self._program = self._store_program = self._framebuffer = self._vertex_array = 0

    def copy(self, picture: Picture, first_layer: int, target: int) -> None:
        """Fill `target`, whose colour has the picture's size, from `first_layer` on."""
        source, size_px = picture.depth if self._is_depth else picture.color, self._size_px
        GL.glMemoryBarrier(_READ_BARRIERS)
        if self._storable and (view := self._views.get(target) or self._view_of(target)):
            self._store(source, first_layer, view)
            return
        if self._raw_is_proven:
            self._copy_raw(source, first_layer, target, size_px)
            return
        if self._is_raw:
            # A driver may refuse a raw copy into a texture imported from another API.
            self._is_raw = self._raw_is_proven = _works(
                lambda: self._copy_raw(source, first_layer, target, size_px)
            )
        if not self._is_raw:
            self._draw(source, first_layer, target, size_px)

    def close(self) -> None:
        while self._views:
            GL.glDeleteTextures([self._views.popitem()[1]])
        GL.glDeleteProgram(self._store_program)
        self._store_program = 0
        if self._program:
            GL.glDeleteProgram(self._program)
            GL.glDeleteFramebuffers(1, [self._framebuffer])
            GL.glDeleteVertexArrays(1, [self._vertex_array])
            self._program = 0

    def _view_of(self, target: int) -> int:
        """Return the target's bytes as integers, or 0 if the driver refuses."""
        view = self._views[target] = int(GL.glGenTextures(1))
        layout = GL.GL_TEXTURE_2D_ARRAY, target, GL.GL_R32UI, 0, 1, 0, self._layers
        self._storable = _works(lambda: GL.glTextureView(view, *layout))
        return view if self._storable else 0

    def _store(self, source: int, first_layer: int, view: int) -> None:
        self._store_program = self._store_program or link_program("transfer.comp.glsl")
        GL.glUseProgram(self._store_program)
        GL.glUniform1i(0, first_layer)
        GL.glBindImageTexture(0, source, 0, True, 0, GL.GL_READ_ONLY, GL.GL_R32UI)
        GL.glBindImageTexture(1, view, 0, True, 0, GL.GL_WRITE_ONLY, GL.GL_R32UI)
        GL.glDispatchCompute(-(-self._size_px[0] // 32), -(-self._size_px[1] // 8), self._layers)
        GL.glMemoryBarrier(_READ_BARRIERS)
        GL.glUseProgram(0)

    def _copy_raw(self, source: int, layer: int, target: int, size_px: tuple[int, int]) -> None:
        GL.glCopyImageSubData(
            source, GL.GL_TEXTURE_2D_ARRAY, 0, 0, 0, layer,
            target, self._kind, 0, 0, 0, 0,
            *size_px, self._layers,
        )  # fmt: skip

    def _draw(self, source: int, first_layer: int, target: int, size_px: tuple[int, int]) -> None:
        if not self._program:
            self._program = link_program("cover.vert.glsl", "transfer.frag.glsl")
            self._framebuffer = create_name(GL.glCreateFramebuffers)
            self._vertex_array = create_name(GL.glCreateVertexArrays)
        reset_draw_state()
        attachment = GL.GL_COLOR_ATTACHMENT0
        if self._is_depth:
            attachment = GL.GL_DEPTH_ATTACHMENT
            GL.glEnable(GL.GL_DEPTH_TEST)
            GL.glDepthFunc(GL.GL_ALWAYS)
            GL.glDepthMask(True)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
        GL.glViewport(0, 0, *size_px)
        GL.glUseProgram(self._program)
        GL.glBindVertexArray(self._vertex_array)
        GL.glBindTextureUnit(0, source)
        GL.glBindSampler(0, 0)
        GL.glUniform1i(1, self._decode_srgb)
        GL.glUniform2f(2, *size_px)
        for layer in range(self._layers):
            if self._layers > 1:
                GL.glFramebufferTextureLayer(GL.GL_FRAMEBUFFER, attachment, target, 0, layer)
            else:
                GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, attachment, target, 0)
            GL.glUniform1i(0, first_layer + layer)
            GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
        # The target goes back to its owner, who may delete it.
        GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, attachment, 0, 0)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)
        GL.glDisable(GL.GL_DEPTH_TEST)
        GL.glUseProgram(0)


def shader_source(name: str, defines: Sequence[str] = ()) -> str:
    """Return a file of displays/shaders, with its includes in place."""
    source = (resources.files("displays") / "shaders" / name).read_text("utf-8")
    source = re.sub(r'#include "(.+)"', lambda match: shader_source(match[1]), source)
    return source.replace("\n", "\n" + "".join(f"#define {word}\n" for word in defines), 1)


def link_program(*names: str, defines: Sequence[str] = ()) -> int:
    program = GL.glCreateProgram()
    for name in names:
        shader = GL.glCreateShader(_STAGES[name.split(".")[1]])
        GL.glShaderSource(shader, shader_source(name, defines))
        GL.glCompileShader(shader)
        GL.glAttachShader(program, shader)
        GL.glDeleteShader(shader)
    GL.glLinkProgram(program)
    if not GL.glGetProgramiv(program, GL.GL_LINK_STATUS):
        log = GL.glGetProgramInfoLog(program).decode(errors="replace").strip()
        raise DisplayError(f"The graphics driver refuses a shader ({log}). Update the driver.")
    return program


class StandInSwapchain:
    """The targets that a headset would hand out, filled as a headset's are, without OpenXR."""

    def __init__(self) -> None:
        self.color = self.depth = 0
        self._size_px = 0, 0
        self._transfers: list[tuple[Transfer, int]] = []

    def submit(self, picture: Picture) -> None:
        if picture.size_px != self._size_px:
            self._resize(picture.size_px)
        for transfer, texture in self._transfers:
            transfer.copy(picture, 0, texture)

    def _resize(self, size_px: tuple[int, int]) -> None:
        self.close()
        self._size_px = size_px
        self.color = create_name(GL.glCreateTextures, GL.GL_TEXTURE_2D_ARRAY)
        self.depth = create_name(GL.glCreateTextures, GL.GL_TEXTURE_2D_ARRAY)
        for texture, image_format, size in (
            (self.color, COLOR_FORMATS[0], size_px),
            (self.depth, DEPTH_FORMATS[0], depth_size_px(size_px)),
        ):
            if size is not None:
                GL.glTextureStorage3D(texture, 1, image_format, *size, 2)
                self._transfers.append((Transfer(image_format, 2, size, True), texture))

    def close(self) -> None:
        for transfer, _ in self._transfers:
            transfer.close()
        GL.glDeleteTextures([self.color, self.depth])
        self.color = self.depth = 0
        self._transfers.clear()


class ScreenBlit:
    """Puts a picture's first layer in the current window, bytes unchanged, cropped to fill it."""

    def __init__(self, framebuffer: int = 0) -> None:
        self._source, self._framebuffer = create_name(GL.glCreateFramebuffers), framebuffer

    def draw(self, picture: Picture | None, size_px: tuple[int, int]) -> None:
        reset_draw_state()
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
        if picture is None:
            GL.glClearColor(0.0, 0.0, 0.0, 1.0)
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
            return
        width, height = picture.size_px
        scale = min(width / size_px[0], height / size_px[1])
        left = int((width - scale * size_px[0]) / 2)
        bottom = int((height - scale * size_px[1]) / 2)
        GL.glMemoryBarrier(_READ_BARRIERS)
        GL.glNamedFramebufferTextureLayer(
            self._source, GL.GL_COLOR_ATTACHMENT0, picture.color, 0, 0
        )
        GL.glBlitNamedFramebuffer(
            self._source, self._framebuffer,
            left, bottom, width - left, height - bottom,
            0, 0, *size_px,
            GL.GL_COLOR_BUFFER_BIT, GL.GL_LINEAR,
        )  # fmt: skip
