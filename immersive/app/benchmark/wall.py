"""How fast one node draws two of a wall's screens, behind the real barrier."""

import math
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from displays.context import OffscreenContext
from immersive.app.benchmark.course import WARM_UP_FRAMES, Course, missed_percent, summary
from immersive.app.wall.master import Wall
from immersive.app.wall.options import wall_options
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import window_head
from immersive.simulation.step import step

_SCREENS, _PATIENCE_S = 2, 60.0


def time_wall(world: World, viewpoint: Viewpoint, course: Course) -> dict[str, Any]:
    """A frame is timed from its cue until the node is told to swap. The master walks and turns."""
    state, times_ms = place(world, viewpoint).state, list[float]()
    rig = replace(state.rig, flying=False, pitch_deg=-12.0, speed_m_s=course.speed_m_s)
    state, period_s = replace(state, rig=rig), 1 / course.refresh_hz
    with tempfile.TemporaryDirectory() as folder:
        (layout := Path(folder, "wall.toml")).write_text(
            f"[wall]\ncolumns = {_SCREENS}\npixels = {list(course.size_px)}\n"
            "diagonal_in = 65\ndistance_m = 1.5\n",
            "utf-8",
        )
        with closing(Wall(wall_options(layout, port=0), Path(folder), course.quality)) as wall:
            while len(times_ms) < course.frames:
                start_s, shown = time.perf_counter(), wall.frames
                if shown >= WARM_UP_FRAMES:
                    turn_deg = 30 * period_s * (1 + math.sin(shown / 40))
                    state = step(world, state, Inputs((0, 1, 0), turn_deg=turn_deg), period_s)
                cued_s = time.perf_counter()
                wall.show(world, state, window_head(state.rig), waits=True)
                wall.wait(_PATIENCE_S)
                wall.check(every_node=True)
                if shown >= WARM_UP_FRAMES:
                    times_ms.append(1e3 * (time.perf_counter() - cued_s))
                time.sleep(max(start_s + period_s - time.perf_counter(), 0.0))
    with closing(OffscreenContext()):
        from immersive.render.gl.driver import current_driver

        return {
            "renderer": current_driver().renderer,
            "site": world.title,
            "size": course.size_px,
            "views": _SCREENS,
            "frame_ms": summary(times_ms),
            "missed_percent": missed_percent(times_ms, course),
        }
