"""The loop's own process: it opens the device, ticks, reconnects, and leaves force at zero."""

import contextlib
import gc
import math
import sys
import time

import msgspec

from devices.errors import DeviceError
from devices.haptics.children import Lifeline, Pace
from devices.haptics.controller import Controller, State
from devices.haptics.drivers import Driver, make_driver
from devices.haptics.profile import Profile
from devices.haptics.shared import Shared, clock_s

SILENT_S = 3.0  # Long enough for a board that restarts when its port is opened.
RETRY_S = 0.1


class Servo:
    def __init__(self, profile: Profile, shared: Shared, lifeline: Lifeline, spin: bool) -> None:
        self._profile, self._shared, self._lifeline, self._spin = profile, shared, lifeline, spin
        self._controller = Controller(profile, shared)
        self._has_worked = self._is_unhomed = False

    def run(self) -> None:
        """Serve until told to end. A device that never answered is not tried again."""
        driver = make_driver(self._profile)
        gc.freeze()
        while not self._lifeline.is_cut:
            try:
                self._serve(driver)
            except (DeviceError, OSError, ValueError) as error:
                self._report(error)
                if not self._has_worked:
                    break
                if driver.needs_homing:
                    # Opening it again takes wherever the handle lies for home.
                    self._shared.stopped = self._is_unhomed = True
                self._controller.idle(State.UNPLUGGED, clock_s())
                time.sleep(RETRY_S)
        self._controller.idle(State.ENDED, clock_s())

    def _serve(self, driver: Driver) -> None:
        controller, shared = self._controller, self._shared
        try:
            driver.open()
            controller.attach(driver.has_watchdog)
            pace, opened_s = Pace(self._spin), clock_s()
            while not self._lifeline.is_cut:
                if self._is_unhomed and not shared.stopped:
                    self._is_unhomed = False
                    return
                now_s = clock_s()
                driver.send(controller.tick(driver.receive(), now_s))
                if not self._has_worked and controller.handle.seen_s > -math.inf:
                    self._has_worked = True
                    shared.trouble.write(b"")
                if now_s - max(controller.handle.seen_s, opened_s) > SILENT_S:
                    raise DeviceError(
                        f"{self._name()} gives no position within `reach_m`. "
                        "Check its power, its address and its profile."
                    )
                pace.wait()
        finally:
            with contextlib.suppress(DeviceError, OSError):
                driver.close()

    def _report(self, error: Exception) -> None:
        text = str(error)
        if not isinstance(error, DeviceError):
            text = f"The link to {self._name()} failed ({text}). Check its cable and address."
        self._shared.trouble.write(text.encode(errors="replace"))

    def _name(self) -> str:
        profile = self._profile
        return f"{profile.title} at {profile.address}" if profile.address else profile.title


def main(coupling: str, profile_json: str, pacing: str) -> None:
    with Lifeline() as lifeline:
        shared, profile = Shared(coupling), msgspec.json.decode(profile_json, type=Profile)
        try:
            Servo(profile, shared, lifeline, pacing == "spin").run()
        finally:
            shared.unlink()  # The parent may not be there to do it.


if __name__ == "__main__":
    main(*sys.argv[1:])
