"""Rocks as rows of one array type, which the field, the catalogues and the renderer share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from immersive.geometry.vectors import Vec3

MIN_DIAMETER_M = 0.02  # Octave n holds diameters from 2^n to 2^(n + 1) times this.

# A point p of a unit shape lies at centre + diameter * rotate(body_from_rock, stretch * p).
ROCK = np.dtype(
    [
        ("id", np.int64),
        ("centre_body_m", np.float64, 3),
        ("body_from_rock", np.float32, 4),  # A unit quaternion: x, y, z, w.
        ("stretch", np.float32, 3),  # At most 1.
        ("diameter_m", np.float32),
        ("ground_m", np.float32),  # The ground's height above the centre; mostly negative.
        ("up_body", np.float32, 3),  # Along which that is measured.
        ("shape", np.uint16),
        ("kind", np.uint16),
    ],
    align=True,
)
Rocks = NDArray[np.void]

# A rock before it is seated on the ground. Its turns count from lying flat on the local slope,
# with its long axis to the north. In a catalogue's rows, NaN or -1 leaves a trait to chance.
SITE = np.dtype(
    [
        ("id", np.int64),
        ("up_body", np.float64, 3),
        ("heading_deg", np.float64),  # Of the long axis, clockwise from north.
        ("tilt_deg", np.float64),  # How far that end is raised.
        ("roll_deg", np.float64),  # About the long axis.
        ("burial", np.float64),  # The share of its height that is under the ground.
        ("stretch", np.float32, 3),
        ("diameter_m", np.float32),
        ("shape", np.int32),
        ("kind", np.int32),
    ],
    align=True,
)
Sites = NDArray[np.void]

# Ids below these are for rocks placed by hand. All are exact as JSON's doubles.
FIRST_LISTED_ID = 1 << 51
FIRST_INVENTED_ID = 1 << 52
MAX_ID = (1 << 53) - 1


class Clearing(NamedTuple):
    """A disc in which a catalogue is complete, so that no rocks of its sizes are invented."""

    up_body: Vec3
    within_m: float
    min_diameter_m: float


class RockList(NamedTuple):
    """What catalogues hold. A listed rock takes the place of an invented one with its id."""

    sites: Sites
    clearings: tuple[Clearing, ...] = ()


def blank_sites(count: int) -> Sites:
    """Return rows whose every trait is left to chance."""
    return np.full(count, np.array((0, *[np.nan] * 7, -1, -1), SITE))


def octave_of(diameter_m: ArrayLike) -> NDArray[np.int64]:
    return np.maximum(
        np.frexp(np.asarray(diameter_m, np.float64) / MIN_DIAMETER_M)[1] - 1, 0
    ).astype(np.int64)
