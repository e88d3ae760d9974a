"""Mounds and dunes, which a scene may ask for on top of the craters."""

import math

import numpy as np

from immersive.geometry.body import body_from_local, lat_lon_deg
from immersive.geometry.vectors import Array
from immersive.terrain.compiled import helper, kernel
from immersive.terrain.craters import AGE, COLUMNS, DIAMETER, X, Y, Z, scatter
from immersive.terrain.ground_spec import GroundSpec
from immersive.terrain.hashing import stream_for
from immersive.terrain.noise import noise_at
from immersive.terrain.relief_work import step

_MOUND_STREAM, _DUNE_STREAM = 101, 102
# The mean area of discs from 1 to 2 wide, with N(>D) falling as D^-2.
_MEAN_DISC = math.pi / 4 * 2 * math.log(2) / 0.75
_HARMONICS = 4


class Landforms:
    """Dunes take their bearing at `site_up_body` unless they name a place."""

    def __init__(self, spec: GroundSpec, seed: int, radius_m: float, site_up_body: Array) -> None:
        self._mounds, self._dunes = spec.mounds, spec.dunes
        self._seed, self._radius_m = seed, radius_m
        if spec.dunes is not None:
            east, north, _ = body_from_local(*(spec.dunes.at or lat_lon_deg(site_up_body))).T
            bearing_rad = math.radians(spec.dunes.bearing_deg)
            self._downwind = east * math.sin(bearing_rad) + north * math.cos(bearing_rad)

    def add(
        self, up_body: Array, spacing_m: float, height_m: Array, largest_m: float = math.inf
    ) -> None:
        """Add those no wider than `largest_m` to the contiguous `height_m`."""
        points_m = np.reshape(up_body, (-1, 3)) * self._radius_m
        where = (points_m, float(spacing_m), self._seed, height_m.reshape(-1))
        mounds, dunes = self._mounds, self._dunes
        if mounds and 0.75 * spacing_m < mounds.diameter_m <= largest_m:
            law = (float(mounds.diameter_m), mounds.cover / _MEAN_DISC, 2.0)
            _add_mounds(law, float(mounds.height_per_diameter), float(self._radius_m), *where)
        if dunes and 2 * spacing_m < dunes.wavelength_m <= largest_m:
            shape = (dunes.wavelength_m, dunes.height_m, dunes.sinuosity)
            sines = _dune_sines(dunes.asymmetry)
            _add_dunes(np.array(shape, float), sines, self._downwind, *where)


def _dune_sines(asymmetry: float) -> Array:
    """Return the sine series of a dune of unit height: a sawtooth, rounded to have no ripples."""
    orders = np.arange(1, _HARMONICS + 1)
    rounding = [math.comb(2 * _HARMONICS, _HARMONICS - order) for order in orders]
    sines = (-asymmetry) ** (orders - 1) * rounding / orders
    return sines / np.ptp(np.sin(np.outer(np.linspace(0, math.tau, 257), orders)) @ sines)


@kernel
def _add_mounds(
    law: tuple[float, float, float],
    steepness: float,
    radius_m: float,
    points_m: Array,
    spacing_m: float,
    seed: int,
    height_m: Array,
) -> None:
    stream, outline = stream_for(seed, _MOUND_STREAM, 0), stream_for(seed, _MOUND_STREAM, 1)
    found = np.empty((1024, COLUMNS))
    within_m = max(law[0], 4 * spacing_m)
    searched, count = -1, 0
    for n in range(len(points_m)):
        x, y, z = points_m[n, 0], points_m[n, 1], points_m[n, 2]
        if searched < 0 or _apart_m2(points_m, searched, x, y, z) > within_m**2:
            searched = n
            count = scatter(points_m[n], within_m, 0.7, law, stream, radius_m, found)
        for m in range(min(count, len(found))):
            diameter_m = found[m, DIAMETER]
            out2 = 4 * _apart_m2(found, m, x, y, z) / diameter_m**2
            if out2 < 1.96:
                out2 *= max(1.0 + 1.2 * noise_at(x, y, z, 0.6 * law[0], outline), 0.52)
                top_m = steepness * diameter_m * (0.6 + 0.8 * found[m, AGE])
                resolved = step(diameter_m / (1.5 * spacing_m) - 1.0)
                height_m[n] += resolved * top_m * max(1.0 - out2, 0.0) ** 3


@helper
def _apart_m2(rows: Array, n: int, x: float, y: float, z: float) -> float:
    return (rows[n, X] - x) ** 2 + (rows[n, Y] - y) ** 2 + (rows[n, Z] - z) ** 2


@kernel
def _add_dunes(
    shape: Array,
    sines: Array,
    downwind: Array,
    points_m: Array,
    spacing_m: float,
    seed: int,
    height_m: Array,
) -> None:
    wavelength_m, tall_m, sinuosity = shape[0], shape[1], shape[2]
    bends, swells = stream_for(seed, _DUNE_STREAM, 0), stream_for(seed, _DUNE_STREAM, 1)
    for n in range(len(points_m)):
        x, y, z = points_m[n, 0], points_m[n, 1], points_m[n, 2]
        turns = (x * downwind[0] + y * downwind[1] + z * downwind[2]) / wavelength_m
        swell = noise_at(x, y, z, 1.3 * wavelength_m, swells)
        turns += sinuosity * (3.0 * noise_at(x, y, z, 4 * wavelength_m, bends) + 0.5 * swell)
        angle = math.tau * (turns - np.floor(turns))
        twice_cosine, sine, before, total = 2 * math.cos(angle), math.sin(angle), 0.0, 0.0
        for order in range(1, len(sines) + 1):
            total += sines[order - 1] * sine * step(wavelength_m / (2 * order * spacing_m) - 1.0)
            sine, before = twice_cosine * sine - before, sine
        height_m[n] += tall_m * total * (1.0 + 2.0 * sinuosity * swell)
