"""The frame loop's side of the web server, which is a helper process."""

import os
import secrets
import socket
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import msgspec

from displays.stream.events import Event
from displays.stream.sidecar import Sidecar
from immersive.errors import ImmersiveError
from immersive.exercise.orders import Order
from immersive.remote.web.access import Settings, tokens_of

_STARTING_S, _MOST_WAITING_BYTES = 60.0, 8 << 20


def shown_host(listen: str) -> str:
    """Return a name by which others can reach what listens there."""
    host = socket.gethostname() if listen in ("0.0.0.0", "::", "*") else listen
    return f"[{host}]" if ":" in host else host


class Portal:
    """No method waits. A view is a person's name, or "" for the browser's own display.

    Attributes:
        events, orders: what has come, for the caller to take. Each order has a ticket.
        watched: the views that someone has open.
        said: for "instructor" and "pilot", what gets their speech, on another thread.
    """

    def __init__(
        self,
        listen: str,
        port: int | None,
        usual_port: int,
        token: str | None,
        tls: str | os.PathLike[str] | None,
        stun: str | None,
    ) -> None:
        self.events: deque[Event] = deque(maxlen=2048)
        self.orders: deque[tuple[str, Order]] = deque(maxlen=256)
        self.watched: frozenset[str] = frozenset()
        self.said: dict[str, Callable[[bytes], None]] = {}
        self.port, self._refusal, self._ready = 0, "it did not start", threading.Event()
        token, pem = token or secrets.token_hex(16), tls and os.fspath(tls)
        self._settings = Settings(listen, port, usual_port, token, pem or None, stun)
        self._server = Sidecar("immersive.remote.web.server", self._hear)
        try:
            self._server.send("settings", msgspec.json.encode(self._settings))
            for _ in range(round(10 * _STARTING_S)):
                if self._ready.wait(0.1) or self._server.has_ended:
                    break
            if not self.port:
                raise ImmersiveError(f"The web server cannot listen: {self._refusal}.")
        except BaseException:
            self._server.close()
            raise

    def close(self) -> None:
        self._server.close()

    def addresses(self, browser: bool, instructor: bool) -> dict[str, str]:
        """Return the pages that are served, by title."""
        settings, tokens = self._settings, tokens_of(self._settings.token)
        root = f"http{'s' * bool(settings.tls)}://{shown_host(settings.host)}:{self.port}"
        pages = {
            "The simulator": browser and f"{root}/?token={tokens['pilot']}",
            "The instructor's page": instructor and f"{root}/instructor?token={settings.token}",
            "To watch only": f"{root}/{'instructor' * instructor}?token={tokens['viewer']}",
        }
        return {title: address for title, address in pages.items() if address}

    def show(self, view: str, planes: Any, width_px: int) -> None:
        if self._server.waiting_bytes < _MOST_WAITING_BYTES:
            self._server.send(f"planes\t{view}\t{width_px}", planes)

    def show_jpeg(self, view: str, jpeg: bytes) -> None:
        if self._server.waiting_bytes < _MOST_WAITING_BYTES:
            self._server.send(f"jpeg\t{view}", jpeg)

    def show_map(self, png: bytes) -> None:
        self._server.send("map", png)

    def tell(self, status_json: bytes) -> None:
        self._server.send("status", status_json)

    def answer(self, ticket: str, refusal: str) -> None:
        self._server.send(f"answer\t{ticket}", refusal.encode(errors="replace"))

    def play(self, rank: str, source: str, samples: bytes) -> None:
        self._server.send(f"sound\t{rank}\t{source}", samples)

    def _hear(self, address: str, payload: bytes) -> None:
        match address.split("\t"):
            case ["event"]:
                self.events.append(msgspec.json.decode(payload, type=Event))
            case ["order", ticket]:
                self.orders.append((ticket, msgspec.json.decode(payload, type=Order)))
            case ["watched"]:
                self.watched = msgspec.json.decode(payload, type=frozenset[str])
            case ["said", rank] if rank in self.said:
                self.said[rank](payload)
            case ["ready", port]:
                self.port, self._refusal = int(port), payload.decode()
                self._ready.set()
