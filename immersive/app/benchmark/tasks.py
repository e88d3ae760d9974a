"""The benchmark's tasks, and the call that runs one."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from immersive.app.benchmark.course import Course
from immersive.app.cockpit.settings import chosen_dig
from immersive.app.display_errors import display_errors
from immersive.app.simulator import Progress, Simulator, check_lens
from immersive.errors import ImmersiveError
from immersive.render.quality import quality_named
from immersive.scene.sites import Source

_MOST_FRAMES, _FASTEST_M_S, _FASTEST_HZ = 10**6, 50.0, 1000.0


@dataclass(frozen=True)
class Task:
    """What a task takes unless told otherwise. One with a `site` is meant for that site."""

    frames: int = 2000
    speed_m_s: float = 0.0
    rate: float = 1.0
    size_px: tuple[int, int] = (2160, 2160)  # A camera keeps its own.
    refresh_hz: float = 90.0
    site: str | None = None
    digs: bool = False
    loaded: bool = False


TASKS = {
    "walk": Task(speed_m_s=1.4),
    "drive": Task(),
    "dig": Task(digs=True),
    "everything": Task(speed_m_s=1.4, refresh_hz=120.0, digs=True, loaded=True),
    "descent": Task(frames=9450, site="lunar-descent"),
    "asteroid": Task(frames=5400, rate=100.0, site="rubble-pile"),
    "wall": Task(frames=1000, speed_m_s=1.4, size_px=(3840, 2160), refresh_hz=60.0),
    "sensor": Task(frames=500),
}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise ImmersiveError(f"--task {name!r} is not known. Use {', '.join(TASKS)} or all.")
    return TASKS[name]


def bench(
    *sources: Source,
    task: str = "walk",
    frames: int | None = None,
    speed: float | None = None,
    rate: float | None = None,
    refresh: float | None = None,
    size: tuple[int, int] | None = None,
    stereo: bool = True,
    quality: str = "high",
    governor: bool = False,
    lens: bool = False,
    loaded: bool = False,
    dig: Mapping[str, Any] | None = None,
    camera: str | None = None,
    xr: bool = False,
    out: Source | None = None,
    detail: bool | None = None,
    seed: int | None = None,
    kernels: Sequence[Source] = (),
    progress: Progress | None = None,
    **viewpoint: Any,
) -> dict[str, Any]:
    """Time one task, and return what `immersive bench --json` prints.

    `dig` holds keys of `[dig]`, and `viewpoint` may hold `time`, `at`, `ride` and `play`.
    """
    usual = task_named(task)
    frames = usual.frames if frames is None else frames
    speed = usual.speed_m_s if speed is None else speed
    refresh = usual.refresh_hz if refresh is None else refresh
    for option, value, least, most in (
        ("frames", frames, 1, _MOST_FRAMES),
        ("speed", speed, 0, _FASTEST_M_S),
        ("refresh", refresh, 1, _FASTEST_HZ),
    ):
        if not least <= value <= most:
            raise ImmersiveError(f"--{option} must be from {least} to {most:,.0f}.")
    check_lens(90.0, size or usual.size_px)
    if dig and not usual.digs:
        raise ImmersiveError("The options for digging need --task dig or --task everything.")
    if out is not None and task == "wall":
        raise ImmersiveError("--task wall saves no frame. Use `immersive render --display`.")
    if usual.site is not None:
        sources, viewpoint = sources or (usual.site,), {"ride": "flight"} | viewpoint
    simulator = Simulator(*sources, detail=detail, seed=seed, kernels=kernels, progress=progress)
    with closing(simulator), display_errors():
        course = Course(
            frames,
            size or usual.size_px,
            quality_named(quality).name,
            speed,
            usual.rate if rate is None else rate,
            refresh,
            stereo,
            governor,
            lens,
            loaded or usual.loaded,
            task == "drive",
            chosen_dig(simulator._scene.dig, usual.digs and {"starts": True, **(dig or {})}),
            camera,
            xr,
            None if out is None else os.fspath(out),
        )
        figures = _timed(task, simulator, course, viewpoint, size)
    return {"task": task, "quality": course.quality, "frames": frames, **figures}


def _timed(
    task: str,
    simulator: Simulator,
    course: Course,
    viewpoint: dict[str, Any],
    size: tuple[int, int] | None,
) -> dict[str, Any]:
    from immersive.app.benchmark import camera, walk, wall
    from immersive.scene.viewpoint import Viewpoint

    if task == "sensor":
        return camera.time_camera(simulator, viewpoint.get("at"), course, camera.Sinking(), size)
    timed = wall.time_wall if task == "wall" else walk.time_headset
    return timed(simulator._world(detail_by_default=True), Viewpoint(**viewpoint), course)
