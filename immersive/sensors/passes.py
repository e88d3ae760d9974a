"""The compute passes of the sensors. Each is compiled when it is first run."""

from OpenGL import GL

from immersive.render.gl.program import Program
from immersive.render.gl.resources import Resources, Texture
from immersive.render.gl.slots import TextureSlot
from immersive.sensors import SHADERS

_INPUTS = [slot.value for slot in (TextureSlot.INPUT_0, TextureSlot.INPUT_1, TextureSlot.INPUT_2)]


class Passes:
    """They use only the slots that are each pass's own, so a renderer's bindings stay."""

    def __init__(self, owner: Resources) -> None:
        self._owner, self._programs = owner, dict[str, Program]()

    def ready(self, name: str, into: Texture | None, *inputs: Texture) -> Program:
        """Return a pass, with `into` as its image 0 and `inputs` as its textures."""
        if name not in self._programs:
            self._programs[name] = Program(self._owner, f"{name}.comp.glsl", folder=SHADERS)
        if into is not None:
            into.bind_image(0)
        for unit, texture in zip(_INPUTS, inputs, strict=False):
            GL.glBindTextureUnit(unit, texture.name)
        return self._programs[name]

    def fill(self, name: str, into: Texture, *inputs: Texture) -> None:
        """Run a pass once for each texel of `into`."""
        self.ready(name, into, *inputs).dispatch_over(into.size)
