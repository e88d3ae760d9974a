"""An emulator in a process of its own."""

import msgspec

from devices.errors import DeviceError
from devices.haptics.children import dismiss, spawn
from devices.haptics.drivers.libraries import STAND_IN
from devices.haptics.profile import Profile

LIBRARY_DRIVERS = "force-dimension", "openhaptics"


class EmulatorProcess:
    """An emulator beside the loop, at `address`. A library's stand-in lives in the loop itself.

    `puppet` names the Puppet that leads its hand.
    """

    def __init__(self, profile: Profile, puppet: str = "") -> None:
        self.address, self._process = f"{STAND_IN} {puppet}".strip(), None
        if profile.driver in LIBRARY_DRIVERS:
            return
        settings = msgspec.json.encode(profile).decode()
        self._process = spawn("devices.haptics.emulators.serve", settings, puppet, talks=True)
        assert self._process.stdout
        verdict, _, self.address = self._process.stdout.readline().decode().strip().partition(" ")
        if verdict != "at":
            self.close()
            raise DeviceError(self.address or f"The emulator of {profile.title} did not start.")

    def close(self) -> None:
        if self._process:
            dismiss(self._process)
