"""The errors of displays and devices, as our own."""

from collections.abc import Iterator
from contextlib import contextmanager

from devices.errors import DeviceError
from displays.errors import DisplayError
from immersive.errors import ImmersiveError


@contextmanager
def display_errors() -> Iterator[None]:
    try:
        yield
    except (DisplayError, DeviceError) as error:
        raise ImmersiveError(str(error)) from error
