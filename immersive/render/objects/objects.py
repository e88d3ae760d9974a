"""All rocks and props of one renderer, from streaming to shading."""

import math
from collections.abc import Sequence
from dataclasses import replace

from immersive.geometry.vectors import Array
from immersive.render.basis import Basis
from immersive.render.clipmap import Clipmap
from immersive.render.focus import Focus
from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Resources
from immersive.render.gl.timing import PassTimer
from immersive.render.objects.instances import Instances
from immersive.render.objects.meshes import Meshes
from immersive.render.objects.pages import Pages
from immersive.render.objects.prop_rows import PropRows
from immersive.render.objects.rock_stream import RockStream
from immersive.render.objects.view_raster import ViewRaster
from immersive.render.quality import Quality
from immersive.render.raster import Queues
from immersive.render.target import Target, TargetProgram
from immersive.scene.lamps import Lamp
from immersive.scene.state import State
from immersive.scene.world import World


class Objects:
    """A scene without objects compiles and allocates nothing for them."""

    def __init__(
        self,
        owner: Resources,
        world: World,
        basis: Basis,
        quality: Quality,
        macros: Macros,
        queues: Queues,
    ) -> None:
        self._owner, self._basis, self._macros = owner, basis, macros
        self.meshes = Meshes(owner, int(macros["ANISOTROPY"]))
        self.instances = Instances(owner)
        self.rocks = RockStream(
            owner, world.rocks, self.meshes, self.instances, quality.rock_diameters
        )
        self.props = PropRows(world.model, self.meshes, self.instances)
        self.pages = Pages(owner, basis, quality)
        self.queues = queues
        self._request = TargetProgram(owner, "pages_request.comp.glsl", macros)
        self._soil, self._sifted = world.soil, (0, 0)
        self._rasters: dict[bool, ViewRaster] = {}

    @property
    def any(self) -> bool:
        return self.instances.total > 0

    def update(self, state: State, focus: Focus) -> None:
        if state.shows_source:  # The truth has no invented rocks.
            focus = replace(focus, distance_m=math.inf)
        if self.rocks.update(focus, state.rock_edits):
            self.pages.forget()
        self.props.update(state.props, self._basis.origin_body_m)

    def place(self, sun_body: Array, lamps: Sequence[Lamp], shows_pages: bool) -> None:
        """Describe the objects and their shadow maps in this frame's render frame."""
        self.pages.place(sun_body, lamps, self.any, shows_pages)
        if self.any:
            self.meshes.upload()
            self.instances.send(self._basis.render_from_body, self._basis.origin_body_m)

    def warm_up(self, target: Target) -> None:
        """Compile now what the first rock to come into range would wait for."""
        self._raster_for(target)
        self._request.compiled(target)
        self.meshes.upload()

    def start_afresh(self) -> None:
        self.rocks.start_afresh()
        self.props.start_afresh()
        self.pages.start_afresh()

    def draw(self, target: Target, timer: PassTimer, shadows: bool = True) -> None:
        """Find what the views see of them, and which shadows those pixels need."""
        if self.any:
            raster = self._raster_for(target)
            if self._soil.version and isinstance(self._basis, Clipmap):
                self._sift_pebbles(self._basis)
            raster.draw(target, self.instances)
            timer.mark("objects")
        if self.any and shadows:
            width, height, layers = target.size
            self._request.run(target, (-(-width // 2), -(-height // 2), layers))
            timer.mark("page requests")

    def draw_shadows(self, timer: PassTimer) -> None:
        if self.any:
            self.pages.draw(self.instances)
            timer.mark("shadow pages")

    def shade(self, target: Target, timer: PassTimer) -> None:
        if self.any:
            self._rasters[target.precise].shade(target, timer)

    def _sift_pebbles(self, clipmap: Clipmap) -> None:
        if (now := (self.rocks.uploads, clipmap.writes)) != self._sifted:
            self._sifted = now
            self._sift.dispatch(self.rocks.count // 64 + 1)

    def _raster_for(self, target: Target) -> ViewRaster:
        target.make_room_for_objects()
        if not self._rasters:
            self.pages.build(self._macros, self.queues)
            self._sift = Program(self._owner, "pebbles.comp.glsl", macros=self._macros)
        if target.precise not in self._rasters:
            macros = {**self._macros, **target.macros}
            self._rasters[target.precise] = ViewRaster(self._owner, macros, self.queues)
        return self._rasters[target.precise]
