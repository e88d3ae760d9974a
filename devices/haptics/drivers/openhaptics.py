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
_COMMAND_S = 0.015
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
}


class OpenHaptics(Driver):
    _hd: Any = None
    _id = INVALID_HANDLE

    def open(self) -> None:
        hd = self._hd = self._hd or load(self._profile, ("HD", "hd"), SIGNATURES)
        self._command = ZERO, 0.0
        self._samples: list[Sample] = []
        self._error, self._is_at_zero = 0, True
        device = hd.hdInitDevice(None)
        if (code := hd.hdGetError().code) or device == INVALID_HANDLE:
            raise self._failure(code)
        self._id, self._callback = device, _Callback(self._frame)
        hd.hdEnable(FORCE_OUTPUT)
        self._job = hd.hdScheduleAsynchronous(self._callback, None, _TOP_PRIORITY)
        hd.hdStartScheduler()
        if code := hd.hdGetError().code:
            raise self._failure(code)

    def send(self, force_n: Vec3) -> None:
        self._command = force_n, clock_s()

    def receive(self) -> Sample | None:
        if self._error:
            raise self._failure(self._error)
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

    def _frame(self, user_data: int | None) -> int:
        """Run in the library's thread, which outlives a stall of ours: old commands lapse."""
        hd, position_mm, buttons = self._hd, (c_double * 3)(), c_int()
        force_n, sent_s = self._command
        if self._error or clock_s() - sent_s > _COMMAND_S:
            force_n = ZERO
        hd.hdBeginFrame(self._id)
        hd.hdGetDoublev(POSITION_MM, position_mm)
        hd.hdGetDoublev(TRANSFORM, columns := (c_double * 16)())
        hd.hdGetIntegerv(BUTTONS, pointer(buttons))
        hd.hdSetDoublev(FORCE, (c_double * 3)(*force_n))
        hd.hdEndFrame(self._id)
        self._is_at_zero = force_n == ZERO
        self._error = hd.hdGetError().code or self._error
        x, y, z = position_mm
        turn = turn_of([columns[4 * column + row] for row in range(3) for column in range(3)])
        self._samples = [Sample((x / 1000, y / 1000, z / 1000), buttons.value, turn)]
        return _CONTINUE

    def _failure(self, code: int) -> DeviceError:
        return DeviceError(
            f"{self._profile.title} failed with OpenHaptics error {code:#06x}. Check its cable and "
            "power, and pair it in the maker's set-up program."
        )
