"""What happens in an exercise, as it is told and recorded."""

from typing import Literal

import msgspec

Kind = Literal[
    "start", "crew", "objective", "event", "fault", "alarm", "instructor", "bookmark", "deed", "end"
]


class Note(msgspec.Struct, frozen=True):
    """`role` is whom it concerns, if not everyone. Only those that are `told` reach the crew."""

    elapsed_s: float
    kind: Kind
    text: str
    role: str | None = None
    told: bool = True


def clock_of(seconds: float) -> str:
    minutes, rest = divmod(int(abs(seconds)), 60)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{'-' * (seconds <= -1)}{hours}:{rest:02}"
