"""Where a model's nodes are, once its joints have turned."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.mesh import Model
from immersive.geometry.vectors import Array
from immersive.terrain.compiled import kernel


@lru_cache(32)
def prop_from_nodes(
    model: Model,
    joints: tuple[tuple[str, float], ...],
    struts: tuple[tuple[str, float, float], ...] = (),
) -> Array:
    """Return each node's pose, shape (nodes, 4, 4). Callers share it, and must not change it."""
    named, parents, rests = _skeleton(model)
    moves, poses = np.zeros((len(parents), 3)), rests.copy()
    for name, angle_rad in joints:
        for index in named.get(name, ()):
            moves[index, 0] = angle_rad
    for name, steer_rad, lift in struts:
        for index in named.get(name, ()):
            moves[index, 1:] = steer_rad, lift
    _pose(parents, moves, poses)
    return poses


@lru_cache(32)
def _skeleton(model: Model) -> tuple[dict[str, list[int]], NDArray[np.int64], Array]:
    """Return the nodes of each name, their parents, and their poses at rest within those."""
    named: dict[str, list[int]] = {}
    for index, node in enumerate(model.nodes):
        named.setdefault(node.name, []).append(index)
    rests = np.array([node.parent_from_node for node in model.nodes], float).reshape(-1, 4, 4)
    return named, np.array([node.parent for node in model.nodes], np.int64), rests


@kernel
def _pose(parents: NDArray[np.int64], moves: Array, poses: Array) -> None:
    """Turn, steer and lift each node by its row of `moves`, and hang it on its parent."""
    for index in range(len(parents)):
        pose, parent = poses[index], poses[parents[index]]
        turn_rad, steer_rad, lift = moves[index, 0], moves[index, 1], moves[index, 2]
        for row in range(3):
            x, y, z = pose[row, 0], pose[row, 1], pose[row, 2]
            pose[row, 0] = x * math.cos(steer_rad) + y * math.sin(steer_rad)
            y = y * math.cos(steer_rad) - x * math.sin(steer_rad)
            pose[row, 1] = y * math.cos(turn_rad) + z * math.sin(turn_rad)
            pose[row, 2] = z * math.cos(turn_rad) - y * math.sin(turn_rad)
            pose[row, 3] += lift * z
        for column in range(4 if parents[index] >= 0 else 0):
            x, y, z, w = pose[0, column], pose[1, column], pose[2, column], pose[3, column]
            for row in range(3):
                turned = parent[row, 0] * x + parent[row, 1] * y + parent[row, 2] * z
                pose[row, column] = turned + parent[row, 3] * w
