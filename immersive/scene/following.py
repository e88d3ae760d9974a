"""A rover that is put where it should be, with no physics, and the viewer who goes with it."""

import math
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.geometry.triples import Pose, crossed, dot, mixed, moved, normalised, scaled
from immersive.geometry.vectors import Vec3, vec3
from immersive.scene.chassis import Chassis, chassis_of, rover_model
from immersive.scene.plan import STILL, Rover, Wheel
from immersive.scene.plan_spec import RoverMode, Seat
from immersive.scene.state import EYE_HEIGHT_M, Rig, State

if TYPE_CHECKING:
    from immersive.scene.world import World

MOST_STEER_RAD = 0.95
_SINKAGE_M, _MOST_LIFT_M = 0.012, 0.14
_CORNER_M = 1.5  # It turns from so far before a corner until as far after.
_AHEAD_M, _ROOM_M, _BOULDER_M = 4.0, 2.2, 0.4
_CHASE_LENGTHS, _CHASE_CLEARANCE_M, _CHASE_PITCH_DEG = 2.4, 0.8, -14.0


def level(forward: Vec3, up: Vec3) -> Vec3:
    flat = moved(forward, up, -dot(forward, up))
    return normalised(flat if dot(flat, flat) > 1e-30 else crossed(up, (0.36, 0.48, 0.8)))


def stood(world: "World", chassis: Chassis, place: Vec3, heading: Vec3) -> tuple[Pose, list[float]]:
    """Return the pose on the ground at a place, and each wheel's lift."""
    up, radius_m = normalised(place), world.body.radius_m
    forward = level(heading, up)
    right, hubs_m = crossed(forward, up), chassis.hubs_m
    unders = up + hubs_m[:, :2] @ np.array((right, forward)) / radius_m
    heights_m = np.array([world.surface.footing_m(under) for under in unders])
    plane = np.column_stack((hubs_m[:, :2], np.ones(len(hubs_m))))
    across, ahead, middle_m = fit = np.linalg.lstsq(plane, heights_m, rcond=1e-3)[0]
    normal = normalised(moved(up, mixed(right, across, forward, ahead), -1.0))
    origin_m = scaled(up, radius_m + float(middle_m) - _SINKAGE_M)
    lifts_m = (heights_m - plane @ fit).clip(-_MOST_LIFT_M, _MOST_LIFT_M)
    return Pose(
        origin_m, vec3(level(moved(forward, up, ahead), normal)), vec3(normal)
    ), lifts_m.tolist()


def rolling(
    chassis: Chassis, lifts_m: list[float], distance_m: float, speed_m_s: float, bend: float
) -> tuple[Wheel, ...]:
    """Return wheels that have rolled so far. The way bends to the left by radians a metre."""
    spin_rad, rate = distance_m / chassis.radius_m % math.tau, speed_m_s / chassis.radius_m
    steers_rad = np.arctan2(bend * chassis.hubs_m[:, 1], np.abs(1 + bend * chassis.hubs_m[:, 0]))
    pairs = zip(lifts_m, steers_rad.clip(-MOST_STEER_RAD, MOST_STEER_RAD).tolist(), strict=True)
    return tuple(Wheel(m, 0.0, spin_rad, rate, rad, sinkage_m=_SINKAGE_M) for m, rad in pairs)


def on_route(world: "World", state: State, rover: Rover, time_s: float) -> Rover:
    schedule, chassis = world.schedule(state.plan.traverse), chassis_of(world, rover.model)
    time_s = min(max(time_s, 0.0), schedule.duration_s)
    distance_m, speed_m_s = schedule.distance_m(time_s), schedule.speed_m_s(time_s)
    behind, here, ahead = schedule.ups_at(distance_m + np.array((-_CORNER_M, 0.0, _CORNER_M)))
    heading = ahead - behind if (ahead != behind).any() else here - behind
    pose, lifts_m = stood(world, chassis, vec3(here), vec3(heading * world.body.radius_m))
    turn = np.cross(here - behind, ahead - here) @ here * (world.body.radius_m / _CORNER_M) ** 2
    wheels = rolling(chassis, lifts_m, distance_m, speed_m_s, float(turn) / _CORNER_M)
    return replace(
        rover,
        pose=pose,
        wheels=wheels,
        velocity_m_s=scaled(pose.forward, speed_m_s),
        turning_rad_s=STILL,
        time_s=time_s,
        distance_m=distance_m,
        wanted_m_s=speed_m_s,
        held_s=0.0,
    )


def started(
    world: "World",
    state: State,
    mode: RoverMode,
    seat: Seat,
    time_s: float = 0.0,
    here: tuple[Vec3, Vec3] | None = None,
) -> State:
    """One that is driven starts `here`, or else where it stands, or before the viewer."""
    if world.shape is not None:
        raise ImmersiveError("A rover needs DEMs, and this scene's ground is a shape.")
    if (rover := state.rover) is None:
        index, rig = rover_model(world, world.scene.rover.model), state.rig
        place, heading = moved(rig.floor_body_m, rig.forward_body, _AHEAD_M), rig.forward_body
        if here is not None:
            place, heading = here
        elif index < len(world.scene.models):
            prop = world.stage.prop_of(index, state.play_s)
            place, heading = prop.origin_body_m, prop.forward_body
        else:
            place = _clear_of_rocks(world, state, place)
        pose, lifts_m = stood(world, chassis := chassis_of(world, index), place, heading)
        rover = Rover(index, mode, "off", pose, rolling(chassis, lifts_m, 0.0, 0.0, 0.0))
    if mode != "drive":
        rover = on_route(world, state, rover, time_s)
    if mode == "physics":
        wheels = tuple(wheel._replace(spin_rad_s=0.0) for wheel in rover.wheels)
        rover = replace(rover, wheels=wheels, velocity_m_s=STILL, wanted_m_s=0.0)
    return boarded(world, replace(state, rover=replace(rover, mode=mode)), seat)


def _clear_of_rocks(world: "World", state: State, wanted_m: Vec3) -> Vec3:
    """Return the nearest of some places round the viewer that has room for a rover."""
    rig, places_m = state.rig, [wanted_m]
    if world.surface.detail is None:
        return wanted_m
    for away_m in _AHEAD_M * np.arange(1.0, 5.0):
        for turn in np.radians((45, -45, 90, -90, 135, -135, 180)):
            way = mixed(
                rig.forward_body, math.cos(turn), crossed(rig.forward_body, rig.up), math.sin(turn)
            )
            places_m.append(moved(rig.floor_body_m, way, away_m))
    rocks = world.rocks.near(np.array(rig.up), 8 * _AHEAD_M, _BOULDER_M, state.rock_edits)
    away_m = np.cross(np.array(places_m)[:, None] - rocks["centre_body_m"], rig.up)
    gaps_m = np.linalg.norm(away_m, axis=2) - rocks["diameter_m"] / 2
    return vec3(places_m[int(gaps_m.min(axis=1, initial=_ROOM_M).argmax())])


def boarded(world: "World", state: State, seat: Seat) -> State:
    """Put the viewer in the seat or behind the rover, facing the way that it does."""
    assert state.rover is not None
    rover, rig = replace(state.rover, seat=seat), state.rig
    if seat != "off":
        forward = level(rover.pose.forward, normalised(rover.pose.origin_m))
        pitch_deg = _CHASE_PITCH_DEG if seat == "chase" else -8.0
        rig = carrying(world, rover, replace(rig, forward_body=forward, pitch_deg=pitch_deg))
    state = replace(state, rig=rig, ride=None, overhead=None) if seat != "off" else state
    return with_rover(world, state, rover)


def carrying(world: "World", rover: Rover, rig: Rig) -> Rig:
    """Return the rig at the rover. It stays level, as a horizon that rocks is sickening."""
    chassis, origin_m = chassis_of(world, rover.model), rover.pose.origin_m
    up = normalised(origin_m)
    facing = level(rig.forward_body, up)
    if rover.seat == "seat":
        eye_m = seated_eye_m(world, rover, rover.passenger)
    else:
        away_m, pitch = _CHASE_LENGTHS * float(chassis.size_m[1]), math.radians(rig.pitch_deg)
        eye_m = moved(origin_m, up, 0.6 * float(chassis.size_m[2]))
        eye_m = moved(eye_m, mixed(facing, math.cos(pitch), up, math.sin(pitch)), -away_m)
        height_m = math.hypot(*eye_m) - world.body.radius_m
        ground_m = world.footing.ground_under_m(normalised(eye_m), height_m)
        eye_m = moved(eye_m, up, max(ground_m + _CHASE_CLEARANCE_M - height_m, 0.0))
    floor_m = moved(eye_m, up, -EYE_HEIGHT_M)
    facing = level(facing, normalised(floor_m))
    return replace(rig, floor_body_m=floor_m, forward_body=facing, flying=True)


def seated_eye_m(world: "World", rover: Rover, passenger: bool) -> Vec3:
    (x_m, y_m, z_m), (origin_m, forward, top) = chassis_of(world, rover.model).eyes_m, rover.pose
    aside_m = -x_m if passenger else x_m
    return moved(moved(origin_m, top, z_m), mixed(crossed(forward, top), aside_m, forward, y_m), 1)


def with_rover(world: "World", state: State, rover: Rover) -> State:
    others = tuple(pair for pair in state.moved if pair[0] != rover.model)
    prop = chassis_of(world, rover.model).prop(rover)
    return replace(state, rover=rover, moved=(*others, (rover.model, prop)))


def at_play(world: "World", state: State, play_s: float) -> State:
    """Return a still's state after another time of play."""
    state = replace(state, play_s=play_s)
    if state.rover is None or state.rover.mode not in ("follow", "physics"):
        return state
    return with_rover(world, state, on_route(world, state, state.rover, play_s))
