"""The frame loop's hold on digging."""

import concurrent.futures
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from immersive.app.commands.haptics_device import Haptics
from immersive.app.digging.exchange import Ending
from immersive.app.digging.outing import Outing
from immersive.app.digging.record import DigSummary, Recorder
from immersive.app.digging.runs import Progress
from immersive.app.digging.status import status_of
from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array, Vec3
from immersive.regolith.tools import friction_of
from immersive.scene import commands
from immersive.scene.dig import Dig, Grip, Reading, checked_grip
from immersive.scene.dig_spec import DigMode, DigSpec, LinkSpec
from immersive.scene.soils import soil_named
from immersive.scene.state import State
from immersive.scene.toml_files import checked
from immersive.scene.world import World
from immersive.simulation.dig_layout import Layout
from immersive.simulation.dig_packets import SAMPLE, Orders, within
from immersive.simulation.dig_script import Script, scoop_and_deliver
from immersive.simulation.dig_site import HOME_ABOVE_M, choose_plot

STALLED_S = 0.5
_SCOOPS = 27  # Three times down each lane.
T = TypeVar("T")


@dataclass
class _Session:
    """A dig is `opening`, then has an `outing`, and at last is `closing`."""

    spec: DigSpec
    open: Callable[[], Outing]
    dig: Dig
    orders: Orders
    recorder: Recorder
    opening: Future[Outing] | None = None
    outing: Outing | None = None
    closing: Future[Ending] | None = None
    script: Callable[[Layout], Script] | None = None  # One that has yet to be posted.
    wanted: Grip | None = None
    is_playing: bool = False
    is_beyond_reach: bool = False
    has_begun: bool = False
    has_quit: bool = False
    simulated_s: float = 0.0
    goal_s: float | None = None
    mass_error_kg: float | None = None


class Digger:
    """Digs one World. Call `follow` once a frame, and `close` before the World is saved or closed.

    A `live` one runs the solver in its own process, and only `wait` and `close` wait for it.
    Otherwise time passes only in `follow`, no device is opened, and the same calls give the same
    dig. Poses are in the work frame.

    Attributes:
        news: sentences for the operator, for the caller to take.
        error: why the last dig did not begin, or ended unasked.
    """

    def __init__(self, world: World, live: bool = True) -> None:
        self._world, self._live = world, live
        self._worker = ThreadPoolExecutor(1, "digger")
        self._now: _Session | None = None
        self._leaving: _Session | None = None  # It must be gone before the next surveys the ground.
        self._last: _Session | None = None
        self.news: list[str] = []
        self.error: ImmersiveError | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def is_digging(self) -> bool:
        """Whether a dig is in any of its phases."""
        return self._now is not None or self._leaving is not None

    @property
    def spec(self) -> DigSpec | None:
        """That of this dig, or of the last."""
        return self._last.spec if self._last else None

    @property
    def layout(self) -> Layout | None:
        return self._outing.layout if self._outing else None

    @property
    def models(self) -> tuple[str, ...]:
        """The names of the dig's props, once the ground is surveyed."""
        return self._outing.models if self._outing else ()

    @property
    def haptics(self) -> Haptics | None:
        return self._outing.haptics if self._outing else None

    @property
    def device_state(self) -> str:
        return str(self.haptics.state) if self.haptics else ""

    @property
    def solver_pid(self) -> int | None:
        return self._outing.run.pid if self._outing else None

    @property
    def home(self) -> Grip:
        return Grip(self.layout.home_m if self.layout else (0.0, 0.0, HOME_ABOVE_M))

    @property
    def steered(self) -> Grip:
        """Where `steer` or a script last wanted the tool."""
        return (self._now and self._now.wanted) or self.home

    @property
    def is_playing(self) -> bool:
        return self._now is not None and self._now.is_playing

    @property
    def goal_s(self) -> float | None:
        """When this dig, or the last, reached its goal."""
        return self._last.goal_s if self._last else None

    @property
    def summary(self) -> DigSummary | None:
        """That of this dig, or of the last, once it has begun."""
        if (last := self._last) is None or last.outing is None or not last.has_begun:
            return None
        reading, timing = last.dig.reading, last.outing.loop_timing
        if timing is None and last.outing.haptics is not None:
            status = last.outing.haptics.status
            timing = status.rate_hz, status.jitter_p99_ms
        return DigSummary(
            reading.time_s,
            last.orders.mode,
            last.orders.link.round_trip_s,
            reading.delivered_kg,
            reading.carried_kg,
            last.spec.goal_kg,
            last.goal_s,
            reading.peak_force_n,
            last.mass_error_kg,
            last.simulated_s / reading.time_s if reading.time_s else 1.0,
            timing and timing[0],
            timing and timing[1],
            last.spec.log,
        )

    def forces(self, seconds: float = 10.0) -> NDArray[np.void]:
        """Return the SAMPLE rows of so many seconds, and of 60 at most."""
        return self._last.recorder.last(seconds) if self._last else np.zeros(0, SAMPLE)

    def start(
        self,
        state: State,
        spec: DigSpec | None = None,
        at_body_m: Vec3 | None = None,
        forward_body: Vec3 | None = None,
    ) -> None:
        """End any dig, and set the arm down: here, where the spec says, or ahead of the viewer."""
        world = self._world
        spec = checked(msgspec.structs.asdict(spec or world.scene.dig), DigSpec, "dig")
        friction_of(spec.tool_surface)
        soil, place = (
            soil_named(spec.soil),
            choose_plot(world, state.rig, spec, at_body_m, forward_body),
        )
        opener = partial(Outing, world, spec, soil, place, state.rock_edits, self._live)
        dig = Dig("starting", "", place[1], goal_kg=spec.goal_kg)
        # A new dig is no way round the emergency stop.
        stopped = self._now is not None and self._now.orders.stopped
        orders = Orders(spec.mode, spec.link, stopped=stopped)
        session = _Session(spec, opener, dig, orders, Recorder(spec.log))
        self.end()
        self._now, self._last, self.error = session, session, None
        self._attend()
        if self.error is not None and not self._live:
            self.news.pop()
            raise self.error

    def wait(self, state: State) -> State:
        """Return once the dig has begun, or raise the reason why it cannot."""
        while (state := self.follow(state)).dig is not None and state.dig.phase == "starting":
            time.sleep(0.01)
        if self._now is None and self.error is not None:
            raise self.error
        return state

    def obey(self, command: commands.DigCommand, state: State) -> None:
        match command:
            case commands.StartDig(spec):
                self.start(state, spec)
            case commands.StopDig():
                self.end()
            case commands.HaltArm(halted):
                (self.stop if halted else self.reset)()
            case _ if self._now is None:
                raise ImmersiveError("Nobody is digging. Start a dig first.")
            case commands.SetLink(link):
                self._order(link=checked(msgspec.structs.asdict(link), LinkSpec, "link"))
            case commands.SetBlackout(on):
                self._order(blackout=bool(on))
            case commands.SetDigMode(mode):
                self._order(mode=checked({"mode": mode}, DigSpec, "dig").mode)

    def steer(self, grip: Grip) -> None:
        """Say where the tool should be, and end any script. It is ignored while starting."""
        now, grip = self._now, checked_grip(grip)
        if now is not None and now.outing is not None and not now.orders.stopped:
            now.wanted, now.script, now.is_playing = now.outing.arm.within_reach(grip), None, False
            now.is_beyond_reach = now.wanted is not grip
            self._order(steered=now.wanted)

    def play(self, script: Script | None = None) -> None:
        """Let a script lead the hand, over and over. Unless told, it scoops and delivers."""
        if (now := self._now) is not None and not now.orders.stopped:
            now.script = lambda layout: script or scoop_and_deliver(layout, now.spec, _SCOOPS)
            now.is_playing, now.is_beyond_reach = True, False

    def hold(self, is_held: bool = True) -> None:
        """Relay a dead-man key to a haptic device, every frame. An emulated hand has its own."""
        if self.haptics is not None and not self.haptics.is_emulated:
            self.haptics.hold(is_held)

    def clutch(self, is_held: bool = True) -> None:
        if self.haptics is not None and not self.haptics.is_emulated:
            self.haptics.clutch(is_held)

    def stop(self) -> None:
        """Latch the emergency stop. Force ends at once, and the arm halts when it hears."""
        if self.haptics is not None:
            self.haptics.stop()
        if (now := self._now) is not None:
            now.script, now.is_playing, now.is_beyond_reach = None, False, False
            self._order(stopped=True, steered=self.steered)

    def reset(self) -> None:
        """Clear the stop. The hand takes up the tool where it was last seen."""
        if self.haptics is not None:
            self.haptics.reset()
        self._order(stopped=False)

    def end(self) -> None:
        """Begin to put the soil back and take the arm away."""
        now, self._now = self._now, None
        if now is None:
            return
        if now.opening is None:
            now.recorder.discard()
            return
        opening, self._leaving = now.opening, now
        now.closing = self._submit(
            lambda: Ending() if opening.exception() else opening.result().close()
        )
        if not self._live:
            self._attend()

    def close(self) -> None:
        """End the dig, and wait until the ground is final and every process has gone."""
        self.end()
        if self._leaving is not None and self._leaving.closing is not None:
            concurrent.futures.wait([self._leaving.closing])
            self._attend()

    def follow(self, state: State, dt_s: float = 0.0) -> State:
        """Bring the World up to date, and return the state with its dig. Call it before `step`."""
        if not self.is_digging and state.dig is None:
            return state
        if not 0 <= dt_s <= 1e6:
            raise ImmersiveError(f"A dig cannot advance by {dt_s} s. Give 0 or more.")
        self._attend()
        if self._now is not None and self._now.outing is not None:
            self._keep_up(self._now, self._now.outing, dt_s)
        loose = self._world.loose_soil
        return replace(state, dig=self._dig(), loose_version=loose.version if loose else 0)

    @property
    def _outing(self) -> Outing | None:
        return self._now.outing if self._now else None

    def _submit(self, work: Callable[[], T]) -> Future[T]:
        if self._live:
            return self._worker.submit(work)
        future: Future[T] = Future()
        try:
            future.set_result(work())
        except ImmersiveError as error:
            future.set_exception(error)
        return future

    def _order(self, **changes: DigMode | LinkSpec | Grip | bool | None) -> None:
        if (now := self._now) is not None:
            now.orders = replace(now.orders, **changes)
            if now.outing is not None:
                now.outing.run.order(now.orders)

    def _attend(self) -> None:
        """Move each dig on to its next phase, if the worker is done with it."""
        if (old := self._leaving) is not None:
            if old.closing is None or not old.closing.done():
                return
            self._leaving = None
            self._finish(old, old.closing.result())
        if (now := self._now) is None or now.outing is not None:
            return
        now.opening = now.opening or self._submit(now.open)
        if not now.opening.done():
            return
        try:
            now.outing = outing = now.opening.result()
        except ImmersiveError as error:
            self._now = None
            now.recorder.discard()
            self._fail(error)
            return
        if outing.haptics is not None and outing.haptics.warning:
            self.news.append(outing.haptics.warning)
        if now.orders.stopped:
            self.stop()

    def _keep_up(self, now: _Session, outing: Outing, dt_s: float) -> None:
        if now.script is not None:
            outing.run.play(now.script(outing.layout))
            now.script, now.orders = None, replace(now.orders, steered=None)
        if outing.haptics is not None and outing.haptics.is_stopped and not now.orders.stopped:
            self.stop()
        if progress := outing.run.follow(now.orders, dt_s):
            self._take(now, outing, progress)
        if outing.run.is_over:
            now.has_quit = True
            self.end()

    def _take(self, now: _Session, outing: Outing, progress: Progress) -> None:
        report, before = progress.report, now.dig.reading
        now.dig, now.has_begun, reading = report.dig, True, report.dig.reading
        if now.is_beyond_reach:
            now.dig = replace(now.dig, reading=replace(reading, limit="reach"))
        if report.box is not None:
            heights_m = within(outing.run.ground_m, report.box)
            self._world.soil.reshape(outing.plot, report.box[0], report.box[2], heights_m)
        self._world.loose_soil = progress.loose or self._world.loose_soil
        now.simulated_s += reading.real_time_factor * (reading.time_s - before.time_s)
        if now.orders.stopped:
            now.wanted = reading.tool
            now.orders = replace(now.orders, steered=reading.tool)
        elif now.is_playing:
            now.wanted = report.steered
        try:
            now.recorder.add(progress.samples)
        except ImmersiveError as error:
            self.news.append(str(error))
        self._announce(now, before, reading, progress.samples)

    def _announce(self, now: _Session, before: Reading, reading: Reading, samples: Array) -> None:
        if reading.has_signal != before.has_signal:
            self.news.append("The link is back." if reading.has_signal else "The link is lost.")
        if now.goal_s is None and 0 < now.spec.goal_kg <= reading.delivered_kg:
            rows = samples.reshape(-1).view(SAMPLE)
            times_s = rows["time_s"][rows["delivered_kg"] >= now.spec.goal_kg]
            now.goal_s = float(times_s.min(initial=reading.time_s))
            grams = 1000 * reading.delivered_kg
            self.news.append(f"Goal reached: {grams:.0f} g delivered in {now.goal_s:.0f} s.")

    def _finish(self, old: _Session, ending: Ending) -> None:
        if (outing := old.outing) is not None:
            if self._live and (progress := outing.run.follow(old.orders, 0.0)):
                self._take(old, outing, progress)
            if ending.mass_error_kg is not None:
                old.mass_error_kg = ending.mass_error_kg
                self._world.soil.reshape(outing.plot, 0, 0, outing.run.ground_m)
        self._world.loose_soil = None
        try:
            if old.has_begun:
                old.recorder.close()
            else:
                old.recorder.discard()
        except ImmersiveError as error:
            self._fail(error)
        if ending.error and (old.has_begun or old.has_quit):
            self._fail(ImmersiveError(ending.error))

    def _fail(self, error: ImmersiveError) -> None:
        self.error = error
        self.news.append(str(error))

    def _dig(self) -> Dig | None:
        session = self._now or self._leaving
        if session is None:
            return None
        orders, outing = session.orders, session.outing
        dig = replace(
            session.dig,
            mode=orders.mode,
            link=orders.link,
            blackout=orders.blackout,
            stopped=orders.stopped,
        )
        if self._now is None:
            dig = replace(dig, phase="ending")
        elif outing is not None and session.has_begun and outing.run.silent_s > STALLED_S:
            dig = replace(dig, phase="stalled")
        return replace(dig, status=status_of(dig, self.haptics))
