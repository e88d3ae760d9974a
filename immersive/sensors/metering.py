"""Automatic exposure. It meters the pinhole picture for which the optics have been aimed."""

import numpy as np

from immersive.render.gl.resources import Buffer, Readback, Resources, Texture
from immersive.scene.camera_spec import CameraSpec
from immersive.sensors.passes import Passes

# As tally_rates.comp.glsl has them.
_BINS, _BINS_PER_OCTAVE, _FIRST_OCTAVE = 1024, 16, -16


class ExposureMeter:
    def __init__(self, owner: Resources, passes: Passes) -> None:
        self._passes = passes
        self._counts, self._readback = Buffer(owner, 4 * _BINS), Readback(owner, _BINS)

    def choose_s(self, spec: CameraSpec, radiance: Texture) -> float:
        """Return the time that suits this very picture. This waits for the GPU."""
        self._count(spec, radiance)
        return _time_s(spec, self._readback.wait_for(_BINS, np.uint32))

    def follow_s(self, spec: CameraSpec, radiance: Texture) -> float | None:
        """Return the time that suited an earlier frame, if that has come. This never waits."""
        counts = self._readback.take()
        if not self._readback.busy:
            self._count(spec, radiance)
        return None if counts is None else _time_s(spec, counts.view(np.uint32))

    def _count(self, spec: CameraSpec, radiance: Texture) -> None:
        self._counts.clear()
        self._counts.bind_storage(0)
        program = self._passes.ready("tally_rates", None, radiance)
        program.set_ints(0, spec.width, spec.height)
        program.dispatch(-(-spec.width // 64), -(-spec.height // 64))
        self._readback.copy(self._counts)


def _time_s(spec: CameraSpec, counts: np.ndarray) -> float:
    rule, below = spec.exposure, np.cumsum(counts)
    wanted = rule.percentile / 100 * int(below[-1])
    index = int(np.searchsorted(below, wanted))
    place = index + 1 - (int(below[index]) - wanted) / max(int(counts[index]), 1)
    rate_e_s = 2.0 ** (place / _BINS_PER_OCTAVE + _FIRST_OCTAVE) + spec.dark_e_s
    return min(max(rule.target * spec.saturation_e / rate_e_s, rule.min_s), rule.max_s)
