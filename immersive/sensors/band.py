"""From the renderer's three channels to photo-electrons."""

import math
from functools import lru_cache

import numpy as np

from immersive.geometry.vectors import Array
from immersive.scene.camera_spec import BandSpec, CameraSpec
from immersive.sky.constants import SOLAR_IRRADIANCE_W_M2

_PHOTON_J_NM = 1.98644586e-16
_CHANNELS_NM = 465.0, 550.0, 610.0
# Where the blue filter gives way to the green, and the green to the red.
_FILTER_EDGES_NM = 0.0, 495.0, 580.0, math.inf
# Sunlight above the air at 1 AU, in W/m²/nm: means of ASTM G173 over 20 nm, then over 100 nm.
_SUN_NM = np.concatenate((np.arange(290, 1100, 20), np.arange(1150, 2500, 100)))
# fmt: off
_SUN_W_M2_NM = (
    0.409, 0.632, 0.912, 0.972, 1.131, 1.087, 1.727, 1.657, 1.977, 2.023, 1.942, 1.872, 1.879,
    1.850, 1.835, 1.797, 1.723, 1.662, 1.562, 1.532, 1.459, 1.387, 1.326, 1.275, 1.221, 1.165,
    1.113, 1.060, 0.996, 0.963, 0.932, 0.899, 0.863, 0.819, 0.786, 0.760, 0.722, 0.690, 0.660,
    0.629, 0.599, 0.545, 0.456, 0.376, 0.317, 0.271, 0.227, 0.186, 0.152, 0.127, 0.106, 0.089,
    0.076, 0.064, 0.055,
)
# fmt: on
_STEPS = 1024


def electrons_from_radiance(spec: CameraSpec) -> Array:
    """Return the matrix from RGB in W/m²/sr to the e⁻/s of a red, a green and a blue pixel.

    That is on the axis. A grey camera's three rows are the same.
    """
    optics, chip = spec.optics, spec.detector
    area_m2 = 1e-12 * chip.pitch_um[0] * chip.pitch_um[1] * chip.fill_factor
    etendue_m2_sr = area_m2 * math.pi / (4 * optics.f_number**2)
    caught = etendue_m2_sr * optics.transmission * spec.band.quantum_efficiency
    return caught * _photons_per_joule(spec.band, bool(spec.bayer))


def white_balance(spec: CameraSpec) -> tuple[float, float, float]:
    """Return the gains, none below 1, that make sunlight white."""
    sunlit = _photons_per_joule(spec.band, bool(spec.bayer)).sum(axis=1)
    red, green, blue = (sunlit.max() / np.where(sunlit > 0, sunlit, sunlit.max())).tolist()
    return red, green, blue


@lru_cache(32)
def _photons_per_joule(band: BandSpec, filtered: bool) -> Array:
    """A colour is taken to be linear between the channels' wavelengths, and flat beyond them."""
    step_nm = band.width_nm / _STEPS
    at_nm = band.centre_nm + (np.arange(_STEPS) + 0.5 - _STEPS / 2) * step_nm
    sun_w_m2 = np.interp(at_nm, (200, *_SUN_NM), (0.01, *_SUN_W_M2_NM), left=0.0) * step_nm
    photons = sun_w_m2 / SOLAR_IRRADIANCE_W_M2 * at_nm / _PHOTON_J_NM
    shares = np.array([np.interp(at_nm, _CHANNELS_NM, channel) for channel in np.eye(3)[::-1]])
    filters = np.digitize(at_nm, _FILTER_EDGES_NM) == np.array([[3], [2], [1]])
    return (photons * (filters | (not filtered))) @ shares.T
