"""Check and time the CUDA back end: python -m benchmarks.regolith_gpu [SECTION ...] [--count N]

The sections are speed, repeat, agree and draft. One that fails says why, and the rest go on. The
CPU solver runs beside them, in processes of its own. All times are by the wall clock.
"""

import argparse
import faulthandler
import importlib.metadata
import math
import multiprocessing
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from immersive import Regolith, ToolShape, soil_named
from immersive.regolith.cuda.support import gpu_name
from immersive.regolith.dig import dig
from immersive.regolith.filling import fill

RADIUS_M, DEPTH_M, SPEED_M_S = 0.005, 0.2, 0.3
SECTIONS = "speed", "repeat", "agree", "draft"
SEEDS = range(3)
TRIAL = 20, 40  # Particles across, and steps in each half.
# Shares of the CPU's result. Rounding alone parts the short trials; digs are chaotic, like seeds.
TRIAL_TOLERANCE, DRAFT_TOLERANCE = 1e-3, 0.2


def trial(backend: str, across: int, steps: int) -> dict[str, Any]:
    """Use every feature on a bonded block of two layers, 2 km from the origin."""
    bed = Regolith(soil_named("lms-1"), RADIUS_M, sleeping=False, backend=backend)
    origin, side_m = np.array([1000.0, -2000.0, 30.0]), 2 * RADIUS_M * across
    bed.set_floor(origin[2] + bed.random.uniform(0, 6e-4, (5, 5)), side_m / 4, origin[:2])
    cells = np.mgrid[:across, :across, :2].reshape(3, -1).T
    radii_m = RADIUS_M * np.where(cells.sum(axis=1) % 2, 0.9, 1.1)
    jitter_m = bed.random.uniform(-2e-6, 2e-6, cells.shape)
    bed.add(origin + (2 * cells + 1.15) * RADIUS_M + jitter_m, radii_m=radii_m)
    bed.bond(cells[:, 0] > 0)
    bonds = [bed.bonds]

    def at(*offset_m: float) -> Any:
        return origin + offset_m

    blade = bed.add_tool(ToolShape.blade(side_m, 0.04, 80), at(side_m / 2, -0.002, 0.002))
    blade.couple(0.2, 5000)
    blade.move((0, 0.4, 0))
    ball = bed.add_tool(ToolShape.sphere(0.012), at(0.015, 0.02, 0.028), surface="rough")
    ball.move((0, 0, -0.3), (0, 20, 0))
    ball.shake(3e-4, 100)
    corners = [[(0, -0.1, -0.1), (0, 0.2, -0.1), (0, 0, 0.2)]]
    wall = bed.add_tool(ToolShape.triangles(corners), at(side_m + 0.0015, 0, 0))
    wall.move((-0.3, 0, 0))
    bed.step(steps)
    loads = [blade.loads, ball.loads, wall.loads]

    bed.remove_tool(ball)
    bed.remove(bed.ids % 7 == 3)
    bed.add([at(0.013, 0.017, 0.036)], [(0.1, 0, -1.5)], [1.3 * RADIUS_M])
    bonds.append(bed.bonds)
    bed.step(steps)
    return {
        "positions_m": bed.positions_m - origin,
        "velocities_m_s": bed.velocities_m_s,
        "spins_rad_s": bed.spins_rad_s,
        "loads": np.array([*loads, blade.loads, wall.loads]),
        "blade_m": blade.position_m - origin,
        "bonds": np.array([*bonds, bed.bonds]),
        "ids": bed.ids,
    }


def draft_n(backend: str, seed: int) -> float:
    bed = Regolith(soil_named("lms-1"), seed=seed, sleeping=False, backend=backend)
    return round(dig(bed).figures["draft_n"], 1)


def ploughed(count: int, shuffled: bool = False) -> tuple[Any, Any]:
    """Return a settled, bonded bed, and a blade that is half-way down it and moving along."""
    bed = Regolith(soil_named("lms-1"), RADIUS_M, backend="cuda")
    width_m = math.sqrt(count * bed.mean_mass_kg / bed.soil.bulk_density_kg_m3 / DEPTH_M / 2)
    bed.add_tool(ToolShape.box(width_m, 2 * width_m, 3 * DEPTH_M), surface="smooth")
    fill(bed, count, (width_m, 2 * width_m))
    if shuffled:
        given = bed.positions_m, bed.velocities_m_s, bed.radii_m
        order = bed.random.permutation(count)
        bed.remove(np.ones(count, bool))
        bed.add(*(values[order] for values in given))
    bed.run(1.0)
    bed.bond()
    start = 0, -0.7 * width_m, 1.2 * DEPTH_M
    blade = bed.add_tool(ToolShape.blade(width_m / 2, 2 * DEPTH_M), start)
    blade.move_toward((0, -0.6 * width_m, DEPTH_M / 2), 0.5)
    bed.run(0.5)
    blade.move((0, min(SPEED_M_S, width_m / 2), 0))  # It must not reach the far wall.
    return bed, blade


def speed(count: int, shuffled: bool) -> bool:
    from immersive.regolith.cuda import layout

    start_s = time.perf_counter()
    Regolith(soil_named("lms-1"), backend="cuda")
    print(f"The kernels compiled in {time.perf_counter() - start_s:.1f} s.")
    bed, blade = ploughed(count, shuffled)
    print(f"{len(bed):,} awake; a step is {1e3 * bed.step_s:.3f} ms.")
    print(f"Pouring, settling and entering: {bed.real_time_factor:.2f} times real time")
    long_steps_s = []
    for steps, calls in *[(1500, 1)] * 3, (37, 20), (3, 100):
        start_s = time.perf_counter()
        for _ in range(calls):
            bed.step(steps)
        step_s = (time.perf_counter() - start_s) / (steps * calls)
        long_steps_s += [step_s] if calls == 1 else []
        print(
            f"Ploughing, {steps} steps a call: {1e3 * step_s:.3f} ms a step, "
            f"{bed.step_s / step_s:.2f} times real time; draft {-blade.force_n[1]:.0f} N"
        )
    notes, counters = bed._gpu.get("notes")[:, :count], bed._gpu.get("counters")
    print(
        f"Each particle has {notes[layout.IN_CONTACT].mean():.2f} contacts and "
        f"{notes[layout.MET].mean():.2f} partners (at most {notes[layout.MET].max()}). In the last "
        f"step {counters[layout.STRAYS]:,} strayed and {counters[layout.BY_WALLS]:,} were by walls."
    )
    print(f"Mean height {bed.positions_m[:, 2].mean():.4f} m; graph: {bed._gpu.replays}")
    time_kernels(bed._gpu)
    return max(long_steps_s) <= bed.step_s and bool(blade.force_n[1] < 0)


def time_kernels(gpu: Any, steps: int = 16) -> None:
    """Queue the launches behind other work, so that Python's share is not timed."""
    from numba import cuda

    from immersive.regolith.cuda.launcher import STEP
    from immersive.regolith.cuda.layout import ROW

    gpu.arrays["counters"][ROW : ROW + 1].copy_to_device(np.zeros(1, np.int64))
    ballast = cuda.device_array(2**28, np.uint8), cuda.device_array(2**28, np.uint8)
    events = [cuda.event() for _ in range(steps * len(STEP) + 1)]
    for _ in range(400):
        ballast[0].copy_to_device(ballast[1], stream=gpu.stream)
    events[0].record(gpu.stream)
    for kernel, event in zip(STEP * steps, events[1:], strict=True):
        gpu.launch(kernel)
        event.record(gpu.stream)
    gpu.stream.synchronize()
    times_ms = [events[k].elapsed_time(event) for k, event in enumerate(events[1:])]
    for kernel, own_ms in zip(STEP, np.reshape(times_ms, (steps, -1)).T, strict=True):
        print(f"{kernel.py_func.__name__:15} {1e3 * np.median(own_ms):6.1f} us")


def repeat(count: int) -> bool:
    runs = []
    for _ in range(2):
        bed, blade = ploughed(count)
        bed.run(0.3)
        runs.append((bed.positions_m.tobytes(), bed.spins_rad_s.tobytes(), blade.loads.tobytes()))
    print(f"Two runs of {count:,} particles, {bed.time_s:.1f} s: same bits: {runs[0] == runs[1]}")
    return runs[0] == runs[1]


def agree(reference: Callable[[], Any]) -> bool:
    ours, close = trial("cuda", *TRIAL), True
    for name, theirs in reference().items():
        error, size = np.abs(ours[name] - theirs).max(), np.abs(theirs).max()
        print(f"{name:15} differ from the CPU's by at most {error:.3g}, in {size:.4g}")
        close &= bool(error <= TRIAL_TOLERANCE * size)
    return close


def draft(reference: Callable[[], Any]) -> bool:
    ours_n = [draft_n("cuda", seed) for seed in SEEDS]
    print(f"The blade's draft in 7,500 particles, for each seed: {ours_n} N")
    theirs_n = reference()
    print(f"On the CPU: {theirs_n} N; the means differ by {sum(ours_n) / sum(theirs_n) - 1:+.1%}")
    return abs(sum(ours_n) / sum(theirs_n) - 1) <= DRAFT_TOLERANCE


def passes(name: str, section: Callable[[], bool]) -> bool:
    start_s, passed = time.perf_counter(), False
    try:
        passed = section()
    except multiprocessing.TimeoutError:
        print("The CPU solver has not finished. Raise --patience.")
    except Exception:
        traceback.print_exc(limit=-8, file=sys.stdout)
    print(f"== {name}: {'ok' if passed else 'FAILED'}, in {time.perf_counter() - start_s:.1f} s\n")
    return passed


def name_setting() -> bool:
    for package in importlib.metadata.distributions():
        if package.name.lower().startswith(("numba", "numpy", "cuda")):
            print(package.name, package.version, end="; ")
    print(f"\n{gpu_name()}")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=SECTIONS)
    parser.add_argument("--count", type=int, default=250_000)
    parser.add_argument("--shuffled", action="store_true", help="Add the particles in no order.")
    parser.add_argument("--patience", type=float, default=58, help="Seconds for the CPU solver.")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"Not sections: {', '.join(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    deadline_s = time.perf_counter() + given.patience
    faulthandler.enable()
    faulthandler.dump_traceback_later(2 * given.patience, exit=True)  # If a kernel hangs.
    if not passes("start", name_setting):
        sys.exit(1)

    with multiprocessing.get_context("spawn").Pool(1 + len(SEEDS)) as pool:
        jobs = {}
        if "agree" in given.sections:
            jobs["agree"] = pool.apply_async(trial, ("cpu", *TRIAL))
        if "draft" in given.sections:
            jobs["draft"] = pool.starmap_async(draft_n, [("cpu", seed) for seed in SEEDS], 1)

        def on_cpu(name: str) -> Callable[[], Any]:
            return lambda: jobs[name].get(max(deadline_s - time.perf_counter(), 0))

        sections = {
            "speed": lambda: speed(given.count, given.shuffled),
            "repeat": lambda: repeat(given.count // 5),
            "agree": lambda: agree(on_cpu("agree")),
            "draft": lambda: draft(on_cpu("draft")),
        }
        passed = [passes(name, sections[name]) for name in given.sections]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
