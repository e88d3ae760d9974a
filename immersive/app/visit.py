"""A visit: one world, its State and its renderer, stepped and drawn a frame at a time."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from OpenGL import GL

from displays.frame import Eye, Picture
from immersive.app.cockpit.cockpit import Cockpit
from immersive.app.cockpit.screen import camera_view
from immersive.app.planning.planner import Planner
from immersive.app.viewfinder import Viewfinder, Viewfinders
from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.geometry.view import View, centred_tangents
from immersive.render.quality import Quality
from immersive.render.renderer import Renderer
from immersive.render.target import Target
from immersive.render.views import NEAR_M
from immersive.scene import commands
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
from immersive.simulation.step import apply, step
from immersive.simulation.treading import Treading
from immersive.simulation.warm_up import warm_up

_NOTICE_S = 10.0
# A screen shows video: most frames of a headset are spared its cost.
_FILM_INTERVAL_S, _FILM_PX, _LOW_FILM_PX = 1 / 16, (512, 384), (256, 192)
_log = logging.getLogger(__name__)


class Visit:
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
        self.gloved, self.unsaved = gloved, False
        self.world, self.state, self.fov_deg = world, state, fov_deg
        self.renderer = Renderer(world, quality, sizes=2)  # A view and a camera.
        self.treading = Treading(world)
        self.cockpit, self.planner = Cockpit(world, dig), Planner(world)
        self.target: Target | None = None
        self._notice, self._notice_until_s = "", 0.0
        self._last_view: View | None = None
        self._filmed_s = 0.0
        self._finders = Viewfinders(self.renderer)
        self.viewfinder: Viewfinder | None = None
        self._head: Array | None = None
        self._shows_sensor = False

    def close(self) -> None:
        try:
            self.cockpit.close()
        finally:
            self.planner.close()
            self._finders.close()
            self.renderer.close()

    @property
    def notice(self) -> str:
        """What the user was last told, while it is fresh."""
        return self._notice if time.monotonic() < self._notice_until_s else ""

    def tell(self, text: str, logged: bool = True) -> None:
        self._notice, self._notice_until_s = text, time.monotonic() + _NOTICE_S
        if logged:
            _log.info("%s", text)

    @contextmanager
    def telling_refusals(self) -> Iterator[None]:
        try:
            yield
        except ImmersiveError as error:
            self.tell(str(error))

    def begin(self, demo: bool = False) -> None:
        """Set the arm down, if the scene or the options ask for that."""
        if self.cockpit.spec.starts:
            self.cockpit.obey(commands.StartDig(), self.state, None)
            if demo:
                self.cockpit.digger.play()
            self.state = self.cockpit.follow(self.state)

    def end_dig(self) -> None:
        """Wait until the ground is final, and the viewer stands as before."""
        self.cockpit.close()
        self.state = self.cockpit.follow(self.state)

    def arrive(self, wholly: bool = False) -> None:
        """Wait for the ground and meter it, so that the first frame shows it well."""
        views = [self._window_view((16, 9))]
        warm_up(self.world, self.state)
        self.renderer.ground.warm_up()
        if self.gloved:
            # Drawing them once takes in their meshes and compiles the shaders for objects.
            gloves = tuple(Prop(name, *window_head(self.state.rig)) for name in GLOVES)
            for name in GLOVES:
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
        state, cockpit, head = self.state, self.cockpit, inputs.tracking_from_head
        planner = self.planner
        for command in inputs.commands:
            with self.telling_refusals():
                if isinstance(command, commands.DigCommand):
                    cockpit.obey(command, state, head)
                else:
                    state = apply(self.world, state, command, head)
            if isinstance(command, commands.Recentre):
                cockpit.recentre()
                planner.recentre()
        state = cockpit.follow(state)
        while cockpit.digger.news:
            self.tell(cockpit.digger.news.pop(0))
        if planner.link is not None:
            state = planner.link.follow(state, dt_s)
        while planner.news:
            self.tell(planner.news.popleft())
        inputs.metered_w_m2_sr = self.renderer.meter.read()
        stepped = step(self.world, state, inputs, dt_s)
        if stepped.clock.paused and not state.clock.paused:
            self.tell("Time has stopped where the SPICE kernels end. Add more with --kernel.")
        try:
            self.world.lighting(stepped)
        except ImmersiveError as error:  # A gap in the user's kernels.
            stepped = replace(stepped, clock=replace(state.clock, paused=True))
            self.tell(str(error))
        self._head = head
        if stepped.dig or stepped.screen or stepped.camera:
            size_px = (16, 9) if self.target is None else self.target.size_px
            stepped = cockpit.with_screen(stepped, head, centred_tangents(self.fov_deg, size_px))
        self.state = planner.illustrated(self.treading.with_dust(stepped, dt_s), head)

    def draw(self, size_px: tuple[int, int], eyes: Sequence[Eye] = ()) -> Picture:
        """Draw a headset's eyes or, without any, the window's view."""
        picture = None if eyes else self._sensor_picture(size_px, on_panel=False)
        self._shows_sensor = picture is not None
        if picture is not None:
            return picture
        if eyes:
            pose = body_from_tracking(self.state.rig)
            views = [View(pose @ e.tracking_from_eye @ EYE_FROM_CAMERA, e.tangents) for e in eyes]
        else:
            views = [self._window_view(size_px)]
        self._last_view = views[0]
        self.target = target = self.renderer.draw(self.state, views, size_px, with_depth=bool(eyes))
        return Picture(target.color.name, target.coarse_depth.name, size_px, len(views), NEAR_M)

    def film(self) -> None:
        """Now and then, after a frame has been drawn, renew the picture on the screen."""
        dig, now_s = self.state.dig, time.perf_counter()
        if not self.state.screen or now_s < self._filmed_s + _FILM_INTERVAL_S:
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
            self.viewfinder = self._finders.expose(state, self._head, on_panel)
        except ImmersiveError as error:
            self.state, self.viewfinder = replace(state, camera=None), None
            self.tell(str(error))
            return None
        return self.viewfinder.picture((*size_px, 1), state.shows_histogram)

    def shown_view(self, size_px: tuple[int, int]) -> View:
        """Return what a window shows of the last picture, which it crops to fill itself."""
        if self._last_view is None or self.target is None:
            return self._window_view(size_px)
        wider = size_px[0] * self.target.size_px[1] / (size_px[1] * self.target.size_px[0])
        left, right, down, up = self._last_view.tangents
        x, y = (right - left) * max(1 - wider, 0.0) / 2, (up - down) * max(1 - 1 / wider, 0.0) / 2
        return View(self._last_view.body_from_camera, (left + x, right - x, down + y, up - y))

    def _window_view(self, size_px: tuple[int, int]) -> View:
        dig = self.state.dig
        if dig is not None and dig.camera is not None and self.cockpit.spec.screen == "full":
            return camera_view(dig.camera, size_px)
        return View(body_from_window(self.state.rig), centred_tangents(self.fov_deg, size_px))
