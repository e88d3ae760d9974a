"""The images that one group of views is drawn into."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from OpenGL import GL

from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Resources, Texture
from immersive.render.gl.slots import ImageSlot, TextureSlot


class Target:
    """One layer a view.

    A live target's `radiance` is scaled by the exposure, so that half floats can hold it, and its
    objects have `samples` a pixel. A `precise` one has full floats, and one sample. `depth` is the
    ground's alone; `coarse_depth`, when it is asked for, includes the objects.
    """

    def __init__(
        self, owner: Resources, size_px: tuple[int, int], layers: int, precise: bool, samples: int
    ) -> None:
        self.size_px, self.size, self.precise = size_px, (*size_px, layers), precise
        self._samples = 1 if precise else samples
        self.macros: Macros = {
            "SAMPLES": self._samples,
            "PRECISE": int(precise),
            "RADIANCE_FORMAT": "rgba32f" if precise else "rgba16f",
            "BRIGHTEST": 1e30 if precise else 65000.0,
            "FAINTEST": 0.0 if precise else 5e-4,
        }
        self.owner = owner
        self.depth = Texture(owner, GL.GL_R32F, self.size, slot=TextureSlot.DEPTH)
        # The rasteriser compares depths by their bits.
        owner.keep_bound(
            ImageSlot.DEPTH, lambda: self.depth.bind_image(ImageSlot.DEPTH, GL.GL_R32UI)
        )
        coarse = -(-size_px[0] // 4), -(-size_px[1] // 4), layers
        # A lens samples these two between their texels.
        self.coarse_depth = Texture(owner, GL.GL_R32F, coarse, linear=precise)
        floats = GL.GL_RGBA32F if precise else GL.GL_RGBA16F
        self.radiance = Texture(owner, floats, self.size, slot=TextureSlot.RADIANCE, linear=precise)
        self.color = Texture(owner, GL.GL_RGBA8, self.size)
        self._has_objects = False

    def make_room_for_objects(self) -> None:
        if not self._has_objects:
            self._has_objects, scale = True, 1 if self._samples == 1 else 2
            size = (scale * self.size[0], scale * self.size[1], self.size[2])
            for name in "OBJECT_DEPTH", "OBJECT_ID":
                image = Texture(
                    self.owner, GL.GL_R32UI, size, slot=TextureSlot[name], image=ImageSlot[name]
                )
                GL.glClearTexImage(image.name, 0, GL.GL_RED_INTEGER, GL.GL_UNSIGNED_INT, None)
            Texture(self.owner, GL.GL_R32UI, self.size, image=ImageSlot.OBJECT_PIXELS)

    @cached_property
    def veil(self) -> Texture:
        """Two sums a pixel, for dust and ghosts. It is all zeros between their passes."""
        veil = Texture(self.owner, GL.GL_R32UI, (*self.size_px, 2 * self.size[2]))
        GL.glClearTexImage(veil.name, 0, GL.GL_RED_INTEGER, GL.GL_UNSIGNED_INT, None)
        return veil

    def image(self) -> NDArray[np.uint8]:
        """Return the finished views side by side, top row first. This waits for the GPU."""
        return np.hstack(list(self.color.read(GL.GL_RGBA, 4, np.uint8)[..., :3]))


class TargetProgram:
    """A compute pass over a target's pixels, compiled for each kind of target that it meets."""

    def __init__(self, owner: Resources, file: str, macros: Macros) -> None:
        self._owner, self._file, self._macros = owner, file, macros
        self._programs: dict[tuple[bool, ...], Program] = {}

    def run(self, target: Target, size: tuple[int, int, int] | None = None, **flags: bool) -> None:
        self.compiled(target, **flags).dispatch_over(size or target.size)

    def compiled(self, target: Target, **flags: bool) -> Program:
        """`flags` become macros. Each new combination costs a compilation."""
        key = target.precise, *flags.values()
        if key not in self._programs:
            macros = {**self._macros, **target.macros, **{k: int(v) for k, v in flags.items()}}
            self._programs[key] = Program(self._owner, self._file, macros=macros)
        return self._programs[key]
