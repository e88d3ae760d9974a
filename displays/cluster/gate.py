"""The hub's port: it lets in holders of the key, and notices when they have gone."""

import errno
import socket
from collections.abc import Iterator
from typing import NamedTuple, cast

import zmq
from zmq.utils import z85
from zmq.utils.monitor import recv_monitor_message

from displays.cluster.keys import Key
from displays.cluster.protocol import MAX_NODES, MAX_TO_HUB_BYTES
from displays.cluster.routes import is_loopback
from displays.cluster.sockets import MORE, NOBLOCK, aim, tune

# With the wait for the next heartbeat, a dead node holds the wall for at most 0.35 s.
_SILENCE_MS = 300
_BATCH = 256


class Closed(NamedTuple):
    """Why the port could not be opened."""

    reason: str


class Gate:
    """A ROUTER socket. A peer is the identity that ZeroMQ gives to one connection."""

    def __init__(
        self,
        context: zmq.Context,
        key: Key | None,
        silence_ms: int = _SILENCE_MS,
        max_bytes: int = MAX_TO_HUB_BYTES,
    ) -> None:
        self.router = context.socket(zmq.ROUTER)
        self.guard = context.socket(zmq.REP)
        self.guard.bind("inproc://zeromq.zap.01")
        tune(self.router, silence_ms, max_bytes)
        self.router.router_mandatory = True
        self.router.backlog = 2 * MAX_NODES
        # Without a domain, a keyless socket would read stray bytes as ZeroMQ's oldest protocol.
        self.router.zap_domain = b"immersive"
        self._credentials = [b"NULL"]
        if key:
            self.router.curve_server = True
            self.router.curve_secretkey = key.pair("master")[1]
            self._credentials = [b"CURVE", z85.decode(key.pair("node")[0])]
        self.monitor = self.router.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        # The monitor names connections by file descriptor, and the router by identity.
        self._peers: dict[int, bytes | None] = {}
        self._known: set[bytes] = set()
        self._gone: list[bytes] = []

    def listen(self, host: str, port: int) -> int | Closed:
        """Open the port, and return its number."""
        try:
            if host != "*" and ":" not in host and not is_loopback(host):
                host = socket.gethostbyname(host)
            self.router.bind(aim(self.router, host, port))
        except (OSError, UnicodeError, zmq.ZMQError) as error:
            code = getattr(error, "errno", None)
            if code in (errno.EADDRINUSE, zmq.EADDRINUSE):
                return Closed(
                    f"Port {port} on {host} is in use. Stop the other master, or choose another."
                )
            if code == errno.EACCES:
                return Closed(f"This user may not open port {port}. Choose one above 1023.")
            return Closed(
                f"Cannot listen on {host}: it is not an address of this machine. Give one that "
                "is, or 0.0.0.0 for all of them."
            )
        return int(self.router.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2])

    def check_key(self) -> None:
        """Answer one request of ZeroMQ's authentication protocol (ZAP, RFC 27)."""
        version, request, _domain, _address, _identity, *credentials = self.guard.recv_multipart()
        status = b"200" if credentials == self._credentials else b"400"
        self.guard.send_multipart([version, request, status, b"", b"", b""])

    def receive(self) -> Iterator[tuple[bytes, bytes]]:
        """Yield a batch of the peers and messages that have arrived."""
        for _ in range(_BATCH):
            try:
                peer = self.router.recv(NOBLOCK)
            except zmq.Again:
                return
            frame = self.router.recv(copy=False)
            if frame.more:
                self.router.recv_multipart()
            elif peer in self._known or self._meet(peer, cast(int, frame.get(zmq.SRCFD))):
                yield peer, frame.bytes

    def send(self, peer: bytes, message: bytes) -> None:
        try:
            self.router.send(peer, MORE)
            self.router.send(message, NOBLOCK)
        except zmq.ZMQError:  # It has hung up, or has stopped reading.
            self._gone.append(peer)

    def watch(self) -> None:
        """Note which connections have opened and closed."""
        while self.monitor.poll(0):
            event = recv_monitor_message(self.monitor)
            self._forget(int(event["value"]))
            if event["event"] == zmq.EVENT_ACCEPTED:
                self._peers[int(event["value"])] = None

    def departures(self) -> list[bytes]:
        """Return the peers that have gone since the last call."""
        gone, self._gone = self._gone, []
        return gone

    def _meet(self, peer: bytes, descriptor: int) -> bool:
        self.watch()  # The descriptor's last owner must be seen off first.
        if descriptor not in self._peers:
            return False
        self._forget(descriptor)
        self._peers[descriptor] = peer
        self._known.add(peer)
        return True

    def _forget(self, descriptor: int) -> None:
        if peer := self._peers.pop(descriptor, None):
            self._known.discard(peer)
            self._gone.append(peer)
