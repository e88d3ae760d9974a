"""A Scene is what does not change while the simulator runs. This is also its file format."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import tomli_w
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.files import MAX_TEXT_BYTES, atomic_write, read_text, user_path
from immersive.scene.catalogue_spec import CatalogueSpec
from immersive.scene.dig_spec import DigSpec, with_dig_paths
from immersive.scene.exercise_spec import Exercise
from immersive.scene.fixtures import (
    HELMET_BEAM,
    Azimuth,
    Elevation,
    LampSpec,
    ModelSpec,
    MountSpec,
    Place,
)
from immersive.scene.lamps import Beam
from immersive.scene.orbit_spec import MAX_HEIGHT_M, MAX_ORBITERS, MAX_WAYPOINTS, Orbiter, Waypoint
from immersive.scene.plan_spec import (
    MAX_HEAT_MAPS,
    HeatMapSpec,
    Limits,
    Overlay,
    RoverSpec,
    Vehicle,
)
from immersive.scene.radio_spec import MAX_TOWERS, EarthRadio, Tower
from immersive.scene.soil_spec import SoilSpec
from immersive.scene.toml_files import read_toml
from immersive.scene.traverse import Traverse
from immersive.terrain.dem_spec import DemSpec
from immersive.terrain.ground_spec import GroundSpec
from immersive.terrain.rock_edits import NO_EDITS, RockEdits
from immersive.terrain.rock_spec import RockSpec
from immersive.terrain.small_body.spec import ShapeSpec

VERSION = 1
MAX_SEED = 2**63 - 1
MAX_DUST = 10.0
MAX_MODELS = 256
# From each such header up to the next table, less the comments that lead up to that.
_EDITS_TABLES, _SOIL_TABLE = (
    re.compile(
        rf"^[ \t]*\[\[?{name}\b.*?(?=(?:^[ \t]*#[^\n]*\n){{0,40}}^[ \t]*\[\[?[a-z]|\Z)",
        re.M | re.S | re.I,
    )
    for name in ("edits", "soil")
)


class Start(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Where and when a visit begins. Each field is the command-line option of that name."""

    time: str | None = None
    at: Place | None = None
    height: Annotated[float, msgspec.Meta(ge=0.0, le=MAX_HEIGHT_M)] | None = None
    look: tuple[Azimuth, Elevation] | None = None
    lamps: bool = False
    visor: Literal["clear", "gold"] = "clear"
    ride: str | None = None
    trails: bool = False


class Scene(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Paths are absolute here, and relative to the file in a scene file."""

    title: str = ""
    site: str | None = None
    dems: tuple[DemSpec | str, ...] = ()
    generated: Literal["polar-highlands", "moon"] | None = None
    shape: ShapeSpec | None = None
    kernels: tuple[str, ...] = ()
    seed: Annotated[int, msgspec.Meta(ge=0, le=MAX_SEED)] = 0
    surface: str = ""
    dust: Annotated[float, msgspec.Meta(ge=0.0, le=MAX_DUST)] | None = None
    start: Start = Start()
    ground: GroundSpec = GroundSpec()
    rocks: RockSpec = RockSpec()
    catalogues: tuple[CatalogueSpec, ...] = ()
    models: Annotated[tuple[ModelSpec, ...], msgspec.Meta(max_length=MAX_MODELS)] = ()
    lamps: Annotated[tuple[LampSpec, ...], msgspec.Meta(max_length=MAX_MODELS)] = ()
    cameras: Annotated[tuple[MountSpec, ...], msgspec.Meta(max_length=MAX_MODELS)] = ()
    orbiters: Annotated[tuple[Orbiter, ...], msgspec.Meta(max_length=MAX_ORBITERS)] = ()
    flight: Annotated[tuple[Waypoint, ...], msgspec.Meta(max_length=MAX_WAYPOINTS)] = ()
    towers: Annotated[tuple[Tower, ...], msgspec.Meta(max_length=MAX_TOWERS)] = ()
    earth: EarthRadio = EarthRadio()
    heat_maps: Annotated[tuple[HeatMapSpec, ...], msgspec.Meta(max_length=MAX_HEAT_MAPS)] = ()
    overlay: Overlay = Overlay()
    traverse: str | Traverse | None = None
    vehicle: Vehicle = Vehicle()
    limits: Limits = Limits()
    rover: RoverSpec = RoverSpec()
    helmet_beam: Beam = HELMET_BEAM
    dig: DigSpec = DigSpec()
    soil: SoilSpec = SoilSpec()
    edits: RockEdits = NO_EDITS
    exercise: Exercise | None = None

    def dem_specs(self) -> list[DemSpec]:
        return [DemSpec(dem) if isinstance(dem, str) else dem for dem in self.dems]


def read_scene(path: Path) -> Scene:
    return _scene_in(read_text(path), path)


def _scene_in(text: str, path: Path) -> Scene:
    scene = read_toml(path, Scene, VERSION, "scene file", text)
    has_dems = bool(scene.dems or scene.generated)
    if not (has_dems or scene.site) and scene.shape is None:
        raise ImmersiveError(f'{path} names no ground. Add a line such as dems = ["site.tif"].')
    if has_dems and scene.shape is not None:
        raise ImmersiveError(f"{path} has both DEMs and a [shape]. Its ground is one or the other.")
    if "://" in (scene.dig.address or ""):
        raise ImmersiveError(f"{path} has a URL for `dig.address`. Give that with --address.")
    if scene.start.time is not None:
        from immersive.sky.time import parse_time

        try:
            parse_time(scene.start.time)
        except ImmersiveError as error:
            raise ImmersiveError(f"{path} has a bad `start.time`. {error}") from error

    def absolute(name: str) -> str:
        # Files written on Windows open elsewhere too.
        return str(path.absolute().parent / user_path(name.replace("\\", "/")))

    try:
        return replace(with_paths(scene, absolute), title=scene.title or path.stem)
    except ImmersiveError as error:
        raise ImmersiveError(f"{path} has a bad path. {error}") from error


def write_scene(scene: Scene, path: Path) -> Scene:
    """A traverse that has no file gets one beside it. Return the scene as it was written."""
    if isinstance(scene.traverse, Traverse) and not (
        scene.traverse.pins or scene.traverse.landmarks
    ):
        scene = replace(scene, traverse=None)
    if isinstance(scene.traverse, Traverse):
        beside = path.absolute().with_name(f"{path.stem}-traverse.json")
        scene.traverse.save(beside)
        scene = replace(scene, traverse=str(beside))
    _write(tomli_w.dumps({"version": VERSION, **_tables(scene, path)}), path)
    return scene


def rewrite_edits(scene: Scene, path: Path, first: Callable[[], None] = lambda: None) -> bool:
    """Change only a file's `[edits]` and its soil file's name, so that its comments stay.

    Return False, with the file untouched, unless it would then describe exactly this scene.
    `first` is called once that is known.
    """
    edits = tomli_w.dumps({"edits": msgspec.to_builtins(scene.edits)})
    try:
        text = _EDITS_TABLES.sub("", read_text(path)).rstrip()
        was, now = _plain(_scene_in(text, path)).soil, _plain(scene).soil
        if was != now and replace(was, file=now.file) == now:
            soil = tomli_w.dumps({"soil": _tables(scene, path).get("soil", {})})
            text = f"{_SOIL_TABLE.sub('', text).rstrip()}\n\n{soil}".rstrip()
        text = f"{text}\n\n{edits}"
        if not is_same(_scene_in(text, path), scene):
            return False
        first()
        _write(text, path.resolve())
    except ImmersiveError:
        return False
    return True


def is_same(first: Scene, second: Scene) -> bool:
    return _plain(first) == _plain(second)


def _tables(scene: Scene, path: Path) -> dict[str, object]:
    def relative(name: str) -> str:
        try:
            return Path(os.path.relpath(name, path.absolute().parent)).as_posix()
        except ValueError:  # Another drive.
            return Path(name).as_posix()

    return msgspec.to_builtins(with_paths(scene, relative))


def _write(text: str, path: Path) -> None:
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise ImmersiveError(f"Cannot write {path}: it would be too large to read again.")
    with atomic_write(path) as partial:
        partial.write_text(text, "utf-8")


def _plain(scene: Scene) -> Scene:
    return with_paths(scene, os.path.normpath)


def model_name(name: str, change_path: Callable[[str], str]) -> str:
    """Return a shipped thing's name, or else a file's changed path. Only files have suffixes."""
    return change_path(name) if Path(name).suffix else re.sub("[ _]", "-", name.strip().lower())


def with_paths(scene: Scene, change: Callable[[str], str]) -> Scene:
    kinds = [replace(kind, meshes=tuple(map(change, kind.meshes))) for kind in scene.rocks.kinds]
    maps = tuple(replace(each, path=change(each.path)) for each in scene.ground.maps)
    has_scans = any(kind.meshes for kind in kinds)

    def shape(spec: ShapeSpec | None) -> ShapeSpec | None:
        return spec and replace(spec, path=spec.path and change(spec.path))

    def orbiter(spec: Orbiter) -> Orbiter:
        model = spec.model and model_name(spec.model, change)
        # Its name is its file's, which may change on the way to another machine.
        spec = replace(spec, name=spec.title, oem=spec.oem and change(spec.oem))
        return replace(spec, model=model, shape=shape(spec.shape))

    return replace(
        scene,
        site=scene.site and model_name(scene.site, change),
        shape=shape(scene.shape),
        orbiters=tuple(map(orbiter, scene.orbiters)),
        ground=replace(scene.ground, maps=maps) if maps else scene.ground,
        rocks=replace(scene.rocks, kinds=tuple(kinds)) if has_scans else scene.rocks,
        catalogues=tuple(
            each if each.path is None else replace(each, path=change(each.path))
            for each in scene.catalogues
        ),
        models=tuple(replace(model, name=model_name(model.name, change)) for model in scene.models),
        cameras=tuple(replace(m, camera=model_name(m.camera, change)) for m in scene.cameras),
        dems=tuple(replace(dem, path=change(dem.path)) for dem in scene.dem_specs()),
        heat_maps=tuple(replace(each, path=change(each.path)) for each in scene.heat_maps),
        traverse=change(scene.traverse) if isinstance(scene.traverse, str) else scene.traverse,
        dig=with_dig_paths(scene.dig, change),
        soil=replace(scene.soil, file=scene.soil.file and change(scene.soil.file)),
        kernels=tuple(map(change, scene.kernels)),
        surface=change(scene.surface) if scene.surface.lower().endswith(".toml") else scene.surface,
    )
