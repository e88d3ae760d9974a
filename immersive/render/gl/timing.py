"""GPU time for each pass."""

import ctypes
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
