"""A body's mesh in chunks, each with levels of detail that keep its border, so no crack opens."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.terrain.small_body.figure import Figure
from immersive.terrain.small_body.meshes import whole_triangles

_CHUNK_TRIANGLES = 2048
_CELL_FACETS = (2.5, 5.0, 12.0, 40.0)

Level = tuple[NDArray[Any], float]


def chunks_of(figure: Figure, facet_m: float) -> list[tuple[Array, list[Level]]]:
    """Return each chunk's box, and its triangles and their error at each level."""
    vertices_m, triangles, boxes_m = figure.tree
    # The tree's nodes of one depth are compact, and are runs of the triangles.
    count = min(1 << (len(triangles) // _CHUNK_TRIANGLES).bit_length(), len(boxes_m) // 2)
    starts = np.arange(count + 1) * len(triangles) // count
    owners = np.repeat(np.arange(count), np.diff(starts))
    home = np.zeros(len(vertices_m), np.int64)
    home[triangles] = owners[:, None]
    inner = np.ones(len(vertices_m), bool)
    inner[triangles[home[triangles] != owners[:, None]]] = False
    inner_ids = np.flatnonzero(inner)
    inner_m, places = vertices_m[inner_ids], np.arange(len(vertices_m), dtype=np.int32)

    levels: list[list[Level]] = [[(part, 0.0)] for part in np.split(triangles, starts[1:-1])]
    errors_m = np.zeros(count)
    for facets in _CELL_FACETS:
        cells = np.floor(inner_m / (facets * facet_m)).astype(np.int64) % 4096
        keys = cells @ (1, 1 << 12, 1 << 24) + (home[inner_ids] << 36)
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        places[inner_ids] = leaders = inner_ids[firsts][groups]
        strays_m = np.einsum("ij,ij->i", inner_m - vertices_m[leaders], figure.normals[leaders])
        np.maximum.at(errors_m, home[inner_ids], np.abs(strays_m))
        for own, error_m in zip(levels, errors_m.tolist(), strict=True):
            own.append((whole_triangles(places[own[0][0]]), error_m))
    return list(
        zip(boxes_m[count : 2 * count].reshape(-1, 2, 3).astype(float), levels, strict=True)
    )
