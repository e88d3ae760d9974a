"""The rover against terramechanics, and on its way."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

from immersive import Pin, Simulator
from immersive.geometry.triples import Pose, moved, scaled
from immersive.scene import commands
from immersive.scene.chassis import chassis_of
from immersive.simulation.inputs import Inputs
from immersive.simulation.step import apply, step
from tests.app.landmark import east_north_m, east_north_up_m, place_deg, write_yard

ROUTE = [Pin(*place_deg(0, -12)), Pin(*place_deg(0, 20), dwell_s=10), Pin(*place_deg(20, 20))]


@pytest.fixture
def yard(tmp_path):
    """Level ground, with a rock of 1.5 m that is 5 m north of the middle."""
    with Simulator(write_yard(tmp_path)) as simulator:
        yield simulator


@pytest.mark.parametrize("mass_kg", [300, 900, 2700])
def test_wheels_sink_as_bekker_has_it_and_slip_as_janosi_does(ground, mass_kg):
    site = ground(lambda x, y: 0 * x, detail=False)
    site.configure(vehicle={"mass_kg": mass_kg})
    with site.drive(at=(0, 0)) as rover:
        parked, rolling = rover.go(5), rover.go(12, throttle=0.25)
    # The Lunar Sourcebook's soil, under a rigid wheel of 0.84 m by 0.27 m.
    load_n, stiffness = mass_kg * 1.62 / 4, 1400 + 820_000 * 0.27
    sinkage_m = (3 * load_n / (2 * stiffness * math.sqrt(0.84))) ** (2 / 3)
    assert (-parked.height_m, -rolling.height_m) == pytest.approx((sinkage_m,) * 2, rel=0.06)
    # The slip whose shear, summed along the contact, just presses the rut.
    length_m, slips = math.sqrt(0.84 * sinkage_m), np.linspace(0.001, 0.3, 3000)
    reach = slips * length_m / 0.0178
    pulls_n = (170 * 0.27 * length_m + load_n * 0.7) * (1 - (1 - np.exp(-reach)) / reach)
    assert rolling.slip == pytest.approx(
        np.interp(stiffness * sinkage_m**2 / 2, pulls_n, slips), rel=0.2
    )


@pytest.mark.parametrize("heading", [0, 60, 90, 180])
def test_it_holds_on_15_degrees(ground, heading):
    site = ground(lambda x, y: y * math.tan(math.radians(15)), detail=False)
    with site.drive(at=(0, 0), heading=heading) as rover:
        settled, later = rover.go(8), rover.go(60)
    assert math.hypot(*east_north_m(settled)) < 0.05
    assert math.dist(east_north_m(settled), east_north_m(later)) < 1e-4
    assert math.hypot(later.pitch_deg, later.roll_deg) == pytest.approx(16, abs=1)


def test_it_climbs_15_degrees_and_slides_down_45(ground):
    for slope_deg, way in (15, 1), (45, -1):
        site = ground(lambda x, y, s=slope_deg: y * math.tan(math.radians(s)), detail=False)
        with site.drive(at=(0, 0)) as rover:
            assert way * rover.go(10, throttle=0.5).height_m > 1.5


@pytest.mark.parametrize("seed", range(4))
def test_it_never_falls_through_the_ground(ground, seed):
    """It is hurled at cliffs and pits, upside down or not, and then driven wildly."""
    random = np.random.default_rng(seed)
    site = ground(lambda x, y: 6.0 * random.integers(-1, 2, x.shape) * (seed > 1), detail=seed == 0)
    with site.drive(at=(0, 0)) as drive:
        world, state = drive._world, drive._state
    origin_m, forward, up = state.rover.pose
    pose = Pose(moved(origin_m, up, 12.0), forward, scaled(up, (-1.0) ** seed))
    hurled = replace(
        state.rover, pose=pose, velocity_m_s=(-25.0, 9.0, 4.0), turning_rad_s=(1.0, 2.0, 0.0)
    )
    state = replace(state, rover=hurled)
    for n in range(150):
        state = step(
            world, state, Inputs(move=(*random.uniform(-1, 1, 2), 0.0)), 0.1 if n % 9 else 0.5
        )
        origin_m, _, up = state.rover.pose
        assert world.surface.clearances_m(np.array([moved(origin_m, up, 0.67)]), 0.125) > 0.1
    assert math.hypot(*state.rover.velocity_m_s) < 15


def test_a_boulder_stops_a_driver_and_the_pilot_goes_round_it(yard):
    with yard.drive(at=place_deg(0, -2)) as rover:
        assert east_north_m(rover.go(15, throttle=0.3))[1] < 4.5
    yard.set_traverse(ROUTE)
    with yard.drive("physics") as rover:
        end, path_m = rover.finish(), np.array([east_north_m(each) for each in rover.log])
        ruts_m = rover._world.soil.sampler(0.01)[1]["depth_m"]
    assert end.arrived and math.dist(path_m[-1], (20, 20)) < 1.5 and 36 < end.elapsed_s < 70
    assert 1.6 < np.hypot(*(path_m - (0, 5)).T).min() < 4
    assert (np.hypot(*(path_m - (0, 20)).T) < 1.5).sum() >= 10, "the dwell"
    assert np.median(ruts_m[ruts_m > 0]) == pytest.approx(0.02, abs=0.003)


def test_playback_carries_the_rover_its_lamps_and_the_viewer_either_way(yard):
    yard.set_traverse(ROUTE)
    with yard.drive("follow", time="2026-11-24") as drive:
        world, state = drive._world, drive._state
    start_s = state.clock.et_s

    def played(state, rate, *more):
        for command in commands.SetPlayback(rate, False), *more:
            state = apply(world, state, command, None)
        return step(world, state, Inputs(), 0.1)

    state = played(state, 310, commands.SetSeat("seat"))
    assert east_north_up_m(state.props[0].origin_body_m) == pytest.approx((10, 20, 0), abs=0.02)
    eyes_m = east_north_up_m(state.rig.floor_body_m) + (0, 0, 1.7)  # noqa: RUF005
    right_m, ahead_m, up_m = chassis_of(world, 0).eyes_m
    assert eyes_m == pytest.approx((10 + ahead_m, 20 - right_m, up_m), abs=0.03)
    assert np.roll(state.rig.forward_body, -1) == pytest.approx((1, 0, 0), abs=0.01)
    assert [round(east_north_up_m(lamp.position_body_m)[0], 1) for lamp in state.lamps] == [
        11.7
    ] * 2
    state = played(state, -260)
    assert east_north_up_m(state.rover.pose.origin_m)[:2] == pytest.approx((0, -2), abs=0.02)

    # Physics cannot keep up with any rate, so the clock waits for it.
    state = played(state, 1e4, commands.StartRover("physics", 5.0))
    assert state.clock.et_s - start_s == pytest.approx(7)
    state = played(state, 1, commands.SetSeat("off"))
    assert not state.rig.flying and east_north_up_m(state.rig.floor_body_m)[0] == pytest.approx(
        -2.2, abs=0.3
    )
