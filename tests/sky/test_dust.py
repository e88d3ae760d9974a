"""Mars's air against a quadrature and a Monte Carlo of photons."""

import numpy as np
import pytest

from immersive.sky import dust

RADIUS_M, GROUND = 3.39e6, 0.2


@pytest.mark.parametrize("elevation_deg", [90, 30, 5, 0, -3])
def test_air_masses_are_the_integral_along_the_ray(elevation_deg):
    radius, sine = RADIUS_M / dust.SCALE_HEIGHT_M, np.sin(np.radians(elevation_deg))
    along = np.arange(0.005, 200, 0.01)
    column = 0.01 * np.exp(radius - np.sqrt(radius**2 + along * (along + 2 * radius * sine))).sum()
    assert dust.air_masses(radius, sine) == pytest.approx(column, rel=0.02)


def photons_on_the_ground(depth, sine, channel):
    """Return the irradiance under flat air, with the true phase function and no scaling."""
    random, count, arrived = np.random.default_rng(0), 40_000, 0.0
    at, down, weight = np.zeros(count), np.full(count, sine), np.full(count, sine / count)
    while count := len(at):
        at = at + down * random.exponential(size=count)
        landed, narrow = at > depth, random.random(count) < dust.NARROW_SHARE
        arrived += weight[landed].sum()
        g = np.where(narrow, dust.NARROW_G[channel], dust.WIDE_G[channel])
        turn = (1 + g * g - ((1 - g * g) / (1 - g + 2 * g * random.random(count))) ** 2) / (2 * g)
        aside = np.sqrt(abs((1 - down**2) * (1 - turn**2))) * np.cos(np.pi * random.random(count))
        down = np.where(landed, -np.sqrt(random.random(count)), down * turn + aside)
        weight = weight * np.where(landed, GROUND, dust.ALBEDOS[channel])
        alive = (at > 0) & (weight > 1e-9)
        at, down, weight = at.clip(0, depth)[alive], down[alive], weight[alive]
    return arrived


@pytest.mark.parametrize(("depth", "column"), [(0.5, 127), (0.5, 100), (3.0, 115)])
def test_daylight_on_the_ground_is_that_of_counted_photons(depth, column):
    sine = np.linspace(-0.6, 1, dust.SUN_STEPS)[column] ** 2
    mean, downward = dust.diffuse_light(depth, RADIUS_M, np.full(3, GROUND))[:, -1, column]
    beam = sine * np.exp(-depth * dust.DEPTHS * dust.KEPT_DEPTH / sine)
    counted = [photons_on_the_ground(depth * dust.DEPTHS[n], sine, n) for n in range(3)]
    assert beam + np.pi * (mean + 2 / 3 * downward) == pytest.approx(counted, rel=0.06)
