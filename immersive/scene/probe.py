"""Facts about one place: its height and slope, and the Sun and the Earth over it."""

import math

from immersive.geometry.body import az_el_deg, up_from_lat_lon
from immersive.geometry.vectors import Array
from immersive.scene.lighting import Disc
from immersive.scene.sightings import Probe, Sighting
from immersive.scene.sky_paths import Skyline, sun_and_earth, times_of
from immersive.scene.viewpoint import Placement
from immersive.scene.world import World
from immersive.sky.time import format_time
from immersive.terrain.horizon import disc_visible, skyline_rad
from immersive.terrain.rock_rays import disc_share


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
    paths = sun_and_earth(world, eye_body_m, times_of(et_s, until_et_s, step_s))
    skyline = Skyline(world.surface, eye_body_m, axes)
    sun, earth = (100 * float((skyline.visible(path) > 0).mean()) for path in paths)
    return sun, earth
