"""The frame loop's time a frame, with a script for its wearer."""

import math
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from displays.context import OffscreenContext
from immersive.app.benchmark.course import (
    WARM_UP_FRAMES,
    Course,
    missed_percent,
    pass_summaries,
    summary,
)
from immersive.app.benchmark.wearer import FOV_DEG, ScriptedHeadset
from immersive.app.governor import Governor, steps
from immersive.app.launch import open_headset
from immersive.errors import ImmersiveError
from immersive.geometry.body import body_from_local, lat_lon_deg
from immersive.geometry.vectors import length
from immersive.render.frame import save_image
from immersive.render.quality import quality_named
from immersive.scene import commands
from immersive.scene.dig import Reading
from immersive.scene.dig_spec import DigSpec
from immersive.scene.fixtures import Drive, ModelSpec
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import turned
from immersive.simulation.step import apply

if TYPE_CHECKING:
    from immersive.app.visit import Visit

_COVERAGE_SAMPLES = 10
_OPENXR_FRAMES = 200
_WAKING_FRAMES = 120  # A GPU that has waited for the ground has let its clock drop.
_LOADED_ROCK_DENSITY = 0.0036
_ROVER_CIRCLE_M = 7.0
_HEADINGS = 12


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


def time_headset(world: World, viewpoint: Viewpoint, course: Course) -> dict[str, Any]:
    """Frames are paced, so that streaming gets the time that it would in a headset."""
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
        if course.drives:
            for command in commands.StartRover("drive"), commands.SetSeat("seat"):
                state = apply(world, state, command, None)
        stack.enter_context(closing(OffscreenContext()))
        from immersive.app.visit import Visit

        visit = stack.enter_context(closing(Visit(world, state, quality, FOV_DEG)))
        if course.dig.starts:
            _begin_digging(visit, course.dig)
        visit.arrive(wholly=True)
        visit.governor = Governor() if course.governor else None
        result = _timed_walk(
            visit, stack.enter_context(closing(ScriptedHeadset(course, state))), course
        )
        if course.out is not None and visit.target is not None:
            save_image(visit.target.image(), Path(course.out))
        return {
            "renderer": visit.renderer.driver.renderer,
            "site": world.title,
            "size": course.size_px,
            "views": 2 if course.stereo else 1,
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

    from immersive.app.loop import Loop
    from immersive.app.steady import steady_interpreter

    loop, timer, terrain = Loop(visit, headset, None), visit.renderer.timer, visit.renderer.ground
    timer.enabled = True
    frames_ms, python_ms, passes_ms, ground, late = [], [], [], [], []
    objects, rocks, pages = visit.renderer.objects, [], []
    walked_m, readings, levels = 0.0, [], []
    warm_up_frames = WARM_UP_FRAMES if visit.renderer.driver.software else _WAKING_FRAMES
    with steady_interpreter():
        first_s = time.perf_counter()
        for index in range(-warm_up_frames, course.frames):
            headset.pose_for(time.perf_counter() - first_s, visit.state)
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
                if visit.governor is not None:
                    levels.append(visit.governor.level)
                if visit.state.dig is not None:
                    readings.append(visit.state.dig.reading)
                rocks.append(objects.rocks.count)
                pages.append(objects.pages.counts())
                walked_m += length(visit.state.rig.floor_body_m - before_m)
                if index % max(course.frames // _COVERAGE_SAMPLES, 1) == 0:
                    ground.append(_ground_share(visit))
            time.sleep(max(start_s + 1 / course.refresh_hz - time.perf_counter(), 0.0))
    timer.enabled = False
    return {
        "speed_m_s": walked_m / (done_s - counted_s),
        "ground_percent": 100 * float(np.mean(ground)),
        "frame_ms": summary(frames_ms),
        "python_ms": summary(python_ms),
        "passes_ms": pass_summaries(passes_ms),
        "missed_percent": missed_percent(frames_ms, course),
        "governor_percent": [
            100 * levels.count(n) / len(levels) for n in range(len(steps())) if levels
        ],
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
    return summary(times_ms)
