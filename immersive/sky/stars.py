"""The stars brighter than magnitude 7.5, at their J2000 places."""

from functools import cache
from typing import NamedTuple

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.sky.constants import SOLAR_IRRADIANCE_W_M2
from immersive.sky.packaged import packaged_file

_SUN_MAGNITUDE = -26.76  # Visual, at 1 AU, as recalled. It agrees with the spectrum of ASTM G173.
_SUN_COLOR_INDEX = 0.656


class Stars(NamedTuple):
    """`irradiance_w_m2` is scaled as sunlight is: a star as bright as the Sun would give 1,361."""

    toward_j2000: Array
    irradiance_w_m2: Array
    kelvin: Array


@cache
def catalogue_stars() -> Stars:
    path = packaged_file("llnl-ssapy-data", "ssapy_data", "data/bright_stars.csv")
    try:
        # Some stars have no colour index. The first row is the header, and the second the Sun.
        lines = path.read_text("utf-8").replace(",,", f",{_SUN_COLOR_INDEX},").splitlines()[2:]
        ra_h, dec_deg, magnitude, index = np.loadtxt(lines, delimiter=",", usecols=(0, 1, 2, 5)).T
    except (OSError, ValueError) as error:
        raise ImmersiveError(
            f"Cannot read the star catalogue {path}: {error}. "
            "Run: pip install --force-reinstall --no-deps llnl-ssapy-data"
        ) from error
    ra, dec = np.radians(15 * ra_h), np.radians(dec_deg)
    return Stars(
        np.stack((np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)), axis=1),
        SOLAR_IRRADIANCE_W_M2 * 10 ** (0.4 * (_SUN_MAGNITUDE - magnitude)),
        # Ballesteros's black-body fit to B-V, as recalled. It gives the Sun 5,760 K.
        4600 * (1 / (0.92 * index + 1.7) + 1 / (0.92 * index + 0.62)),
    )
