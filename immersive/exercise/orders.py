"""What an instructor can order. Each travels as JSON, with its name in lower case as `do`."""

from typing import Annotated

import msgspec
from msgspec import Meta

from immersive.scene.exercise_spec import FaultKind, Name, RoundTrip, Seconds, Text
from immersive.scene.fixtures import Azimuth, Place


class _Order(
    msgspec.Struct, frozen=True, tag_field="do", tag=str.lower, forbid_unknown_fields=True
):
    pass


class Freeze(_Order, frozen=True):
    pass


class Resume(_Order, frozen=True):
    pass


class Move(_Order, frozen=True):
    who: Name
    at: Place
    heading_deg: Azimuth | None = None


class Date(_Order, frozen=True):
    time: Annotated[str, Meta(max_length=100)]


class Fault(_Order, frozen=True):
    kind: FaultKind
    who: Name | None = None
    for_s: Seconds | None = None
    round_trip_s: RoundTrip | None = None

    def __post_init__(self) -> None:
        if (self.round_trip_s is None) == (self.kind == "delay"):
            raise ValueError("`round_trip_s` goes with the kind `delay`, and each needs the other")


class Mend(_Order, frozen=True):
    pass


class Aids(_Order, frozen=True):
    shown: bool


class Bookmark(_Order, frozen=True):
    text: Text = ""


class Say(_Order, frozen=True):
    text: Annotated[str, Meta(min_length=1, max_length=500)]


class Preset(_Order, frozen=True):
    name: Annotated[str, Meta(max_length=255)]


class End(_Order, frozen=True):
    pass


Order = Freeze | Resume | Move | Date | Fault | Mend | Aids | Bookmark | Say | Preset | End
