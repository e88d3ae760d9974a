"""The rover's step: following a traverse, or driven, with the viewer on board or not."""

import math

import numpy as np
from msgspec.structs import replace

from immersive.geometry.triples import Pose, crossed, dot, moved, normalised
from immersive.geometry.vectors import Array, vec3
from immersive.scene.chassis import Chassis, chassis_of
from immersive.scene.following import carrying, level, on_route, with_rover
from immersive.scene.plan import Rover, Wheel
from immersive.scene.schedule import Schedule
from immersive.scene.state import Clock, State
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import turned
from immersive.simulation.rover_ground import Patch, Patches
from immersive.simulation.rover_physics import STEP_S, advance

STUCK_S = 20.0
# The most that is simulated in a frame. Beyond that, the clock waits for the rover.
LONGEST_S = 2.0
_CONTROL_S = 0.1
_CENTRE_RADII = 1.6  # The height of the centre of mass, in wheel radii.
# As shares of the gravity, which is all that wheels have to grip with.
_ACCELERATION, _BRAKING, _CORNERING = 0.3, 0.5, 0.3
_TIGHTEST_M, _PIVOT_RAD_S, _PIVOT_FROM_RAD = 2.6, 0.4, 0.9
_LOOK_M, _LAG_M, _ARRIVED_M = 4.0, 4.0, 0.5
_DODGES_RAD = np.array(sorted(np.linspace(-2.4, 2.4, 41), key=abs))
_CHASE_S = 0.8


def driven(world: World, state: State, inputs: Inputs, clock: Clock, dt_s: float) -> State:
    """Return the state with its rover moved on, and with `clock` or one that has run less."""
    was = state.rover
    assert was is not None
    steer, throttle = (min(max(part, -1.0), 1.0) for part in inputs.move[:2])
    steer = steer or min(max(inputs.steer, -1.0), 1.0)
    rover = replace(was, asked=(throttle, steer) if was.seat != "off" else (0.0, 0.0))
    passed_s = 0.0 if state.clock.paused else clock.rate * dt_s
    if rover.mode in ("follow", "physics") and len(state.plan.traverse.pins) < 2:
        rover = replace(rover, mode="drive")
    if rover.mode == "follow" or (rover.mode == "physics" and passed_s < 0):
        rover = on_route(world, state, rover, rover.time_s + passed_s)
    elif rover.mode == "physics":
        if passed_s > LONGEST_S and rover.time_s < world.schedule(state.plan.traverse).duration_s:
            clock = replace(clock, et_s=state.clock.et_s + LONGEST_S)
        rover = simulated(world, state, rover, min(passed_s, LONGEST_S))
    elif rover.mode == "drive" and not state.clock.paused:
        rover = simulated(world, state, rover, dt_s)
    state = replace(state, clock=clock, rover=rover)
    state = state if rover.mode == "trick" else with_rover(world, state, rover)
    if rover.seat == "off":
        return state
    rig, up = state.rig, normalised(rover.pose.origin_m)
    before, after = level(was.pose.forward, up), level(rover.pose.forward, up)
    right_rad = math.atan2(dot(crossed(after, before), up), dot(before, after))
    if rover.seat == "chase":  # It swings round behind, the sooner the faster the rover goes.
        off_rad = math.atan2(
            dot(crossed(after, rig.forward_body), up), dot(rig.forward_body, after)
        )
        moving = min(math.hypot(*rover.velocity_m_s), 1.0) * (inputs.tracking_from_head is None)
        right_rad = off_rad * (1 - math.exp(-moving * dt_s / _CHASE_S))
    forward = turned(level(rig.forward_body, up), up, right_rad + math.radians(inputs.turn_deg))
    pitch_deg = min(max(rig.pitch_deg + inputs.pitch_deg, -89.0), 89.0)
    rig = replace(rig, forward_body=forward, pitch_deg=pitch_deg)
    return replace(state, rig=carrying(world, rover, rig))


def simulated(world: World, state: State, rover: Rover, span_s: float) -> Rover:
    """Run the physics for a time, to the nearest of its steps."""
    chassis, vehicle, gravity_m_s2 = (
        chassis_of(world, rover.model),
        world.scene.vehicle,
        world.gravity_m_s2,
    )
    patches, left = world.kept(Patches), round(span_s / STEP_S)
    while left > 0:
        steps = min(left, round(_CONTROL_S / STEP_S))
        left, dt_s = left - steps, steps * STEP_S
        patch = patches.under(rover.pose.origin_m, rover.velocity_m_s, state.rock_edits)
        if rover.mode == "physics":
            schedule = world.schedule(state.plan.traverse)
            rover, speed_m_s, left_rad = _piloted(world, schedule, chassis, patch, rover, dt_s)
            bend, pivot = 2 * math.sin(left_rad) / _LOOK_M, math.copysign(1.0, left_rad)
            pivot *= abs(left_rad) > _PIVOT_FROM_RAD / (1 if rover.wanted_m_s else 3)
            speed_m_s *= not pivot
        else:
            throttle, steer = rover.asked
            speed_m_s = throttle * vehicle.top_speed_m_s * (1.0 if throttle > 0 else 0.4)
            bend, pivot = -steer / _TIGHTEST_M, -steer * (not throttle)
        gripped_m_s2, change_m_s = _CORNERING * gravity_m_s2, speed_m_s - rover.wanted_m_s
        most_m_s = (
            (_BRAKING if change_m_s * rover.wanted_m_s < 0 else _ACCELERATION) * gravity_m_s2 * dt_s
        )
        wanted_m_s = (
            speed_m_s
            if abs(change_m_s) < most_m_s
            else rover.wanted_m_s + math.copysign(most_m_s, change_m_s)
        )
        most = min(1 / _TIGHTEST_M, gripped_m_s2 / (wanted_m_s**2 + 1e-9))
        yaw_rad_s = min(max(bend, -most), most) * wanted_m_s if wanted_m_s else pivot * _PIVOT_RAD_S
        rover = _advanced(
            world, chassis, patch, replace(rover, wanted_m_s=wanted_m_s), yaw_rad_s, steps
        )
        held = abs(wanted_m_s) > 0.02 and math.hypot(*rover.velocity_m_s) < 0.15 * abs(wanted_m_s)
        rover = replace(rover, held_s=max(rover.held_s + (dt_s if held else -dt_s), 0.0))
    return rover


def _advanced(
    world: World, chassis: Chassis, patch: Patch, rover: Rover, yaw_rad_s: float, steps: int
) -> Rover:
    vehicle, (origin_m, forward, up) = world.scene.vehicle, rover.pose
    axes, corner_m = patch.body_from_patch[:3, :3], patch.body_from_patch[:3, 3]
    centre_m = np.array((0.0, 0.0, _CENTRE_RADII * chassis.radius_m))
    place_m = moved(origin_m, up, centre_m[2]) - corner_m
    rows = crossed(forward, up), forward, up, place_m, rover.velocity_m_s, rover.turning_rad_s
    body, wheels = np.array(rows) @ axes, np.array(rover.wheels)
    squares_m2 = (chassis.size_m * (0.9, 0.9, 0.5)) ** 2
    settings = (
        *(patch.spacing_m, world.gravity_m_s2, vehicle.mass_kg, chassis.radius_m, chassis.width_m),
        *(vehicle.drive_w * vehicle.drive_efficiency, rover.wanted_m_s, yaw_rad_s),
        *(vehicle.mass_kg * (squares_m2.sum() - squares_m2) / 12),
    )
    parts_m = chassis.hubs_m - centre_m, chassis.hull_m - centre_m
    advance(patch.heights_m, *parts_m, np.array(settings), body, wheels, steps)
    _, forward, up, place_m, velocity_m_s, turning_rad_s = map(vec3, body @ axes.T)
    return replace(
        rover,
        pose=Pose(moved(vec3(corner_m + place_m), up, -centre_m.item(2)), forward, up),
        wheels=tuple(map(Wheel._make, wheels.tolist())),
        velocity_m_s=velocity_m_s,
        turning_rad_s=turning_rad_s,
    )


def _piloted(
    world: World, schedule: Schedule, chassis: Chassis, patch: Patch, rover: Rover, dt_s: float
) -> tuple[Rover, float, float]:
    """Return the rover with its progress, the speed that it should make, and its way's bearing.

    It chases a point ahead on the route. The schedule waits for it if it falls behind.
    """
    up, halt_m = normalised(rover.pose.origin_m), schedule.halt_m(rover.time_s)
    forward = level(rover.pose.forward, up)
    own_axes = np.array((forward, crossed(up, forward))).T  # Ahead, and to the left.
    along_m = np.minimum(rover.distance_m + np.linspace(0.0, 2 * _LOOK_M, 65), halt_m)
    route_m = (schedule.ups_at(along_m) - up) @ own_axes * world.body.radius_m
    nearest = int(np.hypot(*route_m[:33].T).argmin())
    distance_m, aim_m = float(along_m[nearest]), route_m[nearest + 32]
    behind_m = schedule.distance_m(rover.time_s) - distance_m
    planned_m_s, away_m = schedule.speed_m_s(rover.time_s), math.hypot(*aim_m)
    rocks_m = patch.boulders_m[patch.boulders_m[:, 3] > 0.6 * chassis.radius_m]
    pose, half_m = patch.body_from_patch, float(chassis.size_m[0]) / 2 + 0.35
    places_m = (rocks_m[:, :2] @ pose[:3, :2].T + pose[:3, 3] - rover.pose.origin_m) @ own_axes
    # A stop that lies among boulders is reached from beside them.
    blocked = np.hypot(*(places_m - aim_m).T) < rocks_m[:, 2] + 2 * half_m
    near_m = _ARRIVED_M + float((2 * rocks_m[blocked, 2] + 2 * half_m).max(initial=0.0))
    arrived = along_m[nearest + 32] == halt_m and away_m < near_m + (aim_m[0] < 0) * 2 * _ARRIVED_M
    if arrived or (behind_m < _LAG_M and planned_m_s):
        rover = replace(rover, time_s=min(rover.time_s + dt_s, schedule.duration_s))
    rover = replace(rover, distance_m=distance_m)
    if arrived:
        return rover, 0.0, 0.0
    left_rad, room_m = _dodged(
        aim_m, places_m, rocks_m[:, 2] + half_m, away_m + _LOOK_M * (along_m[-1] < halt_m)
    )
    slowing_m_s2 = 0.5 * _BRAKING * world.gravity_m_s2
    speed_m_s = min(
        max(planned_m_s + 0.3 * behind_m, 0.0 if planned_m_s else 0.3),
        world.scene.vehicle.top_speed_m_s,
        math.sqrt(2 * slowing_m_s2 * min(max(halt_m - distance_m, 0.1), room_m)),
        math.sqrt(_CORNERING * world.gravity_m_s2 * _LOOK_M / (2 * abs(math.sin(left_rad)) + 1e-9)),
    )
    return rover, speed_m_s, left_rad


def _dodged(aim_m: Array, rocks_m: Array, radii_m: Array, reach_m: float) -> tuple[float, float]:
    """Return the bearing nearest the aim's that is clear of rocks, and the room straight ahead."""
    wanted_rad = math.atan2(aim_m[1], aim_m[0])
    bearings_rad = np.append(wanted_rad + _DODGES_RAD, 0.0)
    cos, sin = np.cos(bearings_rad)[:, None], np.sin(bearings_rad)[:, None]
    ahead_m, aside_m = (
        cos * rocks_m[:, 0] + sin * rocks_m[:, 1],
        cos * rocks_m[:, 1] - sin * rocks_m[:, 0],
    )
    meets = (ahead_m > 0) & (np.abs(aside_m) < radii_m)
    rooms_m = np.where(meets, ahead_m - np.sqrt(np.abs(radii_m**2 - aside_m**2)), np.inf).min(
        axis=1, initial=np.inf
    )
    # Of two ways round, the one that it is already taking costs less.
    costs = np.abs(_DODGES_RAD) + 0.6 * np.abs(np.angle(np.exp(1j * bearings_rad[:-1])))
    best = int((costs + 2 * (reach_m - rooms_m[:-1]).clip(0)).argmin())
    return math.remainder(bearings_rad[best], math.tau), max(float(rooms_m[-1]) - 1.0, 0.2)
