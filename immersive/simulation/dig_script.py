"""A scripted hand, for tests, demonstrations and benchmarks."""

import bisect
import itertools
import math

import msgspec

from immersive.errors import ImmersiveError
from immersive.geometry.quaternions import about, toward
from immersive.geometry.triples import mixed
from immersive.scene.dig import Grip, checked_grip
from immersive.scene.dig_spec import DigSpec
from immersive.simulation.dig_layout import STROKE_M, Layout

MAX_WAYPOINTS = 1024
_DEPTH_M = 0.035
_DEEPER_M = 0.025  # Each time that a lane is dug again, up to twice.
_BRISK_M_S = 0.25


class Script(msgspec.Struct, frozen=True):
    """Poses in the work frame, and when to be at each. The hand eases from one to the next."""

    times_s: tuple[float, ...]
    grips: tuple[Grip, ...]

    def __post_init__(self) -> None:
        times_s = self.times_s
        rises = all(0 < b - a < 1e6 for a, b in itertools.pairwise(times_s))
        if not (2 <= len(times_s) == len(self.grips) <= MAX_WAYPOINTS and rises and not times_s[0]):
            raise ImmersiveError(
                f"A script needs 2 to {MAX_WAYPOINTS} poses, each with a time. Times rise from 0."
            )
        msgspec.structs.force_setattr(self, "times_s", tuple(map(float, times_s)))
        msgspec.structs.force_setattr(self, "grips", tuple(map(checked_grip, self.grips)))

    @property
    def seconds(self) -> float:
        return self.times_s[-1]

    def at(self, time_s: float) -> Grip:
        index = min(max(bisect.bisect(self.times_s, time_s), 1), len(self.grips) - 1)
        start_s, end_s = self.times_s[index - 1 : index + 1]
        a, b = self.grips[index - 1 : index + 1]
        share = min(max((time_s - start_s) / (end_s - start_s), 0.0), 1.0)
        share *= share * (3 - 2 * share)
        turn = toward(a.orientation, b.orientation, math.pi, share)
        return Grip(mixed(a.position_m, 1 - share, b.position_m, share), turn)


def scoop_and_deliver(layout: Layout, spec: DigSpec, scoops: int = 1) -> Script:
    """Cut a fresh lane, lift, tip the load into the bin or where it would stand, and come home."""
    times_s, grips = [0.0], [Grip(layout.home_m)]
    speed_m_s = min(_BRISK_M_S, spec.speed_m_s / 1.5)  # Easing peaks at 1.5 times the mean.

    def go(seconds: float, x_m: float, y_m: float, z_m: float, pitch_deg: float) -> None:
        needs_s = math.dist(grips[-1].position_m, (x_m, y_m, z_m)) / speed_m_s
        times_s.append(times_s[-1] + max(seconds, needs_s))
        grips.append(Grip((x_m, y_m, z_m), about((1.0, 0.0, 0.0), math.radians(pitch_deg))))

    bin_x, bin_y, floor_m = layout.bin_m or (*spec.bin_at_m, layout.lanes[0].entry_m)
    rim_m = floor_m + spec.bin_size_m[2]
    for scoop in range(scoops):
        again, lane = divmod(scoop, len(layout.lanes))
        x_m, y_m, entry_m, exit_m = layout.lanes[lane]
        depth_m, end_m = _DEPTH_M + _DEEPER_M * min(again, 2), y_m + STROKE_M
        high_m = max(rim_m, exit_m, layout.home_m[2] - 0.1) + 0.07
        go(0.7, x_m, y_m - 0.02, entry_m + 0.02, -30)
        go(0.9, x_m, y_m + 0.07, (entry_m + exit_m) / 2 - depth_m, -22)
        go(1.3, x_m, end_m, exit_m - depth_m, -8)
        go(0.9, x_m, end_m + 0.02, exit_m + 0.04, 22)
        go(0.7, x_m, end_m, high_m, 22)
        go(1.6, bin_x, bin_y + 0.02, high_m, 22)
        go(1.3, bin_x, bin_y, rim_m + 0.02, -80)
        go(1.0, bin_x, bin_y, rim_m + 0.02, -85)
        go(0.7, bin_x, bin_y, high_m, -30)
        go(1.0, *layout.home_m[:2], max(layout.home_m[2], high_m - 0.02), 0)
    return Script(tuple(times_s), tuple(grips))
