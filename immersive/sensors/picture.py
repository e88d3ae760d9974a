"""A detector's 8-bit picture, made on the GPU: as bytes for a socket, or fitted to a display."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from immersive.render.gl.program import Program
from immersive.render.gl.resources import Buffer, Readback, Resources, Texture
from immersive.scene.camera_spec import CameraSpec
from immersive.sensors.band import white_balance
from immersive.sensors.develop import black_and_white_dn
from immersive.sensors.passes import Passes

Rect = tuple[float, float, float, float]
_BINS = 256
# Shares of the picture's shorter side.
_PLOT_MARGIN, _PLOT_WIDTH, _PLOT_HEIGHT = 0.02, 0.36, 0.14


class PictureMaker:
    def __init__(self, owner: Resources, passes: Passes) -> None:
        self._passes, self._owner, self._words = passes, owner.child(), 0
        self._counts = Buffer(owner, 4 * _BINS)
        self._described: dict[str, CameraSpec] = {}

    def read(
        self, spec: CameraSpec, dn: Texture, channels: int, meanwhile: Callable[[], None]
    ) -> NDArray[np.uint8]:
        """Return (height, width, 1 or 3) bytes. `meanwhile` is called before the wait."""
        quads = -(-spec.width * spec.height // 4)
        if self._words != quads * channels:
            self._owner.close()
            self._words = words = quads * channels
            self._bytes, self._readback = (
                Buffer(self._owner, 4 * words),
                Readback(self._owner, words),
            )
        self._bytes.bind_storage(0)
        program = self._developer("pack", spec, None, dn)
        program.set_ints(3, channels)
        program.dispatch(-(-quads // 512))
        self._readback.copy(self._bytes)
        meanwhile()
        pixels = self._readback.wait_for(spec.height * spec.width * channels, np.uint8)
        return pixels.reshape(spec.height, spec.width, channels)

    def show(
        self, spec: CameraSpec, dn: Texture, into: Texture, room: Rect | None, histogram: bool
    ) -> None:
        """Fit the picture to `room`, in pixels from the bottom left, or else to the whole image."""
        left, bottom, width, height = room or (0, 0, *into.size[:2])
        across = min(width, height * aspect_of(spec))
        up = across / aspect_of(spec)
        left, bottom = round(left + (width - across) / 2), round(bottom + (height - up) / 2)
        self._counts.bind_storage(0)
        if histogram:
            self._counts.clear()
            program = self._passes.ready("tally_dn", None, dn)
            program.set_ints(0, spec.adc.bits)
            program.dispatch(-(-spec.width // 64), -(-spec.height // 64))
        program, side = self._developer("show", spec, into, dn), min(across, up) * histogram
        plot_left = left + across - (_PLOT_MARGIN + _PLOT_WIDTH) * side
        plot = plot_left, bottom + _PLOT_MARGIN * side, _PLOT_WIDTH * side, _PLOT_HEIGHT * side
        program.set_floats(3, left, bottom, round(across), round(up))
        program.set_floats(4, *map(round, plot))
        program.set_ints(5, spec.adc.bits)
        program.dispatch_over(into.size)

    def _developer(self, name: str, spec: CameraSpec, into: Texture | None, dn: Texture) -> Program:
        program = self._passes.ready(name, into, dn)
        if self._described.get(name) is not spec:
            self._described[name] = spec
            black_dn, white_dn = black_and_white_dn(spec)
            program.set_floats(0, spec.bias_dn, white_dn, 1 / spec.adc.gamma, black_dn)
            program.set_floats(1, *white_balance(spec), bool(spec.bayer))
            program.set_ints(2, *("rgb".index(colour) for colour in spec.bayer or "gggg"))
        return program


def aspect_of(spec: CameraSpec) -> float:
    """Return the frame's width over its height. Pixels need not be square."""
    pitch_x, pitch_y = spec.detector.pitch_um
    return spec.width * pitch_x / (spec.height * pitch_y)
