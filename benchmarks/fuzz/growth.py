"""Each kind of file at a usual size and at ten times that: processor time, and peak memory."""

import math
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import tomli_w

from benchmarks.fuzz import files, samples, worlds
from displays.wall.files import read_layout
from displays.wall.warps import read_mask, read_warp
from immersive import Pin, Traverse
from immersive.scene.scene import read_scene
from immersive.sensors.real_images import read_image
from immersive.sky.text_kernel import read_assignments
from tests.support.dems import write_dem

Make = Callable[[int], bytes]


def _scene(rocks: int) -> bytes:
    placed = [{"lat_deg": n / 1e5, "lon_deg": 1.5, "diameter_m": 0.5} for n in range(rocks)]
    return tomli_w.dumps({"generated": "moon", "edits": {"placed": placed}}).encode()


def _layout(screens: int) -> bytes:
    text = samples.kept("config/walls/wall-3x2.toml")["wall-3x2.toml"]
    return text.replace(b"columns = 3", b"columns = %d" % (screens // 2))


def _kernel(lines: int) -> bytes:
    return b"\\begindata\n" + b"".join(b"N%d = ( 1.5D3, 'text' )\n" % n for n in range(lines))


def _traverse(path: Path, pins: int) -> bytes:
    Traverse(tuple(Pin(n / 1e5, 1.5, f"Stop {n}", 60.0) for n in range(pins))).save(path)
    return path.read_bytes()


def _dem(path: Path, side: int) -> bytes:
    return write_dem(path, np.random.default_rng(0).random((side, side))).read_bytes()


def _square(make: Make) -> Make:
    return lambda count: make(round(math.sqrt(count)))


def _measured(use: Callable[[Path], object], path: Path) -> tuple[float, float]:
    """Return the better of two times in seconds, and the peak of Python's and numpy's in MB."""
    times_s = []
    for _ in range(2):
        began_s = time.process_time()
        use(path)
        times_s.append(time.process_time() - began_s)
    tracemalloc.start()
    use(path)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times_s), peak_bytes / 1e6


def print_table(folder: Path) -> None:
    with worlds.trajectories(folder) as paths:
        kinds: list[tuple[str, str, int, Make, Callable[[Path], object]]] = [
            ("scene.toml", "rocks", 200, _scene, read_scene),
            ("layout.toml", "screens", 6, _layout, read_layout),
            ("rocks.csv", "rows", 5000, samples.catalogue_csv, files.catalogue),
            ("rocks.json", "rows", 5000, samples.catalogue_json, files.catalogue),
            ("craters.geojson", "rows", 5000, samples.catalogue_geojson, files.catalogue),
            ("trajectory.csv", "frames", 1000, samples.trajectory, paths.use),
            ("flight.fli", "frames", 1000, samples.flight, paths.use),
            ("orbit.oem", "states", 1440, samples.oem, files.oem),
            ("orbit.xml", "states", 1440, samples.oem_xml, files.oem),
            ("kernel.tpc", "lines", 2000, _kernel, read_assignments),
            ("shape.icq", "cells", 64**2, _square(samples.icq), files.shape),
            ("dem.tif", "pixels", 10**6, _square(partial(_dem, folder / "made.tif")), files.dem),
            ("mask.png", "pixels", 2 * 10**6, _square(partial(samples.picture, "png")), read_mask),
            ("image.fits", "pixels", 10**6, _square(partial(samples.picture, "fits")), read_image),
        ]
        for form in "json", "geojson", "csv", "kml":
            make = partial(_traverse, folder / f"made.{form}")
            kinds.append((f"traverse.{form}", "pins", 500, make, Traverse.read))
        for form in "data", "pfm", "obj":
            grid = _square(partial(samples.warp, form))
            kinds.append((f"warp.{form}", "nodes", 6000, grid, read_warp))
        for form in "glb", "obj", "ply":
            mesh = partial(samples.mesh, form)
            kinds.append((f"model.{form}", "triangles", 10_000, mesh, files.model))
        for form in "obj", "tab", "ply", "stl":
            mesh = partial(samples.mesh, form)
            kinds.append((f"shape.{form}", "triangles", 50_000, mesh, files.shape))
        print("| File | Usual size | ms | MB | Ten times: ms | MB |\n|---|---|---|---|---|---|")
        for name, things, count, make_any, use in kinds:
            cells = [f"`{name}`", f"{count:,} {things}"]
            for times in 1, 10:
                (path := folder / f"{times}-{name}").write_bytes(make_any(times * count))
                time_s, peak_mb = _measured(use, path)
                cells += f"{1e3 * time_s:,.1f}", f"{peak_mb:,.1f}"
            print(f"| {' | '.join(cells)} |", flush=True)
