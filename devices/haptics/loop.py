"""The parent's hold on a haptic loop."""

import contextlib
import logging
import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import msgspec

from devices.errors import DeviceError
from devices.haptics.children import PATIENCE_S, PERIOD_S, dismiss, spawn
from devices.haptics.controller import STATES, State
from devices.haptics.drivers import make_driver
from devices.haptics.profile import Profile
from devices.haptics.shared import RING_TICKS, Shared, clock_s
from devices.haptics.vectors import Vec3

_log = logging.getLogger(__name__)
ADVICE = {
    State.CONNECTING: "Opening the device.",
    State.ACTIVE: "Force is on.",
    State.RELEASED: "Press and hold the dead-man switch for force.",
    State.CLUTCHED: "The clutch is in: the tool stays where it is.",
    State.NO_TOOL: "The simulated tool is not answering.",
    State.BAD_TOOL: "The simulated tool's position is not a number.",
    State.NO_INPUT: "The device's position is late or makes no sense.",
    State.FROZEN: "The handle's position is not changing. Move it.",
    State.UNPLUGGED: "The link is lost. Trying again.",
    State.STOPPED: "Stopped. Put the handle at home, then reset.",
    State.ENDED: "The loop has ended.",
}


class Tick(NamedTuple):
    """The force that was commanded and the tool's target: x right, y forward, z up."""

    number: int
    time_s: float
    force_n: Vec3
    target_m: Vec3
    state: State


@dataclass(frozen=True)
class Status:
    """Rate and jitter cover the last 1,000 ticks. Jitter is the period's error."""

    state: State
    text: str
    rate_hz: float
    jitter_p99_ms: float
    force_limit_n: float
    has_watchdog: bool
    bad_samples: int


def timing(ticks: Sequence[Tick]) -> tuple[float, float]:
    """Return the mean rate in Hz and the 99th percentile of the period's error in ms."""
    periods_s = [(b.time_s - a.time_s) for a, b in pairwise(ticks) if b.number == a.number + 1]
    if not periods_s:
        return 0.0, 0.0
    errors_s = sorted(abs(period_s - PERIOD_S) for period_s in periods_s)
    return len(periods_s) / sum(periods_s), 1000 * errors_s[math.ceil(0.99 * len(errors_s)) - 1]


class HapticLoop:
    """Starts the loop, and returns once the device has answered. Only `close` waits after that.

    Attributes:
        coupling: the name that `FarEnd` takes, in any process.
        warning: what the user should know before taking the handle, or "".
    """

    def __init__(self, profile: Profile, spin: bool = False) -> None:
        self.profile, self._shared = profile, Shared.create()
        self.coupling = self._shared.name
        settings = msgspec.json.encode(profile).decode()
        self._process = spawn(
            "devices.haptics.servo", self.coupling, settings, "spin" if spin else "sleep"
        )
        self.pid = self._process.pid
        self._guard = threading.Thread(target=self._zero_after_a_crash, daemon=True)
        self._guard.start()
        try:
            self._await_device()
        except BaseException:
            HapticLoop.close(self)
            raise
        status, self.warning = self.status, ""
        if not status.has_watchdog:
            self.warning = (
                f"{profile.title} may keep its last force if its cable is pulled or this machine "
                f"hangs. Force is held to {status.force_limit_n:g} N. Keep its power within reach."
            )
            _log.warning(self.warning)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def hold(self, is_held: bool = True) -> None:
        """Relay a dead-man key or button. Call this every frame: it lapses after 0.25 s."""
        self._shared.dead_man.write(clock_s() if is_held else -math.inf)

    def clutch(self, is_held: bool = True) -> None:
        """Relay a clutch, which lets the handle move without the tool. It lapses like `hold`."""
        self._shared.clutch.write(clock_s() if is_held else -math.inf)

    def stop(self) -> None:
        """Latch the emergency stop."""
        self._shared.stopped = True

    def reset(self) -> None:
        """Clear the stop. Force returns once the dead-man switch is let go and held again."""
        self._shared.stopped = False

    @property
    def is_stopped(self) -> bool:
        return self._shared.stopped

    @property
    def state(self) -> State:
        """That of `status`, but cheap enough for every frame."""
        code = (self._shared.status.read() or (0, 0))[1]
        return STATES[code] if self._process.returncode is None else State.ENDED

    @property
    def status(self) -> Status:
        _, _, limit_n, has_watchdog, bad = self._shared.status.read() or (0, 0, 0, False, 0)
        state = self.state
        text = ADVICE[state]
        if state is State.UNPLUGGED:
            text = f"{self._trouble()} Trying again."
        rate_hz, jitter_ms = timing([] if state is State.ENDED else self.ticks(-1000))
        return Status(state, text, rate_hz, jitter_ms, limit_n, has_watchdog, bad)

    def ticks(self, first: int = 0) -> list[Tick]:
        """Return the ticks from number `first` on, of the last 16 s, oldest first.

        A negative number counts back from the newest.
        """
        count = (self._shared.status.read() or (0,))[0]
        first = first + count if first < 0 else first
        return [
            Tick(number, row[1], row[2:5], row[5:8], STATES[row[8]])
            for number in range(max(first, count - RING_TICKS, 0), count)
            if (row := self._shared.row(number).read()) and row[0] == number
        ]

    def close(self) -> None:
        """Zero the force and end the loop. Its status and ticks can still be read."""
        dismiss(self._process)
        self._guard.join()
        self._shared.unlink()

    def _trouble(self) -> str:
        text: bytes = (self._shared.trouble.read() or (b"",))[0]
        return text.rstrip(b"\0").decode(errors="replace")

    def _await_device(self) -> None:
        # The loop's first word is an empty one if the device answered, and the reason if not.
        deadline_s = clock_s() + PATIENCE_S
        while self._shared.trouble.read() is None:
            if self._process.returncode is not None or clock_s() > deadline_s:
                break
            time.sleep(0.005)
        if self._shared.trouble.read() is None or self._trouble():
            raise DeviceError(
                self._trouble()
                or f"The loop for {self.profile.title} did not start. Check the device's driver."
            )

    def _zero_after_a_crash(self) -> None:
        """A loop that was killed could not zero the force, but opening and closing does."""
        if self._process.wait() == 0:
            return
        driver = make_driver(self.profile)
        if driver.is_serial:  # A maker's library may be what crashed.
            with contextlib.suppress(DeviceError, OSError), contextlib.closing(driver):
                driver.open()
