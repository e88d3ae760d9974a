"""Our skylines beside GRASS's r.horizon: python -m benchmarks.horizons DEM

Both work on one core, on a polar stereographic DEM and nothing beyond it. Each one's error is
against rays of a twentieth of a pixel over the bilinear surface, on the sphere.
"""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio

from immersive import Simulator
from immersive.planning.grids import Window
from immersive.planning.sweep import Sheet
from tests.support.dems import RADIUS_M, bilinear

BEARINGS_DEG = range(10, 360, 45)  # From the map's x toward its y, as r.horizon counts.
PIXELS, EDGE_PX = 2000, 100


def truth_deg(heights_m, pixel_m, rows, cols, bearing_deg):
    """Return the skyline, or NaN where it lies near the DEM's edge, beyond which we differ."""
    steps = np.concatenate(([0.01], np.arange(0.05, 20, 0.05), np.arange(20, 2300, 0.25)))
    across, down = math.cos(math.radians(bearing_deg)), -math.sin(math.radians(bearing_deg))
    found = []
    for row, col in zip(rows, cols, strict=True):
        x, y = col + across * steps, row + down * steps
        room = np.minimum(np.minimum(x, y), np.minimum(heights_m.shape[1] - x, len(heights_m) - y))
        radii_m = RADIUS_M + bilinear(heights_m, x[room > 1], y[room > 1])
        turns = steps[room > 1] * pixel_m / RADIUS_M
        rises = np.arctan2(
            radii_m * np.cos(turns) - RADIUS_M - heights_m[row, col], radii_m * turns
        )
        # Above the level, no ground that we make up beyond the edge can be the skyline.
        sure = room[rises.argmax()] > 20 and rises.max() > math.radians(5)
        found.append(math.degrees(rises.max()) if sure else math.nan)
    return np.array(found)


def ours_deg(path):
    with Simulator(path) as site:
        surface = site._world(False).surface
        grid = surface.stack.dems[0].map
        Sheet(surface, grid, Window(slice(0, 4), slice(0, 4)), lambda: None).skyline(0.0, 0.0)
        start_s = time.perf_counter()
        sheet = Sheet(surface, grid, Window(slice(0, grid.rows), slice(0, grid.cols)), lambda: None)
        ready_s = time.perf_counter()
        tangents = [sheet.skyline(math.radians(bearing), 0.0) for bearing in BEARINGS_DEG]
        spans_s = ready_s - start_s, (time.perf_counter() - ready_s) / len(tangents)
    # Ours are over one plane, and these are over each pixel's own level.
    ups = sheet.points_body_m / np.linalg.norm(sheet.points_body_m, axis=2, keepdims=True)
    x, y, z = np.moveaxis(ups @ sheet.nest.axes, 2, 0)
    pairs = zip(tangents, np.radians(BEARINGS_DEG), strict=True)
    sines = [(x * np.cos(b) + y * np.sin(b) + z * t) / np.hypot(1, t) for t, b in pairs]
    return np.degrees(np.arcsin(sines)), spans_s


def theirs_deg(path, step):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["grass", "-c", path, "-e", f"{folder}/db"], check=True, capture_output=True)

        def grass(*words):
            command = ["grass", f"{folder}/db/PERMANENT", "--exec", *words, "--quiet"]
            start_s = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            return time.perf_counter() - start_s

        grass("r.in.gdal", f"input={path}", "output=dem")
        idle_s = grass("g.region", "raster=dem")
        bearings = f"start={BEARINGS_DEG.start}", "end=360", f"step={BEARINGS_DEG.step}"
        busy_s = grass(
            "r.horizon", "-d", "elevation=dem", "output=h", f"distance={step}", *bearings
        )
        found = []
        for bearing in BEARINGS_DEG:
            grass("r.out.gdal", "-c", f"input=h_{bearing:03}", f"output={folder}/{bearing}.tif")
            with rasterio.open(f"{folder}/{bearing}.tif") as file:
                found.append(file.read(1))
    return np.array(found), (0.0, (busy_s - idle_s) / len(found))


if __name__ == "__main__":
    dem = Path(sys.argv[1])
    with rasterio.open(dem) as source:
        ground_m, size_m = source.read(1) * source.scales[0] + source.offsets[0], source.res[0]
    places = np.random.default_rng(0).integers(EDGE_PX, min(ground_m.shape) - EDGE_PX, (2, PIXELS))
    truths = np.array([truth_deg(ground_m.astype(float), size_m, *places, b) for b in BEARINGS_DEG])
    print(f"{np.isfinite(truths).sum():,} rays; seconds to prepare and a bearing; degrees of error")
    for name, run in (
        ("Immersive", ours_deg),
        *((f"r.horizon distance={d}", lambda p, d=d: theirs_deg(p, d)) for d in (1.0, 0.5)),
    ):
        angles_deg, (first_s, each_s) = run(dem)
        errors = abs(angles_deg[:, *places] - truths)[np.isfinite(truths)]
        print(
            f"{name:24} {first_s:5.2f} {each_s:6.2f}   mean {errors.mean():.3f}, p99 {np.percentile(errors, 99):.3f}",
            flush=True,
        )
