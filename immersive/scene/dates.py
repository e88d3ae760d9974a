"""The date of a visit that names none."""

import math

from immersive.geometry.body import lat_lon_deg
from immersive.geometry.vectors import Array, vec3
from immersive.scene.state import EYE_HEIGHT_M
from immersive.scene.world import World
from immersive.sky.scales import et_from_utc, utc_from_et
from immersive.sky.time import parse_time
from immersive.terrain.horizon import skyline_rad

_FIRST_DATE = "2026-11-24T00:00:00Z"
_DATES_TRIED = 60
_WELL_LIT_DEG = 20.0
_MORNING_DEG = 55.0  # How far east of the viewer a made-up Sun starts.


def well_lit_et_s(world: World, home_body: Array, viewer_body: Array) -> float:
    """Return the date, of a fixed series, on which the scene's own start is best lit.

    A small body with no kernels has its morning where the viewer is.
    """
    first_et_s = parse_time(_FIRST_DATE)
    if world.spins:
        turns = -(lat_lon_deg(viewer_body)[1] + _MORNING_DEG) / 360.0
        return round(world.day_s * (first_et_s // world.day_s + turns % 1.0))
    if not world.ephemeris.available:
        return first_et_s
    start_et_s, end_et_s = world.ephemeris.span_et_s
    for track in world.orbits.tracks[:1]:
        start_et_s, end_et_s = (
            max(start_et_s, track.span_et_s[0]),
            min(end_et_s, track.span_et_s[1]),
        )
    if not start_et_s <= first_et_s <= end_et_s:
        first_et_s = (start_et_s + end_et_s) / 2
    eye_body_m = world.surface.point_m(home_body) + EYE_HEIGHT_M * home_body
    up_body, suns = world.surface.up_at(vec3(eye_body_m)), {}
    # A step of 13 hours samples both a lunar day and a Martian one.
    for index in range(_DATES_TRIED):
        et_s = et_from_utc(round(utc_from_et(first_et_s)[0]) + 13 * 3600 * index)
        if et_s <= end_et_s or not index:
            suns[et_s] = world.lighting_at(et_s, eye_body_m).sun
    best = sorted(
        suns,
        key=lambda t: abs(suns[t].toward_body @ up_body - math.sin(math.radians(_WELL_LIT_DEG))),
    )
    for et_s in best[::4]:
        sun = suns[et_s]
        clearance_rad = math.asin(sun.toward_body @ up_body) - skyline_rad(
            world.surface, eye_body_m, sun.toward_body, step_share=0.02
        )
        if clearance_rad > sun.radius_rad:
            return et_s
    return best[0]
