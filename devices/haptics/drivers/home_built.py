"""Our own protocol for home-built devices. docs/formats/protocols.md sets it out."""

import struct
from binascii import crc_hqx
from typing import Any

from devices.haptics.drivers import Sample
from devices.haptics.drivers.ports import READ_BYTES, SerialDriver
from devices.haptics.vectors import Vec3

WATCHDOG_S = 0.02
_MAX_LAG = 15  # Requests, so about as many milliseconds.


class Frame:
    """A mark, the version, a letter, the body, and a CRC-16/CCITT-FALSE of all those."""

    def __init__(self, letter: bytes, body: str) -> None:
        self._head, self._body = b"\xa5\x01" + letter, struct.Struct(body)
        self.size = len(self._head) + self._body.size + 2

    def pack(self, *values: float) -> bytes:
        data = self._head + self._body.pack(*values)
        return data + _crc(data)

    def scan(self, data: bytes) -> tuple[list[tuple[Any, ...]], bytes]:
        """Return the bodies of the sound frames, and the end that may begin another."""
        bodies, start = [], 0
        while 0 <= (found := data.find(self._head, start)) <= len(data) - self.size:
            frame = data[found : found + self.size]
            start = found + 1
            if frame[-2:] == _crc(frame[:-2]):
                bodies.append(self._body.unpack_from(frame, len(self._head)))
                start = found + self.size
        return bodies, data[max(start, len(data) - self.size + 1) :]


def _crc(data: bytes) -> bytes:
    return crc_hqx(data, 0xFFFF).to_bytes(2, "little")


FORCE = Frame(b"F", "<B3f")
POSITION = Frame(b"P", "<BB3f")


class HomeBuilt(SerialDriver):
    has_watchdog = True
    _count = 0
    _answered: int | None = None

    def send(self, force_n: Vec3) -> None:
        self._port.write(self._request(force_n))

    def receive(self) -> Sample | None:
        bodies, self._pending = POSITION.scan(self._pending + self._port.read(READ_BYTES))
        if not bodies:
            return None
        count, buttons, x, y, z = bodies[-1]
        if count == self._answered or (self._count - count) % 256 > _MAX_LAG:
            return None
        self._answered = count
        return Sample((x, y, z), buttons)

    def _request(self, force_n: Vec3) -> bytes:
        self._count = (self._count + 1) % 256
        return FORCE.pack(self._count, *force_n)
