"""The two ways to run a dig: live, in a process of its own, or in lock-step with the caller."""

import dataclasses
import itertools
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from devices.haptics.children import dismiss, spawn
from devices.haptics.shared import clock_s
from immersive.app.commands.haptics_device import Haptics, as_immersive_error
from immersive.app.digging.exchange import RING_SAMPLES, Brief, Bulletin, Call, Ending, Exchange
from immersive.geometry.vectors import Array
from immersive.scene.loose_soil import LooseSoil
from immersive.simulation.dig_packets import SAMPLE_FLOATS, Maps, Orders, Report, Setup
from immersive.simulation.dig_script import Script

_LOCKED_TICKS = 2
_LOCKED_LOOK_S = 1 / 30
_versions = itertools.count(1)  # No two pictures share one, whichever dig they are of.


class Progress(NamedTuple):
    """`loose` is None if it has not changed."""

    report: Report
    loose: LooseSoil | None
    samples: Array


class LiveRun:
    """Only `close` waits."""

    def __init__(self, setup: Setup, maps: Maps, orders: Orders, haptics: Haptics | None) -> None:
        self._setup, self._frame, self._scripts = setup, 0, 0
        self._last: Bulletin | None = None
        self._taken = self._serial = self._samples = 0
        self._heard_s = clock_s()
        puppet = haptics.puppet.name if haptics and haptics.puppet else ""
        with as_immersive_error(), ExitStack() as undo:
            self._exchange = exchange = Exchange()
            undo.callback(exchange.unlink)
            exchange.brief.write(Brief(setup, haptics.coupling if haptics else "", puppet))
            exchange.call.write(Call(orders, 0, 0, 0))
            for shared_m, own_m in zip(exchange.maps, maps, strict=True):
                shared_m[:] = own_m
            self._process = spawn("immersive.app.digging.solver", exchange.name)
            undo.pop_all()
        self.pid: int | None = self._process.pid
        self.ground_m = exchange.maps.ground_m

    @property
    def silent_s(self) -> float:
        return clock_s() - self._heard_s

    @property
    def is_over(self) -> bool:
        return self._process.poll() is not None

    def play(self, script: Script) -> None:
        self._exchange.script.write(script)
        self._scripts += 1

    def order(self, orders: Orders) -> None:
        self._exchange.call.write(Call(orders, self._frame, self._scripts, self._taken))

    def follow(self, orders: Orders, dt_s: float) -> Progress | None:
        exchange, progress = self._exchange, None
        if (bulletin := exchange.bulletin.read()) and bulletin is not self._last:
            self._last, self._heard_s, loose = bulletin, clock_s(), None
            if bulletin.serial != self._serial:
                gravity = self._setup.layout.gravity_m_s2
                loose = exchange.loose(bulletin, next(_versions), self._setup.plot, gravity)
                self._serial = bulletin.serial if loose else self._serial
            # The solver may be writing over the oldest.
            first = max(self._samples, bulletin.samples - RING_SAMPLES + 100)
            samples = exchange.samples_from(first, bulletin.samples)
            self._samples, self._taken = bulletin.samples, bulletin.report.number
            progress = Progress(bulletin.report, loose, samples)
        self._frame += 1
        self.order(orders)
        return progress

    def close(self) -> Ending:
        dismiss(self._process)
        self._exchange.unlink()
        if ending := self._exchange.ending.read():
            return ending
        code = self._process.returncode
        how = f"was ended by signal {-code}" if code < 0 else f"failed with status {code}"
        return Ending(error=f"The soil's solver {how}. Start the dig again." if code else "")


class LockStepRun:
    """Time passes only in `follow`, and the same calls give the same dig."""

    pid: int | None = None
    silent_s, is_over = 0.0, False

    def __init__(self, setup: Setup, maps: Maps) -> None:
        from immersive.simulation.dig_run import DigRun

        self._run, self.ground_m = DigRun(setup, maps), maps.ground_m
        self._steps = self._taken = 0
        self._asked_s = self._looked_s = 0.0

    def play(self, script: Script) -> None:
        self._run.station.play(script)

    def order(self, orders: Orders) -> None:
        """Orders wait for `follow`, like all else."""

    def follow(self, orders: Orders, dt_s: float) -> Progress | None:
        run, step_s = self._run, _LOCKED_TICKS * self._run.tick_s
        self._asked_s += dt_s
        while (self._steps + 0.5) * step_s < self._asked_s:
            self._steps += 1
            run.step(orders, self._steps * step_s, step_s)
            if self._steps * step_s - self._looked_s >= _LOCKED_LOOK_S:
                self._look(self._steps * step_s)
        self._look(now_s := self._steps * step_s)
        report = run.station.report(now_s, self._taken, 1.0, 0.0)
        loose, samples = None, np.reshape(run.samples, (-1, SAMPLE_FLOATS))
        if report.number != self._taken:
            loose = dataclasses.replace(run.station.loose, version=next(_versions))
        self._taken = report.number
        run.samples.clear()
        return Progress(report, loose, samples)

    def close(self) -> Ending:
        self.ground_m[:], gained_kg = self._run.remote.finish()
        return Ending(gained_kg)

    def _look(self, now_s: float) -> None:
        if now_s > self._looked_s:
            self._looked_s = now_s
            self._run.look(now_s)
