"""One driver for each kind of device. Each speaks metres and newtons, in the device's own axes."""

from abc import ABC, abstractmethod
from importlib import import_module
from typing import NamedTuple

from devices.haptics.profile import Profile
from devices.haptics.vectors import Turn, Vec3

_CLASSES = {
    "inverse3": ("inverse3", "Inverse3"),
    "inverse3-service": ("service", "Inverse3Service"),
    "2diy": ("twodiy", "TwoDiy"),
    "home-built": ("home_built", "HomeBuilt"),
    "force-dimension": ("force_dimension", "ForceDimension"),
    "openhaptics": ("openhaptics", "OpenHaptics"),
}


class Sample(NamedTuple):
    """`buttons` has a bit for each, with button 1 lowest. `orientation` is the grip's, if any."""

    position_m: Vec3
    buttons: int = 0
    orientation: Turn | None = None


class Driver(ABC):
    """A lost link raises DeviceError or OSError. After `close`, a driver can be opened again."""

    has_watchdog = False
    needs_homing = False
    is_serial = False

    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    @abstractmethod
    def open(self) -> None:
        """Connect, with force at zero. This may wait."""

    @abstractmethod
    def send(self, force_n: Vec3) -> None:
        """Command a force, and ask for a sample, without waiting for it."""

    @abstractmethod
    def receive(self) -> Sample | None:
        """Return the newest sample since the last call, if there is one, without waiting."""

    @abstractmethod
    def close(self) -> None:
        """Zero the force and disconnect, however far `open` came."""


def make_driver(profile: Profile) -> Driver:
    module, name = _CLASSES[profile.driver]
    driver: Driver = getattr(import_module(f"{__name__}.{module}"), name)(profile)
    return driver
