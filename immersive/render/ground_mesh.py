"""The ground's depth: patches are culled, then rasterised for all views in one pass."""

from immersive.render.basis import MAX_LEVELS, PATCHES
from immersive.render.clipmap import Clipmap
from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Buffer, Resources
from immersive.render.raster import Queue, Queues, Rasteriser
from immersive.render.views import MAX_VIEWS


class GroundMesh:
    def __init__(self, owner: Resources, clipmap: Clipmap, macros: Macros, queues: Queues) -> None:
        self._clipmap, self._queues = clipmap, queues
        self._patches = Buffer(owner, 16 * MAX_LEVELS * PATCHES**2 * MAX_VIEWS)
        self._cull = Program(owner, "ground_cull.comp.glsl", macros=macros)
        self._raster = Rasteriser(owner, "ground_raster.comp.glsl", macros)

    def draw(self) -> None:
        """This must follow `Queues.begin`."""
        if self._clipmap.mesh_levels:
            self._patches.bind_storage(1)
            self._cull.dispatch_over((PATCHES, PATCHES, len(self._clipmap.mesh_levels)))
            self._raster.small.dispatch_from(self._queues.patch_work, 0)
            self._queues.work_off(Queue.GROUND_BIG, self._raster.big)
