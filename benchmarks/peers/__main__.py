"""Time each renderer on the 10 m site, and measure its ground against a float64 trace.

    pip install ".[peers]"
    python -m benchmarks.peers DEM_FOLDER [--size 640x360] [--only vtk] [--out FOLDER]

Each has a process of its own, and turns round at two heights. They draw a frame each in turn, so
that a change in the machine's speed falls on all alike.
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.peers.site import Shot, Site
from immersive.app.parsing import parse_size

RENDERERS = "low", "medium", "high", "vtk", "panda3d"
HEIGHTS_AND_TILTS = (2.0, -10.0), (1500.0, -25.0)
_WARM_UP_FRAMES, _JUDGED_HEADINGS = 3, 4


def opened(name, site, size_px):
    if name == "vtk":
        from benchmarks.peers.with_vtk import Vtk

        return Vtk(site, size_px)
    if name == "panda3d":
        from benchmarks.peers.with_panda import Panda

        return Panda(site, size_px)
    from benchmarks.peers.ours import Ours

    return Ours(site, size_px, name)


@cache
def held(name, dem_folder, size_px):
    site = Site(dem_folder)
    return site, opened(name, site, size_px)


def frame_ms(name, asked, shot):
    _, renderer = held(name, asked.dem_folder, asked.size)
    renderer.aim(shot)
    start_s = time.perf_counter()
    renderer.draw()
    return 1e3 * (time.perf_counter() - start_s)


def judged(name, asked, height_m, tilt_deg):
    """Return the cells of a row that follow the time."""
    (site, renderer), errors = held(name, asked.dem_folder, asked.size), []
    for index in range(_JUDGED_HEADINGS):
        renderer.aim(shot := Shot(height_m, 35 + 360 * index / _JUDGED_HEADINGS, tilt_deg))
        renderer.draw()
        image, depths_m = renderer.read()
        errors.append(site.errors(shot, depths_m))
    if asked.out is not None:
        Image.fromarray(image).save(asked.out / f"{name}-{height_m:g}.png")
    off_m, off_px = np.concatenate(errors, axis=1)
    figures = *np.percentile(off_px, (50, 99)), np.percentile(off_m, 99)
    return *(f"{figure:.2f}" for figure in figures), f"{len(off_m):,}", renderer.driver


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dem_folder", type=Path)
    parser.add_argument("--size", type=parse_size, default=(640, 360))
    parser.add_argument("--frames", type=int, default=72)
    parser.add_argument("--only", action="append", choices=RENDERERS)
    parser.add_argument("--out", type=Path, help="a folder for pictures")
    asked = parser.parse_args()
    print("| Renderer | Eye, m | ms | Median error, px | p99, px | p99, m | Pixels | Driver |")
    print("|---|---|---|---|---|---|---|---|", flush=True)
    from benchmarks.peers import __main__ as importable  # A child cannot find __main__'s.

    with ExitStack() as stack:
        pools = {
            name: stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
            for name in asked.only or RENDERERS
        }
        for height_m, tilt_deg in HEIGHTS_AND_TILTS:
            times_ms = {name: [] for name in pools}
            for index in range(-_WARM_UP_FRAMES, asked.frames):
                shot = Shot(height_m, 360 * index / asked.frames, tilt_deg)
                for name, pool in pools.items():
                    times_ms[name].append(
                        pool.submit(importable.frame_ms, name, asked, shot).result()
                    )
            for name, pool in pools.items():
                cells = pool.submit(importable.judged, name, asked, height_m, tilt_deg).result()
                median_ms = np.median(times_ms[name][_WARM_UP_FRAMES:])
                print(
                    f"| {name} | {height_m:g} | {median_ms:.2f} | {' | '.join(cells)} |", flush=True
                )


if __name__ == "__main__":
    main()
