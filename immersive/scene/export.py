"""The ground, with all that is invented, as tiles for other simulators."""

import json
import math
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from immersive.errors import ImmersiveError
from immersive.geometry.body import lat_lon_deg, up_from_lat_lon
from immersive.geometry.chart import Chart, Grid
from immersive.geometry.vectors import Array
from immersive.scene.export_files import write_geotiff, write_mesh
from immersive.scene.fixtures import Place
from immersive.scene.world import World
from immersive.terrain.rock_rays import body_from_unit
from immersive.terrain.rock_rows import Rocks, octave_of
from immersive.terrain.small_body.cube import grid_triangles
from immersive.terrain.small_body.surface import ShapeSurface

VERSION = 1
MAX_CELLS, MAX_TILES, MAX_ROCKS = 1 << 28, 4096, 50_000
_RADIUS_M, _CELLS = 250.0, 1024
_ROCK_TRIANGLES = 400


class Request(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    at: Place | None = None
    radius: Annotated[float, Meta(ge=0.1, le=1e6)] | None = None
    spacing: Annotated[float, Meta(ge=0.002, le=1e5)] | None = None
    tile: Annotated[int, Meta(ge=2, le=2048)] = 512
    rocks: Annotated[float, Meta(ge=0.02)] | None = None


class _Part(NamedTuple):
    """A file's name, less its stem and suffix, and what writes it."""

    label: str
    write: Callable[[Path], None]


def export_ground(
    world: World, path: Path, request: Request, progress: Callable[[str, float], None] | None
) -> list[Path]:
    """Write the tiles and NAME.json, which lists them. Nothing is replaced until all is made."""
    suffix = path.suffix.lower()
    if suffix not in (".tif", ".tiff", ".glb", ".obj"):
        raise ImmersiveError(f"Cannot write {path}: end the name in .tif, .glb or .obj.")
    raster = suffix.startswith(".tif")
    if raster and request.rocks is not None:
        raise ImmersiveError("--rocks needs .glb or .obj. `immersive catalogue` lists them.")
    if world.shape is not None and (request.at is not None or request.radius is not None):
        raise ImmersiveError("A shape is exported whole, so --at and --radius do not apply.")
    facts: dict[str, Any] = {
        "version": VERSION,
        "body": world.body.name,
        "radius_m": world.body.radius_m,
    }
    facts |= {"invented_detail": world.surface.detail is not None, "seed": world.surface.seed}
    parts = list(
        (_region if world.shape is None else _globe if raster else _faces)(
            world, request, raster, facts
        )
    )
    names = [f"{path.stem}{part.label * (len(parts) > 1)}{path.suffix}" for part in parts]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as folder:
            for done, (name, part) in enumerate(zip(names, parts, strict=True)):
                part.write(Path(folder, name))
                if progress is not None and len(parts) > 1:
                    progress("Exporting", (done + 1) / len(parts))
            Path(folder, f"{path.stem}.json").write_text(
                json.dumps(facts | {"files": names}, indent=1)
            )
            for name in (names := [*names, f"{path.stem}.json"]):
                os.replace(Path(folder, name), path.parent / name)  # noqa: PTH105
    except OSError as error:
        raise ImmersiveError(f"Cannot write {path}: {error.strerror or error}.") from error
    return [path.parent / name for name in names]


def _tiles(
    columns: int, rows: int, tile: int, sheets: int = 1
) -> Iterator[tuple[str, range, range]]:
    """Yield each tile's label and its nodes. Neighbours share those on their border."""
    count = sheets * -(-columns // tile) * -(-rows // tile)
    if sheets * columns * rows > MAX_CELLS or count > MAX_TILES:
        raise ImmersiveError(
            f"That is {sheets * columns * rows:,} cells in {count:,} tiles, and the limits are "
            f"{MAX_CELLS:,} and {MAX_TILES:,}. Give a larger --spacing or --tile."
        )
    for j in range(0, rows, tile):
        for i in range(0, columns, tile):
            spans = range(i, min(i + tile, columns) + 1), range(j, min(j + tile, rows) + 1)
            yield f"-{i // tile}-{j // tile}", *spans


def _region(world: World, request: Request, raster: bool, facts: dict[str, Any]) -> Iterator[_Part]:
    surface, radius_m = world.surface, request.radius or _RADIUS_M
    at = request.at or world.scene.start.at or lat_lon_deg(surface.centre_up_body)
    spacing_m, chart = request.spacing or 2 * radius_m / _CELLS, Chart(at, world.body.radius_m)
    half = math.ceil(radius_m / spacing_m)
    crs = f"+proj=stere +lat_0={at[0]!r} +lon_0={at[1]!r} +R={chart.radius_m!r}"
    origin_m, axes = surface.point_m(up_from_lat_lon(*at)), chart.body_from_chart
    facts |= {"spacing_m": spacing_m, "crs": crs}
    if not raster:
        facts |= {"origin_body_m": origin_m.tolist(), "body_from_local": axes.tolist()}

    def write(columns: range, rows: range, path: Path) -> None:
        grid = Grid(
            chart, columns.start - half, rows.start - half, max(len(columns), len(rows)), spacing_m
        )
        ups = np.ascontiguousarray(grid.up_body()[: len(rows), : len(columns)])
        heights_m = surface.tile(grid).height_m[: len(rows), : len(columns)]
        if not surface.soil.empty:
            added_m = surface.soil.added_m(ups.reshape(-1, 3), heights_m.ravel(), spacing_m)
            heights_m = heights_m + added_m.reshape(heights_m.shape)
        if raster:
            corner_m = (grid.x0 - 0.5) * spacing_m, (grid.y0 + len(rows) - 0.5) * spacing_m
            write_geotiff(path, heights_m[::-1], crs, corner_m, spacing_m)
        else:
            _write_grid(path, (ups * (chart.radius_m + heights_m)[..., None] - origin_m) @ axes)

    for label, columns, rows in _tiles(2 * half, 2 * half, request.tile):
        yield _Part(label, partial(write, columns, rows))
    if request.rocks is not None:
        rocks = _rocks(world, origin_m, 1.42 * radius_m, (2 * radius_m) ** 2, request.rocks)
        inside = (np.abs((rocks["centre_body_m"] - origin_m) @ axes[:, :2]) <= radius_m).all(axis=1)
        yield from _rock_part(world, rocks[inside], origin_m, axes)


def _globe(world: World, request: Request, _: bool, facts: dict[str, Any]) -> Iterator[_Part]:
    """A shape as heights over its datum, by longitude and latitude. Overhangs are lost."""
    half_turn_m = math.pi * world.body.radius_m
    count = math.ceil(half_turn_m / (request.spacing or 2 * half_turn_m / _CELLS))
    step_deg, crs = 180.0 / count, f"+proj=longlat +R={world.body.radius_m!r}"
    facts |= {"spacing_m": half_turn_m / count, "crs": crs}

    def write(columns: range, rows: range, path: Path) -> None:
        lon = np.radians(-180.0 + (np.array(columns[:-1]) + 0.5) * step_deg)
        lat = np.radians(90.0 - (np.array(rows[:-1]) + 0.5) * step_deg)[:, None]
        ups = np.stack(
            np.broadcast_arrays(np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)),
            -1,
        )
        corner_deg = -180.0 + columns.start * step_deg, 90.0 - rows.start * step_deg
        write_geotiff(
            path, world.surface.heights_m(ups, half_turn_m / count), crs, corner_deg, step_deg
        )

    for label, columns, rows in _tiles(2 * count, count, request.tile):
        yield _Part(label, partial(write, columns, rows))


def _faces(world: World, request: Request, _: bool, facts: dict[str, Any]) -> Iterator[_Part]:
    shape = world.shape
    assert shape is not None
    area_m2, figure = shape.model.report.area_m2, shape.figure
    facts |= {"origin_body_m": [0.0] * 3, "body_from_local": np.eye(3).tolist()}
    if figure.cells:
        side_m = math.sqrt(area_m2 / 6)
        cells = math.ceil(side_m / request.spacing) if request.spacing else figure.cells
        facts["spacing_m"] = side_m / cells
        for label, columns, rows in _tiles(cells, cells, request.tile, sheets=6):
            for face in range(6):
                places = face, np.array(columns) / cells, np.array(rows) / cells, side_m / cells
                yield _Part(f"-{face}{label}", partial(_write_face, shape, *places))
    else:
        # The triangles are in a spatial order, so a run of them is a compact piece.
        vertices_m, triangles, _boxes = figure.tree
        step = max(2 * request.tile**2, len(triangles) // MAX_TILES + 1)
        for start in range(0, len(triangles), step):
            used, own = np.unique(triangles[start : start + step], return_inverse=True)
            mesh = vertices_m[used], own.reshape(-1, 3)
            yield _Part(
                f"-{start // step}", partial(write_mesh, vertices_m=mesh[0], triangles=mesh[1])
            )
    if request.rocks is not None:
        rocks = _rocks(world, np.zeros(3), 2 * figure.reach_m, area_m2, request.rocks)
        yield from _rock_part(world, rocks, np.zeros(3), np.eye(3))


def _write_face(
    shape: ShapeSurface, face: int, columns: Array, rows: Array, spacing_m: float, path: Path
) -> None:
    feet_m, normals = shape.figure.on_face(face, columns, rows)
    _write_grid(path, feet_m + shape.relief(feet_m, spacing_m).height_m[..., None] * normals)


def _write_grid(path: Path, points_m: Array) -> None:
    ids = np.arange(points_m.size // 3, dtype=np.int32).reshape(points_m.shape[:2])
    write_mesh(path, points_m.reshape(-1, 3), grid_triangles(ids))


def _rocks(world: World, centre_m: Array, reach_m: float, area_m2: float, least_m: float) -> Rocks:
    field = world.rocks
    octaves = range(int(octave_of(least_m)), field.octaves.stop)
    if (count := area_m2 * sum(map(field.per_m2, octaves))) > MAX_ROCKS:
        raise ImmersiveError(
            f"That is about {count:,.0f} rocks, and the limit is {MAX_ROCKS:,}. Raise --rocks."
        )
    cells = [cell for octave in octaves for cell in field.cells_round(octave, centre_m, reach_m)]
    rocks = field.gather(cells, world.scene.edits)
    return rocks[rocks["diameter_m"] >= least_m]


def _rock_part(world: World, rocks: Rocks, origin_m: Array, axes: Array) -> Iterator[_Part]:
    def write(path: Path) -> None:
        vertices_m, triangles, count = [], [], 0
        for rock in rocks:
            levels = world.rocks.shapes[rock["shape"]]
            mesh = next(
                (each for each in levels if len(each.triangles) <= _ROCK_TRIANGLES), levels[-1]
            )
            vertices_m.append(mesh.positions_m @ body_from_unit(rock).T + rock["centre_body_m"])
            triangles.append(mesh.triangles + count)
            count += len(mesh.positions_m)
        write_mesh(path, (np.concatenate(vertices_m) - origin_m) @ axes, np.concatenate(triangles))

    if len(rocks):
        yield _Part("-rocks", write)
