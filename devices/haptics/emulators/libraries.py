"""Stand-ins for the makers' C libraries. Calls reach them through real C function pointers."""

import re
import threading
from ctypes import CFUNCTYPE, c_void_p, cast
from types import SimpleNamespace
from typing import Any

from devices.haptics.children import Pace
from devices.haptics.drivers import openhaptics as hd
from devices.haptics.drivers.force_dimension import WATCHDOG_UNIT_S
from devices.haptics.drivers.libraries import Signatures
from devices.haptics.emulators.hand import Hand, emulated_hand
from devices.haptics.profile import Profile
from devices.haptics.shared import clock_s
from devices.haptics.vectors import ZERO, limited, rows_of

_HD_COMM_ERROR, _HD_ILLEGAL_END = 0x0302, 0x0401
_HD_CALIBRATION_STYLE, _HD_INKWELL = 0x2555, 4
_HD_CALIBRATED, _HD_NEEDS_UPDATE = 0x5000, 0x5001
_DHD_STATUS_RESET, _DHD_STATUS_FORCE, _DHD_STATUS_OFF_CAUSE = 3, 5, 14
_DHD_OFF_BY_WATCHDOG, _DHD_OFF_BY_SOFTWARE = 3, 4


class StandIn:
    """A function such as dhdSetForce is the method set_force."""

    def __init__(self, hand: Hand) -> None:
        self.hand, self.is_plugged, self.is_open, self.is_enabled = hand, True, False, False
        self._began_s = clock_s()

    def functions(self, signatures: Signatures) -> SimpleNamespace:
        library = SimpleNamespace()
        for name, types in signatures.items():
            method = getattr(self, "_".join(re.findall("[A-Z][a-z]*", name)).lower())
            # ctypes cannot return a structure or a string from a callback.
            setattr(library, name, method if "Error" in name else CFUNCTYPE(*types)(method))
        return library

    def _advance(self) -> None:
        self.hand.advance(clock_s() - self._began_s)


class Dhd(StandIn):
    has_watchdog = is_wristed = is_calibrated = True
    has_gripper = False
    off_cause = 0
    _is_expert = _emulates_button = False
    _watchdog_s = _max_force_n = float("inf")
    _commanded_s = 0.0

    def open(self) -> int:
        self.is_open = self.is_plugged
        return self._result()

    def close(self, device: int) -> int:
        self.is_open = False
        return 0

    def stop(self, device: int) -> int:
        return self.enable_force(0, device)

    def error_get_last_str(self) -> bytes:
        return b"no device found"

    def enable_expert_mode(self) -> int:
        self._is_expert = True
        return 0

    def disable_expert_mode(self) -> int:
        self._is_expert = False
        return 0

    def set_watchdog(self, units: int, device: int) -> int:
        if not (self._is_expert and self.has_watchdog):
            return -1
        self._watchdog_s = units * WATCHDOG_UNIT_S or float("inf")
        return self._result()

    def set_max_force(self, force_n: float, device: int) -> int:
        self._max_force_n = force_n
        return self._result()

    def enable_force(self, is_on: int, device: int) -> int:
        self.is_enabled, self.hand.force_n, self._commanded_s = bool(is_on), ZERO, clock_s()
        if not is_on:
            self.off_cause = _DHD_OFF_BY_SOFTWARE
        return self._result()

    def set_force(self, x: float, y: float, z: float, device: int) -> int:
        self._watch()
        self._commanded_s = clock_s()
        if self.is_enabled:
            self.hand.command(limited((x, y, z), self._max_force_n))
        return self._result()

    def get_position(self, x: Any, y: Any, z: Any, device: int) -> int:
        self._watch()
        self._advance()
        x[0], y[0], z[0] = self.hand.reading_m()
        return self._result()

    def has_wrist(self, device: int) -> bool:
        return self.is_wristed

    def get_orientation_frame(self, rows: Any, device: int) -> int:
        for index, value in enumerate(rows_of(self.hand.orientation)):
            rows[index] = value
        return self._result()

    def get_button_mask(self, device: int) -> int:
        return self.hand.buttons & ~int(self.has_gripper and not self._emulates_button)

    def has_active_gripper(self, device: int) -> bool:
        return self.has_gripper

    def emulate_button(self, is_on: int, device: int) -> int:
        self._emulates_button = bool(is_on)
        return self._result() if self.has_gripper else -1

    def get_status(self, status: Any, device: int) -> int:
        self._watch()
        status[_DHD_STATUS_RESET] = not self.is_calibrated
        status[_DHD_STATUS_FORCE], status[_DHD_STATUS_OFF_CAUSE] = self.is_enabled, self.off_cause
        return self._result()

    def _watch(self) -> None:
        if self.is_enabled and clock_s() - self._commanded_s > self._watchdog_s:
            self.is_enabled, self.hand.force_n, self.off_cause = False, ZERO, _DHD_OFF_BY_WATCHDOG

    def _result(self) -> int:
        return 0 if self.is_open and self.is_plugged else -1


class Hd(StandIn):
    styles, calibration, calibrated_by = _HD_INKWELL, _HD_CALIBRATED, 0
    _is_in_frame = _is_running = False

    def __init__(self, hand: Hand) -> None:
        super().__init__(hand)
        self.errors: list[int] = []

    def init_device(self, name: bytes | None) -> int:
        self.is_open = self.is_plugged
        if not self.is_open:
            self.errors.append(_HD_COMM_ERROR)
        return 0 if self.is_open else hd.INVALID_HANDLE

    def disable_device(self, device: int) -> None:
        self.is_open = self.is_enabled = False

    def get_error(self) -> hd.ErrorInfo:
        return hd.ErrorInfo(self.errors.pop() if self.errors else 0, 0, 0)

    def check_calibration(self) -> int:
        return self.calibration

    def update_calibration(self, style: int) -> None:
        if self.calibration == _HD_NEEDS_UPDATE and style & self.styles:
            self.calibration, self.calibrated_by = _HD_CALIBRATED, style

    def enable(self, capability: int) -> None:
        self.is_enabled |= capability == hd.FORCE_OUTPUT

    def schedule_asynchronous(self, callback: Any, data: int | None, priority: int) -> int:
        self._callback = cast(cast(callback, c_void_p).value or 0, type(callback))
        return 1

    def unschedule(self, job: int) -> None:
        del self._callback

    def start_scheduler(self) -> None:
        self._is_running, self._thread = True, threading.Thread(target=self._servo, daemon=True)
        self._thread.start()

    def stop_scheduler(self) -> None:
        self._is_running = False
        self._thread.join()

    def begin_frame(self, device: int) -> None:
        self._is_in_frame = True
        self._advance()

    def end_frame(self, device: int) -> None:
        if not (self._is_in_frame and self.is_plugged):
            self.errors.append(_HD_ILLEGAL_END if self.is_plugged else _HD_COMM_ERROR)
        self._is_in_frame = False

    def get_doublev(self, name: int, values: Any) -> None:
        if name == hd.POSITION_MM:
            values[0], values[1], values[2] = (1000 * value for value in self.hand.reading_m())
        elif name == hd.TRANSFORM:
            for index, value in enumerate(rows_of(self.hand.orientation)):
                values[4 * (index % 3) + index // 3] = value
            values[12], values[13], values[14] = (1000 * value for value in self.hand.reading_m())
            values[15] = 1.0

    def get_integerv(self, name: int, values: Any) -> None:
        if name == hd.BUTTONS:
            values[0] = self.hand.buttons
        elif name == _HD_CALIBRATION_STYLE:
            values[0] = self.styles

    def set_doublev(self, name: int, values: Any) -> None:
        if name == hd.FORCE and self._is_in_frame and self.is_enabled:
            self.hand.command((values[0], values[1], values[2]))

    def _servo(self) -> None:
        pace = Pace()
        while self._is_running and self._callback(None):
            pace.wait()


def stand_in(profile: Profile) -> StandIn:
    hand = emulated_hand(profile, profile.address.partition(" ")[2])
    return (Dhd if profile.driver == "force-dimension" else Hd)(hand)
