"""Macroparticles as they are sent and drawn."""

import numpy as np

GRAIN = np.dtype(
    [("position_m", "f4", 3), ("radius_m", "f4"), ("velocity_m_s", "f4", 3), ("id", "u4")]
)
