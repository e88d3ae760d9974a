"""Whole digs in lock-step. Truth is the World's own ground, and the clock."""

import csv
import math
from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from immersive import ImmersiveError
from immersive.app.digging import Digger, Script, scoop_and_deliver
from immersive.geometry.body import up_from_lat_lon
from immersive.scene import commands
from immersive.scene.dig import Grip
from immersive.scene.dig_spec import DigSpec, LinkSpec
from immersive.scene.soils import soil_named
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.picking import Ray, rock_on
from immersive.terrain.rock_edits import PlacedRock, RockEdits
from tests.app.landmark import place_deg

DENSITY_KG_M3 = soil_named("lunar").bulk_density_kg_m3
STEP_M = 0.004


class Operator:
    def __init__(self, world, rocks=(), **keys):
        self.world, self.digger = world, Digger(world, live=False)
        self.state = place(world, Viewpoint(look=(70, 0))).state
        if rocks:
            self.state = replace(self.state, rock_edits=RockEdits(placed=rocks))
        self.digger.start(self.state, DigSpec(**keys))
        self.run(0.0)
        self.work = self.state.dig.work

    def run(self, seconds):
        self.state = self.digger.follow(self.state, seconds)
        return self.state.dig.reading

    def obey(self, command):
        self.digger.obey(command, self.state)

    def on_body(self, x_m, y_m):
        origin_m, forward, up = map(np.array, self.work)
        right = np.cross(forward, up)
        return origin_m + np.multiply.outer(x_m, right) + np.multiply.outer(y_m, forward)

    def change_kg(self):
        """Return x, and what the scene's ground has gained there, on a lattice of our own."""
        x_m, y_m = np.mgrid[-0.6:0.4:STEP_M, -0.4:0.4:STEP_M]
        points_m, surface = self.on_body(x_m, y_m).reshape(-1, 3), self.world.surface
        ups = points_m / np.linalg.norm(points_m, axis=1, keepdims=True)
        rises_m = surface.heights_m(ups, STEP_M) - surface.untouched_m(ups, STEP_M)
        return x_m.ravel(), rises_m * STEP_M**2 * DENSITY_KG_M3


def test_a_scoop_moves_its_mass_from_the_trench_to_the_bin_over_a_bad_link(yard, tmp_path):
    link = LinkSpec(0.6, jitter_s=0.05, loss=0.4)
    operator = Operator(yard, link=link, goal_kg=0.1, log=str(tmp_path / "dig.csv"))
    digger = operator.digger
    operator.run(0.7)
    plinth_kg = operator.change_kg()[1].sum()  # The ground is drawn up to the bin's floor.
    digger.play(scoop_and_deliver(digger.layout, digger.spec))
    carrying = operator.run(5.8)
    x_m, gained_kg = operator.change_kg()
    radii_m = yard.loose_soil.grains["radius_m"].astype(float)
    loose_kg = 4 / 3 * math.pi * (radii_m**3).sum() * DENSITY_KG_M3 / soil_named("lunar").packing
    assert carrying.carried_kg > 0.3 and operator.state.loose_version == yard.loose_soil.version
    assert plinth_kg - gained_kg.sum() == pytest.approx(loose_kg, rel=0.01)

    delivered_kg = operator.run(4.5).delivered_kg
    assert not (tmp_path / "dig.csv").exists()
    digger.close()
    x_m, gained_kg = operator.change_kg()
    assert delivered_kg == pytest.approx(carrying.carried_kg, rel=0.1)
    assert gained_kg[x_m < -0.17].sum() == pytest.approx(delivered_kg, rel=0.03)
    assert abs(gained_kg.sum()) < 0.01 * delivered_kg
    assert abs(digger.summary.mass_error_kg) < 1e-6 and 7 < digger.goal_s < 10
    assert [text[:12] for text in digger.news] == ["Goal reached"]
    state = digger.follow(operator.state)
    assert (state.dig, state.loose_version, yard.loose_soil) == (None, 0, None)
    assert digger.follow(state) is state

    with (tmp_path / "dig.csv").open(newline="") as file:
        rows = [{name: float(text) for name, text in row.items()} for row in csv.DictReader(file)]
    assert [path.name for path in tmp_path.iterdir()] == ["dig.csv"]
    assert len(rows) == pytest.approx(1100, abs=2) and len(digger.forces(2.005)) == 201
    assert rows[-1]["delivered_kg"] == pytest.approx(delivered_kg, abs=0.01)
    peak_n = max(math.hypot(*(row[f"force_{axis}_n"] for axis in "xyz")) for row in rows)
    assert peak_n == pytest.approx(digger.summary.peak_force_n, rel=0.1)
    assert min(row["force_y_n"] for row in rows) < -3  # The soil holds the scoop back.


def test_the_same_calls_give_the_same_dig(yard):
    def dug(seed):
        yard.soil.clear()
        operator = Operator(yard, seed=seed, link=LinkSpec(0.1, 0.05, 0.3))
        operator.digger.play()
        operator.run(1.6)
        return operator.digger.forces().tobytes()

    assert dug(1) == dug(1) != dug(2)


def test_the_scene_shows_the_tool_a_round_trip_late_and_the_ghost_at_once(yard):
    operator = Operator(yard, mode="model", link=LinkSpec(2.6))
    home_m = operator.digger.home.position_m
    camera, goal_m = operator.state.dig.camera, (0.1, 0.0, home_m[2])
    operator.digger.steer(Grip(goal_m))
    early = operator.run(2.55)
    assert early.ghost.position_m == pytest.approx(goal_m) and early.has_signal
    assert early.tool.position_m == pytest.approx(home_m) and early.age_s > 1.3
    assert operator.state.dig.camera.origin_m == pytest.approx(camera.origin_m, abs=1e-6)
    assert [prop.ghost for prop in operator.state.dig.props].count(True) == 1
    assert operator.run(0.5).tool.position_m == pytest.approx(goal_m, abs=0.001)
    assert not any(prop.ghost for prop in operator.state.dig.props)
    moved_m = math.dist(operator.state.dig.camera.origin_m, camera.origin_m)
    assert moved_m == pytest.approx(0.1, abs=0.002)


def test_a_blackout_freezes_the_picture_until_it_ends(yard):
    operator = Operator(yard, link=LinkSpec(blackouts=((0.1, 0.9),)))
    operator.digger.steer(Grip((0.3, 0.0, 0.2)))
    dark = operator.run(0.9)
    assert not dark.has_signal and dark.tool.position_m[0] < 0.04
    assert operator.state.dig.status.startswith("No signal")
    # It went on for 0.3 s at 0.4 m/s before it knew, and has had 0.05 s since.
    assert operator.run(0.15).tool.position_m[0] == pytest.approx(0.135, abs=0.012)
    assert operator.digger.news == ["The link is lost.", "The link is back."]


def test_the_emergency_stop_halts_the_arm_and_a_reset_does_not_move_it(yard):
    operator = Operator(yard)
    operator.digger.steer(Grip((0.3, 0.0, 0.2)))
    moving_m = operator.run(0.2).tool.position_m
    operator.digger.stop()
    operator.digger.steer(Grip((-0.3, 0.0, 0.3)))
    assert math.dist(operator.run(0.4).tool.position_m, moving_m) < 0.002
    operator.digger.reset()
    assert math.dist(operator.run(0.4).tool.position_m, moving_m) < 0.002
    operator.digger.stop()
    operator.obey(commands.StartDig())
    operator.run(0.0)
    assert operator.state.dig.stopped


def test_the_tool_stops_on_a_rock_of_the_scene(yard):
    where = place_deg(0, -9)
    rock = PlacedRock(*where, diameter_m=0.2, burial=0.4)
    operator = Operator(yard, (rock,), at=where, tool="sphere", bin=False, mode="model")
    operator.digger.steer(Grip((0.0, 0.0, -0.05)))
    reading = operator.run(1.2)
    up = up_from_lat_lon(*where)
    hit = rock_on(yard.rocks, Ray(operator.on_body(0.0, 0.0) + up, -up), operator.state.rock_edits)
    top_m = 1 - hit[1]
    assert reading.limit == "force" and top_m > 0.03
    for grip in reading.tool, reading.ghost:
        assert grip.position_m[2] == pytest.approx(top_m + 0.025, abs=0.012)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"soil": "cheese"}, "not known"),
        ({"tool": "spoon"}, "no tool 'spoon'"),
        ({"tool_surface": "wood"}, "not known"),
        ({"speed_m_s": math.nan}, "speed_m_s"),
        ({"link": LinkSpec(61.0)}, "round_trip_s"),
        ({"bin_at_m": (-1.4, 0.0)}, "cannot reach the bin"),
        ({"log": "forces.txt"}, "Name a .csv"),
        ({"at": place_deg(-0.95, 4.9), "heading_deg": 0.0}, "rock lies where the arm"),
    ],
)
def test_a_dig_that_cannot_be_is_refused_and_leaves_nothing(yard, tmp_path, keys, words):
    digger, state = Digger(yard, live=False), place(yard, Viewpoint(look=(70, 0))).state
    with pytest.raises(ImmersiveError, match=words):
        digger.start(state, DigSpec(**{"log": str(tmp_path / "dig.csv"), **keys}))
    assert digger.follow(state) is state and not digger.news and not list(tmp_path.iterdir())


def test_bad_poses_scripts_and_orders_are_refused(yard):
    digger, state = Digger(yard, live=False), place(yard, Viewpoint()).state
    for grip in Grip((0, math.nan, 0)), Grip((0, 0)), Grip((0, 0, 0), (0, 0, 0, 0)), Grip("abc"):
        with pytest.raises(ImmersiveError, match="three finite numbers"):
            digger.steer(grip)
    for times_s in (0.0,), (0.0, 0.0), (1.0, 2.0), (0.0, math.nan):
        with pytest.raises(ImmersiveError, match="Times rise from 0"):
            Script(times_s, (digger.home,) * len(times_s))
    with pytest.raises(ImmersiveError, match="Nobody is digging"):
        digger.obey(commands.SetBlackout(True), state)
    with closing(World(yard.scene, False)) as bare, pytest.raises(ImmersiveError, match="--bare"):
        Digger(bare).start(state)
