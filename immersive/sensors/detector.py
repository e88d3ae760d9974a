"""The detector: from photo-electrons a second to digital numbers."""

import math

import numpy as np
from numpy.typing import NDArray
from OpenGL import GL

from immersive.render.gl.resources import Buffer, Readback, Resources, Rows, Texture, UniformBlock
from immersive.render.gl.slots import BlockSlot
from immersive.scene.camera_spec import CameraSpec
from immersive.sensors.optics import DIRECTIONS
from immersive.sensors.passes import Passes
from immersive.sensors.radiation import stopping_tables, track_counts

_NO_LIMIT_E = 1e30


class Detector:
    """Its images have the top row first. Noise depends on the seed, the frame and the pixel alone.

    `charge` holds the electrons before the readout clips them at the full well.
    """

    def __init__(self, owner: Resources, passes: Passes) -> None:
        self._passes = passes
        self._bound, self._owner = owner.enter_context(Resources()), owner.child()
        self._block = UniformBlock(
            self._bound,
            BlockSlot.DETECTOR,
            timing=Rows(),
            constants=Rows(4),
            counters=Rows(integer=True),
        )
        self._stopping = Buffer(owner, stopping_tables())
        self._size = (0, 0, 0)
        self._spec: CameraSpec | None = None

    def expose(self, spec: CameraSpec, rates: Texture, exposure_s: float, frame: int) -> None:
        """Fill `dn`. This does not wait."""
        counts, passes = track_counts(spec, exposure_s, frame), self._passes
        if spec is not self._spec:
            self._adopt(spec)
        transfer_s = spec.smear.transfer_s * spec.on("smear")
        dark_e = spec.dark_e_s * exposure_s
        self._block["timing"] = exposure_s, transfer_s, dark_e, spec.detector.hot_factor
        self._block["counters"].view(np.uint32)[:] = spec.seed, frame % 2**32, any(counts), 0
        self._bound.bind()
        self._block.send()
        if any(counts):
            self._strike(spec, counts)
        if transfer_s:
            x, y = DIRECTIONS[spec.smear.direction]
            program = passes.ready("smear", self._smear, rates)
            program.set_ints(0, -x, -y, spec.smear.mode == "same")
            program.dispatch(spec.width if y else spec.height)
        passes.fill("expose", self.charge, rates, self._smear, self._tracks)
        if spec.blooming.spill and spec.on("blooming") and spec.on("full_well"):
            down = spec.blooming.along == "columns"
            program = passes.ready("bloom", self.charge)
            program.set_ints(0, not down, down)
            program.dispatch(spec.width if down else spec.height)
        passes.fill("readout", self.dn, self.charge)

    def read(self) -> NDArray[np.uint16]:
        """Return the digital numbers, (height, width). This waits for the GPU."""
        width, height, _ = self._size
        self._readback.copy_texture(self.dn, GL.GL_RED_INTEGER, GL.GL_UNSIGNED_SHORT)
        return self._readback.wait_for(width * height, np.uint16).reshape(height, width)

    def _strike(self, spec: CameraSpec, counts: tuple[int, int]) -> None:
        GL.glClearTexImage(self._tracks.name, 0, GL.GL_RED_INTEGER, GL.GL_UNSIGNED_INT, None)
        self._stopping.bind_storage(0)
        program = self._passes.ready("tracks", self._tracks)
        for index, kind in enumerate((spec.radiation.protons, spec.radiation.electrons)):
            if counts[index]:
                program.set_ints(0, counts[index], index)
                program.set_floats(
                    1, math.log(kind.min_mev), math.log(kind.max_mev), 1 - kind.power
                )
                program.dispatch(-(-counts[index] // 64))

    def _adopt(self, spec: CameraSpec) -> None:
        if (size := (spec.width, spec.height, 1)) != self._size:
            self._size, owner = size, self._owner
            owner.close()
            self._smear, self.charge = (Texture(owner, GL.GL_R32F, size) for _ in range(2))
            self._tracks = Texture(owner, GL.GL_R32UI, size)
            self.dn = Texture(owner, GL.GL_R16UI, size)
            self._readback = Readback(owner, (spec.width * spec.height + 1) // 2)
        chip, adc, on = spec.detector, spec.adc, spec.on
        self._block["constants"] = (
            (
                chip.prnu * on("prnu"),
                chip.dsnu_e * on("dsnu"),
                chip.hot_fraction * on("hot_pixels"),
                chip.dead_fraction * on("dead_pixels"),
            ),
            (
                chip.full_well_e if on("full_well") else _NO_LIMIT_E,
                chip.read_noise_e * on("read_noise"),
                adc.gain_e_dn,
                spec.bias_dn,
            ),
            (on("photon_noise"), on("dark_noise"), spec.blooming.spill, adc.top_dn),
            (*chip.pitch_um, chip.depth_um, 1e6 / spec.radiation.ev_per_pair),
        )
        self._spec = spec
