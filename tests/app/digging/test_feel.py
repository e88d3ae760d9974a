"""A simulated hand on the real controller, link, arm and pit. Truth is statics and the clock."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

from devices.haptics.emulators.hand import Hand
from immersive.geometry.quaternions import about
from immersive.scene.dig_spec import DigSpec, LinkSpec
from immersive.simulation.link import SILENCE_S
from tests.app.digging.bench import GAP_M, DigBench
from tests.devices.haptics.bench import reach
from tests.support.dig_sites import SLAB_M

DEPTH_M = 0.017
SCALE = DigSpec().workspace_scale
FIRM = {}
LOOSE = {"mass_kg": 0.15, "stiffness_n_m": 150.0, "damping_n_s_m": 1.5}


@pytest.mark.parametrize("rock", [False, True], ids=["soil", "rock"])
@pytest.mark.parametrize(
    ("mode", "round_trip_s", "name", "grip"),
    [
        ("direct", 0.0, "force-dimension", LOOSE),
        ("direct", 0.1, "home-built", LOOSE),
        ("direct", 2.6, "inverse3", FIRM),
        ("model", 0.0, "force-dimension", LOOSE),
        ("model", 2.6, "inverse3", LOOSE),
    ],
)
def test_a_hand_that_leans_on_soil_or_strikes_rock_comes_to_rest(
    rock, mode, round_trip_s, name, grip
):
    hand = Hand(reach(DEPTH_M, 0.05 if rock else 0.5, aside=0.3), **grip)
    spec = DigSpec(soil="lms-1", mode=mode, link=LinkSpec(round_trip_s))
    seconds = 3 + (3 if mode == "direct" else 1.5) * round_trip_s
    bench = DigBench(hand, spec, rock, name, pitch_rad=0.0 if rock else -0.5).run(seconds)

    # Long enough to hold a whole echo. What moves in it is creep: little, and hardly reversing.
    positions_m = bench.positions_m[-round(1000 * max(0.8, round_trip_s)) :]
    assert np.ptp(positions_m, axis=0).max() < 0.0005
    travel_m = np.abs(np.diff(positions_m, axis=0)).sum(axis=0)
    assert (travel_m - np.abs(positions_m[-1] - positions_m[0])).max() < 0.0005
    felt_n = bench.forces_n[-300:, 2].mean()
    on_rock_n = (DEPTH_M - GAP_M / SCALE) / (
        1 / hand.stiffness_n_m + 1 / bench.profile.stiffness_n_m
    )
    if rock:
        assert felt_n == pytest.approx(on_rock_n, rel=0.05)
        assert bench.tool_m[2] == pytest.approx(SLAB_M, abs=1e-4)
    else:
        assert 0.2 * on_rock_n < felt_n < on_rock_n and bench.tool_m[2] < 0
    if mode == "direct":
        pressed_n = bench.dig.remote.answer.force_n[2]
        assert felt_n == pytest.approx(spec.force_scale * pressed_n, rel=0.05)


@pytest.mark.parametrize(("mode", "late_s"), [("direct", 1.0), ("model", 0.0)])
def test_contact_is_felt_a_round_trip_late_unless_a_model_gives_it(mode, late_s):
    spec = DigSpec(mode=mode, link=LinkSpec(1.0))
    bench = DigBench(Hand(reach(DEPTH_M, 0.3)), spec, rock=True).run(1.1 + late_s)
    touched = np.argmax(bench.positions_m[:, 2] < -GAP_M / SCALE)
    felt = np.argmax(bench.forces_n[:, 2] > 0.1)
    assert late_s <= (felt - touched) / 1000 < 0.02 + 1.15 * late_s  # Late answers are smoothed.


def test_a_hand_that_outran_the_arm_is_not_tugged_a_round_trip_later():
    hand = Hand(reach(-0.06, 0.15))  # 1.6 m/s at the tool.
    bench = DigBench(hand, DigSpec(link=LinkSpec(0.6))).run(2.2)
    assert np.abs(bench.forces_n).max() < 0.15
    assert bench.tool_m[2] == pytest.approx(GAP_M + SCALE * 0.06, abs=0.002)


@pytest.mark.parametrize("mode", ["direct", "model"])
def test_a_blackout_halts_the_arm_and_leaves_only_a_model_to_feel(mode):
    bench = DigBench(Hand(reach(DEPTH_M, 0.2)), DigSpec(mode=mode), rock=True).run(1.2)
    bench.orders = replace(bench.orders, blackout=True)
    bench.run(SILENCE_S + 0.02)
    assert (bench.forces_n[-1, 2] > 1) if mode == "model" else not bench.forces_n[-1].any()
    bench.run(0.3)
    assert math.hypot(*bench.dig.remote.answer.force_n) < 0.5
    bench.orders = replace(bench.orders, blackout=False)
    assert bench.run(0.9).forces_n[-1, 2] > 1


def test_the_tool_takes_the_grips_travel_and_turn_only_while_the_switch_is_held():
    hand = Hand(lambda time_s: (0.01 * min(time_s, 1.0), 0.0, 0.02))
    bench = DigBench(hand, DigSpec()).run(0.5)
    hand.orientation = about((1, 0, 0), 0.3)
    bench.run(0.2).is_held = False
    held_m = bench.positions_m[-1]
    hand.orientation = about((1, 0, 0), 1.0)
    bench.run(0.4).is_held = True
    turn = bench.run(0.1).dig.remote.picture(bench.now_s).tool.orientation
    assert bench.tool_m[0] == pytest.approx(SCALE * held_m[0], abs=0.001)
    assert bench.positions_m[-1, 0] > held_m[0] + 0.0025
    assert turn == pytest.approx(about((1, 0, 0), 0.3), abs=0.005)
