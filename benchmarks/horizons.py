"""Our skylines beside GRASS's r.horizon: python -m benchmarks.horizons DEM

Both work on one core, on a polar stereographic DEM and nothing beyond it. Each one's error is
against rays of a twentieth of a pixel over the bilinear surface, on a sphere. That is the Moon for
ours, and the Earth for r.horizon, which knows no other.
"""

import math
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import rasterio

from immersive import Simulator
from immersive.planning.grids import Window
from immersive.planning.sweep import Sheet
from tests.support.dems import RADIUS_M, bilinear, write_dem

BEARINGS_DEG = range(10, 310, 75)  # From the map's x toward its y, as r.horizon counts.
PIXELS, EDGE_PX, EARTH_M = 3000, 100, 6_371_000.0


def truth_deg(heights_m, pixel_m, rows, cols, bearing_deg, radius_m):
    """Return the skyline, or NaN where it lies near the DEM's edge, beyond which we differ."""
    steps = np.concatenate(([0.01], np.arange(0.05, 20, 0.05), np.arange(20, 2300, 0.25)))
    across, down = math.cos(math.radians(bearing_deg)), -math.sin(math.radians(bearing_deg))
    found = []
    for row, col in zip(rows, cols, strict=True):
        x, y = col + across * steps, row + down * steps
        room = np.minimum(np.minimum(x, y), np.minimum(heights_m.shape[1] - x, len(heights_m) - y))
        radii_m = radius_m + bilinear(heights_m, x[room > 1], y[room > 1])
        turns = steps[room > 1] * pixel_m / radius_m
        rises = np.arctan2(
            radii_m * np.cos(turns) - radius_m - heights_m[row, col], radii_m * turns
        )
        # Above the level, no ground that we make up beyond the edge can be the skyline.
        sure = room[rises.argmax()] > 20 and rises.max() > math.radians(5)
        found.append(math.degrees(rises.max()) if sure else math.nan)
    return np.array(found)


def read(path):
    with rasterio.open(path) as file:
        return file.read(1).astype(float) * file.scales[0] + file.offsets[0], file.res[0]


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
        # It counts bearings from true east, so it gets the same pixels where that is the map's x.
        heights_m, pixel_m = read(path)
        path = write_dem(Path(folder, "dem.tif"), heights_m, pixel_m, crs="EPSG:4087")
        subprocess.run(["grass", "-c", path, "-e", f"{folder}/db"], check=True, capture_output=True)

        def grass(*words):
            command = ["grass", f"{folder}/db/PERMANENT", "--exec", *words, "--quiet"]
            start_s = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            return time.perf_counter() - start_s

        grass("r.in.gdal", f"input={path}", "output=dem")
        idle_s = grass("g.region", "raster=dem")
        bearings = (
            f"start={BEARINGS_DEG.start}",
            f"end={BEARINGS_DEG.stop}",
            f"step={BEARINGS_DEG.step}",
        )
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
    ground_m, size_m = read(dem)
    places = np.random.default_rng(0).integers(EDGE_PX, min(ground_m.shape) - EDGE_PX, (2, PIXELS))
    print("Seconds to prepare, and for a bearing; error in degrees")
    runs = {"Immersive": (ours_deg, RADIUS_M)}
    runs |= {f"r.horizon, distance={d}": (partial(theirs_deg, step=d), EARTH_M) for d in (1.0, 0.5)}
    for name, (run, sphere_m) in runs.items():
        truths = [truth_deg(ground_m, size_m, *places, b, sphere_m) for b in BEARINGS_DEG]
        angles_deg, (first_s, each_s) = run(dem)
        errors = abs(angles_deg[:, *places] - truths)[np.isfinite(truths)]
        spread = f"mean {errors.mean():.3f}, p99 {np.percentile(errors, 99):.3f}"
        print(f"{name:24} {first_s:5.2f} {each_s:6.2f}   {spread}, of {len(errors):,}", flush=True)
