"""The memory that the frame loop and the solver's process share. Neither waits for the other."""

import mmap
import struct
import zlib
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from devices.haptics.shared import mapped, new_block, unlink_block
from immersive.geometry.plot import PLOT_NODES, Plot
from immersive.scene.loose_soil import GRAIN, MAX_GRAINS, MAX_PUFFS, PUFF, LooseSoil
from immersive.simulation.dig_packets import SAMPLE_FLOATS, Maps, Orders, Report, Setup
from immersive.simulation.dig_script import Script

RING_SAMPLES = 8192
_SLOTS = 3
_HEAD = struct.Struct("<II")
_SIZE = 10 << 20
_KINDS: tuple[Any, ...] = GRAIN, "f4", PUFF
T = TypeVar("T")


class Brief(msgspec.Struct, frozen=True):
    """`coupling` and `puppet` name the haptic loop's memory and its emulated hand's, if any."""

    setup: Setup
    coupling: str = ""
    puppet: str = ""


class Call(msgspec.Struct, frozen=True, array_like=True):
    """One for each frame. `script` counts those posted, and `taken` is a report's number."""

    orders: Orders
    frame: int
    script: int
    taken: int


class Bulletin(msgspec.Struct, frozen=True, array_like=True):
    """A report, with the count of samples, and the serial number and sizes of its loose soil."""

    report: Report
    samples: int
    serial: int
    soil_s: float
    sizes: tuple[int, int, int]


class Ending(msgspec.Struct, frozen=True):
    """Unless there is an `error`, the ground's map is now final."""

    mass_error_kg: float | None = None
    error: str = ""


class Mailbox(Generic[T]):
    """One writer's newest message. A reader that meets a half-written one keeps the last."""

    def __init__(self, memory: memoryview, kind: type[T]) -> None:
        self._memory, self._decoder = memory, msgspec.msgpack.Decoder(kind)
        self._last: T | None = None
        self._head = 0, 0

    def write(self, message: T) -> None:
        body = msgspec.msgpack.encode(message)
        self._memory[: _HEAD.size + len(body)] = _HEAD.pack(len(body), zlib.crc32(body)) + body

    def read(self) -> T | None:
        length, checksum = head = _HEAD.unpack_from(self._memory)
        if head != self._head and length:
            body = bytes(self._memory[_HEAD.size : _HEAD.size + length])
            if zlib.crc32(body) == checksum:
                self._last, self._head = self._decoder.decode(body), head
        return self._last


class Exchange:
    """With no name, it is made. It is freed once its name is unlinked and nobody holds it."""

    def __init__(self, name: str = "") -> None:
        self.name = name or new_block("dig", _SIZE)
        self._memory: mmap.mmap = mapped(self.name, _SIZE)
        self._end = 0
        # From the frame loop:
        self.brief = Mailbox(self._bytes(1 << 17), Brief)
        self.script = Mailbox(self._bytes(1 << 17), Script)
        self.call = Mailbox(self._bytes(4096), Call)
        self.maps = Maps(*self._array("f8", 3 * PLOT_NODES**2).reshape(3, PLOT_NODES, PLOT_NODES))
        # From the solver, which also keeps the ground's map:
        self.bulletin = Mailbox(self._bytes(1 << 16), Bulletin)
        self.ending = Mailbox(self._bytes(1 << 15), Ending)
        self.samples = self._array("f8", RING_SAMPLES * SAMPLE_FLOATS).reshape(RING_SAMPLES, -1)
        self._sizes = MAX_GRAINS * GRAIN.itemsize, MAX_GRAINS * 4, MAX_PUFFS * PUFF.itemsize
        self._slots = [[self._bytes(size) for size in self._sizes] for _ in range(_SLOTS)]

    def samples_from(self, first: int, end: int) -> NDArray[np.float64]:
        return self.samples.take(np.arange(first, end), axis=0, mode="wrap")

    def put_loose(self, serial: int, loose: LooseSoil) -> tuple[int, int, int]:
        """Return the sizes for the bulletin."""
        parts = loose.grains, loose.aloft_s.astype("f4", copy=False), loose.puffs
        for room, part in zip(self._slots[serial % _SLOTS], parts, strict=True):
            room[: part.nbytes] = part.tobytes()
        return parts[0].nbytes, parts[1].nbytes, parts[2].nbytes

    def loose(self, of: Bulletin, version: int, plot: Plot, gravity: float) -> LooseSoil | None:
        """Return a copy, or None if the solver may have written over it meanwhile."""
        rooms = zip(self._slots[of.serial % _SLOTS], of.sizes, _KINDS, strict=True)
        parts = [np.frombuffer(bytearray(room[:size]), kind) for room, size, kind in rooms]
        if (self.bulletin.read() or of).serial - of.serial >= _SLOTS - 1:
            return None
        return LooseSoil(version, plot, of.soil_s, gravity, *parts)

    def unlink(self) -> None:
        unlink_block(self.name)

    def _bytes(self, size: int) -> memoryview:
        self._end += size
        assert self._end <= _SIZE
        return memoryview(self._memory)[self._end - size : self._end]

    def _array(self, kind: Any, count: int) -> NDArray[Any]:
        return np.frombuffer(self._bytes(np.dtype(kind).itemsize * count), kind)
