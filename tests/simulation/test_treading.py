from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from immersive.scene import commands
from immersive.scene.fixtures import Drive, ModelSpec
from immersive.scene.props import body_from_prop
from immersive.scene.scene import read_scene
from immersive.scene.soil_spec import SoilSpec
from immersive.scene.stance import wheels_of
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.step import apply, step
from immersive.simulation.treading import Treading
from immersive.terrain.soil_marks import BOOT
from tests.app.landmark import east_north_up_m, place_deg, write_yard
from tests.support.dems import RADIUS_M
from tests.support.soil import contents, yard_up

ROVER = ModelSpec("rover", place_deg(30, 0), drives=Drive(radius_m=6.0, speed_m_s=2.0))


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    with closing(World(read_scene(write_yard(tmp_path_factory.mktemp("yard"))), True)) as world:
        yield world


class Outing:
    """A viewer who starts at the yard's origin, facing south."""

    def __init__(self, world, *models, **soil):
        world.refurnish(replace(world.scene, models=models, soil=SoilSpec(**soil)))
        world.soil.clear()
        self.world, self.treading = world, Treading(world)
        self.state = place(world, Viewpoint(look=(180, 0))).state
        self.treading.follow(self.state, None, 0.0)

    def go(self, seconds, onward=0.0, dt_s=0.05):
        for _ in range(round(seconds / dt_s)):
            self.state = step(self.world, self.state, Inputs(move=(0.0, onward, 0.0)), dt_s)
            self.treading.follow(self.state, None, dt_s)
        return east_north_up_m(self.world.soil.marks["up"] * RADIUS_M)[:, :2]

    def obey(self, command):
        self.state = apply(self.world, self.state, command, None)


@pytest.mark.parametrize(("dt_s", "onward"), [(0.02, 1.0), (0.5, 1.0), (0.1, -1.0)])
def test_a_walker_leaves_left_and_right_prints_at_any_frame_rate(yard, dt_s, onward):
    outing = Outing(yard)
    outing.go(2.5, onward, dt_s)
    east_m, north_m = outing.go(0.5, 0.0, dt_s).T
    assert north_m == pytest.approx(-onward * 0.6 * np.arange(1, 6), abs=0.07)
    assert east_m == pytest.approx(0.13 * np.array((-1, 1, -1, 1, -1)), abs=0.03)
    assert (yard.soil.marks["forward"][:, 2] < -0.95).all()  # The toes point the way one faces.
    assert outing.state.soil_version == yard.soil.version


def test_a_jump_leaves_only_the_prints_that_one_stood_in_and_flight_none(yard):
    outing = Outing(yard)
    outing.go(0.1)
    outing.obey(commands.GoTo(*place_deg(0, -20)))
    assert abs(outing.go(0.2)).max() < 0.2
    outing.obey(commands.SetFlying(True))
    assert len(outing.go(1.0, 1.0)) == 2


@pytest.mark.parametrize("drive", [{}, {"turns": "right"}, {"speed_m_s": -2.0}])
def test_tracks_lie_under_the_wheels_and_not_ahead_of_them(yard, drive):
    rover = replace(ROVER, drives=replace(ROVER.drives, **drive))
    outing = Outing(yard, rover)
    outing.go(3.0, dt_s=0.25)
    hubs_m = np.array(list(wheels_of(yard.model("rover")).values()))
    pose = body_from_prop(outing.state.props[0])
    wheels_m = hubs_m @ pose[:3, :3].T + pose[:3, 3]
    trailing = hubs_m[:, 1] * rover.drives.speed_m_s < 0
    onward_m = np.sign(rover.drives.speed_m_s) * pose[:3, 1]
    assert (yard.surface.heights_m(wheels_m[trailing]) < -0.005).all()
    assert (yard.surface.heights_m(wheels_m[~trailing] - 0.3 * onward_m) < -0.005).all()
    assert abs(yard.surface.heights_m(wheels_m[~trailing] + 0.6 * onward_m)).max() < 1e-6
    assert abs(yard.surface.heights_m(pose[None, :3, 3])).max() < 1e-6


def test_a_track_is_unbroken_and_further_laps_take_no_more_memory(yard):
    outing = Outing(yard, ROVER)
    count = len(outing.go(20.0, dt_s=0.5))
    assert len(outing.go(40.0, dt_s=0.5)) == count
    for x_m, y_m, _ in wheels_of(yard.model("rover")).values():
        ring_m, turns = np.hypot(6 + x_m, y_m), np.arange(0, 2 * np.pi, 0.005)
        ups = [yard_up(24 + ring_m * np.cos(turn), ring_m * np.sin(turn)) for turn in turns]
        assert yard.surface.heights_m(np.array(ups)).max() < -0.005


def test_a_crew_member_who_goes_round_leaves_prints(yard):
    Outing(yard, replace(ROVER, name="suit")).go(3.0, dt_s=0.25)
    assert list(yard.soil.marks["kind"]) == 10 * [BOOT]  # 6 m.


def test_a_scene_can_switch_marks_off(yard):
    assert not len(Outing(yard, replace(ROVER, scale=1.1), prints=False, tracks=False).go(2.0, 1.0))


def test_the_tracks_of_one_picture_are_taken_up_again(yard):
    outing = Outing(yard, ROVER)
    count, before = len(outing.go(2.0, 1.0)), contents(yard.soil)
    with yard.driven_until(10.0):
        assert len(yard.soil.marks) > 2 * count
    assert contents(yard.soil) == before
    assert len(outing.go(1.0)) > count
