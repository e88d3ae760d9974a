"""How PANGU's angles and quaternions are read. What its files do not settle can be set."""

from typing import Annotated, Literal

import msgspec

from immersive.geometry.body import local_from_az_el
from immersive.geometry.rotations import (
    local_from_camera,
    matrix_from_quaternion,
    quaternion_from_matrix,
)
from immersive.geometry.vectors import Array, VectorLike

_Sense = Literal["clockwise", "anticlockwise"]
_Angle = Literal["cosine", "degrees", "radians"]


class Conventions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/formats/protocols.md says what each one means."""

    yaw: _Sense = "anticlockwise"
    roll: _Sense = "clockwise"
    quaternion: Literal["camera-to-world", "world-to-camera"] = "camera-to-world"
    sun_azimuth: _Sense = "clockwise"
    sun_zero: Literal["y", "x"] = "y"
    rates: Literal["world", "camera"] = "world"
    first_object: Annotated[int, msgspec.Meta(ge=0, le=1 << 16)] = 0
    lidar_size: Literal["bytes", "floats"] = "bytes"
    lidar_slope: _Angle = "cosine"
    snapshot_angle: _Angle = "radians"
    detector_camera: bool = True

    def axes_from_angles(self, yaw_deg: float, pitch_deg: float, roll_deg: float) -> Array:
        return local_from_camera(_sign(self.yaw) * yaw_deg, pitch_deg, _sign(self.roll) * roll_deg)

    def axes_from_quaternion(self, scalar_first: VectorLike) -> Array:
        axes = matrix_from_quaternion(scalar_first)
        return axes if self.quaternion == "camera-to-world" else axes.T

    def quaternion_from_axes(self, axes: Array) -> Array:
        return quaternion_from_matrix(axes if self.quaternion == "camera-to-world" else axes.T)

    def toward_sun(self, azimuth_deg: float, elevation_deg: float) -> Array:
        from_north_deg = _sign(self.sun_azimuth) * azimuth_deg + 90.0 * (self.sun_zero == "x")
        return local_from_az_el(from_north_deg, elevation_deg)


def _sign(sense: _Sense) -> float:
    return 1.0 if sense == "clockwise" else -1.0
