"""Emulators in a thread of the test, so that it can feel the hand and pull the cable."""

import math
import sys
import threading
import time
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

from devices.haptics.emulators.hand import Hand
from devices.haptics.emulators.service import ServiceEmulator
from devices.haptics.emulators.terminal import TerminalEmulator
from devices.haptics.vectors import ZERO
from tests.devices.haptics.bench import PROFILES
from tests.support.child import wait_until


class Rig:
    def __init__(self, name, hand):
        profile, self.hand = PROFILES[name], hand
        is_service = name == "inverse3-service"
        if sys.platform == "win32" and not is_service:
            pytest.skip("Windows has no pseudo-terminals")
        self.emulator = ServiceEmulator(hand) if is_service else TerminalEmulator(profile, hand)
        self.profile = replace(profile, address=self.emulator.address, soft_start_s=0.1)
        self.errands, self.is_running = [], True

    def serve(self):
        while self.is_running:
            self.emulator.poll(0.002)
            if self.errands:
                self.errands[0]()
                self.errands.pop(0)

    def between_polls(self, errand):
        self.errands.append(errand)
        wait_until(lambda: not self.errands)

    @property
    def force_n(self):
        return math.hypot(*self.hand.force_n)


@contextmanager
def rig(name, **hand):
    made = Rig(name, Hand(**{"intent_m": lambda time_s: ZERO, **hand}))
    thread = threading.Thread(target=made.serve)
    thread.start()
    try:
        yield made
    finally:
        made.is_running = False
        thread.join()
        made.emulator.close()


def exchange(driver, force_n=ZERO):
    """Command a force until a sample comes."""

    def once():
        driver.send(force_n)
        time.sleep(0.001)
        return driver.receive()

    return wait_until(once, "a sample")
