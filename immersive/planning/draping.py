"""A map round the viewer, in nested squares, to be laid on the ground."""

import math
from functools import lru_cache
from typing import NamedTuple

import matplotlib
import numpy as np

from immersive.geometry.body import lat_lon_deg
from immersive.geometry.chart import Chart, chart_origin
from immersive.geometry.vectors import Array, Vec3
from immersive.planning.atlas import legend_of, values_of
from immersive.planning.cards import text_card
from immersive.planning.grids import Window, grid_round, shading, ups_in
from immersive.planning.heat import HeatMap
from immersive.planning.kinds import KINDS, Kind, map_named
from immersive.planning.maps import Mapper, Question
from immersive.planning.survey import Survey
from immersive.scene.drawing import MAX_DRAPE_LEVELS, Card, Drape
from immersive.scene.plan_spec import HeatMapSpec, Overlay

# Pixels a side, and the factor from one level to the next. Traced maps cost more.
_PLAIN, _TRACED = (512, 3), (256, 4)
_BEARINGS, _MOST_STEPS, _STEP_S = 180, 40_000, 4 * 3600.0
_RECENTRE_PX, _FROM_ABOVE_PX = 48, 256
_RELIEF = 0.3  # The share of a colour that hill shading may take.


class Site(NamedTuple):
    """Where a drape lies, and its finest spacing. Both snap, so that it is seldom made again."""

    at: tuple[float, float]
    spacing_m: float


def site_under(radius_m: float, up: Vec3, altitude_m: float, resolution_m: float) -> Site:
    spacing_m = resolution_m * 2.0 ** max(
        math.ceil(math.log2(max(altitude_m, 1e-3) / _FROM_ABOVE_PX / resolution_m)), 0
    )
    chart, cell_m = Chart(chart_origin(up), radius_m), _RECENTRE_PX * spacing_m
    x_m, y_m = (cell_m * round(m / cell_m) for m in chart.place_m(up))
    return Site(lat_lon_deg(chart.up_body(x_m, y_m)), min(spacing_m, radius_m / _PLAIN[0]))


def period_s(et_s: float, days: float, least_steps: int = 200) -> Array:
    steps = min(max(round(days * 86_400 / _STEP_S), least_steps), _MOST_STEPS)
    return et_s + np.linspace(0.0, days * 86_400, steps + 1 if days else 1)


class Draper:
    """For one thread. It keeps what it can from one drape to the next."""

    def __init__(self, survey: Survey) -> None:
        self._survey, self._mapper = survey, Mapper(survey, MAX_DRAPE_LEVELS)
        self._grid = lru_cache(MAX_DRAPE_LEVELS)(grid_round)
        self._heat = lru_cache(2)(HeatMap)
        self._heights_m = lru_cache(MAX_DRAPE_LEVELS)(
            lambda grid: survey.surface.untouched_m(
                ups_in(grid, Window(slice(0, grid.rows), slice(0, grid.cols))), grid.pixel_m[0]
            )
        )

    def question(self, overlay: Overlay, et_s: float) -> Question | HeatMap:
        world = self._survey.world
        chosen = map_named(overlay.map or "elevation", world.scene.heat_maps)
        if isinstance(chosen, HeatMapSpec):
            return self._heat(chosen, world.body)
        kind = KINDS[chosen]
        days = {"link": 0.0, "shadow": kind.days}.get(chosen, overlay.days or kind.days)
        height_m = kind.height_m if overlay.height_m is None else overlay.height_m
        return Question(chosen, period_s(et_s, days), height_m, bearings=_BEARINGS)

    def drape(self, site: Site, overlay: Overlay, et_s: float) -> tuple[Drape, Card]:
        """Return it with its legend."""
        asked, body = self.question(overlay, et_s), self._survey.world.body
        count, factor = (
            _TRACED if isinstance(asked, Question) and KINDS[asked.kind].traced else _PLAIN
        )
        finest_m = site.spacing_m
        if isinstance(asked, HeatMap):  # It may be finer than the ground.
            finest_m = max(min(finest_m, *asked.grid.pixel_m), finest_m / 4)
        spacings_m = [finest_m * factor**level for level in range(MAX_DRAPE_LEVELS)]
        spacings_m = [m for m in spacings_m if m * count <= body.radius_m * 1.001]
        grids = [self._grid(body, site.at, count * m / 2, m, m) for m in spacings_m]
        heights_m = np.array([self._heights_m(grid) for grid in grids], np.float32)
        colors = np.zeros((*heights_m.shape, 4), np.uint8)
        lines, kind = [f"contours every {overlay.contours_m:g} m"] * bool(overlay.contours_m), None
        if overlay.map is not None:
            values = [values_of(self._mapper, grid, asked, lambda _: None) for grid in grids]
            kind = legend_of(asked, values[:2])
            lines.insert(0, kind.title)
            lines[1:] = ["; ".join(filter(None, (kind.unit, *lines[1:])))]
            for level, own in enumerate(values):
                colors[level] = _colored(own, kind, shading(heights_m[level], spacings_m[level]))
            kind = kind if values[0].ndim == 2 else None
        drape = Drape(
            site.at,
            count,
            tuple(spacings_m),
            colors.tobytes(),
            heights_m.tobytes(),
            overlay.contours_m,
        )
        return drape, text_card(
            [
                line[0].upper() + line[1:] if n == 0 else line
                for n, line in enumerate(lines)
                if line
            ],
            kind,
        )


def _colored(values: Array, kind: Kind, relief: Array) -> Array:
    assert kind.range is not None
    if values.ndim == 3:
        colors = np.nan_to_num(values)
    else:
        shares = (values - kind.range[0]) / (kind.range[1] - kind.range[0])
        colors = matplotlib.colormaps[kind.ramp](shares.clip(0, 1), bytes=True).astype(np.float32)
        colors[..., :3] *= (1 + _RELIEF * (relief - 0.5))[..., None]
    colors[..., :3] *= colors[..., 3:] / 255
    return colors.clip(0, 255)
