"""A camera at work: the renderer, the optics and the detector in a row."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from OpenGL import GL

from immersive.geometry.lens import Lens
from immersive.geometry.vectors import Array
from immersive.geometry.view import View
from immersive.render.gl.resources import Resources
from immersive.render.renderer import Renderer
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.state import State
from immersive.sensors.capture import Capture
from immersive.sensors.detector import Detector
from immersive.sensors.optics import Optics, line_delays_s
from immersive.sensors.passes import Passes
from immersive.sensors.picture import PictureMaker
from immersive.sensors.pinhole import Pinhole, pinhole_for
from immersive.sensors.radiation import check_strikes
from immersive.sensors.ranging import RangeFinder
from immersive.sensors.reading import Setting
from immersive.sensors.take import Take

# Nothing is taken to be nearer than this, when room is made for the camera's own movement.
_NEAREST_M = 1.0
# Blur that reaches no farther than this beyond the picture is not worth drawing it again.
_SPARED_PX = 2.0


class Sensor:
    """It lives as long as its renderer, whose GL context must be current."""

    def __init__(self, renderer: Renderer) -> None:
        self.renderer, owner = renderer, renderer.owner.enter_context(Resources())
        passes = Passes(owner)
        self.optics, self.detector = Optics(owner, passes), Detector(owner, passes)
        self.picture, self.finder = PictureMaker(owner, passes), RangeFinder(owner, renderer)
        self._still: tuple[CameraSpec, Pinhole] | None = None

    def capture(self, spec: CameraSpec, state: State, take: Take, layers: bool = False) -> Capture:
        dn, exposure_s = self._exposed(spec, state, take, self.detector.read)
        truth = self._layers(spec, state, take) if layers else {}
        return Capture(take, Setting.of(self.renderer.world, state), spec, dn, exposure_s, truth)

    def capture_bytes(
        self, spec: CameraSpec, state: State, take: Take, channels: int
    ) -> np.ndarray:
        """Return the 8-bit picture alone, (height, width, 1 or 3)."""

        def read(meanwhile: Callable[[], None]) -> np.ndarray:
            return self.picture.read(spec, self.detector.dn, channels, meanwhile)

        return self._exposed(spec, state, take, read)[0]

    def pinhole(self, spec: CameraSpec, take: Take, exposure_s: float) -> Pinhole:
        """Return the picture that holds all that the lens sees, from first line to last."""
        if self._still is None or self._still[0] is not spec:
            self._still = spec, pinhole_for(spec, self.renderer.driver.max_size_px)
        lasts_s = exposure_s * spec.on("motion_blur")
        lasts_s += spec.shutter.rolling_s * spec.on("rolling_shutter")
        if not take.moves or not lasts_s:
            return self._still[1]
        height_m = self.renderer.world.surface.altitude_m(take.body_from_camera[:3, 3])
        rate_rad_s = math.hypot(*take.angular_velocity_rad_s)
        rate_rad_s += math.hypot(*take.velocity_m_s) / max(height_m, _NEAREST_M)
        return self._still[1].widened(rate_rad_s * lasts_s / 2)

    def draw(self, spec: CameraSpec, state: State, take: Take, pinhole: Pinhole) -> None:
        """Fill `target` with the pinhole picture, from whatever the renderer holds."""
        renderer = self.renderer
        self.target = target = renderer.target(pinhole.size_px, 1, precise=True)
        renderer.shading.set_lighting(renderer.world.lighting(state), gain=1.0)
        renderer.draw_ground([View(take.body_from_camera, pinhole.tangents)], target)
        renderer.draw_radiance(state, target)
        if any(take.velocity_m_s):
            renderer.draw_coarse_depth(target)
        self.optics.aim(spec, pinhole, take)

    def detect(
        self,
        spec: CameraSpec,
        frame: int,
        exposure_s: float | None,
        adapting: float = 1.0,
        brighter: float = 1.0,
    ) -> None:
        """Take the picture that `draw` left through the optics and the detector. None meters it."""
        radiance, timer = self.target.radiance, self.renderer.timer
        time = radiance if exposure_s is None else exposure_s
        self.detector.open(spec, frame, time, adapting, brighter)
        rates = self.optics.run(radiance, self.target.coarse_depth)
        timer.mark("optics")
        GL.glFlush()
        self.detector.expose(rates)
        timer.mark("detector")

    def _exposed(
        self, spec: CameraSpec, state: State, take: Take, read: Callable[..., np.ndarray]
    ) -> tuple[np.ndarray, float]:
        """Wait for the ground and its light. Return what `read` makes of them, and the exposure."""
        renderer, exposure_s = self.renderer, take.exposure_s
        if exposure_s is None and not spec.exposure.auto:
            exposure_s = spec.exposure.time_s
        pinhole = self.pinhole(spec, take, exposure_s or spec.exposure.time_s)
        renderer.timer.mark("start")
        renderer.keep_up(state, [View(take.body_from_camera, pinhole.tangents)])
        renderer.timer.mark("streaming")
        self.draw(spec, state, take, pinhole)
        self.detect(spec, take.frame, exposure_s)
        pixels = read(self._catch_up)
        if exposure_s is None:
            exposure_s = self.detector.exposure_s
            wider = self.pinhole(spec, take, exposure_s).frustum
            if (pinhole.frustum.left - wider.left) * spec.intrinsics.fx > _SPARED_PX:
                return self._exposed(spec, state, replace(take, exposure_s=exposure_s), read)
        check_strikes(spec, exposure_s)
        return pixels, exposure_s

    def _catch_up(self) -> None:
        self.renderer.timer.mark("readback")
        self.renderer.ground.catch_up()
        self.renderer.timer.mark("skylines for later frames")
        GL.glFlush()

    def _layers(self, spec: CameraSpec, state: State, take: Take) -> dict[str, np.ndarray]:
        lens, shape = spec.intrinsics, (spec.height, spec.width)
        target = self.target
        middle = (spec.width - 1) / 2, (spec.height - 1) / 2
        after_s = (lens.pixel_centres().reshape(-1, 2) - middle) @ line_delays_s(spec)
        origins_m, directions = take.rays_body(_pixel_rays(lens), after_s)
        echoes = self.finder.look_up(target, origins_m, directions)
        uncovered = self.renderer.world.lighting(state).sun.uncovered
        return {
            "radiance": self.optics.read_radiance(target.radiance, target.coarse_depth),
            "position": (origins_m + echoes.range_m[:, None] * directions).reshape(*shape, 3),
            "range": echoes.range_m.reshape(shape),
            "normal": echoes.normal_body.reshape(*shape, 3),
            "sun": (echoes.sun * np.float32(uncovered)).reshape(shape),
            "object": echoes.object.reshape(shape).copy(),
        }


@lru_cache(2)
def _pixel_rays(lens: Lens) -> Array:
    return lens.unproject(lens.pixel_centres().reshape(-1, 2))
