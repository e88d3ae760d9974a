"""A video camera in the scene: a small picture with an exposure of its own."""

import time

from OpenGL import GL

from immersive.render.gl.resources import Resources
from immersive.render.target import Target
from immersive.scene.exposure import Exposure

# It opens as quickly as it closes, which an eye does not.
_SETTLING_S = 0.3


class Camera:
    """The texture of its `target` is what State.screen shows."""

    def __init__(self, size_px: tuple[int, int], samples: int, ev100: float) -> None:
        self.target = Target(Resources(), size_px, 1, False, samples)
        for kind in GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER:
            GL.glTextureParameteri(self.target.color.name, kind, GL.GL_LINEAR)
        self._ev100, self._exposed_s = ev100, time.perf_counter()

    def exposure(self, metered_w_m2_sr: float | None) -> Exposure:
        now_s = time.perf_counter()
        share, self._exposed_s = min((now_s - self._exposed_s) / _SETTLING_S, 1.0), now_s
        self._ev100 += share * (Exposure(self._ev100).adapted(metered_w_m2_sr).ev100 - self._ev100)
        return Exposure(self._ev100, automatic=False)
