"""The helper process that serves browsers and scripts."""

import asyncio
import contextlib
import itertools
import logging
import math
import os
import socket
import ssl
import threading
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from aiohttp import WSMsgType, web
from aiohttp.http import HttpProcessingError

from displays.stream.events import Event, Leave
from displays.stream.sidecar import Parent
from immersive.exercise.orders import Order
from immersive.remote.web.access import Rank, Settings, rank_of, tokens_of
from immersive.remote.web.media import MAX_CALLS, Media
from immersive.remote.web.page import page_named

MAX_BODY_BYTES, MAX_EVENT_BYTES, MAX_SOCKETS = 64 << 10, 2048, 32
MAX_REQUESTS_PER_S, MAX_EVENTS_PER_S = 100, 1000
# Connections that have not yet shown a token: how many may wait, and for how long.
MAX_STRANGERS, STRANGER_S = 64, 10.0
_ANSWER_S, _PUSH_S, _PICTURE_S = 60.0, 0.2, 2.0
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_RANK = web.RequestKey[Rank]("rank")
_BAD_HTTP = web.RequestPayloadError, HttpProcessingError
T = TypeVar("T")
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class _Offer(msgspec.Struct):
    sdp: str
    view: Annotated[str, msgspec.Meta(max_length=64)] | None = None


class _RefusalError(Exception):
    """Its arguments are a status and a sentence."""


class _Allowance:
    """So many a second."""

    def __init__(self, most: int) -> None:
        self._most, self._second, self._count = most, 0, 0

    def grants(self) -> bool:
        second = int(time.monotonic())
        self._count, self._second = self._count + 1 if second == self._second else 1, second
        return self._count <= self._most


class Server:
    def __init__(self, settings: Settings, parent: Parent, host: str) -> None:
        self._parent, self._tokens = parent, tokens_of(settings.token)
        self.media = Media(host, settings.stun, lambda rank, f: parent.send(f"said\t{rank}", f))
        self._status, self._map = b"", b""
        self._tickets = itertools.count()
        self._waiting: dict[str, asyncio.Future[str]] = {}
        self._sockets: set[web.WebSocketResponse] = set()
        self._allowances = defaultdict[Rank, _Allowance](lambda: _Allowance(MAX_REQUESTS_PER_S))
        self._watched: set[str] = set()
        self._opened_s: dict[web.RequestHandler, float] = {}
        self.app = web.Application(middlewares=[self._guard], client_max_size=MAX_BODY_BYTES)
        self.app.add_routes(
            [
                web.get("/", self._page),
                web.get("/instructor", self._page),
                web.get("/api/status", self._get_status),
                web.get("/api/map.png", self._get_map),
                web.get("/api/view.jpg", self._get_view),
                web.get("/api/socket", self._socket),
                web.post("/api/orders", self._order),
                web.post("/api/offer", self._offer),
            ]
        )

    def hear(self, address: str, payload: bytes) -> None:
        match address.split("\t"):
            case ["planes", view, width_px]:
                self.media.view(view).show(payload, int(width_px))
            case ["jpeg", view]:
                self.media.view(view).show(payload, 0)
            case ["sound", rank, source]:
                self.media.play(rank, source, payload)
            case ["status"]:
                self._status = payload
            case ["map"]:
                self._map = payload
            case ["answer", ticket] if ticket in self._waiting and not self._waiting[ticket].done():
                self._waiting[ticket].set_result(payload.decode())

    def tell_watched(self) -> None:
        if (watched := self.media.watched) != self._watched:
            self._watched = watched
            self._parent.send("watched", msgspec.json.encode(watched))

    def drop_strangers(self, connections: list[web.RequestHandler], now_s: float) -> None:
        """Else idle connections would use up the descriptors, and lock everyone out."""
        self._opened_s = opened_s = {each: self._opened_s.get(each, now_s) for each in connections}
        waiting = [each for each in connections if opened_s[each] < math.inf]
        for rank, each in enumerate(reversed(waiting)):
            if rank >= MAX_STRANGERS or now_s > opened_s[each] + STRANGER_S:
                each.force_close()

    async def close(self) -> None:
        await asyncio.sleep(1.5 * _PUSH_S if self._sockets else 0.0)  # The last status goes out.
        await asyncio.gather(*(each.close() for each in list(self._sockets)), self.media.close())

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            if (rank := rank_of(bearer or request.query.get("token", ""), self._tokens)) is None:
                raise _RefusalError(401, "This needs the token that the simulator printed.")
            self._opened_s[request.protocol] = math.inf
            origin = request.headers.get("Origin")
            if origin not in (None, f"http://{request.host}", f"https://{request.host}"):
                raise _RefusalError(403, "Pages of other sites may not use this.")
            if not self._allowances[rank].grants():
                raise _RefusalError(429, f"The limit is {MAX_REQUESTS_PER_S} requests a second.")
            request[_RANK] = rank
            response = await handler(request)
        except _RefusalError as refusal:
            response = web.json_response({"error": refusal.args[1]}, status=refusal.args[0])
        except web.HTTPException as error:
            response = web.json_response({"error": f"{error.reason}."}, status=error.status)
        if not response.prepared:
            response.headers.update(_HEADERS)
        return response

    def _check_view(self, request: web.Request, view: str | None = "others") -> None:
        """A trainee at a browser sees their own display, and hears the loop."""
        if request[_RANK] == "pilot" and view:
            raise _RefusalError(403, "This token is for the simulator's own display.")

    async def _page(self, request: web.Request) -> web.Response:
        name = request.path.strip("/")
        self._check_view(request, name)
        html, policy = page_named(name or "simulator")
        html = html.replace("<body>", f'<body data-rank="{request[_RANK]}">')
        headers = {"Content-Security-Policy": policy}
        return web.Response(text=html, content_type="text/html", headers=headers)

    def _need_status(self) -> None:
        if not self._status:
            raise _RefusalError(503, "The run has not begun, or was not started with --instructor.")

    async def _get_status(self, request: web.Request) -> web.Response:
        self._check_view(request)
        self._need_status()
        return web.Response(body=self._status, content_type="application/json")

    async def _get_map(self, request: web.Request) -> web.Response:
        self._check_view(request)
        if not self._map:
            raise _RefusalError(404, "There is no map yet.")
        return web.Response(body=self._map, content_type="image/png")

    async def _get_view(self, request: web.Request) -> web.Response:
        self._check_view(request, name := request.query.get("of", "")[:64])
        view = self.media.view(name)
        view.asked_s = time.monotonic()
        self.tell_watched()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(view.changed.wait(), _PICTURE_S)
        if (jpeg := await asyncio.to_thread(view.jpeg)) is None:
            raise _RefusalError(404, "No picture has come of that view.")
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def _order(self, request: web.Request) -> web.Response:
        if request[_RANK] != "instructor":
            raise _RefusalError(403, "Only the instructor's token gives orders.")
        order: Order = await _body(request, Order)  # type: ignore[arg-type]
        self._need_status()
        ticket = str(next(self._tickets))
        self._waiting[ticket] = answer = asyncio.get_running_loop().create_future()
        self._parent.send(f"order\t{ticket}", msgspec.json.encode(order))
        try:
            if refusal := await asyncio.wait_for(answer, _ANSWER_S):
                raise _RefusalError(409, refusal)
        except TimeoutError:
            raise _RefusalError(504, "The simulator has not answered.") from None
        finally:
            del self._waiting[ticket]
        return web.Response(body=self._status, content_type="application/json")

    async def _offer(self, request: web.Request) -> web.Response:
        offer = await _body(request, _Offer)
        self._check_view(request, offer.view)
        if len(self.media.calls) >= MAX_CALLS:
            raise _RefusalError(503, f"There are {MAX_CALLS} streams, which is the limit.")
        try:
            sdp = await self.media.answer(offer.sdp, offer.view, request[_RANK])
        except Exception as error:  # The library's parser raises whatever it runs into.
            raise _RefusalError(400, "That is no WebRTC offer that can be answered.") from error
        self.tell_watched()
        return web.json_response({"sdp": sdp})

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        if len(self._sockets) >= MAX_SOCKETS:
            raise _RefusalError(503, f"There are {MAX_SOCKETS} sockets, which is the limit.")
        line = web.WebSocketResponse(heartbeat=5.0, max_msg_size=MAX_EVENT_BYTES, timeout=1.0)
        await line.prepare(request)
        self._sockets.add(line)
        rank, allowance, has_steered = request[_RANK], _Allowance(MAX_EVENTS_PER_S), False
        pushing = asyncio.create_task(self._push(line, rank))
        try:
            async for message in line:
                if rank == "viewer" or message.type != WSMsgType.TEXT or not allowance.grants():
                    break
                with contextlib.suppress(msgspec.DecodeError, RecursionError):
                    event = msgspec.json.decode(message.data, type=Event)
                    self._parent.send("event", msgspec.json.encode(event))
                    has_steered = True
        finally:
            pushing.cancel()
            self._sockets.discard(line)
            if has_steered:
                self._parent.send("event", msgspec.json.encode(Leave()))
        return line

    async def _push(self, line: web.WebSocketResponse, rank: Rank) -> None:
        sent = b""
        with contextlib.suppress(ConnectionError):
            while rank != "pilot":
                if self._status is not sent and self._status:
                    await line.send_str((sent := self._status).decode())
                await asyncio.sleep(_PUSH_S)


async def _body(request: web.Request, kind: type[T]) -> T:
    try:
        return msgspec.json.decode((await request.read()).removeprefix(b"\xef\xbb\xbf"), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _RefusalError(400, f"That makes no sense: {error}.") from error
    except (*_BAD_HTTP, ConnectionError) as error:
        raise _RefusalError(400, "The body is cut off, or is not encoded as it says.") from error


def _listening(settings: Settings) -> socket.socket:
    host = "0.0.0.0" if settings.host == "*" else settings.host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if settings.port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((host, settings.usual_port), family=family)
    return socket.create_server((host, settings.port or 0), family=family)


async def _serve(parent: Parent) -> None:
    letters, loop, over = iter(parent), asyncio.get_running_loop(), asyncio.Event()
    settings, tls = msgspec.json.decode(next(letters)[1], type=Settings), None
    subject = f"--tls {settings.tls} is no PEM file with a certificate and its key"
    try:
        if settings.tls is not None:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            tls.load_cert_chain(Path(settings.tls).expanduser(), password="")
        subject = f"{settings.host}, port {settings.port or 0}"
        listener = _listening(settings)
    except (OSError, UnicodeError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        parent.send("ready\t0", f"{subject} ({cause})".encode(errors="replace"))
        return
    server = Server(settings, parent, listener.getsockname()[0])
    # A request that is not HTTP is answered with 400, and is worth no traceback on the console.
    logging.getLogger("aiohttp.server").addFilter(
        lambda record: not (record.exc_info and isinstance(record.exc_info[1], _BAD_HTTP))
    )
    runner = web.AppRunner(server.app, access_log=None, shutdown_timeout=1.0)
    await runner.setup()
    await web.SockSite(runner, listener, ssl_context=tls).start()
    parent.send(f"ready\t{listener.getsockname()[1]}")

    def read() -> None:
        for letter in letters:
            loop.call_soon_threadsafe(server.hear, *letter)
        loop.call_soon_threadsafe(over.set)

    threading.Thread(target=read, daemon=True).start()
    while not over.is_set():
        server.tell_watched()
        server.drop_strangers(runner.server.connections if runner.server else [], time.monotonic())
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(over.wait(), 0.5)
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(server.close(), runner.cleanup()), 3.0)
    os._exit(0)  # The library's threads may still be waiting for a call that never came.


if __name__ == "__main__":
    asyncio.run(_serve(Parent()))
