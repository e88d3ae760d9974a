"""Taking turns at the interpreter, so that workers stay out of a frame's way.

Every GL call lets go of the interpreter, and a worker that takes it then costs the frame a
thread switch. So workers start their Python between frames, and run compiled code through them.
"""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

# A frame that waits inside GL, for a software renderer or a monitor, must not starve the workers.
BRIEF_PATIENCE_S = 0.003
_patience_s = BRIEF_PATIENCE_S
_between_frames = threading.Event()
_between_frames.set()


@contextmanager
def frame_first(patience_s: float = BRIEF_PATIENCE_S) -> Iterator[None]:
    """Hold each worker back until the frame ends, but for no more than `patience_s`."""
    global _patience_s
    _patience_s = patience_s
    _between_frames.clear()
    try:
        yield
    finally:
        _between_frames.set()


def wait_for_turn() -> None:
    """Call this in a worker, before each piece of work."""
    _between_frames.wait(_patience_s)


def worker_pool(name: str, most: int = 8) -> ThreadPoolExecutor:
    """Return workers that leave two cores to the frame and the driver, if there are that many."""
    return ThreadPoolExecutor(min(max((os.cpu_count() or 2) - 2, 2), most), name)
