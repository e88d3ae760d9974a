"""Exercise files, and the judging of them."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from immersive import ImmersiveError, Simulator
from immersive.exercise.lookout import Lookout
from immersive.exercise.people import Comforts
from immersive.exercise.referee import Referee
from immersive.geometry.body import level_axes, up_from_lat_lon
from immersive.geometry.triples import Pose
from immersive.geometry.vectors import unit, vec3
from immersive.scene.crew import Person
from immersive.scene.dig_spec import LinkSpec
from immersive.scene.scene import write_scene
from immersive.scene.sites import scene_from
from immersive.scene.state import Comfort
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from tests.app import landmark as site
from tests.exercise.crowd import at

SAMPLES = Path(__file__).with_name("samples")
TEXT = (SAMPLES / "exercise_v1.toml").read_text()


def test_the_kept_sample_opens_whole_on_its_site():
    scene = scene_from([SAMPLES / "exercise_v1.toml"])
    walker, operator = scene.exercise.roles
    assert (scene.title, scene.generated, len(scene.models)) == ("Every key", "polar-highlands", 3)
    assert (scene.start.time, scene.start.at) == ("2027-01-14T00:00:00Z", (-85.0, 70.0))
    assert (walker.aboard, walker.mass_kg, operator.side) == (True, 200, "earth")
    assert scene.exercise.link == LinkSpec(2.6, loss=0.1, blackouts=((100, 10),))
    assert [each.do for each in scene.exercise.objectives] == ["reach", "dig"]
    assert scene.exercise.events[0].round_trip_s == 5


def test_it_reads_alike_as_people_type_it_and_after_saving(tmp_path):
    typed = TEXT.replace('"reach"', "“Reach”").replace('"earth"', '"EARTH"').replace("by_s", "By-S")
    (tmp_path / "a.toml").write_text(typed.replace('"lamps"', '" Lamps"'), "utf-16", newline="\r\n")
    write_scene(scene_from([tmp_path / "a.toml"]), tmp_path / "b.toml")
    assert scene_from([tmp_path / "b.toml"]) == scene_from([SAMPLES / "exercise_v1.toml"])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('role = "EV1"\nby', 'role = "EV9"\nby', "no role 'EV9'"),
        ('goal_kg = 0.2\nafter = "There"', 'goal_kg = 0.2\nafter = "Bin"', "no earlier objective"),
        ('name = "Operator"', 'name = "ev1"', "two roles"),
        ('"rover"]', '"jetpack"]', "no equipment 'jetpack'"),
        ("round_trip_s = 5\n", "", "round_trip_s"),
        ('do = "reach"', 'do = "dance"', "Use dig, photograph, reach, return, sample"),
        ('"polar-camp"', '"nowhere"', "`site`"),
        ('"polar-camp"', '"bad.toml"', "no `site` itself"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, cause):
    (path := tmp_path / "bad.toml").write_text(TEXT.replace(old, new))
    with pytest.raises(ImmersiveError, match=cause):
        scene_from([path])


@given(st.integers(0, len(TEXT)), st.integers(0, 12), st.text('"[]=.-\n0aeE', max_size=4))
def test_any_slip_of_the_keys_is_read_or_refused(tmp_path_factory, start, count, typed):
    path = tmp_path_factory.getbasetemp() / "slip.toml"
    path.write_text(TEXT[:start] + typed + TEXT[start + count :])
    try:
        assert scene_from([path]).generated == "polar-highlands"
    except ImmersiveError as error:
        assert "slip.toml" in str(error) or "Cannot read" in str(error)


def test_comfort_is_read_from_its_kept_sample_and_a_damaged_file_is_left(tmp_path):
    people = Comforts(Path(shutil.copy(SAMPLES / "people_v1.json", tmp_path)))
    assert people.of("Ana") == Comfort(True, 45.0, False) and people.of("Ben") is None
    (damaged := tmp_path / "damaged.json").write_text("{")
    people = Comforts(damaged)
    people.keep("Ben", Comfort(seated=True))
    people.close()
    assert damaged.read_text() == "{"


def standing(world, up, toward=None, role="EV1", **keys):
    feet_m, axes = world.surface.point_m(unit(up)), level_axes(up)
    eye_m = feet_m + 1.7 * axes[:, 2]
    gaze = axes[:, 1] if toward is None else unit(world.surface.point_m(toward) - eye_m)
    body = Pose(vec3(feet_m), vec3(axes[:, 1]), vec3(axes[:, 2]))
    return Person(role, role, Pose(vec3(eye_m), vec3(gaze), body.up), body, **keys)


@pytest.fixture
def judged(tmp_path):
    worlds = []

    def make(tables):
        worlds.append(World(scene_from([site.write_yard(tmp_path, tables)]), detail=False))
        referee = Referee(worlds[-1], worlds[-1].scene.exercise.link or LinkSpec())

        def stay(seconds, north_m, **keys):
            for _ in range(seconds):
                person = standing(worlds[-1], up_from_lat_lon(*at(0, north_m)), **keys)
                referee.step({"EV1": person}, {"EV1": (north_m < 15, True)}, 0.0, 1.0)
            return person

        return referee, stay

    yield make
    for world in worlds:
        world.close()


def test_a_suit_uses_what_its_wearers_work_takes(judged):
    referee, stay = judged(
        "[exercise]\nroles = [{name = 'EV1', oxygen_kg = 0.1, battery_wh = 500}]"
    )
    stay(100, 0)
    stay(100, 90, lamps=True)
    stay(100, 30, moves=1)  # The instructor's doing.
    own = referee.progress.gauges["EV1"]
    assert (own.walked_m, own.dark_s) == pytest.approx((90, 200))
    # A litre of oxygen weighs 1.429 g, and gives 20.1 kJ.
    assert 0.1 - own.oxygen_kg == pytest.approx(
        (170 * 300 + 190 * 90) / 20.1e3 * 1.429e-3, rel=0.01
    )
    assert 500 - own.battery_wh == pytest.approx((85 * 300 + 15 * 100) / 3600)
    breath_s = (own.oxygen_kg * 14.1e6 - 190 * 39) / 170
    assert own.walk_back_s == pytest.approx(breath_s - 39 / 0.75, abs=0.1)


def test_objectives_and_events_keep_their_order_and_their_times(judged):
    referee, stay = judged(f"""[exercise]
    link = {{round_trip_s = 1, blackouts = [[2, 3]]}}
    objectives = [
        {{name = "Far", do = "reach", at = {at(0, 20)}}},
        {{name = "Rock", do = "photograph", at = {at(0, 30)}, after = "Far"}},
        {{name = "Home", do = "return"}},
    ]
    events = [
        {{after = "Far", wait_s = 4, fault = "lamps", role = "ev1", for_s = 5}},
        {{near = {at(0, 40)}, radius_m = 2, say = "Too far"}},
        {{at_s = 30, fault = "delay", round_trip_s = 9}},
    ]""")
    world, rock = referee._world, up_from_lat_lon(*at(0, 30))
    stay(10, 0)
    assert not referee.photographed("EV1", standing(world, up_from_lat_lon(*at(0, 14)), rock))
    assert referee.progress.gauges["EV1"].silent_s == 3 and not referee.progress.done_s
    here = stay(5, 16).body.origin_m
    assert referee.progress.done_s == {0: 11} and referee.progress.has("lamps", "EV1")
    referee.change(frozen=True)
    stay(50, 16)
    referee.change(frozen=False)
    assert referee.progress.elapsed_s == 15 and referee.progress.faults
    stay(5, 0)
    assert not referee.progress.faults and not referee.progress.outcome
    assert not referee.photographed(
        "EV1", standing(world, np.array(here), up_from_lat_lon(*at(9, 25)))
    )
    assert referee.photographed("EV1", standing(world, np.array(here), rock)) == "Rock"
    stay(10, 10)
    assert referee.progress.round_trip_s == 1 and 2 in referee.progress.fired
    stay(1, 4)
    assert referee.progress.round_trip_s == 9 and referee.progress.outcome == "complete"
    assert "Too far" not in [note.text for note in referee.notes]


@pytest.mark.parametrize("name", ["crater-walk", "shadow-chase"])
def test_one_who_keeps_to_a_shipped_plan_finishes_in_time(name):
    with Simulator(name) as moon:
        world, report = moon._world(True), moon.assess()
        exercise, schedule = world.scene.exercise, world.schedule(world.traverse)
        referee, role = Referee(world, exercise.link), exercise.roles[0].name
        state, lookout, lit = place(world, Viewpoint()).state, Lookout(world, maps=False), []
        for time_s in range(0, math.ceil(schedule.duration_s) + 5, 5):
            up = schedule.ups_at(np.array([schedule.distance_m(time_s)]))[0]
            goal = exercise.objectives[min(len(referee.progress.done_s), 3)]
            person = standing(world, up, up_from_lat_lon(*goal.at), role)
            referee.step({role: person}, {}, 0.0, 5.0)
            referee.photographed(role, person), referee.sampled(role, person)
            if time_s % 50 == 0:
                clock = replace(state.clock, et_s=state.clock.et_s + exercise.rate * time_s)
                lit.append(lookout._look(replace(state, clock=clock), {role: person.head.origin_m}))
        late = replace(
            state,
            clock=replace(clock, et_s=state.clock.et_s + (exercise.limit_s + 40) * exercise.rate),
        )
        lit_later = lookout._look(late, {role: person.head.origin_m})[role][0]
        lookout.close()
    assert referee.progress.outcome == "complete" and report.summary["steepest_deg"] < 20
    assert all(s <= exercise.objectives[n].by_s for n, s in referee.progress.done_s.items())
    assert not [note for note in referee.notes if "Turn back" in note.text]
    always_lit = all(sky[role][0] for sky in lit)
    assert (always_lit, lit_later) == ((False, True) if name == "crater-walk" else (True, False))
