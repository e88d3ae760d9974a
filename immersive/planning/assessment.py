"""What a traverse meets along its way: slope, light, contact, power and the walk back."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.planning.atlas import map_round
from immersive.planning.energy import budget, drive_w
from immersive.planning.results import Caution, Table, TraverseReport
from immersive.planning.survey import NO_SIGNAL_DB, Survey
from immersive.scene.plan_spec import Limits, Vehicle
from immersive.scene.schedule import Schedule
from immersive.scene.traverse import Traverse
from immersive.sky.constants import AU_M, SOLAR_IRRADIANCE_W_M2
from immersive.sky.time import format_span, format_time
from immersive.terrain.horizon import disc_visible

_IDLE_STEP_S, _MOST_IDLE_STEPS = 60.0, 5000
_PART_CELLS, _MOST_PARTS = 1500, 12
_JOINED_S = 15.0  # Breaches that are so near are one.
_MOST_WARNINGS = 8  # Of one kind; the rest are told as one.
_WORDS = {
    "measured": "{length} of made-up ground, which no DEM covers",
    "slope_deg": "Slopes of {worst:.1f}°",
    "dark_s": "In shadow for {span}",
    "silent_s": "Out of contact for {span}",
    "charge": "Battery at {least:.0%}",
    "coldest_k": "As cold as {least:.0f} K",
    "hottest_k": "As hot as {worst:.0f} K",
    "walk_back_s": "Walk-back margin of {least:.0f} min",
    "drive_w": "The drive needs {worst:,.0f} W",
    "top_speed_m_s": "As fast as {worst:.1f} m/s",
}


def assess(
    survey: Survey, traverse: Traverse, start_et_s: float, vehicle: Vehicle, limits: Limits
) -> TraverseReport:
    schedule, rows = along(survey, traverse, start_et_s, vehicle)
    spans_s = np.diff(rows["elapsed_s"], append=schedule.duration_s)
    whole_s = max(schedule.duration_s, 1e-9)
    climbs_m, moving_s = np.diff(rows["height_m"]), float(spans_s @ (rows["speed_m_s"] > 0))
    summary = {
        "start": rows["time"][0],
        "end": rows["time"][-1],
        "pins": len(traverse.pins),
        "length_m": schedule.length_m,
        "duration_s": schedule.duration_s,
        "moving_average_m_s": schedule.length_m / max(moving_s, 1e-9),
        "climb_m": climbs_m.clip(0).sum(),
        "descent_m": abs(climbs_m.clip(None, 0).sum()),
        "steepest_deg": rows["slope_deg"].max(),
        "lit_percent": 100 * spans_s @ (rows["sun"] > 0.5) / whole_s,
        "contact_percent": 100 * spans_s @ rows["contact"] / whole_s,
        "energy_wh": spans_s @ rows["power_w"] / 3600,
        "least_charge": rows["charge"].min(),
        "least_walk_back_s": rows["walk_back_s"].min(),
    }
    return TraverseReport(
        traverse,
        {key: np.asarray(value).item() for key, value in summary.items()},
        rows,
        _legs(traverse, schedule, start_et_s),
        tuple(_fewer(list(cautions(rows, vehicle, limits)))),
        msgspec.structs.asdict(limits),
        map_round(survey, schedule.ups, traverse),
    )


def along(
    survey: Survey, traverse: Traverse, start_et_s: float, vehicle: Vehicle
) -> tuple[Schedule, Table]:
    survey.need_dems("A traverse needs")
    schedule = Schedule(traverse, survey.surface, vehicle.speed_m_s)
    # The Sun moves on while the rover dwells, or crawls.
    step_s = max(_IDLE_STEP_S, schedule.duration_s / _MOST_IDLE_STEPS)
    times_s = np.union1d(schedule.times_s, np.arange(0.0, schedule.duration_s, step_s))
    distances_m = np.interp(times_s, schedule.times_s, schedule.distances_m)
    speeds_m_s = schedule.speeds_m_s[schedule.times_s.searchsorted(times_s, "right") - 1]
    ups, times_et_s = schedule.ups_at(distances_m), start_et_s + times_s
    heights_m = np.interp(distances_m, schedule.distances_m, schedule.heights_m)
    runs_m = np.diff(distances_m, append=schedule.length_m)
    rises_m = np.diff(heights_m, append=heights_m[-1])
    grades_rad = np.arcsin((rises_m / np.maximum(runs_m, 1e-9)).clip(-1, 1)) * (runs_m > 1e-6)
    eyes_m = survey.points_m(ups, vehicle.mast_m)
    sky, sunlight_w_m2, sines = _sky(survey, eyes_m, distances_m, times_et_s)
    driving_w = drive_w(vehicle, survey.world.gravity_m_s2, grades_rad, speeds_m_s)
    home_m = survey.radius_m * np.linalg.norm(ups - ups[0], axis=1)
    walk_s = np.minimum(vehicle.detour * home_m, distances_m) / vehicle.walk_m_s
    return schedule, {
        "time": np.array([format_time(et_s) for et_s in times_et_s.tolist()]),
        "elapsed_s": times_s,
        "distance_m": distances_m,
        "lat_deg": np.degrees(np.arctan2(ups[:, 2], np.hypot(ups[:, 0], ups[:, 1]))),
        "lon_deg": np.degrees(np.arctan2(ups[:, 1], ups[:, 0])) % 360.0,
        "height_m": heights_m,
        "measured": survey.surface.stack.sample(ups).source >= 0,
        "speed_m_s": speeds_m_s,
        "slope_deg": survey.slopes_deg(ups),
        "grade_deg": np.degrees(grades_rad),
        **sky,
        "drive_w": driving_w,
        **budget(vehicle, times_s, driving_w, sunlight_w_m2, sines),
        "walk_back_s": vehicle.suit_s - times_s - walk_s,
    }


def _sky(
    survey: Survey, eyes_m: Array, distances_m: Array, times_et_s: Array
) -> tuple[Table, Array, Array]:
    """Return the columns of light and contact, the sunlight, and the sine of the Sun's height."""
    ups, count = eyes_m / np.linalg.norm(eyes_m, axis=1, keepdims=True), len(eyes_m)
    sun, earth = survey.lights(eyes_m[0], times_et_s)
    stations = survey.stations(eyes_m[0], times_et_s)
    shares, margins_db = np.zeros((2, count)), np.full((len(stations) + 1, count), NO_SIGNAL_DB)
    in_sight = np.zeros(count, bool)
    part_m = max(_PART_CELLS * survey.resolution_m(ups).min() / 2, distances_m[-1] / _MOST_PARTS)
    parts = (distances_m / (part_m * 1.001)).astype(int)
    for part in (parts == each for each in np.unique(parts)):
        nest = survey.nest(ups[part])
        for share, path in zip(shares, (sun, earth), strict=True):
            if path is not None:
                clear_rad = nest.edges(eyes_m[part], path.points_body_m[part])[0]
                radii_rad = path.seen_from(eyes_m)[1][part]
                share[part] = path.uncovered[part] * disc_visible(clear_rad, radii_rad)
        for margin_db, station in zip(margins_db[1:], stations, strict=True):
            link = survey.link(nest, eyes_m[part], station, station.path.points_body_m[part])
            margin_db[part] = link.margin_db
            in_sight[part] |= link.in_sight
    best_db, names = margins_db.max(axis=0), np.array(["", *(each.name for each in stations)])
    columns = {
        "sun": shares[0],
        "earth": shares[1],
        "in_sight": in_sight,
        "contact": best_db >= 0,
        "margin_db": np.where(best_db > NO_SIGNAL_DB, best_db, np.nan),
        "station": names[margins_db.argmax(axis=0)],
    }
    whole_w_m2 = SOLAR_IRRADIANCE_W_M2 * AU_M**2 / (sun.points_body_m**2).sum(axis=1)
    return columns, whole_w_m2 * shares[0], (sun.seen_from(eyes_m)[0] * ups).sum(axis=1)


def _legs(traverse: Traverse, schedule: Schedule, start_et_s: float) -> Table:
    """From stop to stop; or from pin to pin, if there are few and none is a stop."""
    pins, last = traverse.pins, len(traverse.pins) - 1
    every = last < 30 and not any(pin.is_stop for pin in pins[1:-1])
    stops = [n for n, pin in enumerate(pins) if every or pin.is_stop or n in (0, last)]
    names = np.array([pins[n].name or f"Pin {n + 1}" for n in stops])
    rows = schedule.arrivals[stops]
    lengths_m = np.diff(schedule.distances_m[rows])
    moving_s = schedule.times_s[rows[1:]] - schedule.times_s[rows[:-1] + 1]
    return {
        "from": names[:-1],
        "to": names[1:],
        "length_m": lengths_m,
        "moving_s": moving_s,
        "moving_average_m_s": lengths_m / np.maximum(moving_s, 1e-9),
        "arrival": np.array(
            [format_time(start_et_s + at_s) for at_s in schedule.times_s[rows[1:]]]
        ),
        "dwell_s": np.array([pins[n].dwell_s for n in stops[1:]]),
    }


def stretches(bad: NDArray[Any]) -> list[slice]:
    edges = np.flatnonzero(np.diff(bad.astype(int), prepend=0, append=0))
    return [slice(*pair) for pair in edges.reshape(-1, 2).tolist()]


def cautions(rows: Table, vehicle: Vehicle, limits: Limits) -> Iterator[Caution]:
    times_s, distances_m, kelvin = rows["elapsed_s"], rows["distance_m"], rows["temperature_k"]
    slopes_deg, speeds_m_s, back_s = rows["slope_deg"], rows["speed_m_s"], rows["walk_back_s"]
    charge, driving_w = rows["charge"], rows["drive_w"]
    # Where each is broken, and the values of which the largest is the worst.
    checks: dict[str, tuple[NDArray[Any], Array]] = {
        "measured": (~rows["measured"], times_s),
        "slope_deg": (slopes_deg > limits.slope_deg, slopes_deg),
        "dark_s": (rows["sun"] <= 0.5, times_s),
        "silent_s": (~rows["contact"], times_s),
        "charge": (charge < limits.charge, -charge),
        "coldest_k": (kelvin < limits.coldest_k, -kelvin),
        "hottest_k": (kelvin > limits.hottest_k, kelvin),
        "walk_back_s": (back_s < limits.walk_back_s, -back_s / 60),
        "drive_w": (driving_w > vehicle.drive_w, driving_w),
        "top_speed_m_s": (speeds_m_s > vehicle.top_speed_m_s, speeds_m_s),
    }
    for kind, (bad, values) in checks.items():
        allowed_s = {"dark_s": limits.dark_s, "silent_s": limits.silent_s}.get(kind, -1.0)
        runs = stretches(bad)
        for run in _joined(runs, times_s) if allowed_s < 0 else runs:
            end = min(run.stop, len(times_s) - 1)
            from_s, to_s, at_m = times_s[run.start], times_s[end], distances_m[run.start]
            if to_s - from_s > allowed_s:
                worst, length = values[run].max(), f"{distances_m[end] - at_m:,.0f} m"
                span = format_span(to_s - from_s)
                text = _WORDS[kind].format(
                    worst=worst, least=-worst + 0.0, span=span, length=length
                )
                where = f"from {at_m:,.0f} m and {format_span(from_s)} in"
                yield Caution(kind, float(from_s), float(to_s), float(at_m), f"{text}, {where}.")


def _joined(runs: list[slice], times_s: Array) -> list[slice]:
    joined = runs[:1]
    for run in runs[1:]:
        near = times_s[run.start] - times_s[joined[-1].stop] < _JOINED_S
        joined.append(slice(joined.pop().start, run.stop) if near else run)
    return joined


def _fewer(found: list[Caution]) -> Iterator[Caution]:
    starts = [n for n, each in enumerate(found) if not n or each.kind != found[n - 1].kind]
    for start, stop in pairwise((*starts, len(found))):
        yield from found[start : min(stop, start + _MOST_WARNINGS)]
        if rest := found[start + _MOST_WARNINGS : stop]:
            text = f"And {len(rest):,} more like that, from {rest[0].at_m:,.0f} m on."
            yield Caution(rest[0].kind, rest[0].from_s, rest[-1].to_s, rest[0].at_m, text)
