"""What a process that draws frames for hours asks of its interpreter and its allocator."""

import ctypes
import gc
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# A worker that wants the interpreter must hand it back this soon.
_SWITCH_INTERVAL_S = 0.0001
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_BYTES, _SPARE_BYTES = 1 << 20, 4 << 20


@contextmanager
def steady_interpreter() -> Iterator[None]:
    """Keep the garbage collector's long passes, and the workers, out of the frame's way."""
    _return_large_blocks()
    interval_s = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(interval_s)


def _return_large_blocks() -> None:
    """Left alone, glibc comes to keep arrays of up to 32 MB in each thread's heap.

    The caches' small blocks then settle among them, and the gaps are never given back.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        mallopt(_M_TRIM_THRESHOLD, _SPARE_BYTES)
