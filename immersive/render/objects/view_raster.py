"""The passes that put objects into the views."""

from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Resources
from immersive.render.gl.timing import PassTimer
from immersive.render.objects.instances import Instances
from immersive.render.objects.layout import SHAPE_GROUP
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
        self._shade_shape = (
            Program(owner, "shape_shade.comp.glsl", macros=macros) if macros["SMALL_BODY"] else None
        )

    def draw(self, target: Target, instances: Instances) -> None:
        self._clear.dispatch_over(target.size)
        if self._shade_shape is not None:  # A small body goes first, to hide the rocks behind it.
            self._cull.set_ints(0, 1)
            self._cull.dispatch(instances.count(SHAPE_GROUP) // 64 + 1)
            self._cull.set_ints(0, 0)
            self._round(0, False)
        self._cull.dispatch(-(-instances.total // 64))
        # One program runs every round, so that the later ones find the very bits of the first.
        for naming in range(3 if target.precise else 2):
            self._round(naming, not naming)

    def shade(self, target: Target, timer: PassTimer) -> None:
        target.radiance.bind_image(0)
        if self._shade_shape is not None:
            self._shade_shape.dispatch_over(target.size)
            timer.mark("shape shading")
        self._queues.work_off(Queue.PIXELS, self._shade)

    def _round(self, naming: int, skips_shape: bool) -> None:
        for queue, program in (Queue.SEEN, self._raster.small), (Queue.SEEN_BIG, self._raster.big):
            program.set_ints(0, naming, skips_shape)
            self._queues.work_off(queue, program)
