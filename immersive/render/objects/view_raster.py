"""The passes that put objects into the views."""

from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Resources
from immersive.render.raster import Queue, Queues, Rasteriser
from immersive.render.target import Target


class ViewRaster:
    """`macros` must suit the kind of target that is drawn into."""

    def __init__(self, owner: Resources, macros: Macros, queues: Queues) -> None:
        self._queues = queues
        self._clear = Program(owner, "objects_clear.comp.glsl", macros=macros)
        self._cull = Program(owner, "objects_cull.comp.glsl", macros=macros)
        self._raster = Rasteriser(owner, "objects_raster.comp.glsl", macros)
        self._shade = Program(owner, "objects_shade.comp.glsl", macros=macros)

    def draw(self, target: Target, instances: int) -> None:
        self._clear.dispatch_over(target.size)
        self._cull.dispatch(-(-instances // 64))
        # One program runs every round, so that the later ones find the very bits of the first.
        for naming in range(3 if target.precise else 2):
            for queue, program in (
                (Queue.SEEN, self._raster.small),
                (Queue.SEEN_BIG, self._raster.big),
            ):
                program.set_ints(0, naming)
                self._queues.work_off(queue, program)

    def shade(self, target: Target) -> None:
        target.radiance.bind_image(0)
        self._queues.work_off(Queue.PIXELS, self._shade)
