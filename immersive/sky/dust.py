"""The dust in Mars's air, and the light that it scatters more than once.

Values are for red, green and blue. They are near those that Pathfinder measured (Tomasko et al.
1999), as recalled. The gas itself scatters a hundred times less, and is left out.
"""

import numpy as np

from immersive.geometry.vectors import Array

SCALE_HEIGHT_M = 11_100.0
DEPTHS = np.array((1.02, 1.0, 0.96))  # Of the optical depth that is given.
ALBEDOS = np.array((0.94, 0.89, 0.79))
# The phase function is two Henyey-Greenstein lobes. The narrow one is diffraction, which is
# narrowest in blue, and makes the halo of the setting Sun blue.
NARROW_SHARE = 0.3
NARROW_G, WIDE_G = np.array((0.85, 0.875, 0.905)), np.array((0.57, 0.6, 0.66))
MEAN_G = NARROW_SHARE * NARROW_G + (1 - NARROW_SHARE) * WIDE_G

# Delta scaling (Joseph et al. 1976) counts the forward peak as not scattered at all.
_PEAK = MEAN_G**2
KEPT_DEPTH = 1 - ALBEDOS * _PEAK
SCALED_ALBEDOS, SCALED_G = ALBEDOS * (1 - _PEAK) / KEPT_DEPTH, MEAN_G / (1 + MEAN_G)

SUN_STEPS, HEIGHT_STEPS = 128, 64


def air_masses(radius_heights: Array, cosine: Array) -> Array:
    """Return the Chapman function: a slant column over the upright one, in exponential air."""
    y = np.sqrt(radius_heights / 2) * np.abs(cosine)
    upward = np.sqrt(radius_heights / 2) / (0.656 * y + np.sqrt(0.118336 * y * y + 1 / np.pi))
    sine = np.sqrt(1 - cosine**2)
    lowest = np.sqrt(2 * np.pi * radius_heights * sine) * np.exp(
        np.minimum(radius_heights * (1 - sine), 30)
    )
    return np.where(cosine >= 0, upward, lowest - upward)


def diffuse_light(optical_depth: float, radius_m: float, ground_albedo: Array) -> Array:
    """Return Eddington's I0 and I1, shape (2, heights, suns, 3), for a unit solar irradiance.

    Diffuse radiance is I0 + I1 times the cosine from straight down. Rows are even in the root of
    the share of the air that is above, and columns in the signed root of the Sun's sine.
    """
    roots = np.linspace(-0.6, 1.0, SUN_STEPS)[:, None]
    sines, shares = roots * np.abs(roots), np.linspace(0.0, 1.0, 2 * HEIGHT_STEPS - 1) ** 2
    depths = optical_depth * DEPTHS * KEPT_DEPTH * shares[:, None, None]
    radii = radius_m / SCALE_HEIGHT_M - np.log(shares + 1e-6)[:, None, None]
    beams = np.exp(-depths * air_masses(radii, sines))
    rising, w, g = sines.clip(0), SCALED_ALBEDOS, SCALED_G

    def rates(light: Array, beam: Array) -> Array:
        # The second of the two solutions has no Sun, and is added to meet the ground's condition.
        source = 0.75 * w / np.pi * beam * np.array((1.0, 0.0))[:, None, None]
        return np.array(
            (g * rising * source - (1 - w * g) * light[1], source - 3 * (1 - w) * light[0])
        )

    # No diffuse light comes in at the top.
    light = np.zeros((2, 2, SUN_STEPS, 3))
    light[0, 1], light[1, 1] = -2 / 3, 1.0
    rows = [light]
    for n in range(0, len(shares) - 1, 2):
        step, beam = depths[n + 2] - depths[n], (beams[n] + 4 * beams[n + 1] + beams[n + 2]) / 6
        light = light + step * rates(light + step / 2 * rates(light, beam), beam)
        rows.append(light)
    unmet = light[0] * (1 - ground_albedo) - 2 / 3 * light[1] * (1 + ground_albedo)
    added = (ground_albedo * rising * beams[-1] / np.pi - unmet[0]) / unmet[1]
    both = np.array(rows).swapaxes(0, 1)
    return both[:, :, 0] + added * both[:, :, 1]
