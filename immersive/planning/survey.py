"""A world as planners ask of it: its ground, its lights and its radio stations."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.geometry.body import up_from_lat_lon
from immersive.geometry.vectors import Array, Vec3
from immersive.planning.nest import Nest
from immersive.planning.radio import margin_db
from immersive.scene.radio_spec import Radio, Tower
from immersive.scene.sky_paths import SkyPath, placed_sun, sun_and_earth
from immersive.scene.state import State
from immersive.scene.world import World

_DETAIL_M = 1.0
NO_SIGNAL_DB = -999.0


class Station(NamedTuple):
    name: str
    radio: Radio
    path: SkyPath
    tower: Tower | None = None


class Link(NamedTuple):
    in_sight: NDArray[np.bool_]
    margin_db: Array


class Survey:
    """Its ground is the measured one, unless `detail`. `sun_body` replaces SPICE's Sun.

    `pulse` is called all through slow work, and may raise to end it.
    """

    def __init__(self, world: World, detail: bool) -> None:
        self.world, self.surface = world, world.surface if detail else world.measured
        self.radius_m = world.body.radius_m
        self.towers: Sequence[Tower] = world.scene.towers
        self.sun_body: Vec3 | None = None
        self.pulse: Callable[[], None] = lambda: None
        self._nest_at = lru_cache(16)(lambda at: self.nest(up_from_lat_lon(*at)[None]))

    def need_dems(self, what: str) -> None:
        if self.world.shape is not None:
            raise ImmersiveError(f"{what} DEMs, and this scene's ground is a shape.")

    def resolution_m(self, ups: Array) -> Array:
        """Return the size of what the ground shows at some places."""
        if self.surface.detail is not None:
            return np.full(len(ups), _DETAIL_M)
        return self.surface.stack.sample(ups).resolution_m

    def points_m(self, ups: Array, above_m: float = 0.0) -> Array:
        return ups * (self.radius_m + above_m + self.surface.untouched_m(ups))[..., None]

    def slopes_deg(self, ups: Array) -> Array:
        """Do as `probe` does, for many places."""
        first = np.cross((0.0, 0.0, 1.0), ups) + (0.0, 1e-30, 0.0)  # noqa: RUF005
        first /= np.linalg.norm(first, axis=1, keepdims=True)
        baselines_m = self.resolution_m(ups)
        steps = np.array((first, np.cross(ups, first))) * (baselines_m / self.radius_m)[:, None]
        rises_m = self.surface.untouched_m(ups + steps) - self.surface.untouched_m(ups - steps)
        return np.degrees(np.arctan(np.hypot(*rises_m) / (2 * baselines_m)))

    def nest(self, ups: Array) -> Nest:
        """Return one for some places, as fine as their ground unless they lie far apart."""
        across_m = self.radius_m * float(np.linalg.norm(np.ptp(ups, axis=0)))
        spacing_m = max(min(self.resolution_m(ups).min() / 2, 30.0), across_m / 1500)
        return Nest(self.surface, ups, spacing_m, pulse=self.pulse)

    def lights(self, near_body_m: Array, times_et_s: Array) -> tuple[SkyPath, SkyPath | None]:
        """Return the Sun, and the Earth if a kernel places it."""
        if self.sun_body is None:
            return sun_and_earth(self.world, near_body_m, times_et_s)
        known = self.world.ephemeris.available
        earth = sun_and_earth(self.world, near_body_m, times_et_s)[1] if known else None
        return placed_sun(self.sun_body, len(times_et_s)), earth

    def stations(
        self, near_body_m: Array, times_et_s: Array, names: Sequence[str] = ()
    ) -> list[Station]:
        """Return all that count for contact, or those that are named."""
        scene, whole, found = self.world.scene, np.ones(len(times_et_s)), []
        wanted = {name.strip().casefold() for name in names}
        for number, tower in enumerate(self.towers, 1):
            top_m = self.points_m(up_from_lat_lon(*tower.at)[None], tower.height_m)
            path = SkyPath(np.broadcast_to(top_m, (len(whole), 3)), 0.0, whole)
            found.append(Station(tower_name(tower, number), tower.radio, path, tower))
        if self.world.ephemeris.available and (scene.earth.used or "earth" in wanted):
            earth = sun_and_earth(self.world, near_body_m, times_et_s)[1]
            found.append(Station("Earth", scene.earth, earth._replace(radius_m=0.0)))
        for index, spec in enumerate(scene.orbiters):
            if spec.radio is not None:
                track, times_s = self.world.orbits.tracks[index], times_et_s.tolist()
                # In short runs, since a frame may be waiting for SPICE.
                runs = [track.states_m(times_s[n : n + 64]) for n in range(0, len(whole), 64)]
                path = SkyPath(np.concatenate(runs)[:, :3], 0.0, whole)
                found.append(Station(spec.title, spec.radio, path))
        kinds = [{each.name.casefold(), _kind(each)} for each in found]
        if unknown := wanted.difference(*kinds):
            known = ", ".join(each.name for each in found) or "none: add one with --tower"
            raise ImmersiveError(f"There is no station {min(unknown)!r}. There are: {known}.")
        return [each for each, own in zip(found, kinds, strict=True) if own & wanted or not wanted]

    def link(self, nest: Nest, eyes_body_m: Array, station: Station, points_m: Array) -> Link:
        """Return the links from eyes in a nest to the station, when it is at `points_m`."""
        if station.tower is None:
            intrusion = nest.edges(eyes_body_m, points_m)[1]
        else:  # Each end knows its own ground best.
            far = self._nest_at(station.tower.at).edges(points_m, eyes_body_m, 0.5)[1]
            intrusion = np.maximum(nest.edges(eyes_body_m, points_m, 0.5)[1], far)
        ranges_m = np.linalg.norm(points_m - eyes_body_m, axis=-1)
        margins_db = np.nan_to_num(margin_db(station.radio, ranges_m, intrusion), nan=NO_SIGNAL_DB)
        return Link(intrusion < 0, margins_db)

    def prepare(self, station: Station) -> None:
        """Do once what several threads would each do for `link`."""
        if station.tower is not None:
            self._nest_at(station.tower.at)


def survey_of(world: World, state: State, pulse: Callable[[], None]) -> Survey:
    survey = Survey(world, state.plan.overlay.detail)
    survey.towers, survey.sun_body, survey.pulse = state.plan.towers, state.sun_body, pulse
    return survey


def tower_name(tower: Tower, number: int) -> str:
    return tower.name or f"Tower {number}"


def _kind(station: Station) -> str:
    return "towers" if station.tower else "earth" if station.name == "Earth" else "relays"
