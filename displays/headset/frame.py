"""What a headset reports. Poses are in tracking space, as `displays.frame.Eye` describes it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from displays.frame import Eye

Status = Literal["focused", "visible", "idle", "lost", "exited"]
USUAL_PERIOD_S = 1 / 90


@dataclass(frozen=True, slots=True)
class Hand:
    """A controller's poses, None while unknown. It points along the aim pose's -z.

    `grabs` says that it is this hand that holds `grab`.
    """

    tracking_from_aim: NDArray[np.float64] | None = None
    tracking_from_grip: NDArray[np.float64] | None = None
    grabs: bool = False


@dataclass(frozen=True, slots=True)
class Actions:
    """The controls. Sticks are x right, y forward, within the unit circle.

    A button is true for as long as it is held. `pressed` names those that went down in this frame.
    """

    move: tuple[float, float] = (0.0, 0.0)
    turn: tuple[float, float] = (0.0, 0.0)
    teleport: bool = False
    select: bool = False
    grab: bool = False
    menu: bool = False
    recentre: bool = False
    seated: bool = False
    stop: bool = False
    pressed: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class HeadsetFrame:
    """One frame's request and input, predicted for the moment when it will be seen.

    `eyes` is (left, right), or empty when nothing should be drawn. `paced` says that the runtime
    throttled this frame; if not, the caller must. `recentred` says that tracking space has moved.
    `period_s` is the display's.
    """

    status: Status
    size_px: tuple[int, int]
    eyes: tuple[Eye, ...] = ()
    paced: bool = False
    hands: tuple[Hand, Hand] = (Hand(), Hand())
    actions: Actions = Actions()
    recentred: bool = False
    period_s: float = USUAL_PERIOD_S


@dataclass(frozen=True, slots=True)
class RuntimeDescription:
    runtime_name: str
    runtime_version: str
    headset_name: str
    size_px: tuple[int, int]
