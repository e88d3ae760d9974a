"""Walking, flying and turning."""

import math

from msgspec.structs import replace

from immersive.geometry.triples import crossed, dot, mixed, moved, normalised, scaled
from immersive.geometry.vectors import Array, Vec3
from immersive.scene.scene import MAX_HEIGHT_M
from immersive.scene.state import EYE_HEIGHT_M, Rig
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import head_heading_rad, turned
from immersive.terrain.rock_edits import RockEdits
from immersive.terrain.small_body.surface import ShapeSurface

FAST = 4.0
# In flight, speed grows with height, so that the ground always seems to pass at one rate.
_FLIGHT_SCALE_M = 2.5
_LOWEST_EYE_M = 0.3
# Legs smooth the ground over about this time, but never let the floor sink this far into it.
_STRIDE_S = 0.1
_MAX_SINK_M = 0.3
# Nearer than this to where it belongs, the floor stays put, and so do helmet lamps' shadows.
_AT_REST_M = 1e-4
_STEEPEST_COS = math.cos(math.radians(55.0))


def walk(world: World, rig: Rig, edits: RockEdits, inputs: Inputs, dt_s: float) -> Rig:
    """Move and turn about the head, and keep the floor on the ground beneath it."""
    footing, datum_m, head = world.footing, world.body.radius_m, inputs.tracking_from_head
    up, floor_m = rig.up, math.hypot(*rig.floor_body_m) - datum_m
    pitch_deg = min(max(rig.pitch_deg + inputs.pitch_deg, -90.0), 90.0)
    start_m = end_m = _under_head_m(rig, rig.floor_body_m, rig.forward_body, up, head, 1.0)
    forward = turned(rig.forward_body, up, math.radians(inputs.turn_deg))

    rightward, onward, upward = inputs.move
    rise_m = 0.0
    if rightward or onward or upward:
        facing, pitch = forward, math.radians(pitch_deg)
        if head is not None:
            facing = turned(forward, up, rig.centre[2] - head_heading_rad(head))
            pitch = math.asin(min(max(-head.item(1, 2), -1.0), 1.0))
        step_m = rig.speed_m_s * (FAST if inputs.fast else 1.0) * dt_s
        if rig.flying:
            clearance_m = max(
                floor_m - footing.ground_under_m(normalised(rig.floor_body_m), floor_m), 0.0
            )
            step_m *= 2.0 + min(clearance_m, datum_m) / _FLIGHT_SCALE_M
            rise_m = step_m * (upward + onward * math.sin(pitch))
            onward *= math.cos(pitch)
        step_m /= max(math.hypot(rightward, onward), 1.0)
        end_m = moved(start_m, mixed(facing, onward, crossed(facing, up), rightward), step_m)

    if pitch_deg != rig.pitch_deg:
        rig = replace(rig, pitch_deg=pitch_deg)
    if not rig.flying and end_m is not start_m:
        end_m = footing.past_rocks(start_m, world.stage.slide(start_m, end_m), edits)
    elif not rig.flying and head is None:
        # A wearer may lean over a rock: to be shoved for it would be sickening.
        end_m = footing.past_rocks(start_m, end_m, edits)
    if world.shape is not None:
        end_m = _on_shape_m(world.shape, rig, start_m, moved(end_m, up, rise_m), dt_s)
        still = end_m == start_m and not inputs.turn_deg
        return rig if still else stand_at(world, rig, end_m, head, forward)

    new_floor_m = floor_m + rise_m
    if rig.flying:
        ground_m = footing.ground_under_m(normalised(end_m), new_floor_m)
        new_floor_m = min(max(new_floor_m, ground_m + _LOWEST_EYE_M - EYE_HEIGHT_M), MAX_HEIGHT_M)
    else:
        ground_m = footing.height_m(normalised(end_m))
        if abs(floor_m - ground_m) > _AT_REST_M:
            above_m = max(floor_m - ground_m, -_MAX_SINK_M)
            new_floor_m = ground_m + above_m * math.exp(-dt_s / _STRIDE_S)

    if end_m == start_m and new_floor_m == floor_m and not inputs.turn_deg:
        return rig
    end_m = scaled(end_m, (datum_m + new_floor_m) / math.hypot(*end_m))
    return stand_at(world, rig, end_m, head, forward)


def _on_shape_m(shape: ShapeSurface, rig: Rig, start_m: Vec3, end_m: Vec3, dt_s: float) -> Vec3:
    """Return where a step ends on a small body. A cliff stops a walker, and turns a flier aside."""
    if rig.flying:
        _, normal, clearance_m = shape.foot(moved(end_m, rig.up, EYE_HEIGHT_M))
        return moved(end_m, normal, max(_LOWEST_EYE_M - clearance_m, 0.0))
    _, normal, clearance_m = shape.foot(end_m)
    cosine = dot(normal, rig.up)
    if cosine < _STEEPEST_COS and clearance_m < 0 and end_m != start_m:
        return start_m
    above_m = clearance_m / max(cosine, _STEEPEST_COS)
    if abs(above_m) <= _AT_REST_M:
        return end_m
    left_m = max(above_m, -_MAX_SINK_M) * math.exp(-dt_s / _STRIDE_S)
    # Half at a time is still in the air, however the ground curves beneath.
    return moved(end_m, rig.up, (max(left_m, above_m / 2) if above_m > 1.0 else left_m) - above_m)


def stand_at(
    world: World,
    rig: Rig,
    under_head_body_m: Vec3,
    tracking_from_head: Array | None,
    forward: Vec3 | None = None,
) -> Rig:
    """Return the rig moved so that a point of the floor lies under the head."""
    floor_body_m, up = under_head_body_m, world.surface.up_at(under_head_body_m)
    forward = _level(forward or rig.forward_body, up)
    if world.shape is not None:
        floor_body_m = _under_head_m(rig, floor_body_m, forward, up, tracking_from_head, -1.0)
        return replace(rig, floor_body_m=floor_body_m, forward_body=forward, up_body=up)
    if tracking_from_head is not None:
        up = normalised(_under_head_m(rig, floor_body_m, forward, up, tracking_from_head, -1.0))
        floor_body_m, forward = scaled(up, math.hypot(*floor_body_m)), _level(forward, up)
    return replace(rig, floor_body_m=floor_body_m, forward_body=forward)


def set_down(world: World, rig: Rig, edits: RockEdits, tracking_from_head: Array | None) -> Rig:
    """Return the rig beside whatever rock it has arrived in."""
    floor_m, up = rig.floor_body_m, rig.up
    under_m = _under_head_m(rig, floor_m, rig.forward_body, up, tracking_from_head, 1.0)
    radius_m = math.hypot(*floor_m)
    height_m = radius_m - world.body.radius_m
    height_m -= world.footing.ground_under_m(normalised(under_m), height_m)
    clear = world.footing.clear_place(normalised(under_m), height_m if rig.flying else 0.0, edits)
    if clear is None:
        return rig
    floor_radius_m = world.body.radius_m + world.footing.height_m(clear) + height_m
    return stand_at(world, rig, scaled(clear, floor_radius_m), tracking_from_head)


def _under_head_m(
    rig: Rig, floor_m: Vec3, forward: Vec3, up: Vec3, tracking_from_head: Array | None, sign: float
) -> Vec3:
    """Add to a point how far the head has strayed from the middle of the room, or take it off."""
    if tracking_from_head is None:
        return floor_m
    x_m, z_m, heading_rad = rig.centre
    ahead = turned(forward, up, heading_rad)
    right_m, ahead_m = tracking_from_head.item(0, 3) - x_m, z_m - tracking_from_head.item(2, 3)
    return moved(floor_m, mixed(crossed(ahead, up), right_m, ahead, ahead_m), sign)


def _level(forward: Vec3, up: Vec3) -> Vec3:
    return normalised(moved(forward, up, -dot(forward, up)))
