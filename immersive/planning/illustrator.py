"""From a State's plan to the World's drawing. The slow parts are made by workers.

Only they import `charts`, which takes a second.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.geometry.body import lat_lon_deg, up_from_lat_lon
from immersive.geometry.triples import normalised
from immersive.geometry.vectors import Vec3
from immersive.planning.assessment import assess
from immersive.planning.atlas import grid_over, make_map, map_points
from immersive.planning.cards import Chart, chart_of, text_card
from immersive.planning.draping import Draper, Site, period_s, site_under
from immersive.planning.kinds import KINDS
from immersive.planning.measuring import measure
from immersive.planning.outlook import outlook
from immersive.planning.results import TraverseReport
from immersive.planning.sketching import sketch_of
from immersive.planning.survey import Survey, survey_of
from immersive.scene.plan import Board
from immersive.scene.schedule import start_of
from immersive.scene.state import State
from immersive.scene.traverse import ups_of
from immersive.scene.world import World
from immersive.sky.time import format_span, format_time, parse_time
from immersive.terrain.turns import wait_for_turn

T = TypeVar("T")
# The clock moves a map of the moment in these steps, in which the Moon's Sun goes 0.04°.
_MOMENTS_A_DAY, _RELAY_S = 8500, 60.0
_STATUS_S = 0.2  # Figures that changed each frame could not be read.
_DETAIL_M, _EYE_M, _MAP_PX = 0.5, 2.0, 256
Tell = Callable[[str], None]
Cursor = Callable[[State], tuple[float, float] | None]


class _OvertakenError(Exception):
    pass


def _in_turn(make: Callable[[], T]) -> T:
    wait_for_turn()
    return make()


class _Slot(Generic[T]):
    """One part of the drawing. A change of `what` ends the work on it; one of `when` waits."""

    def __init__(self, world: World, name: str) -> None:
        self._worker, self._world = ThreadPoolExecutor(1, name), world
        self._surveys: dict[bool, Survey] = {}
        self._drapers: dict[Survey, Draper] = {}
        self._wanted: object = None
        self._begun: tuple[object, object] = None, None
        self._job: Future[T] | None = None
        self.value: T | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None

    def close(self) -> None:
        self._wanted = None
        self._worker.shutdown(cancel_futures=True)

    def ask(self, what: object, when: object, make: Callable[[], T], tell: Tell | None) -> None:
        """With no `what`, there is no such part. With no one to `tell` of a refusal, it waits."""
        self._wanted = what
        if what is None:
            self.value = None
        if self._job is None and (what, when) != self._begun:
            self._begun, self._job = (
                (what, when),
                None if what is None else self._worker.submit(_in_turn, make),
            )
        if self._job is not None and (tell is None or self._job.done()):
            job, self._job = self._job, None
            try:
                value = job.result()
                self.value = None if what is None else value
            except _OvertakenError:
                self._begun = None, None
            except ImmersiveError as error:
                if tell is None:
                    raise
                self.value = None
                tell(str(error))

    def survey(self, state: State) -> Survey:
        """For the worker."""
        new = survey_of(self._world, state, self._pulse)
        survey = self._surveys.setdefault(state.plan.overlay.detail, new)
        survey.towers, survey.sun_body = new.towers, new.sun_body
        return survey

    def draper(self, state: State) -> Draper:
        if (survey := self.survey(state)) not in self._drapers:
            self._drapers[survey] = Draper(survey)
        return self._drapers[survey]

    def _pulse(self) -> None:
        if self._wanted != self._begun[0]:
            raise _OvertakenError
        wait_for_turn()


class Illustrator:
    """`report` is the last assessment of the route that was charted."""

    def __init__(self, world: World) -> None:
        self._world = world
        _ = world.measured
        self._drape, self._sketch, self._status = (
            _Slot[Any](world, n) for n in ("drape", "sketch", "status")
        )
        self._charts = _Slot[tuple[Chart, Cursor]](world, "charts")
        self.report: TraverseReport | None = None
        self._sited: tuple[Vec3, bool, Site] | None = None
        self._charted_s = math.nan
        self._lines: tuple[str, ...] = ()
        self._lines_due_s = 0.0

    @property
    def busy(self) -> bool:
        return self._drape.busy or self._charts.busy

    def close(self) -> None:
        for slot in self._drape, self._sketch, self._status, self._charts:
            slot.close()

    def follow(self, state: State, tell: Tell | None = None) -> Board | None:
        """Bring the drawing up to the state, and return what shows it. With `tell`, never wait."""
        wait = tell is None
        plan, drawing = state.plan, self._world.drawing
        lined = plan.traverse, plan.towers, plan.tool, plan.selected, plan.ends_body_m, plan.spot
        self._sketch.ask(True, lined, partial(sketch_of, plan, self._world.surface), tell)
        if wait or time.monotonic() > self._lines_due_s:
            self._lines = status_lines(self._world, state)
            self._lines_due_s = time.monotonic() + _STATUS_S * bool(self._lines)
        lines = self._lines
        self._status.ask(bool(lines) or None, lines, partial(text_card, lines), tell)
        self._drape.ask(*self._drape_of(state, wait), tell)
        self._charts.ask(*self._chart_of(state, wait), tell)
        drawing.sketch, drawing.status = self._sketch.value, self._status.value
        drawing.drape, drawing.legend = self._drape.value or (None, None)
        chart, cursor = self._charts.value or (None, None)
        drawing.chart = chart and chart.card
        shown = drawing.sketch or drawing.status or drawing.drape or drawing.chart
        point = cursor(state) if cursor else None
        return Board(None, chart.shares(*point) if chart and point else None) if shown else None

    def _drape_of(self, state: State, exact: bool) -> tuple[object, object, Callable[[], Any]]:
        overlay = state.plan.overlay
        if overlay.map is None and not overlay.contours_m:
            return None, None, tuple
        site, et_s = self._site(state), self._moment_s(state, overlay.map)
        when = site, et_s, *((state.plan.towers, state.sun_body) if et_s is not None else ())
        at_s = state.clock.et_s if exact or et_s is None else et_s
        what = replace(overlay, chart=None, opacity=1.0)
        return what, when, lambda: self._drape.draper(state).drape(site, overlay, at_s)

    def _site(self, state: State) -> Site:
        """It moves on only when the viewer is well away, so that it does not flap."""
        world, floor_m = self._world, state.rig.floor_body_m
        if world.shape is not None:
            return Site((0.0, 0.0), 1.0)  # The worker refuses it.
        detail, up = state.plan.overlay.detail, normalised(floor_m)
        if self._sited is not None:
            was_m, was_detail, site = self._sited
            if was_detail == detail and math.dist(was_m, floor_m) < 16 * site.spacing_m:
                return site
        samples = world.surface.stack.sample(np.array([up]))
        altitude_m = math.hypot(*floor_m) - world.body.radius_m - samples.height_m.item()
        resolution_m = world.surface.stack.dems[max(samples.source.item(), 0)].resolution_m
        site = site_under(
            world.body.radius_m, up, altitude_m, _DETAIL_M if detail else min(resolution_m, 100.0)
        )
        self._sited = floor_m, detail, site
        return site

    def _moment_s(self, state: State, name: str | None) -> float | None:
        """Return the clock's time in the steps that a map follows, if it depends on that."""
        kind = KINDS.get((name or "").strip().casefold())
        if kind is None or not kind.traced:
            return None
        step_s = 86_400 * (kind.days or state.plan.overlay.days) / 8
        if not step_s or name == "link":
            relayed = name in ("comms", "link") and any(o.radio for o in self._world.scene.orbiters)
            step_s = _RELAY_S if relayed else self._world.day_s / _MOMENTS_A_DAY
        return state.clock.et_s // step_s * step_s

    def _chart_of(
        self, state: State, exact: bool
    ) -> tuple[object, object, Callable[[], tuple[Chart, Cursor]]]:
        plan, overlay, et_s = state.plan, state.plan.overlay, state.clock.et_s
        kind = "profile" if len(plan.ends_body_m) == 2 else overlay.chart
        if kind is None or (kind == "route" and len(plan.traverse.pins) < 2):
            return None, None, partial(self._profile, state)
        if kind == "profile":
            return (plan.ends_body_m, overlay.detail), None, partial(self._profile, state)
        if kind == "route":
            start_s = traverse_start_s(state)
            start_s = start_s if exact or start_of(plan.traverse) else round(start_s / 600) * 600.0
            what: object = plan.traverse, plan.towers, overlay.detail, state.sun_body
            return what, start_s, partial(self._route, state, start_s)
        site, days = self._site(state), overlay.days or self._world.day_s / 86_400
        if kind == "map":
            et_s = et_s if exact else self._moment_s(state, overlay.map) or 0.0
            when = site, et_s, plan.traverse, plan.towers, state.sun_body
            return replace(overlay, opacity=1.0), when, partial(self._map, state, site, et_s)
        # It begins at the time at which it was asked for, until the clock has left it.
        if exact or not self._charted_s <= et_s <= self._charted_s + 0.9 * 86_400 * days:
            self._charted_s = et_s
        near = tuple(round(m / 8) for m in state.rig.floor_body_m) if plan.spot is None else None
        what = kind, plan.spot, days, overlay.height_m, overlay.detail, plan.towers, state.sun_body
        return (
            what,
            (near, self._charted_s),
            partial(self._outlook, state, kind, self._charted_s, days),
        )

    def _profile(self, state: State) -> tuple[Chart, Cursor]:
        from immersive.planning import charts

        line = measure(self._charts.survey(state).surface, *np.array(state.plan.ends_body_m))
        return chart_of(partial(charts.draw_profile, line=line), 380), lambda _: None

    def _route(self, state: State, start_s: float) -> tuple[Chart, Cursor]:
        from immersive.planning import charts

        scene, survey = self._world.scene, self._charts.survey(state)
        self.report = report = assess(
            survey, state.plan.traverse, start_s, scene.vehicle, scene.limits
        )
        unit_s = charts.time_unit(report.summary["duration_s"])[1]
        chart = chart_of(partial(charts.draw_route, report=report, brief=True), 600)
        return (
            chart,
            lambda now: (
                (now.rover.time_s / unit_s, math.nan) if _follows(now) and now.rover else None
            ),
        )

    def _map(self, state: State, site: Site, et_s: float) -> tuple[Chart, Cursor]:
        from immersive.planning import charts

        survey, plan = self._charts.survey(state), state.plan
        survey.need_dems("Maps need")
        here = up_from_lat_lon(*site.at) + 64 * site.spacing_m / survey.radius_m * np.vstack(
            (np.eye(3), -np.eye(3))
        )
        ups = ups_of(plan.traverse.pins) if len(plan.traverse.pins) > 1 else here
        grid = grid_over(survey, ups, 0.3, _MAP_PX)
        asked = self._charts.draper(state).question(plan.overlay, et_s)
        shown = make_map(survey, grid, asked, plan.traverse, plan.overlay.contours_m)

        def cursor(now: State) -> tuple[float, float]:
            aboard = now.rover is not None and now.rover.seat != "off"
            at_m = now.rover.pose.origin_m if now.rover and aboard else now.rig.floor_body_m
            return tuple(np.nan_to_num(map_points(grid, np.array([at_m]))[0], nan=1e30))

        return chart_of(partial(charts.draw_map, shown=shown), 640), cursor

    def _outlook(
        self, state: State, kind: Any, start_s: float, days: float
    ) -> tuple[Chart, Cursor]:
        from immersive.planning import charts

        at, height_m = (
            state.plan.spot or lat_lon_deg(state.rig.floor_body_m),
            state.plan.overlay.height_m,
        )
        times_s = period_s(start_s, days, 700)
        seen = outlook(
            self._charts.survey(state), at, _EYE_M if height_m is None else height_m, times_s, kind
        )
        if kind == "timeline":
            unit_s = charts.time_unit(days * 86_400)[1]
            chart = chart_of(partial(charts.draw_timeline, seen=seen), 480)
            return chart, lambda now: ((now.clock.et_s - start_s) / unit_s, math.nan)
        angles = np.column_stack(
            [seen.timeline[f"sun_{name}_deg"] for name in ("azimuth", "elevation")]
        )
        chart = chart_of(partial(charts.draw_skyline, seen=seen), 440)
        return chart, lambda now: tuple(
            angles[min(times_s.searchsorted(now.clock.et_s), len(angles) - 1)]
        )


def _follows(state: State) -> bool:
    return state.rover is not None and state.rover.mode in ("follow", "physics")


def traverse_start_s(state: State) -> float:
    """Return when the traverse began, if a rover follows it, and else when it would."""
    if state.rover is not None and _follows(state):
        return state.clock.et_s - state.rover.time_s
    begins = start_of(state.plan.traverse)
    return parse_time(begins) if begins else state.clock.et_s


def status_lines(world: World, state: State) -> tuple[str, ...]:
    """Return what a rover's display says, to those who go with it or watch it follow."""
    if (rover := state.rover) is None or (rover.seat == "off" and not _follows(state)):
        return ()
    tilt_deg = math.degrees(
        math.acos(min(np.dot(rover.pose.up, normalised(rover.pose.origin_m)), 1.0))
    )
    line = f"{math.hypot(*rover.velocity_m_s):.1f} m/s, tilt {tilt_deg:.0f}°"
    if rover.mode in ("physics", "drive"):
        slip, sinkage_m = np.mean(
            [(abs(each.slip), each.sinkage_m) for each in rover.wheels], axis=0
        )
        line += f", slip {round(20 * slip) / 20:.0%}, sinkage {100 * sinkage_m:.0f} cm"
    if not _follows(state) or len(state.plan.traverse.pins) < 2:
        return (line,)
    schedule = world.schedule(state.plan.traverse)
    done = f"{rover.distance_m:,.0f} of {schedule.length_m:,.0f} m"
    left = f"{format_span(schedule.duration_s - rover.time_s)} to go"
    return line, f"{format_time(state.clock.et_s).replace('T', ' ')[:-1]} UTC, {done}, {left}"
