"""From what a user names (sites, scene files, DEMs) to one Scene."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.files import shipped, user_path
from immersive.scene.downloads import downloadable_sites, fetched_site, find_site
from immersive.scene.scene import Scene, read_scene
from immersive.terrain.dem_spec import DemSpec
from immersive.terrain.small_body.spec import SUFFIXES, ShapeSpec

Source = str | os.PathLike[str]
_PREFERRED, _EMBEDDED = "connecting-ridge", "polar-highlands"


def site_names() -> list[str]:
    """Return the sites that open without a download, the default first."""
    fetched = [site.name for site in downloadable_sites() if fetched_site(site.name)]
    return sorted([*_shipped(), *fetched], key=lambda name: (name != _PREFERRED, name != _EMBEDDED))


def scene_from(sources: Sequence[Source], dem_options: DemSpec | None = None) -> Scene:
    """Return the scene of at most one site or scene file, and DEM files or one shape file.

    The fields of `dem_options` apply to each DEM file that is named here.
    """
    scenes, files = [], []
    for source in sources or site_names()[:1]:
        path = user_path(source)
        if not path.is_file() and (site := _site(str(source))):
            scenes.append(site)
        elif path.suffix.lower() == ".toml":
            scenes.append(_on_its_site(read_scene(path), path))
        elif not path.suffix and not path.exists():
            raise ImmersiveError(
                f"{source} is not a file or a site. The sites here are {', '.join(site_names())}, "
                f"and the exercises {', '.join(_shipped('exercises'))}. "
                "A command comes first on the line: `immersive --help` lists them."
            )
        else:
            files.append(path.absolute())
    if len(scenes) > 1:
        raise ImmersiveError("Name one site or scene file at a time; DEM files may be added to it.")
    if shapes := [path for path in files if path.suffix.lower() in SUFFIXES]:
        return _on_shape(scenes[0] if scenes else Scene(), shapes[0], len(files), dem_options)
    if files and scenes and scenes[0].shape is not None:
        raise ImmersiveError(f"{files[0].name} cannot be added to a shape: only DEMs take DEMs.")
    if not files and (given := msgspec.to_builtins(dem_options or DemSpec("")).keys() - {"path"}):
        raise ImmersiveError(
            f"--{min(given)} applies to DEM files named beside it, and there are none. "
            "A scene file sets it for each of its own DEMs."
        )
    scene = scenes[0] if scenes else Scene()
    added = [replace(dem_options or DemSpec(""), path=str(path)) for path in dict.fromkeys(files)]
    return replace(scene, dems=(*scene.dems, *added))


def _on_shape(scene: Scene, path: Path, files: int, options: DemSpec | None) -> Scene:
    """A shape file takes the place of a scene's own."""
    if files > 1 or scene.dems or scene.generated:
        raise ImmersiveError(
            f"The shape {path.name} cannot go with other ground. Add other bodies as "
            "[[orbiters]] in a scene file, and models with --model."
        )
    given = msgspec.to_builtins(options or DemSpec(""))
    if others := given.keys() - {"path", "units"}:
        raise ImmersiveError(f"--{min(others)} applies to DEMs, and {path.name} is a shape.")
    spec = replace(scene.shape, generated=None, path=str(path)) if scene.shape else None
    return replace(
        scene, shape=replace(spec or ShapeSpec(str(path)), units=given.get("units", "km"))
    )


def own_scene_file(sources: Sequence[Source]) -> Path | None:
    """Return the scene file among the sources, unless it is one that we ship."""
    for path in (user_path(source).absolute() for source in sources):
        if path.suffix.lower() == ".toml" and path.resolve() not in _all_shipped().values():
            return path
    return None


def _shipped(folder: str = "sites") -> dict[str, Path]:
    return {path.stem: path for path in sorted((shipped("content") / folder).glob("*.toml"))}


def _all_shipped() -> dict[str, Path]:
    return _shipped() | _shipped("exercises")


def _on_its_site(scene: Scene, path: Path) -> Scene:
    """Return the scene's `site`, with whatever the scene itself says in place of that one's."""
    if (name := scene.site) is None:
        return scene
    base = read_scene(Path(name)) if Path(name).suffix else _site(name)
    if base is None or base.site is not None:
        raise ImmersiveError(
            f"The `site` of {path} must be a scene file that has no `site` itself, or one of "
            f"{', '.join(site_names())}."
        )

    def said(table: msgspec.Struct) -> dict[str, object]:
        plain = type(table)()
        return {k: v for k, v in msgspec.structs.asdict(table).items() if v != getattr(plain, k)}

    start = replace(base.start, **said(scene.start))
    return replace(base, **said(scene) | {"site": None, "start": start})


def _site(name: str) -> Scene | None:
    if path := _all_shipped().get(name.lower().replace("_", "-").replace(" ", "-")):
        return _on_its_site(read_scene(path), path)
    if site := fetched_site(name):
        keys = {"title": site.title, "dems": list(map(str, site.dems)), "start": {"at": site.at}}
        return msgspec.convert(keys | site.scene, Scene)
    if known := find_site(name):
        raise ImmersiveError(f"{known.title} is not here yet. Run: immersive fetch {known.name}")
    return None
