"""From a device's samples to the tool's target: plausibility, velocity, scale and clutch."""

import math

from devices.haptics.drivers import Sample
from devices.haptics.profile import Axes, Profile
from devices.haptics.vectors import ZERO, Turn, Vec3, is_finite, minus, plus, scaled

MAX_SPEED_M_S = 4.0
_JUMP_M = 0.002
_UNIT = 0.02  # A quaternion whose length is farther from 1 is garbled.
# After this long unseen, the handle may be anywhere. The target stays where it was.
_FORGET_S = 0.25
_SMOOTHING_S = 0.003


class Handle:
    """All vectors have the desk's axes."""

    def __init__(self, profile: Profile) -> None:
        self._profile, self._axes = profile, Axes(profile.axes)
        self._position_m = self.velocity_m_s = self.target_m = self.target_m_s = ZERO
        self.orientation: Turn | None = None
        self.seen_s = -math.inf
        self.bad_samples = 0
        self._buttons = 0

    def is_pressed(self, button: int) -> bool:
        """Buttons count from 1, and 0 is none."""
        return button > 0 and bool(self._buttons >> (button - 1) & 1)

    def forget(self) -> None:
        self.seen_s, self._buttons = -math.inf, 0

    def follow(self, sample: Sample, now_s: float, is_clutched: bool) -> Vec3:
        """Take a sample unless no hand could have made it, and return how far the handle moved."""
        position_m = self._axes.desk_from_device(sample.position_m)
        step_m, gap_s = minus(position_m, self._position_m), now_s - self.seen_s
        if gap_s > _FORGET_S:
            step_m, gap_s, self.velocity_m_s = ZERO, 0.0, ZERO
        if (
            not is_finite(position_m)
            or math.hypot(*position_m) > self._profile.reach_m
            or math.hypot(*step_m) > _JUMP_M + MAX_SPEED_M_S * gap_s
        ):
            self.bad_samples += 1
            return ZERO
        self._position_m, self._buttons, self.seen_s = position_m, sample.buttons, now_s
        turn = sample.orientation
        if turn is None or abs(math.hypot(*turn) - 1) < _UNIT:
            self.orientation = turn and self._axes.desk_turn(turn)
        # A low-pass filter of step / gap, in a form that never divides by a short gap.
        surprise_m = plus(step_m, self.velocity_m_s, -gap_s)
        self.velocity_m_s = plus(self.velocity_m_s, surprise_m, 1 / (_SMOOTHING_S + gap_s))
        is_clutched = is_clutched or self.is_pressed(self._profile.clutch_button)
        scale = 0.0 if is_clutched else self._profile.workspace_scale
        self.target_m = plus(self.target_m, step_m, scale)
        self.target_m_s = scaled(self.velocity_m_s, scale)
        return step_m
