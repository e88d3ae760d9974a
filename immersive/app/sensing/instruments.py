"""The Camera and the Lidar of the Python API."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from immersive.app.sensing.bench import Bench
from immersive.app.sensing.frames import read, read_row
from immersive.errors import ImmersiveError
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.instruments import camera_named, lidar_named
from immersive.scene.lidar_spec import LidarSpec
from immersive.scene.trajectory import Trajectory
from immersive.sensors.capture import Capture
from immersive.sensors.lidar import Scan

if TYPE_CHECKING:
    from immersive.app.sensing.batch import Recording
    from immersive.app.sensing.placing import Placer, When
    from immersive.scene.state import State
    from immersive.sensors.take import Take

Path_ = str | os.PathLike[str]
Spec = TypeVar("Spec", CameraSpec, LidarSpec)
Result = TypeVar("Result", Capture, Scan)


class Instrument(Generic[Spec, Result]):
    """`where`, in any method, holds the arguments of `Simulator.render` from `time` to `dust`.

    `time` may also be ephemeris seconds. One frame may be given a `pose`, which is a 4 x 4
    `body_from_camera`, a `roll` in degrees, and a `velocity` and an `angular_velocity` in m/s and
    rad/s, in body-fixed axes. `frame` chooses the noise, and counts up from 0 unless it is given.
    """

    spec: Spec

    def __init__(
        self, bench: Bench, spec: Spec, mount: str | None = None, instrument: str | None = None
    ) -> None:
        self.spec, self._bench, self._carrier = spec, bench, (mount, instrument)
        self._last_placer: Placer | None = None
        self._frame = 0

    def trajectory(
        self,
        file: Path_ | None = None,
        *,
        until: "When | None" = None,
        step: str | float | None = None,
        conventions: Mapping[str, Any] | None = None,
        **where: Any,
    ) -> Trajectory:
        """Return the poses of a flight file or a CSV, or this instrument's own until a time."""
        return self._placer().trajectory(file, until, step, conventions or {}, where)

    def follow(
        self, trajectory: Trajectory, *, layers: bool = False, **where: Any
    ) -> Iterator[Result]:
        """Yield a frame for each row. Of `where`, the Sun and the lamps apply."""
        start = self._placer().start(where)
        for index in range(len(trajectory)):
            row = trajectory[index : index + 1]
            yield read_row(self._bench, self.spec, start, row, index, layers)[0]  # type: ignore[misc]

    def record(
        self,
        trajectory: Trajectory,
        out: Path_ | Sequence[Path_],
        *,
        bits: int | None = None,
        fps: float = 10.0,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
        **where: Any,
    ) -> "Recording":
        """Write NAME-00000.png and so on for each name, with a .json for every frame.

        Frames that an earlier run of the same job finished are kept. `scheduler` is the address
        of a Dask scheduler. `progress` hears how many frames are done, and of how many.
        """
        from immersive.app.sensing.batch import record

        names = [out] if isinstance(out, str | os.PathLike) else out
        start = self._placer().start(where)
        return record(
            self._bench, self.spec, start, trajectory, names, bits, fps, scheduler, progress
        )

    def close(self) -> None:
        """Free the GL context. It opens again if the instrument is used."""
        self._bench.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _placer(self) -> "Placer":
        from immersive.app.sensing.placing import Placer

        world = self._bench.world()
        if self._last_placer is None or self._last_placer.world is not world:
            self._last_placer = Placer(world, *self._carrier)
        return self._last_placer

    def _shot(self, frame: int | None, where: Mapping[str, Any]) -> "tuple[State, Take]":
        frame = self._frame if frame is None else frame
        if not 0 <= frame < 2**32:
            raise ImmersiveError(f"`frame` must be from 0 to {2**32 - 1}.")
        shot = self._placer().shot(where, int(frame))
        self._frame = (int(frame) + 1) % 2**32
        return shot


class Camera(Instrument[CameraSpec, Capture]):
    """A lens and a detector in a Simulator's scene. `spec` describes them."""

    def capture(
        self,
        *,
        exposure_s: float | None = None,
        layers: bool = False,
        frame: int | None = None,
        **where: Any,
    ) -> Capture:
        """Return one frame, when the ground and its light are complete. A rig's is its left."""
        return self._capture(False, exposure_s, layers, frame, where)[0]

    def capture_pair(
        self,
        *,
        exposure_s: float | None = None,
        layers: bool = False,
        frame: int | None = None,
        **where: Any,
    ) -> tuple[Capture, Capture]:
        """Return a stereo rig's left and right frames. The pose is midway between them."""
        if self.spec.stereo is None:
            raise ImmersiveError(f"The camera {self.spec.name!r} is no stereo rig. Set baseline_m.")
        left, right = self._capture(True, exposure_s, layers, frame, where)
        return left, right

    def change(self, **changes: Any) -> None:
        """Set keys of the camera, as `Simulator.camera` takes them."""
        self.spec = camera_named(self.spec, changes)

    def _capture(
        self, pair: bool, exposure_s: float | None, layers: bool, frame: int | None, where: Any
    ) -> Any:
        if exposure_s is not None and not 0 <= exposure_s <= 3600:
            raise ImmersiveError("`exposure_s` must be from 0 to 3,600.")
        state, take = self._shot(frame, where)
        take = take if exposure_s is None else replace(take, exposure_s=float(exposure_s))
        return read(self._bench, self.spec, state, take, layers, pair)


class Lidar(Instrument[LidarSpec, Scan]):
    """A LiDAR in a Simulator's scene. `spec` describes it."""

    def scan(self, *, frame: int | None = None, **where: Any) -> Scan:
        """Return one scan. The pose and the time are those of its middle."""
        found = read(self._bench, self.spec, *self._shot(frame, where))[0]
        assert isinstance(found, Scan)
        return found

    def change(self, **changes: Any) -> None:
        """Set keys of the LiDAR, as `Simulator.lidar` takes them."""
        self.spec = lidar_named(self.spec, changes)
