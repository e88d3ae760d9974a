"""The memory that the parent, the loop and the far end share.

Each record has one writer and ends in a checksum. A reader that meets a half-written one keeps
the last that was whole, so nobody waits, and a process frozen in mid-write only grows stale.
"""

import contextlib
import mmap
import os
import struct
import sys
import tempfile
import time
import uuid
import zlib
from pathlib import Path
from typing import Any, Self

from devices.errors import DeviceError

clock_s = time.perf_counter  # The same in every process, and fine-grained on Windows too.
RING_TICKS = 16384
TEXT_BYTES = 600

_MAGIC = b"Immersive haptics 2\n"
_STOP_AT = 32
_RING_AT = 2048
_ROW = struct.Struct("<qd3d3dB")
_CHECK_BYTES = 4
_SIZE = _RING_AT + RING_TICKS * (_ROW.size + _CHECK_BYTES)


class Record:
    def __init__(self, memory: mmap.mmap, start: int, layout: struct.Struct) -> None:
        self._memory, self._start, self._layout = memory, start, layout
        self.end = start + layout.size + _CHECK_BYTES
        self._last: tuple[Any, ...] | None = None

    def write(self, *values: object) -> None:
        body = self._layout.pack(*values)
        self._memory[self._start : self.end] = body + _checksum(body)

    def read(self) -> tuple[Any, ...] | None:
        """Return the newest whole values, or None before the first."""
        data = self._memory[self._start : self.end]
        if data[-_CHECK_BYTES:] == _checksum(data[:-_CHECK_BYTES]):
            self._last = self._layout.unpack_from(data)
        return self._last


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECK_BYTES, "little")


def new_block(kind: str, size: int) -> str:
    """Return a name for `mapped`. Give it to `unlink_block` once all have mapped it."""
    if sys.platform == "win32":
        return f"immersive-{kind}-{uuid.uuid4().hex}"
    # A file on a disk can stall its writers while it is flushed.
    folder, name = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None, ""
    try:
        handle, name = tempfile.mkstemp(prefix=f"immersive-{kind}-", dir=folder)
        with os.fdopen(handle, "wb") as file:
            file.write(bytes(size))
    except OSError as error:
        unlink_block(name)
        raise DeviceError(
            f"Cannot make shared memory for {kind}: {error.strerror}. "
            f"Free {size // 10**6 + 1} MB in {folder or tempfile.gettempdir()}."
        ) from error
    return name


def mapped(name: str, size: int) -> mmap.mmap:
    if sys.platform == "win32":
        return mmap.mmap(-1, size, tagname=name)
    with Path(name).open("r+b") as file:
        return mmap.mmap(file.fileno(), size)


def unlink_block(name: str) -> None:
    """Remove a name. Those who have the memory keep it."""
    with contextlib.suppress(OSError):
        Path(name).unlink()


class Shared:
    """Mapped by name: multiprocessing's own blocks vanish when any process that used them ends."""

    def __init__(self, name: str, is_new: bool = False) -> None:
        self.name = name
        try:
            self._memory = mapped(name, _SIZE)
            if is_new:
                self._memory[: len(_MAGIC)] = _MAGIC
            if self._memory[: len(_MAGIC)] != _MAGIC:
                raise ValueError
        except (OSError, ValueError) as error:
            raise DeviceError(
                f"{name} is not the coupling of a running haptic loop. Pass the loop's `coupling`."
            ) from error
        self._end = _STOP_AT + 8
        # From the parent: when each switch was last seen held.
        self.dead_man = self._record("<d")
        self.clutch = self._record("<d")
        # From the loop. Time, position, velocity, stiffness, damping, whether force is on, whether
        # the hand steers, the handle's force, and the grip's orientation or zeros:
        self.target = self._record("<d3d3ddd??3d4d")
        # Ticks, state, force limit, whether there is a watchdog, bad samples:
        self.status = self._record("<qBd?q")
        self.trouble = self._record(f"<{TEXT_BYTES}s")
        # From the far end: heartbeat, the target's time, position, velocity, the target's position.
        self.tool = self._record("<dd3d3d3d")

    @classmethod
    def create(cls) -> Self:
        return cls(new_block("haptics", _SIZE), is_new=True)

    @property
    def stopped(self) -> bool:
        """The emergency stop. It is one byte, so any process or thread may set it."""
        return self._memory[_STOP_AT] != 0

    @stopped.setter
    def stopped(self, value: bool) -> None:
        self._memory[_STOP_AT] = int(value)

    def row(self, tick: int) -> Record:
        """Return the ring's place for a tick: its number, time, force, target and state."""
        start = _RING_AT + tick % RING_TICKS * (_ROW.size + _CHECK_BYTES)
        return Record(self._memory, start, _ROW)

    def unlink(self) -> None:
        unlink_block(self.name)

    def close(self) -> None:
        self._memory.close()

    def _record(self, layout: str) -> Record:
        record = Record(self._memory, self._end, struct.Struct(layout))
        self._end = record.end
        return record
