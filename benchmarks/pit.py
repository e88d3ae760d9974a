"""Digging in a height field: speed, mass, the blade's force, and the slopes that are left.

    python -m benchmarks.pit

Each timed run is made twice. They are the same to the bit, so each call's time is the less of its
two, in thread time: that leaves out what other programs did to the core.
"""

import math
import time

import numpy as np

from immersive import soil_named
from immersive.regolith.theory import earthmoving_n
from tests.support.pits import DRAG, SCOOP, SCOOP_AND_DUMP, Trial

MOON, EARTH = 1.62, 9.81


def speed(soil: str, gravity: float, tool: str) -> None:
    runs = []
    for _ in range(2):
        trial = Trial(soil, gravity, tool, nodes=512)
        trial.follow(SCOOP_AND_DUMP if tool == "scoop" else DRAG)
        runs.append(trial.call_s)
    call_s, tick_s = np.min(runs, axis=0), trial.pit.tick_s
    quarter = np.ones(round(0.25 / tick_s))
    slowest = len(quarter) * tick_s / np.convolve(call_s, quarter, "valid").max()
    print(
        f"{soil:6} {gravity:5} {tool:7} {tick_s / call_s.mean():5.1f} {slowest:8.1f}"
        f" {1e3 * call_s.max():11.1f} {trial.most:10} {trial.dug_kg:7.2f}"
        f" {trial.worst_gain_kg / trial.dug_kg:9.0e} {trial.mismatch:+9.1%}"
    )


def blade(soil: str, gravity: float) -> None:
    trial, depth_m = Trial(soil, gravity, "blade", most_n=1e4, spring_n_m=5e4), 0.04
    trial.follow([(0.05, -0.1, 0.01, 0), (0.5, -0.1, -depth_m, 0), (0.2, -0.08, -depth_m, 0)])
    draft_n = -trial.go(0.6, -0.02, -depth_m, 0)[:, 1].mean()
    heaped_kg = trial.density * 0.12 * depth_m * 0.05
    wide_n = earthmoving_n(soil_named(soil), gravity, 0.12, depth_m, 90, 0.4, heaped_kg)
    print(f"{soil:6} {gravity:5} {draft_n:6.1f} N for {wide_n:.1f} N")


def slopes(soil: str) -> None:
    """Bulldoze a trench; and pour three scoopfuls on one place."""
    trial = Trial(soil, MOON, "blade", most_n=200)
    trial.follow([*DRAG, (1.0, 0.1, 0.15, 0)])
    trench_deg = sides_deg(-trial.pit.heights_m[52:60].mean(axis=0), 0.25)
    trial = Trial(soil, MOON)
    for deeper_m in 0, 0.025, 0.05:
        top_m = trial.pit.heights_m[85:].max()
        trial.follow([(s, y - 0.05, z - deeper_m * (z < 0), pitch) for s, y, z, pitch in SCOOP])
        trial.go(1.6, 0.3, top_m + 0.07, 20)  # Gently: a sudden stop throws the load on the Moon.
        for seconds, over_m in (1.5, 0.03), (0.8, 0.03), (0.7, 0.15):
            trial.go(seconds, 0.3, top_m + over_m, -65)
    heights_m = trial.pit.heights_m[85:]
    heap_deg = sides_deg(heights_m[heights_m.max(axis=1).argmax()], 0.4)  # Above the toe.
    print(f"{soil:6} trench's sides {trench_deg:.0f}°, heap's sides {heap_deg:.0f}°")


def sides_deg(section_m: np.ndarray, lowest: float) -> float:
    """Return the mean slope of a hump's two sides, over half its height from a share of it."""
    top_m, nodes = section_m.max(), np.arange(len(section_m))
    fine_m = np.interp(np.arange(0, len(nodes), 0.01), nodes, section_m)
    run_m = (abs(fine_m / top_m - lowest - 0.25) < 0.25).sum() * 0.01 * Trial.spacing_m
    return math.degrees(math.atan2(top_m, run_m))


def main() -> None:
    start_s = time.process_time()
    print("soil gravity tool  times real time  worst call  particles  dug kg  mass error  mismatch")
    print("                      mean  slowest          ms")
    for soil, tool in ("lunar", "scoop"), ("sand", "scoop"), ("lunar", "blade"):
        speed(soil, MOON, tool)
    print("A blade's draft, and the earthmoving equation's")
    for soil, gravity in ("lunar", MOON), ("lms-1", EARTH), ("sand", MOON):
        blade(soil, gravity)
    for soil in "lunar", "lms-1", "sand":
        slopes(soil)
    print(f"{time.process_time() - start_s:.0f} s of processor time")


if __name__ == "__main__":
    main()
