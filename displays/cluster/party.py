"""A host's guests, on a cluster's transport but with no barrier: nobody waits for anybody."""

import contextlib
import os
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import zmq

from displays.cluster import protocol
from displays.cluster.feed import Blob, Feed, Kept
from displays.cluster.gate import Closed, Gate
from displays.cluster.keys import Key
from displays.cluster.protocol import encode
from displays.cluster.shelf import Shelf
from displays.cluster.sockets import check_address, whole_ms
from displays.errors import DisplayError

MAX_GUESTS, MAX_POSTS_PER_S = 16, 400
# A guest that has not answered so many ticks gets no more, and no posts, until it has.
_TICKS_IN_FLIGHT = 24
_FAREWELL_S = 0.6
Hear = Callable[[str, str, bytes], None]


@dataclass
class _Guest:
    name: str
    instance: bytes
    feed: Feed
    wants_ticks: bool = False
    given: int = 0
    unanswered: dict[int, float] = field(default_factory=dict)
    round_trip_s: float = 0.0
    posts: tuple[int, int] = 0, 0  # A second, and how many came in it.


class Party:
    """A thread serves the guests, and calls `hear(name, topic, payload)`. No method waits.

    `refuse(name)` gives the reason why a name cannot be had, or None.
    """

    def __init__(
        self, host: str, port: int, key: Key | None, hear: Hear, refuse: Callable[[str], str | None]
    ) -> None:
        check_address(host, port, key)
        self._context, self._hear, self._refuse = zmq.Context(), hear, refuse
        self._gate = Gate(self._context, key, protocol.PARTY_SILENCE_MS, protocol.MAX_POST_BYTES)
        if isinstance(opened := self._gate.listen(host, port), Closed):
            self._context.destroy(0)
            raise DisplayError(opened.reason.replace("master", "host"))
        self.port, self._shelf = opened, Shelf(self._context)
        self._shelf.is_gentle = True
        self._guests: dict[bytes, _Guest] = {}
        self._kept: Kept = {}
        self._versions = self._ticks = 0
        self._newest: tuple[int, bytes, Kept] = 0, b"", {}
        self._outbox: deque[tuple[str, protocol.Post]] = deque(maxlen=1024)
        self._bell, self._clapper = socket.socketpair()
        self._clapper.setblocking(False)
        self._closing = False
        self._thread = threading.Thread(target=self._serve, name="party", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Tell the guests that it is over."""
        self._closing = True
        self._ring()
        self._thread.join()
        self._shelf.close()
        self._context.destroy(0)
        self._bell.close()
        self._clapper.close()

    def round_trips_s(self) -> dict[str, float]:
        """Return those of the guests who are connected."""
        return {guest.name: guest.round_trip_s for guest in list(self._guests.values())}

    def offer(self, paths: Mapping[str, Path]) -> None:
        self._shelf.offer({digest: os.fsencode(path) for digest, path in paths.items()})

    def keep(self, name: str, blob: bytes) -> None:
        """Each guest gets the newest of a name, before any tick that is published after it."""
        self._versions += 1
        self._kept = {**self._kept, name: Blob(self._versions, blob)}

    def publish(self, payload: bytes) -> None:
        self._ticks += 1
        self._newest = self._ticks, payload, self._kept
        if self._guests:
            self._ring()

    def post(self, name: str, topic: str, payload: bytes) -> None:
        """It is lost if the guest is away or behind. Any thread may call this."""
        self._outbox.append((name, protocol.Post(topic, payload)))
        self._ring()

    def _ring(self) -> None:
        with contextlib.suppress(OSError):
            self._clapper.send(b"!")

    def _serve(self) -> None:
        gate, poller = self._gate, zmq.Poller()
        sources: dict[object, Callable[[], object]] = {
            self._bell.fileno(): partial(self._bell.recv, 4096),
            gate.router: self._listen,
            gate.monitor: gate.watch,
            gate.guard: gate.check_key,
            self._shelf.answers: lambda: gate.send(*self._shelf.answer()),
        }
        for source in sources:
            poller.register(source, zmq.POLLIN)
        while not self._closing:
            for source, _ in poller.poll(1000):
                sources[source]()
            self._see_off()
            self._send()
        for peer in self._guests:
            gate.send(peer, encode(protocol.Dismiss()))
        deadline_s = time.monotonic() + _FAREWELL_S
        while self._guests and gate.monitor.poll(whole_ms(deadline_s - time.monotonic())):
            gate.watch()
            self._see_off()

    def _see_off(self) -> None:
        for peer in self._gate.departures():
            self._guests.pop(peer, None)

    def _send(self) -> None:
        number, payload, kept = self._newest
        free = {g.name: g for g in self._guests.values() if len(g.unanswered) < _TICKS_IN_FLIGHT}
        for guest in free.values():
            if not guest.wants_ticks:
                guest.feed.update(kept)
            # A tick that waits for its blobs is not replaced, or a slow link would never get one.
            elif guest.given < number and not guest.feed.holds_tick:
                guest.given, guest.unanswered[number] = number, time.monotonic()
                guest.feed.give(encode(protocol.Draw(number, False, payload)), kept)
        while self._outbox:
            name, post = self._outbox.popleft()
            if name in free and free[name].wants_ticks:
                free[name].feed.send(encode(post))

    def _listen(self) -> None:
        for peer, raw in self._gate.receive():
            message, guest = protocol.decode_to_hub(raw), self._guests.get(peer)
            if guest is not None:
                self._take(peer, guest, message)
            elif isinstance(message, protocol.Hello):
                self._greet(peer, message)
            elif protocol.other_version(raw) is not None:
                self._turn_away(peer, "The host speaks another version of the protocol.")

    def _take(self, peer: bytes, guest: _Guest, message: protocol.ToHub | None) -> None:
        now_s = time.monotonic()
        match message:
            case protocol.Ready():
                guest.wants_ticks = True
            case protocol.Drawn(number) if number in guest.unanswered:
                guest.round_trip_s += 0.2 * (now_s - guest.unanswered[number] - guest.round_trip_s)
                guest.unanswered = {n: at_s for n, at_s in guest.unanswered.items() if n > number}
            case protocol.Got():
                guest.feed.got()
            case protocol.Ask():
                self._shelf.ask(peer, message)
            case protocol.Post(topic, payload, heavy):
                second, count = guest.posts
                guest.posts = int(now_s), count + 1 if second == int(now_s) else 1
                if heavy:
                    guest.feed.send(encode(protocol.Got()))
                if guest.posts[1] <= MAX_POSTS_PER_S:
                    self._hear(guest.name, topic, payload)

    def _greet(self, peer: bytes, hello: protocol.Hello) -> None:
        taken = f"Someone else has joined as {hello.name!r}. Give another --name."
        holder = next((p for p, guest in self._guests.items() if guest.name == hello.name), None)
        reason = self._refuse(hello.name)
        if holder is None and len(self._guests) >= MAX_GUESTS:
            reason = f"The host has {MAX_GUESTS} guests, which is the limit."
        # The newest start wins, so that one who has crashed is back at once.
        if holder and self._guests[holder].instance != hello.instance and not hello.is_new:
            reason = taken
        if reason is not None:
            self._turn_away(peer, reason)
            return
        if holder is not None:
            self._turn_away(holder, taken)
        self._gate.send(peer, encode(protocol.Welcome()))
        self._guests[peer] = _Guest(
            hello.name, hello.instance, Feed(partial(self._gate.send, peer))
        )

    def _turn_away(self, peer: bytes, reason: str) -> None:
        self._guests.pop(peer, None)
        self._gate.send(peer, encode(protocol.Refused(reason)))
