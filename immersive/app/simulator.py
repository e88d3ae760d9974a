"""The Python API. Heavy libraries load when a method first needs them."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from msgspec.structs import replace

from immersive.app.cockpit.excavation import Excavation
from immersive.app.cockpit.settings import check_names, chosen_dig, dig_spec
from immersive.app.display_errors import display_errors
from immersive.app.exploring import Exploring
from immersive.app.planning.api import Planning
from immersive.app.report import RunReport
from immersive.app.rocks import Rocks
from immersive.app.sensing.api import Sensing
from immersive.app.soil import Soil
from immersive.app.training.options import sharing_from
from immersive.errors import ImmersiveError
from immersive.geometry.body import lat_lon_deg
from immersive.geometry.view import View, centred_tangents
from immersive.render.frame import Frame
from immersive.render.quality import quality_named
from immersive.scene.catalogue_spec import CatalogueSpec, Kind, Region
from immersive.scene.fixtures import LampSpec, ModelSpec
from immersive.scene.scene import MAX_MODELS, MAX_SEED, Scene, model_name, write_scene
from immersive.scene.sightings import Probe
from immersive.scene.sites import Source, own_scene_file, scene_from
from immersive.scene.toml_files import checked
from immersive.terrain.dem_spec import DemSpec
from immersive.terrain.rock_edits import RockEdits

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from displays.context import OffscreenContext
    from immersive.render.renderer import Renderer
    from immersive.scene.state import State
    from immersive.scene.viewpoint import Viewpoint
    from immersive.scene.world import World

Numbers = Sequence[float]
Progress = Callable[[str, float], None]
MAX_PIXELS = 1 << 26


class Simulator(Sensing, Exploring, Planning):
    """A scene to probe, render and stand in.

    Arguments are the command line's options, with the same names, units and defaults. Bad input
    raises `ImmersiveError`. Use one Simulator from one thread, and close it or use `with`.

    Args:
        sources: a site's name or a scene file, and DEM files or a shape. None: the default site.
        detail: whether to invent relief below the data's resolution. False is `--bare`.
            Unless given, `probe` is bare and pictures are not.
        band, crs, units, values, nodata: override what the DEM files among `sources` say.
        progress: hears a title and a fraction during slow work that is done only once.
    """

    def __init__(
        self,
        *sources: Source,
        detail: bool | None = None,
        seed: int | None = None,
        surface: str | None = None,
        kernels: Sequence[Source] = (),
        band: int | None = None,
        crs: str | None = None,
        units: Literal["m", "km"] | None = None,
        values: Literal["height", "radius"] | None = None,
        nodata: float | None = None,
        progress: Progress | None = None,
    ) -> None:
        if seed is not None and not 0 <= seed <= MAX_SEED:
            raise ImmersiveError(f"--seed must be from 0 to {MAX_SEED}.")
        scene = scene_from(sources, DemSpec("", band, crs, units, values, nodata))
        scene = replace(
            scene,
            seed=scene.seed if seed is None else seed,
            surface=surface or scene.surface,
            kernels=(*scene.kernels, *(str(Path(kernel).absolute()) for kernel in kernels)),
        )
        self._begin(scene, detail, progress, own_scene_file(sources))

    @classmethod
    def _of(cls, scene: Scene, detail: bool, progress: Progress | None) -> Self:
        simulator = cls.__new__(cls)
        simulator._begin(scene, detail, progress, None)
        return simulator

    def _begin(
        self, scene: Scene, detail: bool | None, progress: Progress | None, file: Path | None
    ) -> None:
        self._scene, self._scene_file = scene, file
        self.rocks = Rocks(lambda: self._world(detail_by_default=True), self._keep_edits)
        self.soil = Soil(lambda: self._world(detail_by_default=True))
        self._detail, self._progress = detail, progress
        self._worlds: dict[bool, World] = {}
        self._context: OffscreenContext | None = None
        self._renderer: Renderer | None = None
        self._benches = []

    def probe(
        self,
        *,
        at: Numbers | None = None,
        height: float = 0.0,
        time: str | datetime | None = None,
        until: str | datetime | None = None,
        step: str = "4h",
        sun: Numbers | None = None,
        sun_dir: Numbers | None = None,
    ) -> Probe:
        """Return facts about a place, with the sky seen from `height`. This needs no OpenGL."""
        from immersive.scene.probe import probe
        from immersive.scene.viewpoint import Viewpoint, et_s_of, place
        from immersive.sky.time import parse_duration

        world = self._world(detail_by_default=False)
        placement = place(
            world, Viewpoint(time, at, height, sun=sun, sun_dir=sun_dir), to_look=False
        )
        own_sun = sun is not None or sun_dir is not None
        if own_sun and until is not None:
            raise ImmersiveError("--until follows the true Sun, so it cannot go with --sun.")
        period = None if until is None else (et_s_of(until), parse_duration(step))
        return probe(world, placement, own_sun, period)

    def render(
        self,
        *,
        time: str | datetime | None = None,
        at: Numbers | None = None,
        height: float | None = None,
        look: Numbers | None = None,
        eye: Numbers | None = None,
        target: Numbers | None = None,
        sun: Numbers | None = None,
        sun_dir: Numbers | None = None,
        exposure: float | None = None,
        lamps: bool | None = None,
        visor: Literal["clear", "gold"] | None = None,
        show_pages: bool = False,
        suit: bool = False,
        play: float = 0.0,
        ride: str | None = None,
        trails: bool | None = None,
        dust: float | None = None,
        source_mesh: bool = False,
        trick: Source | None = None,
        fov: float = 75.0,
        size: tuple[int, int] = (1280, 720),
        stereo: bool = False,
        quality: str | None = None,
    ) -> Frame:
        """Return a finished picture and its layers. In stereo, `size` is each eye's."""
        viewpoint = _viewpoint(locals())
        from immersive.app.planning.staging import staged
        from immersive.scene.viewpoint import place
        from immersive.simulation.rig import body_from_window

        check_lens(fov, size)
        world = self._world(detail_by_default=True)
        placement = place(world, viewpoint)
        with staged(world, placement.state, trick) as state:
            moved = state.rig is not placement.state.rig
            pose = body_from_window(state.rig) if moved else placement.body_from_camera
            view = View(pose, centred_tangents(fov, size))
            return self._still(state, view.stereo() if stereo else (view,), size, quality)

    def dig(
        self,
        *,
        time: str | datetime | None = None,
        sun: Numbers | None = None,
        **keys: Any,
    ) -> Excavation:
        """Set the arm down, to be led from Python. `keys` are those of `[dig]`.

        This needs no OpenGL until a picture is asked for, and `time` and `sun` are for those.
        """
        from immersive.scene.viewpoint import Viewpoint, place

        spec = dig_spec(replace(self._scene.dig, device=None, address=None, emulate=False), keys)
        check_names(spec)
        world = self._world(detail_by_default=True)
        return Excavation(
            world, place(world, Viewpoint(time, spec.at, sun=sun)).state, spec, self._still
        )

    def render_wall(
        self,
        display: Source,
        *,
        preset: str | None = None,
        scale: float = 1.0,
        quality: str | None = None,
        trick: Source | None = None,
        **viewpoint: Any,
    ) -> "list[NDArray[np.uint8]]":
        """Return a finished picture of each window of a layout, in sRGB bytes.

        `viewpoint` is that of `render`, from `time` to `source_mesh`.
        """
        from immersive.app.planning.staging import staged
        from immersive.app.wall.options import wall_options
        from immersive.scene.viewpoint import Viewpoint, place

        layout = wall_options(display, preset=preset, scale=scale).layout
        world, chosen = self._world(detail_by_default=True), quality_named(quality or "high")
        state = place(world, Viewpoint(**viewpoint)).state
        self._close_renderer()
        self._make_context_current()
        from immersive.app.wall.stills import draw_wall

        with display_errors(), staged(world, state, trick) as still:
            return draw_wall(world, still, layout, preset, chosen, scale)

    def run(
        self,
        *,
        display: Source = "auto",
        frames: int | None = None,
        time: str | datetime | None = None,
        rate: float = 1.0,
        at: Numbers | None = None,
        height: float | None = None,
        look: Numbers | None = None,
        eye: Numbers | None = None,
        target: Numbers | None = None,
        sun: Numbers | None = None,
        sun_dir: Numbers | None = None,
        exposure: float | None = None,
        lamps: bool | None = None,
        visor: Literal["clear", "gold"] | None = None,
        show_pages: bool = False,
        suit: bool = False,
        play: float = 0.0,
        ride: str | None = None,
        trails: bool | None = None,
        dust: float | None = None,
        source_mesh: bool = False,
        trick: Source | None = None,
        fov: float = 75.0,
        size: tuple[int, int] = (1280, 720),
        quality: str | None = None,
        governor: bool | None = None,
        seated: bool = False,
        out: Source = "immersive-views",
        dig: bool | Mapping[str, Any] | None = None,
        demo: bool = False,
        console: str = "auto",
        local: bool = False,
        launch: bool = True,
        preset: str | None = None,
        pattern: str | None = None,
        scale: float = 1.0,
        port: int | None = None,
        key: Source | None = None,
        camera: Source | None = None,
        **together: Any,
    ) -> RunReport:
        """Run in a headset ("xr"), a "window", a "browser" or a wall, until closed or for `frames`.

        With none, write a few views of the site into the folder `out`, where screenshots go too.
        With no `quality`, the GPU is tried. On a GPU, a `governor` sheds detail unless refused.
        For a wall, `display` is its layout, and the arguments from `console` on apply.
        `dig` starts a dig, and may hold keys of `[dig]`. With `demo`, a scripted hand leads it.
        `camera` starts with what one of the scene's cameras, a preset or a file's camera sends.
        `together` holds the options for crew, browsers and recording, such as `record`.
        """
        viewpoint = _viewpoint(locals())
        from immersive.app import launch as launching

        check_lens(fov, size)
        if quality is not None:
            quality_named(quality)
        if camera is not None:
            camera = self._mount_named(camera) or self.add_camera(camera)
        spec = chosen_dig(self._scene.dig, True if demo and dig is None else dig)
        self._close_renderer()
        wall, own = None, os.fspath(display).strip().lower()
        if own not in launching.DISPLAYS:
            from immersive.app.wall.options import wall_options

            wall, own = (
                wall_options(display, local, launch, preset, pattern, scale, port, key),
                console,
            )
        usual = {"key": key, "web_port": None if wall else port}
        options = launching.RunOptions(
            own,
            frames,
            rate,
            fov,
            size,
            quality,
            seated,
            Path(out),
            self._scene_file,
            wall,
            spec,
            demo,
            camera,
            trick,
            sharing_from(usual | together),
            governor,
        )
        with display_errors():
            return launching.launch(self._world(detail_by_default=True), viewpoint, options)

    def add_model(self, name: Source, at: Numbers, **keys: Any) -> None:
        """Stand a shipped model or a file on the ground. `keys` are those of `[[models]]`."""
        name = model_name(os.fspath(name), _absolute)
        model = checked({"name": name, "at": at, **keys}, ModelSpec, "model")
        from immersive.scene.models import model_named

        model_named(model.name, model.up)
        self._furnish(models=(*self._scene.models, model))

    def add_lamp(self, at: Numbers, **keys: Any) -> None:
        """Add a free-standing lamp. `keys` are those of `[[lamps]]`."""
        self._furnish(lamps=(*self._scene.lamps, checked({"at": at, **keys}, LampSpec, "lamp")))

    def add_catalogue(self, path: Source, **keys: Any) -> None:
        """Add a file of rocks or craters. `keys` are those of `[[catalogues]]`."""
        self._add_catalogue(checked({**keys, "path": _absolute(path)}, CatalogueSpec, "catalogue"))

    def query_catalogue(self, url: str, *, refresh: bool = False, **keys: Any) -> dict[str, int]:
        """Ask a server, unless its answer is kept already, and add that. Return the counts."""
        spec = checked({**keys, "url": url}, CatalogueSpec, "catalogue")
        counts = self._query(spec, refresh)
        self._add_catalogue(spec)
        return counts

    def fetch_catalogues(self, *, refresh: bool = False) -> list[dict[str, int]]:
        """Do as `query_catalogue` for each address that the scene holds."""
        counts = [self._query(spec, refresh) for spec in self._scene.catalogues if spec.url]
        self.close()
        return counts

    def export_catalogue(
        self,
        path: Source,
        *,
        at: Numbers | None = None,
        radius: float = 100.0,
        min_diameter: float = 0.5,
        kind: str | None = None,
    ) -> dict[str, int]:
        """Write a region's rocks, craters or both as .csv, .json or .geojson. Return the counts."""
        from immersive.scene.catalogue_export import export_region

        kinds: tuple[Kind, ...] = tuple(each for each in get_args(Kind) if kind in (None, each))
        if not kinds:
            raise ImmersiveError(f"--kind {kind!r} is not known. Use rocks or craters.")
        world = self._world(detail_by_default=True)
        home = self._scene.start.at or lat_lon_deg(world.surface.centre_up_body)
        region = checked({"at": home if at is None else at, "radius_m": radius}, Region, "region")
        edits = self._scene.edits
        return export_region(Path(path), world.rocks, region, min_diameter, kinds, edits)._asdict()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the scene as a scene file, and any changed soil beside it."""
        self._rescene(self.soil.saved(self._scene, Path(path)))
        write_scene(self._scene, Path(path))

    def close(self) -> None:
        """Free files, threads and the GL context. They open again if the Simulator is used."""
        self._close_renderer()
        for bench in self._benches:
            bench.close()
        while self._worlds:
            self._worlds.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _add_catalogue(self, spec: CatalogueSpec) -> None:
        if spec.path is not None and not Path(spec.path).is_file():
            raise ImmersiveError(f"There is no catalogue file {spec.path}.")
        self.close()  # Listed craters change the ground itself.
        catalogues = tuple(dict.fromkeys((*self._scene.catalogues, spec)))
        self._scene = replace(self._scene, catalogues=catalogues)

    def _query(self, spec: CatalogueSpec, refresh: bool) -> dict[str, int]:
        from immersive.scene.catalogue import query

        listed = query(spec, self._opened(detail=False).body, self._scene.rocks, refresh)
        return {"rocks": len(listed.rocks.sites), "craters": len(listed.craters)}

    def _keep_edits(self, edits: RockEdits) -> None:
        self._rescene(replace(self._scene, edits=edits))

    def _furnish(self, **fields: tuple[object, ...]) -> None:
        if max(map(len, fields.values())) > MAX_MODELS:
            raise ImmersiveError(
                f"A scene holds at most {MAX_MODELS} each of models, lamps and cameras."
            )
        self._rescene(replace(self._scene, **fields))

    def _rescene(self, scene: Scene) -> None:
        self._scene = scene
        for world in self._worlds.values():
            world.refurnish(scene)

    def _world(self, detail_by_default: bool) -> "World":
        return self._opened(detail_by_default if self._detail is None else self._detail)

    def _opened(self, detail: bool) -> "World":
        from immersive.scene.world import World

        if detail not in self._worlds:
            self._worlds[detail] = World(self._scene, detail, self._progress)
            if detail:
                self.soil.adopt(self._worlds[detail].soil)
        return self._worlds[detail]

    def _make_context_current(self) -> None:
        from displays.context import OffscreenContext

        with display_errors():
            self._context = self._context or OffscreenContext()
            self._context.make_current()

    def _offscreen_renderer(self, quality_name: str) -> "Renderer":
        quality = quality_named(quality_name)
        if self._renderer is not None and self._renderer.quality != quality:
            self._close_renderer()
        self._make_context_current()
        from immersive.render.renderer import Renderer

        self._renderer = self._renderer or Renderer(self._world(detail_by_default=True), quality)
        return self._renderer

    def _still(
        self,
        state: "State",
        views: Sequence[View],
        size: tuple[int, int],
        quality: str | None,
        adapts: bool = True,
    ) -> Frame:
        renderer = self._offscreen_renderer(quality or "high")
        from immersive.render.still import draw_still

        return draw_still(renderer, state, views, (int(size[0]), int(size[1])), adapts)

    def _close_renderer(self) -> None:
        context, renderer, self._context, self._renderer = self._context, self._renderer, None, None
        if context is not None:
            with ExitStack() as last:
                last.callback(context.close)
                if renderer is not None:
                    context.make_current()
                    renderer.close()


def _viewpoint(arguments: Mapping[str, Any]) -> "Viewpoint":
    from immersive.scene.viewpoint import Viewpoint

    return Viewpoint(**{field.name: arguments[field.name] for field in fields(Viewpoint)})


def _absolute(path: Source) -> str:
    return str(Path(path).expanduser().absolute())


def check_lens(fov_deg: float, size_px: tuple[int, int]) -> None:
    if not 0.01 <= fov_deg <= 175.0:
        raise ImmersiveError(f"--fov {fov_deg:g} is out of range. Give 0.01 to 175 degrees.")
    if len(size_px) != 2 or min(size_px) < 1 or size_px[0] * size_px[1] > MAX_PIXELS:
        raise ImmersiveError(f"--size must be at least 1x1, and at most {MAX_PIXELS:,} pixels.")
