"""Facts about one place: its height and slope, and the Sun and the Earth over it."""

import math

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.body import az_el_deg, local_from_az_el, up_from_lat_lon
from immersive.geometry.vectors import Array
from immersive.scene.lighting import Disc
from immersive.scene.sightings import Probe, Sighting
from immersive.scene.viewpoint import Placement
from immersive.scene.world import World
from immersive.sky.time import format_time
from immersive.terrain.horizon import disc_visible, skyline_rad
from immersive.terrain.rock_rays import disc_share

MAX_STEPS = 1_000_000
_BEARINGS = 720


def probe(
    world: World, placement: Placement, own_sun: bool, period: tuple[float, float] | None = None
) -> Probe:
    """`own_sun` says that the user placed the Sun. `period` is its end and its step, in seconds."""
    surface, state = world.surface, placement.state
    axes = surface.terrace(placement.lat_deg, placement.lon_deg).body_from_local
    place = up_from_lat_lon(placement.lat_deg, placement.lon_deg)
    eye_body_m = placement.body_from_camera[:3, 3]
    source, generated, resolution_m = _source(world, place)
    baseline_m = resolution_m if surface.detail is None else 0.5
    lighting = world.lighting_at(state.clock.et_s, eye_body_m, state.sun_body)
    shares: tuple[float | None, ...] = (None, None)
    if period is not None:
        shares = _lit_percent(world, axes, eye_body_m, state.clock.et_s, *period)

    def sighting(disc: Disc, lit_percent: float | None) -> Sighting:
        azimuth_deg, elevation_deg = az_el_deg(disc.toward_body @ axes)
        skyline = skyline_rad(surface, eye_body_m, disc.toward_body)
        visible = float(disc_visible(math.radians(elevation_deg) - skyline, disc.radius_rad))
        visible *= disc.uncovered
        if visible and surface.detail is not None:
            visible *= disc_share(
                world.rocks,
                eye_body_m,
                disc.toward_body,
                disc.radius_rad,
                state.rock_edits,
                skyline,
            )
        return Sighting(azimuth_deg, elevation_deg, visible, math.degrees(skyline), lit_percent)

    return Probe(
        body=world.body.name,
        lat_deg=placement.lat_deg,
        lon_deg=placement.lon_deg,
        time=format_time(state.clock.et_s),
        height_m=placement.ground_m,
        slope_deg=surface.slope_deg(place, baseline_m),
        source=source,
        generated=generated,
        sun=sighting(lighting.sun, shares[0]) if own_sun or world.ephemeris.available else None,
        earth=sighting(lighting.earth, shares[1]) if lighting.earth else None,
    )


def _source(world: World, up_body: Array) -> tuple[str | None, bool, float]:
    """Return the name of the data at a place, whether it is generated, and its resolution."""
    if world.shape is not None:
        return world.shape.name, world.shape.model.spec.path is None, world.shape.resolution_m
    samples = world.surface.stack.sample(up_body[None])
    dem = world.surface.stack.dems[samples.source[0]] if samples.source[0] >= 0 else None
    generated = dem is not None and dem.path in world.generated_paths
    return dem.name if dem else None, generated, float(samples.resolution_m[0])


def _lit_percent(
    world: World, axes: Array, eye_body_m: Array, et_s: float, until_et_s: float, step_s: float
) -> tuple[float, float]:
    """Return the share of a period in which any of the Sun, and any of the Earth, shows."""
    if until_et_s <= et_s or step_s <= 0:
        raise ImmersiveError("--until must come after --time, and --step must be above zero.")
    if (until_et_s - et_s) / step_s > MAX_STEPS:
        raise ImmersiveError(f"--until and --step make over {MAX_STEPS:,} steps. Lengthen --step.")
    world.ephemeris.at(until_et_s, eye_body_m)  # Refuses a date past the kernels before the work.
    track = []
    for when_s in np.arange(et_s, until_et_s + 0.01, step_s):
        lighting = world.lighting_at(when_s, eye_body_m)
        assert lighting.earth is not None
        both = lighting.sun, lighting.earth
        track.append([(*disc.toward_body, disc.radius_rad, disc.uncovered) for disc in both])
    discs = np.array(track)
    east, north, up = np.moveaxis(discs[..., :3] @ axes, -1, 0)
    bearings_deg = np.arange(_BEARINGS) * 360.0 / _BEARINGS
    skylines = [
        skyline_rad(world.surface, eye_body_m, axes @ local_from_az_el(bearing, 0.0), 0.004)
        for bearing in bearings_deg
    ]
    skyline = np.interp(np.degrees(np.arctan2(east, north)), bearings_deg, skylines, period=360.0)
    showing = (np.arcsin(up) + discs[..., 3] > skyline) & (discs[..., 4] > 0)
    sun, earth = 100 * showing.mean(axis=0)
    return float(sun), float(earth)
