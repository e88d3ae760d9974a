"""A visit: one world, its State and its renderer, stepped and drawn a frame at a time."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from OpenGL import GL

from displays.frame import Eye, Picture, Spans
from immersive.app.cockpit.screen import camera_view
from immersive.app.governor import Governor, steps
from immersive.app.player import Player
from immersive.app.viewfinder import Viewfinder, Viewfinders
from immersive.errors import ImmersiveError
from immersive.geometry.view import View, centred_tangents
from immersive.render.gl.timing import Stopwatch
from immersive.render.quality import Quality
from immersive.render.renderer import Renderer
from immersive.render.savings import Savings
from immersive.render.target import Target
from immersive.render.views import NEAR_M
from immersive.scene.dig_spec import DigSpec
from immersive.scene.props import Prop
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.hands import GLOVES
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import (
    EYE_FROM_CAMERA,
    body_from_tracking,
    body_from_window,
    window_head,
)
from immersive.simulation.warm_up import warm_up

WINDOW_PERIOD_S = 1 / 60
_UNSEEN_PX = 1280, 720
# A screen shows video: most frames of a headset are spared its cost.
_FILM_INTERVAL_S, _FILM_PX, _LOW_FILM_PX = 1 / 16, (512, 384), (256, 192)


class Visit(Player):
    """The GL context must be current. A `gloved` visit has the gloves ready for a headset."""

    def __init__(
        self,
        world: World,
        state: State,
        quality: Quality,
        fov_deg: float,
        gloved: bool = False,
        dig: DigSpec | None = None,
    ) -> None:
        self.gloved, self.unsaved, self.fov_deg = gloved, False, fov_deg
        self.renderer = Renderer(world, quality, sizes=2)  # A view and a camera.
        super().__init__(world, state, dig)
        self.target: Target | None = None
        self._views: Sequence[View] = ()
        self._filmed_s = 0.0
        self._finders = Viewfinders(self.renderer)
        self.viewfinder: Viewfinder | None = None
        self._shows_sensor = False
        self.governor: Governor | None = None
        self._stopwatch = Stopwatch(self.renderer.owner)

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._finders.close()
            self.renderer.close()

    def arrive(self, wholly: bool = False) -> None:
        """Wait for the ground and meter it, so that the first frame shows it well."""
        views = [self._window_view((16, 9))]
        warm_up(self.world, self.state)
        self.renderer.ground.warm_up()
        if names := (*GLOVES * self.gloved, *["suit"] * self.company.expects_crew):
            # Drawing them once takes in their meshes and compiles the shaders for objects.
            gloves = tuple(Prop(name, *window_head(self.state.rig)) for name in names)
            for name in names:
                self.renderer.objects.props.prepare(name)
            self.renderer.draw(replace(self.state, props=gloves), views, (96, 54))
        self.renderer.settle(self.state, views, wholly)
        target = self.renderer.draw(self.state, views, (96, 54))
        if self.world.surface.detail is not None:
            self.renderer.objects.warm_up(target)
        self.renderer.meter.measure(force=True)
        exposure = self.state.exposure.adapted(self.renderer.meter.read(wait=True))
        self.state = replace(self.state, exposure=exposure)

    def advance(self, inputs: Inputs, dt_s: float) -> None:
        inputs.metered_w_m2_sr = self.renderer.meter.read()
        size_px = (16, 9) if self.target is None else self.target.size_px
        self.window = centred_tangents(self.fov_deg, size_px)
        super().advance(inputs, dt_s)

    def seen(self) -> tuple[Sequence[View], tuple[int, int]]:
        """Return the views of the last picture and its size, or those that a window would have."""
        if self.target is None or self._shows_sensor:
            return [self._window_view(_UNSEEN_PX)], _UNSEEN_PX
        return self._views, self.target.size_px

    def draw(
        self,
        size_px: tuple[int, int],
        eyes: Sequence[Eye] = (),
        period_s: float = WINDOW_PERIOD_S,
        mirrored: bool = False,
    ) -> Picture:
        """Draw a headset's eyes or, without any, the window's view. The governor may shrink it.

        A `mirrored` headset's first eye is also shown with no lens before it.
        """
        picture = None if eyes else self._sensor_picture(size_px, on_panel=False)
        self._shows_sensor = picture is not None
        if picture is not None:
            return picture
        governor = self.governor
        while governor is not None and (frame_s := self._stopwatch.take_s()) is not None:
            governor.note(frame_s, period_s)
        step = steps()[0] if governor is None else governor.step
        if eyes:
            pose = body_from_tracking(self.state.rig)
            views = [View(pose @ e.tracking_from_eye @ EYE_FROM_CAMERA, e.tangents) for e in eyes]
            first, *others = (eye.spans for eye in eyes)
            spans = _whole_in_the_middle(first) if mirrored else first, *others
            savings = Savings(spans, step.fovea_deg, step.coarseness, step.most_taps)
        else:
            views = [self._window_view(size_px)]
            savings = Savings(coarseness=step.coarseness, most_taps=step.most_taps)
        self._views, size_px = views, step.size_px(size_px)
        with nullcontext() if governor is None else self._stopwatch.running():
            target = self.renderer.draw(self.state, views, size_px, bool(eyes), savings)
        self.target = target
        return Picture(target.color.name, target.coarse_depth.name, size_px, len(views), NEAR_M)

    def film(self, pressed: bool = False) -> None:
        """Now and then, after a frame has been drawn, renew the picture on the screen.

        A frame that is `pressed` for time leaves that to a later one, unless it is overdue.
        """
        dig, now_s = self.state.dig, time.perf_counter()
        due = now_s >= self._filmed_s + _FILM_INTERVAL_S * (1 + pressed)
        if not (self.state.screen and due) or self.state.camera_is_dead:
            return
        self._filmed_s = now_s
        width, height = _LOW_FILM_PX if self.renderer.quality.name == "low" else _FILM_PX
        if self.state.camera is not None:
            with self.renderer.timer.as_one("camera's panel"):
                picture = self._sensor_picture((2 * width, 2 * height), on_panel=True)
            if picture is not None:
                self.renderer.finish.overlays.use_screen(picture.color)
        elif dig and dig.camera:
            size_px = width, height
            self.renderer.draw_camera(self.state, camera_view(dig.camera, size_px), size_px)

    def finished_picture(self, size_px: tuple[int, int]) -> NDArray[np.uint8]:
        """Draw the window's view with nothing still to stream in, and return it."""
        self.renderer.settle(self.state, [self._window_view(size_px)])
        if self.state.screen:
            self.draw(size_px)
            self._filmed_s = 0.0
            self.film()
        self.draw(size_px)
        self.renderer.meter.measure(force=True)
        image = self.screenshot()
        assert image is not None
        return image

    def screenshot(self) -> NDArray[np.uint8] | None:
        """Return the last picture, if there has been one."""
        if self._shows_sensor and self.viewfinder is not None:
            return self.viewfinder.image.read(GL.GL_RGBA, 4, np.uint8)[0, ..., :3]
        return None if self.target is None else self.target.image()

    def _sensor_picture(self, size_px: tuple[int, int], on_panel: bool) -> Picture | None:
        state = self.state
        if state.camera is None:
            return None
        try:
            if self.viewfinder is None or not state.camera_is_dead:  # Or its last frame stays.
                self.viewfinder = self._finders.expose(state, self.head, on_panel)
        except ImmersiveError as error:
            self.state, self.viewfinder = replace(state, camera=None), None
            self.tell(str(error))
            return None
        return self.viewfinder.picture((*size_px, 1), state.shows_histogram)

    def shown_view(self, size_px: tuple[int, int]) -> View:
        """Return what a window shows of the last picture, which it crops to fill itself."""
        if not self._views or self.target is None:
            return self._window_view(size_px)
        wider = size_px[0] * self.target.size_px[1] / (size_px[1] * self.target.size_px[0])
        left, right, down, up = self._views[0].tangents
        x, y = (right - left) * max(1 - wider, 0.0) / 2, (up - down) * max(1 - 1 / wider, 0.0) / 2
        return View(self._views[0].body_from_camera, (left + x, right - x, down + y, up - y))

    def _window_view(self, size_px: tuple[int, int]) -> View:
        dig = self.state.dig
        if dig is not None and dig.camera is not None and self.cockpit.spec.screen == "full":
            return camera_view(dig.camera, size_px)
        return View(body_from_window(self.state.rig), centred_tangents(self.fov_deg, size_px))


@lru_cache(maxsize=4)
def _whole_in_the_middle(spans: Spans) -> Spans:
    """Mirrors, streams and photographs are wide, so they crop off the top and bottom eighths."""
    rim = len(spans) // 8
    return tuple((0, 1) if rim <= i < len(spans) - rim else span for i, span in enumerate(spans))
