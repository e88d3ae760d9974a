"""The patterns of regolith and stone that are finer than any mesh."""

import math
from functools import partial

from OpenGL import GL

from immersive.geometry.vectors import Array
from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Resources, Texture
from immersive.render.gl.slots import TextureSlot

_BEARINGS = 720
GRAIN_MACROS = {"PATTERN_SOIL": 0, "PATTERN_PITTED": 1, "PATTERN_STONE": 2}


class Grain:
    """Made once, and lit again whenever the Sun's bearing has moved half a degree."""

    def __init__(self, owner: Resources, macros: Macros) -> None:
        side = int(macros["GRAIN_TEXELS"])
        self._size = (side, side, 3)
        tiling = partial(Texture, owner, linear=True, repeat=(True, True))
        patterns = tiling(GL.GL_RG32F, self._size, slot=TextureSlot.PATTERNS)
        self._texture = tiling(
            GL.GL_RGBA16F,
            (side, side, 10 if macros["SMALL_BODY"] else 6),
            slot=TextureSlot.GRAIN,
            mip_levels=side.bit_length(),
            anisotropy=int(macros["ANISOTROPY"]),
        )
        patterns.bind_image(0)
        Program(owner, "grain_patterns.comp.glsl", macros=macros).dispatch_over(self._size)
        self._light = Program(owner, "grain_light.comp.glsl", macros=macros)
        self._bearings: list[int | None] = [None] * (3 if macros["SMALL_BODY"] else 1)

    def update(self, sun_render: Array) -> None:
        sun, old = sun_render.tolist(), list(self._bearings)
        for plane in range(len(old)):
            bearing = round(math.atan2(sun[(plane + 1) % 3], sun[plane]) * _BEARINGS / math.tau)
            if bearing != old[plane]:
                self._bearings[plane], angle = bearing, bearing * math.tau / _BEARINGS
                self._light.set_floats(0, math.cos(angle), math.sin(angle), plane)
                self._texture.bind_image(0)
                self._light.dispatch_over(self._size)
        if old != self._bearings:
            GL.glGenerateTextureMipmap(self._texture.name)
