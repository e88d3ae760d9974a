"""Protons and electrons that cross the detector."""

import math

import numpy as np

from immersive.errors import ImmersiveError
from immersive.scene.camera_spec import CameraSpec

MAX_TRACKS = 4_000_000
_STEPS = 128
_SILICON_G_CM3 = 2.33
# MeV, and the stopping power of silicon in MeV cm²/g, from NIST's PSTAR and ESTAR.
_STOPPING = (
    (
        (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000),
        (505.3, 326.3, 175.4, 84.33, 34.59, 14.69, 5.838, 2.853, 1.801),
    ),
    (
        (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100),
        (16.89, 7.480, 3.265, 1.892, 1.507, 1.558, 1.697, 1.809, 1.919),
    ),
)


def stopping_tables() -> np.ndarray:
    """Return the storage block of tracks.comp.glsl."""
    rows = []
    for mev, power in _STOPPING:
        at, step = np.linspace(math.log(mev[0]), math.log(mev[-1]), _STEPS, retstep=True)
        mev_um = np.array(power) * _SILICON_G_CM3 * 1e-4
        rows.append((at[0], step, *np.interp(at, np.log(mev), np.log(mev_um))))
    return np.array(rows, np.float32)


def strikes_s(spec: CameraSpec) -> tuple[float, float]:
    """Return how many protons and how many electrons strike the detector in a second."""
    radiation, (pitch_x, pitch_y) = spec.radiation, spec.detector.pitch_um
    area_cm2 = 1e-8 * spec.width * pitch_x * spec.height * pitch_y * spec.on("radiation")
    return area_cm2 * radiation.protons.flux_cm2_s, area_cm2 * radiation.electrons.flux_cm2_s


def check_strikes(spec: CameraSpec, exposure_s: float) -> None:
    if (count := max(strikes_s(spec)) * exposure_s) > MAX_TRACKS:
        raise ImmersiveError(
            f"{count:,.0f} particles would strike in {exposure_s:g} s, and the limit is "
            f"{MAX_TRACKS:,} of a kind. Lower flux_cm2_s, or shorten the exposure."
        )
