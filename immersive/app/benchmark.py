"""The frame-time benchmark: the real frame loop, worn by a script."""

import math
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from displays.context import OffscreenContext
from displays.frame import Eye, Picture
from displays.headset import Actions, HeadsetFrame
from immersive.app.launch import open_headset
from immersive.app.simulator import check_lens
from immersive.errors import ImmersiveError
from immersive.geometry.body import body_from_local, lat_lon_deg
from immersive.geometry.vectors import length
from immersive.geometry.view import EYE_SEPARATION_M, centred_tangents
from immersive.render.frame import save_image
from immersive.render.quality import quality_named
from immersive.scene import commands
from immersive.scene.dig import Reading
from immersive.scene.dig_spec import DigSpec
from immersive.scene.fixtures import Drive, ModelSpec
from immersive.scene.state import State
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import turned
from immersive.simulation.step import apply

if TYPE_CHECKING:
    from immersive.app.visit import Visit

_FOV_DEG = 100.0
_EYE_M = 2.0
_PERIOD_S = 1 / 90
_WARM_UP_FRAMES = 10
_COVERAGE_SAMPLES = 10
_OPENXR_FRAMES = 200
_LOADED_ROCK_DENSITY = 0.0036
_ROVER_CIRCLE_M = 7.0
_HEADINGS = 12


@dataclass(frozen=True)
class Course:
    frames: int
    speed_m_s: float
    rate: float
    size_px: tuple[int, int]
    stereo: bool
    quality: str
    xr: bool
    out: str | None
    loaded: bool = False
    dig: DigSpec = field(default_factory=DigSpec)
    camera: str | None = None


class ScriptedHeadset:
    """A wearer who pushes the stick forward and swings the head, looking 20° down.

    At a dig the wearer stands, and looks to and fro over the work and the camera's screen.
    On a ride the wearer looks to and fro, as far down as the ride first does, or 60° at most.
    Pictures are copied into sRGB and depth targets by the code that fills a real swapchain.
    """

    def __init__(self, course: Course, state: State) -> None:
        from displays.transfer import StandInSwapchain

        self._size_px, self._digs = course.size_px, course.dig.starts
        self._riding_deg = state.rig.pitch_deg if state.ride else None
        self._tangents = centred_tangents(_FOV_DEG, course.size_px)
        self._sides = (-0.5, 0.5) if course.stereo else (0.0,)
        self._swapchain = StandInSwapchain(course.size_px) if course.stereo else None
        self._frame = HeadsetFrame("idle", course.size_px)

    def close(self) -> None:
        if self._swapchain is not None:
            self._swapchain.close()

    def pose_for(self, time_s: float) -> None:
        yaw, pitch = 0.25 * time_s + 0.8 * math.sin(1.3 * time_s), math.radians(-20.0)
        if self._digs:
            yaw, pitch = 0.4 * math.sin(1.3 * time_s), math.radians(-40.0)
        elif self._riding_deg is not None:
            yaw, pitch = 0.8 * math.sin(1.3 * time_s), math.radians(max(self._riding_deg, -60.0))
        sy, cy, sp, cp = math.sin(yaw), math.cos(yaw), math.sin(pitch), math.cos(pitch)
        eyes = []
        for side in self._sides:
            pose = np.eye(4)
            pose[:3, :3] = (cy, sy * sp, sy * cp), (0, cp, -sp), (-sy, cy * sp, cy * cp)
            pose[:3, 3] = (0, _EYE_M, 0) + side * EYE_SEPARATION_M * pose[:3, 0]
            eyes.append(Eye(pose, self._tangents))
        actions = Actions(move=(0.0, float(not self._digs and self._riding_deg is None)))
        self._frame = HeadsetFrame("focused", self._size_px, tuple(eyes), True, actions=actions)

    def begin_frame(self) -> HeadsetFrame:
        return self._frame

    def end_frame(self, picture: Picture | None) -> None:
        if self._swapchain is not None and picture is not None:
            self._swapchain.submit(picture)

    def vibrate(self, hand: int, amplitude: float, seconds: float) -> None:
        """It has no controllers."""


def under_load(world: World, viewpoint: Viewpoint) -> World:
    """Return the world with a dense field of rocks, and a rover that circles the start."""
    start = place(world, viewpoint)
    up = body_from_local(start.lat_deg, start.lon_deg) @ (_ROVER_CIRCLE_M, 0, world.body.radius_m)
    rover = ModelSpec("rover", lat_lon_deg(up), drives=Drive(_ROVER_CIRCLE_M, 3.0))
    scene = replace(
        world.scene,
        rocks=replace(world.scene.rocks, density=_LOADED_ROCK_DENSITY),
        models=(*world.scene.models, rover),
    )
    return World(scene, detail=True)


def run_benchmark(world: World, viewpoint: Viewpoint, course: Course) -> dict[str, Any]:
    """Frames are paced at 90 Hz, so that streaming gets the time that it would in a headset."""
    check_lens(_FOV_DEG, course.size_px)
    quality = quality_named(course.quality)
    with ExitStack() as stack:
        if course.loaded:
            world = stack.enter_context(closing(under_load(world, viewpoint)))
        state = place(world, viewpoint).state
        state = apply(world, state, commands.SetPlayback(course.rate, False), None)
        state = apply(world, state, commands.SetCamera(course.camera), None)
        state = replace(
            state,
            rig=replace(state.rig, flying=state.ride is not None, speed_m_s=course.speed_m_s),
            comfort=replace(state.comfort, vignette=False),
            helmet_lamps=state.helmet_lamps or course.loaded,
        )
        stack.enter_context(closing(OffscreenContext()))
        from immersive.app.visit import Visit

        visit = stack.enter_context(closing(Visit(world, state, quality, _FOV_DEG)))
        if course.dig.starts:
            _begin_digging(visit, course.dig)
        visit.arrive(wholly=True)
        result = _timed_walk(
            visit, stack.enter_context(closing(ScriptedHeadset(course, state))), course
        )
        if course.out is not None and visit.target is not None:
            save_image(visit.target.image(), Path(course.out))
        return {
            "renderer": visit.renderer.driver.renderer,
            "site": world.title,
            "size": course.size_px,
            "eyes": 2 if course.stereo else 1,
            "quality": quality.name,
            "frames": course.frames,
            **result,
            "openxr_ms": _openxr_ms(stack, visit) if course.xr else None,
        }


def _begin_digging(visit: "Visit", spec: DigSpec) -> None:
    """Turn on the spot until there is room for the arm, and wait for the solver."""
    digger = visit.cockpit.digger
    for left in reversed(range(1 if spec.at else _HEADINGS)):
        visit.cockpit.obey(
            commands.StartDig(replace(spec, device=None, address=None)), visit.state, None
        )
        try:
            visit.state = digger.wait(visit.state)
            break
        except ImmersiveError:
            if not left:
                raise
        rig = visit.state.rig
        forward = turned(rig.forward_body, rig.up, math.tau / _HEADINGS)
        visit.state = replace(visit.state, rig=replace(rig, forward_body=forward))
    visit.advance(Inputs(), 0.0)


def _dig_figures(visit: "Visit", readings: list[Reading]) -> dict[str, Any] | None:
    digger = visit.cockpit.digger
    if digger.error is not None and readings:
        raise digger.error
    if digger.summary is None:
        return None
    return msgspec.to_builtins(digger.summary) | {
        "least_real_time_factor": min(reading.real_time_factor for reading in readings),
        "most_awake": max(reading.awake for reading in readings),
        "most_particles": max(reading.particles for reading in readings),
    }


def _timed_walk(visit: "Visit", headset: ScriptedHeadset, course: Course) -> dict[str, Any]:
    from OpenGL import GL

    from immersive.app.loop import Loop, steady_interpreter

    loop, timer, terrain = Loop(visit, headset, None), visit.renderer.timer, visit.renderer.ground
    timer.enabled = True
    frames_ms, python_ms, passes_ms, ground, late = [], [], [], [], []
    objects, rocks, pages = visit.renderer.objects, [], []
    walked_m, readings = 0.0, []
    with steady_interpreter():
        first_s = time.perf_counter()
        for index in range(-_WARM_UP_FRAMES, course.frames):
            headset.pose_for(time.perf_counter() - first_s)
            before_m = np.array(visit.state.rig.floor_body_m)
            start_s = time.perf_counter()
            loop.frame()
            issued_s = time.perf_counter()
            GL.glFinish()
            done_s = time.perf_counter()
            passes = timer.collect_ms()
            if index < 0:
                counted_s, tiles = done_s, terrain.tiles_uploaded
                if index == -1 and course.dig.starts:
                    visit.cockpit.digger.play()
            else:
                frames_ms.append(1e3 * (done_s - start_s))
                python_ms.append(1e3 * (issued_s - start_s))
                passes_ms.append(passes)
                late.append(terrain.late)
                if visit.state.dig is not None:
                    readings.append(visit.state.dig.reading)
                rocks.append(objects.rocks.count)
                pages.append(objects.pages.counts())
                walked_m += length(visit.state.rig.floor_body_m - before_m)
                if index % max(course.frames // _COVERAGE_SAMPLES, 1) == 0:
                    ground.append(_ground_share(visit))
            time.sleep(max(start_s + _PERIOD_S - time.perf_counter(), 0.0))
    timer.enabled = False
    names = dict.fromkeys(name for frame in passes_ms for name in frame)
    return {
        "speed_m_s": walked_m / (done_s - counted_s),
        "ground_percent": 100 * float(np.mean(ground)),
        "frame_ms": _summary(frames_ms),
        "python_ms": _summary(python_ms),
        "passes_ms": {n: _summary([frame.get(n, 0.0) for frame in passes_ms]) for n in names},
        "frames_per_s": 1e3 / float(np.mean(frames_ms)),
        "tiles_streamed": terrain.tiles_uploaded - tiles,
        "fewest_rocks": min(rocks),
        "lamps": len(visit.state.lamps),
        "pages": dict(zip(pages[0]._fields, np.mean(pages, axis=0).tolist(), strict=True)),
        "late_percent": 100 * float(np.mean(late)),
        "dig": _dig_figures(visit, readings),
    }


def _ground_share(visit: "Visit") -> float:
    from OpenGL import GL

    assert visit.target is not None
    depth = visit.target.coarse_depth if visit.world.shape else visit.target.depth
    return float((depth.read(GL.GL_RED, 1)[:, ::8, ::8] > 0).mean())


def _openxr_ms(stack: ExitStack, visit: "Visit") -> dict[str, float]:
    from immersive.app.loop import Loop

    headset = open_headset(stack, required=True)
    assert headset is not None
    loop, times_ms = Loop(visit, headset, None), []
    while loop.frames < _OPENXR_FRAMES and not loop.finished:
        counted = loop.frames
        loop.frame()
        if loop.frames > counted:
            times_ms.append(headset.openxr_ms)
    return _summary(times_ms)


def _summary(times_ms: list[float]) -> dict[str, float]:
    median, p99, most = np.percentile(times_ms, (50, 99, 100))
    return {"median": float(median), "p99": float(p99), "max": float(most)}
