"""The skyline of one place, and its light and contact over a period."""

from typing import Literal

import numpy as np

from immersive.geometry.body import up_from_lat_lon
from immersive.geometry.vectors import Array
from immersive.planning.assessment import stretches
from immersive.planning.results import Outlook, Table
from immersive.planning.survey import NO_SIGNAL_DB, Survey
from immersive.scene.sky_paths import Skyline, SkyPath
from immersive.sky.time import format_time

MAX_STEPS = 200_000


def outlook(
    survey: Survey,
    at: tuple[float, float],
    height_m: float,
    times_et_s: Array,
    shows: Literal["skyline", "timeline"],
) -> Outlook:
    up, axes = up_from_lat_lon(*at), survey.surface.terrace(*at).body_from_local
    eye_m = survey.surface.point_m(up) + height_m * axes[:, 2]
    lights, stations = survey.lights(eye_m, times_et_s), survey.stations(eye_m, times_et_s)
    skyline = Skyline(survey.surface, eye_m, axes)

    def angles(path: SkyPath) -> Table:
        azimuths_deg, elevations_rad, _ = skyline.angles(path)
        return {"azimuth_deg": azimuths_deg, "elevation_deg": np.degrees(elevations_rad)}

    timeline: Table = {
        "time": np.array([format_time(et_s + 0.01) for et_s in times_et_s.tolist()]),
        "elapsed_s": times_et_s - times_et_s[0],
    }
    for name, path in zip(("sun", "earth"), lights, strict=True):
        if path is not None:
            timeline |= {f"{name}_{key}": value for key, value in angles(path).items()}
            timeline[name] = skyline.visible(path)
    links, timeline["contact"] = {}, np.zeros(len(times_et_s), bool)
    nest = survey.nest(up[None]) if survey.world.shape is None else None
    for station in stations if nest else ():
        assert nest is not None
        in_sight, margins_db = survey.link(nest, eye_m, station, station.path.points_body_m)
        timeline["contact"] |= margins_db >= 0
        margins_db[margins_db == NO_SIGNAL_DB] = np.nan
        links[station.name] = angles(station.path) | {"in_sight": in_sight, "margin_db": margins_db}
    step_s, summary = float(np.ptp(times_et_s)) / max(len(times_et_s) - 1, 1), {}
    for name in timeline.keys() & {"sun", "earth", "contact"}:
        gaps = [run.stop - run.start for run in stretches(timeline[name] == 0)]
        summary[f"{name}_percent"] = 100 * float((timeline[name] > 0).mean())
        summary[f"longest_without_{name}_s"] = step_s * max(gaps, default=0)
    table = {
        "azimuth_deg": skyline.azimuths_deg,
        "elevation_deg": np.degrees(skyline.elevations_rad),
    }
    return Outlook(*at, height_m, table, timeline, links, dict(sorted(summary.items())), shows)
