"""All that a renderer draws only while somebody digs."""

from functools import cached_property
from typing import NamedTuple

from immersive.render.basis import Basis
from immersive.render.gl.program import Macros
from immersive.render.gl.resources import Resources
from immersive.render.gl.timing import PassTimer
from immersive.render.objects.objects import Objects
from immersive.render.quality import Quality
from immersive.render.soil.dust import Dust
from immersive.render.soil.ghosts import Ghosts
from immersive.render.soil.loose import LOOSE_MACROS, Loose
from immersive.render.soil.veil import Veil
from immersive.render.target import Target
from immersive.scene.props import Prop
from immersive.scene.state import State
from immersive.scene.tool_models import is_equipment
from immersive.scene.world import World


class _Passes(NamedTuple):
    loose: Loose
    dust: Dust
    ghosts: Ghosts


class Digging:
    """Loose soil, dust and ghosts. Without them, a frame makes no call to GL here.

    On a GPU their shaders are compiled with the first live frame's, so that a dig starts without a
    pause. A software renderer, whose every frame is one, waits until they are needed. Drivers leave
    some work until a shader first runs, so a dig's first frame runs them all, with or without soil.
    """

    def __init__(
        self,
        owner: Resources,
        world: World,
        basis: Basis,
        objects: Objects,
        macros: Macros,
        quality: Quality,
        software: bool,
    ) -> None:
        self._owner, self._world, self._basis, self._objects = owner, world, basis, objects
        self._macros = {**macros, **LOOSE_MACROS, "GHOST_GROUP": 4 if software else 16}
        self._software, self._compiled = software, software or world.shape is not None
        self._loose: Loose | None = None  # Once there has been a dig.
        self._ghosts: list[Prop] = []
        self._motes = quality.dust_motes
        self._rehearsing = False
        self._dust_sources = 0

    def forget(self) -> None:
        if self._loose is not None:
            self._loose.forget()

    def update(self, state: State, target: Target) -> None:
        if not self._compiled and not target.precise:
            self._compiled = True
            for each in self._passes:
                each.prepare(target)
        soil = self._world.loose_soil if state.loose_version else None
        self._ghosts = [prop for prop in state.props if prop.ghost]
        self._rehearsing = self._loose is None and state.dig is not None and not target.precise
        if self._rehearsing or (self._loose is None and soil is not None):
            self._loose = self._passes.loose
            self._loose.make_room()
        if self._loose is not None:
            holders = (prop for prop in state.props if prop.seen and is_equipment(prop.model))
            self._loose.update(soil, tuple(holders), least=self._rehearsing)
            self._dust_sources = max(self._loose.dust_sources, self._rehearsing)

    def shape(self, timer: PassTimer) -> None:
        if self._loose is not None:
            self._loose.shape(timer)

    def request_pages(self) -> None:
        if self._dust_sources:
            self._passes.dust.request_pages(self._dust_sources)

    def shade(self, target: Target, timer: PassTimer) -> None:
        if self._loose is not None and (self._loose.count or self._rehearsing):
            self._loose.shade(target)
            timer.mark("soil shading")

    def draw_dust(self, target: Target, timer: PassTimer) -> None:
        if self._dust_sources:
            self._passes.dust.draw(target, self._dust_sources)
            timer.mark("dust")

    def draw_ghosts(self, target: Target, timer: PassTimer) -> None:
        if self._ghosts or self._rehearsing:
            self._passes.ghosts.draw(target, self._ghosts)
            timer.mark("ghosts")

    @cached_property
    def _passes(self) -> _Passes:
        owner, macros = self._owner, self._macros
        veil = Veil(owner, macros, self._software)
        return _Passes(
            Loose(owner, self._basis, self._objects, macros, self._motes),
            Dust(owner, macros, veil),
            Ghosts(owner, self._world.model, self._basis, macros, veil),
        )
