"""What a benchmark is asked to do, and how times are summed up."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from immersive.scene.dig_spec import DigSpec

WARM_UP_FRAMES = 10


@dataclass(frozen=True)
class Course:
    """A wearer who `drives` sits on the rover. A `lens` hides the corners of each eye."""

    frames: int
    size_px: tuple[int, int]
    quality: str = "high"
    speed_m_s: float = 0.0
    rate: float = 1.0
    refresh_hz: float = 90.0
    stereo: bool = True
    governor: bool = False
    lens: bool = False
    loaded: bool = False
    drives: bool = False
    dig: DigSpec = field(default_factory=DigSpec)
    camera: str | None = None
    xr: bool = False
    out: str | None = None


def summary(times_ms: Sequence[float]) -> dict[str, float]:
    median, p99, most = np.percentile(times_ms, (50, 99, 100)).tolist()
    return {"median": median, "mean": float(np.mean(times_ms)), "p99": p99, "max": most}


def pass_summaries(frames_ms: Sequence[dict[str, float]]) -> dict[str, dict[str, float]]:
    names = dict.fromkeys(name for frame in frames_ms for name in frame)
    return {name: summary([frame.get(name, 0.0) for frame in frames_ms]) for name in names}


def missed_percent(times_ms: Sequence[float], course: Course) -> float:
    return 100 * float(np.mean(np.array(times_ms) > 1e3 / course.refresh_hz))
