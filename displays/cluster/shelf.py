"""The files on offer, read in a thread so that a slow disk never holds up the barrier."""

import os
import queue
import threading
import time
from collections import Counter
from pathlib import Path

import zmq

from displays.cluster.protocol import PIECES_IN_FLIGHT, Ask, Chunk, encode

_ADDRESS = "inproc://shelf"
# A piece a millisecond is half of a gigabit link, and leaves the cipher mostly idle.
_GENTLE_PAUSE_S = 0.001


class Shelf:
    """Nodes name files by digest, never by path. Poll `answers`, then call `answer`.

    Attributes:
        is_gentle: space the pieces out, so that a tick never queues behind several.
    """

    def __init__(self, context: zmq.Context) -> None:
        self.answers = context.socket(zmq.PULL)
        self.answers.bind(_ADDRESS)
        self.is_gentle = False
        self._paths: dict[str, bytes] = {}
        self._owed: Counter[bytes] = Counter()
        self._asks: queue.SimpleQueue[tuple[bytes, Ask, bytes | None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, args=(context,), daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._asks.put(None)
        self._thread.join()

    def offer(self, paths: dict[str, bytes]) -> None:
        self._paths = paths

    def ask(self, peer: bytes, ask: Ask) -> None:
        """Queue a request. More than a node may have open are ignored."""
        if self._owed[peer] < PIECES_IN_FLIGHT:
            self._owed[peer] += 1
            self._asks.put((peer, ask, self._paths.get(ask.digest)))

    def answer(self) -> tuple[bytes, bytes]:
        """Return a peer, and the message for it."""
        peer, message = self.answers.recv(), self.answers.recv()
        self._owed[peer] -= 1
        if not self._owed[peer]:
            del self._owed[peer]
        return peer, message

    def _serve(self, context: zmq.Context) -> None:
        answers = context.socket(zmq.PUSH)
        answers.connect(_ADDRESS)
        for peer, ask, path in iter(self._asks.get, None):
            answers.send_multipart([peer, encode(_read(ask, path))])
            if self.is_gentle:
                time.sleep(_GENTLE_PAUSE_S)
        answers.close(0)


def _read(ask: Ask, path: bytes | None) -> Chunk:
    if path is None:
        return Chunk(ask.ticket, b"", "it is not on offer")
    try:
        with Path(os.fsdecode(path)).open("rb") as file:
            file.seek(min(ask.offset, file.seek(0, os.SEEK_END)))
            return Chunk(ask.ticket, file.read(ask.length))
    except OSError as error:
        return Chunk(ask.ticket, b"", f"the master cannot read it ({error.strerror or error})")
