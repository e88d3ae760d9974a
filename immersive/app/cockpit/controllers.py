"""Steering the tool with a headset's controller, which buzzes with the force."""

import math
from collections.abc import Callable

from displays.headset import HeadsetFrame
from immersive.app.cockpit.cockpit import Cockpit
from immersive.app.cockpit.stance import in_work
from immersive.geometry.quaternions import product
from immersive.geometry.triples import crossed, moved
from immersive.geometry.vectors import Array, Vec3
from immersive.scene.dig import Dig
from immersive.scene.dig_spec import DigSpec
from immersive.scene.state import State
from immersive.simulation.inputs import Hands
from immersive.simulation.rig import Room

Vibrate = Callable[[int, float, float], None]
# No hand is so fast: tracking has jumped.
_FASTEST_M_S, _FASTEST_RAD_S = 5.0, 25.0
_LEAST_FELT_N = 0.3
# Each buzz outlasts the wait for the next, and little more, so that none outlives its cause.
_BUZZ_INTERVAL_S, _BUZZ_S, _CHEER_S = 0.03, 0.06, 0.4


class ControllerSteering:
    """The grip is the dead-man switch, and the trigger the clutch."""

    def __init__(self) -> None:
        self._side: int | None = None
        self._last: Array | None = None
        self._quiet_s = 0.0
        self._delivered_kg = 0.0

    def read(
        self, frame: HeadsetFrame, cockpit: Cockpit, state: State, dt_s: float, leads: bool = True
    ) -> None:
        """One who has no right to the arm can still stop it."""
        last, self._last = self._last, None
        if (dig := state.dig) is None:
            self._side = None
            return
        if "stop" in frame.actions.pressed:
            cockpit.digger.stop()
        if self._side is None or not frame.hands[self._side].grabs:
            self._side, last = next((n for n in (1, 0) if frame.hands[n].grabs), None), None
        if self._side is None or state.editing.tool != "off" or not leads:
            self._side = None
            return
        steering = cockpit.steering
        steering.held = True
        steering.clutched |= frame.actions.select
        self._last = now = frame.hands[self._side].tracking_from_grip
        if now is None or last is None or frame.recentred:
            return
        shift_m, turn_rad = _motion(last, now)
        angle_rad = math.hypot(*turn_rad)
        if math.hypot(*shift_m) > _FASTEST_M_S * dt_s or angle_rad > _FASTEST_RAD_S * dt_s:
            return
        rows = Room(state.rig).rows

        def for_work(vector: Vec3) -> Vec3:
            x, y, z = (a * vector[0] + b * vector[1] + c * vector[2] for a, b, c, _ in rows)
            return in_work(dig.work, (x, y, z))

        if cockpit.digger.haptics is None or cockpit.spec.emulate:  # Or the handle moves the tool.
            steering.shift_m = moved(steering.shift_m, for_work(shift_m), 1.0)
        x, y, z = (
            part * math.sin(angle_rad / 2) / (angle_rad or 1.0) for part in for_work(turn_rad)
        )
        steering.turn = product((x, y, z, math.cos(angle_rad / 2)), steering.turn)

    def bare(self, hands: Hands | None) -> None:
        """Take off the steering hand's glove, which would stand between the eyes and the tool."""
        if hands is not None and self._side is not None:
            left, right = hands.tracking_from_grips
            hands.tracking_from_grips = (left, None) if self._side else (None, right)

    def buzz(self, vibrate: Vibrate, dig: Dig | None, spec: DigSpec, dt_s: float) -> None:
        """The steering hand feels the force. Both feel the goal being reached."""
        if dig is None:
            return
        self._quiet_s -= dt_s
        before_kg, self._delivered_kg = self._delivered_kg, dig.reading.delivered_kg
        if before_kg < dig.goal_kg <= self._delivered_kg:
            self._quiet_s = _CHEER_S
            for side in 0, 1:
                vibrate(side, 1.0, _CHEER_S)
        force_n = math.hypot(*dig.reading.felt_n)
        is_felt = force_n > _LEAST_FELT_N and dig.phase == "digging" and not dig.stopped
        if self._side is not None and is_felt and self._quiet_s <= 0:
            self._quiet_s = _BUZZ_INTERVAL_S
            # The root lifts a light touch to where a motor can be felt.
            vibrate(self._side, math.sqrt(min(force_n / spec.max_force_n, 1.0)), _BUZZ_S)


def _motion(before: Array, after: Array) -> tuple[Vec3, Vec3]:
    """Return the shift between two poses, and the turn as an axis times its angle."""
    *old_axes, old_m = before[:3].T.tolist()
    *new_axes, new_m = after[:3].T.tolist()
    twice_sine, trace = (0.0, 0.0, 0.0), 0.0
    for old, new in zip(old_axes, new_axes, strict=True):
        twice_sine = moved(twice_sine, crossed(old, new), 1.0)
        trace += old[0] * new[0] + old[1] * new[1] + old[2] * new[2]
    size = math.hypot(*twice_sine)
    angle_rad = math.atan2(size, trace - 1.0)
    return moved(new_m, old_m, -1.0), moved((0.0, 0.0, 0.0), twice_sine, angle_rad / (size or 1.0))
