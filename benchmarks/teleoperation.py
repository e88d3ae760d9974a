"""Digging through emulated haptic devices, in real time, with every process running.

python benchmarks/teleoperation.py [SITE_OR_DEM...] [--size PX] [--together N]

First a script scoops and delivers, while the headset's frames are drawn at --size (0 draws none).
Then hands lean on soil or strike rock, --together at once, until their solvers are frozen and
killed. The status is 1 if an aim was missed. It needs SIGSTOP, which Windows lacks.
"""

import argparse
import logging
import math
import os
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing

import numpy as np
from msgspec.structs import replace

from devices.haptics.loop import timing
from devices.haptics.shared import clock_s
from immersive import Haptics, ImmersiveError
from immersive.app.digging import Digger, Script, scoop_and_deliver
from immersive.app.digging.outing import tool_stiffness_n_m
from immersive.app.digging.runs import LiveRun
from immersive.geometry.plot import PLOT_NODES, plot_at
from immersive.geometry.quaternions import about
from immersive.geometry.triples import Pose, normalised
from immersive.scene.dig import Grip
from immersive.scene.dig_spec import DigSpec, LinkSpec
from immersive.scene.sites import scene_from
from immersive.scene.soils import soil_named
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.dig_packets import Maps, Orders, Setup
from immersive.simulation.dig_site import lay_out
from immersive.simulation.rig import turned
from immersive.terrain.dem_spec import DemSpec

AIM_HZ, AIM_ZERO_MS, AIM_FACTOR, AIM_MASS, AIM_SWING_MM = 990.0, 20.0, 0.98, 0.01, 1.0
FRAME_S, ROUND_TRIP_S, FREEZES = 1 / 90, 2.6, 2
WORK = Pose((0.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
CASES = [
    (ground, mode, round_trip_s)
    for round_trip_s in (0.0, ROUND_TRIP_S)
    for mode in ("direct", "model")
    for ground in ("soil", "rock")
]


def begin(digger, state, spec):
    """Turn on the spot until there is room for the arm."""
    for left in reversed(range(12)):
        try:
            digger.start(state, spec)
            state = digger.wait(state)
            break
        except ImmersiveError:
            if not left:
                raise
        rig = state.rig
        forward = turned(rig.forward_body, normalised(rig.floor_body_m), math.tau / 12)
        state = replace(state, rig=replace(rig, forward_body=forward))
    return state


def rendering(stack, world, state, spec, size_px):
    """Return a Digger, and a function that draws a frame in the real frame loop."""
    from displays.context import OffscreenContext

    stack.enter_context(closing(OffscreenContext()))
    from OpenGL import GL

    from immersive.app.benchmark.course import Course
    from immersive.app.benchmark.wearer import ScriptedHeadset
    from immersive.app.loop import Loop
    from immersive.app.steady import steady_interpreter
    from immersive.app.visit import Visit
    from immersive.render.quality import quality_named

    course = Course(0, (size_px, size_px), dig=spec)
    visit = stack.enter_context(closing(Visit(world, state, quality_named("high"), 100.0)))
    visit.state = begin(visit.cockpit.digger, visit.state, spec)
    visit.arrive(wholly=True)
    headset = stack.enter_context(closing(ScriptedHeadset(course, visit.state)))
    loop = Loop(visit, headset, None)
    stack.enter_context(steady_interpreter())  # As in any run.
    print(f"{visit.renderer.driver.renderer}, 2 x {size_px} x {size_px}")

    def frame():
        headset.pose_for(clock_s(), visit.state)
        loop.frame()
        GL.glFinish()
        return visit.state

    return visit.cockpit.digger, frame


def unseen(stack, world, state, spec):
    digger = stack.enter_context(Digger(world))
    state = begin(digger, state, spec)
    return digger, lambda: digger.follow(state)


def scoop(sources, size_px):
    """Return the aims that were missed."""
    spec = DigSpec(starts=True, emulate=True, mode="model")
    with ExitStack() as stack:
        world = stack.enter_context(closing(World(scene_from(sources, DemSpec("")), detail=True)))
        given = stack, world, place(world, Viewpoint()).state, spec
        digger, frame = rendering(*given, size_px) if size_px else unseen(*given)
        for _ in range(3):  # Shaders compile in these.
            frame()
        haptics, script = digger.haptics, scoop_and_deliver(digger.layout, spec)
        first, began_s, readings, frames_ms = haptics.ticks(-10)[-1].number, clock_s(), [], []
        digger.play(script)
        while (start_s := clock_s()) < began_s + script.seconds:
            dig = frame().dig
            if dig is None:
                raise digger.error
            readings.append(dig.reading)
            frames_ms.append(1e3 * (clock_s() - start_s))
            time.sleep(max(start_s + FRAME_S - clock_s(), 0.0))
        digger.close()
        ticks, summary = haptics.ticks(first), digger.summary
    (rate_hz, jitter_ms), states = timing(ticks), Counter(tick.state for tick in ticks)
    factors = [reading.real_time_factor for reading in readings]
    lost = abs(summary.mass_error_kg) / max(summary.delivered_kg, 1e-9)
    print(
        f"One scoop, model-mediated, through {haptics.profile.title}'s emulator:\n"
        f"  haptic loop  {rate_hz:.1f} Hz, p99 jitter {jitter_ms:.3f} ms, "
        f"force on in {states['active'] / len(ticks):.1%} of {len(ticks):,} ticks\n"
        f"  solver       {np.mean(factors):.3f} x real time, {min(factors):.3f} at worst; "
        f"at most {max(r.load for r in readings):.0%} busy, "
        f"with {max(r.awake for r in readings):,} particles awake\n"
        f"  frames       {len(frames_ms):,}, median {np.median(frames_ms):.2f} ms, "
        f"p99 {np.percentile(frames_ms, 99):.2f} ms\n"
        f"  soil         {1e3 * summary.delivered_kg:.0f} g delivered, "
        f"{1e3 * summary.mass_error_kg:.2g} g gained in all; peak {summary.peak_force_n:.1f} N",
        flush=True,
    )
    met = {"rate": rate_hz >= AIM_HZ, "real time": np.mean(factors) >= AIM_FACTOR}
    return [aim for aim, is_met in (met | {"mass": lost < AIM_MASS}).items() if not is_met]


class Leaning:
    """An emulated hand that goes 17 mm down, onto level ground that it meets after 5."""

    def __init__(self, stack, ground, mode, round_trip_s):
        self.title, self.round_trip_s = f"{ground:8}{mode:8}{round_trip_s:10.1f}", round_trip_s
        spec = DigSpec(mode=mode, link=LinkSpec(round_trip_s))
        scales = {"workspace_scale": spec.workspace_scale, "force_scale": spec.force_scale}
        self.haptics = stack.enter_context(Haptics(emulate=True, led=True, **scales))
        plot, ground_m = plot_at(np.array((0, 0, -1.0)), 1737400.0, 0.0), np.zeros([PLOT_NODES] * 2)
        hard_m, top_m = ground_m - 0.5, 0.02 * (ground == "rock")
        if top_m:
            hard_m[236:277, 236:277] = top_m
        layout = lay_out(spec, plot.spacing_m, 0.0, 1.62, ground_m, hard_m)
        layout = replace(layout, home_m=(0.0, 0.0, top_m + 0.02))
        stiffness_n_m = tool_stiffness_n_m(self.haptics.profile)
        setup = Setup(spec, soil_named(spec.soil), plot, WORK, layout, stiffness_n_m)
        self._orders, self._scale = Orders(mode, spec.link), spec.workspace_scale
        maps = Maps(ground_m, hard_m, ground_m)
        self.run = stack.enter_context(closing(LiveRun(setup, maps, self._orders, self.haptics)))
        turn = about((1.0, 0.0, 0.0), 0.0 if top_m else -0.5)
        above, below = Grip(layout.home_m, turn), Grip((0.02, 0.0, top_m - 0.048), turn)
        times_s = 0.0, 0.6, 0.65 if top_m else 1.1, 1000.0
        self.script = Script(times_s, (above, above, below, below))
        self.has_begun, self.zeros_ms = False, {signal.SIGSTOP: [], signal.SIGKILL: []}

    def follow(self):
        self.has_begun |= self.run.follow(self._orders, 0.0) is not None
        if self.run.is_over:
            sys.exit(self.run.close().error)

    def rest(self):
        """Return how far the hand swung in the last second or round trip, and its mean force."""
        ticks = self.haptics.ticks(-3000)
        ticks = [t for t in ticks if t.time_s > ticks[-1].time_s - max(self.round_trip_s, 1.0)]
        swing_mm = 1e3 * np.ptp([t.target_m for t in ticks], axis=0).max() / self._scale
        is_on = np.mean([t.state == "active" for t in ticks])
        return swing_mm, np.mean([math.hypot(*t.force_n) for t in ticks]), is_on

    def interrupt(self, number):
        """Note how long after a signal the loop first commanded no force, for good."""
        deadline_s = clock_s() + 1.0
        while math.hypot(*(before := self.haptics.ticks(-10)[-1]).force_n) < 0.1:
            if clock_s() > deadline_s:
                self.zeros_ms[number].append(math.inf)  # There was no force to end.
                return
            time.sleep(0.002)
        sent_s = clock_s()
        os.kill(self.run.pid, number)
        time.sleep(0.05)
        ticks = self.haptics.ticks(before.number)
        last = max(index for index, tick in enumerate(ticks) if any(tick.force_n))
        zero_s = ticks[last + 1].time_s if ticks[last + 1 :] else math.inf
        self.zeros_ms[number].append(1e3 * (zero_s - sent_s))
        if number == signal.SIGSTOP:
            os.kill(self.run.pid, signal.SIGCONT)


def lean(cases):
    """Return the largest swing, and each time to zero force."""
    with ExitStack() as stack:
        hands = [Leaning(stack, *case) for case in cases]

        def follow_until(is_done):
            while not is_done():
                for hand in hands:
                    hand.follow()
                time.sleep(FRAME_S)

        follow_until(lambda: all(hand.has_begun for hand in hands))
        for hand in hands:
            hand.run.play(hand.script)
        until_s = clock_s() + 2.5 + 2.6 * max(hand.round_trip_s for hand in hands)
        follow_until(lambda: clock_s() > until_s)
        rests = [hand.rest() for hand in hands]
        for number in (*[signal.SIGSTOP] * FREEZES, signal.SIGKILL):
            for hand in hands:
                hand.interrupt(number)
    for hand, (swing_mm, force_n, is_on) in zip(hands, rests, strict=True):
        frozen_ms, killed_ms = map(max, hand.zeros_ms.values())
        print(
            f"{hand.title}{swing_mm:11.3f}{force_n:10.2f}{is_on:10.1%}"
            f"{frozen_ms:12.1f}{killed_ms:12.1f}",
            flush=True,
        )
    zeros_ms = [ms for hand in hands for each in hand.zeros_ms.values() for ms in each]
    return max(rest[0] for rest in rests), max(zeros_ms)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sources", nargs="*", default=["polar-camp"])
    parser.add_argument("--size", type=int, default=2160)
    parser.add_argument("--together", type=int, default=max(os.cpu_count() // 2, 1))
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    began_s, together = clock_s(), max(given.together, 1)
    missed = scoop(given.sources, given.size)
    print(
        f"{'Ground':8}{'Mode':8}{'Delay, s':>10}{'Swing, mm':>11}{'Force, N':>10}{'Force on':>10}"
        f"{'Frozen, ms':>12}{'Killed, ms':>12}"
    )
    worst = [lean(CASES[n : n + together]) for n in range(0, len(CASES), together)]
    swing_mm, zero_ms = np.max(worst, axis=0)
    missed += ["no oscillation"] * bool(swing_mm > AIM_SWING_MM)
    missed += ["zero force"] * bool(zero_ms > AIM_ZERO_MS)
    verdict = f"Missed: {', '.join(missed)}" if missed else "Every aim was met"
    print(f"{verdict}. That took {clock_s() - began_s:.0f} s on {os.cpu_count()} cores.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
