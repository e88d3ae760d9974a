"""Where a traverse is at each moment."""

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.scene.traverse import Traverse, ups_of
from immersive.sky.time import parse_time
from immersive.terrain.surface import Surface

MAX_LENGTH_M, MAX_DURATION_S = 2e6, 20 * 366 * 86_400.0
_LONGEST_STEP_M, _MOST_STEPS = 5.0, 20_000


class Schedule:
    """Rows lie along the ground. A pin has two: its `arrivals` row, and then its departure.

    `speeds_m_s` holds from a row until the next. `speed_m_s` is for pins that give none.
    """

    def __init__(self, traverse: Traverse, surface: Surface, speed_m_s: float) -> None:
        if len(pins := traverse.pins) < 2:
            raise ImmersiveError("A traverse needs two pins or more.")
        radius_m, corners = surface.body.radius_m, ups_of(pins)
        legs_m = radius_m * np.linalg.norm(np.diff(corners, axis=0), axis=1)
        if legs_m.sum() > (most_m := min(MAX_LENGTH_M, 1.5 * radius_m)):
            raise ImmersiveError(
                f"The traverse is {legs_m.sum() / 1e3:,.0f} km long, which is over the limit of "
                f"{most_m / 1e3:,.0f}. Are latitude and longitude swapped?"
            )
        step_m = max(min(surface.resolution_m / 2, _LONGEST_STEP_M), legs_m.sum() / _MOST_STEPS)
        counts = np.maximum(np.ceil(legs_m / step_m), 1).astype(int) + 1
        self.arrivals = np.concatenate(([0], np.cumsum(counts)))
        rows = np.arange(self.arrivals[-1] + 2)
        leg = np.minimum(self.arrivals.searchsorted(rows, "right") - 1, len(legs_m) - 1)
        shares = ((rows - self.arrivals[leg] - 1) / (counts[leg] - 1)).clip(0, 1)[:, None]
        ups = corners[leg] + shares * (corners[leg + 1] - corners[leg])
        self.ups = ups / np.linalg.norm(ups, axis=1, keepdims=True)
        self.heights_m = surface.untouched_m(self.ups)
        points_m = self.ups * (radius_m + self.heights_m)[:, None]
        steps_m = np.linalg.norm(np.diff(points_m, axis=0), axis=1)
        self.distances_m = np.concatenate(([0.0], np.cumsum(steps_m)))
        lengths_m = np.diff(self.distances_m[self.arrivals])
        self.speeds_m_s = _speeds_m_s(traverse, lengths_m, speed_m_s)[leg]
        spans_s = steps_m / self.speeds_m_s[:-1]
        spans_s[self.arrivals] = [pin.dwell_s for pin in pins]
        self.speeds_m_s[self.arrivals], self.speeds_m_s[-1] = 0.0, 0.0
        self.times_s = np.concatenate(([0.0], np.cumsum(spans_s)))
        self.length_m, self.duration_s = float(self.distances_m[-1]), float(self.times_s[-1])
        halts = np.append(self.arrivals[spans_s[self.arrivals] > 0] + 1, -1)
        self._halts = self.times_s[halts], self.distances_m[halts]
        if self.duration_s > MAX_DURATION_S:
            raise ImmersiveError("The traverse would take over 20 years. Check its speeds.")

    def distance_m(self, time_s: float) -> float:
        return float(np.interp(time_s, self.times_s, self.distances_m))

    def speed_m_s(self, time_s: float) -> float:
        return float(self.speeds_m_s[max(int(self.times_s.searchsorted(time_s, "right")) - 1, 0)])

    def halt_m(self, time_s: float) -> float:
        """Return how far along the next dwell is that has not ended, or else the end."""
        return float(self._halts[1][self._halts[0][:-1].searchsorted(time_s, "right")])

    def ups_at(self, distances_m: Array) -> Array:
        """Return unit vectors (n, 3). They stop at the ends."""
        known_m = self.distances_m
        after = known_m.searchsorted(distances_m).clip(1, len(known_m) - 1)
        spans_m = np.maximum(known_m[after] - known_m[after - 1], 1e-12)
        shares = ((distances_m - known_m[after - 1]) / spans_m).clip(0, 1)[:, None]
        return self.ups[after - 1] + shares * (self.ups[after] - self.ups[after - 1])


def start_of(traverse: Traverse) -> str | None:
    return traverse.start or (traverse.pins[0].time if traverse.pins else None)


def _speeds_m_s(traverse: Traverse, lengths_m: Array, speed_m_s: float) -> Array:
    speeds_m_s, held_m_s = np.empty(len(lengths_m)), traverse.speed_m_s or speed_m_s
    times_s = [pin.time and parse_time(pin.time) for pin in traverse.pins]
    for n, pin in enumerate(traverse.pins[:-1]):
        speeds_m_s[n] = held_m_s = pin.speed_m_s or held_m_s
        first_s, last_s = times_s[n : n + 2]
        if isinstance(first_s, float) and isinstance(last_s, float) and not pin.speed_m_s:
            if (moving_s := last_s - first_s - pin.dwell_s) < 0:
                raise ImmersiveError(f"Pin {n + 2} is reached before pin {n + 1} is left.")
            if moving_s and lengths_m[n]:
                speeds_m_s[n] = lengths_m[n] / moving_s
    return speeds_m_s
