"""What the clients share: the sensor, and the scene in PANGU's flat frame."""

import logging
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from immersive.geometry.local_frame import LocalFrame
from immersive.geometry.vectors import Array, vec3
from immersive.geometry.view import View
from immersive.remote.pangu.session import Session
from immersive.remote.pangu.settings import Settings, Viewer
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.conventions import Conventions
from immersive.scene.plumb import parallel_ranges_m
from immersive.scene.posing import posed
from immersive.scene.state import State
from immersive.sensors.ranging import view_all_round
from immersive.sensors.sensor import Sensor
from immersive.sensors.take import Take

_FIRST_HEIGHT_M = 1000.0
# Beyond this many rays, ranges are the clipmap's, and are not found again on the surface itself.
_EXACT_RAYS = 4096
_log = logging.getLogger(__name__)


class Service:
    """A new client starts from the `latest` settings. It then has its own."""

    def __init__(
        self,
        sensor: Sensor,
        frame: LocalFrame,
        start: State,
        cameras: Sequence[CameraSpec],
        conventions: Conventions,
        grey: bool,
        raw: bool,
    ) -> None:
        self._sensor, self._start, self.world = sensor, start, sensor.renderer.world
        self.frame, self.conventions, self.grey, self.raw = frame, conventions, grey, raw
        self.stopped, self._told = False, set[str]()
        ephemeris = self.world.ephemeris
        span_et_s = ephemeris.span_et_s if ephemeris.available else (-6e10, 2e11)
        self.times_s = [et_s - start.clock.et_s for et_s in span_et_s]
        above = (0.0, 0.0, _FIRST_HEIGHT_M), conventions.axes_from_angles(0.0, -90.0, 0.0)
        self.latest = Settings(tuple(Viewer(spec, *above) for spec in cameras))
        # The shaders compile now, and no client waits for them.
        self.picture(self.latest, self.latest.viewer(), 0)

    def session(self) -> Session:
        return Session(self)

    def tell_once(self, text: str) -> None:
        if text not in self._told and len(self._told) < 100:
            self._told.add(text)
            _log.info("%s", text)

    def picture(self, settings: Settings, viewer: Viewer, frame: int) -> np.ndarray:
        """Return (height, width, 1 or 3) bytes. From inside the body, all is black."""
        spec, pose, _ = viewer.lens_and_pose(self.frame)
        channels = 1 if self.grey else 3
        if not self._is_outside(pose[:3, 3]):
            return np.zeros((spec.height, spec.width, channels), np.uint8)
        rates = self.world_rates(viewer.axes, np.array((viewer.velocity_m_s, viewer.spin_rad_s)))
        velocity_m_s, spin_rad_s = map(vec3, rates @ self.frame.body_from_local.T)
        take = Take(pose, velocity_m_s, spin_rad_s, frame)
        return self._sensor.capture_bytes(spec, self._state(settings, pose), take, channels)

    def world_rates(self, axes: Array, rates: Array) -> Array:
        return rates if self.conventions.rates == "world" else rates @ axes.T

    def seen_at(self, settings: Settings, viewer: Viewer, pixels: Array) -> tuple[Array, ...]:
        """Return the point, the range and the cosine of incidence that each pixel (n, 2) sees."""
        spec, pose, back_m = viewer.lens_and_pose(self.frame)
        rays = spec.intrinsics.unproject(pixels) @ pose[:3, :3].T
        view = View(pose, self._sensor.pinhole(spec, Take(pose), 0.0).tangents)
        origins_m = np.broadcast_to(pose[:3, 3], rays.shape)
        ranges_m, cosines = self._cast(settings, origins_m, rays, view)
        points_m = self.frame.from_body(origins_m + ranges_m[:, None] * rays)
        return points_m, ranges_m - back_m, cosines

    def cast(self, settings: Settings, origins_m: Array, directions: Array) -> tuple[Array, Array]:
        """Return the range and the cosine of incidence of unit rays in the local frame."""
        rays = directions @ self.frame.body_from_local.T
        origins_m = np.broadcast_to(self.frame.to_body(origins_m), rays.shape)
        middle_m = origins_m[len(rays) // 2] if len(rays) else self.frame.origin_body_m
        return self._cast(settings, origins_m, rays, view_all_round(middle_m))

    def along(
        self, origins_m: Array, direction: Array, rocks: bool, spacing_m: float = 0.0
    ) -> Array:
        """Do as `parallel_ranges_m` in the local frame."""
        toward = self.frame.body_from_local @ direction
        return parallel_ranges_m(
            self.world, self.frame.to_body(origins_m), toward, rocks, spacing_m
        )

    def _cast(
        self, settings: Settings, origins_m: Array, rays: Array, view: View
    ) -> tuple[Array, Array]:
        ranges_m, cosines = np.full((2, len(rays)), np.nan)
        sound = np.flatnonzero(np.isfinite(rays).all(axis=1))
        if len(sound) and self._is_outside(view.eye_body_m):
            finder, some = self._sensor.finder, (origins_m[sound], rays[sound])
            echoes = finder.cast(self._state(settings, view.body_from_camera), *some, view)
            if len(sound) <= _EXACT_RAYS:
                finder.make_exact(echoes, *some)
            ranges_m[sound] = echoes.range_m
            cosines[sound] = np.maximum(-np.sum(echoes.normal_body * some[1], axis=1), 0.0)
        return ranges_m, cosines

    def _is_outside(self, eye_body_m: Array) -> bool:
        if outside := self.world.surface.altitude_m(eye_body_m) > -1.0:
            return outside
        self.tell_once("A client's camera is under the ground, and sees nothing. Is z up?")
        return False

    def _state(self, settings: Settings, pose: Array) -> State:
        start, axes = self._start, self.frame.body_from_local
        if settings.sun_local is not None:
            start = replace(start, sun_body=vec3(axes @ settings.sun_local))
        state = posed(self.world, start, pose, start.clock.et_s + settings.time_s, start.play_s)
        if not settings.objects and not settings.hidden:
            return state
        props = list(state.props)
        for index, (position_m, own_axes) in settings.objects.items():
            _, forward, up = map(vec3, (axes @ own_axes).T)
            origin_m = vec3(self.frame.to_body(position_m))
            props[index] = replace(
                props[index], origin_body_m=origin_m, forward_body=forward, up_body=up
            )
        for index in settings.hidden:
            props[index] = replace(props[index], seen=False, casts=False)
        return replace(state, props=tuple(props))
