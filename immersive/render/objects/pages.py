"""Virtual shadow maps for the Sun and for lamps. shaders/pages.glsl describes them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from OpenGL import GL

from immersive.geometry.vectors import Array, cross, unit
from immersive.render.basis import Basis
from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Buffer, Readback, Resources, Rows, Texture, UniformBlock
from immersive.render.gl.slots import BlockSlot, ImageSlot, StorageSlot, TextureSlot
from immersive.render.lamps import MAX_LAMPS
from immersive.render.objects.instances import Instances
from immersive.render.quality import Quality
from immersive.render.raster import Queue, Queues, Rasteriser
from immersive.scene.lamps import Lamp

_SUN_MAPS = 15
_MAPS = _SUN_MAPS + MAX_LAMPS
_MAP_PAGES = 32
_MAP_LANES = 3  # Invocations that share out one caster's maps.
_POOL_COLUMNS, _POOL_PAGES = 64, 3072
_FINEST_PAGE_M = 2.0**-4
SUN_REACH_M = (_MAP_PAGES / 2 - 1.5) * _FINEST_PAGE_M * 2 ** (_SUN_MAPS - 1)
_WIDEST_TEXEL_M = 0.25  # Of the last cascade that adds penumbra: a caster 100 m away.
# The Sun's direction snaps to a lattice this fine (0.0035°), about 25 s of its motion.
_DIRECTION_STEPS = 16384
_CLOSENESS_STEPS_PER_M = 16384
_ANCHOR_CLOSENESS_M = 65536.0
_PAGES_PER_M = 2.0 ** -np.arange(_SUN_MAPS)[:, None] / _FINEST_PAGE_M


class PageCounts(NamedTuple):
    """Of one frame. Pages are `refused` when the pool is full."""

    wanted: int
    drawn: int
    refused: int


def page_macros(quality: Quality, scale: float, body_m: float | None) -> dict[str, float]:
    """`body_m` is a small body's size. Its own far side may cast the penumbra."""
    widest_m = max(_WIDEST_TEXEL_M, (body_m or 0.0) / 400)
    return {
        "CASCADE_SCALE": scale,
        "SUN_MAPS": _SUN_MAPS,
        "MAP_PAGES": _MAP_PAGES,
        "MAP_LANES": _MAP_LANES,
        "PAGE_TEXELS": quality.page_texels,
        "POOL_COLUMNS": _POOL_COLUMNS,
        "POOL_PAGES": _POOL_PAGES,
        "SOFT_MAPS": quality.soft_cascades,
        "WIDEST_MAP": round(math.log2(widest_m * quality.page_texels / (_FINEST_PAGE_M * scale))),
    }


class Pages:
    """The table and the block always exist. The pool and the passes come with the first caster."""

    def __init__(self, owner: Resources, basis: Basis, quality: Quality) -> None:
        self._owner, self._basis, self._texels = owner, basis, quality.page_texels
        words = 8 + _MAPS * _MAP_PAGES + _POOL_PAGES + 7 * _MAPS * _MAP_PAGES**2
        self._table = Buffer(owner, np.zeros(words, np.uint32), StorageSlot.PAGES)
        self._block = UniformBlock(
            owner,
            BlockSlot.SHADOWS,
            axes=Rows(3),
            settings=Rows(integer=True),
            maps=Rows(_SUN_MAPS),
            keys=Rows(_MAPS, integer=True),
        )
        self._pages_per_m = _PAGES_PER_M / basis.scale
        self._block["maps"][:, 2:3] = self._pages_per_m * quality.page_texels
        self._counts = Readback(owner, 3)
        self._sun_key: list[int] = []
        self._axes: Array | None = None
        self._sun_from_body = np.eye(3)
        self._lamps: Sequence[Lamp] = ()
        self._epoch = self._anchor_m = 0
        self._casters = self._shown = False
        self._culls_behind, self._sunward_places = basis.macros["SMALL_BODY"], np.zeros(_SUN_MAPS)

    def build(self, macros: Macros, queues: Queues) -> None:
        self._queues = queues
        size = (_POOL_COLUMNS * self._texels, _POOL_PAGES // _POOL_COLUMNS * self._texels, 1)
        Texture(
            self._owner, GL.GL_R32UI, size, slot=TextureSlot.PAGE_POOL, image=ImageSlot.PAGE_POOL
        )
        self._expire, self._assign, self._clear, self._cull = (
            Program(self._owner, f"pages_{name}.comp.glsl", macros=macros)
            for name in ("expire", "assign", "clear", "cull")
        )
        self._raster = Rasteriser(self._owner, "pages_raster.comp.glsl", macros)

    def forget(self, maps: slice = slice(None)) -> None:
        """Have every page of some maps drawn again."""
        self._epoch = self._epoch % (1 << 30) + 1
        self._block["keys"][maps, 2] = self._epoch

    def start_afresh(self) -> None:
        self._anchor_m = 1 << 40

    def place(self, sun_body: Array, lamps: Sequence[Lamp], casters: bool, shown: bool) -> None:
        """Centre the cascades on the render frame's origin."""
        block, basis = self._block, self._basis
        changed = (casters, shown) != (self._casters, self._shown)
        self._casters, self._shown = casters, shown
        if not casters:
            if changed:
                block["settings"] = 0, False, shown, 0
                block.send()
                self.forget()
            return
        direction = [round(part * _DIRECTION_STEPS) for part in sun_body.tolist()]
        if self._sun_key != direction or self._axes is not basis.render_from_body:
            self._sun_key, self._axes = direction, basis.render_from_body
            self._turn_to(unit(direction))
        for index, lamp in enumerate(lamps):
            if index >= len(self._lamps) or lamp != self._lamps[index]:
                self.forget(slice(_SUN_MAPS + index, _SUN_MAPS + index + 1))
        self._lamps = lamps

        origin_m = self._sun_from_body @ basis.origin_body_m
        at_pages = origin_m[:2] * self._pages_per_m
        first_pages = np.rint(at_pages) - _MAP_PAGES // 2
        block["maps"][:, :2] = (at_pages - first_pages) * self._texels
        block["keys"][:_SUN_MAPS, :2] = first_pages
        if self._culls_behind:
            # A map leaves out casters over its width behind the origin, and is read to half that.
            places = np.floor(origin_m[2] * self._pages_per_m[:, 0] / (_MAP_PAGES / 2))
            for index in np.flatnonzero(places != self._sunward_places).tolist():
                self.forget(slice(index, index + 1))
            self._sunward_places = places
        sunward_m = float(origin_m[2]) / basis.scale
        if abs(sunward_m - self._anchor_m) > _ANCHOR_CLOSENESS_M / 2:
            self._anchor_m = round(sunward_m)
            self.forget(slice(_SUN_MAPS))
        closeness_m = sunward_m - self._anchor_m + _ANCHOR_CLOSENESS_M
        block["settings"] = round(closeness_m * _CLOSENESS_STEPS_PER_M), True, shown, 0
        block.send()

    def draw(self, instances: Instances) -> None:
        """Draw the pages that have been requested and are not there."""
        if instances.new:
            self._expire.dispatch(-(-instances.new // 64), 1, _MAP_LANES)
        instances.settled()
        self._counts.bind_storage(0)
        self._assign.dispatch(1)
        self._clear.dispatch_from(self._table, 0)
        self._cull.dispatch(-(-instances.total // 64), 1, _MAP_LANES)
        self._queues.work_off(Queue.CAST, self._raster.small)
        self._queues.work_off(Queue.CAST_BIG, self._raster.big)

    def counts(self) -> PageCounts:
        """Wait for the last frame, and return what it did."""
        self._counts.written()
        counts = self._counts.take(wait=True)
        assert counts is not None
        return PageCounts(*map(int, counts)) if self._casters else PageCounts(0, 0, 0)

    def _turn_to(self, sun_body: Array) -> None:
        render_from_body = self._basis.render_from_body
        across = cross(render_from_body[2], sun_body)
        across = unit(across if across @ across > 1e-6 else cross(render_from_body[1], sun_body))
        self._sun_from_body = np.array((across, cross(sun_body, across), sun_body))
        self._block["axes"][:, :3] = self._sun_from_body @ render_from_body.T
        self.forget(slice(_SUN_MAPS))
