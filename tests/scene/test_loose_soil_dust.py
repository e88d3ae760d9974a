"""Who falls and who raises dust, from one picture of loose soil to the next."""

import numpy as np
import pytest

from immersive.geometry.plot import Plot
from immersive.scene.loose_soil import GRAIN, MAX_PUFFS, LooseSoil, with_dust

PLOT = Plot((0, 0), 0, 0, 1737400.0, 0.0)
GRAVITY_M_S2, STEP_S = 1.62, 1 / 60


def pictures(speeds_m_s, steps):
    """Follow grains whose upward speeds are `speeds_m_s(time_s)`, in a shuffled order."""
    soil, random = None, np.random.default_rng(0)
    for step in range(steps):
        speeds = speeds_m_s(step * STEP_S)
        grains = np.zeros(len(speeds), GRAIN)
        grains["velocity_m_s"][:, 2], grains["radius_m"] = speeds, 0.005
        grains["id"] = np.arange(len(grains))
        now = LooseSoil(step + 1, PLOT, step * STEP_S, GRAVITY_M_S2, random.permutation(grains))
        yield (soil := with_dust(now, soil))


def test_only_a_grain_in_free_fall_is_aloft_and_steady_motion_raises_no_dust():
    *_, soil = pictures(lambda time_s: (0.0, -0.3, -GRAVITY_M_S2 * time_s), 31)
    assert soil.aloft_s[soil.grains["id"].argsort()] == pytest.approx((0, 0, 0.5), abs=1e-5)
    assert not len(soil.puffs)


def test_a_landing_throws_dust_that_lasts_until_its_fastest_fines_are_down():
    seen = [s for s in pictures(lambda t: (-GRAVITY_M_S2 * t * (t < 0.5),), 120) if len(s.puffs)]
    assert seen[0].time_s == pytest.approx(0.5, abs=STEP_S) and len(seen[0].puffs) == 1
    (puff,) = seen[-1].puffs
    fastest_m_s = puff["velocity_m_s"][2] + puff["spread_m_s"]
    assert 0 < fastest_m_s < GRAVITY_M_S2 * 0.5
    before_m, after_m = (
        fastest_m_s * t - GRAVITY_M_S2 * t**2 / 2 for t in puff["age_s"] + np.array((0, STEP_S))
    )
    assert after_m <= puff["lowest_m"] < before_m
    assert not seen[-1].aloft_s.any()


def test_dust_is_bounded_however_hard_soil_is_shaken():
    shaken = pictures(lambda time_s: np.full(2000, 2.0 * (round(time_s / STEP_S) % 2)), 60)
    assert MAX_PUFFS / 2 < max(len(soil.puffs) for soil in shaken) <= MAX_PUFFS
