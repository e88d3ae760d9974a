"""Import an OBJ of 20 million triangles, twice: python -m benchmarks.large_shape FILE.obj

The file, of about 0.9 GB, is written first if it is missing. Linux only.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

CELLS = 1291


def write(path: Path) -> None:
    from immersive.terrain.small_body.cube import cube_of

    cube = cube_of(CELLS)
    ups = cube.directions()
    x, y, z = ups.T
    lumps = sum(
        0.15 / k * np.sin(k * x + 1) * np.sin(k * y) * np.cos(k * z) for k in (2, 9, 40, 200)
    )
    parts = ("v %.7f %.7f %.7f\n", ups * (1 + lumps)[:, None] * (0.3, 0.26, 0.24))
    with path.open("w") as file:
        for line, rows in parts, ("f %d %d %d\n", cube.triangles + 1):
            for block in np.array_split(rows, 200):
                file.write(line * len(block) % tuple(block.ravel().tolist()))


def timed(title: str, *arguments: object) -> None:
    start_s = time.perf_counter()
    child = subprocess.Popen((sys.executable, "-m", "immersive", *map(str, arguments)))
    peak_gb = os.wait4(child.pid, 0)[2].ru_maxrss * 1024 / 1e9
    print(f"{title}: {time.perf_counter() - start_s:.1f} s, {peak_gb:.2f} GB at the peak")


if __name__ == "__main__":
    shape = Path(sys.argv[1])
    if len(sys.argv) > 2:
        write(shape)
        sys.exit()
    if not shape.exists():  # In a process of its own, whose memory the imports do not inherit.
        subprocess.run((sys.executable, "-m", __spec__.name, shape, "write"), check=True)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["IMMERSIVE_CACHE"] = cache
        timed("Import", "shape", shape)
        timed("From the cache", "shape", shape)
        for title in "First probe with detail", "Second probe with detail":
            timed(title, "probe", shape, "--detail", "--at", "10,20")
