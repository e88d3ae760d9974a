"""Rays against the ground, the rocks and the models, just as the renderer draws them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.rotations import pose_of
from immersive.geometry.vectors import Array, cross, length, unit
from immersive.geometry.view import View
from immersive.render.gl.program import Program
from immersive.render.gl.resources import Buffer, Resources
from immersive.render.renderer import Renderer
from immersive.render.target import Target
from immersive.scene.state import State
from immersive.sensors import SHADERS
from immersive.terrain.horizon import nearest_hits_m

_ECHO = np.dtype(
    [("normal", "f4", 3), ("range", "f4"), ("label", "u4"), ("sun", "f4"), ("back", "f4", 2)]
)
_BATCH_RAYS = 1 << 18
# One view serves rays within this angle of its axis, which start within this share of the altitude.
_WIDEST_COS, _PARALLAX = math.cos(math.radians(50.0)), 0.005
_MOST_STATIONS = 32
_SIDE_TILES = 16
_SMALLEST_TANGENT = 1e-3


class Echoes(NamedTuple):
    """One entry a ray. A ray that meets nothing has NaN for its range and its normal.

    The last two have a column for the ray itself and, if it is a fan, six for a ring round it.
    `reflectivity` is the light that comes straight back, as a share of a white matt board's.
    """

    range_m: Array
    normal_body: NDArray[np.float32]
    object: NDArray[np.uint32]
    sun: NDArray[np.float32]
    fan_range_m: Array
    reflectivity: NDArray[np.float32]


class RangeFinder:
    """Rays are origins and unit directions (n, 3), body-fixed."""

    def __init__(self, owner: Resources, renderer: Renderer) -> None:
        self._owner, self._renderer, self.world = owner, renderer, renderer.world
        self._programs: dict[bool, Program] = {}

    def cast(
        self,
        state: State,
        origins_m: Array,
        directions: Array,
        whole: View | None = None,
        fan_rad: float = 0.0,
    ) -> Echoes:
        """Draw as many views as the rays need, and look them up. `sun` is left at 0.

        The ground is made ready for the view `whole`, or else for the rays themselves.
        """
        renderer = self._renderer
        side_px = _SIDE_TILES * renderer.quality.tile_texels
        target = renderer.target((side_px, side_px), 1, precise=True)
        whole = whole or _view_round(origins_m, directions, 0.0) or view_all_round(origins_m[0])
        altitude_m = max(renderer.settle_shapes(state, [whole]).altitude_m, 1.0)
        renderer.shading.set_lighting(renderer.world.lighting(state), 1.0)
        within_m = max(_PARALLAX * altitude_m, length(_spread(origins_m)) / _MOST_STATIONS)
        found = np.empty((len(directions), 7 if fan_rad else 1), _ECHO)
        split = _Split(origins_m, directions, within_m, altitude_m, fan_rad)
        for some, view in split.views(np.arange(len(found))):
            renderer.draw_ground([view], target)
            renderer.draw_objects(state, target)
            part = self._look_up(target, origins_m[some], directions[some], False, fan_rad)
            found.view(np.uint8)[some] = part.view(np.uint8)  # Records are copied field by field.
        return self._echoes(found, origins_m, directions)

    def look_up(self, target: Target, origins_m: Array, directions: Array) -> Echoes:
        """Follow rays into the precise target whose radiance has just been drawn."""
        found = self._look_up(target, origins_m, directions, True, 0.0)
        return self._echoes(found, origins_m, directions)

    def _look_up(
        self, target: Target, origins_m: Array, directions: Array, lit: bool, fan_rad: float
    ) -> np.ndarray:
        renderer, basis = self._renderer, self._renderer.basis
        if lit not in self._programs:
            macros = {**renderer.macros, **target.macros, "LIT": int(lit)}
            self._programs[lit] = Program(
                self._owner, "ranges.comp.glsl", macros=macros, folder=SHADERS
            )
        program, parts, each = self._programs[lit], [], 7 if fan_rad else 1
        program.set_floats(1, fan_rad, 0.0, 0.0)
        for start in range(0, len(directions), _BATCH_RAYS):
            some = slice(start, start + _BATCH_RAYS)
            rays = np.zeros((len(directions[some]), 2, 4), np.float32)
            rays[:, 0, :3] = (origins_m[some] - basis.origin_body_m) @ basis.render_from_body.T
            rays[:, 1, :3] = directions[some] @ basis.render_from_body.T
            with Resources() as owner:
                Buffer(owner, rays).bind_storage(0)
                (echoes := Buffer(owner, each * len(rays) * _ECHO.itemsize)).bind_storage(1)
                program.set_ints(0, each * len(rays), each)
                program.dispatch(-(-each * len(rays) // 64))
                parts.append(echoes.read((len(rays), each * _ECHO.itemsize), np.uint8))
        return (parts[0] if len(parts) == 1 else np.concatenate(parts)).view(_ECHO)

    def _echoes(self, found: np.ndarray, origins_m: Array, directions: Array) -> Echoes:
        renderer, own = self._renderer, found[:, 0]
        ranges_m = np.where(found["range"] < 0, np.nan, found["range"].astype(np.float64))
        normals = own["normal"] @ renderer.basis.render_from_body.astype(np.float32)
        normals[own["range"] < 0] = np.nan
        echoes = Echoes(
            ranges_m[:, 0].copy(),
            normals,
            own["label"],
            own["sun"],
            ranges_m,
            found["back"][..., 0],
        )
        if renderer.exact:
            self.make_exact(echoes, origins_m, directions)
            ranges_m += np.nan_to_num(echoes.range_m - ranges_m[:, 0])[:, None]
        return echoes

    def make_exact(self, echoes: Echoes, origins_m: Array, directions: Array) -> None:
        """Carry the ground's ranges from the clipmap to the surface itself, in float64."""
        ground = np.flatnonzero((echoes.object == 0) & np.isfinite(echoes.range_m))
        surface, ranges_m = self._renderer.world.surface, echoes.range_m
        for some in np.array_split(ground, len(ground) // 32768 + 1) if len(ground) else ():
            rays = origins_m[some], directions[some]
            ranges_m[some] = nearest_hits_m(surface, *rays, ranges_m[some], 0.0)


def view_all_round(eye_body_m: Array) -> View:
    """Return a view for which the ground is sharpest under the eye."""
    return View(pose_of(np.eye(3), eye_body_m), (-1.0, 1.0, -1.0, 1.0))


class _Split(NamedTuple):
    origins_m: Array
    directions: Array
    within_m: float
    altitude_m: float
    fan_rad: float

    def views(self, rays: NDArray[np.intp]) -> Iterator[tuple[NDArray[np.intp], View]]:
        """Halve the rays, by where they start and then by where they point, until a view fits."""
        starts_m, aims = self.origins_m[rays], self.directions[rays]
        spread_m = _spread(starts_m)
        if length(spread_m) > self.within_m:
            along = starts_m[:, spread_m.argmax()]
        elif view := _view_round(starts_m, aims, length(spread_m) / self.altitude_m + self.fan_rad):
            yield rays, view
            return
        else:
            along = aims[:, _spread(aims).argmax()]
        low = along < (along.min() + along.max()) / 2
        yield from self.views(rays[low])
        yield from self.views(rays[~low])


def _spread(points: Array) -> Array:
    return np.array([np.ptp(part) for part in points.T])  # Ten times as fast as along axis 0.


def _mean(points: Array) -> Array:
    return np.array([part.mean() for part in points.T])


def _view_round(origins_m: Array, directions: Array, spare_rad: float) -> View | None:
    """Return the square view that holds the rays, or None if they are too far apart."""
    mean = _mean(directions)
    if mean @ mean < _WIDEST_COS**2:
        return None
    forward = unit(mean)
    right = unit(cross(forward, np.eye(3)[np.abs(forward).argmin()]))
    axes = np.stack((right, cross(forward, right), forward), axis=1)
    seen = axes.T @ directions.T
    if seen[2].min() < _WIDEST_COS:
        return None
    half = float(np.abs(seen[:2] / seen[2]).max())
    half = max(1.01 * half + spare_rad * (1 + half * half), _SMALLEST_TANGENT)
    return View(pose_of(axes, _mean(origins_m)), (-half, half, -half, half))
