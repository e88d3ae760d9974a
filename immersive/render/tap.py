"""Small copies of finished pictures, for video. Nothing here waits for the GPU unless asked."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray
from OpenGL import GL

from immersive.render.gl.program import Program
from immersive.render.gl.resources import Buffer, Readback, Resources
from immersive.render.gl.slots import TextureSlot

_IN_FLIGHT, _MOST_TAPS = 2, 4


class Tap:
    """It gives planes of Y, U and V, top row first. `size_px` is rounded to what video takes."""

    def __init__(self, size_px: tuple[int, int]) -> None:
        self.size_px = width, height = max(size_px[0] // 8, 2) * 8, max(size_px[1] // 2, 8) * 2
        self._owner = owner = Resources()
        self._program = Program(owner, "tap.comp.glsl")
        self._planes = Buffer(owner, width * height * 3 // 2)
        self._free = [Readback(owner, width * height * 3 // 8) for _ in range(_IN_FLIGHT)]
        self._busy: deque[Readback] = deque()

    def close(self) -> None:
        self._owner.close()

    def offer(self, texture: int, size_px: tuple[int, int]) -> bool:
        """Copy the middle of an array texture's first layer, unless earlier copies are unread."""
        if not self._free:
            return False
        (width, height), program = self.size_px, self._program
        scale = min(size_px[0] / width, size_px[1] / height)
        left, top = (size_px[0] - scale * width) / 2, (size_px[1] + scale * height) / 2
        program.set_ints(0, width, height, min(math.ceil(scale - 0.05), _MOST_TAPS) or 1)
        program.set_floats(1, left, top, scale)
        GL.glBindTextureUnit(TextureSlot.INPUT_0.value, texture)
        self._planes.bind_storage(0)
        program.dispatch_over((width // 8, height // 2, 1))
        GL.glMemoryBarrier(GL.GL_BUFFER_UPDATE_BARRIER_BIT)
        self._busy.append(self._free.pop())
        self._busy[-1].copy(self._planes)
        GL.glFlush()
        return True

    def take(self, wait: bool = False) -> NDArray[np.uint8] | None:
        """Return the oldest copy, once the GPU has made it."""
        if not self._busy or (planes := self._busy[0].take(wait)) is None:
            return None
        self._free.append(self._busy.popleft())
        return planes.view(np.uint8)
