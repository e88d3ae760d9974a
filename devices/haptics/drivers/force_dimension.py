"""Force Dimension's omega, delta and sigma, through the maker's DHD library."""

import sys
from ctypes import POINTER, c_bool, c_byte, c_char_p, c_double, c_int, c_ubyte, c_uint, pointer
from typing import Any

from devices.errors import DeviceError
from devices.haptics.drivers import Driver, Sample
from devices.haptics.drivers.libraries import Signatures, load
from devices.haptics.shared import clock_s
from devices.haptics.vectors import ZERO, Vec3, turn_of

WATCHDOG_UNIT_S = 125e-6
_WATCHDOG_S = 0.02
# On Windows, the plain names are those of the 32-bit libraries in the same folder.
_LIBRARIES = ("dhd64", "drd64") if sys.platform == "win32" else ("dhd", "drd")
_STATUS_SLOTS = 32  # Version 3.7 fills 16, and 3.16 fills 17.
_IS_RESETTING, _IS_FORCE_ON, _OFF_CAUSE = 3, 5, 14
_SAFETY_CUTS = 1, 2, 6  # The device's force button, its speed limit and its dead-man switch.
SIGNATURES: Signatures = {
    "dhdOpen": (c_int,),
    "dhdClose": (c_int, c_byte),
    "dhdStop": (c_int, c_byte),
    "dhdErrorGetLastStr": (c_char_p,),
    "dhdEnableExpertMode": (c_int,),
    "dhdDisableExpertMode": (c_int,),
    "dhdSetWatchdog": (c_int, c_ubyte, c_byte),
    "dhdSetMaxForce": (c_int, c_double, c_byte),
    "dhdEnableForce": (c_int, c_ubyte, c_byte),
    "dhdSetForce": (c_int, c_double, c_double, c_double, c_byte),
    "dhdGetPosition": (c_int, *[POINTER(c_double)] * 3, c_byte),
    "dhdHasWrist": (c_bool, c_byte),
    "dhdGetOrientationFrame": (c_int, POINTER(c_double), c_byte),
    "dhdGetButtonMask": (c_uint, c_byte),
    "dhdHasActiveGripper": (c_bool, c_byte),
    "dhdEmulateButton": (c_int, c_ubyte, c_byte),
    "dhdGetStatus": (c_int, POINTER(c_int), c_byte),
}


class ForceDimension(Driver):
    _dhd: Any = None
    _id = -1
    _sent_s = 0.0

    def open(self) -> None:
        dhd = self._dhd = self._dhd or load(self._profile, _LIBRARIES, SIGNATURES)
        self._id = self._checked(dhd.dhdOpen())
        if self._status()[_IS_RESETTING]:
            raise DeviceError(
                f"{self._profile.title} is not calibrated. Calibrate it as its manual says, once "
                "after each power-up."
            )
        self._checked(dhd.dhdSetMaxForce(self._profile.max_force_n, self._id))
        dhd.dhdEnableExpertMode()
        # Older controllers have none.
        self.has_watchdog = dhd.dhdSetWatchdog(round(_WATCHDOG_S / WATCHDOG_UNIT_S), self._id) >= 0
        dhd.dhdDisableExpertMode()
        self._has_wrist = dhd.dhdHasWrist(self._id)
        if dhd.dhdHasActiveGripper(self._id):  # Only then does closing it press button 1.
            self._checked(dhd.dhdEmulateButton(1, self._id))
        self._checked(dhd.dhdSetForce(*ZERO, self._id))
        self._checked(dhd.dhdEnableForce(1, self._id))
        self._sent_s = clock_s()

    def send(self, force_n: Vec3) -> None:
        if clock_s() - self._sent_s >= _WATCHDOG_S:  # The watchdog may have cut the force.
            self._checked(self._dhd.dhdSetForce(*ZERO, self._id))
            status = self._status()
            # Enabling force would override the device's own safety switches too.
            if status[_IS_FORCE_ON] or status[_OFF_CAUSE] not in _SAFETY_CUTS:
                self._checked(self._dhd.dhdEnableForce(1, self._id))
        self._sent_s = clock_s()
        self._checked(self._dhd.dhdSetForce(*force_n, self._id))

    def receive(self) -> Sample:
        x, y, z = c_double(), c_double(), c_double()
        self._checked(self._dhd.dhdGetPosition(pointer(x), pointer(y), pointer(z), self._id))
        turn = None
        if self._has_wrist:
            self._checked(self._dhd.dhdGetOrientationFrame(rows := (c_double * 9)(), self._id))
            turn = turn_of(list(rows))
        return Sample((x.value, y.value, z.value), self._dhd.dhdGetButtonMask(self._id), turn)

    def close(self) -> None:
        if self._id >= 0:
            self._dhd.dhdSetForce(*ZERO, self._id)
            self._dhd.dhdStop(self._id)
            self._dhd.dhdClose(self._id)
            self._id = -1

    def _status(self) -> list[int]:
        self._checked(self._dhd.dhdGetStatus(status := (c_int * _STATUS_SLOTS)(), self._id))
        return list(status)

    def _checked(self, result: int) -> int:
        if result < 0:
            cause = self._dhd.dhdErrorGetLastStr().decode(errors="replace")
            raise DeviceError(
                f"{self._profile.title} failed: {cause}. Check its cable, its power, and that you "
                "may use its USB device."
            )
        return result
