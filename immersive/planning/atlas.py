"""Finished maps: values with their legend, their ground and what is planned on them."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.geometry.body import lat_lon_deg, up_from_lat_lon
from immersive.geometry.vectors import Array, unit
from immersive.planning.grids import Window, grid_round, ups_in, windows
from immersive.planning.heat import HeatMap, grid_of
from immersive.planning.kinds import KINDS, Kind
from immersive.planning.maps import Mapper, Question
from immersive.planning.results import Map
from immersive.planning.survey import Survey
from immersive.scene.plan_spec import HeatMapSpec
from immersive.scene.traverse import Traverse, ups_of
from immersive.sky.time import format_time
from immersive.terrain import dem_file
from immersive.terrain.dem_map import PixelMap

_SHADED_PX, _ROUTE_PX = 800, 400
_LEAST_RADIUS_M = 30.0


def values_of(
    mapper: Mapper, grid: PixelMap, asked: Question | HeatMap, report: Callable[[float], None]
) -> NDArray[Any]:
    if isinstance(asked, Question):
        return mapper.values(grid, asked, report)
    first = asked.at(grid.centre_up_body[None])
    values = np.empty((grid.rows, grid.cols, *first.shape[1:]), np.float32)
    for window in windows(grid, 1024, flat=False):
        values[window] = asked.at(ups_in(grid, window))
    return values


def legend_of(asked: Question | HeatMap, values: Sequence[Array]) -> Kind:
    """Return the kind with its whole title, and a range."""
    if isinstance(asked, HeatMap):
        return asked.kind
    kind, times_s = KINDS[asked.kind], asked.times_et_s
    if kind.traced:
        first, last = (format_time(et_s)[:16].replace("T", " ") for et_s in times_s[[0, -1]])
        when = f"{first} UTC" if len(times_s) == 1 else f"{first[:10]} to {last[:10]}"
        kind = kind._replace(title=f"{kind.title}, {asked.height_m:g} m up, {when}")
    if kind.unit == "share":
        of = "of the time" if len(times_s) > 1 else "of the disc"
        plain = asked.kind == "comms" and len(times_s) == 1
        kind = kind._replace(unit="1 if so" if plain else f"share {of}")
    if kind.range is None:
        known = np.concatenate([each[np.isfinite(each)][::7] for each in values])
        # Permanent shadow would take the whole ramp from the nights that matter.
        top = 95.0 if asked.kind == "darkness" else 99.8
        low, high = np.percentile(known, (0.2, top)).tolist() if len(known) else (0.0, 1.0)
        kind = kind._replace(range=(low, max(high, low + 1.0)))
    return kind


def make_map(
    survey: Survey,
    grid: PixelMap,
    asked: Question | HeatMap,
    traverse: Traverse | None,
    contours_m: float = 0.0,
    report: Callable[[float], None] = lambda _: None,
) -> Map:
    mapper = Mapper(survey)
    values = values_of(mapper, grid, asked, report)
    kind = legend_of(asked, [values])
    assert kind.range is not None
    shrink = max(grid.rows / _SHADED_PX, grid.cols / _SHADED_PX, 1.0)
    rows, cols = (max(round(side / shrink), 2) for side in (grid.rows, grid.cols))
    a, b, c, d, e, f = grid.geotransform
    x, y = grid.cols / cols, grid.rows / rows
    coarse = PixelMap(Path("the map"), grid.crs, (a * x, b * y, c, d * x, e * y, f), (rows, cols))
    ups = np.nan_to_num(ups_in(coarse, Window(slice(0, rows), slice(0, cols))), nan=1.0)
    pins = traverse.pins if traverse else ()
    places = {
        "route": ups_of(pins),
        "stops": ups_of(tuple(pin for pin in pins if pin.is_stop or pin in (pins[0], pins[-1]))),
        "towers": np.reshape([up_from_lat_lon(*tower.at) for tower in survey.towers], (-1, 3)),
    }
    return Map(
        asked.kind if isinstance(asked, Question) else "heat",
        kind.title,
        kind.unit,
        values,
        grid.crs.to_wkt(),
        grid.geotransform,
        kind.ramp,
        kind.range,
        survey.surface.untouched_m(ups, min(coarse.pixel_m)),
        contours_m,
        {name: map_points(grid, each) for name, each in places.items() if len(each)},
    )


def map_points(grid: PixelMap, ups: Array) -> Array:
    a, b, c, d, e, f = grid.geotransform
    cols, rows = np.add(grid.pixels(ups), 0.5)
    return np.column_stack((a * cols + b * rows + c, d * cols + e * rows + f))


def grid_over(survey: Survey, ups: Array, margin: float, most_px: int) -> PixelMap:
    """Return a square round some places, which is wider than they are by a share of that."""
    middle = unit((ups.max(axis=0) + ups.min(axis=0)) / 2)
    radius_m = survey.radius_m * float(np.linalg.norm(ups - middle, axis=1).max())
    radius_m = min(max(radius_m * (1 + margin), _LEAST_RADIUS_M), survey.radius_m)
    least_m = max(2 * radius_m / most_px, float(survey.resolution_m(ups).min()))
    return grid_round(survey.world.body, lat_lon_deg(middle), radius_m, None, least_m)


def map_round(survey: Survey, ups: Array, traverse: Traverse) -> Map:
    grid = grid_over(survey, ups, 0.15, _ROUTE_PX)
    return make_map(survey, grid, Question("slope", np.zeros(1), 0.0), traverse)


def chosen_grid(
    survey: Survey,
    at: tuple[float, float],
    radius_m: float | None,
    spacing_m: float | None,
    like: str | os.PathLike[str] | None,
) -> PixelMap:
    """Unless told otherwise, that is the first DEM's that the scene names, or else the finest's."""
    survey.need_dems("Maps need")
    body, dems = survey.world.body, survey.surface.stack.dems
    if (radius_m is None and spacing_m is not None) or (radius_m is not None and like is not None):
        raise ImmersiveError("--spacing needs --radius, and --grid goes with neither.")
    if radius_m is not None:
        least_m = survey.resolution_m(up_from_lat_lon(*at)[None]).item()
        return grid_round(body, at, radius_m, spacing_m, least_m)
    named = (
        [os.fspath(like)] if like else [spec.path for spec in survey.world.scene.dem_specs()[:1]]
    )
    own = next((d for d in dems for name in named if d.path == Path(name).absolute()), None)
    if own is not None or like is None:
        return (own or dems[0]).map
    with dem_file.gdal(), dem_file.open_dataset(Path(like)) as file:
        return grid_of(file, HeatMapSpec(named[0]), body)


def check_contours(contours_m: float) -> None:
    if not 0 <= contours_m <= 1e5:
        raise ImmersiveError("--contours is the metres of height between two, or 0 for none.")
