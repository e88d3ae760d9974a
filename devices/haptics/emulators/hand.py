"""A hand on a handle: a mass, pulled by a spring and damper toward where its owner wants it."""

import atexit
import math
from collections.abc import Callable
from dataclasses import dataclass

from devices.haptics.emulators.puppet import Puppet
from devices.haptics.profile import Axes, Profile
from devices.haptics.vectors import UNTURNED, ZERO, Turn, Vec3, is_finite, minus, plus, scaled

PRESS_PERIOD_S = 2.0
_STEP_S = 0.00025


def press(time_s: float) -> Vec3:
    """Go down 30 mm and come back, over and over."""
    return 0.0, 0.0, -0.015 * (1 - math.cos(math.tau * time_s / PRESS_PERIOD_S))


@dataclass
class Hand:
    """In the device's axes, from where it began. The device holds `force_n` until it is changed."""

    intent_m: Callable[[float], Vec3]
    mass_kg: float = 0.25
    stiffness_n_m: float = 300.0
    damping_n_s_m: float = 5.0
    resolution_m: float = 2e-5
    buttons: int = 0
    orientation: Turn = UNTURNED
    force_n: Vec3 = ZERO
    position_m: Vec3 = ZERO
    velocity_m_s: Vec3 = ZERO
    time_s: float = 0.0
    commanded_s: float = -math.inf
    patience_s: float = math.inf  # Uncommanded for this long, it goes back to wait at its start.
    _began_s: float = 0.0

    def command(self, force_n: Vec3) -> None:
        self.force_n, self.commanded_s = force_n if is_finite(force_n) else ZERO, self.time_s

    def advance(self, to_s: float) -> None:
        span_s = min(to_s - self.time_s, 0.1)  # A long pause is not worth catching up on.
        steps = math.ceil(span_s / _STEP_S - 1e-6)
        if to_s - self.commanded_s > self.patience_s:
            self._began_s = to_s
        wanted_m, self.time_s = self.intent_m(to_s - self._began_s), to_s
        for _ in range(steps):
            net_n = plus(self.force_n, minus(wanted_m, self.position_m), self.stiffness_n_m)
            net_n = plus(net_n, self.velocity_m_s, -self.damping_n_s_m)
            self.velocity_m_s = plus(self.velocity_m_s, net_n, span_s / steps / self.mass_kg)
            self.position_m = plus(self.position_m, self.velocity_m_s, span_s / steps)

    def reading_m(self) -> Vec3:
        """Return the position as encoders count it."""
        x, y, z = (round(value / self.resolution_m) for value in self.position_m)
        return scaled((x, y, z), self.resolution_m)


def pressing_hand(profile: Profile) -> Hand:
    """Return a hand that presses downward, holding the dead-man button if there is one."""
    axes = Axes(profile.axes)
    buttons = 1 << profile.dead_man_button >> 1
    return Hand(
        lambda time_s: axes.device_from_desk(press(time_s)), buttons=buttons, patience_s=0.5
    )


def emulated_hand(profile: Profile, puppet: str = "") -> Hand:
    """Return the hand that the Puppet of that name leads or, with no name, a pressing one."""
    hand = pressing_hand(profile)
    if not puppet:
        return hand
    axes, strings, button = Axes(profile.axes), Puppet(puppet), hand.buttons
    atexit.register(strings.unlink)  # A parent that is killed could not.

    def intent_m(time_s: float) -> Vec3:
        position_m, turn, holds = strings.wish()
        hand.orientation, hand.buttons = axes.device_turn(turn), button * holds
        return axes.device_from_desk(position_m)

    hand.intent_m = intent_m
    return hand
