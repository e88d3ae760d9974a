"""The governor: it sheds detail before a frame is missed, and gives it back when there is room."""

import statistics
import tomllib
from functools import cache

import msgspec

from immersive.files import read_text, shipped

# Shares of the display's period. The rest is for the swapchain's copy and the compositor.
_SHED_ABOVE = 0.85
_STEP_COST = 1.2  # About what a step back adds, besides its pixels.
# The median of so many frames decides. A new size costs a hitch, so it needs more proof.
_QUICK_FRAMES, _RESIZE_FRAMES = 3, 45
_LATE_FRAMES = 3  # Times come back this late, so they may be those of the step before.
_FIRST_CALM_S, _LONGEST_CALM_S = 2.0, 60.0


class Step(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """config/governor.toml explains each number."""

    fovea_deg: float
    coarseness: float
    most_taps: int
    scale: float

    def size_px(self, whole_px: tuple[int, int]) -> tuple[int, int]:
        return max(round(self.scale * whole_px[0]), 1), max(round(self.scale * whole_px[1]), 1)


@cache
def steps() -> tuple[Step, ...]:
    """The first is what a frame has with no governor."""
    table = tomllib.loads(read_text(shipped("config") / "governor.toml"))
    return msgspec.convert(table["steps"], tuple[Step, ...])


class Governor:
    def __init__(self) -> None:
        self.level = 0
        self._loads: list[float] = []
        self._calm_s, self._needed_calm_s = 0.0, _FIRST_CALM_S
        self._since_change_s, self._was_restored = 0.0, False

    @property
    def step(self) -> Step:
        return steps()[self.level]

    def note(self, frame_s: float, period_s: float) -> None:
        """Take in the GPU's time for one frame."""
        self._since_change_s += period_s
        if self._since_change_s < (_LATE_FRAMES + 0.5) * period_s:
            return
        self._loads = [*self._loads[1 - _RESIZE_FRAMES :], frame_s / period_s]
        if self._is_overloaded():
            if self._was_restored and self._since_change_s < _LONGEST_CALM_S:
                self._needed_calm_s = min(2 * self._needed_calm_s, _LONGEST_CALM_S)
            self._move(1)
        elif self.level:
            pixels = (steps()[self.level - 1].scale / self.step.scale) ** 2
            fits = self._load(_QUICK_FRAMES) * pixels * _STEP_COST < _SHED_ABOVE
            self._calm_s = self._calm_s + period_s if fits else 0.0
            if self._calm_s >= self._needed_calm_s:
                self._move(-1)
        elif self._since_change_s > _LONGEST_CALM_S:
            self._needed_calm_s = _FIRST_CALM_S

    def _is_overloaded(self) -> bool:
        if self.level + 1 == len(steps()):
            return False
        resizes = steps()[self.level + 1].scale != self.step.scale
        frames = _RESIZE_FRAMES if resizes else _QUICK_FRAMES
        return len(self._loads) >= frames and self._load(frames) > _SHED_ABOVE

    def _load(self, frames: int) -> float:
        return statistics.median(self._loads[-frames:])

    def _move(self, by: int) -> None:
        self.level += by
        self._loads, self._was_restored = [], by < 0
        self._calm_s = self._since_change_s = 0.0
