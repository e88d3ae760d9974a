"""The voice loop: who hears whom, and how late."""

import heapq
import itertools
import random
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from immersive.scene.dig_spec import LinkSpec

_MOST_IN_FLIGHT = 20_000
Deliver = Callable[[str, str, bytes], None]


class Station(NamedTuple):
    """One whose radio has failed is not `working`. `contact` is with the other side."""

    on_earth: bool
    working: bool = True
    contact: bool = True


class VoiceLoop:
    """Those on one side hear each other at once, and the other side over the link.

    Its own thread calls `deliver(listener, speaker, frame)`. Any thread may `say`.
    """

    def __init__(self, deliver: Deliver) -> None:
        self.stations: dict[str, Station] = {}
        self.link, self._deliver = LinkSpec(), deliver
        self._flying: list[tuple[float, int, str, str, bytes]] = []
        self._last_due_s: dict[tuple[str, str], float] = {}
        self._serials, self._random = itertools.count(), random.Random(0)
        self._changed, self._closing = threading.Condition(), False
        self._thread = threading.Thread(target=self._carry, name="voice", daemon=True)
        self._thread.start()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()

    def say(self, speaker: str, frame: bytes) -> None:
        stations, link, now_s = self.stations, self.link, time.monotonic()
        if (own := stations.get(speaker)) is None or not own.working:
            return
        with self._changed:
            for listener, other in stations.items():
                due_s, crosses = now_s, own.on_earth != other.on_earth
                if listener == speaker or not other.working or len(self._flying) > _MOST_IN_FLIGHT:
                    continue
                if crosses and not (own.contact and other.contact):
                    continue
                if crosses:
                    # What is lost leaves a gap, and does not hurry the rest.
                    heard = frame if self._random.random() >= link.loss else bytes(len(frame))
                    due_s += link.round_trip_s / 2 + link.jitter_s * self._random.random()
                pair = listener, speaker
                due_s = self._last_due_s[pair] = max(due_s, self._last_due_s.get(pair, 0.0))
                packet = due_s, next(self._serials), *pair, heard if crosses else frame
                heapq.heappush(self._flying, packet)
            self._changed.notify()

    def _carry(self) -> None:
        while True:
            with self._changed:
                while not (self._closing or (self._flying and self._wait_s() <= 0)):
                    self._changed.wait(self._wait_s() if self._flying else None)
                if self._closing:
                    return
                _, _, listener, speaker, frame = heapq.heappop(self._flying)
            self._deliver(listener, speaker, frame)

    def _wait_s(self) -> float:
        return self._flying[0][0] - time.monotonic()
