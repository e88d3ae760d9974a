"""A World is a Scene with its files open: something to ask for heights and light."""

from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path

from immersive.geometry.mesh import Model
from immersive.geometry.vectors import Vec3, VectorLike
from immersive.scene.catalogue import load_catalogues
from immersive.scene.footing import Footing
from immersive.scene.lighting import Lighting, lighting_from
from immersive.scene.loose_soil import LooseSoil
from immersive.scene.materials import material_named
from immersive.scene.models import model_named
from immersive.scene.mounts import Mounts
from immersive.scene.scene import Scene
from immersive.scene.soil_file import read_soil
from immersive.scene.stage import Stage
from immersive.scene.state import State
from immersive.scene.tool_models import equipment_model, is_equipment
from immersive.sky.ephemeris import Ephemeris
from immersive.terrain.dem_pyramid import Progress
from immersive.terrain.dem_spec import DemSpec
from immersive.terrain.generated import generated_dems
from immersive.terrain.rocks import RockField
from immersive.terrain.stack import DemStack
from immersive.terrain.surface import Surface


class World:
    def __init__(self, scene: Scene, detail: bool, progress: Progress | None = None) -> None:
        self.scene = scene
        self.material = material_named(scene.surface)
        self.generated_paths = generated_dems(progress) if scene.generated else []
        specs = scene.dem_specs() + [DemSpec(str(path)) for path in self.generated_paths]
        stack = DemStack(specs, progress)
        try:
            self.ephemeris = Ephemeris(stack.body, [Path(kernel) for kernel in scene.kernels])
            listed = load_catalogues(scene.catalogues if detail else (), stack.body, scene.rocks)
            self.surface = Surface(
                stack,
                scene.ground if detail else None,
                scene.seed,
                listed.craters,
                scene.ground.maps,
                [max(part, 1e-3) for part in self.material.normal_albedo()],
                progress,
            )
        except BaseException:
            stack.close()
            raise
        self.soil = self.surface.soil
        try:
            if detail and scene.soil.file is not None:
                read_soil(Path(scene.soil.file), self.soil)
        except BaseException:
            self.close()
            raise
        self.body = stack.body
        self.title = scene.title or stack.dems[0].name
        self.rocks = RockField(self.surface, scene.rocks, listed.rocks)
        self.footing = Footing(self.rocks)
        self.loose_soil: LooseSoil | None = None
        self._lit: tuple[object, Lighting] | None = None

    def close(self) -> None:
        self.surface.close()
        self.surface.stack.close()

    def model(self, name: str) -> Model:
        if is_equipment(name):
            return equipment_model(name)
        spec = next((spec for spec in self.scene.models if spec.key == name), None)
        return model_named(name) if spec is None else model_named(spec.name, spec.up)

    @cached_property
    def stage(self) -> Stage:
        """The scene's models and lamps. Their files are read only for those who look."""
        return Stage(self.scene, self.surface, self.model)

    @cached_property
    def mounts(self) -> Mounts:
        return Mounts(self.scene)

    def refurnish(self, scene: Scene) -> None:
        """Take a scene that differs from this one only in its fixtures, edits and soil file."""
        if (scene.models, scene.lamps) != (self.scene.models, self.scene.lamps):
            self.__dict__.pop("stage", None)
        self.__dict__.pop("mounts", None)
        self.scene = scene

    def driven_until(self, play_s: float) -> AbstractContextManager[None]:
        """Lay the tracks of so much play, for one picture only."""
        marks = self.stage.trails(0.0, play_s) if play_s > 0 and self.surface.detail else None
        return nullcontext() if marks is None else self.soil.marked_for_now(marks)

    def lighting(self, state: State) -> Lighting:
        """Return the lights as the state's viewer sees them."""
        # Within a second and 64 m, nothing in the Moon's sky moves by more than 0.0002°.
        x, y, z = state.rig.floor_body_m
        et_s, at_m = round(state.clock.et_s), (round(x / 64), round(y / 64), round(z / 64))
        if self._lit is None or self._lit[0] != (et_s, at_m, state.sun_body):
            first_s, last_s = self.ephemeris.span_et_s
            within_s = min(max(et_s, first_s), last_s)
            lighting = self.lighting_at(within_s, [64.0 * part for part in at_m], state.sun_body)
            self._lit = (et_s, at_m, state.sun_body), lighting
        return self._lit[1]

    def lighting_at(
        self, et_s: float, observer_body_m: VectorLike, sun_body: Vec3 | None = None
    ) -> Lighting:
        by_hand = sun_body is not None and not self.ephemeris.available
        return lighting_from(
            None if by_hand else self.ephemeris.at(et_s, observer_body_m), sun_body
        )
