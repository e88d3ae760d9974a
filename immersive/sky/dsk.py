"""Shapes in SPICE's digital shape kernels."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.sky.pool import KernelPool, explain

_PLATE_MODEL = 2


def read_dsk(path: Path) -> tuple[Array, NDArray[np.int32]]:
    """Return the vertices, in kilometres, and the triangles of all the plate segments."""
    import spiceypy

    vertices_km, triangles = [np.empty((0, 3))], [np.empty((0, 3), np.int32)]
    with KernelPool([path]), spiceypy.no_found_check():
        try:
            if not spiceypy.ktotal("DSK"):
                raise ImmersiveError(f"{path} is not a SPICE shape kernel (DSK).")
            handle = spiceypy.kdata(0, "DSK")[3]
            segment, found = spiceypy.dlabfs(handle)
            while found:
                if spiceypy.dskgd(handle, segment).dtype == _PLATE_MODEL:
                    vertex_count, plate_count = spiceypy.dskz02(handle, segment)
                    plates = spiceypy.dskp02(handle, segment, 1, plate_count)
                    triangles.append(plates - 1 + sum(map(len, vertices_km)))
                    vertices_km.append(spiceypy.dskv02(handle, segment, 1, vertex_count))
                segment, found = spiceypy.dlafns(handle, segment)
        except spiceypy.SpiceyError as error:
            raise ImmersiveError(f"SPICE cannot read the shape {path}: {explain(error)}") from None
    return np.concatenate(vertices_km), np.concatenate(triangles).astype(np.int32)
