"""Where an instrument is at each of a series of times."""

from dataclasses import dataclass

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.rotations import rates_between
from immersive.geometry.vectors import Array

MAX_FRAMES = 1_000_000


@dataclass(frozen=True)
class Trajectory:
    """One row a frame, all body-fixed. `trajectory[10:20]` is a part of it.

    Attributes:
        et_s: (n,) SPICE ephemeris time.
        body_from_camera: (n, 4, 4).
        rates: (n, 2, 3), the velocity in m/s and the angular velocity in rad/s.
        play_s: (n,) how long the scene's vehicles have driven.
    """

    et_s: Array
    body_from_camera: Array
    rates: Array
    play_s: Array

    def __len__(self) -> int:
        return len(self.et_s)

    def __getitem__(self, some: slice) -> "Trajectory":
        parts = self.et_s, self.body_from_camera, self.rates, self.play_s
        return Trajectory(*(part[some] for part in parts))


def through(et_s: Array, poses: Array, play_s: float = 0.0) -> Trajectory:
    """Return the trajectory whose rates are found from each pose's neighbours in time."""
    rates = np.zeros((len(et_s), 2, 3))
    for n in range(len(et_s)):
        before = n - 1 if n > 0 and et_s[n - 1] < et_s[n] else n
        after = n + 1 if n + 1 < len(et_s) and et_s[n + 1] > et_s[n] else n
        if before != after:
            rates[n] = rates_between(poses[before], poses[after], et_s[after] - et_s[before])
    return Trajectory(et_s, poses, rates, played_s(et_s, play_s))


def played_s(et_s: Array, first_s: float) -> Array:
    """Vehicles keep up with time, but drive at most a second between frames of a time-lapse."""
    return first_s + np.cumsum(np.clip(np.diff(et_s, prepend=et_s[:1]), 0.0, 1.0))


def check_count(frames: float, source: object) -> None:
    if not 1 <= frames <= MAX_FRAMES:
        raise ImmersiveError(f"{source} gives {frames:,.0f} frames. Give 1 to {MAX_FRAMES:,}.")
