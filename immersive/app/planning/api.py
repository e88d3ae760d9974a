"""The Simulator's methods for maps, radio, traverses and the rover."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace

from immersive.app.planning.drive import Drive
from immersive.errors import ImmersiveError
from immersive.files import user_path
from immersive.geometry.vectors import Array
from immersive.planning.kinds import KINDS, map_named
from immersive.planning.results import Map, Measurement, Outlook, TraverseReport
from immersive.scene.plan_spec import MAX_HEAT_MAPS, HeatMapSpec
from immersive.scene.radio_spec import MAX_TOWERS, Tower
from immersive.scene.scene import Scene
from immersive.scene.sites import Source
from immersive.scene.toml_files import checked
from immersive.scene.traverse import Pin, Traverse

if TYPE_CHECKING:
    from immersive.planning.survey import Survey
    from immersive.scene.viewpoint import Placement
    from immersive.scene.world import World

Numbers = Sequence[float]
When = str | datetime
Route = Traverse | Source | Sequence[Pin | Numbers | Mapping[str, Any]]
_Table = TypeVar("_Table", bound=msgspec.Struct)


class Planning(ABC):
    """These need no OpenGL. They work on measured ground, unless the Simulator has `detail`."""

    _scene: Scene
    _progress: Callable[[str, float], None] | None

    @abstractmethod
    def _world(self, detail_by_default: bool) -> "World": ...

    @abstractmethod
    def _rescene(self, scene: Scene) -> None: ...

    @abstractmethod
    def _still(self, state: Any, views: Any, size: tuple[int, int], quality: str | None) -> Any: ...

    @abstractmethod
    def add_orbiter(self, name: str = "", **keys: Any) -> str: ...

    @property
    def traverse(self) -> Traverse:
        """The scene's own, which has no pins if there is none."""
        return self._world(False).traverse

    def add_tower(self, at: Numbers, **keys: Any) -> None:
        """Add a radio tower. `keys` are those of `[[towers]]`."""
        if len(self._scene.towers) >= MAX_TOWERS:
            raise ImmersiveError(f"A scene holds at most {MAX_TOWERS} towers.")
        tower = checked({"at": at, **keys}, Tower, "tower")
        self._rescene(replace(self._scene, towers=(*self._scene.towers, tower)))

    def add_relay(self, name: str = "", **keys: Any) -> str:
        """Do as `add_orbiter`, for one that has a `radio`."""
        return self.add_orbiter(name, **{"radio": {}, **keys})

    def add_heat_map(self, path: Source, **keys: Any) -> str:
        """Add a raster or a picture, and return its name. `keys` are those of `[[heat_maps]]`."""
        from immersive.planning.heat import HeatMap

        if len(self._scene.heat_maps) >= MAX_HEAT_MAPS:
            raise ImmersiveError(f"A scene holds at most {MAX_HEAT_MAPS} heat maps.")
        keys["path"] = str(user_path(path).absolute())
        HeatMap(spec := checked(keys, HeatMapSpec, "heat map"), self._world(False).body)
        self._rescene(replace(self._scene, heat_maps=(*self._scene.heat_maps, spec)))
        return spec.title

    def set_traverse(self, traverse: Route) -> Traverse:
        """Give the scene a Traverse, a file's, or one through some pins. Visits begin there."""
        own, start = traverse_from(traverse), replace(self._scene.start, at=None, look=None)
        self._rescene(replace(self._scene, traverse=own, start=start))
        return own

    def configure(self, **tables: Mapping[str, Any]) -> None:
        """Change keys of the scene's `overlay`, `rover`, `vehicle`, `limits` or `earth` tables."""
        if unknown := tables.keys() - {"overlay", "rover", "vehicle", "limits", "earth"}:
            raise ImmersiveError(
                f"There is no table {min(unknown)!r}. Use overlay, rover, vehicle, limits or earth."
            )
        new = {key: _changed(getattr(self._scene, key), keys, key) for key, keys in tables.items()}
        scene = replace(self._scene, **new)
        if scene.overlay.map is not None:
            map_named(scene.overlay.map, scene.heat_maps)
        self._rescene(scene)

    def map(
        self,
        kind: str,
        *,
        time: When | None = None,
        until: When | None = None,
        step: str = "4h",
        height: float | None = None,
        sun: Numbers | None = None,
        sun_dir: Numbers | None = None,
        at: Numbers | None = None,
        radius: float | None = None,
        spacing: float | None = None,
        grid: Source | None = None,
        stations: Sequence[str] = (),
        contours: float = 0.0,
    ) -> Map:
        """Return a map on the first DEM's grid, on that of the raster `grid`, or round `at`."""
        from immersive.planning import atlas, maps
        from immersive.planning.heat import HeatMap
        from immersive.scene.viewpoint import check_height

        chosen = map_named(kind, self._scene.heat_maps)
        survey, placed = self._survey(time, at, sun, sun_dir)
        pixels = atlas.chosen_grid(survey, (placed.lat_deg, placed.lon_deg), radius, spacing, grid)
        atlas.check_contours(contours)
        asked: maps.Question | HeatMap
        if isinstance(chosen, HeatMapSpec):
            asked = HeatMap(chosen, survey.world.body)
        else:
            if until is not None and chosen in ("slope", "elevation", "link"):
                raise ImmersiveError(f"A map of {chosen} has no period, so leave --until out.")
            check_height(height_m := KINDS[chosen].height_m if height is None else height)
            times_s = _times_s(placed, until, step, KINDS[chosen].days, maps.MAX_STEPS)
            asked = maps.Question(chosen, times_s, height_m, _listed(stations))
        progress = (
            self._progress
            if isinstance(asked, maps.Question) and len(asked.times_et_s) > 1
            else None
        )
        report = (lambda share: progress("Mapping", share)) if progress else lambda _: None
        return atlas.make_map(survey, pixels, asked, survey.world.traverse, contours, report)

    def skyline(self, **where: Any) -> Outlook:
        """Return the skyline from `at` and `height`, with the paths from `time` to `until`."""
        return self._outlook("skyline", **where)

    def timeline(self, **where: Any) -> Outlook:
        """Do as `skyline`, for a chart of light and contact. Both take a `step`."""
        return self._outlook("timeline", **where)

    def measure(self, first: Numbers, second: Numbers, *, xyz: bool = False) -> Measurement:
        """Each is a place and perhaps a height, or with `xyz` body-fixed metres."""
        from immersive.geometry.body import up_from_lat_lon
        from immersive.planning.measuring import measure
        from immersive.scene.viewpoint import check_height, check_place

        surface = self._world(False).surface

        def point_m(given: Numbers) -> Array:
            if np.shape(given) not in ((3,), (2 + xyz,)) or not np.abs(given).max() < 1e12:
                raise ImmersiveError("A point is LAT,LON[,HEIGHT], or with --xyz three numbers.")
            if xyz:
                return np.array(given, float)
            check_place(given[0], given[1], "The point")
            check_height(height_m := sum(given[2:]), "A point's height")
            up = up_from_lat_lon(given[0], given[1])
            return surface.point_m(up) + height_m * up

        return measure(surface, point_m(first), point_m(second))

    def assess(
        self, traverse: Route | None = None, *, time: When | None = None, sun: Numbers | None = None
    ) -> TraverseReport:
        """Return what a traverse meets, or the scene's. `time` replaces its own start."""
        from immersive.planning.assessment import assess

        route, survey, start_s = self._route(traverse, time, sun)
        return assess(survey, route, start_s, self._scene.vehicle, self._scene.limits)

    def find_route(
        self,
        stops: Route | None = None,
        *,
        time: When | None = None,
        sun: Numbers | None = None,
        within: str = "48h",
    ) -> Traverse:
        """Return the quickest way through some stops that keeps to the scene's `limits`."""
        from immersive.planning.routing import find_route
        from immersive.sky.time import parse_duration

        within_s, (route, survey, start_s) = parse_duration(within), self._route(stops, time, sun)
        return find_route(survey, route, start_s, within_s, self._scene.vehicle, self._scene.limits)

    def drive(
        self,
        mode: Literal["follow", "physics", "drive"] = "drive",
        *,
        time: When | None = None,
        at: Numbers | None = None,
        heading: float = 0.0,
        sun: Numbers | None = None,
        trick: Source | None = None,
    ) -> Drive:
        """Set a rover down, to be driven from Python, on the scene's traverse, or by Trick."""
        from immersive.scene.viewpoint import Viewpoint, place

        mode = _changed(self._scene.rover, {"mode": mode}, "rover").mode or "drive"
        world = self._world(True)
        placed = place(world, Viewpoint(time, at, look=(heading, 0.0), sun=sun), to_look=False)
        return Drive(world, placed.state, mode, at is not None, trick, self._still)

    def _survey(
        self,
        time: When | None,
        at: Numbers | None,
        sun: Numbers | None,
        sun_dir: Numbers | None = None,
    ) -> "tuple[Survey, Placement]":
        from immersive.planning.survey import Survey
        from immersive.scene.viewpoint import Viewpoint, place

        world = self._world(False)
        placed = place(world, Viewpoint(time, at, 0.0, sun=sun, sun_dir=sun_dir), to_look=False)
        survey = Survey(world, detail=True)
        survey.sun_body = placed.state.sun_body if sun is not None or sun_dir is not None else None
        return survey, placed

    def _outlook(
        self,
        shows: Literal["skyline", "timeline"],
        *,
        at: Numbers | None = None,
        height: float = 2.0,
        time: When | None = None,
        until: When | None = None,
        step: str = "1h",
    ) -> Outlook:
        from immersive.planning.outlook import MAX_STEPS, outlook
        from immersive.scene.viewpoint import check_height

        check_height(height)
        survey, placed = self._survey(time, at, None)
        times_s = _times_s(placed, until, step, survey.world.day_s / 86_400, MAX_STEPS)
        return outlook(survey, (placed.lat_deg, placed.lon_deg), height, times_s, shows)

    def _route(
        self, given: Route | None, time: When | None, sun: Numbers | None
    ) -> "tuple[Traverse, Survey, float]":
        from immersive.scene.schedule import start_of

        route = self.traverse if given is None else traverse_from(given)
        if len(route.pins) < 2:
            raise ImmersiveError("A traverse needs two pins or more. Name a file, or give --pin.")
        first = route.pins[0].lat_deg, route.pins[0].lon_deg
        survey, placed = self._survey(time or start_of(route), first, sun)
        return route, survey, placed.state.clock.et_s


def traverse_from(given: Route) -> Traverse:
    """Hold what a caller has made to the rules of a file."""
    if isinstance(given, str | os.PathLike):
        return Traverse.read(given)
    whole = given if isinstance(given, Traverse) else Traverse()

    def pin(each: Pin | Numbers | Mapping[str, Any]) -> Pin:
        if isinstance(each, Pin):
            return replace(_changed(replace(each, extra={}), {}, "pin"), extra=each.extra)
        keys = (
            each
            if isinstance(each, Mapping)
            else dict(zip(Pin.__struct_fields__, each, strict=False))
        )
        return checked(dict(keys), Pin, "pin")

    pins = tuple(map(pin, given.pins if isinstance(given, Traverse) else given))
    _changed(Traverse(pins[:0], whole.name, whole.start, whole.speed_m_s), {}, "traverse")
    return replace(whole, pins=pins, landmarks=tuple(map(pin, whole.landmarks)))


def _changed(table: _Table, keys: Mapping[str, Any], what: str) -> _Table:
    return checked(msgspec.structs.asdict(table) | dict(keys), type(table), what)


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _times_s(placed: "Placement", until: When | None, step: str, days: float, most: int) -> Array:
    from immersive.scene.sky_paths import times_of
    from immersive.scene.viewpoint import et_s_of
    from immersive.sky.time import parse_duration

    et_s = placed.state.clock.et_s
    if until is None and not days:
        return np.array([et_s])
    return times_of(
        et_s, et_s + 86_400 * days if until is None else et_s_of(until), parse_duration(step), most
    )
