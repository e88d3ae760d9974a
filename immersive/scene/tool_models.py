"""The digging tools and the sample bin: what the soil feels of them, and what the eye sees.

A model's name says all about it, "tool:scoop", "tool:FILE" or "bin:WIDTH,LENGTH,HEIGHT", so that
whoever has a State can draw it.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from immersive.errors import ImmersiveError
from immersive.files import user_path
from immersive.geometry.mesh import Mesh, Model, Node
from immersive.geometry.mesh_detail import levels_of_detail
from immersive.geometry.mesh_edit import joined
from immersive.geometry.mesh_files import merged
from immersive.geometry.solids import lathed, placed, posed, rod, rounded_box
from immersive.geometry.vectors import Array, Vec3, VectorLike
from immersive.regolith.checks import numbers, within
from immersive.regolith.layout import PART, PLATE, RING
from immersive.regolith.shapes import ToolShape
from immersive.scene.hardware import bolt, finished, flange
from immersive.scene.models import model_named
from immersive.scene.props import Prop

_TOOL, _BIN = "tool:", "bin:"
# Each tool's shape, and the line of its shank, which ends under the wrist.
_TOOLS: dict[str, tuple[Callable[[], ToolShape], tuple[Vec3, ...]]] = {
    "scoop": (
        lambda: ToolShape.scoop(0.1, 0.12, 0.06),
        ((0, -0.129, 0.042), (0, -0.17, 0.075), (0, -0.17, 0.12)),
    ),
    "blade": (lambda: ToolShape.blade(0.12, 0.12), ((0, -0.009, 0.095), (0, -0.009, 0.19))),
    "rake": (lambda: ToolShape.rake(0.1, 0.1, 6), ((0, 0, 0.105), (0, 0, 0.19))),
    "tube": (lambda: ToolShape.tube(0.05, 0.2), ((0, 0, 0.226), (0, 0, 0.25))),
    "sphere": (lambda: ToolShape.sphere(0.05), ((0, 0, 0.02), (0, 0, 0.15))),
}
TOOLS = tuple(_TOOLS)
_SHANK_RADIUS_M = 0.007
_FLANGE_M = 0.028
_BIN_WALL_M = 0.003


def tool_shape(name_or_file: str) -> ToolShape:
    """One of TOOLS, or a glTF, OBJ or PLY file in metres."""
    if name_or_file in _TOOLS:
        return _TOOLS[name_or_file][0]()
    return ToolShape.from_file(_file(name_or_file))


def tool_wrist_m(name_or_file: str) -> Vec3:
    """Return the middle of the flange that the arm holds, in the tool's frame. It faces +z."""
    x, y, z = _shank_m(name_or_file)[-1]
    return x, y, z + _FLANGE_M


def tool_prop(name_or_file: str, body_from_tool: Array, ghost: bool = False) -> Prop:
    return _prop(_TOOL + name_or_file, body_from_tool, ghost)


def bin_prop(body_from_bin: Array, size_m: VectorLike) -> Prop:
    """`size_m` is the inside's width, length and height, from the middle of its floor."""
    return _prop(_BIN + ",".join(f"{side_m:.4f}" for side_m in size_m), body_from_bin, False)


def is_equipment(model: str) -> bool:
    return model.startswith((_TOOL, _BIN))


@functools.lru_cache(maxsize=16)
def equipment_model(model: str) -> Model:
    """Return the model that a tool's or a bin's Prop names."""
    kind, _, what = model.partition(":")
    mesh = joined(list(_tool(what) if model.startswith(_TOOL) else _bin(_bin_size_m(what))))
    return Model((Node(kind, -1, np.eye(4), levels_of_detail(mesh)),))


def equipment_plates(model: str) -> Any:
    """Return the flat sheets of a tool or a bin, as the solver's parts. A user's mesh has none."""
    what = model.partition(":")[2]
    if model.startswith(_BIN):
        x_m, y_m, z_m = _bin_size_m(what)
        shape = ToolShape.box(x_m + _BIN_WALL_M, y_m + _BIN_WALL_M, z_m)
    elif what in _TOOLS:
        shape = tool_shape(what)
    else:
        return np.zeros(0, PART)
    return shape.parts[(shape.parts["kind"] == PLATE) & shape.parts["half"].all(axis=1)]


def _prop(model: str, pose: Array, ghost: bool) -> Prop:
    forward, up, origin_m = map(tuple, pose[:3, 1:].T.tolist())
    return Prop(model, origin_m, forward, up, seen=not ghost, casts=not ghost, ghost=ghost)


def _file(name: str) -> Path:
    path = user_path(name)
    if not path.suffix:
        raise ImmersiveError(
            f"There is no tool {name!r}. Name a glTF, OBJ or PLY file, or one of: "
            f"{', '.join(TOOLS)}."
        )
    return path


@functools.lru_cache(maxsize=16)
def _shank_m(name: str) -> tuple[Vec3, ...]:
    """A user's tool is held above its top: the point of it that is farthest back and central."""
    if name in _TOOLS:
        return _TOOLS[name][1]
    mesh = _own_mesh(name)
    corners_m = mesh.positions_m[mesh.triangles]
    points_m = np.concatenate((corners_m, (corners_m + np.roll(corners_m, 1, axis=1)) / 2))
    points_m = points_m.reshape(-1, 3)
    merits = points_m[:, 2] - 0.1 * points_m[:, 1] - 0.1 * np.abs(points_m[:, 0])
    x, y, z = points_m[merits.argmax()].tolist()
    return (x, y, z), (x, y, z + 0.07)


def _own_mesh(name: str) -> Mesh:
    return merged(model_named(str(_file(name))))


def _tool(name: str) -> Iterator[Mesh]:
    if name in _TOOLS:
        finish = "gold anodised" if name in ("scoop", "blade") else "bare"
        for part in tool_shape(name).parts:
            yield finished(_surface_of(part), finish)
    else:
        yield _own_mesh(name)
    shank_m = _shank_m(name)
    for start_m, end_m in itertools.pairwise(shank_m):
        yield finished(rod(start_m, end_m, _SHANK_RADIUS_M), "hard anodised")
    yield from flange(tool_wrist_m(name))
    if name in ("scoop", "blade"):
        yield from _bracket(np.add(shank_m[0], (0, 0.008, 0)))
    elif name == "rake":
        clamp = placed(rounded_box((0.016, 0.003, 0.003), 0.002), (0, 0, 0.103))
        yield finished(clamp, "hard anodised")
    elif name == "tube":
        cap_mm = (27, 186), (29, 188), (29, 204), (26, 207), (11, 212), (11, 224), (0, 224)
        yield finished(lathed(np.divide(cap_mm, 1000), 48), "gold anodised")


def _surface_of(part: Any) -> Mesh:
    """Return the very surface that particles touch, of a plate or of an upright ring."""
    rounding_m = float(part["rounding"])
    if part["kind"] == RING:
        turns = np.linspace(0, np.pi, 5)[:, None]
        rim_m = rounding_m * np.hstack((np.cos(turns), np.sin(turns)))
        low_m, high_m = part["a"][:2] - rim_m, part["b"][:2] + rim_m
        # With points along them, the walls keep their own normals, whatever the rims do.
        outer_m = np.linspace(low_m[-1], high_m[0], 9)[1:]
        inner_m = np.linspace(high_m[-1], low_m[0], 9)[1:]
        return lathed(np.vstack((low_m, outer_m, high_m[1:], inner_m)), 48)
    mesh = rounded_box((*part["half"], 0), rounding_m)
    if part["half"].all():
        return posed(mesh, part["b"], part["c"], part["a"])
    run_m = part["b"] * part["half"][0] + part["c"] * part["half"][1]
    if run_m.any():
        return rod(part["a"] - run_m, part["a"] + run_m, rounding_m)
    return placed(mesh, part["a"])


def _bracket(at_m: Array) -> Iterator[Mesh]:
    """A pad bolted behind a sheet whose back is at `at_m`."""
    pad = rounded_box((0.022, 0.001, 0.013), 0.001)
    yield finished(placed(pad, at_m - (0, 0.002, 0)), "hard anodised")
    for x_m in -0.017, 0.017:
        for z_m in -0.008, 0.008:
            yield bolt(np.add(at_m, (x_m, -0.004, z_m)), (0, -1, 0))


def _bin_size_m(sides: str) -> Array:
    size_m = numbers(sides.split(","), (3,), 4.0, "A bin's size, in metres,")
    within(size_m.min(), 0.02, 4.0, "A bin's side", "m")
    return size_m


def _bin(size_m: Array) -> Iterator[Mesh]:
    wall_m, (x_m, y_m, z_m) = _BIN_WALL_M / 2, size_m / 2

    def slab(centre_m: VectorLike, half_m: VectorLike, rounding_m: float, finish: str) -> Mesh:
        mesh = placed(rounded_box(half_m, rounding_m, size_m.max() / 5), centre_m)
        # The deeper inside, the less of the surroundings a wall sees.
        inside = (np.abs(mesh.positions_m[:, :2]) < size_m[:2] / 2 + 1.01 * wall_m).all(axis=1)
        depths = np.maximum(size_m[2] - mesh.positions_m[:, 2], 0) / size_m[:2].mean()
        occlusion = np.where(inside, 0.7 / (1 + depths), 1).astype(np.float32)
        return finished(replace(mesh, occlusion=occlusion), finish)

    yield slab((0, 0, -wall_m), (x_m + wall_m, y_m + wall_m, 0), wall_m, "bare")
    for side in -1, 1:
        for out, along in ((side, 0, 0), (0, 1, 0)), ((0, side, 0), (1, 0, 0)):
            outward, middle_m = np.array(out), out * (size_m / 2 + wall_m)
            reach_m, upward = along * (size_m / 2 + wall_m), np.array((0, 0, 1.0))
            yield slab(middle_m + z_m * upward, reach_m + z_m * upward, wall_m, "bare")
            # A rim, a skirt that hides uneven ground, and ribs: all outside.
            for height_m, half_m in (2 * z_m - 0.004, 0.003), (-0.012, 0.022):
                centre_m = middle_m + 0.002 * outward + height_m * upward
                extent_m = reach_m + 0.002 * np.array(along) + half_m * upward
                yield slab(centre_m, extent_m, 0.002, "blue anodised")
            for share in -0.96, -0.32, 0.32, 0.96:
                centre_m = middle_m + 0.0015 * outward + share * reach_m + z_m * upward
                rib_m = 0.004 * np.array(along) + (z_m - 0.004) * upward
                yield slab(centre_m, rib_m, 0.001, "bare")
                for height_m in 2 * z_m - 0.004, 0.004:
                    at_m = middle_m + 0.004 * outward + share * reach_m + height_m * upward
                    yield bolt(at_m, outward)
