"""Opening a haptic device by the name of its profile."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from devices.errors import DeviceError
from devices.haptics.discovery import discover
from devices.haptics.emulators.puppet import Puppet
from devices.haptics.far_end import FarEnd
from devices.haptics.loop import HapticLoop
from devices.haptics.profile import SCALES, VERSION, Profile
from immersive.errors import ImmersiveError
from immersive.files import shipped
from immersive.scene.toml_files import read_toml

_log = logging.getLogger(__name__)
Device = str | os.PathLike[str]


def shipped_profiles() -> dict[str, Profile]:
    paths = sorted((shipped("config") / "haptics").glob("*.toml"), key=lambda path: path.stem)
    return {path.stem: _read(path) for path in paths}


def profile_named(name_or_path: Device) -> Profile:
    """Return a file's profile or, if there is no such file, the shipped one of that name."""
    typed = os.fspath(name_or_path)
    # os.path answers False for names that pathlib raises on.
    if os.path.isfile(path := os.path.expanduser(typed)):  # noqa: PTH111, PTH113
        return _read(Path(path))
    known = shipped_profiles()
    if profile := known.get(typed.strip().lower().replace("_", "-")):
        return profile
    raise ImmersiveError(
        f"{typed!r} is neither a profile's file nor a shipped profile. Use {', '.join(known)}. "
        "A port goes after --address."
    )


def _read(path: Path) -> Profile:
    return read_toml(path, Profile, VERSION, "haptic profile")


@contextmanager
def as_immersive_error() -> Iterator[None]:
    try:
        yield
    except DeviceError as error:
        raise ImmersiveError(str(error)) from error


class Haptics(HapticLoop):
    """A haptic device with its 1 kHz loop running. Close it, or use it in a `with`.

    Args:
        device: a shipped profile's name, or a profile's file. None is the one device that USB
            identifies or, if there is none, an emulator.
        address: the serial port, the service's URL, or the maker's library.
        emulate: use an emulator, held by a simulated hand.
        workspace_scale: metres of the tool for each metre of the handle.
        force_scale: newtons at the handle for each newton on the tool.
        spin: end each wait busily, for less jitter and more CPU.
        led: let `puppet.lead` move an emulator's hand, which otherwise presses down every 2 s.
    """

    def __init__(
        self,
        device: Device | None = None,
        *,
        address: str | None = None,
        emulate: bool = False,
        workspace_scale: float | None = None,
        force_scale: float | None = None,
        spin: bool = False,
        led: bool = False,
    ) -> None:
        if address is not None and (emulate or device is None):
            raise ImmersiveError(
                "--address needs the device's profile, and cannot go with --emulate. "
                "For example: immersive haptics test inverse3 --address COM3"
            )
        if device is None:
            device = None if emulate else _plugged_in()
            emulate = device is None
        usual = "inverse3-service" if sys.platform == "win32" else "home-built"
        profile = profile_named(usual if device is None else device)
        for key, scale in ("workspace_scale", workspace_scale), ("force_scale", force_scale):
            if scale is None:
                continue
            if not SCALES[0] <= scale <= SCALES[1]:
                raise ImmersiveError(
                    f"--{key.replace('_', '-')} is {scale:g}. "
                    f"Make it {SCALES[0]:g} to {SCALES[1]:g}."
                )
            profile = replace(profile, **{key: float(scale)})
        with as_immersive_error(), ExitStack() as helpers:
            self.puppet = Puppet() if emulate and led else None
            if self.puppet:
                helpers.callback(self.puppet.unlink)
            if emulate:
                from devices.haptics.emulators.process import EmulatorProcess

                emulator = EmulatorProcess(profile, self.puppet.name if self.puppet else "")
                helpers.callback(emulator.close)
                address = emulator.address
            super().__init__(replace(profile, address=str(address or profile.address)), spin)
            self.is_emulated, self._helpers = emulate, helpers.pop_all()

    def far_end(self, round_trip_s: float = 0.0) -> FarEnd:
        """Return the tool's end of the coupling, for a simulation in this process."""
        with as_immersive_error():
            return FarEnd(self.coupling, round_trip_s)

    def close(self) -> None:
        with self._helpers:
            super().close()


def _plugged_in() -> str | None:
    found = discover(shipped_profiles())
    if not found:
        _log.info("No haptic device was identified, so this is an emulator.")
        return None
    if len(found) == 1 and found[0].is_certain:
        return found[0].profile
    choices = " or ".join(f"{f.profile} --address {f.port}" if f.port else f.profile for f in found)
    raise ImmersiveError(f"USB does not settle which device to use. Name it: {choices}")
