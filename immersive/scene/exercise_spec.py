"""A scene file's `[exercise]` table. docs/formats/scenes.md describes each key."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from immersive.scene.dig_spec import MAX_ROUND_TRIP_S, LinkSpec
from immersive.scene.fixtures import Azimuth, Place

MAX_NAME_CHARS = 40
EQUIPMENT = "lamps", "camera", "bags", "cuff", "rover", "arm"
FaultKind = Literal["lamps", "signal", "camera", "delay"]
Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_CHARS)]
Text = Annotated[str, Meta(max_length=500)]
Seconds = Annotated[float, Meta(ge=0.0, le=1e6)]
RoundTrip = Annotated[float, Meta(ge=0.0, le=MAX_ROUND_TRIP_S)]
_Positive = Annotated[float, Meta(ge=1e-3, le=1e5)]


def is_named(name: str, wanted: str) -> bool:
    return name.strip().casefold() == wanted.strip().casefold()


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Role(_Table, frozen=True):
    """One on the Earth's `side` has no body and no suit. The suit's values are no real one's."""

    name: Name
    side: Literal["surface", "earth"] = "surface"
    at: Place | None = None
    heading_deg: Azimuth | None = None
    aboard: bool = False
    equipment: tuple[str, ...] = ("lamps", "camera", "bags", "cuff")
    oxygen_kg: _Positive = 0.6
    battery_wh: _Positive = 800.0
    load_w: _Positive = 85.0
    lamps_w: _Positive = 15.0
    mass_kg: _Positive = 220.0

    def __post_init__(self) -> None:
        items = tuple(item.strip().lower() for item in self.equipment)
        if unknown := set(items) - set(EQUIPMENT):
            raise ValueError(f"there is no equipment {min(unknown)!r}; use {', '.join(EQUIPMENT)}")
        msgspec.structs.force_setattr(self, "equipment", items)


class Objective(_Table, frozen=True):
    """Anyone may do it, unless it has a `role`. All must `return`. `by_s` is the planned time."""

    name: Name
    do: Literal["reach", "photograph", "sample", "dig", "return"]
    at: Place | None = None
    radius_m: _Positive | None = None
    role: Name | None = None
    after: Name | None = None
    by_s: Seconds | None = None
    goal_kg: _Positive | None = None

    def __post_init__(self) -> None:
        if self.at is None and self.do in ("reach", "photograph", "sample"):
            raise ValueError(f"to {self.do}, {self.name!r} needs a place `at`")
        if (self.goal_kg is None) == (self.do == "dig"):
            raise ValueError(f"{self.name!r} must have a `goal_kg` if, and only if, it is to dig")

    @property
    def reach_m(self) -> float:
        return self.radius_m or (20.0 if self.do == "photograph" else 5.0)


class Event(_Table, frozen=True):
    """It happens once, `wait_s` after all of `at_s`, `after` and `near` have first held."""

    say: Text = ""
    fault: FaultKind | None = None
    role: Name | None = None
    at_s: Seconds = 0.0
    after: Name | None = None
    near: Place | None = None
    radius_m: _Positive = 10.0
    wait_s: Seconds = 0.0
    for_s: Seconds | None = None
    round_trip_s: RoundTrip | None = None

    def __post_init__(self) -> None:
        if not (self.say or self.fault):
            raise ValueError("an event needs something to `say`, or a `fault`")
        if (self.round_trip_s is None) == (self.fault == "delay"):
            raise ValueError('`round_trip_s` goes with fault = "delay", and each needs the other')


class Exercise(_Table, frozen=True):
    """`rate` is the sky's. `link` is that between the Earth and the surface."""

    roles: Annotated[tuple[Role, ...], Meta(min_length=1, max_length=16)] = (Role("EV1"),)
    objectives: Annotated[tuple[Objective, ...], Meta(max_length=50)] = ()
    events: Annotated[tuple[Event, ...], Meta(max_length=200)] = ()
    brief: Text = ""
    rate: Annotated[float, Meta(ge=0.0, le=1e5)] = 1.0
    limit_s: Seconds | None = None
    link: LinkSpec | None = None

    def __post_init__(self) -> None:
        for what, named in ("roles", self.roles), ("objectives", self.objectives):
            if len({each.name.strip().casefold() for each in named}) < len(named):
                raise ValueError(f"two {what} have the same `name`")
        parts: tuple[Objective | Event, ...] = (*self.objectives, *self.events)
        for index, each in enumerate(parts):
            if each.role is not None and self.role_named(each.role) is None:
                raise ValueError(f"there is no role {each.role!r}")
            if each.after is not None and self.index_of(each.after) not in range(index):
                raise ValueError(f"`after` names {each.after!r}, which is no earlier objective")

    def role_named(self, name: str) -> Role | None:
        return next((role for role in self.roles if is_named(role.name, name)), None)

    def index_of(self, objective: str) -> int | None:
        return next((n for n, o in enumerate(self.objectives) if is_named(o.name, objective)), None)
