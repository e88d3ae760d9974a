"""GPU time for each pass, and for a frame."""

import ctypes
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from OpenGL import GL

from immersive.render.gl.resources import Resources


class PassTimer:
    """Timestamps between passes. It costs nothing until `enabled`."""

    def __init__(self, owner: Resources) -> None:
        self.enabled = False
        self._owner = owner
        self._queries: list[int] = []
        self._names: list[str] = []

    def mark(self, finished_pass: str) -> None:
        """Charge the time since the last mark to a pass. A frame's first mark only starts it."""
        if not self.enabled:
            return
        if len(self._names) == len(self._queries):
            self._queries.append(
                self._owner.create(GL.glCreateQueries, GL.glDeleteQueries, GL.GL_TIMESTAMP)
            )
        GL.glQueryCounter(self._queries[len(self._names)], GL.GL_TIMESTAMP)
        self._names.append(finished_pass)

    @contextmanager
    def as_one(self, name: str) -> Iterator[None]:
        """Charge several passes to one name."""
        enabled, self.enabled = self.enabled, False
        try:
            yield
        finally:
            self.enabled = enabled
        self.mark(name)

    def collect_ms(self) -> dict[str, float]:
        """Wait for the frame, and return its passes in order."""
        times_ms: dict[str, float] = {}
        now_ns, before_ns = ctypes.c_uint64(), None
        for name, query in zip(self._names, self._queries, strict=False):
            GL.glGetQueryObjectui64v(query, GL.GL_QUERY_RESULT, ctypes.byref(now_ns))
            if before_ns is not None:
                times_ms[name] = times_ms.get(name, 0.0) + (now_ns.value - before_ns) / 1e6
            before_ns = now_ns.value
        self._names.clear()
        return times_ms


class Stopwatch:
    """The GPU's time for whole frames, read a few frames later. It never waits."""

    def __init__(self, owner: Resources) -> None:
        names = [
            owner.create(GL.glCreateQueries, GL.glDeleteQueries, GL.GL_TIMESTAMP) for _ in range(8)
        ]
        self._free = list(zip(names[::2], names[1::2], strict=True))
        self._busy: deque[tuple[int, int]] = deque()
        self._value = ctypes.c_uint64()

    @contextmanager
    def running(self) -> Iterator[None]:
        pair = self._free.pop() if self._free else None
        if pair is not None:
            GL.glQueryCounter(pair[0], GL.GL_TIMESTAMP)
        try:
            yield
        finally:
            if pair is not None:
                GL.glQueryCounter(pair[1], GL.GL_TIMESTAMP)
                self._busy.append(pair)

    def take_s(self) -> float | None:
        """Return the oldest time, once the GPU has got that far."""
        if not self._busy or not self._read(self._busy[0][1], GL.GL_QUERY_RESULT_AVAILABLE):
            return None
        self._free.append(pair := self._busy.popleft())
        start_ns, end_ns = (self._read(query, GL.GL_QUERY_RESULT) for query in pair)
        return 1e-9 * (end_ns - start_ns)

    def _read(self, query: int, what: int) -> int:
        GL.glGetQueryObjectui64v(query, what, ctypes.byref(self._value))
        return self._value.value
