"""From the options that say where and when, to a State and a camera pose."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.geometry.body import (
    az_el_deg,
    body_from_local,
    lat_lon_deg,
    level_axes,
    local_from_az_el,
    up_from_lat_lon,
)
from immersive.geometry.chart import chart_origin
from immersive.geometry.triples import pose_of_camera
from immersive.geometry.vectors import Array, length, unit, vec3
from immersive.geometry.view import pose_looking
from immersive.scene.dates import well_lit_et_s
from immersive.scene.exposure import MAX_EV100, MIN_EV100, Exposure
from immersive.scene.following import carrying, started
from immersive.scene.plan import Plan
from immersive.scene.rides import passage_of, ride_named
from immersive.scene.scene import MAX_DUST, MAX_HEIGHT_M
from immersive.scene.schedule import start_of
from immersive.scene.state import EYE_HEIGHT_M, Clock, Ride, Rig, State
from immersive.scene.world import World
from immersive.sky.time import parse_time
from immersive.terrain.rock_edits import RockEdits

# A visit to a shape that names no place starts so far off that all of it shows.
_WHOLE_VIEW_EXTENTS = 1.1
_STANDING_M = 3.0
# Where the Sun stands over a body that no kernel places.
_STAND_IN_SUN = (90.0, 25.0)
_LOOK_DOWN_DEG = -8.0
_COUNTS = {"at": 2, "look": 2, "sun": 2, "eye": 3, "target": 3, "sun_dir": 3}
_EITHER = (
    ("eye", "height"),
    ("look", "target"),
    ("sun", "sun_dir"),
    ("ride", "eye"),
    ("ride", "height"),
)
_BROW_M = 0.2
_log = logging.getLogger(__name__)

Numbers = Sequence[float]


@dataclass(frozen=True)
class Viewpoint:
    """Each field is the command-line option of that name. None leaves it to the scene."""

    time: str | datetime | None = None
    at: Numbers | None = None
    height: float | None = None
    look: Numbers | None = None
    eye: Numbers | None = None
    target: Numbers | None = None
    sun: Numbers | None = None
    sun_dir: Numbers | None = None
    exposure: float | None = None
    lamps: bool | None = None
    visor: str | None = None
    show_pages: bool = False
    suit: bool = False
    play: float = 0.0
    ride: str | None = None
    trails: bool | None = None
    dust: float | None = None
    source_mesh: bool = False


@dataclass(frozen=True)
class Placement:
    state: State
    lat_deg: float
    lon_deg: float
    ground_m: float
    body_from_camera: Array


def et_s_of(time: str | datetime) -> float:
    """Return ephemeris time. A datetime without a zone is in UTC."""
    return parse_time(time.isoformat() if isinstance(time, datetime) else time)


def check_place(lat_deg: float, lon_deg: float, option: str = "--at") -> None:
    if not (-90.0 <= lat_deg <= 90.0 and -180.0 <= lon_deg <= 360.0):
        raise ImmersiveError(
            f"{option} {lat_deg:g},{lon_deg:g} is not on the globe. Give the latitude first, from "
            "-90 to 90, then the east longitude, from -180 to 360."
        )


def check_height(height_m: float, option: str = "--height") -> None:
    if not 0.0 <= height_m <= MAX_HEIGHT_M:
        raise ImmersiveError(
            f"{option} {height_m:g} is out of range. It is metres above the ground, from 0 to "
            f"{MAX_HEIGHT_M:,.0f}."
        )


def place(
    world: World, viewpoint: Viewpoint, edits: RockEdits | None = None, to_look: bool = True
) -> Placement:
    """Fill in what the options leave open, and check the rest.

    A placement `to_look` from has the scene's models and lamps, and is never inside a rock.
    """
    _check(viewpoint)
    start, surface = world.scene.start, world.surface
    edits = world.scene.edits if edits is None else edits
    scene, traverse = world.scene, world.traverse
    first = next(((pin.lat_deg, pin.lon_deg) for pin in traverse.pins), None)
    home = start.at or first or lat_lon_deg(surface.centre_up_body)
    given = lat_lon_deg(viewpoint.eye) if viewpoint.eye is not None else viewpoint.at
    at = home if given is None else given
    check_place(at[0], at[1])
    time = (start_of(traverse) or start.time) if viewpoint.time is None else viewpoint.time
    ups = up_from_lat_lon(*home), up_from_lat_lon(*at)
    et_s = well_lit_et_s(world, *ups) if time is None else et_s_of(time)
    if to_look and scene.rover.mode in ("follow", "physics"):
        et_s += viewpoint.play

    # The scene's own ride is for those who name no place.
    free = to_look and given is None and viewpoint.height is None
    ride_name = viewpoint.ride or (start.ride if free else None)
    ride = Ride(ride_named(world, ride_name), viewpoint.play) if ride_name else None
    look = start.look if viewpoint.look is None else viewpoint.look
    if ride is not None:
        eye_body_m, *own_look = passage_of(world, ride, et_s)
        look = own_look if viewpoint.look is None else viewpoint.look
        stand = _at_eye(world, eye_body_m)
    elif viewpoint.eye is not None:
        stand = _at_eye(world, np.array(viewpoint.eye, np.float64))
        _check_eye(world, stand)
    else:
        height_m = viewpoint.height if viewpoint.height is not None else start.height
        if height_m is None and world.shape is not None and given is None and start.at is None:
            height_m = _WHOLE_VIEW_EXTENTS * max(world.shape.model.report.extents_m)
        height_m = EYE_HEIGHT_M if height_m is None else height_m
        stand = _over(world, at[0], at[1], height_m, edits if to_look else None)
    eye_body_m, axes, up = stand.eye_body_m, stand.axes, stand.axes[:, 2]

    sun_body = None
    if viewpoint.sun_dir is not None:
        sun_body = vec3(unit(viewpoint.sun_dir))
    elif viewpoint.sun is not None or not (world.ephemeris.available or world.spins):
        sun = _STAND_IN_SUN if viewpoint.sun is None else viewpoint.sun
        sun_axes = axes if viewpoint.at is None else surface.terrace(*viewpoint.at).body_from_local
        sun_body = vec3(sun_axes @ local_from_az_el(*sun))
    lighting = world.lighting_at(et_s, eye_body_m, sun_body)

    # The scene's own look would miss the body from far above the scene's own height.
    far_m = world.body.radius_m + (start.height or 0.0)
    if viewpoint.target is not None:
        toward_m = np.array(viewpoint.target) - eye_body_m
        if length(toward_m) < 1e-6:
            raise ImmersiveError("--target is at the eye, so it gives no direction.")
        azimuth_deg, elevation_deg = _look_along(toward_m @ axes)
    elif look is not None and (look is not start.look or stand.height_m <= far_m):
        azimuth_deg, elevation_deg = look
        _check_elevation("--look", elevation_deg)
    elif stand.height_m > world.body.radius_m:
        azimuth_deg, elevation_deg = 0.0, -90.0
    else:
        # Light from the side and a little behind shows relief best.
        azimuth_deg = az_el_deg(lighting.sun.toward_body @ axes)[0] + 110.0
        dip_rad = math.acos(1 / (1 + max(stand.height_m, 0.0) / world.body.radius_m))
        elevation_deg = max(_LOOK_DOWN_DEG - math.degrees(dip_rad), -90.0)

    rig = Rig(
        floor_body_m=vec3(eye_body_m - EYE_HEIGHT_M * up),
        forward_body=vec3(axes @ local_from_az_el(azimuth_deg, 0.0)),
        pitch_deg=float(elevation_deg),
        flying=abs(stand.height_m - EYE_HEIGHT_M) > 0.5 or ride is not None,
        up_body=None if world.shape is None else vec3(up),
    )
    exposure = Exposure() if viewpoint.exposure is None else Exposure(viewpoint.exposure, False)
    if (viewpoint.visor or start.visor) == "gold":
        exposure = replace(exposure, visor="gold")
    pose = pose_looking(
        eye_body_m,
        axes @ local_from_az_el(azimuth_deg, elevation_deg),
        axes @ local_from_az_el(azimuth_deg + 90.0, 0.0),
    )
    if viewpoint.dust is not None:
        check_dust(world, viewpoint.dust)
    if viewpoint.source_mesh and world.shape is None:
        raise ImmersiveError("--source-mesh needs a shape file.")
    state = State(
        Clock(et_s),
        rig,
        chart_origin(up),
        exposure,
        sun_body,
        rock_edits=edits,
        shows_pages=viewpoint.show_pages,
        play_s=viewpoint.play,
        helmet_lamps=start.lamps if viewpoint.lamps is None else viewpoint.lamps,
        shows_suit=viewpoint.suit,
        ride=ride,
        dust=viewpoint.dust,
        shows_source=viewpoint.source_mesh,
        shows_trails=start.trails if viewpoint.trails is None else viewpoint.trails,
        plan=Plan(traverse, scene.towers, scene.overlay),
    )
    if to_look and scene.rover.mode is not None:
        # The scene's own seat is for those who name no place, too.
        seat = scene.rover.view if free and ride is None else "off"
        state = started(world, state, scene.rover.mode, seat, viewpoint.play)
        if seat != "off":
            state, pose = _aboard(world, state, viewpoint.look)
    if to_look:
        world.rocks.placed(edits)  # Refuses unknown kinds and shapes before any drawing.
        state = world.stage.dressed(state, pose_of_camera(pose))
    return Placement(state, float(stand.lat_deg), float(stand.lon_deg), stand.ground_m, pose)


def _aboard(world: World, state: State, look: Numbers | None) -> tuple[State, Array]:
    """Return the state of one who goes with the rover, and their camera's pose."""
    assert state.rover is not None
    rig, axes = state.rig, level_axes(state.rig.up)
    if look is not None:
        forward = vec3(axes @ local_from_az_el(look[0], 0.0))
        rig = carrying(world, state.rover, replace(rig, forward_body=forward, pitch_deg=look[1]))
    azimuth_deg = az_el_deg(rig.forward_body @ axes)[0]
    ways = local_from_az_el(azimuth_deg, rig.pitch_deg), local_from_az_el(azimuth_deg + 90.0, 0.0)
    pose = pose_looking(rig.floor_body_m + EYE_HEIGHT_M * axes[:, 2], *(axes @ way for way in ways))
    return replace(state, rig=rig, chart=chart_origin(axes[:, 2])), pose


def check_dust(world: World, optical_depth: float) -> None:
    if world.dust is None:
        raise ImmersiveError(
            "This body has no air for --dust. A scene file's `dust` gives it some."
        )
    if not 0.0 <= optical_depth <= MAX_DUST:
        raise ImmersiveError(f"The dust is an optical depth from 0 to {MAX_DUST:g}.")


class _Stand(NamedTuple):
    lat_deg: float
    lon_deg: float
    ground_m: float
    height_m: float
    eye_body_m: Array
    axes: Array


def _at_eye(world: World, eye_body_m: Array) -> _Stand:
    at = lat_lon_deg(eye_body_m)
    ground_m = world.surface.height_m(up_from_lat_lon(*at))
    if world.shape is None:
        height_m = length(eye_body_m) - world.body.radius_m - ground_m
        return _Stand(*at, ground_m, height_m, eye_body_m, body_from_local(*at))
    axes = level_axes(world.shape.up_at(vec3(eye_body_m)))
    return _Stand(*at, ground_m, world.shape.altitude_m(eye_body_m), eye_body_m, axes)


def _over(
    world: World, lat_deg: float, lon_deg: float, height_m: float, edits: RockEdits | None
) -> _Stand:
    """With `edits`, the place moves out of any rock."""
    check_height(height_m)
    surface, outward = world.surface, up_from_lat_lon(lat_deg, lon_deg)
    if edits is not None and (
        clear := world.footing.clear_place(vec3(outward), height_m - _BROW_M, edits)
    ):
        _log.info("A rock is in the way, so the view is from beside it.")
        (lat_deg, lon_deg), outward = lat_lon_deg(clear), np.array(clear)
    ground_m = surface.height_m(outward)
    eye_body_m = outward * (world.body.radius_m + ground_m + height_m)
    if world.shape is None:
        return _Stand(
            lat_deg, lon_deg, ground_m, height_m, eye_body_m, body_from_local(lat_deg, lon_deg)
        )
    if ground_m <= -world.body.radius_m:
        raise ImmersiveError(f"The shape has no ground at {lat_deg:g},{lon_deg:g}. Use --eye.")
    # One who stands does so upright, which on a long body is far from the way outward.
    if height_m < _STANDING_M:
        eye_body_m += height_m * (surface.up_at(vec3(eye_body_m)) - outward)
    axes = level_axes(surface.up_at(vec3(eye_body_m)))
    return _Stand(lat_deg, lon_deg, ground_m, height_m, eye_body_m, axes)


def _check_eye(world: World, stand: _Stand) -> None:
    if not -0.01 <= stand.height_m <= MAX_HEIGHT_M:
        raise ImmersiveError(
            f"--eye is {abs(stand.height_m):,.1f} m {'under' if stand.height_m < 0 else 'above'} "
            "the ground. It is in metres from the body's centre; the radius is "
            f"{world.body.radius_m:,.0f} m."
        )


def _look_along(toward_local: Array) -> tuple[float, float]:
    plumb = length(toward_local[:2]) < 1e-9 * length(toward_local)
    return az_el_deg(toward_local * ((0, 0, 1) if plumb else 1))


def _check(viewpoint: Viewpoint) -> None:
    for name, count in _COUNTS.items():
        value = getattr(viewpoint, name)
        if value is not None and (np.shape(value) != (count,) or not np.isfinite(value).all()):
            raise ImmersiveError(f"--{name.replace('_', '-')} needs {count} finite numbers.")
    for first, second in _EITHER:
        if getattr(viewpoint, first) is not None and getattr(viewpoint, second) is not None:
            raise ImmersiveError(f"Give --{first} or --{second.replace('_', '-')}, not both.")
    if viewpoint.at is not None:
        check_place(viewpoint.at[0], viewpoint.at[1])
    if viewpoint.sun is not None:
        _check_elevation("--sun", viewpoint.sun[1])
    if viewpoint.sun_dir is not None and length(viewpoint.sun_dir) == 0:
        raise ImmersiveError("--sun-dir is zero, so it gives no direction.")
    if viewpoint.visor not in (None, "clear", "gold"):
        raise ImmersiveError(f"--visor {viewpoint.visor!r} is not known. Use clear or gold.")
    if not abs(viewpoint.play) <= 1e9:
        raise ImmersiveError("--play is the seconds for which vehicles have driven, up to 1e9.")
    if viewpoint.exposure is not None and not MIN_EV100 <= viewpoint.exposure <= MAX_EV100:
        raise ImmersiveError(f"--exposure is an EV100 from {MIN_EV100:g} to {MAX_EV100:g}.")


def _check_elevation(option: str, elevation_deg: float) -> None:
    if not -90.0 <= elevation_deg <= 90.0:
        raise ImmersiveError(f"{option} is AZ,EL, with the elevation from -90 to 90.")
