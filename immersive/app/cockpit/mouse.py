"""Steering the tool with the mouse, the keys and a gamepad."""

import math
from collections.abc import Set

from displays.window_input import WindowInput
from immersive.app.cockpit.cockpit import Cockpit
from immersive.app.cockpit.stance import in_work
from immersive.geometry.quaternions import about
from immersive.geometry.vectors import Vec3
from immersive.scene.state import State

_M_PER_PX, _M_PER_NOTCH = 0.0006, 0.005
_M_PER_S, _FAST = 0.1, 3.0
_RAD_PER_S = math.radians(50.0)
# After a stall, a key that was held does not fling the tool.
_LONGEST_S = 0.25


def steer(
    cockpit: Cockpit,
    state: State,
    window: WindowInput,
    held: Set[str],
    move: Vec3,
    turn: float,
    dt_s: float,
) -> bool:
    """Return whether the dead-man switch is held: the wheel, `move` and `turn` are then used up."""
    if state.dig is None:
        return False
    steering = cockpit.steering
    steering.clutched |= "clutch" in held
    if "dead_man" not in held and not window.left_drag:
        return False
    step_s = min(dt_s, _LONGEST_S) * (_FAST if "fast" in held else 1.0)
    right_m, ahead_m, up_m = (part * _M_PER_S * step_s for part in move)
    up_m += window.scroll * _M_PER_NOTCH
    if window.left_drag:
        right_m += window.drag_px[0] * _M_PER_PX
        ahead_m -= window.drag_px[1] * _M_PER_PX
    # Forward is the work's axis that is nearest to the view's, so that a key cuts a straight lane.
    x, y, _ = in_work(state.dig.work, state.rig.forward_body)
    x, y = (math.copysign(1, x), 0.0) if abs(x) > abs(y) else (0.0, math.copysign(1, y))
    if cockpit.spec.screen == "full":
        x, y = 0.0, 1.0
    steering.held = True
    steering.shift_m = y * right_m + x * ahead_m, y * ahead_m - x * right_m, up_m
    steering.turn = about((0.0, 0.0, 1.0), -turn * _RAD_PER_S * step_s)
    steering.tip_rad = (("tip_up" in held) - ("tip_down" in held)) * _RAD_PER_S * step_s
    steering.level_rad = ("level" in held) * 2 * _RAD_PER_S * step_s
    return True
