import math
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devices.gamepad import BUTTONS, STICK_DEAD_ZONE, EmulatedGamepad, Gamepad
from tests.support import x11
from tests.support.child import run_scenario


def test_a_worn_pad_at_rest_is_neutral():
    pad = EmulatedGamepad()
    pad.set(left_stick=(0.1, -0.12), right_stick=(-0.15, 0.0), left_trigger=0.05)
    state = pad.poll()
    assert (*state.left_stick, *state.right_stick, state.left_trigger) == (0,) * 5


def test_glfw_axes_become_y_up_and_triggers_from_zero():
    state = Gamepad(lambda: ([0] * 15, [0.0, -1.0, 1.0, 0.0, -1.0, 1.0])).poll()
    assert (state.left_stick, state.right_stick) == ((0, 1), (1, 0))
    assert (state.left_trigger, state.right_trigger) == (0, 1)


@given(st.floats(-1, 1), st.floats(-1, 1))
def test_a_stick_keeps_its_direction_and_rises_without_a_step(x, y):
    pad = EmulatedGamepad()
    pad.set(right_stick=(x, y))
    out_x, out_y = pad.poll().right_stick
    assert out_x * y == pytest.approx(out_y * x, abs=1e-12)
    assert out_x * x >= 0 and out_y * y >= 0
    beyond = max(math.hypot(x, y) - STICK_DEAD_ZONE, 0) / (1 - STICK_DEAD_ZONE)
    assert math.hypot(out_x, out_y) == pytest.approx(min(beyond, 1))


def test_a_button_is_pressed_once_and_then_held():
    pad = EmulatedGamepad()
    pad.set(held=["a"])
    assert pad.poll().pressed == {"a"}
    pad.set(held=["a", "start"])
    state = pad.poll()
    assert (state.held, state.pressed) == ({"a", "start"}, {"start"})
    assert not pad.poll().pressed


def test_a_pad_can_be_unplugged_and_plugged_in_again():
    pad = EmulatedGamepad()
    pad.set(held=["b"])
    pad.poll()
    pad.unplug()
    assert pad.poll() is None
    pad.set(held=["b"])
    assert pad.poll().pressed == {"b"}


def test_the_emulator_refuses_an_unknown_button():
    with pytest.raises(ValueError, match="'cross'"):
        EmulatedGamepad().set(held=["cross"])


def test_a_trigger_that_the_pad_lacks_is_at_rest(monkeypatch):
    state = SimpleNamespace(buttons=[0] * 15, axes=[0.0, 0.0, 0.0, 0.0, 0.0, 1.0])
    glfw = SimpleNamespace(
        GLFWError=UserWarning,
        JOYSTICK_LAST=15,
        init=lambda: True,
        joystick_is_gamepad=lambda slot: True,
        get_gamepad_state=lambda slot: state,
    )
    monkeypatch.setitem(sys.modules, "glfw", glfw)
    pad = Gamepad().poll()
    assert (pad.left_trigger, pad.right_trigger, pad.left_stick) == (0, 1, (0, 0))


def poll_through_glfw():
    import glfw

    for index, name in enumerate(BUTTONS):
        assert getattr(glfw, f"GAMEPAD_BUTTON_{name.upper()}") == index
    state = Gamepad().poll()
    assert state is None or state.held <= set(BUTTONS)  # The machine may really have one.


def test_polling_is_quiet_with_or_without_a_desktop():
    with x11.xvfb() as display:
        for value in display, None:
            env = {"DISPLAY": value, "WAYLAND_DISPLAY": None}
            assert not run_scenario(poll_through_glfw, env=env).stderr
