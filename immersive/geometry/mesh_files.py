"""Models from glTF, OBJ and PLY files, in our axes: x right, y forward, z up."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.mesh import Mesh, Model, Node
from immersive.geometry.mesh_detail import levels_of_detail
from immersive.geometry.mesh_edit import joined, transformed
from immersive.geometry.mesh_gltf import read_gltf
from immersive.geometry.mesh_plain import read_obj, read_ply
from immersive.geometry.mesh_sources import (
    DAMAGE,
    MAX_TRIANGLES,
    OURS_FROM_Y_UP,
    BadModelError,
    check_count,
    check_reach,
    noting_side_files,
)
from immersive.geometry.vectors import Array

Up = Literal["y", "z"]

_FORMATS: dict[str, tuple[Callable[[Path], list[Node]], Up]] = {
    ".glb": (read_gltf, "y"),
    ".gltf": (read_gltf, "y"),
    ".obj": (read_obj, "y"),
    ".ply": (read_ply, "z"),
}


def read_model(path: Path, up: Up | None = None) -> Model:
    """Read a model in metres, keeping its origin, and make its levels of detail.

    `up` is the file's vertical axis: unless given, y for glTF and OBJ, and z for PLY. Every node's
    transform comes out rigid: scales and mirrorings are applied to the meshes.
    """
    with _explained(path):
        if up not in (None, "y", "z"):
            raise BadModelError(f'its up axis is given as {up!r}. Use "y" or "z".')
        nodes, usual_up = _nodes(path)
        count = sum(len(mesh.triangles) for node in nodes for mesh in node.meshes)
        if not count:
            raise BadModelError("it has no triangles. Points and lines are not drawn.")
        check_count(count, MAX_TRIANGLES, "triangles")
        return _rigid(nodes, OURS_FROM_Y_UP if (up or usual_up) == "y" else np.eye(4))


def model_files(path: Path) -> tuple[Path, ...]:
    """Return a model's file, then the buffers, libraries and pictures that reading it opens."""
    with _explained(path), noting_side_files() as found:
        _nodes(path)
    return tuple(dict.fromkeys((path, *found)))


def _nodes(path: Path) -> tuple[list[Node], Up]:
    if not path.is_file():
        raise BadModelError("there is no such file.")
    if path.suffix.lower() not in _FORMATS:
        raise BadModelError(f"its name does not end in {', '.join(_FORMATS)}. Convert it.")
    read, usual_up = _FORMATS[path.suffix.lower()]
    return read(path), usual_up


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except BadModelError as error:
        raise ImmersiveError(f"Cannot read model {path}: {error}") from error
    except OSError as error:
        raise ImmersiveError(f"Cannot read model {path}: {error.strerror or error}.") from error
    except DAMAGE as error:
        raise ImmersiveError(
            f"Cannot read model {path}: it is damaged ({type(error).__name__}: {error}). "
            "Export it again."
        ) from error


def model_from_nodes(model: Model) -> list[Array]:
    """Return each node's model_from_node, 4 x 4."""
    matrices: list[Array] = []
    for node in model.nodes:
        above = matrices[node.parent] if node.parent >= 0 else np.eye(4)
        matrices.append(above @ node.parent_from_node)
    return matrices


def merged(model: Model) -> Mesh:
    """Return the finest meshes of all nodes as one, in the model's frame."""
    placed = zip(model.nodes, model_from_nodes(model), strict=True)
    return joined([transformed(node.meshes[0], matrix) for node, matrix in placed if node.meshes])


def _rigid(nodes: Sequence[Node], ours_from_file: Array) -> Model:
    result = []
    poses: list[Array] = []
    levels: dict[tuple[Mesh, bytes], tuple[Mesh, ...]] = {}
    for node, matrix in zip(nodes, model_from_nodes(Model(tuple(nodes))), strict=True):
        model_from_mesh = ours_from_file @ matrix
        check_reach(model_from_mesh)
        poses.append(_nearest_pose(model_from_mesh @ ours_from_file.T))
        meshes: tuple[Mesh, ...] = ()
        if node.meshes:
            node_from_mesh = np.linalg.inv(poses[-1]) @ model_from_mesh
            # Instances of one size share their meshes.
            key = node.meshes[0], (node_from_mesh.round(9) + 0.0).tobytes()
            if key not in levels:
                mesh = transformed(node.meshes[0], node_from_mesh)
                check_reach(mesh.positions_m)
                levels[key] = levels_of_detail(mesh)
            meshes = levels[key]
        parent_from_model = np.linalg.inv(poses[node.parent]) if node.parent >= 0 else np.eye(4)
        result.append(Node(node.name, node.parent, parent_from_model @ poses[-1], meshes))
    return Model(tuple(result))


def _nearest_pose(matrix: Array) -> Array:
    """Return the rotation and translation of a polar decomposition. A mirror flips x."""
    linear = matrix[:3, :3] * (-1 if np.linalg.det(matrix[:3, :3]) < 0 else 1, 1, 1)
    left, _, right = np.linalg.svd(linear)
    left[:, 2] *= np.sign(np.linalg.det(left @ right))
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = left @ right, matrix[:3, 3]
    return pose
