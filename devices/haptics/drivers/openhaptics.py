"""The Touch and other Phantoms, through OpenHaptics' HD library and its own servo thread."""

import time
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_uint,
    c_ulong,
    c_ushort,
    c_void_p,
    pointer,
)
from typing import Any

from devices.errors import DeviceError
from devices.haptics.drivers import Driver, Sample
from devices.haptics.drivers.libraries import Signatures, load
from devices.haptics.shared import clock_s
from devices.haptics.vectors import ZERO, Vec3, turn_of

BUTTONS, POSITION_MM, TRANSFORM, FORCE, FORCE_OUTPUT = 0x2000, 0x2050, 0x2052, 0x2700, 0x4000
INVALID_HANDLE = 0xFFFFFFFF
_CONTINUE, _TOP_PRIORITY = 1, 0xFFFF
_CALIBRATION_STYLE, _AUTO, _INKWELL = 0x2555, 2, 4
_NEEDS_UPDATE, _NEEDS_HAND = 0x5001, 0x5002
_FORCE_ERRORS = range(0x0200, 0x0300)
_MOST_ERRORS = 1000
_COMMAND_S = 0.015
_INKWELL_S = 2.0  # Less than the silence at which the loop gives up without saying why.
_Callback = CFUNCTYPE(c_uint, c_void_p)


class ErrorInfo(Structure):
    _fields_ = (("code", c_uint), ("internal_code", c_int), ("device", c_uint))


SIGNATURES: Signatures = {
    "hdInitDevice": (c_uint, c_char_p),
    "hdDisableDevice": (None, c_uint),
    "hdGetError": (ErrorInfo,),
    "hdEnable": (None, c_uint),
    "hdScheduleAsynchronous": (c_ulong, _Callback, c_void_p, c_ushort),
    "hdUnschedule": (None, c_ulong),
    "hdStartScheduler": (None,),
    "hdStopScheduler": (None,),
    "hdBeginFrame": (None, c_uint),
    "hdEndFrame": (None, c_uint),
    "hdGetDoublev": (None, c_uint, POINTER(c_double)),
    "hdGetIntegerv": (None, c_uint, POINTER(c_int)),
    "hdSetDoublev": (None, c_uint, POINTER(c_double)),
    "hdCheckCalibration": (c_uint,),
    "hdUpdateCalibration": (None, c_uint),
}


class OpenHaptics(Driver):
    _hd: Any = None
    _id = INVALID_HANDLE

    def open(self) -> None:
        hd = self._hd = self._hd or load(self._profile, ("HD", "hd"), SIGNATURES)
        self._command = ZERO, 0.0
        self._samples: list[Sample] = []
        self._error, self._is_at_zero = 0, True
        self._awaits_inkwell = self._has_updated = False
        device = hd.hdInitDevice(None)
        if (code := self._first_error()) or device == INVALID_HANDLE:
            raise self._failure(code)
        self._id, self._callback = device, _Callback(self._frame)
        hd.hdGetIntegerv(_CALIBRATION_STYLE, pointer(styles := c_int()))
        # The third style, an encoder reset, takes wherever the arm lies for its reset position.
        self._style = styles.value & _AUTO or styles.value & _INKWELL
        hd.hdEnable(FORCE_OUTPUT)
        self._job = hd.hdScheduleAsynchronous(self._callback, None, _TOP_PRIORITY)
        hd.hdStartScheduler()
        if code := self._first_error():
            raise self._failure(code)
        self._opened_s = clock_s()

    def send(self, force_n: Vec3) -> None:
        self._command = force_n, clock_s()

    def receive(self) -> Sample | None:
        if self._error:
            raise self._failure(self._error)
        if self._awaits_inkwell and clock_s() - self._opened_s > _INKWELL_S:
            raise DeviceError(
                f"{self._profile.title} is not calibrated. Start with its stylus in the inkwell."
            )
        return self._samples.pop() if self._samples else None

    def close(self) -> None:
        if self._id == INVALID_HANDLE:
            return
        self.send(ZERO)
        deadline_s = clock_s() + 0.5
        while not (self._is_at_zero or self._error) and clock_s() < deadline_s:
            time.sleep(0.001)
        self._hd.hdStopScheduler()
        self._hd.hdUnschedule(self._job)
        self._hd.hdDisableDevice(self._id)
        self._id = INVALID_HANDLE
        self._first_error()  # Any left would be blamed on the next opening.

    def _frame(self, user_data: int | None) -> int:
        """Run in the library's thread, which outlives a stall of ours: old commands lapse."""
        hd, position_mm, buttons = self._hd, (c_double * 3)(), c_int()
        force_n, sent_s = self._command
        if self._error or clock_s() - sent_s > _COMMAND_S:
            force_n = ZERO
        hd.hdBeginFrame(self._id)
        calibration = hd.hdCheckCalibration()
        hd.hdGetDoublev(POSITION_MM, position_mm)
        hd.hdGetDoublev(TRANSFORM, columns := (c_double * 16)())
        hd.hdGetIntegerv(BUTTONS, pointer(buttons))
        hd.hdSetDoublev(FORCE, (c_double * 3)(*force_n))
        hd.hdEndFrame(self._id)
        self._is_at_zero = force_n == ZERO
        code = self._first_error()
        self._error = self._error or code
        self._awaits_inkwell = self._style == _INKWELL and calibration == _NEEDS_HAND
        if self._awaits_inkwell:
            return _CONTINUE
        # An update makes the position jump, so it waits until no force is on.
        if self._style and calibration == _NEEDS_UPDATE and self._is_at_zero:
            hd.hdUpdateCalibration(self._style)
            self._first_error()  # A failed update is tried again, and a lost link shows in a frame.
            if not self._has_updated:  # The position just read may be far out.
                self._has_updated = True
                return _CONTINUE
        x, y, z = position_mm
        turn = turn_of([columns[4 * column + row] for row in range(3) for column in range(3)])
        self._samples = [Sample((x / 1000, y / 1000, z / 1000), buttons.value, turn)]
        return _CONTINUE

    def _first_error(self) -> int:
        """Empty the library's stack of errors, which gives the newest first."""
        first = 0
        for _ in range(_MOST_ERRORS):
            if not (code := self._hd.hdGetError().code):
                break
            first = code
        return first

    def _failure(self, code: int) -> DeviceError:
        remedy = "Check its cable and power, and pair it in the maker's set-up program."
        if code in _FORCE_ERRORS:
            remedy = "It pushed too hard or moved too fast. Let it cool, or lower `max_force_n`."
        return DeviceError(
            f"{self._profile.title} failed with OpenHaptics error {code:#06x}. {remedy}"
        )
