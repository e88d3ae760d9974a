"""What following the soil costs the CPU at `high`: python benchmarks/lasting_soil.py

No GL and no solver runs. Times are CPU time, so a busy machine changes them little.
"""

import itertools
import json
import time
from collections.abc import Callable
from contextlib import closing

import numpy as np

from immersive.geometry.body import body_from_local
from immersive.geometry.chart import Chart, chart_origin
from immersive.geometry.plot import plot_at
from immersive.geometry.vectors import unit, vec3
from immersive.render.soil_patches import SoilPatcher
from immersive.render.streaming import Streamer
from immersive.scene.sites import scene_from
from immersive.scene.trails import Gait
from immersive.scene.world import World
from immersive.terrain.dem_spec import DemSpec

TILE_TEXELS, BASE_M, MARCH_TEXELS = 128, 2.0**-8, 64
LEVELS = range(1, 9)  # Those that hold soil, for a standing eye.
AXES = body_from_local(-85.0, 70.0)


def measured(world: World, change: Callable[[int], object], count: int) -> dict[str, float]:
    chart = Chart(chart_origin(AXES[:, 2]), world.body.radius_m)
    with (
        closing(Streamer(world.surface, TILE_TEXELS, BASE_M, LEVELS[-1], LEVELS.stop)) as streamer,
        closing(SoilPatcher(world.surface, streamer, TILE_TEXELS, BASE_M, MARCH_TEXELS)) as patcher,
    ):
        while streamer.advance(chart, AXES[:, 2], LEVELS, 1 << 20) or streamer.busy:
            streamer.wait()
        rows = []
        for step in range(count):
            all_s, own_s = time.process_time(), time.thread_time()
            change(step)
            patcher.advance([], AXES[:, 0])
            patcher.wait()
            patch = patcher.advance([], AXES[:, 0])
            all_s, own_s = time.process_time() - all_s, time.thread_time() - own_s
            if patch is not None:
                traced = len(patch.traced)
                rows.append((1e3 * own_s, 1e3 * (all_s - own_s), len(patch.blocks), traced))
    names = "frame_thread_ms", "worker_ms", "blocks_uploaded", "blocks_traced"
    return dict(zip(names, np.median(rows, axis=0).round(2).tolist(), strict=True))


def main() -> None:
    with closing(World(scene_from(["polar-highlands"], DemSpec("")), detail=True)) as world:
        soil, radius_m = world.soil, world.body.radius_m
        gait = Gait(world.surface, vec3(AXES[:, 2]))

        def tread(step: int) -> None:
            at_m = 1.5 * np.cos(0.42 * step), 1.5 * np.sin(0.42 * step), radius_m
            if (marks := gait.to(vec3(unit(AXES @ at_m)))) is not None:
                soil.add_marks(marks)

        plot = plot_at(AXES[:, 2], radius_m, world.surface.height_m(AXES[:, 2]))
        ground_m = soil.ground_of(plot)[226:286, 226:286]
        depths_m = itertools.cycle((0.01, 0.02))

        def scrape(_: int) -> None:
            soil.reshape(plot, 226, 226, ground_m - next(depths_m))

        for name, change in ("60 x 60 nodes dug", scrape), ("a boot print", tread):
            print(json.dumps({"case": name, **measured(world, change, 60)}))


if __name__ == "__main__":
    main()
