"""The star catalogue on the GPU, sorted into cells so that a pixel finds its few neighbours."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from immersive.scene.lamps import lamp_color
from immersive.sky.stars import catalogue_stars

# Cells along each side of a cube round the celestial sphere, which has no poles or seams.
STAR_CELLS = 64
SIRIUS_W_M2 = 1.1e-7
# A visual magnitude holds at 545 nm, between the green channel and the blue.
_VISUAL = 0.0, 80 / 85, 5 / 85
_KELVINS = np.geomspace(2000.0, 20_000.0, 16)


@cache
def star_table() -> NDArray[np.uint32]:
    """Return the words of the storage block in stars.glsl."""
    stars = catalogue_stars()
    x, y, z = np.minimum((stars.toward_j2000 + 1) * STAR_CELLS / 2, STAR_CELLS - 1).astype(int).T
    cells = (z * STAR_CELLS + y) * STAR_CELLS + x
    firsts = np.zeros(STAR_CELLS**3 + 4, np.uint32)
    firsts[1:] = np.cumsum(np.bincount(cells, minlength=len(firsts) - 1))

    rows = np.zeros((len(cells), 2, 4), np.float32)
    rows[:, 0, :3] = stars.toward_j2000
    colors = np.array([lamp_color(float(kelvin)) for kelvin in _KELVINS])
    colors /= (colors @ _VISUAL)[:, None]
    for channel, shares in enumerate(colors.T):
        rows[:, 1, channel] = stars.irradiance_w_m2 * np.interp(stars.kelvin, _KELVINS, shares)
    return np.concatenate((firsts, rows[np.argsort(cells, kind="stable")].view(np.uint32).ravel()))
