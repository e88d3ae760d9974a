"""Going with an orbiter, or with the scene's flight. The viewer may still look round."""

from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.geometry.body import az_el_deg, level_axes, local_from_az_el
from immersive.geometry.triples import moved
from immersive.geometry.vectors import vec3
from immersive.scene.flight import Passage
from immersive.scene.orbit_spec import FLIGHT
from immersive.scene.rides import passage_of, ride_named, ride_names
from immersive.scene.state import EYE_HEIGHT_M, Ride, Rig, State
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs


def boarded(world: World, state: State, name: str | None) -> State:
    if name is None:
        return replace(state, ride=None)
    ride = Ride(ride_named(world, name))
    passage = passage_of(world, ride, state.clock.et_s)
    rig = _seated(world, state.rig, passage, passage.azimuth_deg, passage.elevation_deg)
    return replace(state, ride=ride, rig=rig)


def next_ride(world: World, state: State) -> str | None:
    names = [None, *ride_names(world), None]
    if len(names) == 2:
        raise ImmersiveError("This scene has no flight and no orbiter to ride.")
    return names[names.index(state.ride.name if state.ride else None) + 1]


def carried(
    world: World, state: State, inputs: Inputs, et_s: float, dt_s: float
) -> tuple[Ride | None, Rig]:
    """Return the ride and the rig at a later time. A push on the stick, or the end, lets go."""
    ride, rig = state.ride, state.rig
    if ride is None or any(inputs.move):
        return None, rig
    if ride.name == FLIGHT and world.flight is not None and ride.time_s >= world.flight.end_s:
        standing = world.scene.flight[-1].height < EYE_HEIGHT_M + 0.5
        return None, replace(rig, flying=not standing)
    later = ride if state.clock.paused else replace(ride, time_s=ride.time_s + dt_s)
    try:
        passage = passage_of(world, later, et_s)
        before = passage_of(world, ride, state.clock.et_s)
    except ImmersiveError:
        return None, rig
    # Only the ride's changes are added, so that a glance aside is kept.
    azimuth_deg = az_el_deg(rig.forward_body @ level_axes(rig.up))[0] + inputs.turn_deg
    azimuth_deg += passage.azimuth_deg - before.azimuth_deg
    pitch_deg = rig.pitch_deg + inputs.pitch_deg + passage.elevation_deg - before.elevation_deg
    return later, _seated(world, rig, passage, azimuth_deg, pitch_deg)


def _seated(world: World, rig: Rig, passage: Passage, azimuth_deg: float, pitch_deg: float) -> Rig:
    eye_m = vec3(passage.eye_body_m)
    up = world.surface.up_at(eye_m)
    return replace(
        rig,
        floor_body_m=moved(eye_m, up, -EYE_HEIGHT_M),
        forward_body=vec3(level_axes(up) @ local_from_az_el(azimuth_deg, 0.0)),
        pitch_deg=min(max(pitch_deg, -90.0), 90.0),
        flying=True,
        up_body=None if world.shape is None else up,
    )
