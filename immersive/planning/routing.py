"""A route through some stops that keeps to the limits on slope, darkness and silence."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.geometry.body import lat_lon_deg
from immersive.geometry.vectors import Array
from immersive.planning import search as labelled
from immersive.planning.assessment import along, cautions
from immersive.planning.atlas import grid_over
from immersive.planning.grids import Window, ups_in
from immersive.planning.results import Caution, Table
from immersive.planning.search import CELL, DARK, LEFT, PARENT, SILENT, TIME, search
from immersive.planning.survey import Survey
from immersive.planning.sweep import Sheet
from immersive.planning.visibility import Bits, Visibility
from immersive.scene.plan_spec import Limits, Vehicle
from immersive.scene.traverse import Pin, Traverse, ups_of
from immersive.sky.time import format_span, format_time

MAX_STOPS, MAX_SPAN_M, MAX_WITHIN_S = 50, 100_000.0, 366 * 86_400.0
_MOST_PX, _SLOTS, _TRIES = 400, 192, 12
_FAULTS = {"slope_deg": 0, "dark_s": DARK, "silent_s": SILENT}
_WAIT, _FEW = "Wait", 8
_TINY_S = 1e-9  # In place of a limit of zero.


class _Step(NamedTuple):
    cell: int
    time_s: float
    left_s: float


def stops_of(traverse: Traverse) -> Traverse:
    """Return what a new way must pass: the stops and ends of one that has stops or many pins."""
    pins = [pin for pin in traverse.pins if pin.name != _WAIT]
    if len(pins) > _FEW or any(pin.is_stop for pin in traverse.pins[1:-1]):
        pins = [pin for n, pin in enumerate(pins) if pin.is_stop or n in (0, len(pins) - 1)]
    return replace(traverse, pins=tuple(pins))


def find_route(
    survey: Survey,
    stops: Traverse,
    start_et_s: float,
    within_s: float,
    vehicle: Vehicle,
    limits: Limits,
) -> Traverse:
    """The route may start later, and wait on the way. It is checked as `assess` would check it."""
    survey.need_dems("A traverse needs")
    if not 2 <= len(stops.pins) <= MAX_STOPS:
        raise ImmersiveError(f"A route is found through 2 to {MAX_STOPS} pins.")
    if survey.radius_m * np.ptp(ups_of(stops.pins), axis=0).max() > MAX_SPAN_M:
        raise ImmersiveError(f"A route is found within {MAX_SPAN_M / 1e3:g} km. Find it in parts.")
    if not 0 < within_s <= MAX_WITHIN_S:
        raise ImmersiveError("--within must be above zero, and at most a year.")
    finder = _Finder(survey, stops, start_et_s, within_s, vehicle, limits)
    for _ in range(_TRIES):
        legs = finder.legs()
        for straightened in True, False:
            route, late_s = finder.traverse(legs, straightened)
            rows = along(survey, route, start_et_s + late_s, vehicle)[1]
            broken = [each for each in cautions(rows, vehicle, limits) if each.kind in _FAULTS]
            if not broken:
                return route
            finder.avoid(broken, rows, late_s)
    raise ImmersiveError(
        f"No route was found that keeps to the limits. The last had: {broken[0].text} "
        "Add a pin on the way, or loosen a limit."
    )


class _Finder:
    def __init__(
        self,
        survey: Survey,
        stops: Traverse,
        start_et_s: float,
        within_s: float,
        vehicle: Vehicle,
        limits: Limits,
    ) -> None:
        self._stops, self._start_et_s, self._limits = stops, start_et_s, limits
        self._speed_m_s, self._slot_s = stops.speed_m_s or vehicle.speed_m_s, within_s / _SLOTS
        self._grid = grid = grid_over(survey, ups_of(stops.pins), 1.0, _MOST_PX)
        window = Window(slice(0, grid.rows), slice(0, grid.cols))
        self._ups, self._radius_m = ups_in(grid, window).reshape(-1, 3), survey.radius_m
        self._heights_m = survey.surface.untouched_m(self._ups)
        self._open = np.zeros((grid.rows, grid.cols), bool)
        fit = survey.slopes_deg(self._ups) <= limits.slope_deg
        # The corners between the cells must be fit too, as a route passes over those.
        rows, cols = np.mgrid[: grid.rows + 1, : grid.cols + 1].reshape(2, -1) - 0.5
        corners = survey.slopes_deg(grid.up_body(cols, rows)).reshape(grid.rows + 1, -1)
        corners = np.maximum(corners[1:], corners[:-1])
        fit &= np.maximum(corners[:, 1:], corners[:, :-1]).ravel() <= limits.slope_deg
        fit &= survey.surface.stack.sample(self._ups).source >= 0
        self._open[2:-2, 2:-2] = fit.reshape(self._open.shape)[2:-2, 2:-2]
        self._cells = self._cells_of(ups_of(stops.pins))
        for number, slope_deg in enumerate(survey.slopes_deg(ups_of(stops.pins)), 1):
            if slope_deg > limits.slope_deg:
                raise ImmersiveError(
                    f"Pin {number} is on a slope of {slope_deg:.1f}°, and the limit is "
                    f"{limits.slope_deg:g}°. Move it, or raise --max-slope."
                )
        self._faults = np.zeros((len(self._ups), _SLOTS), np.uint8)
        if min(limits.dark_s, limits.silent_s) < within_s:
            sheet = Sheet(survey.surface, grid, window, survey.pulse)
            seen, near_m = Visibility(survey, sheet, vehicle.mast_m), sheet.nest.ground_body_m
            times_s = start_et_s + np.arange(_SLOTS + 1) * self._slot_s
            if limits.dark_s < within_s:
                self._note(
                    seen.bits(survey.lights(near_m, times_s)[0]._replace(radius_m=0.0)), DARK
                )
            if limits.silent_s < within_s:
                stations = survey.stations(near_m, times_s)
                self._note(seen.contact(stations, len(times_s), by_margin=True), SILENT)
        self._labels = np.empty((labelled.MOST_LABELS, 6))

    def legs(self) -> list[list[_Step]]:
        """Each leg is the quickest from the end of the last."""
        labels, limits, legs = self._labels, self._limits, list[list[_Step]]()
        self._open.ravel()[self._cells] = True
        pins, ground = self._stops.pins, (self._open, self._heights_m)
        leaving_s = pins[0].dwell_s + self._slot_s * np.arange(_SLOTS)
        starts: list[tuple[Any, ...]] = [(self._cells[0], -1, s, 0, 0, 0) for s in leaving_s]
        for number, goal in enumerate(self._cells[1:].tolist(), 1):
            dwell_s, left_s = pins[number].dwell_s, np.full(len(self._ups), math.inf)
            runs_s = max(limits.dark_s, _TINY_S), max(limits.silent_s, _TINY_S)
            settings = np.array((self._grid.pixel_m[0], self._speed_m_s, 1e30, *runs_s, dwell_s))
            labels[0] = goal, -1, 0, 0, 0, 0
            search(*ground, np.zeros((len(left_s), 1), np.uint8), left_s, settings, -1, labels, 1)
            if math.isinf(left_s[starts[0][0]]):
                raise ImmersiveError(
                    f"No way from pin {number} to the next keeps to measured ground under "
                    f"{limits.slope_deg:g}°. Raise --max-slope, or add a pin on a way round."
                )
            starts = [start for start in starts if start[2] < _SLOTS * self._slot_s]
            labels[: len(starts)], settings[2] = np.reshape(starts, (-1, 6)), self._slot_s
            last = search(*ground, self._faults, left_s, settings, goal, labels, len(starts))
            if last < 0:
                raise ImmersiveError(
                    f"No way from pin {number} to the next was found within "
                    f"{format_span(_SLOTS * self._slot_s)} that keeps to the limits on darkness "
                    "and silence. Lengthen --within, --max-dark or --max-silent, or add a tower."
                )
            starts = [(goal, -1, labels[last, TIME] + dwell_s, 0, *labels[last, LEFT + 1 :])]
            leg, left = list[_Step](), labels[last, TIME]
            while last >= 0:
                leg.insert(0, _Step(int(labels[last, CELL]), labels[last, TIME], left))
                last, left = int(labels[last, PARENT]), labels[last, LEFT]
            legs.append(leg)
        return legs

    def traverse(self, legs: list[list[_Step]], straightened: bool) -> tuple[Traverse, float]:
        """Return the route, and how much later than was asked it starts."""
        stops = [replace(pin, speed_m_s=None, time=None) for pin in self._stops.pins]
        for n, pin in enumerate(stops[1:-1], 1):  # With a name, it stays a stop among the bends.
            stops[n] = replace(pin, name=pin.name or f"Stop {n}")
        late_s = math.ceil(legs[0][0].left_s - stops[0].dwell_s)
        pins, saved_s = [stops[0]], 0.0
        for leg, stop in zip(legs, stops[1:], strict=True):
            if leg is not legs[0] and (wait_s := leg[0].left_s - leg[0].time_s) > 0:
                pins[-1] = replace(pins[-1], dwell_s=pins[-1].dwell_s + math.ceil(wait_s + saved_s))
                saved_s = 0.0
            before = leg[0]
            for step in self._corners(leg, straightened):
                ends_m = self._points_m(before.cell, step.cell)
                saved_s += step.time_s - before.left_s - math.dist(*ends_m) / self._speed_m_s
                pin, before = Pin(*np.round(lat_lon_deg(self._ups[step.cell]), 8).tolist()), step
                if step.left_s > step.time_s:
                    dwell_s, saved_s = math.ceil(step.left_s - step.time_s + max(saved_s, 0)), 0.0
                    pin = replace(pin, name=_WAIT, dwell_s=float(dwell_s))
                pins += [pin] * (step is not leg[-1])
            pins.append(stop)
        start = format_time(self._start_et_s + late_s)
        return replace(self._stops, pins=tuple(pins), start=start), late_s

    def avoid(self, broken: list[Caution], rows: Table, late_s: float) -> None:
        """Learn what the grid did not show."""
        places = zip(rows["lat_deg"], rows["lon_deg"], strict=True)
        cells = self._cells_of(ups_of(tuple(Pin(*place) for place in places)))
        slots = ((rows["elapsed_s"] + late_s) / self._slot_s).astype(int)
        for each in broken:
            span_s = each.from_s - 1e-6, each.to_s + 1e-6
            run = slice(*rows["elapsed_s"].searchsorted(span_s))
            if not _FAULTS[each.kind]:
                self._open.ravel()[cells[run]] = False
            for shift in -1, 0, 1:
                self._faults[cells[run], (slots[run] + shift).clip(0, _SLOTS - 1)] |= _FAULTS[
                    each.kind
                ]

    def _corners(self, leg: list[_Step], straightened: bool) -> Iterator[_Step]:
        """Yield the steps at which the way bends or waits. A short cut may meet no more faults."""
        places = np.array([divmod(step.cell, self._grid.cols) for step in leg])
        slots = np.array([min(int(step.time_s / self._slot_s), _SLOTS - 1) for step in leg])
        faulty, first = self._faults[[step.cell for step in leg], slots] > 0, 0

        def cuts(last: int) -> bool:
            if not straightened:
                return not np.diff(places[first : last + 1], 2, axis=0).any()
            shares = np.linspace(0, 1, 6 * (last - first))
            line = np.rint(places[first] + shares[:, None] * (places[last] - places[first]))
            cells = (line @ (self._grid.cols, 1)).astype(int)
            when = np.rint(slots[first] + shares * (slots[last] - slots[first])).astype(int)
            worse = (self._faults[cells, when] > 0).mean() > faulty[first : last + 1].mean()
            return bool(self._open.ravel()[cells].all()) and not worse

        for n in range(1, len(leg)):
            if n == len(leg) - 1 or leg[n].left_s > leg[n].time_s or not cuts(n + 1):
                first = n
                yield leg[n]

    def _points_m(self, *cells: int) -> Array:
        return self._ups[[*cells]] * (self._radius_m + self._heights_m[[*cells]])[:, None]

    def _cells_of(self, ups: Array) -> np.ndarray:
        cols, rows = np.rint(self._grid.pixels(ups)).astype(int).clip(2, self._grid.cols - 3)
        return rows * self._grid.cols + cols

    def _note(self, bits: Bits, fault: int) -> None:
        """A slot is well only if both of its ends are."""
        well = np.unpackbits(bits[1:] & bits[:-1], 1, len(self._ups), "little")
        self._faults |= (1 - well.T) * np.uint8(fault)
