"""The instructor's side of a host: the orders that it obeys, and the status that it gives."""

import secrets
import time
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from immersive.app.requests import Requests
from immersive.app.training.messages import Move
from immersive.app.training.roster import Entry
from immersive.errors import ImmersiveError
from immersive.exercise import orders
from immersive.exercise.referee import role_of, words_of
from immersive.exercise.suit import alarms_of
from immersive.geometry.body import az_el_deg, lat_lon_deg, level_axes
from immersive.scene import commands
from immersive.scene.state import State
from immersive.scene.viewpoint import et_s_of
from immersive.simulation.step import apply
from immersive.sky.time import format_time

if TYPE_CHECKING:
    from immersive.app.training.host import Host

_STATUS_S, _ROUTE_PINS, _NOTES = 0.25, 200, 30


class Console:
    def __init__(self, host: "Host") -> None:
        assert host.kit.portal is not None
        self._host, self._portal = host, host.kit.portal
        self._due_s, self._charts = 0.0, 0
        self._chart: object = None
        self._answers: list[tuple[str, str]] = []

    def obey(self, state: State) -> State:
        while self._portal.orders:
            ticket, order = self._portal.orders.popleft()
            try:
                state, refusal = self._obeyed(state, order), ""
            except ImmersiveError as error:
                refusal = str(error)
            self._answers.append((ticket, refusal))
        return state

    def report(self, state: State) -> None:
        """An order is answered after a status that shows its effect."""
        if not self._answers and time.monotonic() < self._due_s:
            return
        self._due_s = time.monotonic() + _STATUS_S
        if (chart := self._host.chart) is not self._chart and chart is not None:
            self._chart, self._charts = chart, self._charts + 1
            self._portal.show_map(chart.png)
        self._portal.tell(msgspec.json.encode(self._status(state)))
        while self._answers:
            self._portal.answer(*self._answers.pop(0))

    def _obeyed(self, state: State, order: orders.Order) -> State:
        host, referee = self._host, self._host.referee
        match order:
            case orders.Freeze() | orders.Resume():
                if referee.progress.frozen != (frozen := isinstance(order, orders.Freeze)):
                    referee.change(frozen=frozen)
                    referee.tell(
                        "instructor", f"The exercise {'is frozen' if frozen else 'goes on'}."
                    )
            case orders.Move(who, at, heading_deg):
                entry = host.roster.entry_of(who)
                move = Move(secrets.randbits(48) + 1, at, heading_deg)
                entry.place, role = replace(entry.place, move=move), entry.place.role
                text = f"{role or who} is moved to {at[0]:.5f}, {at[1]:.5f}."
                referee.tell("instructor", text, role, told=role is not None)
            case orders.Date(text):
                state = apply(host.world, state, commands.SetTime(et_s_of(text)), None)
                referee.tell("instructor", f"The date is now {format_time(state.clock.et_s)}.")
            case orders.Fault(kind, who, for_s, round_trip_s):
                referee.inject(kind, who and self._role_of(who), for_s, round_trip_s)
            case orders.Mend():
                referee.mend()
            case orders.Aids(shown):
                referee.change(aids=shown)
                referee.tell("instructor", f"Aids are {'shown' if shown else 'hidden'}.")
            case orders.Bookmark(text):
                referee.tell("bookmark", text.strip() or "Bookmark", told=False)
            case orders.Say(text):
                referee.tell("instructor", text)
            case orders.Preset(name):
                self._show_preset(name)
            case orders.End():
                referee.tell("end", "The instructor has ended the run.")
                host.finished = True
        return state

    def _role_of(self, who: str) -> str:
        """A role can be given a fault before anyone has taken it."""
        role = self._host.exercise and self._host.exercise.role_named(who)
        if not (name := role.name if role else self._host.roster.entry_of(who).place.role):
            raise ImmersiveError(f"{who} only watches, and has nothing to fail.")
        return name

    def _show_preset(self, name: str) -> None:
        if (wall := self._host.wall) is None:
            raise ImmersiveError("This run has no wall.")
        if name not in wall.director.presets:
            known = ", ".join(wall.director.presets)
            raise ImmersiveError(f"The wall has no preset {name!r}. Use {known}.")
        wall.attend(Requests(preset=name))

    def _status(self, state: State) -> dict[str, Any]:
        host, progress = self._host, self._host.referee.progress
        exercise, wall, chart, traverse = host.exercise, host.wall, host.chart, state.plan.traverse
        round_trips_s, pins = host.board.round_trips_s(), traverse.pins
        return {
            "title": host.world.title,
            "brief": exercise.brief if exercise else "",
            "time": format_time(state.clock.et_s),
            "elapsed_s": progress.elapsed_s,
            "frozen": progress.frozen,
            "aids": progress.aids,
            "outcome": progress.outcome,
            "round_trip_s": progress.round_trip_s,
            "delivered_kg": progress.delivered_kg,
            "people": [
                self._person(name, entry, round_trips_s.get(name))
                for name, entry in host.roster.entries.items()
                if entry.here or entry.place.role is not None
            ],
            "objectives": [
                {
                    "name": each.name,
                    "at": each.at,
                    "by_s": each.by_s,
                    "done_s": progress.done_s.get(n),
                }
                for n, each in enumerate(exercise.objectives if exercise else ())
            ],
            "faults": [words_of(each) for each in progress.faults],
            "notes": [*host.notes][-_NOTES:],
            "route": [(p.lat_deg, p.lon_deg) for p in pins[:: len(pins) // _ROUTE_PINS + 1]],
            "markers": [(pin.lat_deg, pin.lon_deg, pin.name) for pin in traverse.landmarks[-50:]],
            "rover": state.rover and lat_lon_deg(state.rover.pose.origin_m),
            "map": chart
            and {"at": chart.at, "half_m": chart.half_m, "radius_m": chart.radius_m}
            | {"version": self._charts},
            "wall": wall
            and {"preset": wall.director.preset, "presets": [*wall.director.presets]}
            | {"frames": wall.frames},
            "health": [
                dict(zip(("name", "ok", "note"), row, strict=True)) for row in self._health()
            ],
        }

    def _person(self, name: str, entry: Entry, round_trip_s: float | None) -> dict[str, Any]:
        host, person, role = self._host, entry.presence.person, entry.place.role
        facts: dict[str, Any] = {"name": name, "role": role, "here": entry.here}
        facts |= {
            "frame_ms": entry.presence.frame_ms,
            "link_ms": round_trip_s and 1e3 * round_trip_s,
        }
        if person is not None:
            heading_deg = az_el_deg(person.body.forward @ level_axes(person.body.up))[0]
            facts |= {"at": lat_lon_deg(person.head.origin_m), "heading_deg": heading_deg}
            facts |= {"stance": person.stance, "lamps": person.lamps}
        if role is not None and (own := host.referee.progress.gauges.get(role)) is not None:
            facts |= {"lit": own.lit, "contact": own.contact}
            if host.exercise is not None:
                spec = role_of(host.exercise, role)
                facts["alarms"] = alarms_of(own, spec, host.world.scene.limits.walk_back_s)
                if spec.side == "surface":
                    facts["oxygen"] = own.oxygen_kg / spec.oxygen_kg
                    facts["battery"] = own.battery_wh / spec.battery_wh
                    facts["walk_back_s"] = own.walk_back_s
        return facts

    def _health(self) -> list[tuple[str, bool, str]]:
        host, rows = self._host, []
        for node in host.wall.standings if host.wall else ():
            note = f"{node.status}, {node.draw_ms:.0f} ms" if node.draws else node.status
            rows.append((f"Wall node {node.name}", node.status == "locked", f"{note} {node.note}"))
        cockpit, dig = host.player.cockpit, host.player.state.dig
        if dig is not None:
            rows.append(("Arm", dig.phase == "digging" and not dig.stopped, dig.status))
        if (haptics := cockpit.digger.haptics) is not None:
            note = f"{haptics.state}, {haptics.status.rate_hz:.0f} Hz"
            rows.append(("Haptic device", not haptics.is_stopped, note))
        for name, entry in host.roster.entries.items():
            if entry.here and entry.presence.trouble:
                rows.append((name, False, entry.presence.trouble[:200]))
        if host.archive is not None:
            recorder = host.archive.recorder
            rows.append(("Recording", not recorder.trouble, recorder.trouble or recorder.path.name))
        return rows
