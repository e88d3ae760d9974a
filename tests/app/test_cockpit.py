"""From mouse, keys and controllers to the arm, in lock-step and with no display.

The yard is level, and the dig faces east: so right is south, in the work frame.
"""

import math
from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from displays.frame import Eye
from displays.headset import Actions, Hand, HeadsetFrame
from displays.window_input import WindowInput
from immersive import ImmersiveError, Simulator
from immersive.app.cockpit.cockpit import Cockpit
from immersive.app.cockpit.controllers import ControllerSteering
from immersive.app.cockpit.settings import chosen_dig
from immersive.app.commands.dig_options import dig_from
from immersive.app.window_controls import WindowControls
from immersive.geometry.quaternions import rotate
from immersive.scene import commands
from immersive.scene.dig import Reading
from immersive.scene.dig_spec import DigSpec, LinkSpec
from immersive.scene.sites import scene_from
from immersive.scene.viewpoint import Viewpoint, place
from immersive.simulation.inputs import Inputs
from tests.app import landmark as site

DT_S = 0.1
CONTROLS = WindowControls()


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    with Simulator(site.write_yard(tmp_path_factory.mktemp("yard"))) as simulator:
        yield simulator


class Operator:
    def __init__(self, world, head=None, **keys):
        self.cockpit, self.hands = Cockpit(world, DigSpec(**keys), live=False), ControllerSteering()
        state = place(world, Viewpoint(look=(90, 0), sun=(170, 40))).state
        self.cockpit.obey(commands.StartDig(), state, head)
        self.state, self.digger = self.cockpit.follow(state, DT_S), self.cockpit.digger

    def close(self):
        self.cockpit.close()

    @property
    def moved_m(self):
        return np.subtract(self.digger.steered.position_m, self.digger.home.position_m)

    @property
    def lip(self):
        return rotate(self.digger.steered.orientation, (0, 1, 0))

    def face(self, forward_body):
        self.state = replace(self.state, rig=replace(self.state.rig, forward_body=forward_body))

    def at_desk(self, *held, **window):
        inputs, window = Inputs(), WindowInput(held=frozenset(held), **window)
        self.pressed = CONTROLS.read(window, None, self.state, DT_S, inputs, self.cockpit)
        self.state = self.cockpit.follow(self.state, DT_S)
        return inputs

    def reach(self, at_m, pitch_deg=0.0, grabs=True, **actions):
        pose, angle = np.eye(4), math.radians(pitch_deg)
        pose[1:3, 1:3] = (math.cos(angle), -math.sin(angle)), (math.sin(angle), math.cos(angle))
        pose[:3, 3] = at_m
        eyes, hands = (Eye(np.eye(4), (-1, 1, -1, 1)),) * 2, (Hand(), Hand(pose, pose, grabs))
        frame = HeadsetFrame("focused", (8, 8), eyes, True, hands, Actions(**actions))
        self.hands.read(frame, self.cockpit, self.state, DT_S)
        self.state = self.cockpit.follow(self.state, DT_S)


def test_keys_and_mouse_move_the_tool_only_under_the_dead_man_switch(yard):
    with closing(Operator(yard._world(True))) as me:
        assert site.east_north_up_m(me.state.dig.work.origin_m) == pytest.approx(
            (1.3, 0, 0), abs=0.01
        )
        inputs = me.at_desk("w", "z", drag_px=(100, 0))
        assert inputs.move == (0, 1, 0) and inputs.turn_deg and not me.moved_m.any()
        inputs = me.at_desk("space", "w", "e")
        assert inputs == Inputs(), "the viewer stays, and time does not pause"
        assert me.moved_m == pytest.approx((0, 0.01, 0.01))
        assert me.at_desk(drag_px=(100, 0), left_drag=True, scroll=2) == Inputs()
        assert me.moved_m == pytest.approx((0.06, 0.01, 0.02))
        me.at_desk("c", drag_px=(100, 0), left_drag=True)
        me.face((0.0, 0.6, 0.8))  # More north than east, and so to the tool's left.
        me.at_desk("z", drag_px=(0, -50), left_drag=True)
        assert me.moved_m == pytest.approx((0.03, 0.01, 0.02), abs=1e-6)
        assert math.degrees(math.asin(me.lip[2])) == pytest.approx(-5)
        for _ in range(10):
            me.at_desk("space", "r")
        assert me.lip == pytest.approx((0, 1, 0))
        tool_m = me.state.dig.reading.tool.position_m
        assert tool_m == pytest.approx(me.digger.steered.position_m, abs=0.005)

        me.at_desk(pressed=frozenset({"escape"}))
        assert me.pressed == {"stop"}
        me.digger.stop()
        me.at_desk("space")
        me.at_desk("space", pressed=frozenset({"escape", "enter"}))
        assert me.pressed == {"quit", "reset"}
        me.digger.reset()
        stopped_m = me.moved_m
        for _ in range(3):
            me.at_desk("space", "e")
        assert me.moved_m == pytest.approx(stopped_m), "the switch has not been let go"
        me.at_desk()
        me.at_desk("space", "e")
        assert me.moved_m - stopped_m == pytest.approx((0, 0, 0.01))


def test_a_gripped_controller_leads_the_tool_to_scale_and_buzzes_with_the_force(yard):
    # The head is 2 m right of the room's middle and turned left: so it is south, and faces north.
    head = np.array(((0, 0, 1, 2.0), (0, 1, 0, 1.6), (-1, 0, 0, 0), (0, 0, 0, 1)))
    with closing(Operator(yard._world(True), head, hand_scale=0.5)) as me:
        work = me.state.dig.work
        assert site.east_north_up_m(work.origin_m) == pytest.approx((0, -0.7, 0), abs=0.01)
        assert work.forward == pytest.approx((0, 0, 1), abs=1e-5)
        me.reach((0, 1, 0), grabs=False)
        me.reach((0.1, 1, 0))
        me.reach((0, 1.04, -0.02))
        assert me.moved_m == pytest.approx((0.01, 0.05, 0.02), abs=1e-6)
        me.reach((0.2, 1.04, 0), select=True)
        me.reach((5, 1.04, 0))  # Tracking jumps.
        assert me.moved_m == pytest.approx((0.01, 0.05, 0.02), abs=1e-6)
        me.reach((5, 1.04, 0), pitch_deg=20)  # About the room's right, which is the tool's back.
        right = rotate(me.digger.steered.orientation, (1, 0, 0))
        assert math.degrees(math.asin(right[2])) == pytest.approx(20, abs=1e-3)

        def buzzes(**reading):
            felt, dig = [], replace(me.state.dig, reading=Reading(**reading), goal_kg=0.5)
            me.hands.buzz(lambda *buzz: felt.append(buzz[:2]), dig, me.cockpit.spec, 1.0)
            return felt

        assert buzzes(force_n=(0, 0, 30)) == []
        assert buzzes(felt_n=(6, 0, 8)) == [(1, 0.5)]
        assert buzzes(delivered_kg=0.6) == [(0, 1), (1, 1)] and buzzes(delivered_kg=0.7) == []
        me.reach((5, 1.04, 0), grabs=False, pressed=frozenset({"stop"}))
        assert me.state.dig.stopped and buzzes(felt_n=(6, 0, 8)) == []


def test_options_replace_only_their_own_keys_of_the_scene():
    scene = DigSpec(tool="rake", link=LinkSpec(round_trip_s=1, loss=0.1))
    assert chosen_dig(scene, dig_from({"dig": None, "emulate": False})) == scene
    spec = chosen_dig(scene, dig_from({"delay": 2.6, "blackouts": ["10, 5"], "mode": "Model"}))
    link = LinkSpec(2.6, 0, 0.1, ((10, 5),))
    assert spec == replace(scene, starts=True, mode="model", link=link)
    assert not chosen_dig(scene_from(["scoop-and-deliver"]).dig, dig_from({"dig": False})).starts


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"tool": "spade"}, "scoop, blade"),
        ({"soil": "clay"}, "lms-1"),
        ({"mode": "fast"}, "direct, model"),
        ({"device": "wand"}, "inverse3"),
        ({"address": "COM3"}, "--device"),
        ({"delay": math.nan}, "round_trip_s"),
        ({"blackouts": ["10"]}, "START,LENGTH"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, named):
    with pytest.raises(ImmersiveError, match=named):
        chosen_dig(DigSpec(), dig_from(options))


def test_a_picture_is_taken_from_an_eye_in_the_work_frame(yard, monkeypatch):
    monkeypatch.setattr(yard, "_still", lambda state, views, *_: (state.dig.work, views[0]))
    with yard.dig() as dig:
        work, view = dig.render(eye=(0, 0.5, 0.5))
        forward, up = np.array(work.forward), np.array(work.up)
        assert view.eye_body_m == pytest.approx(work.origin_m + 0.5 * (forward + up), abs=1e-6)
        assert view.body_from_camera[:3, 2] == pytest.approx(-(forward + up) / math.sqrt(2))
        assert view.body_from_camera[:3, 1] @ up < 0
        assert dig.render(eye=(0, 0, 1))[1].body_from_camera[:3, 2] == pytest.approx(-up)
        with pytest.raises(ImmersiveError, match="two different places"):
            dig.render(eye=(0, 0, 0))


def test_a_program_leads_the_arm_and_hears_of_it_a_round_trip_later(yard):
    with yard.dig(link={"round_trip_s": 1.0}, tool="blade") as dig:
        home_m = dig.wait(1.0).tool.position_m
        assert dig.move((0.05, 0, 0.2), tip=20, seconds=0.9).tool.position_m == pytest.approx(
            home_m, abs=0.002
        )
        tool = dig.wait(1.6).tool
        assert tool.position_m == pytest.approx((0.05, 0, 0.2), abs=0.005)
        assert rotate(tool.orientation, (0, 1, 0))[2] == pytest.approx(0.342, abs=0.01)
        with pytest.raises(ImmersiveError, match="x, y and z"):
            dig.move((0, math.nan, 0))
    with pytest.raises(ImmersiveError, match="closed"):
        dig.wait(1)
