"""A radio link with delay, jitter, loss and blackouts. It reads no clock."""

import heapq
import random
from typing import Generic, TypeVar

from immersive.scene.dig_spec import LinkSpec

MAX_BYTES = 32 << 20
SILENCE_S = 0.2  # After so long without a packet, beyond the jitter, the link counts as lost.
_HEADER_BYTES = 1024  # About what Python spends on a small packet.
T = TypeVar("T")


def in_blackout(link: LinkSpec, time_s: float) -> bool:
    for start_s, length_s in link.blackouts:
        since_s = time_s - start_s
        if since_s >= 0 and (since_s % link.repeat_s if link.repeat_s else since_s) < length_s:
            return True
    return False


class Channel(Generic[T]):
    """One way of a link, for packets of which only the newest matters.

    In a blackout `link` is None, and whatever is sent or arrives is lost. So is a packet that
    would put more than MAX_BYTES in flight.
    """

    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed)
        self._flying: list[tuple[float, int, int, T]] = []
        self._sent = self._newest = self.bytes = 0
        self._one_way_s = self._patient_until_s = 0.0

    def send(self, packet: T, now_s: float, link: LinkSpec | None, size_bytes: int = 0) -> float:
        """Return how long to pause between such packets, if they are not to fill the link."""
        if link is None:
            return 0.0
        one_way_s, size_bytes = link.round_trip_s / 2, size_bytes + _HEADER_BYTES
        if one_way_s > self._one_way_s or not self._sent:  # The gap that this opens is no fault.
            self._patient_until_s = now_s + one_way_s + link.jitter_s + SILENCE_S
        self._one_way_s, self._sent = one_way_s, self._sent + 1
        if self._random.random() >= link.loss and self.bytes + size_bytes <= MAX_BYTES:
            due_s = now_s + one_way_s + link.jitter_s * self._random.random()
            self.bytes += size_bytes
            heapq.heappush(self._flying, (due_s, self._sent, size_bytes, packet))
        return 1.5 * (one_way_s + link.jitter_s) * size_bytes / MAX_BYTES

    def receive(self, now_s: float, link: LinkSpec | None) -> T | None:
        """Return the newest packet that has just arrived, unless it was overtaken."""
        newest = None
        while self._flying and self._flying[0][0] <= now_s:
            _, number, size_bytes, packet = heapq.heappop(self._flying)
            self.bytes -= size_bytes
            if link is not None and number > self._newest:
                self._newest, newest = number, packet
                until_s = now_s + link.jitter_s + SILENCE_S
                self._patient_until_s = max(self._patient_until_s, until_s)
        return newest

    def is_heard(self, now_s: float) -> bool:
        return now_s <= self._patient_until_s
