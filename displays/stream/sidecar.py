"""A helper process at the end of two pipes. It ends when they close, however its parent ends."""

import contextlib
import os
import queue
import signal
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import IO, Any

_HEAD = struct.Struct("<HI")
_MOST_WAITING_BYTES = 256 << 20
# A letter's address says what it is, in words that tabs divide.
Letter = tuple[str, bytes]


def _write(pipe: IO[bytes], address: str, payload: Any) -> None:
    name = address.encode(errors="replace")
    pipe.write(_HEAD.pack(len(name), memoryview(payload).nbytes) + name)
    pipe.write(payload)
    pipe.flush()


def _letters(pipe: IO[bytes]) -> Iterator[Letter]:
    while len(head := pipe.read(_HEAD.size)) == _HEAD.size:
        name_bytes, size = _HEAD.unpack(head)
        name, payload = pipe.read(name_bytes), pipe.read(size)
        if len(payload) == size:
            yield name.decode(errors="replace"), payload


class Sidecar:
    """It runs a module. A thread calls `hear(address, payload)` for each letter of its."""

    def __init__(self, module: str, hear: Callable[[str, bytes], None]) -> None:
        paths = os.pathsep.join(map(os.path.abspath, sys.path))
        # Ctrl+C is for the parent, which then sees its helpers out.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": paths},
            start_new_session=True,
        )
        self.pid, self.has_ended = self._process.pid, False
        self._waiting: queue.SimpleQueue[tuple[str, Any] | None] = queue.SimpleQueue()
        self._queued_bytes = self._written_bytes = 0
        self._counting = threading.Lock()
        self._writer = threading.Thread(target=self._write_all, name=module, daemon=True)
        self._reader = threading.Thread(target=self._read_all, args=(hear,), daemon=True)
        self._writer.start()
        self._reader.start()

    @property
    def waiting_bytes(self) -> int:
        return self._queued_bytes - self._written_bytes

    def send(self, address: str, payload: Any = b"") -> bool:
        """Queue bytes, or an array that will not change. Return False if they cannot go."""
        if self.has_ended or self.waiting_bytes > _MOST_WAITING_BYTES:
            return False
        with self._counting:
            self._queued_bytes += memoryview(payload).nbytes
        self._waiting.put((address, payload))
        return True

    def close(self, patience_s: float = 10.0) -> None:
        """Let it finish what it has been sent, and kill it if it will not."""
        self._waiting.put(None)
        try:
            self._process.wait(patience_s)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._writer.join()
        self._reader.join()

    def _write_all(self) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            for address, payload in iter(self._waiting.get, None):
                _write(pipe, address, payload)
                self._written_bytes += memoryview(payload).nbytes

    def _read_all(self, hear: Callable[[str, bytes], None]) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe:
            for letter in _letters(pipe):
                hear(*letter)
        self.has_ended = True


class Parent:
    """The helper's end. Whatever libraries print goes to standard error from now on."""

    def __init__(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        # On Windows, a read that waits on standard input would hold up the loading of libraries.
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._writing = threading.Lock()

    def __iter__(self) -> Iterator[Letter]:
        return _letters(self._in)

    def send(self, address: str, payload: bytes = b"") -> None:
        with self._writing, contextlib.suppress(OSError):
            _write(self._out, address, payload)
