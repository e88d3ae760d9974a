"""Scripted head and controllers, read back through Monado."""

import ctypes as ct
import re

import numpy as np
import pytest

from displays.errors import DisplayError
from displays.headset import Actions, Hand
from displays.headset.bindings import parse_bindings
from tests.displays.wearer import BINDINGS, Loop, intercept, open_context
from tests.support import monado


def head_of(frame):
    return np.mean([eye.tracking_from_eye for eye in frame.eyes], axis=0)


def near(got, expected):
    return np.allclose(got, expected, atol=1e-3)


def expect(loop, remote, **wanted):
    remote.send()

    def arrived(frame):
        return all(
            near(getattr(frame.actions, name), wanted.get(name, getattr(Actions(), name)))
            for name in Actions.__slots__
            if name != "pressed"
        )

    return loop.until(arrived, wanted).actions


def move_and_press():
    open_context()
    loop, remote = Loop(), monado.Remote()
    loop.until_status("focused")
    remote.head = monado.Head((0.5, 1.75, -0.25), monado.turned(yaw_deg=90))
    remote.right = monado.Controller((0.25, 1.25, -0.75), monado.turned(pitch_deg=-30))
    remote.left.active = False
    remote.send()
    loop.until(lambda frame: frame.eyes and near(head_of(frame)[:3, 3], (0.5, 1.75, -0.25)), "head")
    frame = loop.step()
    assert frame.paced and frame.size_px == monado.EYE_SIZE_PX
    assert near(-head_of(frame)[:3, 2], (-1, 0, 0))  # Turned left, it looks along -x.
    left, right = (eye.tracking_from_eye for eye in frame.eyes)
    assert near((np.linalg.inv(left) @ right)[:3, 3], (0.063, 0, 0))
    assert list(np.sign(frame.eyes[0].tangents)) == [-1, 1, -1, 1]
    assert frame.hands[0] == Hand()
    assert near(frame.hands[1].tracking_from_grip[:3, 3], (0.25, 1.25, -0.75))
    assert near(-frame.hands[1].tracking_from_aim[:3, 2], (0, -0.5, -(0.75**0.5)))

    remote.left.active = True
    remote.left.stick, remote.right.stick = (0.6, 0.8), (-0.575, 0.0)
    expect(loop, remote, move=(0.6, 0.8), turn=(-0.5, 0))
    remote.left.stick, remote.right.stick = (0.1, 0.1), (0.0, 0.0)  # Within the dead zone.
    for hand, button, action in (
        (remote.right, "a", "teleport"),
        (remote.right, "b", "recentre"),
        (remote.left, "a", "seated"),
        (remote.left, "b", "menu"),
        (remote.left, "trigger", "select"),
        (remote.right, "stick", "stop"),
    ):
        hand.held = {button}
        assert expect(loop, remote, **{action: True}).pressed == {action}
        assert not loop.step().actions.pressed
        hand.held = set()
    remote.right.squeeze = 1.0
    expect(loop, remote, grab=True)
    assert [hand.grabs for hand in loop.step().hands] == [False, True]

    buzzes = []

    def record(real, session, motor, vibration):
        import xr

        sent = ct.cast(vibration, ct.POINTER(xr.HapticVibration))[0]
        hand = xr.path_to_string(session.instance, motor.subaction_path)
        buzzes.append((hand, sent.amplitude, sent.duration, real(session, motor, vibration)))
        return buzzes[-1][-1]

    intercept("xrApplyHapticFeedback", record)
    loop.headset.vibrate("right", 0.5, 0.05)
    loop.headset.vibrate(0, 7.0, 1.0)
    assert buzzes == [("/user/hand/right", 0.5, 5e7, 0), ("/user/hand/left", 1, 1e9, 0)], buzzes
    loop.headset.close()


def test_poses_controls_and_vibration():
    # A profile that the runtime refuses would be logged.
    assert "does not know" not in monado.run_scenario(move_and_press).stderr


def use_other_controllers():
    open_context()
    remote = monado.Remote()

    def only(profile):
        misspelt = {"valve/index_controller": {"move": "left/thumbstik"}}
        profiles = {profile: BINDINGS["profiles"][profile], **misspelt}
        loop = Loop({**BINDINGS, "profiles": profiles})
        loop.until_status("focused")
        return loop

    # Monado lets its Index controllers stand in for these two, but not for the Vive's.
    loop = only("oculus/touch_controller")
    remote.left.stick, remote.right.stick, remote.right.held = (0, 1), (1, 0), {"a"}
    expect(loop, remote, move=(0, 1), turn=(1, 0), teleport=True)
    loop.headset.close()

    loop = only("khr/simple_controller")
    remote.left.held, remote.right.held = {"trigger", "b"}, {"trigger"}
    expect(loop, remote, move=(0, 1), turn=(-1, 0), teleport=True)
    remote.left.held, remote.right.held = set(), {"b"}
    expect(loop, remote, turn=(1, 0))
    loop.headset.close()


def test_touch_and_simple_controllers_work_beside_a_misspelt_profile():
    result = monado.run_scenario(use_other_controllers)
    assert "does not know /interaction_profiles/valve/index_controller" in result.stderr


def do_without_a_stage():
    open_context()
    import xr

    remote = monado.Remote()
    Space = xr.ReferenceSpaceType
    for offered in [Space.LOCAL, Space.LOCAL_FLOOR], [Space.LOCAL]:
        xr.enumerate_reference_spaces = lambda _, offered=offered: offered
        loop = Loop()
        frame = loop.until(lambda frame: frame.eyes, "eyes")
        assert near(head_of(frame)[1, 3], 1.6), head_of(frame)
        assert not any(frame.recentred for frame in loop.frames)

        remote.head.position_m = (remote.head.position_m[0] + 1, 1.6, 0)
        remote.send()
        loop.until(lambda frame: near(head_of(frame)[0, 3], 1), "a step aside")
        monado.control("-c")
        frame = loop.until(lambda frame: frame.recentred, "recentring")
        assert near(head_of(frame)[:3, 3], (0, 1.6, 0)), head_of(frame)
        assert not loop.step().recentred
        loop.headset.close()


def test_the_floor_stays_at_zero_in_local_spaces_and_recentring_is_reported():
    monado.run_scenario(do_without_a_stage)


@pytest.mark.parametrize("profile", BINDINGS["profiles"].values(), ids=BINDINGS["profiles"])
def test_every_controller_can_move_turn_and_teleport(profile):
    assert "move" in profile or "forward" in profile
    assert "turn" in profile or {"turn_left", "turn_right"} <= profile.keys()
    assert profile["teleport"].startswith("right/")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version = 1"),
        ({"deadzone": 0.1}, "'deadzone' is not a setting"),
        ({"dead_zone": "wide"}, "dead_zone is 'wide'"),
        ({"dead_zone": 1}, "dead_zone is 1"),
        ({"profiles": {}}, "no controller"),
        ({"profiles": {"a/b": 3}}, "a/b is not a table"),
        ({"profiles": {"a/b": {"jump": "left/a/click"}}}, "'jump', which is not an action"),
        ({"profiles": {"a/b": {"menu": ["a/click"]}}}, "menu to 'a/click'"),
    ],
)
def test_bad_bindings_are_explained(change, message):
    with pytest.raises(DisplayError, match=re.escape(message)):
        parse_bindings(BINDINGS | change)
