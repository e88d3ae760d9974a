"""Light probes over the clipmap: sunlight bounced by terrain, and the Earth's skyline."""

import numpy as np
from OpenGL import GL

from immersive.render.clipmap import Clipmap
from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Buffer, Resources, Texture
from immersive.render.gl.slots import TextureSlot
from immersive.render.streaming import TILES
from immersive.render.target import Target, TargetProgram

_NONE_GATHERED = np.zeros(TILES**2, np.uint32)


class Bounce:
    """Sources are found, and light is gathered, for the tiles that are listed in storage slot 0."""

    def __init__(self, owner: Resources, clipmap: Clipmap, macros: Macros) -> None:
        self._probes = int(macros["TILE_PROBES"])
        size = (TILES * self._probes, TILES * self._probes, clipmap.count)
        self._sunlit, self._bounce = (
            Texture(owner, GL.GL_RGBA16F, size, slot=slot, linear=True, repeat=(True, True))
            for slot in (TextureSlot.SUNLIT, TextureSlot.BOUNCE)
        )
        GL.glClearTexImage(self._bounce.name, 0, GL.GL_RGBA, GL.GL_FLOAT, None)
        self._sources = Program(owner, "bounce_sources.comp.glsl", macros=macros)
        self._gather = Program(owner, "bounce_gather.comp.glsl", macros=macros)
        self._find_seen = TargetProgram(owner, "bounce_seen.comp.glsl", macros)
        self._gathered = Buffer(owner, np.ones(4 + TILES**2 * clipmap.count, np.uint32))
        self._seen = Buffer(owner, 16 * TILES**2 * clipmap.count)
        self._no_tiles = np.array((self._probes // 8, self._probes, 0), np.uint32)

    def find_sources(self, level: int, tiles: int) -> None:
        """The tiles' skylines must be up to date."""
        self._sunlit.bind_image(0)
        self._sources.set_ints(0, level)
        self._sources.dispatch_over((self._probes, self._probes, tiles))

    def gather(self, level: int, tiles: int) -> None:
        """This reads the sources of the whole level, and of all coarser ones."""
        self._bounce.bind_image(0)
        self._gather.set_ints(0, level)
        self._gather.dispatch(self._probes // 8, self._probes, tiles)

    def put_off(self, level: int) -> None:
        """Leave a level's light to `gather_seen`."""
        self._gathered.write(_NONE_GATHERED, 16 + level * _NONE_GATHERED.nbytes)

    def gather_seen(self, target: Target) -> None:
        """Gather what has been put off, for the tiles that a target's depths show."""
        self._gathered.write(self._no_tiles)
        self._seen.bind_storage(0)
        self._gathered.bind_storage(1)
        self._find_seen.run(target)
        self._bounce.bind_image(0)
        self._gather.set_ints(0, -1)
        self._gather.dispatch_from(self._gathered, 0)
