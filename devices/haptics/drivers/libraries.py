"""Loading a maker's C library, which the user installs."""

import ctypes
from collections.abc import Mapping
from ctypes.util import find_library
from typing import Any

from devices.errors import DeviceError
from devices.haptics.profile import Profile

STAND_IN = "stand-in"  # As an address: our emulation of the library. A Puppet's name may follow.
Signatures = Mapping[str, tuple[Any, ...]]  # The result's type, then the arguments'.


def load(profile: Profile, names: tuple[str, ...], signatures: Signatures) -> Any:
    """Return the library at the profile's address, or else the first of `names` installed."""
    if profile.address.partition(" ")[0] == STAND_IN:
        from devices.haptics.emulators.libraries import stand_in

        return stand_in(profile).functions(signatures)
    path = profile.address or next(filter(None, map(find_library, names)), None)
    remedy = "Install the maker's software, or give the library's file as --address."
    if path is None:
        raise DeviceError(f"{profile.title} needs the library {names[0]}. {remedy}")
    try:
        library = ctypes.CDLL(path)
        for name, (result, *arguments) in signatures.items():
            function = getattr(library, name)
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        raise DeviceError(f"Cannot use {path} for {profile.title} ({error}). {remedy}") from error
    return library
