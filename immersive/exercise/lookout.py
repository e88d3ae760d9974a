"""What takes too long for a frame: who is lit, who is in contact, and the map."""

import io
import math
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import msgspec
import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.body import body_from_local, lat_lon_deg, up_from_lat_lon
from immersive.geometry.vectors import Array, Vec3, unit
from immersive.planning.nest import Nest
from immersive.planning.survey import Survey
from immersive.scene.state import State
from immersive.scene.traverse import ups_of
from immersive.scene.world import World
from immersive.terrain.horizon import skyline_rad
from immersive.terrain.turns import wait_for_turn

_LOOK_S, _SKYLINE_STEP = 1.0, 0.02
_NEST_M, _MOST_NESTS = 150.0, 8
_MAP_PX, _LEAST_HALF_M, _MAP_MARGIN = 256, 60.0, 1.35
# The map's shadows are made again when the Sun has gone this far, but not too often.
_MAP_DAYS, _MAP_REST_S = 1 / 2000, 10.0
Skies = dict[str, tuple[bool, bool]]


class Chart(msgspec.Struct, frozen=True):
    """A square of ground round a place, north up: a PNG of its relief, with its shadows dark."""

    at: tuple[float, float]
    half_m: float
    radius_m: float
    png: bytes

    def east_north_m(self, points: Array) -> Array:
        """`points` (n, 3) are body-fixed, of any length."""
        local = points / np.linalg.norm(points, axis=1, keepdims=True) @ body_from_local(*self.at)
        return 2 * self.radius_m * local[:, :2] / (1 + local[:, 2:] + 1e-12)


class Lookout:
    """`skies` says, for each role, whether it is lit and whether a station reaches it."""

    def __init__(self, world: World, maps: bool) -> None:
        self.skies: Skies = {}
        self.chart: Chart | None = None
        self._world, self._maps = world, maps and world.shape is None
        self._workers, self._closing = ThreadPoolExecutor(2, "lookout"), threading.Event()
        self._surveys = Survey(world, detail=False), Survey(world, detail=True)
        for survey in self._surveys:
            survey.pulse = self._pulse
        self._nests: list[tuple[Array, Nest]] = []
        self._looking: Future[Skies] | None = None
        self._mapping: Future[Chart] | None = None
        self._looked_s = self._mapped_s = -math.inf
        self._mapped_et_s = math.inf

    def close(self) -> None:
        self._closing.set()
        self._workers.shutdown(cancel_futures=True)

    def follow(self, state: State, heads_m: Mapping[str, Vec3]) -> None:
        now_s = time.monotonic()
        if self._looking is not None and self._looking.done():
            self.skies, self._looking = self._looking.result(), None
        if self._looking is None and heads_m and now_s > self._looked_s + _LOOK_S:
            self._looked_s, self._looking = now_s, self._workers.submit(self._look, state, heads_m)
        if self._mapping is not None and self._mapping.done():
            job, self._mapping, self._mapped_s = self._mapping, None, now_s
            self.chart = self.chart if isinstance(job.exception(), ImmersiveError) else job.result()
        if self._maps and self._mapping is None and now_s > self._mapped_s + _MAP_REST_S:
            points_m, chart = np.array([*heads_m.values()] or [state.rig.floor_body_m]), self.chart
            stale = abs(state.clock.et_s - self._mapped_et_s) > _MAP_DAYS * self._world.day_s
            if stale or (chart and np.abs(chart.east_north_m(points_m)).max() > chart.half_m):
                self._mapped_et_s = state.clock.et_s
                self._mapping = self._workers.submit(self._map, state, points_m)

    def _pulse(self) -> None:
        if self._closing.is_set():
            raise ImmersiveError("Stopped.")
        wait_for_turn()

    def _look(self, state: State, heads_m: Mapping[str, Vec3]) -> Skies:
        world, skies = self._world, {}
        for role, head_m in heads_m.items():
            wait_for_turn()
            eye_m = np.array(head_m)
            try:
                sun = world.lighting_at(state.clock.et_s, eye_m, state.sun_body).sun.toward_body
                high_rad = math.asin(np.clip(np.dot(sun, world.surface.up_at(head_m)), -1, 1))
                lit = high_rad > skyline_rad(world.surface, eye_m, np.array(sun), _SKYLINE_STEP)
                wait_for_turn()
                skies[role] = lit, self._is_reached(state, eye_m)
            except ImmersiveError:  # The kernels have ended, which the frame loop tells.
                continue
        return skies

    def _is_reached(self, state: State, eye_m: Array) -> bool:
        """A scene with no station at all has no radio to lose."""
        survey = self._surveys[0]
        survey.towers = state.plan.towers
        stations = [] if self._world.shape else survey.stations(eye_m, np.array([state.clock.et_s]))
        if not stations:
            return True
        nest = next((n for at_m, n in self._nests if math.dist(at_m, eye_m) < _NEST_M), None)
        if nest is None:
            self._nests = [*self._nests[1 - _MOST_NESTS :], (eye_m, survey.nest(unit(eye_m)[None]))]
            nest = self._nests[-1][1]
        # The station is traced over measured ground, which invented ground may lie under.
        eyes_m = survey.points_m(unit(eye_m)[None], max(self._world.surface.altitude_m(eye_m), 0.5))
        links = (survey.link(nest, eyes_m, each, each.path.points_body_m) for each in stations)
        return any(link.margin_db.item() >= 0 for link in links)

    def _map(self, state: State, points_m: Array) -> Chart:
        from PIL import Image

        from immersive.planning.grids import Window, grid_round, ups_in
        from immersive.planning.maps import Mapper, Question

        world, survey, exercise = self._world, self._surveys[1], self._world.scene.exercise
        places = [each.at for each in (exercise.objectives if exercise else ()) if each.at]
        ups = np.vstack(
            (
                points_m / np.linalg.norm(points_m, axis=1, keepdims=True),
                ups_of(state.plan.traverse.pins),
                *(up_from_lat_lon(*at) for at in places),
            )
        )
        middle, radius_m = unit(ups.max(axis=0) + ups.min(axis=0)), world.body.radius_m
        reach_m = radius_m * float(np.linalg.norm(ups - middle, axis=1).max())
        half_m = min(max(_MAP_MARGIN * reach_m, _LEAST_HALF_M), radius_m / 4)
        spacing_m, at = 2 * half_m / _MAP_PX, lat_lon_deg(middle)
        grid, whole = grid_round(world.body, at, half_m, spacing_m, spacing_m), slice(0, _MAP_PX)
        survey.sun_body = state.sun_body
        lit = Mapper(survey).values(grid, Question("sun", np.array([state.clock.et_s]), 1.0))
        heights_m = survey.surface.untouched_m(ups_in(grid, Window(whole, whole)), spacing_m)
        down, across = np.gradient(heights_m, spacing_m)
        slant = (down + across) / np.sqrt(1 + down**2 + across**2)
        relief = (0.55 + 0.9 * (slant - slant.mean())).clip(0.15, 1.0)[..., None]
        lit = np.nan_to_num(lit[:_MAP_PX, :_MAP_PX, None])
        colors = relief * (lit * (225, 218, 200) + (1 - lit) * (70, 82, 130))
        Image.fromarray(colors.astype(np.uint8)).save(out := io.BytesIO(), "PNG", compress_level=3)
        return Chart(at, half_m, radius_m, out.getvalue())
