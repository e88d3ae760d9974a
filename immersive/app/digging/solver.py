"""The solver's own process. It runs a dig in real time, and ends when its lifeline is cut."""

import gc
import os
import sys
import threading
import time
from collections import deque

from devices.errors import DeviceError
from devices.haptics.children import Lifeline
from devices.haptics.shared import clock_s
from immersive.app.digging.device_hand import DeviceHand, EmulatedHand
from immersive.app.digging.exchange import RING_SAMPLES, Brief, Bulletin, Call, Ending, Exchange
from immersive.errors import ImmersiveError
from immersive.simulation.dig_run import DigRun

# A haptic device lets go after 15 ms without a word, and hears one between steps.
_LONGEST_STEP_S = 0.003
_MOST_TICKS = 4
_MOST_OWED_S = 0.05  # Any more time than this is lost, not made up.
_LOOKS_S = 1 / 130, 1 / 30  # The least and the most time between pictures. Frames set the pace.


class Pacer:
    """Says how many ticks to take next, and how well that has kept up in the last second."""

    def __init__(self, tick_s: float) -> None:
        self._tick_s = self._cost_s = tick_s
        self._began_s, self._due_s = clock_s(), 0.0
        self.now_s = self._simulated_s = self._slept_s = 0.0
        self._history = deque([(0.0, 0.0, 0.0)])

    def wait(self) -> int:
        if (early_s := self._due_s - (now_s := clock_s() - self._began_s)) > 0:
            time.sleep(early_s)
            self._slept_s += clock_s() - self._began_s - now_s
        self.now_s = clock_s() - self._began_s
        self._due_s = max(self._due_s, self.now_s - _MOST_OWED_S)
        due = 1 + (self.now_s - self._due_s) / self._tick_s
        return max(int(min(due, _LONGEST_STEP_S / self._cost_s, _MOST_TICKS)), 1)

    def took(self, ticks: int) -> None:
        self._cost_s += 0.2 * ((clock_s() - self._began_s - self.now_s) / ticks - self._cost_s)
        self._due_s += ticks * self._tick_s
        self._simulated_s += ticks * self._tick_s

    def factor_and_load(self) -> tuple[float, float]:
        history = self._history
        history.append((self.now_s, self._simulated_s, self._slept_s))
        while len(history) > 2 and self.now_s - history[1][0] >= 1.0:
            history.popleft()
        wall_s, simulated_s, slept_s = (b - a for a, b in zip(history[0], history[-1], strict=True))
        return (min(simulated_s / wall_s, 1.0), 1 - slept_s / wall_s) if wall_s else (1.0, 0.0)


class Solver:
    def __init__(self, exchange: Exchange, brief: Brief, call: Call) -> None:
        self._exchange, self._call = exchange, call
        self._run = DigRun(brief.setup, exchange.maps, _hand(brief))
        self._samples = self._script = self._serial = 0
        self._frame, self._looked_s = -1, -1.0
        self._loose, self._sizes = self._run.station.loose, (0, 0, 0)

    def serve(self, lifeline: Lifeline) -> Ending:
        exchange, run = self._exchange, self._run
        gc.freeze()
        gc.disable()  # Nothing here makes cycles, and a pass over the packets in flight is long.
        pacer = Pacer(run.tick_s)
        while not lifeline.is_cut:
            ticks = pacer.wait()
            self._call = call = exchange.call.read() or self._call
            if call.script != self._script and (script := exchange.script.read()):
                self._script = call.script
                run.station.play(script)
            run.step(call.orders, pacer.now_s, ticks * run.tick_s)
            pacer.took(ticks)
            if pacer.now_s - self._looked_s >= _LOOKS_S[call.frame == self._frame]:
                self._frame, self._looked_s = call.frame, pacer.now_s
                self._publish(pacer)
        exchange.maps.ground_m[:], gained_kg = run.remote.finish()
        return Ending(gained_kg)

    def _publish(self, pacer: Pacer) -> None:
        exchange, run = self._exchange, self._run
        run.look(pacer.now_s)
        for sample in run.samples:
            exchange.samples[self._samples % RING_SAMPLES] = sample
            self._samples += 1
        run.samples.clear()
        if (loose := run.station.loose) is not self._loose:
            self._loose, self._serial = loose, self._serial + 1
            self._sizes = exchange.put_loose(self._serial, loose)
        report = run.station.report(pacer.now_s, self._call.taken, *pacer.factor_and_load())
        bulletin = Bulletin(report, self._samples, self._serial, loose.time_s, self._sizes)
        exchange.bulletin.write(bulletin)


def _hand(brief: Brief) -> DeviceHand | None:
    if brief.puppet:
        home_m, scale = brief.setup.layout.home_m, brief.setup.spec.workspace_scale
        return EmulatedHand(brief.coupling, brief.puppet, home_m, scale)
    return DeviceHand(brief.coupling) if brief.coupling else None


def _end_if_cut(lifeline: Lifeline, is_ready: threading.Event) -> None:
    """Compiling can take a minute, and until it is done there is nothing to save."""
    while not is_ready.wait(0.05):
        if lifeline.is_cut:
            os._exit(0)


def main(name: str) -> None:
    with Lifeline() as lifeline:
        _serve(Exchange(name), lifeline)


def _serve(exchange: Exchange, lifeline: Lifeline) -> None:
    is_ready = threading.Event()
    exchange.unlink()  # The parent may not be there to do it.
    threading.Thread(target=_end_if_cut, args=(lifeline, is_ready), daemon=True).start()
    brief, call = exchange.brief.read(), exchange.call.read()
    assert brief is not None
    assert call is not None
    try:
        solver = Solver(exchange, brief, call)
        is_ready.set()
        exchange.ending.write(solver.serve(lifeline))
    except (ImmersiveError, DeviceError, OSError) as error:
        exchange.ending.write(Ending(error=str(error)))


if __name__ == "__main__":
    main(*sys.argv[1:])
