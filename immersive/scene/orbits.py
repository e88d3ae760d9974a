"""A scene's spacecraft and other bodies at any time, with their trails and those of the lights."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array, Vec3, cross, length, unit, vec3
from immersive.scene.orbit_spec import FLIGHT, Orbiter
from immersive.scene.props import Prop
from immersive.sky.ephemeris import Ephemeris
from immersive.sky.tracks import Track

_NODES, _PIECES = 1024, 4  # Along a trail, and between two of those.
_LIGHT_NODES = 192
_LONGEST_H = 96.0  # A trail of 8 days closes Gateway's orbit.
_PAINTS = (0.3, 0.9, 1.0), (1.0, 0.45, 0.8), (0.5, 1.0, 0.45), (1.0, 0.6, 0.3)
_SUN_PAINT, _EARTH_PAINT = (1.0, 0.85, 0.25), (0.35, 0.55, 1.0)


class Trail(NamedTuple):
    """`points_m` (n, 4) hold a position, or NaN for a gap, and seconds after `from_et_s`.

    They are the very same array for as long as they are the same. `now_m` is in the same axes.
    """

    points_m: Array
    from_et_s: float
    inertial: bool
    now_m: Array
    color: Vec3


class _Path:
    """States on a lattice of times, so that a moving window costs only what enters it."""

    def __init__(
        self, track: Track, half_s: float, nodes: int, inertial: bool, color: Vec3
    ) -> None:
        self._track, self._nodes, self._inertial, self._color = track, nodes, inertial, color
        self._step_s = 2 * half_s / nodes
        self._first, self._states_m, self._points_m = 0, dict[int, Array](), np.empty((0, 4))

    def at(self, et_s: float) -> Trail:
        first = round(et_s / self._step_s) - self._nodes // 2
        if first != self._first or not self._states_m:
            steps, old = range(first, first + self._nodes + 1), self._states_m
            missing = [step for step in steps if step not in old]
            found = self._track.states_m([step * self._step_s for step in missing], self._inertial)
            old.update(zip(missing, found, strict=True))
            self._first, self._states_m = first, {step: old[step] for step in steps}
            self._points_m = _between(np.array(list(self._states_m.values())), self._step_s)
        now_m = self._track.states_m([et_s], self._inertial)[0, :3]
        return Trail(self._points_m, first * self._step_s, self._inertial, now_m, self._color)


class Orbits:
    def __init__(self, specs: Sequence[Orbiter], ephemeris: Ephemeris, day_s: float) -> None:
        self.specs, self._ephemeris, self._day_s = specs, ephemeris, day_s
        self.names = [spec.title for spec in specs]
        if len({name.casefold() for name in (*self.names, FLIGHT)}) <= len(specs):
            raise ImmersiveError(f"Each orbiter needs a `name` of its own, other than {FLIGHT!r}.")
        self.tracks = [
            Track(ephemeris, spec.title, Path(spec.oem) if spec.oem else None, spec.frame)
            for spec in specs
        ]
        self._paths: list[_Path] | None = None
        self._last: tuple[float, tuple[Prop, ...]] = math.nan, ()

    def props(self, et_s: float) -> tuple[Prop, ...]:
        """Return those that have looks. One that is out of its kernels' reach is not seen."""
        if self.specs and et_s != self._last[0]:
            looks = (n for n, spec in enumerate(self.specs) if spec.model or spec.shape)
            self._last = et_s, tuple(self._prop(index, et_s) for index in looks)
        return self._last[1]

    def pose(self, index: int, et_s: float) -> tuple[Array, Array] | None:
        """Return a position, and the axes as columns: right, forward and up."""
        state_m = self.tracks[index].states_m([et_s])[0]
        if np.isnan(state_m[0]):
            return None
        if (axes := self.tracks[index].body_from_own(et_s)) is None:
            up = unit(state_m[:3] + 1e-9)
            right = cross(state_m[3:], up)
            right = unit(right if length(right) > 1e-9 else cross((0.3, 0.4, 0.5), up))
            axes = np.stack((right, cross(up, right), up), axis=1)
        return state_m[:3], axes

    def trails(self, et_s: float) -> list[Trail]:
        if self._paths is None:
            self._paths = [
                _Path(track, half_s, _NODES, spec.trail_frame == "inertial", color)
                for n, (spec, track) in enumerate(zip(self.specs, self.tracks, strict=True))
                for color in [spec.color or _PAINTS[n % len(_PAINTS)]]
                if (half_s := _half_s(spec, track))
            ]
            lights = (("SUN", _SUN_PAINT), ("EARTH", _EARTH_PAINT)) * self._ephemeris.available
            for name, color in lights:
                track = Track(self._ephemeris, name, None, None)
                self._paths.append(_Path(track, self._day_s / 2, _LIGHT_NODES, False, color))
        return [path.at(et_s) for path in self._paths]

    def _prop(self, index: int, et_s: float) -> Prop:
        spec, pose = self.specs[index], self.pose(index, et_s)
        origin_m, axes = pose or (np.zeros(3), np.eye(3))
        place = vec3(origin_m), vec3(axes[:, 1]), vec3(axes[:, 2])
        return Prop(orbiter_key(index), *place, spec.scale, seen=bool(pose), casts=bool(pose))


def orbiter_key(index: int) -> str:
    """Return its model's name for `World.model`."""
    return f"<orbiter {index}>"


def _half_s(spec: Orbiter, track: Track) -> float:
    if spec.trail_h is not None:
        return 3600.0 * spec.trail_h
    # Unless told, about one turn round the body, to judge by where it is slowest.
    states_m = track.states_m(np.linspace(*track.span_et_s, 13)[1:-1].tolist(), inertial=True)
    radii_m, speeds_m_s = np.linalg.norm(states_m.reshape(-1, 2, 3), axis=2).T
    turn_s = np.fmax.reduce(math.tau * radii_m / (speeds_m_s + 1e-9))
    return float(np.fmin(0.6 * turn_s, 3600.0 * _LONGEST_H))


def _between(states_m: Array, step_s: float) -> Array:
    t = (np.arange(_PIECES) / _PIECES)[:, None, None]
    before, after = states_m[:-1], states_m[1:]
    points_m = before[:, :3] + t * t * (3 - 2 * t) * (after[:, :3] - before[:, :3])
    points_m += step_s * t * (1 - t) * ((1 - t) * before[:, 3:] - t * after[:, 3:])
    points_m = points_m.swapaxes(0, 1).reshape(-1, 3)
    return np.column_stack((points_m, np.arange(len(points_m)) * step_s / _PIECES))
