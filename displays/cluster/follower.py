"""A node's side of a cluster: take a tick, draw it, wait for the others, swap."""

import math
import secrets
import time
from collections.abc import Callable
from typing import NamedTuple, Self

from displays.cluster import protocol
from displays.cluster.keys import Key
from displays.cluster.link import SILENCE_MS, Broken, Link, Opened
from displays.cluster.protocol import PIECE_BYTES, PIECES_IN_FLIGHT
from displays.cluster.sockets import check_address
from displays.errors import DisplayError

_RETRY_S = 1.0
_CONNECT_S = 2.0
_CHUNK_S = 60.0


class Tick(NamedTuple):
    """One frame's state. Numbers count from 1, and begin again with a new master."""

    number: int
    payload: bytes


class _Session:
    """What lasts only as long as one connection."""

    def __init__(self) -> None:
        self.has_joined = False
        self.has_asked = False
        self.leavings = 0  # Those that the hub has not yet answered.
        self.offered: protocol.Draw | None = None
        self.drawing: protocol.Draw | None = None
        self.taken_s = 0.0
        self.swapped = 0
        self.pieces = bytearray()
        self.kept_names: set[str] = set()
        self.chunks: dict[int, protocol.Chunk | None] = {}


class Follower:
    """One node. It hears the master only inside its methods, and is for one thread at a time.

    Attributes:
        connected: a master has welcomed this node, and is still there.
        dismissed: the master has ended the show. The node does not dial again.
        refusal: why the master will not have this node, which goes on trying.
    """

    _silence_ms = SILENCE_MS

    def __init__(self, name: str, host: str, port: int, key: Key | None = None) -> None:
        check_address(host, port, key)
        if len(name) > protocol.MAX_NAME_CHARS:
            raise DisplayError(f"A node's name has at most {protocol.MAX_NAME_CHARS} characters.")
        self.connected = False
        self.dismissed = False
        self.refusal: str | None = None
        self._hello = protocol.Hello(name, secrets.token_bytes(16), is_new=True)
        self._master = f"The master at {host}:{port}"
        self._note = ""
        self._kept: dict[str, bytes] = {}
        self._changes = 0
        self._rejections = 0
        self._tickets = 0
        self._session = _Session()
        self._link = Link(host, port, key, self._silence_ms)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def kept(self, name: str) -> bytes | None:
        """Return what the master keeps under a name: the same object until it changes."""
        return self._kept.get(name)

    def loading(self, note: str) -> None:
        """Leave the barrier, or stay out of it, and tell the master why."""
        note = note[: protocol.MAX_NOTE_CHARS].encode(errors="replace").decode()
        session = self._session
        if self.connected and (session.has_joined or note != self._note):
            self._send(protocol.Loading(note, leaves=session.has_joined))
            session.leavings += session.has_joined
        session.has_joined = session.has_asked = False
        session.offered = session.drawing = None
        self._note = note
        self.poll(0)

    def poll(self, timeout_s: float) -> None:
        """Hear the master without joining. It returns early if an attribute or a blob changes."""
        before = self._changes
        self._pump(timeout_s, lambda: self._changes != before)
        self._pump(0, lambda: False)

    def next(self, timeout_s: float) -> Tick | None:
        """Join the barrier from its next frame, and return the tick to draw, if one comes."""
        if self._session.drawing:  # Skipped: the others must not wait for it.
            self._finish(b"")
        self._pump(timeout_s, self._want_tick)
        session = self._session
        if (draw := session.offered) is None:
            return None
        session.offered, session.drawing, session.taken_s = None, draw, time.perf_counter()
        if not draw.locked:
            session.has_asked = False
        return Tick(draw.number, draw.payload)

    def drawn(self, report: bytes = b"") -> None:
        """Wait until it is time to swap, or the master has gone. Outside the barrier, return."""
        if len(report) > protocol.MAX_REPORT_BYTES:
            raise DisplayError(
                f"A node's report is {len(report):,} bytes, and the limit is "
                f"{protocol.MAX_REPORT_BYTES:,}. Report less."
            )
        session, draw = self._session, self._session.drawing
        self._finish(report)
        if draw and draw.locked:
            number = draw.number
            self._pump(math.inf, lambda: session.swapped == number or session is not self._session)

    def ask(self, digest: str, offset: int, length: int) -> bytes:
        """Return part of an offered file: less than `length` only where the file ends."""
        cannot = f"Cannot fetch the file {digest[:12]}"
        is_sane = 0 <= offset < 1 << 60 and len(digest) <= protocol.MAX_NAME_CHARS
        if not (is_sane and 0 <= length <= protocol.MAX_ASK_BYTES):
            raise DisplayError(
                f"{cannot}: ask by digest, for at most {protocol.MAX_ASK_BYTES:,} bytes."
            )
        self._pump(_CONNECT_S, lambda: self.connected or self.refusal is not None)
        parts, end, step = [], offset + length, PIECE_BYTES * PIECES_IN_FLIGHT
        for start in range(offset, end, step) or [offset]:
            chunks = self._fetch(digest, start, min(start + step, end))
            if chunks is None:
                raise DisplayError(f"{cannot}: the master has gone. Start it again.")
            if error := max(chunk.error for chunk in chunks):
                raise DisplayError(f"{cannot}: {error}. Check the scene's files on the master.")
            parts += [chunk.data for chunk in chunks]
            if len(parts[-1]) < PIECE_BYTES:
                break
        return b"".join(parts)

    def close(self) -> None:
        self._end_session()
        self._link.close()

    def _send(self, message: protocol.Message) -> None:
        self._link.send(protocol.encode(message))

    def _want_tick(self) -> bool:
        session = self._session
        if self.connected and not session.has_asked:
            session.has_asked = session.has_joined = True
            self._note = ""
            self._send(protocol.Ready())
        return session.offered is not None

    def _finish(self, report: bytes) -> None:
        session = self._session
        draw, session.drawing = session.drawing, None
        if self.connected:
            draw_us = round((time.perf_counter() - session.taken_s) * 1e6) if draw else 0
            self._send(protocol.Drawn(draw.number if draw else 0, draw_us, report))

    def _fetch(self, digest: str, start: int, end: int) -> list[protocol.Chunk] | None:
        if not self.connected:
            return None
        session = self._session
        chunks = session.chunks = {}
        for offset in range(start, end, PIECE_BYTES) or [start]:
            self._tickets += 1
            chunks[self._tickets] = None
            self._send(protocol.Ask(self._tickets, digest, offset, min(PIECE_BYTES, end - offset)))
        self._pump(_CHUNK_S, lambda: all(chunks.values()) or session is not self._session)
        session.chunks = {}
        return list(filter(None, chunks.values())) if all(chunks.values()) else None

    def _pump(self, timeout_s: float, is_done: Callable[[], bool]) -> None:
        """Read no further than needed: blobs that follow a tick belong to the next one."""
        deadline_s = time.monotonic() + timeout_s
        while not (self.dismissed or is_done()):
            event = self._link.receive(deadline_s - time.monotonic())
            if isinstance(event, bytes):
                self._hear(event)
            elif isinstance(event, Opened):
                self._rejections = 0
                self._send(self._hello)
            elif isinstance(event, Broken):
                self._on_break(event)
            elif time.monotonic() >= deadline_s:
                return

    def _hear(self, raw: bytes) -> None:
        session = self._session
        match message := protocol.decode_to_node(raw):
            case protocol.Draw() if session.has_joined and not session.leavings:
                session.offered = message
                for name in self._kept.keys() - session.kept_names:  # An earlier master's.
                    del self._kept[name]
            case protocol.Swap():
                session.swapped = message.number
                session.has_asked &= message.locked
            case protocol.Piece():
                self._on_piece(message)
            case protocol.Chunk() if message.ticket in session.chunks:
                session.chunks[message.ticket] = message
            case protocol.Left() if session.leavings:
                session.leavings -= 1
            case protocol.Welcome():
                self.connected, self.refusal = True, None
                self._changes += 1
                self._hello = protocol.Hello(self._hello.name, self._hello.instance, is_new=False)
                if self._note:
                    self._send(protocol.Loading(self._note, leaves=False))
            case protocol.Refused():
                self._on_refusal(message.reason)
            case protocol.Post() | protocol.Got():
                self._on_post(message)
            case protocol.Dismiss():
                self.dismissed = True
                self._end_session()
                self._link.hang_up(math.inf)
            case None if not self.connected and (other := protocol.other_version(raw)) is not None:
                self._on_refusal(
                    f"{self._master} speaks version {other} of the protocol, and this node "
                    f"version {protocol.VERSION}. Install the same release on both."
                )

    def _on_post(self, message: protocol.Post | protocol.Got) -> None:
        """Only a party's guest has a use for these."""

    def _on_piece(self, piece: protocol.Piece) -> None:
        session = self._session
        self._send(protocol.Got())
        session.pieces += piece.data
        if len(session.pieces) < piece.size:
            return
        blob, session.pieces = bytes(session.pieces), bytearray()
        if len(blob) == piece.size and len(session.kept_names) <= protocol.MAX_KEPT_NAMES:
            session.kept_names.add(piece.name)
            if blob != self._kept.get(piece.name):
                self._kept[piece.name] = blob
                self._changes += 1

    def _on_break(self, event: Broken) -> None:
        self._end_session()
        self._rejections = self._rejections + 1 if event.was_rejected else 0
        if self._rejections > 1:  # Once may be a master that is just stopping.
            self._on_refusal(
                f"{self._master} hangs up at once: its key differs from this node's, or only one "
                "has a key. Copy the master's key file to this machine."
            )

    def _on_refusal(self, reason: str) -> None:
        self.refusal = reason
        self._end_session()
        self._link.hang_up(_RETRY_S)

    def _end_session(self) -> None:
        self.connected = False
        self._changes += 1
        self._session = _Session()
