"""The detector: from photo-electrons a second to digital numbers."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from OpenGL import GL

from immersive.render.gl.resources import Buffer, Readback, Resources, Rows, Texture, UniformBlock
from immersive.render.gl.slots import BlockSlot
from immersive.scene.camera_spec import CameraSpec
from immersive.sensors.optics import DIRECTIONS
from immersive.sensors.passes import Passes
from immersive.sensors.radiation import MAX_TRACKS, stopping_tables, strikes_s

_NO_LIMIT_E = 1e30
_EXPOSURE_WORDS = 12 + 1024  # As exposure.glsl has them.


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
            counters=Rows(integer=True),
            constants=Rows(7),
        )
        self._counters = self._block["counters"].view(np.uint32)
        self._stopping = Buffer(owner, stopping_tables())
        self._exposure = Buffer(owner, np.zeros(_EXPOSURE_WORDS, np.uint32))
        self._report = Readback(owner, 1)
        self._size = (0, 0, 0)
        self._spec: CameraSpec | None = None

    @property
    def exposure_s(self) -> float:
        """The time of the last exposure that the GPU has finished."""
        return self._report.peek(1, np.float32).item()

    def open(
        self,
        spec: CameraSpec,
        frame: int,
        time: float | Texture,
        adapting: float = 1.0,
        brighter: float = 1.0,
    ) -> None:
        """Begin a frame, before the optics run. None of this waits for the GPU.

        `time` is in seconds, or else the pinhole picture to meter, for which the optics are aimed.
        A metered time goes the share `adapting` of the way from the last one.
        """
        if spec is not self._spec:
            self._adopt(spec)
        self._bound.bind()
        self._exposure.bind_storage(1)
        if isinstance(time, Texture):
            program = self._passes.ready("tally_rates", None, time)
            program.set_ints(0, spec.width, spec.height)
            program.dispatch(-(-spec.width // 64), -(-spec.height // 64))
            self._block["timing"] = 0.0, adapting, brighter, MAX_TRACKS
        else:
            self._block["timing"] = time, 0.0, brighter, MAX_TRACKS
        self._counters[0, :2] = spec.seed, frame % 2**32
        self._block.send()
        self._report.bind_storage(0)
        self._passes.ready("shutter", None).dispatch(1)

    def expose(self, rates: Texture) -> None:
        """Fill `dn`, for the frame that was opened."""
        spec, passes = self._spec, self._passes
        assert spec is not None
        self._strike(spec)
        if spec.smear.transfer_s and spec.on("smear"):
            x, y = DIRECTIONS[spec.smear.direction]
            program = passes.ready("smear", self._smear, rates)
            program.set_ints(0, -x, -y, spec.smear.mode == "same")
            program.dispatch(spec.width if y else spec.height)
        self._tracks.bind_image(1)
        passes.fill("expose", self.charge, rates, self._smear)
        if spec.blooming.spill and spec.on("blooming") and spec.on("full_well"):
            down = spec.blooming.along == "columns"
            program = passes.ready("bloom", self.charge)
            program.set_ints(0, not down, down)
            program.dispatch(spec.width if down else spec.height)
        passes.fill("readout", self.dn, self.charge)

    def read(self, meanwhile: Callable[[], None] = lambda: None) -> NDArray[np.uint16]:
        """Return the digital numbers, (height, width). `meanwhile` is called before the wait."""
        width, height, _ = self._size
        self._readback.copy_texture(self.dn, GL.GL_RED_INTEGER, GL.GL_UNSIGNED_SHORT)
        meanwhile()
        return self._readback.wait_for(width * height, np.uint16).reshape(height, width)

    def _strike(self, spec: CameraSpec) -> None:
        for index, kind in enumerate((spec.radiation.protons, spec.radiation.electrons)):
            if kind.flux_cm2_s and spec.on("radiation"):
                self._stopping.bind_storage(0)
                program = self._passes.ready("tracks", self._tracks)
                program.set_ints(0, index)
                program.set_floats(
                    1, math.log(kind.min_mev), math.log(kind.max_mev), 1 - kind.power
                )
                program.dispatch_from(self._exposure, 16 * index)

    def _adopt(self, spec: CameraSpec) -> None:
        if (size := (spec.width, spec.height, 1)) != self._size:
            self._size, owner = size, self._owner
            owner.close()
            self._smear, self.charge = (Texture(owner, GL.GL_R32F, size) for _ in range(2))
            self._tracks = Texture(owner, GL.GL_R32UI, size)
            GL.glClearTexImage(self._tracks.name, 0, GL.GL_RED_INTEGER, GL.GL_UNSIGNED_INT, None)
            self.dn = Texture(owner, GL.GL_R16UI, size)
            self._readback = Readback(owner, (spec.width * spec.height + 1) // 2)
        chip, adc, rule, on = spec.detector, spec.adc, spec.exposure, spec.on
        halo_energy = sum(halo.energy for halo in spec.optics.scatter) * on("scatter")
        self._block["constants"] = (
            (*strikes_s(spec), rule.min_s, rule.max_s),
            (
                rule.percentile / 100,
                rule.target * spec.saturation_e,
                spec.dark_e_s,
                chip.hot_factor,
            ),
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
            (spec.smear.transfer_s * on("smear"), halo_energy, 0.0, 0.0),
        )
        self._spec = spec
