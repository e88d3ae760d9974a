"""The report of a recording: what was planned, beside what was done."""

import base64
import html
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.exercise.notes import Note, clock_of
from immersive.exercise.recording import topics
from immersive.exercise.recording.tape import Tape
from immersive.exercise.recording.topics import Fix, Force, Photograph
from immersive.exercise.referee import role_of
from immersive.files import atomic_write
from immersive.geometry.body import up_from_lat_lon
from immersive.geometry.vectors import Array
from immersive.planning import charts
from immersive.planning.assessment import assess
from immersive.planning.atlas import grid_over, make_map, map_points
from immersive.planning.maps import Question
from immersive.planning.survey import Survey
from immersive.scene.crew import Gauges
from immersive.scene.traverse import ups_of
from immersive.scene.world import World
from immersive.sky.time import format_time

_PAGE = Path(__file__).with_name("debrief.html")
_COLORS = "#D55E00", "#CC79A7", "#E69F00", "#009E73", "#F0E442", "#56B4E9"
_MOST_PHOTOGRAPHS, _MOST_NOTES, _MAP_PX = 200, 2000, 300


def write_debrief(tape: Tape, world: World, path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise ImmersiveError(f"Cannot write {path}: end the name in .html.")
    page = _Debrief(tape, world).page()
    with atomic_write(path) as partial:
        partial.write_bytes(page.encode(errors="replace"))


class _Debrief:
    def __init__(self, tape: Tape, world: World) -> None:
        self._tape, self._world, self._exercise = tape, world, world.scene.exercise
        self._first, last = tape.shot(0).state, tape.shot(len(tape.times_s) - 1).state
        if last.duty is None:
            raise ImmersiveError(f"{tape.path} is damaged: its last frame has no progress.")
        self._progress = last.duty.progress
        self._traverse, towers = tape.draft(tape.kept(0))
        self._survey = survey = Survey(world, detail=False)
        survey.towers, survey.sun_body = towers, self._first.sun_body
        self._tracks: dict[str, list[Fix]] = {}
        for fix in tape.all_of(topics.CREW, Fix):
            if fix.role in self._progress.gauges:  # The last frame may not know of it.
                self._tracks.setdefault(fix.role, []).append(fix)
        self._outside = [r for r in self._tracks if role_of(self._exercise, r).side == "surface"]

    def page(self) -> str:
        tape, progress, exercise = self._tape, self._progress, self._exercise
        facts = {
            "Held": tape.about.began.replace("T", " ").replace("Z", " UTC"),
            "Scene's date": format_time(self._first.clock.et_s)
            .replace("T", " ")
            .replace("Z", " UTC"),
            "Took": clock_of(progress.elapsed_s),
        }
        if exercise is not None:
            met = f"{len(progress.done_s)} of {len(exercise.objectives)} objectives"
            facts["Outcome"] = f"{(progress.outcome or 'unfinished').capitalize()}: {met}"
        if not tape.is_whole:
            facts["Recording"] = "It was cut off, and is read up to there."
        notes = tape.all_of(topics.EVENTS, Note)[:_MOST_NOTES]
        parts = {
            "Objectives": self._objectives(),
            "Path": self._map(),
            "Plan and execution": self._people(),
            "Light, contact and the walk back": self._timeline(),
            "Forces": self._forces(),
            "Photographs": self._photographs(),
            "Log": _table(
                ("Time", "Kind", ""), ((clock_of(n.elapsed_s), n.kind, n.text) for n in notes)
            ),
        }
        return Template(_PAGE.read_text("utf-8")).substitute(
            title=html.escape(self._world.title),
            brief=html.escape(exercise.brief if exercise else ""),
            facts="".join(_tagged("dt", key) + _tagged("dd", text) for key, text in facts.items()),
            parts="".join(
                f'<section id="{title.split()[0].strip(",").lower()}">'
                f"<h2>{title}</h2>{body}</section>"
                for title, body in parts.items()
                if body
            ),
        )

    def _objectives(self) -> str:
        rows = []
        for index, each in enumerate(self._exercise.objectives if self._exercise else ()):
            done_s, by_s = self._progress.done_s.get(index), each.by_s
            verdict = "Not done" if done_s is None else "Done"
            if done_s is not None and by_s is not None:
                verdict = f"{clock_of(abs(done_s - by_s))} {'late' if done_s > by_s else 'early'}"
            times = ("" if s is None else clock_of(s) for s in (by_s, done_s))
            rows.append((each.name, *times, verdict))
        return _table(("Objective", "Planned", "Done", ""), rows)

    def _people(self) -> str:
        gauges = {role: self._progress.gauges[role] for role in self._outside}
        plan, own = self._plan(), list(gauges.items())

        def used(role: str, each: Gauges) -> str:
            spec = role_of(self._exercise, role)
            left = each.oxygen_kg / spec.oxygen_kg, each.battery_wh / spec.battery_wh
            return ", ".join(f"{1 - share:.1%}" for share in left)

        rows = {
            "Taken by": [", ".join(dict.fromkeys(f.name for f in self._tracks[r])) for r, _ in own],
            "Distance": [f"{each.walked_m + each.ridden_m:,.0f} m" for _, each in own],
            "Time": [clock_of(each.present_s) for _, each in own],
            "In shadow": [clock_of(each.dark_s) for _, each in own],
            "Out of contact": [clock_of(each.silent_s) for _, each in own],
            "Farthest off the route": [self._off_route(role) for role, _ in own],
            "Samples, photographs": [f"{each.samples}, {each.photographs}" for _, each in own],
        }
        if self._exercise is not None:
            rows["Oxygen, battery used"] = [used(*pair) for pair in own]
            least_s = (min(fix.walk_back_s for fix in self._tracks[role]) for role, _ in own)
            rows["Least walk-back margin"] = list(map(clock_of, least_s))
        shown = [(name, plan.get(name, ""), *cells) for name, cells in rows.items() if any(cells)]
        return _table(("", "Plan" if plan else "", *gauges), shown)

    def _plan(self) -> dict[str, str]:
        """The sky may have run faster than the exercise's clock, and so it does in the plan."""
        scene, traverse, rate = self._world.scene, self._traverse, self._first.clock.rate
        if len(traverse.pins) < 2 or self._world.shape is not None:
            return {}
        rate = rate if rate > 0 else 1.0
        speed_m_s = (traverse.speed_m_s or scene.vehicle.speed_m_s) / rate
        pins = tuple(
            replace(p, dwell_s=rate * p.dwell_s, speed_m_s=p.speed_m_s and p.speed_m_s / rate)
            for p in traverse.pins
        )
        slowed = replace(traverse, pins=pins, speed_m_s=speed_m_s)
        facts = assess(
            self._survey, slowed, self._first.clock.et_s, scene.vehicle, scene.limits
        ).summary
        whole_s = facts["duration_s"] / rate
        return {
            "Distance": f"{facts['length_m']:,.0f} m",
            "Time": clock_of(whole_s),
            "In shadow": clock_of(whole_s * (1 - facts["lit_percent"] / 100)),
            "Out of contact": clock_of(whole_s * (1 - facts["contact_percent"] / 100)),
        }

    def _ups(self, role: str) -> Array:
        return np.array([up_from_lat_lon(fix.lat_deg, fix.lon_deg) for fix in self._tracks[role]])

    def _off_route(self, role: str) -> str:
        corners = ups_of(self._traverse.pins[:: len(self._traverse.pins) // 500 + 1])
        if len(corners) < 2:
            return ""
        legs, worst = np.diff(corners, axis=0), 0.0
        for up in self._ups(role):
            along = ((up - corners[:-1]) * legs).sum(axis=1) / ((legs**2).sum(axis=1) + 1e-30)
            nearest = corners[:-1] + along.clip(0, 1)[:, None] * legs
            worst = max(worst, np.linalg.norm(nearest - up, axis=1).min())
        return f"{worst * self._world.body.radius_m:,.0f} m"

    def _map(self) -> str:
        objectives = self._exercise.objectives if self._exercise else ()
        goals = np.reshape([up_from_lat_lon(*each.at) for each in objectives if each.at], (-1, 3))
        paths = {role: self._ups(role) for role in self._outside}
        if not paths or self._world.shape is not None:
            return ""
        ups = np.vstack((*paths.values(), goals, ups_of(self._traverse.pins)))
        survey = Survey(self._world, detail=True)
        survey.towers, survey.sun_body = self._survey.towers, self._survey.sun_body
        grid = grid_over(survey, ups, 0.25, _MAP_PX)
        shown = make_map(survey, grid, Question("slope", np.zeros(1), 0.0), self._traverse)

        def draw(figure: Any) -> None:
            (axes,) = charts.draw_map(figure, shown)
            if len(self._traverse.pins) > 1:
                axes.plot([], [], color="0.6", label="Plan (white)")
            for (role, path), color in zip(paths.items(), _COLORS * 3, strict=False):
                axes.plot(*map_points(grid, path).T, color=color, linewidth=2, label=_plain(role))
            if len(goals):
                ring = {"color": "none", "edgecolors": "red", "s": 120, "linewidths": 1.5}
                axes.scatter(*map_points(grid, goals).T, label="Objectives", zorder=5, **ring)
            axes.legend(fontsize="small")

        return _figure(draw, (6.4, 5.4), "The planned route and the paths taken, on a map of slope")

    def _timeline(self) -> str:
        def draw(figure: Any) -> None:
            rows = figure.subplots(2 + (self._exercise is not None), sharex=True)
            for index, (role, color) in enumerate(zip(self._outside, _COLORS * 3, strict=False)):
                fixes = self._tracks[role]
                minutes, shift = [fix.elapsed_s / 60 for fix in fixes], 0.04 * index
                series = [[f.lit - shift for f in fixes], [f.contact - shift for f in fixes]]
                series.append([fix.walk_back_s / 60 for fix in fixes])
                for axes, values in zip(rows, series, strict=False):
                    axes.step(minutes, values, color=color, where="post", label=_plain(role))
            for axes, words in zip(rows, (("Shadow", "Sun"), ("None", "Contact")), strict=False):
                axes.set(yticks=(0, 1), yticklabels=words, ylim=(-0.3, 1.2))
            rows[-1].set(xlabel="Elapsed minutes", ylabel="Walk-back, min" * (len(rows) > 2))
            rows[0].legend(fontsize="small", ncols=4)

        return _figure(draw, (6.4, 4.2), "Light and contact over time") if self._outside else ""

    def _forces(self) -> str:
        if not (forces := self._tape.all_of(topics.FORCES, Force)):
            return ""
        minutes = self._tape.times_of(topics.FORCES) / 60
        met_n, felt_n = np.array(
            [(math.hypot(*f.force_n), math.hypot(*f.felt_n)) for f in forces]
        ).T

        def draw(figure: Any) -> None:
            top, low = figure.subplots(2, sharex=True)
            top.plot(minutes, met_n, color=_COLORS[0], linewidth=0.8, label="On the tool")
            top.plot(minutes, felt_n, color=_COLORS[5], linewidth=0.8, label="Felt")
            top.set(ylabel="N")
            top.legend(fontsize="small", ncols=2)
            low.plot(minutes, [1e3 * each.delivered_kg for each in forces], color=_COLORS[3])
            low.set(ylabel="Delivered, g", xlabel="Minutes of the recording")

        grams = 1e3 * self._progress.delivered_kg
        words = _tagged(
            "p", f"The peak was {met_n.max():.1f} N, and {grams:,.0f} g were delivered."
        )
        return words + _figure(draw, (6.4, 3.6), "Force and delivered mass over time")

    def _photographs(self) -> str:
        figures = (
            f"<figure>{_image('jpeg', each.jpeg, 'A photograph')}"
            + _tagged("figcaption", f"{clock_of(each.elapsed_s)}, {each.role}. {each.caption}")
            + "</figure>"
            for each in self._tape.all_of(topics.PHOTOGRAPHS, Photograph)[:_MOST_PHOTOGRAPHS]
        )
        return "".join(figures)


def _plain(text: str) -> str:
    """matplotlib reads $ as mathematics, and hides a label that begins with _."""
    return " " + text.replace("$", r"\$")


def _tagged(tag: str, *texts: object) -> str:
    return "".join(f"<{tag}>{html.escape(str(text))}</{tag}>" for text in texts)


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = "".join(f"<tr>{_tagged('td', *cells)}</tr>" for cells in rows)
    return body and f"<table><tr>{_tagged('th', *heads)}</tr>{body}</table>"


def _figure(draw: Any, inches: tuple[float, float], words: str) -> str:
    from matplotlib.figure import Figure

    with charts.styled():
        draw(figure := Figure(inches, 140, layout="constrained"))
        figure.savefig(out := io.BytesIO(), format="png")
    return _image("png", out.getvalue(), words)


def _image(kind: str, data: bytes, words: str) -> str:
    return f'<img src="data:image/{kind};base64,{base64.b64encode(data).decode()}" alt="{words}">'
