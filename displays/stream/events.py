"""What someone does in a window that is somewhere else. Each travels as JSON, with its `type`."""

from typing import Annotated

import msgspec
from msgspec import Meta

_Share = Annotated[float, Meta(ge=-10.0, le=10.0)]
_Tilt = Annotated[float, Meta(ge=-1.0, le=1.0)]


class _Event(msgspec.Struct, frozen=True, tag=str.lower):
    pass


class Key(_Event, frozen=True):
    """Its name is as in a WindowInput."""

    name: Annotated[str, Meta(pattern=r"\A[a-z0-9_+]{1,24}\Z")]
    down: bool


class Text(_Event, frozen=True):
    text: Annotated[str, Meta(max_length=256)]


class Move(_Event, frozen=True):
    """In shares of the picture, from its top left."""

    x: _Share
    y: _Share


class Button(_Event, frozen=True):
    """0 is the left, 1 the right and 2 the middle."""

    button: Annotated[int, Meta(ge=0, le=2)]
    down: bool


class Wheel(_Event, frozen=True):
    notches: _Share


class Stick(_Event, frozen=True):
    right: _Tilt
    forward: _Tilt


class Leave(_Event, frozen=True):
    """Everything is let go."""


Event = Key | Text | Move | Button | Wheel | Stick | Leave
