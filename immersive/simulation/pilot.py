"""The driver of a rover that follows a traverse with physics."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from immersive.geometry.triples import crossed, normalised
from immersive.geometry.vectors import Array
from immersive.scene.chassis import Chassis
from immersive.scene.following import level
from immersive.scene.plan import Rover
from immersive.scene.schedule import Schedule
from immersive.scene.world import World
from immersive.simulation.rover_ground import Patch

# As shares of the gravity, which is all that wheels have to grip with.
BRAKING, CORNERING = 0.5, 0.3
TIGHTEST_M = 2.6
_LOOK_M, _FARTHEST_LOOK_M, _SEARCH_M = 4.0, 20.0, 0.125
_LAG_M, _ARRIVED_M, _PIVOT_FROM_RAD, _BERTH_M = 4.0, 0.5, 0.9, 0.35
# With no progress, it backs off in the last part of each such period.
_RETRY_S, _BACKING_S, _BACKING_M_S = 18.0, 5.0, 0.8
_DARING_S = 8.0
_DODGES_RAD = np.linspace(-3.0, 3.0, 61)
_AHEAD_M = np.arange(0.0, _FARTHEST_LOOK_M, _SEARCH_M)


class Order(NamedTuple):
    """The way bends to the left by radians a metre. With no speed, that turns it on the spot."""

    speed_m_s: float
    bend: float


def piloted(
    world: World, schedule: Schedule, chassis: Chassis, patch: Patch, rover: Rover, dt_s: float
) -> tuple[Rover, Order]:
    """It chases a point ahead on the route, round what is in its way. The schedule waits for it."""
    up, halt_m = normalised(rover.pose.origin_m), schedule.halt_m(rover.time_s)
    forward, pose = level(rover.pose.forward, up), patch.body_from_patch
    own_axes = np.array((forward, crossed(up, forward))).T  # Ahead, and to the left.
    along_m = np.minimum(rover.distance_m + _AHEAD_M, halt_m)
    route_m = (schedule.ups_at(along_m) - up) @ own_axes * world.body.radius_m
    hazards_m = patch.hazards_m[patch.hazards_m[:, 3] > 0.6 * chassis.radius_m]
    if rover.held_s > _DARING_S:  # There seems to be no way round the slope.
        hazards_m = hazards_m[np.isfinite(hazards_m[:, 3])]
    places_m = (hazards_m[:, :2] @ pose[:3, :2].T + pose[:3, 3] - rover.pose.origin_m) @ own_axes
    radii_m = hazards_m[:, 2] + float(chassis.size_m[0]) / 2 + _BERTH_M

    look = round(_LOOK_M / _SEARCH_M)
    nearest = int(np.hypot(*route_m[: 2 * look].T).argmin())
    aims_m = route_m[nearest + look :: 8]
    gaps_m = (np.linalg.norm(aims_m[:, None] - places_m, axis=2) - radii_m).min(axis=1, initial=9.0)
    aim = int((gaps_m > 0).argmax()) if gaps_m.max() > 0 else len(aims_m) - 1
    aim_m, at_halt = aims_m[aim], along_m[nearest + look + 8 * aim] == halt_m
    away_m, distance_m = math.hypot(*aim_m), float(along_m[nearest])
    # A stop that lies among hazards is reached from beside them.
    near_m = _ARRIVED_M * (3 if aim_m[0] < 0 else 1) + (_LOOK_M + 1 - gaps_m[aim]) * (
        gaps_m[aim] < 0
    )
    arrived = (
        at_halt
        and away_m < near_m
        and halt_m - schedule.distance_m(rover.time_s) < near_m + _LOOK_M
    )
    behind_m, planned_m_s = (
        schedule.distance_m(rover.time_s) - distance_m,
        schedule.speed_m_s(rover.time_s),
    )
    on_time = arrived or (behind_m < _LAG_M and planned_m_s > 0)
    gained_m = distance_m - rover.distance_m
    rover = replace(
        rover,
        distance_m=distance_m,
        time_s=min(rover.time_s + dt_s * on_time, schedule.duration_s),
        held_s=max(rover.held_s + dt_s * (-1 if on_time else 1) - 5 * gained_m, 0.0),
    )
    if arrived:
        return rover, Order(0.0, 0.0)
    if rover.held_s % _RETRY_S > _RETRY_S - _BACKING_S:
        return rover, Order(-_BACKING_M_S, (-1) ** int(rover.held_s / _RETRY_S) / TIGHTEST_M / 2)

    left_rad, room_m = _dodged(aim_m, places_m, radii_m, away_m if at_halt else 2 * _LOOK_M)
    if abs(left_rad) > _PIVOT_FROM_RAD / (1 if rover.wanted_m_s else 3):
        return rover, Order(0.0, math.copysign(1 / TIGHTEST_M, left_rad))
    bend, gravity_m_s2 = 2 * math.sin(left_rad) / _LOOK_M, world.gravity_m_s2
    speed_m_s = min(
        max(planned_m_s + 0.3 * behind_m, 0.0 if planned_m_s else 0.3),
        world.scene.vehicle.top_speed_m_s,
        math.sqrt(BRAKING * gravity_m_s2 * min(away_m if at_halt else math.inf, room_m)),
        math.sqrt(CORNERING * gravity_m_s2 / (abs(bend) + 1e-9)),
    )
    return rover, Order(speed_m_s, bend if speed_m_s else 0.0)


def _dodged(aim_m: Array, places_m: Array, radii_m: Array, reach_m: float) -> tuple[float, float]:
    """Return the bearing nearest the aim's that is clear of hazards, and the room straight on."""
    bearings_rad = np.append(math.atan2(aim_m[1], aim_m[0]) + _DODGES_RAD, 0.0)
    cos, sin = np.cos(bearings_rad)[:, None], np.sin(bearings_rad)[:, None]
    near = np.hypot(*places_m.T) < radii_m + 3 * _LOOK_M
    (x_m, y_m), radii_m = places_m[near].T, radii_m[near]
    ahead_m, spare_m2 = cos * x_m + sin * y_m, radii_m**2 - (cos * y_m - sin * x_m) ** 2
    rooms_m = np.where((ahead_m > 0) & (spare_m2 > 0), ahead_m - np.sqrt(np.abs(spare_m2)), np.inf)
    rooms_m = rooms_m.min(axis=1, initial=np.inf).clip(0)
    # Of two ways round, the one that it is already taking costs less.
    costs = np.abs(_DODGES_RAD) + 0.7 * np.arccos(cos[:-1, 0]) * (rooms_m[30] < reach_m)
    best = int((costs + (reach_m - rooms_m[:-1]).clip(0)).argmin())
    return math.remainder(bearings_rad[best], math.tau), max(float(rooms_m[-1]) - 1.0, 0.8)
