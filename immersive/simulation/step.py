"""One step of the world: a State and some Inputs in, the next State out."""

import dataclasses
import math
from functools import lru_cache

from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.geometry.body import (
    az_el_deg,
    lat_lon_deg,
    level_axes,
    local_from_az_el,
    up_from_lat_lon,
)
from immersive.geometry.chart import Origin, chart_origin
from immersive.geometry.triples import crossed, dot, moved, normalised
from immersive.geometry.vectors import Array, Vec3, unit, vec3
from immersive.scene import commands
from immersive.scene.exposure import MAX_EV100, MIN_EV100
from immersive.scene.following import boarded as seated
from immersive.scene.following import started
from immersive.scene.schedule import start_of
from immersive.scene.state import EYE_HEIGHT_M, Clock, Rig, State
from immersive.scene.viewpoint import check_dust, check_height, check_place, et_s_of
from immersive.scene.world import World
from immersive.simulation.drafting import drafted, overhead
from immersive.simulation.driving import driven
from immersive.simulation.editing import edited
from immersive.simulation.hands import gloves, with_pointer_and_panel
from immersive.simulation.inputs import Inputs
from immersive.simulation.riding import boarded, carried, next_ride
from immersive.simulation.rig import Room, body_from_tracking, head_heading_rad, window_head
from immersive.simulation.teleport import aim_from
from immersive.simulation.walker import set_down, stand_at, walk

MAX_RATE = 1e9
MIN_SPEED_M_S, MAX_SPEED_M_S = 0.1, 50.0
# After a stall the clock catches up, but the viewer does not lurch.
LONGEST_STRIDE_S = 0.5
_VIGNETTE_S = 0.15
_MAX_BIAS_EV = 10.0
_STEP_OUT_M = 2.2
_LEAVING = commands.GoTo, commands.SetFlying, commands.Teleport, commands.SetRide
# Within 25° of its origin a chart is sure to be kept.
_NEAR_CHART = math.cos(math.radians(25.0))


def step(world: World, state: State, inputs: Inputs, dt_s: float) -> State:
    """Advance by `dt_s` of real time. Commands are `apply`'s work, and come first."""
    stride_s, head = min(dt_s, LONGEST_STRIDE_S), inputs.tracking_from_head
    clock, chart, aim = _tick(world, state.clock, dt_s), state.chart, None
    stood = state.rig
    if state.rover is not None:
        state = driven(world, state, inputs, clock, stride_s)
        clock = state.clock
    ride, rig = carried(world, state, inputs, clock.et_s, stride_s)
    if (
        state.overhead is not None and head is None
    ):  # The keys pan, and the view stays straight down.
        panning = dataclasses.replace(inputs, pitch_deg=0.0)
        rig = walk(world, replace(rig, pitch_deg=0.0), state.rock_edits, panning, stride_s)
        rig = replace(rig, pitch_deg=-90.0)
    elif ride is None and not is_aboard(state):
        rig = walk(world, rig, state.rock_edits, inputs, stride_s)
    if rig is not stood and dot(_chart_up(chart), normalised(rig.floor_body_m)) < _NEAR_CHART:
        chart = chart_origin(unit(rig.floor_body_m), chart)
    if inputs.tracking_from_aim is not None:
        aim = aim_from(world, body_from_tracking(rig) @ inputs.tracking_from_aim, state.rock_edits)
    gliding = any(inputs.move) or (inputs.turn_deg != 0 and state.comfort.snap_turn_deg == 0)
    if state.rover is not None and is_aboard(state):
        gliding = math.hypot(*state.rover.velocity_m_s) > 0.2
    closed = float(gliding and state.comfort.vignette and head is not None)
    state = replace(
        state,
        clock=clock,
        ride=ride,
        play_s=state.play_s if state.clock.paused else state.play_s + stride_s,
        rig=rig,
        chart=chart,
        exposure=state.exposure.adapted(inputs.metered_w_m2_sr, dt_s),
        aim=aim,
        soil_version=world.soil.version,
        pointer=None,
        panel=None,
        vignette=closed + (state.vignette - closed) * math.exp(-dt_s / _VIGNETTE_S),
    )
    if head is None:
        return world.stage.dressed(state, window_head(rig))
    room = Room(rig)
    if inputs.hands is None:
        return world.stage.dressed(state, room.pose(head))
    state = with_pointer_and_panel(state, room, inputs.hands)
    return world.stage.dressed(state, room.pose(head), gloves(room, inputs.hands))


def apply(world: World, state: State, command: commands.Command, head: Array | None) -> State:
    """Carry out a command, or raise ImmersiveError. `head` is in tracking space."""
    if isinstance(command, commands.Undo | commands.Redo) and _is_drafting(state):
        return replace(state, plan=drafted(state.plan, command))
    if isinstance(command, commands.PlanCommand):
        if isinstance(command, commands.SetPlanTool) and command.tool != "off":
            state = apply(world, state, commands.SetTool("off"), head)
            state = replace(state, camera=state.camera if head is not None else None)
        return replace(state, plan=drafted(state.plan, command))
    if isinstance(command, commands.SetTool) and command.tool != "off":
        state = replace(state, plan=replace(state.plan, tool="off", selected=None))
    if isinstance(command, _LEAVING) and not (
        isinstance(command, commands.Teleport) and not (state.aim and state.aim.valid)
    ):
        state = replace(
            state, overhead=None, rover=state.rover and replace(state.rover, seat="off")
        )
    if isinstance(command, commands.EditCommand):
        edits, editing = edited(world.rocks, state.rock_edits, state.editing, command)
        # The mouse points into the eye's view.
        camera = state.camera if editing.tool == "off" or head is not None else None
        return replace(state, rock_edits=edits, editing=editing, camera=camera)
    rig = state.rig
    match command:
        case commands.ShowOverhead(shown):
            state = overhead(world, state, shown)
            return replace(state, chart=chart_origin(unit(state.rig.floor_body_m), state.chart))
        case commands.StartRover() | commands.SetSeat():
            state = _roving(world, state, command, head)
            return replace(state, chart=chart_origin(unit(state.rig.floor_body_m), state.chart))
        case commands.SetHelmetLamps(on):
            return replace(state, helmet_lamps=on)
        case commands.SetVehicleLamps(on):
            if not world.stage.has_lamps:
                raise ImmersiveError("This scene has no vehicle lamps. Add a rover with --model.")
            lit = not world.stage.any_lit(state.vehicle_lamps) if on is None else on
            return replace(state, vehicle_lamps=lit)
        case commands.SetVisor(visor):
            return replace(state, exposure=replace(state.exposure, visor=visor))
        case commands.ShowPages(shown):
            return replace(state, shows_pages=shown)
        case commands.ShowSuit(shown):
            return replace(state, shows_suit=shown)
        case commands.ShowSource(shown):
            if world.shape is None:
                raise ImmersiveError("Only a shape has a source mesh to show.")
            return replace(state, shows_source=shown)
        case commands.ShowTrails(shown):
            return replace(state, shows_trails=shown)
        case commands.SetDust(optical_depth):
            check_dust(world, optical_depth)
            return replace(state, dust=optical_depth)
        case commands.SetRide(name):
            state = boarded(world, state, name)
            return replace(state, chart=chart_origin(unit(state.rig.floor_body_m), state.chart))
        case commands.NextRide():
            return apply(world, state, commands.SetRide(next_ride(world, state)), head)
        case commands.SetCamera(name):
            if name is not None and head is None and state.editing.tool != "off":
                state = apply(world, state, commands.SetTool("off"), head)
            return replace(state, camera=None if name is None else world.mounts[name].name)
        case commands.NextCamera():
            return apply(world, state, commands.SetCamera(world.mounts.after(state.camera)), head)
        case commands.ShowHistogram(shown):
            return replace(state, shows_histogram=shown)
        case commands.SetTime(et_s):
            world.lighting_at(et_s, rig.floor_body_m)  # Refuses a date outside the kernels.
            return replace(state, clock=replace(state.clock, et_s=et_s), sun_body=None)
        case commands.SetPlayback(rate, paused):
            if not abs(rate) <= MAX_RATE:
                raise ImmersiveError(f"The rate must be from {-MAX_RATE:g} to {MAX_RATE:g}.")
            return replace(state, clock=Clock(state.clock.et_s, rate, paused))
        case commands.SetExposure(exposure):
            ev100 = min(max(exposure.ev100, MIN_EV100), MAX_EV100)
            bias_ev = min(max(exposure.bias_ev, -_MAX_BIAS_EV), _MAX_BIAS_EV)
            return replace(state, exposure=replace(exposure, ev100=ev100, bias_ev=bias_ev))
        case commands.SetComfort(comfort):
            reseated = comfort.seated != state.comfort.seated
            state = replace(state, comfort=comfort)
            rig = _recentred(rig, head, comfort.seated) if reseated else rig
        case commands.GoTo():
            state = replace(state, ride=None)
            rig = set_down(world, _gone_to(world, rig, command, head), state.rock_edits, head)
        case commands.SetFlying(flying):
            state, rig = replace(state, ride=None), replace(rig, flying=flying)
            rig = rig if flying else set_down(world, rig, state.rock_edits, head)
        case commands.SetSpeed(speed_m_s):
            rig = replace(rig, speed_m_s=min(max(speed_m_s, MIN_SPEED_M_S), MAX_SPEED_M_S))
        case commands.Recentre():
            rig = _recentred(rig, head, state.comfort.seated)
        case commands.Teleport() if state.aim is not None and state.aim.valid:
            rig = stand_at(world, replace(rig, flying=False), state.aim.path_body_m[-1], head)
            state = replace(state, ride=None)
            rig = set_down(world, rig, state.rock_edits, head)
    return replace(state, rig=rig)


def is_aboard(state: State) -> bool:
    return state.rover is not None and state.rover.seat != "off"


def _is_drafting(state: State) -> bool:
    """Whether undo is the plan's, and not the rocks'."""
    idle = state.editing.tool == "off" and not (state.editing.undo or state.editing.redo)
    return state.plan.tool != "off" or (idle and bool(state.plan.undo or state.plan.redo))


def _roving(
    world: World, state: State, command: commands.StartRover | commands.SetSeat, head: Array | None
) -> State:
    rover = state.rover
    if isinstance(command, commands.SetSeat):
        if command.seat == "off":
            if rover is None or not is_aboard(state):
                return state
            # Step out to the nearer side, and stand.
            origin_m, forward, up = rover.pose
            beside = lat_lon_deg(
                moved(origin_m, crossed(up, forward), _STEP_OUT_M * (-1) ** rover.passenger)
            )
            return apply(world, state, commands.GoTo(*beside), head)
        return (
            seated(world, state, command.seat)
            if rover
            else started(world, state, "drive", command.seat)
        )
    if rover is not None and rover.mode == "trick":
        raise ImmersiveError("Trick moves this rover. Take its seat to send it commands.")
    following = rover is not None and rover.mode != "drive"
    seat = (
        rover.seat
        if rover and (following or rover.seat != "off")
        else "seat"
        if head is not None
        else "chase"
    )
    if command.mode != "drive":
        begins = start_of(state.plan.traverse)
        start_s = state.clock.et_s - (rover.time_s if rover and following else 0.0)
        start_s = et_s_of(begins) if begins and not following else start_s
        world.lighting_at(start_s + command.time_s, state.rig.floor_body_m, state.sun_body)
        state = replace(state, clock=replace(state.clock, et_s=start_s + command.time_s))
    return started(world, state, command.mode, seat, command.time_s)


@lru_cache(4)
def _chart_up(origin: Origin) -> Vec3:
    return vec3(up_from_lat_lon(*origin))


def _tick(world: World, clock: Clock, dt_s: float) -> Clock:
    """Run the clock, and pause it where the kernels end."""
    if clock.paused:
        return clock
    et_s = clock.et_s + clock.rate * dt_s
    first_s, last_s = world.ephemeris.span_et_s if world.ephemeris.available else (-6e10, 2e11)
    return Clock(min(max(et_s, first_s), last_s), clock.rate, not first_s <= et_s <= last_s)


def _recentred(rig: Rig, head: Array | None, seated: bool) -> Rig:
    if head is None:
        return rig if seated else replace(rig, lift_m=0.0)
    return replace(
        rig,
        centre=(float(head[0, 3]), float(head[2, 3]), head_heading_rad(head)),
        lift_m=EYE_HEIGHT_M - float(head[1, 3]) if seated else 0.0,
    )


def _gone_to(world: World, rig: Rig, to: commands.GoTo, head: Array | None) -> Rig:
    """Return the rig at another place, facing the same azimuth."""
    check_place(to.lat_deg, to.lon_deg, "The place")
    height_m = EYE_HEIGHT_M if to.height_m is None else to.height_m
    check_height(height_m, "The height")
    azimuth_deg, _ = az_el_deg(rig.forward_body @ level_axes(rig.up))
    outward = up_from_lat_lon(to.lat_deg, to.lon_deg)
    floor_m = world.surface.footing_m(outward) + height_m - EYE_HEIGHT_M
    axes = world.surface.terrace(to.lat_deg, to.lon_deg).body_from_local
    forward_body = vec3(axes @ local_from_az_el(azimuth_deg, 0.0))
    rig = replace(rig, forward_body=forward_body, flying=to.height_m is not None)
    return stand_at(world, rig, vec3(outward * (world.body.radius_m + floor_m)), head)
