"""The parts of a State that belong to a crew and to an exercise."""

import math
from typing import Literal

import msgspec

from immersive.geometry.triples import Pose, crossed, dot, mixed, moved
from immersive.geometry.vectors import Vec3
from immersive.scene.exercise_spec import FaultKind
from immersive.scene.props import Prop

SUIT_EYE_M = 1.7
_SPINE_M, _VISOR_M = 0.6, 0.2
_LEAN_SHARE, _NOD_SHARE = 0.3, 0.2  # Of the gaze's pitch. The eyes do the rest.


class Person(msgspec.Struct, frozen=True):
    """Someone as others see them. `body` is at the feet, and faces as the suit does.

    Attributes:
        stride_rad, swing: the legs' phase, and how hard they work, from 0 to 1.
        moves: how often they were put somewhere, which is no distance walked.
    """

    name: str
    role: str | None
    head: Pose
    body: Pose
    stance: Literal["stands", "drives", "rides", "flies", "unseen"] = "stands"
    lamps: bool = False
    stride_rad: float = 0.0
    swing: float = 0.0
    moves: int = 0

    @property
    def sits(self) -> bool:
        return self.stance in ("drives", "rides")


class Fault(msgspec.Struct, frozen=True):
    """It is one `role`'s or everyone's, and ends by itself only if it has an `until_s`."""

    kind: FaultKind
    role: str | None = None
    until_s: float | None = None
    round_trip_s: float = 0.0


class Gauges(msgspec.Struct, frozen=True):
    """One role's. `walk_back_s` is what the suit would have left after walking `home`."""

    oxygen_kg: float
    battery_wh: float
    home: Vec3
    walk_back_s: float = 0.0
    lit: bool = True
    contact: bool = True
    present_s: float = 0.0
    dark_s: float = 0.0
    silent_s: float = 0.0
    walked_m: float = 0.0
    ridden_m: float = 0.0
    samples: int = 0
    photographs: int = 0


class Progress(msgspec.Struct, frozen=True):
    """How an exercise stands. Times count its own seconds, which stop while it is `frozen`.

    Attributes:
        done_s: when each objective was met, by its index.
        armed_s, fired: when each event's conditions first held, and those that have happened.
        round_trip_s: the link's, as it now is.
        delivered_kg: by all digs together.
    """

    elapsed_s: float = 0.0
    frozen: bool = False
    aids: bool = True
    outcome: Literal["", "complete", "out of time"] = ""
    done_s: dict[int, float] = {}
    armed_s: dict[int, float] = {}
    fired: tuple[int, ...] = ()
    faults: tuple[Fault, ...] = ()
    gauges: dict[str, Gauges] = {}
    round_trip_s: float = 0.0
    delivered_kg: float = 0.0

    def has(self, kind: FaultKind, role: str | None) -> bool:
        return any(each.kind == kind and each.role in (None, role) for each in self.faults)


class Duty(msgspec.Struct, frozen=True):
    """The viewer's part in it. One with no `role` only watches, and may look through another.

    `cuff_m` are the corners of a wearer's cuff: bottom left, bottom right and top left.
    """

    name: str
    role: str | None
    progress: Progress
    embodied: bool = True
    follows: str | None = None
    muted: bool = False
    shows_cuff: bool = False
    cuff_m: tuple[Vec3, Vec3, Vec3] | None = None


def suit_of(person: Person) -> tuple[Prop, Pose]:
    """Return the figure, and the pose that its lamps hang on."""
    (feet_m, facing, up), head = person.body, person.head
    pitch_rad = math.asin(min(max(dot(head.forward, up), -1.0), 1.0))
    lean_rad = (_LEAN_SHARE * pitch_rad - 0.12 * person.swing) * (not person.sits)
    joints = [("torso", lean_rad), ("helmet", _NOD_SHARE * pitch_rad)]
    for side, phase_rad in ("left", person.stride_rad), ("right", person.stride_rad + math.pi):
        ahead, lifted = person.swing * math.sin(phase_rad), max(math.cos(phase_rad), 0.0)
        limbs = 0.36 * ahead + 0.1 * person.swing, -person.swing * (0.12 + 0.6 * lifted)
        angles_rad = (1.4, -0.9, 0.5, 0.5) if person.sits else (*limbs, -0.25 * ahead, 0.15)
        names = "upper_leg", "lower_leg", "upper_arm", "lower_arm"
        joints += [(f"{name}_{side}", rad) for name, rad in zip(names, angles_rad, strict=True)]
    brow_m = moved(feet_m, mixed(up, SUIT_EYE_M, facing, _VISOR_M - _SPINE_M * lean_rad), 1.0)
    suit = Prop("suit", feet_m, facing, up, joints=tuple(joints), glowing=person.lamps)
    return suit, Pose(brow_m, head.forward, head.up)


def squared(origin_m: Vec3, forward: Vec3, up: Vec3) -> Pose:
    """Return a pose from axes that are only nearly right, keeping the way of `up`."""
    ahead = crossed(up, crossed(forward, up))
    (x, y, z), size, tall = ahead, math.hypot(*ahead) or 1.0, math.hypot(*up) or 1.0
    return Pose(
        origin_m, (x / size, y / size, z / size), (up[0] / tall, up[1] / tall, up[2] / tall)
    )
