"""Opening the emulator that a profile calls for, and running it as a child process."""

import sys
from contextlib import closing

import msgspec

from devices.errors import DeviceError
from devices.haptics.children import Lifeline
from devices.haptics.emulators.hand import emulated_hand
from devices.haptics.emulators.service import ServiceEmulator
from devices.haptics.emulators.terminal import TerminalEmulator
from devices.haptics.profile import Profile

POLL_S = 0.005


def open_emulator(
    profile: Profile, port: int = 0, puppet: str = ""
) -> TerminalEmulator | ServiceEmulator:
    hand = emulated_hand(profile, puppet)
    if profile.driver == "inverse3-service":
        return ServiceEmulator(hand, port)
    return TerminalEmulator(profile, hand)


def main(profile_json: str, puppet: str) -> None:
    lifeline = Lifeline()
    try:
        emulator = open_emulator(msgspec.json.decode(profile_json, type=Profile), puppet=puppet)
    except DeviceError as error:
        print("failed", error)
        return
    with lifeline, closing(emulator):
        print("at", emulator.address, flush=True)
        while not lifeline.is_orphaned:  # Through a Ctrl-C, so that the loop can zero it first.
            emulator.poll(POLL_S)


if __name__ == "__main__":
    main(*sys.argv[1:])
