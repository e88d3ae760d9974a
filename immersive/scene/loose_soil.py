"""Soil that is not part of the ground: carried, falling, or lying in a bin."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.plot import Plot

GRAIN = np.dtype(
    [("position_m", "f4", 3), ("radius_m", "f4"), ("velocity_m_s", "f4", 3), ("id", "u4")]
)


@dataclass(frozen=True)
class LooseSoil:
    """Macroparticles, as GRAIN rows in a plot's frame. A State names one of these by `version`.

    `time_s` is the solver's own clock.
    """

    version: int
    plot: Plot
    time_s: float
    gravity_m_s2: float
    grains: NDArray[np.void]
