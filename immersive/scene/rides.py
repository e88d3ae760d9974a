"""Where a viewer is who goes with an orbiter or with the scene's flight."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.body import az_el_deg, level_axes, local_from_az_el
from immersive.geometry.mesh import Model
from immersive.geometry.vectors import Array, VectorLike, vec3
from immersive.geometry.view import pose_looking
from immersive.scene.flight import Passage
from immersive.scene.orbit_spec import FLIGHT
from immersive.scene.orbits import orbiter_key
from immersive.scene.stance import corners_of
from immersive.scene.state import Ride
from immersive.scene.world import World
from immersive.sky.time import format_time

# The seat is to the right of an orbiter, behind it and above it, by so many of its radii.
_SEAT_RADII = np.array((1.2, -2.6, 1.6))


def ride_names(world: World) -> list[str]:
    return [FLIGHT] * bool(world.scene.flight) + [spec.title for spec in world.scene.orbiters]


def ride_named(world: World, name: str) -> str:
    names = {each.casefold(): each for each in ride_names(world)}
    if name.strip().casefold() not in names:
        remedy = (
            f"Use {', '.join(names.values())}" if names else "The scene has no flight or orbiter"
        )
        raise ImmersiveError(f"There is no {name!r} to ride. {remedy}.")
    return names[name.strip().casefold()]


def passage_of(world: World, ride: Ride, et_s: float) -> Passage:
    if ride.name == FLIGHT:
        assert world.flight is not None
        return world.flight.at(ride.time_s)
    index = world.orbits.names.index(ride.name)
    if (pose := world.orbits.pose(index, et_s)) is None:
        first, last = map(format_time, world.orbits.tracks[index].span_et_s)
        raise ImmersiveError(
            f"Nothing places {ride.name} at {format_time(et_s)}. It flies from {first} to {last}."
        )
    (origin_m, axes), spec = pose, world.scene.orbiters[index]
    if not (spec.model or spec.shape):
        return Passage(origin_m, _angles_deg(world, origin_m, axes[:, 1])[0], -60.0)
    seat_m = axes @ _SEAT_RADII * spec.scale * _radius_m(world.model(orbiter_key(index)))
    return Passage(origin_m + seat_m, *_angles_deg(world, origin_m + seat_m, -seat_m))


def riding_pose(
    world: World, ride: Ride, et_s: float, look: Sequence[float] | None, target: VectorLike | None
) -> Array:
    """Return `body_from_camera`. It looks as the ride does, unless told where."""
    eye_body_m, *own = passage_of(world, ride, et_s)
    if target is not None:
        look = _angles_deg(world, eye_body_m, np.subtract(target, eye_body_m))
    azimuth_deg, elevation_deg = own if look is None else look
    axes = level_axes(world.surface.up_at(vec3(eye_body_m)))
    forward = axes @ local_from_az_el(azimuth_deg, elevation_deg)
    return pose_looking(eye_body_m, forward, axes @ local_from_az_el(azimuth_deg + 90.0, 0.0))


def _angles_deg(world: World, eye_body_m: Array, toward: Array) -> tuple[float, float]:
    return az_el_deg(toward @ level_axes(world.surface.up_at(vec3(eye_body_m))))


@lru_cache(16)
def _radius_m(model: Model) -> float:
    return float(np.linalg.norm(corners_of(model), axis=-1).max())
