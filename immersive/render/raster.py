"""The compute rasteriser and its queues.

The graphics pipeline is not used: on data-centre cards it fills a headset's pixels with depth
alone in 2.5 ms, and it cannot write through a page table.
"""

from enum import IntEnum, auto

from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Buffer, Resources
from immersive.render.gl.slots import StorageSlot

BUNDLE = 32  # Triangles that one work group draws.
_ITEMS = 1 << 20
_HEAD_BYTES = 16


class Queue(IntEnum):
    """A queue of big triangles follows the one that feeds it. The items of PIXELS are an image.

    SHAPE only counts the first items of SEEN that are a small body's ground.
    """

    GROUND_BIG = 0
    SEEN = auto()
    SEEN_BIG = auto()
    CAST = auto()
    CAST_BIG = auto()
    PIXELS = auto()
    SHAPE = auto()


RASTER_MACROS = {
    "BUNDLE": BUNDLE,
    "QUEUES": len(Queue),
    "QUEUE_ITEMS": _ITEMS,
    **{f"QUEUE_{queue.name}": queue.value for queue in Queue},
}


class Queues:
    def __init__(self, owner: Resources, macros: Macros) -> None:
        size = _HEAD_BYTES * len(Queue) + 8 * _ITEMS * Queue.PIXELS
        self._buffer = Buffer(owner, size, StorageSlot.QUEUES)
        self.patch_work = Buffer(owner, 16)
        self._clear = Program(owner, "clear.comp.glsl", macros=macros)

    def begin(self, target_size: tuple[int, int, int]) -> None:
        """Begin a picture: empty every queue, and the ground's depth."""
        self.patch_work.bind_storage(0)
        self._clear.dispatch_over(target_size)

    def work_off(self, queue: Queue, program: Program) -> None:
        program.dispatch_from(self._buffer, _HEAD_BYTES * queue)


class Rasteriser:
    """One shader file, built for small triangles and for big ones."""

    def __init__(self, owner: Resources, file: str, macros: Macros) -> None:
        self.small = Program(owner, file, macros=macros)
        self.big = Program(owner, file, macros={**macros, "BIG": 1})
