"""Targets that listen. Each is started here, on loopback, and must go on serving after a case."""

import logging
import math
import socket
import time
import zlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from random import Random

import zmq

from benchmarks.fuzz.files import finite
from benchmarks.fuzz.mutations import mutated
from benchmarks.fuzz.running import Opener, Target
from displays.cluster import protocol
from displays.cluster.follower import Follower
from displays.cluster.master import Master
from displays.cluster.party import Party
from immersive import ImmersiveError, Simulator
from immersive.remote.pangu import wire
from immersive.remote.pangu.changes import CHANGES
from immersive.remote.pangu.questions import QUESTIONS
from immersive.remote.trick.client import Client
from immersive.remote.trick.mapping import Mapping, Moved
from immersive.remote.web.portal import Portal
from tests.app.landmark import write_yard

_HOST, _TOKEN, _PATIENCE_S = "127.0.0.1", "fuzz" * 8, 60.0
_GREETING, _IMAGE = wire.words(0x114), wire.words(1)
_FLOATS = 0.0, 1.0, -1.0, 0.5, 40.0, 90.0, 180.0, 1e-30, 1e9, 1e20, -1e29, 1e39, math.nan
_WORDS = 0, 0, 1, 1, 2, 3, 16, 255, 2**31, 2**32 - 1


def _exchange(port: int, data: bytes) -> bytes:
    """Say it all, hang up, and return what came back."""
    answer = b""
    with socket.create_connection((_HOST, port), _PATIENCE_S) as link, suppress(ConnectionError):
        link.sendall(data)
        with suppress(OSError):
            link.shutdown(socket.SHUT_WR)
        while part := link.recv(1 << 16):
            answer += part
    return answer


def _pangu_argument(letter: str, random: Random) -> bytes:
    if letter in "23":
        count = random.choice((0, 1, 3))
        return wire.words(count) + wire.floats(random.choices(_FLOATS, k=count * int(letter)))
    if letter == "w":
        return b"".join(
            _pangu_argument(random.choice("uf"), random) for _ in range(wire.LIDAR_WORDS)
        )
    value = random.choice(_FLOATS[:7] if random.random() < 0.8 else _FLOATS)
    plain = {"f": wire.floats(value), "d": wire.doubles(value), "b": b"\1", "*": wire.words(0)}
    return plain.get(letter) or wire.words(random.choice(_WORDS))


def _pangu_requests(_: bytes, random: Random) -> bytes:
    data = b""
    for table in CHANGES, CHANGES, QUESTIONS:
        number = random.choice(list(table))
        data += wire.words(number) + b"".join(_pangu_argument(c, random) for c in table[number][0])
    return data


class _Failures(logging.Handler):
    """The server outlives a request that raises, and logs it."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.errors: list[BaseException] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            self.errors.append(record.exc_info[1])


@contextmanager
def _pangu(folder: Path) -> Iterator[Target]:
    def serve() -> None:
        with Simulator(write_yard(folder)) as simulator:
            simulator.add_model("lander", (0.002, 0.002))
            camera = simulator.camera("ideal", width=16, height=16).spec
            simulator.serve(camera, port=0, quality="low", ready=ready.set_result)

    def use(path: Path) -> None:
        failures.errors.clear()
        _exchange(port, _GREETING + path.read_bytes())
        assert _exchange(port, _GREETING) == wire.words(wire.Reply.OKAY), "it has stopped serving"
        if failures.errors:
            raise failures.errors[0]

    logger = logging.getLogger("immersive.remote.pangu")
    logger.addHandler(failures := _Failures())
    logger.propagate = False
    with ThreadPoolExecutor(1) as pool:
        ready: Future[int] = Future()
        pool.submit(serve).add_done_callback(lambda _: ready.cancel())
        port = ready.result()
        try:
            yield Target({"image.bin": _IMAGE}, use, limit_s=_PATIENCE_S, mutate=_pangu_requests)
        finally:
            _exchange(port, _GREETING + wire.words(27))


def _request(route: str, body: bytes | None = None, more: str = "Connection: close") -> bytes:
    head = f"{'GET' if body is None else 'POST'} {route} HTTP/1.1\r\nHost: {_HOST}\r\n{more}\r\n"
    head += f"Authorization: Bearer {_TOKEN}\r\nContent-Length: {len(body or b'')}\r\n\r\n"
    return head.encode() + (body or b"")


@contextmanager
def _web(_: Path) -> Iterator[Target]:
    """No offer names a candidate, so the server has nobody to call."""

    def use(path: Path) -> None:
        data = path.read_bytes()
        if path.suffix == ".event":
            data = upgrade + b"\x81\xfe" + len(data[:9999]).to_bytes(2) + bytes(4) + data[:9999]
        elif path.suffix != ".http":
            data = _request(f"/api/{path.suffix[1:]}", data)
        with socket.create_connection((_HOST, portal.port), 0.1) as link, suppress(OSError):
            link.sendall(data)
            assert not link.recv(99).startswith(b"HTTP/1.1 500"), "the server raised"
        with socket.create_connection((_HOST, portal.port), _PATIENCE_S) as link:
            link.sendall(b"GET / HTTP/1.0\r\n\r\n")
            assert b" 401 " in link.recv(99), "it has stopped serving"

    key = "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13"
    upgrade = _request("/api/socket", more=f"Upgrade: websocket\r\nConnection: Upgrade\r\n{key}")
    found = {
        "d.http": _request("/api/orders", zlib.compress(b"{}"), "Content-Encoding: deflate"),
        "a.http": _request("/api/status?of=Ana"),
        "b.http": _request("/api/orders", b'{"do": "freeze"}', "Content-Encoding: identity"),
        "c.http": upgrade,
        "a.orders": b'{"do": "move", "who": "Ana", "at": [1.5, 2]}',
        "a.offer": b'{"sdp": "v=0\\r\\nm=video 9 RTP/AVP 96\\r\\n", "view": "Ana"}',
        "a.event": b'{"type": "move", "x": 0.5, "y": 0.5}',
        "b.event": b'{"type": "key", "name": "w", "down": true}',
    }
    with closing(Portal(_HOST, 0, 0, _TOKEN, None, None)) as portal:
        yield Target(found, use)


@contextmanager
def _cluster(port: int) -> Iterator[Target]:
    """A file's lines are one peer's messages."""

    def use(path: Path) -> None:
        with context.socket(zmq.DEALER) as peer:
            peer.linger, peer.sndtimeo = 50, 1000
            peer.connect(f"tcp://{_HOST}:{port}")
            for message in path.read_bytes().split(b"\n")[:100]:
                peer.send(message)
            answered = peer.poll(20)
        with Follower("honest", _HOST, port) as honest:
            for _ in range(round(_PATIENCE_S / 0.005)):
                if honest.poll(0.005) or honest.kept("sign") or honest.refusal:
                    break
            assert honest.kept("sign") or honest.refusal, "it has stopped serving"
        if not answered:
            raise ImmersiveError("It is dropped.")

    def mutate(data: bytes, random: Random) -> bytes:
        lines = data.split(b"\n")
        lines[1:] = random.choices(lines, k=6)
        at, head = random.randrange(len(lines)), len(protocol._HEADER)
        lines[at] = lines[at][:head] + mutated(lines[at][head:], random)
        return b"\n".join(lines)

    talk = (
        *(protocol.Hello("other", b"1", True), protocol.Loading("rocks", True), protocol.Ready()),
        *(protocol.Drawn(1, 5, b""), protocol.Got(), protocol.Ask(1, "digest", 0, 9)),
        protocol.Post("deed", b"1", True),
    )
    with zmq.Context() as context:
        found = {"talk.bin": b"\n".join(map(protocol.encode, talk))}
        yield Target(found, use, names_file=False, mutate=mutate)


@contextmanager
def _hub(_: Path) -> Iterator[Target]:
    with Master(["honest", "other"], _HOST, 0) as master, _cluster(master.port) as target:
        master.keep("sign", b"here")
        yield target


@contextmanager
def _party(_: Path) -> Iterator[Target]:
    party = Party(_HOST, port=0, key=None, hear=lambda *_: None, refuse=lambda _: None)
    with closing(party), _cluster(party.port) as target:
        party.keep("sign", b"here")
        party.publish(b"")
        yield target


@contextmanager
def _trick(_: Path) -> Iterator[Target]:
    """Here the client is ours. After each case, it must take a good line again."""

    def use(path: Path) -> None:
        with server.accept()[0] as link, suppress(ConnectionError):
            link.sendall(path.read_bytes())
        with server.accept()[0] as link:
            session = client.session
            while client.session == session or client.trouble:
                link.sendall(line)
                time.sleep(0.005)
                assert client._thread.is_alive(), "the client has stopped"
            finite(*client.around(time.monotonic()) or ())

    line = b"0\t1.5 {s}\t2.5 {m}\t-3.5 {m}\n"
    with socket.create_server((_HOST, 0)) as server:
        server.settimeout(_PATIENCE_S)
        mapping = Mapping(server.getsockname()[1], _HOST, models=(Moved(("a.x", "a.y")),))
        with closing(Client(mapping, lambda _: None)) as client:
            yield Target({"lines.txt": line * 3}, use)


def targets() -> dict[str, Opener]:
    return {"pangu": _pangu, "web": _web, "hub": _hub, "party": _party, "trick": _trick}
