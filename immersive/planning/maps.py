"""Maps of slope, light and radio."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.planning.grids import Window, check_size, ups_in, windows
from immersive.planning.kinds import KINDS
from immersive.planning.survey import NO_SIGNAL_DB, Survey
from immersive.planning.sweep import Sheet
from immersive.planning.visibility import BEARINGS, Visibility
from immersive.terrain.dem_map import PixelMap

MAX_STEPS = 200_000
_SHEET_PX, _BITS_BYTES = 2048, 768 << 20


@dataclass(frozen=True)
class Question:
    """With one time, a map is of that moment. `stations` are names, or none for all."""

    kind: str
    times_et_s: Array
    height_m: float
    stations: Sequence[str] = ()
    bearings: int = BEARINGS


class Mapper:
    """It keeps the last `kept` sheets, so that another moment on the same grid is quick."""

    def __init__(self, survey: Survey, kept: int = 0) -> None:
        survey.need_dems("Maps need")
        self._survey = survey
        self._sheet = lru_cache(kept)(
            lambda grid, *edges: Sheet(
                survey.surface, grid, Window(slice(*edges[:2]), slice(*edges[2:])), survey.pulse
            )
        )

    def values(
        self, grid: PixelMap, asked: Question, report: Callable[[float], None] = lambda _: None
    ) -> NDArray[Any]:
        """Return float32 (rows, columns), with NaN off the body."""
        check_size(grid.rows, grid.cols)
        values, done = np.empty((grid.rows, grid.cols), np.float32), 0.0
        traced, most_px = KINDS[asked.kind].traced, _SHEET_PX
        if asked.kind in ("darkness", "comms"):
            most_px = min(most_px, math.isqrt(8 * _BITS_BYTES // len(asked.times_et_s)))
        for window in windows(grid, most_px if traced else _SHEET_PX // 2, flat=traced):
            self._survey.pulse()
            part = values[window].size / values.size
            if traced:
                values[window] = self._traced(
                    grid, window, asked, partial(_report_part, report, done, part)
                )
            elif asked.kind == "slope":
                values[window] = self._slopes_deg(grid, window)
            else:
                values[window] = self._ground(grid, window, 0)[1]
            report(min(done := done + part, 1.0))
        return values

    def _ground(self, grid: PixelMap, window: Window, margin: int) -> tuple[Array, Array]:
        """On a DEM's own grid these are its own heights, not faded into the next at its edge."""
        surface, ups = self._survey.surface, ups_in(grid, window, margin)
        known = ~np.isnan(ups[..., 0])
        heights_m = np.full(known.shape, np.nan)
        own = next((dem for dem in surface.stack.dems if dem.map is grid), None)
        if own is None or surface.detail is not None:
            heights_m[known] = surface.untouched_m(ups[known], min(grid.pixel_m))
            return ups, heights_m
        rows, cols = (np.arange(part.start - margin, part.stop + margin, 1.0) for part in window)
        pixels = np.tile(cols, len(rows)), np.repeat(rows, len(cols))
        found_m, clearances_px = own.sample(own.level_for(0.0), *pixels, False)
        if clearances_px is not None:
            found_m[clearances_px <= 0] = np.nan
        heights_m = found_m.reshape(known.shape)
        # Beyond the edge, the ground goes on as it was going.
        for lines, places, count in (heights_m, rows, grid.rows), (heights_m.T, cols, grid.cols):
            if margin and count > 1 and not (places is cols and grid.wraps):
                if places[0] < 0:
                    lines[0] = 2 * lines[1] - lines[2]
                if places[-1] >= count:
                    lines[-1] = 2 * lines[-2] - lines[-3]
        return ups, heights_m

    def _slopes_deg(self, grid: PixelMap, window: Window) -> Array:
        """By Horn's 3 x 3 differences, over true distances on the datum."""
        ups, heights_m = self._ground(grid, window, 1)
        rises_m, runs_m = [], []
        for z_m, up in (heights_m, ups), (heights_m.T, ups.swapaxes(0, 1)):
            step_m = z_m[:, 2:] - z_m[:, :-2]
            rises_m.append((step_m[:-2] + 2 * step_m[1:-1] + step_m[2:]) / 4)
            runs_m.append((up[1:-1, 2:] - up[1:-1, :-2]) * self._survey.radius_m)
        across_m, down_m = runs_m[0], runs_m[1].swapaxes(0, 1)
        # This holds where rows and columns do not meet squarely, too.
        tilt_m2 = rises_m[0][..., None] * down_m - rises_m[1].T[..., None] * across_m
        sizes = (np.linalg.norm(each, axis=2) for each in (tilt_m2, np.cross(across_m, down_m)))
        return np.degrees(np.arctan2(*sizes)) + 0 * heights_m[1:-1, 1:-1]

    def _traced(
        self, grid: PixelMap, window: Window, asked: Question, report: Callable[[float], None]
    ) -> Array:
        survey, times_s = self._survey, asked.times_et_s
        middle_m = survey.radius_m * grid.centre_up_body
        # What may be refused comes before the work.
        if asked.kind in ("comms", "link"):
            if not (stations := survey.stations(middle_m, times_s, asked.stations)):
                raise ImmersiveError("There is no station to map. Add one with --tower or --relay.")
        else:
            path = survey.lights(middle_m, times_s)[asked.kind == "earth"]
            if path is None:
                raise ImmersiveError("No kernel places the Earth over this body. See --kernel.")
        sheet = self._sheet(grid, *(at for part in window for at in (part.start, part.stop)))
        seen = Visibility(survey, sheet, asked.height_m, asked.bearings, report)
        values: NDArray[Any]
        if asked.kind == "link":
            values = seen.link(stations).margin_db
            values[values == NO_SIGNAL_DB] = np.nan
        elif asked.kind == "comms" and len(times_s) == 1:
            values = 1.0 * seen.link(stations).in_sight
        elif asked.kind == "comms":
            values = seen.share_of(seen.contact(stations, len(times_s)))
        else:
            assert path is not None
            if asked.kind == "darkness":
                hours = np.ptp(times_s) / max(len(times_s) - 1, 1) / 3600
                values = hours * seen.longest_gap(seen.bits(path))
            elif asked.kind == "shadow":
                values = 1.0 * (seen.share(path) == 0)
            else:
                values = seen.disc(path) if len(times_s) == 1 else seen.share(path)
        return np.where(sheet.off_map, np.nan, values)


def _report_part(report: Callable[[float], None], done: float, part: float, share: float) -> None:
    report(done + part * share)
