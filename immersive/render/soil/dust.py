"""Dust: motes on parabolas, lit one by one. shaders/dust.glsl says where they are."""

from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Resources
from immersive.render.soil.veil import Veil
from immersive.render.target import Target, TargetProgram


class Dust:
    def __init__(self, owner: Resources, macros: Macros, veil: Veil) -> None:
        self._veil = veil
        self._request = Program(owner, "dust_request.comp.glsl", macros=macros)
        self._sum = TargetProgram(owner, "dust_veil.comp.glsl", macros)
        self._lay = TargetProgram(owner, "dust_lay.comp.glsl", macros)

    def prepare(self, target: Target) -> None:
        self._sum.compiled(target)
        self._lay.compiled(target)

    def request_pages(self, sources: int) -> None:
        self._request.dispatch(sources)

    def draw(self, target: Target, sources: int) -> None:
        self._veil.open(target)
        self._sum.compiled(target).dispatch(sources)
        target.radiance.bind_image(0)
        self._veil.lay(target, self._lay.compiled(target))
