"""Bare shapes against Embree on their meshes: python -m benchmarks.shapes FILE.obj..."""

import sys
from pathlib import Path

import numpy as np

from immersive import Simulator
from tests.support.shapes import judge, mesh_m

# Toward the eye and toward the Sun: phases from 25° to 105°.
VIEWS = (
    ((0.1, -1, 0.2), (0.5, -1, 0.4)),
    ((0.3, 1, -0.3), (1, 0.2, 0.1)),
    ((0.1, 0.1, 1), (0.2, -1, -0.2)),
    ((1, 0.3, -0.4), (0.3, 0.4, -1)),
)

if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        mesh = mesh_m(path)
        with Simulator(path, detail=False) as body:
            diameter_m = body.shape().diameter_m
            for view in VIEWS:
                eye, sun = (np.array(each) / np.linalg.norm(each) for each in view)
                frame = body.render(
                    eye=3 * mesh.scale * eye, target=(0, 0, 0), sun_dir=sun, fov=18, size=(512, 512)
                )
                gaps_m, alike = judge(mesh, frame, sun)
                print(
                    f"{path.name}: 99% within {np.quantile(gaps_m, 0.99) / diameter_m:.4%} of the "
                    f"diameter; {alike.mean():.2%} lit alike"
                )
