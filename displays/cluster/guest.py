"""A guest's side of a party."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from displays.cluster import protocol
from displays.cluster.follower import Follower
from displays.cluster.keys import Key

_POLL_S = 0.01
_STALE_S = 1.5  # With no tick for so long, what is posted would only queue up and grow old.
_HEAVY_IN_FLIGHT = 2


class News(NamedTuple):
    """A tick, and what the host kept when it published that."""

    payload: bytes
    kept: dict[str, bytes]
    arrived_s: float


class GuestLink(Follower):
    """Until `start` it is a Follower, to fetch files with. A thread then takes it over.

    That thread renews `news`, and calls `hear(topic, payload)`.
    """

    _silence_ms = protocol.PARTY_SILENCE_MS

    def __init__(self, name: str, host: str, port: int, key: Key | None) -> None:
        super().__init__(name, host, port, key)
        self.news: News | None = None
        self.hear: Callable[[str, bytes], None] = lambda *_: None
        self._outbox: deque[protocol.Post] = deque(maxlen=256)
        self._heavy = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="guest", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        super().close()

    @property
    def silent_s(self) -> float:
        return math.inf if self.news is None else time.monotonic() - self.news.arrived_s

    def post(self, topic: str, payload: bytes, heavy: bool = False) -> None:
        """It may be lost, and a `heavy` one is while others are on their way. Any thread may."""
        if self.news is None or self.silent_s < _STALE_S:
            self._outbox.append(protocol.Post(topic, payload, heavy))

    def _keep_up(self) -> None:
        while not (self._closing.is_set() or self.dismissed):
            if (tick := self.next(_POLL_S)) is not None:
                self.news = News(tick.payload, dict(self._kept), time.monotonic())
            self._heavy *= self.connected
            while self._outbox:
                post = self._outbox.popleft()
                if self.connected and not (post.heavy and self._heavy >= _HEAVY_IN_FLIGHT):
                    self._heavy += post.heavy
                    self._send(post)

    def _on_post(self, message: protocol.Post | protocol.Got) -> None:
        if isinstance(message, protocol.Post):
            self.hear(message.topic, message.payload)
        else:
            self._heavy = max(self._heavy - 1, 0)
