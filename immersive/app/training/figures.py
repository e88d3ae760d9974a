"""People as others see them: made from a State, smoothed, and turned back into a viewpoint."""

import math

from msgspec.structs import replace

from immersive.geometry.triples import Pose, crossed, dot, mixed, moved, normalised
from immersive.geometry.vectors import Vec3
from immersive.scene.crew import SUIT_EYE_M, Person, squared
from immersive.scene.following import level, seated_eye_m
from immersive.scene.plan import Rover
from immersive.scene.stage import under_head_m
from immersive.scene.state import EYE_HEIGHT_M, Rig, State
from immersive.scene.world import World

_STRIDE_M, _WALK_M_S, _SWING_S = 1.5, 1.2, 0.25
_BEHIND_EYES_M, _SLOUCH_M, _CROUCH_M = 0.08, 0.05, 2.2
# What is sent some tens of times a second is followed this closely, unless it jumps.
_EASE_S, _JUMP_M, _THERE_M = 0.07, 4.0, 1e-4


def person_of(
    world: World, state: State, head: Pose, was: Person | None, moves: int, dt_s: float
) -> Person:
    duty, rig, rover = state.duty, state.rig, state.rover
    assert duty is not None
    feet_m, stance = under_head_m(head, rig), "flies" if rig.flying else "stands"
    if not duty.embodied:
        stance = "unseen"
    elif rover is not None and rover.seat != "off":
        stance = "rides" if rover.passenger else "drives"
    elif rig.flying and world.shape is None:  # One who kneels at a dig is still on the ground.
        up, eye_m = normalised(feet_m), math.hypot(*head.origin_m) - world.body.radius_m
        if (above_m := eye_m - world.footing.ground_under_m(up, eye_m)) < _CROUCH_M:
            feet_m, stance = moved(head.origin_m, up, -above_m), "stands"
    facing = level(crossed(rig.up, crossed(head.forward, head.up)), rig.up)
    gone_m = math.dist(was.head.origin_m, head.origin_m) if was and stance == "stands" else 0.0
    gone_m *= gone_m < _JUMP_M
    swing = min(gone_m / max(dt_s, 1e-3) / _WALK_M_S, 1.0)
    swing += ((was.swing if was else 0.0) - swing) * math.exp(-dt_s / _SWING_S)
    person = Person(
        duty.name,
        duty.role,
        head,
        Pose(moved(feet_m, facing, -_BEHIND_EYES_M), facing, rig.up),
        stance,  # type: ignore[arg-type]
        state.helmet_lamps,
        (was.stride_rad if was else 0.0) + math.tau * gone_m / _STRIDE_M,
        swing * (swing > 0.01),
        moves,
    )
    return in_seat(world, person, rover)


def in_seat(world: World, person: Person, rover: Rover | None) -> Person:
    """One who sits goes with the rover as it is drawn here, whatever their own link's delay."""
    if rover is None or not person.sits:
        return person
    eye_m, (_, forward, up) = seated_eye_m(world, rover, person.stance == "rides"), rover.pose
    feet_m = moved(eye_m, up, -SUIT_EYE_M - _SLOUCH_M)
    head = person.head._replace(origin_m=eye_m)
    return replace(person, head=head, body=Pose(feet_m, forward, up))


def eased(was: Pose, wanted: Pose, dt_s: float) -> Pose:
    off = max(map(math.dist, was, wanted))
    if not _THERE_M < off < _JUMP_M or dot(was.forward, wanted.forward) < 0:
        return wanted
    share = 1 - math.exp(-dt_s / _EASE_S)
    return squared(*(mixed(a, 1 - share, b, share) for a, b in zip(was, wanted, strict=True)))


def eased_person(was: Person | None, wanted: Person, dt_s: float) -> Person:
    if was is None or was == wanted:
        return wanted
    body, head = eased(was.body, wanted.body, dt_s), eased(was.head, wanted.head, dt_s)
    lag = math.exp(-dt_s / _EASE_S) * (body is not wanted.body)
    stride_rad = wanted.stride_rad + lag * (was.stride_rad - wanted.stride_rad)
    return replace(wanted, body=body, head=head, stride_rad=stride_rad)


def rig_at(rig: Rig, head: Pose, up: Vec3, turns: bool = True) -> Rig:
    """Return a rig whose window has that head. Unless it `turns`, it only goes there."""
    facing = crossed(up, crossed(head.forward, head.up)) if turns else rig.forward_body
    pitch_deg = math.degrees(math.asin(min(max(dot(head.forward, up), -1.0), 1.0)))
    return replace(
        rig,
        floor_body_m=moved(head.origin_m, up, -EYE_HEIGHT_M),
        forward_body=level(facing, up),
        pitch_deg=pitch_deg,
        flying=True,
        up_body=rig.up_body and up,
    )
