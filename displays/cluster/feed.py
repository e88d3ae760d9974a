"""What one node is owed: kept blobs, in pieces as it reads them, and then its tick."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from displays.cluster.protocol import PIECE_BYTES, PIECES_IN_FLIGHT, Piece, encode


class Blob(NamedTuple):
    """Versions count up through all names, from 1."""

    version: int
    data: bytes


Kept = Mapping[str, Blob]


class Feed:
    """A node that reads nothing has a few pieces and a tick queued, however long that lasts."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self.send = send
        self._versions: dict[str, int] = {}
        self._kept: Kept = {}
        self._all_sent: Kept | None = None
        self._sending: tuple[str, bytes, int] | None = None
        self._unread_pieces = 0
        self._tick: bytes | None = None

    def give(self, tick: bytes, kept: Kept) -> None:
        """Send a tick after these blobs. It replaces any that is still held back."""
        self._tick, self._kept = tick, kept
        self._flow()

    @property
    def holds_tick(self) -> bool:
        return self._tick is not None

    def take_back(self) -> bool:
        """Forget a tick that is still held back, and say whether there was one."""
        tick, self._tick = self._tick, None
        return tick is not None

    def update(self, kept: Kept) -> None:
        """Send newer blobs, unless that would put off a tick."""
        if self._tick is None:
            self._kept = kept
            self._flow()

    def got(self) -> None:
        self._unread_pieces = max(self._unread_pieces - 1, 0)
        self._flow()

    def is_near(self, kept: Kept) -> bool:
        """Say whether little enough of these is left to send that the wall can wait for it."""
        left = sum(len(blob.data) for name, blob in kept.items() if self._lacks(name, blob))
        if self._sending:
            left += len(self._sending[1]) - self._sending[2]
        return left <= PIECES_IN_FLIGHT * PIECE_BYTES

    def _lacks(self, name: str, blob: Blob) -> bool:
        return self._versions.get(name, 0) < blob.version

    def _flow(self) -> None:
        while sending := self._sending or self._begin_blob():
            if self._unread_pieces >= PIECES_IN_FLIGHT:
                self._sending = sending
                return
            name, data, start = sending
            end = start + PIECE_BYTES
            self._sending = (name, data, end) if end < len(data) else None
            self._unread_pieces += 1
            self.send(encode(Piece(name, len(data), data[start:end])))
        if self._tick is not None:
            self.send(self._tick)
            self._tick = None

    def _begin_blob(self) -> tuple[str, bytes, int] | None:
        if self._kept is not self._all_sent:
            for name, blob in sorted(self._kept.items(), key=lambda item: item[1].version):
                if self._lacks(name, blob):
                    self._versions[name] = blob.version
                    return name, blob.data, 0
            self._all_sent = self._kept
        return None
