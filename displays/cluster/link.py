"""A node's connection to the hub. It dials again, for as long as it takes."""

import time
from typing import NamedTuple

import zmq
from zmq.utils.monitor import recv_monitor_message

from displays.cluster.keys import Key
from displays.cluster.protocol import MAX_TO_NODE_BYTES
from displays.cluster.sockets import HANDSHAKE_S, NOBLOCK, aim, tune, whole_ms
from displays.errors import DisplayError

SILENCE_MS = 900
_REDIAL_S = 0.1
_CONNECT_MS = 1000
_EVENTS = zmq.EVENT_CONNECTED | zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED


class Opened(NamedTuple):
    """The hub has been reached, and its key is right."""


class Broken(NamedTuple):
    """The connection has ended. If `was_rejected`, the other end hung up on the handshake."""

    was_rejected: bool


class Link:
    """Each connection has a new socket, so that nothing meant for one master reaches the next."""

    def __init__(self, host: str, port: int, key: Key | None, silence_ms: int = SILENCE_MS) -> None:
        self._host, self._port, self._silence_ms = host, port, silence_ms
        self._keys = (key.pair("master")[0], *key.pair("node")) if key else None
        self._context = zmq.Context()
        self._sockets: tuple[zmq.Socket, zmq.Socket] | None = None
        self._poller = zmq.Poller()
        self._dial_s = 0.0
        self._handshake_s: float | None = None
        try:
            self._dial()
        except zmq.ZMQError as error:
            self.close()
            raise DisplayError(
                f"{host!r} is not an address. Give the master's host name or IP address."
            ) from error

    def send(self, message: bytes) -> None:
        if self._sockets:
            try:
                self._sockets[0].send(message, NOBLOCK)
            except zmq.Again:
                # Wait for room rather than lose a message. A dead hub is found by `receive`.
                if self._sockets[0].poll(self._silence_ms, zmq.POLLOUT):
                    self._sockets[0].send(message, NOBLOCK)

    def receive(self, timeout_s: float) -> bytes | Opened | Broken | None:
        """Return the next message or event. None may come before the time is up."""
        if self._sockets is None:
            time.sleep(max(min(timeout_s, self._dial_s - time.monotonic()), 0.0))
            if time.monotonic() >= self._dial_s:
                self._dial()
            return None
        dealer, monitor = self._sockets
        ready = self._poller.poll(whole_ms(timeout_s))
        if not ready:
            return None
        if ready[0][0] is dealer:  # Before the monitor: last words come before the hanging up.
            return dealer.recv()
        while monitor.poll(0):
            event = recv_monitor_message(monitor)["event"]
            began_s, self._handshake_s = self._handshake_s, None
            if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                return Opened()
            if event == zmq.EVENT_DISCONNECTED:
                self.hang_up(_REDIAL_S)
                return Broken(began_s is not None and time.monotonic() - began_s < HANDSHAKE_S / 2)
            self._handshake_s = time.monotonic()
        return None

    def hang_up(self, redial_s: float) -> None:
        """End the connection, and dial again after so long."""
        self._dial_s = time.monotonic() + redial_s
        self._handshake_s = None
        if self._sockets:
            self._sockets[0].disable_monitor()
            for socket in self._sockets:
                self._poller.unregister(socket)
                socket.close(0)
            self._sockets = None

    def close(self) -> None:
        self.hang_up(float("inf"))
        self._context.term()

    def _dial(self) -> None:
        dealer = self._context.socket(zmq.DEALER)
        tune(dealer, self._silence_ms, MAX_TO_NODE_BYTES)
        # Left to itself, TCP tries ever more rarely through a long partition.
        dealer.connect_timeout = max(_CONNECT_MS, self._silence_ms)
        dealer.reconnect_ivl = round(_REDIAL_S * 1000)
        if self._keys:
            dealer.curve_serverkey, dealer.curve_publickey, dealer.curve_secretkey = self._keys
        # The default name comes from a file descriptor, which the last socket may still hold.
        name = f"inproc://monitor-{time.perf_counter_ns()}"
        self._sockets = dealer, dealer.get_monitor_socket(_EVENTS, name)
        # libzmq redials while the node is busy, and a full queue of events would freeze both.
        self._sockets[1].rcvhwm = 0
        for socket in self._sockets:
            self._poller.register(socket, zmq.POLLIN)
        dealer.connect(aim(dealer, self._host, self._port))
