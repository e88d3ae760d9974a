"""Loose soil in simple shapes."""

import numpy as np

from immersive.scene.loose_soil import GRAIN

RADIUS_M = 0.005


def grains_within(inside, reach_m=0.12):
    """Return grains on a shaken close-packed lattice, with centres where `inside(x, y, z)`."""
    step_m = 1.09 * RADIUS_M * np.sqrt(2)  # It fills 57% of space, as a poured bed does.
    across = np.arange(-round(reach_m / step_m), round(reach_m / step_m) + 1)
    nodes = np.stack(np.meshgrid(across, across, across - across[0]), axis=-1).reshape(-1, 3)
    centres_m = nodes[nodes.sum(axis=1) % 2 == 0] * step_m + (0, 0, RADIUS_M)
    centres_m += np.random.default_rng(0).uniform(-0.1, 0.1, centres_m.shape) * RADIUS_M
    centres_m = centres_m[inside(*centres_m.T)]
    grains = np.zeros(len(centres_m), GRAIN)
    grains["position_m"], grains["radius_m"] = centres_m, RADIUS_M
    grains["id"] = np.arange(len(grains))
    return grains


def moved(grains, by_m):
    grains = grains.copy()
    grains["position_m"] += by_m
    return grains
