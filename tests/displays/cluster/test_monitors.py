"""libzmq's one thread blocks on an event that it cannot hand to a socket's monitor."""

import select
import socket
from contextlib import ExitStack, closing

from displays.cluster import link
from tests.support.child import PATIENCE_S

HOST = "127.0.0.1"


def test_a_busy_node_outlasts_any_number_of_hang_ups(monkeypatch):
    monkeypatch.setattr(link, "_REDIAL_S", 0.001)
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(8)]
        ports = [server.getsockname()[1] for server in servers]
        node = held.enter_context(closing(link.Link(HOST, ports[0], None)))
        dealer, monitor = node._sockets
        for port in ports[1:]:  # Several ports give minutes' worth of events at once.
            dealer.connect(f"tcp://{HOST}:{port}")
        count = 0
        while count < 1100 and (ready := select.select(servers, [], [], PATIENCE_S)[0]):
            for server in ready:
                server.accept()[0].close()
            count += len(ready)
        while count < 1100 and monitor.poll(0):  # Or a failure would hang in `close`.
            monitor.recv_multipart()
    assert count >= 1100
