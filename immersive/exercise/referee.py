"""The host's judge: it keeps an exercise's time, its gauges, its objectives and its events."""

import math
from collections.abc import Mapping

from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.exercise import suit
from immersive.exercise.notes import Kind, Note, clock_of
from immersive.geometry.body import up_from_lat_lon
from immersive.geometry.triples import dot, moved, normalised
from immersive.geometry.vectors import Vec3, vec3
from immersive.scene.crew import Fault, Gauges, Person, Progress
from immersive.scene.dig_spec import LinkSpec
from immersive.scene.exercise_spec import (
    EQUIPMENT,
    Event,
    Exercise,
    FaultKind,
    Objective,
    Role,
    is_named,
)
from immersive.scene.fixtures import Place
from immersive.scene.world import World
from immersive.simulation.link import in_blackout

_FRAMED = math.cos(math.radians(25.0))
_MOST_FAULTS = 64
FAULT_WORDS: dict[FaultKind, str] = {
    "lamps": "Lamp failure",
    "signal": "Loss of signal",
    "camera": "Camera fault",
}
People = Mapping[str, Person]  # By role.


def role_of(exercise: Exercise | None, name: str) -> Role:
    """With no exercise, each person is a role of their own, and has everything but a cuff."""
    role = exercise and exercise.role_named(name)
    return role or Role(name, equipment=tuple(item for item in EQUIPMENT if item != "cuff"))


class Referee:
    """`notes` are for the caller to take. `link` is that to the Earth, before any fault."""

    def __init__(self, world: World, link: LinkSpec, progress: Progress | None = None) -> None:
        self._world, self.exercise, self.link = world, world.scene.exercise, link
        self.progress, self.notes = progress or Progress(), list[Note]()
        self._objectives = self.exercise.objectives if self.exercise else ()
        self._events = self.exercise.events if self.exercise else ()
        places = {*(each.at for each in self._objectives), *(each.near for each in self._events)}
        self._points_m = {at: self._point_m(at) for at in places if at is not None}
        self._people: People = {}
        self._alarms: dict[str, tuple[str, ...]] = {}
        self._dug_kg = 0.0

    def tell(self, kind: Kind, text: str, role: str | None = None, told: bool = True) -> None:
        self.notes.append(Note(self.progress.elapsed_s, kind, text, role, told))

    def change(self, **fields: object) -> None:
        self.progress = replace(self.progress, **fields)

    @property
    def blacked_out(self) -> bool:
        return self.progress.has("signal", None) or in_blackout(self.link, self.progress.elapsed_s)

    def step(
        self, people: People, skies: Mapping[str, tuple[bool, bool]], dug_kg: float, dt_s: float
    ) -> None:
        """`skies` say who is lit and who can be reached. `dug_kg` is in this dig's bin."""
        was, self._people = self._people, people
        # An exercise waits for its first member.
        dt_s *= not self.progress.frozen and (bool(people) or self.exercise is None)
        now_s, more_kg = self.progress.elapsed_s + dt_s, max(dug_kg - self._dug_kg, 0.0)
        self._dug_kg = max(dug_kg, self._dug_kg) if dug_kg else 0.0
        self.change(elapsed_s=now_s, delivered_kg=self.progress.delivered_kg + more_kg)
        self._drop(
            [f for f in self.progress.faults if f.until_s is not None and f.until_s <= now_s]
        )
        delays_s = [fault.round_trip_s for fault in self.progress.faults if fault.kind == "delay"]
        gauges = {
            role: self._gauged(role, was.get(role, person), person, skies.get(role), dt_s)
            for role, person in people.items()
        }
        self.change(
            gauges=self.progress.gauges | gauges,
            round_trip_s=delays_s[-1] if delays_s else self.link.round_trip_s,
        )
        if dt_s and self.exercise is not None and not self.progress.outcome:
            self._judge(self.exercise)

    def inject(
        self, kind: FaultKind, role: str | None, for_s: float | None, round_trip_s: float | None
    ) -> None:
        if len(self.progress.faults) >= _MOST_FAULTS:
            raise ImmersiveError(f"There are {_MOST_FAULTS} faults already. Mend them first.")
        until_s = None if for_s is None else self.progress.elapsed_s + for_s
        fault = Fault(kind, None if kind == "delay" else role, until_s, round_trip_s or 0.0)
        self.change(faults=(*self.progress.faults, fault))
        span = "" if for_s is None else f", for {clock_of(for_s)}"
        # The crew find out as they would.
        self.tell("fault", f"{words_of(fault)}{span}", fault.role, told=False)

    def mend(self) -> None:
        self._drop(list(self.progress.faults))

    def photographed(self, role: str, person: Person) -> str:
        """Return the names of the objectives that the picture meets."""
        self._count(role, "photographs")
        eye_m, met = person.head.origin_m, []
        for index, objective in self._open("photograph", role):
            toward_m = moved(self._points_m[objective.at or (0, 0)], eye_m, -1.0)
            range_m = math.hypot(*toward_m)
            if range_m <= objective.reach_m and dot(toward_m, person.head.forward) >= (
                _FRAMED * range_m
            ):
                met.append(self._meet(index, role))
        return ", ".join(met)

    def sampled(self, role: str, person: Person) -> None:
        self._count(role, "samples")
        for index, objective in self._open("sample", role):
            if self._is_near(person, objective.at, objective.reach_m):
                self._meet(index, role)

    def _point_m(self, at: Place) -> Vec3:
        return vec3(self._world.surface.point_m(up_from_lat_lon(*at)))

    def _is_near(self, person: Person, at: Place | None, radius_m: float) -> bool:
        there_m = None if at is None else self._points_m[at]
        return there_m is None or suit.apart_m(person.body.origin_m, there_m) <= radius_m

    def _count(self, role: str, field: str) -> None:
        if (own := self.progress.gauges.get(role)) is not None:
            own = replace(own, **{field: getattr(own, field) + 1})
            self.change(gauges=self.progress.gauges | {role: own})

    def _drop(self, ended: list[Fault]) -> None:
        for fault in ended:
            self.tell("fault", f"{words_of(fault)} is over", fault.role, told=False)
        if ended:
            self.change(faults=tuple(each for each in self.progress.faults if each not in ended))

    def _gauged(
        self, name: str, was: Person, now: Person, sky: tuple[bool, bool] | None, dt_s: float
    ) -> Gauges:
        role, world = role_of(self.exercise, name), self._world
        home = next((each.at for each in self._objectives if each.do == "return"), None)
        gauges = self.progress.gauges.get(name) or Gauges(
            role.oxygen_kg, role.battery_wh, self._points_m[home] if home else now.body.origin_m
        )
        lit, reached = (True, True) if role.side == "earth" else sky or (gauges.lit, True)
        contact = reached and not (self.blacked_out or self.progress.has("signal", name))
        gauges = replace(gauges, lit=lit, contact=contact)
        gauges = suit.used(gauges, role, was, now, dt_s, world.gravity_m_s2)
        at_m, pace = now.body.origin_m, world.scene.vehicle
        back_s = suit.walk_back_s(gauges, role, at_m, pace, world.gravity_m_s2)
        gauges = replace(gauges, walk_back_s=back_s)
        if role.side == "earth" or self.exercise is None:  # Nothing runs out.
            gauges = replace(gauges, oxygen_kg=role.oxygen_kg, battery_wh=role.battery_wh)
        if self.exercise is not None:
            alarms = suit.alarms_of(gauges, role, world.scene.limits.walk_back_s)
            for text in (each for each in alarms if each not in self._alarms.get(name, ())):
                self.tell("alarm", f"{name}: {text}", name, told=False)
            self._alarms[name] = alarms
        return gauges

    def _has_met(self, name: str | None) -> bool:
        index = self.exercise.index_of(name) if self.exercise and name else None
        return index is None or index in self.progress.done_s

    def _open(self, do: str, role: str | None) -> list[tuple[int, Objective]]:
        return [
            (index, each)
            for index, each in enumerate(self._objectives)
            if each.do == do and index not in self.progress.done_s and not self.progress.outcome
            if self._has_met(each.after)
            and not (each.role and role and not is_named(each.role, role))
        ]

    def _meet(self, index: int, role: str | None) -> str:
        self.change(done_s=self.progress.done_s | {index: self.progress.elapsed_s})
        name = self._objectives[index].name
        self.tell("objective", f"Done: {name}" + (f", by {role}" if role else ""))
        return name

    def _judge(self, exercise: Exercise) -> None:
        outside = {r: p for r, p in self._people.items() if role_of(exercise, r).side == "surface"}
        for role, person in outside.items():
            for index, each in self._open("reach", role):
                if self._is_near(person, each.at, each.reach_m):
                    self._meet(index, role)
        for index, each in self._open("dig", None):
            if self.progress.delivered_kg >= (each.goal_kg or 0.0):
                self._meet(index, None)
        for index, each in self._open("return", None):
            # Without `after`, it follows all that is listed before it.
            due = each.after or all(n in self.progress.done_s for n in range(index))
            owed = [r for r in outside if is_named(r, each.role or r)]
            homes = [self._points_m[each.at] if each.at else self._home(role) for role in owed]
            away_m = [
                suit.apart_m(outside[role].body.origin_m, home)
                for role, home in zip(owed, homes, strict=True)
            ]
            if due and owed and max(away_m) <= each.reach_m:
                self._meet(index, None)
        for index, event in enumerate(self._events):
            if index not in self.progress.fired:
                self._follow(index, event, outside)
        now_s = self.progress.elapsed_s
        if self._objectives and len(self.progress.done_s) == len(self._objectives):
            self.change(outcome="complete")
            self.tell("end", f"The exercise is complete, in {clock_of(now_s)}.")
        elif exercise.limit_s is not None and now_s >= exercise.limit_s:
            self.change(outcome="out of time")
            self.tell("end", "The time is up.")

    def _home(self, role: str) -> Vec3:
        return normalised(self.progress.gauges[role].home)

    def _follow(self, index: int, event: Event, outside: People) -> None:
        now_s, role = (
            self.progress.elapsed_s,
            event.role and role_of(self.exercise, event.role).name,
        )
        if index not in self.progress.armed_s:
            own = (person for name, person in outside.items() if role in (None, name))
            there = not event.near or any(self._is_near(p, event.near, event.radius_m) for p in own)
            if not (there and now_s >= event.at_s and self._has_met(event.after)):
                return
            self.change(armed_s=self.progress.armed_s | {index: now_s})
        if now_s >= self.progress.armed_s[index] + event.wait_s:
            self.change(fired=(*self.progress.fired, index))
            if event.say:
                self.tell("event", event.say, role)
            if event.fault and len(self.progress.faults) < _MOST_FAULTS:
                self.inject(event.fault, role, event.for_s, event.round_trip_s)


def words_of(fault: Fault) -> str:
    if fault.kind == "delay":
        return f"A round trip of {fault.round_trip_s:g} s"
    return FAULT_WORDS[fault.kind] + (f" for {fault.role}" if fault.role else "")
