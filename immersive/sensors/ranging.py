"""Rays against the ground, the rocks and the models, just as the renderer draws them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.rotations import pose_of
from immersive.geometry.vectors import Array, cross, unit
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
_BATCH_RAYS = 1 << 20
# One view serves rays within this angle of its axis, which start within this share of the altitude.
_WIDEST_COS, _PARALLAX = math.cos(math.radians(50.0)), 0.005
_MOST_STATIONS = 32
_SIDE_TILES = 16
_SMALLEST_TANGENT = 1e-3


class Echoes(NamedTuple):
    """One entry a ray. A ray that meets nothing has NaN for its range and its normal.

    `reflectivity` is the light that comes straight back, as a share of a white matt board's.
    """

    range_m: Array
    normal_body: NDArray[np.float32]
    object: NDArray[np.uint32]
    sun: NDArray[np.float32]
    reflectivity: NDArray[np.float32]


class RangeFinder:
    """Rays are origins and unit directions (n, 3), body-fixed."""

    def __init__(self, owner: Resources, renderer: Renderer) -> None:
        self._owner, self._renderer, self.world = owner, renderer, renderer.world
        self._programs: dict[bool, Program] = {}

    def cast(
        self, state: State, origins_m: Array, directions: Array, whole: View | None = None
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
        travel_m = float(np.linalg.norm(np.ptp(origins_m, axis=0)))
        within_m = max(_PARALLAX * altitude_m, travel_m / _MOST_STATIONS)
        found = np.empty(len(directions), _ECHO)
        for some, view in _views(
            np.arange(len(found)), origins_m, directions, within_m, altitude_m
        ):
            renderer.draw_ground([view], target)
            renderer.draw_objects(state, target)
            found[some] = self._look_up(target, origins_m[some], directions[some], lit=False)
        return self._echoes(found, origins_m, directions)

    def look_up(self, target: Target, origins_m: Array, directions: Array) -> Echoes:
        """Follow rays into the precise target whose radiance has just been drawn."""
        return self._echoes(
            self._look_up(target, origins_m, directions, True), origins_m, directions
        )

    def _look_up(
        self, target: Target, origins_m: Array, directions: Array, lit: bool
    ) -> np.ndarray:
        renderer, clipmap = self._renderer, self._renderer.clipmap
        if lit not in self._programs:
            macros = {**renderer.macros, **target.macros, "LIT": int(lit)}
            program = Program(self._owner, "ranges.comp.glsl", macros=macros, folder=SHADERS)
            self._programs[lit] = program
        found = np.empty(len(directions), _ECHO)
        for start in range(0, len(found), _BATCH_RAYS):
            some = slice(start, start + _BATCH_RAYS)
            rays = np.zeros((len(found[some]), 2, 4), np.float32)
            rays[:, 0, :3] = (origins_m[some] - clipmap.origin_body_m) @ clipmap.render_from_body.T
            rays[:, 1, :3] = directions[some] @ clipmap.render_from_body.T
            with Resources() as owner:
                Buffer(owner, rays).bind_storage(0)
                (echoes := Buffer(owner, len(rays) * _ECHO.itemsize)).bind_storage(1)
                self._programs[lit].set_ints(0, len(rays))
                self._programs[lit].dispatch(-(-len(rays) // 64))
                found[some] = echoes.read((len(rays),), _ECHO)
        return found

    def _echoes(self, found: np.ndarray, origins_m: Array, directions: Array) -> Echoes:
        renderer, missed = self._renderer, found["range"] < 0
        normals = (found["normal"] @ renderer.clipmap.render_from_body).astype(np.float32)
        normals[missed] = np.nan
        ranges_m = np.where(missed, np.nan, found["range"].astype(np.float64))
        echoes = Echoes(ranges_m, normals, found["label"], found["sun"], found["back"][:, 0])
        if renderer.world.surface.detail is None and renderer.quality.exact_layers:
            self.make_exact(echoes, origins_m, directions)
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


def _views(
    rays: NDArray[np.intp], origins_m: Array, directions: Array, within_m: float, altitude_m: float
) -> Iterator[tuple[NDArray[np.intp], View]]:
    """Split the rays, by where they start and then by where they point, until one view fits."""
    starts_m, aims = origins_m[rays], directions[rays]
    spread_m = np.ptp(starts_m, axis=0)
    apart_m = float(np.linalg.norm(spread_m))
    if apart_m > within_m:
        along = starts_m[:, spread_m.argmax()]
    elif view := _view_round(starts_m, aims, apart_m / altitude_m):
        yield rays, view
        return
    else:
        along = aims[:, np.ptp(aims, axis=0).argmax()]
    low = along < (along.min() + along.max()) / 2
    for half in rays[low], rays[~low]:
        yield from _views(half, origins_m, directions, within_m, altitude_m)


def _view_round(origins_m: Array, directions: Array, spare_rad: float) -> View | None:
    """Return the square view that holds the rays, or None if they are too far apart."""
    mean = directions.mean(axis=0)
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
    return View(pose_of(axes, origins_m.mean(axis=0)), (-half, half, -half, half))
