"""A camera's time a frame through the Python API, as it sinks toward the ground."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from immersive.app.benchmark.course import WARM_UP_FRAMES, Course, pass_summaries, summary
from immersive.geometry.local_frame import LocalFrame
from immersive.geometry.vectors import Array

if TYPE_CHECKING:
    from immersive.app.simulator import Simulator

# Each frame, the camera drifts east and sinks by these shares of its first height, and turns.
_DRIFT, _SINK, _TURN_DEG = 0.0005, 0.001, 0.05
_FRAMES_A_SECOND, _FLIGHT_FRAMES = 10, 520


@dataclass(frozen=True)
class Sinking:
    """`sun_step_s` is how far the clock moves on each frame."""

    height_m: float = 500.0
    elevation_deg: float = -70.0
    sun_step_s: float = 50.0

    def pose(self, index: int) -> tuple[Array, tuple[float, float]]:
        """Return the local position, and the azimuth and elevation. A long run climbs again."""
        index = _FLIGHT_FRAMES - abs(index % (2 * _FLIGHT_FRAMES) - _FLIGHT_FRAMES)
        position_m = self.height_m * np.array((_DRIFT * index, 0.0, 1 - _SINK * index))
        return position_m, (_TURN_DEG * index, self.elevation_deg)

    @property
    def local_rates(self) -> tuple[Array, Array]:
        """The velocity in m/s, and the angular velocity in rad/s."""
        per_frame = np.array(((_DRIFT, 0, -_SINK), (0, 0, -np.radians(_TURN_DEG))))
        return _FRAMES_A_SECOND * self.height_m * per_frame[0], _FRAMES_A_SECOND * per_frame[1]

    def moving(self, frame: LocalFrame) -> dict[str, Any]:
        velocity, angular_velocity = (frame.body_from_local @ rate for rate in self.local_rates)
        return {"velocity": velocity, "angular_velocity": angular_velocity}


def time_camera(
    simulator: "Simulator",
    at: Sequence[float] | None,
    course: Course,
    sinking: Sinking,
    size_px: tuple[int, int] | None = None,
) -> dict[str, Any]:
    """A frame is timed from the call until its DN are in numpy."""
    frame, times_ms, passes_ms = simulator.local_frame(at), [], []
    changes: dict[str, Any] = {} if size_px is None else {"size": size_px}
    with simulator.camera(course.camera or "descent", quality=course.quality, **changes) as camera:
        capture = first = camera.capture(pose=frame.pose((0, 0, sinking.height_m), (0, -90)))
        renderer, count = camera._bench.sensor().renderer, WARM_UP_FRAMES + course.frames
        for index in range(count + min(course.frames, _FLIGHT_FRAMES)):
            renderer.timer.enabled = index >= count  # That costs a little, so it has its own run.
            pose, start_s = frame.pose(*sinking.pose(index % count)), time.perf_counter()
            capture = camera.capture(
                pose=pose, time=first.et_s + sinking.sun_step_s * index, **sinking.moving(frame)
            )
            if renderer.timer.enabled:
                passes_ms.append(renderer.timer.collect_ms())
            else:
                times_ms.append(1e3 * (time.perf_counter() - start_s))
        if course.out is not None:
            capture.save(course.out)
        return {
            "renderer": renderer.driver.renderer,
            "site": renderer.world.title,
            "size": capture.dn.shape[1::-1],
            "views": 1,
            "frame_ms": summary(times_ms[WARM_UP_FRAMES:]),
            "passes_ms": pass_summaries(passes_ms),
        }
