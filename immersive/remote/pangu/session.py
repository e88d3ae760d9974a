"""One client's conversation: each request is read whole, and then answered."""

import logging
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from immersive.errors import ImmersiveError
from immersive.remote.pangu import wire
from immersive.remote.pangu.changes import CHANGES, DETECTOR_REQUESTS
from immersive.remote.pangu.questions import QUESTIONS

if TYPE_CHECKING:
    from immersive.remote.pangu.service import Service

_GOODBYE, _QUIT = 0, 27
_OKAY = [wire.words(wire.Reply.OKAY)]
_log = logging.getLogger(__name__)


class Session:
    """`frame` counts its images, and chooses their noise. `imaged_us` is when the last was made."""

    def __init__(self, service: "Service") -> None:
        self.service, self.settings = service, service.latest
        self.frame, self.imaged_us = 0, math.nan
        self._greeted = self.ended = False

    def answer(self, data: bytearray) -> tuple[int, Sequence[Any]]:
        (number,), at = wire.read_arguments("u", data, 0)
        if not self._greeted:
            if number >> 8 != 1:
                raise wire.UnreadableError(f"Version {number:#010x} is not PANGU's protocol 1.")
            self._greeted = True
            return at, _OKAY
        if number in (_GOODBYE, _QUIT):
            self.ended = True
            self.service.stopped |= number == _QUIT
            return at, _OKAY if number == _QUIT else []
        if number not in CHANGES and number not in QUESTIONS:
            raise wire.UnreadableError(f"Request {number} is not supported.")
        form = (CHANGES.get(number) or QUESTIONS[number])[0]
        if number in DETECTOR_REQUESTS[2:] and not self.service.conventions.detector_camera:
            values, at = wire.read_arguments(form[1:], data, at)
            values.insert(0, None)
        else:
            values, at = wire.read_arguments(form, data, at)
        try:
            return at, self._carry_out(number, values)
        except ImmersiveError as error:
            self.service.tell_once(f"Request {number} was refused. {error}")
            return at, [wire.error(str(error))]
        except Exception as error:  # One client's request must not end the others' runs.
            _log.exception("Request %d failed.", number)
            return at, [wire.error(f"Request {number} failed: {error!r}")]

    def _carry_out(self, number: int, values: list[Any]) -> Sequence[Any]:
        numbers = (value for value in values if isinstance(value, float | np.ndarray))
        if not all(np.all(np.abs(value) < 1e30) for value in numbers):
            raise ImmersiveError("A number is not finite.")
        if number in QUESTIONS:
            return QUESTIONS[number][1](self, *values)
        self.change(number, *values)
        return _OKAY

    def change(self, number: int, *values: Any) -> None:
        settings = CHANGES[number][1](self.service, self.settings, *values)
        self.settings = self.service.latest = settings
