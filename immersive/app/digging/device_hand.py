"""A haptic device as the station's hand: its travel moves the tool, and it feels the tool."""

import math
from collections.abc import Callable

from devices.haptics.emulators.puppet import Puppet
from devices.haptics.far_end import FarEnd, Target
from devices.haptics.shared import Shared, clock_s
from devices.haptics.vectors import UNTURNED, ZERO, Vec3, minus, plus, scaled
from immersive.geometry.quaternions import inverted, product
from immersive.scene.dig import Grip
from immersive.simulation.dig_packets import Answer

_LATE_S = 0.012
_LETTING_GO_S = 0.3  # After a reset, the loop must see the dead-man switch let go.


class DeviceHand:
    """What the handle does while it steers is added to the pose that mouse or keys give."""

    def __init__(self, coupling: str, clock: Callable[[], float] = clock_s) -> None:
        self._far_end = FarEnd(coupling, clock=clock)
        self._target = Target(-math.inf, ZERO, ZERO, 0.0, 0.0, False, False)
        self._travel_m, self._turn = ZERO, UNTURNED
        self._origin_m = ZERO  # The coupling's, in the work frame.
        self.time_s, self.force_n = -math.inf, ZERO

    def goal(self, steered: Grip, stopped: bool) -> Grip:
        before, now = self._target, self._read()
        if stopped:
            self._travel_m, self._turn = ZERO, UNTURNED
        elif before.is_steered and now.is_steered:
            self._travel_m = plus(self._travel_m, minus(now.position_m, before.position_m))
            if before.orientation and now.orientation and now.orientation != before.orientation:
                x, y, z, w = product(
                    product(now.orientation, inverted(before.orientation)), self._turn
                )
                size = math.hypot(x, y, z, w)
                self._turn = x / size, y / size, z / size, w / size
        goal_m = plus(steered.position_m, self._travel_m)
        self._origin_m = minus(goal_m, now.position_m)
        return Grip(goal_m, product(self._turn, steered.orientation))

    def feel(self, answer: Answer) -> None:
        """A prompt answer lets the hand feel the arm's limits too, and a late one only contact.

        The arm's lag would otherwise tug at a resting hand, a round trip after it moved.
        """
        # Before any command has been answered, the age is only known to be great.
        time_s = max(answer.command.hand_s, self.time_s - 1000.0)
        pulled_m, goal = answer.set_point_m, answer.command.goal
        if goal is not None and (share := 1 - (self.time_s - time_s) / _LATE_S) > 0:
            pulled_m = plus(pulled_m, minus(goal.position_m, pulled_m), share)
        answered = Target(time_s, minus(pulled_m, self._origin_m), ZERO, 0.0, 0.0, True)
        self._far_end.write(minus(answer.tool_m, self._origin_m), answer.velocity_m_s, answered)

    def _read(self) -> Target:
        self._target = target = self._far_end.read() or self._target
        self.time_s, self.force_n = target.time_s, target.force_n
        return target


class EmulatedHand(DeviceHand):
    """The steered pose is where an emulator's hand wants the tool. It holds its own switch."""

    def __init__(self, coupling: str, puppet: str, home_m: Vec3, workspace_scale: float) -> None:
        super().__init__(coupling)
        self._puppet, self._dead_man = Puppet(puppet), Shared(coupling).dead_man
        self._origin_m, self._scale, self._stopped_s = home_m, workspace_scale, -math.inf

    def goal(self, steered: Grip, stopped: bool) -> Grip:
        now_s = clock_s()
        if stopped:
            self._stopped_s = now_s
        holds = now_s - self._stopped_s > _LETTING_GO_S
        wish_m = scaled(minus(steered.position_m, self._origin_m), 1 / self._scale)
        self._puppet.lead(wish_m, UNTURNED, holds)
        self._dead_man.write(now_s if holds else -math.inf)
        return Grip(plus(self._origin_m, self._read().position_m), steered.orientation)
