"""Time each renderer on the 10 m site, and measure its ground against a float64 trace.

    pip install ".[peers]"
    python -m benchmarks.peers DEM_FOLDER [--size 640x360] [--only vtk] [--out FOLDER]

Each has a process of its own, and turns once round at two heights.
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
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


def measure(name, asked):
    site = Site(asked.dem_folder)
    renderer = opened(name, site, asked.size)
    for height_m, tilt_deg in HEIGHTS_AND_TILTS:
        times_ms, errors = [], []
        for index in range(-_WARM_UP_FRAMES, asked.frames):
            renderer.aim(Shot(height_m, 360 * index / asked.frames, tilt_deg))
            start_s = time.perf_counter()
            renderer.draw()
            times_ms += [1e3 * (time.perf_counter() - start_s)] * (index >= 0)
        for index in range(_JUDGED_HEADINGS):
            renderer.aim(shot := Shot(height_m, 35 + 360 * index / _JUDGED_HEADINGS, tilt_deg))
            renderer.draw()
            image, depths_m = renderer.read()
            errors.append(site.errors(shot, depths_m))
        if asked.out is not None:
            Image.fromarray(image).save(asked.out / f"{name}-{height_m:g}.png")
        off_m, off_px = np.concatenate(errors, axis=1)
        figures = np.median(times_ms), *np.percentile(off_px, (50, 99)), np.percentile(off_m, 99)
        cells = " | ".join(f"{figure:.2f}" for figure in figures)
        print(
            f"| {name} | {height_m:g} | {cells} | {len(off_m):,} | {renderer.driver} |", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dem_folder", type=Path)
    parser.add_argument("--size", type=parse_size, default=(640, 360))
    parser.add_argument("--frames", type=int, default=24)
    parser.add_argument("--only", action="append", choices=RENDERERS)
    parser.add_argument("--out", type=Path, help="a folder for pictures")
    asked = parser.parse_args()
    print("| Renderer | Eye, m | ms | Median error, px | p99, px | p99, m | Pixels | Driver |")
    print("|---|---|---|---|---|---|---|---|", flush=True)
    from benchmarks.peers.__main__ import measure as importable  # A child cannot find __main__'s.

    for name in asked.only or RENDERERS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(importable, name, asked).result()


if __name__ == "__main__":
    main()
