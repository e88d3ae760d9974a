"""Models, lamps and edited rocks, as `place` and `step` keep them."""

import math
from contextlib import closing

import msgspec
import numpy as np
import pytest

from immersive import ImmersiveError
from immersive.scene import commands
from immersive.scene.fixtures import Drive, LampSpec, ModelSpec
from immersive.scene.props import body_from_prop
from immersive.scene.scene import Scene, read_scene
from immersive.scene.skeleton import prop_from_nodes
from immersive.scene.state import State
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.editing import MAX_UNDO
from immersive.simulation.inputs import Inputs
from immersive.simulation.picking import Ray, rock_on
from immersive.simulation.step import apply, step
from immersive.terrain.rock_edits import PlacedRock
from immersive.terrain.rock_spec import RockSpec
from tests.app.landmark import CRS, east_north_up_m, place_deg, write_yard
from tests.support.dems import write_polar

FORWARD = 0.0, 1.0, 0.0
SLOPE = 0.2


@pytest.fixture(scope="module")
def hillside(tmp_path_factory):
    """Ground that rises to the east, with a rover that drives, a lander, a figure and a lamp."""
    path = tmp_path_factory.mktemp("hillside") / "hillside.tif"
    write_polar(path, lambda x, y: SLOPE * x, count=64, pixel=4.0, crs=CRS)
    models = (
        ModelSpec("rover", place_deg(-20, 0), lamps=True, drives=Drive(10.0, 2.0)),
        ModelSpec("lander", place_deg(0, 10), heading_deg=180),
        ModelSpec("suit", place_deg(10, 0)),
    )
    lamps = (LampSpec(place_deg(5, 0), 3.0, (90, -45)),)
    with closing(World(Scene(dems=(str(path),), models=models, lamps=lamps), False)) as world:
        yield world


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    with closing(World(read_scene(write_yard(tmp_path_factory.mktemp("yard"))), True)) as world:
        yield world


def start(world, east_m=0.0, north_m=0.0, **options):
    viewpoint = Viewpoint("2026-11-24", place_deg(east_m, north_m), look=(0, 0), **options)
    return place(world, viewpoint).state


def run(world, state, seconds, **inputs):
    for _ in range(round(seconds * 20)):
        state = step(world, state, Inputs(**inputs), 1 / 20)
    return state


def after(world, state, *sent):
    for command in sent:
        state = apply(world, state, command, None)
    return state


def floor_m(state):
    return east_north_up_m(state.rig.floor_body_m)


def node_pose(world, prop, name):
    model = world.model(prop.model)
    index = [node.name for node in model.nodes].index(name)
    return body_from_prop(prop) @ prop_from_nodes(model, prop.joints)[index]


@pytest.mark.parametrize("play_s", [0.0, 3.3, 7.85, 1000.0])
def test_a_rover_keeps_to_its_circle_with_every_wheel_on_the_slope(hillside, play_s):
    rover = start(hillside, play=play_s).props[0]
    turn = 2.0 * play_s / 10.0
    expected_m = -30 + 10 * math.cos(turn), 10 * math.sin(turn)
    assert east_north_up_m(rover.origin_body_m)[:2] == pytest.approx(expected_m, abs=0.005)
    assert len(rover.joints) == 4
    for name, _ in rover.joints:
        east_m, _, up_m = east_north_up_m(node_pose(hillside, rover, name)[:3, 3])
        # The radius, less a centimetre of sinking.
        assert (up_m - SLOPE * east_m) / math.hypot(1, SLOPE) == pytest.approx(0.41, abs=0.003)


def test_a_wheel_rolls_without_slipping(hillside):
    first, second = (start(hillside, play=play_s).props[0] for play_s in (1.0, 1.005))
    for name, _ in first.joints:
        before, later = node_pose(hillside, first, name), node_pose(hillside, second, name)
        contact_m = np.append(before[:3, 3] - 0.42 * np.array(first.up_body), 1)
        slip_m = later @ np.linalg.solve(before, contact_m) - contact_m
        assert abs(slip_m[:3] @ first.forward_body) < 0.0005  # Of a centimetre driven.


def test_a_lander_leans_with_the_ground_and_a_figure_stands_upright(hillside):
    _, lander, figure = start(hillside).props
    assert lander.up_body[1] / lander.up_body[0] == pytest.approx(-SLOPE, abs=1e-3)
    assert lander.forward_body == pytest.approx((0, 0, -1), abs=1e-3)
    assert figure.up_body == pytest.approx((1, 0, 0), abs=1e-4)


def test_stepping_and_placing_agree_and_what_stands_still_stays_the_same(hillside):
    before = run(hillside, start(hillside, lamps=True), 1)
    later = run(hillside, before, 1)
    placed = start(hillside, lamps=True, play=later.play_s)
    assert later.props == placed.props and later.lamps[:3] == placed.lamps[:3]
    assert later.props[0] != before.props[0] and later.props[1] is before.props[1]
    assert later.lamps[0] is before.lamps[0] and later.lamps[3:] == before.lamps[3:]
    paused = after(hillside, later, commands.SetPlayback(1.0, True))
    assert run(hillside, paused, 1).props == later.props


def test_lamps_are_where_their_nodes_and_the_head_are(hillside):
    head = np.array(((0, 0, -1, 1), (0, 1, 0, 1.5), (1, 0, 0, 0), (0, 0, 0, 1.0)))  # Facing east.
    state = run(hillside, start(hillside, lamps=True), 2, tracking_from_head=head)
    post, headlamp, _, left, right = state.lamps
    assert east_north_up_m(post.position_body_m) == pytest.approx((5, 0, 4), abs=1e-3)
    assert post.forward_body == pytest.approx((-(0.5**0.5), 0.5**0.5, 0), abs=1e-4)
    node = node_pose(hillside, state.props[0], "lamp_left")
    assert headlamp.position_body_m == pytest.approx(node[:3, 3], abs=1e-4)
    assert headlamp.forward_body == pytest.approx(node[:3, 1], abs=1e-4)
    for lamp, north_m in (left, 0.16), (right, -0.16):
        assert east_north_up_m(lamp.position_body_m) == pytest.approx(
            (1.1, north_m, 1.78), abs=0.01
        )
        assert lamp.forward_body[1] == pytest.approx(math.cos(math.radians(11)), abs=1e-4)


def test_one_switch_puts_every_vehicle_lamp_out_and_then_on(hillside):
    state, counts = start(hillside), []
    for _ in range(2):
        state = run(hillside, after(hillside, state, commands.SetVehicleLamps()), 0.05)
        counts.append((len(state.lamps), sum(prop.glowing for prop in state.props)))
    assert counts == [(0, 0), (1 + 2 + 4 + 2, 3)]


def test_a_model_stops_a_walker_but_does_not_hold_one_who_starts_in_it(hillside):
    assert 5 < floor_m(run(hillside, start(hillside), 12, move=FORWARD))[1] < 9
    assert floor_m(run(hillside, start(hillside, 10, 0), 2, move=FORWARD))[1] > 2.7


def test_a_boulder_stops_a_walker_and_a_teleport(yard):
    state, nearest_m = start(yard), math.inf
    for _ in range(50):
        state = run(yard, state, 0.1, move=FORWARD)
        nearest_m = min(nearest_m, math.dist(floor_m(state)[:2], (0, 5)))
    assert 0.6 < nearest_m < 1.3
    hand = np.eye(4)
    hand[1, 3] = 0.9  # It would land 6 m out.
    aim = run(yard, start(yard), 0.05, tracking_from_aim=hand).aim
    assert not aim.valid and 4 < east_north_up_m(aim.path_body_m[-1])[1] < 5


def test_nobody_starts_or_arrives_inside_a_boulder(yard):
    put = commands.PutRock(PlacedRock(*place_deg(20, 0), 8.0))
    state = after(yard, start(yard), put, commands.GoTo(*place_deg(20, 0)))
    viewpoint = Viewpoint("2026-11-24", place_deg(20, 0))
    for there in state, place(yard, viewpoint, state.rock_edits).state:
        assert 1.5 < math.dist(floor_m(there)[:2], (20, 0)) < 5
    above = after(yard, state, commands.GoTo(*place_deg(20, 0), 30.0))
    assert floor_m(above)[:2] == pytest.approx((20, 0), abs=1e-3)


def test_undo_and_redo_retrace_every_edit_of_an_invented_rock(yard):
    with closing(World(msgspec.structs.replace(yard.scene, rocks=RockSpec()), True)) as world:
        state = after(world, start(world), commands.SetTool("pick"))

        def seen(state):
            rows = world.rocks.near(np.array((1.0, 0, 0)), 60.0, 0.5, state.rock_edits)
            return {row["id"]: row["centre_body_m"].round(3).tolist() for row in rows}

        rock_id, centre_m = max(seen(state).items())
        ray = Ray(np.add(centre_m, (5, 0, 0)), np.array((-1.0, 0, 0)))
        rock, _ = rock_on(world.rocks, ray, state.rock_edits)
        assert rock.id == rock_id
        moved = msgspec.structs.replace(rock, lat_deg=0.0, lon_deg=0.0001)
        larger = msgspec.structs.replace(moved, diameter_m=3.0)
        history = [seen(state)]
        for sent in (
            [commands.PutRock(moved), commands.PutRock(larger, continues=True)],
            [commands.RemoveRock(rock.id)],
            [commands.PutRock(PlacedRock(0.0001, 0.0, 1.0))],
        ):
            state = after(world, state, *sent)
            history.append(seen(state))
            assert history[-1] != history[-2]
        for command, expected in (commands.Undo(), history[-2::-1]), (commands.Redo(), history[1:]):
            for rocks in expected:
                state = after(world, state, command)
                assert seen(state) == rocks
            with pytest.raises(ImmersiveError, match="nothing to"):
                after(world, state, command)
        assert msgspec.json.decode(msgspec.json.encode(state), type=State) == state


def test_a_new_edit_ends_redo_and_the_history_is_bounded(yard):
    put = commands.PutRock(yard.scene.edits.numbered()[0])
    state = after(yard, start(yard), *[put] * (MAX_UNDO + 5), commands.Undo(), put)
    assert (len(state.editing.undo), state.editing.redo) == (MAX_UNDO, ())


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"kind": "cheese"}, "unknown kind"), ({"shape": 99}, "shape 99"), ({"burial": 2}, "burial")],
)
def test_a_bad_rock_is_refused(yard, keys, message):
    with pytest.raises(ImmersiveError, match=message):
        after(yard, start(yard), commands.PutRock(PlacedRock(0.0, 0.0, 1.0, **keys)))


def test_bare_ground_has_no_rocks_to_edit(hillside):
    with pytest.raises(ImmersiveError, match="--bare"):
        after(hillside, start(hillside), commands.SetTool("pick"))
