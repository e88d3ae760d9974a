"""The screens that share one view, and how each of their pictures fits into the whole.

A view's frame has x right and y up, and looks along -z from the viewer's resting place.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from displays.frame import Eye
from displays.wall.layout import Head, Layout, OtherView, Plane, Screen
from displays.wall.shots import Shot, corners_m, eyes_of, room_from_screen
from immersive.geometry.vectors import Array, cross, length, unit, vec3
from immersive.render.inset import BLOOM_REACH_CELLS, MAX_BLOOM_CELLS, Inset, bloom_cell_px

# A margin each side, and one cell more to line up with the wall's cells.
_SPARE_CELLS = 2 * BLOOM_REACH_CELLS + 1
_LARGEST_CELL_PX = 64
# Screens that face further apart than this surround the viewer, and keep their true angles.
_FACING_ALIKE = math.cos(math.radians(50.0))
_SAME_PLANE_M = 1e-3


@dataclass(frozen=True)
class Framing:
    """A shot with its margin. `weight_sr` is what its light meter counts for."""

    shot: Shot
    inset: Inset
    weight_sr: float


@dataclass
class _Flat:
    """Screens in one plane. `low` and `high` bound them along its axes."""

    axes: Array
    low_m: Array
    high_m: Array

    @classmethod
    def of(cls, corners: Array) -> "_Flat":
        axes = room_from_screen(corners)
        return cls(axes, corners[0] @ axes, corners[2] @ axes)

    @property
    def size_m(self) -> Array:
        return (self.high_m - self.low_m)[:2]

    def holds(self, other: "_Flat") -> bool:
        parallel = np.allclose(self.axes, other.axes, atol=1e-4)
        return parallel and abs(self.low_m[2] - other.low_m[2]) < _SAME_PLANE_M

    def tangents(self, eye_m: Array) -> Array:
        """Return the lower left and the upper right, at unit distance."""
        offsets_m = np.array((self.low_m, self.high_m)) - eye_m @ self.axes
        return offsets_m[:, :2] / max(-offsets_m[0, 2], 0.01)


class Span:
    """Without a `view`, the screens are windows on the panorama."""

    def __init__(self, layout: Layout, screens: Sequence[Screen], view: OtherView | None) -> None:
        self._viewers = layout.viewers
        self._screens = {screen.number: screen for screen in screens if screen.viewport.projection}
        self._origin_m, self._axes = np.array(layout.viewers[0].head.position_m), np.eye(3)
        planes = {
            number: projection
            for number, screen in self._screens.items()
            if isinstance(projection := screen.viewport.projection, Plane)
        }
        in_room = len(planes) == len(self._screens) and all(
            plane.anchor == "room" for plane in planes.values()
        )
        self._tracked = view is None or not planes or not in_room
        if view is not None and not self._tracked:
            self._face([corners_m(plane, Head()) for plane in planes.values()], view.fov_deg)

        self._flats: list[_Flat] = []
        self._flat_of: dict[int, _Flat] = {}
        self._pitches: dict[int, tuple[float, float]] = {}
        for number, plane in planes.items():
            self._add(self._screens[number], plane)
        self._single = len(self._flats) == 1 and len(planes) == len(self._screens)
        self._framings: dict[Shot, Framing] = {}

    def framing(self, shot: Shot) -> Framing:
        if shot not in self._framings:
            if len(self._framings) > 256:  # A window is being resized.
                self._framings.clear()
            self._framings[shot] = self._framed(shot)
        return self._framings[shot]

    def eyes(self, framing: Framing, heads: Sequence[Head]) -> tuple[Eye, ...]:
        """Return a framing's frusta, in the view's frame."""
        viewer = self._screens[framing.shot.screen].viewport.viewer
        separation_m = self._viewers[viewer].eye_separation_m
        return eyes_of(framing.shot, self._head(heads[viewer]), separation_m)

    def whole(self, heads: Sequence[Head]) -> Eye:
        """Return one frustum that stands for all the screens, to place the level of detail."""
        return self._through(self._flats[0] if self._single else None, heads)

    def front(self, heads: Sequence[Head]) -> Eye:
        """Return the frustum of the flat part that is most nearly ahead, where cards stand."""
        return self._through(max(self._flats, key=lambda f: f.axes[2, 2], default=None), heads)

    def _through(self, flat: _Flat | None, heads: Sequence[Head]) -> Eye:
        pose = np.eye(4)
        pose[:3, 3] = self._head(heads[0]).position_m
        if flat is None:
            return Eye(pose, (-1.0, 1.0, -1.0, 1.0))
        pose[:3, :3] = flat.axes
        (left, down), (right, up) = flat.tangents(pose[:3, 3]).tolist()
        return Eye(pose, (left, right, down, up))

    def _face(self, screens: list[Array], fov_deg: float) -> None:
        """Stand square on to the screens, where they fill the field of view."""
        frames = np.array([room_from_screen(corners) for corners in screens])
        _, up, back = frames.mean(axis=0).T
        if length(cross(up, back)) < 0.1 or (frames[..., 2] @ unit(back)).min() < _FACING_ALIKE:
            self._tracked = True
            return
        right = unit(cross(up, back))
        self._axes = np.column_stack((right, cross(unit(back), right), unit(back)))
        points_m = np.concatenate(screens) @ self._axes
        middle_m = (points_m.min(axis=0) + points_m.max(axis=0)) / 2
        away_m = abs(points_m[:, 0] - middle_m[0]) / math.tan(math.radians(fov_deg) / 2)
        self._origin_m = self._axes @ (*middle_m[:2], (points_m[:, 2] + away_m).max())

    def _head(self, head: Head) -> Head:
        if not self._tracked:
            return Head()
        return Head(vec3(head.position_m - self._origin_m), head.orientation)

    def _resting(self, screen: int) -> Head:
        return self._head(self._viewers[self._screens[screen].viewport.viewer].head)

    def _in_view(self, plane: Plane) -> Plane:
        if plane.anchor != "room":
            return plane
        a, b, c = (corners_m(plane, Head()) - self._origin_m) @ self._axes
        return Plane(vec3(a), vec3(b), vec3(c))

    def _add(self, screen: Screen, plane: Plane) -> None:
        head = self._resting(screen.number)
        own = _Flat.of(corners_m(self._in_view(plane), head))
        width_px = (screen.window.render_px or screen.window.size_px)[0] * screen.viewport.rect[2]
        low, high = own.tangents(np.array(head.position_m))
        self._pitches[screen.number] = own.size_m[0] / width_px, (high - low)[0] / width_px
        flat = next((flat for flat in self._flats if flat.holds(own)), None)
        if flat is None:
            self._flats.append(flat := own)
        flat.low_m[:2] = np.minimum(flat.low_m, own.low_m)[:2]
        flat.high_m[:2] = np.maximum(flat.high_m, own.high_m)[:2]
        self._flat_of[screen.number] = flat

    def _framed(self, shot: Shot) -> Framing:
        plane, head, size_px = self._in_view(shot.plane), self._resting(shot.screen), shot.size_px
        own, eye_m = _Flat.of(corners_m(plane, head)), np.array(head.position_m)
        whole, pitch_m = self._flat_of.get(shot.screen, own), own.size_m / size_px
        low, high = own.tangents(eye_m)
        cell_px, detail = self._grain(shot.screen, pitch_m[0], (high - low)[0] / size_px[0])
        cell_px = max(cell_px, math.ceil(max(size_px) / (MAX_BLOOM_CELLS - _SPARE_CELLS)))

        offset_px = np.rint((own.low_m - whole.low_m)[:2] / pitch_m).astype(int)
        alone = self._single and len(self._screens) == 1
        before_px = (0 if alone else 1) * (BLOOM_REACH_CELLS * cell_px + offset_px % cell_px)
        after_px = (0 if alone else _SPARE_CELLS * cell_px) - before_px
        (x, y), (width, height) = before_px.tolist(), (size_px + before_px + after_px).tolist()
        whole_x, whole_y = (before_px - offset_px).tolist()
        whole_width, whole_height = np.rint(whole.size_m / pitch_m).astype(int).tolist()
        return Framing(
            replace(
                shot,
                plane=_widened(plane, before_px / size_px, after_px / size_px),
                size_px=(width, height),
            ),
            Inset((x, y, *size_px), (whole_x, whole_y, whole_width, whole_height), cell_px, detail),
            _solid_angle_sr(whole.tangents(eye_m)),
        )

    def _grain(self, screen: int, pitch_m: float, tangent: float) -> tuple[int, float]:
        """Return the wall's cell of bloom in a shot's pixels, and the wall's typical pixel."""
        if screen not in self._pitches:  # A face of a cube.
            return bloom_cell_px(round(2 / tangent), math.inf), float(tangent)
        stated_m, stated_tangent = self._pitches[screen]
        ratio = statistics.median(each for _, each in self._pitches.values()) / stated_tangent
        widest_px = max(max(self._flat_of[n].size_m) / m for n, (m, _) in self._pitches.items())
        cell_px = bloom_cell_px(max(round(widest_px * stated_m / pitch_m), 1), math.inf)
        return min(max(round(cell_px * ratio), 1), _LARGEST_CELL_PX), float(tangent * ratio)


def _widened(plane: Plane, before: Array, after: Array) -> Plane:
    """`before` and `after` are shares of the width and the height."""
    low, corner, high = np.array((plane.lower_left_m, plane.upper_left_m, plane.upper_right_m))
    sides = np.array((high - corner, corner - low))
    corner = corner + (-before[0], after[1]) @ sides
    return Plane(vec3(low - before @ sides), vec3(corner), vec3(high + after @ sides), plane.anchor)


def _solid_angle_sr(tangents: Array) -> float:
    (left, down), (right, up) = tangents.tolist()
    corners = product(((left, -1), (right, 1)), ((down, -1), (up, 1)))
    return sum(i * j * math.atan(x * y / math.hypot(1, x, y)) for (x, i), (y, j) in corners)
