"""Rocks that stop a walker: each is a convex outline, against which a step is swept."""

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from immersive.geometry.body import body_from_local, lat_lon_deg
from immersive.geometry.vectors import Array, vec3
from immersive.terrain.compiled import kernel
from immersive.terrain.rock_edits import RockEdits
from immersive.terrain.rock_rays import body_from_unit
from immersive.terrain.rock_rows import MIN_DIAMETER_M, octave_of
from immersive.terrain.rock_shapes import MAX_RADIUS, outline_points
from immersive.terrain.rocks import RockField
from immersive.terrain.turns import wait_for_turn

_TURNS = np.arange(32) * 2 * np.pi / 32
_SIDES = np.stack((np.cos(_TURNS), np.sin(_TURNS)), axis=1)
_BLOCK_M = 8.0
_STRIDE_M = 4.0
_AHEAD_M, _MOST_COMING = 2.5, 6
_REACH_M = _BLOCK_M + _STRIDE_M + 2.0
_JUMP_M = 200.0  # A longer step is a change of place, not a walk.
_GAP_M = 1e-4
# On a slope, feet beside a rock may be above its top.
_OVERHEAD_M = 1.0


class Obstacles(NamedTuple):
    """Outlines on the plane of `axes_body` (east, north and up, as rows) at `origin_body_m`."""

    origin_body_m: Array
    axes_body: Array
    extents_m: Array  # (n, sides): how far each outline reaches along each of `_SIDES`.
    tops_m: Array  # Above that plane.


_held: WeakKeyDictionary[RockField, tuple[object, Obstacles]] = WeakKeyDictionary()
# Among many rocks a block takes several frames, so the one that a walker nears is made beforehand.
_coming: WeakKeyDictionary[RockField, dict[object, Future[Obstacles]]] = WeakKeyDictionary()
_worker = ThreadPoolExecutor(1, "obstacles")


def push_out(
    field: RockField,
    from_body_m: Array,
    to_body_m: Array,
    radius_m: float,
    step_height_m: float,
    edits: RockEdits | None = None,
) -> Array:
    """Return where a step on the floor ends, after sliding along rocks too high to step over.

    One who starts inside a rock leaves it by the shortest way.
    """
    if field.surface.detail is None:
        return to_body_m
    step_m = math.dist(from_body_m.tolist(), to_body_m.tolist())
    if step_m > _JUMP_M:
        return push_out(field, to_body_m, to_body_m, radius_m, step_height_m, edits)
    if step_m > _STRIDE_M:
        half_m = (to_body_m - from_body_m) / 2
        middle_m = push_out(
            field, from_body_m, from_body_m + half_m, radius_m, step_height_m, edits
        )
        return push_out(field, middle_m, middle_m + half_m, radius_m, step_height_m, edits)
    key, coming = (_block_m(from_body_m), step_height_m, edits), _coming.setdefault(field, {})
    held = _held.get(field)
    if held is None or held[0] != key:
        job = coming.pop(key, None)
        _held[field] = held = (
            key,
            (
                job.result()
                if job is not None and job.done()
                else obstacles(field, np.array(key[0]), _REACH_M, step_height_m, edits)
            ),
        )
    if step_m:
        block_m = _block_m(from_body_m + (to_body_m - from_body_m) * (_AHEAD_M / step_m))
        if block_m != key[0] and (ahead := (block_m, step_height_m, edits)) not in coming:
            if len(coming) >= _MOST_COMING:
                coming.pop(next(iter(coming))).cancel()
            request = field, np.array(block_m), _REACH_M, step_height_m, edits
            coming[ahead] = _worker.submit(obstacles, *request, wait_for_turn)
    if not len(held[1].tops_m):
        return to_body_m
    return _slide(*held[1], from_body_m, to_body_m, float(radius_m))


def _block_m(point_body_m: Array) -> tuple[float, ...]:
    return tuple(_BLOCK_M * round(part / _BLOCK_M) for part in point_body_m.tolist())


def obstacles(
    field: RockField,
    origin_body_m: Array,
    within_m: float,
    step_height_m: float,
    edits: RockEdits | None = None,
    pause: Callable[[], None] = lambda: None,
) -> Obstacles:
    """Return the outlines of the rocks near a point that stand higher than a step."""
    body_from_here = body_from_local(*lat_lon_deg(field.surface.up_at(vec3(origin_body_m))))
    smallest_m = step_height_m / (2 * MAX_RADIUS)
    cells = [
        cell
        for octave in range(int(octave_of(smallest_m)), field.octaves.stop)
        for cell in field.cells_round(
            octave, origin_body_m, within_m + 2 * MAX_RADIUS * MIN_DIAMETER_M * 2**octave
        )
    ]
    for cell in cells:
        pause()
        field.cell(cell)
    rocks = field.gather(cells, edits)
    offsets_m = (rocks["centre_body_m"] - origin_body_m) @ body_from_here
    radii_m = MAX_RADIUS * rocks["diameter_m"]
    close = np.hypot(offsets_m[:, 0], offsets_m[:, 1]) < within_m + radii_m
    extents_m, tops_m = [], []
    for index in np.flatnonzero(close & (radii_m - rocks["ground_m"] > step_height_m)):
        pause()
        rock = rocks[index]
        here_from_unit = body_from_here.T @ body_from_unit(rock)
        points_m = outline_points(field.shapes[rock["shape"]]) @ here_from_unit.T
        heights_m = points_m[:, 2] - rock["ground_m"]
        if heights_m.max() > step_height_m:
            # A low skirt is underfoot; on a slope, part of a large rock's outline lies lower.
            standing = heights_m > step_height_m / 2 - 0.1 * rock["diameter_m"]
            outline_m = points_m[standing, :2] + offsets_m[index, :2]
            extents_m.append((_SIDES @ outline_m.T).max(axis=1))
            tops_m.append(offsets_m[index, 2] + points_m[:, 2].max())
    return Obstacles(
        origin_body_m,
        np.ascontiguousarray(body_from_here.T),
        np.array(extents_m).reshape(-1, len(_SIDES)),
        np.array(tops_m),
    )


@kernel
def _crossing(
    extents_m: Array, radius_m: float, x: float, y: float, dx: float, dy: float
) -> tuple[float, float, int]:
    """Return where a line enters and leaves a widened outline, and the side that it enters by."""
    enters, leaves, entry = -np.inf, np.inf, 0
    for side in range(len(_SIDES)):
        outside_m = x * _SIDES[side, 0] + y * _SIDES[side, 1] - extents_m[side] - radius_m
        rate = dx * _SIDES[side, 0] + dy * _SIDES[side, 1]
        if abs(rate) < 1e-12:
            if outside_m > 0.0:
                return np.inf, -np.inf, 0
        elif rate > 0.0:
            leaves = min(leaves, -outside_m / rate)
        elif -outside_m / rate > enters:
            enters, entry = -outside_m / rate, side
    return enters, leaves, entry


@kernel
def _way_out(extents_m: Array, radius_m: float, x: float, y: float) -> tuple[float, float]:
    """Return the nearest point that is in no outline, even where they overlap."""
    shortest_m, best = np.inf, 0
    for side in range(len(_SIDES)):
        gone_m, trapped = 0.0, True
        while trapped:
            trapped = False
            for outline in extents_m:
                enters, leaves, _ = _crossing(
                    outline, radius_m, x, y, _SIDES[side, 0], _SIDES[side, 1]
                )
                if enters < gone_m < leaves:
                    gone_m, trapped = leaves + _GAP_M, True
        if gone_m == 0.0:
            return x, y
        if gone_m < shortest_m:
            shortest_m, best = gone_m, side
    return x + shortest_m * _SIDES[best, 0], y + shortest_m * _SIDES[best, 1]


@kernel
def _slide(
    origin_m: Array,
    axes: Array,
    extents_m: Array,
    tops_m: Array,
    from_m: Array,
    to_m: Array,
    radius_m: float,
) -> Array:
    x = y = goal_x = goal_y = z = goal_z = 0.0
    for i in range(3):
        start_m, end_m = from_m[i] - origin_m[i], to_m[i] - origin_m[i]
        x, y = x + start_m * axes[0, i], y + start_m * axes[1, i]
        goal_x, goal_y = goal_x + end_m * axes[0, i], goal_y + end_m * axes[1, i]
        z, goal_z = z + start_m * axes[2, i], goal_z + end_m * axes[2, i]
    extents_m = extents_m[tops_m + _OVERHEAD_M > min(z, goal_z)]
    wish_x, wish_y = dx, dy = goal_x - x, goal_y - y
    start = (x, y)
    x, y = _way_out(extents_m, radius_m, x, y)
    touched = (x, y) != start
    for _ in range(4):
        first, wall = 1.0, -1
        for outline in extents_m:
            enters, leaves, side = _crossing(outline, radius_m, x, y, dx, dy)
            if 0.0 <= enters < min(leaves, first):
                first, wall = enters, side
        if wall < 0:
            x, y = x + dx, y + dy
            break
        touched = True
        into = dx * _SIDES[wall, 0] + dy * _SIDES[wall, 1]
        gone = max(first + _GAP_M / into, 0.0)
        x, y = x + gone * dx, y + gone * dy
        dx = (1.0 - gone) * (dx - into * _SIDES[wall, 0])
        dy = (1.0 - gone) * (dy - into * _SIDES[wall, 1])
        if dx * wish_x + dy * wish_y <= 0.0:  # Wedged between two rocks.
            break
    out = to_m.copy()
    if touched:
        for i in range(3):
            out[i] += (x - goal_x) * axes[0, i] + (y - goal_y) * axes[1, i]
    return out
