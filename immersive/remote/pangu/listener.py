"""The server's sockets. One thread serves every client in turn, and never waits for any one."""

import logging
import selectors
import socket
import time
from collections import deque
from collections.abc import Sequence
from typing import Any, Protocol

from immersive.errors import ImmersiveError
from immersive.remote.pangu import wire

MAX_CLIENTS = 32
# How long a client may leave a request half sent, or a reply unread.
PATIENCE_S = 30.0
_CHUNK_BYTES = 1 << 16
_log = logging.getLogger(__name__)


class Session(Protocol):
    """`ended` says that its client has said Goodbye."""

    ended: bool

    def answer(self, data: bytearray) -> tuple[int, Sequence[Any]]:
        """Return how many bytes one request took, and the buffers of its reply."""


class Service(Protocol):
    stopped: bool

    def session(self) -> Session: ...


class _Client:
    def __init__(self, link: socket.socket, session: Session | None) -> None:
        self.link, self.session = link, session
        self.inbox, self.outbox = bytearray(), deque[memoryview]()
        self.greeted = self.may_ask = False
        self.closing = session is None
        self.silent_s = 0.0

    def queue(self, buffers: Sequence[Any]) -> None:
        views = (memoryview(buffer) for buffer in buffers)
        self.outbox.extend(view.cast("B") for view in views if view.nbytes)


class Listener:
    def __init__(self, host: str, port: int) -> None:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family, backlog=MAX_CLIENTS)
        except (OSError, OverflowError) as error:
            cause = getattr(error, "strerror", None) or error
            raise ImmersiveError(
                f"Cannot listen on {host}, port {port}: {cause}. Give another --port or --host."
            ) from None
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._socket, selectors.EVENT_READ)
        self._clients: list[_Client] = []

    def close(self) -> None:
        for client in list(self._clients):
            self._drop(client)
        self._selector.close()
        self._socket.close()

    def run(self, service: Service) -> None:
        while not service.stopped:
            busy = any(client.may_ask and not client.outbox for client in self._clients)
            before_s = time.monotonic()
            events = self._selector.select(0.0 if busy else min(PATIENCE_S / 4, 0.5))
            waited_s = time.monotonic() - before_s
            # Time spent drawing is the server's own, and counts for little against a client.
            for client in self._clients:
                owes = client.inbox or client.outbox or not client.greeted or client.closing
                client.silent_s = client.silent_s + waited_s + 1e-3 if owes else 0.0
            for key, mask in events:
                if key.data is None:
                    self._accept(service)
                elif mask & selectors.EVENT_READ:
                    self._receive(key.data)
            for client in list(self._clients):
                if not service.stopped:
                    self._attend(client)

    def _accept(self, service: Service) -> None:
        try:
            link = self._socket.accept()[0]
            link.setblocking(False)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        except OSError:
            return
        served = sum(client.session is not None for client in self._clients)
        if len(self._clients) >= 2 * MAX_CLIENTS:
            link.close()
            return
        client = _Client(link, service.session() if served < MAX_CLIENTS else None)
        if client.session is None:
            client.queue([wire.error(f"The server has its limit of {MAX_CLIENTS} clients.")])
        self._clients.append(client)
        self._selector.register(link, selectors.EVENT_READ, client)

    def _receive(self, client: _Client) -> None:
        try:
            data = client.link.recv(_CHUNK_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._drop(client)
        elif not client.closing:
            client.inbox += data
            client.may_ask, client.silent_s = True, 0.0

    def _attend(self, client: _Client) -> None:
        """Answer at most one request, so that no client can keep the others waiting."""
        if client.may_ask and not client.outbox:
            self._answer(client)
        try:
            while client.outbox:
                sent = client.link.send(client.outbox[0])
                client.outbox[0], client.silent_s = client.outbox[0][sent:], 0.0
                if not client.outbox[0]:
                    client.outbox.popleft()
            if client.closing:
                # Closing with bytes unread would throw the last reply away.
                client.link.shutdown(socket.SHUT_WR)
        except BlockingIOError:
            pass
        except OSError:
            self._drop(client)
            return
        if client.silent_s > PATIENCE_S:
            _log.info("A client stalled for %g s, and was dropped.", PATIENCE_S)
            self._drop(client)
            return
        # Nothing more is read while there is something to answer or to send.
        wanted = selectors.EVENT_WRITE if client.outbox or client.may_ask else selectors.EVENT_READ
        if self._selector.get_key(client.link).events != wanted:
            self._selector.modify(client.link, wanted, client)

    def _answer(self, client: _Client) -> None:
        assert client.session is not None
        try:
            used, reply = client.session.answer(client.inbox)
        except wire.IncompleteError:
            client.may_ask = False
            return
        except wire.UnreadableError as error:
            _log.info("A client was dropped. %s", error)
            used, reply, client.closing = len(client.inbox), [wire.error(str(error))], True
        del client.inbox[:used]
        client.queue(reply)
        client.greeted, client.silent_s = True, 0.0
        client.closing |= client.session.ended
        client.may_ask = bool(client.inbox) and not client.closing

    def _drop(self, client: _Client) -> None:
        self._clients.remove(client)
        self._selector.unregister(client.link)
        client.link.close()
