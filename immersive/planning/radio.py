"""Link budgets: free space, and one knife edge."""

import math

import numpy as np

from immersive.geometry.vectors import Array
from immersive.scene.radio_spec import Radio

_LIGHT_M_S = 299_792_458.0


def knife_edge_db(nu: Array) -> Array:
    """Return the loss at a Fresnel-Kirchhoff parameter, by ITU-R P.526's approximation."""
    shifted = np.maximum(nu, -0.78) - 0.1
    return np.where(nu > -0.78, 6.9 + 20 * np.log10(np.hypot(shifted, 1.0) + shifted), 0.0)


def margin_db(radio: Radio, range_m: Array, intrusion: Array) -> Array:
    """Return the power received over the least that serves. `intrusion` is `Nest.edges`'s."""
    wave_m = _LIGHT_M_S / (1e6 * radio.frequency_mhz)
    space_db = 20 * np.log10(np.maximum(4 * math.pi * range_m / wave_m, 1.0))
    sent_dbm = 10 * math.log10(1000 * radio.power_w) + radio.gain_dbi + radio.user_gain_dbi
    edge_db = knife_edge_db(intrusion * math.sqrt(2 / wave_m))
    return sent_dbm - radio.loss_db - space_db - edge_db - radio.sensitivity_dbm
