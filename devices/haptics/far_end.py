"""The simulated tool's end of the coupling. It needs only the standard library.

Positions are metres from where the hand began, scaled: x right, y forward, z up.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, Self, TypeVar

from devices.errors import DeviceError
from devices.haptics.shared import Shared, clock_s
from devices.haptics.vectors import ZERO, Turn, Vec3, minus, plus, scaled

MAX_ROUND_TRIP_S = 10.0
T = TypeVar("T")


class Target(NamedTuple):
    """Where the hand wants the tool, and the spring and damper that pull it there.

    It `is_steered` while the dead-man switch is held, unclutched, whether or not force is on.
    `force_n` is what the handle gives the hand, and `orientation` the grip's, if it has one.
    """

    time_s: float
    position_m: Vec3
    velocity_m_s: Vec3
    stiffness_n_m: float
    damping_n_s_m: float
    is_felt: bool
    is_steered: bool = True
    force_n: Vec3 = ZERO
    orientation: Turn | None = None

    def pull_n(self, position_m: Vec3, velocity_m_s: Vec3) -> Vec3:
        """Return the coupling's force on a tool."""
        spring_n = scaled(minus(self.position_m, position_m), self.stiffness_n_m)
        return plus(spring_n, minus(self.velocity_m_s, velocity_m_s), self.damping_n_s_m)


class FarEnd:
    """Read, step the tool, and write, at least every 10 ms. Nothing here ever waits.

    `round_trip_s` delays targets and answers by half each, but never the heartbeat. It may be
    changed at any time.
    """

    def __init__(
        self, coupling: str, round_trip_s: float = 0.0, clock: Callable[[], float] = clock_s
    ) -> None:
        self.round_trip_s = round_trip_s
        self._shared, self._clock = Shared(coupling), clock
        self._targets: _Line[Target] = _Line()
        self._answers: _Line[tuple[float, ...]] = _Line()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def round_trip_s(self) -> float:
        return 2 * self._one_way_s

    @round_trip_s.setter
    def round_trip_s(self, value: float) -> None:
        if not 0 <= value <= MAX_ROUND_TRIP_S:
            raise DeviceError(f"The delay is {value:g} s. Make it 0 to {MAX_ROUND_TRIP_S:g}.")
        self._one_way_s = value / 2

    def read(self) -> Target | None:
        """Return the newest target to have arrived, or None before the first."""
        if (row := self._shared.target.read()) is None:
            return None
        turn = row[14:] if any(row[14:]) else None
        target = Target._make((row[0], row[1:4], row[4:7], *row[7:11], row[11:14], turn))
        return self._targets.carry(target, self._clock(), self._one_way_s)

    def write(
        self, position_m: Sequence[float], velocity_m_s: Sequence[float], target: Target
    ) -> None:
        """Report the tool, with the target that pulled it there. This is also the heartbeat."""
        now_s = self._clock()
        answer = (target.time_s, *position_m, *velocity_m_s, *target.position_m)
        if arrived := self._answers.carry(answer, now_s, self._one_way_s):
            self._shared.tool.write(now_s, *arrived)

    def stop(self) -> None:
        """Latch the emergency stop."""
        self._shared.stopped = True

    def close(self) -> None:
        self._shared.close()


class _Line(Generic[T]):
    def __init__(self) -> None:
        self._travelling: deque[tuple[float, T]] = deque()
        self._arrived: T | None = None

    def carry(self, item: T, now_s: float, delay_s: float) -> T | None:
        """Send an item, and return the newest that has arrived."""
        self._travelling.append((now_s, item))
        while self._travelling and self._travelling[0][0] + delay_s <= now_s:
            self._arrived = self._travelling.popleft()[1]
        return self._arrived
