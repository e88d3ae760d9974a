"""What a host and its guests tell each other."""

import math
from typing import Annotated

import msgspec
from msgspec.structs import replace

from immersive.app.cockpit.cockpit import Steering
from immersive.app.wall.messages import Luggage, Release
from immersive.exercise.notes import Note
from immersive.geometry.vectors import Vec3
from immersive.scene import commands
from immersive.scene.crew import Person, Progress
from immersive.scene.dig import Dig
from immersive.scene.plan import Rover
from immersive.scene.props import Prop
from immersive.scene.radio_spec import MAX_TOWERS, Tower
from immersive.scene.state import Change, Clock, Comfort, State
from immersive.scene.traverse import MAX_PINS, Pin
from immersive.terrain.rock_edits import MAX_EDITS

# What the host keeps, beside the soil; and the topics of posts.
WELCOME, EDITS, DRAFT, CHART = "welcome", "rock edits", "draft", "chart"
PRESENCE, DEED, VIEW, VOICE = "presence", "deed", "view", "voice"
TICK_S = 1 / 35
SharedCommand = (
    commands.SetTime
    | commands.SetPlayback
    | commands.SetVehicleLamps
    | commands.SetDust
    | commands.StartRover
    | commands.DigCommand
    | commands.Photograph
    | commands.TakeSample
    | commands.DropMarker
)


class Welcome(Release, frozen=True):
    luggage: Luggage


class Common(msgspec.Struct, frozen=True):
    """The fields of a State that are the same for everyone, and small."""

    clock: Clock
    sun_body: Vec3 | None
    earth_body: Vec3 | None
    play_s: float
    vehicle_lamps: bool | None
    dust: float | None
    rover: Rover | None
    moved: tuple[tuple[int, Prop], ...]
    dig: Dig | None
    loose_version: int


def common_of(state: State) -> Common:
    return Common(*(getattr(state, name) for name in Common.__struct_fields__))


def with_common(state: State, common: Common) -> State:
    """The viewer keeps their own seat."""
    own, rover = state.rover, common.rover
    seat = {"seat": own.seat, "passenger": own.passenger} if own else {"seat": "off"}
    fields = msgspec.structs.asdict(common) | {"rover": rover and replace(rover, **seat)}
    return replace(state, **fields)


class Move(msgspec.Struct, frozen=True):
    """Where someone is put. A new `serial` makes it happen."""

    serial: int
    at: tuple[float, float]
    heading_deg: float | None = None
    aboard: bool = False


class Place(msgspec.Struct, frozen=True):
    """What the host has to say to one person, in the run of theirs that is `instance`."""

    instance: int
    role: str | None
    move: Move | None = None
    comfort: Comfort | None = None
    done: int = 0  # The number of their last deed.
    refusal: tuple[int, str] = 0, ""
    watched: bool = False


class Tick(msgspec.Struct, frozen=True):
    """`notes` are the latest, and `told` counts all that there have been."""

    common: Common
    progress: Progress
    people: tuple[Person, ...]
    places: dict[str, Place]
    driver: str | None
    notes: tuple[Note, ...]
    told: int


class Presence(msgspec.Struct, frozen=True):
    """A guest's, in each of its frames. Until it has arrived, it has no `person`."""

    instance: int
    wanted_role: str | None
    person: Person | None = None
    comfort: Comfort | None = None
    driving: tuple[float, float] = 0.0, 0.0
    steering: Steering | None = None
    frame_ms: float = 0.0
    trouble: str = ""

    def is_sane(self, radius_m: float) -> bool:
        numbers, steering = [*self.driving, self.frame_ms], self.steering
        if self.comfort is not None:
            numbers.append(self.comfort.snap_turn_deg)
        if steering is not None:
            numbers += *steering.shift_m, *steering.turn, steering.tip_rad, steering.level_rad
        if (person := self.person) is not None:
            numbers += person.stride_rad, person.swing
            for origin_m, *axes in person.head, person.body:
                square = all(abs(math.hypot(*axis) - 1) < 0.01 for axis in axes)
                if not (square and 0.01 * radius_m < math.hypot(*origin_m) < 1e10):
                    return False
        return all(map(math.isfinite, numbers)) and max(map(abs, self.driving)) <= 1


class Deed(msgspec.Struct, frozen=True):
    """One change to the shared world. It is sent again until the host has done it.

    `oldest` is the number of the guest's first that is still owed, and `person` where they were.
    """

    instance: int
    number: int
    oldest: int
    person: Person
    command: SharedCommand | None = None
    rocks: Annotated[tuple[Change, ...], msgspec.Meta(max_length=4 * MAX_EDITS)] = ()
    pins: Annotated[tuple[Pin, ...], msgspec.Meta(max_length=MAX_PINS)] | None = None
    towers: Annotated[tuple[Tower, ...], msgspec.Meta(max_length=MAX_TOWERS)] | None = None
    jpeg: bytes = b""
