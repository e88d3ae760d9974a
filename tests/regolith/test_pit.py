import math

import numpy as np
import pytest

from immersive.errors import ImmersiveError
from immersive.regolith.shapes import ToolShape
from immersive.regolith.theory import earthmoving_n
from tests.support.pits import DUMP, SCOOP, Trial, pitched

PLUNGE = [(0.02, 0, 0.02, -20), (0.25, 0.05, -0.03, -20)]


def steepest_deg(heights_m):
    rise_m = max(np.abs(np.diff(heights_m, axis=axis)).max() for axis in (0, 1))
    return math.degrees(math.atan(rise_m / Trial.spacing_m))


def test_a_scoopful_is_weighed_delivered_and_missing_from_the_ground():
    trial = Trial("lms-1", 9.81)
    pit = trial.pit
    pit.add_bin((0, 0.3, 0), (0.25, 0.25, 0.08))
    trial.follow(SCOOP)
    trial.go(0.3, *trial.pose)
    weight_n = -trial.go(0.1, *trial.pose)[:, 2].mean()
    assert weight_n / 9.81 == pytest.approx(pit.carried_kg, rel=0.02)
    assert weight_n / 9.81 == pytest.approx(-trial.ground_kg(trial.seen_m), rel=0.02)
    assert weight_n > 4 and pit.delivered_kg == 0

    for leg in DUMP:
        trial.go(*leg)
    assert pit.particles == 0 and (trial.seen_m == pit.heights_m).all()
    assert pit.delivered_kg == pytest.approx(weight_n / 9.81, rel=0.05)  # A little is spilt.
    assert trial.ground_kg(trial.seen_m[85:]) == pytest.approx(pit.delivered_kg, rel=0.02)
    assert trial.worst_gain_kg < 1e-3 * trial.dug_kg and abs(trial.mismatch) < 0.04
    pit.remove_bin()
    assert trial.ground_kg(pit.heights_m) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("soil", "gravity"), [("lms-1", 9.81), ("lunar", 1.62)])
def test_a_blade_meets_the_earthmoving_equation(soil, gravity):
    trial = Trial(soil, gravity, "blade", most_n=1e4, spring_n_m=5e4)
    trial.follow([(0.02, -0.1, 0.01, 0), (0.25, -0.1, -0.04, 0), (0.15, -0.08, -0.04, 0)])
    draft_n = -trial.go(0.5, -0.02, -0.04, 0)[:, 1].mean()
    heaped_kg = trial.density * 0.12 * 0.04 * 0.05
    expected_n = earthmoving_n(trial.soil, gravity, 0.12, 0.04, 90, 0.4, heaped_kg)
    assert draft_n == pytest.approx(expected_n, rel=0.3)


@pytest.mark.parametrize("tool", ["rake", "tube", "sphere", "mesh"])
def test_every_tool_digs_a_slope_and_keeps_its_mass(tool):
    if tool == "mesh":
        tool = ToolShape.triangles([[(0, 0, 0), (0.05, -0.03, 0.08), (-0.05, -0.03, 0.08)]])
    trial = Trial("lms-1", 3.7, tool, ground=lambda x, y: 0.4 * x, radius_m=0.006)
    forces_n = trial.follow(PLUNGE)
    assert forces_n[-50:, 2].mean() > 1 and trial.dug_kg > 0.005
    trial.pit.place_tool((0, 0, 1))
    trial.look()
    assert trial.pit.particles == 0 and trial.worst_gain_kg < 1e-3 * trial.dug_kg


def test_particles_come_and_go_unseen():
    trial = Trial("lms-1", ground=lambda x, y: 0.01 * np.sin(30 * x) - 0.01)
    trial.follow([(0.2, 0, 0.012, 0)])
    assert trial.pit.particles > 300 and not len(trial.grains)
    trial.go(0.5, 0, 0.2, 0)
    assert trial.pit.particles == 0
    assert np.abs(trial.seen_m - trial.ground_m).max() < 1e-4


def test_a_load_set_down_slumps_to_its_repose_but_a_natural_cliff_stands():
    trial = Trial("sand", 9.81, ground=lambda x, y: 0.1 * (x > 0.3), radius_m=0.006)
    trial.follow([(seconds / 2, *pose) for seconds, *pose in SCOOP])
    trial.go(0.5, 0.3, 0.1, 20)
    trial.pit.place_tool((0, 0, 1))
    heights_m = trial.pit.heights_m
    assert heights_m[85:, :100].max() > 0.025
    # The slope that holds varies by an eighth from node to node.
    assert 31 < steepest_deg(heights_m[85:, :100]) < 35.5
    assert (heights_m[:, 103:] == 0.1).all()


def test_rock_stops_the_tool_without_ringing_and_lets_it_go():
    trial = Trial("lms-1", tool="blade", hard=lambda x, y: np.where(y > 0.05, 0.2, -10), most_n=40)
    trial.follow([(0.02, 0, 0.05, 0), (0.2, 0.1, 0.05, 0)])
    forces_n = trial.go(0.1, 0.1, 0.05, 0)
    assert trial.pit.tool_position_m[1] == pytest.approx(0.05, abs=trial.spacing_m)
    assert np.linalg.norm(forces_n, axis=1) == pytest.approx(40, abs=0.5)
    trial.go(0.3, 0.1, 0.05, -60)
    trial.go(0.4, 0, 0.3, -60)
    trial.go(0.3, 0, 0.3, -60)
    assert trial.pit.tool_position_m == pytest.approx((0, 0, 0.3), abs=0.001)


def test_a_blade_scrapes_bedrock_and_goes_no_further():
    trial = Trial("lms-1", 9.81, "blade", hard=lambda x, y: 0 * x - 0.02)
    trial.follow([(0.02, -0.1, 0.01, 0), (0.2, -0.1, -0.03, 0), (0.6, 0.05, -0.03, 0)])
    assert trial.pit.tool_position_m[2] == pytest.approx(-0.02, abs=0.002)
    # What is left is thinner than a particle's radius.
    assert -0.02 < trial.seen_m[56:64, 62:67].mean() < -0.015
    assert trial.worst_gain_kg < 0.01 * trial.dug_kg


def test_a_bin_on_a_slope_has_a_level_bottom_and_leaves_no_trace():
    trial = Trial("lms-1", ground=lambda x, y: 0.2 * x)
    pit, before_kg = trial.pit, trial.pit.total_kg
    pit.add_bin((0, 0, 0.025), (0.2, 0.2, 0.1))
    trial.look()
    assert trial.seen_m[56:72, 56:72] == pytest.approx(0.025, abs=0.002)
    assert pit.total_kg == pytest.approx(before_kg, abs=1e-9) and pit.delivered_kg == 0
    pit.remove_bin()
    trial.look()
    assert trial.seen_m == pytest.approx(trial.ground_m, abs=1e-12)


def test_the_seed_decides_every_bit():
    forces_n = [Trial("lms-1", seed=seed).follow(PLUNGE) for seed in (1, 1, 2)]
    assert (forces_n[0] == forces_n[1]).all() and (forces_n[0] != forces_n[2]).any()


def test_a_spent_budget_ends_a_call_after_one_tick():
    pit = Trial("lms-1").pit
    assert pit.advance(100 * pit.tick_s, budget_s=0) < 2.001 * pit.tick_s
    assert pit.time_s == pit.tick_s


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda _: Trial(ground=lambda x, y: x * math.nan), "ground's heights"),
        (lambda _: Trial(hard=lambda x, y: x[1:]), "hard ground"),
        (lambda _: Trial(nodes=4), "count of nodes"),
        (lambda _: Trial(gravity=0), "Gravity"),
        (lambda _: Trial(radius_m=0.1), "radius"),
        (lambda pit: pit.pull((0, 0, math.nan), (0, 0, 0), pitched(0), 500, 0), "finite pose"),
        (lambda pit: pit.pull((0, 0, 0), (0, 0, 0), pitched(0), -1, 0), "spring"),
        (lambda pit: pit.advance(-1), "cannot advance"),
        (lambda pit: pit.add_bin((0.45, 0, 0), (0.2, 0.2, 0.1)), "beyond the ground"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(ImmersiveError, match=message):
        misuse(Trial("lms-1").pit)
