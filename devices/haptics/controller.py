"""One tick of the loop: from a sample and the shared memory to a force. It reads no clock."""

import math
from enum import StrEnum

from devices.haptics.coupling import Coupling
from devices.haptics.drivers import Sample
from devices.haptics.handle import Handle
from devices.haptics.passivity import Passivity
from devices.haptics.profile import UNGUARDED_FORCE_N, Axes, Profile
from devices.haptics.shared import Record, Shared
from devices.haptics.vectors import ZERO, Vec3, is_finite, limited, minus, plus, scaled

STALE_S = 0.015
RELAY_S = 0.25
FROZEN_S = 1.0
_FAINT_N = 0.02  # Less need not move a handle, so stillness under it proves nothing.


class State(StrEnum):
    """Force is zero in every state but `active`."""

    CONNECTING = "connecting"
    ACTIVE = "active"
    RELEASED = "released"
    CLUTCHED = "clutched"
    NO_TOOL = "no-tool"
    BAD_TOOL = "bad-tool"
    NO_INPUT = "no-input"
    FROZEN = "frozen"
    UNPLUGGED = "unplugged"
    STOPPED = "stopped"
    ENDED = "ended"


STATES = tuple(State)


class Controller:
    def __init__(self, profile: Profile, shared: Shared) -> None:
        self._profile, self._shared, self._axes = profile, shared, Axes(profile.axes)
        self.handle, self._coupling = Handle(profile), Coupling(profile)
        # The handle's spring is what the device can bear, so the scales set the tool's.
        self._tool_per_handle = 1 / (profile.workspace_scale * profile.force_scale)
        self._force_n, self._gain, self._unmoved_s = ZERO, 0.0, 0.0
        self._ticks, self._ticked_s = 0, -math.inf
        self._held_n, self._must_let_go, self._is_steered = ZERO, False, False
        self.attach(has_watchdog=False)

    def attach(self, has_watchdog: bool) -> None:
        """Begin with a device that has just been opened."""
        profile, self._has_watchdog = self._profile, has_watchdog
        self._limit_n = min(profile.max_force_n, math.inf if has_watchdog else UNGUARDED_FORCE_N)
        self.passivity = Passivity(self._limit_n, profile.stiffness_n_m, profile.damping_n_s_m)
        self.handle.forget()

    def tick(self, sample: Sample | None, now_s: float) -> Vec3:
        """Return the force to send, in the device's axes."""
        handle, step_s = self.handle, now_s - self._ticked_s
        is_clutched = _is_held(self._shared.clutch, now_s)
        step_m = handle.follow(sample, now_s, is_clutched) if sample else ZERO
        if step_m != ZERO:
            self._unmoved_s = 0.0
        self.passivity.observe(self._held_n, step_m, handle.velocity_m_s, min(step_s, STALE_S))
        if sample:
            # A sample is taken as its request's force comes on, so that force drives the next step.
            self._held_n = self._force_n
        # After a pause of the loop's own, what the device sent meanwhile is old too.
        is_sound = step_s <= STALE_S and (sample is None or is_finite(sample.position_m))
        tool = self._shared.tool.read()
        state = self._state(tool, now_s, is_sound, is_clutched)
        if tool is None or state is not State.ACTIVE:
            self.idle(state, now_s)
            return ZERO
        self._coupling.hear(tool[2:], now_s - tool[1], step_s)
        wanted_n = limited(
            self._coupling.force_n(handle.target_m, handle.target_m_s), self._limit_n
        )
        if math.hypot(*wanted_n) > _FAINT_N:
            self._unmoved_s += step_s
        # A steady hand can repeat a reading too. Force fades gently at first, which moves a
        # live handle by a count long before it is missed.
        doubt = min(1.0, max(0.0, 2 * self._unmoved_s / FROZEN_S - 1))
        self._gain = min(self._gain + step_s / self._profile.soft_start_s, 1 - doubt**3)
        wanted_n = limited(self.passivity.control(wanted_n, handle.velocity_m_s), self._limit_n)
        change_n = minus(scaled(wanted_n, self._gain), self._force_n)
        self._force_n = plus(self._force_n, limited(change_n, self._profile.slew_n_s * step_s))
        self._publish(state, now_s)
        return self._axes.device_from_desk(self._force_n)

    def idle(self, state: State, now_s: float) -> None:
        """Record a tick without force. Force then returns by a soft start."""
        self._force_n, self._gain = ZERO, 0.0
        self._coupling.forget()
        self._publish(state, now_s)

    def _state(
        self, tool: tuple[float, ...] | None, now_s: float, is_sound: bool, is_clutched: bool
    ) -> State:
        handle, profile, shared = self.handle, self._profile, self._shared
        is_held = handle.is_pressed(profile.dead_man_button) or _is_held(shared.dead_man, now_s)
        is_clutched = is_clutched or handle.is_pressed(profile.clutch_button)
        self._is_steered = is_held and not (is_clutched or shared.stopped or self._must_let_go)
        if shared.stopped:
            self._must_let_go = True  # A reset alone must not bring force back.
            return State.STOPPED
        if not is_sound or now_s - handle.seen_s > STALE_S:
            return State.NO_INPUT
        if not is_held:
            self._must_let_go = False
            return State.RELEASED
        if self._must_let_go:
            return State.RELEASED
        if is_clutched:
            return State.CLUTCHED
        if tool is None or not abs(now_s - tool[0]) <= STALE_S:
            return State.NO_TOOL
        if not math.hypot(now_s - tool[1], *tool[2:]) < 1e9:  # NaN fails this too.
            return State.BAD_TOOL
        return State.FROZEN if self._unmoved_s >= FROZEN_S else State.ACTIVE

    def _publish(self, state: State, now_s: float) -> None:
        shared, handle, profile = self._shared, self.handle, self._profile
        is_tracked = now_s - handle.seen_s <= STALE_S and state is not State.ENDED
        shared.target.write(
            now_s,
            *handle.target_m,
            *(handle.target_m_s if is_tracked else ZERO),
            profile.stiffness_n_m * self._tool_per_handle,
            profile.damping_n_s_m * self._tool_per_handle,
            state is State.ACTIVE,
            self._is_steered,
            *self._force_n,
            *(handle.orientation or (0.0, 0.0, 0.0, 0.0)),
        )
        code = STATES.index(state)
        shared.row(self._ticks).write(self._ticks, now_s, *self._force_n, *handle.target_m, code)
        self._ticks, self._ticked_s = self._ticks + 1, now_s
        shared.status.write(
            self._ticks, code, self._limit_n, self._has_watchdog, handle.bad_samples
        )


def _is_held(switch: Record, now_s: float) -> bool:
    seen = switch.read()
    return seen is not None and abs(now_s - seen[0]) <= RELAY_S
