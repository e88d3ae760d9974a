"""The rover's step: following a traverse, or driven, with the viewer on board or not."""

import math

import numpy as np
from msgspec.structs import replace

from immersive.geometry.triples import Pose, crossed, dot, moved, normalised
from immersive.geometry.vectors import vec3
from immersive.scene.chassis import Chassis, chassis_of
from immersive.scene.following import carrying, level, on_route, with_rover
from immersive.scene.plan import Rover, Wheel
from immersive.scene.state import Clock, State
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.pilot import BRAKING, CORNERING, TIGHTEST_M, Order, piloted
from immersive.simulation.rig import turned
from immersive.simulation.rover_ground import Patch, Patches
from immersive.simulation.rover_physics import LONGEST_STEP_S, advance

STUCK_S = 60.0
# The most that is simulated in a frame. Beyond that, the clock waits for the rover.
LONGEST_S = 2.0
_CONTROL_S = 0.1
_CENTRE_RADII = 1.6  # The height of the centre of mass, in wheel radii.
_ACCELERATION, _REVERSE, _PIVOT_RAD_S = 0.3, 0.4, 0.4
_CHASE_S = 0.8


def driven(world: World, state: State, inputs: Inputs, clock: Clock, dt_s: float) -> State:
    """Return the state with its rover moved on, and with `clock` or one that has run less."""
    was = state.rover
    assert was is not None
    steer, throttle = (min(max(part, -1.0), 1.0) for part in inputs.move[:2])
    steer = steer or min(max(inputs.steer, -1.0), 1.0)
    asked = inputs.driver or ((throttle, steer) if was.seat != "off" else (0.0, 0.0))
    rover = replace(inputs.rover or was, asked=asked, seat=was.seat, passenger=was.passenger)
    passed_s = clock.et_s - state.clock.et_s
    if rover.mode in ("follow", "physics") and len(state.plan.traverse.pins) < 2:
        rover = replace(rover, mode="drive")
    if inputs.rover is not None:
        pass
    elif rover.mode == "follow" or (rover.mode == "physics" and passed_s < 0):
        rover = on_route(world, state, rover, rover.time_s + passed_s)
    elif rover.mode == "physics":
        if passed_s > LONGEST_S and rover.time_s < world.schedule(state.plan.traverse).duration_s:
            clock = replace(clock, et_s=state.clock.et_s + LONGEST_S)
        rover = simulated(world, state, rover, min(passed_s, LONGEST_S))
    elif rover.mode == "drive" and not state.clock.paused:
        rover = simulated(world, state, rover, dt_s)
    state = replace(state, clock=clock, rover=rover)
    state = (
        state if rover.mode == "trick" and inputs.rover is None else with_rover(world, state, rover)
    )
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
    chassis, patches = chassis_of(world, rover.model), world.kept(Patches)
    orders = math.ceil(span_s / _CONTROL_S - 1e-4)
    for _ in range(orders):
        dt_s = span_s / orders
        patch = patches.under(rover.pose.origin_m, rover.velocity_m_s, state.rock_edits)
        if rover.mode == "physics":
            schedule = world.schedule(state.plan.traverse)
            rover, order = piloted(world, schedule, chassis, patch, rover, dt_s)
        else:
            throttle, steer = rover.asked
            speed_m_s = throttle * world.scene.vehicle.top_speed_m_s
            order = Order(speed_m_s * (1.0 if throttle > 0 else _REVERSE), -steer / TIGHTEST_M)
            held = throttle and math.hypot(*rover.velocity_m_s) < 0.1 * abs(rover.wanted_m_s)
            rover = replace(rover, held_s=rover.held_s + dt_s if held else 0.0)
        wanted_m_s, yaw_rad_s = _governed(order, rover.wanted_m_s, world.gravity_m_s2, dt_s)
        rover = replace(rover, wanted_m_s=wanted_m_s)
        rover = _advanced(world, chassis, patch, rover, yaw_rad_s, dt_s)
    return rover


def _governed(
    order: Order, was_m_s: float, gravity_m_s2: float, dt_s: float
) -> tuple[float, float]:
    """Return the speed and the rate of turn that the wheels have grip for."""
    change_m_s = order.speed_m_s - was_m_s
    most_m_s = (BRAKING if change_m_s * was_m_s < 0 else _ACCELERATION) * gravity_m_s2 * dt_s
    if abs(change_m_s) > most_m_s:
        speed_m_s = was_m_s + math.copysign(most_m_s, change_m_s)
    elif not (speed_m_s := order.speed_m_s):
        return 0.0, min(max(order.bend * TIGHTEST_M, -1.0), 1.0) * _PIVOT_RAD_S
    most = min(1 / TIGHTEST_M, CORNERING * gravity_m_s2 / (speed_m_s**2 + 1e-9))
    return speed_m_s, min(max(order.bend, -most), most) * speed_m_s


def _advanced(
    world: World, chassis: Chassis, patch: Patch, rover: Rover, yaw_rad_s: float, span_s: float
) -> Rover:
    vehicle, (origin_m, forward, up) = world.scene.vehicle, rover.pose
    axes, corner_m = patch.body_from_patch[:3, :3], patch.body_from_patch[:3, 3]
    centre_m = np.array((0.0, 0.0, _CENTRE_RADII * chassis.radius_m))
    place_m = moved(origin_m, up, centre_m[2]) - corner_m
    rows = crossed(forward, up), forward, up, place_m, rover.velocity_m_s, rover.turning_rad_s
    body, wheels = np.array(rows) @ axes, np.array(rover.wheels)
    squares_m2 = (chassis.size_m * (0.9, 0.9, 0.5)) ** 2
    steps = math.ceil(span_s / LONGEST_STEP_S)
    settings = (
        *(patch.spacing_m, world.gravity_m_s2, vehicle.mass_kg, chassis.radius_m, chassis.width_m),
        *(vehicle.drive_w * vehicle.drive_efficiency, rover.wanted_m_s, yaw_rad_s),
        *(vehicle.mass_kg * (squares_m2.sum() - squares_m2) / 12),
        span_s / steps,
    )
    parts_m = chassis.hubs_m - centre_m, chassis.hull_m - centre_m
    advance(patch.heights_m, *parts_m, np.array(settings), body, wheels, steps)
    _, forward, up, at_m, velocity_m_s, turning_rad_s = map(vec3, body @ axes.T)
    return replace(
        rover,
        pose=Pose(moved(vec3(corner_m + at_m), up, -centre_m.item(2)), forward, up),
        wheels=tuple(map(Wheel._make, wheels.tolist())),
        velocity_m_s=velocity_m_s,
        turning_rad_s=turning_rad_s,
    )
