"""What both ends of a connection share: addresses, heartbeats and the bounds on queues."""

import math
import sys

import zmq

from displays.cluster.keys import Key
from displays.cluster.routes import LOOPBACK, LOOPBACK_NAMES, bare, is_loopback
from displays.errors import DisplayError

HANDSHAKE_S = 5.0
# Plain integers: pyzmq's enumerations cost a microsecond each time that they are combined.
NOBLOCK = int(zmq.NOBLOCK)
MORE = int(zmq.SNDMORE | zmq.NOBLOCK)
_HEARTBEAT_MS = 50
_MAX_UNSENT_MESSAGES = 1000


def check_address(host: str, port: int, key: Key | None) -> None:
    """Refuse what is no address, and any but loopback without a key."""
    if not 0 <= port <= 65535:
        raise DisplayError(f"There is no port {port}. Choose one from 1024 to 65535.")
    if key is None and not is_loopback(host):
        raise DisplayError(
            f"A cluster on {host} needs a key, as other machines can reach it. Make one with "
            "`immersive key`, and copy it to every node."
        )


def aim(socket: zmq.Socket, host: str, port: int) -> str:
    """Suit the socket to the address's family, and return the endpoint."""
    host = LOOPBACK if bare(host) in LOOPBACK_NAMES else host.strip("[]")
    if ":" not in host:
        return f"tcp://{host}:{port}"
    socket.ipv6 = True
    return f"tcp://[{host}]:{port}"


def tune(socket: zmq.Socket, silence_ms: int, max_message_bytes: int) -> None:
    """Make the socket hang up on a peer that is silent for so long, or sends so much at once."""
    socket.linger = 0
    socket.maxmsgsize = max_message_bytes
    socket.handshake_ivl = round(HANDSHAKE_S * 1000)
    # libzmq's own thread sends and answers these, whatever Python is doing.
    socket.heartbeat_ivl = _HEARTBEAT_MS
    socket.heartbeat_timeout = silence_ms
    if sys.platform == "linux":
        # A heartbeat that cannot enter a full TCP buffer never starts its timer.
        socket.tcp_maxrt = silence_ms
    socket.sndhwm = _MAX_UNSENT_MESSAGES
    # libzmq 4.3 can abort when heartbeats meet a full receive queue. The protocol bounds it
    # instead: bulk and ticks are sent only as the earlier ones are answered.
    socket.rcvhwm = 0


def whole_ms(duration_s: float) -> int:
    """Return a time-out for a poll: rounded up, so that a loop does not spin, and at most 1 s."""
    return math.ceil(min(max(duration_s, 0.0), 1.0) * 1000)
