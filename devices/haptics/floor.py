"""A virtual floor: the smallest far end, and the one that the diagnostic runs."""

import sys

from devices.haptics.children import Lifeline, Pace
from devices.haptics.far_end import FarEnd, Target
from devices.haptics.shared import clock_s
from devices.haptics.vectors import ZERO, plus

DEPTH_M = 0.02  # Of the handle's travel, below where it began.
_RESPONSE_S = 0.003


class Floor:
    """A light point tool above a rigid, slippery floor."""

    def __init__(self, height_m: float) -> None:
        self._height_m = height_m
        self.position_m = self.velocity_m_s = ZERO

    def step(self, target: Target, step_s: float) -> None:
        # Backward Euler, which is stable however long the step.
        mass_kg = target.stiffness_n_m * _RESPONSE_S**2
        inertia_kg = mass_kg + step_s * (target.damping_n_s_m + step_s * target.stiffness_n_m)
        pull_n = target.pull_n(plus(self.position_m, self.velocity_m_s, step_s), self.velocity_m_s)
        self.velocity_m_s = plus(self.velocity_m_s, pull_n, step_s / inertia_kg)
        x, y, z = self.position_m = plus(self.position_m, self.velocity_m_s, step_s)
        if z < self._height_m:
            self.position_m = x, y, self._height_m
            self.velocity_m_s = (*self.velocity_m_s[:2], 0.0)


def main(coupling: str, height_m: str, round_trip_s: str) -> None:
    floor, pace, then_s = Floor(float(height_m)), Pace(), clock_s()
    with Lifeline() as lifeline, FarEnd(coupling, float(round_trip_s)) as far_end:
        print("ready", flush=True)
        while not lifeline.is_cut:
            now_s = clock_s()
            if target := far_end.read():
                floor.step(target, now_s - then_s)
                far_end.write(floor.position_m, floor.velocity_m_s, target)
            then_s = now_s
            pace.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
