"""A World is a Scene with its files open: something to ask for heights and light."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from immersive.geometry.body import Body
from immersive.geometry.mesh import Model
from immersive.geometry.vectors import Vec3, VectorLike
from immersive.scene.body_model import body_model
from immersive.scene.catalogue import load_catalogues
from immersive.scene.drawing import Drawing
from immersive.scene.flight import Flight
from immersive.scene.footing import Footing
from immersive.scene.known_bodies import body_name, traits_of, with_traits
from immersive.scene.lighting import Lighting, lighting_from, with_earth
from immersive.scene.loose_soil import LooseSoil
from immersive.scene.materials import material_named
from immersive.scene.models import model_named
from immersive.scene.mounts import Mounts
from immersive.scene.orbits import Orbits, orbiter_key
from immersive.scene.scene import Scene
from immersive.scene.schedule import Schedule
from immersive.scene.soil_file import read_soil
from immersive.scene.stage import Stage
from immersive.scene.state import State
from immersive.scene.tool_models import equipment_model, is_equipment
from immersive.scene.traverse import Traverse
from immersive.sky.dsk import read_dsk
from immersive.sky.ephemeris import Ephemeris
from immersive.terrain.dem_pyramid import Progress
from immersive.terrain.dem_spec import DemSpec
from immersive.terrain.generated import generated_dems
from immersive.terrain.rocks import RockField
from immersive.terrain.small_body.model import ShapeModel
from immersive.terrain.small_body.rocks import ShapeRocks
from immersive.terrain.small_body.surface import ShapeSurface
from immersive.terrain.soil_marks import Marks
from immersive.terrain.stack import DemStack
from immersive.terrain.surface import Surface

T = TypeVar("T")
GRAVITY_M_S2 = {"MOON": 1.62, "MARS": 3.71, "EARTH": 9.80665, "MERCURY": 3.70}
_DAYS_H = {"MOON": 708.73, "MARS": 24.66}


class World:
    """`shape` is the surface too, on a small body. `dust` is None where there is no air."""

    def __init__(self, scene: Scene, detail: bool, progress: Progress | None = None) -> None:
        self.scene = scene
        with ExitStack() as files:
            self._open(detail, progress, files)
            self._files = files.pop_all()
        self.title = scene.title or self.surface.name
        self.footing = Footing(self.rocks)
        self.loose_soil: LooseSoil | None = None
        self._lit: tuple[object, Lighting] | None = None
        self._bodies: dict[str, Model] = {}
        self.drawing = Drawing()
        self._scheduled: tuple[Traverse, Schedule] | None = None
        self._kept: dict[object, Any] = {}

    def _open(self, detail: bool, progress: Progress | None, files: ExitStack) -> None:
        scene, shape = self.scene, self.scene.shape
        self.generated_paths = generated_dems(progress, scene.generated) if scene.generated else []
        if shape is None:
            specs = scene.dem_specs() + [DemSpec(str(path)) for path in self.generated_paths]
            stack = DemStack(specs, progress)
            files.callback(stack.close)
            self.body = stack.body
        else:
            model = ShapeModel(shape, scene.seed, read_dsk, progress)
            self.body = Body(body_name(shape), model.report.diameter_m / 2)
        self._traits = traits = traits_of(self.body.name, shape.generated if shape else None)
        self.material = material_named(scene.surface or traits.surface)
        self.dust = traits.dust if scene.dust is None else scene.dust
        self.day_s = 3600.0 * (
            (shape and shape.period_h) or _DAYS_H.get(self.body.name, traits.period_h)
        )
        frame = shape.frame if shape else None
        self.ephemeris = Ephemeris(self.body, list(map(Path, scene.kernels)), frame)
        rocks = with_traits(scene.rocks, traits.rocks)
        listed = load_catalogues(scene.catalogues if detail else (), self.body, rocks)
        ground = (
            with_traits(scene.ground, traits.ground) if detail else None,
            scene.seed,
            listed.craters,
            scene.ground.maps,
            [max(part, 1e-3) for part in self.material.normal_albedo()],
            progress,
        )
        self.shape = None if shape is None else ShapeSurface(model, self.body.name, *ground)
        self.surface: Surface = self.shape or Surface(stack, *ground)
        files.callback(self.surface.close)
        self.soil = self.surface.soil
        if detail and scene.soil.file is not None:
            read_soil(Path(scene.soil.file), self.soil)
        self.rocks = (
            RockField(self.surface, rocks, listed.rocks)
            if self.shape is None
            else ShapeRocks(self.shape, rocks, listed.rocks)
        )

    def close(self) -> None:
        self._files.close()

    def model(self, name: str) -> Model:
        if is_equipment(name):
            return equipment_model(name)
        for index, orbiter in enumerate(self.scene.orbiters):
            if name == orbiter_key(index) and orbiter.model is not None:
                return model_named(orbiter.model, orbiter.up)
            if name == orbiter_key(index) and orbiter.shape is not None:
                if name not in self._bodies:
                    detail = self.surface.detail is not None
                    self._bodies[name] = body_model(orbiter.shape, self.scene.seed + index, detail)
                return self._bodies[name]
        spec = next((spec for spec in self.scene.models if spec.key == name), None)
        return model_named(name) if spec is None else model_named(spec.name, spec.up)

    @cached_property
    def stage(self) -> Stage:
        """The scene's models and lamps. Their files are read only for those who look."""
        return Stage(self.scene, self.surface, self.model, self.orbits)

    @cached_property
    def measured(self) -> Surface:
        """The ground without what is invented. A shape has only the one."""
        if self.shape is not None or self.surface.detail is None:
            return self.surface
        surface = Surface(self.surface.stack, None, self.scene.seed)
        self._files.callback(surface.close)
        return surface

    @cached_property
    def traverse(self) -> Traverse:
        """The scene's own, which has no pins if there is none."""
        given = self.scene.traverse
        return Traverse.read(given) if isinstance(given, str) else given or Traverse()

    def schedule(self, traverse: Traverse) -> Schedule:
        if (last := self._scheduled) is None or last[0] is not traverse:
            speed_m_s = self.scene.vehicle.speed_m_s
            self._scheduled = last = traverse, Schedule(traverse, self.measured, speed_m_s)
        return last[1]

    @cached_property
    def ahead(self) -> ThreadPoolExecutor:
        """A worker, for what a coming step will need."""
        return self._files.enter_context(ThreadPoolExecutor(1, "ahead"))

    def kept(self, make: Callable[["World"], T]) -> T:
        """Return a cache of a higher layer's, which lasts as long as this world."""
        if make not in self._kept:
            self._kept[make] = make(self)
        return self._kept[make]

    @property
    def gravity_m_s2(self) -> float:
        """An unknown body is taken to be as dense as the Moon."""
        return GRAVITY_M_S2.get(self.body.name, 1.62 * self.body.radius_m / 1_737_400.0)

    @cached_property
    def mounts(self) -> Mounts:
        return Mounts(self.scene)

    @cached_property
    def orbits(self) -> Orbits:
        return Orbits(self.scene.orbiters, self.ephemeris, self.day_s)

    @cached_property
    def flight(self) -> Flight | None:
        return Flight(self.scene.flight, self.surface) if self.scene.flight else None

    def refurnish(self, scene: Scene) -> None:
        """Take a scene that differs only in what stands, flies, is edited or is planned in it."""
        old = self.scene
        if (scene.models, scene.lamps, scene.orbiters) != (old.models, old.lamps, old.orbiters):
            self.__dict__.pop("stage", None)
            self.__dict__.pop("orbits", None)
        if scene.flight != old.flight:
            self.__dict__.pop("flight", None)
        if scene.traverse is not old.traverse:
            self.__dict__.pop("traverse", None)
        self.__dict__.pop("mounts", None)
        self._scheduled = None
        self.scene = scene

    def driven_until(
        self, play_s: float, more: Marks | None = None
    ) -> AbstractContextManager[None]:
        """Lay the tracks of so much play, and any `more`, for one picture only."""
        own = self.stage.trails(0.0, play_s) if play_s > 0 and self.surface.detail else None
        if not (parts := [marks for marks in (own, more) if marks is not None]):
            return nullcontext()
        return self.soil.marked_for_now(np.concatenate(parts))

    def lighting(self, state: State) -> Lighting:
        """Return the lights as the state's viewer sees them."""
        # Within a second and 64 m, nothing in the Moon's sky moves by more than 0.0002°. A small
        # body turns by about 0.003° in an eighth of a second, which is a step of its shadows.
        x, y, z = state.rig.floor_body_m
        per_s = 1 if self.shape is None else 8
        et_s = round(state.clock.et_s * per_s) / per_s
        at_m = round(x / 64), round(y / 64), round(z / 64)
        placed = state.sun_body, state.earth_body
        if self._lit is None or self._lit[0] != (et_s, at_m, placed):
            first_s, last_s = self.ephemeris.span_et_s
            within_s = min(max(et_s, first_s), last_s) if self.ephemeris.available else et_s
            lighting = self.lighting_at(within_s, [64.0 * part for part in at_m], *placed)
            self._lit = (et_s, at_m, placed), lighting
        return self._lit[1]

    def lighting_at(
        self,
        et_s: float,
        observer_body_m: VectorLike,
        sun_body: Vec3 | None = None,
        earth_body: Vec3 | None = None,
    ) -> Lighting:
        if self.spins and sun_body is None:
            turn = -math.tau * (et_s / self.day_s % 1.0)
            return lighting_from(
                None, (math.cos(turn), math.sin(turn), 0.0), self._traits.distance_au
            )
        by_hand = sun_body is not None and not self.ephemeris.available
        sky = None if by_hand else self.ephemeris.at(et_s, observer_body_m)
        return lighting_from(with_earth(sky, earth_body) if sky and earth_body else sky, sun_body)

    def dust_in(self, state: State) -> float | None:
        return self.dust if state.dust is None else state.dust

    @property
    def spins(self) -> bool:
        """Whether the Sun is made up. It then circles the equator once a day."""
        return self.shape is not None and not self.ephemeris.available
