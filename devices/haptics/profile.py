"""What a device is, and how hard it may push."""

import re
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from devices.haptics.vectors import Turn, Vec3, dot

VERSION = 1
# Whatever its profile says, a device that may keep its last force is held to this.
UNGUARDED_FORCE_N = 2.0
SCALES = (0.001, 1000.0)

Driver = Literal[
    "inverse3", "inverse3-service", "2diy", "home-built", "force-dimension", "openhaptics"
]
_Button = Annotated[int, Meta(ge=0, le=8)]
_Scale = Annotated[float, Meta(ge=SCALES[0], le=SCALES[1])]
_Length = Annotated[float, Meta(gt=0, le=2)]
_Offset = Annotated[float, Meta(ge=-360, le=360)]


class Linkage(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A 2diy's five bars. Pairs are arm 1, arm 2. The defaults are version 3's."""

    inner_m: _Length = 0.07
    outer_m: _Length = 0.09
    gap_m: Annotated[float, Meta(ge=0, le=1)] = 0.038
    directions: tuple[Literal[0, 1], Literal[0, 1]] = (1, 1)
    home_deg: tuple[_Offset, _Offset] = (168.0, 12.0)
    counts_per_turn: Annotated[float, Meta(ge=100, le=1e7)] = 4880
    max_torque_n_m: Annotated[float, Meta(gt=0, le=1)] = 0.123


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Stiffness, damping and force are the handle's. docs/formats/equipment.md has each key."""

    driver: Driver
    max_force_n: Annotated[float, Meta(gt=0, le=20)]
    stiffness_n_m: Annotated[float, Meta(ge=1, le=5000)]
    damping_n_s_m: Annotated[float, Meta(ge=0, le=50)]
    title: str = "Haptic device"
    address: str = ""
    baud: Annotated[int, Meta(ge=1, le=12_000_000)] = 115200
    usb: tuple[str, ...] = ()
    usb_product: str = ""
    usb_shared: tuple[str, ...] = ()
    axes: tuple[str, str, str] = ("x", "y", "z")
    reach_m: _Length = 0.6
    workspace_scale: _Scale = 1.0
    force_scale: _Scale = 1.0
    slew_n_s: Annotated[float, Meta(ge=10, le=5000)] = 500.0
    soft_start_s: Annotated[float, Meta(ge=0.1, le=10)] = 0.5
    dead_man_button: _Button = 0
    clutch_button: _Button = 0
    linkage: Linkage = Linkage()

    def __post_init__(self) -> None:
        if sorted(name.lower().removeprefix("-") for name in self.axes) != ["x", "y", "z"]:
            raise ValueError('`axes` must name each of x, y and z once, as in ["y", "-x", "z"]')
        for identity in (*self.usb, *self.usb_shared):
            if not re.fullmatch(r"[0-9a-f]{4}:([0-9a-f]{4}|\*)", identity.lower()):
                raise ValueError(f'{identity!r} is not a USB identity like "16c0:0483" or "1451:*"')
        if self.dead_man_button and self.dead_man_button == self.clutch_button:
            raise ValueError("`dead_man_button` and `clutch_button` must differ")


class Axes:
    """Turns between a device's own axes and the desk's: x right, y forward, z up."""

    def __init__(self, names: tuple[str, str, str]) -> None:
        self._picks = [("xyz".index(n[-1].lower()), -1.0 if n[0] == "-" else 1.0) for n in names]
        (a, b, c), (d, e, f), third = map(self.desk_from_device, ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
        # A mirror reverses the sense of every turn.
        self._hand = dot((b * f - c * e, c * d - a * f, a * e - b * d), third)

    def desk_from_device(self, vector: Vec3) -> Vec3:
        x, y, z = (vector[index] * sign for index, sign in self._picks)
        return x, y, z

    def device_from_desk(self, vector: Vec3) -> Vec3:
        turned = [0.0, 0.0, 0.0]
        for value, (index, sign) in zip(vector, self._picks, strict=True):
            turned[index] = value * sign + 0.0  # No negative zero goes on the wire.
        return turned[0], turned[1], turned[2]

    def desk_turn(self, turn: Turn) -> Turn:
        return (*self.desk_from_device(turn[:3]), self._hand * turn[3])

    def device_turn(self, turn: Turn) -> Turn:
        return (*self.device_from_desk(turn[:3]), self._hand * turn[3])
