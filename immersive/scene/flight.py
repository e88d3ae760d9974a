"""The viewer's own flight: a smooth path through a scene's waypoints."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.body import up_from_lat_lon
from immersive.geometry.vectors import Array, unit
from immersive.scene.orbit_spec import Waypoint
from immersive.terrain.surface import Surface

_STEPS = 256  # Between two waypoints.
# The path keeps this share of its height above hills that its waypoints know nothing of.
_LEAST_CLEARANCE = 0.5
_EASING_STEPS = 24


class Passage(NamedTuple):
    eye_body_m: Array
    azimuth_deg: float
    elevation_deg: float


class Flight:
    """Heights change by even ratios, so that the ground seems to near at one rate."""

    def __init__(self, waypoints: Sequence[Waypoint], surface: Surface) -> None:
        times_s = np.array([each.time_s for each in waypoints])
        if len(times_s) < 2 or (np.diff(times_s) <= 0).any():
            raise ImmersiveError("A flight needs two waypoints or more, each later than the last.")
        self.start_s, self.end_s = float(times_s[0]), float(times_s[-1])
        ups = np.array([up_from_lat_lon(*each.at) for each in waypoints])
        if (np.einsum("ij,ij->i", ups[1:], ups[:-1]) < -0.5).any():
            raise ImmersiveError("A flight's waypoints may be 120° apart at most. Add one between.")
        looks_deg = np.array([each.look for each in waypoints])
        looks_deg[:, 0] = np.unwrap(looks_deg[:, 0], period=360.0)
        heights_m = np.array([each.height for each in waypoints])
        knots = np.column_stack((ups, np.log(heights_m), surface.heights_m(ups), looks_deg))
        spans = [np.linspace(a, b, _STEPS, endpoint=False) for a, b in pairwise(times_s)]
        self._times_s = np.concatenate((*spans, times_s[-1:]))
        rows = _through(times_s, knots)
        ups, heights_m = (
            rows[:, :3] / np.linalg.norm(rows[:, :3], axis=1)[:, None],
            np.exp(rows[:, 3]),
        )
        levels_m = rows[:, 4] + heights_m
        lifts_m = _eased(
            _ground_m(surface, ups, heights_m) + _LEAST_CLEARANCE * heights_m - levels_m
        )
        radii_m = surface.body.radius_m + levels_m + lifts_m
        self._rows = np.column_stack((ups, radii_m, rows[:, 5:]))

    def at(self, time_s: float) -> Passage:
        """Before the start and after the end, it stands still."""
        times_s = self._times_s
        n = min(max(int(times_s.searchsorted(time_s)), 1), len(times_s) - 1)
        share = min(max((time_s - times_s[n - 1]) / (times_s[n] - times_s[n - 1]), 0.0), 1.0)
        row = self._rows[n - 1] + share * (self._rows[n] - self._rows[n - 1])
        return Passage(unit(row[:3]) * row[3], float(row[4]), float(row[5]))


def _through(times_s: Array, knots: Array) -> Array:
    """Return a cubic that starts and ends at rest and never overshoots (Fritsch and Butland)."""
    spans_s = np.diff(times_s)[:, None]
    rates = np.diff(knots, axis=0) / spans_s
    slopes = np.zeros_like(knots)
    same = np.maximum(rates[1:] * rates[:-1], 0.0)
    slopes[1:-1] = 2 * same / np.where(same > 0, rates[1:] + rates[:-1], 1.0)
    t = (np.arange(_STEPS) / _STEPS)[:, None, None]
    rises = t * t * (3 - 2 * t) * rates + t * (1 - t) * ((1 - t) * slopes[:-1] - t * slopes[1:])
    rows = (knots[:-1] + spans_s * rises).swapaxes(0, 1).reshape(-1, knots.shape[1])
    return np.concatenate((rows, knots[-1:]))


def _ground_m(surface: Surface, ups: Array, heights_m: Array) -> Array:
    ground_m, octaves = np.empty(len(ups)), np.floor(np.log2(heights_m / 4))
    for octave in np.unique(octaves):
        ground_m[octaves == octave] = surface.heights_m(ups[octaves == octave], 2.0**octave)
    return ground_m


def _eased(needs_m: Array) -> Array:
    """Return a smooth curve that is nowhere under what is needed, or under zero."""
    width = 2 * _EASING_STEPS + 1
    padded_m = np.pad(np.maximum(needs_m, 0.0), 2 * _EASING_STEPS, "edge")
    highest_m = np.lib.stride_tricks.sliding_window_view(padded_m, width).max(axis=1)
    return np.convolve(highest_m, np.hanning(width) / np.hanning(width).sum(), "valid")
