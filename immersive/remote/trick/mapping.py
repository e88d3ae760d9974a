"""Which of a simulation's variables mean what. This is also the file's format."""

import re
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from immersive.errors import ImmersiveError
from immersive.scene.fixtures import Place
from immersive.scene.toml_files import read_toml

VERSION = 1
MAX_VARIABLES, _MAX_NAME = 512, 256
# The simulation runs each line that it is sent as Python, so a name may hold nothing else.
_PART = r"[A-Za-z_][A-Za-z0-9_]*(?:\[[0-9]{1,9}\])*"
_NAME = re.compile(rf"{_PART}(?:\.{_PART})*")
_Names = Annotated[tuple[str, ...], Meta(max_length=4)]


def check_name(name: str) -> str:
    if len(name) > _MAX_NAME or not _NAME.fullmatch(name):
        raise ImmersiveError(
            f"{name[:60]!a} is not the name of a Trick variable. One is made of letters, digits "
            "and _, with dots and indices, like veh.position[0]."
        )
    return name


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Time(_Table, frozen=True):
    """`variable` counts from `epoch`, in UTC. Without that, from the visit's own start."""

    variable: str = "time"
    epoch: str | None = None


class Direction(_Table, frozen=True):
    """Angles at the origin, or else a `vector` of any length in the frame."""

    azimuth: str | None = None
    elevation: str | None = None
    vector: _Names = ()

    def __post_init__(self) -> None:
        if (bool(self.azimuth), bool(self.elevation), len(self.vector)) not in (
            (1, 1, 0),
            (0, 0, 3),
        ):
            raise ValueError("give `azimuth` and `elevation`, or three names as `vector`")


class Joint(_Table, frozen=True):
    node: str
    variable: str


class Moved(_Table, frozen=True):
    """A model. With two names in `position`, it stands on the ground.

    Its own x is forward. `yaw` turns from the frame's x toward its y, and `heading` clockwise
    from north. `quaternion`, scalar first, takes its own axes into the frame's.
    """

    position: _Names
    model: str = "rover"
    heading: str | None = None
    yaw: str | None = None
    pitch: str | None = None
    roll: str | None = None
    quaternion: _Names = ()
    joints: tuple[Joint, ...] = ()

    def __post_init__(self) -> None:
        if len(self.position) not in (2, 3) or len(self.quaternion) not in (0, 4):
            raise ValueError("`position` has two or three names, and `quaternion` four")
        angles = self.heading, self.yaw, self.pitch, self.roll
        if (self.heading and self.yaw) or (self.quaternion and any(angles)):
            raise ValueError("give one of `heading`, `yaw` and `quaternion`")


class Commands(_Table, frozen=True):
    """What the driver's controls are sent to. `turn` is a rate, in the sense of `yaw`."""

    speed: str | None = None
    turn: str | None = None
    throttle: str | None = None
    steering: str | None = None


class Variable(NamedTuple):
    """`unit` is "" for a plain number."""

    name: str
    unit: str


class Mapping(_Table, frozen=True):
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    host: str = "127.0.0.1"
    cycle_s: Annotated[float, Meta(ge=0.002, le=10.0)] = 0.05
    silence_s: Annotated[float, Meta(ge=0.05, le=600.0)] = 3.0
    origin: Place | None = None
    frame: str = "enu"
    time: Time | None = None
    sun: Direction | None = None
    earth: Direction | None = None
    models: tuple[Moved, ...] = ()
    commands: Commands = Commands()

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "frame", self.frame.strip().lower())
        if self.frame not in ("enu", "ned", "body"):
            raise ValueError("`frame` is enu, ned or body")

    def variables(self) -> list[Variable]:
        """Return those that are read, each once. The simulation's own time comes first."""
        wanted: list[tuple[str | None, str]] = [
            ("time", "s"),
            ((self.time or Time()).variable, "s"),
        ]
        for light in filter(None, (self.sun, self.earth)):
            wanted += [(light.azimuth, "rad"), (light.elevation, "rad")]
            wanted += [(name, "") for name in light.vector]
        for each in self.models:
            angles = (
                each.heading,
                each.yaw,
                each.pitch,
                each.roll,
                *(j.variable for j in each.joints),
            )
            wanted += [(name, "m") for name in each.position] + [(name, "rad") for name in angles]
            wanted += [(name, "") for name in each.quaternion]
        return list(
            dict.fromkeys(Variable(name, unit) for name, unit in wanted if name is not None)
        )

    def set_variables(self) -> dict[str, Variable]:
        units = {"speed": "m/s", "turn": "rad/s", "throttle": "", "steering": ""}
        names = msgspec.structs.asdict(self.commands)
        return {key: Variable(name, units[key]) for key, name in names.items() if name is not None}

    def check(self) -> None:
        for variable in *self.variables(), *self.set_variables().values():
            check_name(variable.name)
        if len(self.variables()) > MAX_VARIABLES:
            raise ImmersiveError(f"It names over the limit of {MAX_VARIABLES} variables.")
        if self.frame == "body" and any(len(each.position) < 3 or each.yaw for each in self.models):
            raise ImmersiveError('With frame = "body", a position has three names, and no `yaw`.')


def read_mapping(path: Path) -> Mapping:
    mapping = read_toml(path, Mapping, VERSION, "Trick mapping")
    try:
        mapping.check()
    except ImmersiveError as error:
        raise ImmersiveError(f"{path} is not a valid Trick mapping. {error}") from error
    return mapping
