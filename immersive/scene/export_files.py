"""The files that exported tiles are written as."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array


def write_geotiff(
    path: Path, heights_m: Array, crs: str, corner: tuple[float, float], step: float
) -> None:
    """Rows run from north to south, and `corner` is the outer one of the first pixel."""
    import rasterio

    (height, width), transform = (
        heights_m.shape,
        rasterio.Affine(step, 0, corner[0], 0, -step, corner[1]),
    )
    with rasterio.open(
        path,
        "w",
        "GTiff",
        width,
        height,
        1,
        crs,
        transform,
        "float32",
        compress="deflate",
        predictor=3,
    ) as file:
        file.write(heights_m.astype(np.float32), 1)
        file.units = ("metre",)


def write_mesh(
    path: Path, vertices_m: NDArray[np.floating], triangles: NDArray[np.integer]
) -> None:
    """OBJ keeps the axes, with z up. glTF has y up, as its standard asks: x, z, -y."""
    import trimesh

    if path.suffix.lower() == ".glb":
        vertices_m = vertices_m[:, (0, 2, 1)] * (1, 1, -1)
    mesh = trimesh.Trimesh(vertices_m, triangles, process=False)
    if path.suffix.lower() == ".glb":
        mesh.export(path, "glb", include_normals=True)
    else:
        mesh.export(path, "obj", digits=5, header="Metres")
