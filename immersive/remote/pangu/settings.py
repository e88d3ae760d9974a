"""All that a client has set. It is immutable, so a new client can start from another's."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.local_frame import LocalFrame
from immersive.geometry.vectors import Array, Vec3
from immersive.remote.pangu.lidar import DEFAULT_WORDS
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.instruments import camera_named
from immersive.scene.scene import MAX_HEIGHT_M
from immersive.sensors.take import STILL

# An orthographic camera is a long lens, this many times its width away.
_FAR_WIDTHS = 1000.0


@dataclass(frozen=True)
class Viewer:
    """One camera. Its position, axes and rates are in the local frame, as clients give them."""

    spec: CameraSpec
    position_m: Vec3
    axes: Array
    velocity_m_s: Vec3 = STILL
    spin_rad_s: Vec3 = STILL
    orthographic: bool = False
    size_m: tuple[float, float] = (100.0, 100.0)

    def lens_and_pose(self, frame: LocalFrame) -> tuple[CameraSpec, Array, float]:
        """Return what draws this camera's picture, and how far behind the camera that stands."""
        if not self.orthographic:
            return self.spec, frame.pose_with_axes(self.position_m, self.axes), 0.0
        (width_m, height_m), spec = self.size_m, self.spec
        back_m = min(_FAR_WIDTHS * max(self.size_m), MAX_HEIGHT_M / 2)
        focal_px = spec.width * back_m / width_m, spec.height * back_m / height_m
        spec = camera_named(spec, {"focal_px": focal_px, "off": "distortion"})
        return (
            spec,
            frame.pose_with_axes(self.position_m - back_m * self.axes[:, 2], self.axes),
            back_m,
        )


@dataclass(frozen=True)
class Settings:
    """`objects` holds, by their index in the scene, the models that have been moved."""

    viewers: tuple[Viewer, ...]
    selected: int = 0
    time_s: float = 0.0
    sun_local: Array | None = None
    lidar_words: bytes = DEFAULT_WORDS
    objects: dict[int, tuple[Vec3, Array]] = field(default_factory=dict)
    hidden: frozenset[int] = frozenset()

    def index_of(self, camera: int | None) -> int | None:
        """Clients use both 0 and 1 for the first camera."""
        index = self.selected if camera is None else max(camera - 1, 0)
        return index if index < len(self.viewers) else None

    def viewer(self, camera: int | None = None) -> Viewer:
        return self.viewers[self.known(camera)]

    def known(self, camera: int | None) -> int:
        if (index := self.index_of(camera)) is None:
            raise ImmersiveError(f"There is no camera {camera}. The last is {len(self.viewers)}.")
        return index

    def with_viewer(self, camera: int | None, **changes: object) -> "Settings":
        viewers, index = list(self.viewers), self.known(camera)
        viewers[index] = replace(viewers[index], **changes)  # type: ignore[arg-type]
        return replace(self, viewers=tuple(viewers))


def checked_position(position_m: Vec3) -> Vec3:
    if math.hypot(*position_m) > MAX_HEIGHT_M / 2:
        raise ImmersiveError(f"A position may be {MAX_HEIGHT_M / 2:,.0f} m from the origin.")
    return position_m


def unit_rows(rows: Array) -> Array:
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    if not lengths.all():
        raise ImmersiveError("A direction or a quaternion is zero.")
    return rows / lengths
