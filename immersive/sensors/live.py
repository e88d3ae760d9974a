"""A camera's picture on a display, frame after frame."""

import math
import time
from typing import Literal

from msgspec.structs import replace
from OpenGL import GL

from immersive.geometry.rotations import rates_between
from immersive.geometry.vectors import Array, vec3
from immersive.geometry.view import View
from immersive.render.gl.resources import Texture
from immersive.render.renderer import Renderer
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.state import State
from immersive.sensors.picture import Rect
from immersive.sensors.sensor import Sensor
from immersive.sensors.take import STILL, Take

_SETTLING_S = 0.3
# Anything faster is a jump, which no camera would see as a blur.
_FASTEST_M_S, _FASTEST_RAD_S = 2000.0, 12.0
# A live picture is no wider than this, by quality, and is supersampled only at the best.
_WIDEST_PX = {"low": 384, "medium": 1280, "high": 2048}


# What becomes of the renderer's ground: it is waited for, follows the camera, or is left as it is.
Ground = Literal["settled", "streamed", "borrowed"]


class LiveSensor:
    """`spec` is the camera as it is drawn, which at a low quality has fewer pixels."""

    def __init__(self, renderer: Renderer, supersampled: bool = True) -> None:
        self.renderer, self._sensor = renderer, Sensor(renderer)
        self._supersampled = supersampled and renderer.quality.name == "high"
        self._asked: CameraSpec | None = None
        self._last: tuple[Array, float] | None = None
        self._frame = 0

    def draw(
        self, camera: CameraSpec, state: State, body_from_camera: Array, ground: Ground
    ) -> None:
        """Expose one frame. Motion is found from the poses of this frame and the last."""
        is_new = camera is not self._asked
        if is_new:
            self._adopt(camera)
        sensor, spec, now_s = self._sensor, self.spec, time.perf_counter()
        last, self._last = self._last or (body_from_camera, now_s - 1), (body_from_camera, now_s)
        dt_s = max(now_s - last[1], 1e-3)
        velocity, spin = map(vec3, rates_between(last[0], body_from_camera, dt_s))
        if math.hypot(*velocity) > _FASTEST_M_S or math.hypot(*spin) > _FASTEST_RAD_S:
            velocity = spin = STILL
        self._frame += 1
        take = Take(body_from_camera, velocity, spin, self._frame)
        pinhole = sensor.pinhole(spec, take, self.exposure_s)
        if ground != "borrowed":
            follow = self.renderer.settle if ground == "settled" else self.renderer.stream
            follow(state, [View(body_from_camera, pinhole.tangents)])
        sensor.draw(spec, state, take, pinhole)
        given_s = None if spec.exposure.auto else spec.exposure.time_s
        adapting = 1.0 if is_new else min(dt_s / _SETTLING_S, 1.0)
        sensor.detect(spec, self._frame, given_s, adapting, 2.0**state.exposure.bias_ev)

    @property
    def exposure_s(self) -> float:
        return self._sensor.detector.exposure_s

    def show(self, into: Texture, histogram: bool, room: Rect | None = None) -> None:
        """Fit the last frame to an image of display bytes, or to `room` within it."""
        self._sensor.picture.show(self.spec, self._sensor.detector.dn, into, room, histogram)
        GL.glFlush()

    def _adopt(self, camera: CameraSpec) -> None:
        widest_px = _WIDEST_PX.get(self.renderer.quality.name, camera.width)
        spec = camera.resized(widest_px) if camera.width > widest_px else camera
        self.spec = spec if self._supersampled else replace(spec, supersampling=1)
        self._asked, self._last = camera, None
